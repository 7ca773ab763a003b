//! `git mem purge`.

use crate::cli::{Context, output};
use crate::error::{Error, Exit, Result, quoted};
use crate::history::purge::{self, LocalCopy, PurgeLeftovers};
use crate::unattended::notices;

/// Remove an entry from the directory, the branch's whole history, the archive and the store
///
/// It rewrites the branch and force-pushes it. Other machines then stop until they accept the rewrite.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git mem purge customer-list")]
pub struct Purge {
    /// A live, archived or deleted entry, named in full
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entry: String,
    /// Keep the file and its local history on this machine, as a private entry
    #[arg(long)]
    keep: bool,
}

impl Purge {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let Err(error) = self.purge(cx) else {
            return Ok(Exit::Done);
        };
        // The usual hint is about the next sync, which would not finish a purge.
        let Error::Remote(cause) = &error else {
            return Err(error);
        };
        let hint = "nothing was purged; run the purge again once that is put right";
        output::problem(&format!("error: {cause}\nhint: {hint}"));
        Ok(error.exit())
    }

    fn purge(&self, cx: &Context) -> Result<()> {
        let binding = cx.binding()?;
        let plan = purge::plan(&cx.machine, &binding, &self.entry, cx.sync_options())?;
        let names = Vec::from_iter(plan.paths().clone()).join(", ");
        let question = format!("Remove {names} from all history? This cannot be undone");
        if !cx.confirm(&question, false)? {
            return Err(Error::refused(
                format!("{names} would be removed for good; nothing was changed"),
                "add --yes to go ahead",
            ));
        }
        let local_copy = if self.keep {
            LocalCopy::Keep
        } else {
            LocalCopy::Remove
        };
        let purged = plan.run(local_copy)?;
        // A notice that is still waiting may name the entry.
        notices::forget(&cx.machine, &binding.key);

        cx.out.sorted_json(&purged);
        cx.out.say(format!("Purged {names}."));
        if purged.branch_rewritten && binding.remote.is_some() {
            tell_of_other_copies(cx, &plan.path);
        }
        tell_of_leftovers(cx, &plan.leftovers()?);
        Ok(())
    }
}

fn tell_of_other_copies(cx: &Context, path: &str) {
    cx.out.say(
        "The forge may keep the old commits in its caches, backups and pull requests; \
         ask its operator to drop them.",
    );
    cx.out.say(format!(
        "Each other machine and clone still holds it. \
         There, run `git mem sync --accept-rewrite`, then `git mem purge {}`.",
        quoted(path)
    ));
    cx.out.say("If it held a credential, revoke that now.");
}

fn tell_of_leftovers(cx: &Context, leftovers: &PurgeLeftovers) {
    for branch in &leftovers.proposals {
        output::problem(&format!(
            "warning: a proposal still holds it. Run `git mem share --withdraw {branch}`"
        ));
    }
    for store in &leftovers.old_stores {
        let store = store.display();
        cx.out
            .say(format!("{store} may hold it too; delete that folder."));
    }
}
