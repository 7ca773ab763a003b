//! `git mem doctor`.

use crate::agent::guest::GUESTS;
use crate::cli::output::Style;
use crate::cli::{Context, guests, render, team_check};
use crate::config::{Binding, BindingKind, Machine};
use crate::error::{Exit, REPAIR_HINT, Result, quoted};
use crate::memory::text::squeeze;
use crate::profile::AGENT;
use crate::setup::doctor::{
    self, DoctorCheck, OLDEST_GIT, SetupFact, SetupFault, SetupPart, StrandedMemory,
};
use crate::setup::doctor_places::LinkedMemory;
use crate::stalls::{self, StallCause, install_command};
use serde::Serialize;

/// Find out why something does not work
///
/// It checks git, the config, the history on this machine, the remote and the hooks. It also notices when the
/// agent's memory is turned off, or was left behind by a project that moved.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git mem doctor")]
pub struct Doctor {}

/// The checks in words, as the table and `--json` give them.
#[derive(Serialize)]
struct DoctorReport {
    checks: Vec<DoctorRow>,
}

/// One check in words.
#[derive(Serialize)]
struct DoctorRow {
    detail: String,
    name: &'static str,
    ok: bool,
    /// Only the table has this, so that a script finds a bare path in `detail`.
    #[serde(skip)]
    remark: &'static str,
}

impl DoctorRow {
    fn new(name: &'static str, ok: bool, detail: String) -> DoctorRow {
        DoctorRow {
            detail,
            name,
            ok,
            remark: "",
        }
    }
}

impl Doctor {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let machine = &cx.machine;
        let checks = doctor::examine(machine, &cx.cwd, cx.config(), bindings_with_teams(cx));
        let mut report = DoctorReport {
            checks: checks.iter().map(|check| row(machine, check)).collect(),
        };
        report.checks.extend(guest_rows(cx));
        report.checks.extend(stall_rows(cx));
        report.checks.extend(team_rows(cx));
        report.checks.extend(team_check_rows(cx));
        if !cx.out.json(&report) {
            let table: Vec<_> = report.checks.iter().map(cells).collect();
            render::table(&cx.out, &table);
        }
        if report.checks.iter().all(|row| row.ok) {
            Ok(Exit::Done)
        } else {
            Ok(Exit::Attention)
        }
    }
}

fn guest_rows(cx: &Context) -> Vec<DoctorRow> {
    let mut rows = Vec::new();
    for guest in GUESTS {
        if let Some(verdict) = guests::examine(cx, guest) {
            let ok = verdict.is_ok();
            let detail = verdict.unwrap_or_else(|fault| fault);
            rows.push(DoctorRow::new(guest.profile.flag, ok, detail));
        }
    }
    rows
}

/// A row for each stall that the checks of the set-up do not show.
fn stall_rows(cx: &Context) -> Vec<DoctorRow> {
    // Those checks fail if one of these cannot be read.
    let (Ok(config), Ok(bindings)) = (cx.config(), cx.bindings()) else {
        return Vec::new();
    };
    let mut found = stalls::in_folder(&cx.machine, &config, &cx.cwd, &bindings);
    found.retain(|stall| !matches!(stall.cause, StallCause::Hooks(_)));
    let mut rows = Vec::new();
    for detail in stalls::lines(&cx.machine, &found, bindings.first()) {
        rows.push(DoctorRow::new("sync", false, detail));
    }
    rows
}

/// Not to follow a team is no fault.
fn team_rows(cx: &Context) -> Vec<DoctorRow> {
    let bindings = cx.bindings().unwrap_or_default();
    let mut rows = Vec::new();
    for offer in crate::team::offers::find(&cx.machine, &cx.cwd, bindings.first()) {
        rows.push(DoctorRow::new("team", true, offer.line()));
    }
    rows
}

/// A row for each team whose check is unsafe. It fails nothing, since this machine is in order.
fn team_check_rows(cx: &Context) -> Vec<DoctorRow> {
    let mut rows = Vec::new();
    // The checks of the set-up show what cannot be read.
    let Ok(bindings) = bindings_with_teams(cx) else {
        return rows;
    };
    for binding in bindings {
        if binding.kind == BindingKind::Team
            && let Ok(Some(detail)) = team_check::unsafe_check_warning(&cx.machine, &binding)
        {
            rows.push(DoctorRow::new("team check", true, detail));
        }
    }
    rows
}

/// Each binding of the project, followed by that of its team memory.
fn bindings_with_teams(cx: &Context) -> Result<Vec<Binding>> {
    let mut all = Vec::new();
    for binding in cx.bindings()? {
        // A state that cannot be read fails the check of the personal memory.
        let teams = crate::team::followed_by(&cx.machine, &binding).unwrap_or_default();
        all.push(binding);
        all.extend(teams);
    }
    Ok(all)
}

fn cells(row: &DoctorRow) -> Vec<String> {
    let state = if row.ok {
        Style::Green.on("ok")
    } else {
        Style::Red.on("FAIL")
    };
    vec![state, row.name.to_owned(), row.detail.clone() + row.remark]
}

fn row(machine: &Machine, check: &DoctorCheck) -> DoctorRow {
    let detail = match &check.verdict {
        Ok(fact) => describe_fact(machine, fact),
        // An error can quote several lines of git's, and a row has one.
        Err(fault) => squeeze(&describe_fault(machine, fault)),
    };
    let mut row = DoctorRow::new(name_of(check.part), check.verdict.is_ok(), detail);
    if let Ok(SetupFact::Unwritten(_)) = check.verdict {
        row.remark = " (not created yet)";
    }
    row
}

fn name_of(part: SetupPart) -> &'static str {
    match part {
        SetupPart::Git => "git",
        SetupPart::Config => "config",
        SetupPart::Store => "store",
        SetupPart::Log => "log",
        SetupPart::Model => "model",
        SetupPart::Memory => "memory",
        SetupPart::Remote => "remote",
        SetupPart::Hooks => "hooks",
        SetupPart::AutoMemory => "auto memory",
        SetupPart::Stranded => "stranded",
    }
}

fn describe_fact(machine: &Machine, fact: &SetupFact) -> String {
    match fact {
        SetupFact::GitVersion(version) => version.clone(),
        SetupFact::Place(path) | SetupFact::Unwritten(path) => machine.show(path),
        SetupFact::NotSetUp(dir) => {
            format!("{} (not set up; run `git mem setup`)", machine.show(dir))
        }
        SetupFact::Linked(linked) => describe_linked(linked),
        SetupFact::Model(name) => name.clone(),
        SetupFact::NoRemote => "none".to_owned(),
        SetupFact::RemoteAnswers {
            address,
            branch,
            has_branch,
        } => {
            let has = if *has_branch { "has" } else { "has no" };
            format!("{address} answers, and {has} branch {branch}")
        }
        SetupFact::Hooks {
            in_agent,
            missing_parts,
            in_repository,
        } => {
            let mut agent = format!("in {}'s settings", AGENT.name);
            if !in_agent {
                agent = format!("not {agent} (`{}` adds them)", install_command());
            } else if !missing_parts.is_empty() {
                let parts = missing_parts.join(" or ");
                agent = format!(
                    "{agent}, without {parts} (run `{}` again)",
                    install_command()
                );
            }
            if *in_repository {
                return format!("{agent}; git's hooks are in this repository");
            }
            format!("{agent}; git's hooks, which are optional, are not in this repository")
        }
        SetupFact::AutoMemoryOn => "on".to_owned(),
        SetupFact::Stranded(stranded) => describe_stranded(machine, stranded),
    }
}

/// What is wrong, and after a semicolon what to do about it.
fn describe_fault(machine: &Machine, fault: &SetupFault) -> String {
    match fault {
        SetupFault::Error(error) => match error.hint() {
            Some(hint) => format!("{error}; {hint}"),
            None => error.to_string(),
        },
        SetupFault::GitTooOld(version) => {
            let [major, minor] = OLDEST_GIT;
            format!("{version} is too old; install git {major}.{minor} or later")
        }
        SetupFault::StoreDamaged(path) => format!("{} is damaged; {REPAIR_HINT}", path.display()),
        SetupFault::Hooks(fault) => stalls::of_hook_fault(machine, fault),
        SetupFault::AutoMemoryOffByVariable => {
            format!("it is off; unset {}", AGENT.variables.disable_memory)
        }
        SetupFault::AutoMemoryOffBySettings(file) => format!(
            "it is off; set {} to true in {}",
            AGENT.settings.memory_enabled_key,
            machine.show(file)
        ),
        SetupFault::Stranded(stranded) => describe_stranded(machine, stranded),
    }
}

fn describe_linked(linked: &LinkedMemory) -> String {
    let link = quoted(&linked.link.to_string_lossy());
    let target = quoted(&linked.target.to_string_lossy());
    // No one command does this in all the shells of Windows.
    let remedy = if cfg!(windows) {
        format!("delete the link, copy {target} to its place, and run `git mem sync`")
    } else {
        format!("run `rm {link} && cp -Rp {target} {link} && git mem sync`")
    };
    format!(
        "{link} is a symlink: {} refuses unattended writes there, and a cloud drive that syncs \
         it too can revive deleted notes; to move to real files, {remedy}",
        AGENT.name
    )
}

fn describe_stranded(machine: &Machine, stranded: &StrandedMemory) -> String {
    let dir = machine.show(&stranded.dir);
    let own_dir = match &stranded.own_dir {
        Some(own_dir) => machine.show(own_dir),
        None => "its memory directory".to_owned(),
    };
    format!(
        "{dir} holds memory of a path that is gone; if it is this project's, \
         copy what is missing to {own_dir}, run `git mem sync`, and delete it"
    )
}
