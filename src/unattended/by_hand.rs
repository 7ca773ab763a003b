//! A sync that a person asks for. It does the binding that the hooks would do, and clears their
//! failure to do it.

use super::quiet_sync::{has_exchanged, no_known_branches, user_bindings};
use super::spawn;
use crate::config::{Binding, Config, Machine};
use crate::error::Result;
use crate::setup::{self, defaults, doubts, extras, find, guests};
use crate::sync::{Options, Report};
use crate::{global, stalls};
use std::path::Path;

/// What `git mem sync` was asked to do.
pub struct SyncRequest<'a> {
    pub cwd: &'a Path,
    /// `--dir`.
    pub dir: Option<&'a Path>,
    /// `--all`.
    pub all: bool,
    pub options: Options<'a>,
    /// Called if the project had no binding, and gets one with no remote.
    pub on_local_start: &'a dyn Fn(&Binding),
}

/// The memories to sync. Those that have no binding yet get one, except in a dry run.
pub fn choose_bindings(
    machine: &Machine,
    config: &Config,
    request: &SyncRequest,
) -> Result<Vec<Binding>> {
    let mut bindings = if request.all {
        setup::follow_all(machine)?.bindings
    } else if let Some(dir) = request.dir {
        vec![config.binding_of_dir(dir)?]
    } else {
        project_bindings(machine, config, request)?
    };
    if !request.options.dry_run {
        stalls::folder::forget(machine, request.cwd);
    }
    if request.dir.is_some() || config.defaults.is_empty() {
        return Ok(bindings);
    }

    // A binding may have followed a move.
    let config = &Config::load(machine)?;
    // A flag that overrides a guard holds for the project alone.
    if !request.all && !request.options.overrides_guard() {
        bindings.extend(user_bindings(machine, config, request.cwd));
    }
    if !request.options.dry_run {
        let new_extras = extras::bind_extras(machine, config, &bindings, &no_known_branches)?;
        bindings.extend(new_extras);
    }
    Ok(bindings)
}

/// The bindings of the project in the current folder, with a main one made if it has none.
fn project_bindings(
    machine: &Machine,
    config: &Config,
    request: &SyncRequest,
) -> Result<Vec<Binding>> {
    let mut bindings = find::bindings(machine, config, request.cwd)?;
    if bindings.iter().any(Binding::is_main) {
        // The sync adds it, unless a flag is meant for the project alone.
        bindings.retain(|binding| !binding.is_global());
        return Ok(bindings);
    }
    let first = if !request.options.dry_run {
        bind_project(machine, &Config::load(machine)?, request)?
    } else if let Some(first) = bindings.first() {
        first.clone()
    } else {
        setup::propose_local(machine, config, request.cwd)?
    };
    bindings.insert(0, first);
    Ok(bindings)
}

/// Binds the project to a default remote that takes it, or else to none.
fn bind_project(machine: &Machine, config: &Config, request: &SyncRequest) -> Result<Binding> {
    doubts::hold_twin(machine, config, request.cwd)?;
    doubts::require_new(machine, config, request.cwd)?;
    let adopted = defaults::adopt(machine, config, request.cwd, &|address, settings| {
        setup::branches_of(machine, address, settings)
    })?;
    if let Some(binding) = adopted {
        return Ok(binding);
    }
    let binding = setup::start_local(machine, request.cwd)?;
    (request.on_local_start)(&binding);
    Ok(binding)
}

/// Syncs the memories and their layers, for a person who will see the reports.
pub fn sync(machine: &Machine, bindings: &[Binding], options: Options) -> Vec<Report> {
    let reports = global::sync_all(machine, bindings, options);
    if options.dry_run {
        return reports;
    }
    guests::follow_projects(machine, None);
    for binding in bindings {
        for report in &reports {
            super::notices::keep_team_news(machine, binding, report);
        }
    }
    if reports.iter().any(has_exchanged) {
        spawn::pack_if_needed(machine);
    }
    reports
}
