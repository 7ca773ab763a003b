//! What a rename or a rewrite in the directory means for pins, privacy and disagreements.

use super::replica::Replica;
use crate::memory::archive::{self, Stamp};
use crate::memory::comment::{self, DisagreementComment};
use crate::memory::tree::changed;
use crate::memory::{Blob, Document, Frontmatter, Memory, MemoryPath, Tree};
use crate::merge::follow_pins;
use crate::merge::renames::renames;
use globset::GlobSet;
use std::collections::BTreeSet;

/// A shorter line can be in two notes by chance.
const SHORTEST_TELLING_LINE: usize = 8;

/// A file under a new name that took over the text of one that is gone.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Succession {
    old: MemoryPath,
    new: MemoryPath,
}

/// `new` is `old` with what was written to the directory since.
pub fn apply(replica: &mut Replica, old: &Memory, new: &mut Memory) {
    let renamed = renames(&old.files, &new.files);
    follow_pins(new, &renamed);

    let private = replica.private();
    let mut successions = successors_of_private_files(&old.files, &new.files, &private);
    for (old, new) in renamed {
        successions.insert(Succession { old, new });
    }
    for succession in successions {
        pass_on_holds(replica, succession, &private);
    }
    archive_dropped_versions(old, new, &replica.machine.stamp());
}

/// For a private file one shared line is enough: a wrong guess only keeps another file here.
fn successors_of_private_files(old: &Tree, new: &Tree, private: &GlobSet) -> BTreeSet<Succession> {
    let paths = changed(old, new);
    let mut successions = BTreeSet::new();
    for &gone in &paths {
        if new.contains_key(gone) || !private.is_match(gone.as_str()) {
            continue;
        }
        for &added in &paths {
            if !old.contains_key(added) && shares_a_line(&old[gone], &new[added]) {
                successions.insert(Succession {
                    old: gone.clone(),
                    new: added.clone(),
                });
            }
        }
    }
    successions
}

fn shares_a_line(old: &Blob, new: &Blob) -> bool {
    let old_text = old.lossy();
    let new_text = new.lossy();
    let (frontmatter, body) = Frontmatter::split(&old_text);
    let description = frontmatter.get("description");
    body.lines()
        .chain(description.as_deref())
        .map(str::trim)
        .filter(|line| line.len() >= SHORTEST_TELLING_LINE && !line.starts_with('#'))
        .any(|line| new_text.contains(line))
}

/// What had to stay on this machine under its old name stays under its new one.
fn pass_on_holds(replica: &mut Replica, succession: Succession, private: &GlobSet) {
    let Succession { old, new } = succession;
    if private.is_match(old.as_str()) && !private.is_match(new.as_str()) {
        tracing::debug!(%old, %new, "a private file stays private under its new name");
        replica.binding.private.push(globset::escape(&new));
    }
    if replica.state.removed_by_rewrite.remove(&old) {
        replica.state.removed_by_rewrite.insert(new);
    }
}

/// The agent never sees the version inside a disagreement comment, so when it rewrites the file
/// without the comment it cannot have meant to drop that version.
fn archive_dropped_versions(old: &Memory, new: &mut Memory, stamp: &Stamp) {
    for path in changed(&old.files, &new.files) {
        let (Some(before), Some(after)) = (old.files.get(path), new.files.get(path)) else {
            continue;
        };
        if !comment::may_be_in(&before.lossy()) {
            continue;
        }
        let kept = comments_in(after);
        for comment in comments_in(before) {
            if !kept.contains(&comment)
                && let Some(version) = comment.hidden()
                && !after.lossy().contains(version)
            {
                let reason = "a rewrite dropped this other version";
                archive::keep_text(&mut new.meta, path, version, reason, stamp);
            }
        }
    }
}

fn comments_in(file: &Blob) -> Vec<DisagreementComment> {
    let document = Document::view(Some(file));
    comment::all_in(&document).map(|(_, found)| found).collect()
}
