//! Step 1. Reads the directory, and commits what was written there to the local history.

use super::attempt::Attempt;
use super::batch::Job;
use crate::agent::consolidation;
use crate::error::{Error, Result};
use crate::sync::branch::Branch;
use crate::sync::editor::Editor;
use crate::sync::observed::Observed;
use crate::sync::replica::Replica;
use std::path::Path;
use std::time::{Duration, Instant};

const POLL_TIME: Duration = Duration::from_millis(100);

/// A caller's chance to change each memory after it is observed, and before it is planned.
pub type Prepare<'p> = &'p mut dyn FnMut(&mut Editor) -> Result<()>;

pub fn observe(job: &mut Job, prepare: Prepare) -> Result<Attempt> {
    let dir = &job.replica.binding.dir;
    tracing::info!(dir = %dir.display(), "observe");
    wait_for_consolidation(dir, job.options.patience)?;
    require_stored_files(&job.replica)?;
    let mut observed = Observed::read(&mut job.replica)?;
    if job.options.allow_deletes {
        // Held deletions can be at rest, and now there is something to do about them.
        observed.recorded(&mut job.replica)?;
    }
    prepare(&mut Editor::new(&mut job.replica, &mut observed))?;
    let branch = Branch::as_last_seen(&job.replica.state);
    Ok(Attempt::first(observed, branch))
}

/// While the agent consolidates its memory, the directory is in no state worth sending.
fn wait_for_consolidation(dir: &Path, patience: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(process) = consolidation::running_in(dir) {
        if started.elapsed() > patience {
            return Err(Error::Consolidating(process));
        }
        std::thread::sleep(POLL_TIME);
    }
    Ok(())
}

/// A sync takes most content from the directory, so it would not notice that the store has lost
/// some, and would go on saying that all is well.
fn require_stored_files(replica: &Replica) -> Result<()> {
    let store = &replica.store;
    let Some(local) = replica.state.local else {
        return Ok(());
    };
    store.require_files(local)?;
    if let Some(tip) = replica.state.tip
        && store.tree_of(tip)? != store.tree_of(local)?
    {
        store.require_files(tip)?;
    }
    Ok(())
}
