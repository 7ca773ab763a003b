//! What a sync did, or would do.

use super::holds::{Held, Hold};
use super::plan::Plan;
use crate::caps::Moved;
use crate::check::Finding;
use crate::config::Binding;
use crate::error::{Error, Exit};
use crate::memory::document::same_in_essence;
use crate::memory::tree::changed;
use crate::memory::{Document, Id, MemoryPath};
use crate::merge::changes::{self, Change};
use crate::merge::moves::is_moved_text;
use crate::merge::{disagreement, origins};
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub project: String,
    pub dir: PathBuf,
    /// Without its credentials.
    pub remote: Option<String>,
    pub branch: String,
    pub team: bool,
    pub received: Vec<Change>,
    pub sent: Vec<Change>,
    pub unsent: Vec<Change>,
    /// Files that changed on both sides. They are in neither `received` nor `sent`.
    pub merged: Vec<String>,
    /// Notes and pointers that this sync took out of the index, here or on the branch.
    pub removed_lines: usize,
    pub moved: Vec<Moved>,
    pub held: Vec<Held>,
    pub warnings: Vec<Finding>,
    pub disagreements: usize,
    /// The directory was missing or empty, and got its files back.
    pub refilled: bool,
    /// For team memory, who last changed each file that was received.
    pub authors: BTreeMap<String, String>,
    /// Personal entries that were archived because the team has them now.
    pub adopted: Vec<String>,
    /// The commit that was published.
    pub commit: Option<Id>,
    pub damaged_store: Option<PathBuf>,
    #[serde(serialize_with = "as_text")]
    pub error: Option<Error>,
}

fn as_text<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::to_string).serialize(serializer)
}

impl Plan {
    pub fn outgoing(&self) -> Vec<Change> {
        let mut changes = changes::between(
            &self.remote,
            if self.is_team {
                &self.merged
            } else {
                &self.publish
            },
        );
        changes.retain(|change| {
            !self.is_team
                || !same_in_essence(
                    self.remote.files.get(change.path.as_str()),
                    self.merged.files.get(change.path.as_str()),
                )
        });
        changes
    }

    pub fn merged_paths(&self) -> Vec<String> {
        let differs_from_both = |path: &&MemoryPath| {
            let [own, theirs, merged] =
                [&self.before, &self.remote, &self.merged].map(|memory| memory.files.get(*path));
            own.is_some()
                && theirs.is_some()
                && merged != theirs
                && !self.held.iter().any(|held| held.path == **path)
        };
        changed(&self.before.files, &self.merged.files)
            .into_iter()
            .filter(differs_from_both)
            .map(|path| path.to_string())
            .collect()
    }

    /// The index lines that either side removed by hand, other than those of files that went too.
    fn removed_lines(&self) -> usize {
        let [old, new] =
            [&self.base, &self.merged].map(|memory| memory.files.get(&self.policy.index));

        let has_moves = || {
            changed(&self.base.files, &self.merged.files)
                .iter()
                .filter_map(|path| self.merged.files.get(*path))
                .any(is_moved_text)
        };
        if old.is_none()
            || old == new
            || self.held.iter().any(|held| held.path == self.policy.index)
            || has_moves()
        {
            return 0;
        }
        let (old, new) = (Document::view(old), Document::view(new));
        let kept: BTreeSet<usize> = origins(&old, &new).into_iter().flatten().collect();
        let is_content = |block: &crate::memory::Block| {
            block.level().is_none() && block.kind != crate::memory::BlockKind::Comment
        };
        let gone = old
            .blocks
            .iter()
            .enumerate()
            .filter(|(position, block)| !kept.contains(position) && is_content(block));
        gone.filter(|(_, block)| {
            block
                .path()
                .is_none_or(|path| self.merged.files.contains_key(path))
        })
        .count()
    }
}

impl Report {
    pub(super) fn new(binding: &Binding) -> Report {
        Report {
            project: binding.label(),
            dir: binding.dir.clone(),
            remote: binding.remote.as_deref().map(crate::git::url::redact),
            branch: binding.branch.clone(),
            team: binding.kind == crate::config::BindingKind::Team,
            ..Report::default()
        }
    }

    pub fn failed(binding: &Binding, error: Error) -> Report {
        Report {
            error: Some(error),
            ..Report::new(binding)
        }
    }

    pub(super) fn describe(&mut self, plan: &Plan, was_sent: bool) {
        self.merged = plan.merged_paths();
        let moved: BTreeSet<&String> = plan.moved.iter().map(|moved| &moved.path).collect();
        self.received = changes::between(&plan.before, &plan.merged);
        self.received
            .retain(|change| self.merged.binary_search(&change.path).is_err());
        let mut outgoing = plan.outgoing();
        if was_sent {
            outgoing.retain(|change| {
                self.merged.binary_search(&change.path).is_err() && !moved.contains(&change.path)
            });
            self.sent = outgoing;
        } else {
            self.unsent = outgoing;
        }
        self.removed_lines = plan.removed_lines();
        self.moved = plan.moved.clone();
        self.held = plan.held.clone();
        self.warnings = plan.warnings.clone();
        if [&plan.before, &plan.remote]
            .iter()
            .any(|side| !side.files.keys().eq(plan.merged.files.keys()))
        {
            self.warnings
                .extend(crate::check::check_names(&plan.merged.files));
        }
        self.disagreements = disagreement::in_tree(&plan.local.files).len();
    }

    pub fn exit(&self) -> Exit {
        let held = self
            .held
            .iter()
            .any(|held| held.kind != Hold::Link)
            .then_some(Exit::Attention);
        self.error
            .as_ref()
            .map(Error::exit)
            .or(held)
            .unwrap_or(Exit::Done)
    }
}
