//! The one measure of an index. `tests/e2e/client.rs` holds it against the published client.

use crate::memory::policy::SizeUnit;
use crate::memory::{Blob, Policy};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::Serialize;
use std::ops::Range;

/// How much of an index counts against the caps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Measure {
    pub lines: usize,
    pub size: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub most: Measure,
    unit: SizeUnit,
}

impl Limits {
    pub fn caps(policy: &Policy) -> Limits {
        Limits {
            most: Measure {
                lines: policy.max_lines,
                size: policy.max_size,
            },
            unit: policy.size_unit,
        }
    }

    /// What an index that went over is brought down to, so that the next note fits.
    pub fn target(policy: &Policy) -> Limits {
        let share = |cap: usize| cap.saturating_mul(policy.target_percent) / 100;
        Limits {
            most: Measure {
                lines: share(policy.max_lines),
                size: share(policy.max_size),
            },
            unit: policy.size_unit,
        }
    }

    pub fn unit_name(&self) -> &'static str {
        if self.unit == SizeUnit::Bytes {
            "bytes"
        } else {
            "characters"
        }
    }

    pub fn usage(&self, now: Measure) -> String {
        format!(
            "{} of {} lines, {} of {} {}",
            now.lines,
            self.most.lines,
            now.size,
            self.most.size,
            self.unit_name()
        )
    }

    fn size(&self, text: &str) -> usize {
        if self.unit == SizeUnit::Bytes {
            text.len()
        } else {
            text.chars().map(char::len_utf16).sum()
        }
    }

    pub fn measure(&self, loaded: &Loaded) -> Measure {
        Measure {
            lines: loaded.source_lines.len(),
            size: self.size(&loaded.text),
        }
    }

    pub fn measure_file(&self, index: Option<&Blob>) -> Measure {
        index
            .map(|blob| self.measure(&Loaded::of(&blob.lossy())))
            .unwrap_or_default()
    }

    pub fn admit(&self, measure: Measure) -> bool {
        measure.lines <= self.most.lines && measure.size <= self.most.size
    }

    pub fn admit_text(&self, source: &str) -> bool {
        self.admit(self.measure(&Loaded::of(source)))
    }

    /// The first line of the file that is not loaded whole.
    pub fn first_hidden_line(&self, loaded: &Loaded) -> Option<usize> {
        let mut size = 0;
        let is_past = |(number, line): (usize, &str)| {
            size += self.size(line) + usize::from(number > 0);
            number >= self.most.lines || size > self.most.size
        };
        loaded
            .source_lines
            .get(loaded.text.split('\n').enumerate().position(is_past)?)
            .copied()
    }
}

/// What the client makes of a file before it applies the caps.
pub struct Loaded {
    text: String,
    /// For each line of the text, its line in the file.
    source_lines: Vec<usize>,
}

/// Whitespace as JavaScript has it.
fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

impl Loaded {
    pub fn of(source: &str) -> Loaded {
        let body = without_frontmatter(source.strip_prefix('\u{feff}').unwrap_or(source));
        let mut line = 1 + source[..source.len() - body.len()].matches('\n').count();
        // The client unifies line ends only when it has a comment to drop.
        let unified = body
            .contains("<!--")
            .then(|| body.replace("\r\n", "\n").replace('\r', "\n"));
        let dropped = unified.as_deref().map(comment_ranges).unwrap_or_default();
        let body = unified
            .as_deref()
            .filter(|_| !dropped.is_empty())
            .unwrap_or(body);

        let (mut text, mut source_lines, mut from) = (String::new(), Vec::new(), 0);
        for range in dropped
            .into_iter()
            .chain(std::iter::once(body.len()..body.len()))
        {
            for piece in body[from..range.start].split_inclusive('\n') {
                if text.is_empty() || text.ends_with('\n') {
                    source_lines.push(line);
                }
                text.push_str(piece);
                line += usize::from(piece.ends_with('\n'));
            }
            line += body[range.clone()].matches('\n').count();
            from = range.end;
        }
        let leading = text[..text.len() - text.trim_start_matches(is_space).len()]
            .matches('\n')
            .count();
        let text = text.trim_matches(is_space).to_owned();
        let count = if text.is_empty() {
            0
        } else {
            text.matches('\n').count() + 1
        };
        Loaded {
            source_lines: source_lines.into_iter().skip(leading).take(count).collect(),
            text,
        }
    }
}

/// The client's rule, which is looser than ours: it ends at the next `---`, even in mid-line.
fn without_frontmatter(text: &str) -> &str {
    let inside = text
        .strip_prefix("---")
        .filter(|rest| rest.chars().take_while(|c| is_space(*c)).any(|c| c == '\n'));
    inside
        .and_then(|rest| rest.split_once("---"))
        .map_or(text, |(_, body)| body.trim_start_matches(is_space))
}

fn comment_ranges(body: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut depth, mut paragraph_end) = (Vec::new(), 0, None);
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::HtmlBlock) if depth == 0 => {
                let start = body[..range.start].rfind('\n').map_or(0, |end| end + 1);
                // To the client, an indented comment goes on with the paragraph above it.
                if paragraph_end != Some(start) || !body[start..].starts_with(' ') {
                    ranges.extend(dropped_from(body, start..range.end));
                }
            }
            Event::End(TagEnd::Paragraph) => paragraph_end = Some(range.end),
            _ => {}
        }
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    ranges
}

/// The whole block with the line breaks after it, or only its comments if other text shares their line.
fn dropped_from(body: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let (mut comments, mut from, mut has_text) = (Vec::new(), block.start, false);
    if !body[block.clone()].trim_start().starts_with("<!--") {
        return comments;
    }
    while let Some(open) = body[from..block.end].find("<!--").map(|at| from + at)
        && let Some(length) = body[open + 4..block.end].find("-->")
    {
        has_text |= !body[from..open].trim().is_empty();
        from = open + 4 + length + 3;
        comments.push(open..from);
    }
    if !has_text && body[from..block.end].trim().is_empty() {
        comments.clear();
        comments.push(block.start..body.len() - body[block.end..].trim_start_matches('\n').len());
    }
    comments
}
