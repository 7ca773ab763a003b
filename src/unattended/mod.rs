//! Syncing when no one is watching: from the client's hooks, and from `watch`.

pub mod briefing;
pub mod notices;

use crate::agent::consolidation;
use crate::config::{Binding, Config, Machine, SendMode};
use crate::disk::Lock;
use crate::error::{Error, RemoteError, Result};
use crate::git::Settings;
use crate::memory::text::short_hash;
use crate::setup::{self, defaults, extras, find};
use crate::sync::last_sync::LastSync;
use crate::sync::{self, Options, Reach, Report};
use crate::team;
use std::path::Path;

/// The key under which trouble that belongs to no binding is kept.
pub const GENERAL: &str = "general";

fn remote_key(address: &str) -> String {
    format!("default-{}", short_hash(address))
}

/// Lets the hooks ask the default remotes again after a refused login.
pub fn allow_logins(machine: &Machine, config: &Config) {
    let keys = config
        .defaults
        .iter()
        .map(|default| remote_key(&default.remote));
    keys.filter(|key| LastSync::load(machine, key).login_refused)
        .for_each(|key| LastSync::default().save(machine, &key));
}

fn branches(machine: &Machine, address: &str, settings: &Settings) -> Result<Vec<String>> {
    let key = remote_key(address);
    if LastSync::load(machine, &key).login_refused {
        return Ok(Vec::new());
    }
    setup::branches_unattended(machine, address, settings).inspect_err(|error| {
        if matches!(error, Error::Remote(RemoteError::Login(_))) {
            LastSync {
                login_refused: true,
                ..LastSync::default()
            }
            .save(machine, &key);
        }
    })
}

/// The bindings that a conversation in `cwd` can write to, as far as the config's paths show.
pub fn bindings_at(machine: &Machine, config: &Config, cwd: &Path) -> Vec<Binding> {
    let mut bindings = find::by_path(machine, config, cwd);
    if !bindings.is_empty() {
        bindings.extend(
            find::of_user(machine, config)
                .into_iter()
                .filter(|own| own.root != cwd),
        );
    }
    bindings
}

pub fn has_work(machine: &Machine, config: &Config, bindings: &[Binding]) -> bool {
    bindings
        .iter()
        .any(|binding| sync::may_have_changes(machine, binding))
        || (!bindings.is_empty()
            && !extras::missing_extras(machine, config, bindings, &|_| Vec::new()).is_empty())
}

/// Syncs without a prompt, and notes what the person should hear of.
pub fn sync_quietly(
    machine: &Machine,
    bindings: &[Binding],
    reach: Reach,
    with_teams: bool,
) -> Vec<Report> {
    let options = Options {
        reach,
        unattended: true,
        patience: consolidation::LONGEST_RUN,
        spares_refused_logins: true,
        ..Options::default()
    };
    let reports = if with_teams {
        team::sync_all(machine, bindings, options)
    } else {
        sync::sync(machine, bindings, options)
    };
    for error in reports.iter().filter_map(|report| report.error.as_ref()) {
        tracing::error!("{error}");
    }
    for binding in bindings {
        let own: Vec<&Report> = reports
            .iter()
            .filter(|report| {
                report.dir == binding.dir
                    || report.team && report.dir.parent() == Some(&binding.dir)
            })
            .collect();
        notices::record(machine, binding, &own);
    }
    reports
}

/// The work of the start of a conversation: bind the project if a default covers it, then sync.
pub fn start(machine: &Machine, cwd: &Path) -> Result<()> {
    let config = Config::load(machine)?;
    if !find::bindings(machine, &config, cwd)?
        .iter()
        .any(Binding::is_main)
    {
        defaults::adopt(machine, &config, cwd, &|address, settings| {
            branches(machine, address, settings)
        })?;
    }
    let config = Config::load(machine)?;
    let mut bindings = bindings_at(machine, &config, cwd);
    if !bindings.is_empty() {
        let held = |address: &str| {
            Settings::read(cwd)
                .and_then(|settings| branches(machine, address, &settings))
                .unwrap_or_default()
        };
        bindings.extend(extras::bind_extras(machine, &config, &bindings, &held)?);
        let reach = if config.hooks.mode == SendMode::ReceiveOnly {
            Reach::Receive
        } else {
            Reach::SendAndReceive
        };
        sync_quietly(machine, &bindings, reach, true);
    }
    Ok(())
}

/// The work of the end of a turn: send what has changed. Sends that pile up behind a slow one fold into one.
pub fn send(machine: &Machine, cwd: &Path) -> Result<()> {
    let config = Config::load(machine)?;
    let mut bindings = bindings_at(machine, &config, cwd);
    let Some(first) = bindings.first().map(|binding| binding.key.clone()) else {
        return Ok(());
    };
    let waiting = Lock::if_free(&machine.lock_path(&format!("{first}.waiting")))?;
    if waiting.is_none() && config.hooks.mode != SendMode::Foreground {
        return Ok(());
    }
    let _sending = Lock::exclusive(&machine.lock_path(&format!("{first}.sending")))?;
    drop(waiting);
    bindings.extend(extras::bind_extras(machine, &config, &bindings, &|_| {
        Vec::new()
    })?);
    bindings.retain(|binding| sync::may_have_changes(machine, binding));
    sync_quietly(
        machine,
        &bindings,
        if config.hooks.mode == SendMode::ReceiveOnly {
            Reach::Local
        } else {
            Reach::SendAndReceive
        },
        false,
    );
    Ok(())
}
