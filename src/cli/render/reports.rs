//! What a sync did, or would do.

use super::holds::held;
use super::layout::list;
use super::moves::{Tense, moves, planned_moves, say_how_to_restore};
use crate::cli::output::{self, Output, Style};
use crate::error::Exit;
use crate::hint;
use crate::memory::INDEX;
use crate::memory::text::count;
use crate::merge::changes::{Action, Change};
use crate::merge::set_aside_from;
use crate::sync::purge::FollowedPurge;
use crate::sync::{MovedHistory, Report};
use serde::Serialize;
use std::path::Path;

/// The JSON of a command that syncs.
#[derive(Serialize)]
struct SyncJson<'a> {
    memories: &'a [Report],
}

/// The files that a sync did one thing with.
struct FileGroup {
    /// Such as "received".
    verb: &'static str,
    files: Vec<String>,
}

/// Prints the reports of a sync, and returns its exit code.
pub fn reports(out: &Output, reports: &[Report], is_dry_run: bool) -> Exit {
    out.sorted_json(&SyncJson { memories: reports });
    let tense = if is_dry_run {
        Tense::Planned
    } else {
        Tense::Done
    };
    let has_several = reports.iter().filter(|report| !is_layer(report)).count() > 1;
    let mut has_news = false;
    let mut exit = Exit::Done;
    for report in reports {
        let label = if has_several {
            format!("{}: ", report.project)
        } else if is_layer(report) {
            format!("{}: ", report.layer.title())
        } else {
            String::new()
        };
        has_news |= say_news(out, &label, report, tense);
        print_problems(&label, report);
        exit = exit.max(report.exit());
    }
    if !has_news && exit == Exit::Done {
        out.say("Up to date.");
    }
    exit
}

fn is_layer(report: &Report) -> bool {
    report.team || report.layer.is_global()
}

/// A path, and what happened to it unless it was just changed.
pub fn change(change: &Change) -> String {
    let detail = if let Some(original) = original_of_new_spare(change) {
        format!(" (another version of {original}, which could not be merged)")
    } else if change.from.is_some() {
        change.detail()
    } else if change.action == Action::Changed {
        String::new()
    } else {
        format!(" ({})", change.action)
    };
    format!("{}{}", change.path, Style::Dim.on(detail))
}

/// The file that a change adds a spare copy of. One that replaces an older copy can look renamed.
fn original_of_new_spare(change: &Change) -> Option<String> {
    let replaces_spare = change.from.as_deref().and_then(set_aside_from).is_some();
    if change.action != Action::Added && !replaces_spare {
        return None;
    }
    set_aside_from(&change.path)
}

/// Says what happened to one memory. Returns false if it was up to date.
fn say_news(out: &Output, label: &str, report: &Report, tense: Tense) -> bool {
    if let Some(old) = &report.damaged_store {
        output::problem(&format!(
            "warning: the store was damaged and has been rebuilt; the old one is {}",
            old.display()
        ));
    }
    if report.repaired_store {
        output::problem("warning: the store was damaged, and has been repaired from the directory");
    }
    if report.refilled {
        out.say(format!(
            "{label}The memory directory was missing or empty, and {} refilled.",
            tense.choose("has been", "would be")
        ));
        if !report.team {
            let command = hint::command("sync --allow-deletes", report.dir_to_name.as_deref());
            out.say(format!(
                "To delete its last file, remove it and run `{command}`."
            ));
        }
    }
    if let Some(entries) = report.resent {
        out.say(format!(
            "{label}This machine's history {} published again, which {} {} on the remote.",
            tense.choose("was", "would be"),
            tense.choose("changed", "would change"),
            count(entries, "entry")
        ));
    }
    if let Some(history) = report.history
        && (report.error.is_none() || history == MovedHistory::Carried)
    {
        out.say(format!("{label}{}", moved_history(history)));
    }
    if let Some(purge) = &report.purged {
        say_followed(out, label, purge, tense, report.dir_to_name.as_deref());
    }
    let has_changes = say_changes(out, label, report, tense);
    if tense == Tense::Done && !report.team {
        say_ways_back(out, report);
    }
    if tense == Tense::Done {
        team_news(out, report);
    }
    for path in &report.adopted {
        out.say(format!(
            "{label}The team has {path} now, so your own copy was archived."
        ));
    }
    match tense {
        Tense::Done => moves(out, report),
        Tense::Planned => planned_moves(out, &report.moved),
    }
    if report.disagreements > 0 {
        out.say(Style::Yellow.on(format!(
            "{label}{}; both versions are kept until `git mem resolve`.",
            count(report.disagreements, "open disagreement")
        )));
    }
    let has_new_history = report.resent.is_some() || report.purged.is_some();
    let has_team_news = tense == Tense::Done && !report.team_news().is_empty();
    has_changes || has_team_news || report.refilled || has_new_history || !report.moved.is_empty()
}

/// Says what the team took back, and what that or a merged proposal asks of the person.
pub fn team_news(out: &Output, report: &Report) {
    for mut line in report.team_news() {
        line[..1].make_ascii_uppercase();
        out.say(format!("{line}."));
    }
}

/// What a move to another remote did with the history.
fn moved_history(history: MovedHistory) -> String {
    let reason = match history {
        MovedHistory::Carried => return "The history was carried to the new remote.".to_owned(),
        MovedHistory::AlreadyThere => return "The new remote has the history already.".to_owned(),
        MovedHistory::SharedRemote => "others can read the new branch",
        MovedHistory::GateObjected => "the history has a secret, or private or purged text",
        MovedHistory::Rejected => "the new remote refused the history",
        MovedHistory::Unrelated => "the new branch has a history of its own",
    };
    format!(
        "Only the present state is sent, since {reason}. \
         A machine that follows with an older copy may bring back deleted notes."
    )
}

/// Tells of a purge that a sync has followed on the way to something else.
pub fn followed_purge(out: &Output, purge: &FollowedPurge, dir: Option<&Path>) {
    say_followed(out, "", purge, Tense::Done, dir);
}

fn say_followed(
    out: &Output,
    label: &str,
    purge: &FollowedPurge,
    tense: Tense,
    dir: Option<&Path>,
) {
    let mut names = Vec::from_iter(purge.names.iter().map(String::as_str)).join(", ");
    if names.is_empty() {
        names = "an entry".to_owned();
    }
    out.say(format!(
        "{label}The branch was purged of {names}. Nothing else in its history changed, so this machine {}.",
        tense.choose("has followed", "would follow")
    ));
    for path in &purge.kept {
        out.say(format!(
            "{label}{path} stays here, since it is private or has unsent edits. To remove it: {}",
            hint::on_note("purge", path, dir)
        ));
    }
}

/// Says a headline such as "Received 2, sent 1.", and lists the files. Returns false if there was
/// nothing to say.
fn say_changes(out: &Output, label: &str, report: &Report, tense: Tense) -> bool {
    let groups = file_groups(report, tense);
    let parts = headline_parts(report, &groups);
    let mut headline = parts.join(", ");
    if !groups.is_empty() {
        headline.insert_str(0, tense.choose("", "would "));
    } else if parts.is_empty() {
        if report.commit.is_none() || !report.moved.is_empty() {
            return false;
        }
        headline = if report.has_notes {
            format!(
                "no note has changed, but git-mem's own settings were {}",
                send_verb(report, Tense::Done)
            )
        } else {
            "this memory has no notes of its own yet".to_owned()
        };
    }
    if label.is_empty() {
        headline[..1].make_ascii_uppercase();
    }
    out.say(Style::Bold.on(format!("{label}{headline}.")));
    for FileGroup { verb, files } in groups {
        let lines: Vec<String> = files
            .iter()
            .map(|file| format!("{verb:<8} {file}"))
            .collect();
        list(out, &lines);
    }
    true
}

/// What was received, sent and merged, leaving out an empty group.
fn file_groups(report: &Report, tense: Tense) -> Vec<FileGroup> {
    let mut received = Vec::new();
    for each in &report.received {
        match report.authors.get(&each.path) {
            Some(author) => received.push(format!("{} from {author}", change(each))),
            None => received.push(change_in(report, each)),
        }
    }
    let sent = Vec::from_iter(report.sent.iter().map(|each| change_in(report, each)));
    let mut groups = vec![
        FileGroup {
            verb: tense.choose("received", "receive"),
            files: received,
        },
        FileGroup {
            verb: send_verb(report, tense),
            files: sent,
        },
        FileGroup {
            verb: tense.choose("merged", "merge"),
            files: report.merged.clone(),
        },
    ];
    groups.retain(|group| !group.files.is_empty());
    groups
}

/// As [`change`], but a note that went to another memory is not called deleted.
fn change_in(report: &Report, each: &Change) -> String {
    if each.action == Action::Deleted && report.handed_over.contains(each.path.as_str()) {
        return format!("{}{}", each.path, Style::Dim.on(" (moved out by promote)"));
    }
    change(each)
}

/// With no remote, a commit only saves.
fn send_verb(report: &Report, tense: Tense) -> &'static str {
    match report.remote {
        Some(_) => tense.choose("sent", "send"),
        None => tense.choose("saved", "save"),
    }
}

fn headline_parts(report: &Report, groups: &[FileGroup]) -> Vec<String> {
    let mut parts = Vec::new();
    for group in groups {
        parts.push(format!("{} {}", group.verb, group.files.len()));
    }
    // A sync never sends edits to team memory, so those are no news.
    if !report.unsent.is_empty() && !report.team {
        parts.push(format!("{} not sent", report.unsent.len()));
    }
    parts
}

/// Says where to find the entries and lines that have gone.
fn say_ways_back(out: &Output, report: &Report) {
    let mut gone = Vec::new();
    for change in report.received.iter().chain(&report.sent) {
        if report.can_restore(change) {
            gone.push(change.path.as_str());
        }
    }
    say_how_to_restore(out, report, &gone);
    if report.removed_lines > 0 {
        out.say(format!(
            "{} left the index by hand; `{}` has the earlier versions.",
            count(report.removed_lines, "line"),
            hint::on_note("log", INDEX, report.dir_to_name.as_deref())
        ));
    }
}

/// Prints the warnings, the holds and the error on stderr.
fn print_problems(label: &str, report: &Report) {
    let dir = report.dir_to_name.as_deref();
    for warning in &report.warnings {
        output::problem(&format!(
            "warning: {label}{}:{}: {}; {}",
            warning.path,
            warning.line,
            warning.message(),
            hint::aimed(&warning.remedy(), dir)
        ));
    }
    for shrunk in &report.shrunk {
        output::problem(&format!("warning: {label}{}", shrunk.message()));
    }
    held(label, report);
    if let Some(error) = &report.error {
        output::error_in(label, error, dir);
    }
}
