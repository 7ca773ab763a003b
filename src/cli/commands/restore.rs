//! `git mem restore`.

use crate::cli::{Context, global_notes, output, render};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::hint;
use crate::history::restore;
use crate::history::restore_all::{Unarchived, restore_all};
use crate::setup::unlink;
use crate::sync::{Hold, Report};

/// Bring back a deleted or archived note, or an earlier version
///
/// Its index line goes back under its heading, and it is among the last to be evicted.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem restore old-ci\n  git mem restore deploys --at '3 days ago'\n  git mem restore --held\n  git mem restore --all"
)]
pub struct Restore {
    /// Archived or deleted entries
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entries: Vec<String>,
    /// The version in this revision, or at this date
    #[arg(long, value_name = "REV")]
    at: Option<String>,
    /// Bring back every deletion that a sync has held back, and all that an old copy undid
    #[arg(long, conflicts_with_all = ["entries", "at"])]
    held: bool,
    /// Make every archived entry and held deletion a plain file, in every memory on this machine or in that of --dir
    #[arg(long, conflicts_with_all = ["entries", "at", "held"])]
    all: bool,
}

impl Restore {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.all {
            return run_for_all(cx);
        }
        if self.entries.is_empty() && !self.held {
            return Err(Error::usage(
                "name the note to restore",
                "`git mem log` shows what was deleted, and `git mem list --state archived` what is archived",
            ));
        }
        let memories = cx.bound_memories()?;
        let restored = if self.held {
            restore::held(&memories)?
        } else {
            restore::entries(&memories, &self.entries, self.at.as_deref())?
        };
        let mut lines = Vec::new();
        for path in &restored.paths {
            lines.push(format!("Restored {path}."));
        }
        for path in &restored.removed {
            lines.push(format!("Removed {path}, which only the old copy had."));
        }
        cx.show_edit(restored.binding, &lines, &restored.report);
        for path in &restored.paths {
            global_notes::warn_if_doubled(restored.binding, path);
        }
        Ok(Exit::Done)
    }
}

/// One memory that fails does not stop the others.
fn run_for_all(cx: &Context) -> Result<Exit> {
    let bindings = all_bindings(cx)?;
    let mut exit = Exit::Done;
    let mut lines = Vec::new();
    let mut total = Report::default();
    for binding in &bindings {
        let mut label = String::new();
        if bindings.len() > 1 {
            label = format!("{}: ", binding.label());
        }
        match restore_all(&cx.machine, binding) {
            Ok((unarchived, report)) => {
                lines.extend(describe(&label, &unarchived));
                lines.extend(old_copy_left(&label, binding, &report));
                render::held(&label, &report);
                total.held.extend(report.held);
                total.moved.extend(report.moved);
            }
            Err(error) => {
                output::error(&label, &error);
                exit = exit.max(error.exit());
            }
        }
    }
    if lines.is_empty() && exit == Exit::Done {
        cx.out.say("Nothing is archived. To get back a deleted note, give its name, which `git mem log` shows.");
    }
    if !cx.show_edit_as_json(&lines, &total) {
        for line in &lines {
            cx.out.say(line);
        }
        render::moves(&cx.out, &total);
    }
    Ok(exit)
}

fn all_bindings(cx: &Context) -> Result<Vec<Binding>> {
    if cx.dir.is_some() {
        return cx.bindings();
    }
    let config = cx.config_after_moves()?;
    let unlinked = unlink::with_stored_archives(&cx.machine, &config)?;
    Ok([config.bindings, unlinked].concat())
}

/// This command runs in any folder, so the one that it names has to as well.
fn old_copy_left(label: &str, binding: &Binding, report: &Report) -> Option<String> {
    let mut holds = report.held.iter().map(|held| &held.hold);
    if !holds.any(|hold| matches!(hold, Hold::OldCopy(_))) {
        return None;
    }
    let command = hint::command("restore --held", Some(&binding.dir));
    Some(format!(
        "{label}Left an old copy as it is. To bring it up to date, run `{command}`."
    ))
}

fn describe(label: &str, unarchived: &Unarchived) -> Vec<String> {
    let mut lines = Vec::new();
    for path in &unarchived.paths {
        lines.push(format!("{label}Restored {path}."));
    }
    if let Some(file) = &unarchived.lines {
        lines.push(format!(
            "{label}The lines that the index has no room or no use for are in {file}."
        ));
    }
    lines
}
