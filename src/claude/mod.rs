//! All that is particular to Claude Code: where it keeps memory, and how it runs hooks.

pub mod consolidation;
mod location;
pub mod protocol;
pub mod settings;

pub use location::{Claude, Location, slug};
