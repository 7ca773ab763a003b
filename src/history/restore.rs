//! Brings entries back, and takes changes back. Both are new changes: history is never rewritten.

use super::{deleted, events, of_entry};
use crate::error::{Error, Result, quoted};
use crate::memory::archive::{self};
use crate::memory::policy;
use crate::memory::{Document, Id, Memory, MemoryPath, index};
use crate::merge::{merge_file, merge_memory};
use crate::resolver::{self, DeletedEntry, Fit, Names, Prefer, Target};
use crate::sync::Replica;

/// Looks among the live, the archived and the deleted entries.
pub fn find(
    replica: &Replica,
    memory: &Memory,
    given: &str,
    prefer: Prefer,
    loosest: Fit,
) -> Result<Target> {
    resolver::find_entry(memory, given, prefer, loosest, || {
        deleted_names(replica, memory)
    })
}

fn deleted_names(replica: &Replica, memory: &Memory) -> Result<Names> {
    let mut names = Names::default();
    let mut commits = std::collections::BTreeSet::new();
    for (path, event) in deleted(replica, memory)? {
        let content = event.content.expect("a deleted entry has a last version");
        let aliases = resolver::aliases_of_file(&path, &content);
        let commit_before = event.origin.parent;
        commits.extend(commit_before);
        names.add_target(
            Target::Deleted(DeletedEntry {
                path,
                content,
                commit_before,
            }),
            aliases,
        );
    }
    for commit in commits {
        let before = replica.memory_at(Some(commit))?;
        names.add_titles(&Document::view(before.files.get(&memory.policy().index)));
    }
    Ok(names)
}

/// An entry as it was in a commit, under the name that it had then.
pub fn version_at(
    session: &Replica,
    memory: &Memory,
    given: &str,
    commit: Option<Id>,
) -> Result<(Memory, String, String)> {
    let then = session.memory_at(commit)?;
    let current = find(session, memory, given, Prefer::Live, Fit::Part).map(|found| found.name());
    let path = current.or_else(|error| {
        Names::live(&then.files, "")
            .find(given, Fit::Whole)?
            .map(Target::name)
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
        None => match find(session, memory, given, Prefer::Gone, Fit::Part)? {
            found if session.state.held_deletions.contains(found.name().as_str()) => {
                return restore_held(session, memory, Some(&found.name())).map(|_| found.name());
            }
            Target::Archived(record) => {
                (Memory::default(), record.restore(memory, &index_name), None)
            }
            Target::Deleted(entry) => (
                session.memory_at(entry.commit_before)?,
                entry.path,
                Some(entry.content),
            ),
            live => {
                let path = live.name();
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
