//! Merges one block that both sides edited.

use super::sentences::{self, TextMerge};
use super::versions::{Versions, three_way_optional_base};
use crate::memory::comment::DisagreementComment;
use crate::memory::text::squeeze;
use crate::memory::{Block, BlockKind};

/// What may stand between a pointer's link and its summary.
const SEPARATOR_CHARS: [char; 5] = [' ', '—', '–', '-', ':'];

/// The merged block, or else the comments of a disagreement followed by what stays live.
pub fn merge(base: Option<&Block>, x: &Block, y: &Block) -> Vec<Block> {
    if x.link.is_some() && y.link.is_some() {
        return match merge_pointer(base, x, y) {
            Some(line) => vec![Block::new(x.kind, line)],
            None => keep_one_pointer_live(x, y),
        };
    }
    let has_sentences = matches!(
        x.kind,
        BlockKind::Item | BlockKind::Paragraph | BlockKind::Code
    );
    if !has_sentences || x.kind != y.kind {
        return keep_both_live(Block::new(x.kind, &x.text), Block::new(y.kind, &y.text));
    }
    let kind = x.kind;
    let texts = Versions {
        base: base.map_or("", |base| &base.text),
        x: &x.text,
        y: &y.text,
    };
    match sentences::merge(kind, texts) {
        TextMerge::Joined { text, comments } => {
            let mut blocks: Vec<_> = comments.iter().map(DisagreementComment::to_block).collect();
            blocks.push(Block::new(kind, text));
            blocks
        }
        TextMerge::Split { x, y } => keep_both_live(Block::new(kind, x), Block::new(kind, y)),
    }
}

/// A disagreement about prose: a comment, then both versions.
fn keep_both_live(upper: Block, mut lower: Block) -> Vec<Block> {
    if upper.needs_gap_before(&lower) {
        lower.gap = "\n".to_owned();
    }
    let comment = DisagreementComment::prose(&upper.text, &lower.text);
    vec![comment.to_block(), upper, lower]
}

/// A disagreement about a pointer. A target has one live line, so the longer version stays live
/// and the other goes into the comment above it.
fn keep_one_pointer_live(x: &Block, y: &Block) -> Vec<Block> {
    let y_stays_live = (x.key().len(), &x.text) < (y.key().len(), &y.text);
    let live = if y_stays_live { y } else { x };
    let hidden = if y_stays_live { x } else { y };
    vec![
        DisagreementComment::Entry(hidden.text.clone()).to_block(),
        Block::new(live.kind, &live.text),
    ]
}

/// The line `- [Deploy](deploy.md) — ask first`, cut into the parts that merge on their own.
#[derive(Clone, Copy)]
struct PointerParts<'a> {
    /// `- [Deploy`
    title: &'a str,
    /// `](deploy.md)`
    target: &'a str,
    /// ` — `
    separator: &'a str,
    /// `ask first`
    summary: &'a str,
}

impl<'a> PointerParts<'a> {
    /// `None` if the block is not a pointer.
    fn of(block: &'a Block) -> Option<PointerParts<'a>> {
        let link = block.link.as_ref()?;
        let line = block.text.trim_end();
        let after_link = &line[link.whole.end..];
        let summary = after_link.trim_start_matches(SEPARATOR_CHARS);
        Some(PointerParts {
            title: &line[..link.title.end],
            target: &line[link.title.end..link.whole.end],
            separator: &after_link[..after_link.len() - summary.len()],
            summary,
        })
    }
}

/// Merges a pointer part by part, so that one side may change its title and the other its summary.
/// `None` if they disagree about a part.
fn merge_pointer(base: Option<&Block>, x: &Block, y: &Block) -> Option<String> {
    let kind = x.kind;
    let base = base.and_then(PointerParts::of);
    let x = PointerParts::of(x)?;
    let y = PointerParts::of(y)?;

    let title = merge_part(base.map(|base| base.title), x.title, y.title, title_key)?;
    let target = merge_part(base.map(|base| base.target), x.target, y.target, target_key)?;
    let base_summary = base.map(|base| base.summary);
    let summary = match merge_part(base_summary, x.summary, y.summary, squeeze) {
        Some(summary) => summary.to_owned(),
        None => merge_summary(kind, base_summary, x.summary, y.summary)?,
    };
    let separator = if summary.is_empty() {
        ""
    } else {
        merge_separator(base.map(|base| base.separator), x.separator, y.separator)
    };
    Some(format!("{title}{target}{separator}{summary}\n"))
}

/// The version of the side that changed a part. If both did, a change that leaves the part's `key`
/// as it was gives way: `* [Deploy` loses to `- [Release` if the base had `- [Deploy`.
fn merge_part<'a>(
    base: Option<&'a str>,
    x: &'a str,
    y: &'a str,
    key: fn(&str) -> String,
) -> Option<&'a str> {
    let texts = Versions {
        base,
        x: Some(x),
        y: Some(y),
    };
    if let Some(side) = texts.winner() {
        return texts[side];
    }
    let side = texts.map(|text| text.map(key)).winner()?;
    texts[side]
}

/// A title, whatever its bullet and spacing.
fn title_key(title: &str) -> String {
    Block::new(BlockKind::Item, title).key()
}

/// A target, with or without a leading `./`.
fn target_key(target: &str) -> String {
    target.replace("(./", "(")
}

/// What to put before a summary. Separators are never a disagreement.
fn merge_separator<'a>(base: Option<&'a str>, x: &'a str, y: &'a str) -> &'a str {
    let separator = three_way_optional_base(base, x, y).unwrap_or(x);
    if separator.is_empty() {
        // That side has no summary, so take the separator of the side that has one.
        return x.max(y);
    }
    separator
}

/// Merges a summary that both sides changed, by sentence. `None` if they disagree.
fn merge_summary(kind: BlockKind, base: Option<&str>, x: &str, y: &str) -> Option<String> {
    let base = match base {
        None | Some("") => return fuller_summary(x, y).map(str::to_owned),
        Some(base) => base,
    };
    // In a table the summary is the rest of the row, and merging that by sentence would mix cells.
    if kind == BlockKind::Row {
        return None;
    }
    match sentences::merge(BlockKind::Paragraph, Versions { base, x, y }) {
        TextMerge::Joined { text, comments } if comments.is_empty() => {
            Some(text.trim_end().to_owned())
        }
        _ => None,
    }
}

/// Of two new summaries, the longer, if one says all that the other does: `ask first, by mail`
/// rather than `ask first`.
fn fuller_summary<'a>(x: &'a str, y: &'a str) -> Option<&'a str> {
    let one_extends_other = x.starts_with(y) || y.starts_with(x);
    if !one_extends_other && !sentences::one_contains_other(&paragraph(x), &paragraph(y)) {
        return None;
    }
    Some(if x.len() < y.len() { y } else { x })
}

fn paragraph(text: &str) -> Block {
    Block::new(BlockKind::Paragraph, text)
}
