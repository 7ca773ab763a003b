//! Looking back: what happened to each entry, and getting earlier states back.

pub mod diff;
pub mod purge;
pub mod restore;

use crate::error::{Error, Result};
use crate::memory::{Blob, Frontmatter, Id, Memory};
use crate::merge::changes::{self, Action, Change};
use crate::store::Commit;
use crate::sync::Replica;
use crate::sync::message::{MACHINE_TRAILER, MERGED_TRAILER, inert};
use crate::sync::state::ref_name;
use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, tz::TimeZone};
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};

/// Who made a commit, where and when.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub commit: Id,
    pub time: String,
    pub author: String,
    pub machine: String,
    /// It is in this machine's history, and not on the branch.
    pub local: bool,
    #[serde(skip)]
    pub instant: Timestamp,
    #[serde(skip)]
    pub parent: Option<Id>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Event {
    #[serde(flatten)]
    pub change: Change,
    #[serde(flatten)]
    pub origin: Origin,
    /// The file as the event left it, or as it was before it went.
    #[serde(skip)]
    pub content: Option<Blob>,
}

impl Origin {
    fn of(commit: &Commit, local: bool) -> Origin {
        let machine = commit
            .trailers(MACHINE_TRAILER)
            .last()
            .unwrap_or_default()
            .to_owned();
        Origin {
            commit: commit.id,
            time: commit.time.to_string(),
            author: commit.author.clone(),
            machine,
            local,
            instant: commit.time,
            parent: commit.parents.first().copied(),
        }
    }
}

fn events_in(session: &Replica, commit: &Commit, local: bool) -> Result<Vec<Event>> {
    let changes = session.store.changes_in(commit)?;
    let [old, new] = [
        session.store.read_files(&changes.old)?,
        session.store.read_files(&changes.new)?,
    ]
    .map(|tree| Memory::from_past_tree(tree, |path| session.binding.covers(path)));
    let event = |mut change: Change| {
        if commit
            .trailers(MERGED_TRAILER)
            .any(|path| path == inert(&change.path))
            && change.action == Action::Changed
        {
            change.action = Action::Merged;
        }
        Event {
            content: new
                .files
                .get(change.path.as_str())
                .or(old.files.get(change.path.as_str()))
                .cloned(),
            change,
            origin: Origin::of(commit, local),
        }
    };
    Ok(changes::between(&old, &new)
        .into_iter()
        .map(event)
        .collect())
}

/// The branch's history, newest first, with what only this machine saw: unsent, private and overwritten versions.
/// Local versions of the index are many and nearly alike, so those that were sent since come only on request.
pub fn events(session: &Replica, with_every_index: bool) -> Result<Vec<Event>> {
    let store = &session.store;
    let mut published = Vec::new();
    for commit in store.first_parents(session.state.tip) {
        published.extend(events_in(session, &commit?, false)?);
    }
    let identity = |event: &Event| {
        let kind = Some(event.change.action).filter(|action| {
            matches!(
                action,
                Action::Deleted | Action::Archived | Action::Restored
            )
        });
        (
            event.change.path.clone(),
            kind,
            event
                .content
                .as_ref()
                .map(Blob::id)
                .filter(|_| kind.is_none()),
        )
    };
    let mut known: HashSet<_> = published.iter().map(identity).collect();
    let local_memory = session.memory_at(session.state.local)?;
    local_memory.check_policy()?;
    let index = local_memory.policy().index.clone();
    let last_sent = published
        .iter()
        .find(|event| event.origin.machine == session.machine.name)
        .map(|event| event.origin.instant);
    let aside = store
        .refs_under(&ref_name(&session.binding.key, "aside/"))?
        .into_iter()
        .map(|(_, commit)| store.read_commit(commit));
    let mut local = Vec::new();
    for commit in store.first_parents(session.state.local).chain(aside) {
        let commit = commit?;
        let is_worth_telling = |event: &Event| {
            with_every_index || event.change.path != index || Some(event.origin.instant) > last_sent
        };
        local.extend(
            events_in(session, &commit, true)?
                .into_iter()
                .filter(|event| is_worth_telling(event) && known.insert(identity(event))),
        );
    }
    local.sort_by_key(|event| std::cmp::Reverse(event.origin.instant));
    // Ancestry orders the branch. Clocks only say where the local events go among it.
    let (mut all, mut local) = (Vec::new(), local.into_iter().peekable());
    for event in published {
        let is_later = |own: &Event| {
            own.origin.instant > event.origin.instant
                || (own.origin.instant == event.origin.instant
                    && own.change.action > Action::Merged)
        };
        all.extend(std::iter::from_fn(|| local.next_if(is_later)));
        all.push(event);
    }
    all.extend(local);
    Ok(all)
}

/// The events of one entry, under each name that it has had.
pub fn of_entry(events: Vec<Event>, path: &str) -> Vec<Event> {
    let mut names = HashSet::from([path.to_owned()]);
    for event in events.iter().rev().chain(&events) {
        if let Some(from) = event
            .change
            .from
            .as_ref()
            .filter(|from| names.contains(*from) || names.contains(&event.change.path))
        {
            names.extend([from.clone(), event.change.path.clone()]);
        }
    }
    events
        .into_iter()
        .filter(|event| names.contains(&event.change.path))
        .collect()
}

/// The entries that only history holds, each with the event that deleted it.
pub fn deleted(session: &Replica, live: &Memory) -> Result<BTreeMap<String, Event>> {
    let (mut found, mut seen) = (BTreeMap::new(), HashSet::new());
    let archived: HashSet<String> = crate::memory::archive::records(&live.meta)
        .into_iter()
        .flat_map(|record| record.files)
        .map(|(path, _)| path.to_string())
        .collect();
    for event in events(session, false)? {
        let path = event.change.path.clone();
        if seen.insert(path.clone())
            && event.content.is_some()
            && !live.files.contains_key(path.as_str())
            && !archived.contains(&path)
        {
            found.insert(path, event.clone());
        }
        seen.extend(event.change.from);
    }
    Ok(found)
}

/// The lines that live files once had and that stand nowhere now, each set with its file and the time of its version.
pub fn overwritten(session: &Replica, live: &Memory) -> Result<Vec<(String, Blob, String)>> {
    let lines_of = |blob: &Blob| {
        Frontmatter::split(&blob.lossy())
            .1
            .lines()
            .map(|line| line.trim().to_owned())
            .collect::<Vec<_>>()
    };
    let mut known: HashSet<String> = live
        .whole()
        .values()
        .flat_map(lines_of)
        .chain([String::new()])
        .collect();
    let earlier = |event: Event| {
        let is_note = |line: &String| {
            !line.starts_with(['#', '<']) && crate::memory::pointer::pointer_in(line).is_none()
        };
        let lines = lines_of(
            event
                .content
                .as_ref()
                .filter(|_| live.files.contains_key(event.change.path.as_str()))?,
        );
        let gone: Vec<String> = lines
            .into_iter()
            .filter(is_note)
            .filter(|line| known.insert(line.clone()))
            .collect();
        (!gone.is_empty()).then(|| {
            (
                event.change.path,
                Blob::new(format!("\n{}\n", gone.join("\n"))),
                event.origin.time,
            )
        })
    };
    Ok(events(session, true)?
        .into_iter()
        .filter_map(earlier)
        .collect())
}

/// The commit that a revision or a date names. `None` is the time before the first.
/// A day without a time is its start, or with `at_end_of_day` its end.
pub fn revision(session: &Replica, given: &str, at_end_of_day: bool) -> Result<Option<Id>> {
    let (store, now) = (
        &session.store,
        session.machine.time.to_zoned_datetime(TimeZone::system()),
    );
    let spelled = given
        .strip_prefix("HEAD")
        .zip(session.state.tip)
        .map_or(given.to_owned(), |(rest, tip)| format!("{tip}{rest}"));
    if let Some(commit) = store.find_revision(&spelled) {
        return Ok(Some(commit));
    }
    let day = given
        .parse::<Date>()
        .ok()
        .filter(|_| given.len() <= 10)
        .or(match given {
            "today" => Some(now.date()),
            "yesterday" => now.date().yesterday().ok(),
            _ => None,
        });
    let civil = day
        .map(|day| {
            if at_end_of_day {
                day.at(23, 59, 59, 0)
            } else {
                day.into()
            }
        })
        .or(given.parse::<DateTime>().ok());
    let ago = || {
        given
            .replace('.', " ")
            .parse::<Span>()
            .ok()
            .and_then(|span| now.checked_sub(span.abs()).ok())
    };
    let time = given.parse::<Timestamp>().ok().or_else(|| {
        Some(
            civil
                .and_then(|civil| civil.to_zoned_datetime(TimeZone::system()).ok())
                .or_else(ago)?
                .timestamp(),
        )
    });
    let time = time.ok_or_else(|| {
        Error::usage(
            format!("{given:?} is neither a revision nor a date"),
            "use one from `git mem log`, or a date such as 2026-03-01 or \"2 days ago\"",
        )
    })?;
    let commits = store.first_parents(session.state.tip.or(session.state.local));
    commits
        .map(|commit| commit.map(|commit| (commit.id, commit.time)))
        .find(|commit| commit.as_ref().map_or(true, |(_, made)| *made <= time))
        .transpose()
        .map(|found| found.map(|(id, _)| id))
}

/// For each line of a file, the commit that last wrote it. `None` if it is not on the branch.
pub fn blame(session: &Replica, path: &str, text: &str) -> Result<Vec<Option<Origin>>> {
    let (store, lines) = (
        &session.store,
        text.lines().map(str::trim).collect::<Vec<_>>(),
    );
    let mut origins = vec![None; lines.len()];
    let published = session
        .memory_at(session.state.tip)?
        .files
        .get(path)
        .map(|blob| blob.lossy().into_owned())
        .unwrap_or_default();
    let published: HashSet<&str> = published.lines().map(str::trim).collect();
    let mut open: Vec<usize> = (0..lines.len())
        .filter(|at| published.contains(lines[*at]))
        .collect();
    let mut path = path.to_owned();
    for commit in store.first_parents(session.state.tip) {
        let commit = commit?;
        let changes = store.changes_in(&commit)?;
        let old = store.read_files(&changes.old)?;
        let new = store.read_files(&changes.new)?;
        if open.is_empty() {
            break;
        } else if new.contains_key(path.as_str()) {
            path = crate::merge::renames::renames(&old, &new)
                .into_iter()
                .find(|(_, to)| *to == path)
                .map_or(path.clone(), |(from, _)| from.to_string());
            let before = old.get(path.as_str()).map(Blob::lossy).unwrap_or_default();
            let before: HashSet<&str> = before.lines().map(str::trim).collect();
            open.extract_if(.., |at| !before.contains(lines[*at]))
                .for_each(|at| origins[at] = Some(Origin::of(&commit, false)));
        }
    }
    Ok(origins)
}
