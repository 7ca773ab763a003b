//! Ranked search over memory. It reads the files each time, so there is no index to keep.

mod query;
pub mod recall;
#[cfg(test)]
mod tests;

pub use query::Query;

use crate::check::secrets::mask;
use crate::memory::archive::{self, Record};
use crate::memory::path::{is_markdown, stem};
use crate::memory::text::squeeze;
use crate::memory::{Blob, Document, Frontmatter, MemoryPath, Tree, entry};
use serde::Serialize;
use std::collections::HashMap;
use std::ops::Range;

/// BM25's saturation and length normalisation, at their usual values.
const K1: f64 = 1.2;
const B: f64 = 0.75;
/// How many mentions in the body one in the title, or in the description, is worth.
const WEIGHTS: [f64; 2] = [4.0, 2.5];
const EXCERPT_BYTES: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Live,
    Team,
    Archived,
    Deleted,
}

/// Something that can be found: a file, an archive record, or a section of an index.
pub struct Item {
    pub project: String,
    pub path: String,
    pub state: State,
    /// When it was archived or deleted.
    pub date: Option<String>,
    /// What the index calls it and says of it.
    pub title: String,
    pub summary: String,
    pub content: Blob,
}

impl Item {
    pub fn new(path: &str, state: State, content: Blob) -> Item {
        Item {
            project: String::new(),
            path: path.to_owned(),
            state,
            date: None,
            title: String::new(),
            summary: String::new(),
            content,
        }
    }

    pub fn archived(record: &Record) -> Item {
        let line = record
            .line
            .as_ref()
            .map(|placed| placed.line.text.clone())
            .unwrap_or_default();
        let content = record.content();
        let summary = if record.files.is_empty() {
            String::new()
        } else {
            line
        };
        Item {
            date: Some(record.date.clone()),
            title: record.title(),
            summary,
            ..Item::new(&record.path, State::Archived, content)
        }
    }

    pub fn kind(&self) -> Option<String> {
        entry::type_of(&self.path, &Frontmatter::of(&self.content.lossy()))
    }
}

/// The topic files of a directory, and the notes that stand in its index, a section at a time.
pub fn items_of(files: &Tree, index_name: &str, state: State) -> Vec<Item> {
    let index = Document::view(files.get(index_name));
    let lines: HashMap<&str, _> = index
        .pointers()
        .filter_map(|(_, line)| Some((line.path()?, line)))
        .collect();
    let topic = |(path, blob): (&MemoryPath, &Blob)| {
        let said = lines.get(path.as_str()).and_then(|line| {
            Some((
                line.title(),
                line.text[line.link.as_ref()?.whole.end..].to_owned(),
            ))
        });
        let (title, summary) = said.unwrap_or_default();
        Item {
            title,
            summary,
            ..Item::new(path, state, blob.clone())
        }
    };
    let section = |blocks: &[crate::memory::Block]| {
        let is_note = |block: &&crate::memory::Block| {
            block.level().is_none() && block.path().is_none_or(|path| !files.contains_key(path))
        };
        let notes: String = blocks
            .iter()
            .filter(is_note)
            .map(|block| block.text.as_str())
            .collect();
        let title = blocks
            .first()
            .filter(|first| first.level().is_some())
            .map(|heading| heading.title())
            .unwrap_or_default();
        (!notes.is_empty()).then(|| Item {
            title,
            ..Item::new(index_name, state, Blob::new(format!("\n{notes}")))
        })
    };
    let topics = files
        .iter()
        .filter(|(path, blob)| *path != index_name && (is_markdown(path) || blob.text().is_some()))
        .map(topic);
    topics
        .chain(
            index
                .blocks
                .chunk_by(|_, next| next.level().is_none())
                .filter_map(section),
        )
        .collect()
}

pub fn archived_items(meta: &Tree) -> Vec<Item> {
    archive::records(meta).iter().map(Item::archived).collect()
}

pub struct Hit<'a> {
    pub item: &'a Item,
    pub score: f64,
    /// For each term: how often it stands in the title, the description and the body.
    counts: Vec<[u32; 3]>,
}

pub struct Ranking<'a> {
    pub hits: Vec<Hit<'a>>,
    /// For each term, the number of items that have it.
    holders: Vec<usize>,
}

fn count_terms(query: &Query, item: &Item) -> Option<Vec<[u32; 3]>> {
    let text = item.content.lossy();
    if ![&item.path, &item.title, &item.summary]
        .into_iter()
        .map(String::as_str)
        .chain([text.as_ref()])
        .any(|field| query.may_match(field))
    {
        return None;
    }
    let (front, body) = Frontmatter::split(&text);
    let [name, description] = ["name", "description"].map(|key| front.get(key).unwrap_or_default());
    let mut counts = vec![[0; 3]; query.terms.len()];
    // The file name, `name` and the title mostly repeat one another, so they count once.
    for (field, text) in [
        (0, stem(&item.path)),
        (0, &name),
        (0, &item.title),
        (1, &description),
        (1, &item.summary),
    ] {
        query.for_each_match(text, |term, _| counts[term][field] = 1);
    }
    query.for_each_match(body, |term, _| counts[term][2] += 1);
    counts
        .iter()
        .any(|count| *count != [0; 3])
        .then_some(counts)
}

fn rarity(holders: usize, items: usize) -> f64 {
    (1.0 + (items as f64 - holders as f64 + 0.5) / (holders as f64 + 0.5)).ln()
}

/// The items that match, best first.
pub fn rank<'a>(query: &Query, items: &'a [Item]) -> Ranking<'a> {
    let mut hits: Vec<Hit> = items
        .iter()
        .filter_map(|item| {
            Some(Hit {
                item,
                score: 0.0,
                counts: count_terms(query, item)?,
            })
        })
        .collect();
    let holders: Vec<usize> = (0..query.terms.len())
        .map(|term| hits.iter().filter(|hit| hit.counts[term] != [0; 3]).count())
        .collect();
    let length = |item: &Item| item.content.bytes().len() as f64 + 1.0;
    let average = items.iter().map(length).sum::<f64>() / items.len() as f64;
    for hit in &mut hits {
        let norm = 1.0 - B + B * length(hit.item) / average;
        let score = |([title, description, body], holders): (&[u32; 3], &usize)| {
            let frequency = WEIGHTS[0] * f64::from(*title)
                + WEIGHTS[1] * f64::from(*description)
                + f64::from(*body) / norm;
            rarity(*holders, items.len()) * frequency / (K1 + frequency)
        };
        hit.score = hit.counts.iter().zip(&holders).map(score).sum();
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ranking { hits, holders }
}

/// The line that has the most terms, cut to a readable length, and where in it they stand.
pub fn excerpt(query: &Query, item: &Item) -> (String, Vec<Range<usize>>) {
    let text = mask(&item.content.lossy());
    let (front, body) = Frontmatter::split(&text);
    let matches = |line: &str| {
        let mut found = Vec::new();
        query.for_each_match(line, |term, range| found.push((term, range)));
        found
    };
    let said = [
        front.get("description").unwrap_or_default(),
        mask(&item.summary),
        mask(&item.title),
    ];
    let lines = body
        .lines()
        .chain(said.iter().map(String::as_str))
        .map(squeeze)
        .filter(|line| !line.is_empty());
    let distinct = |line: &String| {
        matches(line)
            .into_iter()
            .map(|(term, _)| term)
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    let line = lines.rev().max_by_key(distinct).unwrap_or_default();
    let first = matches(&line).first().map_or(0, |(_, range)| range.start);
    let start = line.floor_char_boundary(
        first
            .saturating_sub(EXCERPT_BYTES / 4)
            .min(line.len().saturating_sub(EXCERPT_BYTES)),
    );
    let end = line.floor_char_boundary(start + EXCERPT_BYTES);
    let cut = format!(
        "{}{}{}",
        if start > 0 { "…" } else { "" },
        &line[start..end],
        if end < line.len() { "…" } else { "" }
    );
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (_, range) in matches(&cut) {
        match ranges.last_mut().filter(|last| last.end >= range.start) {
            Some(last) => last.end = last.end.max(range.end),
            None => ranges.push(range),
        }
    }
    (cut, ranges)
}
