//! Work that outlives the command that started it.

use super::Context;
use crate::error::{At, Result};
use crate::store::upkeep;
use std::path::Path;
use std::process::{Child, Command, Stdio};

impl Context {
    /// Starts `git-mem background JOB` in `folder`. `None` if it could not be started, which
    /// fails nothing: the next hook or sync finds the same work to do.
    pub fn start_background(&self, job: &str, folder: &Path) -> Option<Child> {
        match self.spawn_job(job, folder) {
            Ok(child) => {
                tracing::debug!(process = child.id(), "started the background job `{job}`");
                Some(child)
            }
            Err(error) => {
                tracing::warn!("could not start the background job `{job}`: {error}");
                None
            }
        }
    }

    /// Starts packing the store in the background, if it has many loose objects or packs.
    pub fn pack_if_needed(&self) -> Option<Child> {
        if !upkeep::needs_packing(&self.machine.store_path()) {
            return None;
        }
        self.start_background("pack", &self.machine.data_dir)
    }

    /// The job's streams are closed, so that no one waits on them. It calls `leave_session` itself.
    fn spawn_job(&self, job: &str, folder: &Path) -> Result<Child> {
        let mut command = Command::new(self.program()?);
        command
            .args(["background", job])
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(windows)]
        {
            use std::os::windows::process::CommandExt;
            const DETACHED_PROCESS: u32 = 0x0008;
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x0200;
            command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
        }
        command.spawn().at(folder)
    }
}

/// Detaches this process, so that neither the agent's exit nor a terminal can stop it, and nothing
/// in it can prompt.
pub fn leave_session() {
    // This fails for the leader of a process group, such as a job that was started by hand.
    #[cfg(unix)]
    if let Err(error) = rustix::process::setsid() {
        tracing::debug!("staying in this session: {error}");
    }
}
