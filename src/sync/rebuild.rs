//! Replaces a damaged store. The remote and the directory hold nearly all of it.

use super::locked::REFS_DEPTH;
use super::message;
use super::state::{self, SyncState};
use crate::config::{Binding, Machine};
use crate::disk::Lock;
use crate::error::Result;
use crate::git::Settings;
use crate::memory::Tree;
use crate::memory::path::is_within;
use crate::store::{FileIds, Store, upkeep};
use std::path::{Path, PathBuf};

/// Returns where the old store is now. `None` if it is sound, as when another sync has just
/// rebuilt it.
pub fn set_aside_if_damaged(machine: &Machine, bindings: &[Binding]) -> Result<Option<PathBuf>> {
    let lock = Lock::exclusive(&machine.lock_path("store"))?;
    let path = machine.store_path();
    tracing::info!("checking the whole store");
    upkeep::remove_leftovers(&path.join("refs"), REFS_DEPTH, &lock);
    let is_sound = upkeep::is_sound(&path)
        && bindings
            .iter()
            .all(|binding| read_everything(machine, binding).is_ok());
    if is_sound {
        upkeep::mark_checked(&path)?;
        return Ok(None);
    }

    let old_store = upkeep::set_aside(&path, machine.time)?;
    tracing::warn!(path = %old_store.display(), "the store was set aside");
    Store::create(&path)?;
    let store = Store::open(&path)?;
    for key in state::keys_in(&old_store)? {
        match SyncState::load_from(&old_store, &key) {
            Ok(old) => start_again(machine, &store, &old_store, old)?.save(machine, &key, &lock)?,
            // The memory then starts as on a new machine.
            Err(error) => tracing::warn!(%error, key, "a state could not be carried over"),
        }
    }
    Ok(Some(old_store))
}

/// Git checks only what a ref reaches. This reads what the state names.
fn read_everything(machine: &Machine, binding: &Binding) -> Result<()> {
    let state = SyncState::load(machine, &binding.key)?;
    let store = Store::open(&machine.store_path())?;
    for object in [state.tip, state.local, state.seen].into_iter().flatten() {
        store.read_tree(object)?;
    }
    Ok(())
}

/// The state of a memory in the new store. It has no base, as on a new machine.
fn start_again(
    machine: &Machine,
    store: &Store,
    old_store: &Path,
    old: SyncState,
) -> Result<SyncState> {
    let unsent = match unsent_meta(old_store, &old) {
        Ok(unsent) => unsent,
        Err(error) => {
            tracing::warn!(%error, "unsent changes to the policy and the archive stay behind");
            Tree::new()
        }
    };
    let tree = store.write_tree(&unsent, None)?;
    let message = message::local("Rebuild", machine);
    let signers = message::signers(&Settings::default(), machine);
    let mut state = SyncState::default();
    state.local = Some(store.commit(tree, &[], &message, &signers)?);
    state.removed_by_rewrite = old.removed_by_rewrite;
    state.team = old.team;
    state.has_evicted = old.has_evicted;
    store.flush()?;
    Ok(state)
}

/// What can still be read of the policy and the archive that no remote has.
fn unsent_meta(old_store: &Path, state: &SyncState) -> Result<Tree> {
    let Some(local) = state.local else {
        return Ok(Tree::new());
    };
    let store = Store::open(old_store)?;
    let has_remote = !state.source.is_empty();
    let published = match state.tip {
        Some(tip) if has_remote => store.list_tree(tip)?,
        _ => FileIds::new(),
    };
    let mut unsent = Tree::new();
    for (path, id) in store.list_tree(local)? {
        if !is_within(&path, ".mem") || published.get(&path) == Some(&id) {
            continue;
        }
        match store.read_blob(id) {
            Ok(content) => _ = unsent.insert(path, content),
            Err(error) => tracing::warn!(%error, %path, "a file stays behind"),
        }
    }
    Ok(unsent)
}
