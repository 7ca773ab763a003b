//! Finds which piece of the base each piece of a side descends from.

use crate::memory::text::Words;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::Hash;

/// How many candidates either way a piece is compared with, which keeps a rewrite linear.
const WINDOW: usize = 24;

/// The positions in `values` of a longest rising run.
pub fn longest_rising(values: &[usize]) -> Vec<usize> {
    let (mut ends, mut previous): (Vec<usize>, _) = (Vec::new(), vec![None; values.len()]);
    for (position, value) in values.iter().enumerate() {
        let length = ends.partition_point(|end| values[*end] < *value);
        previous[position] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = position,
            None => ends.push(position),
        }
    }
    let mut run: Vec<_> =
        std::iter::successors(ends.last().copied(), |position| previous[*position]).collect();
    run.reverse();
    run
}

/// Unpaired pieces that lie between the same two paired ones.
#[derive(Default)]
pub struct Gap {
    pub base: Vec<usize>,
    pub side: Vec<usize>,
}

pub struct Alignment {
    /// For each piece of the side, its piece of the base.
    pub origin: Vec<Option<usize>>,
    pub taken: Vec<bool>,
}

impl Alignment {
    /// Pairs equal pieces: those that occur once, then their neighbours, then the rest in order.
    pub fn exact(base: &[String], side: &[String]) -> Alignment {
        let mut alignment = Alignment {
            origin: vec![None; side.len()],
            taken: vec![false; base.len()],
        };
        let mut places: HashMap<&str, [Vec<usize>; 2]> = HashMap::new();
        for (which, keys) in [base, side].into_iter().enumerate() {
            keys.iter()
                .enumerate()
                .for_each(|(at, key)| places.entry(key).or_default()[which].push(at));
        }
        for [in_base, in_side] in places.values() {
            if let ([b], [s]) = (&in_base[..], &in_side[..]) {
                alignment.pair(*b, *s);
            }
        }
        let extend = |alignment: &mut Alignment, b: Option<usize>, s: usize| {
            if let Some(b) = b.filter(|b| base.get(*b) == Some(&side[s])) {
                alignment.pair(b, s);
            }
        };
        for s in 0..side.len() {
            let next = if s == 0 {
                Some(0)
            } else {
                alignment.origin[s - 1].map(|b| b + 1)
            };
            extend(&mut alignment, next, s);
        }
        for s in (0..side.len()).rev() {
            let below = alignment
                .origin
                .get(s + 1)
                .copied()
                .unwrap_or(Some(base.len()));
            extend(&mut alignment, below.and_then(|b| b.checked_sub(1)), s);
        }
        for gap in alignment.gaps() {
            alignment.pair_equal(&gap, |b| Some(&base[b]), |s| Some(&side[s]));
        }
        alignment
    }

    /// Pairs two pieces, unless either is paired already.
    pub fn pair(&mut self, base: usize, side: usize) {
        if !self.taken[base] && self.origin[side].is_none() {
            (self.taken[base], self.origin[side]) = (true, Some(base));
        }
    }

    pub fn unpaired(&self) -> Gap {
        Gap {
            base: (0..self.taken.len()).filter(|b| !self.taken[*b]).collect(),
            side: (0..self.origin.len())
                .filter(|s| self.origin[*s].is_none())
                .collect(),
        }
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let pairs: Vec<(usize, usize)> = self
            .origin
            .iter()
            .enumerate()
            .filter_map(|(s, b)| Some(((*b)?, s)))
            .collect();
        let bases: Vec<usize> = pairs.iter().map(|(b, _)| *b).collect();
        let fixed: Vec<_> = longest_rising(&bases)
            .into_iter()
            .map(|position| pairs[position])
            .collect();
        let (unpaired, mut gaps) = (self.unpaired(), BTreeMap::<usize, Gap>::new());
        for b in unpaired.base {
            gaps.entry(fixed.partition_point(|pair| pair.0 < b))
                .or_default()
                .base
                .push(b);
        }
        for s in unpaired.side {
            gaps.entry(fixed.partition_point(|pair| pair.1 < s))
                .or_default()
                .side
                .push(s);
        }
        gaps.into_values()
            .filter(|gap| !gap.base.is_empty() && !gap.side.is_empty())
            .collect()
    }

    pub fn pair_equal<K: Hash + Eq>(
        &mut self,
        gap: &Gap,
        base: impl Fn(usize) -> Option<K>,
        side: impl Fn(usize) -> Option<K>,
    ) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (b, key) in gap.base.iter().filter_map(|b| Some((*b, base(*b)?))) {
            waiting.entry(key).or_default().push_back(b);
        }
        for s in &gap.side {
            if let Some(b) = side(*s).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.pair(b, *s);
            }
        }
    }

    /// Pairs pieces of one class that are alike enough, the most alike first.
    pub fn pair_alike<'a, C: PartialEq>(
        &mut self,
        gap: &Gap,
        least: f64,
        base: impl Fn(usize) -> Option<(C, &'a str)>,
        side: impl Fn(usize) -> Option<(C, &'a str)>,
    ) {
        let words = |at: &usize, (class, text): (C, &str)| (*at, class, Words::of(text));
        let old: Vec<_> = gap
            .base
            .iter()
            .filter_map(|b| Some(words(b, base(*b)?)))
            .collect();
        let new: Vec<_> = gap
            .side
            .iter()
            .filter(|_| !old.is_empty())
            .filter_map(|s| Some(words(s, side(*s)?)))
            .collect();
        let mut candidates = Vec::new();
        for (rank, (s, class, words)) in new.iter().enumerate() {
            let middle = rank * old.len() / new.len();
            for (b, other_class, other) in
                &old[middle.saturating_sub(WINDOW)..old.len().min(middle + WINDOW)]
            {
                let score = if class == other_class {
                    words.kinship(other)
                } else {
                    0.0
                };
                if score >= least {
                    candidates.push((score, *b, *s));
                }
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.into_iter().for_each(|(_, b, s)| self.pair(b, s));
    }
}
