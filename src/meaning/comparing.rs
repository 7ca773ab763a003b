//! Compares notes for a command, which can wait while the model reads those that are new to it.

use super::cache::Cache;
use super::closeness::Closeness;
use super::installed::Installed;
use super::model::Model;
use super::vector::Vector;
use crate::config::Machine;
use crate::error::{Error, Result};
use crate::memory::Blob;
use std::cell::{Cell, OnceCell};
use std::path::PathBuf;

/// Two notes that open this closely say much the same.
const NEAR_DUPLICATE: f64 = 0.65;

/// What the person who waits should hear of.
pub enum MeaningEvent<'a> {
    /// The model has read this many of the notes that were not in the cache.
    Read { done: usize, total: usize },
    /// From now on there are no answers, as if no model were installed.
    Failed(&'a Error),
}

/// Answers questions about what notes mean. It loads the model only when it needs to, and a model
/// that fails never fails the caller.
pub struct Meaning {
    /// `None` if no model is installed.
    reader: Option<Reader>,
    has_failed: Cell<bool>,
    tell: Box<dyn Fn(MeaningEvent)>,
}

struct Reader {
    folder: PathBuf,
    installed: Installed,
    cache: Cache,
    model: OnceCell<Model>,
}

impl Meaning {
    /// Call it before the notes are read, for the reason that [`Cache::create`] gives.
    pub fn open(machine: &Machine, tell: impl Fn(MeaningEvent) + 'static) -> Meaning {
        let mut meaning = Meaning::none();
        match Installed::find(machine) {
            Ok(Some(installed)) => meaning.reader = Some(Reader::new(machine, installed)),
            Ok(None) => {}
            Err(error) => tell(MeaningEvent::Failed(&error)),
        }
        meaning.tell = Box::new(tell);
        meaning
    }

    /// One that has no answers.
    pub fn none() -> Meaning {
        Meaning {
            reader: None,
            has_failed: Cell::new(false),
            tell: Box::new(|_| {}),
        }
    }

    /// `None` with no model, or for a query that it cannot read.
    pub fn closeness(&self, query: &str, notes: &[&Blob]) -> Option<Closeness> {
        if notes.is_empty() {
            return None;
        }
        let query = self.ask(|reader| reader.model()?.read_query(query))??;
        self.ask(|reader| {
            let vectors = reader.vectors_of(notes, &self.tell)?;
            Ok(Closeness::new(&reader.installed, &query, &vectors))
        })
    }

    /// The positions of each two notes that say much the same, the lower one first.
    pub fn alike_pairs(&self, notes: &[&Blob]) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        self.ask(|reader| {
            let vectors = reader.vectors_of(notes, &self.tell)?;
            for first in 0..notes.len() {
                for second in first + 1..notes.len() {
                    if reader.are_alike(&vectors[first], &vectors[second]) {
                        pairs.push((first, second));
                    }
                }
            }
            Ok(())
        });
        pairs
    }

    /// The position of the first of `others` that says much the same as `note`.
    pub fn first_alike(&self, note: &Blob, others: &[&Blob]) -> Option<usize> {
        if others.is_empty() {
            return None;
        }
        self.ask(|reader| {
            let mut vectors = reader.vectors_of(&[others, &[note]].concat(), &self.tell)?;
            let own = vectors.pop().expect("the note came last");
            Ok(vectors.iter().position(|it| reader.are_alike(&own, it)))
        })?
    }

    /// Fills the cache for these notes.
    pub fn read_ahead(&self, notes: &[&Blob]) {
        self.ask(|reader| reader.vectors_of(notes, &self.tell));
    }

    fn ask<T>(&self, question: impl FnOnce(&Reader) -> Result<T>) -> Option<T> {
        if self.has_failed.get() {
            return None;
        }
        match question(self.reader.as_ref()?) {
            Ok(answer) => Some(answer),
            Err(error) => {
                self.has_failed.set(true);
                (self.tell)(MeaningEvent::Failed(&error));
                None
            }
        }
    }
}

impl Reader {
    fn new(machine: &Machine, installed: Installed) -> Reader {
        let cache = Cache::of(machine, &installed);
        cache.create();
        Reader {
            folder: machine.model_path(),
            installed,
            cache,
            model: OnceCell::new(),
        }
    }

    fn model(&self) -> Result<&Model> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        let loaded = Model::load(&self.folder, &self.installed)?;
        Ok(self.model.get_or_init(|| loaded))
    }

    /// Each note is cached as soon as it is read, so an interrupted run loses nothing.
    fn vectors_of(&self, notes: &[&Blob], tell: &dyn Fn(MeaningEvent)) -> Result<Vec<Vec<Vector>>> {
        let cached = Vec::from_iter(notes.iter().map(|note| self.cache.load(note.id())));
        let total = cached.iter().filter(|vectors| vectors.is_none()).count();
        let mut done = 0;
        let mut can_save = true;
        let mut all = Vec::new();
        for (note, cached) in notes.iter().zip(cached) {
            if let Some(vectors) = cached {
                all.push(vectors);
                continue;
            }
            // Another run may be reading the same notes.
            let vectors = match self.cache.load(note.id()) {
                Some(vectors) => vectors,
                None => self.model()?.read_note(note)?,
            };
            if can_save && let Err(error) = self.cache.save(note.id(), &vectors) {
                tracing::warn!(%error, "no more vectors are cached in this run");
                can_save = false;
            }
            all.push(vectors);
            done += 1;
            tell(MeaningEvent::Read { done, total });
        }
        Ok(all)
    }

    /// Only the openings count. Two long notes on one project always have some passage in common.
    fn are_alike(&self, one: &[Vector], other: &[Vector]) -> bool {
        let (Some(one), Some(other)) = (one.first(), other.first()) else {
            return false;
        };
        self.installed.closeness(one.cosine(other)) >= NEAR_DUPLICATE
    }
}
