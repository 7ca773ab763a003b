//! The history of a memory or of one entry, as `git mem log` tells it.

use super::timeline::{IndexVersions, events, events_with, of_entry};
use super::{Event, find};
use crate::error::Result;
use crate::resolver::{Lookup, Memories};
use crate::sync::View;
use serde::Serialize;

/// Events, newest first.
#[derive(Serialize)]
pub struct EventLog {
    events: Vec<Event>,
    /// Whether there were any events before the log was cut short.
    #[serde(skip)]
    pub has_history: bool,
}

impl EventLog {
    /// The events of each commit. No group is empty.
    pub fn commits(&self) -> impl Iterator<Item = &[Event]> {
        self.events
            .chunk_by(|a, b| a.origin.commit == b.origin.commit)
    }
}

/// The events of the entry that `given` names, or of the whole memory.
pub fn log(
    memories: &Memories,
    given: Option<&str>,
    max_commits: Option<usize>,
) -> Result<EventLog> {
    let Lookup { view, name } = memories.look_up(given)?;
    let events = match name {
        Some(name) => events_of(&view, &name)?,
        None => events(&view)?,
    };
    let mut log = EventLog {
        has_history: !events.is_empty(),
        events,
    };
    if let Some(max_commits) = max_commits {
        let kept = log.commits().take(max_commits).map(<[Event]>::len).sum();
        log.events.truncate(kept);
    }
    Ok(log)
}

fn events_of(view: &View, name: &str) -> Result<Vec<Event>> {
    let events = events_with(view, IndexVersions::All)?;
    // The resolver does not know the name that an entry had before a rename.
    if events.iter().any(|event| event.change.path == name) {
        return Ok(of_entry(events, name));
    }
    let path = find::path(view, view.local(), name)?;
    Ok(of_entry(events, &path))
}
