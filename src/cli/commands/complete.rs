use crate::cli::{Cli, Context, Global};
use crate::error::{At, Exit, Result};
use crate::memory::archive;
use crate::sync::directory::Listing;
use crate::sync::state::State;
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

/// Completes the names of live and archived entries.
pub fn entries() -> ArgValueCandidates {
    let names = || -> Result<Vec<CompletionCandidate>> {
        let cx = Context::new(Global::default())?;
        let binding = cx.binding_or_proposed()?;
        let archived =
            archive::records(&State::load(&cx.machine, &binding.key)?.read_meta(&cx.machine)?)
                .into_iter()
                .map(|record| record.path);
        let team = crate::team::binding_of(&cx.machine, &binding)
            .map(|team| Listing::read(&team))
            .transpose()?
            .unwrap_or_default()
            .files;
        let team = team
            .into_keys()
            .map(|path| format!("{}/{path}", crate::memory::TEAM_FOLDER));
        Ok(Listing::read(&binding)?
            .files
            .into_keys()
            .chain(archived)
            .chain(team)
            .map(CompletionCandidate::new)
            .collect())
    };
    ArgValueCandidates::new(move || names().unwrap_or_default())
}

impl Complete {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let wants_flag = self
            .words
            .last()
            .is_some_and(|word| word.as_encoded_bytes().starts_with(b"-"));
        let (last, words) = (
            self.words.len(),
            [vec!["git-mem".into()], self.words].concat(),
        );
        for candidate in engine::complete(&mut Cli::command(), words, last, Some(&cx.cwd))
            .at(&cx.cwd)
            .unwrap_or_default()
        {
            let word = candidate.get_value().to_string_lossy();
            if !candidate.is_hide_set() && word.starts_with('-') == wants_flag {
                cx.out.print(word);
            }
        }
        Ok(Exit::Done)
    }
}
