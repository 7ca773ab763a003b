//! Links to other notes, and pointers: the index lines that are built around one link.
//!
//! In the pointer `- [Use pnpm](use-pnpm.md) — never npm`, the `- ` is the marker, "Use pnpm" is
//! the title, `use-pnpm.md` is the path and "never npm" is the summary.

use super::path::is_markdown;
use super::text::is_unspaced;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use std::ops::Range;

/// The end of a code span or of a link is looked for within this many bytes, to keep a scan linear.
const MAX_LOOKAHEAD: usize = 1000;
const BULLETS: [char; 8] = ['-', '*', '+', '•', '◦', '–', '—', '·'];
/// A longer number at the start of a line, such as a year, does not number a list item.
const MAX_MARKER_DIGITS: usize = 3;
/// What ends a label before a pointer's link, as in `- Deploys: [Title](a.md)`.
const LABEL_ENDS: [char; 7] = [':', '：', '—', '–', '-', '→', '>'];
const MAX_LABEL_WORDS: usize = 8;
/// The most words in a tag before a pointer's link, as in `- TODO [Title](a.md)`.
const MAX_TAG_WORDS: usize = 2;
const UNSAFE_IN_LINK: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'#')
    .add(b'%')
    .add(b'"')
    .add(b':');

/// A Markdown link to a Markdown file. Ranges are offsets into the text that was scanned.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// From the `[` to the `)`.
    pub whole: Range<usize>,
    /// The text between the square brackets.
    pub title: Range<usize>,
    /// The path as written, without its `#fragment`.
    pub written: Range<usize>,
    /// The path, decoded and normalised.
    pub path: String,
    /// The fragment with its `#`, or nothing.
    pub fragment: String,
}

impl Link {
    /// The path and the fragment. Two pointers with one target are the same entry.
    pub fn target(&self) -> String {
        format!("{}{}", self.path, self.fragment)
    }

    /// Whether it names a file outside the memory directory.
    pub fn leaves_directory(&self) -> bool {
        self.path.starts_with(['/', '~', '$'])
            || self.path.starts_with("../")
            || self.path.contains(':')
    }
}

/// The links to Markdown files in a text, from left to right, except those in `code`.
pub fn links(text: &str) -> Vec<Link> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut open_brackets = Vec::new();
    let mut in_code = false;
    let mut at = 0;
    while at < bytes.len() {
        let mut next = at + 1;
        match bytes[at] {
            b'\n' => {
                open_brackets.clear();
                in_code = false;
            }
            b'`' if in_code => in_code = false,
            _ if in_code => {}
            // A backtick that is never closed is plain text.
            b'`' => in_code = rest_of_line(text, next).contains('`'),
            // The next character is escaped.
            b'\\' => next += 1,
            b'[' => open_brackets.push(at),
            b']' => {
                if let Some(open) = open_brackets.pop()
                    && let Some(link) = link_at(text, open, at)
                {
                    next = link.whole.end;
                    found.push(link);
                }
            }
            _ => {}
        }
        at = next;
    }
    found
}

/// The text from an offset to the end of its line, but no more than `MAX_LOOKAHEAD` bytes.
fn rest_of_line(text: &str, from: usize) -> &str {
    let near = &text[from..text.floor_char_boundary(from + MAX_LOOKAHEAD)];
    near.split_once('\n').map_or(near, |(line, _)| line)
}

/// The link whose title has its square brackets at these offsets, if it leads to a Markdown file.
fn link_at(text: &str, open: usize, close: usize) -> Option<Link> {
    if !text[close..].starts_with("](") {
        return None;
    }
    let inside_start = close + "](".len();
    let inside = up_to_closing_parenthesis(rest_of_line(text, inside_start))?;

    // In full, that is `<path#fragment> "tooltip"`.
    let padded = inside
        .split_once(" \"")
        .map_or(inside, |(before, _)| before);
    let unpadded = padded.trim_start_matches([' ', '<']);
    let path_start = inside_start + padded.len() - unpadded.len();
    let destination = unpadded.trim_end_matches([' ', '>']);
    let path_length = destination.find('#').unwrap_or(destination.len());
    let (written, fragment) = destination.split_at(path_length);
    if !is_markdown(written) || written.contains("://") {
        return None;
    }

    let decoded = percent_decode_str(written).decode_utf8_lossy();
    Some(Link {
        whole: open..inside_start + inside.len() + ")".len(),
        title: open + "[".len()..close,
        written: path_start..path_start + written.len(),
        path: normalise(&decoded.replace('\\', "/")),
        fragment: fragment.to_owned(),
    })
}

/// Given the text after a `(`, the part before its `)`. That part may hold pairs of parentheses.
fn up_to_closing_parenthesis(text: &str) -> Option<&str> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return Some(&text[..at]),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Resolves `.` and `..` as far as the path itself allows.
pub fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The length of a list item's marker: its bullet or number, with the spaces on both sides.
/// `None` if the line is not a list item.
pub fn marker_len(line: &str) -> Option<usize> {
    let after_sign = strip_bullet_or_number(line.trim_start_matches([' ', '\t']))?;
    if !after_sign.starts_with([' ', '\t']) {
        return None;
    }
    let content = after_sign.trim_start_matches([' ', '\t']);
    Some(line.len() - content.len())
}

fn strip_bullet_or_number(text: &str) -> Option<&str> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    match digits {
        0 => text.strip_prefix(BULLETS),
        1..=MAX_MARKER_DIGITS => text[digits..].strip_prefix(['.', ')']),
        _ => None,
    }
}

/// A list item's text after its marker. Any other text is left whole.
pub fn without_marker(line: &str) -> &str {
    match marker_len(line) {
        Some(length) => &line[length..],
        None => line,
    }
}

/// Whether the line is a row of a table.
pub fn is_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

/// The link that `line` exists to give, as opposed to one that a sentence merely mentions.
pub fn pointer_in(line: &str) -> Option<Link> {
    // Most lines have no link, and this is quicker than a scan.
    if !line.contains("](") {
        return None;
    }
    let link = links(line).into_iter().next()?;
    if is_row(line) || introduces_pointer(&line[..link.whole.start]) {
        Some(link)
    } else {
        None
    }
}

/// Whether what stands before a line's first link has no words, or only labels a list item.
fn introduces_pointer(before_link: &str) -> bool {
    let lead = without_marker(before_link).trim_end_matches([' ', '*', '_']);
    let words = lead
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric))
        .count();
    if words == 0 {
        return true;
    }
    if marker_len(before_link).is_none() {
        return false;
    }
    let reads_as_prose = lead.contains(|c: char| c.is_lowercase() || is_unspaced(c));
    let is_label = words <= MAX_LABEL_WORDS && lead.ends_with(LABEL_ENDS);
    let is_tag = words <= MAX_TAG_WORDS && !reads_as_prose;
    let is_checkbox = words <= MAX_TAG_WORDS && lead.ends_with(']');
    is_label || is_tag || is_checkbox
}

/// A path as it is written in a link. Characters outside ASCII are not encoded, to stay readable.
pub fn encode_path(path: &str) -> String {
    let mut encoded = String::new();
    for (at, character) in path.char_indices() {
        if character.is_ascii() {
            encoded.extend(utf8_percent_encode(&path[at..=at], UNSAFE_IN_LINK));
        } else {
            encoded.push(character);
        }
    }
    encoded
}

/// A pointer in the standard form, without a line end.
pub fn format(title: &str, path: &str, summary: &str) -> String {
    // These characters could end the link early, or hide it.
    let title = title
        .replace(['`', '\\'], "")
        .replace('[', "(")
        .replace(']', ")");
    let link = format!("- [{title}]({})", encode_path(path));
    if summary.is_empty() {
        link
    } else {
        format!("{link} — {summary}")
    }
}

/// The text with each link changed for whose path `renamed` gives a new one.
pub fn retarget(text: &str, renamed: impl Fn(&str) -> Option<String>) -> String {
    let mut result = text.to_owned();
    // From the end, so that the offsets of the other links stay right.
    for link in links(text).into_iter().rev() {
        let Some(new_path) = renamed(&link.path) else {
            continue;
        };
        let mut written = encode_path(&new_path);
        if text[link.written.clone()].starts_with("./") {
            written.insert_str(0, "./");
        }
        result.replace_range(link.written, &written);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_are_found_in_the_forms_people_write() {
        for line in [
            "- [Title](a b.md) — summary",
            "* [Title](./a%20b.md): summary",
            "12) **[Title [v2]](<a b.md>)**",
            "• [Title](a b.md \"tip\")",
            "- ⭐ Deploys: [Title](x/../a b.md#part)",
            "- [x] [Title](a b.md)",
            "| 2026 | [`Title`](a b.md) | summary |",
            "[Title](a b.md) - summary",
        ] {
            let path = pointer_in(line).map(|link| link.path);
            assert_eq!(path.as_deref(), Some("a b.md"), "{line}");
        }
    }

    #[test]
    fn mentions_in_prose_and_code_are_not_pointers() {
        for line in [
            "- The build is slow, as [this](a.md) explains",
            "Read [this](a.md) first.",
            "- `[Title](a.md)` is the form",
            "- [Site](https://example.com/a.md)",
        ] {
            assert_eq!(pointer_in(line), None, "{line}");
        }
    }

    #[test]
    fn a_formatted_pointer_reads_back() {
        let line = format("A ] `b", "dir/50% (x) #1.md", "summary");
        assert_eq!(pointer_in(&line).unwrap().path, "dir/50% (x) #1.md");
    }
}
