//! `.mem/archive/`: what left the index, verbatim, and how to put it back.

use super::frontmatter::Field;
use super::index::{self, Placed};
use super::text::{ascii_slug, short_hash};
use super::tree::{free_name, is_hidden, is_safe, stem};
use super::{Blob, Document, Frontmatter, Memory, Tree, pointer};
use std::collections::BTreeSet;

pub const FOLDER: &str = ".mem/archive/";
const RECORD_SUFFIX: &str = ".entry.md";

/// When and where something was done. It is shown to people, and never decides what is newer.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub time: jiff::Timestamp,
    pub machine: String,
}

impl Stamp {
    pub fn date(&self) -> String {
        self.time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub id: String,
    pub date: String,
    pub machine: String,
    pub reason: String,
    /// The file that the entry is known by, though that may still be live.
    pub path: String,
    pub line: Option<Placed>,
    pub files: Vec<(String, Blob)>,
}

fn file_path(id: &str, position: usize) -> String {
    format!("{FOLDER}{id}.{}.md", position + 1)
}

/// The record that a path in `.mem/` stands for.
pub fn id_of(path: &str) -> Option<&str> {
    path.strip_prefix(FOLDER)?.strip_suffix(RECORD_SUFFIX)
}

pub fn records(meta: &Tree) -> Vec<Record> {
    meta.keys()
        .filter_map(|path| Record::read(meta, id_of(path)?))
        .collect()
}

/// The records of `meta` that `other` lacks.
pub fn records_not_in(meta: &Tree, other: &Tree) -> Vec<Record> {
    let new = super::tree::changed(other, meta)
        .into_iter()
        .filter(|path| !other.contains_key(*path));
    new.filter_map(|path| Record::read(meta, id_of(path)?))
        .collect()
}

impl Record {
    /// Named by its content: a reused file name overwrites nothing, and one eviction made twice is one record.
    pub fn new(
        path: &str,
        line: Option<Placed>,
        files: Vec<(String, Blob)>,
        reason: &str,
        stamp: &Stamp,
    ) -> Record {
        let said = line
            .as_ref()
            .map(|placed| placed.line.key())
            .unwrap_or_default();
        let content: String = files
            .iter()
            .map(|(path, blob)| format!("{path} {}\n", blob.id()))
            .collect();
        Record {
            id: format!(
                "{}-{}",
                ascii_slug(stem(path)),
                short_hash(format!("{path}\n{said}\n{content}"))
            ),
            date: stamp.date(),
            machine: stamp.machine.clone(),
            reason: reason.to_owned(),
            path: path.to_owned(),
            line,
            files,
        }
    }

    pub fn read(meta: &Tree, id: &str) -> Option<Record> {
        let text = meta.get(&format!("{FOLDER}{id}{RECORD_SUFFIX}"))?.lossy();
        let (front, body) = Frontmatter::split(&text);
        let get = |key| front.get(key).unwrap_or_default();
        let mut blocks = Document::parse_body(body).blocks;
        let heading = blocks
            .first()
            .is_some_and(|first| first.level().is_some())
            .then(|| blocks.remove(0));
        // A nested item reads as code once it stands alone, so its kind is taken from its text.
        let line = blocks.first().map(|first| {
            let text: String = blocks
                .iter()
                .flat_map(|block| [block.gap.as_str(), &block.text])
                .collect();
            let kind = if pointer::marker_len(&first.text).is_some() {
                super::BlockKind::Item
            } else {
                first.kind
            };
            Placed {
                line: super::Block::new(kind, &text[first.gap.len()..]),
                heading,
                after: front.get("after"),
            }
        });
        let paths = front
            .fields
            .iter()
            .filter(|field| field.key == "file")
            .map(Field::value);
        let file = |(position, path): (usize, String)| {
            let blob = meta
                .get(&file_path(id, position))
                .filter(|_| is_safe(&path) && !is_hidden(&path))?;
            Some((path, blob.clone()))
        };
        let files = paths.enumerate().filter_map(file).collect();
        let (date, machine, reason, path) =
            (get("date"), get("machine"), get("reason"), get("entry"));
        Some(Record {
            id: id.to_owned(),
            date,
            machine,
            reason,
            path,
            line,
            files,
        })
    }

    pub fn write(&self, meta: &mut Tree) {
        let mut front = Frontmatter::default();
        let after = self.line.as_ref().and_then(|placed| placed.after.as_ref());
        let fields = [
            ("entry", &self.path),
            ("date", &self.date),
            ("machine", &self.machine),
            ("reason", &self.reason),
        ];
        let files = self.files.iter().map(|(path, _)| ("file", path));
        for (key, value) in fields
            .into_iter()
            .chain(after.map(|after| ("after", after)))
            .chain(files)
        {
            front.push(&Field::new(key, value));
        }
        let blocks = self
            .line
            .iter()
            .flat_map(|placed| placed.heading.iter().chain([&placed.line]));
        let body: String = blocks
            .flat_map(|block| [block.text.trim_end_matches('\n'), "\n"])
            .collect();
        meta.insert(
            format!("{FOLDER}{}{RECORD_SUFFIX}", self.id),
            Blob::new(format!("{front}{body}")),
        );
        for (position, (_, blob)) in self.files.iter().enumerate() {
            meta.insert(file_path(&self.id, position), blob.clone());
        }
    }

    pub fn delete(&self, meta: &mut Tree) {
        meta.remove(&format!("{FOLDER}{}{RECORD_SUFFIX}", self.id));
        (0..self.files.len())
            .for_each(|position| drop(meta.remove(&file_path(&self.id, position))));
    }

    pub fn title(&self) -> String {
        self.line
            .as_ref()
            .map_or_else(|| stem(&self.path).to_owned(), |placed| placed.line.title())
    }

    /// The index line, then the files.
    pub fn text(&self) -> String {
        let line = self
            .line
            .iter()
            .map(|placed| format!("{}\n", placed.line.text.trim_end()));
        line.chain(self.files.iter().map(|(_, blob)| blob.lossy().into_owned()))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Makes the entry live again, and returns the name it has now: a file that took its old name stays.
    pub fn restore(&self, memory: &mut Memory, index_name: &str) -> String {
        let mut renamed = Vec::new();
        for (path, blob) in &self.files {
            if memory.files.get(path) != Some(blob) {
                let name = free_name(&memory.files, path);
                memory.files.insert(name.clone(), blob.clone());
                renamed.push((path, name));
            }
        }
        let new_name = |old: &str| {
            renamed
                .iter()
                .find(|(path, new)| *path == old && new != old)
                .map(|(_, new)| new.clone())
        };
        if let Some(placed) = &self.line {
            let Some(mut index) = Document::editable(memory.files.get(index_name)) else {
                return self.path.clone();
            };
            let line = super::Block::new(
                placed.line.kind,
                pointer::retarget(&placed.line.text, new_name),
            );
            let key = line.key();
            if !index
                .blocks
                .iter()
                .any(|block| block.link == line.link && block.key() == key)
            {
                index::put_back(
                    &mut index,
                    &Placed {
                        line,
                        ..placed.clone()
                    },
                );
                memory.files.insert(index_name.to_owned(), index.to_blob());
            }
        }
        self.delete(&mut memory.meta);
        let name = self
            .files
            .first()
            .filter(|_| self.line.is_none())
            .map_or(&self.path, |(file, _)| file);
        new_name(name).unwrap_or_else(|| name.clone())
    }
}

/// Moves index lines to the archive, each with the files that no live line names any more.
pub fn take_lines(
    memory: &mut Memory,
    index: &mut Document,
    positions: &BTreeSet<usize>,
    reason: &str,
    stamp: &Stamp,
    must_stay: &dyn Fn(&str) -> bool,
) -> Vec<Record> {
    let lines = index::placed(index, |position, _| positions.contains(&position));
    index::remove_lines(index, positions);
    let still_linked = index::linked(index);
    let mut taken = Vec::new();
    for placed in lines {
        let paths = index::linked_by(&placed.line)
            .into_iter()
            .filter(|path| !still_linked.contains(path) && !must_stay(path));
        let files = paths
            .filter_map(|path| memory.files.remove_entry(&path))
            .collect();
        let path = placed.line.path().unwrap_or_default().to_owned();
        let record = Record::new(&path, Some(placed), files, reason, stamp);
        record.write(&mut memory.meta);
        taken.push(record);
    }
    taken
}

/// Archives a topic file with its pointer lines.
pub fn take_entry(memory: &mut Memory, index_name: &str, path: &str, reason: &str, stamp: &Stamp) {
    if let Some(mut index) = Document::editable(memory.files.get(index_name)) {
        let own = index
            .pointers()
            .filter(|(_, block)| block.path() == Some(path));
        let positions: BTreeSet<usize> = own.map(|(position, _)| position).collect();
        if !take_lines(memory, &mut index, &positions, reason, stamp, &|other| {
            other != path
        })
        .is_empty()
        {
            memory.files.insert(index_name.to_owned(), index.to_blob());
        }
    }
    if let Some(file) = memory.files.remove_entry(path) {
        Record::new(path, None, vec![file], reason, stamp).write(&mut memory.meta);
    }
}

/// Archives the text under a heading of the index, as one entry.
pub fn take_section(
    memory: &mut Memory,
    index_name: &str,
    title: &str,
    reason: &str,
    stamp: &Stamp,
) {
    let Some(mut index) = Document::editable(memory.files.get(index_name)) else {
        return;
    };
    let Some(start) = index
        .blocks
        .iter()
        .position(|block| block.level().is_some() && block.title() == title)
    else {
        return;
    };
    let end = start
        + 1
        + index.blocks[start + 1..]
            .iter()
            .take_while(|block| block.level().is_none())
            .count();
    let Some(first) = index.blocks[start + 1..end].first() else {
        return;
    };
    let text: String = index.blocks[start + 1..end]
        .iter()
        .flat_map(|block| [block.gap.as_str(), &block.text])
        .collect();
    let line = super::Block::new(first.kind, &text[first.gap.len()..]);
    let placed = Placed {
        line,
        heading: Some(index.blocks[start].clone()),
        after: None,
    };
    Record::new(title, Some(placed), Vec::new(), reason, stamp).write(&mut memory.meta);
    index::remove_lines(&mut index, &(start + 1..end).collect());
    memory.files.insert(index_name.to_owned(), index.to_blob());
}

/// Archives text that was never a file or an index line of its own.
pub fn keep_text(meta: &mut Tree, about: &str, text: &str, reason: &str, stamp: &Stamp) {
    let file = (
        super::tree::with_suffix(about, "-other-version"),
        Blob::new(format!("{}\n", text.trim_end())),
    );
    Record::new(about, None, vec![file], reason, stamp).write(meta);
}
