use crate::cli::Context;
use crate::config::Config;
use crate::error::{Error, Exit, Result};
use crate::history::{self, purge, restore};
use crate::resolver::Fit;
use crate::sync::{self, View};
use std::collections::BTreeSet;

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
        self.purge(cx).or_else(|error| {
            let Error::Remote(cause) = &error else { return Err(error) };
            crate::cli::output::problem(&format!(
                "error: {cause}\nhint: nothing was purged; run the purge again once that is put right"
            ));
            Ok(error.exit())
        })
    }

    fn purge(self, cx: &Context) -> Result<Exit> {
        let (machine, mut binding) = (&cx.machine, cx.binding()?);
        // It only receives: what is about to be purged may not have been sent yet.
        let options = sync::Options {
            reach: sync::Reach::Receive,
            ..cx.sync_options()
        };
        sync::sync(machine, std::slice::from_ref(&binding), options)
            .remove(0)
            .error
            .map_or(Ok(()), Err)?;
        let session = View::open(machine, &binding)?;
        let memory = session.local().clone();
        let index_name = memory.policy().index.clone();
        let path = restore::find(
            &session,
            &memory,
            &crate::resolver::entry_name(&binding, &self.entry),
            crate::resolver::Prefer::Live,
            Fit::Whole,
        )?
        .name();
        if path == index_name {
            return Err(Error::usage(
                "the index cannot be purged",
                "name an entry: its index lines go with it",
            ));
        }
        let events = history::of_entry(history::events(&session, false)?, &path);
        let versions: Vec<_> = events
            .iter()
            .filter_map(|event| event.content.clone())
            .collect();
        let paths: BTreeSet<String> = events
            .into_iter()
            .map(|event| event.change.path)
            .chain([path.clone()])
            .collect();
        let names = Vec::from_iter(paths.clone()).join(", ");
        if !cx.confirm(
            &format!("Remove {names} from all history? This cannot be undone"),
            false,
        )? {
            return Err(Error::refused(
                format!("{names} would be removed for good; nothing was changed"),
                "add --yes to go ahead",
            ));
        }
        if self.keep {
            binding = Config::update_binding(machine, &binding.key, |binding| {
                binding.private.push(globset::escape(&path))
            })?;
        }
        let was_published = purge::Purge::new(paths.clone(), &versions, index_name.to_string())
            .run(machine, &binding, self.keep)?;
        crate::unattended::notices::forget(machine, &binding.key);
        cx.out
            .json(&serde_json::json!({ "purged": paths, "branch_rewritten": was_published }));
        cx.out.say(format!("Purged {names}."));
        if was_published && binding.remote.is_some() {
            cx.out.say("The forge may keep the old commits in its caches, backups and pull requests; ask its operator to drop them.");
            cx.out.say(format!("Each other machine and clone still holds it. There, run `git mem sync --accept-rewrite`, then `git mem purge {}`.", crate::error::quoted(&path)));
            cx.out.say("If it held a credential, revoke that now.");
        }
        for proposal in crate::team::proposals::load(machine, &binding.team_key()) {
            if proposal.files.iter().any(|file| paths.contains(&file.path)) {
                crate::cli::output::problem(&format!(
                    "warning: a proposal still holds it. Run `git mem share --withdraw {}`",
                    proposal.branch
                ));
            }
        }
        for old in crate::store::upkeep::set_aside_stores(&machine.store_path())? {
            cx.out.say(format!(
                "{} may hold it too; delete that folder.",
                old.display()
            ));
        }
        Ok(Exit::Done)
    }
}
