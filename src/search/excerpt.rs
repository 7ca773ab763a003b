//! Picks the line of an item that shows best why it was found.

use super::{Item, Query};
use crate::check::secrets::mask;
use crate::memory::Frontmatter;
use crate::memory::text::squeeze;
use serde::Serialize;
use std::collections::HashSet;
use std::ops::Range;

const MAX_EXCERPT_BYTES: usize = 160;
/// How much of a long line is shown before its first match.
const LEAD_BYTES: usize = MAX_EXCERPT_BYTES / 4;

/// One line of an item, with secrets masked. In JSON it is just the text.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Excerpt {
    pub text: String,
    /// The bytes of `text` that match, from left to right. No two of them touch.
    #[serde(skip)]
    pub matches: Vec<Range<usize>>,
}

impl Excerpt {
    pub fn of(query: &Query, item: &Item) -> Excerpt {
        let text = cut_around_match(query, &best_line(query, item));
        let matches = matches_in(query, &text);
        Excerpt { text, matches }
    }
}

/// The first line that has the most terms. The body comes before what describes it.
/// Empty if the item has no text.
fn best_line(query: &Query, item: &Item) -> String {
    let text = mask(&item.content.lossy());
    let (front, body) = Frontmatter::split(&text);
    let mut descriptions = Vec::new();
    descriptions.extend(front.get("description"));
    descriptions.push(mask(&item.summary));
    descriptions.push(mask(&item.title));

    let mut best = String::new();
    let mut most_terms = 0;
    for line in body.lines().chain(descriptions.iter().map(String::as_str)) {
        let line = squeeze(line);
        let terms = distinct_terms(query, &line);
        if !line.is_empty() && (best.is_empty() || terms > most_terms) {
            best = line;
            most_terms = terms;
        }
    }
    best
}

fn distinct_terms(query: &Query, line: &str) -> usize {
    let mut terms = HashSet::new();
    query.for_each_match(line, |term, _| {
        terms.insert(term);
    });
    terms.len()
}

/// Cuts a long line to a readable length, with "…" where something is left out.
fn cut_around_match(query: &Query, line: &str) -> String {
    let first_match = match matches_in(query, line).first() {
        Some(range) => range.start,
        None => 0,
    };
    let latest_start = line.len().saturating_sub(MAX_EXCERPT_BYTES);
    let start = first_match.saturating_sub(LEAD_BYTES).min(latest_start);
    let start = line.floor_char_boundary(start);
    let end = line.floor_char_boundary(start + MAX_EXCERPT_BYTES);

    let before = if start > 0 { "…" } else { "" };
    let after = if end < line.len() { "…" } else { "" };
    format!("{before}{}{after}", &line[start..end])
}

/// Where the query matches, with matches that touch or overlap joined into one.
fn matches_in(query: &Query, text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    query.for_each_match(text, |_, range| match ranges.last_mut() {
        Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
        _ => ranges.push(range),
    });
    ranges
}
