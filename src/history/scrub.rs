//! Takes an entry out of one commit: its file under every name, its index lines, its records in
//! the archive, and its name.

use crate::memory::archive::{self, Record, Stamp};
use crate::memory::path::{file_name, is_markdown};
use crate::memory::policy::{self, RECENT_PATH};
use crate::memory::text::{short_hash, shorten};
use crate::memory::{Blob, Block, BlockKind, Document, Id, Memory, MemoryPath, Tree, index};
use crate::merge::moves::is_moved_text;
use crate::sync::message;
use crate::sync::rewrite::Scrub;
use jiff::Timestamp;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

/// All that is to go of one entry.
pub(super) struct EntryScrub {
    /// Every name that it has had.
    pub paths: BTreeSet<String>,
    index_name: MemoryPath,
    /// If the entry is text that was moved out of the index, the keys of its blocks, since older
    /// versions of the index have them.
    moved_blocks: BTreeSet<String>,
    /// Each version of a file is in many commits, and is scrubbed once. `None` means no change.
    scrubbed: RefCell<HashMap<(Id, FileRole), Option<Blob>>>,
}

/// The index loses more lines than a note with the same text would.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FileRole {
    Index,
    Note,
}

impl EntryScrub {
    pub fn new(path: String, index_name: MemoryPath) -> EntryScrub {
        EntryScrub {
            paths: BTreeSet::from([path]),
            index_name,
            moved_blocks: BTreeSet::new(),
            scrubbed: RefCell::default(),
        }
    }

    /// Takes note of one version of the entry's file.
    pub fn add_version(&mut self, version: &Blob) {
        if !is_moved_text(version) {
            return;
        }
        for block in Document::view(Some(version)).blocks {
            if block.level().is_none() && block.kind != BlockKind::Rule {
                self.moved_blocks.insert(block.key());
            }
        }
    }

    fn is_named_in(&self, block: &Block) -> bool {
        index::named_by(block).iter().any(|name| {
            self.paths
                .iter()
                .any(|path| path == name || file_name(path) == name)
        })
    }

    fn must_go(&self, block: &Block, role: FileRole) -> bool {
        match role {
            FileRole::Index => self.is_named_in(block) || self.moved_blocks.contains(&block.key()),
            FileRole::Note => {
                let is_pointer_or_comment =
                    block.link.is_some() || block.kind == BlockKind::Comment;
                is_pointer_or_comment && self.is_named_in(block)
            }
        }
    }

    /// `None` if the file has no line that must go.
    fn without_lines(&self, file: &Blob, role: FileRole) -> Option<Blob> {
        let mut document = Document::view(Some(file));
        document.bom = file.has_bom();
        let count = document.blocks.len();
        document.remove(|_, block| self.must_go(block, role));
        if document.blocks.len() == count {
            return None;
        }
        Some(document.to_blob())
    }

    fn scrub_files(&self, files: &mut Tree) {
        files.retain(|path, _| !self.paths.contains(path.as_str()));
        let mut scrubbed = self.scrubbed.borrow_mut();
        for (path, file) in files {
            if !is_markdown(path) {
                continue;
            }
            let role = if *path == self.index_name {
                FileRole::Index
            } else {
                FileRole::Note
            };
            let shorter = scrubbed
                .entry((file.id(), role))
                .or_insert_with(|| self.without_lines(file, role));
            if let Some(shorter) = shorter {
                *file = shorter.clone();
            }
        }
    }

    /// Takes the entry out of all that is not delivered: the archive, the recent list and the pins.
    pub fn scrub_meta(&self, memory: &mut Memory) {
        for record in archive::records(&memory.meta) {
            if self.is_in_record(&record) {
                record.delete(&mut memory.meta);
                self.keep_other_files(&record, &mut memory.meta);
            }
        }
        let mut recent = policy::recent(memory.meta.get(RECENT_PATH));
        if recent.iter().any(|path| self.paths.contains(path)) {
            recent.retain(|path| !self.paths.contains(path));
            let file = policy::recent_file(&recent);
            memory.meta.insert(MemoryPath::fixed(RECENT_PATH), file);
        }
        memory.set_pins(&memory.policy().pins - &self.paths);
    }

    fn is_in_record(&self, record: &Record) -> bool {
        let is_in_line = match &record.line {
            Some(placed) => self.is_named_in(&placed.line),
            None => false,
        };
        let mut files = record.files.iter();
        let is_among_files = files.any(|(path, _)| self.paths.contains(path.as_str()));
        is_in_line || is_among_files || self.paths.contains(&record.path)
    }

    /// A line can link several files. The others stay archived, each in a record of its own.
    fn keep_other_files(&self, record: &Record, meta: &mut Tree) {
        if record.line.is_none() {
            return;
        }
        let stamp = Stamp {
            // The date is only ever shown, so one that cannot be read must not stop a purge.
            time: record.date.parse().unwrap_or(Timestamp::UNIX_EPOCH),
            machine: record.machine.clone(),
        };
        for (path, content) in &record.files {
            if !self.paths.contains(path.as_str()) {
                let files = vec![(path.clone(), content.clone())];
                Record::new(path, None, files, &record.reason, &stamp).write(meta);
            }
        }
    }
}

impl Scrub for EntryScrub {
    fn memory(&self, memory: &mut Memory) {
        self.scrub_files(&mut memory.files);
        self.scrub_meta(memory);
    }

    fn mark(&self, memory: &mut Memory) {
        let mut policy = memory.policy().clone();
        policy.purged.extend(self.paths.iter().map(short_hash));
        // The purge matters more than its mark, so it goes on without one.
        if let Err(error) = memory.set_policy(policy) {
            tracing::debug!(%error, "the purged names cannot be added to the policy");
        }
    }

    fn message(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for path in &self.paths {
            let name = message::inert(path);
            // A subject has a long name cut short.
            for spelling in [shorten(&name, message::LONGEST_NAME), name] {
                text = text.replace(&format!(" {spelling}"), " (purged)");
            }
        }
        text
    }
}
