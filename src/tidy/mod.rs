//! Finds notes that have drifted, and puts right those that the user picks.
//!
//! [`survey`] says what could be done, and [`apply`] does it. [`rewrite`] is `tidy --with`.

pub mod rewrite;
mod steps;
mod suggestions;

pub use steps::{Tidied, TidyStep, apply};
pub use suggestions::{Suggestion, alike_pairs};

use crate::check::{self, Finding, Rule};
use crate::config::{Binding, Machine};
use crate::error::Result;
use crate::history;
use crate::meaning::Meaning;
use crate::memory::text::squeeze;
use crate::memory::{Frontmatter, Memory, Tree, entry};
use crate::staleness::{AMPLE_TIME, HistoryTooLong, StaleFiles, Subject};
use crate::sync::{Replica, View, unsent};
use globset::GlobSet;
use jiff::Timestamp;
use serde::Serialize;
use std::collections::HashMap;
use std::path::Path;
use suggestions::Surroundings;

/// The subject of the commit that records a tidy.
const SUBJECT: &str = "Tidy";

/// What could be tidied in a memory.
#[derive(Serialize)]
pub struct TidySurvey {
    pub findings: Vec<Finding>,
    pub suggestions: Vec<Suggestion>,
    #[serde(skip)]
    files: Tree,
    #[serde(skip)]
    private: GlobSet,
}

impl TidySurvey {
    /// What a note that a suggestion names says, on one line and without its frontmatter.
    pub fn text_of(&self, path: &str) -> String {
        let text = self.files[path].lossy();
        let (_, body) = Frontmatter::split(&text);
        squeeze(body)
    }

    /// The steps that would settle a suggestion.
    pub fn steps_for(&self, suggestion: &Suggestion) -> Vec<TidyStep> {
        let path = suggestion.path();
        let mut steps = vec![TidyStep::Archive {
            path: path.to_owned(),
        }];
        if let Suggestion::NearDuplicate { other, .. } = suggestion {
            let would_be_sent = self.private.is_match(path) && !self.private.is_match(other);
            if !would_be_sent {
                steps.push(TidyStep::Merge {
                    path: path.to_owned(),
                    into: other.clone(),
                });
            }
        }
        steps
    }

    /// Whether [`TidyStep::FixIndex`] has something to fix.
    pub fn can_fix_index(&self) -> bool {
        self.findings.iter().any(|finding| {
            matches!(
                finding.rule(),
                Rule::DeadPointer | Rule::RepeatedPointer | Rule::OverCap
            )
        })
    }
}

/// Looks for near-duplicates, notes that may be out of date, and faults. It changes nothing.
pub fn survey(
    machine: &Machine,
    binding: &Binding,
    cwd: &Path,
    meaning: &Meaning,
) -> Result<TidySurvey> {
    let view = View::open(machine, binding)?;
    let memory = view.local();
    let surroundings = Surroundings {
        last_changed: last_changes(&view)?,
        stale_files: stale_files(&Subject::new(machine, binding, cwd), memory),
        now: machine.time,
    };
    let mut findings = check::check(&memory.files, memory.policy());
    let unsent = unsent::files(&view, view.directory(), memory)?;
    check::excuse_unsent(&mut findings, &unsent);
    Ok(TidySurvey {
        findings,
        suggestions: suggestions::suggest(memory, &surroundings, meaning),
        files: memory.files.clone(),
        private: view.private(),
    })
}

fn stale_files<'a>(subject: &Subject, memory: &'a Memory) -> StaleFiles<'a> {
    let mut notes = Vec::new();
    for (path, blob) in entry::topics(&memory.files, &memory.policy().index) {
        notes.push((path.as_str(), blob.lossy()));
    }
    match subject.stale_files(notes, AMPLE_TIME) {
        Ok(stale) => stale,
        Err(HistoryTooLong) => {
            tracing::warn!("going on without the project's history, which takes too long to read");
            StaleFiles::new()
        }
    }
}

/// When each file last changed, by the history.
fn last_changes(replica: &Replica) -> Result<HashMap<String, Timestamp>> {
    let mut times = HashMap::new();
    // The newest event comes first.
    for event in history::events(replica)? {
        times
            .entry(event.change.path)
            .or_insert(event.origin.instant);
    }
    Ok(times)
}
