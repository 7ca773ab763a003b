//! The remedies for an index that is over a cap, from the one that loses least.

use super::Limits;
use super::sections::Candidates;
use crate::memory::archive::{self, Stamp};
use crate::memory::policy::{self, RECENT_PATH};
use crate::memory::{Block, Document, Frontmatter, Memory, Policy, Tree, entry, index};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    RepeatedPointer,
    DeadPointer,
    MovedToTopic,
    Evicted,
}

impl Remedy {
    pub fn reason(self) -> &'static str {
        match self {
            Remedy::RepeatedPointer => "repeated pointer",
            Remedy::DeadPointer => "its file was deleted",
            Remedy::MovedToTopic => "moved out of the index",
            Remedy::Evicted => "the index was over a cap",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    pub remedy: Remedy,
    pub title: String,
    pub path: String,
}

#[derive(Debug, PartialEq)]
pub enum Stuck {
    NotText,
    /// What may not move is over a cap by itself.
    Pinned,
}

pub struct Guards<'a> {
    /// Files that must not reach the archive, since it is shared.
    pub stays_here: &'a dyn Fn(&str) -> bool,
    /// Whether a file that is missing once existed. A link to some other file is not dead.
    pub was_deleted: &'a dyn Fn(&str) -> bool,
}

/// Brings an index that is over a cap down to the target. An error leaves `memory` as it was.
pub fn fit(
    memory: &mut Memory,
    policy: &Policy,
    guards: &Guards,
    stamp: &Stamp,
) -> Result<Vec<Moved>, Stuck> {
    let (caps, file) = (Limits::caps(policy), memory.files.get(&policy.index));
    if caps.admit(caps.measure_file(file)) {
        return Ok(Vec::new());
    }
    let index = Document::editable(file).ok_or(Stuck::NotText)?;
    let mut fitting = Fitting {
        memory: memory.clone(),
        index,
        policy,
        guards,
        stamp,
        target: Limits::target(policy),
        moved: Vec::new(),
    };
    for remedy in [Remedy::RepeatedPointer, Remedy::DeadPointer] {
        let faulty = faulty_pointers(
            &fitting.index,
            &fitting.memory.files,
            remedy,
            guards.was_deleted,
        );
        let fixed = fitting.fixed();
        fitting.archive(
            faulty
                .into_iter()
                .filter(|position| !fixed[*position])
                .collect(),
            remedy,
        );
    }
    fitting.move_out(true);
    fitting.evict(false);
    fitting.move_out(false);
    // The newest entries go only to get under the cap itself.
    fitting.target = caps;
    fitting.evict(true);
    if !fitting.fits(&fitting.index) {
        return Err(Stuck::Pinned);
    }
    fitting
        .memory
        .files
        .insert(policy.index.clone(), fitting.index.to_blob());
    *memory = fitting.memory;
    Ok(fitting.moved)
}

/// The positions of the pointers that a later one repeats, or of those that are dead.
pub fn faulty_pointers(
    index: &Document,
    files: &Tree,
    fault: Remedy,
    was_deleted: &dyn Fn(&str) -> bool,
) -> BTreeSet<usize> {
    let mut later = HashSet::new();
    let is_faulty = |(_, block): &(usize, &Block)| {
        let (linked, link) = (index::linked_by(block), block.link.as_ref());
        match link.filter(|link| !link.leaves_directory()) {
            Some(link) if fault == Remedy::RepeatedPointer => {
                !later.insert(link.target()) && linked.len() == 1
            }
            Some(_) => linked
                .iter()
                .all(|path| !files.contains_key(path) && was_deleted(path)),
            None => false,
        }
    };
    index
        .blocks
        .iter()
        .enumerate()
        .rev()
        .filter(is_faulty)
        .map(|(position, _)| position)
        .collect()
}

/// The least `n` for which `is_enough` holds, or else `most`.
fn fewest(most: usize, is_enough: impl Fn(usize) -> bool) -> usize {
    (0..most)
        .collect::<Vec<_>>()
        .partition_point(|n| !is_enough(*n))
}

struct Fitting<'a> {
    memory: Memory,
    index: Document,
    policy: &'a Policy,
    guards: &'a Guards<'a>,
    stamp: &'a Stamp,
    target: Limits,
    moved: Vec<Moved>,
}

impl Fitting<'_> {
    fn fits(&self, index: &Document) -> bool {
        self.target.admit_text(&index.to_string())
    }

    /// For each block, whether it is pinned or names a file that stays here.
    fn fixed(&self) -> Vec<bool> {
        let mut pinned_level = None;
        let is_fixed = |block: &Block| {
            if block
                .level()
                .is_some_and(|level| pinned_level.is_none_or(|pinned| level <= pinned))
            {
                pinned_level = block
                    .level()
                    .filter(|_| self.policy.pinned_sections.contains(&block.title()));
            }
            pinned_level.is_some()
                || index::linked_by(block)
                    .iter()
                    .any(|path| self.policy.pins.contains(path))
                || index::named_by(block)
                    .iter()
                    .any(|path| (self.guards.stays_here)(path))
        };
        self.index.blocks.iter().map(is_fixed).collect()
    }

    fn archive(&mut self, positions: BTreeSet<usize>, remedy: Remedy) {
        let must_stay = |path: &str| path == self.policy.index;
        let records = archive::take_lines(
            &mut self.memory,
            &mut self.index,
            &positions,
            remedy.reason(),
            self.stamp,
            &must_stay,
        );
        self.moved.extend(records.into_iter().map(|record| Moved {
            remedy,
            title: record.title(),
            path: record.path,
        }));
    }

    fn move_out(&mut self, only_past_target: bool) {
        if self.fits(&self.index) {
            return;
        }
        let candidates =
            Candidates::find(&self.index, &self.fixed(), self.target, &self.memory.files);
        let count = fewest(candidates.len(), |count| {
            self.fits(&candidates.move_last(count).index)
                || (only_past_target && self.fits(&candidates.above_last(count)))
        });
        let done = candidates.move_last(count);
        for topic in done.topics {
            self.moved.push(Moved {
                remedy: Remedy::MovedToTopic,
                title: topic.title.clone(),
                path: topic.path.clone(),
            });
            self.memory.files.insert(
                topic.path.clone(),
                topic.into_file(&self.policy.index, self.stamp),
            );
        }
        self.index = done.index;
    }

    fn evict(&mut self, even_recent: bool) {
        if self.fits(&self.index) {
            return;
        }
        let mut recent = policy::recent(self.memory.meta.get(RECENT_PATH));
        recent.extend(
            self.moved
                .iter()
                .filter(|moved| moved.remedy == Remedy::MovedToTopic)
                .map(|moved| moved.path.clone()),
        );
        let fixed = self.fixed();
        let rank = |(position, block): (usize, &Block)| {
            let path = block.path()?;
            let recency = recent.iter().rposition(|recent| recent == path);
            let front = self
                .memory
                .files
                .get(path)
                .map(|blob| Frontmatter::of(&blob.lossy()))
                .unwrap_or_default();
            let is_personal = matches!(
                entry::type_of(path, &front).as_deref(),
                Some("user" | "feedback")
            );
            (!fixed[position] && (even_recent || recency.is_none()))
                .then(|| (recency, is_personal, front.modified(), position))
        };
        let mut order: Vec<_> = self.index.pointers().filter_map(rank).collect();
        order.sort();
        let first = |count: usize| {
            order[..count]
                .iter()
                .map(|rank| rank.3)
                .collect::<BTreeSet<_>>()
        };
        let count = fewest(order.len(), |count| {
            let mut trial = self.index.clone();
            index::remove_lines(&mut trial, &first(count));
            self.fits(&trial)
        });
        self.archive(first(count), Remedy::Evicted);
    }
}
