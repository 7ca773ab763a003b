//! `check --fix`. Whatever leaves the index is kept.

use super::rules::unindexed;
use crate::caps::{self, Guards, Remedy};
use crate::memory::archive::{self, Stamp};
use crate::memory::policy::{self, RECENT_PATH};
use crate::memory::text::slug;
use crate::memory::tree::{is_within, stem};
use crate::memory::{Blob, Document, Memory, Policy, TEAM_FOLDER, Tree, entry, index, pointer};
use std::collections::BTreeMap;

/// Where evicted lines go in a folder that has no `.mem/`. The client does not load it.
pub const SIDE_ARCHIVE: &str = "MEMORY-archive.md";

pub struct Fixes<'a> {
    pub policy: &'a Policy,
    pub stamp: &'a Stamp,
    /// Renames that history shows.
    pub renamed: BTreeMap<String, String>,
    pub stays_here: &'a dyn Fn(&str) -> bool,
    pub index_unlisted: bool,
}

impl Fixes<'_> {
    /// Heals `memory`, and says what was done.
    pub fn apply(&self, memory: &mut Memory) -> Vec<String> {
        let (name, mut done) = (&self.policy.index, Vec::new());
        let Some(mut index) = Document::editable(memory.files.get(name)) else {
            return done;
        };
        let followed = self.follow_renames(&index, &memory.files);
        index = Document::parse(&pointer::retarget(&index.to_string(), |path| {
            followed.get(path).cloned()
        }));
        done.extend(
            followed
                .iter()
                .map(|(old, new)| format!("followed {old} to {new}")),
        );
        let can_go = |path: &str| !is_within(path, TEAM_FOLDER) && !(self.stays_here)(path);
        for fault in [Remedy::DeadPointer, Remedy::RepeatedPointer] {
            let positions = caps::faulty_pointers(&index, &memory.files, fault, &can_go);
            let records = archive::take_lines(
                memory,
                &mut index,
                &positions,
                fault.reason(),
                self.stamp,
                &|_| true,
            );
            done.extend(
                records.iter().map(|record| {
                    format!("archived a line for {} ({})", record.path, record.reason)
                }),
            );
        }
        if !done.is_empty() {
            memory.files.insert(name.clone(), index.to_blob());
        }
        if self.index_unlisted {
            for path in unindexed(&memory.files.clone(), name) {
                index::append(
                    &mut index,
                    entry::pointer_to(path, &Document::view(memory.files.get(path))),
                );
                memory.files.insert(name.clone(), index.to_blob());
                done.push(format!("indexed {path}"));
            }
        }
        // The newest pointers are at the bottom, and no sync may have seen them yet.
        let recent = policy::recent(memory.meta.get(RECENT_PATH));
        let from_bottom = index
            .blocks
            .iter()
            .rev()
            .filter_map(|block| block.path())
            .map(str::to_owned);
        let mut newest: Vec<String> = from_bottom
            .take_while(|path| !recent.contains(path))
            .filter(|path| can_go(path))
            .collect();
        newest.reverse();
        if !caps::Limits::caps(self.policy).admit_text(&index.to_string()) {
            policy::mark_recent(&mut memory.meta, &newest);
        }
        let guards = Guards {
            stays_here: self.stays_here,
            was_deleted: &can_go,
        };
        for moved in caps::fit(memory, self.policy, &guards, self.stamp).unwrap_or_default() {
            done.push(match moved.remedy {
                Remedy::MovedToTopic => format!("moved \"{}\" to {}", moved.title, moved.path),
                remedy => format!("archived {} ({})", moved.path, remedy.reason()),
            });
        }
        done
    }

    /// For each dead pointer, the one unindexed file that history or its name says it has become.
    fn follow_renames(&self, index: &Document, files: &Tree) -> BTreeMap<String, String> {
        let unlisted = unindexed(files, &self.policy.index);
        let names_of = |path: &String| {
            [
                slug(stem(path)),
                slug(&entry::title_of(
                    path,
                    &Document::view(files.get(path)).front,
                )),
            ]
        };
        let named: Vec<_> = unlisted
            .into_iter()
            .map(|path| (path, names_of(path)))
            .collect();
        let follow = |position: usize| {
            let (old, title) = (
                index.blocks[position].path()?,
                slug(&index.blocks[position].title()),
            );
            let wanted = [slug(stem(old)), title];
            let is_it = |names: &[String; 2]| {
                names
                    .iter()
                    .any(|name| !name.is_empty() && wanted.contains(name))
            };
            let mut matches = named
                .iter()
                .filter(|(_, names)| is_it(names))
                .map(|(path, _)| *path);
            let by_name = matches.next().filter(|_| matches.next().is_none());
            Some((
                old.to_owned(),
                self.renamed
                    .get(old)
                    .filter(|new| files.contains_key(*new))
                    .or(by_name)?
                    .clone(),
            ))
        };
        caps::faulty_pointers(index, files, Remedy::DeadPointer, &|_| true)
            .into_iter()
            .filter_map(follow)
            .collect()
    }
}

/// Turns archive records into lines of a plain file. Their topic files stay where they were.
/// Returns whether there were any.
pub fn archive_beside(memory: &mut Memory) -> bool {
    let mut records = archive::records(&std::mem::take(&mut memory.meta));
    if records.is_empty() {
        return false;
    }
    records.sort_by(|a, b| a.path.cmp(&b.path));
    let old = memory.files.get(SIDE_ARCHIVE).map(Blob::lossy);
    let mut file = Document::parse(
        old.as_deref()
            .unwrap_or("Lines that left the index. To restore one, move it back.\n"),
    );
    for record in records {
        record
            .line
            .iter()
            .for_each(|line| index::put_back(&mut file, line));
        memory.files.extend(record.files);
    }
    memory.files.insert(SIDE_ARCHIVE.to_owned(), file.to_blob());
    true
}
