#![allow(dead_code, unused_imports)]
mod caps;
mod check;
mod claude;
mod config;
mod disk;
mod error;
mod git;
mod memory;
mod merge;
mod store;
mod sync;
pub use merge::merge_markdown;
