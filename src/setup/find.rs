//! Finds the bindings of the folder that a command runs in.

use super::relocate;
use crate::config::{Binding, BindingKind, Config, Machine};
use crate::error::Result;
use crate::git::project::{Project, checkout_of};
use std::path::{Path, PathBuf};
use tracing::debug;

/// The bindings of `folder`, as far as the paths in the config show. It is fast enough for a hook.
///
/// A binding whose directory holds `folder` comes first, and then the main one.
pub fn by_path(machine: &Machine, config: &Config, folder: &Path) -> Vec<Binding> {
    let checkout = checkout_of(folder);
    let mut found = Vec::new();
    for binding in &config.bindings {
        if holds_folder(binding, folder) {
            debug!(key = binding.key, "matched: its directory holds the folder");
            found.push(binding.clone());
        } else if is_of_checkout(machine, binding, checkout, folder) {
            debug!(key = binding.key, "matched: it belongs to the checkout");
            found.push(binding.clone());
        }
    }
    if found.is_empty() {
        debug!(?folder, ?checkout, "no binding matches by path");
    }
    found.sort_by_key(|binding| (!holds_folder(binding, folder), !binding.is_main()));
    found
}

/// The directory of instruction files is a whole checkout or config directory, so it does not count.
fn holds_folder(binding: &Binding, folder: &Path) -> bool {
    binding.kind != BindingKind::Instructions && folder.starts_with(&binding.dir)
}

fn is_of_checkout(machine: &Machine, binding: &Binding, checkout: &Path, folder: &Path) -> bool {
    let is_known_worktree = binding.worktrees.iter().any(|known| known == checkout);
    if binding.root != checkout && !is_known_worktree {
        return false;
    }
    if binding.kind != BindingKind::Project {
        return true;
    }
    // A setting or another config directory may have sent the agent elsewhere since.
    let is_in_use = [folder, checkout]
        .iter()
        .any(|start| machine.agent.locate(&binding.root, start).dir == binding.dir);
    if !is_in_use {
        debug!(key = binding.key, dir = ?binding.dir, "skipped: the agent uses another directory");
    }
    is_in_use
}

/// Whether `folder` may be a new worktree of a bound project, or a bound project that has moved.
pub fn could_be_known(config: &Config, folder: &Path) -> bool {
    if config.bindings.is_empty() {
        return false;
    }
    let is_worktree = checkout_of(folder).join(".git").is_file();
    is_worktree || config.bindings.iter().any(|binding| !binding.root.exists())
}

/// As `by_path`, but it also asks git about a new worktree or a project that has moved,
/// and writes what it learns to the config.
pub fn bindings(machine: &Machine, config: &Config, folder: &Path) -> Result<Vec<Binding>> {
    let found = by_path(machine, config, folder);
    if found.iter().any(Binding::is_main) || !could_be_known(config, folder) {
        return Ok(found);
    }
    let checkout = checkout_of(folder);
    let project = Project::discover(folder)?;
    if let Some(old) = relocate::binding_before_move(config, &project) {
        relocate::follow_move(machine, old, &project.root, checkout)?;
    }
    let config = Config::update(machine, |config| {
        remember_worktree(config, &project.root, checkout);
        Ok(config.clone())
    })?;
    Ok(by_path(machine, &config, folder))
}

/// Adds `checkout` to the worktrees of the project at `root`, and drops those that are gone.
fn remember_worktree(config: &mut Config, root: &Path, checkout: &Path) {
    if checkout == root {
        return;
    }
    for binding in &mut config.bindings {
        if binding.root == root {
            debug!(key = binding.key, ?checkout, "remembering a worktree");
            let worktrees = &mut binding.worktrees;
            worktrees.retain(|known| known.exists() && known != checkout);
            worktrees.push(checkout.to_owned());
        }
    }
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

/// The directory of the first of `bindings`, or else the one that the agent would use in `cwd`.
pub fn memory_dir(machine: &Machine, bindings: &[Binding], cwd: &Path) -> Result<PathBuf> {
    if let Some(binding) = bindings.first() {
        return Ok(binding.dir.clone());
    }
    let project = Project::discover(cwd)?;
    Ok(machine.agent.locate(&project.root, cwd).dir)
}
