//! What all machines share beside the memory: the format version, the policy and the recent entries.

use super::{Blob, INDEX, Tree};
use crate::profile::AGENT;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const FORMAT: u32 = 1;
pub const FORMAT_PATH: &str = ".mem/format";
pub const POLICY_PATH: &str = ".mem/policy.toml";
pub const RECENT_PATH: &str = ".mem/recent";
/// Present on a team branch, which has no index.
pub const TEAM_PATH: &str = ".mem/team";
/// A hash of the project's first commit, by which a fork finds this branch.
pub const ROOT_PATH: &str = ".mem/root";
/// This many of the entries last added or restored are the last to be evicted.
pub const RECENT_ENTRIES: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error("this memory has format {0}, and this git-mem reads up to format {FORMAT}")]
    NewerFormat(String),
    #[error("{POLICY_PATH} is not valid: {0}")]
    Invalid(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SizeUnit {
    /// UTF-16 code units, as Claude Code counts.
    Chars,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Overflow {
    Evict,
    Refuse,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TeamSource {
    pub remote: String,
    pub branch: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub index: String,
    pub max_lines: usize,
    pub max_size: usize,
    pub size_unit: SizeUnit,
    pub target_percent: usize,
    pub on_overflow: Overflow,
    pub pins: BTreeSet<String>,
    pub pinned_sections: BTreeSet<String>,
    /// Fingerprints of false alarms from the secret check.
    pub allowed_secrets: BTreeSet<String>,
    /// Hashes of the names that were purged, so that an old copy does not send one again.
    pub purged: BTreeSet<String>,
    pub team: Option<TeamSource>,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy {
            index: INDEX.to_owned(),
            max_lines: AGENT.max_lines,
            max_size: AGENT.max_size,
            size_unit: SizeUnit::Chars,
            target_percent: 90,
            on_overflow: Overflow::Evict,
            pins: BTreeSet::new(),
            pinned_sections: BTreeSet::new(),
            allowed_secrets: BTreeSet::new(),
            purged: BTreeSet::new(),
            team: None,
        }
    }
}

/// The policy file as written, with any keys that a later release added.
pub fn table(file: Option<&Blob>) -> Result<toml::Table, PolicyError> {
    let text = file.map(Blob::lossy).unwrap_or_default();
    text.parse()
        .map_err(|error: toml::de::Error| PolicyError::Invalid(error.message().to_owned()))
}

impl Policy {
    pub fn read(meta: &Tree) -> Result<Policy, PolicyError> {
        if let Some(format) = meta
            .get(FORMAT_PATH)
            .map(|blob| blob.lossy().trim().to_owned())
            && !format.parse().is_ok_and(|version: u32| version <= FORMAT)
        {
            return Err(PolicyError::NewerFormat(super::text::shorten(&format, 20)));
        }
        Policy::from_table(table(meta.get(POLICY_PATH))?)
    }

    pub fn from_table(table: toml::Table) -> Result<Policy, PolicyError> {
        let invalid =
            |error: toml::de::Error| PolicyError::Invalid(super::text::squeeze(&error.to_string()));
        let policy: Policy = table.try_into().map_err(invalid)?;
        let fault = if policy.max_lines < 5 || policy.max_size < 200 {
            "max_lines must be at least 5, and max_size at least 200"
        } else if !(10..=100).contains(&policy.target_percent) {
            "target_percent must be from 10 to 100"
        } else if !super::tree::is_safe(&policy.index)
            || policy.index.starts_with('.')
            || policy.index.contains('/')
        {
            "index must be a plain file name"
        } else {
            return Ok(policy);
        };
        Err(PolicyError::Invalid(fault.to_owned()))
    }

    pub fn to_table(&self) -> toml::Table {
        toml::Table::try_from(self).unwrap_or_default()
    }

    /// Stores the keys that differ from their defaults.
    pub fn write(&self, meta: &mut Tree) {
        let mut written = table(meta.get(POLICY_PATH)).unwrap_or_default();
        let defaults = Policy::default().to_table();
        written.remove("team");
        written.extend(self.to_table());
        written.retain(|key, value| defaults.get(key) != Some(value));
        if !written.is_empty() || meta.contains_key(POLICY_PATH) {
            meta.insert(POLICY_PATH.to_owned(), Blob::new(written.to_string()));
        }
    }
}

pub fn stamp_format(meta: &mut Tree) {
    meta.entry(FORMAT_PATH.to_owned())
        .or_insert_with(|| Blob::new(format!("{FORMAT}\n")));
}

pub fn root_file(commit: &str) -> Blob {
    Blob::new(super::text::short_hash(commit) + "\n")
}

/// The entries last added or restored, oldest first.
pub fn recent(file: Option<&Blob>) -> Vec<String> {
    file.map(|blob| blob.lossy().lines().map(str::to_owned).collect())
        .unwrap_or_default()
}

pub fn recent_file(paths: &[String]) -> Blob {
    let newest = &paths[paths.len().saturating_sub(RECENT_ENTRIES)..];
    Blob::new(
        newest
            .iter()
            .flat_map(|path| [path, "\n"])
            .collect::<String>(),
    )
}

pub fn mark_recent(meta: &mut Tree, paths: &[String]) {
    let mut list = recent(meta.get(RECENT_PATH));
    let newest = &paths[paths.len().saturating_sub(RECENT_ENTRIES)..];
    if newest.iter().any(|path| !list.contains(path)) {
        list.retain(|path| !newest.contains(path));
        list.extend_from_slice(newest);
        meta.insert(RECENT_PATH.to_owned(), recent_file(&list));
    }
}
