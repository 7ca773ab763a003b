//! Works out a new binding, and stores it.

use crate::agent::MemoryLocation;
use crate::config::{Binding, BindingKind, Config, Machine, PROJECT_BRANCHES};
use crate::error::{At, Error, Result};
use crate::git::project::{Project, readable};
use crate::git::{self, GitRemote, Settings, Transport, url};
use crate::memory::policy::{self, ROOT_PATH};
use crate::memory::text::{ascii_slug, short_hash};
use crate::store::Store;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A URL, a path, or the name of one of the project's remotes.
    pub remote: Option<String>,
    pub branch: Option<String>,
    pub project: Option<String>,
    pub dir: Option<PathBuf>,
    pub only: Vec<String>,
}

pub fn require_consent(location: &MemoryLocation) -> Result<()> {
    location.chosen_by.clone().map_or(Ok(()), |settings| {
        Err(Error::NeedsConsent {
            settings,
            dir: location.dir.clone(),
        })
    })
}

/// Two projects on one directory would each send the other's notes.
pub fn require_free(config: &Config, dir: &Path, root: &Path) -> Result<()> {
    let overlaps = |other: &&Binding| match other.only.is_empty() {
        _ if other.dir == dir => other.root != root && other.is_main(),
        true => dir
            .strip_prefix(&other.dir)
            .or(other.dir.strip_prefix(dir))
            .is_ok_and(|between| !crate::memory::path::is_hidden(&between.to_string_lossy())),
        false => false,
    };
    config
        .bindings
        .iter()
        .find(overlaps)
        .map_or(Ok(()), |other| {
            Err(Error::DirectoryTaken {
                dir: other.dir.clone(),
                root: other.root.clone(),
            })
        })
}

/// The person, as a part of a branch name.
pub fn who(settings: &Settings) -> Result<String> {
    let email = settings.person("author", "").email;
    if email == "git-mem@" {
        return Err(Error::usage(
            "git does not know your email address, which names your branch",
            "run `git config --global user.email ADDRESS`",
        ));
    }
    let slug = ascii_slug(&email);
    Ok(
        if email.is_ascii() && email.len() < 40 && !slug.is_empty() {
            slug
        } else {
            format!("{}-{}", readable(&email), short_hash(&email))
        },
    )
}

/// The URL that a remote's name or address stands for, and its name if it is one of the project's.
pub fn resolve_remote(
    settings: &Settings,
    given: &str,
    cwd: &Path,
) -> Result<(String, Option<String>)> {
    if let Some(address) = settings.remote_url(given) {
        return Ok((address, Some(given.to_owned())));
    }
    let is_bare_word = !given.contains(['/', '\\', ':', '.']) && !cwd.join(given).exists();
    if given.trim().is_empty()
        || given.starts_with('-')
        || given.contains(char::is_control)
        || is_bare_word
    {
        return Err(Error::usage(
            format!(
                "{:?} is not a URL, a path or a remote of this project",
                url::redact(given)
            ),
            "see `git remote -v`",
        ));
    }
    let address = if settings.locate(given) == given {
        given.to_owned()
    } else {
        url::absolute(given, cwd)
    };
    Ok((
        address.clone(),
        settings
            .remote_at(&address)
            .map(|(name, _)| name.to_owned()),
    ))
}

pub fn require_branch_name(branch: &str) -> Result<()> {
    let fault = || {
        Error::usage(
            format!("{branch:?} cannot be the name of a branch"),
            "use letters, digits, `-`, `_`, `.` and `/`",
        )
    };
    git::is_branch_name(branch).then_some(()).ok_or_else(fault)
}

pub fn key_for(dir: &Path, name: &str) -> String {
    format!(
        "{}-{}",
        readable(name),
        short_hash(dir.as_os_str().as_encoded_bytes())
    )
}

/// The binding that `request` asks for. What it leaves open stays as an existing binding has it.
pub fn propose(
    machine: &Machine,
    config: &Config,
    project: &Project,
    request: &Request,
    cwd: &Path,
) -> Result<Binding> {
    let location = machine.agent.locate(&project.root, cwd);
    let dir = request.dir.clone().unwrap_or(location.dir.clone());
    let existing = config
        .bindings
        .iter()
        .find(|binding| binding.dir == dir && binding.is_main());
    if request.dir.is_none() && existing.is_none() {
        require_consent(&location)?;
    }
    let is_same_project = |old: &&Binding| {
        old.kind == BindingKind::Folder && (cwd.starts_with(&old.dir) || !old.root.exists())
    };
    let root = existing
        .filter(is_same_project)
        .map_or(&project.root, |old| &old.root);
    require_free(config, &dir, root)?;
    let only = if request.only.is_empty() {
        existing.map(|old| old.only.clone()).unwrap_or_default()
    } else {
        request.only.clone()
    };
    if dir.is_file()
        || (only.iter().all(|part| part == ".")
            && [&machine.home, &machine.agent.config_dir, &machine.data_dir]
                .iter()
                .any(|other| other.starts_with(&dir)))
        || (only.is_empty() && dir.join(".git").exists())
    {
        return Err(Error::usage(
            format!("{} is more than a folder of memory", dir.display()),
            "name the files to sync with --only, or choose another folder",
        ));
    }
    let kind = if dir == location.dir {
        BindingKind::Project
    } else {
        BindingKind::Folder
    };
    let named_after = if kind == BindingKind::Folder {
        &dir
    } else {
        &project.root
    };
    let own_name = || {
        readable(
            &named_after
                .file_name()
                .unwrap_or_default()
                .to_string_lossy(),
        )
    };
    let id = request
        .project
        .clone()
        .or(existing.map(|old| old.project.clone()))
        .or_else(|| project.shared_id())
        .unwrap_or_else(own_name);
    let (remote, remote_name) = match &request.remote {
        Some(given) => resolve_remote(&project.settings, given, cwd)
            .map(|(address, name)| (Some(address), name))?,
        None => existing
            .map(|old| (old.remote.clone(), old.remote_name.clone()))
            .unwrap_or_default(),
    };
    let is_same_place = |old: &&Binding| {
        old.project == id
            && old.remote.as_deref().map(url::normalise) == remote.as_deref().map(url::normalise)
    };
    let branch = match (
        request
            .branch
            .clone()
            .or(existing.filter(is_same_place).map(|old| old.branch.clone())),
        &remote_name,
    ) {
        (Some(branch), _) => branch,
        (None, Some(_)) => format!("mem/user/{}", who(&project.settings)?),
        (None, None) => format!("{PROJECT_BRANCHES}{id}"),
    };
    require_branch_name(&branch)?;
    let fresh = || Binding {
        key: key_for(&dir, &own_name()),
        kind,
        private: config
            .unlinked(&dir)
            .map(|old| old.private.clone())
            .unwrap_or_default(),
        ..Binding::default()
    };
    let (origin, root_commit) = (project.origin(), project.root_commit());
    let binding = Binding {
        origin,
        root_commit,
        project: id,
        root: root.clone(),
        dir: dir.clone(),
        branch,
        remote,
        remote_name,
        only,
        ..existing.cloned().unwrap_or_else(fresh)
    };
    require_own_branch(config, &binding, request).map(|()| binding)
}

/// Two clones of a project may share a branch. Two things that only have one name may not, unless asked to.
fn require_own_branch(config: &Config, new: &Binding, request: &Request) -> Result<()> {
    let is_chosen = request.project.is_some() || request.branch.is_some();
    let is_clone = |other: &Binding| {
        other.root != new.root
            && other.kind == new.kind
            && (new.origin.is_some() || new.root_commit.is_some())
    };
    let shares = |other: &&Binding| {
        other.key != new.key
            && other.branch == new.branch
            && new.remote.is_some()
            && other.remote == new.remote
    };
    match config
        .bindings
        .iter()
        .filter(shares)
        .find(|other| !is_chosen && !is_clone(other))
    {
        Some(other) => Err(Error::refused(
            format!("{} already syncs to {}", other.dir.display(), new.branch),
            "give this one a name with --project or --branch",
        )),
        None => Ok(()),
    }
}

/// Stores a binding as the first of its project.
pub fn store(machine: &Machine, binding: &Binding) -> Result<()> {
    Config::update(machine, |config| {
        config.bindings.retain(|old| old.key != binding.key);
        if binding.is_main() {
            require_free(config, &binding.dir, &binding.root)?;
        }
        config.unlinked.retain(|old| old.dir != binding.dir);
        let position = if binding.is_main() {
            0
        } else {
            config.bindings.len()
        };
        config.bindings.insert(position, binding.clone());
        Ok(())
    })
}

/// Local history for a project that has no binding.
pub fn start_local(machine: &Machine, cwd: &Path) -> Result<Binding> {
    let binding = propose(
        machine,
        &Config::load(machine)?,
        &Project::discover(cwd)?,
        &Request::default(),
        cwd,
    )?;
    store(machine, &binding).map(|()| binding)
}

/// A project on the remote that may be this one under another id, as a fork or an ssh alias gives.
pub struct NearMatch {
    pub project: String,
    pub same_name: bool,
    pub same_history: bool,
}

pub fn near_match(binding: &Binding, settings: &Settings) -> Result<Option<NearMatch>> {
    let Some(address) = binding
        .url(settings)
        .filter(|_| binding.branch.starts_with(PROJECT_BRANCHES))
    else {
        return Ok(None);
    };
    // Other projects' memory has no place in the store, so it is looked at in a throwaway one.
    let scratch = tempfile::tempdir().at(std::env::temp_dir())?;
    let path = scratch.path().join("store.git");
    Store::create(&path)?;
    let remote = GitRemote::new(&path, &address, settings, false);
    let branches = remote.branches()?;
    let ids: Vec<&str> = branches
        .iter()
        .filter_map(|branch| branch.strip_prefix(PROJECT_BRANCHES))
        .collect();
    if ids.is_empty() || ids.contains(&binding.project.as_str()) {
        return Ok(None);
    }
    remote.fetch(&[(PROJECT_BRANCHES, "refs/projects/".to_owned())])?;
    let (store, own_root) = (
        Store::open(&path)?,
        binding.root_commit.as_deref().map(policy::root_file),
    );
    let name = |id: &'_ str| {
        id.rsplit_once('-')
            .filter(|(_, hash)| hash.len() == 8)
            .map_or(id, |(name, _)| name)
            .to_owned()
    };
    let compare = |id: &str| {
        let tree = store
            .read_tree(store.read_ref(&format!("refs/projects/{id}")).ok()??)
            .ok()?;
        let same_name = name(id) == name(&binding.project) && name(id) != "repo";
        Some(NearMatch {
            project: id.to_owned(),
            same_name,
            same_history: own_root.is_some() && tree.get(ROOT_PATH) == own_root.as_ref(),
        })
    };
    Ok(ids
        .into_iter()
        .filter_map(compare)
        .filter(|near| near.same_name || near.same_history)
        .max_by_key(|near| (near.same_history, near.same_name)))
}
