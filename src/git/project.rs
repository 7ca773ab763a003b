//! Which project a folder belongs to, and what that project is called on every machine.

use super::{Settings, in_folder, run, url};
use crate::disk::real_path;
use crate::error::Result;
use crate::memory::text::{ascii_slug, short_hash};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Project {
    /// The folder that Claude Code names the memory after: the main checkout.
    pub root: PathBuf,
    pub settings: Settings,
}

/// The nearest folder that has a `.git`, or else `folder`. It starts no process.
pub fn checkout_of(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(folder)
}

impl Project {
    pub fn discover(folder: &Path) -> Result<Project> {
        let checkout = checkout_of(folder);
        let root = if checkout.join(".git").is_file() {
            main_checkout(checkout)
        } else {
            None
        };
        Ok(Project {
            root: root.unwrap_or_else(|| checkout.to_owned()),
            settings: Settings::read(checkout)?,
        })
    }

    /// `host/owner/name` of `origin`, or of the only remote.
    pub fn origin(&self) -> Option<String> {
        let remotes = self.settings.remotes();
        let only = remotes
            .first()
            .filter(|_| remotes.len() == 1)
            .map(|(_, url)| url.clone());
        self.settings
            .remote_url("origin")
            .or(only)
            .map(|address| url::normalise(&address))
    }

    /// A shallow clone's oldest commit is no root, and differs from clone to clone.
    pub fn root_commit(&self) -> Option<String> {
        let ask = |arguments: &[&str]| run(in_folder(&self.root).args(arguments)).ok();
        ask(&["rev-parse", "--is-shallow-repository"]).filter(|answer| answer == "false")?;
        ask(&[
            "rev-list",
            "--max-parents=0",
            "--first-parent",
            "HEAD",
            "--",
        ])
    }

    /// The id that every clone works out alike. `None` if there is only a folder name to go by.
    pub fn shared_id(&self) -> Option<String> {
        match self.origin() {
            Some(origin) => Some(format!(
                "{}-{}",
                readable(origin.rsplit(['/', '\\']).next()?),
                short_hash(&origin)
            )),
            None => self
                .root_commit()
                .map(|commit| format!("repo-{}", short_hash(commit))),
        }
    }

    /// The files under a folder that git tracks, or would.
    pub fn files(checkout: &Path) -> Option<Vec<String>> {
        Some(
            run(in_folder(checkout).args([
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ]))
            .ok()?
            .split_terminator('\0')
            .map(str::to_owned)
            .collect(),
        )
    }
}

/// A name made fit for a branch.
pub fn readable(name: &str) -> String {
    Some(ascii_slug(name))
        .filter(|slug| !slug.is_empty())
        .unwrap_or_else(|| format!("x{}", short_hash(name)))
}

/// For a linked worktree, the main checkout or the bare repository. A submodule is a project of its own.
fn main_checkout(checkout: &Path) -> Option<PathBuf> {
    let answer = run(in_folder(checkout).args([
        "rev-parse",
        "--path-format=absolute",
        "--git-dir",
        "--git-common-dir",
    ]))
    .ok()?;
    let (_, common) = answer
        .split_once('\n')
        .filter(|(own, common)| own != common)?;
    let common = real_path(Path::new(common));
    Some(if common.ends_with(".git") {
        common.parent()?.to_owned()
    } else {
        common
    })
}
