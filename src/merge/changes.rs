//! Tells the difference between two memories in terms of entries.

use super::renames::renames;
use crate::memory::tree::changed;
use crate::memory::{Memory, archive};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Added,
    Changed,
    Merged,
    Renamed,
    Deleted,
    Archived,
    Restored,
}

impl Action {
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
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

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
    pub fn detail(&self) -> String {
        let from = self.from.as_ref().map(|from| format!(" (was {from})"));
        from.or(self.reason.as_ref().map(|reason| format!(" ({reason})")))
            .unwrap_or_default()
    }
}

pub fn between(old: &Memory, new: &Memory) -> Vec<Change> {
    let by_path = |records: Vec<archive::Record>| -> BTreeMap<String, String> {
        let paths = |record: &archive::Record| -> Vec<(String, String)> {
            let own = record
                .line
                .iter()
                .map(|_| &record.path)
                .filter(|path| !path.is_empty());
            record
                .files
                .iter()
                .map(|(path, _)| path)
                .chain(own)
                .map(|path| (path.clone(), record.reason.clone()))
                .collect()
        };
        records.iter().flat_map(paths).collect()
    };
    let archived = by_path(archive::records_not_in(&new.meta, &old.meta));
    let restored = by_path(archive::records_not_in(&old.meta, &new.meta));
    let mut renamed = renames(&old.files, &new.files);
    renamed.retain(|old, new| !archived.contains_key(old) && !restored.contains_key(new));
    let sources: BTreeMap<&String, &String> = renamed.iter().map(|(old, new)| (new, old)).collect();
    let paths = changed(&old.files, &new.files)
        .into_iter()
        .chain(archived.keys().map(String::as_str));
    let change = |path: &str| {
        let (path, was_there) = (path.to_owned(), old.files.contains_key(path));
        let (from, reason) = (
            sources.get(&path).map(|from| from.to_string()),
            archived.get(&path).cloned(),
        );
        let action = match new.files.contains_key(&path) {
            false if renamed.contains_key(&path) => return None,
            _ if reason.is_some() => Action::Archived,
            false => Action::Deleted,
            true if was_there => Action::Changed,
            true if from.is_some() => Action::Renamed,
            true if restored.contains_key(&path) => Action::Restored,
            true => Action::Added,
        };
        Some(Change {
            action,
            path,
            from,
            reason,
        })
    };
    paths
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(change)
        .collect()
}
