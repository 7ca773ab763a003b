//! `git mem path`.

use crate::cli::Context;
use crate::error::{Exit, Result};
use crate::setup::find;
use std::path::PathBuf;

/// Print the memory directory of this project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ls \"$(git mem path)\"")]
pub struct Path {}

impl Path {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let dir = memory_dir(cx)?;
        let json = serde_json::json!({ "dir": dir.to_string_lossy() });
        if !cx.out.json(&json) {
            // A script gets the exact bytes, even of a path that is not UTF-8.
            let line = [dir.as_os_str().as_encoded_bytes(), b"\n"].concat();
            cx.out.verbatim(&line);
        }
        Ok(Exit::Done)
    }
}

/// The directory that is bound, or else the one that the agent would use.
pub fn memory_dir(cx: &Context) -> Result<PathBuf> {
    find::memory_dir(&cx.machine, &cx.bindings()?, &cx.cwd)
}
