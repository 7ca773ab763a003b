//! Starts work that outlives the command that asked for it.

use crate::config::Machine;
use crate::error::{At, Result};
use crate::store::upkeep;
#[cfg(windows)]
use crate::windows::Detached as Child;
use std::io;
use std::path::Path;
#[cfg(unix)]
use std::process::{Child, Command, Stdio};
use tracing::{debug, warn};

#[cfg(unix)]
const LOWEST_PRIORITY: i32 = 19;

/// What `git-mem background` can do.
// Clap would show doc comments on the variants in the help.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum BackgroundJob {
    // Bind and sync, at the start of a conversation.
    Start,
    // Send what has changed, at the end of a turn.
    Send,
    // The same with no wait after a failure, since there may be no later chance.
    LastSend,
    // Pack the store.
    Pack,
    // Read a project's history, which took too long for the read hook.
    ReadHistory,
    // Have the model read the archived entries that are new to it, for the next prompt.
    ReadArchive,
}

impl BackgroundJob {
    /// Its word on the command line.
    fn name(self) -> &'static str {
        match self {
            BackgroundJob::Start => "start",
            BackgroundJob::Send => "send",
            BackgroundJob::LastSend => "last-send",
            BackgroundJob::Pack => "pack",
            BackgroundJob::ReadHistory => "read-history",
            BackgroundJob::ReadArchive => "read-archive",
        }
    }
}

/// Starts `git-mem background JOB` in `folder`. `None` if it could not be started, which fails
/// nothing: the next hook or sync finds the same work to do.
pub fn start(job: BackgroundJob, folder: &Path) -> Option<Child> {
    let name = job.name();
    match spawn(job, folder) {
        Ok(child) => {
            debug!(process = child.id(), "started the background job `{name}`");
            Some(child)
        }
        Err(error) => {
            warn!("could not start the background job `{name}`: {error}");
            None
        }
    }
}

/// Starts packing the store in the background, if it has many loose objects or packs.
pub fn pack_if_needed(machine: &Machine) -> Option<Child> {
    if !upkeep::needs_packing(&machine.store_path()) {
        return None;
    }
    start(BackgroundJob::Pack, &machine.data_dir)
}

/// The job's streams are closed, so that no one waits on them. It calls `detach` itself.
fn spawn(job: BackgroundJob, folder: &Path) -> Result<Child> {
    let program = std::env::current_exe().at("git-mem")?;
    spawn_without_streams(&program, &["background", job.name()], folder).at(folder)
}

#[cfg(unix)]
fn spawn_without_streams(program: &Path, arguments: &[&str], folder: &Path) -> io::Result<Child> {
    Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

#[cfg(windows)]
fn spawn_without_streams(program: &Path, arguments: &[&str], folder: &Path) -> io::Result<Child> {
    Child::spawn(program, arguments, folder)
}

/// Detaches this process, so that neither the agent's exit nor a terminal can stop it, and nothing
/// in it can prompt.
pub fn detach() {
    // This fails for the leader of a process group, such as a job that was started by hand.
    #[cfg(unix)]
    if let Err(error) = rustix::process::setsid() {
        debug!("staying in this session: {error}");
    }
}

/// Lets the person's own work go first. Only Unix does that so far.
pub fn lower_priority() {
    #[cfg(unix)]
    if let Err(error) = rustix::process::nice(LOWEST_PRIORITY) {
        debug!("keeping the usual priority: {error}");
    }
}
