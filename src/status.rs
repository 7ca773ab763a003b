//! How a memory stands: what is unsent, the room under its caps, and what needs attention.
//! Finding out makes no connection, and changes nothing.

use crate::caps::{Limits, Measure, Moved};
use crate::check::{self, Fault};
use crate::config::{Binding, Machine};
use crate::error::{Error, Exit, Result};
use crate::memory::{Document, Layer, archive, entry};
use crate::merge::changes::Change;
use crate::merge::disagreement::{self, Disagreement};
use crate::stalls;
use crate::sync::last_sync::LastSync;
use crate::sync::setbacks::Setbacks;
use crate::sync::{Held, View, unsent};
use crate::team::{self, proposals};
use crate::unattended::notices;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// What would leave the index next is shown once the index has this much of a cap, in percent.
const WORTH_A_FORECAST: usize = 50;

/// The JSON of `git mem status`.
#[derive(Serialize)]
pub struct StatusReport {
    pub memories: Vec<MemoryStatus>,
    /// A line for each thing that keeps memory from being sent or received.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stalls: Vec<String>,
}

/// How one memory stands.
#[derive(Default, Serialize)]
pub struct MemoryStatus {
    pub project: String,
    pub dir: PathBuf,
    /// See [`Binding::dir_to_name`].
    #[serde(skip)]
    pub dir_to_name: Option<PathBuf>,
    /// Without its credentials.
    pub remote: Option<String>,
    pub branch: String,
    /// When a sync last succeeded, in seconds since 1970.
    #[serde(serialize_with = "as_timestamp")]
    pub last_sync: Option<i64>,
    /// Why the last sync failed, or the text of `read_error`.
    pub failure: Option<String>,
    pub entries: usize,
    pub archived: usize,
    pub index: Measure,
    pub caps: Measure,
    pub size_unit: &'static str,
    /// What the caps would take next. It is left empty while they are far off.
    pub next: Vec<Moved>,
    pub unsent: Vec<Change>,
    pub held: Vec<Held>,
    /// The files that stay on this machine.
    pub private: Vec<String>,
    pub disagreements: Vec<Disagreement>,
    /// The files that the index links to, and that are gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dead_links: Vec<String>,
    /// What unattended syncs did in the last days.
    pub notices: Vec<String>,
    /// Only a team's memory has any.
    pub proposals: Vec<ProposalStatus>,
    /// The usual team, if it follows that.
    pub team: Option<Box<MemoryStatus>>,
    /// The named teams that it follows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub teams: BTreeMap<Layer, MemoryStatus>,
    /// Set if the memory could not be read. Then only `project`, `dir` and `failure` are filled in.
    #[serde(skip)]
    pub read_error: Option<Error>,
}

/// A proposal from this machine that the team has not merged yet.
#[derive(Serialize)]
pub struct ProposalStatus {
    pub branch: String,
    pub url: Option<String>,
    pub files: Vec<String>,
}

/// A number that is no valid time is written as `null`, like no time at all.
fn as_timestamp<S: Serializer>(seconds: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    match seconds.map(jiff::Timestamp::from_second) {
        Some(Ok(time)) => serializer.collect_str(&time),
        Some(Err(_)) | None => serializer.serialize_none(),
    }
}

impl StatusReport {
    /// Only a memory that cannot be read makes `status` fail.
    pub fn exit(&self) -> Exit {
        let mut exit = Exit::Done;
        for memory in &self.memories {
            if let Some(error) = &memory.read_error {
                exit = exit.max(error.exit());
            }
        }
        exit
    }
}

impl MemoryStatus {
    pub fn all_teams(&self) -> Vec<(Layer, &MemoryStatus)> {
        let mut all = Vec::from_iter(self.team.as_deref().map(|team| (Layer::default(), team)));
        all.extend(self.teams.iter().map(|(layer, team)| (layer.clone(), team)));
        all
    }

    /// How much of the nearer cap the index uses. It is over 100 for an index that is over one.
    pub fn percent_full(&self) -> usize {
        let of_lines = percent(self.index.lines, self.caps.lines);
        let of_size = percent(self.index.size, self.caps.size);
        of_lines.max(of_size)
    }
}

fn percent(used: usize, cap: usize) -> usize {
    // The caps of a memory that could not be read are zero.
    (used * 100).div_ceil(cap.max(1))
}

/// The status of each binding. One that cannot be read does not hide the others.
pub fn of_bindings(machine: &Machine, bindings: &[Binding], stalls: Vec<String>) -> StatusReport {
    let mut memories = Vec::new();
    for binding in bindings {
        match read(machine, binding) {
            Ok(status) => memories.push(status),
            Err(error) => memories.push(unreadable(binding, error)),
        }
    }
    StatusReport { memories, stalls }
}

fn unreadable(binding: &Binding, error: Error) -> MemoryStatus {
    MemoryStatus {
        project: binding.label(),
        dir: binding.dir.clone(),
        dir_to_name: binding.dir_to_name().map(PathBuf::from),
        failure: Some(error.to_string()),
        read_error: Some(error),
        ..MemoryStatus::default()
    }
}

fn read(machine: &Machine, binding: &Binding) -> Result<MemoryStatus> {
    let view = View::open(machine, binding)?;
    let report = view.preview()?.report;
    let memory = view.local();
    let index_name = &memory.policy().index;
    let caps = Limits::caps(memory.policy());
    let last_sync = LastSync::load(machine, &binding.key);
    let setbacks = Setbacks::load(machine, &binding.key);
    let failure = stalls::last_failure(machine, binding, &setbacks);
    let archive_ids = memory.meta.keys().filter_map(|path| archive::id_of(path));
    let mut teams = BTreeMap::new();
    for team in team::followed_by(machine, binding)? {
        teams.insert(team.layer.clone(), read(machine, &team)?);
    }
    let index = caps.measure_file(view.loaded_index());
    let mut next = Vec::new();
    if caps.percent_used(index) >= WORTH_A_FORECAST {
        next = view.next_to_go()?;
    }
    let mut disagreements = disagreement::in_tree(&memory.files);
    for found in &mut disagreements {
        found.line = view.line_on_disk(&found.path, found.line);
    }
    Ok(MemoryStatus {
        project: report.project,
        dir: report.dir,
        dir_to_name: report.dir_to_name,
        remote: report.remote,
        branch: report.branch,
        last_sync: last_sync.synced,
        failure: failure.map(|failure| failure.message),
        entries: entry::topics(&memory.files, index_name).count(),
        archived: archive_ids.count(),
        index,
        next,
        caps: caps.most,
        size_unit: caps.unit_name(),
        unsent: report.unsent,
        held: [report.held, setbacks.undelivered()].concat(),
        private: private_files(&view),
        disagreements,
        dead_links: dead_links(&view)?,
        notices: notices::recent_events(machine, &binding.key),
        proposals: open_proposals(machine, binding),
        team: teams.remove(&Layer::default()).map(Box::new),
        teams,
        read_error: None,
    })
}

fn dead_links(view: &View) -> Result<Vec<String>> {
    // A team's index is generated from its notes.
    if view.is_team() {
        return Ok(Vec::new());
    }
    let memory = view.local();
    let policy = memory.policy();
    let index = Document::view(memory.files.get(&policy.index));
    let mut findings = check::check_pointers(&index, &memory.files, policy);
    let elsewhere = unsent::files(view, view.directory(), memory)?;
    check::excuse_unsent(&mut findings, &elsewhere);
    let mut paths = Vec::new();
    for finding in findings {
        if let Fault::DeadPointer { target } = finding.fault {
            paths.push(target);
        }
    }
    Ok(paths)
}

fn private_files(view: &View) -> Vec<String> {
    let patterns = view.private();
    let paths = view.local().files.keys();
    paths
        .filter(|path| patterns.is_match(path))
        .map(|path| path.to_string())
        .collect()
}

fn open_proposals(machine: &Machine, binding: &Binding) -> Vec<ProposalStatus> {
    let mut open = Vec::new();
    for proposal in proposals::load(machine, &binding.key) {
        open.push(ProposalStatus {
            branch: proposal.branch,
            url: proposal.url,
            files: proposal.files.into_iter().map(|file| file.path).collect(),
        });
    }
    open
}
