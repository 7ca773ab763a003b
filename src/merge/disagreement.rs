//! Reads the disagreements that a merge recorded, and settles them.

use crate::memory::comment::{self, DisagreementComment, Passage};
use crate::memory::frontmatter::Field;
use crate::memory::text::squeeze;
use crate::memory::tree::is_markdown;
use crate::memory::{Blob, Block, Document, Tree, index};
use serde::Serialize;
use std::ops::Range;

/// How far below its note the two versions of some prose are looked for, in lines.
const REACH: usize = 400;
/// Past this many notes in a file, live versions are not looked for, which keeps reading it linear.
const MOST_LOCATED: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Disagreement {
    pub path: String,
    pub line: usize,
    /// The live or upper version, then the other. One that has since been changed or removed is empty.
    pub versions: [String; 2],
    #[serde(skip)]
    note: DisagreementComment,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    First,
    Second,
    Both,
    Edited(String),
}

pub fn in_tree(files: &Tree) -> Vec<Disagreement> {
    files
        .iter()
        .flat_map(|(path, blob)| in_file(path, blob))
        .collect()
}

pub fn in_file(path: &str, blob: &Blob) -> Vec<Disagreement> {
    let Some(text) = is_markdown(path)
        .then(|| blob.lossy())
        .filter(|text| comment::may_be_in(text))
    else {
        return Vec::new();
    };
    let document = Document::parse(&text);
    let (numbers, lines) = (
        document.line_numbers(),
        text.split_inclusive('\n').collect::<Vec<_>>(),
    );
    let read = |(nth, (position, note)): (usize, (usize, DisagreementComment))| {
        let versions = match &note {
            note if nth >= MOST_LOCATED => [None, note.hidden().map(str::to_owned)],
            DisagreementComment::Entry(other) => [
                live_pointer(&document, other).map(|at| document.blocks[at].text.clone()),
                Some(other.clone()),
            ],
            DisagreementComment::Field(other) => [
                live_field(&document, other).map(|field| field.lines.clone()),
                Some(other.clone()),
            ],
            DisagreementComment::Prose(marks) => find_prose(&lines, numbers[position], marks)
                .map(|range| Some(lines[range?].concat())),
        };
        let versions = versions.map(|version| version.unwrap_or_default().trim().to_owned());
        Disagreement {
            path: path.to_owned(),
            line: numbers[position],
            versions,
            note,
        }
    };
    comment::all_in(&document).enumerate().map(read).collect()
}

fn as_block(text: &str) -> Option<Block> {
    Document::parse_body(text)
        .blocks
        .into_iter()
        .next()
        .map(|first| Block::new(first.kind, text))
}

fn live_pointer(document: &Document, other: &str) -> Option<usize> {
    let target = as_block(other)?.link?.target();
    document
        .pointers()
        .find(|(_, block)| {
            block
                .link
                .as_ref()
                .is_some_and(|link| link.target() == target)
        })
        .map(|(at, _)| at)
}

fn live_field<'a>(document: &'a Document, other: &str) -> Option<&'a Field> {
    document.front.field(&Field::parse(other)?.key)
}

/// The lines of the two versions, the upper one first.
fn find_prose(lines: &[&str], below: usize, marks: &[Passage; 2]) -> [Option<Range<usize>>; 2] {
    let find = |mark: &Passage| {
        let mut windows = (below..lines.len().min(below + REACH))
            .map(|start| start..start.saturating_add(mark.lines));
        windows.find(|window| {
            window.len() <= REACH
                && lines
                    .get(window.clone())
                    .is_some_and(|lines| Passage::of(&lines.concat()) == *mark)
        })
    };
    let mut found = marks.each_ref().map(find);
    found.sort_by_key(|range| range.as_ref().map_or(usize::MAX, |range| range.start));
    found
}

/// Where the two sides settled a disagreement in opposite ways, each has deleted the other's version.
/// Taking both out of the base makes them additions again, so that both stay.
pub(super) fn without_contested(base: &str, sides: [&str; 2]) -> (String, Vec<Disagreement>) {
    const PATH: &str = "base.md";
    if !comment::may_be_in(base) {
        return (base.to_owned(), Vec::new());
    }
    let mut files = Tree::from([(PATH.to_owned(), Blob::new(base))]);
    let (sides, mut contested) = (sides.map(squeeze), in_tree(&files));
    contested.retain(|found| {
        let kept = sides.each_ref().map(|side| {
            found
                .versions
                .each_ref()
                .map(|version| side.contains(&squeeze(version)))
        });
        kept == [[true, false], [false, true]] || kept == [[false, true], [true, false]]
    });
    contested
        .iter()
        .for_each(|found| found.settle(&mut files, &Choice::Edited(String::new())));
    (files[PATH].lossy().into_owned(), contested)
}

impl Disagreement {
    pub(super) fn record_again(&self, document: &mut Document) {
        let has_version = |block: &Block| {
            self.versions
                .iter()
                .any(|version| squeeze(&block.text).contains(&squeeze(version)))
        };
        if let Some(position) = document
            .blocks
            .iter()
            .position(has_version)
            .filter(|_| self.note.hidden().is_none())
        {
            document.insert(position, &self.note.to_block());
        }
    }

    /// Applies `choice` and drops the note. Does nothing if the note is no longer there.
    pub fn settle(&self, files: &mut Tree, choice: &Choice) {
        let Some(mut document) = Document::editable(files.get(&self.path)) else {
            return;
        };
        let Some((position, _)) = comment::all_in(&document).find(|(_, note)| *note == self.note)
        else {
            return;
        };
        let below = document.line_numbers()[position] - 1;
        document.remove(|at, _| at == position);
        let end = document.line_end();
        let wanted = |other: &str| match choice {
            Choice::First => None,
            Choice::Edited(text) => Some(text.trim().to_owned()),
            Choice::Second | Choice::Both => Some(other.to_owned()),
        };
        match &self.note {
            DisagreementComment::Entry(other) => {
                if let Some(text) = wanted(other) {
                    settle_pointer(&mut document, other, &text, *choice == Choice::Both);
                }
            }
            DisagreementComment::Field(other) => {
                if *choice == Choice::Edited(String::new()) {
                    document.front.retain(|field| {
                        Field::parse(other).is_none_or(|other| other.key != field.key)
                    });
                } else if let Some(mut field) = wanted(other).as_deref().and_then(Field::parse) {
                    if let Some(live) =
                        live_field(&document, other).filter(|_| *choice == Choice::Both)
                    {
                        field =
                            Field::new(&field.key, &format!("{}; {}", live.value(), field.value()));
                    }
                    field.lines = field.lines.lines().flat_map(|line| [line, end]).collect();
                    document.front.set(&field);
                }
            }
            DisagreementComment::Prose(marks) => {
                document = Document::parse(&settle_prose(
                    &document.to_string(),
                    below,
                    marks,
                    choice,
                    end,
                ))
            }
        }
        files.insert(self.path.clone(), document.to_blob());
    }
}

/// Keeping both joins the hooks, since a target has one live line.
fn settle_pointer(document: &mut Document, other: &str, text: &str, keeps_both: bool) {
    let Some(position) = live_pointer(document, other) else {
        return index::append(document, text.to_owned());
    };
    let live = document.blocks[position].clone();
    let indent = &live.text[..live.text.len() - live.text.trim_start().len()];
    let text = match as_block(other)
        .and_then(|block| Some((block.title(), block.link?)))
        .filter(|_| keeps_both)
    {
        Some((title, link)) => {
            let hook = other[link.whole.end..].trim_matches([' ', '—', '–', '-', ':', '|']);
            let extra: Vec<&str> = [title.as_str(), hook]
                .into_iter()
                .filter(|part| !live.text.contains(part))
                .collect();
            let own = live.text.trim_end().trim_end_matches([' ', '|']);
            format!(
                "{own}; {}{}",
                extra.join(": "),
                &live.text.trim_end()[own.len()..]
            )
        }
        None if text.is_empty() => return document.remove(|at, _| at == position),
        None => format!("{indent}{text}"),
    };
    document.blocks[position] = Block {
        gap: live.gap.clone(),
        ..Block::new(live.kind, text + document.line_end())
    };
}

fn settle_prose(
    text: &str,
    below: usize,
    marks: &[Passage; 2],
    choice: &Choice,
    end: &str,
) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let [Some(upper), Some(lower)] = find_prose(&lines, below, marks) else {
        return text.to_owned();
    };
    let are_neighbours = lines
        .get(upper.end..lower.start)
        .is_some_and(|between| between.concat().trim().is_empty());
    let (with_upper, with_lower) = if are_neighbours {
        (upper.start..lower.start, upper.end..lower.end)
    } else {
        (upper.clone(), lower)
    };
    let edited: String;
    match choice {
        Choice::Both => {}
        Choice::First => drop(lines.drain(with_lower)),
        Choice::Second => drop(lines.drain(with_upper)),
        Choice::Edited(text) => {
            edited = text
                .trim_end()
                .lines()
                .flat_map(|line| [line, end])
                .collect();
            lines.drain(with_lower.start.max(upper.end)..with_lower.end.max(upper.end));
            lines.splice(upper, [edited.as_str()]);
        }
    }
    lines.concat()
}
