//! Keeps entries on this machine. The patterns that say which are never sent.

use crate::config::{Binding, Config, Machine, private_matcher, wildcards};
use crate::disk::real_path;
use crate::error::{Error, Result, quoted};
use crate::hint;
use crate::memory::path::is_markdown;
use crate::memory::{Memory, MemoryPath, archive};
use crate::resolver::{Fit, Names, Target, entry_name};
use crate::sync::{self, View};
use globset::GlobSet;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::Path;

/// A name with one of these is a glob or a path, unless it is exactly an entry's title.
const PATTERN_SIGNS: [char; 5] = ['*', '?', '[', '{', '/'];

/// What is private.
#[derive(Serialize)]
pub struct PrivateList {
    /// The patterns.
    pub private: Vec<String>,
    /// Those of the project's global memory, each after the name of its folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub global: Vec<String>,
}

/// A change to what is private.
#[derive(Serialize)]
pub struct PrivacyReport {
    /// The patterns that there are after it.
    pub private: Vec<String>,
    pub changed: Vec<PatternChange>,
    /// The files that were made private, but that the branch has already.
    #[serde(skip)]
    pub sent_earlier: Vec<MemoryPath>,
}

/// A pattern that was added or removed.
#[derive(Serialize)]
pub struct PatternChange {
    pub pattern: String,
    /// The live and the archived entries that it covers.
    pub matches: Vec<String>,
    /// Those of them that are in the archive, though a live one may have the same name.
    #[serde(skip)]
    pub archived: Vec<String>,
}

impl PatternChange {
    /// The file that the pattern stands for, or else the pattern itself.
    pub fn name(&self) -> &str {
        let mut paths = self.matches.iter();
        let exact = paths.find(|path| globset::escape(path) == self.pattern);
        exact.unwrap_or(&self.pattern)
    }
}

pub fn list(binding: Binding, global: Option<&Binding>) -> PrivateList {
    let mut in_global = Vec::new();
    if let Some(global) = global {
        in_global.extend(global.private.iter().map(|it| global.path_for_people(it)));
    }
    PrivateList {
        private: binding.private,
        global: in_global,
    }
}

/// Says how to let the private file at `path` be sent. `patterns` are all that `binding` has.
pub fn how_to_release(binding: &Binding, patterns: &[String], path: &str) -> Result<String> {
    let mut covering = Vec::new();
    for pattern in patterns {
        if matcher(std::slice::from_ref(pattern))?.is_match(path) {
            covering.push(pattern.as_str());
        }
    }
    let command = hint::on_notes("private --remove", &covering, binding.dir_to_name());
    if covering == [globset::escape(path)] {
        return Ok(format!("to let it be sent, run `{command}`"));
    }
    Ok(format!(
        "to let it be sent, with every other file that matches, run `{command}`"
    ))
}

/// Makes private the entries and patterns in `given`.
pub fn add(machine: &Machine, binding: &Binding, given: &[String]) -> Result<PrivacyReport> {
    let view = View::open(machine, binding)?;
    let mut patterns = Vec::new();
    for name in given {
        patterns.push(pattern_for(&name_in(binding, name), &view)?);
    }
    let named = matcher(&patterns)?;
    let mut sent_earlier = Vec::new();
    if binding.remote.is_some() {
        let paths = view.published()?.files.into_keys();
        sent_earlier.extend(paths.filter(|path| named.is_match(path)));
    }
    Ok(PrivacyReport {
        private: sync::make_private(machine, binding, &patterns)?,
        changed: with_matches(patterns, &view)?,
        sent_earlier,
    })
}

/// Lets the entries and patterns in `given` be sent. If another pattern still covers one of their
/// files, that is an error, though they are removed all the same.
pub fn remove(machine: &Machine, binding: &Binding, given: &[String]) -> Result<PrivacyReport> {
    let view = View::open(machine, binding)?;
    let mut patterns = Vec::new();
    for name in given {
        let name = name_in(binding, name);
        if view.binding.private.contains(&name) {
            patterns.push(name);
        } else {
            patterns.push(pattern_for(&name, &view)?);
        }
    }
    require_no_project_has(machine, binding, &patterns)?;
    let named = matcher(&patterns)?;
    let private = sync::release(machine, binding, &patterns, &named)?;

    let still_private = matcher(&private)?;
    for path in view.local().files.keys() {
        if named.is_match(path) && still_private.is_match(path) {
            return Err(Error::refused(
                format!("{path} is still private, by another pattern"),
                how_to_release(binding, &private, path)?,
            ));
        }
    }
    Ok(PrivacyReport {
        private,
        changed: with_matches(patterns, &view)?,
        sent_earlier: Vec::new(),
    })
}

/// A global memory would get such a pattern back from the project.
fn require_no_project_has(machine: &Machine, binding: &Binding, patterns: &[String]) -> Result<()> {
    for project in Config::load(machine)?.projects_showing(&binding.key) {
        if let Some(pattern) = wildcards(&project.private)
            .iter()
            .find(|it| patterns.contains(it))
        {
            let root = quoted(&project.root.to_string_lossy());
            return Err(Error::refused(
                format!(
                    "{pattern} is private in {}, and so for its global notes",
                    machine.show(&project.root)
                ),
                format!(
                    "run `git mem -C {root} private --remove {}` first",
                    quoted(pattern)
                ),
            ));
        }
    }
    Ok(())
}

/// As `entry_name`, but the path of a link stands for the link, and not for what it leads to.
fn name_in(binding: &Binding, given: &str) -> String {
    if Path::new(given).is_symlink()
        && let Ok(link) = std::path::absolute(given)
        && let (Some(folder), Some(name)) = (link.parent(), link.file_name())
        && let Ok(inside) = real_path(folder).join(name).strip_prefix(&binding.dir)
    {
        return inside.to_string_lossy().replace('\\', "/");
    }
    entry_name(binding, given)
}

fn matcher(patterns: &[String]) -> Result<GlobSet> {
    private_matcher(patterns)
        .map_err(|error| Error::usage(error.to_string(), "correct the pattern"))
}

fn with_matches(patterns: Vec<String>, view: &View) -> Result<Vec<PatternChange>> {
    let memory = view.local();
    let paths = all_paths(view);
    let mut changes = Vec::new();
    for pattern in patterns {
        let matcher = matcher(std::slice::from_ref(&pattern))?;
        let matching = paths.iter().filter(|path| matcher.is_match(path));
        let matches = matching.cloned().collect();
        let mut archived = archived_paths(memory);
        archived.retain(|path| matcher.is_match(path));
        changes.push(PatternChange {
            pattern,
            matches,
            archived: archived.into_iter().collect(),
        });
    }
    Ok(changes)
}

/// Of the live entries, the archived ones, and the files that a sync skips, such as links.
fn all_paths(view: &View) -> BTreeSet<String> {
    let memory = view.local();
    let mut paths = archived_paths(memory);
    paths.extend(view.directory().skipped.iter().map(|it| it.path.clone()));
    paths.extend(memory.files.keys().map(MemoryPath::to_string));
    paths
}

fn archived_paths(memory: &Memory) -> BTreeSet<String> {
    let records = archive::records(&memory.meta);
    records.into_iter().map(|record| record.path).collect()
}

/// The pattern for what the user named: an entry, or else `name` as it is written, which need not
/// match any file yet.
fn pattern_for(name: &str, view: &View) -> Result<String> {
    if name.trim().is_empty() {
        let all = quoted(&view.binding.path_for_people("*"));
        return Err(Error::usage(
            "name a note, or a pattern",
            format!("{all} stands for all of them"),
        ));
    }
    let memory = view.local();
    if all_paths(view).contains(name) {
        // It is that file, even if its name has the signs of a glob.
        return Ok(globset::escape(name));
    }
    let live = Names::live(&memory.files, &memory.policy().index);
    let archived = archived_names(memory);
    let is_title = live.has_title(name) || archived.has_title(name);
    let is_known_pattern = view.binding.private.iter().any(|pattern| pattern == name);
    let has_signs = name.trim_start_matches("./").contains(PATTERN_SIGNS);
    let looks_like_pattern = is_known_pattern || has_signs || is_markdown(name);
    if view.binding.dir.join(name).is_dir() || (looks_like_pattern && !is_title) {
        return Ok(name.to_owned());
    }
    for (names, fit) in [
        (&live, Fit::Whole),
        (&archived, Fit::Whole),
        (&live, Fit::Part),
    ] {
        if let Some(entry) = names.find(name, fit)? {
            return Ok(globset::escape(&entry.name()));
        }
    }
    // With a dot, it may be the name of a file that is not there yet.
    if name.contains('.') {
        return Ok(name.to_owned());
    }
    Err(Error::NoSuchEntry {
        name: name.to_owned(),
        among: "live",
        nearest: None,
    })
}

fn archived_names(memory: &Memory) -> Names {
    let mut names = Names::default();
    for record in archive::records(&memory.meta) {
        let titles = vec![record.title()];
        names.add_target(Target::Archived(Box::new(record)), titles);
    }
    names
}
