//! Creating a team branch, joining it and leaving it.

use super::{binding_for, binding_of};
use crate::config::{Binding, Config, Machine};
use crate::error::{Error, Result};
use crate::git::url;
use crate::memory::policy::{self, TEAM_PATH, TeamSource};
use crate::memory::{Blob, INDEX, MemoryPath, Policy, Tree};
use crate::sync::state::SyncState;
use crate::sync::{self, Options, Replica, Report, View};

pub const BRANCH: &str = "mem/team";
const README: &str = include_str!("../../hooks/team-readme.md");
const CHECKS: [(&str, &str); 2] = [
    (
        ".github/workflows/team-memory.yml",
        include_str!("../../hooks/team-check.github.yml"),
    ),
    (
        ".gitlab-ci.yml",
        include_str!("../../hooks/team-check.gitlab.yml"),
    ),
];

fn team_at(personal: &Binding, address: &str, branch: &str) -> (Binding, TeamSource) {
    let source = TeamSource {
        remote: url::redact(address),
        branch: branch.to_owned(),
    };
    (
        binding_for(
            &Binding {
                team_remote: Some(address.to_owned()),
                ..personal.clone()
            },
            &source,
        ),
        source,
    )
}

/// Makes the branch, unless it exists. Returns whether it did.
pub fn create(
    machine: &Machine,
    personal: &Binding,
    address: &str,
    branch: &str,
    with_check: bool,
) -> Result<bool> {
    let _store_lock = sync::enter_store(machine)?;
    let session = View::open(machine, &team_at(personal, address, branch).0)?;
    let remote = session.remote().ok_or(Error::Unbound)?;
    if remote.branches()?.iter().any(|name| name == branch) {
        return Ok(false);
    }
    let own = [
        ("README.md", README),
        (TEAM_PATH, "This branch changes only by pull request.\n"),
    ];
    let files = own
        .into_iter()
        .chain(CHECKS.into_iter().filter(|_| with_check));
    let mut tree: Tree = files
        .map(|(path, text)| (MemoryPath::fixed(path), Blob::new(text)))
        .collect();
    policy::stamp_format(&mut tree);
    let tree = session.store.write_tree(&tree, None)?;
    let commit =
        session.publishable_commit(tree, &[], "Start team memory\n", &session.signers())?;
    session.push_once(&remote, commit, None)?;
    Ok(true)
}

fn set_team(machine: &Machine, personal: &Binding, team: Option<&TeamSource>) -> Result<()> {
    let set = |memory: &mut crate::memory::Memory, _: &Replica| {
        memory.set_policy(Policy {
            team: team.cloned(),
            ..memory.policy().clone()
        })?;
        Ok(())
    };
    sync::edit(machine, personal, "Team", set).map(drop)
}

/// Follows a team. Nothing is recorded unless its branch can be fetched.
/// `own_address` is kept on this machine only, for an address that the project's remotes do not give.
pub fn join(
    machine: &Machine,
    personal: &Binding,
    address: &str,
    branch: &str,
    own_address: bool,
    fork: Option<String>,
) -> Result<Report> {
    let (team, source) = team_at(personal, address, branch);
    if let Some(other) = binding_of(machine, personal).filter(|old| {
        (old.remote.as_deref().map(url::normalise), &old.branch)
            != (Some(url::normalise(address)), &team.branch)
    }) {
        return Err(Error::refused(
            format!(
                "this project already follows {} on another remote or branch",
                other.branch
            ),
            "run `git mem team leave` first",
        ));
    }
    sync::snapshot(machine, personal)?;
    let mut report = sync::sync(machine, std::slice::from_ref(&team), Options::default()).remove(0);
    if let Some(error) = report.error.take() {
        if binding_of(machine, personal).is_none() {
            clear_away(machine, &team)?;
        }
        return Err(error);
    }
    let personal = Config::update_binding(machine, &personal.key, |binding| {
        (binding.team_remote, binding.team_fork) = (own_address.then(|| address.to_owned()), fork)
    })?;
    set_team(machine, &personal, Some(&source)).map(|()| report)
}

/// Returns the files that stay behind because they were edited here.
pub fn leave(machine: &Machine, personal: &Binding, team: &Binding) -> Result<Vec<String>> {
    set_team(machine, personal, None)?;
    clear_away(machine, team)
}

pub(super) fn clear_away(machine: &Machine, team: &Binding) -> Result<Vec<String>> {
    let session = View::open(machine, team)?;
    let published = session.published()?.files;
    let mut kept = Vec::new();
    for (path, blob) in sync::directory::Directory::read(team)?.files {
        let file = team.dir.join(&path);
        if path == INDEX
            || crate::memory::document::same_in_essence(published.get(&path), Some(&blob))
        {
            let _ = std::fs::remove_file(&file);
            let _ = file
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(&team.dir))
                .try_for_each(std::fs::remove_dir);
        } else {
            kept.push(path);
        }
    }
    sync::update_state(machine, &team.key, |state, _| {
        *state = SyncState::default();
        Ok(())
    })?;
    Ok(kept.iter().map(MemoryPath::to_string).collect())
}
