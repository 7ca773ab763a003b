//! Reads the disagreements that a merge recorded, and settles them.

use super::versions::Versions;
use crate::memory::comment::{self, DisagreementComment, Passage};
use crate::memory::frontmatter::Field;
use crate::memory::path::is_markdown;
use crate::memory::text::squeeze;
use crate::memory::{Blob, Block, Document, Tree, index};
use serde::Serialize;
use std::ops::Range;

/// How far below its comment the two versions of some prose are looked for, in lines.
const REACH: usize = 400;
/// Past this many comments in a file, live versions are not looked for, which keeps reading it
/// linear.
const MOST_LOCATED: usize = 100;
/// What may stand around a pointer's summary, in a list or in a table.
const AROUND_SUMMARY: [char; 6] = [' ', '—', '–', '-', ':', '|'];

/// Two versions of a pointer, a frontmatter key or some prose that nobody has chosen between.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Disagreement {
    pub path: String,
    /// The line of its comment, from 1.
    pub line: usize,
    /// The live or upper version, then the other. One that has since been changed or removed is
    /// empty.
    pub versions: [String; 2],
    #[serde(skip)]
    comment: DisagreementComment,
}

/// What to keep of a disagreement.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// The live or upper version.
    First,
    /// The hidden or lower version.
    Second,
    Both,
    /// This text in place of both. If it is empty, both are deleted.
    Edited(String),
}

/// The open disagreements of all files, by path and then by line.
pub fn in_tree(files: &Tree) -> Vec<Disagreement> {
    files
        .iter()
        .flat_map(|(path, blob)| in_file(path, blob))
        .collect()
}

/// The open disagreements of one file. Only Markdown has any.
pub fn in_file(path: &str, blob: &Blob) -> Vec<Disagreement> {
    if !is_markdown(path) {
        return Vec::new();
    }
    in_text(path, &blob.lossy())
}

fn in_text(path: &str, text: &str) -> Vec<Disagreement> {
    if !comment::may_be_in(text) {
        return Vec::new();
    }
    let document = Document::parse(text);
    let line_numbers = document.line_numbers();
    let lines: Vec<&str> = text.split_inclusive('\n').collect();

    let mut found = Vec::new();
    for (position, comment) in comment::all_in(&document) {
        let line = line_numbers[position];
        let versions = if found.len() < MOST_LOCATED {
            locate_versions(&comment, &document, &lines[line.min(lines.len())..])
        } else {
            [String::new(), trimmed_or_empty(comment.hidden())]
        };
        found.push(Disagreement {
            path: path.to_owned(),
            line,
            versions,
            comment,
        });
    }
    found
}

/// The two texts that a comment is about, as [`Disagreement::versions`] has them.
fn locate_versions(
    comment: &DisagreementComment,
    document: &Document,
    lines_below: &[&str],
) -> [String; 2] {
    let live = match comment {
        DisagreementComment::Entry(hidden) => {
            live_pointer(document, hidden).map(|at| document.blocks[at].text.as_str())
        }
        DisagreementComment::Field(hidden) => {
            live_field(document, hidden).map(|field| field.lines.as_str())
        }
        DisagreementComment::Prose(passages) => {
            let mut versions = [String::new(), String::new()];
            for (version, range) in versions.iter_mut().zip(find_prose(lines_below, passages)) {
                *version = lines_below[range].concat().trim().to_owned();
            }
            return versions;
        }
    };
    [trimmed_or_empty(live), trimmed_or_empty(comment.hidden())]
}

fn trimmed_or_empty(version: Option<&str>) -> String {
    version.map_or("", str::trim).to_owned()
}

/// The text of a hidden pointer as a block. `None` if it is blank.
fn as_block(text: &str) -> Option<Block> {
    let kind = Document::parse_body(text).blocks.first()?.kind;
    Some(Block::new(kind, text))
}

/// The position of the pointer that has the same target as the `hidden` one.
fn live_pointer(document: &Document, hidden: &str) -> Option<usize> {
    let target = as_block(hidden)?.link?.target();
    document.blocks.iter().position(|block| {
        let link = block.link.as_ref();
        link.is_some_and(|link| link.target() == target)
    })
}

/// The field that has the same key as the `hidden` one.
fn live_field<'a>(document: &'a Document, hidden: &str) -> Option<&'a Field> {
    document.front.field(&Field::parse(hidden)?.key)
}

/// Where in `lines` the versions of some prose stand, the upper one first. A version that has been
/// changed or removed is left out.
fn find_prose(lines: &[&str], passages: &[Passage; 2]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = passages
        .iter()
        .filter_map(|passage| find_passage(lines, passage))
        .collect();
    found.sort_by_key(|range| range.start);
    found
}

fn find_passage(lines: &[&str], passage: &Passage) -> Option<Range<usize>> {
    if passage.lines > REACH {
        return None;
    }
    for start in 0..REACH {
        let range = start..start + passage.lines;
        if Passage::of(&lines.get(range.clone())?.concat()) == *passage {
            return Some(range);
        }
    }
    None
}

/// Takes out of the base each disagreement that the sides settled in opposite ways, and returns
/// them.
///
/// Each side has deleted the version that the other kept, so a plain merge would lose both. Once
/// the base has neither, both are additions, and both stay.
pub(super) fn take_contested(texts: &mut Versions<String>) -> Vec<Disagreement> {
    if !comment::may_be_in(&texts.base) {
        return Vec::new();
    }
    let mut base = Blob::new(texts.base.as_str());
    let x = squeeze(&texts.x);
    let y = squeeze(&texts.y);
    // These are never shown, so they need no path.
    let mut contested = in_text("", &base.lossy());
    contested.retain(|found| found.is_settled_both_ways(&x, &y));

    let delete_both = Choice::Edited(String::new());
    for found in &contested {
        if let Some(settled) = found.settled_file(&base, &delete_both) {
            base = settled;
        }
    }
    texts.base = base.lossy().into_owned();
    contested
}

impl Disagreement {
    /// Whether each of two squeezed texts has just one version, and not the same one.
    fn is_settled_both_ways(&self, x: &str, y: &str) -> bool {
        let first = squeeze(&self.versions[0]);
        let second = squeeze(&self.versions[1]);
        let chose_first = |side: &str| side.contains(&first) && !side.contains(&second);
        let chose_second = |side: &str| side.contains(&second) && !side.contains(&first);
        if chose_first(x) {
            return chose_second(y);
        }
        chose_second(x) && chose_first(y)
    }

    /// Puts the comment of a contested disagreement back, above its first version in `document`.
    pub(super) fn record_again(&self, document: &mut Document) {
        // Two versions of a pointer or a key meet in the merge, which writes a new comment.
        if self.comment.hidden().is_some() {
            return;
        }
        let first = squeeze(&self.versions[0]);
        let second = squeeze(&self.versions[1]);
        let position = document.blocks.iter().position(|block| {
            let text = squeeze(&block.text);
            text.contains(&first) || text.contains(&second)
        });
        if let Some(position) = position {
            document.insert(position, &self.comment.to_block());
        }
    }

    /// Applies `choice` and drops the comment. Does nothing if the comment is no longer there.
    pub fn settle(&self, files: &mut Tree, choice: &Choice) {
        if let Some(file) = files.get_mut(self.path.as_str())
            && let Some(settled) = self.settled_file(file, choice)
        {
            *file = settled;
        }
    }

    /// The file with `choice` applied. `None` if it is not text, or does not have the comment.
    fn settled_file(&self, file: &Blob, choice: &Choice) -> Option<Blob> {
        let mut document = Document::editable(Some(file))?;
        let (position, _) = comment::all_in(&document).find(|(_, found)| *found == self.comment)?;
        let lines_above = document.line_numbers()[position] - 1;
        document.remove(|at, _| at == position);
        match &self.comment {
            DisagreementComment::Entry(hidden) => settle_pointer(&mut document, hidden, choice),
            DisagreementComment::Field(hidden) => settle_field(&mut document, hidden, choice),
            DisagreementComment::Prose(passages) => {
                settle_prose(&mut document, lines_above, passages, choice);
            }
        }
        Some(document.to_blob())
    }
}

/// The text that a choice brings into the live pointer or field. `None` if that stays as it is.
fn incoming_text<'a>(choice: &'a Choice, hidden: &'a str) -> Option<&'a str> {
    match choice {
        Choice::First => None,
        Choice::Second | Choice::Both => Some(hidden),
        Choice::Edited(text) => Some(text.trim()),
    }
}

fn settle_pointer(document: &mut Document, hidden: &str, choice: &Choice) {
    let Some(incoming) = incoming_text(choice, hidden) else {
        return;
    };
    let Some(position) = live_pointer(document, hidden) else {
        index::append(document, incoming.to_owned());
        return;
    };
    if incoming.is_empty() {
        document.remove(|at, _| at == position);
        return;
    }
    let live = &document.blocks[position];
    let line = if *choice == Choice::Both {
        join_pointers(&live.text, hidden)
    } else {
        let indent = &live.text[..live.text.len() - live.text.trim_start().len()];
        format!("{indent}{incoming}")
    };
    document.blocks[position] = Block {
        gap: live.gap.clone(),
        ..Block::new(live.kind, line + document.line_end())
    };
}

/// Keeps both versions of a pointer in one line, since a target has only one live line.
///
/// `- [Deploy](d.md) — by hand` and `- [Ship](d.md) — ask` give
/// `- [Deploy](d.md) — by hand; Ship: ask`.
fn join_pointers(live: &str, hidden: &str) -> String {
    let block = as_block(hidden).expect("the live pointer was found by this one's target");
    let link = block
        .link
        .as_ref()
        .expect("a block with a target has a link");
    let title = block.title();
    let summary = hidden[link.whole.end..].trim_matches(AROUND_SUMMARY);
    let mut missing = vec![title.as_str(), summary];
    missing.retain(|part| !live.contains(part));

    // In a table, the new words go inside the last cell.
    let line = live.trim_end();
    let words = line.trim_end_matches([' ', '|']);
    let row_end = &line[words.len()..];
    format!("{words}; {}{row_end}", missing.join(": "))
}

/// Keeping both versions of a field joins their values: `type: user; project`.
fn settle_field(document: &mut Document, hidden: &str, choice: &Choice) {
    if matches!(choice, Choice::Edited(text) if text.is_empty()) {
        let key = Field::parse(hidden).map(|field| field.key);
        document
            .front
            .retain(|field| Some(&field.key) != key.as_ref());
        return;
    }
    let Some(mut field) = incoming_text(choice, hidden).and_then(Field::parse) else {
        return;
    };
    if *choice == Choice::Both
        && let Some(live) = live_field(document, hidden)
    {
        let both = format!("{}; {}", live.value(), field.value());
        field = Field::new(&field.key, &both);
    }
    field.lines = with_line_ends(&field.lines, document.line_end());
    document.front.set(&field);
}

/// Settles prose whose comment stood below `lines_above` lines. If a version has since been
/// changed, the text stays as it is.
fn settle_prose(
    document: &mut Document,
    lines_above: usize,
    passages: &[Passage; 2],
    choice: &Choice,
) {
    let text = document.to_string();
    let mut above: Vec<&str> = text.split_inclusive('\n').collect();
    let mut lines = above.split_off(lines_above.min(above.len()));
    let found = find_prose(&lines, passages);
    let [upper, lower] = &found[..] else {
        return;
    };

    // If only blank lines part the versions, those go with the version that goes.
    let mut upper_to_drop = upper.clone();
    let mut lower_to_drop = lower.clone();
    if let Some(between) = lines.get(upper.end..lower.start)
        && between.concat().trim().is_empty()
    {
        upper_to_drop.end = lower.start;
        lower_to_drop.start = upper.end;
    }

    let edited;
    match choice {
        Choice::Both => {}
        Choice::First => {
            lines.drain(lower_to_drop);
        }
        Choice::Second => {
            lines.drain(upper_to_drop);
        }
        Choice::Edited(text) => {
            edited = with_line_ends(text.trim_end(), document.line_end());
            // The versions can overlap, and the upper one's lines must still be there to replace.
            lines.drain(lower_to_drop.start.max(upper.end)..lower_to_drop.end.max(upper.end));
            lines.splice(upper.clone(), [edited.as_str()]);
        }
    }
    *document = Document::parse(&(above.concat() + &lines.concat()));
}

/// `text` with `line_end` after each line.
fn with_line_ends(text: &str, line_end: &str) -> String {
    text.lines().flat_map(|line| [line, line_end]).collect()
}
