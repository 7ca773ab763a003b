//! Merges `.mem/`: the policy by key, its lists as sets, and the archive by record.

use super::three_way;
use crate::memory::policy::{self, POLICY_PATH, RECENT_PATH};
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Tree};
use std::collections::BTreeSet;

pub fn merge(base: &Tree, x: &Tree, y: &Tree) -> Tree {
    let mut merged = x.clone();
    for path in changed(base, y) {
        let [base, x, y] = [base, x, y].map(|tree| tree.get(path));
        let both_changed = || match path {
            POLICY_PATH => merge_policy([base, x, y]),
            RECENT_PATH => Some(merge_recent([base, x, y].map(policy::recent))),
            _ => None,
        };
        let either = || {
            [x, y]
                .into_iter()
                .flatten()
                .min_by_key(|blob| blob.id())
                .cloned()
        };
        let content = three_way(base, x, y)
            .map(Option::<&Blob>::cloned)
            .unwrap_or_else(|| both_changed().or_else(either));
        set(&mut merged, path, content.as_ref());
    }
    merged
}

fn merge_policy(files: [Option<&Blob>; 3]) -> Option<Blob> {
    let [base, x, y] = files.map(|file| policy::table(file).ok());
    let (base, x, y) = (base.unwrap_or_default(), x?, y?);
    let mut merged = toml::Table::new();
    for key in x.keys().chain(y.keys()) {
        let values = [&base, &x, &y].map(|table| table.get(key));
        let value = three_way(values[0], values[1], values[2])
            .map(Option::<&toml::Value>::cloned)
            .unwrap_or_else(|| {
                let either = values[1..]
                    .iter()
                    .flatten()
                    .copied()
                    .max_by_key(|value| (value.as_integer(), value.to_string()))?;
                Some(if either.is_array() {
                    merge_set(values)
                } else {
                    either.clone()
                })
            });
        merged.extend(value.map(|value| (key.clone(), value)));
    }
    Some(Blob::new(merged.to_string()))
}

fn merge_set(values: [Option<&toml::Value>; 3]) -> toml::Value {
    let members = |value: Option<&'_ toml::Value>| -> BTreeSet<String> {
        value
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(|item| item.as_str().map(str::to_owned))
            .collect()
    };
    let [base, x, y] = values.map(members);
    let stays = |item: &&String| !base.contains(*item) || (x.contains(*item) && y.contains(*item));
    x.union(&y)
        .filter(stays)
        .cloned()
        .collect::<Vec<_>>()
        .into()
}

fn merge_recent([base, x, y]: [Vec<String>; 3]) -> Blob {
    let mut list = base.clone();
    list.retain(|path| x.contains(path) && y.contains(path));
    for path in x.iter().chain(&y) {
        if !list.contains(path) && !base.contains(path) {
            list.push(path.clone());
        }
    }
    policy::recent_file(&list)
}
