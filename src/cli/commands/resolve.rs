use crate::cli::output::Style;
use crate::cli::{Context, prompt};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::memory::{INDEX, TEAM_FOLDER};
use crate::merge::disagreement::{self, Choice, Disagreement};
use crate::resolver::Names;
use crate::sync::View;

/// List the disagreements that merges recorded, and settle them
///
/// On a terminal it asks about each. The version that goes stays in history.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem resolve\n  git mem resolve 2 --keep second\n  git mem resolve MEMORY.md --keep both"
)]
pub struct Resolve {
    /// A number from the list, or a file; all of them if left out
    #[arg(value_name = "NUMBER|ENTRY", add = super::complete::entries())]
    which: Option<String>,
    /// Only list them
    #[arg(long, conflicts_with_all = ["keep", "edit", "text"])]
    list: bool,
    /// The version to keep
    #[arg(long, conflicts_with_all = ["edit", "text"])]
    keep: Option<Keep>,
    /// Write the right version in git's editor
    #[arg(long, conflicts_with = "text")]
    edit: bool,
    /// Put this in place of both versions
    #[arg(long, requires = "which", allow_hyphen_values = true)]
    text: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Keep {
    #[value(alias = "1")]
    First,
    #[value(alias = "2")]
    Second,
    Both,
}

struct Open {
    number: usize,
    /// Its path from the personal directory.
    path: String,
    binding: Binding,
    found: Disagreement,
}

impl Resolve {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let open = self.chosen(cx)?;
        let is_told = self.keep.is_some() || self.edit || self.text.is_some();
        if self.list || (!is_told && !cx.can_ask()) || open.is_empty() {
            let entry = |open: &Open| serde_json::json!({ "number": open.number, "path": open.path, "line": open.found.line, "versions": open.found.versions });
            if !cx.out.json(
                &serde_json::json!({ "disagreements": open.iter().map(entry).collect::<Vec<_>>() }),
            ) {
                open.iter().for_each(|open| show(cx, open));
                cx.out.say(if open.is_empty() {
                    "No open disagreements."
                } else {
                    "To settle one: git mem resolve NUMBER --keep first|second|both, or --edit"
                });
            }
            return Ok(Exit::Done);
        }
        let mut decided = Vec::new();
        for open in &open {
            decided.extend(self.choice(cx, open)?.map(|choice| (open, choice)));
        }
        for group in decided.chunk_by(|a, b| a.0.binding.key == b.0.binding.key) {
            cx.edit(&group[0].0.binding, "Resolve", |memory, _, _| {
                group
                    .iter()
                    .for_each(|(open, choice)| open.found.settle(&mut memory.files, choice));
                Ok(group
                    .iter()
                    .map(|(open, _)| {
                        format!(
                            "Settled the disagreement at {}:{}.",
                            open.path, open.found.line
                        )
                    })
                    .collect())
            })?;
        }
        Ok(Exit::Done)
    }

    fn chosen(&self, cx: &Context) -> Result<Vec<Open>> {
        let personal = cx.binding_or_local()?;
        let team = crate::team::binding_of(&cx.machine, &personal)
            .map(|team| (team, format!("{TEAM_FOLDER}/")));
        let (mut open, mut names) = (Vec::new(), Names::default());
        let mut others = cx.bindings()?;
        others.extend(
            crate::setup::find::of_user(&cx.machine, &cx.config()?)
                .into_iter()
                .filter(|own| cx.dir.is_none() && own.root != cx.cwd),
        );
        others.retain(|other| other.key != personal.key);
        let others = others
            .into_iter()
            .map(|other| (other.clone(), format!("{}/", cx.machine.show(&other.dir))));
        for (binding, prefix) in [(personal.clone(), String::new())]
            .into_iter()
            .chain(team)
            .chain(others)
        {
            let files = View::open(&cx.machine, &binding)?.local().files.clone();
            let live = Names::live(&files, INDEX);
            for path in files.keys() {
                let name = format!("{prefix}{path}");
                names.add(name.clone(), live.aliases(path).to_vec(), name);
            }
            for found in disagreement::in_tree(&files) {
                open.push(Open {
                    number: open.len() + 1,
                    path: format!("{prefix}{}", found.path),
                    binding: binding.clone(),
                    found,
                });
            }
        }
        let Some(which) = &self.which else {
            return Ok(open);
        };
        match which.parse::<usize>() {
            Ok(number) => open.retain(|open| open.number == number),
            Err(_) => {
                let path = names.pick(&crate::resolver::entry_name(&personal, which), "live")?;
                open.retain(|open| {
                    open.path == *path || open.found.versions[1].contains(&format!("({path})"))
                });
            }
        }
        if open.is_empty() {
            Err(Error::usage(
                format!("no disagreement matches {which:?}"),
                "see `git mem resolve --list`",
            ))
        } else {
            Ok(open)
        }
    }

    fn choice(&self, cx: &Context, open: &Open) -> Result<Option<Choice>> {
        let edit =
            || Ok(prompt::edit(&(open.found.versions.join("\n") + "\n"))?.map(Choice::Edited));
        let picked = match (self.keep, &self.text) {
            (Some(keep), _) => keep as usize,
            (_, Some(text)) => return Ok(Some(Choice::Edited(text.clone()))),
            _ if self.edit => return edit(),
            _ => {
                show(cx, open);
                prompt::choose(
                    "Which is right?",
                    &[
                        "Keep the first",
                        "Keep the second",
                        "Keep both",
                        "Edit",
                        "Leave it for now",
                    ],
                )?
            }
        };
        if picked == 3 {
            edit()
        } else {
            Ok([Choice::First, Choice::Second, Choice::Both]
                .get(picked)
                .cloned())
        }
    }
}

fn show(cx: &Context, open: &Open) {
    cx.out.print(Style::Bold.on(format!(
        "{}. {}:{}",
        open.number, open.path, open.found.line
    )));
    for (name, version) in ["first: ", "second:"].into_iter().zip(&open.found.versions) {
        let text = if version.is_empty() {
            "(changed or removed since)"
        } else {
            version
        };
        cx.out
            .print(format!("   {name} {}", text.replace('\n', "\n           ")));
    }
}
