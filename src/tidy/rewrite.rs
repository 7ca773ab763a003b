//! Lets the user's own command, such as a model, rewrite a scratch copy of the memory.

use crate::config::Binding;
use crate::error::{At, Error, Result};
use crate::memory::archive::{self, Stamp};
use crate::memory::path::is_markdown;
use crate::memory::text::squeeze;
use crate::memory::tree::changed;
use crate::memory::{Document, Memory, MemoryPath, Tree};
use crate::merge::renames::renames;
use crate::sync::directory::Directory;
use std::process::Command;

const REASON: &str = "removed by tidy --with";

/// The files as the command leaves them.
pub fn run_on_copy(command: &str, files: &Tree) -> Result<Tree> {
    let scratch = tempfile::tempdir().at(std::env::temp_dir())?;
    for (path, blob) in files {
        let file = scratch.path().join(path);
        file.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&file, blob.bytes()))
            .at(&file)?;
    }
    // Its output goes to stderr, so that ours stays readable by a script.
    let status = Command::new("sh")
        .args(["-c", command])
        .current_dir(scratch.path())
        .stdout(std::io::stderr())
        .status()
        .at("sh")?;
    let listing = Directory::read(&Binding::loose(scratch.path()))?;
    match listing.skipped.first() {
        _ if !status.success() => Err(Error::refused(
            format!("the command failed ({status}); nothing was changed"),
            "correct it, and run it again",
        )),
        Some(skipped) => Err(Error::refused(
            format!("the command left {}: {}", skipped.path, skipped.reason()),
            "nothing was changed",
        )),
        None => Ok(listing.files),
    }
}

/// `base` with the new files, and with all that they no longer say in the archive.
pub fn with_removals_archived(
    base: &Memory,
    new: &Tree,
    index_name: &MemoryPath,
    stamp: &Stamp,
) -> Memory {
    let (mut result, renamed) = (base.clone(), renames(&base.files, new));
    let paths = changed(&base.files, new);
    for path in paths.iter().filter(|path| {
        !new.contains_key(**path) && !renamed.contains_key(**path) && **path != index_name
    }) {
        archive::take_entry(&mut result, index_name, path, REASON, stamp);
    }
    let still_said: String = paths
        .iter()
        .filter_map(|path| new.get(*path))
        .map(|blob| squeeze(&blob.lossy()))
        .collect();
    for path in paths.into_iter().filter(|path| is_markdown(path)) {
        let old = Document::view(result.files.get(path));
        let fields = old
            .front
            .field("description")
            .filter(|field| !still_said.contains(&field.value()))
            .map(|field| field.lines.clone());
        let is_gone = |block: &&crate::memory::Block| {
            block.level().is_none() && !still_said.contains(block.key().trim_start_matches("- "))
        };
        let gone: Vec<String> = fields
            .into_iter()
            .chain(
                old.blocks
                    .iter()
                    .filter(is_gone)
                    .map(|block| block.text.clone()),
            )
            .collect();
        if !gone.is_empty() {
            archive::keep_text(&mut result.meta, path, &gone.join("\n"), REASON, stamp);
        }
    }
    result.with_files(new.clone())
}
