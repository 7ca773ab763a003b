//! Step 2. Learns where the branch stands, and checks what it brought.

use super::attempt::Attempt;
use super::batch::{Batch, Job};
use super::plan;
use crate::error::{Error, RemoteError, Resend, Result};
use crate::git::Transport;
use crate::memory::{INDEX, Id, Memory, MemoryPath, archive};
use crate::store::{Commit, upkeep};
use crate::sync::branch::{self, Branch};
use crate::sync::checkpoint::checkpoint;
use crate::sync::delivery;
use crate::sync::first_contact::suspect_typo;
use crate::sync::moving::Move;
use crate::sync::observed::Observed;
use crate::sync::planner::REASON_TRAILER;
use crate::sync::purge;
use crate::sync::replica::Replica;
use crate::sync::resend::Rewrite;
use crate::sync::state::ref_name;

/// Fetches every branch of the batch over one connection, unless all can push without.
pub fn fetch_all<'j, 'a>(
    batch: Batch<'j, 'a, Attempt>,
    remote: Option<&dyn Transport>,
) -> Batch<'j, 'a, Attempt> {
    let Some(remote) = remote else {
        tracing::debug!("no connection is made");
        return batch;
    };
    let batch = batch.then(plan_early);
    if batch
        .iter()
        .all(|(job, attempt)| can_push_at_once(job, attempt))
    {
        tracing::debug!("there are changes to send, so the tip last seen is assumed");
        return batch.then(assume_tip);
    }
    let batch = batch.then(save_snapshot);
    if batch.is_empty() {
        return batch;
    }
    let mut wanted = Vec::new();
    for (job, _) in batch.iter() {
        let replica = &job.replica;
        wanted.push((replica.binding.branch.as_str(), replica.fetched_ref()));
        if let Some(branch) = &replica.binding.sought_branch {
            wanted.push((branch.as_str(), sought_ref(replica)));
        }
    }
    tracing::info!(branches = wanted.len(), "fetch");
    if let Err(error) = remote.fetch(&wanted) {
        return batch.then(|job, attempt| go_offline(job, attempt, &error));
    }
    checkpoint("after the fetch");
    let batch = batch.then(note_sought_branch);
    batch.then(|job, attempt| adopt_or_stop(job, attempt, remote))
}

fn sought_ref(replica: &Replica) -> String {
    ref_name(&replica.binding.key, "sought")
}

/// The ref goes again, or it would keep what is later purged from that branch.
fn note_sought_branch(job: &mut Job, attempt: Attempt) -> Result<Attempt> {
    if job.replica.binding.sought_branch.is_some() {
        let name = sought_ref(&job.replica);
        if job.replica.store.read_ref(&name)?.is_some() {
            job.report.has_found_global = true;
            job.replica.store.delete_refs(&name)?;
        }
    }
    Ok(attempt)
}

/// With changes to send, the tip last seen is assumed, so that the usual sync costs one connection.
/// If the branch has moved, the push is refused and the next attempt fetches.
fn plan_early(job: &mut Job, mut attempt: Attempt) -> Result<Attempt> {
    let state = &job.replica.state;
    let knows_tip = state.tip.is_some() && state.unconfirmed.is_empty();
    if !job.may_push() || !knows_tip || attempt.progress.attempt > 1 {
        return Ok(attempt);
    }
    if let Observed::Recorded(recorded) = &attempt.observed {
        let snapshot = &recorded.snapshot;
        attempt.early_plan = Some(plan::plan_for(job, snapshot, &attempt.progress)?);
    }
    Ok(attempt)
}

fn can_push_at_once(job: &Job, attempt: &Attempt) -> bool {
    let Some(plan) = &attempt.early_plan else {
        return false;
    };
    // The user is not asked about evictions that a fetch might change.
    plan.has_push() && plan::approval_for(job, plan).is_none()
}

fn assume_tip(_: &mut Job, mut attempt: Attempt) -> Result<Attempt> {
    attempt.progress.is_tip_assumed = true;
    Ok(attempt)
}

/// A connection can hang, and what was observed should be in the history by then.
fn save_snapshot(job: &mut Job, attempt: Attempt) -> Result<Attempt> {
    if !job.options.dry_run {
        job.replica.save()?;
    }
    Ok(attempt)
}

fn go_offline(job: &mut Job, mut attempt: Attempt, error: &RemoteError) -> Result<Attempt> {
    let error = blame_remote(&job.replica, error)?;
    attempt.progress.obstacle.get_or_insert(error);
    Ok(attempt)
}

/// The error to report for a failed connection. Git gives the same words when our own store is at
/// fault, and then this fails.
pub fn blame_remote(replica: &Replica, error: &RemoteError) -> Result<Error> {
    if error.may_be_caused_by_store() && !upkeep::is_sound(replica.store.path()) {
        return Err(Error::Damaged(error.words().to_owned()));
    }
    let error = suspect_typo(replica.machine, &replica.binding, error.clone());
    Ok(Error::Remote(error))
}

fn adopt_or_stop(job: &mut Job, mut attempt: Attempt, remote: &dyn Transport) -> Result<Attempt> {
    let Err(refusal) = adopt(job, &mut attempt, remote) else {
        return Ok(attempt);
    };
    // Nothing is taken from this branch, but a directory that is behind its own history catches up.
    let may_write = !job.options.dry_run && !matches!(refusal, Error::Damaged(_));
    if may_write && let Err(error) = delivery::catch_up(&mut job.replica, &mut job.report) {
        tracing::warn!(
            "the directory stays behind its history: {}",
            error.for_log()
        );
    }
    Err(refusal)
}

/// Makes the fetched tip the one to merge with, if it may be.
fn adopt(job: &mut Job, attempt: &mut Attempt, transport: &dyn Transport) -> Result<()> {
    let was_unlinked = job.replica.state.pause.take().is_some();
    finish_move(job, attempt, transport)?;
    let mut fetched = job.replica.store.read_ref(&job.replica.fetched_ref())?;
    let branch = &mut attempt.progress.branch;
    if fetched == branch.tip {
        tracing::debug!("the branch has not moved");
        attempt.progress.standstills += 1;
        return require_team_branch(&job.replica, fetched);
    }
    tracing::debug!(from = ?branch.tip, to = ?fetched, "the branch has moved");
    // There is work to do, and with the snapshot taken only new content is read from the store.
    attempt.observed.recorded(&mut job.replica)?;
    let mut news = commits_between(&job.replica, branch.tip, fetched)?;
    let remote = branch::read_fetched(&job.replica, fetched, branch.tip)?;
    if purge::follow(
        job,
        &mut attempt.observed,
        fetched,
        &remote,
        news.as_deref(),
    )? {
        *branch = Branch::as_last_seen(&job.replica.state);
        news = commits_between(&job.replica, branch.tip, fetched)?;
    }
    match news {
        Some(commits) => {
            move_base_to_own_push(&job.replica, &commits, branch);
            note_team_authors(job, &commits)?;
        }
        None if job.options.accept_rewrite => accept_rewrite(job, &remote, branch)?,
        None if was_unlinked && !job.options.resend => start_afresh(job, branch),
        None => fetched = Some(resend_or_stop(job, branch, fetched, &remote)?),
    }
    branch.tip = fetched;
    attempt.progress.standstills = 0;
    attempt.early_plan = None;
    Ok(())
}

/// If the memory has moved to this remote, brings its history along and finds its base here.
fn finish_move(job: &mut Job, attempt: &mut Attempt, transport: &dyn Transport) -> Result<()> {
    let Some(former_tip) = job.replica.state.former_tip else {
        return Ok(());
    };
    // A purge may have dropped that history meanwhile.
    if job.replica.is_team() || !job.replica.store.has_object(former_tip)? {
        return Ok(());
    }
    // The snapshot tells the gate what is private now.
    attempt.observed.recorded(&mut job.replica)?;
    let fetched_ref = job.replica.fetched_ref();
    let may_push = job.may_push() && !job.options.dry_run && attempt.progress.obstacle.is_none();
    let moving = Move {
        replica: &job.replica,
        former_tip,
        fetched: job.replica.store.read_ref(&fetched_ref)?,
        remote: may_push.then_some(transport),
    };
    let arrival = moving.arrive()?;
    checkpoint("after carrying the history");
    if let Some(tip) = arrival.tip {
        job.replica.store.set_ref(&fetched_ref, tip)?;
    }
    job.replica.state.move_tip(arrival.base);
    attempt.progress.branch = Branch::as_last_seen(&job.replica.state);
    if let Some(error) = arrival.obstacle {
        attempt.progress.obstacle.get_or_insert(error);
    }
    job.report.history = arrival.history;
    Ok(())
}

/// A branch that was replaced while the memory was unlinked is met as a new machine would meet it.
fn start_afresh(job: &mut Job, branch: &mut Branch) {
    tracing::debug!("the branch is not the one that was unlinked");
    job.replica.state.forget_branch();
    *branch = Branch::as_last_seen(&job.replica.state);
}

/// Publishes this machine's history again if the user asked for that, and returns the new tip.
fn resend_or_stop(
    job: &mut Job,
    branch: &Branch,
    fetched: Option<Id>,
    remote: &Memory,
) -> Result<Id> {
    let replica = &job.replica;
    let name = &replica.binding.branch;
    let rewrite = Rewrite {
        replica,
        known_tip: branch.tip.expect("only a known branch can be rewritten"),
        fetched,
        remote,
    };
    let choices = rewrite.choices()?;
    let refusal = match choices.resend {
        _ if !job.options.resend => Error::Rewritten {
            branch: name.clone(),
            deleted: fetched.is_none(),
            choices,
        },
        Resend::Affects(entries) => {
            let tip = if job.options.dry_run {
                rewrite.preview()?
            } else {
                rewrite.resend()?
            };
            // The branch that was fetched may be from before a purge.
            let has_purges = !replica.memory_at(Some(tip))?.policy().purged.is_empty();
            job.replica.state.has_purge_leftovers |= has_purges && !job.options.dry_run;
            job.report.resent = Some(entries);
            return Ok(tip);
        }
        Resend::WouldUndoPurge => Error::refused(
            format!("something was purged from {name}, and a resend would publish it again"),
            choices.hint(),
        ),
        Resend::TeamBranch => Error::refused(
            format!("{name} is a team's branch, which a sync never pushes to"),
            choices.hint(),
        ),
    };
    job.report.rewritten = Some(choices);
    Err(refusal)
}

/// A sync makes a personal branch that is missing, but never a team's.
fn require_team_branch(replica: &Replica, tip: Option<Id>) -> Result<()> {
    if replica.is_team() && tip.is_none() {
        return Err(Error::refused(
            format!("the remote has no branch {}", replica.binding.branch),
            format!(
                "ask a team lead to run `git mem team init{}`",
                replica.binding.layer.option()
            ),
        ));
    }
    Ok(())
}

/// The commits that the branch has gained, newest first. `None` if it was rewritten or deleted.
fn commits_between(
    replica: &Replica,
    old: Option<Id>,
    new: Option<Id>,
) -> Result<Option<Vec<Commit>>> {
    match (old, new) {
        (Some(old), Some(new)) => replica.store.commits_since(old, new),
        (Some(_), None) => Ok(None),
        // At a first sync the history matters only if a push of ours may be in it.
        (None, _) if replica.state.unconfirmed.is_empty() => Ok(Some(Vec::new())),
        (None, _) => {
            let history: Result<Vec<Commit>> = replica.store.first_parents(new).collect();
            history.map(Some)
        }
    }
}

/// A push whose answer never came may have landed. If it did, the local memory descends from it.
fn move_base_to_own_push(replica: &Replica, commits: &[Commit], branch: &mut Branch) {
    let unconfirmed = &replica.state.unconfirmed;
    if let Some(landed) = commits.iter().find(|new| unconfirmed.contains(&new.id)) {
        tracing::debug!(commit = %landed.id, "an unconfirmed push had landed");
        branch.base = Some(landed.id);
    }
}

/// Notes who last changed each file of team memory, and why they deleted one. A merge commit names
/// the reviewer, not them.
fn note_team_authors(job: &mut Job, commits: &[Commit]) -> Result<()> {
    if !job.replica.is_team() {
        return Ok(());
    }
    for commit in commits.iter().rev() {
        if commit.parents.len() != 1 {
            continue;
        }
        let changes = job.replica.store.changes_in(commit)?;
        for path in changes.old.keys().chain(changes.new.keys()) {
            let author = commit.author.clone();
            job.report.authors.insert(path.to_string(), author);
        }
        if let Some(reason) = commit.trailers(REASON_TRAILER).last() {
            for path in changes
                .old
                .keys()
                .filter(|it| !changes.new.contains_key(*it))
            {
                job.report
                    .reasons
                    .insert(path.to_string(), reason.to_owned());
            }
        }
    }
    Ok(())
}

/// Notes the files that a rewrite took away. It may have been a purge, so they must not go back.
fn accept_rewrite(job: &mut Job, remote: &Memory, branch: &mut Branch) -> Result<()> {
    tracing::debug!("accepting a rewrite of the branch");
    job.report.accepted_rewrite = true;
    let base = job.replica.memory_at(branch.base)?;
    let mut paths: Vec<_> = base.files.keys().cloned().collect();
    for record in archive::records_not_in(&base.meta, &remote.meta) {
        paths.extend(MemoryPath::new(&record.path));
    }
    paths.retain(|path| !remote.files.contains_key(path) && *path != INDEX);
    branch.removed_by_rewrite.extend(paths);
    Ok(())
}
