//! Turns what git and the remote print into facts: why an exchange failed, and whether a push
//! landed. Git runs with `LC_ALL=C`, so its words are in English.

use super::transport::Pushed;
use crate::error::RemoteError;
use crate::git::url::redact;

/// What git says of a remote that uses SHA-256.
const OTHER_HASH_WORDS: [&str; 2] = ["mismatched algorithms", "hash algorithm"];
/// What a refused login looks like. Forges answer "not found" for a private repository.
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
/// A shell's "not found", as when ssh is not installed, says nothing about the login.
const MISSING_PROGRAM_WORDS: [&str; 2] = ["command not found", ": not found"];
/// What a remote that is down, or a connection that broke, looks like.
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

/// How the lines of git's stock advice start.
const ADVICE_STARTS: [&str; 4] = [
    "hint:",
    "error: failed to push",
    "Please make sure",
    "and the repository exists",
];
const MAX_LINES_KEPT: usize = 40;

/// What the remote and git said, less git's stock advice and any credentials.
pub(super) fn words_of(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| is_informative(line))
        .take(MAX_LINES_KEPT)
        .collect();
    redact(&lines.join("\n"))
}

fn is_informative(line: &str) -> bool {
    let is_blank = line.is_empty() || line == "remote:";
    let is_advice = ADVICE_STARTS.iter().any(|start| line.starts_with(start));
    !is_blank && !is_advice
}

/// Why a fetch or a push failed as a whole.
pub(super) fn classify(words: String) -> RemoteError {
    let lower = words.to_lowercase();
    if contains_any(&lower, &OTHER_HASH_WORDS) {
        return RemoteError::Sha256;
    }
    if contains_any(&lower, &LOGIN_WORDS) && !contains_any(&lower, &MISSING_PROGRAM_WORDS) {
        return RemoteError::Login(words);
    }
    if contains_any(&lower, &UNREACHABLE_WORDS) {
        return RemoteError::Unreachable(words);
    }
    RemoteError::Other(words)
}

/// Whether the output of `git push --porcelain` says for certain what became of each ref.
pub(super) fn is_conclusive(statuses: &str) -> bool {
    let has_status_lines = statuses.contains('\t');
    has_status_lines && !contains_any(statuses, &["[remote failure]", "[no match]"])
}

/// Whether a push failed because it had options, and the remote takes none.
pub(super) fn lacks_push_options(error: &RemoteError) -> bool {
    error.words().contains("does not support push options")
}

/// What `git push --porcelain` printed.
pub(super) struct PushOutput {
    /// A line for each ref: a flag, `SOURCE:TARGET` and a reason, with tabs between. The flag of a
    /// refused push is `!`.
    pub statuses: String,
    /// What git and the remote said besides.
    pub words: String,
}

impl PushOutput {
    /// What became of the push to `branch`.
    pub fn result_for(&self, branch: &str) -> Pushed {
        let refspec_end = format!(":refs/heads/{branch}\t");
        let mut words = self.words.clone();
        if let Some(line) = self
            .statuses
            .lines()
            .find(|line| line.contains(&refspec_end))
        {
            if !line.starts_with('!') {
                return Pushed::Landed;
            }
            let (_, reason) = line.rsplit_once('\t').expect("the line was found by a tab");
            words = format!("{words}\n{reason}");
        }
        let words = words.trim().to_owned();
        if contains_any(&words, &RACE_WORDS) {
            Pushed::Raced(words)
        } else {
            Pushed::Rejected(words)
        }
    }
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
