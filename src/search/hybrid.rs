//! Ranks by meaning and by words together.
//!
//! Meaning finds a note that says the same in other words, but is vague about names and identifiers.
//! So an item that has every word of the query comes first, and the rest go mostly by meaning.

use super::Item;
use super::rank::{Hit, Ranking, rarity};
use crate::meaning::Closeness;

/// An item gains its share of the query's words, to this power. So having them all is worth more
/// than any closeness, and having one of many, as a paraphrase does by chance, next to nothing.
const POWER_OF_SHARE: i32 = 4;
/// What the best possible score by words adds.
const WORTH_OF_SCORE: f64 = 0.5;
/// An item that has no word of the query needs this share of the closeness of the closest.
const SHARE_OF_CLOSEST: f64 = 0.5;
/// Some item is always the closest. If none has a word of the query, that one must have this share
/// of what is clearly close, or else nothing is found. A person can skip a wrong result, so this
/// asks for less than recall does.
const SHARE_OF_CLEAR: f64 = 0.65;
const MIN_CLOSEST: f64 = 0.15;

/// The hits of `ranking`, and the `items` that are close in meaning, best first.
pub fn fuse<'a>(ranking: Ranking<'a>, items: &'a [Item], closeness: &Closeness) -> Vec<Hit<'a>> {
    let mut rarities = Vec::new();
    for &items_with_term in &ranking.items_with_term {
        rarities.push(rarity(items_with_term.max(1), items.len()));
    }
    let best_possible: f64 = rarities.iter().sum();
    let enough = enough_without_words(closeness, !ranking.hits.is_empty());

    let mut hits = Vec::new();
    for mut hit in ranking.with_misses(items) {
        let close = closeness.of_notes[hit.position].unwrap_or(0.0);
        if !hit.has_a_term() && close < enough {
            continue;
        }
        let share_of_words = rarity_of_terms_in(&hit, &rarities) / best_possible;
        let share_of_score = hit.score / best_possible;
        hit.score = close.max(0.0)
            + share_of_words.powi(POWER_OF_SHARE)
            + WORTH_OF_SCORE * share_of_score.powi(2);
        hits.push(hit);
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits
}

fn rarity_of_terms_in(hit: &Hit, rarities: &[f64]) -> f64 {
    let mut sum = 0.0;
    for (mentions, rarity) in hit.mentions.iter().zip(rarities) {
        if mentions.is_anywhere() {
            sum += rarity;
        }
    }
    sum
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
