//! Tells a renamed file from a deletion and an addition.

use super::align::Alignment;
use crate::memory::tree::{changed, is_markdown};
use crate::memory::{Blob, Frontmatter, Tree};
use std::collections::BTreeMap;

/// Stricter than git's half: notes that follow one template share many words.
const LEAST_LIKENESS: f64 = 0.7;

/// The new path of each file that `new` has renamed.
pub fn renames(old: &Tree, new: &Tree) -> BTreeMap<String, String> {
    let paths = changed(old, new);
    let only_in = |tree: &'_ Tree, other: &Tree| -> Vec<(&str, Blob)> {
        paths
            .iter()
            .filter(|path| !other.contains_key(**path))
            .map(|path| (*path, tree[*path].clone()))
            .collect()
    };
    let (gone, added) = (only_in(old, new), only_in(new, old));
    if gone.is_empty() || added.is_empty() {
        return BTreeMap::new();
    }
    let mut alignment = Alignment {
        origin: vec![None; added.len()],
        taken: vec![false; gone.len()],
    };
    let id = |(_, blob): &(&str, Blob)| (!blob.bytes().is_empty()).then(|| blob.id());
    alignment.pair_equal(&alignment.unpaired(), |b| id(&gone[b]), |s| id(&added[s]));
    let body = |(path, blob): &(&str, Blob)| {
        let text = blob.text().filter(|_| is_markdown(path))?;
        Some(Frontmatter::split(&text).1.trim().to_owned()).filter(|body| !body.is_empty())
    };
    let [before, after] = [&gone, &added].map(|files| files.iter().map(body).collect::<Vec<_>>());
    alignment.pair_equal(
        &alignment.unpaired(),
        |b| before[b].as_ref(),
        |s| after[s].as_ref(),
    );
    let exact = alignment.origin.clone();
    alignment.pair_alike(
        &alignment.unpaired(),
        0.5,
        |b| Some(((), before[b].as_deref()?)),
        |s| Some(((), after[s].as_deref()?)),
    );
    let is_rename = |b: usize, s: usize| {
        exact[s].is_some() || shares_lines(before[b].as_deref(), after[s].as_deref())
    };
    let pairs = alignment
        .origin
        .iter()
        .enumerate()
        .filter_map(|(s, b)| b.filter(|b| is_rename(*b, s)).map(|b| (b, s)));
    pairs
        .map(|(b, s)| (gone[b].0.to_owned(), added[s].0.to_owned()))
        .collect()
}

/// Like words are not enough: half of the old text must stand unchanged, or it must be long and nearly the same.
fn shares_lines(old: Option<&str>, new: Option<&str>) -> bool {
    use crate::memory::text::Words;
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    let lines: std::collections::HashSet<&str> = new.lines().map(str::trim).collect();
    let kept: usize = old
        .lines()
        .map(str::trim)
        .filter(|line| lines.contains(line))
        .map(str::len)
        .sum();
    kept * 2 >= old.len()
        || new.starts_with(old)
        || (old.len() > 200 && Words::of(old).likeness(&Words::of(new)) >= LEAST_LIKENESS)
}
