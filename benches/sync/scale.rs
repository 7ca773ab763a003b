//! How the work grows with many files, long files, a long history and a large archive.

use crate::machine::{Machine, PROGRAM, SYNC, USUAL_WORDS};
use crate::scratch::{Scratch, Transport, USUAL_NOTES};
use crate::table::{Figures, Group, compare, print_row};
use std::cell::LazyCell;
use std::fs;
use std::time::Duration;

const SEARCH: &[&str] = &["git", "mem", "search", "word17", "word4242"];
const MERGE: &[&str] = &[
    "git",
    "mem",
    "merge-file",
    "base.md",
    "ours.md",
    "theirs.md",
];
/// Ten times the input may cost this many times as much.
const NEARLY_LINEAR: f64 = 12.0;
/// The goal for work that should not depend on the size at all.
const NEARLY_CONSTANT: f64 = 1.5;

fn compare_sends(runs: usize, large: &Machine, small: &Machine) -> Figures {
    compare(runs, || large.time_send(SYNC), || small.time_send(SYNC))
}

fn compare_with_grep(machine: &Machine, words: &[&str]) -> Figures {
    const RUNS: usize = 15;
    let grep = ["grep", "-r", "word4242", machine.memory.to_str().unwrap()];
    compare(RUNS, || machine.time(words), || machine.time(&grep))
}

fn peak_of_a_send(machine: &Machine) -> f64 {
    machine.edit();
    machine.peak_megabytes(SYNC)
}

/// The most megabytes that an idle sync, a search or a send uses.
fn highest_peak(machine: &Machine) -> f64 {
    let idle = machine.peak_megabytes(SYNC);
    let search = machine.peak_megabytes(SEARCH);
    let send = peak_of_a_send(machine);
    idle.max(search).max(send)
}

pub fn many_files(scratch: &Scratch, group: &Group) {
    const SEND_RUNS: usize = 9;
    const MOST_MEGABYTES: f64 = 100.0;
    let large = LazyCell::new(|| scratch.pair("large", 5000, Transport::Path).first);
    let small = LazyCell::new(|| scratch.pair("small", 500, Transport::Path).first);
    group.row("Idle, 5,000 files", "grep -r", 3.0, || {
        compare_with_grep(&large, SYNC)
    });
    group.row("Search, 5,000 files", "grep -r", 5.0, || {
        compare_with_grep(&large, SEARCH)
    });
    group.row("Peak MB, 5,000 files", "limit", 1.0, || Figures {
        ours: highest_peak(&large),
        theirs: MOST_MEGABYTES,
    });
    group.row("Send, 5,000 files", "500 files", NEARLY_LINEAR, || {
        compare_sends(SEND_RUNS, &large, &small)
    });
    group.row("Peak MB of that", "500 files", NEARLY_LINEAR, || Figures {
        ours: peak_of_a_send(&large),
        theirs: peak_of_a_send(&small),
    });
}

/// A list of pointers and plain items in turn. `ending` gives the last word of each line, by its
/// number from 1.
fn long_list(lines: usize, ending: impl Fn(usize) -> &'static str) -> String {
    let mut text = String::new();
    for number in 0..lines {
        let item = if number.is_multiple_of(2) {
            format!("[T](t{number}.md) — hook")
        } else {
            format!("note n{number} on a{number}")
        };
        text += &format!("- {item} {}\n", ending(number + 1));
    }
    text
}

/// Writes the three files for `MERGE`. One side changes each 7th line, and the other each 11th.
fn write_merge_inputs(machine: &Machine, lines: usize) {
    let base = long_list(lines, |_| "plain");
    let ours = long_list(lines, |n| if n % 7 == 0 { "ours" } else { "plain" });
    let theirs = long_list(lines, |n| if n % 11 == 0 { "theirs" } else { "plain" });
    fs::write(machine.project.join("base.md"), base).unwrap();
    fs::write(machine.project.join("ours.md"), ours).unwrap();
    fs::write(machine.project.join("theirs.md"), theirs).unwrap();
}

fn time_merge(machine: &Machine, lines: usize) -> Duration {
    write_merge_inputs(machine, lines);
    machine.time(MERGE)
}

fn peak_of_a_merge(machine: &Machine, lines: usize) -> f64 {
    write_merge_inputs(machine, lines);
    machine.peak_megabytes(MERGE)
}

pub fn long_merges(scratch: &Scratch, group: &Group) {
    const RUNS: usize = 7;
    const LONG: usize = 20_000;
    const SHORT: usize = 2000;
    let machine = LazyCell::new(|| scratch.machine("merge"));
    let against = "2,000 lines";
    group.row("Merge, 20,000 lines", against, NEARLY_LINEAR, || {
        compare(
            RUNS,
            || time_merge(&machine, LONG),
            || time_merge(&machine, SHORT),
        )
    });
    group.row("Peak MB of that", against, NEARLY_LINEAR, || Figures {
        ours: peak_of_a_merge(&machine, LONG),
        theirs: peak_of_a_merge(&machine, SHORT),
    });
}

/// A note with this many open disagreements, half of them about pointers.
fn disputed_note(machine: &Machine, disagreements: usize) -> String {
    for (file, word) in [
        ("base.md", "plain"),
        ("ours.md", "ours"),
        ("theirs.md", "theirs"),
    ] {
        let list = long_list(disagreements, |_| word);
        fs::write(machine.project.join(file), list).unwrap();
    }
    machine.run(MERGE);
    let note = fs::read_to_string(machine.project.join("ours.md")).unwrap();
    assert_eq!(note.matches("<!-- git-mem").count(), disagreements);
    note
}

/// The time to list the disagreements of a note, and then to settle them all.
fn time_resolve(machine: &Machine, note: &str) -> Duration {
    fs::write(machine.memory.join("disputed.md"), note).unwrap();
    machine.run(SYNC);
    let listing = machine.time(&["git", "mem", "resolve", "--list"]);
    listing + machine.time(&["git", "mem", "resolve", "--keep", "second"])
}

pub fn many_disagreements(scratch: &Scratch, group: &Group) {
    const RUNS: usize = 5;
    let work = "Resolve, 3,000 disagreements";
    group.row(work, "300", NEARLY_LINEAR, || {
        let many = scratch.pair("many", USUAL_NOTES, Transport::Path).first;
        let few = scratch.pair("few", USUAL_NOTES, Transport::Path).first;
        let long_note = disputed_note(&many, 3000);
        let short_note = disputed_note(&few, 300);
        compare(
            RUNS,
            || time_resolve(&many, &long_note),
            || time_resolve(&few, &short_note),
        )
    });
}

/// Input for `git fast-import` that adds commits to `branch`. Each rewrites `log.md`.
fn history_stream(branch: &str, commits: usize) -> String {
    let mut stream = String::new();
    for number in 0..commits {
        stream += &format!("commit {branch}\n");
        stream += &format!("committer a <a@example.com> {number} +0000\n");
        stream += "data 0\n";
        if number == 0 {
            stream += &format!("from {branch}^0\n");
        }
        let text = format!("Version {number}.\n");
        stream += &format!("M 644 inline log.md\ndata {}\n{text}", text.len());
    }
    stream
}

/// A machine whose branch has this many commits, and whose index is at its cap.
fn machine_with_history(scratch: &Scratch, commits: usize) -> Machine {
    let pair = scratch.pair(&format!("history{commits}"), USUAL_NOTES, Transport::Path);
    let machine = pair.first;
    let remote = &pair.remote;
    let branch = machine.run(&["git", "-C", remote, "for-each-ref", "--format=%(refname)"]);
    let stream = history_stream(&branch, commits);
    fs::write(machine.project.join("stream"), stream).unwrap();
    let import = r#"git -C "$0" fast-import --quiet <stream"#;
    machine.run(&["sh", "-c", import, remote]);

    let cap = USUAL_NOTES.to_string();
    machine.run(&["git", "mem", "policy", "max_lines", &cap]);
    machine.run(SYNC);
    machine
}

fn time_eviction(machine: &Machine) -> Duration {
    // An eviction leaves a tenth of the cap free, and this is one line more.
    machine.learn(USUAL_NOTES / 10 + 1);
    machine.time(SYNC)
}

pub fn long_history(scratch: &Scratch, group: &Group) {
    const RUNS: usize = 25;
    const EVICTION_RUNS: usize = 15;
    let long = LazyCell::new(|| machine_with_history(scratch, 10_000));
    let short = LazyCell::new(|| machine_with_history(scratch, 100));
    let against = "100 commits";
    group.row("Idle, 10,000 commits", against, NEARLY_CONSTANT, || {
        compare(RUNS, || long.time(SYNC), || short.time(SYNC))
    });
    group.row("Send, 10,000 commits", against, NEARLY_CONSTANT, || {
        compare_sends(RUNS, &long, &short)
    });
    group.row("Evict, 10,000 commits", against, NEARLY_CONSTANT, || {
        compare(
            EVICTION_RUNS,
            || time_eviction(&long),
            || time_eviction(&short),
        )
    });
}

/// A machine with the usual number of live notes, that has evicted and sent this many entries.
pub fn machine_with_archive(scratch: &Scratch, entries: usize, note_words: usize) -> Machine {
    // An eviction brings the index down to nine tenths of this cap: `USUAL_NOTES` and the archive's pointer.
    const MAX_LINES: &str = "113";
    // Small enough that each note gets a pointer.
    const BATCH: usize = 100;
    let pair = scratch.pair(&format!("archive{entries}"), USUAL_NOTES, Transport::Path);
    let mut machine = pair.first;
    machine.note_words = note_words;
    machine.run(&["git", "mem", "policy", "max_lines", MAX_LINES]);
    // Each send edits this note, so it must stay live.
    machine.run(&["git", "mem", "pin", "note0"]);
    for _ in 0..entries / BATCH {
        machine.learn(BATCH);
    }
    // Long ago, so that the evicted files are no longer watched for late writes.
    machine.run(&["env", "GIT_MEM_NOW=2026-01-01T00:00:00Z", PROGRAM, "sync"]);

    let list = machine.run(&["git", "mem", "archive", "--list", "--json"]);
    let list: serde_json::Value = serde_json::from_str(&list).unwrap();
    assert_eq!(list["archived"].as_array().unwrap().len(), entries);
    machine
}

pub fn large_archive(scratch: &Scratch, group: &Group) {
    const RUNS: usize = 25;
    let work = "Send, 2,000 archived entries";
    if !group.wants(work) {
        return;
    }
    let full = machine_with_archive(scratch, 2000, USUAL_WORDS);
    let empty = machine_with_archive(scratch, 0, USUAL_WORDS);
    let figures = compare_sends(RUNS, &full, &empty);
    print_row(work, "none archived", None, &figures);
}
