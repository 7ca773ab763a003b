//! Fetching and pushing for the store, many branches to a connection.

use super::peek_ref;
use super::settings::{Settings, pass_on};
use super::url::redact;
use crate::error::RemoteError;
use crate::memory::Id;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

/// How long a fetch or a push may take. A person at a terminal may have a password to type.
pub const TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT_WITH_PROMPTS: Duration = Duration::from_secs(120);
const LOGIN_WORDS: [&str; 12] = [
    "authentication failed",
    "permission denied",
    "permission to",
    "could not read username",
    "could not read password",
    "unable to get password",
    "host key verification failed",
    "too many authentication failures",
    "access denied",
    "not found",
    "error: 401",
    "error: 403",
];
const UNREACHABLE_WORDS: [&str; 8] = [
    "could not read from remote",
    "unable to access",
    "unable to connect",
    "unable to look up",
    "hung up",
    "unexpected disconnect",
    "early eof",
    "connection",
];
/// What git and the forges say when another push got there first.
const RACE_WORDS: [&str; 7] = [
    "stale info",
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    "incorrect old value",
    "already exists",
];

pub struct Push {
    pub commit: Id,
    pub branch: String,
    /// The tip that the remote must still have. `None` if the branch must not exist.
    pub lease: Option<Id>,
}

#[derive(Clone, Debug)]
pub enum Pushed {
    Landed,
    Raced(String),
    Rejected(String),
}

/// A remote as a sync needs it. The simulation has a second one, which starts no process.
pub trait Transport {
    /// Brings each branch to its ref in the store, and removes that ref if the branch is gone.
    fn fetch(&self, branches: &[(&str, String)]) -> Result<(), RemoteError>;
    /// An error leaves it unknown whether the pushes landed.
    fn push(&self, pushes: &[Push]) -> Result<Vec<Pushed>, RemoteError>;
}

#[derive(Clone)]
pub struct GitRemote {
    store: PathBuf,
    folder: PathBuf,
    /// The repository, if the remote is a plain path.
    path: Option<PathBuf>,
    config: Vec<(String, String)>,
    /// No one is there to answer a prompt.
    is_unattended: bool,
    timeout: Duration,
}

/// Two remotes are equal if one connection can serve both.
impl PartialEq for GitRemote {
    fn eq(&self, other: &GitRemote) -> bool {
        self.config == other.config
    }
}

impl GitRemote {
    pub fn new(store: &Path, url: &str, settings: &Settings, is_unattended: bool) -> GitRemote {
        let usual = if !is_unattended && std::io::IsTerminal::is_terminal(&std::io::stderr()) {
            TIMEOUT_WITH_PROMPTS
        } else {
            TIMEOUT
        };
        let timeout = settings
            .get("mem.timeout")
            .and_then(|seconds| seconds.parse().ok())
            .map_or(usual, Duration::from_secs);
        let push_url = settings
            .remote_at(url)
            .and_then(|(name, _)| settings.get(&format!("remote.{name}.pushurl")));
        let own = [
            ("remote.git-mem.url", url),
            ("core.hooksPath", "/dev/null"),
            ("core.fsync", "objects,reference"),
            ("core.logAllRefUpdates", "false"),
            ("fetch.writeCommitGraph", "false"),
            ("push.negotiate", "false"),
            ("push.pushOption", ""),
        ];
        let own = own
            .into_iter()
            .chain(push_url.map(|url| ("remote.git-mem.pushurl", url)));
        let config = settings
            .for_transport()
            .into_iter()
            .chain(own.map(|(key, value)| (key.to_owned(), value.to_owned())))
            .collect();
        let path = Some(PathBuf::from(settings.rewritten(url))).filter(|path| path.is_absolute());
        GitRemote {
            path,
            store: store.to_owned(),
            folder: settings.folder.clone(),
            config,
            is_unattended,
            timeout,
        }
    }

    fn run(&self, arguments: &[String]) -> Result<Output, RemoteError> {
        let mut command = super::in_store(&self.store);
        command
            .current_dir(&self.folder)
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        pass_on(&mut command, &self.config);
        let failed = |error: std::io::Error| RemoteError::Other(error.to_string());
        if self.is_unattended {
            command.envs([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GIT_ASKPASS", ""),
                ("SSH_ASKPASS_REQUIRE", "never"),
                ("GCM_INTERACTIVE", "never"),
            ]);
            // In a group of its own, ssh can be stopped with it.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        let child = command.spawn().map_err(failed)?;
        let (id, (sender, receiver)) = (child.id(), std::sync::mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        receiver
            .recv_timeout(self.timeout)
            .map(|output| output.map_err(failed))
            .unwrap_or_else(|_| {
                stop_group(id);
                Err(RemoteError::Unreachable(format!(
                    "it timed out after {} seconds (`git config mem.timeout` sets that)",
                    self.timeout.as_secs()
                )))
            })
    }

    fn run_checked(&self, arguments: &[String]) -> Result<Output, RemoteError> {
        let output = self.run(arguments)?;
        if output.status.success() {
            Ok(output)
        } else {
            Err(classify(&words_of(&output)))
        }
    }

    pub fn branches(&self) -> Result<Vec<String>, RemoteError> {
        let output = self.run_checked(&["ls-remote", "--heads", "git-mem"].map(String::from))?;
        let branch = |line: &str| {
            line.split_once("\trefs/heads/")
                .map(|(_, name)| name.to_owned())
        };
        Ok(String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(branch)
            .collect())
    }

    /// Pushes with whatever options and refspecs a forge needs, and returns its answer.
    pub fn push_raw(&self, arguments: Vec<String>) -> Result<(String, String), RemoteError> {
        let start = [
            "push",
            "--porcelain",
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
            "git-mem",
        ]
        .map(String::from);
        let output = self.run(&[start.to_vec(), arguments].concat())?;
        let (statuses, words) = (
            String::from_utf8_lossy(&output.stdout).into_owned(),
            words_of(&output),
        );
        let is_unknown = !statuses.contains('\t')
            || statuses.contains("[remote failure]")
            || statuses.contains("[no match]");
        if is_unknown {
            Err(classify(&words))
        } else {
            Ok((statuses, words))
        }
    }
}

#[cfg(unix)]
fn stop_group(leader: u32) {
    if let Some(group) = rustix::process::Pid::from_raw(leader as i32) {
        use rustix::process::{Signal, kill_process, kill_process_group};
        let _ =
            kill_process_group(group, Signal::TERM).or_else(|_| kill_process(group, Signal::TERM));
    }
}

#[cfg(not(unix))]
fn stop_group(leader: u32) {
    let _ = std::process::Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}

impl Transport for GitRemote {
    fn fetch(&self, branches: &[(&str, String)]) -> Result<(), RemoteError> {
        // On a path, a ref that is a loose file can be compared without starting four processes.
        let is_current = |(branch, target): &(&str, String)| {
            let theirs = self
                .path
                .as_ref()
                .and_then(|path| peek_ref(path, &format!("refs/heads/{branch}")));
            theirs.is_some() && theirs == peek_ref(&self.store, target)
        };
        if branches.iter().all(is_current) {
            return Ok(());
        }
        let start = [
            "fetch",
            "--quiet",
            "--prune",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-auto-maintenance",
            "--no-recurse-submodules",
            "git-mem",
        ];
        // As a pattern, a branch that is missing does not fail the fetch of the others.
        let refspecs = branches
            .iter()
            .map(|(branch, target)| format!("+refs/heads/{branch}*:{target}*"));
        self.run_checked(
            &start
                .map(String::from)
                .into_iter()
                .chain(refspecs)
                .collect::<Vec<_>>(),
        )
        .map(drop)
    }

    fn push(&self, pushes: &[Push]) -> Result<Vec<Pushed>, RemoteError> {
        let (statuses, words) = self.push_raw(pushes.iter().flat_map(Push::arguments).collect())?;
        Ok(pushes
            .iter()
            .map(|push| outcome(&statuses, &format!("refs/heads/{}", push.branch), &words))
            .collect())
    }
}

impl Pushed {
    /// For a push that is not tried again.
    pub fn into_result(self) -> Result<(), RemoteError> {
        match self {
            Pushed::Landed => Ok(()),
            Pushed::Raced(words) | Pushed::Rejected(words) => Err(RemoteError::Rejected(words)),
        }
    }
}

impl Push {
    pub fn arguments(&self) -> [String; 2] {
        let lease = self.lease.map(String::from).unwrap_or_default();
        [
            format!("--force-with-lease=refs/heads/{}:{lease}", self.branch),
            format!("{}:refs/heads/{}", self.commit, self.branch),
        ]
    }
}

/// What `git push --porcelain` says became of the push to `target`.
pub fn outcome(statuses: &str, target: &str, words: &str) -> Pushed {
    let line = statuses
        .lines()
        .find(|line| line.contains(&format!(":{target}\t")));
    if line.is_some_and(|line| !line.starts_with('!')) {
        return Pushed::Landed;
    }
    let words = format!(
        "{words}\n{}",
        line.and_then(|line| line.rsplit('\t').next())
            .unwrap_or_default()
    )
    .trim()
    .to_owned();
    if RACE_WORDS.iter().any(|sign| words.contains(sign)) {
        Pushed::Raced(words)
    } else {
        Pushed::Rejected(words)
    }
}

/// What the remote and git said, less git's stock advice.
fn words_of(output: &Output) -> String {
    let stock = [
        "hint:",
        "error: failed to push",
        "Please make sure",
        "and the repository exists",
    ];
    let text = String::from_utf8_lossy(&output.stderr);
    let lines = text.lines().map(str::trim).filter(|line| {
        !["", "remote:"].contains(line) && !stock.iter().any(|start| line.starts_with(start))
    });
    redact(&lines.take(40).collect::<Vec<_>>().join("\n"))
}

fn classify(words: &str) -> RemoteError {
    let lower = words.to_lowercase();
    let has = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
    match words.to_owned() {
        _ if has(&["mismatched algorithms", "hash algorithm"]) => RemoteError::Sha256,
        words if has(&LOGIN_WORDS) && !has(&["command not found", ": not found"]) => {
            RemoteError::Login(words)
        }
        words if has(&UNREACHABLE_WORDS) => RemoteError::Unreachable(words),
        words => RemoteError::Other(words),
    }
}
