//! A team's binding. It is not in the config: it is derived from the personal binding and policy.

use crate::config::{Binding, BindingKind, Machine};
use crate::error::Result;
use crate::git::{self, url};
use crate::memory::TEAM_FOLDER;
use crate::memory::policy::TeamSource;
use crate::sync::state::SyncState;

/// The team that a personal memory follows. Its policy names the team, so the person's other
/// machines follow too.
pub fn binding_of(machine: &Machine, personal: &Binding) -> Result<Option<Binding>> {
    if !personal.is_main() {
        return Ok(None);
    }
    let Some(source) = SyncState::load(machine, &personal.key)?.team else {
        return Ok(None);
    };
    if !git::is_branch_name(&source.branch) {
        tracing::debug!("the policy names a team branch that is not a valid branch name");
        return Ok(None);
    }
    Ok(Some(binding_for(personal, &source)))
}

/// The binding with which `personal` would follow the team at `source`.
pub(super) fn binding_for(personal: &Binding, source: &TeamSource) -> Binding {
    // The policy's address has no credentials, so this machine's own address for it is preferred.
    let own_address = personal
        .team_remote
        .as_ref()
        .filter(|own| url::normalise(own) == url::normalise(&source.remote));
    Binding {
        key: personal.team_key(),
        kind: BindingKind::Team,
        project: personal.project.clone(),
        root: personal.root.clone(),
        dir: personal.dir.join(TEAM_FOLDER),
        branch: source.branch.clone(),
        remote: Some(own_address.unwrap_or(&source.remote).clone()),
        team_remote: own_address.cloned(),
        team_fork: personal.team_fork.clone(),
        ..Binding::default()
    }
}
