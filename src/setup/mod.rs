//! Making bindings, and finding them again.

pub mod bind;
pub mod defaults;
pub mod find;
pub mod git_hooks;
