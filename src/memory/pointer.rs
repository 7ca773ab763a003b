//! Links to other memories, and the index lines that are built around one.

use super::tree::is_markdown;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use std::ops::Range;

/// Longer link texts and targets are not looked for, which keeps a scan linear.
const MAX_PART: usize = 1000;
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
    pub whole: Range<usize>,
    pub title: Range<usize>,
    /// The path as written, without its `#fragment`.
    pub written: Range<usize>,
    pub path: String,
    pub fragment: String,
}

impl Link {
    /// What makes two pointers the same entry.
    pub fn target(&self) -> String {
        format!("{}{}", self.path, self.fragment)
    }

    pub fn leaves_directory(&self) -> bool {
        self.path.starts_with(['/', '~', '$'])
            || self.path.starts_with("../")
            || self.path.contains(':')
    }
}

pub fn links(text: &str) -> Vec<Link> {
    let mut found = Vec::new();
    let (mut open, mut in_code) = (Vec::new(), false);
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'\\' if !in_code => at += 1,
            b'\n' => (open, in_code) = (Vec::new(), false),
            b'`' => in_code = !in_code && within_line(text, at + 1).contains('`'),
            b'[' if !in_code => open.push(at),
            b']' if !in_code => {
                if let Some(link) = open.pop().and_then(|start| link_at(text, start, at)) {
                    at = link.whole.end - 1;
                    found.push(link);
                }
            }
            _ => {}
        }
        at += 1;
    }
    found
}

fn within_line(text: &str, from: usize) -> &str {
    let near = &text[from..text.floor_char_boundary(from + MAX_PART)];
    near.split('\n').next().unwrap_or(near)
}

fn link_at(text: &str, open: usize, close: usize) -> Option<Link> {
    let rest = text[close + 1..]
        .starts_with('(')
        .then(|| within_line(text, close + 2))?;
    let mut depth = 1;
    let length = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    let inner = rest[..length].split(" \"").next()?;
    let skipped = inner.len() - inner.trim_start_matches([' ', '<']).len();
    let destination = inner[skipped..].trim_end_matches([' ', '>']);
    let (written, fragment) =
        destination.split_at(destination.find('#').unwrap_or(destination.len()));
    let start = close + 2 + skipped;
    (is_markdown(written) && !written.contains("://")).then(|| Link {
        whole: open..close + 3 + length,
        title: open + 1..close,
        written: start..start + written.len(),
        path: normalise(
            &percent_decode_str(written)
                .decode_utf8_lossy()
                .replace('\\', "/"),
        ),
        fragment: fragment.to_owned(),
    })
}

/// Resolves `.` and `..` as far as the path itself allows.
pub fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The length of a line's indentation and its bullet or number, if it is a list item.
pub fn marker_len(line: &str) -> Option<usize> {
    let text = line.trim_start_matches([' ', '\t']);
    let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match numbered.strip_prefix(['.', ')']) {
        Some(rest) if (1..4).contains(&(text.len() - numbered.len())) => rest,
        _ => text.strip_prefix(['-', '*', '+', '•', '◦', '–', '—', '·'])?,
    };
    rest.starts_with([' ', '\t'])
        .then(|| line.len() - rest.trim_start_matches([' ', '\t']).len())
}

/// The link that `line` exists to give, as opposed to one that a sentence merely mentions.
pub fn pointer_in(line: &str) -> Option<Link> {
    let link = line
        .contains("](")
        .then(|| links(line).into_iter().next())??;
    let marker = marker_len(line);
    let before = line
        .get(marker.unwrap_or(0)..link.whole.start)?
        .trim_end_matches([' ', '*', '_']);
    let words = before
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric))
        .count();
    let is_label = words <= 8 && before.ends_with([':', '：', '—', '–', '-', '→', '>']);
    let is_tag =
        words <= 2 && !before.contains(|c: char| c.is_lowercase() || super::text::is_unspaced(c));
    let is_row = line.trim_start().starts_with('|');
    let is_checkbox = before.ends_with(']') && words <= 2;
    (is_row || words == 0 || (marker.is_some() && (is_label || is_tag || is_checkbox)))
        .then_some(link)
}

pub fn encode_path(path: &str) -> String {
    let encode = |c: char| match c.is_ascii() {
        true => utf8_percent_encode(&c.to_string(), UNSAFE_IN_LINK).to_string(),
        false => c.to_string(),
    };
    path.chars().map(encode).collect()
}

/// An index line in the form that Claude Code writes, without a line end.
pub fn format(title: &str, path: &str, hook: &str) -> String {
    let title = title
        .replace(['`', '\\'], "")
        .replace('[', "(")
        .replace(']', ")");
    let link = format!("- [{title}]({})", encode_path(path));
    if hook.is_empty() {
        link
    } else {
        format!("{link} — {hook}")
    }
}

/// The text with its links to renamed files following them.
pub fn retarget(text: &str, renamed: impl Fn(&str) -> Option<String>) -> String {
    let mut result = text.to_owned();
    for link in links(text).into_iter().rev() {
        if let Some(new) = renamed(&link.path) {
            let dot = if text[link.written.clone()].starts_with("./") {
                "./"
            } else {
                ""
            };
            result.replace_range(link.written, &format!("{dot}{}", encode_path(&new)));
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_are_found_in_the_forms_people_write() {
        for line in [
            "- [Title](a b.md) — hook",
            "* [Title](./a%20b.md): hook",
            "12) **[Title [v2]](<a b.md>)**",
            "• [Title](a b.md \"tip\")",
            "- ⭐ Deploys: [Title](x/../a b.md#part)",
            "- [x] [Title](a b.md)",
            "| 2026 | [`Title`](a b.md) | hook |",
            "[Title](a b.md) - hook",
        ] {
            assert_eq!(
                pointer_in(line).map(|link| link.path).as_deref(),
                Some("a b.md"),
                "{line}"
            );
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
        let line = format("A ] `b", "dir/50% (x) #1.md", "hook");
        assert_eq!(pointer_in(&line).unwrap().path, "dir/50% (x) #1.md");
    }
}
