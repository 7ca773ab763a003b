//! Traces each memory directory on this machine back to its project.

use crate::agent::memories::{self, AgentMemory};
use crate::config::Machine;
use crate::disk::real_path;
use crate::git::Project;
use std::path::{Path, PathBuf};
use tracing::debug;

/// A project's memory directory on this machine, bound or not.
pub(super) struct TracedMemory {
    pub dir: PathBuf,
    /// A folder in which the agent would use `dir`. `None` if the project is gone.
    pub owner: Option<PathBuf>,
}

pub(super) fn all_memories(machine: &Machine) -> Vec<TracedMemory> {
    memories::list(&machine.agent)
        .into_iter()
        .map(|memory| trace(machine, memory))
        .collect()
}

fn trace(machine: &Machine, memory: AgentMemory) -> TracedMemory {
    let dir = memory.dir;
    let owner = memory
        .possible_owners
        .iter()
        .map(|folder| real_path(folder))
        .find(|folder| owns(machine, folder, &dir));
    debug!(?dir, ?owner, "traced a memory directory");
    TracedMemory { dir, owner }
}

/// Whether the agent, if it were started in `folder`, would keep its memory in `dir`.
fn owns(machine: &Machine, folder: &Path, dir: &Path) -> bool {
    if !folder.is_dir() {
        return false;
    }
    match Project::discover(folder) {
        Ok(project) => machine.agent.locate(&project.root, folder).dir == dir,
        Err(error) => {
            // One broken checkout must not stop the search for the others.
            debug!(?folder, %error, "passing over a folder that git cannot read");
            false
        }
    }
}
