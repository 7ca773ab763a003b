//! Finds the memory among a repository's paths, and judges what a commit does to it.

use super::{Finding, Rule, Severity, check, check_team};
use crate::caps::Limits;
use crate::memory::policy::{FORMAT_PATH, PolicyError, TEAM_PATH};
use crate::memory::{Memory, Policy};
use std::collections::BTreeSet;

/// The memory folder that holds `path`, with its last slash, if it is one that is committed with code.
fn folder_of(path: &str) -> Option<&str> {
    let after = |marker: &str| {
        format!("/{path}")
            .find(marker)
            .map(|at| at + marker.len() - 1)
    };
    let agent = || {
        after("/.claude/agent-memory/").and_then(|start| Some(start + path[start..].find('/')? + 1))
    };
    after("/.claude/memory/")
        .or_else(agent)
        .map(|end| &path[..end])
}

/// The memory folders among `paths`. On a memory branch it is the top, which is written as nothing.
pub fn memory_folders<'a>(paths: impl Iterator<Item = &'a String> + Clone) -> BTreeSet<&'a str> {
    if paths.clone().any(|path| path == FORMAT_PATH) {
        BTreeSet::from([""])
    } else {
        paths.filter_map(|path| folder_of(path)).collect()
    }
}

pub fn check_memory(memory: &Memory) -> Result<Vec<Finding>, PolicyError> {
    let policy = Policy::read(&memory.meta)?;
    Ok(if memory.meta.contains_key(TEAM_PATH) {
        check_team(&memory.files, &policy)
    } else {
        check(&memory.files, &policy)
    })
}

/// The findings that a commit is to blame for. A fault that one of its parents has blocks nothing, unless it grew.
pub fn check_change(memory: &Memory, parents: &[Memory]) -> Result<Vec<Finding>, PolicyError> {
    let policy = Policy::read(&memory.meta)?;
    let caps = Limits::caps(&policy);
    let weigh = |memory: &Memory| match memory.meta.contains_key(TEAM_PATH) {
        true => caps.measure(&crate::caps::Loaded::of(&crate::caps::team_index::in_full(
            &memory.files,
        ))),
        false => caps.measure_file(memory.files.get(&policy.index)),
    };
    let now = weigh(memory);
    let was_as_far_over = parents.iter().map(weigh).any(|old| {
        now.lines <= old.lines.max(caps.most.lines)
            && now.size <= old.size.max(caps.most.size)
            && !caps.admit(old)
    });
    let is_touched = |path: &str| {
        parents
            .iter()
            .all(|parent| parent.files.get(path) != memory.files.get(path))
    };
    let blame = |finding: Finding| match finding.rule {
        Rule::OverCap if was_as_far_over => Some(Finding {
            severity: Severity::Warning,
            ..finding
        }),
        Rule::OverCap | Rule::DeadPointer => Some(finding),
        _ => is_touched(&finding.path).then_some(finding),
    };
    Ok(check_memory(memory)?
        .into_iter()
        .filter_map(blame)
        .collect())
}
