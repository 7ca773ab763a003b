//! The branch's side of a session: fetch, plan, journal, push, and try again if another push won.

use super::holds::Hold;
use super::plan::{self, Plan, Rules};
use super::snapshot::Snapshot;
use super::state::{Settled, ref_name};
use super::{Reach, Session, base, message, pause, step};
use crate::config::{BindingKind, PROJECT_BRANCHES};
use crate::error::{Error, RemoteError, Result};
use crate::git::{Push, Pushed, Transport};
use crate::memory::path::{is_hidden, is_markdown};
use crate::memory::policy::{FORMAT_PATH, TEAM_PATH};
use crate::memory::text::short_hash;
use crate::memory::tree::{MAX_FILES, changed};
use crate::memory::{INDEX, Id, Memory, MemoryPath, Tree, archive};
use crate::store::upkeep;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::time::Duration;

/// Each round has a winner, so this many machines can push at the same moment.
const ATTEMPTS: u64 = 40;
/// A race that leaves the tip where it was this often is no race, but a lock or a rule.
const STANDSTILLS: u32 = 4;

/// Where a session stands against the branch.
#[derive(Default)]
pub(super) struct Round {
    /// The commit that the snapshot descends from.
    base: Option<Id>,
    remote: Option<Id>,
    /// The snapshot's memory. Each attempt starts from it, whatever an earlier one journaled.
    local: Option<Memory>,
    plan: Option<Rc<Plan>>,
    is_journaled: bool,
    pushing: Option<Id>,
    standstills: u32,
    may_evict: Option<bool>,
}

impl Round {
    pub fn at(tip: Option<Id>) -> Round {
        Round {
            base: tip,
            remote: tip,
            ..Round::default()
        }
    }
}

pub fn run(mut open: Vec<&mut Session>, remote: Option<&dyn Transport>) {
    let Some(remote) = remote else {
        return open.into_iter().for_each(|session| session.finish(None));
    };
    let mut fetches = open.iter_mut().any(|session| !session.can_push_at_once());
    for attempt in 1..=ATTEMPTS {
        if fetches {
            open.retain_mut(|session| session.go_on(Session::save).is_some());
            let branches: Vec<_> = open
                .iter()
                .map(|session| (session.binding.branch.as_str(), session.fetched_ref()))
                .collect();
            if let Some(Err(error)) = (!open.is_empty()).then(|| remote.fetch(&branches)) {
                return open
                    .into_iter()
                    .for_each(|session| session.finish(Some(error.clone().into())));
            }
            step("after the fetch");
            open.retain_mut(|session| session.go_on(Session::adopt_fetched).is_some());
        }
        let mut pushes = Vec::new();
        open.retain_mut(|session| match session.prepare_push() {
            Ok(Some(push)) => {
                pushes.push(push);
                true
            }
            done => {
                session.finish(done.err());
                false
            }
        });
        let mut results = match (!open.is_empty()).then(|| remote.push(&pushes)) {
            None => return,
            Some(Ok(results)) => results.into_iter(),
            Some(Err(error)) => {
                return open
                    .into_iter()
                    .for_each(|session| session.finish(Some(error.clone().into())));
            }
        };
        step("after the push");
        open.retain_mut(|session| {
            results
                .next()
                .is_some_and(|result| session.must_retry(result, attempt == ATTEMPTS))
        });
        if open.is_empty() {
            return;
        }
        if fetches {
            pause(Duration::from_millis(
                RandomState::new().hash_one(attempt) % (40 * attempt.min(12)),
            ));
        }
        fetches = true;
    }
}

impl Session<'_> {
    pub(super) fn fetched_ref(&self) -> String {
        ref_name(&self.binding.key, "fetched")
    }

    /// Takes a step. If it fails, the session ends there, with only the snapshot kept.
    fn go_on<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let error = match step(self) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        if !matches!(error, Error::Damaged(_)) {
            let _ = self.deliver().and_then(|()| self.save());
        }
        self.report.error = Some(error);
        None
    }

    fn sends(&self) -> bool {
        self.binding.kind != BindingKind::Team
            && self.options.reach == Reach::SendAndReceive
            && self.is_writer()
    }

    /// With local changes the tip last seen is assumed, so that the usual sync costs one connection.
    fn can_push_at_once(&mut self) -> bool {
        let knows_tip = self.state.tip.is_some() && self.state.unconfirmed.is_empty();
        let would_ask = |plan: &Plan, session: &Session| {
            !plan.moved.is_empty()
                && session.options.approve_eviction.is_some()
                && !session.state.has_evicted
        };
        self.sends()
            && knows_tip
            && self.snapshot.is_some()
            && self
                .plan()
                .is_ok_and(|plan| plan.publish != plan.remote && !would_ask(&plan, self))
    }

    fn adopt_fetched(&mut self) -> Result<()> {
        let name = self.fetched_ref();
        let fetched = crate::git::peek_ref(&self.machine.store_path(), &name)
            .map_or_else(|| self.store()?.read_ref(&name), |tip| Ok(Some(tip)))?;
        if fetched.is_none()
            && self.binding.kind == BindingKind::Team
            && self.round.remote.is_none()
        {
            return Err(Error::refused(
                format!("the remote has no branch {}", self.binding.branch),
                "ask a team lead to run `git mem team init`",
            ));
        }
        if fetched == self.round.remote {
            self.round.standstills += 1;
            return Ok(());
        }
        self.snapshot()?;
        let store = self.store()?;
        let news = match (self.round.remote, fetched) {
            (Some(old), Some(new)) => store.commits_since(old, new)?,
            (None, _) if self.state.unconfirmed.is_empty() => Some(Vec::new()),
            (None, _) => Some(store.line_from(fetched).collect::<Result<_>>()?),
            (Some(_), None) => None,
        };
        let remote = self.memory_at(fetched)?;
        self.validate(&remote)?;
        match news {
            Some(commits) => {
                let landed = commits
                    .iter()
                    .find(|commit| self.state.unconfirmed.contains(&commit.id));
                self.round.base = landed.map(|commit| commit.id).or(self.round.base);
                for commit in commits.iter().rev().filter(|commit| {
                    self.binding.kind == BindingKind::Team && commit.parents.len() == 1
                }) {
                    let paths = store
                        .changes_in(commit)?
                        .into_iter()
                        .flat_map(Tree::into_keys);
                    self.report
                        .authors
                        .extend(paths.map(|path| (path.to_string(), commit.author.clone())));
                }
            }
            None if self.options.accept_rewrite => self.note_removals(&remote)?,
            None => {
                return Err(Error::Rewritten {
                    branch: self.binding.branch.clone(),
                    deleted: fetched.is_none(),
                });
            }
        }
        (self.round.remote, self.round.plan, self.round.standstills) = (fetched, None, 0);
        Ok(())
    }

    fn validate(&self, remote: &Memory) -> Result<()> {
        let (store, known) = (self.store()?, self.memory_at(self.round.remote)?);
        for (old, new) in [
            (&known.meta_with_policy(), &remote.meta_with_policy()),
            (&known.files, &remote.files),
        ] {
            changed(old, new).into_iter().try_for_each(|path| {
                new.get(path)
                    .map_or(Ok(()), |blob| store.check_size(path, blob))
            })?;
        }
        if let Some(path) = remote.files.keys().nth(MAX_FILES) {
            return Err(Error::TooManyFiles(path.to_string()));
        }
        remote.check_policy()?;
        let is_notes = || {
            remote.files.contains_key(INDEX)
                || remote
                    .whole()
                    .keys()
                    .all(|path| is_hidden(path) || is_markdown(path))
        };
        let is_other_kind = *remote != Memory::default()
            && remote.meta.contains_key(TEAM_PATH) != (self.binding.kind == BindingKind::Team);
        if is_other_kind
            || !remote.meta.contains_key(FORMAT_PATH)
                && (self.binding.remote_name.is_some() && !remote.files.is_empty() || !is_notes())
        {
            return Err(Error::ForeignBranch(self.binding.branch.clone()));
        }
        Ok(())
    }

    fn note_removals(&mut self, remote: &Memory) -> Result<()> {
        let base = self.memory_at(self.round.base)?;
        let archived = archive::records_not_in(&base.meta, &remote.meta)
            .into_iter()
            .map(|record| record.path);
        let removed = base
            .files
            .keys()
            .map(|path| path.to_string())
            .chain(archived)
            .filter(|path| !remote.files.contains_key(path.as_str()) && path != INDEX);
        self.state.removed_by_rewrite.extend(removed);
        Ok(())
    }

    pub(super) fn plan(&mut self) -> Result<Rc<Plan>> {
        if let Some(plan) = &self.round.plan {
            return Ok(Rc::clone(plan));
        }
        let local = self.round.local.clone().map_or_else(|| self.local(), Ok)?;
        let (store, remote) = (self.store()?, self.memory_at(self.round.remote)?);
        let base = match (self.round.base, self.round.remote) {
            (None, Some(tip)) => Memory::default().with_files(base::infer(
                &store,
                tip,
                &local.files,
                &remote.files,
                &remote.policy().index,
            )?),
            (base, tip) if base == tip => remote.clone(),
            (base, _) => self.memory_at(base)?,
        };
        if self.round.base.is_none() {
            let purged = remote.policy().purged.clone();
            self.state.removed_by_rewrite.extend(
                local
                    .files
                    .keys()
                    .filter(|path| purged.contains(&short_hash(path.as_str())))
                    .map(|path| path.to_string()),
            );
        }
        self.round.local = Some(local.clone());
        let (published, ever_deleted) = (
            remote.files.clone(),
            OnceCell::<BTreeSet<MemoryPath>>::new(),
        );
        let history = || {
            store
                .line_from(self.round.remote)
                .flatten()
                .flat_map(|commit| store.changes_in(&commit))
                .flat_map(|[old, _]| old.into_keys())
        };
        let rules = Rules {
            stamp: self.machine.stamp(),
            private: &self.private(),
            held_deletions: (!self.options.allow_deletes).then_some(&self.state.held_deletions),
            removed_by_rewrite: &self.state.removed_by_rewrite,
            was_deleted: &|path| {
                published.contains_key(path)
                    || ever_deleted
                        .get_or_init(|| history().collect())
                        .contains(path)
            },
            // Text must not move out to a file that the binding would not sync.
            may_evict: self.round.may_evict != Some(false) && self.binding.covers("notes.md"),
            starts_empty: matches!(
                self.binding.kind,
                BindingKind::Project | BindingKind::Folder
            ),
            root_commit: self
                .binding
                .root_commit
                .as_deref()
                .filter(|_| self.binding.branch.starts_with(PROJECT_BRANCHES)),
        };
        let plan = match self.binding.kind {
            BindingKind::Team => plan::team(base, local, remote, &rules.stamp)?,
            _ => plan::personal(base, local, remote, &rules)?,
        };
        store.verify_reads()?;
        self.round.is_journaled = false;
        Ok(Rc::clone(self.round.plan.insert(Rc::new(plan))))
    }

    /// Makes the plan's result the local state. It holds whether or not a push then lands, so from
    /// here on an interrupted sync is finished by the next one, with or without the remote.
    fn journal(&mut self) -> Result<Rc<Plan>> {
        let mut plan = self.plan()?;
        let is_first_eviction =
            !plan.moved.is_empty() && !self.state.has_evicted && self.round.may_evict.is_none();
        if let Some(approve) = self
            .options
            .approve_eviction
            .filter(|_| is_first_eviction && self.is_writer())
        {
            (self.round.may_evict, self.round.plan) = (Some(approve(&plan.moved)?), None);
            plan = self.plan()?;
        }
        if !std::mem::replace(&mut self.round.is_journaled, true) {
            let old = self.snapshot()?;
            let new = Snapshot {
                actual: old.actual,
                local: plan.local.clone(),
            };
            self.record(&new, &old.local, "Sync")?;
            if self
                .round
                .local
                .as_ref()
                .is_some_and(|local| local.files != plan.local.files)
            {
                self.note_change();
            }
            self.snapshot = Some(new);
            if self.state.tip != self.round.remote {
                self.state.unconfirmed.clear();
            }
            let held = |kind| {
                plan.held
                    .iter()
                    .filter(|held| held.kind == kind)
                    .map(|held| held.path.clone())
                    .collect()
            };
            (self.state.held_deletions, self.state.removed_by_rewrite) =
                (held(Hold::Deletion), held(Hold::RemovedByRewrite));
            (self.state.tip, self.state.team, self.state.settled) =
                (self.round.remote, plan.policy.team.clone(), None);
            self.state.has_evicted |= !plan.moved.is_empty();
        }
        Ok(plan)
    }

    fn commit_for(&self, plan: &Plan) -> Result<Id> {
        let text = message::published(
            &plan.outgoing(),
            &plan.merged_paths(),
            self.round.remote.is_none(),
            &self.binding,
            self.machine,
        );
        let tree = self
            .store()?
            .write_tree(&plan.publish.whole(), self.state.local)?;
        self.publishable_commit(tree, self.round.remote.as_slice(), &text, &self.signers())
    }

    fn prepare_push(&mut self) -> Result<Option<Push>> {
        if self.snapshot.is_none() || !self.sends() {
            return Ok(None);
        }
        let plan = self.journal()?;
        if plan.publish == plan.remote {
            return Ok(None);
        }
        let commit = self.commit_for(&plan)?;
        self.round.pushing = Some(commit);
        self.state.unconfirmed.push(commit);
        self.save()?;
        step("before the push");
        Ok(Some(Push {
            commit,
            branch: self.binding.branch.clone(),
            lease: self.round.remote,
        }))
    }

    fn must_retry(&mut self, result: Pushed, is_last_attempt: bool) -> bool {
        let commit = self.round.pushing.take();
        self.state
            .unconfirmed
            .retain(|pushed| Some(*pushed) != commit);
        match result {
            Pushed::Landed => {
                self.state.unconfirmed.clear();
                (self.state.tip, self.report.commit) = (commit, commit);
                // So that the next fetch has nothing to do.
                let _ = commit.map(|commit| self.store()?.set_ref(&self.fetched_ref(), commit));
                self.finish(None);
            }
            Pushed::Raced(_) if !is_last_attempt && self.round.standstills < STANDSTILLS => {
                return true;
            }
            Pushed::Raced(words) | Pushed::Rejected(words) => {
                self.finish(Some(RemoteError::Rejected(words).into()))
            }
        }
        false
    }

    /// Writes back and reports. The caps and the write-back do not wait for a remote that failed.
    fn finish(&mut self, error: Option<Error>) {
        let is_store_at_fault = || !upkeep::is_sound(&self.machine.store_path());
        let error = match error {
            Some(Error::Remote(cause)) if cause.may_be_caused_by_store() && is_store_at_fault() => {
                Some(Error::Damaged(cause.words().to_owned()))
            }
            error => error,
        };
        match error {
            Some(
                error @ (Error::Damaged(_)
                | Error::Cancelled
                | Error::StoreWrite(_)
                | Error::Io { .. }),
            ) => self.report.error = Some(error),
            error => {
                self.report.error = error;
                self.go_on(Session::conclude);
            }
        }
        self.options
            .progress
            .into_iter()
            .for_each(|progress| progress());
    }

    fn conclude(&mut self) -> Result<()> {
        if let Some(settled) = self
            .state
            .settled
            .as_mut()
            .filter(|_| self.snapshot.is_none())
        {
            (self.report.held, self.report.disagreements) =
                (settled.held.clone(), settled.disagreements);
            settled.times = self.listing.times;
            return self.save();
        }
        let plan = self.journal()?;
        if self.binding.remote.is_none() && self.is_writer() && plan.publish != plan.remote {
            self.state.tip = Some(self.commit_for(&plan)?);
            self.report.commit = self.state.tip;
        }
        let would_send = self.options.dry_run && !plan.is_team && self.report.error.is_none();
        self.report
            .describe(&plan, self.report.commit.is_some() || would_send);
        self.report
            .held
            .extend(self.listing.skipped.iter().cloned());
        self.report
            .received
            .retain(|change| !self.listing.is_skipped(&change.path));
        step("before the write-back");
        self.deliver()?;
        let is_sent = self.report.commit.is_some() || plan.publish == plan.remote;
        let is_quiet = self.snapshot.as_ref().is_some_and(|now| {
            now.local == plan.local && changed(&now.actual.files, &now.local.files).is_empty()
        });
        if is_sent && is_quiet && self.round.may_evict != Some(false) {
            let (content, times) = (self.listing.content_hash(&self.binding), self.listing.times);
            self.state.settled = Some(Settled {
                content,
                times,
                held: self.report.held.clone(),
                disagreements: self.report.disagreements,
            });
        }
        self.save()
    }
}
