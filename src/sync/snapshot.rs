//! The directory's side of a session: reading it into the local history, and bringing it up to that.

use super::directory::Listing;
use super::holds::{Held, Hold};
use super::state::{State, Swap, ref_name};
use super::{Session, message, step, writeback};
use crate::config::{Binding, Config, Machine};
use crate::error::{At, Result};
use crate::memory::comment::{self, may_be_in};
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Document, Frontmatter, Id, Memory, MemoryPath, archive};
use crate::merge::moves::is_moved_text;
use crate::merge::renames::renames;
use crate::merge::{follow_pins, merge_memory};
use crate::store::Store;

/// A writer that keeps getting in is left to the next sync.
const DELIVERY_ROUNDS: usize = 5;

/// The directory, once it has been read against the store.
#[derive(Clone, Default)]
pub(super) struct Snapshot {
    /// What it holds. A file that could not be read is as it last was.
    pub actual: Memory,
    /// What it should hold, with all that was written to it.
    pub local: Memory,
}

impl Session<'_> {
    /// Settles the journal, merges in what was written since, and commits that to the local history.
    pub(super) fn take_snapshot(&mut self) -> Result<Snapshot> {
        let store = self.store()?;
        store.remember(&self.listing.files);
        let wanted = self.memory_at(self.state.local)?;
        let mut seen = if self.state.seen.is_some() {
            self.memory_at(self.state.seen)?
        } else {
            wanted.clone()
        };
        for mut swap in std::mem::take(&mut self.state.swaps) {
            if !swap.done
                && writeback::happened(
                    &swap,
                    self.listing.files.get(swap.path.as_str()).map(Blob::id),
                )?
            {
                set(
                    &mut seen.files,
                    &MemoryPath::sanitised(&swap.path),
                    swap.put.map(|put| store.blob(put)).as_ref(),
                );
                swap.done = true;
            }
            self.state.swaps.extend(swap.done.then_some(swap));
        }
        if seen.files == wanted.files {
            seen = wanted.clone();
        }
        self.listing = std::mem::take(&mut self.listing).steady(&self.binding, &seen.files)?;
        let mut actual = seen.with_files(self.listing.files.clone());
        if !self.listing.skipped.is_empty() {
            actual.files.extend(
                seen.files
                    .iter()
                    .filter(|(path, _)| self.listing.is_skipped(path))
                    .map(|(path, blob)| (path.clone(), blob.clone())),
            );
        }

        wanted.check_policy()?;
        let (index, stamp) = (wanted.policy().index.clone(), self.machine.stamp());
        let is_wiped = actual.files.is_empty() && !seen.files.is_empty();
        self.report.refilled |= is_wiped;
        let mut local = if is_wiped {
            wanted.clone()
        } else {
            merge_memory(&seen, &actual, &wanted, &index, &stamp)
        };
        for at in 0..self.state.swaps.len() {
            let swap = self.state.swaps[at].clone();
            if let Some(late) = writeback::late_text(&swap, |id| store.blob(id))? {
                let mut before = self.memory_at(Some(swap.before))?;
                set(
                    &mut before.files,
                    &MemoryPath::sanitised(&swap.path),
                    swap.expected.map(|id| store.blob(id)).as_ref(),
                );
                let mut after = before.clone();
                after
                    .files
                    .insert(MemoryPath::sanitised(&swap.path), late.clone());
                local = merge_memory(&before, &after, &local, &index, &stamp);
                if self.is_writer() {
                    store.write_blob(&late)?;
                }
                self.state.swaps[at].expected = Some(late.id());
            }
        }
        self.follow_local_changes(&wanted, &mut local)?;
        let snapshot = Snapshot { actual, local };
        self.record(&snapshot, &wanted, "Snapshot")?;
        Ok(snapshot)
    }

    /// What a rename or a rewrite in the directory means for the rest.
    fn follow_local_changes(&mut self, old: &Memory, new: &mut Memory) -> Result<()> {
        let renamed = renames(&old.files, &new.files);
        follow_pins(new, &renamed);
        let private = self.private();
        // For a private file any sign of descent will do: a wrong guess only keeps another file here.
        let paths = changed(&old.files, &new.files);
        let mut heirs: Vec<(&str, &str)> = renamed
            .iter()
            .map(|(old, new)| (old.as_str(), new.as_str()))
            .collect();
        for gone in paths
            .iter()
            .filter(|path| private.is_match(path) && !new.files.contains_key(**path))
        {
            let has_its_text = |added: &&&MemoryPath| {
                !old.files.contains_key(**added)
                    && shares_a_line(&old.files[*gone], &new.files[**added])
            };
            heirs.extend(
                paths
                    .iter()
                    .filter(has_its_text)
                    .map(|added| (gone.as_str(), added.as_str())),
            );
        }
        for (old, new) in heirs.into_iter().collect::<std::collections::BTreeSet<_>>() {
            if self.state.removed_by_rewrite.remove(old) {
                self.state.removed_by_rewrite.insert(new.to_owned());
            }
            if private.is_match(old) && !private.is_match(new) {
                self.binding.private.push(globset::escape(new));
                if self.is_writer() {
                    Config::update_binding(self.machine, &self.binding.key, |binding| {
                        binding.private.push(globset::escape(new))
                    })?;
                }
            }
        }
        // The agent never sees the version inside a comment, so it cannot have meant to drop it.
        for path in paths {
            let (Some(before), Some(after)) = (old.files.get(path), new.files.get(path)) else {
                continue;
            };
            if may_be_in(&before.lossy()) {
                let kept: Vec<_> = comment::all_in(&Document::view(Some(after)))
                    .map(|(_, note)| note)
                    .collect();
                for (_, dropped) in comment::all_in(&Document::view(Some(before)))
                    .filter(|(_, note)| !kept.contains(note))
                {
                    if let Some(text) = dropped
                        .hidden()
                        .filter(|text| !after.lossy().contains(text))
                    {
                        archive::keep_text(
                            &mut new.meta,
                            path,
                            text,
                            "a rewrite dropped this other version",
                            &self.machine.stamp(),
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// Makes `snapshot` the state, as a commit on top of `previous` if it differs. The caller saves it.
    pub(super) fn record(
        &mut self,
        snapshot: &Snapshot,
        previous: &Memory,
        subject: &str,
    ) -> Result<()> {
        if !self.is_writer() {
            return Ok(());
        }
        let store = self.store()?;
        if snapshot.local != *previous {
            let tree = store.write_tree(&snapshot.local.whole(), self.state.local)?;
            let message = message::local(subject, self.machine);
            self.state.local =
                Some(store.commit(tree, self.state.local.as_slice(), &message, &self.signers())?);
            self.state.settled = None;
        }
        let is_behind = snapshot.actual.files != snapshot.local.files;
        self.state.seen = is_behind
            .then(|| store.write_tree(&snapshot.actual.whole(), self.state.local))
            .transpose()?;
        Ok(())
    }

    /// Brings the directory up to the local history, merging whatever is written to it meanwhile.
    pub(super) fn deliver(&mut self) -> Result<()> {
        let mut failures = Vec::new();
        for _ in 0..DELIVERY_ROUNDS {
            let Some((snapshot, before)) = self
                .snapshot
                .clone()
                .zip(self.state.seen)
                .filter(|_| self.is_writer())
            else {
                break;
            };
            let swaps = self.stage(&snapshot, before)?;
            failures.clear();
            if swaps.is_empty() {
                break;
            }
            self.state.swaps.extend(swaps.iter().cloned());
            self.save()?;
            for swap in &swaps {
                step("before a swap");
                failures.extend(
                    writeback::perform(&self.binding.dir, swap)
                        .err()
                        .map(|error| (swap.path.clone(), error)),
                );
            }
            step("after the swaps");
            let files = swaps.iter().map(|swap| self.binding.dir.join(&swap.path));
            let folders: std::collections::BTreeSet<_> = files
                .filter_map(|file| Some(file.parent().filter(|folder| folder.is_dir())?.to_owned()))
                .collect();
            folders
                .iter()
                .try_for_each(|folder| crate::disk::flush_folder(folder).at(folder))?;
            self.listing = Listing::read(&self.binding)?;
            self.snapshot = Some(self.take_snapshot()?);
        }
        let undelivered = |(path, error): (String, _)| {
            Held::new(
                Hold::Undelivered,
                &path,
                format!("could not be written: {error}"),
                "the next sync tries again",
            )
        };
        self.report
            .held
            .extend(failures.into_iter().map(undelivered));
        Ok(())
    }

    fn stage(&mut self, snapshot: &Snapshot, before: Id) -> Result<Vec<Swap>> {
        let (old, new) = (&snapshot.actual.files, &snapshot.local.files);
        let mut paths: Vec<&MemoryPath> = changed(old, new)
            .into_iter()
            .filter(|path| !self.listing.is_skipped(path))
            .collect();
        // Text leaves its old place before it reaches its new one, or after a crash both copies could be edited.
        // Other files come before the index that points to them.
        let index = snapshot.local.policy().index.clone();
        paths.sort_by_cached_key(|path| {
            (
                new.contains_key(*path),
                !old.contains_key(*path) && new.get(*path).is_some_and(is_moved_text),
                **path == index,
            )
        });
        paths
            .iter()
            .filter_map(|path| new.get(*path))
            .for_each(|blob| _ = blob.bytes());
        self.store()?.verify_reads()?;
        let folder = writeback::staging_folder(self.machine, &self.binding)?;
        let mut swaps = Vec::new();
        for path in paths {
            self.state.next_slot += 1;
            let (expected, put) = (old.get(path).map(Blob::id), new.get(path).map(Blob::id));
            let (slot, time) = (
                folder.join(self.state.next_slot.to_string()),
                self.machine.time.as_second(),
            );
            let swap = Swap {
                path: path.to_string(),
                slot,
                expected,
                put,
                before,
                time,
                done: false,
            };
            writeback::stage(&self.binding.dir, &swap, new.get(path))?;
            swaps.push(swap);
        }
        crate::disk::flush(
            &swaps
                .iter()
                .filter(|swap| swap.put.is_some())
                .map(|swap| swap.slot.clone())
                .collect::<Vec<_>>(),
        )?;
        step("after staging");
        Ok(swaps)
    }
}

fn shares_a_line(old: &Blob, new: &Blob) -> bool {
    let (old, new) = (old.lossy(), new.lossy());
    let (front, body) = Frontmatter::split(&old);
    let description = front.get("description").unwrap_or_default();
    body.lines()
        .chain([description.as_str()])
        .map(str::trim)
        .any(|line| line.len() >= 8 && !line.starts_with('#') && new.contains(line))
}

/// Keeps what the directory holds now under a ref of its own, for when a sync has the binding's lock.
pub(super) fn record_aside(machine: &Machine, binding: &Binding) -> Result<()> {
    let (store, state) = (
        Store::open(&machine.store_path())?,
        State::load(machine, &binding.key)?,
    );
    let mut files = state
        .local
        .map(|local| store.read_tree(local))
        .transpose()?
        .unwrap_or_default();
    files.extend(Listing::read(binding)?.files);
    let tree = store.write_tree(&files, state.local)?;
    let commit = store.commit(
        tree,
        state.local.as_slice(),
        &message::local("Snapshot", machine),
        &message::signers(&Default::default(), machine),
    )?;
    store.flush()?;
    store.set_ref(&ref_name(&binding.key, &format!("aside/{tree}")), commit)
}
