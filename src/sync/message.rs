//! Who a commit is from, and what it says.

use crate::check::secrets;
use crate::config::{Binding, Machine};
use crate::git::Settings;
use crate::memory::text::shorten;
use crate::merge::changes::{Action, Change};
use crate::store::Signers;
use std::collections::BTreeMap;

pub const MACHINE_TRAILER: &str = "Machine";
pub const MERGED_TRAILER: &str = "Merged";
const MOST_LISTED: usize = 200;
/// A longer name is cut short in a subject.
pub const LONGEST_NAME: usize = 40;

pub fn signers(settings: &Settings, machine: &Machine) -> Signers {
    let person = |role| settings.person(role, &machine.name);
    Signers {
        author: person("author"),
        committer: person("committer"),
        time: machine.time,
    }
}

pub fn local(subject: &str, machine: &Machine) -> String {
    format!("{subject}\n\n{MACHINE_TRAILER}: {}\n", inert(&machine.name))
}

/// A name as inert text: forges act on `[skip ci]`, on `#1` after a keyword, and on `@name`.
pub fn inert(text: &str) -> String {
    secrets::mask(text)
        .replace('[', "(")
        .replace(']', ")")
        .replace(['#', '@'], "_")
        .replace(char::is_control, " ")
}

/// Such as `Add a.md, change MEMORY.md`, or `Add 12 files, archive 3 files`.
pub fn subject(changes: &[Change]) -> String {
    let mut by_action: BTreeMap<Action, Vec<&str>> = BTreeMap::new();
    changes.iter().for_each(|change| {
        by_action
            .entry(change.action)
            .or_default()
            .push(&change.path)
    });
    let part = |(action, paths): (&Action, &Vec<&str>)| {
        let what = if let [path] = paths[..] {
            shorten(&inert(path), LONGEST_NAME)
        } else {
            format!("{} files", paths.len())
        };
        format!("{} {what}", action.verb())
    };
    let text = by_action.iter().map(part).collect::<Vec<_>>().join(", ");
    text.get(..1)
        .map_or("Update the policy".to_owned(), |first| {
            first.to_uppercase() + &text[1..]
        })
}

pub fn listing(changes: &[Change]) -> String {
    let line = |change: &Change| {
        format!(
            "- {}\n",
            inert(&format!(
                "{} {}{}",
                change.action,
                change.path,
                change.detail()
            ))
        )
    };
    let more = changes
        .len()
        .checked_sub(MOST_LISTED)
        .filter(|more| *more > 0)
        .map(|more| format!("- and {more} more\n"));
    changes
        .iter()
        .take(MOST_LISTED)
        .map(line)
        .chain(more)
        .collect()
}

/// The message of a commit for a personal branch.
pub fn titled(subject: &str, binding: &Binding, machine: &Machine) -> String {
    // That branch lies beside the code, where a push would start a build.
    let is_beside_code = binding.branch.starts_with("mem/user/") || binding.remote_name.is_some();
    local(
        &format!(
            "{subject}{}",
            if is_beside_code { " [skip ci]" } else { "" }
        ),
        machine,
    )
}

pub fn published(
    changes: &[Change],
    merged: &[String],
    is_first: bool,
    binding: &Binding,
    machine: &Machine,
) -> String {
    let subject = if is_first && changes.is_empty() {
        "Start the memory".to_owned()
    } else {
        subject(changes)
    };
    let list = if changes.is_empty() {
        String::new()
    } else {
        listing(changes) + "\n"
    };
    let merged: String = merged
        .iter()
        .take(MOST_LISTED)
        .map(|path| format!("{MERGED_TRAILER}: {}\n", inert(path)))
        .collect();
    titled(&subject, binding, machine).replacen("\n\n", &format!("\n\n{list}"), 1) + &merged
}
