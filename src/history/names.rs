//! Finds the entry that a person means: by file name, or by any name or title that fits only one.

use crate::error::{Error, Result};
use crate::memory::archive::{self, Record};
use crate::memory::path::{file_name, is_markdown, stem};
use crate::memory::text::slug;
use crate::memory::{Blob, Document, Frontmatter, Tree};
use std::collections::BTreeMap;

/// For each entry, the other names that it goes by.
#[derive(Default)]
pub struct Names(pub BTreeMap<String, Vec<String>>);

#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Whole,
    /// A part of a name will do, if no whole one fits.
    Part,
}

impl Names {
    pub fn add_file(&mut self, path: &str, content: Option<&Blob>) {
        let name = content
            .filter(|_| is_markdown(path))
            .and_then(|blob| Frontmatter::of(&blob.lossy()).get("name"));
        self.0.entry(path.to_owned()).or_default().extend(name);
    }

    pub fn add_titles(&mut self, index: &Document) {
        for (_, line) in index.pointers() {
            self.0
                .get_mut(line.path().unwrap_or_default())
                .into_iter()
                .for_each(|names| names.push(line.title()));
        }
    }

    pub fn add_record(&mut self, record: &Record) {
        self.add_file(&record.path, record.files.first().map(|(_, blob)| blob));
        self.0.entry(record.path.clone()).or_default().extend(
            [record.title(), record.id.clone()]
                .into_iter()
                .chain(record.files.iter().map(|(path, _)| path.to_string())),
        );
    }

    pub fn live(files: &Tree, index_name: &str) -> Names {
        let mut names = Names::default();
        files
            .iter()
            .for_each(|(path, blob)| names.add_file(path, Some(blob)));
        names.add_titles(&Document::view(files.get(index_name)));
        names
    }

    /// Adds the headings of an index, each as `# Title`.
    pub fn with_sections(mut self, index: Option<&Blob>) -> Names {
        let headings = Document::view(index)
            .blocks
            .into_iter()
            .filter(|block| block.level().is_some());
        self.0.extend(
            headings.map(|heading| (format!("# {}", heading.title()), vec![heading.title()])),
        );
        self
    }

    pub fn find(&self, given: &str, fit: Fit) -> Result<Option<String>> {
        let name = given.trim().trim_start_matches("./");
        let (lower, loose) = (name.to_lowercase(), slug(name));
        let spellings = |path: &str, others: &[String]| {
            [path, file_name(path), stem(path)]
                .into_iter()
                .chain(others.iter().map(String::as_str))
                .map(str::to_lowercase)
                .collect::<Vec<_>>()
        };
        type Test<'a> = &'a dyn Fn(&str, &[String]) -> bool;
        let tests: [Test; 5] = [
            &|path, _| path == name,
            &|path, _| path.strip_suffix(".md") == Some(name),
            &|path, others| spellings(path, others).contains(&lower),
            &|path, others| {
                (1..38).contains(&loose.len())
                    && spellings(path, others)
                        .iter()
                        .any(|known| slug(known) == loose)
            },
            &|path, others| {
                fit == Fit::Part
                    && lower.len() > 1
                    && !is_markdown(name)
                    && spellings(path, others)
                        .iter()
                        .any(|known| known.contains(&lower))
            },
        ];
        for test in tests.into_iter().filter(|_| !name.is_empty()) {
            let mut matches: Vec<String> = self
                .0
                .iter()
                .filter(|(path, others)| test(path, others))
                .map(|(path, _)| path.clone())
                .take(10)
                .collect();
            if matches.len() > 1 {
                return Err(Error::Ambiguous {
                    name: given.to_owned(),
                    matches,
                });
            } else if !matches.is_empty() {
                return Ok(matches.pop());
            }
        }
        Ok(None)
    }

    /// As `pick`, but the name of an archived entry is not taken for a part of a live one's.
    pub fn pick_live(&self, given: &str, meta: &Tree) -> Result<String> {
        let is_archived = archive::records(meta)
            .iter()
            .any(|record| stem(&record.path).eq_ignore_ascii_case(given.trim()));
        let found = self.find(given, if is_archived { Fit::Whole } else { Fit::Part })?;
        found.ok_or_else(|| Error::NoSuchEntry {
            name: given.to_owned(),
            among: "live",
        })
    }

    pub fn pick(&self, given: &str, among: &'static str) -> Result<String> {
        self.find(given, Fit::Part)?
            .ok_or_else(|| Error::NoSuchEntry {
                name: given.to_owned(),
                among,
            })
    }
}

/// The record of `path` that is meant: the one named by its id, or else the newest that has a file.
pub fn record_of(meta: &Tree, path: &str, given: &str) -> Option<Record> {
    let records = archive::records(meta)
        .into_iter()
        .filter(|record| record.path == path);
    records.max_by_key(|record| {
        (
            record.id == given || record.files.iter().any(|(file, _)| file == given),
            !record.files.is_empty(),
            record.date.clone(),
        )
    })
}
