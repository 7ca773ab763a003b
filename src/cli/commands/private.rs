//! `git mem private`.

use crate::cli::Context;
use crate::cli::output::{self, Output};
use crate::config::{Binding, wildcards};
use crate::curate::privacy::{self, PatternChange, PrivacyReport, PrivateList};
use crate::error::{Exit, Result, quoted};
use crate::memory::MemoryPath;
use crate::{global, hint};

const MOST_MATCHES_SHOWN: usize = 10;

/// Keep notes on this machine only, or list those that are
///
/// Its index lines stay here too, and a file that copies or quotes it is held back.
/// A version that was sent earlier stays on the branch until it is purged.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem private salary-notes\n  git mem private 'local_*'\n  git mem private --remove salary-notes"
)]
pub struct Private {
    /// Entries, or patterns over file and folder names
    #[arg(value_name = "ENTRY|PATTERN", add = super::complete::entries())]
    names: Vec<String>,
    /// Let them be sent, with any private or purged text that they have now
    #[arg(long, requires = "names")]
    remove: bool,
}

impl Private {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.names.is_empty() {
            let binding = cx.binding_or_proposed()?;
            let global = global::shown_in(&cx.machine, &binding)?;
            show_list(&cx.out, &privacy::list(binding, global.as_ref()));
            return Ok(Exit::Done);
        }
        let binding = cx.binding_or_local()?;
        if self.remove {
            let report = privacy::remove(&cx.machine, &binding, &self.names)?;
            show_removed(&cx.out, &report);
            tell_what_global_notes_keep(cx, &binding, &report)?;
        } else {
            let report = privacy::add(&cx.machine, &binding, &self.names)?;
            show_added(&cx.out, &report);
            warn_of_sent(&binding, &report.sent_earlier);
            extend_to_global_notes(cx, &binding, &report)?;
        }
        Ok(Exit::Done)
    }
}

fn extend_to_global_notes(cx: &Context, project: &Binding, report: &PrivacyReport) -> Result<()> {
    let patterns = wildcards(report.changed.iter().map(|change| &change.pattern));
    if !patterns.is_empty()
        && let Some(global) = global::shown_in(&cx.machine, project)?
    {
        let report = privacy::add(&cx.machine, &global, &patterns)?;
        cx.out
            .say("That holds for the global notes too, in every project.");
        warn_of_sent(&global, &report.sent_earlier);
    }
    Ok(())
}

fn tell_what_global_notes_keep(
    cx: &Context,
    project: &Binding,
    report: &PrivacyReport,
) -> Result<()> {
    let Some(global) = global::shown_in(&cx.machine, project)? else {
        return Ok(());
    };
    for pattern in wildcards(report.changed.iter().map(|change| &change.pattern)) {
        if global.private.contains(&pattern) {
            cx.out.say(format!(
                "Global notes that match stay here, until you run `git mem private --remove {}`.",
                quoted(&global.path_for_people(&pattern))
            ));
        }
    }
    Ok(())
}

fn show_list(out: &Output, list: &PrivateList) {
    if out.json(list) {
        return;
    }
    for pattern in list.private.iter().chain(&list.global) {
        out.print(pattern);
    }
}

fn show_removed(out: &Output, report: &PrivacyReport) {
    out.json(report);
    for change in &report.changed {
        out.say(format!("{} will be sent by the next sync.", change.name()));
        for path in &change.archived {
            output::problem(&format!("warning: that includes the archived entry {path}"));
        }
    }
}

fn show_added(out: &Output, report: &PrivacyReport) {
    out.json(report);
    for change in &report.changed {
        let name = change.name();
        out.say(format!(
            "{name} stays on this machine.{}",
            matches_of(change)
        ));
    }
}

fn warn_of_sent(binding: &Binding, paths: &[MemoryPath]) {
    for path in paths {
        let purge = hint::on_note("purge --keep", path, binding.dir_to_name());
        let path = binding.path_for_people(path);
        output::problem(&format!(
            "warning: {path} was sent earlier. To take it off the branch: {purge}"
        ));
    }
}

/// The sentence that says which files a pattern stands for. An entry needs none.
fn matches_of(change: &PatternChange) -> String {
    match &change.matches[..] {
        [] => " Nothing matches it yet.".to_owned(),
        [only] if only == change.name() => String::new(),
        paths if paths.len() > MOST_MATCHES_SHOWN => {
            let shown = paths[..MOST_MATCHES_SHOWN].join(", ");
            let more = paths.len() - MOST_MATCHES_SHOWN;
            format!(" It matches {shown} and {more} more.")
        }
        paths => format!(" It matches {}.", paths.join(", ")),
    }
}
