//! Finds the lines on which a body's blocks start.

use super::document::BlockKind;
use super::pointer::{marker_len, pointer_in};
use pulldown_cmark::{Event, Parser, Tag};
use std::ops::Range;

/// For each line, the kind of the block that starts there, if one does.
pub fn block_starts(body: &str, lines: &[&str]) -> Vec<Option<BlockKind>> {
    let offsets: Vec<usize> = lines
        .iter()
        .scan(0, |end, line| {
            Some(std::mem::replace(end, *end + line.len()))
        })
        .collect();
    let line_at = |offset: usize| {
        offsets
            .partition_point(|start| *start <= offset)
            .saturating_sub(1)
    };
    let span = |range: &Range<usize>| {
        let text = &body[range.clone()];
        let first =
            range.start + (text.len() - text.trim_start().len()).min(text.len().saturating_sub(1));
        line_at(first)
            ..line_at(
                (range.start + text.trim_end().len())
                    .saturating_sub(1)
                    .max(first),
            ) + 1
    };
    let mut scan = Scan {
        lines,
        starts: vec![None; lines.len()],
        covered: vec![false; lines.len()],
    };
    let (mut depth, mut in_list) = (0, false);
    let mut items: Vec<Vec<Range<usize>>> = Vec::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        match &event {
            Event::Start(Tag::List(_)) if depth == 0 => in_list = true,
            Event::Start(Tag::Item) if in_list && depth == 1 => items.push(vec![span(&range)]),
            Event::Start(Tag::Item) if in_list => items
                .last_mut()
                .into_iter()
                .for_each(|item| item.push(span(&range))),
            Event::Start(tag) if depth == 0 => {
                in_list = false;
                match tag {
                    Tag::Paragraph => scan.paragraph(span(&range)),
                    Tag::Heading { level, .. } => scan.heading(span(&range), *level as u8),
                    Tag::CodeBlock(_) => scan.whole(span(&range), BlockKind::Code),
                    Tag::HtmlBlock if body[range.clone()].trim_start().starts_with("<!--") => {
                        scan.whole(span(&range), BlockKind::Comment);
                    }
                    _ => scan.whole(span(&range), BlockKind::Paragraph),
                }
            }
            Event::Rule if depth == 0 => scan.whole(span(&range), BlockKind::Rule),
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    for item in &items {
        scan.item(&item[0], &item[1..]);
    }
    // Link definitions raise no event.
    for line in (0..lines.len()).filter(|line| !scan.covered[*line]) {
        scan.starts[line] = Some(BlockKind::Paragraph);
    }
    scan.starts
}

struct Scan<'a> {
    lines: &'a [&'a str],
    starts: Vec<Option<BlockKind>>,
    covered: Vec<bool>,
}

impl Scan<'_> {
    fn whole(&mut self, span: Range<usize>, kind: BlockKind) {
        self.starts[span.start].get_or_insert(kind);
        self.covered[span].fill(true);
    }

    /// A `---` under several lines, or under a row or a pointer, is meant as a rule.
    fn heading(&mut self, span: Range<usize>, level: u8) {
        if span.len() > 2 || (span.len() == 2 && self.own_kind(span.start).is_some()) {
            self.paragraph(span.start..span.end - 1);
            self.whole(span.end - 1..span.end, BlockKind::Rule);
        } else {
            self.whole(span, BlockKind::Heading(level));
        }
    }

    /// Lines that stand alone to a reader, though CommonMark runs them together.
    fn own_kind(&self, line: usize) -> Option<BlockKind> {
        let text = self.lines[line];
        if text.trim_start().starts_with('|') {
            return Some(BlockKind::Row);
        }
        (marker_len(text).is_some() || pointer_in(text).is_some()).then_some(BlockKind::Item)
    }

    fn paragraph(&mut self, span: Range<usize>) {
        self.whole(
            span.clone(),
            self.own_kind(span.start).unwrap_or(BlockKind::Paragraph),
        );
        self.split_unindented(span);
    }

    fn split_unindented(&mut self, span: Range<usize>) {
        let stands_alone =
            |text: &str| text.trim_start().starts_with('|') || pointer_in(text).is_some();
        for line in span.start + 1..span.end {
            if !self.lines[line].starts_with(char::is_whitespace) {
                let after_whole_line =
                    stands_alone(self.lines[line - 1]).then_some(BlockKind::Paragraph);
                self.starts[line] = self.starts[line]
                    .or(self.own_kind(line))
                    .or(after_whole_line);
            }
        }
    }

    /// An item is one block with what is nested in it, unless it groups pointers.
    fn item(&mut self, span: &Range<usize>, nested: &[Range<usize>]) {
        self.whole(span.clone(), BlockKind::Item);
        self.split_unindented(span.clone());
        let is_pointer = |span: &Range<usize>| pointer_in(self.lines[span.start]).is_some();
        if !is_pointer(span) && nested.iter().any(is_pointer) {
            nested
                .iter()
                .for_each(|child| self.starts[child.start] = Some(BlockKind::Item));
        }
    }
}
