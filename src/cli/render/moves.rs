//! What left the index, or would, to bring it within its caps.

use super::layout::list;
use crate::caps::{Moved, Remedy};
use crate::cli::output::{Output, Style};
use crate::hint;
use crate::sync::Report;

/// A command that names more notes than this is too long to read.
const MOST_NAMED: usize = 5;

/// Whether something was done, or only would be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tense {
    Done,
    Planned,
}

impl Tense {
    pub(super) fn choose(self, done: &'static str, planned: &'static str) -> &'static str {
        match self {
            Tense::Done => done,
            Tense::Planned => planned,
        }
    }
}

/// Says what would leave the index, if anything.
pub fn planned_moves(out: &Output, moved: &[Moved]) {
    if moved.is_empty() {
        return;
    }
    out.say("The index is over a cap, so its end is not loaded. To bring it within:");
    list(out, &move_lines(moved, Tense::Planned));
}

/// A line for each thing that would leave the index next.
pub fn next_lines(next: &[Moved]) -> Vec<String> {
    move_lines(next, Tense::Planned)
}

/// Says what left the index, if anything, and how to get it back.
pub fn moves(out: &Output, report: &Report) {
    let moved = &report.moved;
    if moved.is_empty() {
        return;
    }
    out.say(Style::Bold.on("The index was over a cap, and is now within."));
    list(out, &move_lines(moved, Tense::Done));
    let mut archived = Vec::new();
    for each in moved {
        // The note of a repeated pointer has not gone.
        let is_gone = matches!(each.remedy, Remedy::Evicted | Remedy::DeadPointer);
        if is_gone && !archived.contains(&each.path.as_str()) {
            archived.push(each.path.as_str());
        }
    }
    let has_moved_section = moved.iter().any(|it| it.remedy == Remedy::MovedToTopic);
    if archived.is_empty() && has_moved_section {
        let dir = report.dir_to_name.as_deref();
        out.say(format!(
            "To keep a section in the index: {}, and then {}",
            hint::command("pin HEADING", dir),
            hint::command("undo", dir)
        ));
    }
    say_how_to_restore(out, report, &archived);
}

pub(super) fn say_how_to_restore(out: &Output, report: &Report, paths: &[&str]) {
    let (opening, named) = match paths.len() {
        0 => return,
        1 => ("To get a note back", paths),
        2..=MOST_NAMED => ("To get notes back, name those you want", paths),
        _ => ("To get notes back, name those you want, as in", &paths[..2]),
    };
    let command = hint::on_notes("restore", named, report.dir_to_name.as_deref());
    out.say(format!("{opening}: {command}"));
}

fn move_lines(moved: &[Moved], tense: Tense) -> Vec<String> {
    moved.iter().map(|moved| move_line(moved, tense)).collect()
}

fn move_line(moved: &Moved, tense: Tense) -> String {
    let archive_verb = tense.choose("archived", "archive");
    let move_verb = tense.choose("moved", "move");
    let path = &moved.path;
    let title = moved.short_title();
    let reason = moved.reason;
    match moved.remedy {
        Remedy::MovedToTopic => format!("{move_verb:<8} \"{title}\" to {path} ({reason})"),
        Remedy::Evicted => format!("{archive_verb:<8} {path}, \"{title}\" ({reason})"),
        Remedy::RepeatedPointer | Remedy::DeadPointer => {
            format!("{archive_verb:<8} a line for {path} ({reason})")
        }
    }
}
