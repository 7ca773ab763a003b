//! Walking commits.

use super::{Store, damaged, id, oid};
use crate::error::Result;
use crate::memory::{Id, MemoryPath, Tree};
use std::collections::{HashSet, VecDeque};

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Id,
    pub parents: Vec<Id>,
    pub author: String,
    pub email: String,
    pub time: jiff::Timestamp,
    pub message: String,
}

impl Commit {
    /// The values of the message's `Key: value` lines.
    pub fn trailers<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.message
            .lines()
            .filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }
}

impl Store {
    pub fn read_commit(&self, commit: Id) -> Result<Commit> {
        let found = self.repo.find_commit(oid(commit)).map_err(damaged)?;
        let (author, text) = (found.author(), |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).into_owned()
        });
        Ok(Commit {
            id: commit,
            parents: found.parent_ids().map(id).collect(),
            author: text(author.name_bytes()),
            email: text(author.email_bytes()),
            time: jiff::Timestamp::from_second(author.when().seconds()).unwrap_or_default(),
            message: text(found.message_bytes()),
        })
    }

    /// `tip` and its first parents, newest first.
    pub fn line_from(&self, tip: Option<Id>) -> impl Iterator<Item = Result<Commit>> {
        let mut next = tip;
        std::iter::from_fn(move || {
            let commit = self.read_commit(next.take()?);
            next = commit
                .as_ref()
                .ok()
                .and_then(|commit| commit.parents.first().copied());
            Some(commit)
        })
    }

    /// The commits from `tip` back to `old`, without it. `None` if `tip` does not descend from `old`.
    /// It goes by parents alone, since clocks may be years apart.
    pub fn commits_since(&self, old: Id, tip: Id) -> Result<Option<Vec<Commit>>> {
        let mut found = self.ancestors(tip, Some(old))?;
        if tip != old && !found.iter().any(|commit| commit.parents.contains(&old)) {
            return Ok(None);
        }
        // A branch that was merged in may have started before `old`.
        if found.iter().any(|commit| commit.parents.len() > 1) {
            let earlier: HashSet<Id> = self
                .ancestors(old, None)?
                .into_iter()
                .map(|commit| commit.id)
                .collect();
            found.retain(|commit| !earlier.contains(&commit.id));
        }
        Ok(Some(found))
    }

    fn ancestors(&self, tip: Id, stop: Option<Id>) -> Result<Vec<Commit>> {
        let (mut found, mut seen, mut waiting) =
            (Vec::new(), HashSet::new(), VecDeque::from([tip]));
        while let Some(next) = waiting.pop_front() {
            if Some(next) != stop && seen.insert(next) {
                let commit = self.read_commit(next)?;
                waiting.extend(&commit.parents);
                found.push(commit);
            }
        }
        Ok(found)
    }

    /// The newest commit that both descend from.
    pub fn merge_base(&self, a: Id, b: Id) -> Option<Id> {
        self.repo.merge_base(oid(a), oid(b)).ok().map(id)
    }

    /// Only the files that a commit changed, as they were and as they became.
    pub fn changes_in(&self, commit: &Commit) -> Result<[Tree; 2]> {
        let old = commit
            .parents
            .first()
            .map(|parent| self.tree(*parent))
            .transpose()?;
        let diff = self
            .repo
            .diff_tree_to_tree(old.as_ref(), Some(&self.tree(commit.id)?), None)
            .map_err(damaged)?;
        let mut trees = [Tree::new(), Tree::new()];
        for delta in diff.deltas() {
            for (tree, file) in trees.iter_mut().zip([delta.old_file(), delta.new_file()]) {
                if let Some(path) = file
                    .path_bytes()
                    .filter(|_| file.exists() && file.mode() != git2::FileMode::Commit)
                {
                    tree.insert(
                        MemoryPath::sanitised(&String::from_utf8_lossy(path)),
                        self.blob(id(file.id())),
                    );
                }
            }
        }
        Ok(trees)
    }

    /// The commit that a revision such as `1a2b3c4d` or `1a2b3c4d~2` names.
    pub fn find_revision(&self, revision: &str) -> Option<Id> {
        self.repo
            .revparse_single(revision)
            .and_then(|found| found.peel_to_commit())
            .ok()
            .map(|commit| id(commit.id()))
    }
}
