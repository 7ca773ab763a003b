//! Step 4. Makes the plan's result the local state, and makes the commit for the branch.
//!
//! That result is right whether or not a push then lands. So once it is saved, an interrupted sync
//! is finished by the next one, with or without the remote.

use super::batch::Job;
use super::plan::Planned;
use crate::error::{Error, Result};
use crate::memory::Id;
use crate::sync::checkpoint::checkpoint;
use crate::sync::held::Hold;
use crate::sync::message;
use crate::sync::planner::Plan;
use crate::sync::replica::Replica;
use crate::sync::snapshot::Snapshot;

/// A plan that is in the journal. Only this step can make one, and both publishing and writing back
/// need one, so neither can come first.
pub struct Journaled {
    planned: Planned,
    commit: Option<Id>,
}

impl Journaled {
    /// The commit for the branch, if there is one to send.
    pub fn commit(&self) -> Option<Id> {
        self.commit
    }

    /// The tip on which that commit was made.
    pub fn parent(&self) -> Option<Id> {
        self.planned.progress.branch.tip
    }

    pub fn into_planned(self) -> Planned {
        self.planned
    }
}

pub fn journal(job: &mut Job, mut planned: Planned) -> Result<Journaled> {
    tracing::info!("journal");
    adopt_plan(job, &planned)?;
    let has_remote = job.replica.binding.remote.is_some();
    let can_push = job.may_push() && planned.progress.obstacle.is_none();
    let mut commit = None;
    if planned.plan.has_push() && (can_push || !has_remote) {
        match commit_for(&job.replica, &planned.plan, planned.progress.branch.tip) {
            Ok(made) => commit = Some(made),
            // Signing failed. What was received is still written back.
            Err(error @ Error::Command { .. }) => planned.progress.obstacle = Some(error),
            Err(error) => return Err(error),
        }
    }
    if let Some(commit) = commit
        && has_remote
    {
        // If we die before the answer comes, the next fetch shows whether this one landed.
        job.replica.state.unconfirmed.push(commit);
        job.replica.save_permanently()?;
        checkpoint("before the push");
    }
    Ok(Journaled { planned, commit })
}

fn adopt_plan(job: &mut Job, planned: &Planned) -> Result<()> {
    let plan = &planned.plan;
    let observed = &planned.recorded.snapshot;
    job.replica.record(&to_deliver(observed, plan), "Sync")?;

    let state = &mut job.replica.state;
    if plan.keep.files != observed.local.files {
        state.note_change(planned.recorded.commit);
    }
    state.move_tip(planned.progress.branch.tip);
    state.team = plan.keep.policy().team.clone();
    state.held_deletions = plan.held_paths(Hold::is_deletion);
    state.removed_by_rewrite = plan.held_paths(|hold| *hold == Hold::RemovedByRewrite);
    state.has_evicted |= !plan.moved.is_empty();
    Ok(())
}

/// The directory as it was observed, which is now to hold the plan's result.
pub fn to_deliver(observed: &Snapshot, plan: &Plan) -> Snapshot {
    Snapshot {
        directory: observed.directory.clone(),
        actual: observed.actual.clone(),
        local: plan.keep.clone(),
        was_wiped: observed.was_wiped,
    }
}

fn commit_for(replica: &Replica, plan: &Plan, tip: Option<Id>) -> Result<Id> {
    let changes = plan.outgoing();
    let subject = if tip.is_none() && changes.is_empty() {
        "Start the memory".to_owned()
    } else {
        message::subject(&changes)
    };
    let text = message::published(
        &subject,
        &changes,
        &plan.merged_paths(),
        &replica.binding,
        replica.machine,
    );
    let files = plan.publish.whole();
    let tree = replica.store.write_tree(&files, replica.state.local)?;
    replica.publishable_commit(tree, tip.as_slice(), &text, &replica.signers())
}
