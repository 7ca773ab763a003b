//! Brings entries back, and takes changes back. Both are new changes: history is never rewritten.

use super::names::{Fit, Names, record_of};
use super::{Event, deleted, events, of_entry};
use crate::error::{Error, Result, quoted};
use crate::memory::archive::{self, Record};
use crate::memory::policy;
use crate::memory::{Blob, Document, Id, Memory, MemoryPath, index};
use crate::merge::{merge_file, merge_memory};
use crate::sync::Replica;

/// Where an entry is now.
pub enum Found {
    Live(String, Blob),
    Archived(Box<Record>),
    Deleted(Box<Event>),
}

impl Found {
    pub fn path(&self) -> &str {
        match self {
            Found::Live(path, _) => path,
            Found::Archived(record) => &record.path,
            Found::Deleted(event) => &event.change.path,
        }
    }
}

/// Looks among the live, the archived and the deleted entries, or with `gone_first` among the live ones last.
pub fn find(
    session: &Replica,
    memory: &Memory,
    given: &str,
    gone_first: bool,
    loosest: Fit,
) -> Result<Found> {
    let index_name = memory.policy().index.clone();
    let (live, mut archived) = (Names::live(&memory.files, &index_name), Names::default());
    archive::records(&memory.meta)
        .iter()
        .for_each(|record| archived.add_record(record));
    let mut history = None;
    for fit in [Fit::Whole, loosest] {
        let as_live = || {
            Ok::<_, Error>(
                live.find(given, fit)?
                    .map(|path| Found::Live(path.clone(), memory.files[path.as_str()].clone())),
            )
        };
        let as_archived = || {
            Ok::<_, Error>(
                archived
                    .find(given, fit)?
                    .and_then(|path| record_of(&memory.meta, &path, given))
                    .map(|record| Found::Archived(record.into())),
            )
        };
        let first = if gone_first { None } else { as_live()? };
        if let Some(found) = first.map_or_else(as_archived, |found| Ok(Some(found)))? {
            return Ok(found);
        }
        let gone = match &mut history {
            Some(gone) => gone,
            None => history.insert(deleted(session, memory)?),
        };
        let mut names = Names::default();
        for (path, event) in gone.iter() {
            names.add_file(path, event.content.as_ref());
        }
        for before in gone
            .values()
            .filter_map(|event| event.origin.parent)
            .collect::<std::collections::BTreeSet<_>>()
        {
            names.add_titles(&Document::view(
                session.memory_at(Some(before))?.files.get(&index_name),
            ));
        }
        let as_deleted = names
            .find(given, fit)?
            .and_then(|path| gone.remove(&path))
            .map(|event| Found::Deleted(event.into()));
        if let Some(found) = as_deleted.map_or_else(as_live, |found| Ok(Some(found)))? {
            return Ok(found);
        }
    }
    Err(Error::NoSuchEntry {
        name: given.to_owned(),
        among: "live, archived or deleted",
    })
}

/// An entry as it was in a commit, under the name that it had then.
pub fn version_at(
    session: &Replica,
    memory: &Memory,
    given: &str,
    commit: Option<Id>,
) -> Result<(Memory, String, String)> {
    let then = session.memory_at(commit)?;
    let current =
        find(session, memory, given, false, Fit::Part).map(|found| found.path().to_owned());
    let path = current.or_else(|error| {
        Names::live(&then.files, "")
            .find(given, Fit::Whole)?
            .ok_or(error)
    })?;
    let old_names = || {
        Ok::<_, Error>(
            of_entry(events(session, false)?, &path)
                .into_iter()
                .map(|event| event.change.path)
                .collect::<Vec<_>>(),
        )
    };
    let names = if then.files.contains_key(path.as_str()) {
        vec![path.clone()]
    } else {
        old_names()?
    };
    let missing = || {
        Error::usage(
            format!("{path} did not exist then"),
            format!("see `git mem log {}`", quoted(&path)),
        )
    };
    let old = names
        .into_iter()
        .find(|name| then.files.contains_key(name.as_str()))
        .ok_or_else(missing)?;
    let now = if memory.files.contains_key(path.as_str()) {
        path
    } else {
        old.clone()
    };
    Ok((then, old, now))
}

/// Gives `path` the pointer lines that it has in `source`, unless it has some.
fn restore_pointers(memory: &mut Memory, source: &Memory, paths: &[&str], index_name: &MemoryPath) {
    let Some(mut index) = Document::editable(memory.files.get(index_name)) else {
        return;
    };
    let linked = index::linked(&index);
    let is_missing = |_, line: &crate::memory::Block| {
        line.path()
            .is_some_and(|path| paths.contains(&path) && !linked.contains(path))
    };
    let lines = index::placed(&Document::view(source.files.get(index_name)), is_missing);
    if !lines.is_empty() {
        lines
            .iter()
            .for_each(|line| index::put_back(&mut index, line));
        memory.files.insert(index_name.to_owned(), index.to_blob());
    }
}

/// Returns the name that the entry has now.
pub fn restore(
    session: &Replica,
    memory: &mut Memory,
    given: &str,
    at: Option<Option<Id>>,
) -> Result<String> {
    let index_name = memory.policy().index.clone();
    let (source, path, content) = match at {
        Some(commit) => {
            let (then, old, now) = version_at(session, memory, given, commit)?;
            let content = then.files.get(old.as_str()).cloned();
            (then, now, content)
        }
        None => match find(session, memory, given, true, Fit::Part)? {
            found if session.state.held_deletions.contains(found.path()) => {
                return restore_held(session, memory, Some(found.path()))
                    .map(|_| found.path().to_owned());
            }
            Found::Archived(record) => {
                (Memory::default(), record.restore(memory, &index_name), None)
            }
            Found::Deleted(event) => (
                session.memory_at(event.origin.parent)?,
                event.change.path,
                event.content,
            ),
            Found::Live(path, _) => {
                return Err(Error::usage(
                    format!("{path} is live"),
                    format!(
                        "for an earlier version, add --at with a revision from `git mem log {}`",
                        quoted(&path)
                    ),
                ));
            }
        },
    };
    memory
        .files
        .extend(content.map(|content| (MemoryPath::sanitised(&path), content)));
    restore_pointers(memory, &source, &[&path], &index_name);
    if !session.private().is_match(&path) && path != index_name {
        policy::mark_recent(&mut memory.meta, std::slice::from_ref(&path));
    }
    Ok(path)
}

/// Brings back the deletions that are held: one of them, or all.
pub fn restore_held(
    session: &Replica,
    memory: &mut Memory,
    only: Option<&str>,
) -> Result<Vec<String>> {
    let (published, index_name) = (
        session.memory_at(session.state.tip)?,
        memory.policy().index.clone(),
    );
    let held = session
        .state
        .held_deletions
        .iter()
        .map(|path| path.as_str())
        .filter(|path| only.is_none_or(|only| only == *path));
    let paths: Vec<&str> = held
        .filter(|path| published.files.contains_key(*path))
        .collect();
    for path in &paths {
        let (old, since) = (
            &published.files[*path],
            memory
                .files
                .get(*path)
                .filter(|blob| !blob.lossy().trim().is_empty()),
        );
        let both = since
            .and_then(|since| merge_file(path, None, old, since))
            .or(since.cloned());
        memory.files.insert(
            MemoryPath::sanitised(path),
            both.unwrap_or_else(|| old.clone()),
        );
    }
    restore_pointers(memory, &published, &paths, &index_name);
    Ok(paths.into_iter().map(str::to_owned).collect())
}

/// Takes back a commit, or else the last change that git-mem made to the directory. What was written since stays.
pub fn undo(session: &Replica, memory: &mut Memory, commit: Option<Id>) -> Result<()> {
    let [before, after] = match (commit, session.state.last_change) {
        (Some(commit), _) => [
            session.store.read_commit(commit)?.parents.first().copied(),
            Some(commit),
        ],
        (None, Some(crate::sync::state::LastChange { before, after })) => {
            [Some(before).filter(|before| *before != after), Some(after)]
        }
        (None, None) => {
            return Err(Error::refused(
                "no sync has changed this directory",
                "name a commit from `git mem log` to take that back",
            ));
        }
    };
    let (before, after) = (session.memory_at(before)?, session.memory_at(after)?);
    // Only the archive goes back with the files, and the policy if its commit was named.
    let goes_back = |path: &str| {
        path.starts_with(archive::FOLDER) || (commit.is_some() && path == policy::POLICY_PATH)
    };
    let mut meta = before.meta_with_policy();
    meta.retain(|path, _| goes_back(path));
    meta.extend(
        after
            .meta_with_policy()
            .into_iter()
            .filter(|(path, _)| !goes_back(path)),
    );
    let before = Memory::from_parts(before.files, meta);
    *memory = merge_memory(
        &after,
        memory,
        &before,
        &memory.policy().index,
        &session.machine.stamp(),
    );
    Ok(())
}
