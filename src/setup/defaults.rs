//! Default remotes: binding projects as they are opened, and the other kinds of memory.

use super::bind::{self, Request};
use crate::agent::memories::{self, AgentMemory};
use crate::config::{Binding, BindingKind, Config, DefaultRemote, Extra, Machine};
use crate::error::{Error, Result};
use crate::git::project::Project;
use crate::git::{self, GitRemote, Settings};
use globset::{GlobBuilder, GlobMatcher};
use std::path::{Path, PathBuf};

/// `example.com/acme` covers all of that owner's repositories, and `*` stands for any one part.
pub fn matcher(pattern: &str) -> Result<GlobMatcher> {
    let plain = git::url::normalise(pattern.trim())
        .trim_end_matches("/*")
        .to_owned();
    let glob = GlobBuilder::new(&format!("{{{plain},{plain}/**}}"))
        .literal_separator(true)
        .case_insensitive(true)
        .build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| {
        Error::usage(
            format!("{pattern:?} is no pattern: {}", error.kind()),
            "write it as HOST/OWNER",
        )
    })
}

/// How closely a default's patterns fit a project. `None` if they do not.
pub fn fit_of(default: &DefaultRemote, origin: Option<&str>) -> Option<usize> {
    let fits = |pattern: &&String| {
        origin.is_some_and(|origin| matcher(pattern).is_ok_and(|glob| glob.is_match(origin)))
    };
    default
        .patterns
        .iter()
        .filter(fits)
        .map(|pattern| pattern.replace('*', "").len())
        .max()
}

pub fn branches_of(
    machine: &Machine,
    address: &str,
    settings: &Settings,
    unattended: bool,
) -> Result<Vec<String>> {
    let _store_lock = crate::sync::enter_store(machine)?;
    Ok(GitRemote::new(&machine.store_path(), address, settings, unattended).branches()?)
}

/// Binds a project to the default whose patterns fit best, or else to one that already holds it.
pub fn adopt(
    machine: &Machine,
    config: &Config,
    cwd: &Path,
    branches: &dyn Fn(&str, &Settings) -> Result<Vec<String>>,
) -> Result<Option<Binding>> {
    if !config.defaults.iter().any(|default| default.adopt) {
        return Ok(None);
    }
    let project = Project::discover(cwd)?;
    // A folder's name alone is too little to trust notes to.
    if project.shared_id().is_none()
        || config
            .unlinked(&machine.agent.locate(&project.root, cwd).dir)
            .is_some()
    {
        return Ok(None);
    }
    let (origin, defaults) = (
        project.origin(),
        config.defaults.iter().filter(|default| default.adopt),
    );
    let propose = |default: &DefaultRemote| {
        let binding = bind::propose(
            machine,
            config,
            &project,
            &Request {
                remote: Some(default.remote.clone()),
                ..Request::default()
            },
            cwd,
        )?;
        Ok::<_, Error>(Some(binding).filter(|binding| binding.remote_name.is_none()))
    };
    let best = defaults
        .clone()
        .filter_map(|default| Some((fit_of(default, origin.as_deref())?, default)))
        .max_by_key(|(fit, _)| *fit);
    let (mut chosen, mut failure) = (
        best.map(|(_, default)| propose(default))
            .transpose()?
            .flatten(),
        None,
    );
    for default in defaults.filter(|_| best.is_none()) {
        match (
            propose(default)?,
            branches(&default.remote, &project.settings),
        ) {
            (Some(binding), Ok(held)) if held.contains(&binding.branch) => {
                chosen = chosen.or(Some(binding))
            }
            (_, listed) => failure = failure.or(listed.err()),
        }
    }
    match chosen {
        Some(binding) => bind::store(machine, &binding).map(|()| Some(binding)),
        None => failure.map_or(Ok(None), Err),
    }
}

/// A project that has memory on this machine. With no folder, it could not be traced.
pub struct Found {
    pub dir: PathBuf,
    pub folder: Option<PathBuf>,
}

pub fn projects_with_memory(machine: &Machine) -> Vec<Found> {
    let trace = |AgentMemory {
                     dir,
                     possible_owners: folders,
                 }| {
        let owns = |folder: &PathBuf| {
            folder.is_dir()
                && Project::discover(folder)
                    .is_ok_and(|project| machine.agent.locate(&project.root, folder).dir == dir)
        };
        Found {
            folder: folders
                .into_iter()
                .map(|folder| crate::disk::real_path(&folder))
                .find(owns),
            dir,
        }
    };
    memories::list(&machine.agent)
        .into_iter()
        .map(trace)
        .collect()
}

/// The bindings that the defaults' extras call for and that do not exist yet.
/// `branches` gives a remote's branches, among which are subagents that have no folder here.
pub fn missing_extras(
    machine: &Machine,
    config: &Config,
    projects: &[Binding],
    branches: &dyn Fn(&str) -> Vec<String>,
) -> Vec<Binding> {
    let mut wanted = Vec::new();
    for default in config
        .defaults
        .iter()
        .filter(|default| !default.with.is_empty())
    {
        let has_agents = default
            .with
            .iter()
            .any(|extra| matches!(extra, Extra::Agents | Extra::LocalAgents));
        let held = if has_agents {
            branches(&default.remote)
        } else {
            Vec::new()
        };
        let user = Binding {
            root: machine.agent.config_dir.clone(),
            project: "user".into(),
            ..Binding::default()
        };
        let own_projects = projects.iter().filter(|project| {
            project.kind == BindingKind::Project && project.remote.as_ref() == Some(&default.remote)
        });
        let mut add = |owner: &Binding, kind, dir: PathBuf, branch: String, only: &[&str]| {
            let (root, project, worktrees) = (
                owner.root.clone(),
                owner.project.clone(),
                owner.worktrees.clone(),
            );
            let (key, only) = (
                bind::key_for(&dir, &branch),
                only.iter().map(|part| part.to_string()).collect(),
            );
            wanted.push(Binding {
                key,
                kind,
                project,
                root,
                dir,
                branch,
                remote: Some(default.remote.clone()),
                worktrees,
                only,
                ..Binding::default()
            });
        };
        for extra in &default.with {
            let owners: Vec<&Binding> = if matches!(extra, Extra::Agents | Extra::Instructions) {
                vec![&user]
            } else {
                own_projects.clone().collect()
            };
            for owner in owners {
                let (root, id) = (&owner.root, &owner.project);
                let (folder, prefix) = match extra {
                    Extra::Agents => (root.join("agent-memory"), "mem/agent/".to_owned()),
                    Extra::LocalAgents => (
                        root.join(".claude/agent-memory-local"),
                        format!("mem/local-agent/{id}/"),
                    ),
                    Extra::Instructions => {
                        add(
                            owner,
                            BindingKind::Instructions,
                            root.clone(),
                            "mem/instructions".into(),
                            &["CLAUDE.md", "rules"],
                        );
                        continue;
                    }
                    Extra::LocalInstructions => {
                        add(
                            owner,
                            BindingKind::Instructions,
                            root.clone(),
                            format!("mem/local-instructions/{id}"),
                            &["CLAUDE.local.md"],
                        );
                        continue;
                    }
                };
                for name in subagents(
                    root,
                    &folder,
                    held.iter()
                        .filter_map(|branch| branch.strip_prefix(&prefix)),
                ) {
                    add(
                        owner,
                        BindingKind::Subagent,
                        folder.join(&name),
                        format!("{prefix}{name}"),
                        &[],
                    );
                }
            }
        }
    }
    let mut taken: std::collections::HashSet<PathBuf> = config
        .bindings
        .iter()
        .map(|binding| binding.dir.clone())
        .collect();
    wanted.retain(|binding| {
        taken.insert(binding.dir.clone()) && config.unlinked(&binding.dir).is_none()
    });
    wanted
}

/// A repository can ship a symlink there, which must not lead a sync to some other folder.
fn subagents<'a>(
    root: &Path,
    folder: &Path,
    on_remote: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let here = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.path().is_dir())
        .filter_map(|entry| entry.file_name().into_string().ok());
    let is_real = |name: &String| {
        !folder
            .join(name)
            .ancestors()
            .take_while(|path| *path != root)
            .any(Path::is_symlink)
    };
    here.chain(on_remote.map(str::to_owned))
        .filter(|name| git::is_branch_name(name) && !name.contains('/') && is_real(name))
        .collect()
}

/// Stores the missing extras, and returns them.
pub fn bind_extras(
    machine: &Machine,
    config: &Config,
    projects: &[Binding],
    branches: &dyn Fn(&str) -> Vec<String>,
) -> Result<Vec<Binding>> {
    let missing = missing_extras(machine, config, projects, branches);
    missing
        .iter()
        .try_for_each(|binding| bind::store(machine, binding))
        .map(|()| missing)
}
