//! Decides what stays on this machine.

use crate::caps::team_index;
use crate::check::{self, Finding, Rule};
use crate::error::quoted;
use crate::memory::archive::{self, Record};
use crate::memory::path::file_name;
use crate::memory::tree::changed;
use crate::memory::{Blob, Document, Memory, Policy, entry, index};
use crate::merge::renames::renames;
use globset::GlobSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// This many deletions at once are more likely an accident than a decision.
const MANY_DELETIONS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    Secret,
    ConflictMarkers,
    Deletion,
    OverCap,
    RemovedByRewrite,
    Unreadable,
    Undelivered,
    /// A symlink. It is reported, but needs no attention.
    Link,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub kind: Hold,
    pub path: String,
    pub reason: String,
    pub remedy: String,
}

impl Held {
    pub fn new(
        kind: Hold,
        path: &str,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Held {
        Held {
            kind,
            path: path.to_owned(),
            reason: reason.into(),
            remedy: remedy.into(),
        }
    }
}

pub struct Holds<'a> {
    private: &'a GlobSet,
    /// Paths that stay as the branch has them, and the bare names of those files.
    paths: BTreeSet<String>,
    names: BTreeSet<String>,
    pub held: Vec<Held>,
    /// Findings that stop nothing, but that the user should hear of.
    pub warnings: Vec<Finding>,
}

impl<'a> Holds<'a> {
    pub fn new(private: &'a GlobSet, merged: &Memory) -> Holds<'a> {
        let own = merged
            .files
            .keys()
            .filter(|path| !private.is_empty() && private.is_match(path));
        let names = own.map(|path| file_name(path).to_owned()).collect();
        Holds {
            private,
            paths: BTreeSet::new(),
            names,
            held: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.paths.contains(path) || self.private.is_match(path)
    }

    /// Whether a line that has this name in it stays here.
    pub fn has_name(&self, name: &str) -> bool {
        self.has_file(name) || self.names.contains(name) || name == team_index::path()
    }

    pub fn has_record(&self, record: &Record) -> bool {
        let mut names = record
            .line
            .iter()
            .flat_map(|placed| index::named_by(&placed.line));
        self.has_file(&record.path)
            || record.files.iter().any(|(path, _)| self.has_file(path))
            || names.any(|name| self.has_name(&name))
    }

    pub fn add(&mut self, held: Held) {
        self.paths.insert(held.path.clone());
        self.held.push(held);
    }

    /// Runs the pre-commit hook's checks on what would be sent. A fault that the branch has already is no reason.
    pub fn check_outgoing(&mut self, merged: &Memory, remote: &Memory, policy: &Policy) {
        for path in changed(&remote.files, &merged.files) {
            if let Some(blob) = merged
                .files
                .get(path)
                .filter(|_| !self.private.is_match(path))
            {
                self.check_file(path, blob, remote.files.get(path), policy);
            }
        }
        for record in archive::records_not_in(&merged.meta, &remote.meta) {
            // Text that only moves to the archive is on the branch already.
            let published = [record.path.as_str(), &policy.index]
                .into_iter()
                .chain(record.files.iter().map(|(path, _)| path.as_str()));
            let published: String = published
                .filter_map(|path| remote.files.get(path))
                .map(Blob::lossy)
                .collect();
            if !self.has_record(&record) {
                let text = Blob::new(format!("{}\n{}\n", record.text(), record.reason));
                let known = self.held.len();
                self.check_file(&record.path, &text, Some(&Blob::new(published)), policy);
                for held in &mut self.held[known..] {
                    held.reason = format!(
                        "archived, with a fault ({})",
                        held.reason.split_once(": ").unwrap_or_default().1
                    );
                    held.remedy = format!(
                        "run `git mem restore {}` and {}",
                        quoted(&record.path),
                        held.remedy
                    );
                }
            }
        }
        if !self.held.is_empty() {
            // Or the other machines would lose the file under its old name, and not get the new.
            let sources = renames(&remote.files, &merged.files)
                .into_iter()
                .filter(|(_, new)| self.paths.contains(new.as_str()));
            self.paths
                .extend(sources.map(|(old, _)| old.to_string()).collect::<Vec<_>>());
        }
    }

    fn check_file(&mut self, path: &str, blob: &Blob, published: Option<&Blob>, policy: &Policy) {
        for finding in check::check_text(path, blob, policy) {
            let kind = match finding.rule() {
                Rule::Secret => Hold::Secret,
                Rule::ConflictMarkers => Hold::ConflictMarkers,
                Rule::NotUtf8 => {
                    self.warnings.push(finding);
                    continue;
                }
                _ => continue,
            };
            let is_same = |old: &Finding| {
                old.remedy() == finding.remedy()
                    && !matches!(old.fault, check::Fault::SecretInName { .. })
            };
            if !published
                .is_some_and(|old| check::check_text(path, old, policy).iter().any(is_same))
            {
                self.add(Held::new(
                    kind,
                    path,
                    format!("line {}: {}", finding.line, finding.message()),
                    finding.remedy(),
                ));
            }
        }
    }

    pub fn hold_deletion(&mut self, path: &str, was_emptied: bool) {
        let remedy =
            "`git mem restore --held` undoes that, and `git mem sync --allow-deletes` sends it";
        self.add(Held::new(
            Hold::Deletion,
            path,
            if was_emptied {
                "emptied here"
            } else {
                "deleted here"
            },
            remedy,
        ));
    }

    pub fn hold_removed_by_rewrite(&mut self, path: &str) {
        let remedy = format!(
            "delete it, or send it with `git mem private --remove {}`",
            quoted(path)
        );
        self.add(Held::new(
            Hold::RemovedByRewrite,
            path,
            "a rewrite of the branch removed it",
            remedy,
        ));
    }
}

/// The deletions that look like an accident. The index is among them if it lost its lines with them.
pub fn suspect_deletions(
    base: &Memory,
    local: &Memory,
    already: &BTreeSet<String>,
    index_name: &str,
) -> BTreeSet<String> {
    let is_blank = |blob: &Blob| blob.bytes().trim_ascii().is_empty();
    let paths = changed(&base.files, &local.files);
    let known = || {
        paths
            .iter()
            .copied()
            .filter(|path| *path != index_name && base.files.contains_key(*path))
    };
    let emptied = known().filter(|path| {
        local.files.get(*path).is_some_and(is_blank) && !is_blank(&base.files[*path])
    });
    let mut suspect: BTreeSet<String> = emptied.map(|path| path.to_string()).collect();
    let mut deleted: BTreeSet<String> = known()
        .filter(|path| !local.files.contains_key(*path))
        .map(|path| path.to_string())
        .collect();
    let evicted = archive::records_not_in(&local.meta, &base.meta);
    if !deleted.is_empty() {
        evicted
            .iter()
            .flat_map(|record| &record.files)
            .for_each(|(path, _)| _ = deleted.remove(path.as_str()));
        renames(&base.files, &local.files)
            .keys()
            .for_each(|path| _ = deleted.remove(path.as_str()));
    }
    let topics = || entry::topics(&base.files, index_name).map(|(path, _)| path);
    let is_wipe = deleted.len() >= 3
        && topics().count() >= 3
        && topics().all(|path| deleted.contains(path.as_str()));
    suspect.extend(
        deleted
            .iter()
            .filter(|path| is_wipe || deleted.len() >= MANY_DELETIONS || already.contains(*path))
            .cloned(),
    );

    if paths.iter().any(|path| *path == index_name) {
        let [before, now] =
            [base, local].map(|memory| Document::view(memory.files.get(index_name)));
        let said = |index: &Document| {
            let is_content = |block: &&crate::memory::Block| {
                block.level().is_none() && block.path() != Some(&team_index::path())
            };
            index
                .blocks
                .iter()
                .filter(is_content)
                .map(|block| block.key())
                .collect::<BTreeSet<_>>()
        };
        let (old, new) = (
            &said(&before)
                - &evicted
                    .iter()
                    .filter_map(|record| Some(record.line.as_ref()?.line.key()))
                    .collect(),
            said(&now),
        );
        let topics_remain = || topics().any(|path| local.files.contains_key(path));
        let has_notes = || {
            before
                .blocks
                .iter()
                .filter(|block| block.level().is_none() && block.link.is_none())
                .count()
                >= 3
        };
        let was_emptied = new.is_empty() && !old.is_empty() && (topics_remain() || has_notes());
        // Once held, it stays held until most of its lines are back.
        let is_still_bare =
            already.contains(index_name) && old.intersection(&new).count() * 2 <= old.len();
        if (was_emptied || is_wipe || is_still_bare) && !old.is_subset(&new) {
            suspect.insert(index_name.to_owned());
        }
    }
    suspect
}
