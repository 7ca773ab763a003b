//! What a note says of itself: its type, its title and its description.

use super::path::{is_markdown, stem};
use super::text::{Words, shorten, squeeze};
use super::{Blob, BlockKind, Document, Frontmatter, MemoryPath, Tree, pointer};
use crate::profile::AGENT;

/// The values that a note's `type` key can have.
pub const TYPES: [&str; 4] = AGENT.note_types;

/// A description that is taken from a note's opening words has at most this many characters.
const LONGEST_OPENING: usize = 150;

/// The Markdown files of a directory, other than its index.
pub fn topics<'a>(
    files: &'a Tree,
    index_name: &'a str,
) -> impl Iterator<Item = (&'a MemoryPath, &'a Blob)> {
    files
        .iter()
        .filter(move |(path, _)| is_markdown(path) && !path.eq_ignore_ascii_case(index_name))
}

/// The `type` key, or else the type that the file's name starts with.
pub fn type_of(path: &str, front: &Frontmatter) -> Option<String> {
    if let Some(name) = front.get("type") {
        return Some(name.to_lowercase());
    }
    match stem(path).split_once(['_', '-']) {
        Some((prefix, _)) if TYPES.contains(&prefix) => Some(prefix.to_owned()),
        _ => None,
    }
}

/// The `name` key, or else the file's name.
pub fn title_of(path: &str, front: &Frontmatter) -> String {
    match front.get(AGENT.name_key) {
        Some(name) => squeeze(&name),
        None => squeeze(stem(path)),
    }
}

/// The `description` key, or else the file's opening words. It is empty if there are none.
pub fn description_of(document: &Document) -> String {
    if let Some(description) = document.front.get("description") {
        return squeeze(&description);
    }
    let blocks = &document.blocks;
    let first_prose = blocks
        .iter()
        .find(|block| matches!(block.kind, BlockKind::Paragraph | BlockKind::Item));
    let first_heading = blocks.iter().find(|block| block.level().is_some());
    match first_prose.or(first_heading) {
        Some(opening) => squeeze(&shorten(&opening.title(), LONGEST_OPENING)),
        None => String::new(),
    }
}

/// An index line for the note at `path`.
pub fn pointer_to(path: &str, document: &Document) -> String {
    let title = title_of(path, &document.front);
    pointer::format(&title, path, &description_of(document))
}

/// The words of what a file says, without the frontmatter keys that all files have.
pub fn words_of(blob: &Blob) -> Words {
    let text = blob.lossy();
    let (front, body) = Frontmatter::split(&text);
    match front.get("description") {
        Some(description) => Words::of(&format!("{description} {body}")),
        None => Words::of(body),
    }
}
