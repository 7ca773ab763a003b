//! The plan of a sync: a pure function of the base, the local memory and the remote one.

use super::holds::{Held, Hold, Holds, suspect_deletions};
use super::withhold::withhold;
use crate::caps::{self, Guards, Limits, Moved, Stuck, team_index};
use crate::check::{Fault, Finding};
use crate::error::Result;
use crate::memory::archive::Stamp;
use crate::memory::policy::{self, Overflow};
use crate::memory::{Blob, Block, BlockKind, Document, INDEX, Memory, MemoryPath, Policy, index};
use crate::merge::merge_memory;
use globset::GlobSet;
use std::collections::BTreeSet;

pub struct Rules<'a> {
    pub stamp: Stamp,
    pub private: &'a GlobSet,
    /// `None` if the user has allowed the deletions.
    pub held_deletions: Option<&'a BTreeSet<String>>,
    pub removed_by_rewrite: &'a BTreeSet<String>,
    pub was_deleted: &'a dyn Fn(&str) -> bool,
    pub may_evict: bool,
    /// Whether a memory with no files gets a branch.
    pub starts_empty: bool,
    pub root_commit: Option<&'a str>,
}

#[derive(Default)]
pub struct Plan {
    pub base: Memory,
    pub before: Memory,
    pub remote: Memory,
    /// Both sides together, before the caps.
    pub merged: Memory,
    /// What the directory gets.
    pub local: Memory,
    /// What the branch gets.
    pub publish: Memory,
    pub policy: Policy,
    pub moved: Vec<Moved>,
    pub held: Vec<Held>,
    pub warnings: Vec<Finding>,
    pub is_team: bool,
}

pub fn personal(base: Memory, before: Memory, remote: Memory, rules: &Rules) -> Result<Plan> {
    remote.check_policy()?;
    let index_name = remote.policy().index.clone();
    let mut merged = merge_memory(&base, &before, &remote, &index_name, &rules.stamp);
    merged.check_policy()?;
    let policy = merged.policy().clone();
    if rules.starts_empty || !merged.files.is_empty() {
        policy::stamp_format(&mut merged.meta);
    }
    if let Some(commit) = rules.root_commit {
        merged
            .meta
            .entry(MemoryPath::fixed(policy::ROOT_PATH))
            .or_insert_with(|| policy::root_file(commit));
    }

    let mut holds = Holds::new(rules.private, &merged);
    holds.check_outgoing(&merged, &remote, &policy);
    let suspect = rules
        .held_deletions
        .map(|already| suspect_deletions(&base, &before, already, &policy.index));
    for path in suspect
        .iter()
        .flatten()
        .filter(|path| remote.files.contains_key(path.as_str()) && !rules.private.is_match(path))
    {
        if merged.files.get(path.as_str()) != remote.files.get(path.as_str()) {
            holds.hold_deletion(path, merged.files.contains_key(path.as_str()));
        }
    }
    for path in rules.removed_by_rewrite.iter().filter(|path| {
        merged.files.contains_key(path.as_str()) && !remote.files.contains_key(path.as_str())
    }) {
        holds.hold_removed_by_rewrite(path);
    }

    if let Some(index) = merged
        .files
        .get(&policy.index)
        .filter(|index| index.text().is_none())
        && Document::view(Some(index))
            .blocks
            .iter()
            .flat_map(index::named_by)
            .any(|name| holds.has_name(&name))
    {
        holds.add(Held::new(
            Hold::Unreadable,
            &policy.index,
            "not UTF-8, so its private lines cannot be taken out",
            "save it as UTF-8",
        ));
    }

    let mut local = merged.clone();
    point_to_team(&mut local, &policy);
    let unfitted = local.clone();
    let mut moved = enforce_caps(&mut local, &remote, &policy, &mut holds, rules);
    let mut publish = withhold(&local, &remote, &holds, &policy.index);
    // Held deletions keep their pointers on the branch, and there they may not fit.
    let (caps, index) = (Limits::caps(&policy), publish.files.get(&policy.index));
    if index != remote.files.get(&policy.index) && !caps.admit(caps.measure_file(index)) {
        holds.add(Held::new(
            Hold::OverCap,
            &policy.index,
            "over a cap with the lines of what is held back",
            "settle that first",
        ));
        (local, moved) = (unfitted, Vec::new());
        publish = withhold(&local, &remote, &holds, &policy.index);
    }
    let (held, warnings) = (holds.held, holds.warnings);
    Ok(Plan {
        base,
        before,
        remote,
        merged,
        local,
        publish,
        policy,
        moved,
        held,
        warnings,
        is_team: false,
    })
}

fn enforce_caps(
    local: &mut Memory,
    remote: &Memory,
    policy: &Policy,
    holds: &mut Holds,
    rules: &Rules,
) -> Vec<Moved> {
    let name = &policy.index;
    // Text must not leave a held index for files that are sent.
    let caps = Limits::caps(policy);
    if holds.has_file(name) {
        if !caps.admit(caps.measure_file(local.files.get(name))) {
            holds
                .warnings
                .push(Finding::new(name, 1, Fault::HeldIndexOverCap));
        }
        return Vec::new();
    }
    if local.files.get(name) != remote.files.get(name) {
        let (old, new) = (
            index::linked(&Document::view(remote.files.get(name))),
            Document::view(local.files.get(name)),
        );
        let added = new
            .pointers()
            .filter_map(|(_, block)| block.link.as_ref())
            .filter(|link| !link.leaves_directory());
        let added: Vec<String> = added
            .map(|link| link.path.clone())
            .filter(|path| !old.contains(path) && !holds.has_name(path))
            .collect();
        policy::mark_recent(&mut local.meta, &added);
    }
    if caps.admit(caps.measure_file(local.files.get(name))) {
        return Vec::new();
    }
    let guards = Guards {
        stays_here: &|name| holds.has_name(name),
        was_deleted: rules.was_deleted,
    };
    let (reason, remedy) = if policy.on_overflow == Overflow::Refuse || !rules.may_evict {
        (
            "over a cap, and eviction is refused",
            "shorten it, or run `git mem check --fix`",
        )
    } else {
        match caps::fit(local, policy, &guards, &rules.stamp) {
            Ok(moved) => return moved,
            Err(Stuck::Pinned) => (
                "over a cap with only pinned and private lines left to move",
                "unpin some with `git mem unpin`",
            ),
            Err(Stuck::NotText) => ("over a cap, and not UTF-8", "save it as UTF-8"),
        }
    };
    holds.add(Held::new(Hold::OverCap, name, reason, remedy));
    Vec::new()
}

/// The personal index has one pointer to team memory for as long as the team is followed.
fn point_to_team(memory: &mut Memory, policy: &Policy) {
    let (file, target) = (memory.files.get(&policy.index), team_index::path());
    if file.is_some_and(|file| file.lossy().contains(&target)) == policy.team.is_some() {
        return;
    }
    let Some(mut index) = Document::editable(file) else {
        return;
    };
    if policy.team.is_some() {
        // Near the top, where no cap cuts it off.
        let position = usize::from(
            index
                .blocks
                .first()
                .is_some_and(|first| first.level() == Some(1)),
        );
        index.insert(
            position,
            &Block::new(BlockKind::Item, team_index::pointer_line()),
        );
    } else {
        index.remove(|_, block| block.path() == Some(&target));
    }
    memory.files.insert(policy.index.clone(), index.to_blob());
}

/// Team memory is only received. Local edits stay, and the index is made anew from the files.
pub fn team(
    mut base: Memory,
    mut before: Memory,
    mut remote: Memory,
    stamp: &Stamp,
) -> Result<Plan> {
    remote.check_policy()?;
    let policy = remote.policy().clone();
    let old_index = Document::view(before.files.get(INDEX));
    for memory in [&mut base, &mut before, &mut remote] {
        memory.files.remove(INDEX);
    }
    before = base.with_files(before.files);
    let merged = merge_memory(&base, &before, &remote, &MemoryPath::fixed(INDEX), stamp);
    let mut local = merged.clone();
    // The agent is pointed at the index, and may write a note there. That stays, below the entries.
    let notes = old_index
        .blocks
        .iter()
        .filter(|block| block.link.is_none() && block.text.trim() != team_index::HEADING.trim());
    let notes: String = notes
        .map(|block| format!("\n{}\n", block.text.trim_end()))
        .collect();
    local.files.insert(
        MemoryPath::fixed(INDEX),
        Blob::new(team_index::generate(&merged.files, &policy) + &notes),
    );
    Ok(Plan {
        base,
        before,
        publish: remote.clone(),
        remote,
        merged,
        local,
        policy,
        is_team: true,
        ..Plan::default()
    })
}
