//! Picks the archived entries that a prompt is clearly about. A wrong one costs more than a missed
//! one.
//!
//! Each term of the prompt gets a weight, which is 1 for a term that only one entry has. An entry's
//! strength is the sum of the weights of the terms that it has. Its evidence is 1 if that is just
//! enough. With a model, being close in meaning adds to the evidence, and being far takes from it.

use super::item::archived_items;
use super::query::stem_of;
use super::rank::{Hit, Ranking, rank, rarity};
use super::{Item, Query};
use crate::config::{Binding, Machine};
use crate::error::Result;
use crate::meaning::Closeness;
use crate::sync;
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
/// An entry must have this share of the evidence of the strongest.
const SHARE_OF_STRONGEST: f64 = 0.7;

/// Meaning starts to add evidence at this share of what is clearly close, and there it adds 1.
const SHARE_OF_CLEAR: f64 = 0.7;
/// "Fix the failing test" is close to every note on tests. So meaning counts in full only for a
/// prompt whose terms weigh this much.
const WEIGHT_OF_TELLING_PROMPT: f64 = 4.0;
/// What it takes from the evidence that an entry is about something else.
const DOUBT_WHEN_FAR: f64 = 0.2;

/// The archived entries of `memories`. Each has the key of its memory as its project.
pub fn archive_of(machine: &Machine, memories: &[Binding]) -> Result<Vec<Item>> {
    let mut archive = Vec::new();
    for memory in memories {
        for mut item in archived_items(&sync::stored_meta(machine, &memory.key)?.meta) {
            item.project = memory.key.clone();
            archive.push(item);
        }
    }
    Ok(archive)
}

/// The entries that `prompt` is clearly about, best first. `closeness` is theirs to the prompt.
pub fn clear_matches<'a>(
    prompt: &str,
    archive: &'a [Item],
    closeness: Option<&Closeness>,
) -> Vec<&'a Item> {
    // A prompt with no word in it is about nothing.
    let Ok(query) = Query::words(prompt) else {
        return Vec::new();
    };
    let ranking = rank(&query, archive);
    let weights = term_weights(&query, &ranking, archive.len());
    let prompt_weight = weights.iter().sum();
    let mut by_meaning = vec![0.0; archive.len()];
    if let Some(closeness) = closeness {
        by_meaning = evidence_by_meaning(closeness, prompt_weight);
    }

    let mut candidates = Vec::new();
    let mut strongest: f64 = 0.0;
    for hit in ranking.with_misses(archive) {
        let by_words = strength(&hit, &weights) / needed_strength(prompt_weight);
        let evidence = by_words + by_meaning[hit.position];
        strongest = strongest.max(evidence);
        candidates.push((hit.item, evidence));
    }
    candidates.retain(|(_, evidence)| *evidence >= (SHARE_OF_STRONGEST * strongest).max(1.0));
    if closeness.is_some() {
        candidates.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    }
    candidates.truncate(MAX_ENTRIES);
    candidates.into_iter().map(|(item, _)| item).collect()
}

/// What the meaning of each entry adds to its evidence.
fn evidence_by_meaning(closeness: &Closeness, prompt_weight: f64) -> Vec<f64> {
    let clear = closeness.clear_level();
    let start = SHARE_OF_CLEAR * clear;
    let trust = (prompt_weight / WEIGHT_OF_TELLING_PROMPT).min(1.0);
    let mut evidence = Vec::new();
    for close in &closeness.of_notes {
        evidence.push(match *close {
            Some(close) if close < Closeness::FAR => -DOUBT_WHEN_FAR,
            Some(close) if close > start => trust * (close - start) / (clear - start),
            _ => 0.0,
        });
    }
    evidence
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
