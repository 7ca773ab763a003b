//! Disagreements, as they are stored in a file: top-level comments, which the client does not load.

use super::text::{short_hash, squeeze};
use super::{Block, BlockKind, Document};

const OPEN: &str = "<!-- git-mem ";
const ENTRY: &str = "other version of this entry: ";
const FIELD: &str = "other value of this key: ";
const PROSE: &str = "two versions follow; keep the right one: ";

#[derive(Clone, Debug, PartialEq)]
pub enum DisagreementComment {
    /// The version of a pointer line that is not live.
    Entry(String),
    /// The version of a frontmatter key that is not live.
    Field(String),
    /// Two versions that are both live, just below.
    Prose([Passage; 2]),
}

/// Names some lines without quoting them, so that deleting the lines deletes their text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Passage {
    hash: String,
    pub lines: usize,
}

impl Passage {
    pub fn of(text: &str) -> Passage {
        Passage {
            hash: short_hash(squeeze(text)),
            lines: text.trim().lines().count(),
        }
    }

    fn parse(text: &str) -> Option<Passage> {
        let (hash, lines) = text.split_once('/')?;
        Some(Passage {
            hash: hash.to_owned(),
            lines: lines.parse().ok().filter(|lines| *lines > 0)?,
        })
    }
}

impl DisagreementComment {
    pub fn prose(a: &str, b: &str) -> DisagreementComment {
        let mut marks = [Passage::of(a), Passage::of(b)];
        marks.sort();
        DisagreementComment::Prose(marks)
    }

    pub fn of(block: &Block) -> Option<DisagreementComment> {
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
            .map(DisagreementComment::Entry)
            .or_else(|| held(FIELD).map(DisagreementComment::Field))
            .or_else(|| {
                let (a, b) = inner.strip_prefix(PROSE)?.split_once(' ')?;
                Some(DisagreementComment::Prose([
                    Passage::parse(a)?,
                    Passage::parse(b)?,
                ]))
            })
    }

    /// The text that exists only inside the comment.
    pub fn hidden(&self) -> Option<&str> {
        match self {
            DisagreementComment::Entry(text) | DisagreementComment::Field(text) => Some(text),
            DisagreementComment::Prose(_) => None,
        }
    }

    pub fn to_block(&self) -> Block {
        let escape = |text: &str| {
            text.trim()
                .replace("--&", "--&amp;")
                .replace("-->", "--&gt;")
        };
        let inner = match self {
            DisagreementComment::Entry(text) => format!("{ENTRY}{}", escape(text)),
            DisagreementComment::Field(text) => format!("{FIELD}{}", escape(text)),
            DisagreementComment::Prose([a, b]) => {
                format!("{PROSE}{}/{} {}/{}", a.hash, a.lines, b.hash, b.lines)
            }
        };
        Block::new(BlockKind::Comment, format!("{OPEN}{inner} -->\n"))
    }
}

pub fn all_in(document: &Document) -> impl Iterator<Item = (usize, DisagreementComment)> {
    document
        .blocks
        .iter()
        .enumerate()
        .filter_map(|(position, block)| Some((position, DisagreementComment::of(block)?)))
}

/// A quick test that spares most files a parse.
pub fn may_be_in(text: &str) -> bool {
    text.contains(OPEN)
}
