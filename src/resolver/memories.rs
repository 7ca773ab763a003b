//! Tells which memory a name is in: the user's own, or the team's.

use crate::config::{Binding, Machine};
use crate::error::{Error, Result};
use crate::memory::{TEAM_FOLDER, archive};
use crate::sync::directory::Directory;
use crate::sync::{self, View};
use std::path::Path;

/// The memories that a name can refer to.
pub struct Memories<'a> {
    pub machine: &'a Machine,
    pub personal: Binding,
    /// The team that the personal memory follows.
    pub team: Option<Binding>,
}

/// A view of the memory that a name is in, and the name in there.
pub struct Lookup<'a> {
    pub view: View<'a>,
    /// `None` if the whole memory is meant.
    pub name: Option<String>,
}

impl<'a> Memories<'a> {
    pub fn require_team(&self) -> Result<&Binding> {
        self.team.as_ref().ok_or_else(Memories::no_team)
    }

    /// The error of a command that needs a team where there is none.
    pub fn no_team() -> Error {
        Error::usage(
            "this project follows no team",
            "run `git mem team join`, or `git mem team init` to start one",
        )
    }

    /// Opens the team's memory for `team-memory` and the names under it, and else the personal one.
    pub fn look_up(&self, given: Option<&str>) -> Result<Lookup<'a>> {
        let name = given.map(|given| entry_name(&self.personal, given));
        let Some(name_in_team) = name.as_deref().and_then(in_team_folder) else {
            let view = View::open(self.machine, &self.personal)?;
            return Ok(Lookup { view, name });
        };
        let view = View::open(self.machine, self.require_team()?)?;
        let name = match name_in_team {
            "" => None,
            name => Some(name.to_owned()),
        };
        Ok(Lookup { view, name })
    }

    /// The team's memory, for a command that can do without it. `None` if there is no team, or if
    /// its memory cannot be opened.
    pub fn team_view(&self) -> Option<View<'a>> {
        match View::open(self.machine, self.team.as_ref()?) {
            Ok(view) => Some(view),
            Err(error) => {
                tracing::debug!(%error, "going on without the team's memory");
                None
            }
        }
    }

    /// The paths of the live entries, the archived ones and the team's. It opens no view, so it is
    /// quick enough for a shell's completion.
    pub fn entry_paths(&self) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for path in Directory::read(&self.personal)?.files.keys() {
            paths.push(path.to_string());
        }
        let stored = sync::stored_meta(self.machine, &self.personal.key)?;
        for record in archive::records(&stored.meta) {
            paths.push(record.path);
        }
        if let Some(team) = &self.team {
            for path in Directory::read(team)?.files.keys() {
                paths.push(team_note_path(path));
            }
        }
        Ok(paths)
    }
}

/// `given` as a path inside the memory directory if it is a path on disk, and else as it is.
pub fn entry_name(binding: &Binding, given: &str) -> String {
    binding
        .path_inside(Path::new(given))
        .unwrap_or_else(|| given.to_owned())
}

/// What follows `team-memory/` in a name. It is empty for that folder itself.
fn in_team_folder(name: &str) -> Option<&str> {
    let rest = name.strip_prefix(TEAM_FOLDER)?;
    if !rest.is_empty() && !rest.starts_with('/') {
        return None;
    }
    Some(rest.trim_start_matches('/'))
}

/// The path of a team note from the personal directory.
pub fn team_note_path(path: &str) -> String {
    format!("{TEAM_FOLDER}/{path}")
}
