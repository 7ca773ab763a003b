//! Binds the other kinds of memory that `init --with` asks for: subagents' and instruction files.

use super::bind;
use crate::config::{Binding, BindingKind, Config, DefaultRemote, Extra, Machine};
use crate::error::Result;
use crate::git;
use crate::profile::AGENT;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Gives the branches of the remote at an address, as far as they are known.
/// Among them are those of subagents that have no folder on this machine yet.
type KnownBranches<'a> = &'a dyn Fn(&str) -> Vec<String>;

/// Stores the bindings that `missing_extras` gives, and returns them.
pub fn bind_extras(
    machine: &Machine,
    config: &Config,
    projects: &[Binding],
    branches: KnownBranches,
) -> Result<Vec<Binding>> {
    let missing = missing_extras(machine, config, projects, branches);
    for binding in &missing {
        bind::store(machine, binding)?;
    }
    Ok(missing)
}

/// The bindings that the default remotes call for, for the user and for `projects`,
/// less those that exist or were unlinked.
pub fn missing_extras(
    machine: &Machine,
    config: &Config,
    projects: &[Binding],
    branches: KnownBranches,
) -> Vec<Binding> {
    let mut taken: HashSet<PathBuf> = config.bindings.iter().map(|old| old.dir.clone()).collect();
    let mut missing = Vec::new();
    for default in &config.defaults {
        for binding in extras_of(machine, default, projects, branches) {
            let is_new = taken.insert(binding.dir.clone());
            if is_new && config.unlinked(&binding.dir).is_none() {
                missing.push(binding);
            }
        }
    }
    missing
}

/// All the bindings that one default remote calls for.
fn extras_of(
    machine: &Machine,
    default: &DefaultRemote,
    projects: &[Binding],
    branches: KnownBranches,
) -> Vec<Binding> {
    // Listing may cost a connection, and only subagents need it.
    let has_subagents =
        default.with.contains(&Extra::Agents) || default.with.contains(&Extra::LocalAgents);
    let on_remote = if has_subagents {
        branches(&default.remote)
    } else {
        Vec::new()
    };

    let mut wanted = Vec::new();
    for &extra in &default.with {
        let owners = match extra {
            Extra::Agents | Extra::Instructions => vec![ExtraOwner::user(machine, default)],
            Extra::LocalAgents | Extra::LocalInstructions => projects_on(default, projects),
        };
        for owner in owners {
            wanted.extend(owner.bindings(extra, &on_remote));
        }
    }
    wanted
}

/// Those of `projects` that sync to `default`.
fn projects_on<'a>(default: &'a DefaultRemote, projects: &'a [Binding]) -> Vec<ExtraOwner<'a>> {
    let mut owners = Vec::new();
    for project in projects {
        let is_on_default = project.remote.as_ref() == Some(&default.remote);
        if project.kind == BindingKind::Project && is_on_default {
            owners.push(ExtraOwner {
                id: &project.project,
                root: &project.root,
                worktrees: &project.worktrees,
                remote: &default.remote,
            });
        }
    }
    owners
}

/// The user or the project that an extra belongs to.
struct ExtraOwner<'a> {
    id: &'a str,
    /// The agent's config directory, or the project's checkout.
    root: &'a Path,
    worktrees: &'a [PathBuf],
    remote: &'a str,
}

impl<'a> ExtraOwner<'a> {
    fn user(machine: &'a Machine, default: &'a DefaultRemote) -> ExtraOwner<'a> {
        ExtraOwner {
            id: "user",
            root: &machine.agent.config_dir,
            worktrees: &[],
            remote: &default.remote,
        }
    }

    fn bindings(&self, extra: Extra, on_remote: &[String]) -> Vec<Binding> {
        let id = self.id;
        match extra {
            Extra::Agents => self.subagents(AGENT.folders.user_subagents, "mem/agent/", on_remote),
            Extra::LocalAgents => {
                let prefix = format!("mem/local-agent/{id}/");
                self.subagents(AGENT.folders.local_subagents, &prefix, on_remote)
            }
            Extra::Instructions => {
                let branch = "mem/instructions".to_owned();
                vec![self.instructions(AGENT.instruction_files.user, branch)]
            }
            Extra::LocalInstructions => {
                let branch = format!("mem/local-instructions/{id}");
                vec![self.instructions(AGENT.instruction_files.local, branch)]
            }
        }
    }

    fn instructions(&self, files: &[&str], branch: String) -> Binding {
        let mut binding = self.binding(BindingKind::Instructions, self.root.to_owned(), branch);
        binding.only = files.iter().map(|file| file.to_string()).collect();
        binding
    }

    /// A binding for each subagent that has a directory in `folder`, or a branch under `prefix`.
    fn subagents(&self, folder: &str, prefix: &str, on_remote: &[String]) -> Vec<Binding> {
        let folder = self.root.join(folder);
        let mut names = subfolder_names(&folder);
        for branch in on_remote {
            if let Some(name) = branch.strip_prefix(prefix) {
                names.push(name.to_owned());
            }
        }

        let mut bindings = Vec::new();
        for name in names {
            if !git::is_branch_name(&name) || name.contains('/') {
                tracing::debug!(name, "skipping a subagent whose name is unfit for a branch");
                continue;
            }
            let dir = folder.join(&name);
            // A repository can ship a symlink there, which must not lead a sync to another folder.
            if has_symlink_below(self.root, &dir) {
                tracing::debug!(?dir, "skipping a subagent that is behind a symlink");
                continue;
            }
            bindings.push(self.binding(BindingKind::Subagent, dir, format!("{prefix}{name}")));
        }
        bindings
    }

    fn binding(&self, kind: BindingKind, dir: PathBuf, branch: String) -> Binding {
        Binding {
            key: bind::key_for(&dir, &branch),
            kind,
            project: self.id.to_owned(),
            root: self.root.to_owned(),
            dir,
            branch,
            remote: Some(self.remote.to_owned()),
            worktrees: self.worktrees.to_vec(),
            ..Binding::default()
        }
    }
}

/// Empty if `folder` cannot be listed, as before any subagent has written a note.
fn subfolder_names(folder: &Path) -> Vec<String> {
    let Ok(entries) = std::fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for entry in entries.flatten() {
        if entry.path().is_dir()
            && let Ok(name) = entry.file_name().into_string()
        {
            names.push(name);
        }
    }
    names
}

/// Whether `dir`, or a folder between it and `root`, is a symlink.
fn has_symlink_below(root: &Path, dir: &Path) -> bool {
    dir.ancestors()
        .take_while(|folder| *folder != root)
        .any(Path::is_symlink)
}
