//! `init --all`.

use super::init::Init;
use crate::cli::{Context, output, prompt};
use crate::config::{Binding, Config};
use crate::error::{Error, Exit, Result};
use crate::git::{Project, Settings, url};
use crate::memory::text::count;
use crate::setup::bind::{self, Request};
use crate::setup::defaults;

pub fn run(cx: &Context, init: &Init) -> Result<Exit> {
    let (machine, settings) = (&cx.machine, Settings::read(&cx.cwd)?);
    let (remote, name) = bind::resolve_remote(
        &settings,
        init.remote.as_deref().unwrap_or_default(),
        &cx.cwd,
    )?;
    if name.is_some() {
        return Err(Error::usage(
            "--all needs a dedicated repo, and that is this project's own remote",
            "give the URL of a private repo",
        ));
    }
    init.patterns
        .iter()
        .try_for_each(|pattern| defaults::matcher(pattern).map(drop))?;
    let held = defaults::branches_of(machine, &remote, &settings, false)?;
    let config = cx.config()?;
    let candidates = candidates(cx, &config, &remote);
    let own = crate::config::DefaultRemote {
        patterns: init.patterns.clone(),
        ..Default::default()
    };
    let belongs = |binding: &Binding| {
        let fit = |default| defaults::fit_of(default, binding.origin.as_deref());
        let elsewhere = config
            .defaults
            .iter()
            .filter(|other| url::normalise(&other.remote) != url::normalise(&remote))
            .filter_map(fit)
            .max();
        config.unlinked(&binding.dir).is_none()
            && elsewhere <= fit(&own)
            && (init.patterns.is_empty() || fit(&own).is_some() || held.contains(&binding.branch))
    };
    let suggested: Vec<bool> = candidates.iter().map(belongs).collect();
    let labels: Vec<String> = candidates
        .iter()
        .map(|binding| {
            format!(
                "{}  {}",
                machine.show(&binding.root),
                binding.origin.as_deref().unwrap_or("(no origin)")
            )
        })
        .collect();
    let chosen = if cx.can_ask() && !candidates.is_empty() {
        prompt::choose_many(
            &format!("Which projects should go to {}?", url::redact(&remote)),
            &labels,
            &suggested,
        )?
    } else {
        // Every project's notes would leave the machine, so that takes a yes, or patterns that say which.
        let is_agreed = |at: &usize| {
            suggested[*at]
                && (cx.yes || !init.patterns.is_empty() || held.contains(&candidates[*at].branch))
        };
        (0..candidates.len()).filter(is_agreed).collect()
    };
    let mut bindings = Vec::new();
    for (at, binding) in candidates.iter().enumerate() {
        let is_taken = bindings.iter().any(|other: &Binding| {
            other.branch == binding.branch
                && binding.origin.is_none()
                && binding.root_commit.is_none()
        });
        if chosen.contains(&at) && !is_taken {
            bind::store(machine, binding)?;
            bindings.push(binding.clone());
        } else if cx.can_ask() && suggested[at] && config.unlinked(&binding.dir).is_none() {
            Config::update(machine, |config| {
                let _: () = config.unlinked.push(crate::config::Unlinked {
                    dir: binding.dir.clone(),
                    private: Vec::new(),
                });
                Ok(())
            })?;
        }
        cx.out.say(format!(
            "{} {}",
            if bindings.last() == Some(binding) {
                "bound   "
            } else {
                "left out"
            },
            labels[at]
        ));
    }
    let config = init.save_default(cx, &remote)?;
    defaults::bind_extras(machine, &config, &config.bindings, &|address| {
        if address == remote {
            held.clone()
        } else {
            Vec::new()
        }
    })?;
    let projects = held
        .iter()
        .filter(|branch| branch.starts_with(crate::config::PROJECT_BRANCHES))
        .count();
    cx.out.say(format!(
        "The repo holds {}; each gets its memory when it is first opened here.",
        count(projects, "project")
    ));
    let mut all = Config::load(machine)?.bindings;
    all.retain(|binding| binding.remote.as_ref() == Some(&remote));
    let exit = super::sync::run_on(cx, &all, cx.sync_options())?;
    if !super::hooks::are_in_claude(cx) {
        match cx.confirm("Sync whenever Claude Code starts and stops?", false)? {
            true => super::hooks::install_for_claude(cx)?,
            false => cx
                .out
                .say("To sync with no command to remember: git mem hooks install --claude"),
        }
    }
    if !cx.can_ask()
        && !cx.yes
        && (0..candidates.len()).any(|at| suggested[at] && !chosen.contains(&at))
    {
        output::problem(
            "hint: to bind those that were left out, add --yes or --for PATTERN, or choose on a terminal",
        );
    }
    Ok(exit)
}

/// A binding for each project that has memory here and no remote yet.
fn candidates(cx: &Context, config: &Config, remote: &str) -> Vec<Binding> {
    let request = Request {
        remote: Some(remote.to_owned()),
        ..Request::default()
    };
    let mut found = Vec::new();
    for project in defaults::projects_with_memory(&cx.machine) {
        if config
            .bindings
            .iter()
            .any(|binding| binding.dir == project.dir && binding.remote.is_some())
        {
            continue;
        }
        let Some(folder) = project.folder else {
            cx.out.say(format!(
                "left out {} (its project is gone)",
                cx.machine.show(&project.dir)
            ));
            continue;
        };
        match Project::discover(&folder)
            .and_then(|project| bind::propose(&cx.machine, config, &project, &request, &folder))
        {
            Ok(binding) => found.extend(binding.remote_name.is_none().then_some(binding)),
            Err(error) => output::error(&format!("{}: ", folder.display()), &error),
        }
    }
    found
}
