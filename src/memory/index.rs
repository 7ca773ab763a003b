//! An index's pointer lines, and the places they stand in.

use super::pointer::{Link, links};
use super::text::short_hash;
use super::{Block, BlockKind, Document};
use std::collections::BTreeSet;

/// A line of an index, with enough of its surroundings to put it back.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    pub line: Block,
    pub heading: Option<Block>,
    /// The pointer above it in its section, as a hash: that one may be private.
    pub after: Option<String>,
}

fn anchor(link: &Link) -> String {
    short_hash(link.target())
}

/// The chosen blocks of `index`, each with its place.
pub fn placed(index: &Document, mut chosen: impl FnMut(usize, &Block) -> bool) -> Vec<Placed> {
    let (mut heading, mut after) = (None, None);
    let mut found = Vec::new();
    for (position, block) in index.blocks.iter().enumerate() {
        if block.level().is_some() {
            (heading, after) = (Some(block), None);
            continue;
        }
        if chosen(position, block) {
            let after = after.map(anchor);
            found.push(Placed {
                line: block.clone(),
                heading: heading.cloned(),
                after,
            });
        }
        after = block.link.as_ref().or(after);
    }
    found
}

/// Puts a line back under its heading, which is added again if it has gone.
pub fn put_back(index: &mut Document, placed: &Placed) {
    let start = placed.heading.as_ref().map_or(0, |heading| {
        let is_it = |block: &Block| block.level().is_some() && block.title() == heading.title();
        1 + index.blocks.iter().position(is_it).unwrap_or_else(|| {
            index.insert(index.blocks.len(), heading);
            index.blocks.len() - 1
        })
    });
    let section = || {
        index.blocks[start..]
            .iter()
            .take_while(|block| block.level().is_none())
    };
    let is_previous = |block: &Block| block.link.as_ref().map(anchor) == placed.after;
    let offset = match placed.after {
        Some(_) => section().position(is_previous).map(|previous| previous + 1),
        None => None,
    };
    let offset = offset.or_else(|| {
        placed
            .line
            .link
            .as_ref()
            .and(section().position(|block| block.link.is_some()))
    });
    index.insert(
        start + offset.unwrap_or_else(|| section().count()),
        &placed.line,
    );
}

pub fn append(index: &mut Document, line: String) {
    index.insert(index.blocks.len(), &Block::new(BlockKind::Item, line));
}

/// The files inside the directory that a block links to.
pub fn linked_by(block: &Block) -> Vec<String> {
    let is_live = !matches!(block.kind, BlockKind::Comment | BlockKind::Code);
    let found = if is_live {
        links(&block.text)
    } else {
        Vec::new()
    };
    found
        .into_iter()
        .filter(|link| !link.leaves_directory())
        .map(|link| link.path)
        .collect()
}

pub fn linked(index: &Document) -> BTreeSet<String> {
    index.blocks.iter().flat_map(linked_by).collect()
}

/// The files that a block names in any way: by link, as a bare `name.md`, or as `[[name]]`.
pub fn named_by(block: &Block) -> Vec<String> {
    let is_name_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '/');
    let words = block
        .text
        .split(|c| !is_name_part(c))
        .map(|word| word.trim_end_matches('.').trim_start_matches("./"));
    let wiki = block
        .text
        .split("[[")
        .skip(1)
        .filter_map(|rest| Some(format!("{}.md", rest.split_once("]]")?.0)));
    let linked = links(&block.text).into_iter().map(|link| link.path);
    words
        .filter(|word| word.contains('.'))
        .map(str::to_owned)
        .chain(wiki)
        .chain(linked)
        .collect()
}

/// Takes lines out, and with them each heading that is left with nothing under it.
pub fn remove_lines(index: &mut Document, positions: &BTreeSet<usize>) {
    let mut emptied = BTreeSet::new();
    let (mut lost_any, mut kept_any, mut level_below) = (false, false, 0);
    for (position, block) in index.blocks.iter().enumerate().rev() {
        match block.level() {
            Some(level) => {
                if lost_any && !kept_any && level_below <= level && position > 0 {
                    emptied.insert(position);
                } else {
                    level_below = level;
                }
                (lost_any, kept_any) = (false, false);
            }
            None if positions.contains(&position) => lost_any = true,
            None => kept_any = true,
        }
    }
    index.remove(|position, _| positions.contains(&position) || emptied.contains(&position));
}
