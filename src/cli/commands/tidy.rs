//! `git mem tidy`.

use crate::cli::{Context, render, tidy_questions};
use crate::config::Binding;
use crate::error::{Exit, Result};
use crate::hint;
use crate::tidy::{self, Tidied, rewrite};

/// Find repeated, outdated and faulty notes, and put them right
///
/// On a terminal it asks about each; otherwise it only reports. What is accepted is one change, which `undo` takes
/// back. With `git mem model install`, it also finds notes that say the same in other words.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem tidy\n  git mem tidy --all\n  git mem tidy --with 'claude -p \"Consolidate these notes\" --permission-mode acceptEdits'"
)]
pub struct Tidy {
    /// Let this shell command rewrite a scratch copy; the result is checked, shown and, once accepted, merged in
    #[arg(long, value_name = "COMMAND")]
    with: Option<String>,
    /// Look for notes that several projects repeat, and offer to make one copy global and archive the others
    #[arg(long, conflicts_with_all = ["with", "dir"])]
    all: bool,
}

impl Tidy {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.all {
            return super::tidy_all::run(cx);
        }
        let binding = cx.binding_or_local()?;
        match &self.with {
            Some(command) => rewrite_with(cx, &binding, command)?,
            None => go_through(cx, &binding)?,
        }
        Ok(Exit::Done)
    }
}

fn go_through(cx: &Context, binding: &Binding) -> Result<()> {
    let survey = tidy::survey(&cx.machine, binding, &cx.cwd, &cx.meaning())?;
    if cx.out.sorted_json(&survey) {
        return Ok(());
    }
    if survey.suggestions.is_empty() && survey.findings.is_empty() {
        cx.out.say("Nothing to tidy.");
        return Ok(());
    }
    render::findings(&cx.out, &survey.findings);
    let steps = if cx.can_ask() {
        tidy_questions::ask(&cx.out, &survey)?
    } else {
        tidy_questions::list(&cx.out, &survey);
        Vec::new()
    };
    if steps.is_empty() {
        cx.out.say("Nothing was changed.");
        return Ok(());
    }

    let report = tidy::apply(&cx.machine, binding, &steps)?;
    let mut lines: Vec<String> = report.done.iter().map(describe).collect();
    lines.push(how_to_undo(binding));
    cx.show_edit(binding, &lines, &report.sync);
    Ok(())
}

fn how_to_undo(binding: &Binding) -> String {
    format!(
        "To take it all back: {}",
        hint::command("undo", binding.dir_to_name())
    )
}

fn describe(tidied: &Tidied) -> String {
    match tidied {
        Tidied::Archived { path } => format!("archived {path}"),
        Tidied::Merged { path, into } => format!("merged {path} into {into}"),
        Tidied::Index(sentence) => sentence.clone(),
    }
}

fn rewrite_with(cx: &Context, binding: &Binding, command: &str) -> Result<()> {
    let proposed = rewrite::propose(&cx.machine, binding, command)?;
    // It is shown even if it is then refused, so that the user can see what went wrong.
    if !cx.out.wants_json {
        render::diffs(&cx.out, &proposed.changes);
        render::findings(&cx.out, &proposed.findings);
    }
    proposed.require_acceptable()?;

    let has_changes = !proposed.changes.is_empty();
    if has_changes && cx.confirm("Merge this into the memory?", false)? {
        let report = proposed.accept(&cx.machine, binding)?;
        let line = format!(
            "Merged it in, and archived what it removed. {}",
            how_to_undo(binding)
        );
        cx.show_edit(binding, &[line], &report);
        return Ok(());
    }
    cx.out.sorted_json(&proposed);
    if has_changes && !cx.can_ask() {
        cx.out
            .say("Nothing was changed. To accept the result, add --yes.");
    } else {
        cx.out.say("Nothing was changed.");
    }
    Ok(())
}
