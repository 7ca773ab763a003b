//! Makes a project's `global-memory/` show the global memory that serves the project, and no other.

use crate::config::{Binding, Config, Machine, wildcards};
use crate::disk;
use crate::error::{At, Result};
use crate::git::url;
use crate::hint;
use crate::memory::Layer;
use crate::store::Store;
use crate::sync::directory::Directory;
use crate::sync::state::SyncState;
use crate::sync::{self, folders, private_list};
use std::fs;
use std::path::Path;

/// Whether the folder is as it should be, so that there is nothing for [`settle`] to do.
pub fn is_settled(config: &Config, project: &Binding) -> bool {
    let Some(wanted) = config.global_for(project) else {
        let shown = project.global.as_deref();
        return shown.is_none_or(|key| config.binding(key).is_none());
    };
    let owner = folders::owner_of(&project.global_folder());
    project.global.as_ref() == Some(&wanted.key)
        && owner.is_ok_and(|key| key == project.global)
        && lacking_patterns(wanted, project).is_empty()
}

/// The private patterns of `project` that should hold for `global` too, and do not yet.
fn lacking_patterns(global: &Binding, project: &Binding) -> Vec<String> {
    let mut patterns = wildcards(&project.private);
    patterns.retain(|pattern| !global.private.contains(pattern));
    patterns
}

/// What keeps the folder of `project` from being synced as global notes, if a sync cannot mend it.
pub fn problem(machine: &Machine, config: &Config, project: &Binding) -> Option<String> {
    // One that names a global memory either shows it, or has had it unlinked on purpose.
    if !project.may_have_global() || project.global.is_some() {
        return None;
    }
    let folder = project.global_folder();
    if config.global_for(project).is_some() {
        if has_own_folder(machine, project).is_ok_and(|has| has) {
            return Some(of_own_folder(machine, project));
        }
    } else if folders::is_marked(&folder) {
        return Some(format!(
            "{} has the global notes of an earlier set-up, which nothing syncs; move those that \
             you want up into the memory, delete that folder, and run `git mem promote` on them",
            machine.show(&folder)
        ));
    }
    None
}

/// Makes private in `project` what was private among the global notes of an earlier set-up, since
/// the person is told to move those into it. Returns what they should know.
pub fn guard_notes_left(machine: &Machine, project: &Binding) -> Result<Vec<String>> {
    let folder = project.global_folder();
    let patterns = take_over_patterns(machine, project, &folder)?;
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    Ok(vec![format!(
        "{} lists private notes, so any in this project that match {} stay on this machine too",
        machine.show(&folder.join(private_list::FILE_NAME)),
        patterns.join(", ")
    )])
}

/// Gives `heir` the private patterns that were left in `folder`, and returns those that it lacked.
fn take_over_patterns(machine: &Machine, heir: &Binding, folder: &Path) -> Result<Vec<String>> {
    let mut patterns = private_list::read(folder)?;
    patterns.retain(|pattern| !heir.private.contains(pattern));
    if !patterns.is_empty() {
        Config::update_binding(machine, &heir.key, |saved| saved.add_private(&patterns))?;
    }
    Ok(patterns)
}

/// Takes a global memory that no longer serves the project out of its folder, and gives the folder
/// to the one that does. The next sync there fills it. Returns what the person should know.
pub fn settle(machine: &Machine, key: &str) -> Result<Vec<String>> {
    let _alone = disk::Lock::exclusive(&machine.lock_path("global"))?;
    take_local_memory_along(machine, key)?;
    let config = Config::load(machine)?;
    let Some(project) = config.binding(key) else {
        return Ok(Vec::new());
    };
    let mut advice = Vec::new();
    if let Some(old) = project.global.as_deref().and_then(|it| config.binding(it))
        && !old.serves(project)
    {
        advice.push(of_notes_left(machine, old, project));
        advice.extend(withdraw(machine, old, project)?);
    }
    if let Some(wanted) = config.global_for(project) {
        if project.global.is_none() && has_own_folder(machine, project)? {
            advice.push(of_own_folder(machine, project));
            return Ok(advice);
        }
        advice.extend(share_patterns(machine, wanted, project)?);
        advice.extend(show(machine, wanted, project)?);
    }
    Ok(advice)
}

/// A global memory that had no remote goes where all of its projects have gone.
fn take_local_memory_along(machine: &Machine, key: &str) -> Result<()> {
    Config::update(machine, |config| {
        let Some(project) = config.binding(key).cloned() else {
            return Ok(());
        };
        let Some(shown) = project.global.as_deref().and_then(|it| config.binding(it)) else {
            return Ok(());
        };
        if shown.remote.is_some() || config.global_for(&project).is_some() {
            return Ok(());
        }
        let moved = Binding {
            remote: project.dedicated_remote().map(str::to_owned),
            ..shown.clone()
        };
        let projects = config.projects_showing(&moved.key);
        if projects.iter().all(|project| moved.serves(project)) {
            config.binding_mut(&moved.key)?.remote = moved.remote;
        }
        Ok(())
    })
}

/// Whether the project's own memory has notes in a folder of that name.
fn has_own_folder(machine: &Machine, project: &Binding) -> Result<bool> {
    let folder = project.global_folder();
    if folders::is_marked(&folder) {
        return Ok(false);
    }
    let is_in_folder = |path: &str| Layer::global().inside(path).is_some();
    if let Some(head) = SyncState::load(machine, &project.key)?.local {
        let files = Store::open(&machine.store_path())?.list_tree(head)?;
        if files.keys().any(|path| is_in_folder(path)) {
            return Ok(true);
        }
    }
    if folder.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
        return Ok(true);
    }
    Ok(!Directory::read(&Binding::loose(&folder))?.files.is_empty())
}

/// Returns a sentence on the patterns that `global` has gained, if it has.
fn share_patterns(
    machine: &Machine,
    global: &Binding,
    project: &Binding,
) -> Result<Option<String>> {
    let patterns = lacking_patterns(global, project);
    if patterns.is_empty() {
        return Ok(None);
    }
    Config::update_binding(machine, &global.key, |global| {
        global.private.extend(lacking_patterns(global, project));
    })?;
    Ok(Some(format!(
        "what is private in {} holds for global notes too, so those that match {} stay on this machine",
        machine.show(&project.root),
        patterns.join(", ")
    )))
}

/// Returns what the person should know.
fn show(machine: &Machine, global: &Binding, project: &Binding) -> Result<Option<String>> {
    let folder = project.global_folder();
    let is_anothers = match folders::owner_of(&folder)? {
        Some(owner) => owner != global.key,
        // An unlinked memory has left its files, and they have lost their mark.
        None => project.global.as_ref().is_some_and(|it| *it != global.key),
    };
    let mut advice = None;
    if is_anothers {
        // The person is told to copy notes back, and may copy private ones.
        take_over_patterns(machine, global, &folder)?;
        advice = set_aside(machine, &folder)?;
    }
    folders::mark(&global.in_folder_of(project))?;
    set_shown(machine, project, Some(&global.key))?;
    Ok(advice)
}

/// Its edits go with the memory. What a sync would not take stays, out of the agent's way.
fn withdraw(machine: &Machine, global: &Binding, project: &Binding) -> Result<Option<String>> {
    let shown = global.in_folder_of(project);
    if folders::owner_of(&shown.dir)?.is_none_or(|owner| owner == global.key) {
        sync::last_snapshot(machine, &shown)?;
        // From here on, a file that the folder lacks is no deletion.
        sync::update_state(machine, &global.key, |state, _| {
            state.forget_folder(&shown.dir, &global.dir);
            Ok(())
        })?;
        sync::discard_staged(machine, &shown)?;
        for path in Directory::read(&shown)?.files.keys() {
            disk::remove_if_present(&shown.dir.join(path.as_str()))?;
        }
        if disk::list_folder(&shown.dir)?.len() == 1 {
            folders::unmark(&shown.dir)?;
        }
    }
    let advice = set_aside(machine, &shown.dir)?;
    set_shown(machine, project, None)?;
    Ok(advice)
}

/// Removes an empty folder, and gives any other a hidden name, under which nothing syncs it.
/// Returns a sentence that says where it is then.
fn set_aside(machine: &Machine, folder: &Path) -> Result<Option<String>> {
    if disk::list_folder(folder)?.is_empty() {
        disk::remove_dir_if_present(folder)?;
        return Ok(None);
    }
    let name = disk::file_name(folder);
    let mut places = (1..).map(|number| folder.with_file_name(format!(".{name}-left-{number}")));
    let free = places.find(|place| place.symlink_metadata().is_err());
    let place = free.expect("some number is free");
    fs::rename(folder, &place).at(folder)?;
    Ok(Some(format!(
        "what {name}/ held belongs to another global memory, and is now in {}, which nothing \
         syncs; copy back any note that you want",
        machine.show(&place)
    )))
}

fn set_shown(machine: &Machine, project: &Binding, key: Option<&str>) -> Result<()> {
    Config::update_binding(machine, &project.key, |project| {
        project.global = key.map(str::to_owned);
    })?;
    Ok(())
}

fn of_notes_left(machine: &Machine, old: &Binding, project: &Binding) -> String {
    let place = match &old.remote {
        Some(remote) => url::redact(remote),
        None => "this machine".to_owned(),
    };
    format!(
        "the global notes that {} had stay on {place}, and have left its folder; \
         `{}` shows them",
        machine.show(&project.root),
        hint::command("list", Some(&old.dir))
    )
}

pub fn of_own_folder(machine: &Machine, project: &Binding) -> String {
    format!(
        "{} is part of this project's own memory, so the global notes cannot appear there; \
         give it another name, and run `git mem sync`",
        machine.show(&project.global_folder())
    )
}
