//! `git mem sync`.

use crate::caps::Moved;
use crate::cli::whereabouts::WAS_UNLINKED;
use crate::cli::{Context, prompt, render};
use crate::config::{Binding, BindingKind};
use crate::error::{Exit, Result};
use crate::sync::{Options, twins};
use crate::unattended::by_hand::{self, SyncRequest};
use indicatif::ProgressBar;

pub const NO_REMOTE: &str = "History is kept on this machine only. To add a remote: git mem setup, or git mem init --remote URL";
const NOT_A_PROJECT: &str = "This folder is in none of your projects, so it gets a history of its own, on this machine only. \
    To take that back: git mem unlink. To sync your projects from here: git mem sync --all";
pub const NOTHING_SET_UP: &str = "No memory is set up on this machine. Start with: git mem setup";

/// Fewer memories than this sync too quickly to need a progress bar.
const MIN_MEMORIES_FOR_BAR: usize = 4;
/// A sync reports progress when it has read a memory, and when it is done with it.
const STEPS_PER_MEMORY: u64 = 2;

/// Send, receive and merge memory now
///
/// It never stops on a conflict, and it keeps the index within its caps. A project that is not set up gets a history on this machine.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem sync\n  git mem sync --all --quiet")]
pub struct Sync {
    /// Sync every memory on this machine
    #[arg(long, conflicts_with_all = ["allow_deletes", "accept_rewrite"])]
    all: bool,
    /// Fetch and say what would happen, but change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Send deletions that were held back, that of the last file, or an old copy of the directory
    #[arg(long)]
    allow_deletes: bool,
    /// Adopt a rewritten or deleted branch, and carry over only what was not yet sent
    #[arg(long)]
    accept_rewrite: bool,
    /// Publish this machine's history again, to a remote that was restored or lost its branch
    #[arg(long, conflicts_with = "accept_rewrite")]
    resend: bool,
    /// Send a directory that another project has used too, with all that it holds now
    #[arg(long, conflicts_with_all = ["all", "dry_run"])]
    allow_shared_dir: bool,
}

impl Sync {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let config = cx.config()?;
        if self.all && config.bindings.is_empty() {
            cx.out.say(NOTHING_SET_UP);
        }
        let options = Options {
            dry_run: self.dry_run,
            allow_deletes: self.allow_deletes,
            accept_rewrite: self.accept_rewrite,
            resend: self.resend,
            ..cx.sync_options()
        };
        let request = SyncRequest {
            cwd: &cx.cwd,
            dir: cx.dir.as_deref(),
            all: self.all,
            options,
            on_local_start: &|binding| cx.out.say(why_local(cx, binding)),
        };
        let bindings = by_hand::choose_bindings(&cx.machine, &config, &request)?;
        if !self.all
            && !self.dry_run
            && let Some(main) = bindings.first()
        {
            cx.hint_at_clones(main)?;
        }
        if self.allow_shared_dir {
            for binding in &bindings {
                twins::release(&cx.machine, binding)?;
            }
        }
        run_on(cx, &bindings, options)
    }
}

/// Why a project that had no binding has got one with no remote.
fn why_local(cx: &Context, binding: &Binding) -> &'static str {
    if cx.is_outside_projects() {
        NOT_A_PROJECT
    } else if cx.is_unlinked(&binding.dir) {
        WAS_UNLINKED
    } else {
        NO_REMOTE
    }
}

/// Syncs with the person watching, and prints the reports.
pub fn run_on(cx: &Context, bindings: &[Binding], options: Options) -> Result<Exit> {
    let bar = progress_bar(cx, bindings.len());
    let advance = || bar.inc(1);
    let ask = |binding: &Binding, moved: &[Moved]| bar.suspend(|| ask_to_evict(cx, binding, moved));
    let mut options = Options {
        progress: Some(&advance),
        approve_eviction: None,
        ..options
    };
    if cx.can_ask() && !cx.out.is_quiet() {
        options.approve_eviction = Some(&ask);
    }
    let mut reports = by_hand::sync(&cx.machine, bindings, options);
    bar.finish_and_clear();
    for report in &mut reports {
        let Some(binding) = bindings.iter().find(|binding| binding.dir == report.dir) else {
            continue;
        };
        // A command that we suggest is run from here too, and must find the same memory.
        if cx.dir.is_some() || !cx.cwd.starts_with(&binding.root) {
            for shrunk in &mut report.shrunk {
                shrunk.dir = Some(binding.dir.clone());
            }
        }
    }
    Ok(render::reports(&cx.out, &reports, options.dry_run))
}

fn progress_bar(cx: &Context, memories: usize) -> ProgressBar {
    if memories < MIN_MEMORIES_FOR_BAR {
        return ProgressBar::hidden();
    }
    let bar = cx.progress_bar("Syncing {bar:40} {percent}%");
    bar.set_length(STEPS_PER_MEMORY * memories as u64);
    bar
}

fn ask_to_evict(cx: &Context, binding: &Binding, moved: &[Moved]) -> Result<bool> {
    render::planned_moves(&cx.out, moved);
    let mut memory = binding.label();
    if binding.kind == BindingKind::Project {
        memory = cx.machine.show(&binding.root);
    }
    let question =
        format!("Do that for {memory}? Nothing is lost, and from now on this is automatic");
    prompt::yes_or_no(&question, true)
}
