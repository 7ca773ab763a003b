//! `git mem share`.

use super::team_proposals::receive_teams;
use crate::cli::output::{self, Style};
use crate::cli::{Context, prompt};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::memory::Layer;
use crate::resolver::Target;
use crate::team::PreparedFile;
use crate::team::proposals::Proposal;
use crate::team::propose::{ProposalRequest, SentProposal, propose};
use crate::team::share::{self, ShareOffer, Shareable};

/// Propose notes to the team, as a pull request
///
/// It shows exactly what will leave the machine. Sharing an entry again updates its proposal. Edits and deletions
/// under team-memory/ are shared the same way.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem share use-pnpm\n  git mem share team-memory/deploys.md -m 'The freeze has ended'\n  git mem share --retire deploys -m 'We deploy on any day now'\n  git mem share --withdraw use-pnpm"
)]
pub struct Share {
    /// Entries, or headings of the index; with none, a terminal offers a list
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entries: Vec<String>,
    /// The team to share with, if the project follows several [default: the one whose folder an entry is in, or else team]
    #[arg(long, visible_alias = "name", value_name = "NAME")]
    team: Option<Layer>,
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
    /// Propose to delete these team notes; each teammate is told the reason that -m gives
    #[arg(long, requires = "entries", conflicts_with_all = ["withdraw", "discard", "force"])]
    retire: bool,
    /// Take back the open proposals of these entries
    #[arg(long, requires = "entries", conflicts_with_all = ["discard", "dry_run"])]
    withdraw: bool,
    /// Drop the local edits to these team entries, or to all
    #[arg(long, conflicts_with = "dry_run")]
    discard: bool,
}

impl Share {
    pub(super) fn proposes_text(&self) -> bool {
        !self.retire && !self.withdraw && !self.discard
    }

    pub fn run(mut self, cx: &Context) -> Result<Exit> {
        if self.withdraw && self.team.is_none() {
            let teams = cx.memories()?.teams;
            self.team = share::team_of_proposal(&cx.machine, &teams, &self.entries[0])?;
        }
        if (self.retire || self.discard) && self.team.is_none() {
            // A bare name may be that of any team's note.
            let memories = cx.memories()?;
            for entry in &mut self.entries {
                if let Some(path) = memories.find_team_note(entry)? {
                    *entry = path;
                }
            }
        }
        let (personal, team) = cx.team(self.team.as_ref(), &self.entries)?;
        if self.withdraw {
            self.run_withdraw(cx, &team)?;
        } else if self.discard {
            self.run_discard(cx, &personal, &team)?;
        } else {
            self.run_propose(cx, &personal, &team)?;
        }
        Ok(Exit::Done)
    }

    fn run_propose(&self, cx: &Context, personal: &Binding, team: &Binding) -> Result<()> {
        receive_teams(cx, personal, std::slice::from_ref(team))?;
        let shareable = Shareable::open(&cx.machine, personal, team, cx.meaning())?;
        let draft = if self.retire {
            shareable.retirement(&self.entries)?
        } else if self.entries.is_empty() && cx.can_ask() {
            let chosen = ask_what_to_share(&shareable.offers(self.force)?)?;
            shareable.draft(&chosen, self.force)?
        } else {
            shareable.draft(&shareable.find(&self.entries)?, self.force)?
        };
        if !cx.out.wants_json {
            for file in &draft.files {
                show_file(cx, file);
            }
        }
        if self.dry_run {
            cx.out.json(&draft);
            return Ok(());
        }
        if !cx.confirm("Send exactly this to the team for review?", true)? {
            return Err(Error::Cancelled);
        }

        let request = ProposalRequest {
            draft: &draft,
            topic: self.topic.as_deref(),
            remark: self.message.as_deref(),
        };
        show_sent(cx, &propose(&cx.machine, team, &request)?, team);
        Ok(())
    }

    fn run_withdraw(&self, cx: &Context, team: &Binding) -> Result<()> {
        let withdrawal = share::withdraw(&cx.machine, team, &self.entries)?;
        for proposal in &withdrawal.proposals {
            show_withdrawn(cx, proposal);
        }
        warn_of_dropped(&withdrawal.dropped);
        if let Some(error) = withdrawal.error {
            return Err(error);
        }
        cx.out.json(&withdrawal);
        Ok(())
    }

    fn run_discard(&self, cx: &Context, personal: &Binding, team: &Binding) -> Result<()> {
        let discarded = share::discard(&cx.machine, personal, team, &self.entries)?;
        let mut lines = Vec::new();
        for path in &discarded.paths {
            let name = team.layer.path_of(path);
            lines.push(format!(
                "Discarded the edit to {name}. `git mem log` on that name lists it."
            ));
        }
        if lines.is_empty() {
            lines.push("Team memory has no local edits.".to_owned());
        }
        cx.show_edit(team, &lines, &discarded.report);
        Ok(())
    }
}

fn ask_what_to_share(offers: &[ShareOffer]) -> Result<Vec<Target>> {
    if offers.is_empty() {
        return Ok(Vec::new());
    }
    let lines: Vec<String> = offers.iter().map(offer_line).collect();
    let picked = prompt::choose_many("What should the team know?", &lines, &[])?;
    Ok(picked.iter().map(|&at| offers[at].target.clone()).collect())
}

fn offer_line(offer: &ShareOffer) -> String {
    let kind = offer.kind.as_deref().unwrap_or("no type");
    let mut line = format!("{} ({kind})  ", offer.target.name());
    if let Some(author) = &offer.proposed_by {
        line += &format!("[proposed by {author}] ");
    }
    if let Some(path) = &offer.known_as {
        line += &format!("[the team has {path}] ");
    }
    line + &offer.description
}

fn show_file(cx: &Context, file: &PreparedFile) {
    let path = &file.path;
    match &file.content {
        Some(content) => {
            cx.out.say(Style::Bold.on(format!("--- {path}")));
            cx.out.say(content.trim_end());
        }
        None => {
            let heading = format!("--- {path} (to be deleted)");
            cx.out.say(Style::Bold.on(heading));
        }
    }
    for warning in &file.warnings {
        output::problem(&format!("warning: {path}: {warning}"));
    }
}

fn show_sent(cx: &Context, sent: &SentProposal, team: &Binding) {
    if !cx.out.json(sent) {
        let done = if sent.updated {
            "Updated"
        } else {
            "Proposed as"
        };
        cx.out.say(format!("{done} {}.", sent.branch));
        cx.out.print(match (&sent.url, &sent.open_at) {
            (Some(url), _) => format!("Pull request: {url}"),
            (None, Some(form)) => format!("Open the pull request here: {form}"),
            (None, None) => format!("Ask a reviewer to merge it into {}.", team.branch),
        });
        if let Some(form) = &sent.reopen_at {
            cx.out
                .say(format!("If that was closed, open another here: {form}"));
        }
    }
    warn_of_dropped(&sent.dropped);
    if let Some(failure) = &sent.failure {
        output::problem(&format!(
            "warning: the pull request was not opened: {failure}"
        ));
    }
}

fn warn_of_dropped(edits: &[String]) {
    for edit in edits {
        output::problem(&format!("warning: {edit}"));
    }
}

fn show_withdrawn(cx: &Context, proposal: &Proposal) {
    let paths: Vec<&str> = proposal.files.iter().map(|file| &*file.path).collect();
    cx.out.say(format!(
        "Withdrew {} ({}). Your own memory is as it was.",
        proposal.branch,
        paths.join(", ")
    ));
    if let Some(url) = &proposal.url {
        cx.out
            .say(format!("If {url} is still open, close it there."));
    }
}
