//! Removes an entry from all history. [`plan`] finds what would go, and [`PurgePlan::run`] acts.

use super::find;
use super::scrub::EntryScrub;
use super::timeline::{events, of_entry};
use crate::config::{Binding, Config, Machine};
use crate::error::{Error, Result};
use crate::resolver::{Fit, Prefer, entry_name};
use crate::store::upkeep;
use crate::sync::rewrite::{self, Scrub};
use crate::sync::{self, Editor, Options, Reach, View};
use crate::team::proposals;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// A purge that has not changed anything yet.
pub struct PurgePlan<'a> {
    machine: &'a Machine,
    binding: &'a Binding,
    /// The entry that was named.
    pub path: String,
    scrub: EntryScrub,
}

/// What becomes of the entry on this machine.
#[derive(Clone, Copy, PartialEq)]
pub enum LocalCopy {
    Remove,
    /// The file and its local history stay, as a private entry.
    Keep,
}

/// What a purge did.
#[derive(Serialize)]
pub struct Purged {
    /// Every name that the entry has had.
    pub purged: BTreeSet<String>,
    /// Whether the branch held it.
    pub branch_rewritten: bool,
}

/// The places that a purge does not reach.
pub struct PurgeLeftovers {
    /// The branches of the open proposals that hold the entry.
    pub proposals: Vec<String>,
    /// Damaged stores that were set aside, and may hold it.
    pub old_stores: Vec<PathBuf>,
}

/// Receives what is new, and finds all names and versions of the entry that `given` names in full.
pub fn plan<'a>(
    machine: &'a Machine,
    binding: &'a Binding,
    given: &str,
    mut options: Options,
) -> Result<PurgePlan<'a>> {
    // It only receives, since what is about to be purged may not have been sent yet.
    options.reach = Reach::Receive;
    sync::sync_one(machine, binding, options, &mut |_| Ok(()))?;

    let view = View::open(machine, binding)?;
    let name = entry_name(binding, given);
    let path = find::entry(&view, view.local(), &name, Prefer::Live, Fit::Whole)?.name();
    let index_name = &view.local().policy().index;
    if path == *index_name {
        return Err(Error::usage(
            "the index cannot be purged",
            "name an entry: its index lines go with it",
        ));
    }
    let mut scrub = EntryScrub::new(path.clone(), index_name.clone());
    for event in of_entry(events(&view)?, &path) {
        scrub.paths.insert(event.change.path);
        if let Some(content) = event.content {
            scrub.add_version(&view.store.read_blob(content)?);
        }
    }
    Ok(PurgePlan {
        machine,
        binding,
        path,
        scrub,
    })
}

impl PurgePlan<'_> {
    /// Every name that the entry has had.
    pub fn paths(&self) -> &BTreeSet<String> {
        &self.scrub.paths
    }

    /// Rewrites the branch and the local history, and drops the old objects.
    pub fn run(&self, local_copy: LocalCopy) -> Result<Purged> {
        let binding = match local_copy {
            LocalCopy::Remove => self.binding.clone(),
            LocalCopy::Keep => {
                Config::update_binding(self.machine, &self.binding.key, |binding| {
                    binding.private.push(globset::escape(&self.path))
                })?
            }
        };
        let options = Options {
            reach: Reach::Local,
            ..Options::default()
        };
        let mut branch_rewritten = false;
        sync::sync_one(self.machine, &binding, options, &mut |editor| {
            branch_rewritten = rewrite::rewrite_branch(editor, &self.scrub)?;
            self.scrub_present(editor, local_copy)
        })?;
        // The local history is rewritten once the first sync has written the directory.
        sync::sync_one(
            self.machine,
            &binding,
            options,
            &mut |editor| match local_copy {
                LocalCopy::Remove => rewrite::rewrite_local(editor, &self.scrub),
                LocalCopy::Keep => Ok(()),
            },
        )?;
        rewrite::drop_unreachable(self.machine)?;
        Ok(Purged {
            purged: self.paths().clone(),
            branch_rewritten,
        })
    }

    /// Takes the entry out of the memory as it is now.
    fn scrub_present(&self, editor: &mut Editor, local_copy: LocalCopy) -> Result<()> {
        editor.edit("Purge", |memory, _| {
            match local_copy {
                LocalCopy::Remove => self.scrub.memory(memory),
                LocalCopy::Keep => self.scrub.scrub_meta(memory),
            }
            Ok(())
        })
    }

    pub fn leftovers(&self) -> Result<PurgeLeftovers> {
        let mut holders = Vec::new();
        for proposal in proposals::load(self.machine, &self.binding.team_key()) {
            let mut files = proposal.files.iter();
            if files.any(|file| self.paths().contains(&file.path)) {
                holders.push(proposal.branch);
            }
        }
        Ok(PurgeLeftovers {
            proposals: holders,
            old_stores: upkeep::set_aside_stores(&self.machine.store_path())?,
        })
    }
}
