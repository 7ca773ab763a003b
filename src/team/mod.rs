//! Team memory: a branch that changes only by pull request, and appears as `team-memory/`.

pub mod forge;
pub mod membership;
pub mod prepare;
pub mod proposals;
pub mod share;

use crate::config::{Binding, BindingKind, Machine};
use crate::error::Result;
use crate::git::url;
use crate::memory::TEAM_FOLDER;
use crate::memory::policy::TeamSource;
use crate::sync::state::SyncState;
use crate::sync::{self, Editor, Options, Report};
use std::cell::RefCell;
use std::collections::HashMap;

fn binding_for(personal: &Binding, source: &TeamSource) -> Binding {
    let own_address = personal
        .team_remote
        .clone()
        .filter(|own| url::normalise(own) == url::normalise(&source.remote));
    Binding {
        key: personal.team_key(),
        kind: BindingKind::Team,
        project: personal.project.clone(),
        root: personal.root.clone(),
        dir: personal.dir.join(TEAM_FOLDER),
        branch: source.branch.clone(),
        remote: Some(own_address.clone().unwrap_or_else(|| source.remote.clone())),
        team_remote: own_address,
        team_fork: personal.team_fork.clone(),
        ..Binding::default()
    }
}

/// The team that a personal memory follows. Its policy says so, which is how the person's other machines follow too.
pub fn binding_of(machine: &Machine, personal: &Binding) -> Option<Binding> {
    let source = SyncState::load(machine, &personal.key).ok()?.team?;
    (personal.is_main() && crate::git::is_branch_name(&source.branch))
        .then(|| binding_for(personal, &source))
}

/// Syncs personal memories with their teams. The reports of the personal ones come first, in order.
pub fn sync_all(machine: &Machine, personal: &[Binding], options: Options) -> Vec<Report> {
    let known: Vec<Option<Binding>> = personal
        .iter()
        .map(|binding| binding_of(machine, binding))
        .collect();
    // Teams go first, so that a personal copy that the team has taken is archived in the same sync.
    let (mut of_teams, merged) =
        sync_teams(machine, known.iter().flatten().cloned().collect(), options);
    let adopted = RefCell::new(HashMap::new());
    let mut archive_copies = |session: &mut Editor| match merged.get(&session.binding.team_key()) {
        Some(merged) => proposals::archive_copies(session, merged).map(|paths| {
            drop(
                adopted
                    .borrow_mut()
                    .insert(session.binding.key.clone(), paths),
            )
        }),
        None => Ok(()),
    };
    let mut reports = sync::sync_with(machine, personal, options, &mut archive_copies);
    for ((binding, report), before) in personal
        .iter()
        .zip(&mut reports)
        .zip(known)
        .filter(|_| !options.dry_run)
    {
        let mut settle = || -> Result<()> {
            if let Some(paths) = adopted.borrow_mut().remove(&binding.key) {
                report.adopted = paths;
                proposals::close(machine, &binding.team_key(), |open| {
                    merged[&binding.team_key()]
                        .iter()
                        .any(|merged| merged.proposal.branch == open.branch)
                })?;
            }
            let now = binding_of(machine, binding);
            if now != before {
                before
                    .iter()
                    .try_for_each(|team| membership::clear_away(machine, team).map(drop))?;
                of_teams.retain(|team| !team.dir.starts_with(&binding.dir));
                of_teams.extend(sync_teams(machine, now.into_iter().collect(), options).0);
            }
            Ok(())
        };
        let error = settle().err();
        report.error = report.error.take().or(error);
    }
    reports.extend(of_teams);
    reports
}

/// Also returns, for each team's key, the proposals that have been merged.
fn sync_teams(
    machine: &Machine,
    teams: Vec<Binding>,
    options: Options,
) -> (Vec<Report>, HashMap<String, Vec<proposals::Merged>>) {
    if teams.is_empty() {
        return Default::default();
    }
    let before = RefCell::new(HashMap::new());
    let mut note_local = |session: &mut Editor| {
        if !proposals::load(machine, &session.binding.key).is_empty() {
            before
                .borrow_mut()
                .insert(session.binding.key.clone(), session.local()?.files.clone());
        }
        Ok(())
    };
    let mut reports = sync::sync_with(
        machine,
        &teams,
        Options {
            approve_eviction: None,
            progress: None,
            ..options
        },
        &mut note_local,
    );
    let mut merged = HashMap::new();
    for (team, report) in teams.iter().zip(&mut reports).filter(|_| !options.dry_run) {
        match before
            .borrow()
            .get(&team.key)
            .map(|local| proposals::settle(machine, team, local, report))
        {
            Some(Ok(found)) if !found.is_empty() => drop(merged.insert(team.key.clone(), found)),
            Some(Err(error)) => report.error = Some(error),
            _ => {}
        }
    }
    (reports, merged)
}
