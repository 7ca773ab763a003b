//! One memory on this machine, opened for reading.

use super::archive_folder;
use super::guard::GuardFile;
use super::state::{SyncState, ref_name};
use super::{message, private_list};
use crate::config::{Binding, BindingKind, Machine, private_matcher};
use crate::error::{Error, Result};
use crate::git::signing::{UnsignedCommit, commit_signed};
use crate::git::{GitRemote, Push, Settings, Transport, url};
use crate::memory::text::short_hash;
use crate::memory::{Id, Memory, Tree};
use crate::store::{Signers, Store};
use globset::GlobSet;
use std::cell::OnceCell;

/// This machine's copy of one memory: its binding, its state and its history.
///
/// Changes to it stay in this process. Only a `LockedReplica` can save them.
pub struct Replica<'a> {
    pub machine: &'a Machine,
    pub binding: Binding,
    /// The git configuration of the project.
    pub settings: Settings,
    pub state: SyncState,
    pub store: Store,
    /// `None` until it has been read.
    pub(super) guard_file: Option<GuardFile>,
    /// No one can answer a prompt, so neither a login nor a signer may ask.
    pub(super) is_unattended: bool,
    may_show_archive: OnceCell<bool>,
}

impl<'a> Replica<'a> {
    /// `read_settings` is called last, so that git can be reading them while the store is opened.
    pub(super) fn open(
        machine: &'a Machine,
        binding: &Binding,
        mut state: SyncState,
        read_settings: impl FnOnce() -> Result<Settings>,
    ) -> Result<Replica<'a>> {
        let source = source_of(binding);
        if state.source != source {
            tracing::debug!("no sync with this remote and branch is on record");
            state.change_source(source);
        }
        let store = Store::open(&machine.store_path())?;
        state.resume(&store)?;
        Ok(Replica {
            machine,
            binding: completed(binding, &state)?,
            settings: read_settings()?,
            state,
            store,
            guard_file: None,
            is_unattended: false,
            may_show_archive: OnceCell::new(),
        })
    }

    /// The memory in a commit or a tree. With none, an empty one.
    ///
    /// An old commit may have a policy that cannot be read. A sync accepts no such tip.
    pub fn memory_at(&self, object: Option<Id>) -> Result<Memory> {
        let Some(object) = object else {
            return Ok(Memory::default());
        };
        let tree = self.store.read_tree(object)?;
        let is_delivered = |path: &str| self.binding.covers(path);
        Ok(Memory::from_past_tree(tree, is_delivered))
    }

    /// The memory as the branch had it when it was last seen.
    pub fn published(&self) -> Result<Memory> {
        self.memory_at(self.state.tip)
    }

    /// Fails if the store has lost the content of a file. Most content is taken from the directory,
    /// so nothing else would notice, and each command would go on saying that all is well.
    pub(super) fn require_stored_files(&self) -> Result<()> {
        let Some(local) = self.state.local else {
            return Ok(());
        };
        self.store.require_files(local)?;
        if let Some(tip) = self.state.tip
            && self.store.tree_of(tip)? != self.store.tree_of(local)?
        {
            self.store.require_files(tip)?;
        }
        Ok(())
    }

    pub fn is_team(&self) -> bool {
        self.binding.kind == BindingKind::Team
    }

    /// Whether its directory gets `.archive/` when there is an archive.
    pub(super) fn may_show_archive(&self) -> bool {
        let find_out = || archive_folder::has_place_in(&self.binding);
        *self.may_show_archive.get_or_init(find_out)
    }

    /// The files that stay on this machine.
    pub fn private(&self) -> GlobSet {
        self.binding.private_files()
    }

    pub fn signers(&self) -> Signers {
        message::signers(&self.settings, self.machine)
    }

    /// The ref that a fetch brings the branch to.
    pub(super) fn fetched_ref(&self) -> String {
        ref_name(&self.binding.key, "fetched")
    }

    /// `None` if the memory has no remote.
    pub fn remote(&self) -> Option<GitRemote> {
        let address = self.binding.url(&self.settings)?;
        let store = self.machine.store_path();
        Some(GitRemote::new(
            &store,
            &address,
            &self.settings,
            self.is_unattended,
        ))
    }

    /// Makes a commit that can be pushed: signed, if the project signs.
    pub fn publishable_commit(
        &self,
        tree: Id,
        parents: &[Id],
        message: &str,
        signers: &Signers,
    ) -> Result<Id> {
        if !self.settings.signs_commits() || self.binding.remote.is_none() {
            return self.store.commit(tree, parents, message, signers);
        }
        // The git program signs, and it sees only what is on the disk.
        self.store.flush()?;
        let mut objects: Vec<String> = parents.iter().map(|id| format!("-p{id}")).collect();
        objects.push(tree.to_string());
        let unsigned = UnsignedCommit {
            author: &signers.author,
            committer: &signers.committer,
            time: signers.time,
            objects: &objects,
            message,
        };
        let name = commit_signed(
            self.store.path(),
            &self.settings,
            &unsigned,
            self.is_unattended,
        )?;
        let commit = Id::try_from(name).map_err(|error| Error::StoreWrite(error.to_string()))?;
        self.store.flush_loose(commit)?;
        Ok(commit)
    }

    /// Moves the branch from `lease` to `commit`, outside a sync. A lost race is an error.
    pub fn push_once(&self, remote: &dyn Transport, commit: Id, lease: Option<Id>) -> Result<()> {
        let commit = self.admit_history(commit, self.state.tip)?;
        self.store.flush()?;
        let push = Push {
            commit,
            branch: self.binding.branch.clone(),
            lease,
        };
        for pushed in remote.push(&[push])? {
            pushed.into_result()?;
        }
        Ok(())
    }
}

/// The binding, with the private patterns and the teams' folders that the config lacks.
fn completed(binding: &Binding, state: &SyncState) -> Result<Binding> {
    let mut binding = binding.clone();
    for layer in state.teams.layers() {
        binding.set_folder_aside(&layer);
    }
    for pattern in &state.private {
        if !binding.private.contains(pattern) {
            private_matcher(std::slice::from_ref(pattern))
                .map_err(|error| Error::Damaged(error.to_string()))?;
            binding.private.push(pattern.clone());
        }
    }
    let left_in_directory = private_list::read(&binding.dir)?;
    binding.add_private(&left_in_directory);
    Ok(binding)
}

/// What the state records of a binding's remote and branch. Empty with no remote.
pub(super) fn source_of(binding: &Binding) -> String {
    match &binding.remote {
        Some(address) => short_hash(format!("{} {}", url::as_spelled(address), binding.branch)),
        None => String::new(),
    }
}

/// `.mem/` as this machine has it, with the policy and the archive. The memory has no files.
/// It is much quicker than a `View`, since it reads no directory and starts no git.
pub fn stored_meta(machine: &Machine, key: &str) -> Result<Memory> {
    let Some(local) = SyncState::load(machine, key)?.local else {
        return Ok(Memory::default());
    };
    let meta = Store::open(&machine.store_path())?.read_folder(local, ".mem")?;
    Ok(Memory::from_parts(Tree::new(), meta))
}
