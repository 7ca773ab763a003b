//! Lets an edit to the index follow text that the other side moved out to a topic file.

use super::origins;
use crate::memory::path::is_markdown;
use crate::memory::tree::changed;
use crate::memory::{Blob, Block, Document, Frontmatter, MemoryPath, Tree};
use std::collections::BTreeSet;

/// The frontmatter key that marks a file as text that was moved out of an index.
pub const MOVED_FROM: &str = "movedFrom";

pub fn is_moved_text(file: &Blob) -> bool {
    Frontmatter::of(&file.lossy()).field(MOVED_FROM).is_some()
}

/// A file that one side made from text of the index.
struct TextMove<'a> {
    index_name: &'a MemoryPath,
    path: &'a MemoryPath,
    file: &'a Document,
    /// The line that took the text's place in the index, if it is still there.
    pointer: Option<&'a Block>,
}

/// Makes in `base` and `other` each move that `mover` made.
pub fn follow(base: &mut Tree, mover: &Tree, other: &mut Tree, index_name: &MemoryPath) {
    let base_index = base.get(index_name);
    if base_index == other.get(index_name) || base_index == mover.get(index_name) {
        return;
    }
    let added: Vec<MemoryPath> = changed(base, mover)
        .into_iter()
        .filter(|path| is_markdown(path) && !base.contains_key(*path))
        .cloned()
        .collect();
    let movers_index = Document::view(mover.get(index_name));
    for path in &added {
        let file = Document::view(mover.get(path));
        if file.front.get(MOVED_FROM).as_deref() != Some(index_name.as_str()) {
            continue;
        }
        let pointer = movers_index
            .blocks
            .iter()
            .find(|block| block.path() == Some(path.as_str()));
        let text_move = TextMove {
            index_name,
            path,
            file: &file,
            pointer,
        };
        text_move.repeat(base, other, &movers_index);
    }
}

impl TextMove<'_> {
    /// Moves the same text out of the indexes of `base` and `other`, each in its own version.
    fn repeat(&self, base: &mut Tree, other: &mut Tree, movers_index: &Document) {
        let Some(base_index) = Document::editable(base.get(self.index_name)) else {
            return;
        };
        let Some(other_index) = Document::editable(other.get(self.index_name)) else {
            return;
        };
        let in_file = blocks_found_in(&base_index, self.file);
        let still_in_index = blocks_found_in(&base_index, movers_index);
        let in_base = &in_file - &still_in_index;
        if in_base.is_empty() {
            return;
        }
        let in_other = descendants(&base_index, &other_index, &in_base);
        self.move_out(base, base_index, &in_base);
        if !other.contains_key(self.path) {
            self.move_out(other, other_index, &in_other);
        }
    }

    /// Writes the blocks at `positions` of `index` to the file, and leaves the pointer there.
    fn move_out(&self, tree: &mut Tree, mut index: Document, positions: &BTreeSet<usize>) {
        let Some(&first_position) = positions.first() else {
            return;
        };
        let mut blocks = Vec::new();
        // A heading that stayed in the index was copied to the file.
        if let Some(heading) = self.file.blocks.first()
            && heading.level().is_some()
            && index.blocks[first_position].level().is_none()
        {
            blocks.push(heading.clone());
        }
        for position in positions {
            blocks.push(index.blocks[*position].clone());
        }
        let file = Document {
            blocks,
            ..self.file.clone()
        };
        tree.insert(self.path.clone(), file.to_blob());

        index.remove(|position, _| positions.contains(&position));
        if let Some(pointer) = self.pointer {
            index.insert(first_position, pointer);
        }
        tree.insert(self.index_name.clone(), index.to_blob());
    }
}

/// The positions of the blocks of `old` that `new` has a version of.
fn blocks_found_in(old: &Document, new: &Document) -> BTreeSet<usize> {
    origins(old, new).into_iter().flatten().collect()
}

/// The positions in `edited` of the `moved` blocks of `old`, and of the text added among them.
fn descendants(old: &Document, edited: &Document, moved: &BTreeSet<usize>) -> BTreeSet<usize> {
    let mut positions = BTreeSet::new();
    let mut is_in_moved_text = false;
    for (position, origin) in origins(old, edited).into_iter().enumerate() {
        let block = &edited.blocks[position];
        if block.link.is_some() {
            continue;
        }
        is_in_moved_text = match origin {
            Some(origin) => moved.contains(&origin),
            // A new block goes with the one above it, unless it starts a section.
            None => is_in_moved_text && block.level().is_none(),
        };
        if is_in_moved_text {
            positions.insert(position);
        }
    }
    positions
}
