//! Gives one number to all the versions of a block, or of a sentence.

use super::versions::{Role, Versions};

/// A block or a sentence, whatever each version made of it. Nodes are numbered from 0.
pub type Node = usize;

/// Which pieces of the three versions are the same node.
///
/// If the base is `a b`, `x` is `a c` and `y` is `b a c`, the lists are `0 1`, `0 2` and `1 0 2`.
pub struct NodeTable {
    /// Each version, as the nodes of its pieces.
    lists: Versions<Vec<Node>>,
    /// For each node, its position in each version that has it.
    positions: Vec<Versions<Option<usize>>>,
}

impl NodeTable {
    /// A table of the base alone. The node of a piece of the base is its position there.
    pub fn of_base(pieces: usize) -> NodeTable {
        let mut table = NodeTable {
            lists: Versions::default(),
            positions: Vec::new(),
        };
        for _ in 0..pieces {
            table.push(Role::Base, None);
        }
        table
    }

    /// Records the next piece of a version as the `known` node, or else as a new one.
    pub fn push(&mut self, role: Role, known: Option<Node>) -> Node {
        let node = match known {
            Some(node) => node,
            None => {
                self.positions.push(Versions::default());
                self.positions.len() - 1
            }
        };
        self.positions[node][role] = Some(self.lists[role].len());
        self.lists[role].push(node);
        node
    }

    /// Every node, by number.
    pub fn all(&self) -> std::ops::Range<Node> {
        0..self.positions.len()
    }

    /// The nodes of one version, in its order.
    pub fn list(&self, role: Role) -> &[Node] {
        &self.lists[role]
    }

    /// Where a node stands in one version. `None` if that version lacks it.
    pub fn position(&self, node: Node, role: Role) -> Option<usize> {
        self.positions[node][role]
    }

    /// The node just above a position of one version.
    pub fn above(&self, role: Role, position: usize) -> Option<Node> {
        Some(self.lists[role][position.checked_sub(1)?])
    }
}
