//! Checks this machine's set-up. A check that fails never stops the others.

use super::propose::propose_local;
use super::{agent_hooks, doctor_places, find, git_hooks, remote_check, stored, traced};
use crate::agent::{HookFault, MemorySwitch, memories};
use crate::config::{Binding, Config, Machine};
use crate::error::{Error, Result};
use crate::git::{Project, Settings, repository, url};
use crate::meaning;
use std::path::{Path, PathBuf};
use tracing::debug;

/// The major and minor version of the oldest git that works.
pub const OLDEST_GIT: [u32; 2] = [2, 39];

/// The result of one check.
pub struct DoctorCheck {
    pub part: SetupPart,
    pub verdict: SetupVerdict,
}

/// What a check looks at.
#[derive(Clone, Copy)]
pub enum SetupPart {
    Git,
    Config,
    Store,
    Log,
    Model,
    Memory,
    Remote,
    Hooks,
    AutoMemory,
    Stranded,
}

/// What a check found: a fact worth knowing, or a fault.
pub type SetupVerdict = Result<SetupFact, SetupFault>;

/// What a check that passed has to say.
pub enum SetupFact {
    GitVersion(String),
    /// The part is in order, and this is where it is.
    Place(PathBuf),
    /// The part is made here when it is first needed.
    Unwritten(PathBuf),
    /// The project has no binding. This would be its memory directory.
    NotSetUp(PathBuf),
    Linked(doctor_places::LinkedMemory),
    /// The model of this name works.
    Model(String),
    NoRemote,
    RemoteAnswers {
        /// Without credentials.
        address: String,
        branch: String,
        has_branch: bool,
    },
    Hooks {
        in_agent: bool,
        /// The hooks work without these.
        missing_parts: Vec<&'static str>,
        in_repository: bool,
    },
    AutoMemoryOn,
    /// Nothing suggests that it is this project's.
    Stranded(StrandedMemory),
}

/// Why a check failed.
pub enum SetupFault {
    /// The part could not be read or reached.
    Error(Error),
    GitTooOld(String),
    StoreDamaged(PathBuf),
    Hooks(HookFault),
    AutoMemoryOffByVariable,
    AutoMemoryOffBySettings(PathBuf),
    /// The path that is gone had this project's name, so the project has probably moved.
    Stranded(StrandedMemory),
}

impl From<Error> for SetupFault {
    fn from(error: Error) -> SetupFault {
        SetupFault::Error(error)
    }
}

/// Memory that the agent keeps for a path that is gone.
pub struct StrandedMemory {
    pub dir: PathBuf,
    /// This project's memory directory, if that could be worked out.
    pub own_dir: Option<PathBuf>,
}

/// Runs every check. `bindings` are those of the project in `cwd`, the main one first.
/// A failure to read them, or the config, is reported as a check.
pub fn examine(
    machine: &Machine,
    cwd: &Path,
    config: Result<Config>,
    bindings: Result<Vec<Binding>>,
) -> Vec<DoctorCheck> {
    let root = project_root(cwd);
    let own_dir = own_dir(machine, cwd, bindings.as_deref());
    let stranded = check_stranded(machine, config.as_ref().ok(), &root, own_dir);

    let places = doctor_places::check(machine, cwd);

    let mut checks = vec![
        SetupPart::Git.found(check_git(cwd)),
        SetupPart::Config.found(check_config(machine, config)),
        SetupPart::Store.found(check_store(machine)),
        SetupPart::Log.found(Ok(own_file(machine.log_path()))),
    ];
    match bindings {
        Err(error) => checks.push(SetupPart::Memory.found(Err(error.into()))),
        Ok(bindings) if bindings.is_empty() => {
            checks.push(SetupPart::Memory.found(check_unbound(machine, cwd)));
        }
        Ok(bindings) => {
            for binding in &bindings {
                checks.push(SetupPart::Memory.found(check_memory(machine, binding)));
                checks.push(SetupPart::Remote.found(check_remote(machine, binding)));
            }
        }
    }
    checks.push(SetupPart::Hooks.found(check_hooks(machine, cwd)));
    checks.push(SetupPart::AutoMemory.found(check_auto_memory(machine, &root, cwd)));
    checks.extend(check_model(machine).map(|it| SetupPart::Model.found(it)));
    checks.extend(places.into_iter().map(|it| SetupPart::Memory.found(it)));
    checks.extend(stranded);
    checks
}

/// `None` if no model is installed.
fn check_model(machine: &Machine) -> Option<SetupVerdict> {
    match meaning::try_out(machine) {
        Ok(trial) => Some(Ok(SetupFact::Model(trial?.name))),
        Err(error) => Some(Err(error.into())),
    }
}

impl SetupPart {
    fn found(self, verdict: SetupVerdict) -> DoctorCheck {
        DoctorCheck {
            part: self,
            verdict,
        }
    }
}

/// If git cannot tell, the checks go on with `cwd`. Those of git and of the memory show why.
fn project_root(cwd: &Path) -> PathBuf {
    match Project::discover(cwd) {
        Ok(project) => project.root,
        Err(error) => {
            debug!(%error, "taking the current folder for the project's root");
            cwd.to_owned()
        }
    }
}

/// The project's memory directory. If it cannot be worked out, the check of the memory shows why.
fn own_dir(machine: &Machine, cwd: &Path, bindings: Result<&[Binding], &Error>) -> Option<PathBuf> {
    find::memory_dir(machine, bindings.ok()?, cwd).ok()
}

fn check_git(cwd: &Path) -> SetupVerdict {
    let text = repository::version(cwd)?;
    let numbers: Vec<u32> = text
        .split([' ', '.'])
        .filter_map(|word| word.parse().ok())
        .collect();
    if numbers.as_slice() < OLDEST_GIT.as_slice() {
        return Err(SetupFault::GitTooOld(text));
    }
    Ok(SetupFact::GitVersion(text))
}

fn check_config(machine: &Machine, config: Result<Config>) -> SetupVerdict {
    config?;
    Ok(own_file(Config::path(machine)))
}

fn check_store(machine: &Machine) -> SetupVerdict {
    if stored::is_damaged(machine) {
        return Err(SetupFault::StoreDamaged(machine.store_path()));
    }
    Ok(own_file(machine.store_path()))
}

fn own_file(path: PathBuf) -> SetupFact {
    if path.exists() {
        SetupFact::Place(path)
    } else {
        SetupFact::Unwritten(path)
    }
}

/// Whether a project that has no binding could be given one.
fn check_unbound(machine: &Machine, cwd: &Path) -> SetupVerdict {
    let binding = propose_local(machine, &Config::load(machine)?, cwd)?;
    Ok(SetupFact::NotSetUp(binding.dir))
}

fn check_memory(machine: &Machine, binding: &Binding) -> SetupVerdict {
    stored::require_readable(machine, binding)?;
    Ok(SetupFact::Place(binding.dir.clone()))
}

fn check_remote(machine: &Machine, binding: &Binding) -> SetupVerdict {
    let settings = Settings::read(&binding.root)?;
    let Some(address) = binding.url(&settings) else {
        return Ok(SetupFact::NoRemote);
    };
    let branches = remote_check::branches(machine, binding, &address, &settings)?;
    Ok(SetupFact::RemoteAnswers {
        address: url::redact(&address),
        branch: binding.branch.clone(),
        has_branch: branches.contains(&binding.branch),
    })
}

fn check_hooks(machine: &Machine, cwd: &Path) -> SetupVerdict {
    if let Some(fault) = machine.agent.hook_fault(cwd) {
        return Err(SetupFault::Hooks(fault));
    }
    Ok(SetupFact::Hooks {
        in_agent: agent_hooks::are_installed(machine),
        missing_parts: agent_hooks::missing_parts(machine),
        in_repository: git_hooks::are_installed(cwd),
    })
}

fn check_auto_memory(machine: &Machine, root: &Path, cwd: &Path) -> SetupVerdict {
    match machine.agent.memory_switch(root, cwd) {
        MemorySwitch::On => Ok(SetupFact::AutoMemoryOn),
        MemorySwitch::OffByVariable => Err(SetupFault::AutoMemoryOffByVariable),
        MemorySwitch::OffBySettings(file) => Err(SetupFault::AutoMemoryOffBySettings(file)),
    }
}

/// One check for each memory directory that has lost its project and that no binding names.
fn check_stranded(
    machine: &Machine,
    config: Option<&Config>,
    root: &Path,
    own_dir: Option<PathBuf>,
) -> Vec<DoctorCheck> {
    let bindings = config.map_or(&[][..], |config| &config.bindings);
    let mut checks = Vec::new();
    for memory in traced::all_memories(machine) {
        let is_own = own_dir.as_ref() == Some(&memory.dir);
        let is_bound = bindings.iter().any(|binding| binding.dir == memory.dir);
        if memory.owner.is_some() || is_own || is_bound {
            continue;
        }
        // What a move left behind is in its new directory too.
        if let Ok(Some(_)) = stored::former_owner(machine, bindings, &memory.dir) {
            continue;
        }
        let stranded = StrandedMemory {
            dir: memory.dir,
            own_dir: own_dir.clone(),
        };
        let verdict = if memories::is_for_namesake_of(&stranded.dir, root) {
            Err(SetupFault::Stranded(stranded))
        } else {
            Ok(SetupFact::Stranded(stranded))
        };
        checks.push(SetupPart::Stranded.found(verdict));
    }
    checks
}
