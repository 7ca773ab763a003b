//! Drops from the store what a purge, or an unlinked memory, has left behind.

use super::delivery;
use super::guard;
use super::locked::{LockedReplica, enter_store};
use super::reads;
use super::report::Report;
use super::rest::Rest;
use super::staging::discard_staged;
use super::state::{self, SyncState, ref_name};
use super::update_state;
use crate::config::{Binding, Config, Machine};
use crate::disk::{self, Lock};
use crate::error::Result;
use crate::git::Settings;
use crate::log;
use crate::store::{Store, upkeep};
use std::path::Path;

/// Refs that protect what only a state file names, while unreachable objects are dropped.
const KEPT_REFS: &str = "refs/kept/";

/// Under a team's refs: what was last fetched of each proposal, and what was last built for it.
pub const PROPOSAL_REFS: [&str; 2] = ["proposed/", "proposal/"];

/// Drops the old versions of a purged entry, if the state says that there may be some. It waits for
/// all syncs to end.
pub fn finish_purge(machine: &Machine, binding: &Binding) -> Result<()> {
    if !SyncState::load(machine, &binding.key)?.has_purge_leftovers {
        return Ok(());
    }
    let folders = Config::load(machine)?.folders_of(binding);
    // One directory can have a write that the others must then be given.
    let passes = if binding.is_global() { 2 } else { 1 };
    for _ in 0..passes {
        for folder in &folders {
            discard_replaced_files(machine, folder)?;
        }
    }
    update_state(machine, &binding.key, |state, _| {
        let is_in_use = |dir: &Path| folders.iter().any(|folder| folder.dir == dir);
        state.other_folders.retain(|dir, _| is_in_use(dir));
        Ok(())
    })?;
    reads::forget_missing(machine, binding)?;
    drop_unreachable(machine)?;
    update_state(machine, &binding.key, |state, _| {
        state.has_purge_leftovers = false;
        Ok(())
    })
}

/// As [`finish_purge`], but while the store is in use it leaves that to a later sync.
pub(super) fn finish_purge_if_alone(machine: &Machine, binding: &Binding) -> Result<()> {
    if Lock::if_free(&machine.lock_path("store"))?.is_none() {
        tracing::debug!("the store is in use, so what was purged is dropped later");
        return Ok(());
    }
    finish_purge(machine, binding)
}

/// The slots hold what was swapped out of the directory, the entry included.
fn discard_replaced_files(machine: &Machine, binding: &Binding) -> Result<()> {
    let _store_lock = enter_store(machine)?;
    let lock = Lock::exclusive(&machine.lock_path(&binding.key))?;
    let settings = Settings::start_reading(&binding.root)?;
    let mut replica = LockedReplica::open(machine, binding, lock, settings)?;
    // This takes in whatever a writer has put in a slot.
    delivery::catch_up(&mut replica, &mut Report::new(binding))?;
    replica.state.swaps.clear();
    // A proposal that was made before the purge has the old history.
    for kind in PROPOSAL_REFS {
        replica.store.delete_refs(&ref_name(&binding.key, kind))?;
    }
    replica.save()?;
    discard_staged(machine, binding)
}

/// Takes a memory's refs and state out of the store. [`drop_unreachable`] then drops its objects.
/// What the gate knows stays, since the directory still has that text.
pub fn forget(machine: &Machine, key: &str) -> Result<()> {
    let _store_lock = enter_store(machine)?;
    let _lock = Lock::exclusive(&machine.lock_path(key))?;
    let store = machine.store_path();
    for file in disk::list_folder(&state::folder(&store))? {
        let is_own = disk::file_name(&file).starts_with(&format!("{key}."));
        if is_own && file != guard::file_of(machine, key) {
            disk::remove_if_present(&file)?;
        }
    }
    Store::open(&store)?.delete_refs(&ref_name(key, ""))
}

/// Drops every object that no memory needs. It waits for all syncs to end.
pub fn drop_unreachable(machine: &Machine) -> Result<()> {
    let lock = Lock::exclusive(&machine.lock_path("store"))?;
    let path = machine.store_path();
    upkeep::remove_stale_locks(&path, &lock)?;
    upkeep::mend_refs(&path, KEPT_REFS, &lock)?;
    let store = Store::open(&path)?;
    store.delete_refs(KEPT_REFS)?;
    Rest::forget_all(machine)?;
    for key in state::keys_in(&path)? {
        delete_stray_fetches(&store, &key)?;
        super::usage::forget(machine, &key)?;
        for object in SyncState::load(machine, &key)?.objects() {
            store.keep_if_present(&format!("{KEPT_REFS}{object}"), object)?;
        }
    }
    // Windows cannot delete a pack that is open.
    drop(store);
    upkeep::drop_unreachable(&path, &lock)?;
    Store::open(&path)?.delete_refs(KEPT_REFS)?;
    // Much of a text can be guessed from its vectors.
    disk::remove_dir_if_present(&machine.vectors_path())?;
    log::clear(machine)
}

/// A fetch also brings the branches whose names only start like ours.
fn delete_stray_fetches(store: &Store, key: &str) -> Result<()> {
    let fetched = ref_name(key, "fetched");
    for (name, _) in store.refs_under(&fetched)? {
        if name != fetched {
            store.delete_refs(&name)?;
        }
    }
    Ok(())
}
