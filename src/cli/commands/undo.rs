use crate::cli::Context;
use crate::error::{Error, Exit, Result};
use crate::history::{self, restore};
use crate::merge::changes;

/// Take back the last change that git-mem made to this directory, or a commit
///
/// It is a new change, merged with whatever was written since. History is not rewritten.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem undo\n  git mem undo 1a2b3c4d")]
pub struct Undo {
    /// A commit from `git mem log`
    #[arg(value_name = "REV")]
    commit: Option<String>,
}

impl Undo {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        cx.edit(&cx.binding()?, "Undo", |memory, session, _| {
            let named = |given: &String| {
                history::revision(session, given, true)?.ok_or_else(|| {
                    Error::usage("there is no commit that early", "see `git mem log`")
                })
            };
            let before = memory.clone();
            restore::undo(
                session,
                memory,
                self.commit.as_ref().map(named).transpose()?,
            )?;
            let head = if *memory == before {
                "Nothing was taken back: it is undone already, or was edited since."
            } else {
                "Taken back:"
            };
            let lines = changes::between(&before, memory)
                .into_iter()
                .map(|change| format!("  {:<8} {}", change.action, change.path));
            Ok(std::iter::once(head.to_owned()).chain(lines).collect())
        })?;
        Ok(Exit::Done)
    }
}
