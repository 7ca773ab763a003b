//! The three versions of a body, with a node for each block.

use super::lineage;
use super::outline::Outline;
use super::twins::TwinFinder;
use crate::memory::{Block, Document};
use crate::merge::nodes::{Node, NodeTable};
use crate::merge::versions::{Role, Versions};

/// The three bodies, and which of their blocks are versions of one another.
pub struct Bodies<'a> {
    pub outlines: Versions<Outline<'a>>,
    pub nodes: NodeTable,
}

impl<'a> Bodies<'a> {
    pub fn new(documents: &'a Versions<Document>) -> Bodies<'a> {
        let outlines = documents.map(Outline::new);
        let nodes = identify(&outlines);
        Bodies { outlines, nodes }
    }

    /// A node's block in one version. `None` if that version lacks it.
    pub fn block(&self, node: Node, role: Role) -> Option<&'a Block> {
        Some(&self.outlines[role].blocks[self.nodes.position(node, role)?])
    }

    /// The key of that block.
    pub fn key(&self, node: Node, role: Role) -> Option<&String> {
        Some(&self.outlines[role].keys[self.nodes.position(node, role)?])
    }

    /// A node's block in `x`, or else in `y`, or else in the base.
    pub fn any_block(&self, node: Node) -> &'a Block {
        [Role::X, Role::Y, Role::Base]
            .into_iter()
            .find_map(|role| self.block(node, role))
            .expect("each node is made for a block of some version")
    }
}

/// Gives each block the node of its origin in the base, or else of its twin, or else a new one.
fn identify(outlines: &Versions<Outline>) -> NodeTable {
    let origins = lineage::trace(outlines);
    let mut nodes = NodeTable::of_base(outlines.base.blocks.len());
    for origin in &origins.x {
        nodes.push(Role::X, *origin);
    }
    let mut twins = TwinFinder::new(outlines, &origins, &nodes);
    for (position, origin) in origins.y.iter().enumerate() {
        let known = match origin {
            Some(origin) => Some(*origin),
            None => twins.claim_twin(position, &nodes),
        };
        nodes.push(Role::Y, known);
    }
    nodes
}
