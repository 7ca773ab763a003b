//! What one commit did to each entry. It reads only the content that is needed to tell.

use crate::error::Result;
use crate::memory::{Id, Memory, archive};
use crate::merge::changes::{self, Action, Change};
use crate::store::{ChangedFiles, Commit, FileIds};
use crate::sync::Replica;
use crate::sync::message::{MACHINE_TRAILER, MERGED_TRAILER, inert};
use jiff::Timestamp;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, HashSet};

/// Who made a commit, where and when.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub commit: Id,
    #[serde(rename = "time", serialize_with = "as_text")]
    pub instant: Timestamp,
    pub author: String,
    /// Empty for a commit that git-mem did not make.
    pub machine: String,
    /// It is in this machine's history, and not on the branch.
    pub local: bool,
    #[serde(skip)]
    pub parent: Option<Id>,
}

/// One change to one entry.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    #[serde(flatten)]
    pub change: Change,
    #[serde(flatten)]
    pub origin: Origin,
    /// The file as the event left it, or as it was before it went. `None` if only a pointer moved.
    #[serde(skip)]
    pub content: Option<Id>,
}

impl Origin {
    pub(super) fn published(commit: &Commit) -> Origin {
        let machine = commit.trailers(MACHINE_TRAILER).last().unwrap_or("");
        Origin {
            commit: commit.id,
            instant: commit.time,
            author: commit.author.clone(),
            machine: machine.to_owned(),
            local: false,
            parent: commit.parents.first().copied(),
        }
    }

    pub(super) fn local(commit: &Commit) -> Origin {
        Origin {
            local: true,
            ..Origin::published(commit)
        }
    }
}

fn as_text<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

/// The events of one commit, by path.
pub(super) fn events_in(replica: &Replica, commit: &Commit, origin: &Origin) -> Result<Vec<Event>> {
    let files = replica.store.changes_in(commit)?;
    let merged: HashSet<&str> = commit.trailers(MERGED_TRAILER).collect();
    let mut events = Vec::new();
    for mut change in name_changes(replica, &files)? {
        let path = change.path.as_str();
        if change.action == Action::Changed && merged.contains(inert(path).as_str()) {
            change.action = Action::Merged;
        }
        let content = if replica.binding.covers(path) {
            files.new.get(path).or(files.old.get(path)).copied()
        } else {
            None
        };
        events.push(Event {
            change,
            origin: origin.clone(),
            content,
        });
    }
    Ok(events)
}

/// As [`changes::between`], without reading the files that were only edited.
fn name_changes(replica: &Replica, files: &ChangedFiles) -> Result<Vec<Change>> {
    let mut by_path = BTreeMap::new();
    for (path, id) in &files.new {
        let was_edited = files.old.get(path).is_some_and(|old| old != id);
        if was_edited && replica.binding.covers(path) {
            let edit = Change {
                action: Action::Changed,
                path: path.to_string(),
                from: None,
                reason: None,
            };
            by_path.insert(path.to_string(), edit);
        }
    }
    let old = read_side(replica, &files.old, &files.new)?;
    let new = read_side(replica, &files.new, &files.old)?;
    for change in changes::between(&old, &new) {
        // An edited file whose pointer went to the archive is told as archived.
        by_path.insert(change.path.clone(), change);
    }
    Ok(by_path.into_values().collect())
}

/// Reads the archive's files on one side of a commit, and the entries that the other side lacks,
/// whose content tells a rename.
fn read_side(replica: &Replica, side: &FileIds, other_side: &FileIds) -> Result<Memory> {
    let is_delivered = |path: &str| replica.binding.covers(path);
    let mut needed = side.clone();
    needed.retain(|path, _| {
        let is_lone_entry = is_delivered(path) && !other_side.contains_key(path);
        is_lone_entry || path.starts_with(archive::FOLDER)
    });
    let tree = replica.store.read_files(&needed)?;
    Ok(Memory::from_past_tree(tree, is_delivered))
}
