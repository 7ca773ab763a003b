//! The one three-way merge. Every function here is pure, and gives the same bytes with the sides swapped.

mod align;
mod blocks;
pub mod changes;
pub mod disagreement;
mod edit;
mod entries;
mod fields;
mod meta;
pub mod moves;
mod nodes;
pub mod renames;
mod sentences;
#[cfg(test)]
mod tests;
mod trees;
mod weave;

pub use entries::follow_pins;
pub use trees::{merge_memory, merge_path};

use crate::memory::{Blob, BlockKind, Document};

/// For each block of `new`, the block of `old` that it was.
pub fn origins(old: &Document, new: &Document) -> Vec<Option<usize>> {
    nodes::origins(&nodes::Version::new(old), &nodes::Version::new(new))
}

/// Adds to `into` each sentence and block that only `from` has.
pub fn absorb(into: &mut Document, from: &Document) {
    for (block, origin) in from.blocks.iter().zip(origins(into, from)) {
        match origin
            .map(|at| &mut into.blocks[at])
            .filter(|own| own.key() != block.key())
        {
            Some(own)
                if own.link.is_none()
                    && matches!(own.kind, BlockKind::Item | BlockKind::Paragraph) =>
            {
                if let sentences::Outcome::Joined(text, _) =
                    sentences::merge(own.kind, "", &own.text, &block.text)
                {
                    own.text = text;
                }
            }
            None if origin.is_some() => {}
            _ => into.insert(into.blocks.len(), block),
        }
    }
}

/// The side that changed, if at most one did or both agree.
fn three_way<T: PartialEq>(base: T, x: T, y: T) -> Option<T> {
    if x == base || x == y {
        Some(y)
    } else {
        (y == base).then_some(x)
    }
}

/// Merges two edited versions of a Markdown memory file with the version that both descend from.
///
/// The result holds no conflict markers. Where the sides disagree, both versions are kept and a
/// comment that starts `<!-- git-mem` says so. Pass an empty `base` if there is none.
///
/// ```
/// let merged = git_mem::merge_markdown("- a\n", "- a\n- b\n", "- c\n- a\n");
/// assert_eq!(merged, "- c\n- a\n- b\n");
/// ```
pub fn merge_markdown(base: &str, ours: &str, theirs: &str) -> String {
    if let Some(changed) = three_way(base, ours, theirs) {
        return changed.to_owned();
    }
    // Sorting the sides is what makes every tie below fall the same way on each machine.
    let sources = [base, ours.min(theirs), ours.max(theirs)];
    let [base, x, y] = sources.map(|source| source.replace("\r\n", "\n"));
    let (base, reopened) = disagreement::without_contested(&base, [&x, &y]);
    let [base, x, y] = [base, x, y].map(|source| Document::parse(&source));
    let (front, notes) = fields::merge(&base.front, &x.front, &y.front);
    let mut merged = Document {
        front,
        ..blocks::merge(&base, &x, &y)
    };
    for note in notes
        .iter()
        .rev()
        .map(crate::memory::comment::DisagreementComment::to_block)
    {
        if !merged.blocks.iter().any(|block| block.text == note.text) {
            merged.insert(0, &note);
        }
    }
    reopened
        .iter()
        .for_each(|found| found.record_again(&mut merged));
    let style = |[base, x, y]: [bool; 3]| three_way(base, x, y).unwrap_or(x);
    merged.bom = style([base.bom, x.bom, y.bom]);
    let is_crlf =
        sources.map(|source| source.matches("\r\n").count() * 2 > source.matches('\n').count());
    let text = merged.to_string();
    if style(is_crlf) {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

/// Merges one file. `None` if both sides changed it and it is not Markdown text.
pub fn merge_file(path: &str, base: Option<&Blob>, x: &Blob, y: &Blob) -> Option<Blob> {
    if let Some(changed) = three_way(base, Some(x), Some(y)) {
        return changed.cloned();
    }
    let text = |blob: &Blob| {
        Some(format!(
            "{}{}",
            if blob.has_bom() { "\u{feff}" } else { "" },
            blob.text()?
        ))
    };
    let base = base
        .map(|base| text(base).unwrap_or_else(|| base.lossy().into_owned()))
        .unwrap_or_default();
    let (x, y) = (text(x)?, text(y)?);
    crate::memory::tree::is_markdown(path).then(|| Blob::new(merge_markdown(&base, &x, &y)))
}
