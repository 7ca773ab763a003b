//! Merges a body: each block's text, its heading and its place under that heading, one apart from the other.

use super::nodes::{self, LONG_BLOCK, Version};
use super::{edit, three_way, weave::weave};
use crate::memory::comment::DisagreementComment;
use crate::memory::{Block, BlockKind, Document};
use std::collections::{HashMap, HashSet};

/// A node's position in the base and in each side.
type Places = [Option<usize>; 3];

struct Merge<'a> {
    versions: [Version<'a>; 3],
    places: Vec<Places>,
    /// The title that only one side gave the file. The other side's text goes under it.
    new_title: Option<usize>,
}

pub fn merge(base: &Document, x: &Document, y: &Document) -> Document {
    let [old, mut first, mut second] = [base, x, y].map(Version::new);
    let mut places = vec![[None; 3]; nodes::identify(&old, &mut first, &mut second)];
    let versions = [old, first, second];
    for (which, version) in versions.iter().enumerate() {
        version
            .nodes
            .iter()
            .enumerate()
            .for_each(|(position, node)| places[*node][which] = Some(position));
    }
    let titles = versions
        .each_ref()
        .map(|version| (version.blocks.first()?.level() == Some(1)).then(|| version.nodes[0]));
    let new_title = match titles {
        [None, Some(title), None] | [None, None, Some(title)] => Some(title),
        _ => None,
    };
    let merge = Merge {
        versions,
        places,
        new_title,
    };
    let mut blocks = merge.lay_out(merge.contents());
    if let Some(first) = blocks.first_mut() {
        let [base, x, y] =
            [base, x, y].map(|document| document.blocks.first().map_or("", |block| &block.gap));
        first.gap = three_way(base, x, y).unwrap_or(x.max(y)).to_owned();
    }
    let tail = three_way(&base.tail, &x.tail, &y.tail)
        .unwrap_or(&x.tail)
        .clone();
    Document {
        blocks,
        tail,
        ..Document::default()
    }
}

impl Merge<'_> {
    fn block(&self, node: usize, which: usize) -> Option<&Block> {
        self.places[node][which].map(|position| &self.versions[which].blocks[position])
    }

    fn any_block(&self, node: usize) -> &Block {
        let which = [1, 2, 0]
            .into_iter()
            .find(|which| self.places[node][*which].is_some())
            .unwrap_or(0);
        &self.versions[which].blocks[self.places[node][which].unwrap_or(0)]
    }

    /// What each node becomes: nothing, a block, or a disagreement.
    fn contents(&self) -> Vec<Vec<Block>> {
        // What each side holds that the base did not, to see a disagreement that it has recorded already.
        let old: HashSet<&String> = self.versions[0].keys.iter().collect();
        let news = [1, 2].map(|which| {
            self.versions[which]
                .keys
                .iter()
                .filter(|key| !old.contains(key))
                .collect::<HashSet<_>>()
        });
        let content = |node: usize| {
            let keys = [0, 1, 2]
                .map(|which| self.places[node][which].map(|at| &self.versions[which].keys[at]));
            match [0, 1, 2].map(|which| self.block(node, which)) {
                [base, Some(x), Some(y)] => {
                    let texts = [base, Some(x), Some(y)]
                        .map(|block| block.map(|block| block.text.trim_end()));
                    if let Some(text) = three_way(texts[0], texts[1], texts[2]) {
                        return vec![if text == texts[1] { x } else { y }.clone()];
                    }
                    if let Some(key) = three_way(keys[0], keys[1], keys[2]) {
                        return vec![if key == keys[1] { x } else { y }.clone()];
                    }
                    let merged = edit::merge(base, x, y);
                    let has_already = |(side, other): (usize, usize)| {
                        keys[other].is_some_and(|key| news[side - 1].contains(key))
                            || merged.iter().any(|block| {
                                DisagreementComment::of(block).is_some()
                                    && news[side - 1].contains(&block.key())
                            })
                    };
                    match [(1, 2), (2, 1)].map(has_already) {
                        [true, false] => vec![x.clone()],
                        [false, true] => vec![y.clone()],
                        _ => merged,
                    }
                }
                [_, Some(only), None] | [_, None, Some(only)] if keys[1].or(keys[2]) != keys[0] => {
                    vec![only.clone()]
                }
                _ => Vec::new(),
            }
        };
        (0..self.places.len()).map(content).collect()
    }

    /// The heading that a node is under in one version, if it is in that version.
    fn parent_in(&self, node: usize, which: usize) -> Option<Option<usize>> {
        let parent = self.versions[which].parent(self.places[node][which]?);
        Some(
            parent.or(self
                .new_title
                .filter(|_| self.any_block(node).level() != Some(1))),
        )
    }

    fn parent(&self, node: usize, contents: &[Vec<Block>]) -> Option<usize> {
        let level = |node: usize| {
            contents[node]
                .last()
                .unwrap_or(self.any_block(node))
                .level()
        };
        let parent = match [0, 1, 2].map(|which| self.parent_in(node, which)) {
            [base, Some(x), Some(y)] => three_way(base, Some(x), Some(y)).unwrap_or_else(|| {
                // Placed twice: the words that stay live stay under the heading they were written for.
                let is_live = |which| {
                    contents[node].last().map(Block::key) == self.block(node, which).map(Block::key)
                };
                let preference = |(parent, which): &(Option<usize>, usize)| {
                    (
                        !is_live(*which),
                        parent.map(|parent| &self.any_block(parent).text),
                    )
                };
                Some(std::cmp::min_by_key((x, 1), (y, 2), preference).0)
            }),
            [base, x, y] => x.or(y).or(base),
        };
        // Levels must fall towards the root, or two headings could end up under each other.
        parent.flatten().filter(|parent| {
            level(*parent).is_some_and(|above| level(node).is_none_or(|own| above < own))
        })
    }

    /// All nodes in reading order, each with its heading.
    fn order(&self, contents: &[Vec<Block>]) -> Vec<(usize, Option<usize>)> {
        let parents: Vec<_> = (0..self.places.len())
            .map(|node| self.parent(node, contents))
            .collect();
        let mut children: HashMap<Option<usize>, [Vec<usize>; 3]> = HashMap::new();
        for (which, version) in self.versions.iter().enumerate() {
            for node in version.nodes.iter().copied() {
                let parent = parents[node];
                let is_anywhere = (0..3).any(|which| self.parent_in(node, which) == Some(parent));
                if self.parent_in(node, which) == Some(parent) || !is_anywhere {
                    children.entry(parent).or_default()[which].push(node);
                }
            }
        }
        // A run that goes on with the list above leads, so that prose does not come between.
        let rank = |node: usize| {
            let block = self.any_block(node);
            (
                !block.gap.is_empty(),
                std::cmp::Reverse(block.level()),
                &block.text,
            )
        };
        let (mut order, mut waiting) = (Vec::new(), vec![None]);
        while let Some(node) = waiting.pop() {
            order.extend(node.map(|node: usize| (node, parents[node])));
            if let Some([base, x, y]) = children.get(&node) {
                let mut under = weave(base, [x, y], &rank);
                under.sort_by_key(|node| self.any_block(*node).level().is_some());
                waiting.extend(under.into_iter().rev().map(Some));
            }
        }
        order
    }

    fn lay_out(&self, mut contents: Vec<Vec<Block>>) -> Vec<Block> {
        let order = self.order(&contents);
        self.drop_repeats(&order, &mut contents);
        for (node, parent) in order.iter().rev() {
            // A deleted heading comes back for what the other side wrote under it.
            if let Some(parent) =
                parent.filter(|parent| contents[*parent].is_empty() && !contents[*node].is_empty())
            {
                contents[parent] = vec![self.any_block(parent).clone()];
            }
        }
        let (mut blocks, mut previous): (Vec<Block>, _) = (Vec::new(), None);
        for (node, _) in order {
            let mut group = std::mem::take(&mut contents[node]);
            let Some(first) = group.first_mut() else {
                continue;
            };
            first.gap = previous
                .map(|previous| self.gap(previous, node))
                .unwrap_or_default();
            previous = Some(node);
            if group.len() > 1 && group[1].is_nested() {
                // A comment inside a list would be loaded, so it goes above the item that holds this one.
                let mut note = group.remove(0);
                group[0].gap = std::mem::take(&mut note.gap);
                let top = blocks
                    .iter()
                    .rposition(|block| !block.is_nested())
                    .unwrap_or(0);
                note.gap = blocks
                    .get_mut(top)
                    .map(|item| std::mem::take(&mut item.gap))
                    .unwrap_or_default();
                blocks.insert(top, note);
            }
            blocks.extend(group);
        }
        for block in blocks
            .iter_mut()
            .filter(|block| !block.text.ends_with('\n'))
        {
            block.text.push('\n');
        }
        blocks
    }

    /// A long block stands no more often than on either side, though one added it and one edited towards it.
    fn drop_repeats(&self, order: &[(usize, Option<usize>)], contents: &mut [Vec<Block>]) {
        let mut counts: HashMap<&str, [usize; 3]> = HashMap::new();
        for which in [1, 2] {
            let long = self.versions[which]
                .keys
                .iter()
                .filter(|key| key.len() >= LONG_BLOCK);
            long.for_each(|key| counts.entry(key).or_default()[which] += 1);
        }
        for (node, _) in order {
            if let [block] = &contents[*node][..]
                && block.level().is_none()
                && let Some([seen, x, y]) = counts.get_mut(block.key().as_str())
            {
                *seen += 1;
                if *seen > *x.max(y) {
                    contents[*node].clear();
                }
            }
        }
    }

    /// The blank lines between two nodes: as they were if they were neighbours, else as between their like.
    fn gap(&self, above: usize, below: usize) -> String {
        let above_in = |which: usize| {
            let position = self.places[below][which]?;
            Some((
                position.checked_sub(1)?,
                &self.versions[which].blocks[position].gap,
            ))
        };
        let as_neighbours = |which| {
            above_in(which)
                .filter(|(at, _)| self.versions[which].nodes[*at] == above)
                .map(|(_, gap)| gap)
        };
        let known = match [0, 1, 2].map(as_neighbours) {
            [base, Some(x), Some(y)] => three_way(base, Some(x), Some(y)).unwrap_or(Some(x.max(y))),
            [_, x, y] => x.or(y),
        };
        let (upper, lower) = (self.any_block(above), self.any_block(below));
        let after_its_like = |which: usize| {
            above_in(which)
                .filter(|(at, _)| self.versions[which].blocks[*at].kind == upper.kind)
                .map(|(_, gap)| gap)
        };
        let before_its_like = |which: usize| {
            let next = self.versions[which]
                .blocks
                .get(self.places[above][which]? + 1)?;
            (next.kind == lower.kind && lower.kind != BlockKind::Row).then_some(&next.gap)
        };
        let alike = || {
            [1, 2]
                .into_iter()
                .find_map(after_its_like)
                .or_else(|| [1, 2].into_iter().find_map(before_its_like))
                .filter(|gap| !gap.is_empty() || lower.kind != BlockKind::Paragraph)
        };
        let starts_table = lower.kind == BlockKind::Row && !lower.gap.is_empty();
        let plain = if upper.needs_gap_before(lower) || starts_table {
            "\n"
        } else {
            ""
        };
        known
            .or_else(alike)
            .map_or(plain, String::as_str)
            .to_owned()
    }
}
