use crate::cli::{Context, render};
use crate::error::{Error, Exit, Result};
use crate::git::{Settings, url};
use crate::memory::TEAM_FOLDER;
use crate::setup::bind::{self, ResolvedRemote};
use crate::team::membership::{self, BRANCH};

/// Start, follow or leave a team's reviewed memory
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem team init\n  git mem team join")]
pub struct Team {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create the team branch, and join it
    #[command(after_help = "Example:\n  git mem team init --no-check")]
    Init {
        #[command(flatten)]
        place: Place,
        /// Leave out the pull-request check
        #[arg(long)]
        no_check: bool,
    },
    /// Follow the team branch; this never pushes to it
    #[command(
        after_help = "Examples:\n  git mem team join\n  git mem team join --remote upstream --fork origin"
    )]
    Join {
        #[command(flatten)]
        place: Place,
        /// Where to push proposals [default: origin, when joining upstream]
        #[arg(long, value_name = "REMOTE")]
        fork: Option<String>,
    },
    /// Stop following, and remove team-memory/ but for files edited here
    #[command(after_help = "Example:\n  git mem team leave")]
    Leave,
}

#[derive(clap::Args)]
struct Place {
    /// A URL, a path, or one of the project's remotes [default: upstream if it has the branch, else origin]
    #[arg(long)]
    remote: Option<String>,
    /// The team's branch
    #[arg(long, default_value = BRANCH)]
    branch: String,
}

impl Place {
    /// The address, and its name among the project's remotes.
    fn resolve(&self, cx: &Context, settings: &Settings) -> Result<ResolvedRemote> {
        bind::require_branch_name(&self.branch)?;
        let has_branch = |address: String| {
            crate::setup::branches_of(&cx.machine, &address, settings)
                .is_ok_and(|all| all.contains(&self.branch))
        };
        let usual = || {
            if settings.remote_url("upstream").is_some_and(has_branch) {
                "upstream"
            } else {
                "origin"
            }
        };
        bind::resolve_remote(
            settings,
            self.remote.as_deref().unwrap_or_else(usual),
            &cx.cwd,
        )
    }

    fn join(
        &self,
        cx: &Context,
        settings: &Settings,
        ResolvedRemote { address, name }: ResolvedRemote,
        fork: Option<&str>,
    ) -> Result<Exit> {
        let usual_fork = settings
            .remote_url("origin")
            .filter(|_| name.as_deref() == Some("upstream"));
        let fork = fork
            .map(|fork| bind::resolve_remote(settings, fork, &cx.cwd))
            .transpose()?
            .map(|fork| fork.address)
            .or(usual_fork);
        let personal = cx.binding_or_local()?;
        let report = membership::join(
            &cx.machine,
            &personal,
            &address,
            &self.branch,
            name.is_none(),
            fork,
        )?;
        cx.out.say(format!(
            "Following {} on {}. It appears as {TEAM_FOLDER}/; propose a note with `git mem share`.",
            self.branch,
            url::redact(&address)
        ));
        if personal.remote.is_some() {
            cx.out
                .say("Your other machines follow after the next `git mem sync`.");
        }
        Ok(render::reports(&cx.out, &[report], false))
    }
}

impl Team {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let settings = Settings::read(&cx.cwd)?;
        match self.action {
            Action::Init { place, no_check } => {
                let target = place.resolve(cx, &settings)?;
                let with_check = !no_check
                    && cx.confirm("Add a pull-request check that runs `git mem check`?", true)?;
                match membership::create(&cx.machine, &cx.binding_or_local()?, &target.address, &place.branch, with_check)? {
                    true => cx.out.say(format!(
                        "Created {}. Protect it on the forge, so that it changes only by pull request.",
                        place.branch
                    )),
                    false => cx.out.say(format!("{} exists already.", place.branch)),
                }
                place.join(cx, &settings, target, None)
            }
            Action::Join { place, fork } => place.join(
                cx,
                &settings,
                place.resolve(cx, &settings)?,
                fork.as_deref(),
            ),
            Action::Leave => {
                let (personal, team) = cx.team().map_err(|_| {
                    Error::usage("this project follows no team", "there is nothing to leave")
                })?;
                let kept = membership::leave(&cx.machine, &personal, &team)?;
                cx.out.json(&serde_json::json!({ "kept": kept }));
                cx.out.say("No longer following the team.");
                kept.iter().for_each(|path| {
                    cx.out.say(format!(
                        "{TEAM_FOLDER}/{path} was edited here, so it stays."
                    ))
                });
                Ok(Exit::Done)
            }
        }
    }
}
