//! Checks a personal memory: each of its files, its index, and how they fit together.

use super::file::{check_frontmatter, check_text};
use super::names::check_names;
use super::unindexed::{SIDE_ARCHIVE, unindexed};
use super::{Fault, Finding};
use crate::caps::{self, Limits, Loaded};
use crate::memory::path::file_name;
use crate::memory::{Blob, Block, BlockKind, Document, Policy, Tree, entry};
use crate::profile::AGENT;
use std::collections::BTreeSet;

/// All findings, sorted by rule, then by path and line.
pub fn check(files: &Tree, policy: &Policy) -> Vec<Finding> {
    let index_name = policy.index.as_str();
    let mut findings = Vec::new();
    for (path, blob) in files {
        findings.extend(check_text(path, blob, policy));
        if path.eq_ignore_ascii_case(index_name) && path != index_name {
            let index = index_name.to_owned();
            findings.push(Finding::of_file(path, Fault::IndexCase { index }));
        }
    }
    findings.extend(check_names(files));
    if let Some(blob) = files.get(index_name) {
        let index = Document::view(Some(blob));
        findings.extend(check_caps(blob, &index, policy));
        findings.extend(check_pointers(&index, files, policy));
        findings.extend(check_line_lengths(blob, &index, policy));
    }
    for path in unindexed(files, index_name) {
        findings.push(Finding::of_file(path, Fault::Unindexed));
    }
    for (path, blob) in entry::topics(files, index_name) {
        // The side archive and the index of a subfolder are lists, which have no frontmatter.
        if path != SIDE_ARCHIVE && file_name(path) != index_name {
            findings.extend(check_frontmatter(path, blob));
        }
    }
    findings.sort_by(|a, b| (a.rule(), &a.path, a.line).cmp(&(b.rule(), &b.path, b.line)));
    findings
}

/// Takes out the findings that call a pointer dead whose file is among `unsent`.
pub fn excuse_unsent(findings: &mut Vec<Finding>, unsent: &BTreeSet<String>) {
    findings.retain(|finding| match &finding.fault {
        Fault::DeadPointer { target } => !unsent.contains(target),
        _ => true,
    });
}

/// Finds an index that is over a cap, or near one. `index` is `blob`, parsed.
fn check_caps(blob: &Blob, index: &Document, policy: &Policy) -> Option<Finding> {
    let caps = Limits::caps(policy);
    let loaded = Loaded::of(&blob.lossy());
    let measure = caps.measure(&loaded);
    let usage = caps.usage(measure);
    if let Some(line) = caps.first_hidden_line(&loaded) {
        let hidden = titles_from(index, line);
        let fault = Fault::OverCap { usage, hidden };
        return Some(Finding::new(&policy.index, line, fault));
    }
    if Limits::target(policy).admit(measure) {
        return None;
    }
    Some(Finding::of_file(&policy.index, Fault::NearCap { usage }))
}

/// The titles of the entries that end on `line` or below it.
fn titles_from(index: &Document, line: usize) -> Vec<String> {
    let mut titles = Vec::new();
    for (block, first_line) in index.blocks.iter().zip(index.line_numbers()) {
        let is_entry = block.kind != BlockKind::Comment && block.level().is_none();
        if is_entry && first_line + block.text.lines().count() > line {
            titles.push(block.title());
        }
    }
    titles
}

/// Finds the pointers that are dead or repeated.
pub fn check_pointers(index: &Document, files: &Tree, policy: &Policy) -> Vec<Finding> {
    let index_name = &policy.index;
    // Team memory is synced by itself, so its files are not among `files`.
    let dead = caps::dead_pointers(index, files, &|path| !policy.teams.have(path));
    let repeated = caps::repeated_pointers(index);
    let line_numbers = index.line_numbers();
    let mut findings = Vec::new();
    for (position, block) in index.blocks.iter().enumerate() {
        let Some(target) = block.path() else {
            continue;
        };
        let line = line_numbers[position];
        if dead.contains(&position) {
            let target = target.to_owned();
            findings.push(Finding::new(
                index_name,
                line,
                Fault::DeadPointer { target },
            ));
        }
        if repeated.contains(&position) {
            let target = target.to_owned();
            let fault = Fault::RepeatedPointer { target };
            findings.push(Finding::new(index_name, line, fault));
        }
    }
    findings
}

/// Finds the pointers that are too long. They do no harm until the index nears its cap on size.
fn check_line_lengths(blob: &Blob, index: &Document, policy: &Policy) -> Vec<Finding> {
    let mut findings = Vec::new();
    let target = Limits::target(policy);
    if target.measure_file(Some(blob)).size <= target.most.size {
        return findings;
    }
    for (block, line) in index.blocks.iter().zip(index.line_numbers()) {
        let length = first_line_length(block);
        if block.link.is_some() && length > AGENT.advised_line_length {
            findings.push(Finding::new(
                &policy.index,
                line,
                Fault::LongLine { length },
            ));
        }
    }
    findings
}

fn first_line_length(block: &Block) -> usize {
    let first_line = block.text.lines().next();
    first_line.map_or(0, |line| line.trim_end().chars().count())
}
