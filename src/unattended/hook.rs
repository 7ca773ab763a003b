//! What git-mem does at each of the agent's hook events.

use super::quiet_sync::{bindings_at, no_known_branches, recalled_from};
use super::{BackgroundJob, briefing, read_hook, spawn, start_hook};
use crate::agent::guest::Guest;
use crate::agent::protocol::{HookEvent, HookInput};
use crate::agent::settings::has_hooks;
use crate::config::{Binding, Config, Machine, SendMode};
use crate::disk::real_path;
use crate::error::Result;
use crate::setup::{agent_hooks, extras, find};
use crate::sync::setbacks::Failure;
use crate::{git, stalls, sync, team};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tracing::{debug, warn};

/// How long the end of a turn waits in foreground mode: enough for a fetch and a push.
const SEND_BUDGET: Duration = git::remote::TIMEOUT.saturating_mul(2);
/// How often a hook looks whether its job has ended.
const JOB_POLL_INTERVAL: Duration = Duration::from_millis(4);

/// One run of a hook.
pub struct HookCall<'a> {
    pub event: HookEvent,
    /// Which of the hooks of its event it is, from 1. Only a start has several.
    pub part: usize,
    /// The agent that ran it, unless that is the one whose memory this is.
    pub guest: Option<&'static Guest>,
    pub input: &'a HookInput,
    /// The folder that the conversation started in, which decides whose memory the agent uses.
    pub cwd: &'a Path,
    /// The plugin ran it, and not the agent's settings.
    pub is_from_plugin: bool,
}

impl HookCall<'_> {
    /// The real path of each file that a tool has just read or written.
    pub(super) fn tool_files(&self) -> Vec<PathBuf> {
        let start = self.input.cwd.as_deref().unwrap_or(self.cwd);
        let files = self.input.tool_files.iter();
        files.map(|file| real_path(&start.join(file))).collect()
    }
}

/// What a hook has to say. The default is nothing.
#[derive(Default)]
pub struct HookAnswer {
    /// For the model.
    pub context: String,
    /// For the person.
    pub notices: Vec<String>,
}

/// Does the work of an event. A hook never fails: an error, a broken config included, becomes a
/// stall, and the start of a conversation tells it.
pub fn answer(machine: &Machine, config: Result<Config>, call: &HookCall) -> HookAnswer {
    if call
        .guest
        .is_some_and(|guest| guest.is_at_own_work(&machine.home, call.cwd))
    {
        return HookAnswer::default();
    }
    if call.event == HookEvent::PostToolUse && call.input.is_read {
        return match config {
            Ok(config) => read_hook::answer(machine, &config, call),
            // The other events report it.
            Err(_) => HookAnswer::default(),
        };
    }
    // With both the plugin and hooks in the settings, each event would be answered twice.
    if call.is_from_plugin && has_hooks(&machine.agent.user_settings(), call.event) {
        return HookAnswer::default();
    }
    if call.part > 1 {
        let mut answer = HookAnswer::default();
        match config.and_then(|config| start_hook::later_part(machine, &config, call)) {
            Ok(context) => answer.context = context,
            Err(error) => debug!("the first hook reports this: {}", error.for_log()),
        }
        return answer;
    }
    let error = match config.and_then(|config| handle(machine, &config, call)) {
        Ok(answer) => return answer,
        Err(error) => error,
    };
    stalls::folder::keep_failure(machine, call.cwd, &error);
    let mut answer = HookAnswer::default();
    if call.event == HookEvent::SessionStart && !call.input.is_mid_session {
        answer.notices = vec![stalls::of_failure(&Failure::from(&error))];
    }
    answer
}

fn handle(machine: &Machine, config: &Config, call: &HookCall) -> Result<HookAnswer> {
    let mut bindings = bindings_at(machine, config, call.cwd);
    // At a start the job does this. A directory can also change hands during a conversation.
    if bindings.is_empty()
        && call.event != HookEvent::SessionStart
        && find::touches_binding(machine, config, call.cwd)
    {
        bindings = find::for_conversation(machine, config, call.cwd)?;
    }
    let mut answer = HookAnswer::default();
    match call.event {
        HookEvent::SessionStart => answer = start_hook::answer(machine, config, call, &bindings)?,
        HookEvent::UserPromptSubmit => {
            if !bindings.is_empty() && agent_hooks::has_recall(machine, config) {
                let memories = recalled_from(config, &bindings);
                let HookInput {
                    conversation,
                    prompt,
                    ..
                } = call.input;
                answer.context =
                    briefing::for_prompt(machine, &memories, conversation, prompt, call.cwd)?;
            }
        }
        HookEvent::PostToolUse => {
            for file in call.tool_files() {
                snapshot_if_memory(machine, &bindings, &file)?;
            }
        }
        HookEvent::Stop | HookEvent::SessionEnd => {
            // This runs after every turn, so with nothing to do it writes nothing, not even a log.
            if has_work(machine, config, &bindings) {
                send(config.hooks.mode, call);
            }
        }
    }
    Ok(answer)
}

/// Commits each memory that `file` is part of to the local history, so that the next write cannot
/// lose this version.
fn snapshot_if_memory(machine: &Machine, bindings: &[Binding], file: &Path) -> Result<()> {
    for binding in bindings {
        if covers_file(binding, file) {
            sync::snapshot(machine, binding)?;
        }
    }
    // A team's directory is inside the personal one. Finding the team takes reading a file, so the
    // path is looked at first.
    for binding in bindings {
        if !file.starts_with(&binding.dir) {
            continue;
        }
        for team in team::followed_by(machine, binding)? {
            if covers_file(&team, file) {
                sync::snapshot(machine, &team)?;
            }
        }
    }
    Ok(())
}

fn covers_file(binding: &Binding, file: &Path) -> bool {
    match file.strip_prefix(&binding.dir) {
        Ok(inside) => binding.covers(&inside.to_string_lossy().replace('\\', "/")),
        Err(_) => false,
    }
}

/// Whether a memory may have changes to send, or a new one has to be bound.
fn has_work(machine: &Machine, config: &Config, bindings: &[Binding]) -> bool {
    if bindings.is_empty() {
        return false;
    }
    for binding in bindings {
        if sync::may_have_changes(machine, binding) {
            return true;
        }
    }
    !extras::missing_extras(machine, config, bindings, &no_known_branches).is_empty()
}

/// Foreground mode is for a machine that may go when the conversation ends, so that end does not
/// back off. Any other machine tries again at its next start.
fn send(mode: SendMode, call: &HookCall) {
    if mode != SendMode::Foreground {
        spawn::start(BackgroundJob::Send, call.cwd);
    } else if call.event == HookEvent::SessionEnd {
        run_within(SEND_BUDGET, BackgroundJob::LastSend, call.cwd);
    } else {
        run_within(SEND_BUDGET, BackgroundJob::Send, call.cwd);
    }
}

/// How long a hook waits for something that it can do without. Tests set `GIT_MEM_WAIT_MS`, so
/// that their results do not depend on the machine's speed.
pub(super) fn patience(usual: Duration) -> Duration {
    match std::env::var("GIT_MEM_WAIT_MS").map(|given| given.parse()) {
        Ok(Ok(milliseconds)) => Duration::from_millis(milliseconds),
        _ => usual,
    }
}

/// How a job stood when the hook stopped waiting for it.
#[derive(PartialEq)]
pub(super) enum JobState {
    Done,
    Running,
    /// It did not start, or it crashed, or it could not record what went wrong.
    Failed,
}

/// Starts a job, and waits until it has ended or `budget` has run out.
pub(super) fn run_within(budget: Duration, job: BackgroundJob, cwd: &Path) -> JobState {
    let Some(mut process) = spawn::start(job, cwd) else {
        return JobState::Failed;
    };
    let started = Instant::now();
    while started.elapsed() < budget {
        match process.try_wait() {
            Ok(None) => std::thread::sleep(JOB_POLL_INTERVAL),
            Ok(Some(status)) if status.success() => return JobState::Done,
            Ok(Some(_)) => return JobState::Failed,
            Err(error) => {
                warn!(%error, "cannot wait for the job, which goes on in the background");
                return JobState::Running;
            }
        }
    }
    debug!(
        ?budget,
        "the budget ran out; the job goes on in the background"
    );
    JobState::Running
}
