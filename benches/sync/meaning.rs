//! What search by meaning adds to loading the model, which no way of doing it can avoid.

use crate::machine::{Machine, PROGRAM};
use crate::scale::machine_with_archive;
use crate::scratch::Scratch;
use crate::table::{Figures, Group, compare};
use std::cell::LazyCell;

const RUNS: usize = 25;
const ENTRIES: usize = 1000;
/// Two passages. The model would take a quarter of an hour to read notes of the usual size.
const NOTE_WORDS: usize = 50;
const QUERY: &str = "which fact explains the meaning of that word";
const SEARCH: &[&str] = &[PROGRAM, "search", QUERY];
/// It loads the model, and embeds one sentence.
const TRY_MODEL: &[&str] = &[PROGRAM, "model"];
const MOST_MEGABYTES: f64 = 300.0;

fn machine_with_model(scratch: &Scratch, models: &str) -> Machine {
    let machine = machine_with_archive(scratch, ENTRIES, NOTE_WORDS);
    machine.run(&[PROGRAM, "hooks", "install", "--claude"]);
    // This also fills the cache.
    machine.run(&[PROGRAM, "model", "install", &format!("{models}/default")]);
    let input = serde_json::json!({ "cwd": machine.project, "prompt": QUERY });
    std::fs::write(machine.project.join("prompt.json"), input.to_string()).unwrap();
    machine
}

pub fn with_a_warm_cache(scratch: &Scratch, group: &Group) {
    let (true, Ok(models)) = (cfg!(feature = "meaning"), std::env::var("GIT_MEM_MODELS")) else {
        if group.wants("") {
            println!("| Search by meaning | | needs --features meaning and GIT_MEM_MODELS | | |");
        }
        return;
    };
    let machine = LazyCell::new(|| machine_with_model(scratch, &models));
    let hook = [
        "sh",
        "-c",
        r#"exec "$0" hook UserPromptSubmit <prompt.json"#,
        PROGRAM,
    ];
    let against = "one sentence";
    group.row(
        "Search by meaning, 1,000 archived entries",
        against,
        3.0,
        || compare(RUNS, || machine.time(SEARCH), || machine.time(TRY_MODEL)),
    );
    group.row("Prompt hook, the same", against, 3.0, || {
        compare(RUNS, || machine.time(&hook), || machine.time(TRY_MODEL))
    });
    group.row("Peak MB of either", "limit", 1.0, || Figures {
        ours: f64::max(
            machine.peak_megabytes(SEARCH),
            machine.peak_megabytes(&hook),
        ),
        theirs: MOST_MEGABYTES,
    });
}
