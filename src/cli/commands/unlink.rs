//! `git mem unlink`.

use crate::cli::{Context, output};
use crate::config::{Binding, BindingKind, Config};
use crate::disk::real_path;
use crate::error::{Error, Exit, Result};
use crate::global;
use crate::memory::MemoryPath;
use crate::memory::text::count;
use crate::setup::clones;
use crate::setup::doubts::command_to_bind_like;
use crate::setup::extras::unfit_subagents;
use crate::setup::unlink::{
    StoredHistory, forget_defaults, unlink, unsent_work, with_stored_archives,
};
use crate::sync::private_list;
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
            say_what_remains(cx)?;
        } else if bindings.iter().any(|it| it.kind == BindingKind::Project) {
            cx.out.say("To sync it again: git mem setup");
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
    let Ok(unsent) = unsent_work(&cx.machine, binding) else {
        return;
    };
    let Some(first) = unsent.first() else {
        return;
    };
    let mut remedy = "set it up as before".to_owned();
    if binding.kind == BindingKind::Project {
        let root = cx.machine.show(&binding.root);
        remedy = format!("run `{}` in {root}", command_to_bind_like(binding));
    }
    output::problem(&format!(
        "warning: your other machines will not get the last changes to {} in {}, such as {first}\n\
         hint: to send them, {remedy}, and then unlink it again",
        count(unsent.len(), "file"),
        cx.machine.show(&binding.dir),
    ));
}

/// Says what is left on the machine once nothing syncs.
fn say_what_remains(cx: &Context) -> Result<()> {
    let machine = &cx.machine;
    cx.out
        .say("No memory syncs now, and no project is set up by itself when you open it.");
    cx.out.say(format!(
        "git-mem's own files, with this machine's history, are in {} and {}.",
        machine.show(&machine.config_dir),
        machine.show(&machine.data_dir)
    ));
    // A store that cannot be read must not make the unlinking look as if it had failed.
    if with_stored_archives(machine, &Config::load(machine)?).is_ok_and(|it| !it.is_empty()) {
        cx.out.say("Archived notes are only in that history. To make them plain files: git mem restore --all");
    }
    Ok(())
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
    if binding.dir.join(private_list::FILE_NAME).exists() {
        cx.out.say(format!(
            "Its private notes are listed in {} there, so that they stay private if it syncs again.",
            private_list::FILE_NAME
        ));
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
