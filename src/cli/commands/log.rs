//! `git mem log`.

use crate::cli::output::Style;
use crate::cli::whereabouts::OUTSIDE_PROJECTS;
use crate::cli::{Context, render};
use crate::error::{Exit, Result};
use crate::history::{Event, Origin, log};

/// Show what happened to each note, where and when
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

impl Log {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let log = log::log(&cx.memories()?, self.entry.as_deref(), self.max_count)?;
        if cx.out.sorted_json(&log) {
            return Ok(Exit::Done);
        }
        cx.out.page();
        for events in log.commits() {
            print_commit(cx, events);
        }
        if !log.has_history {
            cx.out.say(if cx.is_outside_projects() {
                OUTSIDE_PROJECTS
            } else {
                "No history yet. `git mem sync` starts it."
            });
        }
        Ok(Exit::Done)
    }
}

fn print_commit(cx: &Context, events: &[Event]) {
    let origin = &events[0].origin;
    let commit = Style::Yellow.on(origin.commit.short());
    let time = render::time(origin.instant);
    cx.out.print(format!("{commit} {time}  {}", who(origin)));
    for Event { change, .. } in events {
        let detail = Style::Dim.on(change.detail());
        cx.out
            .print(format!("  {:<8} {}{detail}", change.action, change.path));
    }
}

/// The author and the machine, as in `ann on laptop (local)`.
pub fn who(origin: &Origin) -> String {
    let mut text = origin.author.clone();
    if !origin.machine.is_empty() {
        text += &format!(" on {}", origin.machine);
    }
    if origin.local {
        text += " (local)";
    }
    text
}
