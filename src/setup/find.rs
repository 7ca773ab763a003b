//! Finds the bindings of the folder that a command runs in.

use crate::config::{Binding, BindingKind, Config, Machine};
use crate::error::Result;
use crate::git::project::{Project, checkout_of};
use crate::memory::Tree;
use crate::sync;
use std::path::Path;

/// The bindings of `folder` that the config's paths give, the main one first. It starts no process.
pub fn by_path(machine: &Machine, config: &Config, folder: &Path) -> Vec<Binding> {
    let checkout = checkout_of(folder);
    let holds_folder = |binding: &Binding| {
        binding.kind != BindingKind::Instructions && folder.starts_with(&binding.dir)
    };
    let is_of_project = |binding: &Binding| {
        (binding.root == checkout
            || binding
                .worktrees
                .iter()
                .any(|worktree| worktree == checkout))
            && (binding.kind != BindingKind::Project
                || [folder, checkout]
                    .iter()
                    .any(|start| machine.agent.locate(&binding.root, start).dir == binding.dir))
    };
    let mut found: Vec<Binding> = config
        .bindings
        .iter()
        .filter(|binding| holds_folder(binding) || is_of_project(binding))
        .cloned()
        .collect();
    found.sort_by_key(|binding| (!holds_folder(binding), !binding.is_main()));
    found
}

/// Whether `folder` may be a new worktree of a bound project, or one that has moved.
pub fn could_be_known(config: &Config, folder: &Path) -> bool {
    let is_worktree = checkout_of(folder).join(".git").is_file();
    config
        .bindings
        .iter()
        .any(|binding| is_worktree || !binding.root.exists())
}

/// As `by_path`, but it also recognises a new worktree, and a project that has moved.
pub fn bindings(machine: &Machine, config: &Config, folder: &Path) -> Result<Vec<Binding>> {
    let found = by_path(machine, config, folder);
    let checkout = checkout_of(folder);
    if found.iter().any(Binding::is_main) || !could_be_known(config, folder) {
        return Ok(found);
    }
    let project = Project::discover(folder)?;
    if let Some(old) = former_self(config, &project) {
        relocate(machine, old, &project.root, checkout)?;
    }
    let config = Config::update(machine, |config| {
        for binding in config
            .bindings
            .iter_mut()
            .filter(|binding| binding.root == project.root && binding.root != checkout)
        {
            binding
                .worktrees
                .retain(|worktree| worktree.exists() && worktree != checkout);
            binding.worktrees.push(checkout.to_owned());
        }
        Ok(config.clone())
    })?;
    Ok(by_path(machine, &config, folder))
}

/// The binding of this project under a path that is gone.
fn former_self<'a>(config: &'a Config, project: &Project) -> Option<&'a Binding> {
    let orphans: Vec<&Binding> = config
        .bindings
        .iter()
        .filter(|binding| binding.is_main() && !binding.root.exists())
        .collect();
    if orphans.is_empty()
        || config
            .bindings
            .iter()
            .any(|binding| binding.is_main() && binding.root == project.root)
    {
        return None;
    }
    let (origin, root_commit) = (project.origin(), project.root_commit());
    let same_origin = orphans
        .iter()
        .find(|old| origin.is_some() && old.origin == origin);
    // Projects made from one template share a first commit, so that counts only where origins do not differ.
    let same_history = || {
        orphans.iter().find(|old| {
            root_commit.is_some()
                && old.root_commit == root_commit
                && (old.origin.is_none() || origin.is_none())
        })
    };
    same_origin.or_else(same_history).copied()
}

/// Points all bindings of a project at its new path. The old memory directory is left as it is.
pub fn relocate(machine: &Machine, old: &Binding, root: &Path, checkout: &Path) -> Result<()> {
    let location = machine.agent.locate(root, checkout);
    let config = Config::load(machine)?;
    for binding in config
        .bindings
        .iter()
        .filter(|binding| binding.root == old.root)
    {
        let dir = match binding.dir.strip_prefix(&old.root) {
            Ok(inside) => root.join(inside).components().collect(),
            Err(_) if binding.kind == BindingKind::Project && location.dir != binding.dir => {
                super::bind::require_consent(&location)?;
                super::bind::require_free(&config, &location.dir, root)?;
                sync::snapshot(machine, binding)?;
                // What the agent has written at the new path descends from nothing.
                for key in [binding.key.clone(), binding.team_key()] {
                    sync::update_state(machine, &key, |state, store| {
                        state.swaps.clear();
                        store
                            .write_tree(&Tree::new(), None)
                            .map(|empty| state.seen = Some(empty))
                    })?;
                }
                location.dir.clone()
            }
            Err(_) => binding.dir.clone(),
        };
        Config::update_binding(machine, &binding.key, |binding| {
            (binding.root, binding.dir) = (root.to_owned(), dir)
        })?;
    }
    Ok(())
}

/// The user's own memories, which belong to no project.
pub fn of_user(machine: &Machine, config: &Config) -> Vec<Binding> {
    config
        .bindings
        .iter()
        .filter(|binding| !binding.is_main() && binding.root == machine.agent.config_dir)
        .cloned()
        .collect()
}
