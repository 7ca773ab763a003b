use crate::cli::Context;
use crate::cli::output::{self, Style};
use crate::config::Binding;
use crate::error::{Exit, Result};
use crate::memory::{INDEX, TEAM_FOLDER, entry};
use crate::search::{self, Hit, Item, Query, State};
use crate::sync::View;
use crate::sync::directory::Directory;

/// Find entries in live, team and archived memory, best first
///
/// Words match in any inflection, and as parts of identifiers. It exits 1 if nothing is found, as `git grep` does.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem search flaky deploy\n  git mem search --deleted --type feedback pnpm\n  git mem search --regex 'port \\d+'"
)]
pub struct Search {
    /// The words to look for
    #[arg(value_name = "QUERY", required = true)]
    query: Vec<String>,
    /// Also look at what only history holds
    #[arg(long)]
    deleted: bool,
    /// Only entries in this state
    #[arg(long, value_delimiter = ',')]
    state: Vec<State>,
    /// Only entries of this type
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = entry::TYPES, ignore_case = true)]
    kinds: Vec<String>,
    /// Look in every memory on this machine
    #[arg(long)]
    all: bool,
    /// Take the query for a regular expression, in any letter case
    #[arg(long)]
    regex: bool,
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let query = if self.regex {
            Query::regex(&self.query.join(" "))
        } else {
            Query::words(&self.query.join(" "))
        }?;
        let mut items = Vec::new();
        for binding in if self.all {
            cx.config()?.bindings
        } else {
            vec![cx.binding_or_proposed()?]
        } {
            match self.items(cx, &binding) {
                Err(error) if self.all => output::error(&format!("{}: ", binding.label()), &error),
                found => items.extend(found?.into_iter().map(|item| Item {
                    project: binding.label(),
                    ..item
                })),
            }
        }
        let is_of_kind = |hit: &Hit| {
            self.kinds.is_empty()
                || hit.item.kind().is_some_and(|kind| {
                    self.kinds
                        .iter()
                        .any(|wanted| wanted.eq_ignore_ascii_case(&kind))
                })
        };
        let hits: Vec<Hit> = search::rank(&query, &items)
            .hits
            .into_iter()
            .filter(is_of_kind)
            .take(self.limit)
            .collect();
        let entry = |Hit { item, score, .. }: &Hit| serde_json::json!({ "project": item.project, "path": item.path, "state": item.state, "type": item.kind(), "title": item.title, "date": item.date, "score": score, "excerpt": search::excerpt(&query, item).0 });
        if !cx.out.json(
            &serde_json::json!({ "results": hits.iter().filter(|_| cx.out.wants_json).map(entry).collect::<Vec<_>>() }),
        ) {
            hits.iter().for_each(|hit| self.print(cx, &query, hit.item));
            if hits.is_empty() {
                cx.out.say(if self.deleted {
                    "Nothing found."
                } else {
                    "Nothing found. With --deleted, history is searched too."
                });
            }
        }
        Ok(if hits.is_empty() {
            Exit::Attention
        } else {
            Exit::Done
        })
    }

    fn wants(&self, state: State) -> bool {
        self.state.contains(&state)
            || if state == State::Deleted {
                self.deleted
            } else {
                self.state.is_empty()
            }
    }

    fn items(&self, cx: &Context, binding: &Binding) -> Result<Vec<Item>> {
        let meta = crate::sync::stored_meta(&cx.machine, &binding.key)?.meta_with_policy();
        let mut items = if self.wants(State::Archived) {
            search::archived_items(&meta)
        } else {
            Vec::new()
        };
        if self.wants(State::Live) {
            items.extend(search::items_of(
                &Directory::read(binding)?.files,
                &crate::memory::Memory::from_tree(meta, |_| true)?
                    .policy()
                    .index,
                State::Live,
            ));
        }
        if let Some(team) =
            crate::team::binding_of(&cx.machine, binding).filter(|_| self.wants(State::Team))
        {
            let found = search::items_of(&Directory::read(&team)?.files, INDEX, State::Team);
            items.extend(found.into_iter().map(|item| Item {
                path: format!("{TEAM_FOLDER}/{}", item.path),
                ..item
            }));
        }
        if self.wants(State::Deleted) {
            let session = View::open(&cx.machine, binding)?;
            let memory = session.local().clone();
            for lost in crate::history::lost_texts(&session, &memory)? {
                items.push(Item {
                    date: Some(lost.time.to_string()),
                    ..Item::new(&lost.path, State::Deleted, lost.content)
                });
            }
        }
        Ok(items)
    }

    fn print(&self, cx: &Context, query: &Query, item: &Item) {
        let project = if self.all {
            format!("{}: ", item.project)
        } else {
            String::new()
        };
        let date = item
            .date
            .as_deref()
            .and_then(|date| date.get(..10))
            .map(|day| format!(" {day}"))
            .unwrap_or_default();
        let state = Style::Dim.on(format!(
            "({}{date})",
            format!("{:?}", item.state).to_lowercase()
        ));
        cx.out.print(
            format!(
                "{project}{} {state} {}",
                Style::Bold.on(&item.path),
                item.title
            )
            .trim_end(),
        );
        let (mut line, ranges) = search::excerpt(query, item);
        for range in ranges.into_iter().rev() {
            line.replace_range(range.clone(), &Style::Yellow.on(&line[range]));
        }
        cx.out.print(format!("    {line}"));
    }
}
