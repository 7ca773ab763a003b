//! The store's refs. They are not flushed: the state file says where a memory stands, and the refs
//! follow it.

use super::{Store, to_id, to_oid, unwritten};
use crate::error::Result;
use crate::git;
use crate::memory::Id;
use git2::ErrorCode;

impl Store {
    pub fn read_ref(&self, name: &str) -> Result<Option<Id>> {
        match self.repo.refname_to_id(name) {
            Ok(target) => Ok(Some(to_id(target))),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(self.damaged(error)),
        }
    }

    /// New objects are flushed first, so that no ref names one that is not on the disk.
    pub fn set_ref(&self, name: &str, target: Id) -> Result<()> {
        self.flush()?;
        if git::peek_ref(self.path(), name) == Some(target) {
            return Ok(());
        }
        self.repo
            .reference(name, to_oid(target), true, "")
            .map_err(unwritten)?;
        Ok(())
    }

    /// As [`Store::set_ref`], but it does nothing for an object that the store lacks.
    pub fn keep_if_present(&self, name: &str, target: Id) -> Result<()> {
        if self.has_object(target)? {
            self.set_ref(name, target)?;
        }
        Ok(())
    }

    /// The name and the target of each ref whose name starts with `prefix`.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, Id)>> {
        let references = self
            .repo
            .references_glob(&format!("{prefix}*"))
            .map_err(|error| self.damaged(error))?;
        let mut found = Vec::new();
        for reference in references {
            let reference = reference.map_err(|error| self.damaged(error))?;
            if let (Ok(name), Some(target)) = (reference.name(), reference.target()) {
                found.push((name.to_owned(), to_id(target)));
            }
        }
        Ok(found)
    }

    pub fn delete_refs(&self, prefix: &str) -> Result<()> {
        for (name, _) in self.refs_under(prefix)? {
            let mut reference = self.repo.find_reference(&name).map_err(unwritten)?;
            reference.delete().map_err(unwritten)?;
        }
        Ok(())
    }
}
