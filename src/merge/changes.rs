//! Tells the difference between two memories in terms of entries.

use super::renames::renames;
use crate::memory::tree::changed;
use crate::memory::{Memory, Tree, archive};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What happened to an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Added,
    Changed,
    /// Changed on two machines. Only a commit's message tells this from `Changed`.
    Merged,
    Renamed,
    Deleted,
    Archived,
    Restored,
}

impl Action {
    /// The word for it in a commit's subject.
    pub fn verb(self) -> &'static str {
        match self {
            Action::Added => "add",
            Action::Changed => "change",
            Action::Merged => "merge",
            Action::Renamed => "rename",
            Action::Deleted => "delete",
            Action::Archived => "archive",
            Action::Restored => "restore",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Action::Added => "added",
            Action::Changed => "changed",
            Action::Merged => "merged",
            Action::Renamed => "renamed",
            Action::Deleted => "deleted",
            Action::Archived => "archived",
            Action::Restored => "restored",
        })
    }
}

/// One entry that differs between two memories.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub action: Action,
    pub path: String,
    /// The name before a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Why it was archived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Change {
    /// What is shown after the path: the old name or the reason, in brackets, or nothing.
    pub fn detail(&self) -> String {
        match (&self.from, &self.reason) {
            (Some(from), _) => format!(" (was {from})"),
            (None, Some(reason)) => format!(" ({reason})"),
            (None, None) => String::new(),
        }
    }
}

/// The changes that lead from `old` to `new`, by path.
pub fn between(old: &Memory, new: &Memory) -> Vec<Change> {
    let archived = archived_only_in(&new.meta, &old.meta);
    let restored = archived_only_in(&old.meta, &new.meta);
    let mut renamed = renames(&old.files, &new.files);
    renamed.retain(|from, to| {
        !archived.contains_key(from.as_str()) && !restored.contains_key(to.as_str())
    });
    let old_names: BTreeMap<&str, &str> = renamed
        .iter()
        .map(|(from, to)| (to.as_str(), from.as_str()))
        .collect();

    // When only a pointer is archived, its entry has changed though its file has not.
    let mut paths: BTreeSet<&str> = archived.keys().map(String::as_str).collect();
    for path in changed(&old.files, &new.files) {
        // A rename is told once, under the new name.
        if !renamed.contains_key(path) {
            paths.insert(path);
        }
    }

    let mut changes = Vec::new();
    for path in paths {
        let action = if archived.contains_key(path) {
            Action::Archived
        } else if !new.files.contains_key(path) {
            Action::Deleted
        } else if old.files.contains_key(path) {
            Action::Changed
        } else if old_names.contains_key(path) {
            Action::Renamed
        } else if restored.contains_key(path) {
            Action::Restored
        } else {
            Action::Added
        };
        changes.push(Change {
            action,
            path: path.to_owned(),
            from: old_names.get(path).map(|from| from.to_string()),
            reason: archived.get(path).cloned(),
        });
    }
    changes
}

/// The paths in the records that `meta` has and `other` lacks, each with its record's reason.
fn archived_only_in(meta: &Tree, other: &Tree) -> BTreeMap<String, String> {
    let mut reasons = BTreeMap::new();
    for record in archive::records_not_in(meta, other) {
        for (path, _) in &record.files {
            reasons.insert(path.to_string(), record.reason.clone());
        }
        if record.line.is_some() && !record.path.is_empty() {
            reasons.insert(record.path, record.reason);
        }
    }
    reasons
}
