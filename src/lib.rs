//! Syncs, merges, caps and shares the memory of coding agents through git.
//!
//! The product is the `git mem` command. The library offers its merge, and its entry point.

// Each module uses only those in its own group or below. See docs/architecture.md.
mod cli;

mod stalls;
mod status;
mod unattended;

mod audit;
mod curate;
mod global;
mod history;
mod list;
mod search;
mod setup;
mod team;
mod tidy;

mod committed;
mod meaning;
mod resolver;
mod staleness;

mod sync;

mod agent;
mod config;
mod git;
mod log;
mod store;

mod caps;
mod check;
mod gate;
mod merge;

mod disk;
mod error;
mod hint;
mod memory;
mod release;
mod state_file;
#[cfg(windows)]
mod windows;

mod profile;

pub use cli::run;
pub use merge::merge_markdown;

/// Runs everything that reads a memory file on `bytes`. It exists only under `cargo fuzz`.
#[cfg(fuzzing)]
pub fn fuzz_readers(bytes: &[u8]) {
    use memory::archive::{self, Stamp};
    use memory::{Blob, Document, Memory, MemoryPath, Policy};
    use merge::disagreement::{self, Choice};

    let blob = Blob::new(bytes);
    let text = blob.lossy();
    assert_eq!(Document::parse(&text).to_string(), text);
    check::secrets::mask(&text);

    // The caps are low, so that short inputs go over them.
    let policy = Policy {
        max_lines: 8,
        max_size: 300,
        ..Policy::default()
    };
    let mut memory = Memory::default();
    memory.files.insert(policy.index.clone(), blob.clone());
    memory.files.insert(MemoryPath::fixed("a.md"), blob.clone());
    for finding in check::check(&memory.files, &policy) {
        finding.worded();
    }

    let edited = Choice::Edited("x".into());
    let choices = [Choice::First, Choice::Second, Choice::Both, edited];
    for found in disagreement::in_tree(&memory.files) {
        for choice in &choices {
            disagreement::settle(&mut memory.files.clone(), &[(&found, choice)]);
        }
    }

    let stamp = Stamp {
        time: jiff::Timestamp::UNIX_EPOCH,
        machine: String::new(),
    };
    let guards = caps::Guards {
        stays_here: &|_| false,
        is_held_line: &|_| false,
        was_deleted: &|_| true,
    };
    let terms = caps::Terms {
        policy: &policy,
        guards: &guards,
        usage: &caps::Usage::default(),
        stamp: &stamp,
    };
    if caps::fit(&mut memory, &terms).is_ok() {
        for record in archive::records(&memory.meta) {
            record.restore(&mut memory, &policy.index);
        }
    }
}
