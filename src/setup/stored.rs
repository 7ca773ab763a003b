//! What setting up needs of this machine's store, and of the state that a sync keeps there.

use crate::caps::archive_pointer;
use crate::config::{Binding, Config, Machine};
use crate::disk::real_path;
use crate::error::Result;
use crate::git::{GitRemote, Settings};
use crate::memory::{MemoryPath, Tree};
use crate::staleness;
use crate::store::{Store, upkeep};
use crate::sync::directory::Directory;
use crate::sync::rescue::{self, Rescued};
use crate::sync::state::SyncState;
use crate::sync::{self, View, left_behind, rewrite};
use std::path::Path;

/// The branches of a remote. Git may ask the person to log in.
pub fn branches_of(machine: &Machine, address: &str, settings: &Settings) -> Result<Vec<String>> {
    let remote = GitRemote::new(&machine.store_path(), address, settings, false);
    list_branches(machine, &remote)
}

/// The branches of a remote, when no one is there to answer a prompt.
pub fn branches_unattended(
    machine: &Machine,
    address: &str,
    settings: &Settings,
) -> Result<Vec<String>> {
    let remote = GitRemote::new(&machine.store_path(), address, settings, true);
    list_branches(machine, &remote)
}

fn list_branches(machine: &Machine, remote: &GitRemote) -> Result<Vec<String>> {
    // Git runs in the store, so that has to exist, and stay until git is done.
    let _store_lock = sync::enter_store(machine)?;
    Ok(remote.branches()?)
}

/// If it is, the next sync repairs it, even one that would not meet the damage.
pub(super) fn is_damaged(machine: &Machine) -> bool {
    let path = machine.store_path();
    if !path.exists() || upkeep::is_sound(&path) {
        return false;
    }
    upkeep::ask_for_check(&path);
    true
}

/// Fails if the binding's directory or history cannot be read.
pub(super) fn require_readable(machine: &Machine, binding: &Binding) -> Result<()> {
    View::open(machine, binding)?;
    Ok(())
}

/// How much a directory has of the files that a binding last saw in its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Likeness {
    /// It has them all, and at least half are unchanged.
    Whole,
    /// At least half are there unchanged, but some are missing.
    Partial,
    Unrelated,
}

pub(super) fn likeness(machine: &Machine, binding: &Binding, dir: &Path) -> Result<Likeness> {
    let state = SyncState::load(machine, &binding.key)?;
    let Some(seen) = state.seen.or(state.local) else {
        return Ok(Likeness::Unrelated);
    };
    let mut files = Store::open(&machine.store_path())?.list_tree(seen)?;
    files.retain(|path, _| binding.covers(path));
    let elsewhere = Binding {
        dir: dir.to_owned(),
        ..binding.clone()
    };
    let found = Directory::read(&elsewhere)?.files;
    let mut unchanged = 0;
    let mut missing = 0;
    for (path, id) in &files {
        match found.get(path) {
            Some(content) if archive_pointer::without(content).id() == *id => unchanged += 1,
            Some(_) => {}
            None => missing += 1,
        }
    }
    if unchanged == 0 || unchanged * 2 < files.len() {
        return Ok(Likeness::Unrelated);
    }
    if missing > 0 {
        return Ok(Likeness::Partial);
    }
    Ok(Likeness::Whole)
}

/// Saves what is in the binding's directory, before the binding moves to `new_dir`.
pub(super) fn leave_directory(machine: &Machine, binding: &Binding, new_dir: &Path) -> Result<()> {
    // Through a symlink, the new directory would be read as an edit of the old one.
    if real_path(&binding.dir) != new_dir {
        sync::last_snapshot(machine, binding)?;
        left_behind::record(machine, binding)?;
        if let Some(global) = Config::load(machine)?.global_in(binding) {
            sync::last_snapshot(machine, &global)?;
        }
    }
    for key in binding.keys_with_teams() {
        let left_there = left_behind::tree_in(machine, &key, new_dir)?;
        sync::update_state(machine, &key, |state, store| {
            state.swaps.clear();
            state.seen = match left_there {
                Some(tree) => Some(tree),
                // The new directory starts from nothing, so a file that it lacks is no deletion.
                None => Some(store.write_tree(&Tree::new(), None)?),
            };
            Ok(())
        })?;
    }
    left_behind::forget(machine, &binding.key, new_dir)
}

/// Puts aside where the binding's branch stood on the remote, and keeps its history.
pub(super) fn pause(machine: &Machine, binding: &Binding) -> Result<()> {
    sync::update_state(machine, &binding.key, |state, _| {
        state.pause();
        Ok(())
    })
}

/// Writes to the binding's directory the text that `forget_history` would destroy.
pub(super) fn rescue_text(machine: &Machine, binding: &Binding) -> Result<Rescued> {
    // This waits for a sync that is running, which may yet move something to the archive.
    sync::update_state(machine, &binding.key, |_, _| Ok(()))?;
    let state = SyncState::load(machine, &binding.key)?;
    if state.local.is_none() {
        return Ok(Rescued::default());
    }
    let mut rescued = rescue::everything(&View::open(machine, binding)?)?;
    for (layer, source) in state.teams.followed() {
        let team = View::open(machine, &binding.of_team(&layer, source))?;
        for path in rescue::undelivered(&team)? {
            rescued
                .missing
                .push(MemoryPath::sanitised(&layer.path_of(&path)));
        }
    }
    Ok(rescued)
}

/// Forgets all about the binding and its team memory. `drop_unreachable` then frees the objects.
pub(super) fn forget_history(machine: &Machine, binding: &Binding) -> Result<()> {
    for key in binding.keys_with_teams() {
        rewrite::forget(machine, &key)?;
        let memory = Binding {
            key,
            ..binding.clone()
        };
        sync::discard_staged(machine, &memory)?;
    }
    staleness::forget(machine, &binding.root)
}

/// Deletes the objects that no history needs any more.
pub(super) fn drop_unreachable(machine: &Machine) -> Result<()> {
    rewrite::drop_unreachable(machine)
}

/// The binding that has moved out of `dir`, and whose notes are still there.
pub(super) fn former_owner<'a>(
    machine: &Machine,
    bindings: &'a [Binding],
    dir: &Path,
) -> Result<Option<&'a Binding>> {
    for binding in bindings {
        if binding.dir != dir && left_behind::tree_in(machine, &binding.key, dir)?.is_some() {
            return Ok(Some(binding));
        }
    }
    Ok(None)
}
