//! A sync: observe the directory, plan against the branch, publish, and write back.

mod base;
pub mod directory;
mod exchange;
mod holds;
pub mod message;
pub mod outcome;
mod plan;
mod rebuild;
mod report;
pub mod rewrite;
mod session;
#[cfg(test)]
mod simulation;
mod snapshot;
pub mod state;
mod withhold;
mod writeback;

pub use holds::{Held, Hold};
pub use report::Report;
pub use session::Session;
pub use writeback::discard_staged;

use crate::caps::Moved;
use crate::config::{Binding, Machine};
use crate::disk::Lock;
use crate::error::{Error, Result};
use crate::git::{GitRemote, Transport};
use crate::memory::Memory;
use crate::store::{Store, upkeep};
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reach {
    #[default]
    SendAndReceive,
    Receive,
    /// No connection is made. With no remote, that is still a whole sync.
    Local,
}

pub type Approval<'a> = &'a dyn Fn(&[Moved]) -> Result<bool>;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub reach: Reach,
    pub dry_run: bool,
    pub allow_deletes: bool,
    pub accept_rewrite: bool,
    /// No one can answer a prompt, so git may not ask.
    pub unattended: bool,
    /// Leaves alone each remote that refused the last login, since repeated bad logins can lock an account.
    pub spares_refused_logins: bool,
    /// How long to wait for the client's consolidation.
    pub patience: Duration,
    /// Asked before the first eviction ever made here.
    pub approve_eviction: Option<Approval<'a>>,
    /// Called as each binding is read, and as each is done.
    pub progress: Option<&'a dyn Fn()>,
}

/// A point at which the simulation may crash a sync, or write to its directory.
fn step(_name: &'static str) {
    #[cfg(test)]
    simulation::faults::step(_name);
}

/// Waits for a writer. The simulation has none that time would help.
fn pause(time: Duration) {
    if !cfg!(test) {
        std::thread::sleep(time);
    }
}

/// Takes the lock that every writer of the store shares, and makes the store if there is none.
pub fn enter_store(machine: &Machine) -> Result<Lock> {
    let (lock_path, store) = (machine.lock_path("store"), machine.store_path());
    if let Some(alone) = Lock::if_free(&lock_path)? {
        upkeep::remove_stale_locks(&store, 1, &alone);
    }
    let lock = Lock::shared(&lock_path)?;
    Store::create(&store).map(|()| lock)
}

/// Syncs each binding. Those on one remote share its connections, and one that fails does not stop the rest.
pub fn sync(machine: &Machine, bindings: &[Binding], options: Options) -> Vec<Report> {
    sync_with(machine, bindings, options, &|_| Ok(()))
}

/// As `sync`, with a step between the snapshot and the plan.
pub fn sync_with(
    machine: &Machine,
    bindings: &[Binding],
    options: Options,
    before_plan: &dyn Fn(&mut Session) -> Result<()>,
) -> Vec<Report> {
    let mut reports = run(machine, bindings, options, before_plan);
    let damaged: Vec<usize> = (0..reports.len())
        .filter(|at| matches!(reports[*at].error, Some(Error::Damaged(_))))
        .collect();
    if !damaged.is_empty() && !options.dry_run {
        match rebuild::set_aside_if_damaged(machine, bindings) {
            Ok(aside) => {
                let again: Vec<Binding> = damaged.iter().map(|at| bindings[*at].clone()).collect();
                for (at, report) in
                    damaged
                        .into_iter()
                        .zip(run(machine, &again, options, before_plan))
                {
                    reports[at] = Report {
                        damaged_store: aside.clone(),
                        ..report
                    };
                }
            }
            Err(error) => reports[damaged[0]].error = Some(error),
        }
    }
    reports
}

fn run(
    machine: &Machine,
    bindings: &[Binding],
    options: Options,
    before_plan: &dyn Fn(&mut Session) -> Result<()>,
) -> Vec<Report> {
    let store_lock = enter_store(machine);
    // Locks are taken in one order everywhere, so that two runs cannot wait for each other.
    let mut order: Vec<usize> = (0..bindings.len()).collect();
    order.sort_by_key(|at| &bindings[*at].key);
    let open = |at: usize| {
        store_lock
            .as_ref()
            .map_err(|error| Error::StoreWrite(error.to_string()))?;
        let is_spared = options.spares_refused_logins
            && outcome::Outcome::load(machine, &bindings[at].key).login_refused;
        let mut session = Session::open(
            machine,
            &bindings[at],
            if is_spared {
                Options {
                    reach: Reach::Local,
                    ..options
                }
            } else {
                options
            },
        )?;
        before_plan(&mut session).map(|()| session)
    };
    let tick = |_: &_| options.progress.into_iter().for_each(|progress| progress());
    let mut opened: Vec<(usize, Result<Session>)> = order
        .into_iter()
        .map(|at| (at, open(at)))
        .inspect(tick)
        .collect();

    let mut groups: Vec<(Option<GitRemote>, Vec<&mut Session>)> = Vec::new();
    for session in opened
        .iter_mut()
        .filter_map(|(_, session)| session.as_mut().ok())
    {
        let remote = session
            .git_remote()
            .filter(|_| session.options.reach != Reach::Local);
        match groups.iter_mut().find(|(known, _)| *known == remote) {
            Some((_, group)) => group.push(session),
            None => groups.push((remote, vec![session])),
        }
    }
    for (remote, group) in groups {
        exchange::run(
            group,
            remote.as_ref().map(|remote| remote as &dyn Transport),
        );
    }
    opened.sort_by_key(|(at, _)| *at);
    let report = |(at, session): (usize, Result<Session>)| {
        session.map_or_else(
            |error| Report::failed(&bindings[at], error),
            Session::into_report,
        )
    };
    opened.into_iter().map(report).collect()
}

/// Changes a memory on this machine, with the same care as a sync. The next sync sends the change.
pub fn edit<T>(
    machine: &Machine,
    binding: &Binding,
    name: &str,
    change: impl Fn(&mut Memory, &Session) -> Result<T>,
) -> Result<(T, Report)> {
    let result = std::cell::RefCell::new(None);
    let apply = |session: &mut Session| {
        session
            .edit(name, &change)
            .map(|value| drop(result.replace(Some(value))))
    };
    let options = Options {
        reach: Reach::Local,
        patience: Duration::from_secs(30),
        ..Options::default()
    };
    let mut report = sync_with(machine, std::slice::from_ref(binding), options, &apply).remove(0);
    match (report.error.take(), result.take()) {
        (None, Some(value)) => Ok((value, report)),
        (error, _) => Err(error.unwrap_or(Error::Cancelled)),
    }
}

/// Commits what the directory holds to the local history, and does nothing else. It waits for no sync.
pub fn snapshot(machine: &Machine, binding: &Binding) -> Result<()> {
    let _store_lock = enter_store(machine)?;
    match Lock::if_free(&machine.lock_path(&binding.key))? {
        Some(lock) => Session::with_lock(machine, binding, Options::default(), lock)?.save(),
        None => snapshot::record_aside(machine, binding),
    }
}

/// Whether a sync may have something to send. It trusts file times, and reads no memory file.
pub fn may_have_changes(machine: &Machine, binding: &Binding) -> bool {
    let is_settled = |state: state::State| {
        let has_same_times = state.settled.is_some_and(|settled| {
            directory::times(binding).is_ok_and(|times| times == settled.times)
        });
        has_same_times && state.swaps.iter().all(writeback::is_untouched)
    };
    !state::State::load(machine, &binding.key).is_ok_and(is_settled)
}

/// Changes the state of a binding outside a sync.
pub fn update_state(
    machine: &Machine,
    key: &str,
    change: impl FnOnce(&mut state::State, &Store) -> Result<()>,
) -> Result<()> {
    let (_store_lock, lock) = (
        enter_store(machine)?,
        Lock::exclusive(&machine.lock_path(key))?,
    );
    let (mut state, store) = (
        state::State::load(machine, key)?,
        Store::open(&machine.store_path())?,
    );
    state.settled = None;
    change(&mut state, &store)?;
    store.flush()?;
    state.save(machine, key, &lock)
}
