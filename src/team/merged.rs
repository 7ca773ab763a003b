//! Tells from the team's branch alone which proposals were merged. No forge is asked.
//!
//! A merge commit shows in the ancestry. A squash or a rebase shows in a commit's message, or else
//! in the text of the files.

use super::proposals::{Proposal, SharedFile, SharedVersion};
use super::wording::{names_any_proposal, names_proposal};
use crate::error::Result;
use crate::memory::document::same_in_essence;
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Frontmatter, Id, MemoryPath, Tree, entry};
use crate::merge::merge_path;
use crate::store::{Commit, Store};
use crate::sync::Replica;

/// How alike a new file must be to a proposed note of the same name, to count as that note.
const LIKENESS_WITH_SAME_NAME: f64 = 0.45;
/// The same, for a new file of another name.
const LIKENESS_WITH_OTHER_NAME: f64 = 0.7;

/// A proposal that the team has merged, in whole or in part.
pub(super) struct MergedProposal {
    pub branch: String,
    /// The files of it that the team really has.
    pub taken: Vec<SharedFile>,
}

/// Those of the `open` proposals that the team's branch had when it was last seen.
pub(super) fn find(team: &Replica, open: Vec<Proposal>) -> Result<Vec<MergedProposal>> {
    let mut merged = Vec::new();
    let Some(tip) = team.state.tip else {
        return Ok(merged);
    };
    for proposal in open {
        let _span = tracing::debug_span!("proposal", branch = proposal.branch).entered();
        if proposal.base == tip {
            tracing::debug!("still open: the team's branch has not moved");
            continue;
        }
        merged.extend(look_for(team, proposal, tip)?);
    }
    Ok(merged)
}

fn look_for(team: &Replica, proposal: Proposal, tip: Id) -> Result<Option<MergedProposal>> {
    let store = &team.store;
    let before = team.memory_at(Some(proposal.base))?.files;
    let now = team.memory_at(Some(tip))?.files;
    // If the branch was rewritten, no commit is known to be new, and the files have to tell.
    let commits = store.commits_since(proposal.base, tip)?.unwrap_or_default();
    let is_in_history = history_shows(store, &proposal, &commits, tip)?;
    let unclaimed = without_other_proposals(store, &proposal, &commits, &now)?;

    let mut taken = Vec::new();
    for file in proposal.files {
        let path = file.path.as_str();
        if is_in_history && now.get(path) != before.get(path) {
            tracing::debug!(path, "taken: it has changed on the team's branch");
            taken.push(file);
        } else if files_show(store, &file, &before, &unclaimed)? {
            tracing::debug!(path, "taken: the team's files show the change");
            taken.push(file);
        }
    }
    if !is_in_history && taken.is_empty() {
        tracing::debug!("still open: neither the team's history nor its files show it");
        return Ok(None);
    }
    let branch = proposal.branch;
    Ok(Some(MergedProposal { branch, taken }))
}

/// Whether the team's history has the proposal's commit, or a new commit that names the proposal.
fn history_shows(store: &Store, proposal: &Proposal, commits: &[Commit], tip: Id) -> Result<bool> {
    if store.merge_base(proposal.commit, tip)? == Some(proposal.commit) {
        tracing::debug!("merged: the team's branch descends from it");
        return Ok(true);
    }
    for commit in commits {
        if names_proposal(&commit.message, proposal) {
            tracing::debug!(commit = %commit.id, "merged: a commit's message names it");
            return Ok(true);
        }
    }
    Ok(false)
}

/// The files `now`, with the changes of other proposals undone. What a teammate proposed must not
/// count as ours, however alike the two are.
fn without_other_proposals(
    store: &Store,
    ours: &Proposal,
    commits: &[Commit],
    now: &Tree,
) -> Result<Tree> {
    let mut unclaimed = now.clone();
    for commit in commits {
        let is_from_another =
            names_any_proposal(&commit.message) && !names_proposal(&commit.message, ours);
        if !is_from_another || commit.parents.len() != 1 {
            continue;
        }
        let changes = store.changes_in(commit)?;
        let old = store.read_files(&changes.old)?;
        let new = store.read_files(&changes.new)?;
        for path in changed(&old, &new) {
            if now.get(path) == new.get(path) {
                set(&mut unclaimed, path, old.get(path));
            }
        }
    }
    Ok(unclaimed)
}

/// Whether the team's files show a proposed change, perhaps reworded or under another name.
fn files_show(store: &Store, file: &SharedFile, before: &Tree, now: &Tree) -> Result<bool> {
    let path = file.path.as_str();
    let sent = match SharedVersion::read(store, file.sent)? {
        SharedVersion::Content(sent) => sent,
        SharedVersion::Deletion => return Ok(!now.contains_key(path)),
        SharedVersion::Dropped => {
            tracing::debug!(path, "what was sent is gone, so only the history can tell");
            return Ok(false);
        }
    };
    let Some((path, old)) = before.get_key_value(path) else {
        return Ok(shows_new_note(path, &sent, before, now));
    };
    match now.get(path) {
        Some(new) if new != old => {
            Ok(has_edit(path, old, &sent, new) || keeps_most_new_words(old, &sent, new))
        }
        _ => Ok(false),
    }
}

/// Whether one of the files that the team has gained is the note that was sent as `path`.
fn shows_new_note(path: &str, sent: &Blob, before: &Tree, now: &Tree) -> bool {
    let sent_words = entry::words_of(sent);
    for (new_path, new) in now {
        if before.contains_key(new_path) {
            continue;
        }
        let likeness = sent_words.likeness(&entry::words_of(new));
        let is_same_note = if new_path == path {
            likeness >= LIKENESS_WITH_SAME_NAME || description(sent) == description(new)
        } else {
            likeness >= LIKENESS_WITH_OTHER_NAME
        };
        if is_same_note {
            return true;
        }
    }
    false
}

fn description(note: &Blob) -> Option<String> {
    Frontmatter::of(&note.lossy()).get("description")
}

/// Whether `new` has the edit from `old` to `sent`, so that merging it in would change nothing.
fn has_edit(path: &MemoryPath, old: &Blob, sent: &Blob, new: &Blob) -> bool {
    let mut merged = Tree::from([(path.clone(), new.clone())]);
    merge_path(&mut merged, path, Some(old), Some(sent));
    same_in_essence(merged.get(path), Some(new))
}

/// Whether `new` has more than half of the words that `sent` added to `old`. A reviewer who
/// rewords an edit keeps most of them.
fn keeps_most_new_words(old: &Blob, sent: &Blob, new: &Blob) -> bool {
    let old_text = old.lossy().to_lowercase();
    let added_by_us = added_lines(old, sent).to_lowercase();
    let added_by_team = added_lines(old, new).to_lowercase();
    let new_words: Vec<&str> = added_by_us
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !old_text.contains(word))
        .collect();
    let kept = new_words
        .iter()
        .filter(|word| added_by_team.contains(**word))
        .count();
    kept * 2 > new_words.len()
}

/// The lines of `new` that are nowhere in `old`.
fn added_lines(old: &Blob, new: &Blob) -> String {
    let old = old.lossy();
    let new = new.lossy();
    let lines: Vec<&str> = new
        .lines()
        .filter(|line| !old.contains(line.trim()))
        .collect();
    lines.join("\n")
}
