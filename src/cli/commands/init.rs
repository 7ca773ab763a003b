use crate::cli::{Context, prompt};
use crate::config::{Binding, Config, DefaultRemote, Extra};
use crate::error::{Error, Exit, Result};
use crate::git::project::checkout_of;
use crate::git::{Project, url};
use crate::setup::bind::{self, Request};
use crate::setup::{defaults, find};

/// Bind this project's memory to a remote, and sync it
///
/// A URL or a path is a dedicated repo, which can hold many projects. The name of one of the project's own
/// remotes gives a dedicated branch there. With no remote, history stays on this machine. Memory that exists on
/// both sides is merged.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git mem init --remote git@example.com:me/memory.git
  git mem init --remote origin --allow-shared-remote
  git mem init --all --remote git@example.com:me/memory.git --for example.com/me")]
pub struct Init {
    /// A URL, a path, or one of the project's remotes
    #[arg(long)]
    pub remote: Option<String>,
    /// The branch to use; teammates who name the same one share one memory
    #[arg(long, conflicts_with = "all")]
    branch: Option<String>,
    /// The project's id in a dedicated repo
    #[arg(long, value_name = "ID", conflicts_with = "all")]
    project: Option<String>,
    /// With --dir: sync only the Markdown in this file or subfolder, or with `.` in all of it
    #[arg(long, value_name = "PATH", requires = "dir")]
    only: Vec<String>,
    /// Agree that whoever can read the code can read the memory
    #[arg(long)]
    allow_shared_remote: bool,
    /// Choose among all projects that have memory here, and take those in the repo as they are opened
    #[arg(long, requires = "remote", conflicts_with = "dir")]
    all: bool,
    /// With --all: send new projects there too, if their origin matches HOST/OWNER
    #[arg(long = "for", value_name = "PATTERN", requires = "all")]
    pub patterns: Vec<String>,
    /// Also sync these other kinds of memory to the dedicated repo
    #[arg(long, value_name = "KIND", value_delimiter = ',', requires = "remote")]
    pub with: Vec<Extra>,
}

impl Init {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.all {
            return super::init_all::run(cx, &self);
        }
        let (machine, project) = (&cx.machine, Project::discover(&cx.cwd)?);
        self.recognise_move(cx, &project)?;
        let config = Config::load(machine)?;
        let only = self
            .only
            .iter()
            .map(|part| {
                part.trim_start_matches("./")
                    .trim_end_matches('/')
                    .to_owned()
            })
            .collect();
        let mut request = Request {
            remote: self.remote.clone(),
            branch: self.branch.clone(),
            project: self.project.clone(),
            dir: cx.dir.clone(),
            only,
        };
        let propose =
            |request: &Request| bind::propose(machine, &config, &project, request, &cx.cwd);
        let mut binding = match propose(&request) {
            Err(Error::NeedsConsent { settings, dir }) if cx.can_ask() => {
                let question = format!(
                    "The repository's {} puts memory in {}. Sync that folder?",
                    settings.display(),
                    dir.display()
                );
                request.dir = Some(
                    prompt::yes_or_no(&question, false)?
                        .then_some(dir)
                        .ok_or(Error::Cancelled)?,
                );
                propose(&request)?
            }
            proposed => proposed?,
        };
        let is_guided = binding.remote.is_none() && cx.can_ask();
        if is_guided {
            request.remote = ask_for_remote(&project)?;
            binding = propose(&request)?;
        }
        let is_known = config.bindings.iter().any(|old| {
            old.key == binding.key && old.remote == binding.remote && old.branch == binding.branch
        });
        if !is_known {
            self.guard_shared_remote(cx, &binding)?;
            if request.project.is_none() && request.branch.is_none() {
                request.project = offer_near_match(cx, &binding, &project)?;
                binding = propose(&request)?;
            }
        }
        let mut bindings = vec![binding.clone()];
        if let Some(remote) = binding.remote.as_ref().filter(|_| !self.with.is_empty()) {
            if binding.remote_name.is_some() {
                return Err(Error::usage(
                    "--with needs a dedicated repo",
                    "give its URL to --remote",
                ));
            }
            let config = self.save_default(cx, remote)?;
            bindings.extend(defaults::bind_extras(
                machine,
                &config,
                &bindings,
                &|address| {
                    defaults::branches_of(machine, address, &project.settings, false)
                        .unwrap_or_default()
                },
            )?);
        }
        bind::store(machine, &binding)?;
        cx.out
            .say(format!("Memory: {}", machine.show(&binding.dir)));
        cx.out.say(
            binding
                .remote
                .as_ref()
                .map_or(super::sync::NO_REMOTE.to_owned(), |remote| {
                    format!("Remote: {}, branch {}", url::redact(remote), binding.branch)
                }),
        );
        let exit = super::sync::run_on(cx, &bindings, cx.sync_options())?;
        if is_guided
            && !super::hooks::are_in_claude(cx)
            && prompt::yes_or_no("Sync whenever Claude Code starts and stops?", true)?
        {
            super::hooks::install_for_claude(cx)?;
        }
        Ok(exit)
    }

    /// A project with no origin and no commit is recognised only by the id that the user gives.
    fn recognise_move(&self, cx: &Context, project: &Project) -> Result<()> {
        let config = cx.config()?;
        let found = find::bindings(&cx.machine, &config, &cx.cwd).or_else(|error| {
            if cx.dir.is_some() {
                Ok(Vec::new())
            } else {
                Err(error)
            }
        })?;
        let orphan = config.bindings.iter().find(|old| {
            found.is_empty()
                && old.is_main()
                && Some(&old.project) == self.project.as_ref()
                && !old.root.exists()
        });
        orphan.map_or(Ok(()), |old| {
            find::relocate(&cx.machine, old, &project.root, checkout_of(&cx.cwd))
        })
    }

    fn guard_shared_remote(&self, cx: &Context, binding: &Binding) -> Result<()> {
        let Some(name) = binding
            .remote_name
            .as_ref()
            .filter(|_| !self.allow_shared_remote)
        else {
            return Ok(());
        };
        let warning = format!("whoever can read the code on {name} could read this memory");
        if cx.can_ask() && prompt::yes_or_no(&format!("Careful: {warning}. Go on?"), false)? {
            return Ok(());
        }
        Err(Error::refused(
            warning,
            "add --allow-shared-remote to agree, or give the URL of a private repo",
        ))
    }

    pub fn save_default(&self, cx: &Context, remote: &str) -> Result<Config> {
        Config::update(&cx.machine, |config| {
            let known = config
                .defaults
                .iter()
                .position(|default| url::normalise(&default.remote) == url::normalise(remote));
            let mut default =
                known.map_or_else(DefaultRemote::default, |at| config.defaults.remove(at));
            default
                .patterns
                .retain(|pattern| !self.patterns.contains(pattern));
            default.with.retain(|extra| !self.with.contains(extra));
            let (patterns, with) = (
                [default.patterns, self.patterns.clone()].concat(),
                [default.with, self.with.clone()].concat(),
            );
            config.defaults.push(DefaultRemote {
                remote: remote.to_owned(),
                patterns,
                with,
                adopt: default.adopt || self.all,
            });
            Ok(config.clone())
        })
    }
}

fn ask_for_remote(project: &Project) -> Result<Option<String>> {
    let remotes = project.settings.remotes();
    let branches = remotes
        .iter()
        .map(|(name, _)| format!("A branch on {name}, readable by all who can read the code"));
    let choices: Vec<String> = ["A private repo for memory (recommended)".to_owned()]
        .into_iter()
        .chain(branches)
        .chain(["Only on this machine".to_owned()])
        .collect();
    match prompt::choose("Where should this project's memory be kept?", &choices)? {
        0 => prompt::text("Its URL or path").map(Some),
        choice => Ok(remotes.get(choice - 1).map(|(name, _)| name.to_string())),
    }
}

/// Joining the wrong project would mix two memories, so `--yes` accepts only a match in both name and history.
fn offer_near_match(cx: &Context, binding: &Binding, project: &Project) -> Result<Option<String>> {
    let Ok(Some(near)) = bind::near_match(binding, &project.settings) else {
        return Ok(None);
    };
    let sign = if near.same_history {
        "first commit"
    } else {
        "name"
    };
    let news = format!(
        "The remote has {}, a project with the same {sign}.",
        near.project
    );
    if cx.can_ask() {
        return Ok(
            prompt::yes_or_no(&format!("{news} Use its memory?"), near.same_history)?
                .then_some(near.project),
        );
    }
    if cx.yes && near.same_name && near.same_history {
        return Ok(Some(near.project));
    }
    crate::cli::output::problem(&format!(
        "hint: {news} If it is this one, run `git mem init --project {}`",
        crate::error::quoted(&near.project)
    ));
    Ok(None)
}
