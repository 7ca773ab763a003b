//! A query's terms, and where they stand in a text.
//!
//! Stemming every word of every file would be slow. So one pattern finds the places where a term
//! could start, and only the words there are stemmed.

use crate::error::{Error, Result};
use crate::memory::text::{for_each_word, is_unspaced};
use regex::{Regex, RegexBuilder};
use rust_stemmers::{Algorithm, Stemmer};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

/// Terms past this many are dropped. A prompt may have a whole log pasted in.
const MOST_TERMS: usize = 64;
const STOP_WORDS: &str = "a about after again all also am an and any are as at be because been before but by can could did do does \
    for from get had has have how i if in into is it its just let me more my no not now of on one only or our out please s should \
    so some t than that the their them then there these they this those to too up us was we were what when where which while who \
    why will with would you your";

pub struct Query {
    /// Stems, or pairs of characters of an unspaced script.
    pub terms: Vec<String>,
    starts: Regex,
    is_regex: bool,
    known_words: RefCell<HashMap<String, Option<usize>>>,
}

pub fn stem_of(word: &str) -> String {
    let stem = |word: &str| Stemmer::create(Algorithm::English).stem(word).into_owned();
    let first = stem(&word.to_lowercase());
    // The stemmer takes `rebalancing` to `rebalanc`, but `rebalance` to `rebal`.
    if first.ends_with("nc") {
        stem(&format!("{first}e"))
    } else {
        first
    }
}

/// Whether a part of an identifier starts at `at`, as in `retryCount`, `HTTPServer` or `sha256`.
fn starts_part(text: &str, at: usize) -> bool {
    let mut rest = text[at..].chars();
    let (Some(before), Some(here)) = (text[..at].chars().next_back(), rest.next()) else {
        return true;
    };
    let is_letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let ends_acronym = here.is_uppercase()
        && rest.next().is_some_and(char::is_lowercase)
        && rest.next().is_some_and(char::is_lowercase);
    !is_letter(before)
        || !is_letter(here)
        || before.is_numeric() != here.is_numeric()
        || (before.is_lowercase() && here.is_uppercase())
        || ends_acronym
}

fn part_end(text: &str, start: usize) -> usize {
    text[start..]
        .char_indices()
        .skip(1)
        .map(|(at, _)| start + at)
        .find(|at| starts_part(text, *at))
        .unwrap_or(text.len())
}

impl Query {
    pub fn words(text: &str) -> Result<Query> {
        let mut words: Vec<String> = Vec::new();
        for_each_word(&text[..text.floor_char_boundary(20_000)], |_, word| {
            let first_end = if word.starts_with(is_unspaced) {
                word.len()
            } else {
                part_end(word, 0)
            };
            let starts = std::iter::successors(Some(0), |start| {
                Some(part_end(word, *start)).filter(|end| *end < word.len())
            });
            words.extend(
                starts
                    .filter(|_| first_end < word.len())
                    .map(|start| word[start..part_end(word, start)].to_lowercase()),
            );
            words.push(word.to_lowercase());
        });
        let is_stop_word = |word: &String| STOP_WORDS.split(' ').any(|stop| stop == word);
        if !words.iter().all(is_stop_word) {
            words.retain(|word| !is_stop_word(word));
        }
        let (mut terms, mut starts) = (Vec::new(), Vec::new());
        for word in words.iter().filter(|word| word.len() < 100) {
            let term = stem_of(word);
            if !terms.contains(&term) && terms.len() < MOST_TERMS {
                // A stem's last letter may differ from the word's, as `retri` does from `retry`.
                let shared = term
                    .chars()
                    .zip(word.chars())
                    .take_while(|(a, b)| a == b)
                    .count();
                let length = if term.len() > 3 && term.ends_with(['i', 'e']) {
                    shared.min(term.chars().count() - 1)
                } else {
                    shared
                };
                starts.push(regex::escape(
                    &word.chars().take(length.max(1)).collect::<String>(),
                ));
                terms.push(term);
            }
        }
        if terms.is_empty() {
            return Err(Error::usage(
                "the query has no word in it",
                "use --regex to look for punctuation",
            ));
        }
        Ok(Query {
            terms,
            is_regex: false,
            ..Query::regex(&starts.join("|"))?
        })
    }

    pub fn regex(pattern: &str) -> Result<Query> {
        let starts = RegexBuilder::new(pattern)
            .case_insensitive(true)
            .multi_line(true)
            .crlf(true)
            .build();
        let starts = starts.map_err(|error| {
            Error::usage(
                error.to_string(),
                "correct the pattern, or leave out --regex",
            )
        })?;
        Ok(Query {
            terms: vec![pattern.to_owned()],
            starts,
            is_regex: true,
            known_words: RefCell::default(),
        })
    }

    pub fn may_match(&self, text: &str) -> bool {
        self.starts.is_match(text)
    }

    fn term_of(&self, word: &str) -> Option<usize> {
        let known = self.known_words.borrow().get(word).copied();
        known.unwrap_or_else(|| {
            let stem = stem_of(word);
            *self
                .known_words
                .borrow_mut()
                .entry(word.to_owned())
                .or_insert(self.terms.iter().position(|term| *term == stem))
        })
    }

    /// Calls `each` with the term and the place of every match, from left to right.
    pub fn for_each_match(&self, text: &str, mut each: impl FnMut(usize, Range<usize>)) {
        if self.is_regex {
            return self
                .starts
                .find_iter(text)
                .for_each(|found| each(0, found.range()));
        }
        let mut from = 0;
        while let Some(start) = self.starts.find_at(text, from).map(|found| found.start()) {
            from = text.ceil_char_boundary(start + 1);
            if text[start..].starts_with(is_unspaced) {
                let here = self
                    .terms
                    .iter()
                    .enumerate()
                    .filter(|(_, term)| text[start..].starts_with(*term));
                here.for_each(|(term, pair)| each(term, start..start + pair.len()));
            } else if starts_part(text, start) {
                let near = &text[start..text.floor_char_boundary(start + 100)];
                let (part, whole) = (
                    part_end(near, 0),
                    near.find(|c: char| !c.is_alphanumeric() || is_unspaced(c))
                        .unwrap_or(near.len()),
                );
                for length in [Some(part), Some(whole).filter(|whole| *whole > part)]
                    .into_iter()
                    .flatten()
                {
                    self.term_of(&near[..length])
                        .into_iter()
                        .for_each(|term| each(term, start..start + length));
                }
            }
        }
    }
}
