//! Removes an entry from all history: its file under every name, its index lines, its records and its name.

use crate::config::{Binding, Machine};
use crate::error::Result;
use crate::memory::archive::{self, Record};
use crate::memory::path::{file_name, is_markdown};
use crate::memory::policy::{self, RECENT_PATH};
use crate::memory::text::short_hash;
use crate::memory::{Blob, Block, BlockKind, Document, Id, Memory, MemoryPath, index};
use crate::merge::moves::is_moved_text;
use crate::sync::rewrite::{self, Scrub};
use crate::sync::{self, Editor, Options, Reach, message};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

pub struct Purge {
    pub paths: BTreeSet<String>,
    index_name: String,
    /// If the entry is text that was moved out of the index, its blocks: older versions of the index have them.
    moved_blocks: BTreeSet<String>,
    /// Each version of a file is in many commits, and is scrubbed once. `None` if it needs no change.
    scrubbed: RefCell<HashMap<(Id, bool), Option<Blob>>>,
}

impl Purge {
    /// `versions` are all that the entry's file has held.
    pub fn new(paths: BTreeSet<String>, versions: &[Blob], index_name: String) -> Purge {
        let blocks = versions
            .iter()
            .filter(|blob| is_moved_text(blob))
            .flat_map(|blob| Document::view(Some(blob)).blocks);
        let moved_blocks = blocks
            .filter(|block| block.level().is_none() && block.kind != BlockKind::Rule)
            .map(|block| block.key())
            .collect();
        Purge {
            paths,
            index_name,
            moved_blocks,
            scrubbed: RefCell::default(),
        }
    }

    fn names_it(&self, block: &Block) -> bool {
        index::named_by(block).iter().any(|name| {
            self.paths
                .iter()
                .any(|path| path == name || file_name(path) == name)
        })
    }

    fn without_lines(&self, blob: &Blob, is_index: bool) -> Option<Blob> {
        let scrub = || {
            let mut document = Document {
                bom: blob.has_bom(),
                ..Document::view(Some(blob))
            };
            let count = document.blocks.len();
            document.remove(|_, block| {
                ((is_index || block.link.is_some() || block.kind == BlockKind::Comment)
                    && self.names_it(block))
                    || (is_index && self.moved_blocks.contains(&block.key()))
            });
            (document.blocks.len() < count).then(|| document.to_blob())
        };
        self.scrubbed
            .borrow_mut()
            .entry((blob.id(), is_index))
            .or_insert_with(scrub)
            .clone()
    }

    /// Returns whether the branch held the entry. With `keeps_file` it stays in the directory.
    pub fn run(&self, machine: &Machine, binding: &Binding, keeps_file: bool) -> Result<bool> {
        let was_published = Cell::new(false);
        let on_branch = |session: &mut Editor| {
            was_published.set(rewrite::rewrite_branch(session, self)?);
            session.edit("Purge", |memory, _| {
                let files = memory.files.clone();
                self.memory(memory);
                if keeps_file {
                    memory.files = files;
                }
                Ok(())
            })
        };
        let in_store = |session: &mut Editor| {
            if keeps_file {
                Ok(())
            } else {
                rewrite::rewrite_local(session, self)
            }
        };
        for mut step in [&on_branch as &dyn Fn(&mut Editor) -> Result<()>, &in_store] {
            let options = Options {
                reach: Reach::Local,
                ..Options::default()
            };
            sync::sync_one(machine, binding, options, &mut step)?;
        }
        rewrite::drop_unreachable(machine).map(|()| was_published.get())
    }
}

impl Scrub for Purge {
    fn memory(&self, memory: &mut Memory) {
        memory
            .files
            .retain(|path, _| !self.paths.contains(path.as_str()));
        for (path, blob) in memory
            .files
            .iter_mut()
            .filter(|(path, _)| is_markdown(path))
        {
            self.without_lines(blob, *path == self.index_name)
                .into_iter()
                .for_each(|scrubbed| *blob = scrubbed);
        }
        for record in archive::records(&memory.meta) {
            let has_line = record
                .line
                .as_ref()
                .is_some_and(|placed| self.names_it(&placed.line));
            if has_line
                || self.paths.contains(&record.path)
                || record
                    .files
                    .iter()
                    .any(|(path, _)| self.paths.contains(path.as_str()))
            {
                record.delete(&mut memory.meta);
                // A line can link several files, and the others stay archived.
                let is_other = |(path, _): &(MemoryPath, Blob)| {
                    !self.paths.contains(path.as_str()) && record.line.is_some()
                };
                for file in record.files.iter().filter(|&x| is_other(x)).cloned() {
                    let stamp = archive::Stamp {
                        time: record.date.parse().unwrap_or_default(),
                        machine: record.machine.clone(),
                    };
                    Record::new(&file.0.clone(), None, vec![file], &record.reason, &stamp)
                        .write(&mut memory.meta);
                }
            }
        }
        let mut recent = policy::recent(memory.meta.get(RECENT_PATH));
        if recent
            .extract_if(.., |path| self.paths.contains(path))
            .count()
            > 0
        {
            memory
                .meta
                .insert(MemoryPath::fixed(RECENT_PATH), policy::recent_file(&recent));
        }
        memory.set_pins(&memory.policy().pins - &self.paths);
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
        let spellings = self
            .paths
            .iter()
            .map(|path| message::inert(path))
            .flat_map(|name| {
                [
                    crate::memory::text::shorten(&name, message::LONGEST_NAME),
                    name,
                ]
            });
        spellings.fold(text.to_owned(), |text, name| {
            text.replace(&format!(" {name}"), " (purged)")
        })
    }
}
