use crate::cli::{Context, prompt, render};
use crate::config::{Binding, Config};
use crate::error::{Exit, Result};
use crate::setup::{self, defaults, extras, find};
use crate::sync::Options;
use crate::unattended::{self, notices};

pub const NO_REMOTE: &str =
    "History is kept on this machine only. To add a remote: git mem init --remote URL";

/// Send, receive and merge memory, and keep the index within its caps
///
/// It never stops on a conflict. A project that is not set up gets a history on this machine.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem sync\n  git mem sync --all --quiet")]
pub struct Sync {
    /// Sync every memory on this machine
    #[arg(long, conflicts_with_all = ["allow_deletes", "accept_rewrite"])]
    all: bool,
    /// Fetch and say what would happen, but change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Send deletions that were held back
    #[arg(long)]
    allow_deletes: bool,
    /// Adopt a rewritten or deleted branch, and carry over only what was not yet sent
    #[arg(long)]
    accept_rewrite: bool,
}

impl Sync {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let (machine, config) = (&cx.machine, cx.config()?);
        let mut bindings = if self.all {
            config.bindings.clone()
        } else {
            cx.bindings()?
        };
        if self.all && bindings.is_empty() {
            cx.out.say(
                "No memory is set up on this machine. Start with: git mem init --all --remote URL",
            );
        } else if !self.all && !bindings.iter().any(Binding::is_main) && cx.dir.is_none() {
            bindings.insert(0, self.first_binding(cx, &config)?);
        }
        if cx.dir.is_none() && !config.defaults.is_empty() {
            // A flag that overrides a guard holds for the project alone.
            if !self.all && !self.allow_deletes && !self.accept_rewrite {
                bindings.extend(
                    find::of_user(machine, &config)
                        .into_iter()
                        .filter(|own| own.root != cx.cwd),
                );
            }
            if !self.dry_run {
                bindings.extend(extras::bind_extras(machine, &config, &bindings, &|_| {
                    Vec::new()
                })?);
                unattended::allow_logins(machine, &config);
            }
        }
        let Sync {
            dry_run,
            allow_deletes,
            accept_rewrite,
            ..
        } = self;
        run_on(
            cx,
            &bindings,
            Options {
                dry_run,
                allow_deletes,
                accept_rewrite,
                ..cx.sync_options()
            },
        )
    }

    fn first_binding(&self, cx: &Context, config: &Config) -> Result<Binding> {
        if self.dry_run {
            return cx.binding_or_proposed();
        }
        let branches =
            |address: &str, settings: &_| setup::branches_of(&cx.machine, address, settings);
        defaults::adopt(&cx.machine, config, &cx.cwd, &branches)?
            .map(Ok)
            .unwrap_or_else(|| {
                let binding = setup::start_local(&cx.machine, &cx.cwd)?;
                cx.out.say(NO_REMOTE);
                Ok(binding)
            })
    }
}

/// Syncs with the person watching.
pub fn run_on(cx: &Context, bindings: &[Binding], options: Options) -> Result<Exit> {
    let bar = match bindings.len() > 3 && !cx.out.is_quiet() {
        true => indicatif::ProgressBar::new(2 * bindings.len() as u64),
        false => indicatif::ProgressBar::hidden(),
    };
    bar.set_style(
        indicatif::ProgressStyle::with_template("Syncing {bar:40} {percent}%")
            .unwrap_or_else(|_| bar.style()),
    );
    let approve = |moved: &[_]| {
        bar.suspend(|| {
            render::planned_moves(&cx.out, moved);
            prompt::yes_or_no(
                "Go ahead? Nothing is lost, and from now on this is automatic",
                true,
            )
        })
    };
    let approve_eviction = (cx.can_ask() && !cx.out.is_quiet()).then_some(&approve as _);
    let reports = crate::team::sync_all(
        &cx.machine,
        bindings,
        Options {
            approve_eviction,
            progress: Some(&|| bar.inc(1)),
            ..options
        },
    );
    bar.finish_and_clear();
    if !options.dry_run {
        // The person has just seen how things stand.
        bindings
            .iter()
            .for_each(|binding| notices::set(&cx.machine, &binding.key, &[], &[]));
        if reports
            .iter()
            .any(|report| report.commit.is_some() || !report.received.is_empty())
        {
            cx.pack_if_needed();
        }
    }
    Ok(render::reports(&cx.out, &reports, options.dry_run))
}
