//! Finds the entry that the user named, though it may be gone, and its earlier versions.

use super::lost::deleted_entries;
use super::timeline::{events, of_entry};
use crate::error::{Error, Result, quoted};
use crate::memory::{Blob, Document, Id, Memory};
use crate::resolver::{self, DeletedEntry, Fit, Names, Prefer, Target};
use crate::sync::Replica;
use std::collections::BTreeSet;

/// An entry as it was in a commit.
pub(super) struct PastEntry {
    /// The name that it had then.
    pub old_path: String,
    /// The name that it has now if it is live, and else `old_path`.
    pub path: String,
    pub content: Blob,
}

/// Looks among the live, the archived and the deleted entries.
pub(super) fn entry(
    replica: &Replica,
    memory: &Memory,
    given: &str,
    prefer: Prefer,
    loosest: Fit,
) -> Result<Target> {
    let load_deleted = || deleted_names(replica, memory);
    resolver::find_entry(memory, given, prefer, loosest, load_deleted)
}

/// The path of the entry that fits best, wherever it is.
pub(super) fn path(replica: &Replica, memory: &Memory, given: &str) -> Result<String> {
    Ok(entry(replica, memory, given, Prefer::Live, Fit::Part)?.name())
}

fn deleted_names(replica: &Replica, memory: &Memory) -> Result<Names> {
    let mut names = Names::default();
    let mut commits_before = BTreeSet::new();
    for deleted in deleted_entries(replica, memory)? {
        commits_before.extend(deleted.commit_before);
        let aliases = resolver::aliases_of_file(&deleted.path, &deleted.content);
        let entry = DeletedEntry {
            path: deleted.path,
            content: deleted.content,
            commit_before: deleted.commit_before,
        };
        names.add_target(Target::Deleted(entry), aliases);
    }
    for commit in commits_before {
        let index = file_at(replica, Some(commit), &memory.policy().index)?;
        names.add_titles(&Document::view(index.as_ref()));
    }
    Ok(names)
}

/// One delivered file of a commit. It reads no other.
pub(super) fn file_at(replica: &Replica, commit: Option<Id>, path: &str) -> Result<Option<Blob>> {
    let Some(commit) = commit else {
        return Ok(None);
    };
    match replica.store.list_tree(commit)?.get(path) {
        Some(id) if replica.binding.covers(path) => replica.store.read_blob(*id).map(Some),
        _ => Ok(None),
    }
}

/// The entry that `given` names in `memory`, as it was in the earlier memory `then`.
pub(super) fn past_entry(
    replica: &Replica,
    memory: &Memory,
    given: &str,
    then: &Memory,
) -> Result<PastEntry> {
    let path = match path(replica, memory, given) {
        Ok(path) => path,
        // It may be a name that the entry had then. Titles in the index of that time do not count.
        Err(error) => match Names::live(&then.files, "").find(given, Fit::Whole)? {
            Some(entry) => entry.name(),
            None => return Err(error),
        },
    };
    let old_path = path_then(replica, &path, then)?;
    let is_live = memory.files.contains_key(path.as_str());
    Ok(PastEntry {
        content: then.files[old_path.as_str()].clone(),
        path: if is_live { path } else { old_path.clone() },
        old_path,
    })
}

/// The name under which `then` has an entry that may have been renamed.
fn path_then(replica: &Replica, path: &str, then: &Memory) -> Result<String> {
    if then.files.contains_key(path) {
        return Ok(path.to_owned());
    }
    for event in of_entry(events(replica)?, path) {
        if then.files.contains_key(event.change.path.as_str()) {
            return Ok(event.change.path);
        }
    }
    Err(Error::usage(
        format!("{path} did not exist then"),
        format!("see `git mem log {}`", quoted(path)),
    ))
}
