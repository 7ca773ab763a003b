//! The manual on Windows, which has no `man`. For `git mem --help`, git opens an HTML page.

use super::{COMPLETION_SCRIPTS, built_command, reference};
use crate::cli::Context;
use crate::error::Result;
use crate::{disk, git};
use pulldown_cmark::{Options, Parser, html};

/// Git looks for this name, and only in its own folder of pages.
const PAGE: &str = "git-mem.html";
/// From the home folder. Git Bash loads each `.bash` file there.
const BASH_COMPLETION: &str = "bash_completion.d/git-mem.bash";
const HEAD: &str = "<!DOCTYPE html>
<meta charset=\"utf-8\">
<title>git-mem</title>
<style>
body { max-width: 60em; margin: auto; font-family: sans-serif }
th, td { padding: 0.2em 1em 0.2em 0; text-align: left; vertical-align: top }
</style>
";

/// Installs the page and the completions for Git Bash. Returns a few words on what it installed.
pub fn install(cx: &Context) -> Result<String> {
    let [bash, ..] = COMPLETION_SCRIPTS;
    disk::replace(&cx.machine.home.join(BASH_COMPLETION), bash.text)?;

    let mut page = HEAD.to_owned();
    let markdown = reference(&built_command());
    html::push_html(
        &mut page,
        Parser::new_ext(&markdown, Options::ENABLE_TABLES),
    );
    let folder = git::repository::html_folder(&cx.cwd)?;
    // Git is usually in Program Files, where only an administrator may write.
    if let Err(error) = disk::replace(&folder.join(PAGE), page) {
        tracing::debug!("going on without the help page: {error}");
        return Ok(format!(
            "completions for Git Bash. For help, use `git mem -h` and `git mem help COMMAND`: \
             `git mem --help` needs a page in {}, which you cannot write to",
            cx.machine.show(&folder)
        ));
    }
    Ok("the page that `git mem --help` opens, and completions for Git Bash".into())
}

pub fn remove(cx: &Context) -> Result<()> {
    let home = &cx.machine.home;
    disk::remove_with_empty_folders(&home.join(BASH_COMPLETION), home)?;
    disk::remove_if_present(&git::repository::html_folder(&cx.cwd)?.join(PAGE))
}
