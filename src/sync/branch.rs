//! Where a memory stands against its branch, and whether a fetched tip may be merged at all.

use super::replica::Replica;
use super::state::SyncState;
use crate::config::Binding;
use crate::error::{Error, Result};
use crate::memory::path::{is_hidden, is_markdown};
use crate::memory::policy::{FORMAT_PATH, TEAM_PATH};
use crate::memory::tree::MAX_FILES;
use crate::memory::{INDEX, Id, Memory, MemoryPath};
use crate::store::FileIds;
use std::collections::BTreeSet;

/// The commits between which a sync merges.
pub struct Branch {
    /// The commit that the local memory descends from. `None` before the first sync.
    pub base: Option<Id>,
    /// The newest commit that we know of. `None` if there is no such branch.
    pub tip: Option<Id>,
    /// The files that a rewrite took away, if this sync accepted one.
    pub removed_by_rewrite: BTreeSet<MemoryPath>,
}

impl Branch {
    pub fn as_last_seen(state: &SyncState) -> Branch {
        Branch {
            base: state.tip,
            tip: state.tip,
            removed_by_rewrite: BTreeSet::new(),
        }
    }
}

/// What a branch holds, judged by the names of its files.
#[derive(Debug)]
enum BranchKind {
    Empty,
    Personal,
    Team,
    /// Markdown that git-mem did not write: it has no `.mem/format`.
    PlainNotes,
    /// Probably code.
    Other,
}

impl BranchKind {
    fn of(files: &FileIds, binding: &Binding) -> BranchKind {
        if files.is_empty() {
            return BranchKind::Empty;
        }
        let has_format = files.contains_key(FORMAT_PATH);
        let has_index = files.contains_key(INDEX) && binding.covers(INDEX);
        let is_all_markdown = files
            .keys()
            .all(|path| is_hidden(path) || is_markdown(path));
        if !has_format && !has_index && !is_all_markdown {
            BranchKind::Other
        } else if files.contains_key(TEAM_PATH) {
            BranchKind::Team
        } else if has_format {
            BranchKind::Personal
        } else {
            BranchKind::PlainNotes
        }
    }
}

/// The memory at a fetched tip. Anyone may have written that, so its names and sizes are checked
/// before its content is read. `known_tip` has passed these checks already.
pub fn read_fetched(replica: &Replica, tip: Option<Id>, known_tip: Option<Id>) -> Result<Memory> {
    let Some(tip) = tip else {
        return Ok(Memory::default());
    };
    let files = replica.store.list_tree(tip)?;
    let known = match known_tip {
        Some(known_tip) => replica.store.list_tree(known_tip)?,
        None => FileIds::new(),
    };
    for (path, id) in &files {
        if known.get(path) != Some(id) {
            replica.store.check_size(path, *id)?;
        }
    }
    let mut delivered = files.keys().filter(|path| replica.binding.covers(path));
    if let Some(one_too_many) = delivered.nth(MAX_FILES) {
        return Err(Error::TooManyFiles(one_too_many.to_string()));
    }
    if !is_usable(replica, &files) {
        return Err(Error::ForeignBranch(replica.binding.branch.clone()));
    }
    let memory = replica.memory_at(Some(tip))?;
    memory.check_policy()?;
    Ok(memory)
}

fn is_usable(replica: &Replica, files: &FileIds) -> bool {
    let binding = &replica.binding;
    let kind = BranchKind::of(files, binding);
    tracing::debug!(?kind, "looked at the fetched branch");
    match kind {
        BranchKind::Empty => true,
        BranchKind::Personal => !replica.is_team(),
        BranchKind::Team => replica.is_team(),
        BranchKind::PlainNotes => {
            // On the project's own remote this could be a docs branch, which we must not push to.
            let is_beside_code = binding.remote_name.is_some();
            let may_be_docs = is_beside_code && files.keys().any(|path| binding.covers(path));
            !replica.is_team() && !may_be_docs
        }
        BranchKind::Other => false,
    }
}
