//! A sync that asks nothing and prints nothing, and the memories that it is about.

use super::{notice_text, notices};
use crate::agent::consolidation;
use crate::config::{Binding, Config, Machine};
use crate::global;
use crate::setup::find;
use crate::sync::{self, Options, Reach, Report, Retry};
use std::path::Path;

/// Whether the team memories and the global memory of each project are synced too.
#[derive(Clone, Copy)]
pub enum Layers {
    Included,
    LeftOut,
}

/// The bindings that a conversation in `cwd` can write to, as far as the config's paths show.
pub fn bindings_at(machine: &Machine, config: &Config, cwd: &Path) -> Vec<Binding> {
    let mut bindings = find::by_path(machine, config, cwd);
    if !bindings.is_empty() {
        bindings.extend(user_bindings(machine, config, cwd));
    }
    bindings
}

/// The user's own memories, which go along with any project. In the folder that they are bound
/// to, they are found by path already, so none is given.
pub fn user_bindings(machine: &Machine, config: &Config, cwd: &Path) -> Vec<Binding> {
    let mut bindings = find::of_user(machine, config);
    bindings.retain(|binding| binding.root != cwd);
    bindings
}

/// Stands in for the list of a remote's branches, where no connection is made to get it.
pub fn no_known_branches(_address: &str) -> Vec<String> {
    Vec::new()
}

/// Syncs without a prompt, and keeps notices of what the person should hear of.
pub fn run(
    machine: &Machine,
    bindings: &[Binding],
    reach: Reach,
    layers: Layers,
    retry: Retry,
) -> Vec<Report> {
    let options = Options {
        reach,
        unattended: true,
        patience: consolidation::LONGEST_RUN,
        retry,
        ..Options::default()
    };
    let reports = match layers {
        Layers::Included => global::sync_all(machine, bindings, options),
        Layers::LeftOut => sync::sync(machine, bindings, options),
    };
    for report in &reports {
        if let Some(error) = &report.error {
            tracing::error!(memory = %report.project, "{}", error.for_log());
        }
    }
    for binding in bindings.iter().filter(|binding| !binding.is_global()) {
        keep_notices(machine, binding, &reports);
    }
    for report in reports.iter().filter(|report| report.layer.is_global()) {
        notices::add(machine, &report.key, &notice_text::events(report));
    }
    reports
}

/// Keeps what `reports` say of one binding and of its teams.
fn keep_notices(machine: &Machine, binding: &Binding, reports: &[Report]) {
    let mut events = Vec::new();
    for report in reports {
        let is_of_its_team = report.team && report.dir.parent() == Some(&binding.dir);
        if report.dir == binding.dir || is_of_its_team {
            events.extend(notice_text::events(report));
        }
    }
    notices::add(machine, &binding.key, &events);
}

/// Whether a sync sent or received anything, and so added to the store.
pub fn has_exchanged(report: &Report) -> bool {
    report.commit.is_some() || !report.received.is_empty()
}

/// The memories whose archives a prompt is matched against: the main one, and its global one.
pub(super) fn recalled_from(config: &Config, bindings: &[Binding]) -> Vec<Binding> {
    let Some(main) = bindings.first() else {
        return Vec::new();
    };
    let mut memories = vec![main.clone()];
    memories.extend(config.global_in(main));
    memories
}
