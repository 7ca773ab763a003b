//! Work that outlives the command that started it.

use super::Context;
use std::path::Path;
use std::process::{Child, Command, Stdio};

impl Context {
    /// Starts `git-mem background JOB` with closed streams. It leaves our session by itself.
    pub fn start_background(&self, job: &str, folder: &Path) -> Option<Child> {
        let mut command = Command::new(self.program().ok()?);
        command
            .args(["background", job])
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0000_0208); // Detached, in a new group.
        command.spawn().ok()
    }

    pub fn pack_if_needed(&self) -> Option<Child> {
        crate::store::upkeep::needs_packing(&self.machine.store_path())
            .then(|| self.start_background("pack", &self.machine.data_dir))?
    }
}

/// So that neither the client's exit nor a terminal can reach this process, and nothing in it can prompt.
pub fn leave_session() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}
