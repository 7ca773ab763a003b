//! Differences between two sets of files, by word, without the stamps that every write changes.

use crate::check::secrets::mask;
use crate::memory::document::same_in_essence;
use crate::memory::{Blob, Document, Memory};
use crate::merge::changes::{self, Action, Change};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

/// After this long, a comparison settles for a coarser result.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// How many unchanged lines are shown on each side of a change.
const CONTEXT_LINES: usize = 2;

/// What happened to a run of words.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Same,
    Removed,
    Added,
}

/// Changed lines that are near each other, with the lines around them.
#[derive(Debug, Serialize)]
pub struct Hunk {
    /// Where it starts in the new text, from 1.
    pub line: usize,
    /// Its text, in runs. They are pairs because the JSON has them so.
    pub spans: Vec<(Mark, String)>,
}

/// How one entry differs.
#[derive(Debug, Serialize)]
pub struct FileDiff {
    #[serde(flatten)]
    pub change: Change,
    pub hunks: Vec<Hunk>,
}

/// The entries that differ. One in which only the stamps changed is left out.
pub fn between(old: &Memory, new: &Memory) -> Vec<FileDiff> {
    let mut diffs = Vec::new();
    for change in changes::between(old, new) {
        let old_path = change.from.as_deref().unwrap_or(&change.path);
        let before = old.files.get(old_path);
        let after = new.files.get(change.path.as_str());
        if !same_in_essence(before, after) {
            let hunks = hunks(&comparable_text(before), &comparable_text(after));
            diffs.push(FileDiff { change, hunks });
        } else if change.action != Action::Changed {
            let hunks = Vec::new();
            diffs.push(FileDiff { change, hunks });
        }
    }
    diffs
}

/// A file without its stamps, with its secrets masked, and with each line ending in `\n`.
fn comparable_text(file: Option<&Blob>) -> String {
    if let Some(file) = file
        && file.bytes().contains(&0)
        && file.text().is_none()
    {
        return format!("({} bytes that are not text)\n", file.bytes().len());
    }
    let mut document = Document::view(file);
    document.front.retain(|field| !field.is_bookkeeping());
    let mut text = mask(&document.to_string().replace("\r\n", "\n"));
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// Compares by line, and then by word within each run of lines.
fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let mut config = TextDiff::configure();
    config.timeout(TIME_LIMIT);
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    let by_line = config.diff_slices(&old_lines, &new_lines);

    let mut hunks = Vec::new();
    for group in by_line.grouped_ops(CONTEXT_LINES) {
        let mut hunk = Hunk {
            line: group.first().map_or(0, |run| run.new_range().start) + 1,
            spans: Vec::new(),
        };
        for run in group {
            let before = old_lines[run.old_range()].concat();
            let after = new_lines[run.new_range()].concat();
            for word in config.diff_words(&before, &after).iter_all_changes() {
                hunk.push_word(word.tag(), word.value());
            }
        }
        hunks.push(hunk);
    }
    hunks
}

impl Hunk {
    fn push_word(&mut self, tag: ChangeTag, word: &str) {
        let mark = match tag {
            ChangeTag::Equal => Mark::Same,
            ChangeTag::Delete => Mark::Removed,
            ChangeTag::Insert => Mark::Added,
        };
        match self.spans.last_mut() {
            Some((last_mark, text)) if *last_mark == mark => text.push_str(word),
            _ => self.spans.push((mark, word.to_owned())),
        }
    }
}
