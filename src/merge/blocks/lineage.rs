//! Finds which block of the base each block of a side was: its origin.
//!
//! Each side is first aligned with the base alone. Then the two results correct each other.

use super::outline::Outline;
use crate::memory::BlockKind;
use crate::merge::align::{Alignment, Pair, unique_in_both};
use crate::merge::versions::Versions;
use std::collections::{HashMap, HashSet};

// How alike two blocks must be to count as one. The less their places suggest it, the more their
// words must.

/// For the summaries of two pointers that have one title and different targets.
const LEAST_FOR_SUMMARY: f64 = 0.7;
/// For one block that stands in the place of one other.
const LEAST_FOR_REPLACEMENT: f64 = 0.3;
/// For several blocks that stand between the same neighbours.
const LEAST_IN_GAP: f64 = 0.5;
/// For a block that was also moved.
const LEAST_WHEN_MOVED: f64 = 0.8;
/// For a heading between the same neighbours. Headings with like words may head different things.
const LEAST_FOR_HEADING: f64 = 0.75;

/// Pairs the blocks of one side with those of the base, by the surest rule first.
pub fn align(base: &Outline, side: &Outline) -> Alignment {
    let mut alignment = Alignment::exact(&base.keys, &side.keys);
    pair_pointers(&mut alignment, base, side);
    pair_edited_text(&mut alignment, base, side);
    pair_headings(&mut alignment, base, side);
    alignment
}

/// Two pointers are one if they have the same target. Failing that, they are one if their words
/// are the same or nearly so, as after a file was renamed.
fn pair_pointers(alignment: &mut Alignment, base: &Outline, side: &Outline) {
    alignment.pair_equal(
        &alignment.unpaired(),
        |at| base.target(at),
        |at| side.target(at),
    );
    alignment.pair_equal(
        &alignment.unpaired(),
        |at| around_target(base, at),
        |at| around_target(side, at),
    );
    alignment.pair_alike(
        &alignment.unpaired(),
        LEAST_FOR_SUMMARY,
        |at| around_target(base, at),
        |at| around_target(side, at),
    );
}

/// Pairs blocks of one kind that have like words: first those in the same place, then the rest.
fn pair_edited_text(alignment: &mut Alignment, base: &Outline, side: &Outline) {
    let in_base = |at| body_text(base, at);
    let in_side = |at| body_text(side, at);
    for gap in alignment.gaps() {
        let least = match gap.as_replacement() {
            Some(_) => LEAST_FOR_REPLACEMENT,
            None => LEAST_IN_GAP,
        };
        alignment.pair_alike(&gap, least, in_base, in_side);
    }
    alignment.pair_alike(&alignment.unpaired(), LEAST_WHEN_MOVED, in_base, in_side);
}

/// Two headings are one if they are very alike, or if they head the same block: `## Build` became
/// `## Tooling` if a bullet that stood under the first stands under the second.
fn pair_headings(alignment: &mut Alignment, base: &Outline, side: &Outline) {
    for gap in alignment.gaps() {
        alignment.pair_alike(
            &gap,
            LEAST_FOR_HEADING,
            |at| free_text(base, at),
            |at| free_text(side, at),
        );
    }
    // We go upwards, so that a heading that was just paired can pair the one above it.
    for in_side in (0..side.blocks.len()).rev() {
        if let Some(in_base) = alignment.origin[in_side]
            && let Some(old_heading) = base.headings[in_base]
            && let Some(new_heading) = side.headings[in_side]
        {
            alignment.pair(old_heading, new_heading);
        }
    }
}

/// A pointer's text before its path and after it, which a rename leaves as they were.
fn around_target<'a>(outline: &Outline<'a>, position: usize) -> Option<(&'a str, &'a str)> {
    let block = &outline.blocks[position];
    let path = &block.link.as_ref()?.written;
    Some((&block.text[..path.start], block.text[path.end..].trim_end()))
}

/// The kind and text of a block that is known by its words. A pointer, comment or rule is not.
fn free_text<'a>(outline: &Outline<'a>, position: usize) -> Option<(BlockKind, &'a str)> {
    let block = &outline.blocks[position];
    if block.link.is_some() || matches!(block.kind, BlockKind::Comment | BlockKind::Rule) {
        return None;
    }
    Some((block.kind, &block.text))
}

/// As [`free_text`], without headings.
fn body_text<'a>(outline: &Outline<'a>, position: usize) -> Option<(BlockKind, &'a str)> {
    if outline.blocks[position].level().is_some() {
        return None;
    }
    free_text(outline, position)
}

/// For each block of each side, the block of the base that it was. `None` if it was added.
pub struct SideOrigins {
    pub x: Vec<Option<usize>>,
    pub y: Vec<Option<usize>>,
}

/// Aligns both sides with the base, and corrects each by what the other shows.
pub fn trace(outlines: &Versions<Outline>) -> SideOrigins {
    let mut x = Lineage::new(&outlines.base, &outlines.x);
    let mut y = Lineage::new(&outlines.base, &outlines.y);
    unpair_false_renames(&mut x, &y);
    unpair_false_renames(&mut y, &x);
    pair_double_replacements(&mut x, &mut y);
    agree_on_origins(&mut x, &mut y);
    SideOrigins {
        x: x.origins,
        y: y.origins,
    }
}

/// The pairs between the base and one side, while they are being corrected.
struct Lineage<'a> {
    base: &'a Outline<'a>,
    side: &'a Outline<'a>,
    /// For each block of the side, the block of the base that it was.
    origins: Vec<Option<usize>>,
    /// For each block of the base, the block of the side that it became.
    successors: Vec<Option<usize>>,
}

impl<'a> Lineage<'a> {
    fn new(base: &'a Outline, side: &'a Outline) -> Lineage<'a> {
        let origins = align(base, side).origin;
        let mut successors = vec![None; base.blocks.len()];
        for (position, origin) in origins.iter().enumerate() {
            if let Some(origin) = *origin {
                successors[origin] = Some(position);
            }
        }
        Lineage {
            base,
            side,
            origins,
            successors,
        }
    }

    /// Makes an added block the successor of `origin`, in place of any that it had.
    fn pair(&mut self, origin: usize, position: usize) {
        self.unpair(origin);
        self.origins[position] = Some(origin);
        self.successors[origin] = Some(position);
    }

    /// Counts `origin` as deleted, and its successor as added.
    fn unpair(&mut self, origin: usize) {
        if let Some(position) = self.successors[origin].take() {
            self.origins[position] = None;
        }
    }

    /// Whether the side has the base's block `origin` with no edit.
    fn has_unchanged(&self, origin: usize) -> bool {
        self.successors[origin].is_some_and(|at| self.side.keys[at] == self.base.keys[origin])
    }

    /// Each block of the base that the side replaced with unrelated prose, and what replaced it.
    fn replacements(&self) -> HashMap<usize, usize> {
        let alignment = Alignment {
            origin: self.origins.clone(),
            taken: self.successors.iter().map(Option::is_some).collect(),
        };
        let mut replacements = HashMap::new();
        for gap in alignment.gaps() {
            if let Some(pair) = gap.as_replacement()
                && self.is_prose_replaced(pair)
            {
                replacements.insert(pair.base, pair.side);
            }
        }
        replacements
    }

    /// Whether a paragraph took the place of a paragraph, or an item that of an item. The last item
    /// of a list is exempt: the side may have deleted it and appended something else.
    fn is_prose_replaced(&self, pair: Pair) -> bool {
        let old_kind = free_text(self.base, pair.base).map(|(kind, _)| kind);
        let new_kind = free_text(self.side, pair.side).map(|(kind, _)| kind);
        match (old_kind, new_kind) {
            (Some(BlockKind::Paragraph), Some(BlockKind::Paragraph)) => true,
            (Some(BlockKind::Item), Some(BlockKind::Item)) => {
                let next = self.base.blocks.get(pair.base + 1);
                next.is_some_and(|next| next.kind == BlockKind::Item)
            }
            _ => false,
        }
    }
}

/// A pointer that seems renamed is a new entry after all if the other side has that target from
/// elsewhere, or renamed the pointer to something else.
///
/// If `[Plan](a.md)` became `[Plan](b.md)` on one side and `[Plan](c.md)` on the other, there are
/// two files, and each needs its pointer.
fn unpair_false_renames(own: &mut Lineage, other: &Lineage) {
    let base = own.base;
    let mut other_origins: HashMap<String, Option<usize>> = HashMap::new();
    for (position, origin) in other.origins.iter().enumerate() {
        if let Some(target) = other.side.target(position) {
            other_origins.insert(target, *origin);
        }
    }
    let mut renamed_by_other = HashSet::new();
    for (target, origin) in &other_origins {
        if let Some(origin) = *origin
            && base.target(origin).as_ref() != Some(target)
        {
            renamed_by_other.insert(origin);
        }
    }

    for position in 0..own.origins.len() {
        let (Some(origin), Some(target)) = (own.origins[position], own.side.target(position))
        else {
            continue;
        };
        if base.target(origin).as_ref() == Some(&target) {
            continue;
        }
        let is_new_entry = match other_origins.get(&target) {
            Some(other_origin) => *other_origin != Some(origin),
            None => renamed_by_other.contains(&origin),
        };
        if is_new_entry {
            own.unpair(origin);
        }
    }
}

/// Where each side put a block of its own in the place of the same one, both are edits of it,
/// however unlike the words. So `Use npm.` replaced by `Bun only.` and by `Ask Kim.` becomes a
/// disagreement, and not two additions.
fn pair_double_replacements(x: &mut Lineage, y: &mut Lineage) {
    let replaced_by_y = y.replacements();
    for (origin, in_x) in x.replacements() {
        if let Some(&in_y) = replaced_by_y.get(&origin) {
            x.pair(origin, in_x);
            y.pair(origin, in_y);
        }
    }
}

/// New words that both sides have are one block, even if they were taken for an edit on one side
/// and for an addition on the other.
fn agree_on_origins(x: &mut Lineage, y: &mut Lineage) {
    for (in_x, in_y) in unique_in_both(&x.side.keys, &y.side.keys) {
        match (x.origins[in_x], y.origins[in_y]) {
            (Some(origin), None) => agree_on_origin(origin, x, y, in_y),
            (None, Some(origin)) => agree_on_origin(origin, y, x, in_x),
            _ => {}
        }
    }
}

/// `editor` seems to have changed `origin` into the words that `adder` seems to have `added`.
/// They are an addition on both sides if `adder` still has the old block, and else an edit on both.
fn agree_on_origin(origin: usize, editor: &mut Lineage, adder: &mut Lineage, added: usize) {
    if editor.has_unchanged(origin) {
        // The words are not new.
        return;
    }
    if adder.has_unchanged(origin) {
        editor.unpair(origin);
    } else {
        adder.pair(origin, added);
    }
}
