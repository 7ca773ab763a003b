//! Checks and fixes what is not set up, such as memory that is committed with code. Its policy, if
//! it has one, is in a `.mem/` folder beside its files.

use super::{FixRequest, Repair};
use crate::check::fix::{Fixes, archive_beside};
use crate::check::{self, Finding, SIDE_ARCHIVE};
use crate::config::Binding;
use crate::disk;
use crate::error::{At, Error, Result};
use crate::git::staged::TrackedFiles;
use crate::memory::archive::Stamp;
use crate::memory::path::is_hidden;
use crate::memory::policy::{FORMAT_PATH, TEAM_PATH};
use crate::memory::tree::changed;
use crate::memory::{Memory, MemoryPath, Tree};
use crate::merge::renames::renames;
use crate::profile::AGENT;
use crate::sync::directory::{Directory, read_file};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

/// Checks one note, by the policy of its folder, or one instruction file.
pub(super) fn check_file(folder: &Path, name: &OsStr) -> Result<Vec<Finding>> {
    let file = folder.join(name);
    let blob = read_file(&file).at(&file)?;
    let name = name.to_string_lossy();
    if AGENT.instruction_files.in_project.contains(&name.as_ref()) {
        return Ok(Vec::from_iter(check::check_instructions(&name, &blob)));
    }
    Ok(check::check_file(&name, &blob, read_meta(folder)?.policy()))
}

/// The memory in a folder. A file that cannot be read is an error, since it could hold any fault.
pub(super) fn read(folder: &Path) -> Result<Memory> {
    let directory = Directory::read(&Binding::loose(folder))?;
    for skipped in &directory.skipped {
        if skipped.hold.needs_attention() {
            let file = folder.join(&skipped.path);
            return Err(Error::refused(
                format!("{}: {}", file.display(), skipped.reason()),
                "it cannot be checked",
            ));
        }
    }
    Ok(read_meta(folder)?.with_files(directory.files))
}

/// A memory that has the folder's `.mem/`, and no files.
fn read_meta(folder: &Path) -> Result<Memory> {
    let meta_folder = MemoryPath::fixed(".mem");
    let directory = Directory::read(&Binding::loose(&folder.join(&meta_folder)))?;
    let mut tree = Tree::new();
    for (path, blob) in directory.files {
        tree.insert(meta_folder.join(&path), blob);
    }
    Ok(Memory::from_tree(tree, |_| true)?)
}

/// Fixes `memory`, which was read from `folder`, and writes the changes there.
pub(super) fn fix(
    folder: &Path,
    memory: &mut Memory,
    request: FixRequest,
    stamp: &Stamp,
) -> Result<Vec<Repair>> {
    if memory.meta.contains_key(TEAM_PATH) {
        // A team branch has no index to fix.
        return Ok(Vec::new());
    }
    let old = memory.clone();
    let fixes = Fixes {
        policy: old.policy(),
        stamp,
        renamed: renames_since_commit(folder, &old.files),
        stays_here: &|_| false,
        index_unlisted: request.index_unlisted,
    };
    let mut repairs: Vec<Repair> = fixes.apply(memory).into_iter().map(Repair::Index).collect();

    let has_archive = old.meta.contains_key(FORMAT_PATH);
    if !has_archive && archive_beside(memory, &old.meta) {
        repairs.push(Repair::LinesKeptIn(folder.join(SIDE_ARCHIVE)));
    }
    write_changes(folder, &old, memory)?;
    Ok(repairs)
}

/// Each new path by the one that it has in the repository's last commit.
fn renames_since_commit(folder: &Path, files: &Tree) -> BTreeMap<String, String> {
    let committed = match read_committed(folder) {
        Ok(committed) => committed,
        // The folder need not be in a repository, nor in its last commit.
        Err(error) => {
            tracing::debug!("going on without the committed files: {error}");
            return BTreeMap::new();
        }
    };
    renames(&committed, files)
        .iter()
        .map(|(old, new)| (old.to_string(), new.to_string()))
        .collect()
}

fn read_committed(folder: &Path) -> Result<Tree> {
    TrackedFiles::revision(folder, "HEAD:./")?.read("", |path| !is_hidden(path))
}

/// Writes what left the index first, then the index, and deletes files last. So an interruption
/// loses nothing.
fn write_changes(folder: &Path, old: &Memory, new: &Memory) -> Result<()> {
    let index_name = &old.policy().index;
    let old_tree = old.whole();
    let new_tree = new.whole();
    let mut paths = changed(&old_tree, &new_tree);
    paths.sort_by_key(|path| (!new_tree.contains_key(*path), *path == index_name));
    for path in paths {
        let file = folder.join(path);
        match new_tree.get(path) {
            Some(blob) => disk::replace(&file, blob.bytes())?,
            None => std::fs::remove_file(file).at(path)?,
        }
    }
    Ok(())
}
