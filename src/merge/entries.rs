//! Keeps an entry whole, its pointer with its file, where one side removed it and the other did not.

use super::renames::renames;
use crate::memory::archive::{self, Record, Stamp};
use crate::memory::document::same_in_essence;
use crate::memory::tree::changed;
use crate::memory::{Block, Document, Memory, Policy, Tree, index, pointer};
use std::collections::{BTreeMap, BTreeSet};

/// What the index says of each file.
type Lines = BTreeMap<String, BTreeSet<String>>;

fn lines_of(memory: &Memory, index_name: &str) -> Lines {
    let mut lines = Lines::new();
    for (_, block) in Document::view(memory.files.get(index_name)).pointers() {
        lines
            .entry(block.path().unwrap_or_default().to_owned())
            .or_default()
            .insert(block.key());
    }
    lines
}

/// Undoes each eviction of an entry that the other side has edited, deleted, renamed or pinned, so that this wins.
pub fn reopen_contested(base: &mut Memory, x: &mut Memory, y: &mut Memory, index_name: &str) {
    let restored_by_y: BTreeSet<String> = archive::records_not_in(&base.meta, &y.meta)
        .into_iter()
        .map(|record| record.id)
        .collect();
    for record in archive::records_not_in(&base.meta, &x.meta)
        .iter()
        .filter(|record| restored_by_y.contains(&record.id))
    {
        record.restore(base, index_name);
    }
    let reopened = [
        contested(base, x, y, index_name),
        contested(base, y, x, index_name),
    ];
    for (side, records) in [x, y].into_iter().zip(reopened) {
        for record in records {
            record.restore(side, index_name);
        }
    }
}

fn contested(base: &Memory, side: &Memory, other: &Memory, index_name: &str) -> Vec<Record> {
    let mut records = archive::records_not_in(&side.meta, &base.meta);
    if records.is_empty() {
        return records;
    }
    let [before, ours, theirs] = [base, side, other].map(|memory| lines_of(memory, index_name));
    let pins = Policy::read(&other.meta)
        .map(|policy| policy.pins)
        .unwrap_or_default();
    let old_pins = Policy::read(&base.meta)
        .map(|policy| policy.pins)
        .unwrap_or_default();
    // An entry may have been renamed before it was evicted, and the other side knows it by its old name.
    let unevicted = records
        .iter()
        .flat_map(|record| record.files.clone())
        .chain(side.files.clone())
        .collect();
    let old_names: BTreeMap<String, String> = renames(&base.files, &unevicted)
        .into_iter()
        .map(|(old, new)| (new, old))
        .collect();
    let old_name = |path: &String| old_names.get(path).unwrap_or(path).clone();
    records.retain(|record| {
        let (path, known_as) = (&record.path, &old_name(&record.path));
        let is_gone = !ours.contains_key(path)
            && record
                .files
                .iter()
                .all(|(path, _)| !side.files.contains_key(path));
        let has_own_file = record.files.iter().any(|(file, _)| file == path);
        let is_entry = has_own_file || (record.line.is_some() && before.contains_key(path));
        let is_touched = before.get(known_as) != theirs.get(known_as)
            || (pins.contains(known_as) && !old_pins.contains(known_as))
            || record
                .files
                .iter()
                .map(|(path, _)| old_name(path))
                .any(|path| !same_in_essence(base.files.get(&path), other.files.get(&path)));
        is_gone && is_entry && is_touched && Record::read(&other.meta, &record.id).is_none()
    });
    records
}

/// Where `deleter` removed an entry and `keeper` edited its file or its pointer, the whole entry stays.
/// `renamed` is what `keeper` renamed, which is no edit.
pub fn outlive_deletes(
    base: &Memory,
    deleter: &mut Memory,
    keeper: &mut Memory,
    renamed: &BTreeMap<String, String>,
    index_name: &str,
    stamp: &Stamp,
) {
    let is_contested = |path: &&str| {
        *path != index_name
            && !deleter.files.contains_key(*path)
            && keeper.files.contains_key(*path)
    };
    let deleted: Vec<String> = changed(&base.files, &deleter.files)
        .into_iter()
        .filter(is_contested)
        .map(str::to_owned)
        .collect();
    if deleted.is_empty() {
        return;
    }
    let [before, ours, theirs] = [base, deleter, keeper].map(|memory| lines_of(memory, index_name));
    let is_reworded = |path: &String| {
        theirs
            .get(path)
            .is_some_and(|lines| before.get(path) != Some(lines))
    };
    // A rewrite of the whole index says nothing about any one entry.
    let reworded = before.keys().filter(|path| is_reworded(path)).count();
    let is_rewrite = reworded > 1 && reworded * 2 > before.len();
    let (mut stays, mut goes) = (BTreeSet::new(), BTreeSet::new());
    for path in deleted {
        if !same_in_essence(base.files.get(&path), keeper.files.get(&path))
            || (is_reworded(&path) && before.contains_key(&path) && !is_rewrite)
        {
            deleter
                .files
                .insert(path.clone(), base.files[&path].clone());
            stays.insert(path);
        } else if is_reworded(&path)
            || (ours.contains_key(&path) && renamed.values().any(|new| *new == path))
        {
            goes.insert(path);
        }
    }
    let is_missing = |path: &str| stays.contains(path) && !ours.contains_key(path);
    let missing = index::placed(&Document::view(base.files.get(index_name)), |_, block| {
        block.path().is_some_and(is_missing)
    });
    if let Some(mut index) =
        Document::editable(deleter.files.get(index_name)).filter(|_| !missing.is_empty())
    {
        missing
            .iter()
            .for_each(|line| index::put_back(&mut index, line));
        deleter.files.insert(index_name.to_owned(), index.to_blob());
    }
    if let Some(mut index) =
        Document::editable(keeper.files.get(index_name)).filter(|_| !goes.is_empty())
    {
        let dead = index
            .pointers()
            .filter(|(_, block)| block.path().is_some_and(|path| goes.contains(path)));
        let positions = dead.map(|(position, _)| position).collect();
        archive::take_lines(
            keeper,
            &mut index,
            &positions,
            "its file was deleted",
            stamp,
            &|_| true,
        );
        keeper.files.insert(index_name.to_owned(), index.to_blob());
    }
}

/// Two renames of one file can leave a pointer to the name that lost. It goes if a live one says the same.
pub fn drop_dead_twins(files: &mut Tree, base: &Tree, index_name: &str) {
    let Some(mut index) = Document::editable(files.get(index_name)) else {
        return;
    };
    let wording = |line: &Block| {
        Block::new(
            line.kind,
            pointer::retarget(&line.text, |_| Some(String::new())),
        )
        .key()
    };
    let is_live = |line: &Block| line.path().is_some_and(|path| files.contains_key(path));
    if index.pointers().all(|(_, line)| is_live(line)) {
        return;
    }
    let live: BTreeSet<String> = index
        .pointers()
        .filter(|(_, line)| is_live(line))
        .map(|(_, line)| wording(line))
        .collect();
    let (known, count) = (
        index::linked(&Document::view(base.get(index_name))),
        index.blocks.len(),
    );
    let is_new = |line: &Block| {
        line.link
            .as_ref()
            .is_some_and(|link| !link.leaves_directory() && !known.contains(&link.path))
    };
    index.remove(|_, line| is_new(line) && !is_live(line) && live.contains(&wording(line)));
    if index.blocks.len() < count {
        files.insert(index_name.to_owned(), index.to_blob());
    }
}

pub fn follow_pins(meta: &mut Tree, renamed: &BTreeMap<String, String>) {
    if let Some(mut policy) = Policy::read(meta)
        .ok()
        .filter(|policy| policy.pins.iter().any(|pin| renamed.contains_key(pin)))
    {
        policy.pins = policy
            .pins
            .iter()
            .map(|pin| renamed.get(pin).unwrap_or(pin).clone())
            .collect();
        policy.write(meta);
    }
}
