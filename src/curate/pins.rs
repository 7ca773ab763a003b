//! Pins entries and sections, which keeps them in the index whatever the caps say.

use super::{Curation, CurationReport, edit};
use crate::check::secrets;
use crate::config::{Binding, Machine};
use crate::error::{Error, Result};
use crate::memory::Policy;
use crate::resolver::{Names, Target, entry_name};
use crate::sync::{Replica, View};
use serde::Serialize;
use std::collections::BTreeSet;

/// The subject of the commit that records a pin, or its removal.
const SUBJECT: &str = "Pin";

/// All that is pinned.
#[derive(Serialize)]
pub struct PinList {
    /// The paths of entries.
    pub pins: BTreeSet<String>,
    /// The titles of sections.
    pub pinned_sections: BTreeSet<String>,
}

/// What the user's names may stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum PinScope {
    EntriesAndSections,
    Sections,
}

pub fn list(machine: &Machine, binding: &Binding) -> Result<PinList> {
    let view = View::open(machine, binding)?;
    let policy = view.local().policy();
    Ok(PinList {
        pins: policy.pins.clone(),
        pinned_sections: policy.pinned_sections.clone(),
    })
}

/// Pins all that `given` names, or nothing.
pub fn pin(
    machine: &Machine,
    binding: &Binding,
    given: &[String],
    scope: PinScope,
) -> Result<CurationReport> {
    edit(machine, binding, SUBJECT, |memory, replica| {
        let mut policy = memory.policy().clone();
        let names = narrowed(Names::live_and_sections(memory), scope, &policy);
        let mut done = Vec::new();
        for name in given {
            let target = names.pick_live(&entry_name(binding, name), &memory.meta)?;
            require_publishable(&target.name(), replica)?;
            match target {
                Target::Section(title) => policy.pinned_sections.insert(title.clone()),
                entry => policy.pins.insert(entry.name()),
            };
            done.push(Curation::Pinned(target.clone()));
        }
        memory.set_policy(policy)?;
        Ok(done)
    })
}

/// Unpins all that `given` names, or nothing.
pub fn unpin(
    machine: &Machine,
    binding: &Binding,
    given: &[String],
    scope: PinScope,
) -> Result<CurationReport> {
    edit(machine, binding, SUBJECT, |memory, _| {
        let mut policy = memory.policy().clone();
        let names = narrowed(Names::pinned(memory), scope, &policy);
        let mut done = Vec::new();
        for name in given {
            let target = names.pick(&entry_name(binding, name), "pinned")?;
            match target {
                Target::Section(title) => policy.pinned_sections.remove(title),
                entry => policy.pins.remove(&entry.name()),
            };
            done.push(Curation::Unpinned(target.clone()));
        }
        memory.set_policy(policy)?;
        Ok(done)
    })
}

/// The names that are in `scope`. The index itself is never among them.
fn narrowed(mut names: Names, scope: PinScope, policy: &Policy) -> Names {
    names.retain(|target| match target {
        Target::Section(_) => true,
        entry => scope == PinScope::EntriesAndSections && entry.name() != policy.index,
    });
    names
}

/// A pin is part of the policy, which is sent to the branch.
fn require_publishable(name: &str, replica: &Replica) -> Result<()> {
    if replica.private().is_match(name) || !secrets::find(name).is_empty() {
        return Err(Error::refused(
            format!("{name} stays on this machine, and a pin would publish its name"),
            "it is never evicted anyway",
        ));
    }
    Ok(())
}
