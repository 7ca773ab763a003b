//! The last step of `git mem setup`: what is in place, and what to do next.

use crate::cli::output::{self, Style};
use crate::cli::{Context, render};
use crate::config::{Binding, Config, PROJECT_BRANCHES, SendMode};
use crate::error::{Exit, Result, quoted};
use crate::git::url;
use crate::global;
use crate::memory::text::count;
use crate::profile::AGENT;
use crate::setup::agent_hooks::InstalledHooks;
use crate::setup::init_all::MachineSurvey;
use crate::setup::{first_run, remote};
use std::path::PathBuf;

pub struct Summary {
    address: String,
    /// The folders of the projects that were offered and not taken.
    pub left_out: Vec<PathBuf>,
    pub hooks: Option<InstalledHooks>,
    /// A sentence on each other agent that has hooks.
    pub guests: Vec<String>,
    /// A sentence on the man pages and the completions.
    pub manual: Option<String>,
    pub exit: Exit,
}

impl Summary {
    pub fn new(address: &str) -> Summary {
        Summary {
            address: address.to_owned(),
            left_out: Vec::new(),
            hooks: None,
            guests: Vec::new(),
            manual: None,
            exit: Exit::Done,
        }
    }

    /// Tells of a step that failed. The other steps are still worth taking.
    pub fn note_failure<T>(&mut self, label: &str, step: Result<T>) -> Option<T> {
        match step {
            Ok(value) => Some(value),
            Err(error) => {
                output::error(label, &error);
                self.exit = self.exit.max(error.exit());
                None
            }
        }
    }

    /// `bindings` are all that sync to the repo.
    pub fn print(&self, cx: &Context, survey: &MachineSurvey, bindings: &[Binding]) -> Result<()> {
        if cx.out.is_quiet() {
            return Ok(());
        }
        let out = &cx.out;
        let headline = if self.exit == Exit::Done {
            "This machine is set up."
        } else {
            "Not everything worked. Do as the messages above say, then run `git mem setup` again."
        };
        out.print(format!("\n{}", Style::Bold.on(headline)));
        render::row(out, "Repo", &[url::redact(&self.address)]);
        render::row(out, "Synced", &synced_lines(cx, bindings));
        render::row(out, "Waiting", &waiting_lines(survey, bindings));
        render::row(out, "Left out", &self.left_out_lines(cx));
        render::row(out, "Attention", &global_folder_lines(cx, bindings)?);
        render::row(out, "Hooks", &[self.hooks_line(cx)?]);
        if self.hooks.is_some() {
            render::row(out, "Consent", &[super::hooks::ASK_RULES.to_owned()]);
        }
        render::row(out, "Agents", &self.guests);
        render::row(out, "Manual", self.manual.as_slice());

        let address = quoted(&url::without_credentials(&self.address));
        out.print("\nTo add a project, run `git mem setup` in its folder.");
        out.print(format!(
            "On another machine, run: git mem setup --remote {address}"
        ));
        Ok(())
    }

    fn left_out_lines(&self, cx: &Context) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(current) = first_run::bound_project(&cx.machine, &cx.cwd)
            && !remote::uses(&current, &self.address)
            && let Some(other) = &current.remote
        {
            lines.push(format!(
                "{}, which syncs to {}; to move it: git mem remote {}",
                cx.machine.show(&current.root),
                url::redact(other),
                quoted(&url::without_credentials(&self.address))
            ));
        }
        lines.extend(self.left_out.iter().map(|root| cx.machine.show(root)));
        lines
    }

    fn hooks_line(&self, cx: &Context) -> Result<String> {
        let Some(hooks) = &self.hooks else {
            return Ok("none, so memory syncs only when you run `git mem sync`".to_owned());
        };
        let when = match Config::load(&cx.machine)?.hooks.mode {
            SendMode::ReceiveOnly => "receives when it starts, and sends nothing",
            SendMode::Detached | SendMode::Foreground => "syncs when it starts and after each turn",
        };
        let file = cx.machine.show(&hooks.file);
        Ok(format!("{} {when} ({file})", AGENT.name))
    }
}

fn synced_lines(cx: &Context, bindings: &[Binding]) -> Vec<String> {
    let projects = bindings.iter().filter(|binding| binding.is_main());
    let mut lines: Vec<String> = projects.map(|it| cx.machine.show(&it.root)).collect();
    lines.sort();
    lines.dedup();
    if lines.is_empty() {
        lines.push("no project yet".to_owned());
    }
    lines
}

/// Tells of global notes that this set-up does not sync.
fn global_folder_lines(cx: &Context, bindings: &[Binding]) -> Result<Vec<String>> {
    let config = Config::load(&cx.machine)?;
    let mut lines = Vec::new();
    for project in bindings.iter().filter_map(|it| config.binding(&it.key)) {
        lines.extend(global::problem_with_folder(&cx.machine, &config, project));
    }
    Ok(lines)
}

/// Tells of the projects that only the repo has.
fn waiting_lines(survey: &MachineSurvey, bindings: &[Binding]) -> Vec<String> {
    let mut waiting = survey.branches().to_vec();
    waiting.retain(|branch| branch.starts_with(PROJECT_BRANCHES));
    waiting.retain(|branch| bindings.iter().all(|binding| binding.branch != *branch));
    waiting.retain(|branch| {
        survey
            .candidates
            .iter()
            .all(|it| it.binding.branch != *branch)
    });
    if waiting.is_empty() {
        return Vec::new();
    }
    vec![format!(
        "{} that only the repo has; a clone gets its memory when {} first starts in it",
        count(waiting.len(), "project"),
        AGENT.name
    )]
}
