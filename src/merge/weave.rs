//! Merges the order of a list that two sides have each rearranged and added to.

use super::align::longest_rising;
use std::collections::{HashMap, HashSet};

/// Every id of the three lists, once. What a side added or moved follows what it followed there.
/// Two runs at one place stay whole, and `rank` of their first new ids says which leads.
pub fn weave<R: Ord>(
    base: &[usize],
    sides: [&[usize]; 2],
    rank: &impl Fn(usize) -> R,
) -> Vec<usize> {
    let place: HashMap<usize, usize> = base
        .iter()
        .enumerate()
        .map(|(place, id)| (*id, place))
        .collect();
    let [x, y] = sides.map(|side| runs(&place, side));
    let placed: HashSet<usize> = x.values().chain(y.values()).flatten().copied().collect();
    let mut order = Vec::new();
    for slot in 0..=base.len() {
        let [x, y] = [&x, &y].map(|runs| runs.get(&slot).map_or(&[][..], Vec::as_slice));
        order.extend(join(x, y, rank));
        order.extend(base.get(slot).filter(|id| !placed.contains(id)));
    }
    let mut seen = HashSet::new();
    order.retain(|id| seen.insert(*id));
    order
}

/// What a side added or moved, by the number of base ids above it.
fn runs(place: &HashMap<usize, usize>, side: &[usize]) -> HashMap<usize, Vec<usize>> {
    let places: Vec<usize> = side
        .iter()
        .filter_map(|id| place.get(id).copied())
        .collect();
    let unmoved: HashSet<usize> = longest_rising(&places)
        .into_iter()
        .map(|at| places[at])
        .collect();
    let (mut slot, mut runs) = (0, HashMap::<usize, Vec<usize>>::new());
    for id in side {
        match place.get(id).filter(|place| unmoved.contains(place)) {
            Some(place) => slot = place + 1,
            None => runs.entry(slot).or_default().push(*id),
        }
    }
    runs
}

fn join<R: Ord>(x: &[usize], y: &[usize], rank: &impl Fn(usize) -> R) -> Vec<usize> {
    if x.is_empty() || y.is_empty() {
        return [x, y].concat();
    }
    let in_y: HashSet<&usize> = y.iter().collect();
    let common: Vec<usize> = x.iter().filter(|id| in_y.contains(id)).copied().collect();
    if common.len() == x.len().min(y.len()) {
        return if x.len() >= y.len() { x } else { y }.to_vec();
    }
    // Mostly the same run is one text in two states, such as an old copy with no base.
    if common.len() >= 3 && common.len() * 2 > x.len().max(y.len()) {
        return weave(&common, [x, y], rank);
    }
    let differs = x.iter().zip(y).find(|(a, b)| a != b);
    if differs.is_some_and(|(a, b)| rank(*b) < rank(*a)) {
        [y, x].concat()
    } else {
        [x, y].concat()
    }
}
