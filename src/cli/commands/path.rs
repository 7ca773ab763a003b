use crate::cli::Context;
use crate::error::{Exit, Result};
use crate::git::Project;

/// Print the memory directory of this project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ls \"$(git mem path)\"")]
pub struct Path {}

/// The directory that is bound, or else the one that Claude Code would use.
pub fn memory_dir(cx: &Context) -> Result<std::path::PathBuf> {
    match cx.bindings()?.into_iter().next() {
        Some(binding) => Ok(binding.dir),
        None => Ok(cx
            .machine
            .agent
            .locate(&Project::discover(&cx.cwd)?.root, &cx.cwd)
            .dir),
    }
}

impl Path {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let dir = memory_dir(cx)?;
        if !cx
            .out
            .json(&serde_json::json!({ "dir": dir.to_string_lossy() }))
        {
            cx.out
                .verbatim(&[dir.as_os_str().as_encoded_bytes(), b"\n"].concat());
        }
        Ok(Exit::Done)
    }
}
