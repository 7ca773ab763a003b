use crate::agent::protocol::HookEvent;
use crate::agent::settings::{has_hooks, set_hooks};
use crate::cli::Context;
use crate::config::{Config, SendMode};
use crate::error::{Error, Exit, Result};
use crate::git::project::checkout_of;
use crate::setup::git_hooks;

/// Install or remove the hooks for Claude Code and for git
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem hooks install --claude\n  git mem hooks install --git"
)]
pub struct Hooks {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the hooks, and keep all else in those files as it is
    #[command(
        after_help = "Examples:\n  git mem hooks install --claude --recall\n  git mem hooks install --claude --mode foreground"
    )]
    Install {
        #[command(flatten)]
        which: Which,
        /// How the end of a turn sends changes [default: as before, at first detached]
        #[arg(long)]
        mode: Option<SendMode>,
        /// On each prompt, hand the agent the archived entries that clearly match it
        #[arg(long)]
        recall: bool,
        /// Turn recall off again
        #[arg(long, conflicts_with = "recall")]
        no_recall: bool,
    },
    /// Take the hooks out
    #[command(after_help = "Example:\n  git mem hooks uninstall --git")]
    Uninstall {
        #[command(flatten)]
        which: Which,
    },
}

#[derive(clap::Args)]
struct Which {
    /// Claude Code's hooks, in the user's settings; with neither flag, both kinds
    #[arg(long)]
    claude: bool,
    /// This repository's pre-commit hooks and merge driver
    #[arg(long)]
    git: bool,
}

impl Which {
    fn has_claude(&self) -> bool {
        self.claude || !self.git
    }

    fn checkout<'a>(&self, cx: &'a Context) -> Result<Option<&'a std::path::Path>> {
        let checkout = Some(checkout_of(&cx.cwd))
            .filter(|checkout| checkout.join(".git").exists() && (self.git || !self.claude));
        if self.git && checkout.is_none() {
            return Err(Error::usage(
                "this is not a git checkout",
                "for a bare repository, copy hooks/pre-receive from git-mem's source",
            ));
        }
        Ok(checkout)
    }
}

pub fn are_in_claude(cx: &Context) -> bool {
    has_hooks(&cx.machine.agent.user_settings(), HookEvent::SessionStart)
}

pub fn install_for_claude(cx: &Context) -> Result<()> {
    let (hooks, file) = (
        Config::load(&cx.machine)?.hooks,
        cx.machine.agent.user_settings(),
    );
    let events: Vec<HookEvent> = HookEvent::ALL
        .into_iter()
        .filter(|event| hooks.recall || *event != HookEvent::UserPromptSubmit)
        .collect();
    set_hooks(&file, &cx.program()?, &events)?;
    cx.out.say(format!(
        "Claude Code's hooks are in {}{}.",
        cx.machine.show(&file),
        if hooks.recall { ", with recall" } else { "" }
    ));
    Ok(())
}

impl Hooks {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        match self.action {
            Action::Install {
                which,
                mode,
                recall,
                no_recall,
            } => {
                if let Some(checkout) = which.checkout(cx)? {
                    let folder = git_hooks::install(checkout, &cx.program()?)?;
                    cx.out.say(format!(
                        "The pre-commit hooks are in {}, and the merge driver is set up.",
                        cx.machine.show(&folder)
                    ));
                }
                if which.has_claude() {
                    Config::update(&cx.machine, |config| {
                        (config.hooks.mode, config.hooks.recall) = (
                            mode.unwrap_or(config.hooks.mode),
                            recall || (config.hooks.recall && !no_recall),
                        );
                        Ok(())
                    })?;
                    install_for_claude(cx)?;
                }
            }
            Action::Uninstall { which } => {
                if let Some(checkout) = which.checkout(cx)? {
                    git_hooks::uninstall(checkout)?;
                    cx.out.say("This repository has no hooks of git-mem now.");
                }
                if which.has_claude() {
                    set_hooks(&cx.machine.agent.user_settings(), &cx.program()?, &[])?;
                    cx.out
                        .say("Claude Code's settings have no hooks of git-mem now.");
                }
            }
        }
        Ok(Exit::Done)
    }
}
