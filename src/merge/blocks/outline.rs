//! One version of a body, with what the merge needs to know of each block.

use crate::memory::{Block, Document};

/// The blocks of one version. All three lists are indexed by a block's position.
pub struct Outline<'a> {
    pub blocks: &'a [Block],
    /// The [`Block::key`] of each block.
    pub keys: Vec<String>,
    /// For each block, the position of the heading that it is under.
    pub headings: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    pub fn new(document: &'a Document) -> Outline<'a> {
        let blocks = &document.blocks[..];
        Outline {
            blocks,
            keys: blocks.iter().map(Block::key).collect(),
            headings: headings_above(blocks),
        }
    }

    /// What a block points to. `None` if it is not a pointer.
    pub fn target(&self, position: usize) -> Option<String> {
        Some(self.blocks[position].link.as_ref()?.target())
    }
}

/// For each block, the nearest heading above it. For a heading, that is the nearest of a higher
/// rank: `## B` is under `# Title`, and not under the `## A` before it.
fn headings_above(blocks: &[Block]) -> Vec<Option<usize>> {
    let mut open_headings: Vec<usize> = Vec::new();
    let mut headings = Vec::new();
    for (position, block) in blocks.iter().enumerate() {
        let Some(level) = block.level() else {
            headings.push(open_headings.last().copied());
            continue;
        };
        open_headings.retain(|above| blocks[*above].level() < Some(level));
        headings.push(open_headings.last().copied());
        open_headings.push(position);
    }
    headings
}
