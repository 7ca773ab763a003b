//! The git configuration in force in a project, `includeIf` and all.

use super::url;
use crate::error::{At, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The starts of the keys that the store's git takes over from the project.
const TRANSPORT_KEYS: [&str; 8] = [
    "credential.",
    "http.",
    "url.",
    "ssh.",
    "protocol.",
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
];
const SIGNING_KEYS: [&str; 2] = ["gpg.", "user.signingkey"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Person {
    pub name: String,
    pub email: String,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Where relative paths in the settings start.
    pub folder: PathBuf,
    entries: Vec<(String, String)>,
}

impl Settings {
    pub fn read(folder: &Path) -> Result<Settings> {
        Settings::start_reading(folder)?()
    }

    /// Starts git, and returns the way to wait for its answer.
    pub fn start_reading(folder: &Path) -> Result<impl FnOnce() -> Result<Settings>> {
        let folder = folder
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(folder)
            .to_owned();
        let mut command = super::in_folder(&folder);
        let child = command
            .args(["config", "--list", "-z"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .at("git")?;
        Ok(move || {
            let listing = super::checked(&command, child.wait_with_output().at("git")?)?;
            let entry = |entry: &str| {
                let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
                (key.to_owned(), value.to_owned())
            };
            Ok(Settings {
                folder,
                entries: String::from_utf8_lossy(&listing)
                    .split_terminator('\0')
                    .map(entry)
                    .collect(),
            })
        })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries
            .iter()
            .rev()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn signs_commits(&self) -> bool {
        self.get("commit.gpgsign").is_some_and(|value| {
            !["false", "no", "off", "0", ""].contains(&value.to_lowercase().as_str())
        })
    }

    /// The `author` or the `committer`, as git would choose. A machine with no identity still syncs.
    pub fn person(&self, role: &str, machine: &str) -> Person {
        let field = |field: &str| {
            let variable = std::env::var(format!("GIT_{role}_{field}").to_uppercase()).ok();
            let configured = self
                .get(&format!("{role}.{field}"))
                .or(self.get(&format!("user.{field}")))
                .map(str::to_owned);
            let value = variable
                .or(configured)
                .or_else(|| std::env::var("EMAIL").ok().filter(|_| field == "email"))?;
            Some(value.replace(['<', '>', '\n'], "").trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        Person {
            name: field("name").unwrap_or_else(|| "git-mem".to_owned()),
            email: field("email").unwrap_or_else(|| format!("git-mem@{machine}")),
        }
    }

    /// The project's remotes, as name and URL.
    pub fn remotes(&self) -> Vec<(&str, String)> {
        let named = self.entries.iter().filter_map(|(key, url)| {
            Some((key.strip_prefix("remote.")?.strip_suffix(".url")?, url))
        });
        named
            .map(|(name, address)| (name, self.locate(address)))
            .collect()
    }

    pub fn remote_url(&self, name: &str) -> Option<String> {
        self.remotes()
            .into_iter()
            .find(|(known, _)| *known == name)
            .map(|(_, url)| url)
    }

    /// The project's remote that is the same repository as `address`.
    pub fn remote_at(&self, address: &str) -> Option<(&str, String)> {
        let wanted = url::normalise(&self.rewritten(address));
        self.remotes()
            .into_iter()
            .find(|(_, url)| url::normalise(&self.rewritten(url)) == wanted)
    }

    /// A URL in a form that means the same from any folder.
    pub fn locate(&self, address: &str) -> String {
        if self.rewritten(address) == address {
            url::absolute(address, &self.folder)
        } else {
            address.to_owned()
        }
    }

    pub(super) fn rewritten(&self, address: &str) -> String {
        let rules = self.entries.iter().filter_map(|(key, alias)| {
            Some((key.strip_prefix("url.")?.strip_suffix(".insteadof")?, alias))
        });
        let longest = rules
            .filter(|(_, alias)| address.starts_with(*alias))
            .max_by_key(|(_, alias)| alias.len());
        longest.map_or(address.to_owned(), |(full, alias)| {
            format!("{full}{}", &address[alias.len()..])
        })
    }

    fn starting_with(&self, starts: &[&str]) -> Vec<(String, String)> {
        self.entries
            .iter()
            .filter(|(key, _)| starts.iter().any(|start| key.starts_with(start)))
            .cloned()
            .collect()
    }

    pub fn for_signing(&self) -> Vec<(String, String)> {
        self.starting_with(&SIGNING_KEYS)
    }

    /// The store's git reads the user's global file too, so keys that add up are emptied first.
    pub fn for_transport(&self) -> Vec<(String, String)> {
        let entries = self.starting_with(&TRANSPORT_KEYS);
        let headers = entries
            .iter()
            .map(|(key, _)| key.as_str())
            .filter(|key| key.ends_with(".extraheader"));
        let resets: Vec<_> = headers
            .chain(["credential.helper"])
            .map(|key| (key.to_owned(), String::new()))
            .collect();
        [resets, entries].concat()
    }
}

/// Passes settings in the environment: other users can read a command line.
pub fn pass_on(command: &mut Command, entries: &[(String, String)]) {
    command
        .env_remove("GIT_CONFIG_PARAMETERS")
        .env("GIT_CONFIG_COUNT", entries.len().to_string());
    for (n, (key, value)) in entries.iter().enumerate() {
        command
            .env(format!("GIT_CONFIG_KEY_{n}"), key)
            .env(format!("GIT_CONFIG_VALUE_{n}"), value);
    }
}

/// Makes a signed commit in the store.
pub fn commit_signed(
    store: &Path,
    settings: &Settings,
    people: [&Person; 2],
    objects: &[String],
    message: &str,
) -> Result<String> {
    let mut command = super::in_store(store);
    command
        .current_dir(&settings.folder)
        .args(["commit-tree", "-S"])
        .args(objects);
    pass_on(&mut command, &settings.for_signing());
    for (role, person) in ["AUTHOR", "COMMITTER"].into_iter().zip(people) {
        command
            .env(format!("GIT_{role}_NAME"), &person.name)
            .env(format!("GIT_{role}_EMAIL"), &person.email);
    }
    Ok(
        String::from_utf8_lossy(&super::run_with_input(&mut command, message.as_bytes())?)
            .trim()
            .to_owned(),
    )
}
