//! `git mem unlink`.

use crate::cli::{Context, output};
use crate::config::Binding;
use crate::disk::real_path;
use crate::error::{Error, Exit, Result};
use crate::global;
use crate::memory::MemoryPath;
use crate::memory::text::count;
use crate::setup::clones;
use crate::setup::extras::unfit_subagents;
use crate::setup::unlink::{StoredHistory, forget_defaults, unlink};
use crate::sync::View;
use crate::sync::rescue::Rescued;
use crate::unattended::notices;
use std::path::Path;

const PURGE_WARNING: &str =
    "Old versions and deleted entries that no remote has are then gone for good";

/// Stop syncing this project, or all of them to uninstall; no memory is deleted
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem unlink\n  git mem unlink --purge\n  git mem unlink --all"
)]
pub struct Unlink {
    /// Also remove its history from this machine's store; archived entries stay, as plain files
    #[arg(long)]
    purge: bool,
    /// Stop syncing every memory on this machine, and forget the default remotes
    #[arg(long, conflicts_with = "dir")]
    all: bool,
}

impl Unlink {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let mut bindings = self.bindings(cx)?;
        let history = self.history(cx)?;
        for binding in bindings.iter().filter(|binding| binding.is_global()) {
            // Each project keeps the notes as plain files, so those should be the latest.
            if let Err(error) = global::catch_up_everywhere(&cx.machine, binding) {
                output::problem(&format!(
                    "warning: a project may have old global notes: {error}"
                ));
            }
        }
        if self.all {
            bindings = forget_defaults(&cx.machine)?;
        }
        for binding in &bindings {
            warn_if_unsent(cx, binding);
        }
        let report = unlink(&cx.machine, &bindings, history, &|binding, rescued| {
            notices::forget(&cx.machine, binding);
            announce(cx, binding, rescued);
        })?;
        match (self.purge, self.all) {
            (true, false) => cx.out.say("Its history is gone from the store."),
            (true, true) => cx.out.say("Their history is gone from the store."),
            (false, _) => {}
        }
        if self.all {
            cx.out
                .say("No memory syncs now, and no project is set up by itself when you open it.");
            cx.out.say(format!(
                "git-mem's own files, with this machine's history, are in {} and {}.",
                cx.machine.show(&cx.machine.config_dir),
                cx.machine.show(&cx.machine.data_dir)
            ));
        }
        cx.out.json(&report);
        Ok(Exit::Done)
    }

    fn bindings(&self, cx: &Context) -> Result<Vec<Binding>> {
        if self.all {
            return Ok(cx.config_after_moves()?.bindings);
        }
        if let Some(dir) = &cx.dir
            && !self.purge
            && is_unfit_subagent(cx, dir)?
        {
            return Ok(vec![Binding::loose(dir)]);
        }
        let mut bindings = cx.bindings()?;
        if bindings.iter().any(Binding::is_main) {
            // Other projects have it too.
            bindings.retain(|binding| !binding.is_global());
        }
        if !bindings.is_empty() {
            return Ok(bindings);
        }
        // A project that was unlinked earlier still has its history in the store, and a clone
        // needs the mark to be left alone.
        if !self.purge && clones::doubt(&cx.machine, &cx.config()?, &cx.cwd)?.is_none() {
            return Err(Error::Unbound);
        }
        Ok(vec![cx.binding_or_proposed()?])
    }

    fn history(&self, cx: &Context) -> Result<StoredHistory> {
        if !self.purge {
            return Ok(StoredHistory::Keep);
        }
        let whose = if self.all { "every" } else { "this" };
        let question = format!("Remove {whose} project's history from the store? {PURGE_WARNING}");
        if !cx.confirm(&question, true)? {
            return Err(Error::Cancelled);
        }
        Ok(StoredHistory::Purge)
    }
}

/// Such a folder has no binding, and is a stall until it is unlinked.
fn is_unfit_subagent(cx: &Context, dir: &Path) -> Result<bool> {
    let config = cx.config()?;
    let unfit = unfit_subagents(&cx.machine, &config, &config.bindings);
    Ok(unfit.iter().any(|subagent| real_path(&subagent.dir) == dir))
}

/// A memory that cannot be read must still be unlinked, so that gets no warning.
fn warn_if_unsent(cx: &Context, binding: &Binding) {
    if binding.remote.is_none() {
        return;
    }
    let preview = View::open(&cx.machine, binding).and_then(|view| view.preview());
    if let Ok(preview) = preview
        && !preview.report.unsent.is_empty()
    {
        let unsent = &preview.report.unsent;
        output::problem(&format!(
            "warning: your other machines will not get the last changes to {} in {}, such as {}\n\
             hint: to send them, run `git mem setup` in that project, and then unlink it again",
            count(unsent.len(), "file"),
            cx.machine.show(&binding.dir),
            unsent[0].path
        ));
    }
}

fn announce(cx: &Context, binding: &Binding, rescued: &Rescued) {
    let dir = cx.machine.show(&binding.dir);
    cx.out.say(format!(
        "Unlinked {dir}. Its files and its remote are as they were."
    ));
    list(
        cx,
        "Left archived entries there as plain files",
        &rescued.archived,
    );
    list(cx, "Put back what only the store had", &rescued.missing);
    if let Some(file) = &rescued.lines {
        cx.out
            .say(format!("The archived index lines are in {file}."));
    }
}

fn list(cx: &Context, opening: &str, paths: &[MemoryPath]) {
    if paths.is_empty() {
        return;
    }
    cx.out
        .say(format!("{opening} ({}):", count(paths.len(), "file")));
    for path in paths {
        cx.out.say(format!("  {path}"));
    }
}
