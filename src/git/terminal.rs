//! What the user has told git about the terminal: colour, the pager and the editor.

use super::{in_folder, run};
use crate::error::Result;
use std::path::Path;

/// Whether `color.mem`, or else `color.ui`, asks for colour.
pub fn wants_colour(stdout_is_terminal: bool) -> Result<bool> {
    let is_terminal = stdout_is_terminal.to_string();
    let answer = ask(&["config", "--get-colorbool", "color.mem", &is_terminal])?;
    Ok(answer == "true")
}

/// The shell command of git's pager. `None` if the user has turned paging off.
pub fn pager() -> Result<Option<String>> {
    let pager = ask(&["var", "GIT_PAGER"])?;
    let script = match pager.as_str() {
        "" | "cat" => return Ok(None),
        // Git's default is `less` whether or not that is installed.
        "less" => "if command -v less >/dev/null; then exec less; else exec cat; fi".to_owned(),
        _ => pager,
    };
    Ok(Some(script))
}

/// The command of git's editor.
pub fn editor() -> Result<String> {
    ask(&["var", "GIT_EDITOR"])
}

fn ask(arguments: &[&str]) -> Result<String> {
    run(in_folder(Path::new(".")).args(arguments))
}
