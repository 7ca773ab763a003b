//! Syncs memories together with the global memory of each project among them.
//!
//! However many folders show a global memory, it takes part in the exchange once. Edits in its other
//! folders are recorded before that, and those folders catch up afterwards, with no connection.

use super::{binding, folder};
use crate::config::{Binding, Config, Machine};
use crate::error::{Exit, Result};
use crate::memory::MemoryPath;
use crate::merge::changes::Action;
use crate::sync::state::SyncState;
use crate::sync::{self, Options, Reach, Report, folders};
use crate::team;
use std::collections::{BTreeSet, HashMap};

/// As [`team::sync_all`]. The reports of global memories come last.
pub fn sync_all(machine: &Machine, given: &[Binding], options: Options) -> Vec<Report> {
    let mut round = match Round::start(machine, given, options) {
        Ok(round) => round,
        // Only the config can fail here, and then each memory's own sync reports that.
        Err(_) => return team::sync_all(machine, given, options),
    };
    round.settle_folders(knows_whose_folder_it_is);
    let mut reports = round.exchange();
    if !options.dry_run {
        let lacked_folder = round.projects_without_folder();
        reports.extend(round.take_up_news(&reports));
        round.point_to_new_folders(&lacked_folder, &mut reports);
        round.guard_notes_left(&mut reports);
        reports.extend(round.catch_up_other_folders());
    }
    round.note_promotions(&mut reports);
    round.add_remarks(&mut reports);
    reports
}

/// Brings each folder of a global memory up to date, with no connection.
pub fn catch_up_everywhere(machine: &Machine, global: &Binding) -> Result<()> {
    let folders = Config::load(machine)?.folders_of(global);
    // The first pass takes in the edits of all, and the second hands them out.
    for folder in folders.iter().chain(&folders) {
        if let Some(report) = catch_up(machine, folder, Options::default()) {
            report.into_result()?;
        }
    }
    Ok(())
}

struct Round<'a> {
    machine: &'a Machine,
    given: &'a [Binding],
    options: Options<'a>,
    config: Config,
    /// Each global memory that has been exchanged, in the folder that took part.
    exchanged: Vec<Binding>,
    /// What came of settling a project's folder, by the project's key.
    remarks: HashMap<String, Result<Vec<String>>>,
}

impl<'a> Round<'a> {
    fn start(machine: &'a Machine, given: &'a [Binding], options: Options<'a>) -> Result<Self> {
        Ok(Round {
            machine,
            given,
            options,
            config: Config::load(machine)?,
            exchanged: Vec::new(),
            remarks: HashMap::new(),
        })
    }

    /// The projects, as the config has them now. A flag that overrides a guard is for them alone.
    fn projects(&self) -> Vec<&Binding> {
        if self.options.overrides_guard() {
            return Vec::new();
        }
        let mains = self.given.iter().filter(|binding| binding.is_main());
        mains
            .filter_map(|main| self.config.binding(&main.key))
            .collect()
    }

    fn settle_folders(&mut self, is_ready: fn(&Machine, &Binding) -> bool) {
        let mut unsettled = Vec::new();
        for project in self.projects() {
            if !folder::is_settled(&self.config, project) && is_ready(self.machine, project) {
                unsettled.push(project.key.clone());
            }
        }
        if unsettled.is_empty() || self.options.dry_run {
            return;
        }
        for key in unsettled {
            let settled = folder::settle(self.machine, &key);
            // A project may be settled before the exchange, and again after it.
            match (self.remarks.get_mut(&key), settled) {
                (Some(Ok(earlier)), Ok(advice)) => earlier.extend(advice),
                (_, settled) => _ = self.remarks.insert(key, settled),
            }
        }
        self.reload_config();
    }

    fn reload_config(&mut self) {
        match Config::load(self.machine) {
            Ok(config) => self.config = config,
            Err(error) => tracing::warn!("going on with the old config: {}", error.for_log()),
        }
    }

    /// The folders that this sync is about. Those of projects come first, since their git settings
    /// are what lets the global memory share their connection.
    fn folders(&self) -> Vec<Binding> {
        let mut folders = Vec::new();
        for project in self.projects() {
            folders.extend(self.config.global_in(project));
        }
        for given in self.given.iter().filter(|binding| binding.is_global()) {
            // Its folder may have changed hands since the caller looked.
            if let Ok(now) = self.config.binding_of_dir(&given.dir)
                && folders.iter().all(|known| known.dir != now.dir)
            {
                folders.push(now);
            }
        }
        folders
    }

    /// Picks a folder of each global memory that has not been exchanged yet, and records the edits
    /// in its others.
    fn next_to_exchange(&mut self) -> Vec<Binding> {
        let mut folders = self.folders();
        // A project that has no folder yet gets it after the exchange.
        for project in self.projects() {
            if self.config.global_in(project).is_none()
                && let Some(global) = self.config.global_for(project)
            {
                folders.push(Binding {
                    root: project.root.clone(),
                    ..global.clone()
                });
            }
        }
        folders.retain(|folder| self.exchanged.iter().all(|done| done.key != folder.key));
        let mut picked: Vec<Binding> = Vec::new();
        for folder in folders {
            match picked.iter().find(|it| it.key == folder.key) {
                None => picked.push(folder),
                Some(first) if first.dir == folder.dir || self.options.dry_run => {}
                Some(_) => record_edits(self.machine, &folder),
            }
        }
        self.exchanged.extend(picked.clone());
        picked
    }

    fn exchange(&mut self) -> Vec<Report> {
        let mut bindings = self.given.to_vec();
        bindings.retain(|binding| !binding.is_global());
        for binding in &mut bindings {
            if let Some(saved) = self.config.binding(&binding.key) {
                binding.global = saved.global.clone();
            }
            if !self.options.dry_run {
                binding.sought_branch = binding::sought_branch(self.machine, &self.config, binding);
            }
        }
        bindings.extend(self.next_to_exchange());
        team::sync_all(self.machine, &bindings, self.options)
    }

    /// The exchange may have found a global memory that another machine has started.
    fn take_up_news(&mut self, reports: &[Report]) -> Vec<Report> {
        for report in reports.iter().filter(|report| report.has_found_global) {
            if let Some(project) = self.config.binding(&report.key)
                && let Err(error) = binding::create(self.machine, project)
            {
                self.remarks.insert(report.key.clone(), Err(error));
            }
            self.reload_config();
        }
        self.settle_folders(|_, _| true);
        let new = self.next_to_exchange();
        if new.is_empty() {
            return Vec::new();
        }
        sync::sync(self.machine, &new, self.options)
    }

    /// The keys of the projects that show no global memory.
    fn projects_without_folder(&self) -> Vec<String> {
        let projects = self.projects().into_iter();
        let without = projects.filter(|project| project.global.is_none());
        without.map(|project| project.key.clone()).collect()
    }

    /// The index of a project that got its folder after the exchange does not point there yet.
    fn point_to_new_folders(&self, lacked_folder: &[String], reports: &mut [Report]) {
        let options = Options {
            reach: Reach::Local,
            progress: None,
            ..self.options
        };
        for report in reports {
            if lacked_folder.contains(&report.key)
                && report.exit() == Exit::Done
                && let Some(project) = self.config.binding(&report.key)
                && project.global.is_some()
            {
                let project = std::slice::from_ref(project);
                let again = sync::sync(self.machine, project, options).remove(0);
                report.moved.extend(again.moved);
                report.held = again.held;
                report.error = again.error;
            }
        }
    }

    /// Only now is it known whether a project gets back the global memory of an earlier set-up.
    fn guard_notes_left(&self, reports: &mut [Report]) {
        for report in reports {
            if let Some(project) = self.config.binding(&report.key)
                && project.may_have_global()
                && project.global.is_none()
                && report.error.is_none()
                && (project.remote.is_none() || self.options.reach != Reach::Local)
            {
                match folder::guard_notes_left(self.machine, project) {
                    Ok(advice) => report.advice.extend(advice),
                    Err(error) => report.error = Some(error),
                }
            }
        }
    }

    /// A note that leaves a project as it arrives in its global memory, or the other way, was promoted.
    fn note_promotions(&self, reports: &mut [Report]) {
        for project in self.projects() {
            let position_of = |key: &str| reports.iter().position(|report| report.key == key);
            let Some(own) = position_of(&project.key) else {
                continue;
            };
            let Some(global) = project.global.as_deref().and_then(position_of) else {
                continue;
            };
            for (from, to) in [(own, global), (global, own)] {
                let moved = &received(&reports[from], Action::Deleted)
                    & &received(&reports[to], Action::Added);
                reports[from].handed_over.extend(moved);
            }
        }
    }

    /// Returns the reports of those that failed, or whose own files are in the way.
    fn catch_up_other_folders(&self) -> Vec<Report> {
        let mut reports = Vec::new();
        for folder in self.folders() {
            if self.exchanged.iter().all(|done| done.dir != folder.dir)
                && let Some(mut report) = catch_up(self.machine, &folder, self.options)
            {
                report.held.retain(|held| held.hold.is_about_directory());
                if report.error.is_some() || !report.held.is_empty() {
                    report.project = self.machine.show(&folder.dir);
                    reports.push(report);
                }
            }
        }
        reports
    }

    fn add_remarks(mut self, reports: &mut [Report]) {
        for report in reports {
            match self.remarks.remove(&report.key) {
                Some(Ok(mut advice)) => {
                    advice.dedup();
                    report.advice.extend(advice);
                }
                Some(Err(error)) => _ = report.error.get_or_insert(error),
                None => {}
            }
        }
    }
}

fn received(report: &Report, action: Action) -> BTreeSet<MemoryPath> {
    let changes = report.received.iter().filter(|it| it.action == action);
    changes.map(|it| MemoryPath::sanitised(&it.path)).collect()
}

/// Before its first sync, a project may not know that it has a folder of that name of its own.
fn knows_whose_folder_it_is(machine: &Machine, project: &Binding) -> bool {
    project.global.is_some()
        || folders::is_marked(&project.global_folder())
        || SyncState::load(machine, &project.key).is_ok_and(|it| it.tip.is_some())
}

fn is_at_rest(machine: &Machine, folder: &Binding) -> bool {
    matches!(sync::held_at_rest(machine, folder), Ok(Some(_)))
}

fn record_edits(machine: &Machine, folder: &Binding) {
    if !is_at_rest(machine, folder)
        && let Err(error) = sync::snapshot(machine, folder)
    {
        tracing::debug!("catching up reports this: {}", error.for_log());
    }
}

/// `None` if the folder is up to date.
fn catch_up(machine: &Machine, folder: &Binding, options: Options) -> Option<Report> {
    if is_at_rest(machine, folder) {
        return None;
    }
    let options = Options {
        reach: Reach::Local,
        unattended: options.unattended,
        ..Options::default()
    };
    let folders = std::slice::from_ref(folder);
    sync::sync_with(machine, folders, options, &mut |_| Ok(())).pop()
}
