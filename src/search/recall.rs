//! Picks the archived entries that a prompt is clearly about. A wrong one costs more than a missed one.

use super::query::stem_of;
use super::{Hit, Item, Query, rank, rarity};

pub const MOST_ENTRIES: usize = 5;
/// Words that turn up in prompts about anything. An archive is too small to show that they are common.
const EVERYDAY_WORDS: &str = "add again app bug build call change check class clean code comment commit continue create current data \
    delete error example explain fail file find first fix function go good help implement keep know last line list look make method \
    module move name need new next ok open project read refactor remember remove rename return review run see set show simple start \
    string sure test thanks thing think time try type update use user value variable want way work write yes";
const EVERYDAY_WEIGHT: f64 = 0.25;
/// Rarity is judged as if the archive had this many more entries, about other things.
const IMAGINED_ENTRIES: usize = 40;
/// What a mention in the body alone is worth, against one in the title or the description.
const BODY_WEIGHT: f64 = 0.4;

pub fn clear_matches<'a>(prompt: &str, archive: &'a [Item]) -> Vec<&'a Item> {
    let Ok(query) = Query::words(prompt) else {
        return Vec::new();
    };
    let (ranking, size) = (rank(&query, archive), archive.len() + IMAGINED_ENTRIES);
    let everyday: Vec<String> = EVERYDAY_WORDS.split(' ').map(stem_of).collect();
    let weigh = |(term, holders): (&String, &usize)| {
        let is_slight = everyday.contains(term)
            || term.len() < 3
            || term.starts_with(|c: char| c.is_numeric() || ('\u{3040}'..='\u{309f}').contains(&c));
        rarity((*holders).max(1), size) / rarity(1, size)
            * if is_slight { EVERYDAY_WEIGHT } else { 1.0 }
    };
    let weights: Vec<f64> = query
        .terms
        .iter()
        .zip(&ranking.holders)
        .map(weigh)
        .collect();
    let whole: f64 = weights.iter().sum();
    let strength = |hit: &Hit| {
        let has_every_term = hit.counts.len() >= 3 && !hit.counts.contains(&[0; 3]);
        let worth = |count: &[u32; 3]| {
            if has_every_term || count[0] + count[1] > 0 {
                1.0
            } else {
                BODY_WEIGHT * f64::from(count[2].min(1))
            }
        };
        hit.counts
            .iter()
            .zip(&weights)
            .map(|(count, weight)| worth(count) * weight)
            .sum::<f64>()
    };
    // A long prompt meets more words by chance. A short one is clear if the entry has most of it.
    let enough = (0.55 * whole).clamp(0.7, 1.2 + 0.06 * whole);
    let best = ranking.hits.iter().map(strength).fold(0.0, f64::max);
    ranking
        .hits
        .iter()
        .filter(|hit| strength(hit) >= enough.max(0.7 * best))
        .map(|hit| hit.item)
        .take(MOST_ENTRIES)
        .collect()
}
