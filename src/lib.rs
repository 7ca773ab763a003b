//! Syncs, merges, caps and shares the memory of coding agents through git.
//!
//! The product is the `git mem` command. The library offers its merge, and its entry point.

// Each module uses only those in the groups below it. See docs/architecture.md.
mod cli;

mod unattended;

mod history;
mod search;
mod setup;
mod team;
mod tidy;

mod sync;

mod log;

mod claude;
mod config;
mod git;
mod store;

mod caps;
mod check;
mod merge;

mod disk;
mod error;
mod memory;
mod profile;

pub use cli::run;
pub use merge::merge_markdown;

/// Runs everything that reads a memory file on `bytes`. It exists only under `cargo fuzz`.
#[cfg(fuzzing)]
pub fn fuzz_readers(bytes: &[u8]) {
    let blob = memory::Blob::new(bytes);
    let text = blob.lossy();
    assert_eq!(memory::Document::parse(&text).to_string(), text);
    let policy = memory::Policy {
        max_lines: 8,
        max_size: 300,
        ..Default::default()
    };
    let mut memory = memory::Memory::default();
    memory
        .files
        .extend([memory::INDEX, "a.md"].map(|path| (path.to_owned(), blob.clone())));
    check::check(&memory.files, &policy);
    check::secrets::mask(&text);
    for found in merge::disagreement::in_tree(&memory.files) {
        use merge::disagreement::Choice;
        for choice in [
            Choice::First,
            Choice::Second,
            Choice::Both,
            Choice::Edited("x".into()),
        ] {
            found.settle(&mut memory.files.clone(), &choice);
        }
    }
    let stamp = memory::archive::Stamp {
        time: Default::default(),
        machine: String::new(),
    };
    let guards = caps::Guards {
        stays_here: &|_| false,
        was_deleted: &|_| true,
    };
    let _ = caps::fit(&mut memory, &policy, &guards, &stamp);
    for record in memory::archive::records(&memory.meta) {
        record.restore(&mut memory, memory::INDEX);
    }
}
