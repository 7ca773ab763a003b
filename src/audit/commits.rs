//! Checks the memory that is committed with code, in the staged files or in a revision.

use crate::check::Finding;
use crate::check::folders::{check_change, memory_folders};
use crate::error::Result;
use crate::git::staged::{self, TrackedFiles};
use crate::memory::Memory;
use crate::memory::path::is_hidden;
use std::path::Path;

/// The findings that the next commit would be to blame for.
pub(super) fn check_staged(cwd: &Path) -> Result<Vec<Finding>> {
    let top = staged::top_of(cwd)?;
    let files = TrackedFiles::staged(&top)?;
    let parents: Vec<TrackedFiles> = staged::possible_parents()
        .iter()
        .filter_map(|revision| parent_if_any(&top, revision))
        .collect();
    check_commit(&files, &parents)
}

/// The findings of `revision`, less those that it inherits from `since`.
pub(super) fn check_revision(
    cwd: &Path,
    revision: &str,
    since: Option<&str>,
) -> Result<Vec<Finding>> {
    let files = TrackedFiles::revision(cwd, revision)?;
    let parent = since.and_then(|since| parent_if_any(cwd, since));
    check_commit(&files, parent.as_slice())
}

/// A parent that git cannot find excuses no fault, so going on only makes the check stricter.
fn parent_if_any<'a>(top: &'a Path, revision: &str) -> Option<TrackedFiles<'a>> {
    match TrackedFiles::revision(top, revision) {
        Ok(files) => Some(files),
        Err(error) => {
            tracing::debug!(revision, "going on without this parent: {error}");
            None
        }
    }
}

/// Checks each memory folder that differs from what every parent has. The others are not read.
fn check_commit(files: &TrackedFiles, parents: &[TrackedFiles]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for folder in memory_folders(files.paths()) {
        let is_inherited = parents
            .iter()
            .any(|parent| parent.is_same_inside(files, folder));
        if is_inherited {
            continue;
        }
        let mut earlier = Vec::new();
        for parent in parents {
            earlier.push(read_memory(parent, folder)?);
        }
        for mut finding in check_change(&read_memory(files, folder)?, &earlier)? {
            finding.path.insert_str(0, folder);
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn read_memory(files: &TrackedFiles, folder: &str) -> Result<Memory> {
    let tree = files.read(folder, |path| !is_hidden(path) || path.starts_with(".mem/"))?;
    Ok(Memory::from_past_tree(tree, |_| true))
}
