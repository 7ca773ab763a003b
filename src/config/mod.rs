//! This machine's set-up: where things are kept, and which directories are bound to which branches.

mod binding;
mod global;
mod profiles;
pub mod signpost;

pub use binding::{
    Binding, BindingKind, PROJECT_BRANCHES, TeamAccess, USER_BRANCHES, USER_ID, private_matcher,
    wildcards,
};

use crate::agent::Installation;
use crate::disk::{self, Lock};
use crate::error::{Error, Result, describe_toml_error, quoted};
use crate::git::url;
use crate::memory::archive::Stamp;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What the program knows of the machine that it runs on.
#[derive(Clone, Debug)]
pub struct Machine {
    /// What commits call it.
    pub name: String,
    pub home: PathBuf,
    pub config_dir: PathBuf,
    /// Holds the store, the locks and the log.
    pub data_dir: PathBuf,
    pub agent: Installation,
    /// When this run started.
    pub time: jiff::Timestamp,
}

impl Machine {
    pub fn store_path(&self) -> PathBuf {
        self.data_dir.join("store.git")
    }

    /// The folder of the model for search by meaning, if one is installed.
    pub fn model_path(&self) -> PathBuf {
        self.data_dir.join("model")
    }

    /// The cache of what the model has made of notes.
    pub fn vectors_path(&self) -> PathBuf {
        self.data_dir.join("vectors")
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.data_dir.join("locks").join(name)
    }

    /// The log that hooks, background jobs and `watch` write.
    pub fn log_path(&self) -> PathBuf {
        self.data_dir.join("git-mem.log")
    }

    /// Where and when something happens, as the archive records it.
    pub fn stamp(&self) -> Stamp {
        Stamp {
            time: self.time,
            machine: self.name.clone(),
        }
    }

    /// The same machine, as an agent with another config directory sees it.
    pub fn in_profile(&self, profile: &Path) -> Machine {
        let mut machine = self.clone();
        if profile != self.agent.config_dir {
            machine.agent = Installation::new(&self.home, Some(profile.to_owned()), None);
        }
        machine
    }

    /// A path as people write it, with `~` for the home folder.
    pub fn show(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(inside_home) => disk::spelled(&Path::new("~").join(inside_home)),
            Err(_) => disk::spelled(path),
        }
    }
}

/// How the hooks send changes at the end of a turn.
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

/// What the agent's hooks do on this machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    pub mode: SendMode,
    /// Whether each prompt is answered with the notes that match it. `None` until the hooks are
    /// installed. Earlier builds wrote it into every config, so theirs keep what they have.
    pub recall: Option<bool>,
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
    /// The other kinds of memory that it takes too.
    #[serde(default)]
    pub with: Vec<Extra>,
    /// Whether a project that the repo holds is bound to it when it is first opened.
    #[serde(default)]
    pub adopt: bool,
    /// The agent's config directory. It takes nothing from any other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<PathBuf>,
}

/// The content of `config.toml`.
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

    /// The lock that `update` takes.
    pub fn lock_path(machine: &Machine) -> PathBuf {
        machine.lock_path("config")
    }

    /// The bindings of the profile that this run is in.
    pub fn own_bindings(&self, machine: &Machine) -> Vec<&Binding> {
        let profile = &machine.agent.config_dir;
        let all = self.bindings.iter();
        all.filter(|binding| binding.is_for(profile)).collect()
    }

    /// The default remotes of the profile that this run is in.
    pub fn own_defaults(&self, machine: &Machine) -> Vec<&DefaultRemote> {
        let profile = Some(&machine.agent.config_dir);
        let all = self.defaults.iter();
        all.filter(|it| it.profile.as_ref() == profile).collect()
    }

    /// The config without what other profiles have. It is for reading, and is never saved.
    pub fn own_part(&self, machine: &Machine) -> Config {
        Config {
            bindings: self.own_bindings(machine).into_iter().cloned().collect(),
            defaults: self.own_defaults(machine).into_iter().cloned().collect(),
            ..self.clone()
        }
    }

    /// Whether nothing is set up.
    fn is_blank(&self) -> bool {
        self.bindings.is_empty() && self.defaults.is_empty()
    }

    /// The record that `dir` was unlinked, if there is one.
    pub fn unlinked(&self, dir: &Path) -> Option<&Unlinked> {
        self.unlinked.iter().find(|unlinked| unlinked.dir == dir)
    }

    /// A project whose code is in the repository at `address`, which others can therefore read.
    pub fn project_with_code_at(&self, address: &str) -> Option<&Binding> {
        let address = Some(url::normalise(address));
        self.bindings
            .iter()
            .find(|binding| binding.origin == address)
    }

    /// The binding of the memory directory `dir`, which the user has named.
    pub fn binding_of_dir(&self, dir: &Path) -> Result<Binding> {
        for binding in &self.bindings {
            if binding.dir == dir {
                return Ok(binding.clone());
            }
            if dir.parent() == Some(&binding.dir)
                && let Some(global) = self.global_in(binding).filter(|it| it.dir == dir)
            {
                return Ok(global);
            }
        }
        Err(Error::usage(
            format!("{} is not set up", dir.display()),
            format!(
                "run `git mem init --dir {}`",
                quoted(&dir.to_string_lossy())
            ),
        ))
    }

    /// Reads the file. A machine that has none has the defaults, and no bindings.
    pub fn load(machine: &Machine) -> Result<Config> {
        let path = Config::path(machine);
        let Some(text) = disk::read_text(&path)? else {
            return Ok(Config::default());
        };
        let mut config: Config = toml::from_str(&text).map_err(|error| {
            bad_file(
                &path,
                describe_toml_error(error.message(), error.span(), &text),
            )
        })?;
        config.validate(&path)?;
        profiles::fill_in(&mut config, &machine.agent);
        Ok(config)
    }

    /// Changes the file under a lock, since hooks of several projects may do so at once.
    pub fn update<T>(
        machine: &Machine,
        change: impl FnOnce(&mut Config) -> Result<T>,
    ) -> Result<T> {
        let _lock = Lock::exclusive(&Config::lock_path(machine))?;
        let old = Config::load(machine)?;
        let mut new = old.clone();
        let result = change(&mut new)?;
        if new != old {
            new.save(machine)?;
        }
        Ok(result)
    }

    /// Changes the binding that has `key`, and returns the result.
    pub fn update_binding(
        machine: &Machine,
        key: &str,
        change: impl FnOnce(&mut Binding),
    ) -> Result<Binding> {
        Config::update(machine, |config| {
            let binding = config.binding_mut(key)?;
            change(binding);
            Ok(binding.clone())
        })
    }

    pub fn binding_mut(&mut self, key: &str) -> Result<&mut Binding> {
        let found = self.bindings.iter_mut().find(|binding| binding.key == key);
        found.ok_or(Error::Unbound)
    }

    fn save(&self, machine: &Machine) -> Result<()> {
        let path = Config::path(machine);
        self.validate(&path)?;
        // A remote's URL may hold a password.
        disk::create_private_dir(&machine.config_dir)?;
        disk::make_private(&path)?;
        let written = profiles::as_written(self, &machine.agent);
        let text = toml::to_string(&written).map_err(|error| bad_file(&path, error.to_string()))?;
        disk::replace(&path, text)?;
        signpost::put_up(machine);
        Ok(())
    }

    /// `path` is the file that an error names.
    fn validate(&self, path: &Path) -> Result<()> {
        for binding in &self.bindings {
            binding
                .validate()
                .map_err(|reason| bad_file(path, reason))?;
        }
        Ok(())
    }
}

fn bad_file(path: &Path, reason: String) -> Error {
    Error::BadFile {
        path: path.to_owned(),
        reason,
    }
}
