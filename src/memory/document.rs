//! A Markdown file as frontmatter and blocks. Printing it gives back the bytes that were parsed.

use super::pointer::{self, Link};
use super::text::squeeze;
use super::{Blob, Frontmatter, scan};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockKind {
    Heading(u8),
    Item,
    Row,
    Paragraph,
    Code,
    Rule,
    Comment,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The blank lines before it.
    pub gap: String,
    pub text: String,
    pub kind: BlockKind,
    /// Set if the block is a pointer line.
    pub link: Option<Link>,
}

impl Block {
    pub fn new(kind: BlockKind, text: impl Into<String>) -> Block {
        let text = text.into();
        let first_line = text.split('\n').next().unwrap_or_default();
        let link = matches!(kind, BlockKind::Item | BlockKind::Row)
            .then(|| pointer::pointer_in(first_line))
            .flatten();
        Block {
            gap: String::new(),
            text,
            kind,
            link,
        }
    }

    /// What the block says, whatever its spacing, bullet or number.
    pub fn key(&self) -> String {
        match self.kind {
            BlockKind::Code => self
                .text
                .lines()
                .map(str::trim_end)
                .collect::<Vec<_>>()
                .join("\n"),
            BlockKind::Item => format!(
                "- {}",
                squeeze(&self.text[pointer::marker_len(&self.text).unwrap_or(0)..])
            ),
            _ => squeeze(&self.text),
        }
    }

    pub fn level(&self) -> Option<u8> {
        match self.kind {
            BlockKind::Heading(level) => Some(level),
            _ => None,
        }
    }

    /// A heading's words, a pointer's link text, or else the first line.
    pub fn title(&self) -> String {
        let line = self.text.lines().next().unwrap_or_default();
        squeeze(match &self.link {
            Some(link) => &self.text[link.title.clone()],
            None => line[pointer::marker_len(line).unwrap_or(0)..].trim_matches(['#', ' ']),
        })
    }

    /// The file that a pointer line names.
    pub fn path(&self) -> Option<&str> {
        self.link.as_ref().map(|link| link.path.as_str())
    }

    pub fn is_nested(&self) -> bool {
        self.kind == BlockKind::Item && self.text.starts_with([' ', '\t'])
    }

    /// The blank line that must stand between `self` and `next` for both to stay what they are.
    pub fn needs_gap_before(&self, next: &Block) -> bool {
        let is_list =
            self.kind == next.kind && matches!(self.kind, BlockKind::Item | BlockKind::Row);
        !is_list && self.kind != BlockKind::Comment && next.kind != BlockKind::Comment
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub bom: bool,
    pub front: Frontmatter,
    pub blocks: Vec<Block>,
    /// The blank lines after the last block.
    pub tail: String,
}

impl Document {
    pub fn parse(source: &str) -> Document {
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let (front, body) = Frontmatter::split(text);
        Document {
            bom: text.len() < source.len(),
            front,
            ..Document::parse_body(body)
        }
    }

    pub fn parse_body(body: &str) -> Document {
        let lines: Vec<&str> = body.split_inclusive('\n').collect();
        let mut pieces: Vec<(String, BlockKind, String)> = Vec::new();
        let mut gap = String::new();
        for (line, start) in lines.iter().zip(scan::block_starts(body, &lines)) {
            match (start, pieces.last_mut()) {
                _ if line.trim().is_empty() => gap.push_str(line),
                (None, Some((_, _, text))) => text.extend([&std::mem::take(&mut gap), *line]),
                _ => pieces.push((
                    std::mem::take(&mut gap),
                    start.unwrap_or(BlockKind::Paragraph),
                    line.to_string(),
                )),
            }
        }
        let blocks = pieces
            .into_iter()
            .map(|(gap, kind, text)| Block {
                gap,
                ..Block::new(kind, text)
            })
            .collect();
        Document {
            blocks,
            tail: gap,
            ..Document::default()
        }
    }

    /// A document to edit and write back. `None` if the file is not text.
    pub fn editable(file: Option<&Blob>) -> Option<Document> {
        let Some(blob) = file else {
            return Some(Document::default());
        };
        Some(Document {
            bom: blob.has_bom(),
            ..Document::parse(&blob.text()?)
        })
    }

    /// A document to look at. A missing file is an empty one.
    pub fn view(file: Option<&Blob>) -> Document {
        file.map(|blob| Document::parse(&blob.lossy()))
            .unwrap_or_default()
    }

    pub fn to_blob(&self) -> Blob {
        Blob::new(self.to_string())
    }

    pub fn line_end(&self) -> &'static str {
        if self
            .blocks
            .first()
            .is_some_and(|block| block.text.ends_with("\r\n"))
        {
            "\r\n"
        } else {
            "\n"
        }
    }

    pub fn pointers(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| block.link.is_some())
    }

    /// The line on which each block starts, from 1.
    pub fn line_numbers(&self) -> Vec<usize> {
        let breaks = |text: &str| text.matches('\n').count();
        let mut next = 1 + breaks(&self.front.to_string());
        let start = |block: &Block| {
            let line = next + breaks(&block.gap);
            next = line + breaks(&block.text);
            line
        };
        self.blocks.iter().map(start).collect()
    }

    /// Inserts a block, with the blank lines and line ends that its neighbours call for.
    pub fn insert(&mut self, position: usize, block: &Block) {
        let end = self.line_end();
        let text: String = block.text.lines().flat_map(|line| [line, end]).collect();
        let mut block = Block::new(block.kind, text);
        let next_joins = self
            .blocks
            .get(position)
            .is_some_and(|next| !block.needs_gap_before(next));
        let previous = position
            .checked_sub(1)
            .map(|previous| &self.blocks[previous]);
        let follows_other_kind = previous.is_some_and(|previous| previous.needs_gap_before(&block));
        if next_joins
            && (follows_other_kind || previous.is_none() || block.kind == BlockKind::Comment)
        {
            block.gap = std::mem::take(&mut self.blocks[position].gap);
        } else if follows_other_kind {
            block.gap = end.to_owned();
        }
        if let Some(next) = self
            .blocks
            .get_mut(position)
            .filter(|next| !next_joins && next.gap.is_empty())
        {
            next.gap = end.to_owned();
        }
        self.blocks.insert(position, block);
    }

    /// Takes blocks out, and leaves their neighbours as far apart as they were from them.
    pub fn remove(&mut self, mut unwanted: impl FnMut(usize, &Block) -> bool) {
        let mut freed: Option<String> = None;
        for (position, mut block) in std::mem::take(&mut self.blocks).into_iter().enumerate() {
            let is_unwanted = unwanted(position, &block);
            if let Some(gap) = freed
                .take()
                .filter(|gap| self.blocks.is_empty() || gap.len() > block.gap.len())
            {
                block.gap = gap;
            }
            match is_unwanted {
                true => freed = Some(block.gap),
                false => self.blocks.push(block),
            }
        }
    }

    /// What the file says. A restamp or a change of whitespace leaves this as it was.
    pub fn essence(&self) -> (Vec<(String, String)>, String) {
        let keys: Vec<String> = self.blocks.iter().map(Block::key).collect();
        (self.front.essence(), keys.join(" "))
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let front = self.front.to_string();
        write!(f, "{}{front}", if self.bom { "\u{feff}" } else { "" })?;
        let mut previous = &front;
        for block in &self.blocks {
            if !previous.is_empty() && !previous.ends_with('\n') {
                f.write_str(self.line_end())?;
            }
            f.write_str(&block.gap)?;
            f.write_str(&block.text)?;
            previous = &block.text;
        }
        f.write_str(&self.tail)
    }
}

/// Whether two versions of a file say the same.
pub fn same_in_essence(a: Option<&Blob>, b: Option<&Blob>) -> bool {
    let essence = |blob: &Blob| Some(Document::parse(&blob.text()?).essence());
    match (a, b) {
        (Some(a), Some(b)) if a != b => essence(a).is_some_and(|said| Some(said) == essence(b)),
        _ => a == b,
    }
}
