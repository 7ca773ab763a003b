use crate::caps::{Limits, Measure};
use crate::cli::output::Style;
use crate::cli::{Context, render};
use crate::config::Binding;
use crate::error::{Exit, Result};
use crate::memory::text::count;
use crate::memory::{TEAM_FOLDER, archive, entry};
use crate::merge::changes::Change;
use crate::merge::disagreement::{self, Disagreement};
use crate::sync::last_sync::LastSync;
use crate::sync::{Held, View};
use crate::team::{self, proposals};
use crate::unattended::notices;
use serde::Serialize;
use std::path::PathBuf;

const GAUGE_WIDTH: usize = 20;

/// Show what is unsent, the headroom under the caps, and what needs attention
///
/// It makes no connection, and changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem status\n  git mem status --all")]
pub struct Status {
    /// Show a table of every memory on this machine
    #[arg(long)]
    all: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    project: String,
    dir: PathBuf,
    remote: Option<String>,
    branch: String,
    last_sync: Option<String>,
    failure: Option<String>,
    entries: usize,
    archived: usize,
    index: Measure,
    caps: Measure,
    size_unit: &'static str,
    unsent: Vec<Change>,
    held: Vec<Held>,
    private: Vec<String>,
    disagreements: Vec<Disagreement>,
    notices: Vec<String>,
    proposals: Vec<OpenProposal>,
    team: Option<Box<Summary>>,
    #[serde(skip)]
    synced: String,
}

#[derive(Serialize)]
struct OpenProposal {
    branch: String,
    url: Option<String>,
    files: Vec<String>,
}

fn summarise(cx: &Context, binding: &Binding) -> Result<Summary> {
    let session = View::open(&cx.machine, binding)?;
    let (report, memory, outcome) = (
        session.preview()?.report,
        session.local().clone(),
        LastSync::load(&cx.machine, &binding.key),
    );
    let (policy, private) = (memory.policy().clone(), session.private());
    let caps = Limits::caps(&policy);
    let open = |proposal: proposals::Proposal| OpenProposal {
        branch: proposal.branch,
        url: proposal.url,
        files: proposal.files.into_iter().map(|file| file.path).collect(),
    };
    Ok(Summary {
        last_sync: outcome
            .synced
            .and_then(|time| jiff::Timestamp::from_second(time).ok())
            .map(|time| time.to_string()),
        synced: outcome.synced.map_or("never".to_owned(), |time| {
            render::ago(time, cx.machine.time)
        }),
        failure: outcome.failure,
        entries: entry::topics(&memory.files, &policy.index).count(),
        archived: memory
            .meta
            .keys()
            .filter_map(|path| archive::id_of(path))
            .count(),
        index: caps.measure_file(memory.files.get(&policy.index)),
        caps: caps.most,
        size_unit: caps.unit_name(),
        private: memory
            .files
            .keys()
            .filter(|path| private.is_match(path))
            .map(|path| path.to_string())
            .collect(),
        disagreements: disagreement::in_tree(&memory.files),
        notices: notices::load(&cx.machine, &binding.key)
            .into_iter()
            .filter(|notice| !notice.standing)
            .map(|notice| notice.text)
            .collect(),
        proposals: proposals::load(&cx.machine, &binding.key)
            .into_iter()
            .map(open)
            .collect(),
        team: team::binding_of(&cx.machine, binding)
            .map(|team| summarise(cx, &team))
            .transpose()?
            .map(Box::new),
        project: report.project,
        dir: report.dir,
        remote: report.remote,
        branch: report.branch,
        unsent: report.unsent,
        held: report.held,
    })
}

impl Status {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let mut bindings = if self.all {
            cx.config()?.bindings
        } else {
            cx.bindings()?
        };
        let is_set_up = self.all || !bindings.is_empty();
        bindings.extend((!is_set_up).then(|| cx.binding_or_proposed()).transpose()?);
        bindings.sort_by_cached_key(|binding| self.all.then(|| binding.label()));
        let mut exit = Exit::Done;
        let mut summary = |binding: &Binding| {
            summarise(cx, binding).unwrap_or_else(|error| {
                crate::cli::output::error(&format!("{}: ", binding.label()), &error);
                exit = exit.max(error.exit());
                Summary {
                    project: binding.label(),
                    dir: binding.dir.clone(),
                    failure: Some(error.to_string()),
                    ..Summary::default()
                }
            })
        };
        let summaries: Vec<Summary> = bindings.iter().map(&mut summary).collect();
        if cx.out.json(&serde_json::json!({ "memories": summaries })) {
            return Ok(exit);
        }
        let (main, others) = summaries.split_at(usize::from(!self.all));
        main.iter()
            .filter(|summary| summary.caps.lines > 0)
            .for_each(|summary| print_one(cx, summary));
        if self.all || !others.is_empty() {
            print_table(cx, others);
        }
        if !is_set_up {
            cx.out
                .print("This project is not set up yet: run `git mem init`.");
        }
        Ok(exit)
    }
}

fn gauge(used: usize, most: usize, unit: &str) -> String {
    let filled = (used * GAUGE_WIDTH).div_ceil(most).min(GAUGE_WIDTH);
    let (style, rest) = match most.checked_sub(used) {
        Some(left) => (
            if left * 10 < most {
                Style::Yellow
            } else {
                Style::Green
            },
            format!("{left} left"),
        ),
        None => (Style::Red, format!("{} over", used - most)),
    };
    format!(
        "[{}{}] {used} of {most} {unit}, {rest}",
        style.on("#".repeat(filled)),
        ".".repeat(GAUGE_WIDTH - filled)
    )
}

fn print_one(cx: &Context, summary: &Summary) {
    let row = |label: &str, lines: &[String]| {
        for (n, line) in lines.iter().enumerate() {
            cx.out.print(format!(
                "{} {line}",
                Style::Bold.on(format!("{:<9}", if n == 0 { label } else { "" }))
            ));
        }
    };
    let place = |summary: &Summary| {
        summary.remote.as_ref().map_or(
            "none; add one with `git mem init --remote URL`".to_owned(),
            |remote| format!("{remote}, branch {}", summary.branch),
        )
    };
    let failure = |summary: &Summary| {
        summary
            .failure
            .iter()
            .map(|text| Style::Red.on(crate::memory::text::squeeze(text)))
            .collect::<Vec<_>>()
    };
    row(
        "Memory",
        &[format!(
            "{} ({}, {} archived)",
            cx.machine.show(&summary.dir),
            count(summary.entries, "entry"),
            summary.archived
        )],
    );
    row("Remote", &[place(summary)]);
    row("Last sync", std::slice::from_ref(&summary.synced));
    row("Failed", &failure(summary));
    row(
        "Index",
        &[
            gauge(summary.index.lines, summary.caps.lines, "lines"),
            gauge(summary.index.size, summary.caps.size, summary.size_unit),
        ],
    );
    row(
        "Unsent",
        &if summary.unsent.is_empty() {
            vec!["nothing".to_owned()]
        } else {
            summary.unsent.iter().map(render::change).collect()
        },
    );
    row("Private", &summary.private);
    row("Attention", &render::held_lines(&summary.held));
    let team_open = summary.team.iter().flat_map(|team| {
        team.disagreements
            .iter()
            .map(|found| format!("{TEAM_FOLDER}/{}:{}", found.path, found.line))
    });
    let open = summary
        .disagreements
        .iter()
        .map(|found| format!("{}:{}", found.path, found.line))
        .chain(team_open);
    row(
        "Open",
        &open
            .map(|place| format!("disagreement at {place}; run `git mem resolve`"))
            .collect::<Vec<_>>(),
    );
    if let Some(team) = &summary.team {
        row(
            "Team",
            &[format!(
                "{} ({}), last sync {}",
                place(team),
                count(team.entries, "entry"),
                team.synced
            )],
        );
        row("Failed", &failure(team));
        row(
            "Unshared",
            &team
                .unsent
                .iter()
                .map(|change| format!("{TEAM_FOLDER}/{} ({} here)", change.path, change.action))
                .collect::<Vec<_>>(),
        );
        row(
            "Proposal",
            &team
                .proposals
                .iter()
                .map(|open| {
                    format!(
                        "{}: {}",
                        open.files.join(", "),
                        open.url.as_ref().unwrap_or(&open.branch)
                    )
                })
                .collect::<Vec<_>>(),
        );
    }
    row("Lately", &summary.notices);
}

fn print_table(cx: &Context, summaries: &[Summary]) {
    let row = |summary: &Summary| {
        let left = |used: usize, most: usize| 100 - (used * 100).div_ceil(most.max(1)) as i64;
        let headroom = left(summary.index.lines, summary.caps.lines)
            .min(left(summary.index.size, summary.caps.size));
        let troubles = [
            (summary.failure.is_some(), "failed"),
            (!summary.held.is_empty(), "held back"),
            (!summary.disagreements.is_empty(), "disagreement"),
        ];
        let note = troubles
            .iter()
            .filter(|(is_so, _)| *is_so)
            .map(|(_, word)| *word)
            .collect::<Vec<_>>()
            .join(", ");
        vec![
            summary.project.clone(),
            summary.entries.to_string(),
            format!("{headroom}%"),
            summary.unsent.len().to_string(),
            summary.synced.clone(),
            Style::Red.on(note),
        ]
    };
    let head = ["Project", "Entries", "Headroom", "Unsent", "Last sync", ""]
        .map(|title| Style::Bold.on(title))
        .to_vec();
    render::table(
        &cx.out,
        &std::iter::once(head)
            .chain(summaries.iter().map(row))
            .collect::<Vec<_>>(),
    );
}
