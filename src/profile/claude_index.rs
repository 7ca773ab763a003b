//! How Claude Code loads an index. `tests/e2e/client.rs` checks this against the published client.
//!
//! It drops a byte order mark, the frontmatter and the top-level HTML comments, and trims what is
//! left. It counts that in lines and in UTF-16 code units, and cuts whole lines from the end.

use super::index_loader::{IndexCaps, IndexLoader, LoadedIndex};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use std::ops::Range;

pub const LOADER: IndexLoader = IndexLoader {
    load,
    size_of: utf16_length,
    first_cut_line,
};

const FENCE: &str = "---";
const COMMENT_OPEN: &str = "<!--";
const COMMENT_CLOSE: &str = "-->";

fn utf16_length(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

fn first_cut_line(text: &str, caps: &IndexCaps) -> Option<usize> {
    let mut size = 0;
    for (number, line) in text.split('\n').enumerate() {
        if number > 0 {
            // The line break before this line.
            size += 1;
        }
        size += (caps.size_of)(line);
        if number >= caps.max_lines || size > caps.max_size {
            return Some(number);
        }
    }
    None
}

fn load(source: &str) -> LoadedIndex {
    let body = without_frontmatter(source.strip_prefix('\u{feff}').unwrap_or(source));
    let first_line = 1 + line_breaks(&source[..source.len() - body.len()]);

    if body.contains(COMMENT_OPEN) {
        // Claude Code unifies line ends only when it has a comment to drop.
        let unified = body.replace("\r\n", "\n").replace('\r', "\n");
        let dropped = dropped_ranges(&unified);
        if !dropped.is_empty() {
            return load_body(&unified, first_line, &dropped);
        }
    }
    load_body(body, first_line, &[])
}

/// The body without the `dropped` ranges, trimmed. It starts on `first_line` of the file.
fn load_body(body: &str, first_line: usize, dropped: &[Range<usize>]) -> LoadedIndex {
    let mut kept = KeptText {
        text: String::new(),
        source_lines: Vec::new(),
        current_line: first_line,
    };
    let mut from = 0;
    for range in dropped {
        kept.keep(&body[from..range.start]);
        kept.skip(&body[range.clone()]);
        from = range.end;
    }
    kept.keep(&body[from..]);
    kept.trimmed()
}

/// Collects the parts of a body that are loaded, and notes where each line came from.
struct KeptText {
    text: String,
    /// For each line of the text, its line in the file.
    source_lines: Vec<usize>,
    /// The line of the file on which the next part starts.
    current_line: usize,
}

impl KeptText {
    fn keep(&mut self, part: &str) {
        for line in part.split_inclusive('\n') {
            let starts_line = self.text.is_empty() || self.text.ends_with('\n');
            if starts_line {
                self.source_lines.push(self.current_line);
            }
            self.text.push_str(line);
            if line.ends_with('\n') {
                self.current_line += 1;
            }
        }
    }

    fn skip(&mut self, part: &str) {
        self.current_line += line_breaks(part);
    }

    /// The text without the whitespace at either end.
    fn trimmed(self) -> LoadedIndex {
        let from_first_word = self.text.trim_start_matches(is_javascript_space);
        let leading_space = &self.text[..self.text.len() - from_first_word.len()];
        let text = from_first_word.trim_end_matches(is_javascript_space);
        let first = line_breaks(leading_space);
        LoadedIndex {
            text: text.to_owned(),
            source_lines: self.source_lines[first..first + text.lines().count()].to_vec(),
        }
    }
}

fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// JavaScript's whitespace differs from Rust's in two characters.
fn is_javascript_space(character: char) -> bool {
    match character {
        '\u{feff}' => true,
        '\u{85}' => false,
        _ => character.is_whitespace(),
    }
}

/// Claude Code's rule is looser than ours: frontmatter ends at the next `---`, even in mid-line.
fn without_frontmatter(text: &str) -> &str {
    let Some(after_fence) = text.strip_prefix(FENCE) else {
        return text;
    };
    let is_alone_on_its_line = after_fence
        .chars()
        .take_while(|c| is_javascript_space(*c))
        .any(|c| c == '\n');
    if !is_alone_on_its_line {
        return text;
    }
    match after_fence.split_once(FENCE) {
        Some((_frontmatter, body)) => body.trim_start_matches(is_javascript_space),
        None => text,
    }
}

/// The bytes of the body that go with its top-level comments, in order.
fn dropped_ranges(body: &str) -> Vec<Range<usize>> {
    let mut dropped = Vec::new();
    let mut depth = 0;
    let mut last_paragraph_end = None;
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::HtmlBlock) if depth == 0 => {
                let line_start = body[..range.start].rfind('\n').map_or(0, |at| at + 1);
                // To Claude Code, an indented comment goes on with the paragraph above it.
                let continues_paragraph =
                    last_paragraph_end == Some(line_start) && body[line_start..].starts_with(' ');
                if !continues_paragraph {
                    dropped.extend(dropped_from_html(body, line_start..range.end));
                }
            }
            Event::End(TagEnd::Paragraph) => last_paragraph_end = Some(range.end),
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    dropped
}

/// What is dropped of an HTML block that starts with a comment: the whole block with the line
/// breaks after it, or only its comments if it has other text too.
fn dropped_from_html(body: &str, block: Range<usize>) -> Vec<Range<usize>> {
    if !body[block.clone()].trim_start().starts_with(COMMENT_OPEN) {
        return Vec::new();
    }
    let mut comments = Vec::new();
    let mut has_other_text = false;
    let mut from = block.start;
    while let Some(comment) = next_comment(&body[..block.end], from) {
        has_other_text |= !body[from..comment.start].trim().is_empty();
        from = comment.end;
        comments.push(comment);
    }
    has_other_text |= !body[from..block.end].trim().is_empty();
    if has_other_text {
        return comments;
    }

    let rest = body[block.end..].trim_start_matches('\n');
    let whole_block = block.start..body.len() - rest.len();
    vec![whole_block]
}

/// The first comment at or after an offset. One that is never closed is not a comment.
fn next_comment(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(COMMENT_OPEN)?;
    let inside = start + COMMENT_OPEN.len();
    let close = inside + text[inside..].find(COMMENT_CLOSE)?;
    Some(start..close + COMMENT_CLOSE.len())
}
