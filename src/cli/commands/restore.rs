use crate::cli::Context;
use crate::error::{Error, Exit, Result};
use crate::history::{self, restore};
use crate::memory::TEAM_FOLDER;

/// Bring back an archived or deleted entry, or an earlier version of one
///
/// Its index line goes back under its heading, and it is among the last to be evicted.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem restore old-ci\n  git mem restore deploys --at '3 days ago'\n  git mem restore --held"
)]
pub struct Restore {
    #[arg(value_name = "ENTRY", required_unless_present = "held", add = super::complete::entries(), help = "Archived or deleted entries")]
    entries: Vec<String>,
    /// The version in this revision, or at this date
    #[arg(long, value_name = "REV")]
    at: Option<String>,
    /// Bring back every deletion that a sync has held back
    #[arg(long, conflicts_with_all = ["entries", "at"])]
    held: bool,
}

impl Restore {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let personal = cx.binding()?;
        let in_team = |given: &String| {
            crate::resolver::entry_name(&personal, given)
                .strip_prefix(&format!("{TEAM_FOLDER}/"))
                .map(str::to_owned)
        };
        let (binding, names) = match self
            .entries
            .iter()
            .map(in_team)
            .collect::<Option<Vec<_>>>()
            .filter(|names| !names.is_empty())
        {
            Some(names) => (cx.team()?.1, names),
            None => (
                personal.clone(),
                self.entries
                    .iter()
                    .map(|given| crate::resolver::entry_name(&personal, given))
                    .collect(),
            ),
        };
        cx.edit(&binding, "Restore", |memory, session, _| {
            let at = self
                .at
                .as_ref()
                .map(|at| history::revision(session, at, true))
                .transpose()?;
            let paths = match self.held {
                true => restore::restore_held(session, memory, None)?,
                false => names
                    .iter()
                    .map(|name| restore::restore(session, memory, name, at))
                    .collect::<Result<_>>()?,
            };
            if paths.is_empty() {
                return Err(Error::usage(
                    "no deletion is held back",
                    "name an entry to restore",
                ));
            }
            Ok(paths
                .iter()
                .map(|path| format!("Restored {path}."))
                .collect())
        })?;
        Ok(Exit::Done)
    }
}
