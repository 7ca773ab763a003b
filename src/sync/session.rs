//! One binding for the length of one sync, with its lock held.

use super::directory::Listing;
use super::outcome::Outcome;
use super::plan::Plan;
use super::snapshot::Snapshot;
use super::state::{State, ref_name};
use super::{Options, Reach, Report, message, step, writeback};
use crate::agent::consolidation;
use crate::config::{Binding, BindingKind, Machine};
use crate::disk::Lock;
use crate::error::{Error, RemoteError, Result};
use crate::git::{GitRemote, Project, Settings, url};
use crate::memory::text::short_hash;
use crate::memory::{Id, Memory};
use crate::store::{Signers, Store, upkeep};
use std::cell::OnceCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub struct Session<'a> {
    pub machine: &'a Machine,
    pub binding: Binding,
    pub settings: Settings,
    pub state: State,
    pub(super) options: Options<'a>,
    /// `None` in a session that only looks.
    lock: Option<Lock>,
    saved: State,
    store: OnceCell<Rc<Store>>,
    pub(super) listing: Listing,
    /// `None` while the directory is settled, and the store not even open.
    pub(super) snapshot: Option<Snapshot>,
    /// The local commit before this session changed anything.
    pub(super) before: Option<Id>,
    pub(super) round: super::exchange::Round,
    pub(super) report: Report,
}

impl<'a> Session<'a> {
    /// Waits its turn, then reads the directory.
    pub(super) fn open(
        machine: &'a Machine,
        binding: &Binding,
        options: Options<'a>,
    ) -> Result<Session<'a>> {
        let lock = Lock::exclusive(&machine.lock_path(&binding.key))?;
        let started = Instant::now();
        while let Some(process) = consolidation::running_in(&binding.dir) {
            if started.elapsed() > options.patience {
                return Err(Error::Consolidating(process));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        let session = Session::with_lock(machine, binding, options, lock)?;
        session.require_same_project().map(|()| session)
    }

    pub(super) fn with_lock(
        machine: &'a Machine,
        binding: &Binding,
        options: Options<'a>,
        lock: Lock,
    ) -> Result<Session<'a>> {
        upkeep::remove_stale_locks(
            &machine.store_path().join(ref_name(&binding.key, "")),
            8,
            &lock,
        );
        let mut session = Session::start(machine, binding, options, Some(lock))?;
        let is_settled = session
            .state
            .settled
            .as_ref()
            .is_some_and(|settled| settled.content == session.listing.content_hash(binding));
        let is_untouched = session.state.swaps.iter().all(writeback::is_untouched);
        if !is_settled || !is_untouched || options.allow_deletes {
            session.state.settled = None;
            session.snapshot()?;
        }
        session
            .state
            .swaps
            .retain(|swap| !writeback::is_past(swap, machine.time));
        Ok(session)
    }

    /// A session that changes nothing, and so waits for no one.
    pub fn look(machine: &'a Machine, binding: &Binding) -> Result<Session<'a>> {
        Store::create(&machine.store_path())?;
        let mut session = Session::start(
            machine,
            binding,
            Options {
                dry_run: true,
                reach: Reach::Local,
                ..Options::default()
            },
            None,
        )?;
        session.snapshot()?;
        Ok(session)
    }

    fn start(
        machine: &'a Machine,
        binding: &Binding,
        options: Options<'a>,
        lock: Option<Lock>,
    ) -> Result<Session<'a>> {
        let saved = State::load(machine, &binding.key)?;
        let (settings, listing) = read_together(binding)?;
        let source = binding
            .remote
            .as_ref()
            .map(|address| short_hash(format!("{} {}", url::normalise(address), binding.branch)));
        let mut state = State {
            source: source.unwrap_or_default(),
            ..saved.clone()
        };
        if state.source != saved.source {
            state.forget_branch();
        }
        step("after reading");
        let (report, round) = (Report::new(binding), super::exchange::Round::at(state.tip));
        let (binding, store) = (binding.clone(), OnceCell::new());
        Ok(Session {
            machine,
            binding,
            settings,
            before: state.local,
            state,
            options,
            lock,
            saved,
            store,
            listing,
            snapshot: None,
            round,
            report,
        })
    }

    /// The client names memory after a path, and a path can be reused for someone else's project.
    fn require_same_project(&self) -> Result<()> {
        let project = Project {
            root: self.binding.root.clone(),
            settings: self.settings.clone(),
        };
        let is_sent = self.binding.kind == BindingKind::Project
            && self.binding.remote.is_some()
            && self.options.reach != Reach::Local;
        let Some((old, new)) = self
            .binding
            .origin
            .as_ref()
            .zip(project.origin())
            .filter(|(old, new)| is_sent && *old != new)
        else {
            return Ok(());
        };
        let owner = |origin: &str| origin.rsplit_once('/').map(|(owner, _)| owner.to_owned());
        let root = project.root_commit();
        if root == self.binding.root_commit && (root.is_some() || owner(old) == owner(&new)) {
            return Ok(());
        }
        let next = "if it is the same project, run `git mem init`; if not, run `git mem unlink` and clear its memory directory";
        Err(Error::refused(
            format!("this memory was set up for {old}, but the folder now holds {new}"),
            next,
        ))
    }

    pub fn store(&self) -> Result<Rc<Store>> {
        if let Some(store) = self.store.get() {
            return Ok(Rc::clone(store));
        }
        let store = Rc::new(Store::open(&self.machine.store_path())?);
        Ok(Rc::clone(self.store.get_or_init(|| store)))
    }

    pub(super) fn snapshot(&mut self) -> Result<Snapshot> {
        if self.snapshot.is_none() {
            self.snapshot = Some(self.take_snapshot()?);
            self.before = self.state.local;
        }
        Ok(self.snapshot.clone().unwrap_or_default())
    }

    /// The memory as it is on this machine, unsent changes included.
    pub fn local(&mut self) -> Result<Memory> {
        Ok(self.snapshot()?.local)
    }

    /// The memory in a commit or a tree. With none, an empty one.
    pub fn memory_at(&self, object: Option<Id>) -> Result<Memory> {
        let Some(object) = object else {
            return Ok(Memory::default());
        };
        Ok(Memory::from_past_tree(
            self.store()?.read_tree(object)?,
            |path| self.binding.covers(path),
        ))
    }

    pub fn private(&self) -> globset::GlobSet {
        self.binding.private_patterns().unwrap_or_default()
    }

    pub fn signers(&self) -> Signers {
        message::signers(&self.settings, self.machine)
    }

    pub fn git_remote(&self) -> Option<GitRemote> {
        let address = self.binding.url(&self.settings)?;
        Some(GitRemote::new(
            &self.machine.store_path(),
            &address,
            &self.settings,
            self.options.unattended,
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
        let store = self.store()?;
        if !self.settings.signs_commits() || self.binding.remote.is_none() {
            return store.commit(tree, parents, message, signers);
        }
        let objects: Vec<String> = parents
            .iter()
            .map(|parent| format!("-p{parent}"))
            .chain([tree.to_string()])
            .collect();
        let name = crate::git::settings::commit_signed(
            store.path(),
            &self.settings,
            [&signers.author, &signers.committer],
            &objects,
            message,
        )?;
        let commit = Id::try_from(name).map_err(|error| Error::StoreWrite(error.to_string()))?;
        store.note_written(commit);
        Ok(commit)
    }

    /// Changes the memory as one commit of the local history. The directory follows at write-back.
    pub fn edit<T>(
        &mut self,
        name: &str,
        change: impl FnOnce(&mut Memory, &Session) -> Result<T>,
    ) -> Result<T> {
        let mut snapshot = self.snapshot()?;
        let previous = snapshot.local.clone();
        let result = change(&mut snapshot.local, self)?;
        snapshot.local.check_policy()?;
        self.record(&snapshot, &previous, name)?;
        if snapshot.local.files != previous.files {
            self.note_change();
        }
        self.snapshot = Some(snapshot);
        Ok(result)
    }

    pub(super) fn note_change(&mut self) {
        self.state.last_change = self
            .state
            .local
            .map(|after| [self.before.unwrap_or(after), after]);
    }

    /// The files that may leave this machine.
    pub fn publishable(&mut self) -> Result<Memory> {
        let plan = self.plan()?;
        Ok(if plan.is_team {
            plan.merged.clone()
        } else {
            plan.publish.clone()
        })
    }

    /// What a sync would do if the branch were as it was last seen.
    pub fn preview(&mut self) -> Result<Report> {
        let plan: Rc<Plan> = self.plan()?;
        let mut report = Report::new(&self.binding);
        report.describe(&plan, false);
        report.held.extend(self.listing.skipped.iter().cloned());
        report.refilled = self.report.refilled;
        self.store()?.verify_reads().map(|()| report)
    }

    pub(super) fn is_writer(&self) -> bool {
        self.lock.is_some() && !self.options.dry_run
    }

    /// Puts objects, refs and state on the disk, in that order.
    pub(super) fn save(&mut self) -> Result<()> {
        let Some(lock) = self
            .lock
            .as_ref()
            .filter(|_| self.is_writer() && self.state != self.saved)
        else {
            return Ok(());
        };
        if let Some(store) = self.store.get() {
            store.flush()?;
            step("before the refs");
            for (name, target) in [("local", self.state.local), ("branch", self.state.tip)] {
                target.map_or(Ok(()), |target| {
                    store.set_ref(&ref_name(&self.binding.key, name), target)
                })?;
            }
            store.flush()?;
        }
        step("before the state");
        self.state.save(self.machine, &self.binding.key, lock)?;
        step("after the state");
        if self.saved.swaps != self.state.swaps {
            writeback::tidy_staging(self.machine, &self.binding, &self.state.swaps);
        }
        self.saved = self.state.clone();
        Ok(())
    }

    pub(super) fn into_report(self) -> Report {
        if self.is_writer() && (self.options.reach != Reach::Local || self.binding.remote.is_none())
        {
            let error = self.report.error.as_ref();
            let synced = if error.is_some() {
                Outcome::load(self.machine, &self.binding.key).synced
            } else {
                Some(self.machine.time.as_second())
            };
            let login_refused = matches!(error, Some(Error::Remote(RemoteError::Login(_))));
            Outcome {
                synced,
                failure: error.map(Error::to_string),
                login_refused,
            }
            .save(self.machine, &self.binding.key);
        }
        self.report
    }
}

/// Git reads the project's settings while we read the directory.
fn read_together(binding: &Binding) -> Result<(Settings, Listing)> {
    #[cfg(test)]
    if super::simulation::faults::starts_no_process() {
        return Ok((Settings::default(), Listing::read(binding)?));
    }
    let settings = Settings::start_reading(&binding.root)?;
    let listing = Listing::read(binding);
    Ok((settings()?, listing?))
}
