//! Installs the git hooks and the merge driver in a repository. Only lines between our markers are ever edited.

use crate::disk;
use crate::error::{At, Result, quoted};
use crate::git::{in_folder, run};
use crate::memory::policy::FORMAT_PATH;
use std::fs;
use std::path::{Path, PathBuf};

const SCRIPT: &str = include_str!("../../hooks/pre-commit");
const HOOKS: [&str; 2] = ["pre-commit", "pre-merge-commit"];
const OPEN: &str = "# >>> git-mem >>>\n";
const CLOSE: &str = "# <<< git-mem <<<\n";
const SHEBANG: &str = "#!/bin/sh\n";
/// A hook that our lines cannot go into moves to this folder, under its own name, and is run after them.
const CHAINED: &str = "before-git-mem";

fn git_path(checkout: &Path, name: &str) -> Result<PathBuf> {
    run(in_folder(checkout).args(["rev-parse", "--path-format=absolute", "--git-path", name]))
        .map(PathBuf::from)
}

fn without_ours(text: &str) -> String {
    let ours = text
        .split_once(OPEN)
        .and_then(|(before, rest)| Some((before, rest.split_once(CLOSE)?.1)));
    ours.map_or(text.to_owned(), |(before, after)| [before, after].concat())
}

#[cfg(unix)]
fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| {
        std::os::unix::fs::PermissionsExt::mode(&found.permissions()) & 0o111 != 0
    })
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    true
}

/// The text of a hook that is a plain shell script of this repository's own.
fn shell_script(file: &Path) -> Option<String> {
    let text = fs::read_to_string(file)
        .ok()
        .filter(|_| !file.is_symlink() && is_executable(file))?;
    let (first, _) = text.split_once('\n')?;
    let is_shell = first.starts_with("#!")
        && first
            .split([' ', '/'])
            .any(|word| ["sh", "bash", "dash", "zsh", "ksh"].contains(&word));
    is_shell.then_some(text)
}

fn chained_path(hook: &Path) -> PathBuf {
    hook.with_file_name(CHAINED)
        .join(hook.file_name().unwrap_or_default())
}

/// Moves a hook one folder down or up. A relative link is made anew, to lead where it did.
fn move_hook(from: &Path, to: &Path) -> std::io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    #[cfg(unix)]
    if let Ok(target) = fs::read_link(from) {
        let is_down = to == chained_path(from);
        let target = if is_down {
            Path::new("..").join(target)
        } else {
            target.strip_prefix("..").unwrap_or(&target).to_owned()
        };
        let _ = fs::remove_file(to);
        return std::os::unix::fs::symlink(target, to).and_then(|()| fs::remove_file(from));
    }
    fs::rename(from, to)
}

pub fn is_installed(checkout: &Path) -> bool {
    git_path(checkout, "hooks/pre-commit")
        .ok()
        .and_then(|hook| shell_script(&hook))
        .is_some_and(|script| script.contains(OPEN))
}

/// Returns the folder that the hooks are in.
pub fn install(checkout: &Path, program: &Path) -> Result<PathBuf> {
    let folder = git_path(checkout, "hooks")?;
    let home = quoted(&program.parent().unwrap_or(program).to_string_lossy());
    let lines: String = SCRIPT
        .split_inclusive('\n')
        .skip_while(|line| line.starts_with('#'))
        .collect();
    for file in HOOKS.map(|name| folder.join(name)) {
        let (script, chained) = (shell_script(&file), chained_path(&file));
        if script.is_none() && file.symlink_metadata().is_ok() {
            move_hook(&file, &chained).at(&file)?;
        }
        let old = without_ours(script.as_deref().unwrap_or(SHEBANG));
        let (first, rest) = old.split_once('\n').unwrap_or_default();
        let chain = format!(
            r#"theirs="${{0%/*}}/{CHAINED}/${{0##*/}}"; [ ! -x "$theirs" ] || "$theirs" "$@" || exit"#
        ) + "\n";
        let chain = if chained.symlink_metadata().is_ok() {
            chain.as_str()
        } else {
            ""
        };
        disk::replace(
            &file,
            format!("{first}\n{OPEN}GIT_MEM_BIN={home}\n{lines}{chain}{CLOSE}{rest}"),
        )?;
        #[cfg(unix)]
        if !is_executable(&file) {
            fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
                .at(&file)?;
        }
    }
    let driver = format!(
        "{} merge-file %O %A %B --name %P",
        quoted(&program.to_string_lossy()).replace('%', "%%")
    );
    run(in_folder(checkout).args(["config", "merge.git-mem.driver", &driver]))?;
    // The attributes hold for every worktree, so one that shares a repository with code claims only the index.
    let own = match (
        checkout.join(FORMAT_PATH).exists(),
        checkout.join(".git").is_dir(),
    ) {
        (true, true) => "*.md merge=git-mem\n/.mem/recent merge=union\n",
        (true, false) => "/MEMORY.md merge=git-mem\n/.mem/recent merge=union\n",
        (false, _) => "",
    };
    let patterns = format!(
        "{OPEN}**/.claude/memory/**/*.md merge=git-mem\n**/.claude/agent-memory/**/*.md merge=git-mem\n{own}{CLOSE}"
    );
    set_attributes(checkout, &patterns).map(|()| folder)
}

fn set_attributes(checkout: &Path, ours: &str) -> Result<()> {
    let file = git_path(checkout, "info/attributes")?;
    let old = disk::read_text(&file)?;
    match format!("{ours}{}", without_ours(old.as_deref().unwrap_or_default())) {
        new if !new.is_empty() => disk::replace(&file, new),
        _ => old.map_or(Ok(()), |_| fs::remove_file(&file).at(&file)),
    }
}

pub fn uninstall(checkout: &Path) -> Result<()> {
    let folder = git_path(checkout, "hooks")?;
    for file in HOOKS.map(|name| folder.join(name)) {
        let (Some(script), chained) = (
            shell_script(&file).filter(|script| script.contains(OPEN)),
            chained_path(&file),
        ) else {
            continue;
        };
        match without_ours(&script) {
            rest if rest != SHEBANG => disk::replace(&file, rest)?,
            _ if chained.symlink_metadata().is_ok() => move_hook(&chained, &file).at(&file)?,
            _ => fs::remove_file(&file).at(&file)?,
        }
    }
    let _ = fs::remove_dir(folder.join(CHAINED));
    let _ = run(in_folder(checkout).args(["config", "--remove-section", "merge.git-mem"])); // It fails if there is none.
    set_attributes(checkout, "")
}
