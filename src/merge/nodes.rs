//! Decides which blocks of the base and of the two sides are versions of one another.

use super::align::Alignment;
use super::sentences;
use crate::memory::{Block, BlockKind, Document};
use std::collections::{HashMap, HashSet, VecDeque};

/// A block this long is no coincidence: if both sides added it, it stands once, wherever they put it.
pub const LONG_BLOCK: usize = 80;

/// One of the three documents, with a node for each of its blocks.
pub struct Version<'a> {
    pub blocks: &'a [Block],
    pub keys: Vec<String>,
    pub nodes: Vec<usize>,
    /// For each block, the position of the heading that it is under.
    pub headings: Vec<Option<usize>>,
}

impl<'a> Version<'a> {
    pub fn new(document: &'a Document) -> Version<'a> {
        let blocks = &document.blocks[..];
        let mut open: Vec<usize> = Vec::new();
        let heading = |(position, block): (usize, &Block)| {
            if let Some(level) = block.level() {
                open.retain(|above| blocks[*above].level() < Some(level));
            }
            let parent = open.last().copied();
            open.extend(block.level().map(|_| position));
            parent
        };
        let headings = blocks.iter().enumerate().map(heading).collect();
        Version {
            blocks,
            keys: blocks.iter().map(Block::key).collect(),
            nodes: (0..blocks.len()).collect(),
            headings,
        }
    }

    pub fn parent(&self, position: usize) -> Option<usize> {
        self.headings[position].map(|heading| self.nodes[heading])
    }

    fn target(&self, position: usize) -> Option<String> {
        self.blocks[position]
            .link
            .as_ref()
            .map(|link| link.target())
    }

    /// A pointer's words without its target, which a rename leaves as they were.
    fn wording(&self, position: usize) -> Option<(&'a str, &'a str)> {
        let block = &self.blocks[position];
        block.link.as_ref().map(|link| {
            (
                &block.text[..link.written.start],
                block.text[link.written.end..].trim_end(),
            )
        })
    }

    fn prose(&self, position: usize) -> Option<(BlockKind, &'a str)> {
        let block = &self.blocks[position];
        (block.link.is_none() && !matches!(block.kind, BlockKind::Comment | BlockKind::Rule))
            .then_some((block.kind, &block.text))
    }
}

/// For each block of `side`, the block of `base` that it was.
pub fn origins(base: &Version, side: &Version) -> Vec<Option<usize>> {
    let mut alignment = Alignment::exact(&base.keys, &side.keys);
    alignment.pair_equal(
        &alignment.unpaired(),
        |b| base.target(b),
        |s| side.target(s),
    );
    alignment.pair_equal(
        &alignment.unpaired(),
        |b| base.wording(b),
        |s| side.wording(s),
    );
    alignment.pair_alike(
        &alignment.unpaired(),
        0.7,
        |b| base.wording(b),
        |s| side.wording(s),
    );
    // Two headings with like words may head different things, so they must be very alike, or head the same blocks.
    let body = |version: &Version<'_>, at| {
        version
            .blocks
            .get(at)
            .is_some_and(|block: &Block| block.level().is_none())
    };
    let (old, new) = (
        |b| base.prose(b).filter(|_| body(base, b)),
        |s| side.prose(s).filter(|_| body(side, s)),
    );
    for gap in alignment.gaps() {
        let is_swap = gap.base.len() == 1 && gap.side.len() == 1;
        alignment.pair_alike(&gap, if is_swap { 0.3 } else { 0.5 }, old, new);
    }
    alignment.pair_alike(&alignment.unpaired(), 0.8, old, new);
    for gap in alignment.gaps() {
        alignment.pair_alike(&gap, 0.75, |b| base.prose(b), |s| side.prose(s));
    }
    for s in (0..side.blocks.len()).rev() {
        if let (Some(b), Some(new)) = (alignment.origin[s], side.headings[s])
            && let Some(old) = base.headings[b]
        {
            alignment.pair(old, new);
        }
    }
    alignment.origin
}

/// Gives each block of `x` and `y` its node, and returns the number of nodes.
/// The base's blocks are the first nodes. What both sides added shares one.
pub fn identify(base: &Version, x: &mut Version, y: &mut Version) -> usize {
    let (mut from_x, mut from_y) = (origins(base, x), origins(base, y));
    unpair_retargeted(base, (x, &mut from_x), (y, &from_y));
    unpair_retargeted(base, (y, &mut from_y), (x, &from_x));
    pair_double_replacements(base, [(x, &mut from_x), (y, &mut from_y)]);
    agree_on_origins(base, [(x, &mut from_x), (y, &mut from_y)]);
    let mut count = base.blocks.len();
    let mut fresh = || {
        count += 1;
        count - 1
    };
    x.nodes = from_x
        .iter()
        .map(|origin| origin.unwrap_or_else(&mut fresh))
        .collect();

    let mut added: HashMap<Identity, VecDeque<usize>> = HashMap::new();
    for position in (0..x.blocks.len()).filter(|position| from_x[*position].is_none()) {
        identities(x, position)
            .into_iter()
            .for_each(|identity| added.entry(identity).or_default().push_back(position));
    }
    let in_y: HashSet<String> = y.keys.iter().cloned().collect();
    let one_has_all = {
        let [ours, theirs] = [(&x.keys, &from_x), (&y.keys, &from_y)].map(|(keys, origins)| {
            keys.iter()
                .zip(origins)
                .filter(|(_, origin)| origin.is_none())
                .map(|(key, _)| key)
                .collect::<HashSet<_>>()
        });
        ours.is_subset(&theirs) || theirs.is_subset(&ours)
    };
    let mut shared = HashSet::new();
    for (position, origin) in from_y.iter().enumerate() {
        let twin = |identity: Identity| {
            let waiting = added.get_mut(&identity)?;
            let is_exact = |other: &usize| x.keys[*other] == y.keys[position];
            let fits = |other: &usize| match identity {
                _ if shared.contains(other) => false,
                Identity::Opening(..) => {
                    !in_y.contains(&x.keys[*other])
                        && sentences::one_contains_other(&x.blocks[*other], &y.blocks[position])
                }
                Identity::Target(_) => is_exact(other) || !in_y.contains(&x.keys[*other]),
                Identity::Short(..) => one_has_all || leads_to_the_same(x, *other, y, position),
                Identity::Long(_) => true,
                Identity::Anywhere(_) => one_has_all,
            };
            let found = waiting.iter().take(16).position(fits)?;
            waiting.remove(found)
        };
        let twin = origin
            .is_none()
            .then(|| identities(y, position).into_iter().find_map(twin))
            .flatten();
        shared.extend(twin);
        y.nodes[position] = origin
            .or(twin.map(|other| x.nodes[other]))
            .unwrap_or_else(&mut fresh);
    }
    count
}

/// Where each side put a block of its own in the place of the same one, they disagree, however unlike the words.
/// The last item of a list is exempt: there, each side may have deleted it and appended something else.
fn pair_double_replacements(base: &Version, sides: [(&Version, &mut Vec<Option<usize>>); 2]) {
    let replaced = sides.each_ref().map(|(side, origins)| {
        let mut taken = vec![false; base.keys.len()];
        origins
            .iter()
            .flatten()
            .for_each(|origin| taken[*origin] = true);
        let gaps = Alignment {
            origin: origins.to_vec(),
            taken,
        }
        .gaps()
        .into_iter();
        let swaps = gaps
            .filter(|gap| gap.base.len() == 1 && gap.side.len() == 1)
            .map(|gap| (gap.base[0], gap.side[0]));
        let is_disputed = |(b, s): &(usize, usize)| match base.prose(*b).zip(side.prose(*s)) {
            Some(((BlockKind::Paragraph, _), (BlockKind::Paragraph, _))) => true,
            Some(((BlockKind::Item, _), (BlockKind::Item, _))) => base
                .blocks
                .get(b + 1)
                .is_some_and(|next| next.kind == BlockKind::Item),
            _ => false,
        };
        swaps.filter(is_disputed).collect::<HashMap<_, _>>()
    });
    for (which, (_, origins)) in sides.into_iter().enumerate() {
        let by_both = replaced[which]
            .iter()
            .filter(|(b, _)| replaced[1 - which].contains_key(b));
        by_both.for_each(|(b, s)| origins[*s] = Some(*b));
    }
}

/// New words that both sides have are one block, though only one side's alignment took them for an edit.
fn agree_on_origins(base: &Version, mut sides: [(&Version, &mut Vec<Option<usize>>); 2]) {
    let mut places: HashMap<&String, [Vec<usize>; 2]> = HashMap::new();
    let mut heirs = [vec![None; base.keys.len()], vec![None; base.keys.len()]];
    for (which, (version, origins)) in sides.iter().enumerate() {
        for (position, key) in version.keys.iter().enumerate() {
            places.entry(key).or_default()[which].push(position);
            origins[position]
                .into_iter()
                .for_each(|origin| heirs[which][origin] = Some(position));
        }
    }
    for key in &sides[0].0.keys {
        let ([in_x], [in_y]) = (&places[key][0][..], &places[key][1][..]) else {
            continue;
        };
        let (at, origins) = ([*in_x, *in_y], [sides[0].1[*in_x], sides[1].1[*in_y]]);
        let (origin, knows, other) = match origins {
            [Some(origin), None] => (origin, 0, 1),
            [None, Some(origin)] => (origin, 1, 0),
            _ => continue,
        };
        match heirs[other][origin] {
            _ if base.keys[origin] == *key => {}
            Some(heir) if sides[other].0.keys[heir] == base.keys[origin] => {
                sides[knows].1[at[knows]] = None
            }
            heir => {
                heir.into_iter()
                    .for_each(|heir| sides[other].1[heir] = None);
                (sides[other].1[at[other]], heirs[other][origin]) = (Some(origin), Some(at[other]));
            }
        }
    }
}

/// A pointer that seems renamed is a new entry after all if the other side added that target too, or chose another.
fn unpair_retargeted(
    base: &Version,
    (side, origins): (&Version, &mut Vec<Option<usize>>),
    (other, other_origins): (&Version, &Vec<Option<usize>>),
) {
    let theirs: HashMap<String, Option<usize>> = (0..other.blocks.len())
        .filter_map(|at| Some((other.target(at)?, other_origins[at])))
        .collect();
    let retargeted: HashSet<usize> = theirs
        .iter()
        .filter_map(|(target, origin)| origin.filter(|b| base.target(*b).as_ref() != Some(target)))
        .collect();
    for (position, origin) in origins.iter_mut().enumerate() {
        if let (Some(b), Some(target)) = (*origin, side.target(position))
            && base.target(b).as_ref() != Some(&target)
            && theirs
                .get(&target)
                .map_or(retargeted.contains(&b), |their_origin| {
                    *their_origin != Some(b)
                })
        {
            *origin = None;
        }
    }
}

/// The ways in which an added block can be the one that the other side added.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Target(String),
    Long(String),
    /// The same words under the same heading.
    Short(Option<usize>, String),
    /// The same words under any heading, which counts if one side has all that the other added.
    Anywhere(String),
    /// The same first sentence under the same heading.
    Opening(Option<usize>, String),
}

fn identities(version: &Version, position: usize) -> Vec<Identity> {
    let (block, key, parent) = (
        &version.blocks[position],
        version.keys[position].clone(),
        version.parent(position),
    );
    let own = match version.target(position) {
        Some(target) => return vec![Identity::Target(target)],
        None if key.len() >= LONG_BLOCK || block.kind == BlockKind::Comment => Identity::Long(key),
        None => Identity::Short(parent, key),
    };
    let is_prose = matches!(block.kind, BlockKind::Item | BlockKind::Paragraph);
    let key = &version.keys[position];
    let anywhere =
        (is_prose && key.len() >= LONG_BLOCK / 4).then(|| Identity::Anywhere(key.clone()));
    let opening = is_prose.then(|| Identity::Opening(parent, sentences::opening(block)));
    [Some(own), anywhere, opening]
        .into_iter()
        .flatten()
        .collect()
}

/// A label, a rule or a table's head belongs to what follows it. Sharing it would splice two runs.
fn leads_to_the_same(x: &Version, in_x: usize, y: &Version, in_y: usize) -> bool {
    let block = &x.blocks[in_x];
    let is_label = block.kind == BlockKind::Paragraph
        && x.keys[in_x].trim_end_matches('*').ends_with([':', '：']);
    let same_above = in_x.checked_sub(1).map(|above| x.nodes[above])
        == in_y.checked_sub(1).map(|above| y.nodes[above]);
    let same_below = x.keys.get(in_x + 1) == y.keys.get(in_y + 1);
    let lists_below = [x.blocks.get(in_x + 1), y.blocks.get(in_y + 1)]
        .iter()
        .all(|next| next.is_some_and(|next| next.kind == BlockKind::Item));
    match block.kind {
        BlockKind::Rule => same_below,
        BlockKind::Paragraph if is_label => same_below || (same_above && lists_below),
        BlockKind::Row | BlockKind::Code => same_above || same_below,
        _ => true,
    }
}
