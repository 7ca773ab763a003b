//! What happens at the start of a conversation.

use super::briefing::{self, relay};
use super::hook::{HookAnswer, HookCall, JobState, patience, run_within};
use super::quiet_sync::bindings_at;
use super::{BackgroundJob, no_config, spawn};
use crate::agent::guest::Guest;
use crate::agent::settings::{START_HOOKS, start_hooks_in};
use crate::config::{Binding, BindingKind, Config, Machine};
use crate::error::Result;
use crate::setup::guests::{self, Visit};
use crate::setup::{defaults, find};
use crate::sync::setbacks::Failure;
use crate::team::offers::TeamOffer;
use crate::{meaning, stalls, team};
use std::path::Path;
use std::time::Duration;
use tracing::{debug, warn};

/// How long a start waits for its sync, which then goes on in the background.
const START_BUDGET: Duration = Duration::from_millis(2500);
/// How long the other hooks of a start wait for the first.
const RELAY_BUDGET: Duration = START_BUDGET.saturating_mul(2);

const JOB_FAILED: &str = "the sync failed, and could not record why; run `git mem sync`";

/// `bindings` are those of the folder, as far as the config shows before any sync.
pub(super) fn answer(
    machine: &Machine,
    config: &Config,
    call: &HookCall,
    bindings: &[Binding],
) -> Result<HookAnswer> {
    let mut answer = HookAnswer::default();
    if !bindings.is_empty() || could_get_binding(machine, config, call.cwd) {
        answer = sync_and_brief(machine, call, bindings)?;
    } else {
        debug!(cwd = ?call.cwd, "no sync: no binding here, and no default could take it");
        if !call.input.is_mid_session {
            answer
                .notices
                .extend(no_config::notice(machine, call.is_from_plugin));
            answer.notices.extend(team_offers(machine, call.cwd, None));
        }
    }
    if let Some(guest) = call.guest {
        welcome(machine, guest, call.cwd, &mut answer)?;
    }
    Ok(answer)
}

/// Whether it is worth starting a job to look for the binding of a folder that shows none.
fn could_get_binding(machine: &Machine, config: &Config, cwd: &Path) -> bool {
    defaults::adopts_projects(machine, config) || find::could_be_known(machine, config, cwd)
}

/// Syncs, briefs the model, and tells the person what is stuck and what has happened.
fn sync_and_brief(
    machine: &Machine,
    call: &HookCall,
    bindings_before: &[Binding],
) -> Result<HookAnswer> {
    let cwd = call.cwd;
    let had_layer = has_layer(machine, bindings_before);
    // After a clearing or a compaction the person is in the middle of their work, and memory was
    // received when they began.
    let mut job_state = JobState::Running;
    if !call.input.is_mid_session {
        job_state = run_within(patience(START_BUDGET), BackgroundJob::Start, cwd);
    }

    // The job may have added bindings.
    let config = Config::load(machine)?;
    let bindings = bindings_at(machine, &config, cwd);
    let mut answer = HookAnswer::default();
    // With no layer known when they started, the other hooks have not waited.
    let mut hooks = 1;
    if had_layer || call.guest.is_some() {
        hooks = start_hooks(machine, call);
    }
    let mut left_out = Vec::new();
    match briefing::at_start(machine, &bindings, hooks) {
        Ok(briefing) => {
            left_out = briefing.left_out;
            answer.context = own_part(machine, call, briefing.parts, had_layer);
        }
        // The agent has its index all the same, and the notices may say what is wrong.
        Err(error) => warn!("going on without a briefing: {}", error.for_log()),
    }
    if call.input.is_mid_session {
        spawn::start(BackgroundJob::Start, cwd);
        return Ok(answer);
    }
    answer.notices = briefing::stall_lines(machine, &config, cwd, &bindings);
    if job_state == JobState::Failed {
        answer.notices.push(JOB_FAILED.to_owned());
    }
    answer.notices.extend(briefing::news(machine, &bindings));
    if let Err(error) = meaning::check(machine) {
        let notice = format!("recall goes by words alone, since {error}; run `git mem model`");
        answer.notices.push(notice);
    }
    if had_layer && let Some(main) = bindings.first() {
        answer
            .notices
            .extend(briefing::of_notes_left_out(machine, main, &left_out, hooks));
    }
    answer
        .notices
        .extend(team_offers(machine, cwd, bindings.first()));
    Ok(answer)
}

/// What this hook says of a briefing. It leaves the rest for the others, if they are waiting.
fn own_part(
    machine: &Machine,
    call: &HookCall,
    mut parts: Vec<String>,
    are_waiting: bool,
) -> String {
    if call.guest.is_some() {
        // Its one hook has room for all.
        return parts.join("\n").trim().to_owned();
    }
    let first = parts.remove(0);
    if are_waiting && let Err(error) = relay::leave(machine, &conversation_of(call), &parts) {
        warn!("the other hooks go on by themselves: {}", error.for_log());
    }
    first
}

/// Adds what Claude Code has without being told: the index, and the right to write beside it.
fn welcome(machine: &Machine, guest: &Guest, cwd: &Path, answer: &mut HookAnswer) -> Result<()> {
    let bindings = find::by_path(machine, &Config::load(machine)?, cwd);
    let main = bindings.iter().find(|binding| binding.is_main());
    let started = guests::note_start(machine, guest, main);
    let Some(main) = main else {
        return Ok(());
    };
    // The person has been told to name the folder on the command line.
    let visit = Visit::of(machine, guest).unwrap_or_default();
    let is_by_hand = visit.cannot_list_folders(guest);
    let may_write = is_by_hand || matches!(started, Ok(true));
    match started {
        Err(error) => answer
            .notices
            .push(stalls::of_failure(&Failure::from(&error))),
        Ok(_) if may_write || main.kind != BindingKind::Project => {}
        Ok(_) if visit.is_for_other_profile(machine) => answer.notices.push(format!(
            "{} cannot write to this memory, since it has the projects of another profile; \
             `git mem hooks install --{}` gives it this one's instead",
            guest.profile.name, guest.profile.flag
        )),
        Ok(_) => answer.notices.push(format!(
            "{} can use this project's memory folder from its next start on",
            guest.profile.name
        )),
    }
    let introduction = briefing::for_guest(machine, main, may_write)?;
    answer.context = format!("{introduction}\n\n{}", answer.context)
        .trim()
        .to_owned();
    Ok(())
}

/// What a later one of the start's hooks hands over: more of the layers' notes.
pub(super) fn later_part(machine: &Machine, config: &Config, call: &HookCall) -> Result<String> {
    let bindings = bindings_at(machine, config, call.cwd);
    if !has_layer(machine, &bindings) {
        return Ok(String::new());
    }
    let wait = patience(RELAY_BUDGET);
    if let Some(part) = relay::take(machine, &conversation_of(call), call.part, wait)? {
        return Ok(part);
    }
    let briefing = briefing::at_start(machine, &bindings, start_hooks(machine, call))?;
    Ok(briefing
        .parts
        .into_iter()
        .nth(call.part - 1)
        .unwrap_or_default())
}

fn has_layer(machine: &Machine, bindings: &[Binding]) -> bool {
    if bindings.iter().any(Binding::is_global) {
        return true;
    }
    let followed = bindings
        .first()
        .map(|main| team::followed_by(machine, main));
    matches!(followed, Some(Ok(teams)) if !teams.is_empty())
}

fn start_hooks(machine: &Machine, call: &HookCall) -> usize {
    if call.is_from_plugin || call.guest.is_some() {
        return START_HOOKS;
    }
    start_hooks_in(&machine.agent.user_settings())
}

fn conversation_of(call: &HookCall) -> String {
    format!("{} {}", call.input.conversation, call.cwd.display())
}

fn team_offers(machine: &Machine, cwd: &Path, main: Option<&Binding>) -> Vec<String> {
    team::offers::take_untold(machine, cwd, main)
        .iter()
        .map(TeamOffer::line)
        .collect()
}
