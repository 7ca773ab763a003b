//! Takes bindings out of the config. No note of theirs is changed, and no remote is touched.

use super::{bind, stored};
use crate::check::SIDE_ARCHIVE;
use crate::config::{Binding, BindingKind, Config, Machine, Unlinked};
use crate::error::Result;
use crate::memory::archive;
use crate::merge::changes::Action;
use crate::sync::rescue::Rescued;
use crate::sync::{self, View, private_list, state};
use serde::Serialize;
use std::collections::HashSet;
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
    /// The files that a purge left in them, since only the store had their text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<PathBuf>,
}

/// Unlinks `bindings`. `after_each` hears of each in turn, since a later step may fail.
pub fn unlink(
    machine: &Machine,
    bindings: &[Binding],
    history: StoredHistory,
    after_each: &dyn Fn(&Binding, &Rescued),
) -> Result<UnlinkReport> {
    let global_folders = Config::update(machine, |config| {
        let mut folders = Vec::new();
        for binding in bindings {
            folders.extend(config.global_in(binding));
            if binding.is_global() {
                folders.extend(config.folders_of(binding));
            }
        }
        let (globals, others): (Vec<_>, Vec<_>) = bindings.iter().partition(|it| it.is_global());
        for binding in others.into_iter().chain(globals) {
            mark_unlinked(config, binding);
        }
        Ok(folders)
    })?;
    for folder in &global_folders {
        sync::archive_folder::withdraw(machine, folder);
        private_list::leave(folder)?;
    }
    super::guests::follow_projects(machine, None);
    let mut kept = Vec::new();
    for binding in bindings {
        tracing::debug!(key = binding.key, ?history, "unlinking");
        sync::archive_folder::withdraw(machine, binding);
        let mut rescued = Rescued::default();
        match history {
            StoredHistory::Purge => {
                rescued = stored::rescue_text(machine, binding)?;
                stored::forget_history(machine, binding)?;
            }
            StoredHistory::Keep if binding.remote.is_some() => {
                stored::pause(machine, binding)?;
            }
            StoredHistory::Keep => {}
        }
        private_list::leave(binding)?;
        kept.extend(rescued.paths().map(|path| binding.dir.join(path)));
        after_each(binding, &rescued);
    }
    if let StoredHistory::Purge = history {
        stored::drop_unreachable(machine)?;
    }
    let unlinked = bindings.iter().map(|it| it.dir.clone()).collect();
    Ok(UnlinkReport { unlinked, kept })
}

/// The files with changes that no other machine can have. What `restore --all` has taken out of the
/// archive is not among them, since the branch still has that in its own.
pub fn unsent_work(machine: &Machine, binding: &Binding) -> Result<Vec<String>> {
    let view = View::open(machine, binding)?;
    let local = view.local();
    let restored = archive::records_not_in(&view.published()?.meta, &local.meta);
    let mut restored_files = HashSet::new();
    for record in &restored {
        restored_files.extend(record.files.iter().map(|(_, file)| file.id()));
    }
    let mut paths = Vec::new();
    for change in view.preview()?.report.unsent {
        let file = local.files.get(change.path.as_str());
        let is_restored = file.is_some_and(|file| restored_files.contains(&file.id()));
        let takes_lines = local.policy().index == change.path || change.path == SIDE_ARCHIVE;
        let has_restored_lines = takes_lines && !restored.is_empty();
        if !is_restored && !has_restored_lines && change.action != Action::Restored {
            paths.push(change.path);
        }
    }
    Ok(paths)
}

/// Takes out the default remotes, so that no hook binds a project again. Returns the bindings that
/// there are by then.
pub fn forget_defaults(machine: &Machine) -> Result<Vec<Binding>> {
    Config::update(machine, |config| {
        config.defaults.clear();
        Ok(config.bindings.clone())
    })
}

/// A binding for each directory that was unlinked, and whose archive only the store has.
pub fn with_stored_archives(machine: &Machine, config: &Config) -> Result<Vec<Binding>> {
    let mut bindings = Vec::new();
    for key in state::keys_in(&machine.store_path())? {
        let mut marks = config.unlinked.iter();
        let Some(unlinked) = marks.find(|it| bind::is_key_of(&key, &it.dir)) else {
            continue;
        };
        if !archive::records(&sync::stored_meta(machine, &key)?.meta).is_empty() {
            bindings.push(Binding {
                key,
                kind: BindingKind::Folder,
                project: machine.show(&unlinked.dir),
                root: unlinked.dir.clone(),
                private: unlinked.private.clone(),
                ..Binding::loose(&unlinked.dir)
            });
        }
    }
    Ok(bindings)
}

/// Replaces the binding by a mark, which keeps default remotes from taking the directory again.
fn mark_unlinked(config: &mut Config, binding: &Binding) {
    // A global memory may have been named by the folder of a project.
    let binding = &config.binding(&binding.key).unwrap_or(binding).clone();
    config.bindings.retain(|other| other.key != binding.key);
    config.unlinked.retain(|old| old.dir != binding.dir);
    // A global memory comes with its projects, so with none left it needs no mark to stay away.
    if binding.is_global() && config.projects_showing(&binding.key).is_empty() {
        return;
    }
    config.unlinked.push(Unlinked {
        dir: binding.dir.clone(),
        private: binding.private.clone(),
    });
}
