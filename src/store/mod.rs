//! The store: one private bare repository, and the only place that uses git2.
//!
//! New objects stay in memory until [`Store::flush`] writes them as one pack. So a save costs
//! the same two flushes however much changed, and a run that saves nothing leaves nothing behind.

mod blobs;
mod commits;
mod packs;
mod refs;
mod trees;
pub mod upkeep;

pub use commits::{Commit, Signers};
pub use trees::{ChangedFiles, FileIds};

use crate::disk;
use crate::error::{At, Error, Result};
use crate::memory::{Blob, Id, Tree};
use git2::{Oid, Repository, RepositoryInitOptions};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

/// Above that of the backends on the disk, so that every write goes to memory.
const MEMORY_BACKEND_PRIORITY: i32 = 1000;

/// An open store. It holds the history of every memory on this machine.
pub struct Store {
    repo: Repository,
    /// The objects that are in memory only, in the order in which they were written.
    unflushed: RefCell<Vec<Id>>,
    /// Content that was read already, from here or from a memory directory.
    known: RefCell<HashMap<Id, Blob>>,
    /// The tree that was read last, with its id. The steps of a sync ask for the same one often.
    last_tree: RefCell<Option<(Id, Tree)>>,
}

impl Store {
    /// Makes the store if there is none. It appears in one step, so a crash leaves no half of one.
    pub fn create(path: &Path) -> Result<()> {
        if path.exists() {
            return Ok(());
        }
        let folder = path.parent().expect("the store is in the data folder");
        disk::create_private_dir(folder)?;
        let draft = tempfile::tempdir_in(folder).at(folder)?;
        init_repository(draft.path()).map_err(unwritten)?;
        match std::fs::rename(draft.path(), path) {
            // Another process was quicker.
            Err(_) if path.exists() => Ok(()),
            renamed => renamed.at(path),
        }
    }

    pub fn open(path: &Path) -> Result<Store> {
        let repo = open_repository(path).map_err(|error| damage_in(path, &error))?;
        Ok(Store {
            repo,
            unflushed: RefCell::default(),
            known: RefCell::default(),
            last_tree: RefCell::default(),
        })
    }

    pub fn path(&self) -> &Path {
        self.repo.path()
    }

    /// The error for a read that failed.
    fn damaged(&self, error: git2::Error) -> Error {
        damage_in(self.path(), &error)
    }
}

fn init_repository(path: &Path) -> Result<(), git2::Error> {
    let mut options = RepositoryInitOptions::new();
    options.bare(true);
    options.external_template(false);
    options.initial_head("main");
    let repo = Repository::init_opts(path, &options)?;
    allow_all_names(&repo)?;
    // Only a purge may drop objects: the journal of a sync names some that no ref does.
    repo.config()?.set_str("gc.pruneExpire", "never")
}

/// git2 refuses to build a tree with a name that some system could take for `.git`, such as
/// `git~1.`. The store is never checked out, and one such file must not stop a whole sync.
fn allow_all_names(repo: &Repository) -> Result<(), git2::Error> {
    let mut config = repo.config()?;
    for key in ["core.protectNTFS", "core.protectHFS"] {
        if config.get_bool(key) != Ok(false) {
            config.set_bool(key, false)?;
        }
    }
    Ok(())
}

fn open_repository(path: &Path) -> Result<Repository, git2::Error> {
    let repo = Repository::open_bare(path)?;
    repo.odb()?
        .add_new_mempack_backend(MEMORY_BACKEND_PRIORITY)?;
    Ok(repo)
}

/// The error's hint promises that a sync repairs the store. A sync reads only a small part of it,
/// so it is told to check all of it.
fn damage_in(store: &Path, error: &git2::Error) -> Error {
    upkeep::ask_for_check(store);
    Error::Damaged(error.message().to_owned())
}

/// The error for a write that failed.
fn unwritten(error: git2::Error) -> Error {
    Error::StoreWrite(error.message().to_owned())
}

fn to_oid(id: Id) -> Oid {
    Oid::from_bytes(&id.0).expect("an id has the length of a SHA-1")
}

fn to_id(oid: Oid) -> Id {
    Id(oid.as_bytes().try_into().expect("the store uses SHA-1"))
}
