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

pub use cli::run;
pub use merge::merge_markdown;
