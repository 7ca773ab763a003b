//! Replaces a damaged store. The remote and the directory hold nearly all of it.

use super::message;
use super::state::State;
use crate::config::{Binding, Machine};
use crate::disk::Lock;
use crate::error::Result;
use crate::memory::{Blob, Id, Tree};
use crate::store::{Store, upkeep};
use std::path::{Path, PathBuf};

/// Returns where the old store is now. `None` if it is sound, as when another sync has just rebuilt it.
pub fn set_aside_if_damaged(machine: &Machine, bindings: &[Binding]) -> Result<Option<PathBuf>> {
    let (lock, path) = (
        Lock::exclusive(&machine.lock_path("store"))?,
        machine.store_path(),
    );
    let is_whole = |binding: &Binding| {
        let (state, store) = (State::load(machine, &binding.key)?, Store::open(&path)?);
        [state.tip, state.local, state.seen]
            .into_iter()
            .flatten()
            .try_for_each(|object| {
                store
                    .read_tree(object)?
                    .values()
                    .for_each(|blob| _ = blob.bytes());
                store.verify_reads()
            })
    };
    if upkeep::is_sound(&path) && bindings.iter().all(|binding| is_whole(binding).is_ok()) {
        return Ok(None);
    }
    let aside = upkeep::set_aside(&path, machine.time)?;
    Store::create(&path)?;
    let store = Store::open(&path)?;
    for key in State::keys(&aside) {
        let Ok(old) = State::load_from(&aside, &key) else {
            continue;
        };
        let tree = store.write_tree(&unsent_meta(&aside, &old), None)?;
        let local = store.commit(
            tree,
            &[],
            &message::local("Rebuild", machine),
            &message::signers(&Default::default(), machine),
        )?;
        store.flush()?;
        let state = State {
            local: Some(local),
            removed_by_rewrite: old.removed_by_rewrite,
            team: old.team,
            has_evicted: old.has_evicted,
            ..State::default()
        };
        state.save(machine, &key, &lock)?;
    }
    Ok(Some(aside))
}

/// What can still be read of the policy and the archive that no remote has.
fn unsent_meta(old_store: &Path, state: &State) -> Tree {
    let Ok(store) = Store::open(old_store) else {
        return Tree::new();
    };
    let read = |commit: Option<Id>| commit.and_then(|commit| store.read_tree(commit).ok());
    let published = if state.source.is_empty() || state.tip.is_none() {
        Some(Tree::new())
    } else {
        read(state.tip)
    };
    let (Some(local), Some(published)) = (read(state.local), published) else {
        return Tree::new();
    };
    let unsent = local
        .into_iter()
        .filter(|(path, blob)| path.starts_with(".mem/") && published.get(path) != Some(blob));
    unsent
        .map(|(path, blob)| (path, blob.id(), Blob::new(blob.bytes())))
        .filter(|(_, id, copy)| copy.id() == *id)
        .map(|(path, _, copy)| (path, copy))
        .collect()
}
