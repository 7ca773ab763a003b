//! What happened while no one watched, kept until the person has been told once.
//!
//! Each binding has a file, named by its key. Nothing here returns an error, since a notice that
//! cannot be kept must not fail the sync that it is about.

use super::notice_text;
use crate::config::Machine;
use crate::disk::{self, Lock};
use crate::error::Error;
use crate::state_file;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tracing::warn;

/// The key for trouble that belongs to no binding.
pub(super) const GENERAL: &str = "general";
/// Beyond this many for one key, the oldest are dropped.
const MAX_NOTICES: usize = 20;
/// How long `status` goes on showing an event that has been told.
const KEPT_SECONDS: i64 = 7 * 24 * 3600;

/// One thing to tell the person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Notice {
    text: String,
    /// When it was made, in seconds since 1970.
    time: i64,
    /// It describes a state, not an event. It is told once, and kept for as long as the state lasts.
    standing: bool,
    told: bool,
}

impl Notice {
    fn event(machine: &Machine, text: &str) -> Notice {
        Notice {
            text: text.to_owned(),
            time: machine.time.as_second(),
            standing: false,
            told: false,
        }
    }

    fn standing(machine: &Machine, text: &str) -> Notice {
        Notice {
            standing: true,
            ..Notice::event(machine, text)
        }
    }

    fn has_expired(&self, machine: &Machine) -> bool {
        let age = machine.time.as_second() - self.time;
        self.told && !self.standing && age >= KEPT_SECONDS
    }
}

/// The events of the last days, told or not.
pub fn recent_events(machine: &Machine, key: &str) -> Vec<String> {
    load(machine, key)
        .into_iter()
        .filter(|notice| !notice.standing)
        .map(|notice| notice.text)
        .collect()
}

/// The notices that the person has not had yet. They count as told from here on.
pub(super) fn take_untold(machine: &Machine, key: &str) -> Vec<String> {
    let mut untold = Vec::new();
    update(machine, key, |notices| untold = mark_told(notices));
    untold
}

/// Returns the texts of those that were not told before.
fn mark_told(notices: &mut [Notice]) -> Vec<String> {
    let mut untold = Vec::new();
    for notice in notices {
        if !notice.told {
            notice.told = true;
            untold.push(notice.text.clone());
        }
    }
    untold
}

/// Replaces the standing notices, and adds events.
pub(super) fn set(machine: &Machine, key: &str, standing: &[String], events: &[String]) {
    update(machine, key, |notices| {
        replace_standing(machine, notices, standing);
        notices.extend(events.iter().map(|text| Notice::event(machine, text)));
    });
}

/// One that still stands stays as it is, so that it is not told again.
fn replace_standing(machine: &Machine, notices: &mut Vec<Notice>, standing: &[String]) {
    notices.retain(|notice| !notice.standing || standing.contains(&notice.text));
    let mut new = Vec::new();
    for text in standing {
        if !notices.iter().any(|notice| notice.text == *text) {
            new.push(Notice::standing(machine, text));
        }
    }
    notices.append(&mut new);
}

pub(super) fn clear_standing(machine: &Machine, key: &str) {
    set(machine, key, &[], &[]);
}

/// Logs the error that ended a hook or a job, and makes it the standing notice under `GENERAL`.
pub(super) fn keep_failure(machine: &Machine, error: &Error) {
    tracing::error!("{}", error.for_log());
    set(machine, GENERAL, &[notice_text::of_error(error)], &[]);
}

/// Deletes all the notices of a binding.
pub fn forget(machine: &Machine, key: &str) {
    if let Err(error) = disk::remove_if_present(&path(machine, key)) {
        warn!(%error, "could not delete the notices");
    }
}

fn path(machine: &Machine, key: &str) -> PathBuf {
    machine.data_dir.join("notices").join(format!("{key}.json"))
}

fn load(machine: &Machine, key: &str) -> Vec<Notice> {
    let Some(mut notices) = state_file::load_expendable::<Vec<Notice>>(&path(machine, key)) else {
        return Vec::new();
    };
    notices.retain(|notice| !notice.has_expired(machine));
    notices
}

/// Most calls change nothing, and need no lock. So `change` is tried without it first, and is
/// called a second time under the lock if it makes a difference.
fn update(machine: &Machine, key: &str, mut change: impl FnMut(&mut Vec<Notice>)) {
    if load_changed(machine, key, &mut change).is_none() {
        return;
    }
    let lock = Lock::exclusive(&machine.lock_path("notices"));
    if let Err(error) = &lock {
        // At worst, a notice that another process writes at this moment is lost.
        warn!(%error, "writing the notices without their lock");
    }
    let Some(notices) = load_changed(machine, key, &mut change) else {
        return;
    };
    let newest = &notices[notices.len().saturating_sub(MAX_NOTICES)..];
    if let Err(error) = state_file::save(&path(machine, key), &newest) {
        warn!(%error, "could not keep the notices");
    }
}

/// The notices as `change` leaves them. `None` if it makes no difference.
fn load_changed(
    machine: &Machine,
    key: &str,
    change: &mut impl FnMut(&mut Vec<Notice>),
) -> Option<Vec<Notice>> {
    let old = load(machine, key);
    let mut new = old.clone();
    change(&mut new);
    if new == old { None } else { Some(new) }
}
