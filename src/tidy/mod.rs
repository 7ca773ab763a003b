//! Finds entries that have drifted: near-duplicates, and notes that may no longer be true. It calls no model.

pub mod rewrite;

use crate::memory::archive::{self, Stamp};
use crate::memory::path::file_name;
use crate::memory::text::Words;
use crate::memory::{Document, Frontmatter, Memory, MemoryPath, Policy, Tree, entry};
use crate::merge::absorb;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::path::Path;

const NEAR_DUPLICATE: f64 = 0.6;
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(90 * 24);
/// A bare name counts as a file only with one of these endings, since `a.b` is often a field.
const SOURCE_ENDINGS: &str =
    "c cpp cs css go h html java js json jsx kt php py rb rs sh sql swift toml ts tsx yaml yml";

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Suggestion {
    NearDuplicate { path: String, other: String },
    MissingFiles { path: String, files: Vec<String> },
    Stale { path: String, days: i64 },
}

impl Suggestion {
    pub fn path(&self) -> &str {
        let (Suggestion::NearDuplicate { path, .. }
        | Suggestion::MissingFiles { path, .. }
        | Suggestion::Stale { path, .. }) = self;
        path
    }

    pub fn text(&self) -> String {
        match self {
            Suggestion::NearDuplicate { path, other } => {
                format!("{path} is a near-duplicate of {other}")
            }
            Suggestion::MissingFiles { path, files } => {
                format!(
                    "{path} names what is no longer in the project: {}",
                    files.join(", ")
                )
            }
            Suggestion::Stale { path, days } => {
                format!("{path} is a project note, unchanged for {days} days")
            }
        }
    }
}

pub struct Surroundings<'a> {
    pub checkout: &'a Path,
    /// `None` outside a repository.
    pub tracked: Option<Vec<String>>,
    /// For files without a stamp.
    pub last_changed: HashMap<String, Timestamp>,
    pub now: Timestamp,
}

pub fn suggest(files: &Tree, policy: &Policy, around: &Surroundings) -> Vec<Suggestion> {
    let topics: Vec<_> = entry::topics(files, &policy.index).collect();
    let words: Vec<Words> = topics
        .iter()
        .map(|(_, blob)| entry::words_of(blob))
        .collect();
    let fronts: Vec<Frontmatter> = topics
        .iter()
        .map(|(_, blob)| Frontmatter::of(&blob.lossy()))
        .collect();
    let changed = |at: usize| {
        fronts[at]
            .modified()
            .or(around.last_changed.get(topics[at].0.as_str()).copied())
    };
    let duplicate = |(a, b): (usize, usize)| {
        let worth = |at: usize| (policy.pins.contains(topics[at].0.as_str()), changed(at));
        let (lesser, better) = if worth(a) < worth(b) { (a, b) } else { (b, a) };
        Suggestion::NearDuplicate {
            path: topics[lesser].0.to_string(),
            other: topics[better].0.to_string(),
        }
    };
    let mut found: Vec<Suggestion> = Words::alike_pairs(&words, NEAR_DUPLICATE)
        .into_iter()
        .map(duplicate)
        .collect();
    let tracked = around.tracked.as_ref().map(|paths| {
        paths
            .iter()
            .flat_map(|path| tails(path))
            .collect::<HashSet<_>>()
    });
    for (at, (path, blob)) in topics
        .iter()
        .enumerate()
        .filter(|(_, (path, _))| !policy.pins.contains(path.as_str()))
    {
        let is_gone = |name: &&str| {
            tracked
                .as_ref()
                .is_some_and(|tracked| !tracked.contains(name))
                && !around.checkout.join(name).exists()
                && !files.contains_key(*name)
        };
        let missing: std::collections::BTreeSet<String> = named_files(&blob.lossy())
            .filter(is_gone)
            .map(str::to_owned)
            .collect();
        let age = changed(at)
            .map(|time| around.now.duration_since(time))
            .filter(|age| *age > STALE_AFTER);
        if !missing.is_empty() {
            found.push(Suggestion::MissingFiles {
                path: path.to_string(),
                files: missing.into_iter().collect(),
            });
        } else if let Some(age) =
            age.filter(|_| entry::type_of(path, &fronts[at]).as_deref() == Some("project"))
        {
            found.push(Suggestion::Stale {
                path: path.to_string(),
                days: age.as_hours() / 24,
            });
        }
    }
    found
}

/// `a/b/c.rs`, `b/c.rs` and `c.rs`: notes often leave out the first folders.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        path.split_once('/').map(|(_, rest)| rest)
    })
}

/// The relative paths of source files in a text: in backticks, or with a folder.
fn named_files(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split('`').enumerate().flat_map(|(n, part)| {
        part.split_whitespace()
            .map(move |word| (word, n % 2 == 1 && word == part))
    });
    words.filter_map(|(word, is_code)| {
        let path = word
            .trim_matches(['(', ')', ',', ';', '"', '\''])
            .trim_end_matches('.')
            .trim_start_matches("./");
        let path = path
            .split_once(':')
            .filter(|(_, line)| line.starts_with(|c: char| c.is_ascii_digit()))
            .map_or(path, |(path, _)| path);
        let (name, ending) = file_name(path).rsplit_once('.')?;
        let is_plain = path
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-".contains(c))
            && !path.starts_with(['/', '.'])
            && !name.is_empty();
        let has_folder = path
            .split_once('/')
            .is_some_and(|(first, _)| !first.contains('.'));
        let is_source = SOURCE_ENDINGS.split(' ').any(|known| known == ending)
            || (has_folder && ending == "md");
        (is_plain && is_source && (has_folder || (is_code && !path.contains('/')))).then_some(path)
    })
}

/// Puts what only `path` says into `other`, and archives `path`.
pub fn merge_into(
    memory: &mut Memory,
    path: &str,
    other: &str,
    index_name: &MemoryPath,
    stamp: &Stamp,
) {
    let [Some(from), Some(mut into)] = [path, other].map(|path| {
        memory
            .files
            .get(path)
            .and_then(|blob| Document::editable(Some(blob)))
    }) else {
        return;
    };
    absorb(&mut into, &from);
    memory
        .files
        .insert(MemoryPath::sanitised(other), into.to_blob());
    archive::take_entry(
        memory,
        index_name,
        path,
        &format!("merged into {other}"),
        stamp,
    );
}
