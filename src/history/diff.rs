//! Differences between two sets of files, by word, without the stamps that every write changes.

use crate::check::secrets::mask;
use crate::memory::document::same_in_essence;
use crate::memory::{Blob, Document, Memory};
use crate::merge::changes::{self, Change};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Same,
    Removed,
    Added,
}

#[derive(Debug, Serialize)]
pub struct Hunk {
    /// Where it starts in the new text.
    pub line: usize,
    pub spans: Vec<(Mark, String)>,
}

#[derive(Debug, Serialize)]
pub struct FileDiff {
    #[serde(flatten)]
    pub change: Change,
    pub hunks: Vec<Hunk>,
}

fn shown(file: Option<&Blob>) -> String {
    if let Some(binary) = file.filter(|blob| blob.bytes().contains(&0) && blob.text().is_none()) {
        return format!("({} bytes that are not text)\n", binary.bytes().len());
    }
    let mut document = Document::view(file);
    document.front.retain(|field| !field.is_bookkeeping());
    let text = mask(&document.to_string().replace("\r\n", "\n"));
    if text.is_empty() || text.ends_with('\n') {
        text
    } else {
        text + "\n"
    }
}

pub fn between(old: &Memory, new: &Memory) -> Vec<FileDiff> {
    let diff = |change: Change| {
        let (before, after) = (
            old.files
                .get(change.from.as_deref().unwrap_or(&change.path)),
            new.files.get(change.path.as_str()),
        );
        let is_same = same_in_essence(before, after);
        let hunks = if is_same {
            Vec::new()
        } else {
            hunks(&shown(before), &shown(after))
        };
        (!is_same || change.action != changes::Action::Changed)
            .then_some(FileDiff { change, hunks })
    };
    changes::between(old, new)
        .into_iter()
        .filter_map(diff)
        .collect()
}

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let mut config = TextDiff::configure();
    config.timeout(Duration::from_secs(1));
    let (old_lines, new_lines): (Vec<&str>, Vec<&str>) = (
        old.split_inclusive('\n').collect(),
        new.split_inclusive('\n').collect(),
    );
    let hunk = |group: Vec<similar::DiffOp>| {
        let mut spans: Vec<(Mark, String)> = Vec::new();
        for op in &group {
            let (before, after) = (
                old_lines[op.old_range()].concat(),
                new_lines[op.new_range()].concat(),
            );
            for word in config.diff_words(&before, &after).iter_all_changes() {
                let mark = match word.tag() {
                    ChangeTag::Equal => Mark::Same,
                    ChangeTag::Delete => Mark::Removed,
                    ChangeTag::Insert => Mark::Added,
                };
                match spans.last_mut().filter(|(last, _)| *last == mark) {
                    Some((_, text)) => text.push_str(word.value()),
                    None => spans.push((mark, word.value().to_owned())),
                }
            }
        }
        Hunk {
            line: group.first().map_or(0, |op| op.new_range().start) + 1,
            spans,
        }
    };
    config
        .diff_slices(&old_lines, &new_lines)
        .grouped_ops(2)
        .into_iter()
        .map(hunk)
        .collect()
}
