//! Puts each node under a heading, and the nodes under each heading in order.

use super::bodies::Bodies;
use crate::memory::Block;
use crate::merge::nodes::Node;
use crate::merge::versions::{Role, Versions};
use crate::merge::weave::weave;
use std::cmp::Reverse;
use std::collections::HashMap;

/// The level of a `# Title`.
const TITLE_LEVEL: u8 = 1;

/// What a node stands under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parent {
    /// No heading.
    Root,
    Heading(Node),
}

/// A node of the result, and what it stands under there.
pub struct PlacedNode {
    pub node: Node,
    pub parent: Parent,
}

/// All nodes in reading order, deleted ones included. `contents` is indexed by node.
pub fn reading_order(bodies: &Bodies, contents: &[Vec<Block>]) -> Vec<PlacedNode> {
    let placer = Placer {
        bodies,
        contents,
        new_title: new_title(bodies),
    };
    let children = placer.children_by_parent();

    let mut order = Vec::new();
    // A stack, so children go on it last to first.
    let mut waiting = Vec::new();
    let mut parent = Parent::Root;
    loop {
        if let Some(lists) = children.get(&parent) {
            for node in order_siblings(bodies, lists).into_iter().rev() {
                waiting.push(PlacedNode { node, parent });
            }
        }
        let Some(next) = waiting.pop() else {
            return order;
        };
        parent = Parent::Heading(next.node);
        order.push(next);
    }
}

/// Merges the order of the nodes that stand under one heading.
fn order_siblings(bodies: &Bodies, lists: &Versions<Vec<Node>>) -> Vec<Node> {
    let rank = |node| RunRank::of(bodies.any_block(node));
    let mut siblings = weave(lists.map(Vec::as_slice), &rank);
    // Subheadings go last, since any text below one would be read as part of its section.
    siblings.sort_by_key(|node| bodies.any_block(*node).level().is_some());
    siblings
}

/// Says which of two runs that were added at one place leads: the one whose first block has the
/// lower rank. The fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RunRank<'a> {
    /// A run that goes on with the list above leads, so that prose does not come between.
    follows_blank_line: bool,
    /// A deeper heading leads, since it would fall under the other if it came second.
    level: Reverse<Option<u8>>,
    text: &'a str,
}

impl RunRank<'_> {
    fn of(block: &Block) -> RunRank<'_> {
        RunRank {
            follows_blank_line: !block.gap.is_empty(),
            level: Reverse(block.level()),
            text: &block.text,
        }
    }
}

/// The title that only one side gave the file. The other side's text goes under it.
fn new_title(bodies: &Bodies) -> Option<Node> {
    let titles = Versions::from_fn(|role| title(bodies, role));
    match (titles.base, titles.x, titles.y) {
        (None, Some(title), None) | (None, None, Some(title)) => Some(title),
        _ => None,
    }
}

/// The title that one version starts with.
fn title(bodies: &Bodies, role: Role) -> Option<Node> {
    let first = bodies.outlines[role].blocks.first()?;
    if first.level() != Some(TITLE_LEVEL) {
        return None;
    }
    Some(bodies.nodes.list(role)[0])
}

/// Chooses the parent of each node.
struct Placer<'a> {
    bodies: &'a Bodies<'a>,
    contents: &'a [Vec<Block>],
    new_title: Option<Node>,
}

impl Placer<'_> {
    /// For each parent, the nodes that it gets, as each version orders them.
    fn children_by_parent(&self) -> HashMap<Parent, Versions<Vec<Node>>> {
        let nodes = &self.bodies.nodes;
        let merged_parents: Vec<Parent> = nodes.all().map(|node| self.parent(node)).collect();
        let mut children: HashMap<Parent, Versions<Vec<Node>>> = HashMap::new();
        for role in Role::ALL {
            for &node in nodes.list(role) {
                let parent = merged_parents[node];
                if self.has_say_in_order(role, node, parent) {
                    children.entry(parent).or_default()[role].push(node);
                }
            }
        }
        children
    }

    /// A version that has a node under some other heading says nothing about its place under
    /// `parent`. But if no version has it there, all are heard, or the node would be lost.
    fn has_say_in_order(&self, role: Role, node: Node, parent: Parent) -> bool {
        let has_it_there = |role| self.parent_in(node, role) == Some(parent);
        has_it_there(role) || !Role::ALL.into_iter().any(has_it_there)
    }

    /// What a node stands under in one version. `None` if that version lacks it.
    fn parent_in(&self, node: Node, role: Role) -> Option<Parent> {
        let position = self.bodies.nodes.position(node, role)?;
        if let Some(heading) = self.bodies.outlines[role].headings[position] {
            return Some(Parent::Heading(self.bodies.nodes.list(role)[heading]));
        }
        if let Some(title) = self.new_title
            && self.bodies.any_block(node).level() != Some(TITLE_LEVEL)
        {
            return Some(Parent::Heading(title));
        }
        Some(Parent::Root)
    }

    /// What a node stands under in the result: where a side moved it, or else where it was.
    fn parent(&self, node: Node) -> Parent {
        let parents = Versions::from_fn(|role| self.parent_in(node, role));
        let parent = match (parents.x, parents.y) {
            (Some(in_x), Some(in_y)) => match parents.winner() {
                Some(Role::X) => in_x,
                Some(_) => in_y,
                None => self.choose_parent(node, in_x, in_y),
            },
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => parents.base.expect("a node of neither side is the base's"),
        };
        match parent {
            Parent::Heading(heading) if self.can_head(heading, node) => parent,
            _ => Parent::Root,
        }
    }

    /// Chooses for a node that each side put under a different heading. The words that stay live
    /// stay under the heading that they were written for. In a tie, the lesser heading text wins.
    fn choose_parent(&self, node: Node, in_x: Parent, in_y: Parent) -> Parent {
        let live_key = self.contents[node].last().map(Block::key);
        let x_is_live = self.bodies.key(node, Role::X) == live_key.as_ref();
        let y_is_live = self.bodies.key(node, Role::Y) == live_key.as_ref();
        match (x_is_live, y_is_live) {
            (true, false) => in_x,
            (false, true) => in_y,
            _ if self.heading_text(in_y) < self.heading_text(in_x) => in_y,
            _ => in_x,
        }
    }

    fn heading_text(&self, parent: Parent) -> Option<&String> {
        match parent {
            Parent::Root => None,
            Parent::Heading(heading) => Some(&self.bodies.any_block(heading).text),
        }
    }

    /// Whether `node` can stand under `heading`, now that the text of both is merged. Levels must
    /// fall towards the root, or two headings could end up under each other.
    fn can_head(&self, heading: Node, node: Node) -> bool {
        match (self.merged_level(heading), self.merged_level(node)) {
            (None, _) => false,
            (Some(_), None) => true,
            (Some(above), Some(own)) => above < own,
        }
    }

    /// A node's heading level in the result, or the level it had if it is deleted.
    fn merged_level(&self, node: Node) -> Option<u8> {
        match self.contents[node].last() {
            Some(live) => live.level(),
            None => self.bodies.any_block(node).level(),
        }
    }
}
