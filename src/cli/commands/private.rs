//! `git mem private`.

use crate::cli::Context;
use crate::cli::output::{self, Output};
use crate::curate::privacy::{self, PrivacyReport, PrivateList};
use crate::error::{Exit, Result, quoted};

/// Keep an entry, or all that match a pattern, on this machine; or list what is private
///
/// Its index lines stay here too. A version that was sent earlier stays on the branch until it is purged.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem private salary-notes\n  git mem private 'local_*'\n  git mem private --remove salary-notes"
)]
pub struct Private {
    /// Entries, or patterns over file and folder names
    #[arg(value_name = "ENTRY|PATTERN", add = super::complete::entries())]
    names: Vec<String>,
    /// Let them be sent again
    #[arg(long, requires = "names")]
    remove: bool,
}

impl Private {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.names.is_empty() {
            show_list(&cx.out, &privacy::list(cx.binding_or_proposed()?));
            return Ok(Exit::Done);
        }
        let binding = cx.binding_or_local()?;
        if self.remove {
            let report = privacy::remove(&cx.machine, &binding, &self.names)?;
            show_change(&cx.out, &report, "will be sent by the next sync");
        } else {
            let report = privacy::add(&cx.machine, &binding, &self.names)?;
            show_change(&cx.out, &report, "stays on this machine");
        }
        Ok(Exit::Done)
    }
}

fn show_list(out: &Output, list: &PrivateList) {
    if out.json(list) {
        return;
    }
    for pattern in &list.private {
        out.print(pattern);
    }
}

/// `effect` ends the sentence about each pattern.
fn show_change(out: &Output, report: &PrivacyReport, effect: &str) {
    out.json(&report.list);
    for pattern in &report.changed {
        out.say(format!("{pattern} {effect}."));
    }
    for path in &report.sent_earlier {
        let purge = format!("git mem purge --keep {}", quoted(path));
        output::problem(&format!(
            "warning: {path} was sent earlier. To take it off the branch: {purge}"
        ));
    }
}
