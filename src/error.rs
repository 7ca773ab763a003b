//! Everything that can go wrong, with what to do next and the exit code that it gives.

use crate::disk::spelled;
use crate::memory::policy::PolicyError;
use crate::memory::text::count;
use crate::memory::tree::{MAX_FILE_BYTES, MAX_FILES};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What to do about a damaged store.
pub const REPAIR_HINT: &str =
    "run `git mem sync`, which repairs it in place if it can, and otherwise rebuilds it";

/// The exit codes, in order of how much they matter when several apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    /// A check failed, or something was held back.
    Attention = 1,
    Usage = 2,
    /// The remote could not be reached. The work is saved locally.
    Unreachable = 3,
    Failed = 4,
}

/// Why an exchange with a remote failed. The text is the remote's own words, less any credentials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum RemoteError {
    #[error("could not reach the remote: {0}")]
    Unreachable(String),
    /// An outage, for all that git can tell, but this machine has never synced with the URL.
    #[error(
        "could not reach the remote, whose URL has never worked here and is likely a typo: {0}"
    )]
    NeverReached(String),
    #[error("the remote refused the login: {0}")]
    Login(String),
    /// The login is known there, but it lacks a right or a single sign-on.
    #[error("the remote refused access: {0}")]
    Denied(String),
    #[error("the remote refused access, or has no such repository: {0}")]
    NotFound(String),
    #[error("the remote refused the push: {0}")]
    Rejected(String),
    #[error("the remote is a SHA-256 repository, which cannot take the memory branch")]
    Sha256,
    #[error("git failed: {0}")]
    Other(String),
}

impl RemoteError {
    /// What git and the remote said.
    pub fn words(&self) -> &str {
        match self {
            RemoteError::Unreachable(words)
            | RemoteError::NeverReached(words)
            | RemoteError::Login(words)
            | RemoteError::Denied(words)
            | RemoteError::NotFound(words)
            | RemoteError::Rejected(words)
            | RemoteError::Other(words) => words,
            RemoteError::Sha256 => "",
        }
    }

    /// Whether no answer came.
    pub fn is_outage(&self) -> bool {
        matches!(
            self,
            RemoteError::Unreachable(_) | RemoteError::NeverReached(_)
        )
    }

    /// Whether a damaged store could explain it, so that the store is worth checking.
    pub fn may_be_caused_by_store(&self) -> bool {
        match self {
            RemoteError::Other(_) | RemoteError::Rejected(_) => true,
            // When git cannot read an object that it is sending, the remote hangs up.
            RemoteError::Unreachable(words)
            | RemoteError::NeverReached(words)
            | RemoteError::Denied(words)
            | RemoteError::NotFound(words) => words.contains("object"),
            RemoteError::Login(_) | RemoteError::Sha256 => false,
        }
    }

    /// Whether the push was refused because a ref's lock file exists on the remote.
    fn is_blocked_by_lock_file(&self) -> bool {
        matches!(self, RemoteError::Rejected(words) if words.contains(".lock"))
    }

    /// Whether GitHub refused a workflow file from a token, an OAuth app or a GitHub App.
    fn lacks_workflow_scope(&self) -> bool {
        matches!(self, RemoteError::Rejected(words) if words.contains("to create or update workflow"))
    }

    fn hint(&self) -> &'static str {
        if self.lacks_workflow_scope() {
            return "give the login GitHub's `workflow` scope, or push over ssh; `git mem team init --no-check` starts a team with no workflow file";
        }
        if self.is_blocked_by_lock_file() {
            return "if no push is running, delete that stale lock file on the remote, then run `git mem sync`";
        }
        match self {
            RemoteError::Unreachable(_) => {
                "your work is saved locally; run `git mem sync` when the remote is back"
            }
            RemoteError::Login(_) => {
                "your work is saved locally; fix the credentials, then run `git mem sync`"
            }
            RemoteError::NeverReached(_) => {
                "your work is saved locally; correct it with `git mem remote URL`, or if it is right, run `git mem sync` later"
            }
            RemoteError::Denied(_) => {
                "your work is saved locally; get the access that the remote asks for, then run `git mem sync`"
            }
            RemoteError::NotFound(_) => {
                "your work is saved locally; correct a typo with `git mem remote URL`, or get access and run `git mem sync`"
            }
            RemoteError::Sha256 => {
                "use a dedicated repo in the SHA-1 format: `git mem init --remote URL`"
            }
            RemoteError::Rejected(_) | RemoteError::Other(_) => {
                "your work is saved locally; run `git mem sync` once that is fixed"
            }
        }
    }
}

/// The ways on from a branch that was rewritten or deleted.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RewriteChoices {
    /// How many entries `--accept-rewrite` would remove or take back on this machine.
    pub accept_rewrite: usize,
    pub resend: Resend,
}

/// What `--resend` would do. In JSON it is the number, or null.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Resend {
    /// It would change this many entries on the remote.
    Affects(usize),
    WouldUndoPurge,
    /// Team memory changes only by pull request.
    TeamBranch,
}

impl RewriteChoices {
    fn cause(&self) -> &'static str {
        match self.resend {
            Resend::Affects(_) => "by a restore from a backup or to remove something",
            Resend::WouldUndoPurge => "to purge something",
            Resend::TeamBranch => "perhaps to purge something",
        }
    }

    pub fn hint(&self) -> String {
        let accept = format!(
            "`git mem sync --accept-rewrite` adopts it, which removes or takes back {} here, \
             and carries over only what was not yet sent",
            count(self.accept_rewrite, "entry")
        );
        match self.resend {
            Resend::Affects(entries) => format!(
                "`git mem sync --resend` publishes this machine's history again, \
                 which changes {} there (a machine that has synced more needs its own \
                 `--resend`); {accept}",
                count(entries, "entry")
            ),
            Resend::WouldUndoPurge | Resend::TeamBranch => accept,
        }
    }
}

/// Why a command could not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", spelled(path))]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("{} is not valid: {reason}", spelled(path))]
    BadFile { path: PathBuf, reason: String },
    /// A program that we ran failed. `words` is its stderr, less any credentials.
    #[error("`{command}` failed: {words}")]
    Command { command: String, words: String },
    #[error(transparent)]
    Remote(#[from] RemoteError),
    /// The text is what git and the signer said.
    #[error("signing the commit failed: {0}")]
    Signing(String),
    #[error(transparent)]
    Policy(#[from] PolicyError),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("could not write to the store: {0}")]
    StoreWrite(String),
    #[error("the branch holds {0:?}, which is not a plain file with a safe name, or is over {most} MB", most = MAX_FILE_BYTES >> 20)]
    UnsafeTree(String),
    #[error("{0} is past the limit of {MAX_FILES} files in one memory")]
    TooManyFiles(String),
    #[error("{0} exists on the remote, and is not a memory branch of this kind")]
    ForeignBranch(String),
    #[error("{branch} was {} on the remote, {}; nothing was sent or changed", if *deleted { "deleted" } else { "rewritten" }, choices.cause())]
    Rewritten {
        branch: String,
        deleted: bool,
        choices: RewriteChoices,
    },
    #[error("{agent} is still consolidating this memory (process {0})", agent = crate::profile::AGENT.name)]
    Consolidating(i32),
    #[error("this project's memory is not set up")]
    Unbound,
    /// A cloned repository could name any folder, so the user must agree to it.
    #[error("the repository's {} puts memory in {}", settings.display(), dir.display())]
    NeedsConsent { settings: PathBuf, dir: PathBuf },
    #[error("{} already holds the memory of {}", dir.display(), root.display())]
    DirectoryTaken { dir: PathBuf, root: PathBuf },
    #[error("no {among} entry matches {name:?}")]
    NoSuchEntry {
        name: String,
        among: &'static str,
        /// The entry that `name` may be a typo of.
        nearest: Option<String>,
    },
    /// A command for live entries was given the `name` of an archived one.
    #[error("{path} is in the archive")]
    Archived { name: String, path: String },
    #[error("{name:?} matches several entries: {}", matches.join(", "))]
    Ambiguous { name: String, matches: Vec<String> },
    /// The command line asks for something that cannot be done.
    #[error("{problem}")]
    Usage { problem: String, next: String },
    /// A guard of privacy or data said no.
    #[error("{problem}")]
    Refused { problem: String, next: String },
    /// The model for search by meaning cannot be had, or cannot be used.
    #[error("{problem}")]
    Model { problem: String, next: String },
    #[error("cancelled; nothing was changed")]
    Cancelled,
}

impl Error {
    /// `next` tells the user what to do instead.
    pub fn usage(problem: impl Into<String>, next: impl Into<String>) -> Error {
        Error::Usage {
            problem: problem.into(),
            next: next.into(),
        }
    }

    /// `next` tells the user how to go ahead all the same, or what to do instead.
    pub fn refused(problem: impl Into<String>, next: impl Into<String>) -> Error {
        Error::Refused {
            problem: problem.into(),
            next: next.into(),
        }
    }

    /// `next` tells the user what to do about it.
    pub fn model(problem: impl Into<String>, next: impl Into<String>) -> Error {
        Error::Model {
            problem: problem.into(),
            next: next.into(),
        }
    }

    /// The message without the parts that can quote a note, which the log must not hold.
    pub fn for_log(&self) -> String {
        match self {
            Error::Remote(error) => without_server_lines(&error.to_string(), error.words()),
            Error::Damaged(words) => without_server_lines(&self.to_string(), words),
            // The parser quotes the value, which can be the title of a section.
            Error::Policy(PolicyError::Invalid(_)) => "the policy is not valid".to_owned(),
            _ => self.to_string(),
        }
    }

    /// The exit code of a command that ends with this error.
    pub fn exit(&self) -> Exit {
        match self {
            Error::Remote(error) if error.is_outage() => Exit::Unreachable,
            Error::Usage { .. }
            | Error::NoSuchEntry { .. }
            | Error::Archived { .. }
            | Error::Ambiguous { .. } => Exit::Usage,
            Error::Rewritten { .. }
            | Error::Consolidating(_)
            | Error::NeedsConsent { .. }
            | Error::Refused { .. }
            | Error::Cancelled => Exit::Attention,
            _ => Exit::Failed,
        }
    }

    /// What the user can do next.
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Error::Remote(error) => error.hint(),
            Error::Signing(_) => {
                "your work is saved locally; unlock the signing key or fix git's signing settings, then run `git mem sync`"
            }
            Error::Policy(PolicyError::NewerFormat(_)) => "upgrade git-mem on this machine",
            Error::Policy(_) | Error::UnsafeTree(_) => {
                "correct it in a clone of the branch, push, then run `git mem sync`"
            }
            Error::TooManyFiles(_) => "move what is not memory out of it, then run `git mem sync`",
            Error::BadFile { .. } => "correct that file, then run the command again",
            Error::Damaged(_) => REPAIR_HINT,
            Error::Io { .. } | Error::StoreWrite(_) | Error::Command { .. } => {
                "run `git mem doctor` to check this machine's set-up"
            }
            Error::ForeignBranch(_) => {
                "run `git mem init` or `git mem team join` with another --branch"
            }
            Error::Rewritten { choices, .. } => return Some(choices.hint()),
            Error::Consolidating(_) => "run `git mem sync` when it has finished",
            Error::Unbound => {
                "go to the folder of a project that syncs, or set up this one with `git mem setup` \
                 or `git mem init`"
            }
            Error::NeedsConsent { dir, .. } => {
                let dir = quoted(&dir.to_string_lossy());
                return Some(format!("if you trust that, run `git mem init --dir {dir}`"));
            }
            Error::DirectoryTaken { .. } => {
                "run `git mem unlink` in that project, or choose another folder with --dir"
            }
            Error::NoSuchEntry {
                nearest: Some(nearest),
                ..
            } => return Some(format!("did you mean {nearest}?")),
            Error::NoSuchEntry { .. } => "look for it with `git mem search --deleted WORD`",
            Error::Archived { path, .. } => {
                let path = quoted(path);
                return Some(format!("to bring it back, run `git mem restore {path}`"));
            }
            Error::Ambiguous { .. } => "name one of them in full",
            Error::Usage { next, .. } | Error::Refused { next, .. } | Error::Model { next, .. } => {
                next
            }
            Error::Cancelled => return None,
        };
        Some(hint.to_owned())
    }
}

/// `message` ends in git's `words`. Those that git passes on from a server's hook are left out,
/// since a hook may quote the line that it refuses.
fn without_server_lines(message: &str, words: &str) -> String {
    let opening = message.strip_suffix(words).expect("the words come last");
    let mut lines: Vec<&str> = words.lines().collect();
    let count = lines.len();
    lines.retain(|line| !line.starts_with("remote:"));
    if lines.len() < count {
        lines.push("(`git mem status` has the server's own words)");
    }
    format!("{opening}{}", lines.join("\n"))
}

/// A TOML parser's own description quotes the line, which may hold a password. This one gives only
/// its number. `span` is where in `text` the fault is.
pub fn describe_toml_error(message: &str, span: Option<Range<usize>>, text: &str) -> String {
    let mut line = 1;
    if let Some(span) = span
        && let Some(before) = text.get(..span.start)
    {
        line += before.matches('\n').count();
    }
    format!("line {line}: {message}")
}

/// A word of a command that we suggest, safe to paste into a shell.
pub fn quoted(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if cfg!(windows) && quoted != word => {
            quoted_for_windows(word).unwrap_or(quoted.into_owned())
        }
        Ok(quoted) => quoted.into_owned(),
        // The word holds a NUL, which no command line can, so there is nothing to suggest.
        Err(_) => String::new(),
    }
}

/// Quotes that mean the same in Git Bash as in PowerShell, if there are any. Double ones come
/// first, since cmd knows no others.
fn quoted_for_windows(word: &str) -> Option<String> {
    // Between double quotes, bash keeps a backslash unless it stands before a special character.
    let has_escape = word.contains(r"\\") || word.ends_with('\\');
    // PowerShell takes curly quotes for straight ones.
    if !has_escape && !word.contains(['"', '“', '”', '„', '$', '`', '!', '\n']) {
        return Some(format!("\"{word}\""));
    }
    if !word.contains(['\'', '‘', '’', '‚', '‛']) {
        return Some(format!("'{word}'"));
    }
    None
}

/// Adds the path to an I/O error.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for std::io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            path: path.as_ref().to_owned(),
            source,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_is_quoted_for_windows_is_the_same_word_to_sh() {
        for (word, expected) in [
            (r"C:\Users\O'Neil\my app", r#""C:\Users\O'Neil\my app""#),
            (r"\\server\share", r"'\\server\share'"),
            (r"C:\", r"'C:\'"),
            ("$(date).md", "'$(date).md'"),
        ] {
            assert_eq!(quoted_for_windows(word).unwrap(), expected);
            assert_eq!(shlex::split(expected).unwrap(), [word]);
        }
        assert_eq!(quoted_for_windows("it's $5"), None);
    }
}
