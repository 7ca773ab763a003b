//! Tells a renamed file from a deletion and an addition.

use super::align::Alignment;
use crate::memory::path::is_markdown;
use crate::memory::text::Words;
use crate::memory::tree::changed;
use crate::memory::{Blob, Frontmatter, Id, MemoryPath, Tree};
use std::collections::{BTreeMap, HashSet};

/// Two bodies that are less alike than this are not looked at any closer.
const LEAST_KINSHIP: f64 = 0.5;
/// Stricter than git's half: notes that follow one template share many words.
const LEAST_LIKENESS: f64 = 0.7;
/// A body must have more bytes than this for its words alone to show a rename.
const LONG_BODY: usize = 200;

/// The new path of each renamed file, by its old path.
pub type Renames = BTreeMap<MemoryPath, MemoryPath>;

/// A file that only one of the two trees has.
struct LoneFile<'a> {
    path: &'a MemoryPath,
    /// `None` for an empty file, since all of those are equal.
    id: Option<Id>,
    /// The text below the frontmatter, if it is Markdown and has any.
    body: Option<String>,
}

impl<'a> LoneFile<'a> {
    fn read(tree: &Tree, path: &'a MemoryPath) -> LoneFile<'a> {
        let blob = &tree[path];
        let id = match blob.bytes() {
            [] => None,
            _ => Some(blob.id()),
        };
        let body = body_of(path, blob);
        LoneFile { path, id, body }
    }
}

fn body_of(path: &str, blob: &Blob) -> Option<String> {
    if !is_markdown(path) {
        return None;
    }
    let text = blob.text()?;
    let (_, body) = Frontmatter::split(&text);
    match body.trim() {
        "" => None,
        body => Some(body.to_owned()),
    }
}

/// The files that `new` has renamed.
pub fn renames(old: &Tree, new: &Tree) -> Renames {
    let mut gone = Vec::new();
    let mut added = Vec::new();
    for path in changed(old, new) {
        if !new.contains_key(path) {
            gone.push(path);
        } else if !old.contains_key(path) {
            added.push(path);
        }
    }
    if gone.is_empty() || added.is_empty() {
        return Renames::new();
    }
    let gone: Vec<_> = gone.iter().map(|path| LoneFile::read(old, path)).collect();
    let added: Vec<_> = added.iter().map(|path| LoneFile::read(new, path)).collect();
    pair_files(&gone, &added)
}

/// Pairs files with equal content, then those with equal bodies, then those that are much alike.
fn pair_files(gone: &[LoneFile], added: &[LoneFile]) -> Renames {
    let mut alignment = Alignment {
        origin: vec![None; added.len()],
        taken: vec![false; gone.len()],
    };
    alignment.pair_equal(&alignment.unpaired(), |at| gone[at].id, |at| added[at].id);
    alignment.pair_equal(
        &alignment.unpaired(),
        |at| gone[at].body.as_deref(),
        |at| added[at].body.as_deref(),
    );
    let exact_origins = alignment.origin.clone();
    alignment.pair_alike(
        &alignment.unpaired(),
        LEAST_KINSHIP,
        |at| Some(((), gone[at].body.as_deref()?)),
        |at| Some(((), added[at].body.as_deref()?)),
    );

    let mut renamed = Renames::new();
    for (position, new) in added.iter().enumerate() {
        let Some(origin) = alignment.origin[position] else {
            continue;
        };
        let old = &gone[origin];
        if exact_origins[position].is_some() || is_edited_copy(old, new) {
            renamed.insert(old.path.clone(), new.path.clone());
        }
    }
    renamed
}

/// Shared words are not enough. Half of the old text must stand unchanged, or the new text must
/// start with it, or it must be long and nearly the same.
fn is_edited_copy(old: &LoneFile, new: &LoneFile) -> bool {
    let (Some(old), Some(new)) = (&old.body, &new.body) else {
        return false;
    };
    let new_lines: HashSet<&str> = new.lines().map(str::trim).collect();
    let kept_bytes: usize = old
        .lines()
        .map(str::trim)
        .filter(|line| new_lines.contains(line))
        .map(str::len)
        .sum();
    if kept_bytes * 2 >= old.len() || new.starts_with(old) {
        return true;
    }
    old.len() > LONG_BODY && Words::of(old).likeness(&Words::of(new)) >= LEAST_LIKENESS
}
