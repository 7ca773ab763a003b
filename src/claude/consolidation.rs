//! Tells whether the client is rewriting a memory directory.

use std::path::Path;
use std::time::Duration;

/// The lock stays behind with the id of a session that may run for hours, so it counts only while it is new.
pub const LONGEST_RUN: Duration = Duration::from_secs(10 * 60);

/// The process that is consolidating `dir`.
pub fn running_in(dir: &Path) -> Option<i32> {
    let lock = dir.join(".consolidate-lock");
    let age = std::fs::metadata(&lock)
        .ok()
        .filter(|file| file.is_file())?
        .modified()
        .ok()?
        .elapsed()
        .unwrap_or_default();
    let process = crate::disk::read_text(&lock).ok()??.trim().parse().ok()?;
    (age < LONGEST_RUN && process > 1 && is_alive(process)).then_some(process)
}

#[cfg(unix)]
fn is_alive(process: i32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    let has_exited = status
        .rsplit_once(") ")
        .is_some_and(|(_, rest)| rest.starts_with('Z'));
    !has_exited
        && rustix::process::Pid::from_raw(process)
            .is_some_and(|id| rustix::process::test_kill_process(id).is_ok())
}

#[cfg(not(unix))]
fn is_alive(process: i32) -> bool {
    let list = std::process::Command::new("tasklist")
        .args(["/NH", "/FI", &format!("PID eq {process}")])
        .output();
    list.is_ok_and(|list| String::from_utf8_lossy(&list.stdout).contains(&format!(" {process} ")))
}
