use crate::cli::output::Style;
use crate::cli::{Context, render};
use crate::error::{Exit, Result};
use crate::history::{self, Origin, restore};
use crate::resolver::Fit;

/// Tell the history by entry: what happened, who did it, where and when
///
/// It follows renames. Versions that only this machine has seen are marked as local.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem log -n 5\n  git mem log use-pnpm\n  git mem log team-memory"
)]
pub struct Log {
    /// Only this entry, or `team-memory` for the team's history
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entry: Option<String>,
    /// Show at most this many commits
    #[arg(short = 'n', long, value_name = "COUNT")]
    max_count: Option<usize>,
}

pub fn who(origin: &Origin) -> String {
    let place = if origin.machine.is_empty() {
        String::new()
    } else {
        format!(" on {}", origin.machine)
    };
    format!(
        "{}{place}{}",
        origin.author,
        if origin.local { " (local)" } else { "" }
    )
}

impl Log {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let crate::resolver::Lookup {
            view: session,
            name,
        } = cx.memories()?.look_up(self.entry.as_deref())?;
        let mut events = history::events(&session, name.is_some())?;
        if let Some(name) = name {
            let memory = session.local().clone();
            let is_old_name = events.iter().any(|event| event.change.path == name);
            let path = if is_old_name {
                name
            } else {
                restore::find(
                    &session,
                    &memory,
                    &name,
                    crate::resolver::Prefer::Live,
                    Fit::Part,
                )?
                .name()
            };
            events = history::of_entry(events, &path);
        }
        let commits: Vec<_> = events
            .chunk_by(|a, b| a.origin.commit == b.origin.commit)
            .take(self.max_count.unwrap_or(usize::MAX))
            .collect();
        if cx
            .out
            .json(&serde_json::json!({ "events": commits.concat() }))
        {
            return Ok(Exit::Done);
        }
        cx.out.page();
        for events in &commits {
            let origin = &events[0].origin;
            cx.out.print(format!(
                "{} {}  {}",
                Style::Yellow.on(origin.commit.short()),
                render::time(origin.instant),
                who(origin)
            ));
            for change in events.iter().map(|event| &event.change) {
                cx.out.print(format!(
                    "  {:<8} {}{}",
                    change.action,
                    change.path,
                    Style::Dim.on(change.detail())
                ));
            }
        }
        if events.is_empty() {
            cx.out.say("No history yet. `git mem sync` starts it.");
        }
        Ok(Exit::Done)
    }
}
