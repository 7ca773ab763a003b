//! Disagreements, as they are stored in a file: top-level comments, which the client does not load.

use super::text::{short_hash, squeeze};
use super::{Block, Document, Kind};

const OPEN: &str = "<!-- git-mem ";
const ENTRY: &str = "other version of this entry: ";
const FIELD: &str = "other value of this key: ";
const PROSE: &str = "two versions follow; keep the right one: ";

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// The version of a pointer line that is not live.
    Entry(String),
    /// The version of a frontmatter key that is not live.
    Field(String),
    /// Two versions that are both live, just below.
    Prose([Mark; 2]),
}

/// Names some lines without quoting them, so that deleting the lines deletes their text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    hash: String,
    pub lines: usize,
}

impl Mark {
    pub fn of(text: &str) -> Mark {
        Mark {
            hash: short_hash(squeeze(text)),
            lines: text.trim().lines().count(),
        }
    }

    fn parse(text: &str) -> Option<Mark> {
        let (hash, lines) = text.split_once('/')?;
        Some(Mark {
            hash: hash.to_owned(),
            lines: lines.parse().ok().filter(|lines| *lines > 0)?,
        })
    }
}

impl Note {
    pub fn prose(a: &str, b: &str) -> Note {
        let mut marks = [Mark::of(a), Mark::of(b)];
        marks.sort();
        Note::Prose(marks)
    }

    pub fn of(block: &Block) -> Option<Note> {
        let inner = block.text.trim().strip_prefix(OPEN)?.strip_suffix(" -->")?;
        let held = |label| {
            Some(
                inner
                    .strip_prefix(label)?
                    .replace("--&gt;", "-->")
                    .replace("--&amp;", "--&"),
            )
        };
        held(ENTRY)
            .map(Note::Entry)
            .or_else(|| held(FIELD).map(Note::Field))
            .or_else(|| {
                let (a, b) = inner.strip_prefix(PROSE)?.split_once(' ')?;
                Some(Note::Prose([Mark::parse(a)?, Mark::parse(b)?]))
            })
    }

    /// The text that exists only inside the comment.
    pub fn hidden(&self) -> Option<&str> {
        match self {
            Note::Entry(text) | Note::Field(text) => Some(text),
            Note::Prose(_) => None,
        }
    }

    pub fn to_block(&self) -> Block {
        let escape = |text: &str| {
            text.trim()
                .replace("--&", "--&amp;")
                .replace("-->", "--&gt;")
        };
        let inner = match self {
            Note::Entry(text) => format!("{ENTRY}{}", escape(text)),
            Note::Field(text) => format!("{FIELD}{}", escape(text)),
            Note::Prose([a, b]) => format!("{PROSE}{}/{} {}/{}", a.hash, a.lines, b.hash, b.lines),
        };
        Block::new(Kind::Comment, format!("{OPEN}{inner} -->\n"))
    }
}

pub fn notes(document: &Document) -> impl Iterator<Item = (usize, Note)> {
    document
        .blocks
        .iter()
        .enumerate()
        .filter_map(|(position, block)| Some((position, Note::of(block)?)))
}

/// A quick test that spares most files a parse.
pub fn may_hold_notes(text: &str) -> bool {
    text.contains(OPEN)
}
