//! Merges two whole memories.

use super::{entries, merge_file, meta, moves, renames::renames, three_way};
use crate::memory::archive::Stamp;
use crate::memory::document::same_in_essence;
use crate::memory::tree::{changed, is_markdown, is_within, set, with_suffix};
use crate::memory::{Blob, Document, Memory, Tree, pointer};
use std::collections::BTreeMap;

pub fn merge_memory(
    base: &Memory,
    ours: &Memory,
    theirs: &Memory,
    index_name: &str,
    stamp: &Stamp,
) -> Memory {
    if let Some(changed) = three_way(base, ours, theirs) {
        return changed.clone();
    }
    let identity = |memory: &'_ Memory| {
        memory
            .files
            .iter()
            .chain(&memory.meta)
            .map(|(path, blob)| (blob.id(), path.clone()))
            .collect::<Vec<_>>()
    };
    let (x, y) = if identity(ours) < identity(theirs) {
        (ours, theirs)
    } else {
        (theirs, ours)
    };
    let [mut base, mut x, mut y] = [base, x, y].map(Memory::clone);

    // Each step redoes in all three what one side did across files, so that merging path by path is right.
    entries::reopen_contested(&mut base, &mut x, &mut y, index_name);
    let renamed = [
        follow_renames(&mut base, &mut x, &mut y),
        follow_renames(&mut base, &mut y, &mut x),
    ];
    moves::follow(&mut base.files, &x.files, &mut y.files, index_name);
    moves::follow(&mut base.files, &y.files, &mut x.files, index_name);
    entries::outlive_deletes(&base, &mut x, &mut y, &renamed[1], index_name, stamp);
    entries::outlive_deletes(&base, &mut y, &mut x, &renamed[0], index_name, stamp);

    let mut files = x.files.clone();
    for path in changed(&base.files, &y.files) {
        merge_path(&mut files, path, base.files.get(path), y.files.get(path));
    }
    step_aside_for_folders(&mut files);
    if [&x, &y]
        .iter()
        .all(|side| side.files.get(index_name) != files.get(index_name))
    {
        entries::drop_dead_twins(&mut files, &base.files, index_name);
    }
    let mut merged = Memory {
        files,
        meta: meta::merge(&base.meta, &x.meta, &y.meta),
    };
    renamed
        .iter()
        .for_each(|renamed| entries::follow_pins(&mut merged.meta, renamed));
    merged
}

/// Merges the change from `base` to `other` into one path of `files`.
pub fn merge_path(files: &mut Tree, path: &str, base: Option<&Blob>, other: Option<&Blob>) {
    let merged = match (files.get(path).cloned(), other) {
        (Some(own), Some(other)) => {
            Some(merge_file(path, base, &own, other).unwrap_or_else(|| {
                let preference = |blob: &Blob| (blob.text().is_none(), blob.id());
                let (stays, moves) = if preference(&own) < preference(other) {
                    (&own, other)
                } else {
                    (other, &own)
                };
                set_aside(files, path, moves.clone());
                stays.clone()
            }))
        }
        (own, other) => own
            .or(other.cloned())
            .filter(|kept| !same_in_essence(base, Some(kept))),
    };
    set(files, path, merged.as_ref());
}

fn set_aside(files: &mut Tree, path: &str, blob: Blob) {
    files.insert(
        with_suffix(path, &format!(".other-{}", blob.id().short())),
        blob,
    );
}

/// One side made a file where the other made a folder.
fn step_aside_for_folders(files: &mut Tree) {
    let is_folder = |path: &&String| {
        files
            .range(format!("{path}/")..)
            .next()
            .is_some_and(|(next, _)| is_within(next, path))
    };
    for path in files.keys().filter(is_folder).cloned().collect::<Vec<_>>() {
        if let Some(blob) = files.remove(&path) {
            set_aside(files, &path, blob);
        }
    }
}

/// Renames in `base` and `other` what `side` has renamed, links included.
fn follow_renames(
    base: &mut Memory,
    side: &mut Memory,
    other: &mut Memory,
) -> BTreeMap<String, String> {
    let mut renamed = renames(&base.files, &side.files);
    if renamed.is_empty() {
        return renamed;
    }
    let theirs = renames(&base.files, &other.files);
    renamed.retain(|old, new| !other.files.contains_key(new) || theirs.get(old) == Some(new));
    let in_other: BTreeMap<String, String> = renamed
        .iter()
        .map(|(old, new)| (theirs.get(old).unwrap_or(old).clone(), new.clone()))
        .collect();
    let contested: Vec<String> = changed(&base.files, &other.files)
        .into_iter()
        .map(str::to_owned)
        .collect();
    for (memory, names) in [(base, &renamed), (other, &in_other)] {
        for (old, new) in names {
            if let Some(blob) = memory.files.remove(old) {
                memory.files.insert(new.clone(), blob);
            }
        }
        contested
            .iter()
            .for_each(|path| retarget(&mut memory.files, path, names));
    }
    contested
        .iter()
        .for_each(|path| retarget(&mut side.files, path, &renamed));
    renamed
}

fn retarget(files: &mut Tree, path: &str, names: &BTreeMap<String, String>) {
    // Links are relative to their file, so only those at the top name paths as the tree does.
    if let Some(document) = files
        .get(path)
        .filter(|_| is_markdown(path) && !path.contains('/'))
        .and_then(|blob| Document::editable(Some(blob)))
    {
        let (old, rename) = (document.to_string(), |target: &str| {
            names.get(target).cloned()
        });
        let new = pointer::retarget(&old, rename);
        if new != old {
            files.insert(path.to_owned(), Blob::new(new));
        }
    }
}
