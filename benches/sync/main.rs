//! `cargo bench` measures each goal of docs/performance.md as a ratio, with both sides timed in
//! turn in one run.
//!
//! `cargo bench -- WORD...` runs only the rows that have one of the words in their name, in what
//! they are measured against, or in the name of their group.

mod everyday;
mod machine;
mod meaning;
mod scale;
mod scratch;
mod table;

use scratch::Scratch;
use table::Table;

fn main() {
    // There a scratch `HOME` would not keep the program out of the user's own folders.
    if cfg!(windows) {
        eprintln!("The benchmark does not run on Windows.");
        return;
    }
    // Cargo adds the flag `--bench`.
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let table = Table::start(&words);
    let scratch = Scratch::new();

    // Each group makes its machines in a `LazyCell`, so that a row that is left out costs nothing.
    everyday::on_a_path_remote(&scratch, &table.group("local"));
    everyday::among_many_projects(&scratch, &table.group("projects"));
    everyday::against_rival(&scratch, &table.group("rival"));
    everyday::over_ssh(&scratch, &table.group("ssh"));
    everyday::hooks(&scratch, &table.group("hooks"));
    scale::many_files(&scratch, &table.group("files"));
    scale::long_merges(&scratch, &table.group("merge"));
    scale::many_disagreements(&scratch, &table.group("resolve"));
    scale::long_history(&scratch, &table.group("history"));
    scale::large_archive(&scratch, &table.group("archive"));
    meaning::with_a_warm_cache(&scratch, &table.group("meaning"));
}
