//! Merges the body of a file. A block's text, its heading and its place under that heading each
//! merge on their own, so one side may move a block that the other rewords.
//!
//! 1. [`lineage`] finds which block of the base each block of a side was, and [`twins`] finds the
//!    blocks that both sides added. The result is [`Bodies`], where each block has its node.
//! 2. [`content`] decides what text each node becomes, if any.
//! 3. [`order`] puts each node under a heading, and the nodes in reading order.
//! 4. [`content`] drops the repeats that this order shows, and brings back the headings it needs.
//! 5. [`layout`] writes the blocks out, with the blank lines between them.

mod bodies;
mod content;
mod layout;
mod lineage;
mod order;
mod outline;
mod twins;

use super::versions::Versions;
use crate::memory::Document;
use bodies::Bodies;
use outline::Outline;

/// The merged body, as a document with no frontmatter.
pub fn merge(documents: &Versions<Document>) -> Document {
    let bodies = Bodies::new(documents);
    let mut contents = content::of_each_node(&bodies);
    let order = order::reading_order(&bodies, &contents);
    content::drop_repeats(&bodies, &order, &mut contents);
    content::restore_headings(&bodies, &order, &mut contents);
    let mut blocks = layout::lay_out(&bodies, &order, contents);

    // The blank lines at either end belong to the file, whichever block stands there.
    if let Some(first) = blocks.first_mut() {
        let gaps = documents.map(leading_gap);
        first.gap = gaps.agreed().unwrap_or(gaps.x.max(gaps.y)).to_owned();
    }
    let tails = documents.map(|document| &document.tail);
    Document {
        blocks,
        tail: tails.agreed().unwrap_or(tails.x).clone(),
        ..Document::default()
    }
}

fn leading_gap(document: &Document) -> &str {
    document.blocks.first().map_or("", |block| &block.gap)
}

/// For each block of `new`, the block of `old` that it was.
pub fn origins(old: &Document, new: &Document) -> Vec<Option<usize>> {
    lineage::align(&Outline::new(old), &Outline::new(new)).origin
}
