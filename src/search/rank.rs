//! Orders items by how well they match a query, with BM25.

use super::{Item, Query};
use crate::memory::Frontmatter;
use crate::memory::path::stem;
use std::collections::HashSet;

/// BM25's `k1`, at its usual value: how soon more mentions of a term stop adding to the score.
const SATURATION: f64 = 1.2;
/// BM25's `b`, at its usual value: how much less a mention counts in a long text.
const LENGTH_NORMALISATION: f64 = 0.75;
/// How many mentions in the body one in the title is worth.
const TITLE_WEIGHT: f64 = 4.0;
/// How many mentions in the body one in the description is worth.
const DESCRIPTION_WEIGHT: f64 = 2.5;

/// Where one term stands in one item.
///
/// The file name, `name` and the index's title mostly repeat one another, so together they count
/// once. So do `description` and the index's summary.
#[derive(Clone, Copy, Default)]
pub struct Mentions {
    pub in_title: bool,
    pub in_description: bool,
    pub times_in_body: u32,
}

impl Mentions {
    pub fn is_anywhere(&self) -> bool {
        self.in_title || self.in_description || self.times_in_body > 0
    }

    /// What they are worth, as a number of mentions in a body of average length.
    fn frequency(&self, length_factor: f64) -> f64 {
        let mut frequency = 0.0;
        if self.in_title {
            frequency += TITLE_WEIGHT;
        }
        if self.in_description {
            frequency += DESCRIPTION_WEIGHT;
        }
        frequency + f64::from(self.times_in_body) / length_factor
    }
}

/// How one item matches the query.
pub struct Hit<'a> {
    pub item: &'a Item,
    /// Where the item is among those that were ranked.
    pub position: usize,
    pub score: f64,
    /// One for each term of the query.
    pub mentions: Vec<Mentions>,
}

impl Hit<'_> {
    pub fn has_a_term(&self) -> bool {
        self.mentions.iter().any(Mentions::is_anywhere)
    }
}

/// The items that have at least one term of a query.
pub struct Ranking<'a> {
    /// Best first.
    pub hits: Vec<Hit<'a>>,
    /// For each term of the query, the number of items that have it.
    pub items_with_term: Vec<usize>,
}

impl<'a> Ranking<'a> {
    /// The hits, and then the rest of the `items` that were ranked, with a score of 0.
    pub fn with_misses(mut self, items: &'a [Item]) -> Vec<Hit<'a>> {
        let found: HashSet<usize> = self.hits.iter().map(|hit| hit.position).collect();
        for (position, item) in items.iter().enumerate() {
            if !found.contains(&position) {
                self.hits.push(Hit {
                    item,
                    position,
                    score: 0.0,
                    mentions: vec![Mentions::default(); self.items_with_term.len()],
                });
            }
        }
        self.hits
    }
}

pub fn rank<'a>(query: &Query, items: &'a [Item]) -> Ranking<'a> {
    let mut hits = Vec::new();
    let mut items_with_term = vec![0; query.terms.len()];
    for (position, item) in items.iter().enumerate() {
        let Some(mentions) = mentions_in(query, item) else {
            continue;
        };
        for (term, of_term) in mentions.iter().enumerate() {
            if of_term.is_anywhere() {
                items_with_term[term] += 1;
            }
        }
        hits.push(Hit {
            item,
            position,
            score: 0.0,
            mentions,
        });
    }

    let average_length = items.iter().map(length).sum::<f64>() / items.len() as f64;
    for hit in &mut hits {
        let length_factor =
            1.0 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length(hit.item) / average_length;
        for (term, of_term) in hit.mentions.iter().enumerate() {
            let frequency = of_term.frequency(length_factor);
            let rarity = rarity(items_with_term[term], items.len());
            hit.score += rarity * frequency / (SATURATION + frequency);
        }
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ranking {
        hits,
        items_with_term,
    }
}

/// BM25's inverse document frequency: the fewer items have a term, the more it counts.
pub fn rarity(items_with_term: usize, all_items: usize) -> f64 {
    let with = items_with_term as f64;
    let without = all_items as f64 - with;
    (1.0 + (without + 0.5) / (with + 0.5)).ln()
}

/// It is never zero, since the average is divided by.
fn length(item: &Item) -> f64 {
    item.content.bytes().len() as f64 + 1.0
}

/// The mentions of each term. `None` if the item has no term.
fn mentions_in(query: &Query, item: &Item) -> Option<Vec<Mentions>> {
    let text = item.content.lossy();
    // Most items fail this quick test, and need not be parsed.
    let fields: [&str; 4] = [&item.path, &item.title, &item.summary, &text];
    if !fields.iter().any(|field| query.may_match(field)) {
        return None;
    }

    let (front, body) = Frontmatter::split(&text);
    let name = front.get("name");
    let mut titles = vec![stem(&item.path), &item.title];
    titles.extend(name.as_deref());
    let description = front.get("description");
    let mut descriptions = vec![item.summary.as_str()];
    descriptions.extend(description.as_deref());

    let mut mentions = vec![Mentions::default(); query.terms.len()];
    for title in titles {
        query.for_each_match(title, |term, _| mentions[term].in_title = true);
    }
    for description in descriptions {
        query.for_each_match(description, |term, _| mentions[term].in_description = true);
    }
    query.for_each_match(body, |term, _| mentions[term].times_in_body += 1);
    if !mentions.iter().any(Mentions::is_anywhere) {
        return None;
    }
    Some(mentions)
}
