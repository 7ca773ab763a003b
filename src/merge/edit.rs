//! Merges one block that both sides edited.

use super::sentences::{self, Outcome};
use super::three_way;
use crate::memory::comment::DisagreementComment;
use crate::memory::text::squeeze;
use crate::memory::{Block, BlockKind};

/// The merged block, or else the notes of a disagreement followed by what stays live.
pub fn merge(base: Option<&Block>, x: &Block, y: &Block) -> Vec<Block> {
    if x.link.is_some() && y.link.is_some() {
        return merge_pointer(base, x, y)
            .map(|line| vec![Block::new(x.kind, line)])
            .unwrap_or_else(|| {
                let (other, live) = if (x.key().len(), &x.text) < (y.key().len(), &y.text) {
                    (x, y)
                } else {
                    (y, x)
                };
                vec![
                    DisagreementComment::Entry(other.text.clone()).to_block(),
                    Block::new(live.kind, &live.text),
                ]
            });
    }
    let outcome = match x.kind {
        BlockKind::Item | BlockKind::Paragraph | BlockKind::Code if x.kind == y.kind => {
            sentences::merge(x.kind, base.map_or("", |base| &base.text), &x.text, &y.text)
        }
        _ => Outcome::Split([x.text.clone(), y.text.clone()]),
    };
    match outcome {
        Outcome::Joined(text, notes) => notes
            .iter()
            .map(DisagreementComment::to_block)
            .chain([Block::new(x.kind, text)])
            .collect(),
        Outcome::Split([a, b]) => {
            let (first, mut second) = (Block::new(x.kind, &a), Block::new(y.kind, &b));
            second.gap = if first.needs_gap_before(&second) {
                "\n"
            } else {
                ""
            }
            .to_owned();
            vec![DisagreementComment::prose(&a, &b).to_block(), first, second]
        }
    }
}

/// A pointer line as title, target, separator and hook.
fn parts(block: &Block) -> Option<[&str; 4]> {
    let (link, text) = (block.link.as_ref()?, block.text.trim_end());
    let hook = text.len()
        - text[link.whole.end..]
            .trim_start_matches([' ', '—', '–', '-', ':'])
            .len();
    Some([
        &text[..link.title.end],
        &text[link.title.end..link.whole.end],
        &text[link.whole.end..hook],
        &text[hook..],
    ])
}

fn merge_pointer(base: Option<&Block>, x: &Block, y: &Block) -> Option<String> {
    let (ours, theirs) = (parts(x)?, parts(y)?);
    let old = base.and_then(parts);
    let pick = |part: usize, meaning: &dyn Fn(&str) -> String| {
        let (old, ours, theirs) = (
            old.map(|old| old[part]),
            Some(ours[part]),
            Some(theirs[part]),
        );
        three_way(old, ours, theirs).flatten().or_else(|| {
            let winner = three_way(old.map(meaning), ours.map(meaning), theirs.map(meaning))?;
            if winner == ours.map(meaning) {
                ours
            } else {
                theirs
            }
        })
    };
    let title = pick(0, &|title| Block::new(BlockKind::Item, title).key())?;
    let target = pick(1, &|target| target.replace("(./", "("))?;
    let hook = pick(3, &squeeze)
        .map(str::to_owned)
        .or_else(|| merge_hook(x.kind, old.map(|old| old[3]), ours[3], theirs[3]))?;
    let usual = pick(2, &|_| String::new()).filter(|separator| !separator.is_empty());
    let separator = if hook.is_empty() {
        ""
    } else {
        usual.unwrap_or(ours[2].max(theirs[2]))
    };
    Some(format!("{title}{target}{separator}{hook}\n"))
}

fn merge_hook(kind: BlockKind, base: Option<&str>, x: &str, y: &str) -> Option<String> {
    let (shorter, longer) = if x.len() < y.len() { (x, y) } else { (y, x) };
    let Some(base) = base.filter(|base| !base.is_empty()) else {
        let [a, b] = [x, y].map(|hook| Block::new(BlockKind::Paragraph, hook));
        return (longer.starts_with(shorter) || sentences::one_contains_other(&a, &b))
            .then(|| longer.to_owned());
    };
    match sentences::merge(BlockKind::Paragraph, base, x, y) {
        Outcome::Joined(hook, notes) if notes.is_empty() && kind != BlockKind::Row => {
            Some(hook.trim_end().to_owned())
        }
        _ => None,
    }
}
