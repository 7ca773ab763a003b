//! `git mem setup`. It asks all its questions first, so that a person who cancels has changed nothing.

use super::setup_repo::choose_repo;
use super::setup_summary::Summary;
use super::{hooks, init, init_all, manual, sync};
use crate::agent::guest::{GUESTS, Guest};
use crate::cli::{Context, guests, output, prompt};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::git::url;
use crate::setup::agent_hooks::{self, HookChoices};
use crate::setup::guests::Visit;
use crate::setup::init_all::{CandidateFate, MachineSurvey, ProjectChoice, UnusableMemory};
use crate::setup::{first_run, front_page};

/// Set up this machine, or add a project
///
/// Run it on each machine, and again in any project that you want to add. It asks for a private git repo, and can
/// create one with `gh` or `glab`. It offers the current project and each that has memory here, installs Claude Code's
/// hooks, the man pages and the completions, and syncs. It offers hooks for each other agent that it finds. An empty
/// repo gets a README that says what it holds.
///
/// With --yes it asks nothing, and takes only the current project and those that the repo holds already. Each
/// agent that it finds gets the hooks.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git mem setup
  git mem setup --remote git@example.com:me/memory.git --yes")]
pub struct Setup {
    /// The URL or path of a private repo [default: the one in use, or else it asks]
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// The same as --remote
    #[arg(conflicts_with = "remote")]
    url: Option<String>,
}

impl Setup {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        require_usable_options(cx)?;
        let mut survey = match choose_repo(cx, self.remote.or(self.url)) {
            Err(Error::Remote(cause)) => return Ok(super::remote::report_unreachable(cause)),
            chosen => chosen?,
        };
        let mut summary = Summary::new(survey.remote());
        let choice = choose_projects(cx, &mut survey, &mut summary)?;
        let wants_hooks = agent_hooks::are_installed(&cx.machine)
            || cx.confirm_recommended(&hooks::install_question())?;
        let wanted_guests = choose_guests(cx)?;

        if survey.is_empty_repo() {
            add_front_page(cx, survey.remote());
        }
        survey.bind(&cx.machine, &choice, &mut |binding, fate| {
            if fate == CandidateFate::LeftOut {
                summary.left_out.push(binding.root.clone());
            }
        })?;
        let bindings = survey.finish(&cx.machine)?;
        if wants_hooks {
            let installed =
                agent_hooks::install(&cx.machine, &cx.program()?, HookChoices::default());
            summary.hooks = summary.note_failure("the hooks: ", installed);
        }
        for guest in wanted_guests {
            let label = format!("{}: ", guest.profile.name);
            let line = summary.note_failure(&label, guests::install(cx, guest));
            summary.guests.extend(line);
        }
        summary.manual = summary.note_failure("the manual: ", manual::install_quietly(cx));
        if !bindings.is_empty() || cx.out.wants_json {
            let synced = sync::run_on(cx, &bindings, cx.sync_options())?;
            summary.exit = summary.exit.max(synced);
        }
        summary.print(cx, &survey, &bindings)?;
        Ok(summary.exit)
    }
}

/// The other agents on this machine that are to have the memory too.
fn choose_guests(cx: &Context) -> Result<Vec<&'static Guest>> {
    let mut chosen = Vec::new();
    for guest in GUESTS {
        if guests::serves_other_profile(cx, guest) {
            continue;
        }
        let question = format!("Give {} the same memory?", guest.profile.name);
        if Visit::of(&cx.machine, guest).is_some()
            || guest.is_on_machine(&cx.machine.home) && cx.confirm_recommended(&question)?
        {
            chosen.push(guest);
        }
    }
    Ok(chosen)
}

fn require_usable_options(cx: &Context) -> Result<()> {
    if cx.dir.is_some() {
        return Err(Error::usage(
            "setup takes no --dir",
            "to sync a folder of your own, run `git mem init --dir DIR --remote URL`",
        ));
    }
    if !cx.yes && !cx.can_ask() {
        return Err(Error::usage(
            "setup has questions, and cannot ask them here",
            "run it in a terminal, or add --yes to take the recommended answers",
        ));
    }
    Ok(())
}

/// The current project is asked about by itself, and the others in one list.
fn choose_projects(
    cx: &Context,
    survey: &mut MachineSurvey,
    summary: &mut Summary,
) -> Result<ProjectChoice> {
    let current = match current_project(cx, survey) {
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        proposed => summary.note_failure("this project: ", proposed).flatten(),
    };
    for memory in &survey.unusable {
        if let UnusableMemory::CannotBind { folder, error } = memory
            && !cx.cwd.starts_with(folder)
        {
            output::problem(&format!(
                "warning: left out {}: {error}",
                cx.machine.show(folder)
            ));
        }
    }

    let mut picked = Vec::new();
    let mut first_other = 0;
    if let Some(CurrentProject { binding, is_taken }) = current {
        survey.put_first(binding);
        first_other = 1;
        if is_taken {
            picked.push(0);
        }
    }
    let mut labels = Vec::new();
    let mut recommended = Vec::new();
    for other in &survey.candidates[first_other..] {
        labels.push(init_all::label(cx, &other.binding));
        recommended.push(other.is_suggested && survey.holds(&other.binding));
    }
    if cx.can_ask() && !labels.is_empty() {
        let question = "These projects have memory too. Which of them should be synced?";
        let positions = prompt::choose_many(question, &labels, &recommended)?;
        for (position, answer) in recommended.iter_mut().enumerate() {
            *answer = positions.contains(&position);
        }
    }
    for (position, is_taken) in recommended.into_iter().enumerate() {
        if is_taken {
            picked.push(first_other + position);
        }
    }
    Ok(ProjectChoice::Confirmed(picked))
}

struct CurrentProject {
    binding: Binding,
    is_taken: bool,
}

/// `None` if there is no project here, or it has a remote already.
fn current_project(cx: &Context, survey: &MachineSurvey) -> Result<Option<CurrentProject>> {
    if first_run::bound_project(&cx.machine, &cx.cwd).is_some() {
        return Ok(None);
    }
    let mut setup = first_run::start_current(&cx.machine, &cx.cwd, survey)?;
    let mut binding = init::propose_with_consent(cx, &mut setup)?;
    if !first_run::is_project(&cx.cwd, &binding, survey) {
        return Ok(None);
    }
    // An employer's project has its own repo, if a pattern was given for it.
    let mut is_taken = !survey.belongs_elsewhere(&cx.machine, &cx.config()?, &binding);
    if cx.can_ask() {
        let project = init_all::label(cx, &binding);
        let question = format!(
            "Sync the memory of {project} to {}?",
            url::redact(survey.remote())
        );
        is_taken = prompt::yes_or_no(&question, is_taken)?;
    }
    if is_taken && !survey.holds(&binding) {
        binding = init::join_near_match(cx, &mut setup, binding)?;
    }
    Ok(Some(CurrentProject { binding, is_taken }))
}

/// Memory syncs without it, so a failure is only told.
fn add_front_page(cx: &Context, address: &str) {
    if let Err(error) = front_page::write(&cx.machine, &cx.cwd, address) {
        output::problem(&url::redact(&format!(
            "warning: the repo got no README: {error}\n\
             hint: give it a default branch that is not under mem/, or the forge may protect a memory branch"
        )));
    }
}
