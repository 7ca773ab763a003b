//! What a binding remembers between syncs. It is one file, replaced in one step, and it is the journal too.

use super::holds::Held;
use crate::config::Machine;
use crate::disk::{self, Lock};
use crate::error::{Error, Result};
use crate::memory::policy::{FORMAT, PolicyError, TeamSource};
use crate::memory::{Id, Tree};
use crate::store::Store;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub format: u32,
    /// A hash of the remote and the branch that `tip` came from. Empty with no remote.
    pub source: String,
    /// The last commit of the branch that `local` descends from: the base of the next merge.
    pub tip: Option<Id>,
    /// Pushes on top of `tip` that may have landed. `local` descends from each.
    pub unconfirmed: Vec<Id>,
    /// The head of the local history: what the directory should hold, and `.mem/`.
    pub local: Option<Id>,
    /// What the directory really held, while that is not `local`. Edits are read against this,
    /// so a file that was never written back does not look like a deletion.
    pub seen: Option<Id>,
    pub swaps: Vec<Swap>,
    pub next_slot: u64,
    /// They stay held until the user decides, however few of them remain.
    pub held_deletions: BTreeSet<String>,
    pub removed_by_rewrite: BTreeSet<String>,
    /// The local commits before and after the last change that git-mem made to the directory.
    pub last_change: Option<[Id; 2]>,
    pub has_evicted: bool,
    /// The policy's team, copied here so that an idle sync need not open the store.
    pub team: Option<TeamSource>,
    pub settled: Option<Settled>,
}

/// The exchange of one memory file with a slot in the staging folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap {
    pub path: String,
    pub slot: PathBuf,
    /// What should come out. Anything else was written meanwhile.
    pub expected: Option<Id>,
    pub put: Option<Id>,
    /// The directory that such a writer saw.
    pub before: Id,
    pub time: i64,
    pub done: bool,
}

/// A directory for which there is nothing to do until it, or the branch, changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub content: u64,
    pub times: u64,
    pub held: Vec<Held>,
    pub disagreements: usize,
}

pub fn folder(store: &Path) -> PathBuf {
    store.join("state")
}

/// The refs of one binding. None is ever pushed.
pub fn ref_name(key: &str, name: &str) -> String {
    format!("refs/mem/{key}/{name}")
}

impl State {
    pub fn load(machine: &Machine, key: &str) -> Result<State> {
        State::load_from(&machine.store_path(), key)
    }

    pub fn load_from(store: &Path, key: &str) -> Result<State> {
        let path = folder(store).join(format!("{key}.json"));
        let Some(bytes) = disk::read_if_present(&path)? else {
            return Ok(State::default());
        };
        let damaged = |error| Error::Damaged(format!("{}: {error}", path.display()));
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        match value["format"]
            .as_u64()
            .filter(|format| *format > FORMAT.into())
        {
            Some(newer) => Err(PolicyError::NewerFormat(newer.to_string()).into()),
            None => serde_json::from_value(value).map_err(damaged),
        }
    }

    pub fn save(&self, machine: &Machine, key: &str, _held: &Lock) -> Result<()> {
        let text = serde_json::to_string(&State {
            format: FORMAT,
            ..self.clone()
        })
        .map_err(|error| Error::StoreWrite(error.to_string()))?;
        disk::replace(
            &folder(&machine.store_path()).join(format!("{key}.json")),
            text,
        )
    }

    /// The keys of all bindings that the store knows, unlinked ones too.
    pub fn keys(store: &Path) -> Vec<String> {
        let names = std::fs::read_dir(folder(store))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| file.file_name().into_string().ok());
        names
            .filter_map(|name| {
                Some(
                    name.strip_suffix(".json")
                        .filter(|key| !key.contains('.'))?
                        .to_owned(),
                )
            })
            .collect()
    }

    /// `.mem/` as it is on this machine, without a look at the directory.
    pub fn read_meta(&self, machine: &Machine) -> Result<Tree> {
        self.local.map_or(Ok(Tree::new()), |local| {
            Store::open(&machine.store_path())?.read_folder(local, ".mem")
        })
    }

    /// Drops the base, and keeps the local history.
    pub fn forget_branch(&mut self) {
        (self.tip, self.settled) = (None, None);
        self.unconfirmed.clear();
        self.held_deletions.clear();
    }

    /// The objects that it names.
    pub fn objects(&self) -> Vec<Id> {
        let swapped = self
            .swaps
            .iter()
            .flat_map(|swap| [Some(swap.before), swap.expected, swap.put]);
        let named = [self.tip, self.local, self.seen]
            .into_iter()
            .chain(swapped)
            .flatten();
        named
            .chain(self.last_change.into_iter().flatten())
            .chain(self.unconfirmed.iter().copied())
            .collect()
    }
}
