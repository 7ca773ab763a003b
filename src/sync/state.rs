//! What a memory remembers between syncs. It is one file, replaced in one step, and it is the
//! journal too.

use super::file_times::FileTimes;
use super::folders::LeftFolder;
use crate::config::{Binding, Machine};
use crate::disk::{self, Lock};
use crate::error::Result;
use crate::memory::layer::Teams;
use crate::memory::policy::{FORMAT, PolicyError};
use crate::memory::{Id, MemoryPath};
use crate::state_file;
use crate::store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Where one memory stands against its branch and its directory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncState {
    format: Format,
    /// A hash of the remote and the branch that `tip` came from. Empty with no remote.
    pub source: String,
    /// The last commit of the branch that `local` descends from: the base of the next merge.
    pub tip: Option<Id>,
    /// `tip`, if the store was found to be restored without its directory, which may be ahead of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) outdated_tip: Option<Id>,
    /// The tip of the remote that the memory has moved from, until it has one on the new remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) former_tip: Option<Id>,
    /// Where the memory stood when it was unlinked, until it has reached a remote again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) pause: Option<Pause>,
    /// Pushes on top of `tip` that may have landed. `local` descends from each.
    pub unconfirmed: Vec<Id>,
    /// The head of the local history: what the directory should hold, and `.mem/`.
    pub local: Option<Id>,
    /// What the directory really held, while that is not `local`. Edits are read against this,
    /// so a file that was never written back does not look like a deletion.
    pub seen: Option<Id>,
    /// What the directory should hold in place of `local`, while an old copy of it is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_copy: Option<Id>,
    /// See [`OldCopy::drafts`](super::old_copy::OldCopy::drafts).
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) drafts: BTreeSet<String>,
    /// The latest times of the directory's files, when a change to it was last recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) times: Option<FileTimes>,
    /// The write-backs that are under way, or whose old file is still watched.
    pub swaps: Vec<Swap>,
    /// The number of the last slot that was used. None is used twice.
    pub next_slot: u64,
    /// They stay held until the user decides, however few of them remain.
    pub held_deletions: BTreeSet<MemoryPath>,
    /// Files that someone took out of the branch's history. They are not sent again unasked.
    pub removed_by_rewrite: BTreeSet<MemoryPath>,
    /// The binding's private patterns whose text the gate knows. They apply even if the config has
    /// lost them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
    /// An entry was purged, and the store or the slots may still have its text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_purge_leftovers: bool,
    /// The content of each edited copy in `.archive/` that the last sync took, by a hash of its name.
    /// A copy that outlasts its sync is read against this.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) taken_copies: BTreeMap<String, Id>,
    /// For a global memory, the directory that the fields about a directory describe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) folder: Option<PathBuf>,
    /// Its other directories.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) other_folders: BTreeMap<PathBuf, LeftFolder>,
    /// Files that the user has moved to another memory, until the branch has lost them too.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) handed_over: BTreeSet<MemoryPath>,
    /// What `undo` takes back.
    pub last_change: Option<LastChange>,
    /// The user is asked only before the first eviction.
    pub has_evicted: bool,
    /// The policy's teams, copied here so that a hook need not open the store.
    #[serde(flatten)]
    pub teams: Teams,
}

/// The version of the state file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Format(u32);

impl Default for Format {
    fn default() -> Format {
        Format(FORMAT)
    }
}

/// What an unlinked memory needs to go on where it stopped, if it is given the same branch again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pause {
    source: String,
    /// It is not among the state's objects, or it would keep what is purged meanwhile.
    tip: Id,
    held_deletions: BTreeSet<MemoryPath>,
}

/// The local commits around the last change that git-mem made to the directory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[Id; 2]", into = "[Id; 2]")]
pub struct LastChange {
    pub before: Id,
    pub after: Id,
}

impl From<[Id; 2]> for LastChange {
    fn from([before, after]: [Id; 2]) -> LastChange {
        LastChange { before, after }
    }
}

impl From<LastChange> for [Id; 2] {
    fn from(change: LastChange) -> [Id; 2] {
        [change.before, change.after]
    }
}

/// The exchange of one memory file with a slot in the staging folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap {
    pub path: MemoryPath,
    pub slot: PathBuf,
    /// What should come out of the directory. Anything else was written meanwhile.
    /// `None` for a new file.
    pub expected: Option<Id>,
    /// What goes in. `None` for a deletion.
    pub put: Option<Id>,
    /// The tree of the directory that such a writer saw.
    pub before: Id,
    /// When it was journaled, in seconds since 1970.
    pub time: i64,
    /// It is known to have happened.
    pub done: bool,
}

impl Swap {
    /// The objects that it names.
    pub(super) fn objects(&self) -> Vec<Id> {
        let named = [Some(self.before), self.expected, self.put];
        named.into_iter().flatten().collect()
    }
}

/// The folder of the state files. It is in the store, so that both are set aside together.
pub fn folder(store: &Path) -> PathBuf {
    store.join("state")
}

/// The file in which the memory with this key keeps something beside its state.
pub fn side_file(machine: &Machine, key: &str, kind: &str) -> PathBuf {
    folder(&machine.store_path()).join(format!("{key}.{kind}.json"))
}

fn state_file_in(store: &Path, key: &str) -> PathBuf {
    folder(store).join(format!("{key}.json"))
}

/// A ref of one memory. None is ever pushed.
pub fn ref_name(key: &str, name: &str) -> String {
    format!("refs/mem/{key}/{name}")
}

/// The keys of all memories that the store knows, unlinked ones too.
pub fn keys_in(store: &Path) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    for file in disk::list_folder(&folder(store))? {
        if let Some(key) = disk::file_name(&file).strip_suffix(".json")
            && !key.contains('.')
        {
            keys.push(key.to_owned());
        }
    }
    Ok(keys)
}

impl SyncState {
    /// A memory that has never been saved has the default state.
    pub fn load(machine: &Machine, key: &str) -> Result<SyncState> {
        SyncState::load_from(&machine.store_path(), key)
    }

    /// As [`SyncState::load`], for work in the binding's directory.
    pub(super) fn load_for(machine: &Machine, binding: &Binding) -> Result<SyncState> {
        let mut state = SyncState::load(machine, &binding.key)?;
        if binding.is_global() {
            state.turn_to(&binding.dir);
        }
        Ok(state)
    }

    pub(super) fn load_from(store: &Path, key: &str) -> Result<SyncState> {
        let path = state_file_in(store, key);
        let Some(json) = state_file::load::<serde_json::Value>(&path)? else {
            return Ok(SyncState::default());
        };
        // A later format may have other fields, and must not be taken for damage.
        if let Some(format) = json["format"].as_u64()
            && format > FORMAT.into()
        {
            return Err(PolicyError::NewerFormat(format.to_string()).into());
        }
        serde_json::from_value(json).map_err(|error| state_file::damaged(&path, &error))
    }

    /// Every object that it names must have been flushed.
    pub(super) fn save(&self, machine: &Machine, key: &str, _held: &Lock) -> Result<()> {
        state_file::save(&state_file_in(&machine.store_path(), key), self)
    }

    /// Puts the base aside. With none, no history is carried to a remote that is given later.
    pub fn pause(&mut self) {
        if let Some(tip) = self.tip {
            self.pause = Some(Pause {
                source: self.source.clone(),
                tip,
                held_deletions: self.held_deletions.clone(),
            });
        }
        self.forget_branch();
    }

    /// Takes up the base that was put aside, if it is of the present branch.
    pub(super) fn resume(&mut self, store: &Store) -> Result<()> {
        if let Some(pause) = &self.pause
            && pause.source == self.source
            && self.tip.is_none()
            && store.has_object(pause.tip)?
        {
            tracing::debug!("going on from where the memory was unlinked");
            self.tip = Some(pause.tip);
            self.held_deletions.extend(pause.held_deletions.clone());
        }
        Ok(())
    }

    /// Drops the base, and keeps the local history.
    pub(super) fn forget_branch(&mut self) {
        self.tip = None;
        self.former_tip = None;
        self.unconfirmed.clear();
        self.held_deletions.clear();
    }

    /// Records that the memory syncs with another remote or branch from now on.
    pub(super) fn change_source(&mut self, source: String) {
        // A branch that was kept with no remote was never published, and must not be now.
        let is_move = !self.source.is_empty() && !source.is_empty();
        let published = self.tip.or(self.former_tip);
        self.forget_branch();
        self.source = source;
        if is_move {
            self.former_tip = published;
        }
    }

    /// Records that the local history now descends from `tip`.
    pub(super) fn move_tip(&mut self, tip: Option<Id>) {
        if self.tip != tip {
            // Those pushes were made on the old tip, and by now we know which of them landed.
            self.unconfirmed.clear();
            self.outdated_tip = None;
            if !self.source.is_empty() {
                self.pause = None;
            }
        }
        if tip.is_some() {
            self.former_tip = None;
        }
        self.tip = tip;
    }

    /// Records that the head of the local history is a change that git-mem made to `before`.
    pub(super) fn note_change(&mut self, before: Option<Id>) {
        self.last_change = self.local.map(|after| LastChange {
            before: before.unwrap_or(after),
            after,
        });
    }

    /// The objects that it names.
    pub(super) fn objects(&self) -> Vec<Id> {
        let mut objects = self.unconfirmed.clone();
        objects.extend(self.tip);
        objects.extend(self.local);
        objects.extend(self.seen);
        objects.extend(self.old_copy);
        if let Some(change) = self.last_change {
            objects.extend([change.before, change.after]);
        }
        objects.extend(self.swaps.iter().flat_map(Swap::objects));
        objects.extend(self.other_folders.values().flat_map(LeftFolder::objects));
        objects
    }
}
