//! Differences between versions of files.

use crate::cli::output::{Output, Style};
use crate::history::diff::{FileDiff, Hunk, Mark};

/// Changed words are coloured, or else marked as `git diff --word-diff` marks them.
pub fn diffs(out: &Output, diffs: &[FileDiff]) {
    for diff in diffs {
        let change = &diff.change;
        let heading = format!("{} {}{}", change.action, change.path, change.detail());
        out.print(Style::Bold.on(heading));
        for hunk in &diff.hunks {
            out.print(Style::Dim.on(format!("@@ line {}", hunk.line)));
            out.print(hunk_text(out, hunk).trim_end_matches('\n'));
        }
    }
}

fn hunk_text(out: &Output, hunk: &Hunk) -> String {
    let mut shown = String::new();
    for (mark, text) in &hunk.spans {
        // Each line is marked by itself, so that no mark runs over a line break.
        let lines: Vec<String> = text
            .split('\n')
            .map(|line| marked(out, *mark, line))
            .collect();
        shown.push_str(&lines.join("\n"));
    }
    shown
}

fn marked(out: &Output, mark: Mark, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    match mark {
        Mark::Same => text.to_owned(),
        Mark::Removed if out.has_colour() => Style::Red.on(text),
        Mark::Removed => format!("[-{text}-]"),
        Mark::Added if out.has_colour() => Style::Green.on(text),
        Mark::Added => format!("{{+{text}+}}"),
    }
}
