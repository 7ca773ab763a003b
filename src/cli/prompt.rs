//! Questions. They are asked only on a terminal, and Ctrl-C leaves it as it was.

use super::Context;
use super::output::printable;
use crate::error::{Error, Result};
use dialoguer::console::Term;
use std::io::IsTerminal;

const INTERRUPTED: i32 = 130;

fn interrupt() -> ! {
    let _ = Term::stderr().show_cursor();
    super::output::problem("");
    std::process::exit(INTERRUPTED)
}

fn ask<T>(question: impl FnOnce() -> dialoguer::Result<Option<T>>) -> Result<T> {
    let _ = ctrlc::set_handler(|| interrupt()); // It fails when it is set already.
    match question() {
        Err(dialoguer::Error::IO(error)) if error.kind() == std::io::ErrorKind::Interrupted => {
            interrupt()
        }
        answer => answer.ok().flatten().ok_or(Error::Cancelled),
    }
}

/// One line each, since a list that wraps cannot be redrawn.
fn lines(items: &[String]) -> Vec<String> {
    let width = usize::from(Term::stderr().size().1)
        .saturating_sub(8)
        .max(20);
    items
        .iter()
        .map(|item| {
            dialoguer::console::truncate_str(
                &printable(&item.replace('\n', " "), false),
                width,
                "…",
            )
            .into_owned()
        })
        .collect()
}

impl Context {
    pub fn can_ask(&self) -> bool {
        !self.yes
            && !self.out.wants_json
            && std::io::stdin().is_terminal()
            && std::io::stderr().is_terminal()
    }

    /// Yes under `--yes`, and `unasked` where there is no terminal.
    pub fn confirm(&self, question: &str, unasked: bool) -> Result<bool> {
        if self.can_ask() {
            yes_or_no(question, unasked)
        } else {
            Ok(self.yes || unasked)
        }
    }
}

pub fn yes_or_no(question: &str, default: bool) -> Result<bool> {
    ask(|| {
        dialoguer::Confirm::new()
            .with_prompt(printable(question, false))
            .default(default)
            .interact_opt()
    })
}

pub fn choose(question: &str, items: &[impl ToString]) -> Result<usize> {
    let items = lines(&items.iter().map(ToString::to_string).collect::<Vec<_>>());
    ask(|| {
        dialoguer::Select::new()
            .with_prompt(printable(question, false))
            .items(&items)
            .default(0)
            .interact_opt()
    })
}

pub fn choose_many(question: &str, items: &[String], chosen: &[bool]) -> Result<Vec<usize>> {
    let question = format!("{question} (space picks, enter goes on)");
    ask(|| {
        dialoguer::MultiSelect::new()
            .with_prompt(question)
            .items(lines(items))
            .defaults(chosen)
            .report(false)
            .interact_opt()
    })
}

pub fn text(question: &str) -> Result<String> {
    ask(|| {
        dialoguer::Input::<String>::new()
            .with_prompt(question)
            .report(false)
            .interact_text()
            .map(|answer| Some(answer.trim().to_owned()))
    })
}

/// Opens git's editor. `None` if the text was left as it was.
pub fn edit(text: &str) -> Result<Option<String>> {
    let editor = crate::git::run(
        crate::git::in_folder(std::path::Path::new(".")).args(["var", "GIT_EDITOR"]),
    )
    .unwrap_or_else(|_| "vi".to_owned());
    let edited = ask(|| {
        dialoguer::Editor::default()
            .executable(editor)
            .extension(".md")
            .require_save(false)
            .edit(text)
    })?;
    Ok(Some(edited).filter(|edited| edited.trim() != text.trim()))
}
