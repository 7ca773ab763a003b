//! What a topic file says of itself.

use super::text::{shorten, squeeze};
use super::tree::{is_markdown, stem};
use super::{BlockKind, Document, Frontmatter, Tree, pointer};

pub const TYPES: [&str; 4] = crate::profile::AGENT.note_types;

/// The Markdown files of a directory, other than its index.
pub fn topics<'a>(
    files: &'a Tree,
    index_name: &'a str,
) -> impl Iterator<Item = (&'a String, &'a super::Blob)> {
    files
        .iter()
        .filter(move |(path, _)| is_markdown(path) && !path.eq_ignore_ascii_case(index_name))
}

/// The `type` key, or else the type that the file's name starts with.
pub fn type_of(path: &str, front: &Frontmatter) -> Option<String> {
    let prefix = stem(path)
        .split_once(['_', '-'])
        .map(|(prefix, _)| prefix)
        .filter(|prefix| TYPES.contains(prefix));
    front
        .get("type")
        .map(|name| name.to_lowercase())
        .or(prefix.map(str::to_owned))
}

pub fn title_of(path: &str, front: &Frontmatter) -> String {
    squeeze(&front.get("name").unwrap_or_else(|| stem(path).to_owned()))
}

/// The `description` key, or else the file's opening words.
pub fn description_of(document: &Document) -> String {
    let opening = || {
        let prose = document
            .blocks
            .iter()
            .find(|block| matches!(block.kind, BlockKind::Paragraph | BlockKind::Item));
        prose
            .or(document.blocks.iter().find(|block| block.level().is_some()))
            .map(|block| shorten(&block.title(), 150))
    };
    squeeze(
        &document
            .front
            .get("description")
            .or_else(opening)
            .unwrap_or_default(),
    )
}

pub fn pointer_to(path: &str, document: &Document) -> String {
    pointer::format(
        &title_of(path, &document.front),
        path,
        &description_of(document),
    )
}

/// The words of what a file says, without the frontmatter keys that all files have.
pub fn words_of(blob: &super::Blob) -> super::text::Words {
    let text = blob.lossy();
    let (front, body) = Frontmatter::split(&text);
    super::text::Words::of(&format!(
        "{} {body}",
        front.get("description").unwrap_or_default()
    ))
}
