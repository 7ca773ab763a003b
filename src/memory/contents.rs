//! A whole memory: the files that the agent sees, the ones it does not, and the policy.

use super::path::is_hidden;
use super::policy::{self, FORMAT_PATH, POLICY_PATH, PolicyError};
use super::{Blob, MemoryPath, Policy, Tree};
use std::collections::BTreeSet;

/// A branch's tree, split into what the agent sees and what it does not.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// What is delivered to the agent's directory.
    pub files: Tree,
    /// `.mem/` without the policy file, and whatever else is on the branch but is not delivered.
    pub meta: Tree,
    /// The policy as it is written, with any keys that a later release added.
    policy_file: Option<Blob>,
    /// What `policy_file` says. If there is a `policy_error`, the default.
    policy: Policy,
    policy_error: Option<PolicyError>,
}

impl Memory {
    /// Splits a branch's tree. It fails on an invalid policy, and on a format that is too new.
    pub fn from_tree(
        tree: Tree,
        is_delivered: impl Fn(&str) -> bool,
    ) -> Result<Memory, PolicyError> {
        let memory = Memory::from_past_tree(tree, is_delivered);
        memory.check_policy()?;
        Ok(memory)
    }

    /// Splits the tree of an old commit, which nobody can correct any more. A policy that cannot
    /// be read is carried along as it is, and counts as the default.
    pub fn from_past_tree(tree: Tree, is_delivered: impl Fn(&str) -> bool) -> Memory {
        let (files, meta) = tree
            .into_iter()
            .partition(|(path, _)| !is_hidden(path) && is_delivered(path));
        Memory::from_parts(files, meta)
    }

    /// As [`Memory::from_past_tree`], for a tree that is split already. `meta` holds the policy
    /// file, if there is one.
    pub fn from_parts(files: Tree, mut meta: Tree) -> Memory {
        let policy_file = meta.remove(POLICY_PATH);
        let parsed = policy::check_format(meta.get(FORMAT_PATH))
            .and_then(|()| Policy::parse(policy_file.as_ref()));
        let mut memory = Memory {
            files,
            meta,
            policy_file,
            ..Memory::default()
        };
        match parsed {
            Ok(policy) => memory.policy = policy,
            Err(error) => memory.policy_error = Some(error),
        }
        memory
    }

    /// A memory with this one's `meta` and policy, and other files.
    pub fn with_files(&self, files: Tree) -> Memory {
        Memory {
            files,
            meta: self.meta.clone(),
            policy_file: self.policy_file.clone(),
            policy: self.policy.clone(),
            policy_error: self.policy_error.clone(),
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Fails as [`Memory::from_tree`] does. A memory from an old commit can fail, and so can the
    /// result of a merge with one.
    pub fn check_policy(&self) -> Result<(), PolicyError> {
        match &self.policy_error {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Changes the policy, and keeps the keys of its file that this release does not know. It fails
    /// if `policy` is invalid, or if the present one could not be read.
    pub fn set_policy(&mut self, policy: Policy) -> Result<(), PolicyError> {
        self.check_policy()?;
        if policy == self.policy {
            return Ok(());
        }
        policy.validate()?;
        self.policy_file = Some(policy.to_file(self.policy_file.as_ref())?);
        self.policy = policy;
        Ok(())
    }

    /// Changes which files are pinned. A policy that could not be read is left as it is.
    pub fn set_pins(&mut self, pins: BTreeSet<String>) {
        if self.policy_error.is_some() {
            return;
        }
        let policy = Policy {
            pins,
            ..self.policy.clone()
        };
        self.set_policy(policy)
            .expect("a valid policy is valid with any pins");
    }

    /// All that is not delivered: `meta` and the policy file.
    pub fn meta_with_policy(&self) -> Tree {
        let mut meta = self.meta.clone();
        if let Some(file) = &self.policy_file {
            meta.insert(MemoryPath::fixed(POLICY_PATH), file.clone());
        }
        meta
    }

    /// The tree that a commit of this memory has.
    pub fn whole(&self) -> Tree {
        let mut tree = self.files.clone();
        tree.append(&mut self.meta_with_policy());
        tree
    }
}

impl PartialEq for Memory {
    fn eq(&self, other: &Memory) -> bool {
        self.files == other.files
            && self.meta == other.meta
            && self.policy_file == other.policy_file
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree_with(path: &'static str, text: &str) -> Tree {
        Tree::from([(MemoryPath::fixed(path), Blob::new(text))])
    }

    #[test]
    fn a_changed_policy_keeps_unknown_keys_and_an_unchanged_one_keeps_its_bytes() {
        let tree = tree_with(POLICY_PATH, "# Ours\nmax_lines = 50\nlater = true\n");
        let mut memory = Memory::from_tree(tree.clone(), |_| true).unwrap();
        assert!(memory.meta.is_empty());

        memory.set_policy(memory.policy().clone()).unwrap();
        assert_eq!(memory.whole(), tree);

        memory.set_policy(Policy::default()).unwrap();
        assert_eq!(memory.whole(), tree_with(POLICY_PATH, "later = true\n"));
    }

    #[test]
    fn an_invalid_policy_cannot_be_set() {
        let mut memory = Memory::default();
        let policy = Policy {
            max_lines: 1,
            ..Policy::default()
        };
        assert!(memory.set_policy(policy).is_err());
        assert_eq!(memory, Memory::default());
    }

    #[test]
    fn only_a_past_tree_may_have_a_policy_that_cannot_be_read() {
        for tree in [
            tree_with(POLICY_PATH, "max_lines = ["),
            tree_with(POLICY_PATH, "max_lines = 1"),
            tree_with(FORMAT_PATH, "2\n"),
        ] {
            assert!(Memory::from_tree(tree.clone(), |_| true).is_err());

            let mut past = Memory::from_past_tree(tree.clone(), |_| true);
            assert_eq!(*past.policy(), Policy::default());
            past.set_pins(["a.md".to_owned()].into());
            assert_eq!(past.whole(), tree);
        }
    }

    #[test]
    fn every_bad_index_name_gets_the_same_error() {
        for name in ["../a.md", "a/b.md", ".a.md", ""] {
            let tree = tree_with(POLICY_PATH, &format!("index = {name:?}"));
            let error = Memory::from_tree(tree, |_| true).unwrap_err();
            assert_eq!(
                error.to_string(),
                ".mem/policy.toml is not valid: index must be a plain file name"
            );
        }
    }
}
