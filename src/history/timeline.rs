//! All events in one order: those on the branch, and those that only this machine saw.

use super::event::{Event, Origin, events_in};
use crate::error::Result;
use crate::memory::Id;
use crate::merge::changes::Action;
use crate::sync::Replica;
use crate::sync::state::ref_name;
use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;

/// Which local versions of the index are told. They are many, and nearly alike.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IndexVersions {
    /// Only those made since this machine last sent something.
    Unsent,
    All,
}

/// What makes a local event the same as another, so that it is told once.
#[derive(PartialEq, Eq, Hash)]
enum EventKey {
    Moved { path: String, action: Action },
    Written { path: String, content: Option<Id> },
}

impl EventKey {
    fn of(event: &Event) -> EventKey {
        let path = event.change.path.clone();
        match event.change.action {
            action @ (Action::Deleted | Action::Archived | Action::Restored) => {
                EventKey::Moved { path, action }
            }
            _ => EventKey::Written {
                path,
                content: event.content,
            },
        }
    }
}

/// The branch's history, newest first, with what only this machine saw: unsent, private and
/// overwritten versions.
pub fn events(replica: &Replica) -> Result<Vec<Event>> {
    events_with(replica, IndexVersions::Unsent)
}

pub(super) fn events_with(replica: &Replica, versions: IndexVersions) -> Result<Vec<Event>> {
    let mut published = Vec::new();
    for commit in replica.store.first_parents(replica.state.tip) {
        let commit = commit?;
        published.extend(events_in(replica, &commit, &Origin::published(&commit))?);
    }
    let local = local_events(replica, &published, versions)?;
    Ok(interleave(published, local))
}

/// The events of this machine that are not among `published`, newest first.
fn local_events(
    replica: &Replica,
    published: &[Event],
    versions: IndexVersions,
) -> Result<Vec<Event>> {
    let store = &replica.store;
    let memory = replica.memory_at(replica.state.local)?;
    memory.check_policy()?;
    let last_sent = published
        .iter()
        .find(|event| event.origin.machine == replica.machine.name)
        .map(|event| event.origin.instant);
    let set_aside = store
        .refs_under(&ref_name(&replica.binding.key, "aside/"))?
        .into_iter()
        .map(|(_, commit)| store.read_commit(commit));

    let mut told: HashSet<EventKey> = published.iter().map(EventKey::of).collect();
    let mut local = Vec::new();
    for commit in store.first_parents(replica.state.local).chain(set_aside) {
        let commit = commit?;
        let is_unsent = last_sent.is_none_or(|sent| commit.time > sent);
        let tells_index = is_unsent || versions == IndexVersions::All;
        for event in events_in(replica, &commit, &Origin::local(&commit))? {
            let is_wanted = tells_index || event.change.path != memory.policy().index;
            if is_wanted && told.insert(EventKey::of(&event)) {
                local.push(event);
            }
        }
    }
    local.sort_by_key(|event| Reverse(event.origin.instant));
    Ok(local)
}

/// Ancestry orders the branch. Clocks only say where the local events go among it.
fn interleave(published: Vec<Event>, local: Vec<Event>) -> Vec<Event> {
    let mut all = Vec::with_capacity(published.len() + local.len());
    let mut local = local.into_iter().peekable();
    for event in published {
        while let Some(later) = local.next_if(|own| is_later(own, &event)) {
            all.push(later);
        }
        all.push(event);
    }
    all.extend(local);
    all
}

fn is_later(local: &Event, published: &Event) -> bool {
    match local.origin.instant.cmp(&published.origin.instant) {
        Ordering::Greater => true,
        Ordering::Less => false,
        // Within one second, a file is taken to be written before it is sent, and moved after.
        Ordering::Equal => !matches!(
            local.change.action,
            Action::Added | Action::Changed | Action::Merged
        ),
    }
}

/// The events of one entry, under each name that it has had.
pub(super) fn of_entry(mut events: Vec<Event>, path: &str) -> Vec<Event> {
    let mut names = HashSet::from([path.to_owned()]);
    // Going forward in time finds its later names, and going back finds the earlier ones.
    for event in events.iter().rev().chain(&events) {
        if let Some(from) = &event.change.from
            && (names.contains(from) || names.contains(&event.change.path))
        {
            names.insert(from.clone());
            names.insert(event.change.path.clone());
        }
    }
    events.retain(|event| names.contains(&event.change.path));
    events
}
