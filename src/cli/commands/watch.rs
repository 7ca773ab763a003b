//! `git mem watch`.

use crate::cli::{Context, render};
use crate::error::{Exit, Result};
use crate::unattended::watch::Watcher;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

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

impl Watch {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let only_key = if self.all {
            None
        } else {
            Some(cx.binding_or_local()?.key)
        };
        // One sender stays here, since a receiver that has none does not wait.
        let (stop_sender, stop) = mpsc::channel();
        send_on_signal(stop_sender.clone());
        let watcher = Watcher {
            only_key,
            interval: Duration::from_secs(self.interval.into()),
            settle: Duration::from_secs(self.settle.into()),
            stop,
        };
        watcher.run(&cx.machine, &|reports| {
            render::reports(&cx.out, reports, false);
        })?;
        Ok(Exit::Done)
    }
}

/// Sends a message at each Ctrl-C or SIGTERM.
fn send_on_signal(sender: Sender<()>) {
    let installed = ctrlc::set_handler(move || {
        // This fails only if the watch has ended already.
        let _ = sender.send(());
    });
    if let Err(error) = installed {
        // Watching works all the same.
        tracing::warn!(%error, "a signal will end the watch without a last sync");
    }
}
