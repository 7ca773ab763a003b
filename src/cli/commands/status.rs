//! `git mem status`.

use crate::caps::Moved;
use crate::cli::output::{self, Style};
use crate::cli::whereabouts::OUTSIDE_PROJECTS;
use crate::cli::{Context, render};
use crate::config::Binding;
use crate::error::{Exit, Result};
use crate::hint;
use crate::memory::Layer;
use crate::memory::text::count;
use crate::stalls::{self, Stall, StallCause};
use crate::status::{self, MemoryStatus, StatusReport};
use crate::team::{self, offers::TeamOffer};

const GAUGE_WIDTH: usize = 20;
/// A gauge turns yellow when less than this much of its cap is left.
const LOW_HEADROOM_PERCENT: usize = 10;
/// How many of the things that the caps would take next are shown.
const NEXT_SHOWN: usize = 3;
const TABLE_HEADINGS: [&str; 6] = ["Project", "Entries", "Index", "Unsent", "Last sync", ""];

/// Show what is not sent yet, and what needs attention
///
/// It makes no connection, and changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem status\n  git mem status --all")]
pub struct Status {
    /// Show a table of every memory on this machine
    #[arg(long)]
    all: bool,
}

impl Status {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let machine = &cx.machine;
        let config = cx.config()?;
        if self.all {
            let mut bindings = config.bindings.clone();
            bindings.sort_by_cached_key(Binding::label);
            let stalls = stalls::of_memories(machine, &config, &cx.cwd, &bindings);
            return Ok(self.report(cx, &bindings, &stalls));
        }
        let mut bindings = cx.bindings()?;
        let stalls = stalls::in_folder(machine, &config, &cx.cwd, &bindings);
        let offers = team::offers::find(machine, &cx.cwd, bindings.first());
        let is_set_up = !bindings.is_empty();
        if !is_set_up && !cx.out.wants_json && cx.is_outside_projects() {
            print_stalls(cx, &stalls, None);
            cx.out.print(OUTSIDE_PROJECTS);
            return Ok(Exit::Done);
        }
        if !is_set_up {
            bindings.push(cx.binding_or_proposed()?);
        }
        let exit = self.report(cx, &bindings, &stalls);
        if !cx.out.wants_json {
            render::row(
                &cx.out,
                "Team",
                &Vec::from_iter(offers.iter().map(TeamOffer::line)),
            );
        }
        if !is_set_up && !cx.out.wants_json {
            cx.out.print(cx.why_not_set_up(&bindings[0].dir));
        }
        Ok(exit)
    }

    fn report(&self, cx: &Context, bindings: &[Binding], stalls: &[Stall]) -> Exit {
        let main = if self.all { None } else { bindings.first() };
        let lines = stalls::lines(&cx.machine, stalls, main);
        let report = status::of_bindings(&cx.machine, bindings, lines);
        self.print(cx, &report);
        if !cx.out.wants_json {
            print_stalls(cx, stalls, main);
        }
        report.exit()
    }

    fn print(&self, cx: &Context, report: &StatusReport) {
        for memory in &report.memories {
            if let Some(error) = &memory.read_error {
                output::error(&format!("{}: ", memory.project), error);
            }
        }
        if cx.out.sorted_json(report) {
            return;
        }
        if self.all {
            print_table(cx, &report.memories);
            return;
        }
        let (main, others) = report
            .memories
            .split_first()
            .expect("a project has a binding, or a proposed one");
        if main.read_error.is_none() {
            print_details(cx, main);
        }
        if !others.is_empty() {
            print_table(cx, others);
        }
    }
}

/// Prints those that the details of `main` do not list.
fn print_stalls(cx: &Context, stalls: &[Stall], main: Option<&Binding>) {
    let mut failed = Vec::new();
    let mut others = Vec::new();
    for stall in stalls {
        match stall.cause {
            StallCause::Held(_) if main.is_some_and(|main| stall.is_of(&main.key)) => {}
            StallCause::Failed { .. } => failed.push(stall),
            _ => others.push(stall),
        }
    }
    for (label, group) in [("Failed", failed), ("Stuck", others)] {
        let lines = stalls::lines(&cx.machine, group, main);
        let red: Vec<String> = lines.into_iter().map(|line| Style::Red.on(line)).collect();
        render::row(&cx.out, label, &red);
    }
}

fn print_details(cx: &Context, memory: &MemoryStatus) {
    let out = &cx.out;
    let dir = cx.machine.show(&memory.dir);
    let entries = count(memory.entries, "entry");
    let contents = format!("{dir} ({entries}, {} archived)", memory.archived);
    render::row(out, "Memory", &[contents]);
    // What the store knows of an unlinked memory is about a remote that it no longer has.
    let is_unlinked = cx.is_unlinked(&memory.dir);
    if !is_unlinked {
        render::row(out, "Remote", &[remote_of(memory)]);
        render::row(out, "Last sync", &[last_sync_of(cx, memory)]);
    }

    let lines = gauge(memory.index.lines, memory.caps.lines, "lines");
    let size = gauge(memory.index.size, memory.caps.size, memory.size_unit);
    render::row(out, "Index", &[lines, size]);
    render::row(out, "Next out", &next_lines(&memory.next));

    if !is_unlinked {
        print_unsent(cx, memory);
    }
    render::row(out, "Private", &memory.private);
    let held = render::held_lines(&memory.held, memory.dir_to_name.as_deref());
    render::row(out, "Attention", &held);
    render::row(out, "Dead link", &dead_link_lines(memory));

    let mut open = disagreement_lines(memory, "");
    for (layer, team) in memory.all_teams() {
        open.extend(disagreement_lines(team, &layer.path_of("")));
    }
    render::row(out, "Undecided", &open);
    for (layer, team) in memory.all_teams() {
        print_team(cx, &layer, team);
    }
    render::row(out, "Lately", &memory.notices);
}

fn print_unsent(cx: &Context, memory: &MemoryStatus) {
    let mut unsent: Vec<String> = memory.unsent.iter().map(render::change).collect();
    if unsent.is_empty() {
        unsent.push("nothing".to_owned());
    }
    // With no remote, a sync only saves to the history on this machine.
    let label = if memory.remote.is_some() {
        "Unsent"
    } else {
        "Changed"
    };
    render::row(&cx.out, label, &unsent);
}

fn print_team(cx: &Context, layer: &Layer, team: &MemoryStatus) {
    let out = &cx.out;
    let mut overview = format!(
        "{} ({}), last sync {}",
        remote_of(team),
        count(team.entries, "entry"),
        last_sync_of(cx, team)
    );
    if !layer.is_usual() {
        overview = format!("{}/: {overview}", layer.folder());
    }
    render::row(out, "Team", &[overview]);

    let unshared: Vec<String> = team
        .unsent
        .iter()
        .map(|change| format!("{} ({} here)", layer.path_of(&change.path), change.action))
        .collect();
    render::row(out, "Unshared", &unshared);

    let mut proposals = Vec::new();
    for proposal in &team.proposals {
        let place = proposal.url.as_ref().unwrap_or(&proposal.branch);
        proposals.push(format!("{}: {place}", proposal.files.join(", ")));
    }
    render::row(out, "Proposal", &proposals);
}

fn next_lines(next: &[Moved]) -> Vec<String> {
    let (shown, rest) = next.split_at(next.len().min(NEXT_SHOWN));
    let mut lines = render::next_lines(shown);
    if !rest.is_empty() {
        lines.push(format!(
            "and {} more; see `git mem archive --next`",
            rest.len()
        ));
    }
    lines
}

fn dead_link_lines(memory: &MemoryStatus) -> Vec<String> {
    if memory.dead_links.is_empty() {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for path in &memory.dead_links {
        lines.push(format!("the index links to {path}, which is gone"));
    }
    let remedy = "`git mem restore NAME` gets a deleted note back, and `git mem check --fix` drops such links";
    lines.push(hint::aimed(remedy, memory.dir_to_name.as_deref()));
    lines
}

fn remote_of(memory: &MemoryStatus) -> String {
    match &memory.remote {
        Some(remote) => format!("{remote}, branch {}", memory.branch),
        None => "none; add one with `git mem setup`".to_owned(),
    }
}

/// Empty where it is not known.
fn last_sync_of(cx: &Context, memory: &MemoryStatus) -> String {
    if memory.read_error.is_some() {
        return String::new();
    }
    match memory.last_sync {
        Some(time) => render::ago(time, cx.machine.time),
        None => "never".to_owned(),
    }
}

/// `folder` is put before each path.
fn disagreement_lines(memory: &MemoryStatus, folder: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for found in &memory.disagreements {
        lines.push(format!(
            "disagreement at {folder}{}:{}; run `git mem resolve`",
            found.path, found.line
        ));
    }
    lines
}

/// Such as `[#####...............] 50 of 200 lines, 150 left`.
fn gauge(used: usize, cap: usize, unit: &str) -> String {
    let style = if used > cap {
        Style::Red
    } else if (cap - used) * 100 < cap * LOW_HEADROOM_PERCENT {
        Style::Yellow
    } else {
        Style::Green
    };
    let filled = (used * GAUGE_WIDTH).div_ceil(cap).min(GAUGE_WIDTH);
    let bar = style.on("#".repeat(filled)) + &".".repeat(GAUGE_WIDTH - filled);
    let side = if used > cap { "over" } else { "left" };
    let difference = used.abs_diff(cap);
    format!("[{bar}] {used} of {cap} {unit}, {difference} {side}")
}

fn print_table(cx: &Context, memories: &[MemoryStatus]) {
    let headings = TABLE_HEADINGS.map(|heading| Style::Bold.on(heading));
    let mut rows = vec![headings.to_vec()];
    for memory in memories {
        rows.push(vec![
            memory.project.clone(),
            memory.entries.to_string(),
            fullness_of(memory),
            unsent_of(memory),
            last_sync_of(cx, memory),
            Style::Red.on(troubles_of(memory).join(", ")),
        ]);
    }
    render::table(&cx.out, &rows);
}

/// Empty where it is not known.
fn fullness_of(memory: &MemoryStatus) -> String {
    if memory.read_error.is_some() {
        return String::new();
    }
    match memory.percent_full() {
        percent @ 0..=100 => format!("{percent}% full"),
        _ => "over a cap".to_owned(),
    }
}

fn unsent_of(memory: &MemoryStatus) -> String {
    match memory.remote {
        Some(_) => memory.unsent.len().to_string(),
        None => "no remote".to_owned(),
    }
}

fn troubles_of(memory: &MemoryStatus) -> Vec<&'static str> {
    let mut troubles = Vec::new();
    let has_team_failed = memory
        .all_teams()
        .iter()
        .any(|(_, team)| team.failure.is_some());
    if memory.failure.is_some() || has_team_failed {
        troubles.push("failed");
    }
    if !memory.held.is_empty() {
        troubles.push("held back");
    }
    if !memory.disagreements.is_empty() {
        troubles.push("disagreement");
    }
    if !memory.dead_links.is_empty() {
        troubles.push("dead link");
    }
    troubles
}
