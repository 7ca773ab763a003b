//! The proposals that this machine has open, and how it learns that one was merged.

use crate::config::{Binding, Machine};
use crate::disk::{self, Lock};
use crate::error::{Error, Result};
use crate::memory::document::same_in_essence;
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Id, Memory, MemoryPath, Tree, archive, entry};
use crate::merge::merge_path;
use crate::store::Commit;
use crate::sync::{self, Editor, Replica, Report, View};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub const TRAILER: &str = "Proposal";
/// In a title, before the author's name. A squash may keep nothing of a proposal but its title.
pub const PROPOSED_BY: &str = " in team memory, from ";
/// How much of a proposal's wording shows that a reworded file is still that proposal.
const RECOGNISABLE: f64 = 0.45;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub branch: String,
    pub commit: Id,
    /// The team's tip when it was last shared.
    pub base: Id,
    pub title: String,
    pub url: Option<String>,
    pub files: Vec<Shared>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shared {
    pub path: String,
    pub is_personal: bool,
    /// The local file at the time, and what was made of it.
    pub original: Option<Id>,
    pub sent: Option<Id>,
}

/// A merged proposal, with the files of it that the team really has.
pub struct Merged {
    pub proposal: Proposal,
    taken: Vec<Shared>,
}

fn path(machine: &Machine, team_key: &str) -> PathBuf {
    sync::state::folder(&machine.store_path()).join(format!("{team_key}.proposals.json"))
}

pub fn load(machine: &Machine, team_key: &str) -> Vec<Proposal> {
    std::fs::read(path(machine, team_key))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

pub fn update(
    machine: &Machine,
    team_key: &str,
    change: impl FnOnce(&mut Vec<Proposal>),
) -> Result<()> {
    let _lock = Lock::exclusive(&machine.lock_path("proposals"))?;
    let mut proposals = load(machine, team_key);
    change(&mut proposals);
    disk::replace(
        &path(machine, team_key),
        serde_json::to_vec(&proposals).map_err(|error| Error::StoreWrite(error.to_string()))?,
    )
}

pub fn close(
    machine: &Machine,
    team_key: &str,
    is_closed: impl Fn(&Proposal) -> bool,
) -> Result<()> {
    update(machine, team_key, |proposals| {
        proposals.retain(|proposal| !is_closed(proposal))
    })
}

/// Content that a proposal recorded. `None` for a deletion.
pub(super) fn recorded(store: &crate::store::Store, id: Option<Id>) -> Result<Option<Blob>> {
    id.map_or(Ok(None), |id| store.find_blob(id))
}

/// Whether the team's files show a proposed change, perhaps reworded or under another name.
fn shows(sent: Option<&Blob>, path: &str, before: &Tree, now: &Tree) -> bool {
    let Some(sent) = sent else {
        return !now.contains_key(path);
    };
    match before.get(path) {
        Some(old) => now.get(path).filter(|new| *new != old).is_some_and(|new| {
            let lines_added = |to: &Blob, from: &Blob| {
                to.lossy()
                    .lines()
                    .filter(|line| !from.lossy().contains(line.trim()))
                    .collect::<Vec<_>>()
                    .join("\n")
            };
            let key = MemoryPath::sanitised(path);
            let mut merged = Tree::from([(key.clone(), new.clone())]);
            merge_path(&mut merged, &key, Some(old), Some(sent));
            // Rewording an edit keeps most of the words that it brought in.
            let known = old.lossy().to_lowercase();
            let (ours, theirs) = (
                lines_added(sent, old).to_lowercase(),
                lines_added(new, old).to_lowercase(),
            );
            let brought: Vec<&str> = ours
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !known.contains(word))
                .collect();
            let kept = brought
                .iter()
                .filter(|word| theirs.contains(**word))
                .count();
            same_in_essence(merged.get(path), Some(new)) || kept * 2 > brought.len()
        }),
        None => changed(before, now)
            .into_iter()
            .filter(|other| !before.contains_key(*other))
            .any(|other| {
                let description =
                    |blob: &Blob| crate::memory::Frontmatter::of(&blob.lossy()).get("description");
                let likeness = entry::words_of(sent).likeness(&entry::words_of(&now[other]));
                if other == path {
                    likeness >= RECOGNISABLE || description(sent) == description(&now[other])
                } else {
                    likeness >= 0.7
                }
            }),
    }
}

/// A merge commit shows in ancestry. A squash or a rebase shows in a commit's message, or else in the text.
fn find_merged(session: &Replica, proposal: Proposal) -> Result<Option<Merged>> {
    let (store, Some(tip)) = (
        &session.store,
        session.state.tip.filter(|tip| *tip != proposal.base),
    ) else {
        return Ok(None);
    };
    let (before, now) = (
        session.memory_at(Some(proposal.base))?.files,
        session.memory_at(Some(tip))?.files,
    );
    let commits = store.commits_since(proposal.base, tip)?.unwrap_or_default();
    let is_ours = |commit: &Commit| {
        let has_title = |line: &str| {
            line.trim()
                .strip_prefix(&proposal.title)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
        };
        commit
            .message
            .lines()
            .any(|line| has_title(line) || line.trim() == format!("{TRAILER}: {}", proposal.branch))
    };
    let is_named = store.merge_base(proposal.commit, tip)? == Some(proposal.commit)
        || commits.iter().any(is_ours);
    // What another proposal brought is not ours, however alike the two are.
    let mut unclaimed = now.clone();
    for commit in commits.iter().filter(|commit| {
        commit.message.contains(PROPOSED_BY) && commit.parents.len() == 1 && !is_ours(commit)
    }) {
        let changes = store.changes_in(commit)?;
        let old = store.read_files(&changes.old)?;
        let new = store.read_files(&changes.new)?;
        changed(&old, &new)
            .into_iter()
            .filter(|path| now.get(*path) == new.get(*path))
            .for_each(|path| set(&mut unclaimed, path, old.get(path)));
    }
    let mut taken = Vec::new();
    for file in &proposal.files {
        let sent = recorded(store, file.sent)?;
        if (is_named && now.get(file.path.as_str()) != before.get(file.path.as_str()))
            || shows(sent.as_ref(), &file.path, &before, &unclaimed)
        {
            taken.push(file.clone());
        }
    }
    Ok((is_named || !taken.is_empty()).then_some(Merged { proposal, taken }))
}

/// Finds the merged proposals, and lets the team's version replace each local edit that one of them carried.
/// `earlier` is what `team-memory/` held before this sync.
pub(super) fn settle(
    machine: &Machine,
    team: &Binding,
    earlier: &Tree,
    report: &mut Report,
) -> Result<Vec<Merged>> {
    let session = View::open(machine, team)?;
    let found: Vec<Option<Merged>> = load(machine, &team.key)
        .into_iter()
        .map(|proposal| find_merged(&session, proposal))
        .collect::<Result<_>>()?;
    let merged: Vec<Merged> = found.into_iter().flatten().collect();
    let edits: Vec<&Shared> = merged
        .iter()
        .flat_map(|merged| &merged.taken)
        .filter(|file| !file.is_personal)
        .collect();
    if !edits.is_empty() {
        let received = session.memory_at(session.state.local)?.files;
        let replace = |memory: &mut Memory, session: &Replica| {
            let (store, published) = (&session.store, session.memory_at(session.state.tip)?.files);
            for file in &edits {
                let path = MemoryPath::sanitised(&file.path);
                let mut right = published.clone();
                merge_path(
                    &mut right,
                    &path,
                    recorded(store, file.original)?.as_ref(),
                    earlier.get(file.path.as_str()),
                );
                merge_path(
                    &mut right,
                    &path,
                    received.get(file.path.as_str()),
                    memory.files.get(file.path.as_str()),
                );
                set(&mut memory.files, &path, right.get(file.path.as_str()));
            }
            Ok(())
        };
        let (_, after) = sync::edit(machine, team, "Take the team's version", replace)?;
        (report.unsent, report.disagreements) = (after.unsent, after.disagreements);
    }
    Ok(merged)
}

/// Archives each personal copy that the team now has, unless it has changed since or is pinned.
pub(super) fn archive_copies(session: &mut Editor, merged: &[Merged]) -> Result<Vec<String>> {
    session.edit("Take the team's version", |memory, session| {
        let (store, policy) = (&session.store, memory.policy().clone());
        let copies = merged
            .iter()
            .flat_map(|merged| &merged.taken)
            .filter(|file| file.is_personal && !policy.pins.contains(&file.path));
        let mut paths = Vec::new();
        for file in copies {
            let original = recorded(store, file.original)?;
            if same_in_essence(original.as_ref(), memory.files.get(file.path.as_str())) {
                paths.push(file.path.clone());
            }
        }
        paths.iter().for_each(|path| {
            archive::take_entry(
                memory,
                &policy.index,
                path,
                "the team has it now",
                &session.machine.stamp(),
            )
        });
        Ok(paths)
    })
}
