//! Looks on a dedicated repo for a project under another id, as a fork or an ssh alias gives it.

use crate::config::{Binding, PROJECT_BRANCHES};
use crate::error::{At, Result};
use crate::git::{GitRemote, Settings, Transport};
use crate::memory::policy::{self, ROOT_PATH};
use crate::store::Store;
use tracing::debug;

/// Where the projects' branches are fetched to.
const FETCHED: &str = "refs/projects/";
/// A project's id ends in a dash and a hash of this length.
const HASH_LENGTH: usize = 8;
/// The name in the id of every project that has no origin.
const NO_NAME: &str = "repo";

/// A project on the remote that may be the same as ours.
pub struct NearMatch {
    /// Its id.
    pub project: String,
    pub same_name: bool,
    /// Whether its code has the same first commit.
    pub same_history: bool,
}

impl NearMatch {
    /// Whether it may be joined with no one asked. Joining the wrong project mixes two memories.
    pub fn is_certain(&self) -> bool {
        self.same_name && self.same_history
    }
}

/// The best match, unless the remote has the binding's own id already.
pub(super) fn find(binding: &Binding, settings: &Settings) -> Result<Option<NearMatch>> {
    if !binding.branch.starts_with(PROJECT_BRANCHES) {
        return Ok(None);
    }
    let Some(address) = binding.url(settings) else {
        return Ok(None);
    };
    // Other projects' memory has no place in the store, so it is fetched into a throwaway one.
    let scratch = tempfile::tempdir().at(std::env::temp_dir())?;
    let path = scratch.path().join("store.git");
    Store::create(&path)?;
    let remote = GitRemote::new(&path, &address, settings, false);
    let branches = remote.branches()?;
    let ids: Vec<&str> = branches
        .iter()
        .filter_map(|branch| branch.strip_prefix(PROJECT_BRANCHES))
        .collect();
    if ids.is_empty() || ids.contains(&binding.project.as_str()) {
        return Ok(None);
    }
    remote.fetch(&[(PROJECT_BRANCHES, FETCHED.to_owned())])?;

    let store = Store::open(&path)?;
    let mut matches = Vec::new();
    for id in ids {
        match compare(&store, id, binding) {
            Ok(near) => matches.extend(near),
            // One bad branch must not hide a match on another.
            Err(error) => debug!(id, %error, "passing over a project that cannot be read"),
        }
    }
    // The same history is better evidence than the same name.
    Ok(matches
        .into_iter()
        .max_by_key(|near| (near.same_history, near.same_name)))
}

/// What the fetched project `id` has in common with the binding's. `None` if nothing.
fn compare(store: &Store, id: &str, binding: &Binding) -> Result<Option<NearMatch>> {
    let Some(tip) = store.read_ref(&format!("{FETCHED}{id}"))? else {
        return Ok(None);
    };
    let tree = store.list_tree(tip)?;
    let same_history = match &binding.root_commit {
        Some(commit) => tree.get(ROOT_PATH) == Some(&policy::root_file(commit).id()),
        None => false,
    };
    let name = name_in(id);
    let same_name = name == name_in(&binding.project) && name != NO_NAME;
    if !same_name && !same_history {
        return Ok(None);
    }
    debug!(id, same_name, same_history, "the remote has a near match");
    Ok(Some(NearMatch {
        project: id.to_owned(),
        same_name,
        same_history,
    }))
}

/// A project's id without its hash.
fn name_in(id: &str) -> &str {
    match id.rsplit_once('-') {
        Some((name, hash)) if hash.len() == HASH_LENGTH => name,
        _ => id,
    }
}
