use crate::cli::output::Style;
use crate::cli::{Context, render};
use crate::error::{Error, Exit, Result, quoted};
use crate::memory::{Document, archive};
use crate::resolver::{Names, Target};

/// Move entries to the archive, or list what it holds
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem archive old-ci --reason 'we left that provider'\n  git mem archive --list"
)]
pub struct Archive {
    /// Entries, or headings of the index
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entries: Vec<String>,
    /// List the archive, with the date, the machine and the reason
    #[arg(long, conflicts_with = "entries")]
    list: bool,
    /// Why they go
    #[arg(long, default_value = "archived by hand", hide_default_value = true)]
    reason: String,
}

impl Archive {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.entries.is_empty() {
            return list(cx);
        }
        let (binding, reason, stamp) = (
            cx.binding_or_local()?,
            crate::memory::text::squeeze(&self.reason),
            cx.machine.stamp(),
        );
        cx.edit(&binding, "Archive", |memory, _, policy| {
            let index = memory.files.get(&policy.index);
            let mut names = Names::live_and_sections(memory);
            names.add_dangling_pointers(&Document::view(index));
            let mut done = Vec::new();
            for given in &self.entries {
                let target =
                    names.pick_live(&crate::resolver::entry_name(&binding, given), &memory.meta)?;
                let (Target::Entry(name) | Target::Section(name)) = target else {
                    unreachable!("only entries and sections were offered")
                };
                let before = memory.files.clone();
                if policy.pins.contains(name) || policy.pinned_sections.contains(name) {
                    return Err(Error::refused(
                        format!("{name} is pinned"),
                        format!("run `git mem unpin {}` first", quoted(name)),
                    ));
                } else if matches!(target, Target::Section(_)) {
                    archive::take_section(memory, &policy.index, name, &reason, &stamp);
                } else if *name != policy.index {
                    archive::take_entry(memory, &policy.index, name, &reason, &stamp);
                }
                if memory.files == before {
                    return Err(Error::usage(
                        format!("there is nothing to archive in {name}"),
                        "name a topic file, or a heading with text under it",
                    ));
                }
                done.push(format!(
                    "Archived {name}. To get it back: git mem restore {}",
                    quoted(name)
                ));
            }
            Ok(done)
        })?;
        Ok(Exit::Done)
    }
}

fn list(cx: &Context) -> Result<Exit> {
    let mut records = archive::records(&cx.view()?.local().clone().meta);
    records.sort_by(|a, b| b.date.cmp(&a.date));
    let entry = |record: &archive::Record| serde_json::json!({ "id": record.id, "path": record.path, "title": record.title(), "date": record.date, "machine": record.machine, "reason": record.reason });
    if cx
        .out
        .json(&serde_json::json!({ "archived": records.iter().map(entry).collect::<Vec<_>>() }))
    {
        return Ok(Exit::Done);
    }
    let row = |record: &archive::Record| {
        // Its id tells a record from others of the same file name.
        let id = if records
            .iter()
            .filter(|other| other.path == record.path)
            .count()
            > 1
        {
            format!(" ({})", record.id)
        } else {
            String::new()
        };
        vec![
            record
                .date
                .parse()
                .map_or(record.date.clone(), render::time),
            record.machine.clone(),
            Style::Bold.on(&record.path) + &id,
            record.reason.clone(),
        ]
    };
    cx.out.page();
    render::table(&cx.out, &records.iter().map(row).collect::<Vec<_>>());
    if records.is_empty() {
        cx.out.say("The archive is empty.");
    }
    Ok(Exit::Done)
}
