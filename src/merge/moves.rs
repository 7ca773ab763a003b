//! Lets an edit to the index follow text that the other side moved out to a topic file.

use super::origins;
use crate::memory::tree::{changed, is_markdown};
use crate::memory::{Blob, Block, Document, Frontmatter, Tree};
use std::collections::BTreeSet;

/// The frontmatter key that marks a file as text that was moved out of an index.
pub const MOVED_FROM: &str = "movedFrom";

pub fn is_moved_text(file: &Blob) -> bool {
    Frontmatter::of(&file.lossy()).field(MOVED_FROM).is_some()
}

/// Makes in `base` and `other` each move that `mover` made.
pub fn follow(base: &mut Tree, mover: &Tree, other: &mut Tree, index_name: &str) {
    if base.get(index_name) == other.get(index_name)
        || base.get(index_name) == mover.get(index_name)
    {
        return;
    }
    let is_new = |path: &&str| is_markdown(path) && !base.contains_key(*path);
    let added: Vec<String> = changed(base, mover)
        .into_iter()
        .filter(is_new)
        .map(str::to_owned)
        .collect();
    let movers_index = Document::view(mover.get(index_name));
    for path in added {
        let file = Document::view(mover.get(&path));
        if file.front.get(MOVED_FROM).as_deref() != Some(index_name) {
            continue;
        }
        let (Some(old), Some(edited)) = (
            Document::editable(base.get(index_name)),
            Document::editable(other.get(index_name)),
        ) else {
            return;
        };
        let in_base = moved_blocks(&old, &movers_index, &file);
        if in_base.is_empty() {
            continue;
        }
        let in_other = descendants(&old, &edited, &in_base);
        let pointer = movers_index
            .pointers()
            .map(|(_, block)| block)
            .find(|block| block.path() == Some(&path));
        let has_own_file = other.contains_key(&path);
        for (tree, index, positions) in
            [(&mut *base, old, in_base), (&mut *other, edited, in_other)]
        {
            if !has_own_file || !tree.contains_key(&path) {
                move_out(tree, index_name, index, &positions, (&path, &file), pointer);
            }
        }
    }
}

/// The blocks of the old index that are now in `file`, and no longer in the index.
fn moved_blocks(old: &Document, index: &Document, file: &Document) -> BTreeSet<usize> {
    let found_in = |document| {
        origins(old, document)
            .into_iter()
            .flatten()
            .collect::<BTreeSet<_>>()
    };
    &found_in(file) - &found_in(index)
}

/// What became of `moved` in `edited`, with the notes that were added among it.
fn descendants(old: &Document, edited: &Document, moved: &BTreeSet<usize>) -> BTreeSet<usize> {
    let (mut positions, mut is_inside) = (BTreeSet::new(), false);
    for (position, origin) in origins(old, edited).into_iter().enumerate() {
        let block = &edited.blocks[position];
        if block.link.is_none() {
            is_inside = origin.map_or(is_inside && block.level().is_none(), |origin| {
                moved.contains(&origin)
            });
            positions.extend(is_inside.then_some(position));
        }
    }
    positions
}

fn move_out(
    tree: &mut Tree,
    index_name: &str,
    mut index: Document,
    positions: &BTreeSet<usize>,
    (path, file): (&str, &Document),
    pointer: Option<&Block>,
) {
    let Some(first) = positions.first() else {
        return;
    };
    let mut blocks: Vec<Block> = positions
        .iter()
        .map(|position| index.blocks[*position].clone())
        .collect();
    // A heading that stayed in the index was copied to the file.
    if let Some(heading) = file
        .blocks
        .first()
        .filter(|block| block.level().is_some() && blocks[0].level().is_none())
    {
        blocks.insert(0, heading.clone());
    }
    tree.insert(
        path.to_owned(),
        Document {
            blocks,
            ..file.clone()
        }
        .to_blob(),
    );
    index.remove(|position, _| positions.contains(&position));
    pointer
        .iter()
        .for_each(|pointer| index.insert(*first, pointer));
    tree.insert(index_name.to_owned(), index.to_blob());
}
