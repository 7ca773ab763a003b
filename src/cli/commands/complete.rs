//! `git mem complete`: what the shells' completion scripts offer.

use crate::cli::{Cli, Context, Global};
use crate::error::{Exit, Result};
use clap::CommandFactory;
use clap_complete::engine::{self, ArgValueCandidates, CompletionCandidate};
use std::ffi::OsString;

/// Print what can follow these words. The shells' completion scripts call it.
#[derive(clap::Args)]
pub struct Complete {
    /// What stands after `git mem`, up to the cursor
    #[arg(last = true)]
    words: Vec<OsString>,
}

impl Complete {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let wants_flag = self
            .words
            .last()
            .is_some_and(|word| word.as_encoded_bytes().starts_with(b"-"));
        let mut words = vec![OsString::from("git-mem")];
        words.extend(self.words);
        let last = words.len() - 1;

        let candidates = match engine::complete(&mut Cli::command(), words, last, Some(&cx.cwd)) {
            Ok(candidates) => candidates,
            // A message would land in the middle of the line that the user is typing.
            Err(error) => {
                tracing::debug!("nothing to complete: {error}");
                return Ok(Exit::Done);
            }
        };
        for candidate in candidates {
            let word = candidate.get_value().to_string_lossy();
            let is_flag = word.starts_with('-');
            if is_flag == wants_flag && !candidate.is_hide_set() {
                cx.out.print(word);
            }
        }
        Ok(Exit::Done)
    }
}

/// Completes an argument that names an entry.
pub fn entries() -> ArgValueCandidates {
    ArgValueCandidates::new(entry_candidates)
}

fn entry_candidates() -> Vec<CompletionCandidate> {
    match entry_names() {
        Ok(names) => names.into_iter().map(CompletionCandidate::new).collect(),
        // The command will report it when it is run.
        Err(error) => {
            tracing::debug!("no entries to complete: {error}");
            Vec::new()
        }
    }
}

fn entry_names() -> Result<Vec<String>> {
    Context::new(Global::default())?.memories()?.entry_paths()
}
