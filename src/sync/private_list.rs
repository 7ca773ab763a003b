//! The private patterns that `unlink` leaves in a memory directory.
//!
//! An uninstall deletes the config and the store, and the notes stay. With no list beside them, the
//! next set-up would send the private ones.

use crate::config::{Binding, private_matcher};
use crate::disk;
use crate::error::{Error, Result};
use std::path::Path;

/// It has one pattern a line. Like any dotfile, it is never sent.
pub const FILE_NAME: &str = ".git-mem-private";

/// The patterns that were left in `dir`, if any were.
pub fn read(dir: &Path) -> Result<Vec<String>> {
    let path = dir.join(FILE_NAME);
    let patterns = lines_of(&path)?;
    match private_matcher(&patterns) {
        Ok(_) => Ok(patterns),
        Err(error) => Err(Error::BadFile {
            path,
            reason: error.to_string(),
        }),
    }
}

/// Adds the binding's patterns to the list in its directory.
pub fn leave(binding: &Binding) -> Result<()> {
    if binding.private.is_empty() || !binding.dir.is_dir() {
        return Ok(());
    }
    let path = binding.dir.join(FILE_NAME);
    let mut patterns = lines_of(&path)?;
    patterns.extend(binding.private.clone());
    patterns.sort();
    patterns.dedup();
    disk::replace(&path, patterns.join("\n") + "\n")
}

pub(super) fn remove(dir: &Path) -> Result<()> {
    disk::remove_if_present(&dir.join(FILE_NAME))
}

fn lines_of(path: &Path) -> Result<Vec<String>> {
    let Some(text) = disk::read_text(path)? else {
        return Ok(Vec::new());
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    Ok(lines.map(str::to_owned).collect())
}
