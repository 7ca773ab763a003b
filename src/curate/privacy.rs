//! Keeps entries on this machine. The patterns that say which are in its config, and are never sent.

use crate::config::{Binding, Config, Machine};
use crate::error::{Error, Result};
use crate::memory::{Memory, MemoryPath};
use crate::resolver::{Names, entry_name};
use crate::sync::{self, View};
use globset::GlobSet;
use serde::Serialize;

/// A name with one of these is a glob, a path or a file name, rather than an entry's title.
const PATTERN_SIGNS: [char; 6] = ['*', '?', '[', '{', '/', '.'];

/// What is private.
#[derive(Serialize)]
pub struct PrivateList {
    /// The patterns.
    pub private: Vec<String>,
}

/// A change to what is private.
pub struct PrivacyReport {
    /// What is private after it.
    pub list: PrivateList,
    /// The patterns that were added, or removed.
    pub changed: Vec<String>,
    /// The files that were made private, but that the branch has already.
    pub sent_earlier: Vec<MemoryPath>,
}

/// The patterns that the user's names stand for.
struct NamedPatterns {
    texts: Vec<String>,
    matcher: GlobSet,
}

pub fn list(binding: Binding) -> PrivateList {
    PrivateList {
        private: binding.private,
    }
}

/// Makes private the entries and patterns in `given`.
pub fn add(machine: &Machine, binding: &Binding, given: &[String]) -> Result<PrivacyReport> {
    let view = View::open(machine, binding)?;
    let published = view.published()?.files;
    let named = named_patterns(binding, view.local(), given)?;
    let updated = Config::update_binding(machine, &binding.key, |binding| {
        binding.private.retain(|old| !named.texts.contains(old));
        binding.private.extend_from_slice(&named.texts);
    })?;

    let mut sent_earlier = Vec::new();
    if binding.remote.is_some() {
        let paths = published.into_keys();
        sent_earlier.extend(paths.filter(|path| named.matcher.is_match(path)));
    }
    Ok(PrivacyReport {
        list: list(updated),
        changed: named.texts,
        sent_earlier,
    })
}

/// Lets the entries and patterns in `given` be sent again. If another pattern still covers one of
/// their files, that is an error, though they are removed all the same.
pub fn remove(machine: &Machine, binding: &Binding, given: &[String]) -> Result<PrivacyReport> {
    let view = View::open(machine, binding)?;
    let named = named_patterns(binding, view.local(), given)?;
    let updated = Config::update_binding(machine, &binding.key, |binding| {
        binding.private.retain(|old| !named.texts.contains(old));
    })?;
    // A file that a rewrite of the branch removed is held here too, until it is named in this way.
    sync::update_state(machine, &binding.key, |state, _| {
        let held = &mut state.removed_by_rewrite;
        held.retain(|path| !named.matcher.is_match(path));
        Ok(())
    })?;

    let still_private = updated.private_files();
    for path in view.local().files.keys() {
        if named.matcher.is_match(path) && still_private.is_match(path) {
            return Err(Error::refused(
                format!("{path} is still private, by another pattern"),
                "`git mem private` lists them",
            ));
        }
    }
    Ok(PrivacyReport {
        list: list(updated),
        changed: named.texts,
        sent_earlier: Vec::new(),
    })
}

fn named_patterns(binding: &Binding, memory: &Memory, given: &[String]) -> Result<NamedPatterns> {
    let entries = Names::live(&memory.files, &memory.policy().index);
    let mut texts = Vec::new();
    for name in given {
        let name = entry_name(binding, name);
        if is_pattern(&name, binding, memory) {
            texts.push(name);
        } else {
            let entry = entries.pick_live(&name, &memory.meta)?;
            texts.push(globset::escape(&entry.name()));
        }
    }
    let with_only_these = Binding {
        private: texts,
        ..Binding::default()
    };
    let matcher = with_only_these
        .private_patterns()
        .map_err(|error| Error::usage(error.to_string(), "correct the pattern"))?;
    Ok(NamedPatterns {
        texts: with_only_these.private,
        matcher,
    })
}

/// Whether `name` is to be kept as it is written. A pattern need not match any file yet.
fn is_pattern(name: &str, binding: &Binding, memory: &Memory) -> bool {
    if memory.files.contains_key(name) {
        // It is that file, even if its name has the signs of a glob.
        return false;
    }
    name.contains(PATTERN_SIGNS)
        || binding.private.iter().any(|pattern| pattern == name)
        || binding.dir.join(name).is_dir()
}
