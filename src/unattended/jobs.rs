//! What each background job does.

use super::quiet_sync::{self, Layers, bindings_at, no_known_branches, recalled_from};
use super::{BackgroundJob, spawn};
use crate::config::{Binding, Config, Machine, SendMode};
use crate::disk::Lock;
use crate::error::{Error, Result};
use crate::git::{Settings, url};
use crate::meaning::{Meaning, MeaningEvent};
use crate::search::{contents_of, recall};
use crate::setup::{self, clones, doubts, extras, find};
use crate::staleness;
use crate::stalls::folder;
use crate::store::upkeep;
use crate::sync::setbacks::Setbacks;
use crate::sync::{self, Reach, Retry};
use std::cell::RefCell;
use std::path::Path;
use std::time::Duration;
use tracing::{debug, warn};

/// How long the end of a turn leaves the remote alone after a first failure. A start never waits.
const AFTER_WAIT: Retry = Retry::AfterWait {
    first_wait: Duration::from_secs(30),
};

/// Detaches this process, and does `job` for the conversation that runs in `cwd`.
/// No one sees a job's output, so a failure to sync is kept as a stall. The job itself fails only
/// if that cannot be kept, as on a full disk.
pub fn run(machine: &Machine, job: BackgroundJob, cwd: &Path) -> Result<()> {
    spawn::detach();
    let synced = match job {
        BackgroundJob::Start => start(machine, cwd),
        BackgroundJob::Send => send(machine, cwd, AFTER_WAIT),
        BackgroundJob::LastSend => send(machine, cwd, Retry::AtOnce),
        BackgroundJob::Pack => return pack(machine),
        BackgroundJob::ReadHistory => return staleness::read_history(machine, cwd),
        BackgroundJob::ReadArchive => return read_archive(machine, cwd),
    };
    spawn::pack_if_needed(machine);
    let Err(error) = synced else {
        // A send does not bind the project, so its success does not show that binding works.
        if matches!(job, BackgroundJob::Start) {
            folder::forget(machine, cwd);
        }
        return Ok(());
    };
    folder::keep_failure(machine, cwd, &error);
    match folder::failure(machine, cwd) {
        Some(_) => Ok(()),
        None => Err(error),
    }
}

/// Binds the project if a default remote covers it, and then syncs.
fn start(machine: &Machine, cwd: &Path) -> Result<()> {
    adopt_if_unbound(machine, cwd)?;
    let config = Config::load(machine)?;
    let mut bindings = bindings_at(machine, &config, cwd);
    if bindings.is_empty() {
        debug!(?cwd, "no sync: no binding here, and no default takes it");
        return Ok(());
    }
    let unasked = RefCell::new(Vec::new());
    let branches = |address: &str| branches_for_extras(machine, cwd, address, &unasked);
    bindings.extend(extras::bind_extras(machine, &config, &bindings, &branches)?);

    let reach = if config.hooks.mode == SendMode::ReceiveOnly {
        debug!("nothing is sent: the hooks are receive-only");
        Reach::Receive
    } else {
        Reach::SendAndReceive
    };
    for report in quiet_sync::run(machine, &bindings, reach, Layers::Included, Retry::AtOnce) {
        if let Some(error) = report.error
            && Setbacks::load(machine, &report.key).failure.is_none()
        {
            return Err(error);
        }
    }
    for remote in unasked.into_inner() {
        if !has_failed_at(machine, &bindings, &remote.address) {
            return Err(remote.error);
        }
    }
    Ok(())
}

fn adopt_if_unbound(machine: &Machine, cwd: &Path) -> Result<()> {
    let config = Config::load(machine)?;
    let bindings = find::for_conversation(machine, &config, cwd)?;
    if bindings.iter().any(Binding::is_main) {
        return Ok(());
    }
    doubts::require_new(machine, &config, cwd)?;
    clones::adopt_unattended(machine, &config, cwd, &|address, settings| {
        setup::branches_unattended(machine, address, settings)
    })
}

/// A default remote that did not give its branches, so that memories on it may be missing here.
struct UnaskedRemote {
    address: String,
    error: Error,
}

/// The branches of a default remote. The project must sync even if it cannot be asked, so then
/// there are none, and the error goes to `unasked`.
fn branches_for_extras(
    machine: &Machine,
    cwd: &Path,
    address: &str,
    unasked: &RefCell<Vec<UnaskedRemote>>,
) -> Vec<String> {
    let branches = Settings::read(cwd)
        .and_then(|settings| setup::branches_unattended(machine, address, &settings));
    match branches {
        Ok(branches) => branches,
        Err(error) => {
            let address = address.to_owned();
            unasked.borrow_mut().push(UnaskedRemote { address, error });
            Vec::new()
        }
    }
}

/// Whether one of these memories already has a stall that tells of the remote at `address`.
fn has_failed_at(machine: &Machine, bindings: &[Binding], address: &str) -> bool {
    for binding in bindings {
        if let Some(remote) = &binding.remote
            && url::is_same(remote, address)
            && Setbacks::load(machine, &binding.key).failure.is_some()
        {
            return true;
        }
    }
    false
}

/// Sends what has changed.
fn send(machine: &Machine, cwd: &Path, retry: Retry) -> Result<()> {
    let config = Config::load(machine)?;
    let mut bindings = bindings_at(machine, &config, cwd);
    let Some(first) = bindings.first() else {
        debug!(?cwd, "no sync: no binding here");
        return Ok(());
    };
    let Some(_sending) = wait_for_turn(machine, &first.key, config.hooks.mode)? else {
        debug!("no sync: another send is waiting, and will take these changes along");
        return Ok(());
    };
    let new_extras = extras::bind_extras(machine, &config, &bindings, &no_known_branches)?;
    bindings.extend(new_extras);
    bindings.retain(|binding| sync::may_have_changes(machine, binding));
    if bindings.is_empty() {
        debug!("nothing has changed since the last sync");
    }

    let reach = if config.hooks.mode == SendMode::ReceiveOnly {
        debug!("changes are only saved here: the hooks are receive-only");
        Reach::Local
    } else {
        Reach::SendAndReceive
    };
    quiet_sync::run(machine, &bindings, reach, Layers::LeftOut, retry);
    Ok(())
}

/// Waits until no other job is sending this memory, and returns the lock for sending.
///
/// Sends must not pile up behind a slow one, so only one job waits, and the others get `None`.
/// In foreground mode each one waits, since the turn must not end before its changes are sent.
fn wait_for_turn(machine: &Machine, key: &str, mode: SendMode) -> Result<Option<Lock>> {
    let waiting = Lock::if_free(&machine.lock_path(&format!("{key}.waiting")))?;
    if waiting.is_none() && mode != SendMode::Foreground {
        return Ok(None);
    }
    let sending = Lock::exclusive(&machine.lock_path(&format!("{key}.sending")))?;
    drop(waiting);
    Ok(Some(sending))
}

fn read_archive(machine: &Machine, cwd: &Path) -> Result<()> {
    let Some(_reading) = Lock::if_free(&machine.lock_path("read-archive"))? else {
        debug!("another job is reading an archive");
        return Ok(());
    };
    spawn::lower_priority();
    let meaning = Meaning::open(machine, |event| {
        if let MeaningEvent::Failed(error) = event {
            warn!("recall goes by words: {error}");
        }
    });
    let config = Config::load(machine)?;
    let memories = recalled_from(&config, &bindings_at(machine, &config, cwd));
    meaning.read_ahead(&contents_of(&recall::archive_of(machine, &memories)?));
    Ok(())
}

fn pack(machine: &Machine) -> Result<()> {
    let _store_lock = sync::enter_store(machine)?;
    let Some(_packing) = Lock::if_free(&machine.lock_path("pack"))? else {
        debug!("another job is packing the store");
        return Ok(());
    };
    upkeep::pack(&machine.store_path())
}
