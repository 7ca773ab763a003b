//! `git mem search`.

use crate::cli::Context;
use crate::cli::output::{self, Style};
use crate::error::{Exit, Result};
use crate::meaning::Meaning;
use crate::memory::entry;
use crate::search::{self, ItemState, Query, SearchReport, SearchRequest, SearchResult};

/// Find notes by their words or their meaning, in the archive too
///
/// Words match in any inflection, with or without accents, in full or half width, and as parts of identifiers. It exits 1 if nothing is found, as `git grep` does.
/// Once `git mem model install` has been run, it also finds notes that say the same in other words.
/// Matches in memory that is committed with the code come last; --dir or --state committed gives them alone.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem search flaky deploy\n  git mem search --deleted --type feedback pnpm\n  git mem search --regex 'port \\d+'"
)]
pub struct Search {
    /// The words to look for
    #[arg(value_name = "QUERY", required = true)]
    query: Vec<String>,
    /// Also look at what only history holds
    #[arg(long)]
    deleted: bool,
    /// Only entries in this state
    #[arg(long, value_delimiter = ',')]
    state: Vec<ItemState>,
    /// Only entries of this type
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = entry::TYPES, ignore_case = true)]
    types: Vec<String>,
    /// Look in every memory on this machine
    #[arg(long)]
    all: bool,
    /// Go by words alone, even if a model is installed
    #[arg(long)]
    words: bool,
    /// Take the query for a regular expression, in any letter case
    #[arg(long)]
    regex: bool,
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let request = self.request(cx)?;
        let report = self.search(cx, &request)?;
        for memory in &report.unsearched {
            output::error(&format!("{}: ", memory.project), &memory.error);
        }
        if !cx.out.sorted_json(&report) {
            self.print(cx, &report);
        }
        Ok(report.exit())
    }

    fn search(&self, cx: &Context, request: &SearchRequest) -> Result<SearchReport> {
        if self.all {
            let bindings = cx.config()?.own_part(&cx.machine).bindings;
            let mut report = search::in_all(&cx.machine, &bindings, request);
            report.add_committed(&cx.committed_folders()?, request);
            return Ok(report);
        }
        let (main, committed) = cx.main_and_committed()?;
        let mut report = SearchReport::default();
        if !main.is_committed() {
            report = search::in_one(&cx.machine, &main, request)?;
        }
        report.add_committed(&committed, request);
        Ok(report)
    }

    fn request(&self, cx: &Context) -> Result<SearchRequest> {
        let text = self.query.join(" ");
        let query = if self.regex {
            Query::regex(&text)?
        } else {
            Query::words(&text)?
        };
        let meaning = if self.words || self.regex {
            Meaning::none()
        } else {
            cx.meaning()
        };
        Ok(SearchRequest {
            query,
            meaning,
            states: self.state.clone(),
            with_deleted: self.deleted,
            types: self.types.clone(),
            limit: self.limit,
        })
    }

    fn print(&self, cx: &Context, report: &SearchReport) {
        if report.results.is_empty() {
            cx.out.say(if self.deleted {
                "Nothing found."
            } else {
                "Nothing found. With --deleted, history is searched too."
            });
        }
        for result in &report.results {
            if self.all {
                cx.out
                    .print(format!("{}: {}", result.project, heading(result)));
            } else {
                cx.out.print(heading(result));
            }
            cx.out.print(format!("    {}", highlighted_excerpt(result)));
        }
    }
}

/// Such as "kafka.md (archived 2026-03-02) Kafka".
fn heading(result: &SearchResult) -> String {
    let mut state = result.state.name().to_owned();
    if let Some(day) = &result.day {
        state += &format!(" {day}");
    }
    if result.by_meaning {
        state += ", by meaning";
    }
    let path = Style::Bold.on(&result.path);
    let state = Style::Dim.on(format!("({state})"));
    let heading = format!("{path} {state} {}", result.title);
    heading.trim_end().to_owned()
}

fn highlighted_excerpt(result: &SearchResult) -> String {
    let mut line = result.excerpt.text.clone();
    // From right to left, so that the positions still to come stay true.
    for range in result.excerpt.matches.iter().rev() {
        let highlighted = Style::Yellow.on(&line[range.clone()]);
        line.replace_range(range.clone(), &highlighted);
    }
    line
}
