//! Ranks by meaning and by words together.
//!
//! Meaning finds a note that says the same in other words, but is vague about names and identifiers.
//! So an item that has every word of the query comes first, and the rest go mostly by meaning.

use super::Item;
use super::rank::{Hit, Mentions, Ranking, rarity};
use crate::meaning::Closeness;

/// More than any closeness.
const WORTH_OF_EVERY_WORD: f64 = 1.0;
/// What the best possible score by words adds.
const WORTH_OF_WORDS: f64 = 0.5;
/// An item that has no word of the query needs this share of the closeness of the closest.
const SHARE_OF_CLOSEST: f64 = 0.5;
/// Some item is always the closest. If none has a word of the query, that one must have this share
/// of what is clearly close, or else nothing is found. A person can skip a wrong result, so this
/// asks for less than recall does.
const SHARE_OF_CLEAR: f64 = 0.65;
const MIN_CLOSEST: f64 = 0.15;

/// The hits of `ranking`, and the `items` that are close in meaning, best first.
pub fn fuse<'a>(ranking: Ranking<'a>, items: &'a [Item], closeness: &Closeness) -> Vec<Hit<'a>> {
    let rarities = ranking.items_with_term.iter();
    let best_possible: f64 = rarities.map(|&n| rarity(n.max(1), items.len())).sum();
    let enough = enough_without_words(closeness, !ranking.hits.is_empty());

    let mut hits = Vec::new();
    for mut hit in ranking.with_misses(items) {
        let close = closeness.of_notes[hit.position].unwrap_or(0.0);
        if !hit.has_a_term() && close < enough {
            continue;
        }
        // Squared, so that one word of many, which a paraphrase meets by chance, adds little.
        let by_words = (hit.score / best_possible).powi(2);
        hit.score = close.max(0.0) + WORTH_OF_WORDS * by_words;
        if hit.mentions.iter().all(Mentions::is_anywhere) {
            hit.score += WORTH_OF_EVERY_WORD;
        }
        hits.push(hit);
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits
}

/// How close an item must be, to be found by its meaning alone.
fn enough_without_words(closeness: &Closeness, has_hits_by_words: bool) -> f64 {
    let closest = closeness.closest();
    let more_than_chance = MIN_CLOSEST.max(SHARE_OF_CLEAR * closeness.clear_level());
    if !has_hits_by_words && closest < more_than_chance {
        return f64::INFINITY;
    }
    Closeness::FAR.max(SHARE_OF_CLOSEST * closest)
}
