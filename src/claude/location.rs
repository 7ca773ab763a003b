//! Finds a project's memory directory as Claude Code does.

use crate::disk::{read_text, real_path};
use serde_json::Value;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

const MAX_SLUG: usize = 200;
const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

#[derive(Clone, Debug)]
pub struct Claude {
    home: PathBuf,
    pub config_dir: PathBuf,
    /// Stands in for every project's slug.
    fixed_name: Option<String>,
}

pub struct Location {
    pub dir: PathBuf,
    /// The repository's own settings file, if that chose the folder. Anyone who can commit can write it.
    pub chosen_by: Option<PathBuf>,
}

pub fn slug(path: &str) -> String {
    let letter = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    let slug: String = path.encode_utf16().map(letter).collect();
    if slug.len() <= MAX_SLUG {
        return slug;
    }
    let hash = path
        .encode_utf16()
        .fold(0i32, |hash, unit| {
            hash.wrapping_mul(31).wrapping_add(unit.into())
        })
        .unsigned_abs();
    let rests = std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let digits: Vec<char> = rests
        .filter_map(|rest| char::from_digit(rest % 36, 36))
        .collect();
    format!(
        "{}-{}",
        &slug[..MAX_SLUG],
        digits.iter().rev().collect::<String>()
    )
}

impl Claude {
    /// `config_dir` and `project_name` are the values of `CLAUDE_CONFIG_DIR` and `CLAUDE_CODE_PROJECT_DIR_NAME`.
    pub fn new(home: &Path, config_dir: Option<PathBuf>, project_name: Option<String>) -> Claude {
        let fixed_name = project_name.filter(|name| {
            config_dir.is_some() && crate::memory::path::is_safe(name) && !name.contains('/')
        });
        Claude {
            home: home.to_owned(),
            config_dir: real_path(&config_dir.unwrap_or_else(|| home.join(".claude"))),
            fixed_name,
        }
    }

    pub fn user_settings(&self) -> PathBuf {
        self.config_dir.join("settings.json")
    }

    /// The settings files, strongest first, each with whether it lies in the project.
    /// The client reads the shared file of the very folder that it starts in, and not of the checkout above it.
    fn settings_files(&self, root: &Path, start: &Path) -> [(PathBuf, bool); 5] {
        let in_project = |folder: &Path, name: &str| (folder.join(".claude").join(name), true);
        [
            (PathBuf::from(MANAGED_SETTINGS), false),
            in_project(root, "settings.local.json"),
            in_project(start, "settings.local.json"),
            in_project(start, "settings.json"),
            (self.user_settings(), false),
        ]
    }

    /// The settings file that turns auto memory off, if one does.
    pub fn memory_disabled_by(&self, root: &Path, start: &Path) -> Option<PathBuf> {
        let mut files = self.settings_files(root, start).into_iter();
        let (is_on, file) = files
            .find_map(|(file, _)| Some((setting(&file, "autoMemoryEnabled")?.as_bool()?, file)))?;
        (!is_on).then_some(file)
    }

    /// `root` is the main checkout, and `start` the folder that the agent is started in.
    pub fn locate(&self, root: &Path, start: &Path) -> Location {
        let choice = self
            .settings_files(root, start)
            .into_iter()
            .find_map(|(file, is_project)| {
                let value = setting(&file, "autoMemoryDirectory")?;
                let value = value.as_str()?;
                let dir = value
                    .strip_prefix("~/")
                    .map_or_else(|| PathBuf::from(value), |rest| self.home.join(rest));
                let is_shared = is_project
                    && file != self.user_settings()
                    && (file.ends_with("settings.json") || is_tracked(&file));
                Some(Location {
                    dir,
                    chosen_by: is_shared.then_some(file),
                })
            });
        let location = choice
            .filter(|choice| choice.dir.is_absolute())
            .unwrap_or_else(|| Location {
                dir: self.default_dir(root),
                chosen_by: None,
            });
        Location {
            dir: real_path(&location.dir),
            ..location
        }
    }

    /// An accent can be spelled two ways, and a drive letter in two cases, so the folder that exists wins.
    fn default_dir(&self, root: &Path) -> PathBuf {
        let path = root.to_string_lossy();
        let other_case = path
            .split_once(":\\")
            .map(|(drive, rest)| format!("{}:\\{rest}", drive.to_lowercase()));
        let spellings = [
            Some(path.to_string()),
            Some(path.nfc().collect()),
            other_case,
        ];
        let folder = |path: &str| {
            self.config_dir
                .join("projects")
                .join(self.fixed_name.clone().unwrap_or_else(|| slug(path)))
                .join("memory")
        };
        spellings
            .iter()
            .flatten()
            .map(|path| folder(path))
            .find(|dir| dir.exists())
            .unwrap_or_else(|| folder(&path))
    }

    /// Each memory directory on this machine, with the folders that it may belong to.
    pub fn memories(&self) -> Vec<(PathBuf, Vec<PathBuf>)> {
        let projects = std::fs::read_dir(self.config_dir.join("projects"))
            .into_iter()
            .flatten()
            .flatten();
        let has_files = |folder: &PathBuf| {
            std::fs::read_dir(folder.join("memory")).is_ok_and(|mut files| files.next().is_some())
        };
        let mut folders: Vec<PathBuf> = projects
            .map(|entry| entry.path())
            .filter(has_files)
            .collect();
        folders.sort();
        let owners = |folder: &PathBuf| {
            let files = std::fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let mut owners: Vec<_> = files
                .filter(|file| file.extension().is_some_and(|end| end == "jsonl"))
                .filter_map(|file| started_in(&file))
                .take(20)
                .collect();
            // Transcripts are deleted after a time, while memory stays.
            owners.extend(
                folder
                    .file_name()
                    .and_then(|name| unslug(Path::new("/"), &name.to_string_lossy())),
            );
            owners
        };
        folders
            .iter()
            .map(|folder| (real_path(&folder.join("memory")), owners(folder)))
            .collect()
    }
}

fn setting(file: &Path, key: &str) -> Option<Value> {
    serde_json::from_str::<Value>(&read_text(file).ok()??)
        .ok()?
        .get(key)
        .cloned()
}

/// A local settings file is the user's own, unless the repository ships one.
fn is_tracked(file: &Path) -> bool {
    let ask = |folder| {
        crate::git::run(crate::git::in_folder(folder).args([
            "ls-files",
            "--",
            "settings.local.json",
        ]))
        .ok()
    };
    file.parent().is_some_and(|folder| {
        folder.is_symlink() || ask(folder).is_some_and(|listed| !listed.is_empty())
    })
}

fn started_in(transcript: &Path) -> Option<PathBuf> {
    let lines = std::io::BufReader::new(std::fs::File::open(transcript).ok()?)
        .lines()
        .take(50)
        .map_while(Result::ok);
    lines
        .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
        .find_map(|entry| entry.get("cwd")?.as_str().map(PathBuf::from))
}

/// The folder below `start` whose slug is `wanted`.
fn unslug(start: &Path, wanted: &str) -> Option<PathBuf> {
    let folders = std::fs::read_dir(start)
        .ok()?
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).find_map(|folder| {
        match wanted.strip_prefix(&slug(&folder.to_string_lossy()))? {
            "" => Some(folder),
            rest => rest.starts_with('-').then(|| unslug(&folder, wanted))?,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_utf16_unit_outside_ascii_becomes_a_dash() {
        assert_eq!(slug("/a b/café記😀"), "-a-b-caf----");
    }

    #[test]
    fn a_project_name_counts_only_beside_a_config_dir() {
        let home = tempfile::tempdir().unwrap();
        let dir = |config: Option<PathBuf>| {
            Claude::new(home.path(), config, Some("fixed".into())).default_dir(Path::new("/app"))
        };
        assert!(dir(None).ends_with(".claude/projects/-app/memory"));
        assert!(dir(Some(home.path().join("other"))).ends_with("other/projects/fixed/memory"));
    }
}
