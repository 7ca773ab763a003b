//! `git mem tidy --all`.

use crate::cli::output::{self, Style};
use crate::cli::{Context, prompt};
use crate::error::{Exit, Result};
use crate::global::repeats::{self, Copy, Repeat};
use crate::memory::text::shorten;
use serde::Serialize;

/// How many characters of each copy are shown.
const PREVIEW_LENGTH: usize = 200;

#[derive(Serialize)]
struct RepeatsJson<'a> {
    repeats: &'a [Repeat],
}

/// One repeat that fails does not stop the others.
pub fn run(cx: &Context) -> Result<Exit> {
    let repeats = repeats::find(&cx.machine, &cx.config_after_moves()?, &cx.meaning())?;
    if cx.out.sorted_json(&RepeatsJson { repeats: &repeats }) {
        return Ok(Exit::Done);
    }
    if repeats.is_empty() {
        cx.out.say("No project repeats a note of another.");
        return Ok(Exit::Done);
    }
    let mut exit = Exit::Done;
    let mut has_changed = false;
    for repeat in &repeats {
        show(cx, repeat);
        let Some(kept) = choose(cx, repeat)? else {
            continue;
        };
        has_changed = true;
        if let Err(error) = keep_one(cx, repeat, kept) {
            output::error("", &error);
            exit = exit.max(error.exit());
        }
    }
    cx.out.say(if has_changed {
        "Run `git mem sync --all` to bring every project up to date."
    } else if cx.can_ask() {
        "Nothing was changed."
    } else {
        "Nothing was changed. Run this in a terminal to choose. With --yes, copies that have the \
         same words become one global note."
    });
    Ok(exit)
}

fn show(cx: &Context, repeat: &Repeat) {
    let how = if repeat.is_exact { "the" } else { "much the" };
    let heading = format!("{} notes say {how} same:", repeat.copies.len());
    cx.out.print(Style::Bold.on(heading));
    for copy in &repeat.copies {
        let preview = shorten(&copy.text, PREVIEW_LENGTH);
        let name = Style::Dim.on(name_of(cx, copy));
        cx.out.print(format!("  {name}: {preview}"));
    }
}

/// The position of the copy that is to be the global one. `None` leaves them all.
fn choose(cx: &Context, repeat: &Repeat) -> Result<Option<usize>> {
    if !cx.can_ask() {
        // Notes that only look alike may say opposite things, so they need a person.
        return Ok((cx.yes && repeat.is_exact).then_some(0));
    }
    let mut answers = vec!["Leave them".to_owned()];
    for copy in &repeat.copies {
        let verb = if copy.memory.is_global() {
            "Keep"
        } else {
            "Promote"
        };
        answers.push(format!(
            "{verb} {}, and archive the rest",
            name_of(cx, copy)
        ));
        if repeat.is_exact {
            break;
        }
    }
    Ok(prompt::choose("What now?", &answers)?.checked_sub(1))
}

fn keep_one(cx: &Context, repeat: &Repeat, kept: usize) -> Result<()> {
    if let Some(promoted) = repeat.keep_one(&cx.machine, kept)? {
        super::promote::show(cx, &promoted);
    }
    for (position, copy) in repeat.copies.iter().enumerate() {
        if position != kept {
            cx.out.say(format!("Archived {}.", name_of(cx, copy)));
        }
    }
    Ok(())
}

fn name_of(cx: &Context, copy: &Copy) -> String {
    if copy.memory.is_global() {
        return copy.memory.path_for_people(&copy.path);
    }
    format!("{} of {}", copy.path, cx.machine.show(&copy.memory.root))
}
