use crate::cli::output::{self, Style};
use crate::cli::{Context, prompt};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::memory::tree::set;
use crate::memory::{Document, INDEX, MemoryPath, TEAM_FOLDER, entry};
use crate::resolver::{Names, Target};
use crate::sync::{Options, Reach, View};
use crate::team::forge::Opened;
use crate::team::prepare::{self, Outgoing};
use crate::team::{self, proposals, share};

/// Propose entries to the team, as a pull request
///
/// It shows exactly what will leave the machine. Sharing an entry again updates its proposal. Edits and deletions
/// under team-memory/ are shared the same way.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem share use-pnpm\n  git mem share team-memory/deploys.md -m 'The freeze has ended'\n  git mem share --withdraw use-pnpm"
)]
pub struct Share {
    /// The entries; with none, a terminal offers a list
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entries: Vec<String>,
    /// A word for the reviewers
    #[arg(short, long)]
    message: Option<String>,
    /// The last part of the proposal's branch [default: the first entry's name]
    #[arg(long)]
    topic: Option<String>,
    /// Share a `user` note too
    #[arg(long)]
    force: bool,
    /// Show what would leave, and send nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Take back the open proposals of these entries
    #[arg(long, requires = "entries", conflicts_with_all = ["discard", "dry_run"])]
    withdraw: bool,
    /// Drop the local edits to these team entries, or to all
    #[arg(long, conflicts_with = "dry_run")]
    discard: bool,
}

impl Share {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let (personal, team) = cx.team()?;
        if self.withdraw {
            return self.take_back(cx, &team);
        } else if self.discard {
            return self.drop_edits(cx, &personal, &team);
        }
        let reports = team::sync_all(
            &cx.machine,
            std::slice::from_ref(&personal),
            Options {
                reach: Reach::Receive,
                ..cx.sync_options()
            },
        );
        reports
            .into_iter()
            .filter(|report| report.team)
            .find_map(|report| report.error)
            .map_or(Ok(()), Err)?;
        let files = self.prepare(cx, &personal, &team)?;
        for file in files.iter().filter(|_| !cx.out.wants_json) {
            cx.out.say(Style::Bold.on(format!(
                "--- {}{}",
                file.path,
                if file.content.is_none() {
                    " (to be deleted)"
                } else {
                    ""
                }
            )));
            file.content
                .iter()
                .for_each(|content| cx.out.say(content.trim_end()));
            file.warnings
                .iter()
                .for_each(|warning| output::problem(&format!("warning: {}: {warning}", file.path)));
        }
        if self.dry_run {
            cx.out.json(&serde_json::json!({ "files": files }));
            return Ok(Exit::Done);
        } else if !cx.confirm("Send exactly this to the team for review?", true)? {
            return Err(Error::Cancelled);
        }
        let sent = share::propose(
            &cx.machine,
            &team,
            &files,
            self.topic.as_deref(),
            self.message.as_deref(),
        )?;
        let (branch, page) = (
            &sent.proposal.branch,
            if let Opened::ByHand { page, .. } = &sent.opened {
                page.as_ref()
            } else {
                None
            },
        );
        if !cx.out.json(&serde_json::json!({ "files": files, "branch": branch, "updated": sent.is_update, "url": sent.proposal.url, "open_at": page })) {
            cx.out.say(format!("{} {branch}.", if sent.is_update { "Updated" } else { "Proposed as" }));
            cx.out.print(match (&sent.proposal.url, page) {
                (Some(url), _) => format!("Pull request: {url}"),
                (None, Some(page)) => format!("Open the pull request here: {page}"),
                (None, None) => format!("Ask a reviewer to merge it into {}.", team.branch),
            });
        }
        if let Opened::ByHand {
            failure: Some(failure),
            ..
        } = &sent.opened
        {
            output::problem(&format!(
                "warning: the pull request was not opened: {failure}"
            ));
        }
        Ok(Exit::Done)
    }

    fn prepare(&self, cx: &Context, personal: &Binding, team: &Binding) -> Result<Vec<Outgoing>> {
        let (own, theirs) = (
            View::open(&cx.machine, personal)?,
            View::open(&cx.machine, team)?,
        );
        let (memory, edited, published) = (
            own.local().clone(),
            theirs.local().files.clone(),
            theirs.memory_at(theirs.state.tip)?,
        );
        let mut policy = memory.policy().clone();
        let (index, private) = (
            Document::view(memory.files.get(&policy.index)),
            own.private(),
        );
        let edits: Vec<String> = theirs
            .preview()?
            .report
            .unsent
            .into_iter()
            .flat_map(|change| change.from.into_iter().chain([change.path]))
            .collect();
        let mut names = Names::live(&memory.files, &policy.index);
        for path in &edits {
            let title = entry::title_of(path, &Document::view(edited.get(path.as_str())).front);
            names.add_target(Target::TeamNote(path.clone()), vec![title]);
        }
        let in_team = |name: &'_ String| {
            name.strip_prefix(&format!("{TEAM_FOLDER}/"))
                .map(str::to_owned)
        };
        let mut chosen = self
            .entries
            .iter()
            .map(|given| {
                names
                    .pick_live(&crate::resolver::entry_name(personal, given), &memory.meta)
                    .map(Target::name)
            })
            .collect::<Result<Vec<_>>>()?;
        if chosen.is_empty() && cx.can_ask() {
            let offered: Vec<String> = names
                .targets()
                .map(Target::name)
                .filter(|name| *name != policy.index && !private.is_match(name))
                .collect();
            let preview = |name: &String| {
                let document = Document::view(
                    in_team(name).map_or(memory.files.get(name.as_str()), |path| {
                        edited.get(path.as_str())
                    }),
                );
                format!(
                    "{name} ({})  {}",
                    entry::type_of(name, &document.front).unwrap_or_else(|| "no type".into()),
                    entry::description_of(&document)
                )
            };
            let picked = if offered.is_empty() {
                Vec::new()
            } else {
                prompt::choose_many(
                    "What should the team know?",
                    &offered.iter().map(preview).collect::<Vec<_>>(),
                    &[],
                )?
            };
            chosen = picked.into_iter().map(|at| offered[at].clone()).collect();
        }
        if let Some(name) = chosen.iter().find(|name| private.is_match(name)) {
            return Err(Error::refused(
                format!("{name} is private"),
                format!(
                    "run `git mem private --remove {}` first",
                    crate::error::quoted(name)
                ),
            ));
        } else if chosen.is_empty() {
            return Err(Error::usage(
                "no entry was named",
                "run `git mem share ENTRY`",
            ));
        }
        let mut seen = std::collections::HashSet::new();
        chosen.retain(|name| seen.insert(name.clone()));
        policy
            .allowed_secrets
            .extend(published.policy().allowed_secrets.clone());
        let context = prepare::Context {
            team: &published.files,
            personal_index: &index,
            policy: &policy,
            home: &cx.machine.home,
            allow_user: self.force,
        };
        let prepare = |name: &String| match in_team(name) {
            Some(path) => context.prepare(&path, edited.get(path.as_str()), false),
            None => context.prepare(name, memory.files.get(name.as_str()), true),
        };
        chosen.iter().map(prepare).collect()
    }

    fn take_back(&self, cx: &Context, team: &Binding) -> Result<Exit> {
        let open = proposals::load(&cx.machine, &team.key);
        let spellings = |path: &String| {
            [
                path.clone(),
                format!("{TEAM_FOLDER}/{path}"),
                crate::memory::path::stem(path).to_owned(),
            ]
        };
        let mut names = Names::default();
        for proposal in &open {
            let aliases = proposal.files.iter().flat_map(|file| spellings(&file.path));
            names.add(&proposal.branch, aliases.collect(), proposal.branch.clone());
        }
        let branches = self
            .entries
            .iter()
            .map(|given| names.pick(given, "proposed").cloned())
            .collect::<Result<Vec<_>>>()?;
        for proposal in open
            .iter()
            .filter(|proposal| branches.contains(&proposal.branch))
        {
            share::withdraw(&cx.machine, team, proposal)?;
            let paths: Vec<&str> = proposal
                .files
                .iter()
                .map(|file| file.path.as_str())
                .collect();
            cx.out.say(format!(
                "Withdrew {} ({}). Your own memory is as it was.",
                proposal.branch,
                paths.join(", ")
            ));
            proposal.url.iter().for_each(|url| {
                cx.out
                    .say(format!("If {url} is still open, close it there."))
            });
        }
        cx.out.json(&serde_json::json!({ "withdrawn": branches }));
        Ok(Exit::Done)
    }

    fn drop_edits(&self, cx: &Context, personal: &Binding, team: &Binding) -> Result<Exit> {
        cx.edit(team, "Discard", |memory, session, _| {
            let published = session.memory_at(session.state.tip)?.files;
            let edited =
                crate::memory::tree::changed(&published, &memory.files).into_iter().filter(|path| *path != INDEX);
            let mut names = Names::default();
            for path in edited {
                names.add(path.as_str(), vec![format!("{TEAM_FOLDER}/{path}")], path.to_string());
            }
            let named = self
                .entries
                .iter()
                .map(|given| names.pick(&crate::resolver::entry_name(personal, given), "edited team").cloned())
                .collect::<Result<Vec<_>>>()?;
            let paths = if named.is_empty() { names.targets().cloned().collect() } else { named };
            paths.iter().for_each(|path| set(&mut memory.files, &MemoryPath::sanitised(path), published.get(path.as_str())));
            let done = paths.iter().map(|path| {
                format!("Discarded the edit to {TEAM_FOLDER}/{path}. `git mem log` on that name lists it.")
            });
            Ok(done.chain(paths.is_empty().then(|| "Team memory has no local edits.".to_owned())).collect())
        })?;
        Ok(Exit::Done)
    }
}
