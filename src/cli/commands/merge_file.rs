use crate::cli::Context;
use crate::error::{At, Error, Exit, Result};
use crate::memory::{Blob, INDEX};
use crate::merge::{disagreement, merge_file};
use crate::sync::directory::read_file;
use std::path::PathBuf;

/// Merge three versions of a memory file by structure, as a git merge driver does
///
/// The result is left in OURS. A disagreement is recorded in it, and still exits 0.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git mem merge-file base.md ours.md theirs.md --name MEMORY.md")]
pub struct MergeFile {
    /// The version that both descend from; an empty file if there is none
    base: PathBuf,
    /// One side, which the result replaces
    ours: PathBuf,
    /// The other side
    theirs: PathBuf,
    /// The file's path in the memory directory
    #[arg(long, value_name = "PATH", default_value = INDEX)]
    name: String,
}

impl MergeFile {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let [base, ours, theirs] = [&self.base, &self.ours, &self.theirs].map(|path| {
            read_file(path)
                .map(|(_, id, bytes)| Blob::hashed(id, bytes))
                .at(path)
        });
        let not_text = || {
            Error::refused(
                format!(
                    "{} is not Markdown in UTF-8, so it cannot be merged",
                    self.name
                ),
                "both versions are as they were; choose one",
            )
        };
        let merged = merge_file(&self.name, Some(&base?), &ours?, &theirs?).ok_or_else(not_text)?;
        crate::disk::replace(&self.ours, merged.bytes())?;
        let open = disagreement::in_file(&self.name, &merged);
        cx.out.json(&serde_json::json!({ "disagreements": open }));
        open.iter()
            .filter(|_| !cx.out.is_quiet())
            .for_each(|found| {
                crate::cli::output::problem(&format!(
                    "{}:{}: a disagreement; both versions are kept",
                    found.path, found.line
                ))
            });
        Ok(Exit::Done)
    }
}
