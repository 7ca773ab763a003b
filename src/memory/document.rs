//! A Markdown file as frontmatter and blocks. Printing it gives back the bytes that were parsed.

use super::Blob;
use super::block::{Block, BlockKind};
use super::frontmatter::Frontmatter;
use super::scan;
use std::{fmt, mem};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A parsed Markdown file. The fields are in the order of the text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// Whether the file starts with a byte order mark.
    pub bom: bool,
    pub front: Frontmatter,
    pub blocks: Vec<Block>,
    /// The blank lines after the last block.
    pub tail: String,
}

impl Document {
    /// Parses a whole file. Any text is a document.
    pub fn parse(source: &str) -> Document {
        let text = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
        let (front, body) = Frontmatter::split(text);
        Document {
            bom: source.starts_with(BYTE_ORDER_MARK),
            front,
            ..Document::parse_body(body)
        }
    }

    /// Parses text as blocks alone, even if it starts like frontmatter.
    pub fn parse_body(body: &str) -> Document {
        let lines: Vec<&str> = body.split_inclusive('\n').collect();
        let starts = scan::block_starts(body, &lines);

        let mut blocks: Vec<Block> = Vec::new();
        let mut gap = String::new();
        for (line, start) in lines.into_iter().zip(starts) {
            if line.trim().is_empty() {
                gap.push_str(line);
            } else if start.is_none()
                && let Some(block) = blocks.last_mut()
            {
                // The block goes on, so the blank lines were inside it.
                block.text.push_str(&gap);
                block.text.push_str(line);
                gap.clear();
            } else {
                let mut block = Block::new(start.unwrap_or(BlockKind::Paragraph), line);
                block.gap = mem::take(&mut gap);
                blocks.push(block);
            }
        }
        Document {
            blocks,
            tail: gap,
            ..Document::default()
        }
    }

    /// A document to edit and write back. A missing file is an empty one.
    /// `None` if the file is not text.
    pub fn editable(file: Option<&Blob>) -> Option<Document> {
        let Some(blob) = file else {
            return Some(Document::default());
        };
        let mut document = Document::parse(&blob.text()?);
        // Decoding the blob took the mark off.
        document.bom = blob.has_bom();
        Some(document)
    }

    /// A document to look at. A missing file is an empty one.
    pub fn view(file: Option<&Blob>) -> Document {
        match file {
            Some(blob) => Document::parse(&blob.lossy()),
            None => Document::default(),
        }
    }

    pub fn to_blob(&self) -> Blob {
        Blob::new(self.to_string())
    }

    /// The line end that new lines get: the one that the first block has.
    pub fn line_end(&self) -> &'static str {
        match self.blocks.first() {
            Some(block) if block.text.ends_with("\r\n") => "\r\n",
            _ => "\n",
        }
    }

    /// The pointer lines, each with its position among the blocks.
    pub fn pointers(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| block.link.is_some())
    }

    /// The line on which each block starts, from 1.
    pub fn line_numbers(&self) -> Vec<usize> {
        let mut numbers = Vec::with_capacity(self.blocks.len());
        let mut line = 1 + line_breaks(&self.front.to_string());
        for block in &self.blocks {
            line += line_breaks(&block.gap);
            numbers.push(line);
            line += line_breaks(&block.text);
        }
        numbers
    }

    /// Inserts a block, with the blank lines and line ends that its neighbours call for.
    pub fn insert(&mut self, position: usize, block: &Block) {
        let line_end = self.line_end();
        let mut block = Block::new(block.kind, with_line_ends(&block.text, line_end));

        let previous = self.blocks[..position].last();
        let is_first = previous.is_none();
        let needs_gap = previous.is_some_and(|previous| previous.needs_gap_before(&block));
        if needs_gap {
            block.gap = line_end.to_owned();
        }

        if let Some(next) = self.blocks.get_mut(position) {
            if block.needs_gap_before(next) {
                if next.gap.is_empty() {
                    next.gap = line_end.to_owned();
                }
            } else if is_first || needs_gap || block.kind == BlockKind::Comment {
                // The new block opens the list that `next` is in, or is a comment on `next`.
                // So the blank lines go above both.
                block.gap = mem::take(&mut next.gap);
            }
        }
        self.blocks.insert(position, block);
    }

    /// Takes out the blocks that `unwanted` picks, given each one's position.
    ///
    /// The block after a removed one gets the wider of their two gaps, so that it does not run into
    /// the block before. If it becomes the first block, it gets the first block's gap.
    pub fn remove(&mut self, mut unwanted: impl FnMut(usize, &Block) -> bool) {
        let mut removed_gap: Option<String> = None;
        for (position, mut block) in mem::take(&mut self.blocks).into_iter().enumerate() {
            let is_unwanted = unwanted(position, &block);
            if let Some(gap) = removed_gap.take()
                && (self.blocks.is_empty() || gap.len() > block.gap.len())
            {
                block.gap = gap;
            }
            if is_unwanted {
                removed_gap = Some(block.gap);
            } else {
                self.blocks.push(block);
            }
        }
    }

    /// What the body says, whatever its spacing and bullets.
    fn body_essence(&self) -> String {
        let keys: Vec<String> = self.blocks.iter().map(Block::key).collect();
        keys.join(" ")
    }
}

impl fmt::Display for Document {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.bom {
            out.write_str(BYTE_ORDER_MARK)?;
        }
        let front = self.front.to_string();
        out.write_str(&front)?;

        let mut previous = &front;
        for block in &self.blocks {
            // A file's last line may have no line end, and an edit may have put a block after it.
            if !previous.is_empty() && !previous.ends_with('\n') {
                out.write_str(self.line_end())?;
            }
            out.write_str(&block.gap)?;
            out.write_str(&block.text)?;
            previous = &block.text;
        }
        out.write_str(&self.tail)
    }
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// The text with every line, the last one too, ended by `line_end`.
fn with_line_ends(text: &str, line_end: &str) -> String {
    text.lines().flat_map(|line| [line, line_end]).collect()
}

/// Whether two versions of a file say the same. A new time stamp or a change of whitespace makes no
/// difference. Files that are not text must have the same bytes.
pub fn same_in_essence(left: Option<&Blob>, right: Option<&Blob>) -> bool {
    if left == right {
        return true;
    }
    let (Some(left), Some(right)) = (left, right) else {
        return false;
    };
    let Some(left) = parse_if_text(left) else {
        return false;
    };
    let Some(right) = parse_if_text(right) else {
        return false;
    };
    left.front.essence() == right.front.essence() && left.body_essence() == right.body_essence()
}

fn parse_if_text(blob: &Blob) -> Option<Document> {
    Some(Document::parse(&blob.text()?))
}
