//! Finds a base for a directory that has none: a new machine, an old copy, a lost store.

use crate::error::Result;
use crate::memory::path::is_markdown;
use crate::memory::tree::changed;
use crate::memory::{Blob, Document, Id, MemoryPath, Tree, archive};
use crate::merge::moves::is_moved_text;
use crate::store::Store;
use std::collections::{BTreeMap, HashSet};

/// For each file, the part of it that the branch has held at some time. The rest is new.
/// So what the branch has since deleted stays deleted, even from a copy that was written to.
pub fn infer(
    store: &Store,
    tip: Id,
    local: &Tree,
    remote: &Tree,
    index_name: &MemoryPath,
) -> Result<Tree> {
    let mut base = local.clone();
    let differing = changed(remote, local)
        .into_iter()
        .filter(|path| local.contains_key(*path));
    let mut past: BTreeMap<&MemoryPath, Vec<Blob>> =
        differing.map(|path| (path, Vec::new())).collect();
    if past.is_empty() {
        return Ok(base);
    }
    for commit in store.line_from(Some(tip)) {
        let [_, written] = store.changes_in(&commit?)?;
        // What was evicted or moved out in the sync that first sent it was never at its own path.
        let mut versions: Vec<(MemoryPath, Blob)> = Vec::new();
        for record in archive::records(&written) {
            let lines = record
                .line
                .iter()
                .flat_map(|placed| placed.heading.iter().chain([&placed.line]));
            versions.extend(
                lines
                    .map(|line| (index_name.to_owned(), Blob::new(line.text.clone())))
                    .chain(record.files.clone()),
            );
        }
        if past.contains_key(index_name) && written.contains_key(index_name) {
            versions.extend(
                written
                    .values()
                    .filter(|blob| is_moved_text(blob))
                    .map(|blob| (index_name.to_owned(), blob.clone())),
            );
        }
        for (path, blob) in versions.into_iter().chain(written) {
            past.get_mut(&path)
                .into_iter()
                .for_each(|known| known.push(blob.clone()));
        }
        past.retain(|path, versions| versions.last() != local.get(*path));
        if past.is_empty() {
            break;
        }
    }
    for (path, versions) in past {
        match known_part(&local[path], &versions).filter(|_| is_markdown(path)) {
            Some(part) => base.insert(path.to_owned(), part),
            None => base.remove(path),
        };
    }
    Ok(base)
}

fn known_part(file: &Blob, versions: &[Blob]) -> Option<Blob> {
    let text = file.text().filter(|_| !versions.is_empty())?;
    let mut unknown: HashSet<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    for version in versions {
        version
            .lossy()
            .lines()
            .for_each(|line| _ = unknown.remove(line.trim()));
    }
    let part: String = text
        .split_inclusive('\n')
        .filter(|line| !unknown.contains(line.trim()))
        .collect();
    // A shared heading or a fence alone does not make it a copy.
    let says_something = |block: &crate::memory::Block| {
        block.level().is_none() && block.text.contains(char::is_alphanumeric)
    };
    let is_copy = unknown.is_empty() || Document::parse(&part).blocks.iter().any(says_something);
    is_copy.then(|| Blob::new(part))
}
