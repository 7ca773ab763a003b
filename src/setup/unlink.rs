//! Takes bindings out of the config. Their directories and their remotes are not touched.

use super::stored;
use crate::config::{Binding, Config, Machine, Unlinked};
use crate::error::Result;
use serde::Serialize;
use std::path::PathBuf;

/// What to do with the history that the store has of an unlinked memory.
#[derive(Clone, Copy, Debug)]
pub enum StoredHistory {
    Keep,
    Purge,
}

/// The directories that are no longer synced.
#[derive(Serialize)]
pub struct UnlinkReport {
    pub unlinked: Vec<PathBuf>,
}

/// Unlinks `bindings`. `after_each` hears of each in turn, since a later step may fail.
pub fn unlink(
    machine: &Machine,
    bindings: &[Binding],
    history: StoredHistory,
    after_each: &dyn Fn(&Binding),
) -> Result<UnlinkReport> {
    Config::update(machine, |config| {
        for binding in bindings {
            mark_unlinked(config, binding);
        }
        Ok(())
    })?;
    for binding in bindings {
        tracing::debug!(key = binding.key, ?history, "unlinking");
        match history {
            StoredHistory::Purge => stored::forget_history(machine, binding)?,
            StoredHistory::Keep if binding.remote.is_some() => {
                stored::forget_branch(machine, binding)?;
            }
            StoredHistory::Keep => {}
        }
        after_each(binding);
    }
    if let StoredHistory::Purge = history {
        stored::drop_unreachable(machine)?;
    }
    let unlinked = bindings.iter().map(|it| it.dir.clone()).collect();
    Ok(UnlinkReport { unlinked })
}

/// Replaces the binding by a mark, which keeps default remotes from taking the directory again.
fn mark_unlinked(config: &mut Config, binding: &Binding) {
    config.bindings.retain(|other| other.key != binding.key);
    config.unlinked.retain(|old| old.dir != binding.dir);
    config.unlinked.push(Unlinked {
        dir: binding.dir.clone(),
        private: binding.private.clone(),
    });
}
