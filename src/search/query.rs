//! A query's terms, and where they stand in a text.
//!
//! Stemming every word of every file would be slow. So one pattern finds the places where a term
//! could start, and only the words there are stemmed.

use super::fold::Folded;
use crate::error::{Error, Result};
use crate::memory::text::{for_each_word, is_unspaced, is_word_char};
use regex::{Regex, RegexBuilder};
use rust_stemmers::{Algorithm, Stemmer};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

/// No more of a query is read than this. A prompt may have a whole log pasted in.
const MAX_QUERY_BYTES: usize = 20_000;
/// Terms past this many are dropped.
const MAX_TERMS: usize = 64;
/// A word must be shorter than this to be a term.
const MAX_WORD_BYTES: usize = 100;
/// A stem of at most this many bytes is looked for with its last letter, or it would match too
/// much.
const MAX_SHORT_STEM_BYTES: usize = 3;
/// Words that are too common to look for, unless the query has no others.
const STOP_WORDS: &str = "\
    a about after again all also am an and any are as at be because been before but by can could \
    did do does for from get had has have how i if in into is it its just let me more my no not \
    now of on one only or our out please s should so some t than that the their them then there \
    these they this those to too up us was we were what when where which while who why will with \
    would you your";

/// What to search for: some words, or one regular expression.
pub struct Query {
    /// As it was given.
    pub text: String,
    /// Stems, or pairs of characters of an unspaced script. A regular expression is one term.
    pub terms: Vec<String>,
    /// Matches wherever a term could start. For a regular expression, it is the expression itself.
    starts: Regex,
    is_regex: bool,
    /// For each word that has been stemmed so far, the position of its term, if it has one.
    known_words: RefCell<HashMap<String, Option<usize>>>,
}

impl Query {
    /// A query for the words of a text, in any of their forms, with or without accents.
    pub fn words(text: &str) -> Result<Query> {
        let mut terms = Vec::new();
        let mut starts = Vec::new();
        for word in words_to_look_for(text) {
            if terms.len() == MAX_TERMS {
                break;
            }
            let term = stem_of(&word);
            if !terms.contains(&term) {
                starts.push(regex::escape(&start_of_every_form(&word, &term)));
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
            text: text.to_owned(),
            terms,
            starts: compile(&starts.join("|"))?,
            is_regex: false,
            known_words: RefCell::default(),
        })
    }

    /// A query for a regular expression, in any letter case.
    pub fn regex(pattern: &str) -> Result<Query> {
        Ok(Query {
            text: pattern.to_owned(),
            terms: vec![pattern.to_owned()],
            starts: compile(pattern)?,
            is_regex: true,
            known_words: RefCell::default(),
        })
    }

    /// A quick test: if it fails, the text has no match.
    pub fn may_match(&self, text: &str) -> bool {
        if self.is_regex {
            return self.starts.is_match(text);
        }
        self.starts.is_match(&Folded::of(text).text)
    }

    /// Calls `each` for every match, from left to right, with its term's position and its bytes.
    pub fn for_each_match(&self, text: &str, mut each: impl FnMut(usize, Range<usize>)) {
        if self.is_regex {
            for found in self.starts.find_iter(text) {
                each(0, found.range());
            }
            return;
        }
        let folded = Folded::of(text);
        self.for_each_term(&folded.text, |term, range| {
            each(term, folded.in_original(range))
        });
    }

    /// As [`Query::for_each_match`], for words in a folded text.
    fn for_each_term(&self, text: &str, mut each: impl FnMut(usize, Range<usize>)) {
        let mut from = 0;
        while let Some(found) = self.starts.find_at(text, from) {
            let start = found.start();
            if text[start..].starts_with(is_unspaced) {
                self.match_unspaced(text, start, &mut each);
            } else if starts_part(text, start) {
                self.match_word(text, start, &mut each);
            }
            // Matches can overlap, so go on from the next character.
            from = text.ceil_char_boundary(start + 1);
        }
    }

    /// Reports the terms that stand at `start` letter for letter. Unspaced scripts are not stemmed.
    fn match_unspaced(&self, text: &str, start: usize, each: &mut impl FnMut(usize, Range<usize>)) {
        for (position, term) in self.terms.iter().enumerate() {
            if text[start..].starts_with(term) {
                each(position, start..start + term.len());
            }
        }
    }

    /// Reports the part of an identifier at `start`, and then the rest of the word, if they are
    /// terms.
    fn match_word(&self, text: &str, start: usize, each: &mut impl FnMut(usize, Range<usize>)) {
        let near = &text[start..text.floor_char_boundary(start + MAX_WORD_BYTES)];
        let part_length = part_end(near, 0);
        if let Some(term) = self.term_of(&near[..part_length]) {
            each(term, start..start + part_length);
        }
        let word_length = near.find(|c| !is_word_char(c)).unwrap_or(near.len());
        if word_length > part_length
            && let Some(term) = self.term_of(&near[..word_length])
        {
            each(term, start..start + word_length);
        }
    }

    /// The position of the term that a word is a form of.
    fn term_of(&self, word: &str) -> Option<usize> {
        let mut known_words = self.known_words.borrow_mut();
        if let Some(known) = known_words.get(word) {
            return *known;
        }
        let stem = stem_of(word);
        let position = self.terms.iter().position(|term| *term == stem);
        known_words.insert(word.to_owned(), position);
        position
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    let compiled = RegexBuilder::new(pattern)
        .case_insensitive(true)
        .multi_line(true)
        .crlf(true)
        .build();
    let hint = "correct the pattern, or leave out --regex";
    compiled.map_err(|error| Error::usage(error.to_string(), hint))
}

/// The words of a query that are worth a search, folded and in lower case.
fn words_to_look_for(query: &str) -> Vec<String> {
    let query = &query[..query.floor_char_boundary(MAX_QUERY_BYTES)];
    let mut words = Vec::new();
    for_each_word(&Folded::of(query).text, |word| {
        push_parts_and_word(&mut words, word)
    });
    if !words.iter().all(|word| is_stop_word(word)) {
        words.retain(|word| !is_stop_word(word));
    }
    words.retain(|word| word.len() < MAX_WORD_BYTES);
    words
}

/// For `retryCount`, adds `retry`, `count` and `retrycount`.
fn push_parts_and_word(words: &mut Vec<String>, word: &str) {
    let has_parts = !word.starts_with(is_unspaced) && part_end(word, 0) < word.len();
    if has_parts {
        let mut start = 0;
        while start < word.len() {
            let end = part_end(word, start);
            words.push(word[start..end].to_lowercase());
            start = end;
        }
    }
    words.push(word.to_lowercase());
}

fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop_word| stop_word == word)
}

/// The English stem of a word, in lower case.
pub fn stem_of(word: &str) -> String {
    let stemmer = Stemmer::create(Algorithm::English);
    let stem = stemmer.stem(&word.to_lowercase()).into_owned();
    // The stemmer takes `rebalancing` to `rebalanc`, but `rebalance` to `rebal`.
    if stem.ends_with("nc") {
        return stemmer.stem(&format!("{stem}e")).into_owned();
    }
    stem
}

/// The first letters of `word` that the other words with its stem start with too. At least one.
fn start_of_every_form(word: &str, stem: &str) -> String {
    let mut length = stem
        .chars()
        .zip(word.chars())
        .take_while(|(in_stem, in_word)| in_stem == in_word)
        .count();
    // A stem's last letter may differ from a word's, as `retri` does from `retry`.
    if stem.len() > MAX_SHORT_STEM_BYTES && stem.ends_with(['i', 'e']) {
        length = length.min(stem.chars().count() - 1);
    }
    word.chars().take(length.max(1)).collect()
}

/// Whether a part of an identifier starts at `at`, as in `retryCount`, `HTTPServer` or `sha256`.
/// The edges of a word count too.
fn starts_part(text: &str, at: usize) -> bool {
    let Some(before) = text[..at].chars().next_back() else {
        return true;
    };
    let mut rest = text[at..].chars();
    let Some(here) = rest.next() else {
        return true;
    };
    if !is_word_char(before) || !is_word_char(here) {
        return true;
    }
    if before.is_numeric() != here.is_numeric() {
        return true;
    }
    if !here.is_uppercase() {
        return false;
    }
    if before.is_lowercase() {
        return true;
    }
    // After an acronym it takes two small letters to start a part: `HTTPServer`, but not `URLs`.
    rest.next().is_some_and(char::is_lowercase) && rest.next().is_some_and(char::is_lowercase)
}

/// The offset at which the part of an identifier that starts at `start` ends.
fn part_end(text: &str, start: usize) -> usize {
    for (offset, _) in text[start..].char_indices().skip(1) {
        if starts_part(text, start + offset) {
            return start + offset;
        }
    }
    text.len()
}
