//! Writes the merged nodes out as blocks, and chooses the gap of blank lines above each.

use super::bodies::Bodies;
use super::order::PlacedNode;
use crate::memory::{Block, BlockKind};
use crate::merge::nodes::Node;
use crate::merge::versions::{Role, Versions, three_way_optional_base};
use std::mem::take;

/// The blocks of all nodes in order. `contents` is indexed by node.
pub fn lay_out(bodies: &Bodies, order: &[PlacedNode], mut contents: Vec<Vec<Block>>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut previous = None;
    for &PlacedNode { node, .. } in order {
        let mut content = take(&mut contents[node]);
        let Some(first) = content.first_mut() else {
            continue;
        };
        first.gap = match previous {
            Some(above) => gap_between(bodies, above, node).to_owned(),
            None => String::new(),
        };
        previous = Some(node);

        // Content of several blocks starts with a comment.
        if content.get(1).is_some_and(Block::is_nested) {
            let comment = content.remove(0);
            content[0].gap = comment.gap.clone();
            insert_above_outer_item(&mut blocks, comment);
        }
        blocks.extend(content);
    }
    // The last block of a version may lack its line end, and may not be the last here.
    for block in &mut blocks {
        if !block.text.ends_with('\n') {
            block.text.push('\n');
        }
    }
    blocks
}

/// Places the comment for a nested item. The client would load a comment that is inside a list
/// item, so it goes above the top-level item that `blocks` ends in, and takes over its gap.
fn insert_above_outer_item(blocks: &mut Vec<Block>, mut comment: Block) {
    let outer = blocks.iter().rposition(|block| !block.is_nested());
    let position = outer.unwrap_or(0);
    comment.gap = match blocks.get_mut(position) {
        Some(item) => take(&mut item.gap),
        None => String::new(),
    };
    blocks.insert(position, comment);
}

/// The blank lines between two nodes that are neighbours in the result.
fn gap_between<'a>(bodies: &Bodies<'a>, above: Node, below: Node) -> &'a str {
    if let Some(gap) = gap_as_written(bodies, above, below) {
        return gap;
    }
    let upper = bodies.any_block(above);
    let lower = bodies.any_block(below);
    if let Some(gap) = gap_by_analogy(bodies, above, below) {
        // With no blank line above it, a paragraph could become part of the block above.
        if !gap.is_empty() || lower.kind != BlockKind::Paragraph {
            return gap;
        }
    }
    let starts_table = lower.kind == BlockKind::Row && !lower.gap.is_empty();
    if starts_table || upper.needs_gap_before(lower) {
        "\n"
    } else {
        ""
    }
}

/// The gap that the two nodes have on a side where they are neighbours too.
fn gap_as_written<'a>(bodies: &Bodies<'a>, above: Node, below: Node) -> Option<&'a str> {
    let gaps = Versions::from_fn(|role| gap_if_neighbours(bodies, role, above, below));
    match (gaps.x, gaps.y) {
        (Some(x), Some(y)) => Some(three_way_optional_base(gaps.base, x, y).unwrap_or(x.max(y))),
        (x, y) => x.or(y),
    }
}

fn gap_if_neighbours<'a>(
    bodies: &Bodies<'a>,
    role: Role,
    above: Node,
    below: Node,
) -> Option<&'a str> {
    let position = bodies.nodes.position(below, role)?;
    if bodies.nodes.above(role, position) != Some(above) {
        return None;
    }
    Some(&bodies.outlines[role].blocks[position].gap)
}

/// The gap that one of the two nodes has, on either side, to a block of the other's kind. So an
/// item of a list with blank lines between its items keeps its own below a new item.
fn gap_by_analogy<'a>(bodies: &Bodies<'a>, above: Node, below: Node) -> Option<&'a str> {
    let upper_kind = bodies.any_block(above).kind;
    let lower_kind = bodies.any_block(below).kind;
    for role in Role::SIDES {
        let blocks = bodies.outlines[role].blocks;
        if let Some(position) = bodies.nodes.position(below, role)
            && position > 0
            && blocks[position - 1].kind == upper_kind
        {
            return Some(&blocks[position].gap);
        }
    }
    // The gap above a row says whether it starts a table, so another row's gap is no guide.
    if lower_kind == BlockKind::Row {
        return None;
    }
    for role in Role::SIDES {
        if let Some(position) = bodies.nodes.position(above, role)
            && let Some(next) = bodies.outlines[role].blocks.get(position + 1)
            && next.kind == lower_kind
        {
            return Some(&next.gap);
        }
    }
    None
}
