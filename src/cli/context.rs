//! What every command starts from: this machine, the folder it runs in, and the global options.

use super::Global;
use super::output::Output;
use crate::claude::Claude;
use crate::config::{Binding, BindingKind, Config, Machine};
use crate::disk::real_path;
use crate::error::{At, Error, Result, quoted};
use crate::memory::{Memory, Policy, TEAM_FOLDER};
use crate::setup::{bind, find};
use crate::sync::{self, Options, Session};
use etcetera::BaseStrategy;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a command waits for the client's consolidation.
const PATIENCE: Duration = Duration::from_secs(30);

/// The time of this run. Tests set `GIT_MEM_NOW`, so that dates and commit names repeat.
fn now() -> Result<jiff::Timestamp> {
    let Ok(given) = std::env::var("GIT_MEM_NOW") else {
        return Ok(jiff::Timestamp::now());
    };
    given.parse().map_err(|_| {
        Error::usage(
            format!("GIT_MEM_NOW is {given:?}, which is not a time"),
            "unset it, or write it as 2026-03-01T10:00:00Z",
        )
    })
}

pub struct Context {
    pub machine: Machine,
    pub cwd: PathBuf,
    pub out: Output,
    pub yes: bool,
    pub dir: Option<PathBuf>,
    /// Commands that need no config work even if it is broken.
    config: Option<Config>,
}

impl Context {
    pub(super) fn new(global: Global) -> Result<Context> {
        global
            .start_in
            .iter()
            .filter(|dir| !dir.as_os_str().is_empty())
            .try_for_each(|dir| std::env::set_current_dir(dir).at(dir))?;
        let folders = etcetera::choose_base_strategy()
            .map_err(|error| Error::usage(error.to_string(), "set HOME"))?;
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let home = real_path(folders.home_dir());
        let mut machine = Machine {
            name: gethostname::gethostname().to_string_lossy().into_owned(),
            claude: Claude::new(
                &home,
                variable("CLAUDE_CONFIG_DIR").map(PathBuf::from),
                variable("CLAUDE_CODE_PROJECT_DIR_NAME"),
            ),
            config_dir: folders.config_dir().join("git-mem"),
            data_dir: folders.data_dir().join("git-mem"),
            home,
            time: now()?,
        };
        let config = Config::load(&machine).ok();
        machine.name = crate::memory::text::squeeze(
            config
                .as_ref()
                .and_then(|config| config.machine.as_ref())
                .unwrap_or(&machine.name),
        );
        let (cwd, dir) = (
            real_path(&std::env::current_dir().at(".")?),
            global.dir.as_deref().map(real_path),
        );
        Ok(Context {
            machine,
            cwd,
            out: Output::new(global.quiet, global.json, global.color),
            yes: global.yes,
            dir,
            config,
        })
    }

    /// The config as it was when the command started.
    pub fn config(&self) -> Result<Config> {
        self.config
            .clone()
            .map_or_else(|| Config::load(&self.machine), Ok)
    }

    pub fn program(&self) -> Result<PathBuf> {
        std::env::current_exe().at("git-mem")
    }

    /// The bindings that the command is about, the main one first.
    pub fn bindings(&self) -> Result<Vec<Binding>> {
        let config = self.config()?;
        let Some(dir) = &self.dir else {
            return find::bindings(&self.machine, &config, &self.cwd);
        };
        let unbound = || {
            Error::usage(
                format!("{} is not set up", dir.display()),
                format!(
                    "run `git mem init --dir {}`",
                    quoted(&dir.to_string_lossy())
                ),
            )
        };
        config
            .bindings
            .into_iter()
            .find(|binding| binding.dir == *dir)
            .map(|binding| vec![binding])
            .ok_or_else(unbound)
    }

    pub fn binding(&self) -> Result<Binding> {
        self.bindings()?.into_iter().next().ok_or(Error::Unbound)
    }

    /// The binding, which is made with no remote if there is none.
    pub fn binding_or_local(&self) -> Result<Binding> {
        self.bindings()?
            .into_iter()
            .next()
            .map_or_else(|| bind::start_local(&self.machine, &self.cwd), Ok)
    }

    /// The binding, or else the one that would be made. It serves commands that only look.
    pub fn binding_or_proposed(&self) -> Result<Binding> {
        let propose = || {
            bind::propose(
                &self.machine,
                &self.config()?,
                &crate::git::Project::discover(&self.cwd)?,
                &Default::default(),
                &self.cwd,
            )
        };
        self.bindings()?.into_iter().next().map_or_else(propose, Ok)
    }

    pub fn team(&self) -> Result<(Binding, Binding)> {
        let not_joined = || {
            Error::usage(
                "this project follows no team",
                "run `git mem team join`, or `git mem team init` to start one",
            )
        };
        let personal = self.bindings()?.into_iter().next().ok_or_else(not_joined)?;
        crate::team::binding_of(&self.machine, &personal)
            .map(|team| (personal, team))
            .ok_or_else(not_joined)
    }

    /// An entry's name as a path inside the directory, if it was given as a path on disk.
    pub fn entry_name(&self, binding: &Binding, given: &str) -> String {
        let on_disk = Some(Path::new(given))
            .filter(|path| path.is_absolute() || path.is_file())
            .map(real_path);
        on_disk
            .and_then(|path| {
                Some(
                    path.strip_prefix(&binding.dir)
                        .ok()?
                        .to_str()?
                        .replace('\\', "/"),
                )
            })
            .unwrap_or_else(|| given.to_owned())
    }

    /// A look at the memory that holds an entry, which is the team's for `team-memory/…`, and its name in there.
    pub fn look_up(&self, given: Option<&str>) -> Result<(Session<'_>, Option<String>)> {
        let binding = self.binding_or_proposed()?;
        let name = given.map(|given| self.entry_name(&binding, given));
        match name
            .as_deref()
            .and_then(|name| name.strip_prefix(TEAM_FOLDER))
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => Ok((
                Session::look(&self.machine, &self.team()?.1)?,
                Some(rest.trim_start_matches('/').to_owned()).filter(|name| !name.is_empty()),
            )),
            None => Ok((Session::look(&self.machine, &binding)?, name)),
        }
    }

    pub fn sync_options(&self) -> Options<'static> {
        Options {
            patience: PATIENCE,
            ..Options::default()
        }
    }

    /// Changes a memory here, prints the lines that `change` returns, and says what followed from it.
    pub fn edit(
        &self,
        binding: &Binding,
        name: &str,
        change: impl Fn(&mut Memory, &Session, Policy) -> Result<Vec<String>>,
    ) -> Result<()> {
        let (lines, report) = sync::edit(&self.machine, binding, name, |memory, session| {
            change(memory, session, Policy::read(&memory.meta)?)
        })?;
        if !self
            .out
            .json(&serde_json::json!({ "done": lines, "moved": report.moved, "held": report.held }))
        {
            lines.iter().for_each(|line| self.out.say(line));
            super::render::moves(&self.out, &report.moved);
            super::render::held("", &report.held);
            if binding.remote.is_some()
                && binding.kind != BindingKind::Team
                && !report.unsent.is_empty()
            {
                self.out.say("Run `git mem sync` to send it.");
            }
        }
        Ok(())
    }
}
