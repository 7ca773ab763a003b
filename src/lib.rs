#![allow(dead_code)]
mod memory;
mod merge;
pub use merge::merge_markdown;
