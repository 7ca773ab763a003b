use crate::cli::Context;
use crate::error::{Error, Exit, Result};
use crate::history::restore;
use crate::history::{self};
use crate::memory::{Blob, INDEX, TEAM_FOLDER};
use crate::resolver::{Fit, Names, Target};
use crate::search::Item;

/// Print a live, archived, deleted or team entry
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem show use-pnpm\n  git mem show MEMORY.md --at yesterday"
)]
pub struct Show {
    /// The entry to print
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entry: String,
    /// The version in this revision, or at this date
    #[arg(long, value_name = "REV")]
    at: Option<String>,
}

impl Show {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let (path, state, content) = match self.read(cx, &self.entry) {
            Err(error @ Error::NoSuchEntry { .. }) => {
                let Ok(crate::resolver::Lookup { view: team, .. }) =
                    cx.memories()?.look_up(Some(TEAM_FOLDER))
                else {
                    return Err(error);
                };
                let name = Names::live(&team.local().clone().files, INDEX)
                    .find(&self.entry, Fit::Part)?
                    .ok_or(error)?
                    .name();
                self.read(cx, &format!("{TEAM_FOLDER}/{name}"))?
            }
            read => read?,
        };
        if !cx
            .out
            .json(&serde_json::json!({ "path": path, "state": state, "content": content.lossy() }))
        {
            if ["archived", "deleted"].contains(&state) && !cx.out.is_quiet() {
                crate::cli::output::problem(&format!(
                    "{path} is {state}. To get it back: git mem restore {}",
                    crate::error::quoted(&path)
                ));
            }
            cx.out.page();
            cx.out.verbatim(content.bytes());
        }
        Ok(Exit::Done)
    }

    fn read(&self, cx: &Context, given: &str) -> Result<(String, &'static str, Blob)> {
        let crate::resolver::Lookup {
            view: session,
            name,
        } = cx.memories()?.look_up(Some(given))?;
        let (memory, name) = (
            session.local().clone(),
            name.unwrap_or_else(|| INDEX.to_owned()),
        );
        let (path, state, content) = match &self.at {
            Some(at) => {
                let (then, path, _) = restore::version_at(
                    &session,
                    &memory,
                    &name,
                    history::revision(&session, at, true)?,
                )?;
                (path.clone(), "earlier", then.files[path.as_str()].clone())
            }
            None => match restore::find(
                &session,
                &memory,
                &name,
                crate::resolver::Prefer::Live,
                Fit::Part,
            )? {
                Target::Archived(record) => (
                    record.path.clone(),
                    "archived",
                    Item::archived(&record).content,
                ),
                Target::Deleted(entry) => (entry.path, "deleted", entry.content),
                live => (
                    live.name(),
                    "live",
                    memory.files[live.name().as_str()].clone(),
                ),
            },
        };
        let (path, state) = match session.binding.kind {
            crate::config::BindingKind::Team => (
                format!("{TEAM_FOLDER}/{path}"),
                if state == "live" { "team" } else { state },
            ),
            _ => (path, state),
        };
        Ok((path, state, content))
    }
}
