//! Recognises a project whose checkout has moved, and points its bindings at the new path.

use super::{bind, stored};
use crate::config::{Binding, BindingKind, Config, Machine};
use crate::error::Result;
use crate::git::Project;
use std::path::Path;
use tracing::debug;

/// The main bindings whose checkout is gone.
pub(super) fn orphans(config: &Config) -> impl Iterator<Item = &Binding> {
    config
        .bindings
        .iter()
        .filter(|binding| binding.is_main() && !binding.root.exists())
}

/// The binding that `project` had under a path that is gone.
pub(super) fn binding_before_move<'a>(
    config: &'a Config,
    project: &Project,
) -> Option<&'a Binding> {
    let orphans: Vec<&Binding> = orphans(config).collect();
    let is_bound_here = config
        .bindings
        .iter()
        .any(|binding| binding.is_main() && binding.root == project.root);
    if orphans.is_empty() || is_bound_here {
        return None;
    }

    let origin = project.origin();
    if origin.is_some()
        && let Some(old) = orphans.iter().find(|old| old.origin == origin)
    {
        debug!(key = old.key, "recognised a moved project by its origin");
        return Some(old);
    }
    let root_commit = project.root_commit()?;
    for old in orphans {
        // Projects made from one template share a first commit, but differ in their origins.
        let origins_differ = old.origin.is_some() && origin.is_some();
        if old.root_commit.as_ref() == Some(&root_commit) && !origins_differ {
            debug!(key = old.key, "recognised a moved project by its history");
            return Some(old);
        }
    }
    None
}

/// Points all bindings of `old`'s project at `root`. The old memory directory is left as it is.
pub(super) fn follow_move(
    machine: &Machine,
    old: &Binding,
    root: &Path,
    checkout: &Path,
) -> Result<()> {
    let location = machine.agent.locate(root, checkout);
    let config = Config::load(machine)?;
    for binding in &config.bindings {
        if binding.root != old.root {
            continue;
        }
        let dir = if let Ok(inside) = binding.dir.strip_prefix(&old.root) {
            // It moved with the checkout. `components` drops the slash that an empty `inside` adds.
            root.join(inside).components().collect()
        } else if binding.kind == BindingKind::Project && location.dir != binding.dir {
            bind::require_consent(&location)?;
            bind::require_free(&config, &location.dir, root)?;
            stored::leave_directory(machine, binding)?;
            location.dir.clone()
        } else {
            binding.dir.clone()
        };
        debug!(key = binding.key, ?root, ?dir, "following a move");
        Config::update_binding(machine, &binding.key, |moved| {
            moved.root = root.to_owned();
            moved.dir = dir;
        })?;
    }
    Ok(())
}
