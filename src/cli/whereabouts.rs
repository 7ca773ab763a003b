//! What to tell a person whose command ran in a folder that does not sync, or in the wrong one.

use super::Context;
use crate::config::Binding;
use crate::error::Error;
use crate::git::project::{checkout_of, is_repository};
use crate::setup::{defaults, find};
use std::path::Path;

pub const WAS_UNLINKED: &str = "This project was unlinked, so nothing is sent or received, and history is kept on this machine only. \
    To sync it again: git mem setup";
pub const OUTSIDE_PROJECTS: &str = "This folder is in none of your projects. \
    Run the command in one; `git mem status --all` lists them.";

impl Context {
    /// Whether the person has projects, and seems to have forgotten to go into one.
    pub fn is_outside_projects(&self) -> bool {
        let Some(config) = &self.config else {
            return false;
        };
        let is_set_up = config.bindings.iter().any(Binding::is_main)
            || defaults::adopts_projects(&self.machine, config);
        self.dir.is_none()
            && is_set_up
            && !is_repository(checkout_of(&self.cwd))
            && find::by_path(&self.machine, config, &self.cwd).is_empty()
    }

    /// Whether the person has projects elsewhere, and this folder, set up or not, is no repository.
    fn may_mean_another_folder(&self) -> bool {
        let Some(config) = &self.config else {
            return false;
        };
        let mut projects = config.bindings.iter().filter(|binding| binding.is_main());
        self.dir.is_none()
            && !is_repository(checkout_of(&self.cwd))
            && projects.any(|project| !self.cwd.starts_with(&project.root))
    }

    /// Whether the person chose not to sync the memory in `dir`.
    pub fn is_unlinked(&self, dir: &Path) -> bool {
        self.config
            .as_ref()
            .is_some_and(|config| config.unlinked(dir).is_some())
    }

    /// What to do about a folder that has no binding. `dir` would be its memory directory.
    pub fn why_not_set_up(&self, dir: &Path) -> &'static str {
        let may_be_adopted = |config| defaults::adopts_projects(&self.machine, config);
        if self.is_outside_projects() {
            OUTSIDE_PROJECTS
        } else if self.is_unlinked(dir) {
            "This project does not sync: it was unlinked, or left out of the set-up. \
             To sync it, run `git mem setup`."
        } else if self.config.as_ref().is_some_and(may_be_adopted) {
            "This project is not set up yet. If your repo holds it, that happens when the agent \
             starts here, or with `git mem sync`. If not, run `git mem setup`."
        } else {
            "This project is not set up yet: run `git mem setup`."
        }
    }
}

/// `error` with a better hint, if a note was not found and the command was run in an unlikely place.
pub fn suspect_folder(cx: &Context, error: Error) -> Error {
    let is_unknown_name = matches!(error, Error::NoSuchEntry { nearest: None, .. });
    if !is_unknown_name || !cx.may_mean_another_folder() {
        return error;
    }
    Error::usage(
        error.to_string(),
        "this folder is no git repository; if the note belongs to one of your projects, run the command there",
    )
}
