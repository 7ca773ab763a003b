//! Merges frontmatter, key by key.

use super::three_way;
use crate::memory::Frontmatter;
use crate::memory::comment::DisagreementComment;
use crate::memory::frontmatter::Field;
use std::collections::HashMap;

/// A key and its occurrence, so that it is the same key at the top level and under `metadata:`.
type Name<'a> = (&'a str, usize);

fn named(front: &Frontmatter) -> Vec<(Name<'_>, &Field)> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let fields = front.fields.iter().filter(|field| !field.is_container());
    fields
        .map(|field| {
            (
                (
                    field.key.as_str(),
                    *seen.entry(&field.key).and_modify(|n| *n += 1).or_default(),
                ),
                field,
            )
        })
        .collect()
}

pub fn merge(
    base: &Frontmatter,
    x: &Frontmatter,
    y: &Frontmatter,
) -> (Frontmatter, Vec<DisagreementComment>) {
    let stamp_is_new =
        x.modified() == y.modified() || [x, y].iter().any(|side| side.modified() > base.modified());
    if let Some(changed) = three_way(base, x, y).filter(|_| stamp_is_new) {
        return (changed.clone(), Vec::new());
    }
    // The side written last gives the layout, and the live value where the two disagree.
    let weight = |front: &Frontmatter| {
        (
            front.modified(),
            front.get("modified"),
            front.fields.len(),
            front.to_string().len(),
        )
    };
    let (later, earlier) = if weight(x) >= weight(y) {
        (x, y)
    } else {
        (y, x)
    };
    let [old, from_later, from_earlier] =
        [base, later, earlier].map(|front| named(front).into_iter().collect::<HashMap<_, _>>());
    let mut notes = Vec::new();
    let mut winner = |name: Name| {
        let [old, later, earlier] =
            [&old, &from_later, &from_earlier].map(|fields| fields.get(&name).copied());
        if later.or(earlier).is_some_and(Field::is_bookkeeping) {
            return later.or(earlier.filter(|_| old.is_none() || old != earlier));
        }
        let [was, a, b] = [old, later, earlier].map(|field| field.map(Field::essence));
        match three_way(&was, &a, &b) {
            Some(value) if *value == a => later,
            Some(_) => earlier,
            None => {
                notes.extend(
                    later
                        .and(earlier)
                        .map(|other| DisagreementComment::Field(other.lines.clone())),
                );
                later.or(earlier)
            }
        }
    };
    let mut merged = later.clone();
    let winners: Vec<_> = named(later)
        .into_iter()
        .map(|(name, _)| winner(name))
        .collect();
    let positions: Vec<usize> = (0..merged.fields.len())
        .filter(|at| !merged.fields[*at].is_container())
        .collect();
    for (position, field) in positions.into_iter().zip(&winners) {
        field
            .iter()
            .for_each(|field| merged.replace(position, field));
    }
    let mut kept = winners.iter().map(Option::is_some);
    merged.retain(|_| kept.next().unwrap_or(true));
    for (name, _) in named(earlier)
        .into_iter()
        .filter(|(name, _)| !from_later.contains_key(name))
    {
        winner(name).iter().for_each(|field| merged.push(field));
    }
    (merged, notes)
}
