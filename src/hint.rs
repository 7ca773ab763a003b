//! Makes the commands that a message suggests work on the memory that it is about.
//!
//! `dir` is that memory's [`dir_to_name`](crate::config::Binding::dir_to_name). Without it, a command
//! would act on the project's own memory, which may have another note of the same name.

use crate::error::quoted;
use crate::memory::Layer;
use std::path::Path;

pub const PROGRAM: &str = "git mem ";

/// These work on the project's main memory, unless `--dir` names another.
const COMMANDS_ON_ONE_MEMORY: [&str; 14] = [
    "archive", "check", "log", "pin", "policy", "private", "purge", "resolve", "restore", "show",
    "sync --", "tidy", "undo", "unpin",
];

pub fn command(arguments: &str, dir: Option<&Path>) -> String {
    match dir {
        Some(dir) => format!(
            "{PROGRAM}{arguments} --dir {}",
            quoted(&dir.to_string_lossy())
        ),
        None => format!("{PROGRAM}{arguments}"),
    }
}

/// A command that takes the note at `path`.
pub fn on_note(verb: &str, path: &str, dir: Option<&Path>) -> String {
    on_notes(verb, &[path], dir)
}

/// A command that takes several notes. A project's global notes are named by their folder instead.
pub fn on_notes(verb: &str, paths: &[&str], dir: Option<&Path>) -> String {
    let global = Layer::global();
    let is_global = dir.is_some_and(|dir| dir.ends_with(global.folder()));
    let mut words = vec![verb.to_owned()];
    for path in paths {
        if is_global {
            words.push(quoted(&global.path_of(path)));
        } else if path.starts_with('-') {
            // The parser would take it for an option.
            words.push(quoted(&format!("./{path}")));
        } else {
            words.push(quoted(path));
        }
    }
    command(&words.join(" "), if is_global { None } else { dir })
}

/// For a `sentence` whose commands stand between backticks.
pub fn aimed(sentence: &str, dir: Option<&Path>) -> String {
    let mut parts = Vec::new();
    for part in sentence.split('`') {
        match part.strip_prefix(PROGRAM) {
            Some(arguments) if needs_dir(arguments) => parts.push(command(arguments, dir)),
            _ => parts.push(part.to_owned()),
        }
    }
    parts.join("`")
}

fn needs_dir(arguments: &str) -> bool {
    let is_aimed = arguments
        .split(' ')
        .any(|word| matches!(word, "--dir" | "--all"));
    let mut commands = COMMANDS_ON_ONE_MEMORY.iter();
    !is_aimed && commands.any(|command| arguments.starts_with(command))
}
