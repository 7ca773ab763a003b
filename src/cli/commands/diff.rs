use crate::cli::{Context, render};
use crate::error::{Exit, Result};
use crate::history::{self, diff, restore};
use crate::memory::MemoryPath;
use crate::memory::TEAM_FOLDER;
use crate::memory::tree::set;
use crate::resolver::Fit;

/// Show unsent changes, or all since a revision or a date, word by word
///
/// Changes to `modified` and the client's other stamps are left out.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem diff\n  git mem diff '2 days ago'\n  git mem diff HEAD~3 use-pnpm"
)]
pub struct Diff {
    /// A revision or a date, an entry, or one and then the other
    #[arg(value_name = "REV|ENTRY", num_args = 0..=2, add = super::complete::entries())]
    words: Vec<String>,
    /// The revision or date to start from
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

impl Diff {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let is_revision = |word: &str| {
            cx.view()
                .is_ok_and(|session| history::revision(&session, word, false).is_ok())
        };
        let (since, entry) = match &self.words[..] {
            [since, entry] => (Some(since), Some(entry)),
            [word] if self.since.is_none() && (word.starts_with("HEAD") || is_revision(word)) => {
                (Some(word), None)
            }
            words => (self.since.as_ref(), words.first()),
        };
        let crate::resolver::Lookup {
            view: session,
            name,
        } = cx.memories()?.look_up(entry.map(String::as_str))?;
        let start = since.map_or(Ok(session.state.tip), |since| {
            history::revision(&session, since, false)
        })?;
        let (old, local, report) = (
            session.memory_at(start)?,
            session.local().clone(),
            session.preview()?.report,
        );
        // What stays here is no change to the branch, but what is held back is.
        let mut new =
            if since.is_some() || name.is_some() && !report.team || !report.moved.is_empty() {
                local.clone()
            } else {
                session.preview()?.publishable
            };
        report.held.iter().for_each(|held| {
            set(
                &mut new.files,
                &MemoryPath::sanitised(&held.path),
                local.files.get(held.path.as_str()),
            )
        });
        let mut diffs = diff::between(&old, &new);
        if let Some(crate::resolver::Lookup { view: team, .. }) = cx
            .memories()?
            .look_up(Some(TEAM_FOLDER))
            .ok()
            .filter(|_| since.is_none() && entry.is_none())
        {
            for mut edit in diff::between(
                &team.memory_at(team.state.tip)?,
                &team.preview()?.publishable,
            ) {
                edit.change.path.insert_str(0, &format!("{TEAM_FOLDER}/"));
                diffs.push(edit);
            }
        }
        if let Some(name) = name {
            let found = restore::find(
                &session,
                &local,
                &name,
                crate::resolver::Prefer::Live,
                Fit::Part,
            )?;
            diffs.retain(|diff| diff.change.path == found.name());
        }
        if !cx.out.json(&serde_json::json!({ "changes": diffs })) {
            cx.out.page();
            render::diffs(&cx.out, &diffs);
        }
        Ok(Exit::Done)
    }
}
