//! Stops a project that shows no binding from starting an empty memory, while it may have one.

use super::relocate;
use crate::agent::LocationSource;
use crate::config::{Binding, BindingKind, Config, Machine};
use crate::error::{Error, Result, quoted};
use crate::git::{Project, project, url};
use crate::sync::twins;
use std::path::Path;

/// Fails, with what to run, unless the project in `cwd` is plainly new to this profile.
pub fn require_new(machine: &Machine, config: &Config, cwd: &Path) -> Result<()> {
    let project = Project::discover(cwd)?;
    project::require_trusted(project::checkout_of(cwd), &project.settings)?;
    let location = machine.agent.locate(&project.root, cwd);
    let needs_consent = matches!(location.source, LocationSource::RepositorySettings(_));
    if needs_consent || config.unlinked(&location.dir).is_some() {
        return Ok(());
    }
    if let Some(binding) = relocate::bound_at(machine, config, &project.root) {
        // Binding a directory that another project has is refused, with the reason.
        if config.bindings.iter().any(|it| it.dir == location.dir) {
            return Ok(());
        }
        return Err(directory_changed(binding, &location.dir));
    }
    if let Some(old) = relocate::in_lost_profile(config, &project.root) {
        return Err(profile_gone(old));
    }
    let candidates = possible_pasts(machine, config, &project);
    if !candidates.is_empty() {
        return Err(may_have_moved(&candidates, &project));
    }
    match displaced(machine, config, &project)? {
        Some(old) => Err(path_reused(old)),
        None => Ok(()),
    }
}

/// Holds the memory whose directory the agent uses in `cwd`, if it is another project's.
/// Returns its binding.
pub fn hold_twin<'a>(
    machine: &Machine,
    config: &'a Config,
    cwd: &Path,
) -> Result<Option<&'a Binding>> {
    let project = Project::discover(cwd)?;
    let dir = machine.agent.locate(&project.root, cwd).dir;
    let origin = project.origin();
    for binding in &config.bindings {
        // Another clone writes notes of the same project, which may go where its own do.
        let is_clone = origin.as_ref().is_some_and(|it| binding.has_origin(it));
        if binding.is_main() && binding.dir == dir && binding.root != project.root && !is_clone {
            twins::record(machine, binding, &project.root)?;
            return Ok(Some(binding));
        }
    }
    Ok(None)
}

/// The bindings whose checkout is gone, and that have something in common with `project`.
fn possible_pasts<'a>(
    machine: &Machine,
    config: &'a Config,
    project: &Project,
) -> Vec<&'a Binding> {
    let mut orphans = relocate::orphans(machine, config);
    orphans.retain(|old| old.kind == BindingKind::Project);
    if orphans.is_empty() {
        return orphans;
    }
    let origin = project.origin();
    let root_commit = project.root_commit();
    let mut candidates = Vec::new();
    for old in orphans {
        let has_same_origin = origin.as_ref().is_some_and(|it| old.has_origin(it));
        let is_alike = match (&old.root_commit, &root_commit) {
            (Some(old_commit), Some(commit)) => old_commit == commit,
            _ => has_same_name(old, project, origin.as_deref()),
        };
        if has_same_origin || is_alike {
            candidates.push(old);
        }
    }
    candidates
}

/// Whether the folders have one name, or the repositories do.
fn has_same_name(old: &Binding, project: &Project, origin: Option<&str>) -> bool {
    if old.root.file_name() == project.root.file_name() {
        return true;
    }
    match (&old.origin, origin) {
        (Some(old_origin), Some(origin)) => url::name_in(old_origin) == url::name_in(origin),
        _ => false,
    }
}

/// A binding with the project's origin, whose path now holds another repository.
fn displaced<'a>(
    machine: &Machine,
    config: &'a Config,
    project: &Project,
) -> Result<Option<&'a Binding>> {
    let Some(origin) = project.origin() else {
        return Ok(None);
    };
    for old in config.own_bindings(machine) {
        if old.kind != BindingKind::Project || !old.has_origin(&origin) {
            continue;
        }
        let occupant = Project::discover(&old.root)?;
        let has_same_history =
            old.root_commit.is_some() && occupant.root_commit() == old.root_commit;
        if occupant.origin().as_ref() != Some(&origin) && !has_same_history {
            return Ok(Some(old));
        }
    }
    Ok(None)
}

fn directory_changed(binding: &Binding, new_dir: &Path) -> Error {
    Error::refused(
        format!(
            "this project's memory is now in {}, which is not synced; it was set up in {}",
            new_dir.display(),
            binding.dir.display()
        ),
        format!(
            "to merge both there, run `git mem init --project {}`",
            quoted(&binding.project)
        ),
    )
}

fn may_have_moved(candidates: &[&Binding], project: &Project) -> Error {
    let mut roots = Vec::new();
    let mut choices = Vec::new();
    for old in candidates {
        let root = old.root.display().to_string();
        let namesakes = candidates.iter().filter(|it| it.project == old.project);
        let command = if namesakes.count() > 1 {
            command_to_bind_like(old)
        } else {
            format!("git mem init --project {}", quoted(&old.project))
        };
        choices.push(format!("if it is {root}, run `{command}`"));
        roots.push(root);
    }
    let new_id = match project.shared_id() {
        Some(id) if candidates.iter().all(|old| old.project != id) => id,
        _ => "NAME".to_owned(),
    };
    Error::refused(
        format!(
            "this project has no memory yet, and may have moved from {}",
            roots.join(" or ")
        ),
        format!(
            "{}; if it is new, run `git mem init --project {new_id}`",
            choices.join("; ")
        ),
    )
}

fn profile_gone(old: &Binding) -> Error {
    Error::refused(
        format!(
            "this project's memory was set up in {}, whose profile is gone",
            old.dir.display()
        ),
        format!(
            "run `git mem unlink --dir {}`, and if that profile became this one, `{}`",
            quoted(&old.dir.to_string_lossy()),
            command_to_bind_like(old)
        ),
    )
}

/// The old directory may hold the other project's notes by now, so the binding does not follow.
fn path_reused(old: &Binding) -> Error {
    Error::refused(
        format!(
            "this project's memory was set up in {}, which now holds another project",
            old.root.display()
        ),
        format!(
            "run `{}`; notes that were never sent are in {}",
            command_to_bind_like(old),
            old.dir.display()
        ),
    )
}

/// The command that binds a project to the same remote and branch as `old`.
pub fn command_to_bind_like(old: &Binding) -> String {
    let mut command = format!(
        "git mem init --project {} --branch {}",
        quoted(&old.project),
        quoted(&old.branch)
    );
    // A remote's name may mean another repository in another checkout, so this gives the URL.
    if let Some(remote) = &old.remote {
        command += &format!(" --remote {}", quoted(&url::without_credentials(remote)));
    }
    if old.remote_name.is_some() {
        command += " --allow-shared-remote";
    }
    command
}
