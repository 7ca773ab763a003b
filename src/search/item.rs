//! The things that a search can find.

use crate::memory::archive::{self, Record};
use crate::memory::path::is_markdown;
use crate::memory::{Blob, Block, Document, Frontmatter, Tree, entry};
use serde::Serialize;
use std::collections::HashMap;

/// Where an item is kept.
// Clap would show doc comments on the variants in the help.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ItemState {
    Live,
    Team,
    Archived,
    // Only history has it.
    Deleted,
    // In a folder that is committed with the code.
    Committed,
}

impl ItemState {
    pub fn name(self) -> &'static str {
        match self {
            ItemState::Live => "live",
            ItemState::Team => "team",
            ItemState::Archived => "archived",
            ItemState::Deleted => "deleted",
            ItemState::Committed => "committed",
        }
    }
}

/// Something that can be found: a file, an archive record, or a section of an index.
pub struct Item {
    pub project: String,
    pub path: String,
    pub state: ItemState,
    /// When it was archived or deleted.
    pub date: Option<String>,
    /// What the index calls it. Empty if the index does not name it.
    pub title: String,
    /// What the index says of it. It may be empty too.
    pub summary: String,
    pub content: Blob,
}

impl Item {
    pub fn new(path: &str, state: ItemState, content: Blob) -> Item {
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

    fn archived(record: &Record) -> Item {
        let mut item = Item::new(&record.path, ItemState::Archived, record.content());
        item.date = Some(record.date.clone());
        item.title = record.title();
        // With no file, the line is the content, and must not count twice.
        if let Some(placed) = &record.line
            && !record.files.is_empty()
        {
            item.summary = placed.line.text.clone();
        }
        item
    }

    /// Its type, such as `feedback`.
    pub fn entry_type(&self) -> Option<String> {
        entry::type_of(&self.path, &Frontmatter::of(&self.content.lossy()))
    }

    /// Its date without the time.
    pub fn day(&self) -> Option<&str> {
        self.date.as_ref()?.get(.."YYYY-MM-DD".len())
    }
}

pub fn contents_of(items: &[Item]) -> Vec<&Blob> {
    items.iter().map(|item| &item.content).collect()
}

/// An item for each record of the archive in `meta` that the agent may be shown.
pub fn archived_items(meta: &Tree) -> Vec<Item> {
    archive::shown_records(meta)
        .map(|record| Item::archived(&record))
        .collect()
}

/// The topic files of a directory, and the notes that stand in its index, a section at a time.
pub fn items_of(files: &Tree, index_name: &str, state: ItemState) -> Vec<Item> {
    let index = Document::view(files.get(index_name));
    let mut pointers = HashMap::new();
    for block in &index.blocks {
        if let Some(link) = &block.link {
            let summary = &block.text[link.whole.end..];
            pointers.insert(link.path.as_str(), (block, summary));
        }
    }

    let mut items = Vec::new();
    for (path, content) in files {
        let is_text = is_markdown(path) || content.text().is_some();
        if path == index_name || !is_text {
            continue;
        }
        let mut item = Item::new(path, state, content.clone());
        if let Some(&(pointer, summary)) = pointers.get(path.as_str()) {
            item.title = pointer.title();
            item.summary = summary.to_owned();
        }
        items.push(item);
    }

    for section in index.blocks.chunk_by(|_, next| !is_heading(next)) {
        let notes = notes_in(section, files);
        if notes.is_empty() {
            continue;
        }
        // The blank line keeps notes that start with `---` from being read as frontmatter.
        let mut item = Item::new(index_name, state, Blob::new(format!("\n{notes}")));
        if is_heading(&section[0]) {
            item.title = section[0].title();
        }
        items.push(item);
    }
    items
}

/// The text of a section of the index, without its heading and its pointers to `files`.
fn notes_in(section: &[Block], files: &Tree) -> String {
    let mut notes = String::new();
    for block in section {
        let points_to_file = block.path().is_some_and(|path| files.contains_key(path));
        if !is_heading(block) && !points_to_file {
            notes.push_str(&block.text);
        }
    }
    notes
}

fn is_heading(block: &Block) -> bool {
    block.level().is_some()
}
