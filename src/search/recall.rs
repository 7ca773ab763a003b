//! Picks the archived entries that a prompt is clearly about. A wrong one costs more than a missed
//! one.
//!
//! Each term of the prompt gets a weight, which is 1 for a term that only one entry has. An entry's
//! strength is the sum of the weights of the terms that it has.

use super::query::stem_of;
use super::rank::{Hit, Ranking, rank, rarity};
use super::{Item, Query};
use std::ops::RangeInclusive;

const MAX_ENTRIES: usize = 5;

/// Words that turn up in prompts about anything. An archive is too small to show that they are
/// common.
const EVERYDAY_WORDS: &str = "\
    add again app bug build call change check class clean code comment commit continue create \
    current data delete error example explain fail file find first fix function go good help \
    implement keep know last line list look make method module move name need new next ok open \
    project read refactor remember remove rename return review run see set show simple start \
    string sure test thanks thing think time try type update use user value variable want way \
    work write yes";
/// A shorter term says as little as an everyday word.
const MIN_TELLING_BYTES: usize = 3;
/// Japanese writes its particles and endings in this script.
const HIRAGANA: RangeInclusive<char> = '\u{3040}'..='\u{309f}';
/// What a term that says little is worth, against any other.
const EVERYDAY_WEIGHT: f64 = 0.25;
/// Rarity is judged as if the archive had this many more entries, about other things.
const IMAGINED_ENTRIES: usize = 40;

/// What a mention in the body alone is worth, against one in the title or the description.
const BODY_WEIGHT: f64 = 0.4;
/// An entry that has every term of a prompt with this many or more is no chance match, so each
/// term counts in full wherever it stands.
const MIN_TERMS_OF_FULL_MATCH: usize = 3;

/// A short prompt is about an entry that has this share of its weight.
const SHARE_OF_SHORT_PROMPT: f64 = 0.55;
/// No prompt is about an entry that is weaker than this.
const MIN_STRENGTH: f64 = 0.7;
/// No entry has most of a long prompt. There, this strength is enough, plus a small share of the
/// prompt's weight, since a longer prompt meets more words by chance.
const STRENGTH_FOR_LONG_PROMPT: f64 = 1.2;
const SHARE_OF_LONG_PROMPT: f64 = 0.06;
/// An entry must have this share of the strength of the strongest.
const SHARE_OF_STRONGEST: f64 = 0.7;

/// The entries that `prompt` is clearly about, best first.
pub fn clear_matches<'a>(prompt: &str, archive: &'a [Item]) -> Vec<&'a Item> {
    // A prompt with no word in it is about nothing.
    let Ok(query) = Query::words(prompt) else {
        return Vec::new();
    };
    let ranking = rank(&query, archive);
    let weights = term_weights(&query, &ranking, archive.len());
    let strongest = ranking
        .hits
        .iter()
        .map(|hit| strength(hit, &weights))
        .fold(0.0, f64::max);
    let enough = needed_strength(weights.iter().sum()).max(SHARE_OF_STRONGEST * strongest);
    ranking
        .hits
        .iter()
        .filter(|hit| strength(hit, &weights) >= enough)
        .map(|hit| hit.item)
        .take(MAX_ENTRIES)
        .collect()
}

/// The weight of each term of the query.
fn term_weights(query: &Query, ranking: &Ranking, archive_size: usize) -> Vec<f64> {
    let size = archive_size + IMAGINED_ENTRIES;
    let everyday_stems: Vec<String> = EVERYDAY_WORDS.split(' ').map(stem_of).collect();
    let mut weights = Vec::new();
    for (term, &entries_with_term) in query.terms.iter().zip(&ranking.items_with_term) {
        let mut weight = rarity(entries_with_term.max(1), size) / rarity(1, size);
        if says_little(term, &everyday_stems) {
            weight *= EVERYDAY_WEIGHT;
        }
        weights.push(weight);
    }
    weights
}

fn says_little(term: &String, everyday_stems: &[String]) -> bool {
    everyday_stems.contains(term)
        || term.len() < MIN_TELLING_BYTES
        || term.starts_with(char::is_numeric)
        || term.starts_with(|first| HIRAGANA.contains(&first))
}

fn strength(hit: &Hit, weights: &[f64]) -> f64 {
    let is_full_match = hit.mentions.len() >= MIN_TERMS_OF_FULL_MATCH
        && hit.mentions.iter().all(|of_term| of_term.is_anywhere());
    let mut strength = 0.0;
    for (of_term, weight) in hit.mentions.iter().zip(weights) {
        if is_full_match || of_term.in_title || of_term.in_description {
            strength += weight;
        } else if of_term.times_in_body > 0 {
            strength += BODY_WEIGHT * weight;
        }
    }
    strength
}

/// How strong an entry must be, for a prompt whose terms weigh this much in all.
fn needed_strength(prompt_weight: f64) -> f64 {
    let if_short = SHARE_OF_SHORT_PROMPT * prompt_weight;
    let if_long = STRENGTH_FOR_LONG_PROMPT + SHARE_OF_LONG_PROMPT * prompt_weight;
    if_short.clamp(MIN_STRENGTH, if_long)
}
