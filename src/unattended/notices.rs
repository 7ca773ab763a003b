//! What happened while no one watched, kept until the person has been told once.

use crate::config::{Binding, Machine};
use crate::disk::{self, Lock};
use crate::error::{Error, RemoteError};
use crate::memory::text::{count, shorten, squeeze};
use crate::merge::changes::Action;
use crate::sync::Report;
use crate::sync::last_sync::LastSync;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const MOST_KEPT: usize = 20;
const KEPT_SECONDS: i64 = 7 * 24 * 3600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub text: String,
    pub time: i64,
    /// It describes a state, not an event: it is told once for as long as that lasts.
    pub standing: bool,
    pub told: bool,
}

fn path(machine: &Machine, key: &str) -> PathBuf {
    machine.data_dir.join("notices").join(format!("{key}.json"))
}

pub fn load(machine: &Machine, key: &str) -> Vec<Notice> {
    let all: Vec<Notice> = std::fs::read(path(machine, key))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    all.into_iter()
        .filter(|notice| {
            notice.standing || !notice.told || machine.time.as_second() - notice.time < KEPT_SECONDS
        })
        .collect()
}

/// A notice that cannot be kept must not fail the sync that it is about.
fn update(machine: &Machine, key: &str, change: impl Fn(&mut Vec<Notice>)) -> Vec<Notice> {
    let changed = |old: &Vec<Notice>| {
        let mut new = old.clone();
        change(&mut new);
        (new != *old).then(|| new.split_off(new.len().saturating_sub(MOST_KEPT)))
    };
    let Some(_lock) =
        changed(&load(machine, key)).map(|_| Lock::exclusive(&machine.lock_path("notices")))
    else {
        return Vec::new();
    };
    let old = load(machine, key);
    let _ = changed(&old).map(|new| {
        disk::replace(
            &path(machine, key),
            serde_json::to_vec(&new).unwrap_or_default(),
        )
    });
    old
}

/// The notices that the person has not had yet. They count as told from now on.
pub fn take_untold(machine: &Machine, key: &str) -> Vec<String> {
    let old = update(machine, key, |notices| {
        notices.iter_mut().for_each(|notice| notice.told = true)
    });
    old.into_iter()
        .filter(|notice| !notice.told)
        .map(|notice| notice.text)
        .collect()
}

/// Replaces the standing notices, and adds events.
pub fn set(machine: &Machine, key: &str, standing: &[String], events: &[String]) {
    update(machine, key, |notices| {
        notices.retain(|notice| !notice.standing || standing.contains(&notice.text));
        let new: Vec<&String> = standing
            .iter()
            .filter(|text| !notices.iter().any(|notice| notice.text == **text))
            .collect();
        let notice = |text: &String, standing| Notice {
            text: text.clone(),
            time: machine.time.as_second(),
            standing,
            told: false,
        };
        notices.extend(
            new.into_iter()
                .map(|text| notice(text, true))
                .chain(events.iter().map(|text| notice(text, false))),
        );
    });
}

pub fn forget(machine: &Machine, key: &str) {
    let _ = std::fs::remove_file(path(machine, key));
}

pub fn of_error(error: &Error) -> String {
    let text = match error {
        // The remote's own words differ from try to try, and this is told once.
        Error::Remote(RemoteError::Unreachable(_)) => "could not reach the remote".to_owned(),
        Error::Remote(RemoteError::Login(_)) => {
            "the remote refused the login, so the hooks have stopped trying".to_owned()
        }
        error => shorten(&squeeze(&error.to_string()), 300),
    };
    error
        .hint()
        .map_or(text.clone(), |hint| format!("{text}; {hint}"))
}

fn listed<'a>(what: &str, names: impl Iterator<Item = &'a String>, next: &str) -> Option<String> {
    let names: Vec<&str> = names.map(String::as_str).collect();
    let shown = shorten(&names.join(", "), 200);
    (!names.is_empty()).then(|| format!("{what} {}: {shown}{next}", count(names.len(), "entry")))
}

pub fn record(machine: &Machine, binding: &Binding, reports: &[&Report]) {
    let (mut standing, mut events) = (Vec::new(), Vec::new());
    for report in reports {
        standing.extend(report.error.as_ref().map(of_error));
        let (deletions, others): (Vec<_>, Vec<_>) = report
            .held
            .iter()
            .filter(|held| held.hold.needs_attention())
            .partition(|held| held.hold.is_deletion());
        standing.extend(others.iter().map(|held| {
            format!(
                "held back {}: {}; {}",
                held.path,
                held.reason(),
                held.remedy()
            )
        }));
        standing.extend(deletions.first().and_then(|first| {
            listed(
                "held back the deletion of",
                deletions.iter().map(|held| &held.path),
                &format!("; {}", first.remedy()),
            )
        }));
        let with = |action| {
            report
                .received
                .iter()
                .chain(&report.sent)
                .filter(move |change| change.action == action)
                .map(|change| &change.path)
        };
        let way_back = "; `git mem restore NAME` brings one back";
        if report.team {
            let entries = report
                .received
                .iter()
                .filter(|change| change.action != Action::Deleted)
                .map(|change| &change.path);
            events.extend(
                [
                    listed("the team added or changed", entries, ""),
                    listed("the team deleted", with(Action::Deleted), ""),
                ]
                .into_iter()
                .flatten(),
            );
        } else {
            let (moved, evicted): (Vec<_>, Vec<_>) = report
                .moved
                .iter()
                .partition(|moved| moved.remedy == crate::caps::Remedy::MovedToTopic);
            events.extend(listed(
                "archived",
                evicted
                    .iter()
                    .map(|moved| &moved.path)
                    .chain(with(Action::Archived)),
                way_back,
            ));
            events.extend(listed(
                "to stay within the caps, moved text from the index to",
                moved.iter().map(|moved| &moved.path),
                "",
            ));
            events.extend(listed("deleted", with(Action::Deleted), way_back));
        }
        events.extend(
            report
                .refilled
                .then(|| "the memory directory was missing or empty, and was refilled".to_owned()),
        );
        events.extend(report.damaged_store.as_ref().map(|old| {
            format!(
                "the store was damaged and was rebuilt; the old one is {}",
                old.display()
            )
        }));
    }
    // A sync that spared the remote has no error of its own to show for it.
    if [binding.key.clone(), binding.team_key()]
        .iter()
        .any(|key| LastSync::load(machine, key).login_refused)
    {
        standing.push(of_error(&RemoteError::Login(String::new()).into()));
        standing.sort();
        standing.dedup();
    }
    set(machine, &binding.key, &standing, &events);
}
