//! One memory on this machine, opened for writing.

use super::archive_folder::Taken;
use super::checkpoint::checkpoint;
use super::directory::Directory;
use super::file_times::FileTimes;
use super::old_copy;
use super::replica::Replica;
use super::snapshot::Snapshot;
use super::state::{self, SyncState, ref_name};
use super::{folders, message, staging};
use crate::config::{Binding, Config, Machine};
use crate::disk::{self, Lock};
use crate::error::Result;
use crate::git::Settings;
use crate::memory::Memory;
use crate::store::{Store, upkeep};
use std::ops::{Deref, DerefMut};

/// The subject of a local commit that records what was written to the directory.
pub(super) const SNAPSHOT_SUBJECT: &str = "Snapshot";
/// The subject of one that records the result of a plan.
pub(super) const SYNC_SUBJECT: &str = "Sync";

/// Takes the lock that every writer of the store shares, and makes the store if there is none.
pub fn enter_store(machine: &Machine) -> Result<Lock> {
    let lock_path = machine.lock_path("store");
    let store = machine.store_path();
    if let Some(alone) = Lock::if_free(&lock_path)? {
        upkeep::remove_stale_locks(&store, &alone)?;
    }
    let shared = Lock::shared(&lock_path)?;
    Store::create(&store)?;
    Ok(shared)
}

/// A replica whose lock we hold. It is the only thing that can save one.
pub struct LockedReplica<'a> {
    replica: Replica<'a>,
    lock: Lock,
    /// The state and the private patterns as they are on the disk.
    saved_state: SyncState,
    saved_private: Vec<String>,
    /// What was taken from `.archive/` since the lock was.
    pub(super) taken_edits: Taken,
}

impl<'a> LockedReplica<'a> {
    /// `lock` is the binding's own. The caller has entered the store too.
    pub fn open(
        machine: &'a Machine,
        binding: &Binding,
        lock: Lock,
        read_settings: impl FnOnce() -> Result<Settings>,
    ) -> Result<LockedReplica<'a>> {
        upkeep::mend_refs(&machine.store_path(), &ref_name(&binding.key, ""), &lock)?;
        let state = SyncState::load_for(machine, binding)?;
        if binding.is_global() {
            folders::require_own(binding)?;
        }
        Ok(LockedReplica {
            saved_state: state.clone(),
            saved_private: binding.private.clone(),
            replica: Replica::open(machine, binding, state, read_settings)?,
            lock,
            taken_edits: Taken::default(),
        })
    }

    /// Records what was written to `directory`, which has just been read.
    pub(super) fn take_snapshot(&mut self, directory: Directory) -> Result<Snapshot> {
        let snapshot = Snapshot::take(self, directory)?;
        self.keep_drafts(&snapshot)?;
        self.record(&snapshot, SNAPSHOT_SUBJECT)?;
        Ok(snapshot)
    }

    /// Makes `snapshot.local` the head of the local history, with a new commit if it differs, and
    /// notes how far the directory is from it. Nothing is on the disk until [`LockedReplica::save`].
    pub fn record(&mut self, snapshot: &Snapshot, subject: &str) -> Result<()> {
        let old_head = self.state.local;
        self.commit_if_changed(&snapshot.local, subject)?;
        let mut seen = None;
        if snapshot.actual.files != snapshot.local.files {
            let files = snapshot.actual.whole();
            seen = Some(self.store.write_tree(&files, self.state.local)?);
        }
        let mut old_copy = None;
        let wanted = snapshot.wanted();
        if *wanted != snapshot.local.files {
            old_copy = Some(self.store.write_tree(&wanted, self.state.local)?);
        }
        // Times alone are not worth a save.
        if self.state.local != old_head || self.state.seen != seen {
            let times = snapshot.directory.times.iter().map(|(_, times)| *times);
            self.state.times = FileTimes::latest(times, self.store.path()).or(self.state.times);
        }
        self.state.seen = seen;
        self.state.old_copy = old_copy;
        self.state.drafts.clear();
        if let Some(held) = old_copy.and(snapshot.old_copy.as_ref()) {
            self.state.drafts.clone_from(&held.drafts);
        }
        Ok(())
    }

    /// Gives the drafts of an old copy a commit in the local history, so that they outlast the
    /// hold. The next commit takes them out again, so they are not sent.
    fn keep_drafts(&mut self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.drafts.is_empty() {
            return Ok(());
        }
        let recorded = self.memory_at(self.state.local)?;
        let with_drafts = old_copy::with_drafts(&recorded, &snapshot.drafts);
        self.commit_if_changed(&with_drafts, "Keep the drafts of an old copy")?;
        self.commit_if_changed(&recorded, "Set aside the drafts of an old copy")
    }

    fn commit_if_changed(&mut self, memory: &Memory, subject: &str) -> Result<()> {
        let head = self.state.local;
        if head.is_none() && *memory == Memory::default() {
            return Ok(());
        }
        let tree = self.store.write_tree(&memory.whole(), head)?;
        if let Some(head) = head
            && self.store.tree_of(head)? == tree
        {
            return Ok(());
        }
        let message = message::local(subject, self.machine);
        let signers = self.signers();
        let commit = self
            .store
            .commit(tree, head.as_slice(), &message, &signers)?;
        tracing::debug!(%commit, subject, "committed to the local history");
        self.state.local = Some(commit);
        Ok(())
    }

    /// Puts the objects, the refs and the state on the disk, in that order, so that nothing there
    /// ever names what is not there. With nothing changed, it writes nothing.
    pub fn save(&mut self) -> Result<()> {
        self.save_private_patterns()?;
        self.save_guarded_text()?;
        if self.state == self.saved_state {
            return Ok(());
        }
        let key = &self.binding.key;
        self.store.flush()?;
        checkpoint("before the refs");
        if let Some(local) = self.state.local {
            self.store.set_ref(&ref_name(key, "local"), local)?;
        }
        if let Some(tip) = self.state.tip {
            self.store.set_ref(&ref_name(key, "branch"), tip)?;
        }
        checkpoint("before the state");
        self.state.save(self.machine, key, &self.lock)?;
        checkpoint("after the state");
        if self.state.swaps != self.saved_state.swaps {
            staging::keep_only(self.machine, &self.binding, &self.state.swaps);
        }
        self.saved_state = self.state.clone();
        Ok(())
    }

    /// As [`LockedReplica::save`], before a change to a remote or to another file system.
    ///
    /// A power failure can undo a plain save, along with all later renames on its file system.
    /// It would not undo those elsewhere, so this one waits until it is permanent.
    pub fn save_permanently(&mut self) -> Result<()> {
        self.save()?;
        disk::flush(&state::folder(&self.machine.store_path()))
    }

    /// Adds to the config the patterns that it has lost, and those for the new names of private
    /// files. That is done before the state is saved, after which a rename can no longer be seen.
    fn save_private_patterns(&mut self) -> Result<()> {
        let mut added = self.binding.private.clone();
        added.retain(|pattern| !self.saved_private.contains(pattern));
        if added.is_empty() {
            return Ok(());
        }
        Config::update_binding(self.machine, &self.binding.key, |binding| {
            binding.add_private(&added);
        })?;
        self.saved_private = self.binding.private.clone();
        Ok(())
    }
}

impl<'a> Deref for LockedReplica<'a> {
    type Target = Replica<'a>;

    fn deref(&self) -> &Replica<'a> {
        &self.replica
    }
}

impl DerefMut for LockedReplica<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.replica
    }
}
