//! Comparing two sides, and printing the result as a row of a Markdown table.

use std::time::Duration;

/// The figures of one row: milliseconds, unless its name says otherwise.
pub struct Figures {
    pub ours: f64,
    pub theirs: f64,
}

/// The median time of each side. They take turns, so that both meet the same load.
pub fn compare(runs: usize, ours: impl Fn() -> Duration, theirs: impl Fn() -> Duration) -> Figures {
    // The first round warms the caches, and is not counted.
    ours();
    theirs();
    let mut our_times = Vec::new();
    let mut their_times = Vec::new();
    for _ in 0..runs {
        our_times.push(ours());
        their_times.push(theirs());
    }
    Figures {
        ours: median_milliseconds(our_times),
        theirs: median_milliseconds(their_times),
    }
}

fn median_milliseconds(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

/// The table that is being printed.
pub struct Table {
    /// The words that pick rows, in lower case. With none, every row is measured.
    words: Vec<String>,
}

impl Table {
    /// Prints the table's head.
    pub fn start(words: &[String]) -> Table {
        println!("| Work | git-mem, ms | Against, ms | Ratio | Goal |");
        println!("| --- | --- | --- | --- | --- |");
        Table {
            words: words.iter().map(|word| word.to_lowercase()).collect(),
        }
    }

    pub fn group(&self, name: &'static str) -> Group<'_> {
        Group { table: self, name }
    }
}

/// Rows that share their machines.
pub struct Group<'a> {
    table: &'a Table,
    name: &'static str,
}

impl Group<'_> {
    /// Whether the arguments pick a row with this text.
    pub fn wants(&self, row: &str) -> bool {
        let words = &self.table.words;
        let text = format!("{} {row}", self.name).to_lowercase();
        words.is_empty() || words.iter().any(|word| text.contains(word))
    }

    /// Measures and prints a row, if it is wanted. `goal` is the highest ratio that will do.
    pub fn row(&self, work: &str, against: &str, goal: f64, measure: impl FnOnce() -> Figures) {
        if self.wants(&format!("{work} {against}")) {
            print_row(work, against, Some(goal), &measure());
        }
    }
}

pub fn print_row(work: &str, against: &str, goal: Option<f64>, figures: &Figures) {
    let Figures { ours, theirs } = figures;
    let ratio = ours / theirs;
    let goal = match goal {
        Some(goal) => format!("{goal}, {}", verdict(ratio <= goal)),
        None => String::new(),
    };
    println!("| {work} | {ours:.1} | {theirs:.1} ({against}) | {ratio:.2} | {goal} |");
}
