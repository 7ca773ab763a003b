//! The only place that starts `git`. It does all transport, all signing and every read of the user's repository.

pub mod project;
pub mod remote;
pub mod settings;
pub mod staged;
pub mod url;

pub use project::Project;
pub use remote::{GitRemote, Push, Pushed, Transport};
pub use settings::Settings;

use crate::error::{At, Error, Result};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// Set when git runs us from a hook. They describe the user's repository, and no other.
const REPOSITORY_VARIABLES: [&str; 12] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_CONFIG",
];

/// Git as a hook would run it: on the repository and index that the environment names.
fn inheriting(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .env("LC_ALL", "C")
        .stdin(Stdio::null());
    command
}

/// Git on the repository that holds `folder`, whatever the environment says.
pub fn in_folder(folder: &Path) -> Command {
    let mut command = inheriting(folder);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}

pub fn in_store(store: &Path) -> Command {
    let mut command = in_folder(store);
    command.env("GIT_DIR", store);
    command
}

fn checked(command: &Command, output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let verb = command
        .get_args()
        .next()
        .unwrap_or_default()
        .to_string_lossy();
    let words = url::redact(String::from_utf8_lossy(&output.stderr).trim());
    Err(Error::Command {
        command: format!("{} {verb}", command.get_program().to_string_lossy()),
        words,
    })
}

/// What the command printed, less its last line end.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().at(command.get_program())?;
    Ok(String::from_utf8_lossy(&checked(command, output)?)
        .trim_end_matches(['\n', '\r'])
        .to_owned())
}

fn run_with_input(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .at("git")?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().at("git")
    })?;
    checked(command, output)
}

/// Whether git accepts `name` as a branch, and no command line could take it for anything else.
pub fn is_branch_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && !part.ends_with('.')
            && !part.ends_with(".lock")
    };
    name.split('/').all(is_part)
        && name.len() <= 200
        && !name.starts_with('-')
        && !name.contains("..")
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+".contains(c))
}

/// The tip of a ref in a bare repository, if the ref is a loose file. It spares an idle sync all other work.
pub fn peek_ref(repository: &Path, name: &str) -> Option<crate::memory::Id> {
    std::fs::read_to_string(repository.join(name))
        .ok()?
        .trim()
        .to_owned()
        .try_into()
        .ok()
}
