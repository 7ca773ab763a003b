//! This machine's set-up: where things are kept, and which directories are bound to which branches.

mod binding;

pub use binding::{Binding, BindingKind, PROJECT_BRANCHES};

use crate::claude::Claude;
use crate::disk::{self, Lock};
use crate::error::{Error, Result};
use crate::memory::archive::Stamp;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What the program knows of the machine that it runs on.
#[derive(Clone, Debug)]
pub struct Machine {
    pub name: String,
    pub home: PathBuf,
    pub config_dir: PathBuf,
    pub data_dir: PathBuf,
    pub claude: Claude,
    pub time: jiff::Timestamp,
}

impl Machine {
    pub fn store_path(&self) -> PathBuf {
        self.data_dir.join("store.git")
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.data_dir.join("locks").join(name)
    }

    pub fn stamp(&self) -> Stamp {
        Stamp {
            time: self.time,
            machine: self.name.clone(),
        }
    }

    /// A path as people write it.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.home)
            .map_or(path.to_owned(), |rest| Path::new("~").join(rest))
            .display()
            .to_string()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum SendMode {
    /// Send in the background, so that the agent never waits
    #[default]
    Detached,
    /// Send before the turn ends, for containers that stop with the agent
    Foreground,
    /// Never send
    ReceiveOnly,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    pub mode: SendMode,
    pub recall: bool,
}

/// Memory other than a project's own, which is synced only on request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Extra {
    /// Subagent memory in ~/.claude/agent-memory/
    Agents,
    /// Subagent memory in a project's .claude/agent-memory-local/
    LocalAgents,
    /// A project's CLAUDE.local.md
    LocalInstructions,
    /// ~/.claude/CLAUDE.md and ~/.claude/rules/
    Instructions,
}

/// A memory directory that was unlinked or not chosen. No default remote takes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unlinked {
    pub dir: PathBuf,
    /// What was private stays so if the directory is bound again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
}

/// A dedicated repo that takes projects as they are opened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DefaultRemote {
    pub remote: String,
    /// Patterns over `host/owner/name`, for projects that the repo does not hold yet.
    #[serde(default, rename = "for")]
    pub patterns: Vec<String>,
    #[serde(default)]
    pub with: Vec<Extra>,
    /// Whether a project that the repo holds is bound to it when it is first opened.
    #[serde(default)]
    pub adopt: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The name that commits give this machine, in place of its host name.
    pub machine: Option<String>,
    pub hooks: Hooks,
    #[serde(rename = "default", skip_serializing_if = "Vec::is_empty")]
    pub defaults: Vec<DefaultRemote>,
    #[serde(rename = "binding", skip_serializing_if = "Vec::is_empty")]
    pub bindings: Vec<Binding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unlinked: Vec<Unlinked>,
}

impl Config {
    pub fn path(machine: &Machine) -> PathBuf {
        machine.config_dir.join("config.toml")
    }

    pub fn unlinked(&self, dir: &Path) -> Option<&Unlinked> {
        self.unlinked.iter().find(|unlinked| unlinked.dir == dir)
    }

    pub fn load(machine: &Machine) -> Result<Config> {
        let path = Config::path(machine);
        let bad = |reason: String| Error::BadFile {
            path: path.clone(),
            reason,
        };
        let text = disk::read_text(&path)?.unwrap_or_default();
        // The parser's own message quotes the line, which may hold a URL with a password.
        let config: Config = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .and_then(|span| text.get(..span.start))
                .map_or(1, |before| before.matches('\n').count() + 1);
            bad(format!("line {line}: {}", error.message()))
        })?;
        config
            .bindings
            .iter()
            .try_for_each(Binding::validate)
            .map_err(bad)?;
        Ok(config)
    }

    /// Changes the file under a lock, since hooks of several projects may do so at once.
    pub fn update<T>(
        machine: &Machine,
        change: impl FnOnce(&mut Config) -> Result<T>,
    ) -> Result<T> {
        let _lock = Lock::exclusive(&machine.lock_path("config"))?;
        let (old, path) = (Config::load(machine)?, Config::path(machine));
        let mut new = old.clone();
        let result = change(&mut new)?;
        if new != old {
            let bad = |reason: String| Error::BadFile {
                path: path.clone(),
                reason,
            };
            new.bindings
                .iter()
                .try_for_each(Binding::validate)
                .map_err(bad)?;
            disk::create_private_dir(&machine.config_dir)?;
            disk::make_private(&path)?;
            disk::replace(
                &path,
                toml::to_string(&new).map_err(|error| bad(error.to_string()))?,
            )?;
        }
        Ok(result)
    }

    pub fn update_binding(
        machine: &Machine,
        key: &str,
        change: impl FnOnce(&mut Binding),
    ) -> Result<Binding> {
        Config::update(machine, |config| {
            let binding = config
                .bindings
                .iter_mut()
                .find(|binding| binding.key == key)
                .ok_or(Error::Unbound)?;
            change(binding);
            Ok(binding.clone())
        })
    }
}
