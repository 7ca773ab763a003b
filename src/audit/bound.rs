//! Checks and fixes a directory that is set up. Its policy and its archive are in the store.

use super::{FixRequest, Repair};
use crate::check::fix::Fixes;
use crate::check::folders::check_memory;
use crate::check::{Finding, Rule};
use crate::config::{Binding, Machine};
use crate::error::Result;
use crate::history;
use crate::sync::directory::Directory;
use crate::sync::{self, Replica, View};
use std::collections::BTreeMap;

pub(super) fn check(machine: &Machine, binding: &Binding) -> Result<Vec<Finding>> {
    let view = View::open(machine, binding)?;
    // The agent reads the files that are on the disk, so those are checked. A view can have others:
    // it refills a directory that was wiped.
    let on_disk = Directory::read(binding)?.files;
    let mut findings = check_memory(&view.local().with_files(on_disk))?;

    // A secret is no fault in a file that never leaves this machine.
    let private = view.private();
    findings.retain(|finding| finding.rule() != Rule::Secret || !private.is_match(&finding.path));
    Ok(findings)
}

/// Fixes the index as one change, which `undo` takes back.
pub(super) fn fix(
    machine: &Machine,
    binding: &Binding,
    request: FixRequest,
) -> Result<Vec<Repair>> {
    let (done, _report) = sync::edit(machine, binding, "Fix", |memory, replica| {
        let private = replica.private();
        let held_deletions = &replica.state.held_deletions;
        let fixes = Fixes {
            policy: &memory.policy().clone(),
            stamp: &machine.stamp(),
            renamed: renames_in_history(replica)?,
            stays_here: &|path| private.is_match(path) || held_deletions.contains(path),
            index_unlisted: request.index_unlisted,
        };
        Ok(fixes.apply(memory))
    })?;
    Ok(done.into_iter().map(Repair::Index).collect())
}

/// Each new path by its old one. Of two renames from one path, the later counts.
fn renames_in_history(replica: &Replica) -> Result<BTreeMap<String, String>> {
    let mut renamed = BTreeMap::new();
    for event in history::events(replica)?.into_iter().rev() {
        if let Some(old_path) = event.change.from {
            renamed.insert(old_path, event.change.path);
        }
    }
    Ok(renamed)
}
