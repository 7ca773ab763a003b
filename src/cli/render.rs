//! Puts reports into words.

use super::output::{self, Output, Style};
use crate::caps::{Moved, Remedy};
use crate::check::{Finding, Severity, WordedFinding};
use crate::error::{Exit, quoted};
use crate::history::diff::{FileDiff, Mark};
use crate::memory::text::count;
use crate::merge::changes::{Action, Change};
use crate::sync::{Held, Hold, Report};

const MOST_LISTED: usize = 12;
const MOST_OF_A_KIND: usize = 3;

fn list(out: &Output, lines: Vec<String>) {
    lines
        .iter()
        .take(MOST_LISTED)
        .for_each(|line| out.say(format!("  {line}")));
    if lines.len() > MOST_LISTED {
        out.say(format!("  … and {} more", lines.len() - MOST_LISTED));
    }
}

pub fn change(change: &Change) -> String {
    let action = if change.action == Action::Changed {
        String::new()
    } else {
        format!(" ({})", change.action)
    };
    format!(
        "{}{}",
        change.path,
        Style::Dim.on(if change.from.is_some() {
            change.detail()
        } else {
            action
        })
    )
}

/// Prints the reports of a sync, and returns its exit code.
pub fn reports(out: &Output, reports: &[Report], is_dry_run: bool) -> Exit {
    let is_many = reports.iter().filter(|report| !report.team).count() > 1;
    out.json(&serde_json::json!({ "memories": reports }));
    let mut said_any = false;
    for report in reports {
        let label = match (is_many, report.team) {
            (true, _) => format!("{}: ", report.project),
            (false, true) => "Team memory: ".to_owned(),
            (false, false) => String::new(),
        };
        said_any |= news(out, &label, report, is_dry_run);
        report
            .warnings
            .iter()
            .for_each(|warning| output::problem(&format!("warning: {label}{}", finding(warning))));
        held(&label, &report.held);
        report
            .error
            .iter()
            .for_each(|error| output::error(&label, error));
    }
    let exit = reports.iter().map(Report::exit).max().unwrap_or(Exit::Done);
    if !said_any && exit == Exit::Done {
        out.say("Up to date.");
    }
    exit
}

/// Returns whether there was any.
fn news(out: &Output, label: &str, report: &Report, is_dry_run: bool) -> bool {
    let sent = if report.remote.is_some() {
        ["sent", "send"]
    } else {
        ["saved", "save"]
    };
    let by = |change: &Change| {
        report
            .authors
            .get(&change.path)
            .map(|author| format!(" from {author}"))
            .unwrap_or_default()
    };
    let groups: [(_, Vec<String>); 3] = [
        (
            ["received", "receive"],
            report
                .received
                .iter()
                .map(|own| change(own) + &by(own))
                .collect(),
        ),
        (sent, report.sent.iter().map(change).collect()),
        (["merged", "merge"], report.merged.clone()),
    ];
    let mut counts: Vec<String> = groups
        .iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(|(verb, lines)| format!("{} {}", verb[usize::from(is_dry_run)], lines.len()))
        .collect();
    counts.extend(
        (!report.unsent.is_empty() && !report.team)
            .then(|| format!("{} not sent", report.unsent.len())),
    );
    counts.extend(
        (counts.is_empty() && report.commit.is_some() && report.moved.is_empty())
            .then(|| format!("{} the settings; no entry changed", sent[0])),
    );
    report.damaged_store.iter().for_each(|old| {
        output::problem(&format!(
            "warning: the store was damaged and has been rebuilt; the old one is {}",
            old.display()
        ))
    });
    if report.refilled {
        out.say(format!(
            "{label}The memory directory was missing or empty, and {} refilled.",
            if is_dry_run { "would be" } else { "has been" }
        ));
    }
    if !counts.is_empty() {
        let text = format!(
            "{}{}",
            if is_dry_run { "would " } else { "" },
            counts.join(", ")
        );
        let text = if label.is_empty() {
            text[..1].to_uppercase() + &text[1..]
        } else {
            text
        };
        out.say(Style::Bold.on(format!("{label}{text}.")));
    }
    for (verb, lines) in groups {
        list(
            out,
            lines
                .into_iter()
                .map(|line| format!("{:<8} {line}", verb[usize::from(is_dry_run)]))
                .collect(),
        );
    }
    if !is_dry_run && !report.team {
        let gone: Vec<&Change> = report
            .received
            .iter()
            .chain(&report.sent)
            .filter(|change| matches!(change.action, Action::Deleted | Action::Archived))
            .collect();
        gone.first().iter().for_each(|first| {
            out.say(format!(
                "To get one back: git mem restore {}",
                quoted(&first.path)
            ))
        });
        if report.removed_lines > 0 {
            out.say(format!(
                "{} left the index by hand; `git mem log {}` has the earlier versions.",
                count(report.removed_lines, "line"),
                crate::memory::INDEX
            ));
        }
    }
    report.adopted.iter().for_each(|path| {
        out.say(format!(
            "{label}The team has {path} now, so your own copy was archived."
        ))
    });
    if is_dry_run {
        planned_moves(out, &report.moved)
    } else {
        moves(out, &report.moved)
    }
    if report.disagreements > 0 {
        out.say(Style::Yellow.on(format!(
            "{label}{}; both versions are kept until `git mem resolve`.",
            count(report.disagreements, "open disagreement")
        )));
    }
    !counts.is_empty() || report.refilled || !report.moved.is_empty()
}

fn move_lines(moved: &[Moved], [archive, relocate]: [&str; 2]) -> Vec<String> {
    let line = |moved: &Moved| match moved.remedy {
        Remedy::MovedToTopic => format!("{relocate:<8} \"{}\" to {}", moved.title, moved.path),
        Remedy::Evicted => format!("{archive:<8} {}", moved.path),
        remedy => format!(
            "{archive:<8} a line for {} ({})",
            moved.path,
            remedy.reason()
        ),
    };
    moved.iter().map(line).collect()
}

pub fn planned_moves(out: &Output, moved: &[Moved]) {
    if !moved.is_empty() {
        out.say("The index is over a cap, so its end is not loaded. To bring it within:");
        list(out, move_lines(moved, ["archive", "move"]));
    }
}

pub fn moves(out: &Output, moved: &[Moved]) {
    if !moved.is_empty() {
        out.say(Style::Bold.on("The index was over a cap, and is now within."));
        list(out, move_lines(moved, ["archived", "moved"]));
        let evicted = moved
            .iter()
            .find(|moved| moved.remedy != Remedy::MovedToTopic);
        out.say(
            evicted.map_or("To take that back: git mem undo".to_owned(), |first| {
                format!("To get one back: git mem restore {}", quoted(&first.path))
            }),
        );
    }
}

pub fn held_lines(held: &[Held]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in held.chunk_by(|a, b| a.remedy() == b.remedy()) {
        let verb = if group[0].hold == Hold::Link {
            "skipped"
        } else {
            "held back"
        };
        lines.extend(
            group
                .iter()
                .take(MOST_LISTED)
                .map(|held| format!("{verb} {}: {}", held.path, held.reason())),
        );
        lines.extend(
            (group.len() > MOST_LISTED)
                .then(|| format!("{verb} {} more", group.len() - MOST_LISTED)),
        );
        lines.push(format!("hint: {}", group[0].remedy()));
    }
    lines.dedup();
    lines
}

pub fn held(label: &str, held: &[Held]) {
    held_lines(held)
        .iter()
        .for_each(|line| output::problem(&format!("{label}{line}")));
}

pub fn finding(finding: &Finding) -> String {
    format!(
        "{}:{}: {}; {}",
        finding.path,
        finding.line,
        finding.message(),
        finding.remedy()
    )
}

pub fn findings(out: &Output, findings: &[Finding]) {
    let worded: Vec<WordedFinding> = findings.iter().map(Finding::worded).collect();
    worded_findings(out, &worded);
}

/// One line each, but for a long run of warnings of one kind.
pub fn worded_findings(out: &Output, findings: &[WordedFinding]) {
    for group in findings.chunk_by(|a, b| a.rule == b.rule) {
        let is_error = group[0].severity == Severity::Error
            && group[0].rule.usual_severity() == Severity::Error;
        let shown = if is_error || group.len() <= MOST_OF_A_KIND + 1 {
            group.len()
        } else {
            MOST_OF_A_KIND
        };
        for found in &group[..shown] {
            let severity = if found.severity == Severity::Error {
                Style::Red.on("error")
            } else {
                Style::Yellow.on("warning")
            };
            out.print(format!(
                "{}:{}: {severity}: {}; {}",
                found.path, found.line, found.message, found.remedy
            ));
        }
        if shown < group.len() {
            out.print(format!(
                "  … and {} more of this kind (--json lists all)",
                group.len() - shown
            ));
        }
    }
}

/// Changed words are coloured, or else marked as `git diff --word-diff` marks them.
pub fn diffs(out: &Output, diffs: &[FileDiff]) {
    for diff in diffs {
        out.print(Style::Bold.on(format!(
            "{} {}{}",
            diff.change.action,
            diff.change.path,
            diff.change.detail()
        )));
        for hunk in &diff.hunks {
            let span = |(mark, text): &(Mark, String)| {
                let marked = |line: &str| match (mark, out.has_colour()) {
                    (Mark::Same, _) => line.to_owned(),
                    _ if line.is_empty() => String::new(),
                    (Mark::Removed, true) => Style::Red.on(line),
                    (Mark::Added, true) => Style::Green.on(line),
                    (Mark::Removed, false) => format!("[-{line}-]"),
                    (Mark::Added, false) => format!("{{+{line}+}}"),
                };
                text.split('\n').map(marked).collect::<Vec<_>>().join("\n")
            };
            out.print(Style::Dim.on(format!("@@ line {}", hunk.line)));
            out.print(
                hunk.spans
                    .iter()
                    .map(span)
                    .collect::<String>()
                    .trim_end_matches('\n'),
            );
        }
    }
}

/// A time in this machine's zone, to the minute.
pub fn time(instant: jiff::Timestamp) -> String {
    instant
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

pub fn ago(then: i64, now: jiff::Timestamp) -> String {
    let seconds = now.as_second().saturating_sub(then).max(0) as usize;
    let unit = [(86_400, "day"), (3600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(length, _)| seconds >= *length);
    unit.map_or("just now".to_owned(), |(length, name)| {
        format!("{} ago", count(seconds / length, name))
    })
}

/// Rows with their columns lined up.
pub fn table(out: &Output, rows: &[Vec<String>]) {
    let width =
        |cell: &String| dialoguer::console::measure_text_width(&output::printable(cell, false));
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len))
        .map(|column| {
            rows.iter()
                .map(|row| width(&row[column]))
                .max()
                .unwrap_or(0)
        })
        .collect();
    for row in rows {
        out.print(
            row.iter()
                .zip(&widths)
                .map(|(cell, most)| format!("{cell}{}  ", " ".repeat(most - width(cell))))
                .collect::<String>()
                .trim_end(),
        );
    }
}
