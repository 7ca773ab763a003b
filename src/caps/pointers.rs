//! Finds the pointers that an index loses nothing by dropping.

use crate::memory::{Block, Document, Tree, index};
use std::collections::{BTreeSet, HashSet};

/// The positions of the pointers that a later one repeats. A line with a second link is no repeat.
pub fn repeated_pointers(index: &Document) -> BTreeSet<usize> {
    let mut later_targets = HashSet::new();
    let mut positions = BTreeSet::new();
    for (position, block) in index.blocks.iter().enumerate().rev() {
        let Some(link) = &block.link else {
            continue;
        };
        if link.leaves_directory() {
            continue;
        }
        let is_repeated = !later_targets.insert(link.target());
        if is_repeated && index::linked_by(block).len() == 1 {
            positions.insert(position);
        }
    }
    positions
}

/// The positions of the pointers that link only to deleted files. `was_deleted` is asked about each
/// file that is missing.
pub fn dead_pointers(
    index: &Document,
    files: &Tree,
    was_deleted: &dyn Fn(&str) -> bool,
) -> BTreeSet<usize> {
    index
        .pointers()
        .filter(|(_, block)| is_dead(block, files, was_deleted))
        .map(|(position, _)| position)
        .collect()
}

fn is_dead(pointer: &Block, files: &Tree, was_deleted: &dyn Fn(&str) -> bool) -> bool {
    let link = pointer.link.as_ref();
    if link.is_none_or(|link| link.leaves_directory()) {
        return false;
    }
    index::linked_by(pointer)
        .iter()
        .all(|path| !files.contains_key(path.as_str()) && was_deleted(path))
}
