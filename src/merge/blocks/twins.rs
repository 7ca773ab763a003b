//! Finds twins: a block that `x` added and a block that `y` added that should stand only once.

use super::lineage::SideOrigins;
use super::outline::Outline;
use crate::memory::BlockKind;
use crate::merge::nodes::{Node, NodeTable};
use crate::merge::sentences;
use crate::merge::versions::{Role, Versions};
use std::collections::{HashMap, HashSet, VecDeque};

/// A key of this many bytes is no coincidence. If both sides added the block, it stands once,
/// wherever they put it.
pub const LONG_BLOCK: usize = 80;
/// Prose with a shorter key, such as `- none yet`, may well be meant under two headings.
const MEDIUM_BLOCK: usize = LONG_BLOCK / 4;
/// How many blocks with one resemblance are tried, which keeps the search linear.
const MOST_TRIED: usize = 16;

/// Something that two added blocks can have in common. [`TwinFinder::are_twins`] says what else
/// it takes.
#[derive(PartialEq, Eq, Hash)]
enum Resemblance {
    /// Pointers to one target.
    Target(String),
    /// The same long block, or the same comment, under any heading.
    Long(String),
    /// The same short block under the same heading.
    Short { heading: Option<Node>, key: String },
    /// The same prose under any heading.
    Anywhere(String),
    /// Prose with the same first sentence under the same heading.
    Opening { heading: Option<Node>, key: String },
}

/// Offers the blocks that `x` added to those that `y` added, each to at most one.
pub struct TwinFinder<'a> {
    x: &'a Outline<'a>,
    y: &'a Outline<'a>,
    /// The positions of the blocks that `x` added.
    candidates: HashMap<Resemblance, VecDeque<usize>>,
    /// The positions in `x` that have a twin. They may still be listed under another resemblance.
    claimed: HashSet<usize>,
    keys_in_y: HashSet<&'a String>,
    /// One side added all that the other did, so it probably holds a later copy of the same text.
    one_added_all: bool,
}

impl<'a> TwinFinder<'a> {
    /// `nodes` must have every block of `x`.
    pub fn new(
        outlines: &'a Versions<Outline<'a>>,
        origins: &SideOrigins,
        nodes: &NodeTable,
    ) -> TwinFinder<'a> {
        let mut candidates: HashMap<Resemblance, VecDeque<usize>> = HashMap::new();
        for position in added_positions(&origins.x) {
            for kind in resemblances(&outlines.x, nodes.list(Role::X), position) {
                candidates.entry(kind).or_default().push_back(position);
            }
        }
        let added_by_x = added_keys(&outlines.x, &origins.x);
        let added_by_y = added_keys(&outlines.y, &origins.y);
        TwinFinder {
            x: &outlines.x,
            y: &outlines.y,
            candidates,
            claimed: HashSet::new(),
            keys_in_y: outlines.y.keys.iter().collect(),
            one_added_all: added_by_x.is_subset(&added_by_y) || added_by_y.is_subset(&added_by_x),
        }
    }

    /// The node of the twin of a block that `y` added. `nodes` must have the blocks above it.
    pub fn claim_twin(&mut self, in_y: usize, nodes: &NodeTable) -> Option<Node> {
        for resemblance in resemblances(self.y, nodes.list(Role::Y), in_y) {
            let Some(candidates) = self.candidates.get(&resemblance) else {
                continue;
            };
            let found = candidates.iter().take(MOST_TRIED).position(|in_x| {
                !self.claimed.contains(in_x) && self.are_twins(&resemblance, *in_x, in_y, nodes)
            });
            if let Some(index) = found {
                let in_x = self.claim(&resemblance, index);
                return Some(nodes.list(Role::X)[in_x]);
            }
        }
        None
    }

    /// Takes a candidate off its list, and returns its position in `x`.
    fn claim(&mut self, resemblance: &Resemblance, index: usize) -> usize {
        let in_x = self
            .candidates
            .get_mut(resemblance)
            .and_then(|candidates| candidates.remove(index))
            .expect("the candidate was just found in this list");
        self.claimed.insert(in_x);
        in_x
    }

    /// Whether two blocks that have this resemblance are one.
    fn are_twins(
        &self,
        resemblance: &Resemblance,
        in_x: usize,
        in_y: usize,
        nodes: &NodeTable,
    ) -> bool {
        // If `y` has the very words of `x`'s block, that block is kept for them.
        let key = &self.x.keys[in_x];
        match resemblance {
            Resemblance::Target(_) => *key == self.y.keys[in_y] || !self.keys_in_y.contains(key),
            Resemblance::Opening { .. } => {
                !self.keys_in_y.contains(key)
                    && sentences::one_contains_other(&self.x.blocks[in_x], &self.y.blocks[in_y])
            }
            Resemblance::Long(_) => true,
            Resemblance::Short { .. } => self.one_added_all || self.fits_both(in_x, in_y, nodes),
            Resemblance::Anywhere(_) => self.one_added_all,
        }
    }

    /// Whether one copy of a short block can serve both sides.
    ///
    /// A label, a rule or a table's head belongs to what follows it. If each side wrote
    /// `**Why:**` above a reason of its own, sharing the label would splice the two runs.
    fn fits_both(&self, in_x: usize, in_y: usize, nodes: &NodeTable) -> bool {
        let same_above = nodes.above(Role::X, in_x) == nodes.above(Role::Y, in_y);
        let same_below = self.x.keys.get(in_x + 1) == self.y.keys.get(in_y + 1);
        match self.x.blocks[in_x].kind {
            BlockKind::Rule => same_below,
            BlockKind::Paragraph if is_label(&self.x.keys[in_x]) => {
                // Two lists under one label in one place read well as one list.
                let heads_two_lists = is_above_item(self.x, in_x) && is_above_item(self.y, in_y);
                let lists_can_join = same_above && heads_two_lists;
                same_below || lists_can_join
            }
            BlockKind::Row | BlockKind::Code => same_above || same_below,
            _ => true,
        }
    }
}

/// What a block could have in common with a twin, the surest first. `nodes` has the nodes of the
/// outline's blocks, at least of those above `position`.
fn resemblances(outline: &Outline, nodes: &[Node], position: usize) -> Vec<Resemblance> {
    if let Some(target) = outline.target(position) {
        return vec![Resemblance::Target(target)];
    }
    let block = &outline.blocks[position];
    let key = &outline.keys[position];
    let heading = outline.headings[position].map(|heading| nodes[heading]);

    let mut found = Vec::new();
    if key.len() >= LONG_BLOCK || block.kind == BlockKind::Comment {
        found.push(Resemblance::Long(key.clone()));
    } else {
        let key = key.clone();
        found.push(Resemblance::Short { heading, key });
    }
    if matches!(block.kind, BlockKind::Item | BlockKind::Paragraph) {
        if key.len() >= MEDIUM_BLOCK {
            found.push(Resemblance::Anywhere(key.clone()));
        }
        let key = sentences::opening(block);
        found.push(Resemblance::Opening { heading, key });
    }
    found
}

fn added_positions(origins: &[Option<usize>]) -> impl Iterator<Item = usize> {
    (0..origins.len()).filter(|position| origins[*position].is_none())
}

fn added_keys<'a>(outline: &'a Outline, origins: &[Option<usize>]) -> HashSet<&'a String> {
    added_positions(origins)
        .map(|position| &outline.keys[position])
        .collect()
}

/// Whether a paragraph introduces what follows, as `Steps:` and `**Why:**` do.
fn is_label(key: &str) -> bool {
    key.trim_end_matches('*').ends_with([':', '：'])
}

fn is_above_item(outline: &Outline, position: usize) -> bool {
    let next = outline.blocks.get(position + 1);
    next.is_some_and(|next| next.kind == BlockKind::Item)
}
