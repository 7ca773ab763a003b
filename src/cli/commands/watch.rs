use crate::cli::{Context, render};
use crate::config::{Binding, Config, Machine};
use crate::error::{Exit, Result};
use crate::sync::{Reach, directory};
use crate::unattended;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const LONGEST_BACKOFF: Duration = Duration::from_secs(30 * 60);

/// Keep syncing, for agents that have no hooks
///
/// It syncs once changes have settled, and at an interval. While the remote fails it waits longer each time.
/// Ctrl-C or SIGTERM sends what is left, and stops it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git mem watch --all --interval 600")]
pub struct Watch {
    /// Watch every memory on this machine
    #[arg(long)]
    all: bool,
    /// Seconds between syncs when nothing changes here
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    interval: u32,
    /// Seconds without a write before changes are sent
    #[arg(long, value_name = "SECONDS", default_value_t = 2)]
    settle: u32,
}

/// File times are polled, since change events do not cross container mounts and end when the folder is replaced.
fn times(bindings: &[Binding]) -> Vec<Option<u64>> {
    bindings
        .iter()
        .map(|binding| directory::times_hash(binding).ok())
        .collect()
}

impl Watch {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let keys: Vec<String> = if self.all {
            Vec::new()
        } else {
            vec![cx.binding_or_local()?.key]
        };
        let (stop, stopped) = mpsc::channel();
        let _ = ctrlc::set_handler(move || _ = stop.send(()));
        let [interval, settle] =
            [self.interval, self.settle].map(|seconds| Duration::from_secs(seconds.into()));
        let (mut backoff, mut is_stopping) = (Duration::ZERO, false);
        loop {
            let machine = Machine {
                time: jiff::Timestamp::now(),
                ..cx.machine.clone()
            };
            let mut bindings = Config::load(&machine)?.bindings;
            bindings.retain(|binding| self.all || keys.contains(&binding.key));
            let mut reports =
                unattended::sync_quietly(&machine, &bindings, Reach::SendAndReceive, true);
            let has_failed = reports.iter().any(|report| report.error.is_some());
            backoff = if has_failed {
                (backoff * 2).clamp(settle.max(Duration::from_secs(1)), LONGEST_BACKOFF)
            } else {
                Duration::ZERO
            };
            reports.retain(|report| {
                report.commit.is_some()
                    || !report.received.is_empty()
                    || report.exit() != Exit::Done
            });
            if !reports.is_empty() {
                render::reports(&cx.out, &reports, false);
                cx.pack_if_needed()
                    .map(|mut packing| std::thread::spawn(move || packing.wait()));
            }
            let has_changes = || {
                bindings
                    .iter()
                    .any(|binding| crate::sync::may_have_changes(&machine, binding))
            };
            let (synced, mut seen) = (Instant::now(), times(&bindings));
            let mut written = (!has_failed && has_changes()).then(Instant::now);
            let is_due = |written: Option<Instant>| match has_failed {
                true => synced.elapsed() >= backoff,
                false => {
                    synced.elapsed() >= interval
                        || written.is_some_and(|written| written.elapsed() >= settle)
                }
            };
            if is_stopping {
                return Ok(Exit::Done);
            }
            loop {
                is_stopping = stopped
                    .recv_timeout(
                        (settle / 2).clamp(Duration::from_millis(200), Duration::from_secs(1)),
                    )
                    .is_ok();
                let now = times(&bindings);
                if now != seen {
                    (seen, written) = (now, Some(Instant::now()));
                }
                if is_stopping && !has_changes() {
                    return Ok(Exit::Done);
                } else if is_stopping || is_due(written) {
                    break;
                }
            }
        }
    }
}
