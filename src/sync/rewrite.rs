//! Rewriting history, which only a purge does.

use super::exchange::Round;
use super::state::{State, folder, ref_name};
use super::{Session, discard_staged, message};
use crate::config::Machine;
use crate::disk::Lock;
use crate::error::Result;
use crate::git::settings::Person;
use crate::git::{Push, Pushed, Transport};
use crate::memory::{Id, Memory};
use crate::store::{Signers, Store, upkeep};

/// What to take out of each commit.
pub trait Scrub {
    fn memory(&self, memory: &mut Memory);
    fn message(&self, message: &str) -> String;
    /// What only the newest commit of the branch gets.
    fn mark(&self, memory: &mut Memory);
}

impl Session<'_> {
    /// The first parents of `tip`, scrubbed. Commits from before there was anything to scrub keep their names.
    fn scrubbed(
        &self,
        tip: Option<Id>,
        scrub: &dyn Scrub,
        is_published: bool,
    ) -> Result<Option<Id>> {
        let (store, mut new_tip) = (self.store()?, None);
        for commit in store
            .line_from(tip)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .rev()
        {
            let old = self.memory_at(Some(commit.id))?;
            let (mut new, message) = (old.clone(), scrub.message(&commit.message));
            scrub.memory(&mut new);
            new_tip = Some(
                if new == old && message == commit.message && commit.parents == new_tip.as_slice() {
                    commit.id
                } else {
                    let tree = store.write_tree(&new.whole(), Some(commit.id))?;
                    let signers = Signers {
                        author: Person {
                            name: commit.author,
                            email: commit.email,
                        },
                        time: commit.time,
                        ..self.signers()
                    };
                    match is_published {
                        true => {
                            self.publishable_commit(tree, new_tip.as_slice(), &message, &signers)?
                        }
                        false => store.commit(tree, new_tip.as_slice(), &message, &signers)?,
                    }
                },
            );
        }
        Ok(new_tip)
    }

    /// Replaces the branch, on the remote too. Returns whether it held anything to scrub.
    pub fn rewrite_branch(&mut self, scrub: &dyn Scrub) -> Result<bool> {
        self.snapshot()?;
        let Some(commit) = self
            .scrubbed(self.state.tip, scrub, true)?
            .filter(|new| Some(*new) != self.state.tip)
        else {
            return Ok(false);
        };
        let mut memory = self.memory_at(Some(commit))?;
        scrub.mark(&mut memory);
        let tree = self.store()?.write_tree(&memory.whole(), Some(commit))?;
        let text = message::titled("Purge an entry", &self.binding, self.machine);
        let commit = self.publishable_commit(tree, &[commit], &text, &self.signers())?;
        self.edit("Purge", |memory, _| {
            scrub.mark(memory);
            Ok(())
        })?;
        if let Some(remote) = self.git_remote() {
            let push = Push {
                commit,
                branch: self.binding.branch.clone(),
                lease: self.state.tip,
            };
            remote
                .push(&[push])?
                .into_iter()
                .try_for_each(Pushed::into_result)?;
            self.store()?.set_ref(&self.fetched_ref(), commit)?;
        }
        (self.state.tip, self.round) = (Some(commit), Round::at(Some(commit)));
        self.state.unconfirmed.clear();
        Ok(true)
    }

    /// Replaces the local history, and drops all else that may hold an old version.
    pub fn rewrite_local(&mut self, scrub: &dyn Scrub) -> Result<()> {
        self.snapshot()?;
        self.state.local = self.scrubbed(self.state.local, scrub, false)?;
        (self.state.last_change, self.state.settled, self.before) = (None, None, self.state.local);
        self.state.swaps.clear();
        self.store()?
            .delete_refs(&ref_name(&self.binding.key, "aside/"))?;
        discard_staged(self.machine, &self.binding)
    }
}

/// Takes a binding's refs and state out of the store. `drop_unreachable` then drops its objects.
pub fn forget(machine: &Machine, key: &str) -> Result<()> {
    let (_store_lock, _lock) = (
        super::enter_store(machine)?,
        Lock::exclusive(&machine.lock_path(key))?,
    );
    let files = std::fs::read_dir(folder(&machine.store_path()))
        .into_iter()
        .flatten()
        .flatten();
    files
        .filter(|file| {
            file.file_name()
                .to_string_lossy()
                .starts_with(&format!("{key}."))
        })
        .for_each(|file| drop(std::fs::remove_file(file.path())));
    Store::open(&machine.store_path())?.delete_refs(&ref_name(key, ""))
}

/// Drops every object that no binding needs. It waits for all syncs to end.
pub fn drop_unreachable(machine: &Machine) -> Result<()> {
    const KEPT: &str = "refs/kept/";
    let (lock, path) = (
        Lock::exclusive(&machine.lock_path("store"))?,
        machine.store_path(),
    );
    let store = Store::open(&path)?;
    store.delete_refs(KEPT)?;
    for key in State::keys(&path) {
        // A fetch also brings branches whose names only start alike.
        let fetched = ref_name(&key, "fetched");
        for (name, _) in store
            .refs_under(&fetched)?
            .into_iter()
            .filter(|(name, _)| *name != fetched)
        {
            store.delete_refs(&name)?;
        }
        for object in State::load(machine, &key)?.objects() {
            let _ = store.set_ref(&format!("{KEPT}{object}"), object); // One that was never stored needs no keeping.
        }
    }
    upkeep::drop_unreachable(&path, &lock)?;
    store.delete_refs(KEPT)?;
    crate::log::clear(machine)
}
