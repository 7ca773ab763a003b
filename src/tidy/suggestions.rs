//! Finds near-duplicates, and notes that may no longer be true.

use crate::caps::standing_rules;
use crate::meaning::Meaning;
use crate::memory::text::Words;
use crate::memory::{Blob, Frontmatter, Memory, MemoryPath, entry};
use crate::staleness::{StaleFile, StaleFiles};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The likeness of their words, from 0 to 1, at which two notes are near-duplicates.
const NEAR_DUPLICATE: f64 = 0.6;
const HOURS_IN_A_DAY: i64 = 24;
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(90 * HOURS_IN_A_DAY);
/// The type of the notes that describe work in progress. Only those go stale.
const PASSING_TYPE: &str = "project";

/// A reason to think that the note at `path` can go.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Suggestion {
    /// It says much the same as `other`, which is the better one to keep.
    NearDuplicate { path: String, other: String },
    /// It names files that the project once had.
    MissingFiles {
        path: String,
        files: Vec<String>,
        /// The new path of each of `files` that was not deleted.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        renamed: BTreeMap<String, String>,
    },
    /// It describes work in progress, and has not changed for this many days.
    Stale { path: String, days: i64 },
}

impl Suggestion {
    pub fn path(&self) -> &str {
        match self {
            Suggestion::NearDuplicate { path, .. }
            | Suggestion::MissingFiles { path, .. }
            | Suggestion::Stale { path, .. } => path,
        }
    }

    /// Each note that it is about.
    pub fn notes(&self) -> Vec<&str> {
        match self {
            Suggestion::NearDuplicate { path, other } => vec![path, other],
            _ => vec![self.path()],
        }
    }
}

/// What is known of a memory's notes from outside them.
pub(super) struct Surroundings<'a> {
    pub stale_files: StaleFiles<'a>,
    /// When each file last changed, by the history.
    pub last_changed: HashMap<String, Timestamp>,
    pub now: Timestamp,
}

/// A note, with what the suggestions need to know of it.
struct SurveyedNote<'a> {
    path: &'a MemoryPath,
    blob: &'a Blob,
    front: Frontmatter,
    is_pinned: bool,
    /// Its own `modified` stamp, or else its last change in the history.
    changed: Option<Timestamp>,
}

/// The near-duplicates first, and then at most one more suggestion for each note that is not pinned.
pub(super) fn suggest(
    memory: &Memory,
    surroundings: &Surroundings,
    meaning: &Meaning,
) -> Vec<Suggestion> {
    let notes = notes_of(memory, surroundings);
    let rules = standing_rules(&memory.files, &memory.policy().index, surroundings.now);
    let mut suggestions = near_duplicates(&notes, meaning);
    for note in notes.iter().filter(|note| !note.is_pinned) {
        let path = note.path.to_string();
        if let Some(stale) = surroundings.stale_files.get(note.path.as_str()) {
            suggestions.push(missing_files(path, stale));
        } else if !rules.contains(&path)
            && let Some(days) = age_if_stale(note, surroundings.now)
        {
            suggestions.push(Suggestion::Stale { path, days });
        }
    }
    suggestions
}

fn notes_of<'a>(memory: &'a Memory, surroundings: &Surroundings) -> Vec<SurveyedNote<'a>> {
    let policy = memory.policy();
    let mut notes = Vec::new();
    for (path, blob) in entry::topics(&memory.files, &policy.index) {
        let front = Frontmatter::of(&blob.lossy());
        let in_history = surroundings.last_changed.get(path.as_str()).copied();
        notes.push(SurveyedNote {
            path,
            blob,
            is_pinned: policy.pins.contains(path.as_str()),
            changed: front.modified().or(in_history),
            front,
        });
    }
    notes
}

/// The positions of each two notes that say much the same, by their words or by their meaning.
pub fn alike_pairs(notes: &[&Blob], meaning: &Meaning) -> Vec<(usize, usize)> {
    let words = Vec::from_iter(notes.iter().copied().map(entry::words_of));
    let mut pairs = Words::alike_pairs(&words, NEAR_DUPLICATE);
    let by_words = BTreeSet::from_iter(pairs.clone());
    let mut by_meaning = meaning.alike_pairs(notes);
    by_meaning.retain(|pair| !by_words.contains(pair));
    pairs.extend(by_meaning);
    pairs
}

fn near_duplicates(notes: &[SurveyedNote], meaning: &Meaning) -> Vec<Suggestion> {
    let blobs = Vec::from_iter(notes.iter().map(|note| note.blob));
    alike_pairs(&blobs, meaning)
        .into_iter()
        .map(|(first, second)| near_duplicate(&notes[first], &notes[second]))
        .collect()
}

/// The note to keep is the pinned one, or else the newer one, or else the first.
fn near_duplicate(first: &SurveyedNote, second: &SurveyedNote) -> Suggestion {
    let mut kept = first;
    let mut spare = second;
    if (second.is_pinned, second.changed) > (first.is_pinned, first.changed) {
        std::mem::swap(&mut kept, &mut spare);
    }
    Suggestion::NearDuplicate {
        path: spare.path.to_string(),
        other: kept.path.to_string(),
    }
}

fn missing_files(path: String, stale: &BTreeSet<StaleFile>) -> Suggestion {
    let mut files = Vec::new();
    let mut renamed = BTreeMap::new();
    for file in stale {
        files.push(file.cited.clone());
        if let Some(new_path) = &file.renamed_to {
            renamed.insert(file.cited.clone(), new_path.clone());
        }
    }
    Suggestion::MissingFiles {
        path,
        files,
        renamed,
    }
}

/// In days.
fn age_if_stale(note: &SurveyedNote, now: Timestamp) -> Option<i64> {
    let age = now.duration_since(note.changed?);
    if age <= STALE_AFTER || entry::type_of(note.path, &note.front)? != PASSING_TYPE {
        return None;
    }
    Some(age.as_hours() / HOURS_IN_A_DAY)
}
