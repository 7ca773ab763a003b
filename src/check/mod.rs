//! Judges a memory directory, and heals what can be healed.

pub mod fix;
pub mod folders;
mod names;
mod rules;
pub mod secrets;
mod team;

pub use names::check_names;
pub use rules::{check, check_file, check_instructions, check_text};
pub use team::check_team;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    OverCap,
    ConflictMarkers,
    Secret,
    TeamBranch,
    NotUtf8,
    FileName,
    NearCap,
    DeadPointer,
    RepeatedPointer,
    LongLine,
    Unindexed,
    Frontmatter,
    UnknownType,
    IndexCase,
    Disagreement,
    LongInstructions,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub path: String,
    pub line: usize,
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub remedy: String,
}

impl Finding {
    pub fn new(
        rule: Rule,
        path: &str,
        line: usize,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Finding {
        let severity = if rule <= Rule::TeamBranch {
            Severity::Error
        } else {
            Severity::Warning
        };
        Finding {
            path: path.to_owned(),
            line,
            rule,
            severity,
            message: message.into(),
            remedy: remedy.into(),
        }
    }
}
