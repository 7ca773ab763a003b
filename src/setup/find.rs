//! Finds the bindings of the folder that a command runs in.

use super::relocate;
use crate::config::{Binding, BindingKind, Config, Machine};
use crate::error::Result;
use crate::git::project::{Project, checkout_of};
use std::path::{Path, PathBuf};
use tracing::debug;

/// How a binding is related to a folder.
#[derive(Clone, Copy, Debug, PartialEq)]
enum PathMatch {
    /// The folder is inside the binding's directory.
    HoldsFolder,
    /// The folder is inside the binding's checkout, or a known worktree of it.
    SameCheckout,
    /// As `SameCheckout`, but a setting or another config directory sends the agent elsewhere.
    AgentUsesOtherDir,
    Unrelated,
}

/// The bindings of `folder`, as far as the paths in the config show.
/// Every hook calls it, so it does not log.
///
/// A binding whose directory holds `folder` comes first, and then the main one.
pub fn by_path(machine: &Machine, config: &Config, folder: &Path) -> Vec<Binding> {
    let checkout = checkout_of(folder);
    let mut found = Vec::new();
    for binding in &config.bindings {
        match path_match(machine, binding, checkout, folder) {
            PathMatch::HoldsFolder | PathMatch::SameCheckout => found.push(binding.clone()),
            PathMatch::AgentUsesOtherDir | PathMatch::Unrelated => {}
        }
    }
    found.sort_by_key(|binding| (!holds_folder(binding, folder), !binding.is_main()));
    found
}

fn path_match(machine: &Machine, binding: &Binding, checkout: &Path, folder: &Path) -> PathMatch {
    if holds_folder(binding, folder) {
        return PathMatch::HoldsFolder;
    }
    let is_known_worktree = binding.worktrees.iter().any(|known| known == checkout);
    if binding.root != checkout && !is_known_worktree {
        return PathMatch::Unrelated;
    }
    if binding.kind != BindingKind::Project {
        return PathMatch::SameCheckout;
    }
    for start in [folder, checkout] {
        if machine.agent.locate(&binding.root, start).dir == binding.dir {
            return PathMatch::SameCheckout;
        }
    }
    PathMatch::AgentUsesOtherDir
}

/// The directory of instruction files is a whole checkout or config directory, so it is left out.
fn holds_folder(binding: &Binding, folder: &Path) -> bool {
    binding.kind != BindingKind::Instructions && folder.starts_with(&binding.dir)
}

/// Logs why `by_path` takes or leaves each binding that has to do with `folder`.
fn log_matches(machine: &Machine, config: &Config, folder: &Path) {
    if !tracing::enabled!(tracing::Level::DEBUG) {
        return;
    }
    let checkout = checkout_of(folder);
    for binding in &config.bindings {
        let relation = path_match(machine, binding, checkout, folder);
        if relation != PathMatch::Unrelated {
            debug!(key = binding.key, dir = ?binding.dir, ?relation, "found a binding");
        }
        if relation == PathMatch::AgentUsesOtherDir {
            machine.agent.locate(&binding.root, folder).log();
        }
    }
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
    log_matches(machine, config, folder);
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
    let location = machine.agent.locate(&project.root, cwd);
    location.log();
    Ok(location.dir)
}
