//! Finds the notes that several projects repeat, for `tidy --all`.

use super::promote::{self, Move};
use crate::config::{Binding, Config, Machine};
use crate::curate;
use crate::error::Result;
use crate::meaning::Meaning;
use crate::memory::text::squeeze;
use crate::memory::{Blob, Frontmatter, entry};
use crate::sync::View;
use crate::tidy::alike_pairs;
use jiff::Timestamp;
use serde::Serialize;
use std::cmp::Reverse;

const ARCHIVE_REASON: &str = "the global memory has it now";

/// Notes that say much the same, in memories that have one global memory.
#[derive(Serialize)]
pub struct Repeat {
    /// The first is the one to keep: the global one if there is one, and else the latest.
    pub copies: Vec<Copy>,
    /// Whether all have the very same words.
    pub is_exact: bool,
}

#[derive(Clone, Serialize)]
pub struct Copy {
    pub project: String,
    pub path: String,
    /// What it says, on one line and without its frontmatter.
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    pub memory: Binding,
    #[serde(skip)]
    content: Blob,
    #[serde(skip)]
    modified: Option<Timestamp>,
}

/// The repeats among the projects of this profile. It changes nothing.
pub fn find(machine: &Machine, config: &Config, meaning: &Meaning) -> Result<Vec<Repeat>> {
    let mut repeats = Vec::new();
    for memories in neighbours(machine, config) {
        let mut copies = Vec::new();
        for memory in &memories {
            copies.extend(notes_of(machine, memory)?);
        }
        copies.sort_by_key(|copy| Reverse((copy.memory.is_global(), copy.modified)));
        repeats.extend(repeats_among(&copies, meaning));
    }
    Ok(repeats)
}

/// The memories between which a note may move, in groups. Clones of one project count once.
fn neighbours(machine: &Machine, config: &Config) -> Vec<Vec<Binding>> {
    let mut projects = config.own_bindings(machine);
    projects.retain(|binding| binding.may_have_global());
    projects.sort_by_key(|project| project.label());
    let mut groups: Vec<Vec<Binding>> = Vec::new();
    for project in projects {
        match groups.iter_mut().find(|group| group[0].serves(project)) {
            Some(group) if group.iter().any(|it| it.project == project.project) => {}
            Some(group) => group.push(project.clone()),
            None => {
                let global = match config.global_for(project) {
                    Some(global) => global.clone(),
                    None => super::binding::propose(machine, config, project),
                };
                groups.push(vec![global, project.clone()]);
            }
        }
    }
    groups
}

fn notes_of(machine: &Machine, binding: &Binding) -> Result<Vec<Copy>> {
    let view = View::open(machine, binding)?;
    let memory = view.local();
    let private = view.private();
    let mut copies = Vec::new();
    for (path, content) in entry::topics(&memory.files, &memory.policy().index) {
        let whole = content.lossy();
        let (front, body) = Frontmatter::split(&whole);
        if private.is_match(path.as_str()) || body.trim().is_empty() {
            continue;
        }
        copies.push(Copy {
            project: binding.label(),
            path: path.to_string(),
            text: squeeze(body),
            memory: binding.clone(),
            content: content.clone(),
            modified: front.modified(),
        });
    }
    Ok(copies)
}

/// Each repeat is a note, with those that are like it in other memories. `copies` come best first.
fn repeats_among(copies: &[Copy], meaning: &Meaning) -> Vec<Repeat> {
    let contents = Vec::from_iter(copies.iter().map(|copy| &copy.content));
    let mut alike = vec![Vec::new(); copies.len()];
    for (one, other) in alike_pairs(&contents, meaning) {
        alike[one.min(other)].push(one.max(other));
    }
    let mut is_taken = vec![false; copies.len()];
    let mut repeats = Vec::new();
    for (best, others) in alike.iter_mut().enumerate() {
        if is_taken[best] {
            continue;
        }
        let mut group = vec![copies[best].clone()];
        others.sort_by_key(|other| (copies[*other].text != copies[best].text, *other));
        for &other in others.iter() {
            let memory = &copies[other].memory;
            if !is_taken[other] && group.iter().all(|it| it.memory.key != memory.key) {
                is_taken[other] = true;
                group.push(copies[other].clone());
            }
        }
        if group.len() > 1 {
            repeats.push(Repeat {
                is_exact: group.iter().all(|copy| copy.text == group[0].text),
                copies: group,
            });
        }
    }
    repeats
}

impl Repeat {
    /// Makes the copy at position `kept` global, unless it is, and archives the others.
    pub fn keep_one(&self, machine: &Machine, kept: usize) -> Result<Option<Move>> {
        let keeper = &self.copies[kept];
        let mut promoted = None;
        if !keeper.memory.is_global() {
            let names = [keeper.path.clone()];
            promoted = Some(promote::promote(machine, &keeper.memory, &names)?);
        }
        for copy in &self.copies {
            if copy.memory.key != keeper.memory.key {
                let names = [copy.path.clone()];
                curate::archive::add(machine, &copy.memory, &names, ARCHIVE_REASON)?;
            }
        }
        Ok(promoted)
    }
}
