//! Decides what text each node becomes.
//!
//! A node's content is a list of blocks. It is empty if the node is deleted, and has one block as
//! a rule. For a disagreement it has the comments, followed by what stays live.

use super::bodies::Bodies;
use super::order::{Parent, PlacedNode};
use super::twins::LONG_BLOCK;
use crate::memory::Block;
use crate::memory::comment::DisagreementComment;
use crate::merge::edit;
use crate::merge::nodes::Node;
use crate::merge::versions::{Role, Versions};
use std::collections::{HashMap, HashSet};

/// The keys that each side has and the base has not.
struct NewKeys<'a> {
    in_x: HashSet<&'a String>,
    in_y: HashSet<&'a String>,
}

impl<'a> NewKeys<'a> {
    fn of(bodies: &'a Bodies) -> NewKeys<'a> {
        let keys = bodies.outlines.map(|outline| &outline.keys);
        let old: HashSet<&String> = keys.base.iter().collect();
        NewKeys {
            in_x: keys.x.iter().filter(|key| !old.contains(key)).collect(),
            in_y: keys.y.iter().filter(|key| !old.contains(key)).collect(),
        }
    }
}

/// The content of each node, indexed by node.
pub fn of_each_node(bodies: &Bodies) -> Vec<Vec<Block>> {
    let new_keys = NewKeys::of(bodies);
    let nodes = bodies.nodes.all();
    nodes.map(|node| of_node(bodies, &new_keys, node)).collect()
}

fn of_node(bodies: &Bodies, new_keys: &NewKeys, node: Node) -> Vec<Block> {
    let blocks = Versions::from_fn(|role| bodies.block(node, role));
    let keys = Versions::from_fn(|role| bodies.key(node, role));
    match (blocks.x, blocks.y) {
        (Some(x), Some(y)) => match only_editor(blocks, keys) {
            Some(Role::X) => vec![x.clone()],
            Some(_) => vec![y.clone()],
            None => merge_edits(blocks.base, x, y, new_keys),
        },
        (Some(only), None) | (None, Some(only)) => {
            // An addition stays, and an edit outlives a delete.
            let is_unchanged = keys.x.or(keys.y) == keys.base;
            if is_unchanged {
                return Vec::new();
            }
            vec![only.clone()]
        }
        (None, None) => Vec::new(),
    }
}

/// The side whose block can be taken whole. `None` if both sides changed its words.
///
/// A change of spacing or bullet is kept if it is the only one, and gives way to a change of words.
fn only_editor(blocks: Versions<Option<&Block>>, keys: Versions<Option<&String>>) -> Option<Role> {
    let texts = blocks.map(|block| block.map(|block| block.text.trim_end()));
    texts.winner().or_else(|| keys.winner())
}

/// Merges a block whose words both sides changed.
///
/// One side may be the result of an earlier merge with the other. It then has the disagreement
/// already, and is taken as it is, so that the disagreement is not recorded twice.
fn merge_edits(base: Option<&Block>, x: &Block, y: &Block, new_keys: &NewKeys) -> Vec<Block> {
    let merged = edit::merge(base, x, y);
    let x_has_it = has_recorded(&new_keys.in_x, y, &merged);
    let y_has_it = has_recorded(&new_keys.in_y, x, &merged);
    match (x_has_it, y_has_it) {
        (true, false) => vec![x.clone()],
        (false, true) => vec![y.clone()],
        _ => merged,
    }
}

/// Whether a side has gained the other side's version of a block, or a comment of `merged`.
fn has_recorded(new_keys: &HashSet<&String>, other_version: &Block, merged: &[Block]) -> bool {
    if new_keys.contains(&other_version.key()) {
        return true;
    }
    merged
        .iter()
        .filter(|block| DisagreementComment::of(block).is_some())
        .any(|comment| new_keys.contains(&comment.key()))
}

/// Lets a long block stand no more often than it does on either side. It would stand twice if one
/// side added it and the other edited some block into the same words. The first copies stay.
pub fn drop_repeats(bodies: &Bodies, order: &[PlacedNode], contents: &mut [Vec<Block>]) {
    let mut copies_left = count_long_keys(&bodies.outlines.x.keys);
    for (key, in_y) in count_long_keys(&bodies.outlines.y.keys) {
        let allowed = copies_left.entry(key).or_default();
        *allowed = in_y.max(*allowed);
    }
    for placed in order {
        let content = &mut contents[placed.node];
        if let [block] = &content[..]
            && block.level().is_none()
            && let Some(left) = copies_left.get_mut(block.key().as_str())
        {
            if *left == 0 {
                content.clear();
            } else {
                *left -= 1;
            }
        }
    }
}

fn count_long_keys(keys: &[String]) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for key in keys.iter().filter(|key| key.len() >= LONG_BLOCK) {
        *counts.entry(key.as_str()).or_default() += 1;
    }
    counts
}

/// Brings back a heading that one side deleted, if the other side wrote something under it.
pub fn restore_headings(bodies: &Bodies, order: &[PlacedNode], contents: &mut [Vec<Block>]) {
    // We go upwards, so that a restored heading brings back the one above it too.
    for placed in order.iter().rev() {
        if let Parent::Heading(heading) = placed.parent
            && contents[heading].is_empty()
            && !contents[placed.node].is_empty()
        {
            contents[heading] = vec![bodies.any_block(heading).clone()];
        }
    }
}
