//! Makes the tree that is published from the one that is kept: held files stay as the branch has them.

use super::holds::{Hold, Holds};
use crate::memory::document::same_in_essence;
use crate::memory::path::is_markdown;
use crate::memory::policy::{self, RECENT_PATH};
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Block, BlockKind, Document, Memory, MemoryPath, archive, index};
use crate::merge::{merge_file, origins};
use std::collections::{BTreeSet, HashSet};

pub fn withhold(local: &Memory, remote: &Memory, holds: &Holds, index_name: &str) -> Memory {
    let mut publish = local.clone();
    let is_wiped = |path: &str| {
        holds
            .held
            .iter()
            .filter(|held| held.path == path)
            .map(|held| held.kind)
            .eq([Hold::Deletion])
    };
    for path in changed(&remote.files, &local.files) {
        let (own, published, is_index) = (
            local.files.get(path),
            remote.files.get(path),
            path == index_name,
        );
        let content = if is_index && is_wiped(path) {
            with_lost_lines(
                path,
                without_held_lines(own, published, holds, true).as_ref(),
                published,
            )
        } else if holds.has_file(path) {
            published.cloned()
        } else if is_markdown(path) && (is_index || own.is_some()) {
            without_held_lines(own, published, holds, is_index)
        } else {
            continue;
        };
        set(&mut publish.files, path, content.as_ref());
    }
    for record in archive::records_not_in(&local.meta, &remote.meta)
        .iter()
        .filter(|record| holds.has_record(record))
    {
        record.delete(&mut publish.meta);
    }
    // An entry that was restored here, but cannot be sent, stays in the branch's archive.
    for record in archive::records_not_in(&remote.meta, &local.meta) {
        if holds.has_record(&record) || (holds.has_file(index_name) && !is_wiped(index_name)) {
            record.write(&mut publish.meta);
        }
    }
    // A name may have gone into these lists before its file became private.
    let [mut recent, known] =
        [local, remote].map(|memory| policy::recent(memory.meta.get(RECENT_PATH)));
    if recent
        .extract_if(.., |path| holds.has_name(path) && !known.contains(path))
        .count()
        > 0
    {
        let file = if known.ends_with(&recent) {
            remote.meta.get(RECENT_PATH).cloned()
        } else {
            Some(policy::recent_file(&recent))
        };
        set(
            &mut publish.meta,
            &MemoryPath::fixed(RECENT_PATH),
            file.as_ref(),
        );
    }
    let mut pins = local.policy().pins.clone();
    pins.retain(|path| !holds.has_name(path) || remote.policy().pins.contains(path));
    publish.set_pins(pins);
    publish
}

/// The published index, and whatever was written to the emptied one since.
fn with_lost_lines(path: &str, own: Option<&Blob>, published: Option<&Blob>) -> Option<Blob> {
    let known: HashSet<String> = Document::view(published)
        .blocks
        .iter()
        .map(Block::key)
        .collect();
    let has_news = |own: &&Blob| {
        Document::view(Some(own))
            .blocks
            .iter()
            .any(|block| !known.contains(&block.key()))
    };
    own.filter(has_news)
        .and_then(|own| merge_file(path, None, own, published?))
        .or(published.cloned())
}

/// A file in which each line that names a held file is as the branch has it.
fn without_held_lines(
    own: Option<&Blob>,
    published: Option<&Blob>,
    holds: &Holds,
    is_index: bool,
) -> Option<Blob> {
    let is_held = |block: &Block| {
        let can_be_entry = is_index || block.link.is_some() || block.kind == BlockKind::Comment;
        can_be_entry
            && index::named_by(block)
                .iter()
                .any(|name| holds.has_name(name))
    };
    let [now, old] = [own, published].map(Document::view);
    if !now.blocks.iter().chain(&old.blocks).any(is_held) {
        return own.cloned();
    }
    let Some(mut document) = Document::editable(own) else {
        return published.cloned();
    };
    let origins = origins(&old, &document);
    let mut unsent = BTreeSet::new();
    for (position, block) in document.blocks.iter_mut().enumerate() {
        match origins[position].map(|origin| &old.blocks[origin]) {
            Some(was) if is_held(block) => {
                *block = Block {
                    gap: block.gap.clone(),
                    ..was.clone()
                }
            }
            None if is_held(block) => _ = unsent.insert(position),
            _ => {}
        }
    }
    document.remove(|position, _| unsent.contains(&position));
    let kept: HashSet<usize> = origins.into_iter().flatten().collect();
    for line in index::placed(&old, |position, block| {
        !kept.contains(&position) && is_held(block)
    }) {
        index::put_back(&mut document, &line);
    }
    let result = document.to_blob();
    let is_nothing_new = same_in_essence(published, Some(&result))
        || (published.is_none() && document.blocks.is_empty());
    if is_nothing_new {
        published.cloned()
    } else {
        Some(result)
    }
}
