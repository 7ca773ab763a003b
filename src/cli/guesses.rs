//! Answers the commands that newcomers try, and that git-mem does not have.

use crate::error::Error;

const HOW_TO_UNINSTALL: &str =
    "run these, and then remove the program; your notes stay as plain files
  git mem sync --all
  git mem restore --all
  git mem hooks uninstall --all
  git mem unlink --all
  git mem manual --remove";
const HOW_TO_DELETE: &str = "delete the note's file and its line in the index, in the folder that `git mem path` prints
  `git mem archive NAME` puts a note away instead, and `git mem purge NAME` erases it from history too";
const HOW_TO_ADD: &str =
    "the agent writes the notes, and so can you, in the folder that `git mem path` prints";

/// The error for a guess at a command. `None` leaves `word` to the parser.
pub fn refusal(word: &str) -> Option<Error> {
    let advice = match word {
        "uninstall" => HOW_TO_UNINSTALL,
        "rm" | "remove" | "delete" | "forget" => HOW_TO_DELETE,
        "add" | "new" | "edit" => HOW_TO_ADD,
        "push" | "pull" | "fetch" | "commit" => "`git mem sync` saves, sends and receives",
        "install" | "clone" | "link" | "resume" => "run `git mem setup`",
        _ => return None,
    };
    Some(Error::usage(
        format!("there is no command `{word}`"),
        advice,
    ))
}
