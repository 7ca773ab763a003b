//! A binding ties a directory to a branch and, optionally, a remote.

use crate::git::{self, Settings};
use crate::memory::TEAM_FOLDER;
use crate::memory::tree::{is_hidden, is_markdown, is_within};
use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// In a dedicated repo, each project's branch starts with this.
pub const PROJECT_BRANCHES: &str = "mem/project/";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BindingKind {
    /// Claude Code's memory of a project.
    #[default]
    Project,
    /// A folder named with `--dir`.
    Folder,
    Subagent,
    Instructions,
    /// Never in the config: it follows from the policy of a personal binding.
    #[serde(skip)]
    Team,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    /// Names its history and its state in the store.
    pub key: String,
    #[serde(default)]
    pub kind: BindingKind,
    /// The project's id.
    pub project: String,
    pub root: PathBuf,
    pub dir: PathBuf,
    pub branch: String,
    pub remote: Option<String>,
    /// The project's own remote that `remote` was read from, so that a new protocol or token is followed.
    /// A URL that names another repository is not: the user never agreed to send memory there.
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
}

impl Binding {
    pub(super) fn validate(&self) -> Result<(), String> {
        let fault = if self.key.is_empty()
            || !self
                .key
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '-')
        {
            format!(
                "the key {:?} may hold only letters, digits and dashes",
                self.key
            )
        } else if !git::is_branch_name(&self.branch) {
            format!("{:?} cannot be the name of a branch", self.branch)
        } else if !self.dir.is_absolute() || !self.root.is_absolute() {
            format!(
                "`dir` and `root` of {} must be absolute paths",
                self.project
            )
        } else if self
            .remote
            .as_ref()
            .is_some_and(|url| url.trim() != url || url.is_empty())
        {
            format!(
                "the remote of {} is empty, or has a stray space",
                self.project
            )
        } else {
            return self
                .private_patterns()
                .map(drop)
                .map_err(|error| error.to_string());
        };
        Err(fault)
    }

    pub fn url(&self, settings: &Settings) -> Option<String> {
        let agreed = self.remote.clone()?;
        if self.kind == BindingKind::Team && self.team_remote.is_none() {
            // Another machine may have written it down, and this one may use another protocol.
            return Some(settings.remote_at(&agreed).map_or(agreed, |(_, url)| url));
        }
        let current = self
            .remote_name
            .as_ref()
            .and_then(|name| settings.remote_url(name));
        Some(
            current
                .filter(|url| git::url::normalise(url) == git::url::normalise(&agreed))
                .unwrap_or(agreed),
        )
    }

    /// Whether a file at `path` is this binding's to sync.
    pub fn covers(&self, path: &str) -> bool {
        match self.kind {
            _ if is_hidden(path) => false,
            BindingKind::Team => is_markdown(path) && !path.eq_ignore_ascii_case("README.md"),
            _ if self.only.is_empty() => !is_within(path, TEAM_FOLDER),
            _ => {
                is_markdown(path)
                    && !is_within(path, TEAM_FOLDER)
                    && self
                        .only
                        .iter()
                        .any(|part| part == "." || is_within(path, part))
            }
        }
    }

    /// Whether a folder at `path` can hold a file that is covered.
    pub fn reaches_into(&self, path: &str) -> bool {
        let is_on_the_way =
            |part: &String| part == "." || is_within(path, part) || is_within(part, path);
        !is_hidden(path)
            && if self.only.is_empty() {
                !is_within(path, TEAM_FOLDER)
            } else {
                self.only.iter().any(is_on_the_way)
            }
    }

    /// Each pattern matches a file or a folder, at any depth, in any letter case.
    pub fn private_patterns(&self) -> Result<GlobSet, globset::Error> {
        let spellings = self
            .private
            .iter()
            .map(|pattern| pattern.trim().trim_start_matches("./").trim_matches('/'));
        let globs =
            spellings.flat_map(|pattern| [format!("**/{pattern}"), format!("**/{pattern}/**")]);
        GlobSet::new(
            globs
                .map(|glob| GlobBuilder::new(&glob).case_insensitive(true).build())
                .collect::<Result<Vec<_>, _>>()?,
        )
    }

    /// The key of the team memory that appears inside this one.
    pub fn team_key(&self) -> String {
        format!("{}-team", self.key)
    }

    /// Whether it is a project's own memory, as opposed to one of the extras.
    pub fn is_main(&self) -> bool {
        matches!(self.kind, BindingKind::Project | BindingKind::Folder)
    }

    /// A binding for reading `dir`, which need not be set up.
    pub fn loose(dir: &std::path::Path) -> Binding {
        Binding {
            dir: dir.to_owned(),
            ..Binding::default()
        }
    }

    /// What to call it in a list.
    pub fn label(&self) -> String {
        match self.kind {
            BindingKind::Project | BindingKind::Folder => self.project.clone(),
            BindingKind::Team => format!("{} (team)", self.project),
            BindingKind::Subagent | BindingKind::Instructions => {
                self.branch.trim_start_matches("mem/").to_owned()
            }
        }
    }
}
