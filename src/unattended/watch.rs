//! Decides when `git mem watch` syncs.
//!
//! It polls the times of the files. Change events do not cross container mounts, and they end when
//! the folder is replaced.

use super::quiet_sync::{self, Teams};
use super::spawn;
use crate::config::{Binding, Config, Machine};
use crate::error::{Exit, Result};
use crate::sync::{self, Reach, Report, directory};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use tracing::debug;

const SHORTEST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30 * 60);
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// What to watch, and how often to sync it.
pub struct Watcher {
    /// The key of the one memory to watch. With none, all on this machine are watched.
    pub only_key: Option<String>,
    /// The time between syncs when nothing changes here.
    pub interval: Duration,
    /// The time without a write after which changes are sent.
    pub settle: Duration,
    /// A message here ends the watch, after a last sync if there are changes.
    pub stop: Receiver<()>,
}

/// What ends the wait between two syncs.
#[derive(Clone, Copy, Debug, PartialEq)]
enum WakeReason {
    IntervalPassed,
    WritesSettled,
    BackoffPassed,
    Stopped,
}

impl Watcher {
    /// Syncs again and again, until it is stopped. `show` gets the reports that have any news.
    pub fn run(&self, machine: &Machine, show: &dyn Fn(&[Report])) -> Result<()> {
        let mut machine = machine.clone();
        let mut backoff = None;
        let mut is_last_sync = false;
        loop {
            machine.time = jiff::Timestamp::now();
            let bindings = self.bindings(&machine)?;
            let reports =
                quiet_sync::run(&machine, &bindings, Reach::SendAndReceive, Teams::Included);
            backoff = self.next_backoff(backoff, &reports);
            follow_up(&machine, reports, show);
            if is_last_sync {
                return Ok(());
            }

            let reason = self.wait(&machine, &bindings, backoff);
            debug!(?reason, "the wait is over");
            if reason == WakeReason::Stopped {
                if !has_changes(&machine, &bindings) {
                    return Ok(());
                }
                is_last_sync = true;
            }
        }
    }

    /// The config is read for each sync, since memories can be bound and unlinked meanwhile.
    fn bindings(&self, machine: &Machine) -> Result<Vec<Binding>> {
        let mut bindings = Config::load(machine)?.bindings;
        if let Some(key) = &self.only_key {
            bindings.retain(|binding| binding.key == *key);
        }
        if bindings.is_empty() {
            debug!("no sync: no binding to watch");
        }
        Ok(bindings)
    }

    /// How long to wait after a sync that failed, which doubles with each failure in a row.
    /// `None` if it did not fail.
    fn next_backoff(&self, last: Option<Duration>, reports: &[Report]) -> Option<Duration> {
        if reports.iter().all(|report| report.error.is_none()) {
            return None;
        }
        let shortest = self.settle.max(SHORTEST_BACKOFF);
        let doubled = last.unwrap_or(Duration::ZERO) * 2;
        let backoff = doubled.max(shortest).min(LONGEST_BACKOFF);
        debug!(
            ?backoff,
            "the sync failed, so no other is tried for a while"
        );
        Some(backoff)
    }

    /// Waits until the next sync is due. During a backoff, nothing but a stop brings it forward.
    fn wait(
        &self,
        machine: &Machine,
        bindings: &[Binding],
        backoff: Option<Duration>,
    ) -> WakeReason {
        let poll_interval = (self.settle / 2).clamp(SHORTEST_POLL_INTERVAL, LONGEST_POLL_INTERVAL);
        let last_sync = Instant::now();
        let mut seen_times = file_times(bindings);
        let mut last_write = None;
        // Something may have been written during the sync.
        if backoff.is_none() && has_changes(machine, bindings) {
            last_write = Some(Instant::now());
        }
        loop {
            if self.stop.recv_timeout(poll_interval).is_ok() {
                return WakeReason::Stopped;
            }
            if let Some(backoff) = backoff {
                if last_sync.elapsed() >= backoff {
                    return WakeReason::BackoffPassed;
                }
                continue;
            }
            let times = file_times(bindings);
            if times != seen_times {
                seen_times = times;
                last_write = Some(Instant::now());
            }
            if last_sync.elapsed() >= self.interval {
                return WakeReason::IntervalPassed;
            }
            if last_write.is_some_and(|time| time.elapsed() >= self.settle) {
                return WakeReason::WritesSettled;
            }
        }
    }
}

/// If a sync has any news, shows it and looks after the store.
fn follow_up(machine: &Machine, mut reports: Vec<Report>, show: &dyn Fn(&[Report])) {
    reports.retain(|report| quiet_sync::has_exchanged(report) || report.exit() != Exit::Done);
    if reports.is_empty() {
        return;
    }
    show(&reports);
    if let Some(mut packing) = spawn::pack_if_needed(machine) {
        // A child that no one waits for stays in the process table for as long as we run.
        std::thread::spawn(move || packing.wait());
    }
}

fn has_changes(machine: &Machine, bindings: &[Binding]) -> bool {
    bindings
        .iter()
        .any(|binding| sync::may_have_changes(machine, binding))
}

/// A hash of the file times in each directory, or `None` for one that cannot be read. That is not
/// logged at each poll: it differs from the hash before, so a sync runs and reports the error.
fn file_times(bindings: &[Binding]) -> Vec<Option<u64>> {
    bindings
        .iter()
        .map(|binding| directory::times_hash(binding).ok())
        .collect()
}
