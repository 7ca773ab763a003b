//! A binding ties a directory to a branch and, optionally, a remote.

use crate::disk::real_path;
use crate::git::{self, Settings};
use crate::memory::Layer;
use crate::memory::by_product::is_by_product;
use crate::memory::layer::TeamSource;
use crate::memory::path::{is_hidden, is_markdown, is_within};
use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// In a dedicated repo, each project's branch starts with this.
pub const PROJECT_BRANCHES: &str = "mem/project/";
/// On a project's own remote, each person's branch starts with this.
pub const USER_BRANCHES: &str = "mem/user/";
/// In place of a project's id, for the memories that belong to no project.
pub const USER_ID: &str = "user";
/// The branches of a project's own subagents and instructions start with this.
const LOCAL_EXTRA_BRANCHES: &str = "mem/local-";
/// In `Binding::only`, this stands for the whole directory.
const WHOLE_DIRECTORY: &str = ".";

/// What sort of memory a binding syncs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BindingKind {
    /// The agent's memory of a project.
    #[default]
    Project,
    /// A folder named with `--dir`.
    Folder,
    /// The memory of one subagent.
    Subagent,
    /// Instruction files that the user writes for the agent.
    Instructions,
    /// The person's notes for all the projects of one profile on one remote. See `global.rs`.
    Global,
    /// Never in the config: it follows from the policy of a personal binding.
    #[serde(skip)]
    Team,
    /// Never in the config: a folder that is committed with the code. See `committed.rs`.
    #[serde(skip)]
    Committed,
}

/// One memory directory, and the branch that it is synced with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    /// Names its history and its state in the store.
    pub key: String,
    #[serde(default)]
    pub kind: BindingKind,
    /// The project's id.
    pub project: String,
    /// The project's main checkout, whose git settings apply.
    pub root: PathBuf,
    /// The memory directory.
    pub dir: PathBuf,
    pub branch: String,
    /// The URL that the user agreed to. `None` if history is kept on this machine only.
    pub remote: Option<String>,
    /// The name of the project's own remote, if `remote` was read from that. See `Binding::url`.
    pub remote_name: Option<String>,
    /// With `root_commit`, recognises the project after a move.
    pub origin: Option<String>,
    pub root_commit: Option<String>,
    /// How this machine reaches the team's remote, credentials included.
    pub team_remote: Option<String>,
    /// Where proposals are pushed, if not to the team's remote.
    pub team_fork: Option<String>,
    /// Linked worktrees seen so far, so that a hook finds the binding without asking git.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worktrees: Vec<PathBuf>,
    /// If not empty, the only files and folders of `dir` whose Markdown is synced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// Patterns of the files that never leave this machine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
    /// The agent's config directory. A folder named with `--dir` is no profile's, and has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<PathBuf>,
    /// It is the user's own memory, and only another profile has chosen its remote.
    #[serde(skip)]
    pub is_on_foreign_remote: bool,
    /// For a team's binding, which of the teams it is.
    #[serde(skip)]
    pub layer: Layer,
    /// The named teams that it follows, or once did. Their folders are not personal.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub teams: BTreeMap<Layer, TeamAccess>,
    /// The key of the global memory that its `global-memory/` holds. That folder is then not personal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub global: Option<String>,
    /// A branch that its fetch is to look for too: that of a global memory which this machine lacks.
    #[serde(skip)]
    pub sought_branch: Option<String>,
}

/// What `team_remote` and `team_fork` are to the usual team.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TeamAccess {
    pub remote: Option<String>,
    pub fork: Option<String>,
}

/// The matcher for patterns of private files. Each matches a file or a folder, at any depth, in any
/// letter case.
pub fn private_matcher(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut globs = Vec::new();
    for pattern in patterns {
        let pattern = pattern.trim().trim_start_matches("./").trim_matches('/');
        for glob in [format!("**/{pattern}"), format!("**/{pattern}/**")] {
            globs.push(GlobBuilder::new(&glob).case_insensitive(true).build()?);
        }
    }
    GlobSet::new(globs)
}

/// Those of some private patterns that are about a kind of name, and not about one note. A project's
/// hold for its global notes too.
pub fn wildcards<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let all = patterns.into_iter();
    all.filter(|it| it.contains(['*', '?'])).cloned().collect()
}

impl Binding {
    /// Adds those of some valid `patterns` that it lacks.
    pub fn add_private(&mut self, patterns: &[String]) {
        for pattern in patterns {
            if !self.private.contains(pattern) {
                self.private.push(pattern.clone());
            }
        }
    }

    /// Checks what a person may have mistyped in the config file. The error says what is wrong.
    pub(super) fn validate(&self) -> Result<(), String> {
        let Binding {
            key,
            branch,
            project,
            ..
        } = self;
        let is_plain_key = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if key.is_empty() || !is_plain_key {
            return Err(format!(
                "the key {key:?} may hold only letters, digits and dashes"
            ));
        }
        if !git::is_branch_name(branch) {
            return Err(format!("{branch:?} cannot be the name of a branch"));
        }
        if !self.dir.is_absolute() || !self.root.is_absolute() {
            return Err(format!(
                "`dir` and `root` of {project} must be absolute paths"
            ));
        }
        if let Some(url) = &self.remote
            && (url.is_empty() || url.trim() != url)
        {
            return Err(format!(
                "the remote of {project} is empty, or has a stray space"
            ));
        }
        private_matcher(&self.private).map_err(|error| error.to_string())?;
        Ok(())
    }

    /// The URL at which this machine reaches the remote. `None` if there is no remote.
    pub fn url(&self, settings: &Settings) -> Option<String> {
        let agreed = self.remote.as_ref()?;
        if self.kind == BindingKind::Team && self.team_remote.is_none() {
            // Another machine may have written it down, and this one may use another protocol.
            return match settings.remote_at(agreed) {
                Some((_, own_url)) => Some(own_url),
                None => Some(agreed.clone()),
            };
        }
        // Follow the project's remote to a new protocol or token, but not to another repository:
        // the user never agreed to send memory there.
        if let Some(name) = &self.remote_name
            && let Some(current) = settings.remote_url(name)
            && git::url::is_same(&current, agreed)
        {
            return Some(current);
        }
        Some(agreed.clone())
    }

    /// Whether a sync sends this memory's changes. A team's changes go by pull request.
    pub fn is_sent_by_sync(&self) -> bool {
        self.remote.is_some() && self.kind != BindingKind::Team
    }

    /// Whether its branch was named with `--branch`, which is how several people share a memory.
    pub fn has_chosen_branch(&self) -> bool {
        let is_usual = match self.remote_name {
            Some(_) => self.branch.starts_with(USER_BRANCHES),
            None => self.branch.strip_prefix(PROJECT_BRANCHES) == Some(&self.project),
        };
        self.is_main() && !is_usual
    }

    /// Whether a file at `path` is this binding's to sync.
    pub fn covers(&self, path: &str) -> bool {
        if is_hidden(path) || is_by_product(path) {
            return false;
        }
        if self.kind == BindingKind::Team {
            return is_markdown(path) && !path.eq_ignore_ascii_case("README.md");
        }
        if self.is_in_layer(path) {
            return false;
        }
        if self.only.is_empty() {
            return true;
        }
        is_markdown(path) && self.is_chosen(path)
    }

    /// Whether text may move out of the index. It goes to a new file beside it, which `only` may
    /// leave out.
    pub fn covers_new_notes(&self) -> bool {
        self.covers("notes.md")
    }

    /// Whether a folder at `path` can hold a file that is covered.
    pub fn reaches_into(&self, path: &str) -> bool {
        if is_hidden(path) {
            return false;
        }
        if self.only.is_empty() {
            return !self.is_in_layer(path);
        }
        self.is_chosen(path) || self.only.iter().any(|part| is_within(part, path))
    }

    /// Whether `only` lists `path`, or a folder that holds it.
    fn is_chosen(&self, path: &str) -> bool {
        self.only
            .iter()
            .any(|part| part == WHOLE_DIRECTORY || is_within(path, part))
    }

    /// The path inside the directory, if `given` is the path on disk of something in there.
    pub fn path_inside(&self, given: &Path) -> Option<String> {
        if !given.is_absolute() && !given.is_file() {
            return None;
        }
        let on_disk = real_path(given);
        let inside = on_disk.strip_prefix(&self.dir).ok()?;
        Some(inside.to_str()?.replace('\\', "/"))
    }

    /// The files that stay on this machine, for a binding that the config has accepted.
    pub fn private_files(&self) -> GlobSet {
        private_matcher(&self.private).expect("the config holds only valid patterns")
    }

    /// Whether a path leads into the folder of a team, followed or not, or of the global memory.
    fn is_in_layer(&self, path: &str) -> bool {
        static USUAL: LazyLock<Layer> = LazyLock::new(Layer::default);
        static GLOBAL: LazyLock<Layer> = LazyLock::new(Layer::global);
        let global = self.global.as_ref().map(|_| &*GLOBAL);
        let mut layers = self.teams.keys().chain([&*USUAL]).chain(global);
        layers.any(|layer| layer.inside(path).is_some())
    }

    /// From now on, the layer's folder is not synced as personal memory.
    pub fn set_folder_aside(&mut self, layer: &Layer) {
        if !layer.is_usual() {
            self.teams.entry(layer.clone()).or_default();
        }
    }

    /// The key of a team memory that appears inside this one.
    pub fn team_key(&self, layer: &Layer) -> String {
        if layer.is_usual() {
            return format!("{}-team", self.key);
        }
        format!("{}-team-{layer}", self.key)
    }

    /// Its own key, and that of each team that it may have followed.
    pub fn keys_with_teams(&self) -> Vec<String> {
        let mut keys = vec![self.key.clone(), self.team_key(&Layer::default())];
        keys.extend(self.teams.keys().map(|layer| self.team_key(layer)));
        keys
    }

    fn access_to(&self, layer: &Layer) -> TeamAccess {
        if layer.is_usual() {
            return TeamAccess {
                remote: self.team_remote.clone(),
                fork: self.team_fork.clone(),
            };
        }
        self.teams.get(layer).cloned().unwrap_or_default()
    }

    pub fn set_access(&mut self, layer: &Layer, access: TeamAccess) {
        if layer.is_usual() {
            self.team_remote = access.remote;
            self.team_fork = access.fork;
        } else {
            self.teams.insert(layer.clone(), access);
        }
    }

    /// The binding with which this one would follow the team at `source`.
    pub fn of_team(&self, layer: &Layer, source: &TeamSource) -> Binding {
        let access = self.access_to(layer);
        // The policy's address has no credentials, so this machine's own address for it is preferred.
        let own_address = access
            .remote
            .filter(|own| git::url::is_same(own, &source.remote));
        Binding {
            key: self.team_key(layer),
            kind: BindingKind::Team,
            layer: layer.clone(),
            project: self.project.clone(),
            root: self.root.clone(),
            dir: self.dir.join(layer.folder()),
            branch: source.branch.clone(),
            remote: Some(own_address.clone().unwrap_or(source.remote.clone())),
            team_remote: own_address,
            team_fork: access.fork,
            ..Binding::default()
        }
    }

    /// Whether it is a project's own memory, as opposed to one of the extras.
    pub fn is_main(&self) -> bool {
        matches!(self.kind, BindingKind::Project | BindingKind::Folder)
    }

    /// Whether it is committed with the code, and so has no store and no branch.
    pub fn is_committed(&self) -> bool {
        self.kind == BindingKind::Committed
    }

    /// Whether it is the instructions, a subagent or the global memory of the user's, which belong to
    /// no project.
    pub fn is_of_user(&self) -> bool {
        let is_local = self.branch.starts_with(LOCAL_EXTRA_BRANCHES);
        !self.is_main() && self.project == USER_ID && !is_local
    }

    /// Whether an agent with the config directory `profile` may use it.
    pub fn is_for(&self, profile: &Path) -> bool {
        self.profile.as_ref().is_none_or(|own| own == profile)
    }

    /// Whether it was set up for `origin`, in any spelling.
    pub fn has_origin(&self, origin: &str) -> bool {
        self.origin
            .as_ref()
            .is_some_and(|own| git::url::canonical(own) == origin)
    }

    /// A binding for reading `dir`, which need not be set up.
    pub fn loose(dir: &Path) -> Binding {
        Binding {
            dir: dir.to_owned(),
            ..Binding::default()
        }
    }

    /// How a command that is run in the project names one of its files.
    pub fn path_for_people(&self, path: &str) -> String {
        match self.kind {
            BindingKind::Team => self.layer.path_of(path),
            BindingKind::Global => Layer::global().path_of(path),
            _ => path.to_owned(),
        }
    }

    /// Its directory, if a command that is run in the project needs that as `--dir`.
    pub fn dir_to_name(&self) -> Option<&Path> {
        match self.kind {
            BindingKind::Subagent | BindingKind::Instructions | BindingKind::Global => {
                Some(&self.dir)
            }
            BindingKind::Project
            | BindingKind::Folder
            | BindingKind::Team
            | BindingKind::Committed => None,
        }
    }

    /// What to call it in a list.
    pub fn label(&self) -> String {
        match self.kind {
            BindingKind::Project | BindingKind::Folder | BindingKind::Committed => {
                self.project.clone()
            }
            BindingKind::Team => format!("{} ({})", self.project, self.layer),
            BindingKind::Subagent | BindingKind::Instructions | BindingKind::Global => {
                self.branch.trim_start_matches("mem/").to_owned()
            }
        }
    }
}
