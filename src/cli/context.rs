//! What every command starts from: this machine, the folder it runs in, and the global options.

use super::output::{self, Output};
use super::whereabouts::WAS_UNLINKED;
use super::{Global, render};
use crate::agent::Installation;
use crate::agent::hook_command::PROGRAM_NAME;
use crate::caps::Moved;
use crate::config::{Binding, BindingKind, Config, Machine, signpost};
use crate::disk::real_path;
use crate::error::{At, Error, Result};
use crate::git::project::checkout_of;
use crate::memory::Layer;
use crate::memory::text::squeeze;
use crate::profile::AGENT;
use crate::resolver::{Memories, entry_name};
use crate::setup::{self, clones, find};
use crate::sync::{Held, Options, Report};
use crate::{committed, git, log, team};
use etcetera::BaseStrategy;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;

/// How long a command waits for the agent to finish consolidating its memory.
const PATIENCE: Duration = Duration::from_secs(30);

/// What every command is given.
pub struct Context {
    pub machine: Machine,
    pub cwd: PathBuf,
    pub out: Output,
    /// `--yes`.
    pub yes: bool,
    /// `--dir`, as a real path.
    pub dir: Option<PathBuf>,
    /// `None` if the file is broken. Commands that need no config work all the same.
    pub(super) config: Option<Config>,
}

/// The `--json` of a command that changes a memory.
#[derive(Serialize)]
struct EditJson<'a> {
    done: &'a [String],
    held: &'a [Held],
    moved: &'a [Moved],
}

impl Context {
    pub(super) fn new(global: Global) -> Result<Context> {
        for folder in &global.start_in {
            if !folder.as_os_str().is_empty() {
                std::env::set_current_dir(folder).at(folder)?;
            }
        }
        let mut machine = this_machine()?;
        let is_signposted = signpost::follow(&mut machine);
        if is_signposted && let Some(config_home) = machine.config_dir.parent() {
            git::use_config_home(config_home);
        }
        log::use_file_of(&machine);

        // `Context::config` reports the error to the commands that need the file.
        let config = Config::load(&machine).ok();
        if let Some(config) = &config
            && !is_signposted
        {
            signpost::put_up_if_missing(&machine, config);
        }
        if let Some(config) = &config
            && let Some(name) = &config.machine
        {
            machine.name = squeeze(name);
        }
        Ok(Context {
            machine,
            cwd: real_path(&std::env::current_dir().at(".")?),
            out: Output::new(global.quiet, global.json, global.color),
            yes: global.yes,
            dir: global.dir.as_deref().map(real_path),
            config,
        })
    }

    /// The config as it was when the command started.
    pub fn config(&self) -> Result<Config> {
        match &self.config {
            Some(config) => Ok(config.clone()),
            // Reading it again gives the error.
            None => Config::load(&self.machine),
        }
    }

    /// A bar on stderr, if that is a terminal. It is drawn once it moves.
    pub fn progress_bar(&self, template: &str) -> ProgressBar {
        // Under `--verbose` the log goes to stderr too, and the bar would be drawn among its lines.
        if self.out.is_quiet() || tracing::enabled!(tracing::Level::DEBUG) {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        ProgressBar::no_length()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear)
    }

    /// The path of this program. A package manager keeps each version in a folder of its own, and
    /// puts a link on the PATH. Then it is the link, since only that outlasts an upgrade.
    pub fn program(&self) -> Result<PathBuf> {
        let program = std::env::current_exe().at(PROGRAM_NAME)?;
        match which::which(PROGRAM_NAME) {
            Ok(link) if link.is_absolute() && real_path(&link) == real_path(&program) => Ok(link),
            _ => Ok(program),
        }
    }

    /// The bindings that the command is about, the main one first.
    pub fn bindings(&self) -> Result<Vec<Binding>> {
        let config = self.config()?;
        match &self.dir {
            Some(dir) => Ok(vec![config.binding_of_dir(dir)?]),
            None => find::bindings(&self.machine, &config, &self.cwd),
        }
    }

    /// The project in this folder and its global memory, if it has one.
    pub fn project_and_global(&self) -> Option<(Binding, Binding)> {
        let config = self.config.as_ref()?;
        let bindings = find::by_path(&self.machine, config, &self.cwd);
        let project = bindings.into_iter().find(Binding::is_main)?;
        let global = config.global_in(&project)?;
        Some((project, global))
    }

    /// The config, once its bindings have followed the moves that can be seen from this folder.
    pub fn config_after_moves(&self) -> Result<Config> {
        // A folder that cannot be bound must not stop a command on all the others.
        if let Err(error) = self.bindings() {
            tracing::debug!(%error, "not following the project in this folder");
        }
        setup::follow_all(&self.machine)
    }

    fn first_binding(&self) -> Result<Option<Binding>> {
        Ok(self.bindings()?.into_iter().next())
    }

    /// The main binding. It is an error if there is none.
    pub fn binding(&self) -> Result<Binding> {
        self.first_binding()?.ok_or(Error::Unbound)
    }

    /// The main binding, which is made with no remote if there is none.
    pub fn binding_or_local(&self) -> Result<Binding> {
        if let Some(binding) = self.first_binding()? {
            return Ok(binding);
        }
        let binding = setup::start_local(&self.machine, &self.cwd)?;
        if self.is_unlinked(&binding.dir) {
            self.out.say(WAS_UNLINKED);
        }
        self.hint_at_clones(&binding)?;
        Ok(binding)
    }

    /// If the command has made `binding`, says how to get the memory that another clone has.
    pub fn hint_at_clones(&self, binding: &Binding) -> Result<()> {
        let before = self.config()?;
        let is_new = before.bindings.iter().all(|old| old.key != binding.key);
        if is_new
            && binding.kind == BindingKind::Project
            && let Some(hint) = clones::hint(&self.machine, &before, &self.cwd, binding)?
        {
            output::problem(&format!("hint: {hint}"));
        }
        Ok(())
    }

    /// The main binding, or else the one that would be made. It serves commands that only look.
    pub fn binding_or_proposed(&self) -> Result<Binding> {
        if let Some(binding) = self.first_binding()? {
            return Ok(binding);
        }
        self.proposed_binding()
    }

    /// The folder that `--dir` names, if it is committed with the code.
    pub fn committed_dir(&self) -> Result<Option<Binding>> {
        let Some(dir) = &self.dir else {
            return Ok(None);
        };
        // A git hook names it from the top of the checkout, wherever git was run.
        if let Ok(given) = dir.strip_prefix(&self.cwd)
            && !dir.exists()
        {
            let from_top = checkout_of(&self.cwd).join(given);
            return Ok(committed::at(&self.config()?, &from_top));
        }
        Ok(committed::at(&self.config()?, dir))
    }

    /// For a command that only looks: the main memory, and the committed folders that it is about.
    /// Where there can be no other main memory, that is the first of these.
    pub fn main_and_committed(&self) -> Result<(Binding, Vec<Binding>)> {
        if let Some(folder) = self.committed_dir()? {
            return Ok((folder.clone(), vec![folder]));
        }
        let mut folders = self.committed_folders()?;
        let main = match self.first_binding()? {
            Some(binding) => binding,
            None => match (self.proposed_binding(), folders.first()) {
                (Err(error), Some(first)) => {
                    tracing::debug!(%error, "going on with committed memory alone");
                    return Ok((first.clone(), folders));
                }
                (proposed, _) => proposed?,
            },
        };
        folders.retain(|folder| folder.dir != main.dir);
        Ok((main, folders))
    }

    /// The project's committed folders, unless `--dir` names one memory.
    pub fn committed_folders(&self) -> Result<Vec<Binding>> {
        if self.dir.is_some() {
            return Ok(Vec::new());
        }
        Ok(committed::folders(&self.config()?, &self.cwd))
    }

    /// The committed folder that `--dir` names, or else what `otherwise` gives.
    pub fn committed_dir_or(&self, otherwise: fn(&Self) -> Result<Binding>) -> Result<Binding> {
        match self.committed_dir()? {
            Some(folder) => Ok(folder),
            None => otherwise(self),
        }
    }

    fn proposed_binding(&self) -> Result<Binding> {
        setup::propose_local(&self.machine, &self.config()?, &self.cwd)
    }

    /// The main binding, and then that of one team: the named one, or the one whose folder the
    /// `entries` are in, or else the usual one.
    pub fn team(&self, name: Option<&Layer>, entries: &[String]) -> Result<(Binding, Binding)> {
        let personal = self.first_binding()?.ok_or_else(Memories::no_team)?;
        let memories = self.memories_of(personal)?;
        let mut layer = name;
        for entry in entries {
            let entry = entry_name(&memories.personal, entry);
            if let Some((team, _)) = memories.in_team(&entry)?
                && **layer.get_or_insert(&team.layer) != team.layer
            {
                let problem = format!("{entry} is another team's");
                return Err(Error::usage(problem, "name one team's notes at a time"));
            }
        }
        let team = memories.require_team(layer)?.clone();
        Ok((memories.personal, team))
    }

    /// The main memory and its team's. It is an error if there is no main binding.
    pub fn bound_memories(&self) -> Result<Memories<'_>> {
        self.memories_of(self.binding()?)
    }

    /// As [`Context::bound_memories`], for commands that only look. With no binding, it has the
    /// memory that would be bound, and no team.
    pub fn memories(&self) -> Result<Memories<'_>> {
        if let Some(personal) = self.first_binding()? {
            return self.memories_of(personal);
        }
        Ok(Memories {
            machine: &self.machine,
            personal: self.proposed_binding()?,
            teams: Vec::new(),
        })
    }

    fn memories_of(&self, personal: Binding) -> Result<Memories<'_>> {
        Ok(Memories {
            machine: &self.machine,
            teams: team::followed_by(&self.machine, &personal)?,
            personal,
        })
    }

    /// The options of a sync that a person has asked for.
    pub fn sync_options(&self) -> Options<'static> {
        Options {
            patience: PATIENCE,
            ..Options::default()
        }
    }

    /// Prints what an edit did if JSON was asked for, and returns whether it was.
    pub fn show_edit_as_json(&self, lines: &[String], report: &Report) -> bool {
        self.out.sorted_json(&EditJson {
            done: lines,
            held: &report.held,
            moved: &report.moved,
        })
    }

    /// Prints the lines that say what an edit did, and then what followed from it.
    pub fn show_edit(&self, binding: &Binding, lines: &[String], report: &Report) {
        if self.show_edit_as_json(lines, report) {
            return;
        }
        for line in lines {
            self.out.say(line);
        }
        render::moves(&self.out, report);
        render::held("", report);
        if binding.is_sent_by_sync() && !report.unsent.is_empty() {
            self.out.say("Run `git mem sync` to send it.");
        }
    }
}

/// This machine as the environment describes it.
fn this_machine() -> Result<Machine> {
    let folders = etcetera::choose_base_strategy()
        .map_err(|error| Error::usage(error.to_string(), "set HOME"))?;
    let home = real_path(folders.home_dir());
    Ok(Machine {
        name: squeeze(&gethostname::gethostname().to_string_lossy()),
        agent: Installation::new(
            &home,
            variable(AGENT.variables.config_dir).map(PathBuf::from),
            variable(AGENT.variables.project_name),
        ),
        config_dir: folders.config_dir().join("git-mem"),
        data_dir: data_dir(&folders),
        home,
        time: now()?,
    })
}

/// On Windows the usual data folder roams: it is copied between a user's machines at each login,
/// and a store describes one machine. So only a store that is already there stays there.
fn data_dir(folders: &impl BaseStrategy) -> PathBuf {
    let usual = folders.data_dir().join("git-mem");
    // The locks are there even while a damaged store is being replaced.
    if cfg!(windows) && !usual.join("store.git").exists() && !usual.join("locks").exists() {
        // This is %LOCALAPPDATA%, which nothing clears.
        return folders.cache_dir().join("git-mem");
    }
    usual
}

/// An environment variable. An empty one counts as not set.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The time of this run. Tests set `GIT_MEM_NOW`, so that dates and commit names repeat.
fn now() -> Result<jiff::Timestamp> {
    let Some(given) = variable("GIT_MEM_NOW") else {
        return Ok(jiff::Timestamp::now());
    };
    given.parse().map_err(|_| {
        Error::usage(
            format!("GIT_MEM_NOW is {given:?}, which is not a time"),
            "unset it, or write it as 2026-03-01T10:00:00Z",
        )
    })
}
