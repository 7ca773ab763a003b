//! Decides what stays on this machine.

use super::deletions;
use super::types::{Deletions, Rules, Sides};
use crate::caps::team_index;
use crate::check::{self, Fault, Finding, Rule};
use crate::memory::archive::{self, Record};
use crate::memory::path::file_name;
use crate::memory::tree::changed;
use crate::memory::{Blob, Document, Memory, MemoryPath, Policy, index};
use crate::merge::renames::renames;
use crate::sync::held::{Held, Hold};
use globset::GlobSet;
use std::collections::BTreeSet;

/// All that must not be sent: private files, and files that are held for a reason.
pub struct Holds<'a> {
    private: &'a GlobSet,
    /// The names of the private files without their folders, since a line may name a file so.
    private_names: BTreeSet<String>,
    /// The files that stay as the branch has them.
    paths: BTreeSet<String>,
    /// What to tell the user. A private file is not among it.
    pub held: Vec<Held>,
    pub warnings: Vec<Finding>,
}

impl<'a> Holds<'a> {
    /// Finds what of `merged` must not be sent, except for an index that is over a cap.
    pub fn find(sides: &Sides, merged: &Memory, rules: &'a Rules) -> Holds<'a> {
        let mut holds = Holds::of_private_files(&rules.private, merged);
        holds.hold_faulty_files(merged, &sides.remote);
        holds.hold_faulty_records(merged, &sides.remote);
        holds.keep_old_names(merged, &sides.remote);
        if let Deletions::Hold { already_held } = &rules.deletions {
            holds.hold_suspect_deletions(sides, merged, already_held);
        }
        for path in &rules.removed_by_rewrite {
            if merged.files.contains_key(path) && !sides.remote.files.contains_key(path) {
                holds.add(path, Hold::RemovedByRewrite);
            }
        }
        holds.hold_index_that_cannot_be_edited(merged);
        holds
    }

    fn of_private_files(private: &'a GlobSet, merged: &Memory) -> Holds<'a> {
        let mut private_names = BTreeSet::new();
        if !private.is_empty() {
            for path in merged.files.keys() {
                if private.is_match(path.as_str()) {
                    private_names.insert(file_name(path).to_owned());
                }
            }
        }
        Holds {
            private,
            private_names,
            paths: BTreeSet::new(),
            held: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn add(&mut self, path: &str, hold: Hold) {
        self.paths.insert(path.to_owned());
        self.held.push(Held::new(path, hold));
    }

    /// Whether the file at `path` stays here.
    pub fn has_file(&self, path: &str) -> bool {
        self.paths.contains(path) || self.private.is_match(path)
    }

    /// Whether a line that has this name in it stays here.
    pub fn has_name(&self, name: &str) -> bool {
        self.has_file(name) || self.private_names.contains(name) || name == team_index::path()
    }

    /// Whether an archived entry stays here.
    pub fn has_record(&self, record: &Record) -> bool {
        if self.has_file(&record.path) || record.files.iter().any(|(path, _)| self.has_file(path)) {
            return true;
        }
        let Some(placed) = &record.line else {
            return false;
        };
        let names = index::named_by(&placed.line);
        names.iter().any(|name| self.has_name(name))
    }

    /// Whether the only reason to hold `path` is that it was deleted or emptied.
    pub fn is_only_a_deletion(&self, path: &str) -> bool {
        let mut reasons = self.held.iter().filter(|held| held.path == path);
        let first = reasons.next();
        first.is_some_and(|held| held.hold.is_deletion()) && reasons.next().is_none()
    }

    /// Runs the pre-commit hook's checks on each file that would be sent.
    fn hold_faulty_files(&mut self, merged: &Memory, remote: &Memory) {
        for path in changed(&remote.files, &merged.files) {
            let Some(content) = merged.files.get(path) else {
                continue;
            };
            if self.private.is_match(path.as_str()) {
                continue;
            }
            let published = remote.files.get(path);
            for Finding { line, fault, .. } in
                self.new_faults(path, content, published, merged.policy())
            {
                self.add(path, Hold::Faulty { line, fault });
            }
        }
    }

    /// The same, for each entry that would be sent to the archive.
    fn hold_faulty_records(&mut self, merged: &Memory, remote: &Memory) {
        let policy = merged.policy();
        for record in archive::records_not_in(&merged.meta, &remote.meta) {
            if self.has_record(&record) {
                continue;
            }
            let content = Blob::new(format!("{}\n{}\n", record.text(), record.reason));
            let published = published_text_of(&record, remote, policy);
            for Finding { fault, .. } in
                self.new_faults(&record.path, &content, Some(&published), policy)
            {
                self.add(&record.path, Hold::FaultyInArchive { fault });
            }
        }
    }

    /// The secrets and conflict markers that sending `content` would bring to the branch.
    /// Text that the agent cannot read is sent, with a warning.
    fn new_faults(
        &mut self,
        path: &str,
        content: &Blob,
        published: Option<&Blob>,
        policy: &Policy,
    ) -> Vec<Finding> {
        let mut faults = Vec::new();
        for finding in check::check_text(path, content, policy) {
            match finding.rule() {
                Rule::Secret | Rule::ConflictMarkers => faults.push(finding),
                Rule::NotUtf8 => self.warnings.push(finding),
                _ => {}
            }
        }
        if let Some(published) = published
            && !faults.is_empty()
        {
            let known = check::check_text(path, published, policy);
            faults.retain(|new| !known.iter().any(|old| excuses(&old.fault, &new.fault)));
        }
        faults
    }

    /// If a renamed file is held, its old name stays too. Otherwise the other machines would lose
    /// the file under that name, and not get it under the new one.
    fn keep_old_names(&mut self, merged: &Memory, remote: &Memory) {
        if self.held.is_empty() {
            return;
        }
        for (old, new) in renames(&remote.files, &merged.files) {
            if self.held.iter().any(|held| held.path == new.as_str()) {
                self.paths.insert(old.to_string());
            }
        }
    }

    fn hold_suspect_deletions(
        &mut self,
        sides: &Sides,
        merged: &Memory,
        already_held: &BTreeSet<MemoryPath>,
    ) {
        let index = &merged.policy().index;
        for path in deletions::suspect(&sides.base, &sides.local, already_held, index) {
            let published = sides.remote.files.get(&path);
            let now = merged.files.get(&path);
            if published.is_none() || now == published || self.private.is_match(path.as_str()) {
                continue;
            }
            match now {
                Some(_) => self.add(&path, Hold::Emptied),
                None => self.add(&path, Hold::Deleted),
            }
        }
    }

    /// Lines cannot be taken out of an index that is not text. If one must be, all of it stays.
    fn hold_index_that_cannot_be_edited(&mut self, merged: &Memory) {
        let path = &merged.policy().index;
        let Some(file) = merged.files.get(path) else {
            return;
        };
        if file.text().is_some() {
            return;
        }
        let blocks = Document::view(Some(file)).blocks;
        let mut names = blocks.iter().flat_map(index::named_by);
        if names.any(|name| self.has_name(&name)) {
            self.add(path, Hold::PrivateLinesNotText);
        }
    }
}

/// A fault that the branch's text has already is no reason to hold the file. One in a name is no
/// such excuse: a name is checked even where the branch has no file.
fn excuses(published: &Fault, new: &Fault) -> bool {
    match (published, new) {
        (Fault::ConflictMarkers, Fault::ConflictMarkers) => true,
        (
            Fault::SecretInText {
                fingerprint: old, ..
            },
            Fault::SecretInText { fingerprint, .. } | Fault::SecretInName { fingerprint, .. },
        ) => old == fingerprint,
        _ => false,
    }
}

/// Text that only moves to the archive is on the branch already, in these files.
fn published_text_of(record: &Record, remote: &Memory, policy: &Policy) -> Blob {
    let mut paths: Vec<&str> = vec![&record.path, &policy.index];
    paths.extend(record.files.iter().map(|(path, _)| path.as_str()));
    let mut text = String::new();
    for path in paths {
        if let Some(file) = remote.files.get(path) {
            text += &file.lossy();
        }
    }
    Blob::new(text)
}
