//! Chooses what to share with the team, and takes it back again.

use super::listing;
use super::prepare::{ChosenFile, PreparedFile, Preparer, near_duplicate};
use super::proposals::{self, Proposal};
use super::{propose, section};
use crate::check::{Holder, PublishedSecrets};
use crate::config::{Binding, Machine};
use crate::error::{Error, Result, quoted};
use crate::gate::{Gate, Knowledge};
use crate::meaning::Meaning;
use crate::memory::path::stem;
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Document, INDEX, Layer, Memory, MemoryPath, Policy, Tree, entry};
use crate::resolver::{Fit, Names, Target, entry_name};
use crate::sync::{self, Report, View};
use serde::Serialize;
use std::collections::HashSet;

/// All that could be shared: the personal entries and sections, and the edits under `team-memory/`.
pub struct Shareable<'a> {
    personal: View<'a>,
    team: View<'a>,
    /// Each is a [`Target::Entry`] or a [`Target::TeamNote`].
    names: Names,
    /// Each is a [`Target::Section`].
    sections: Names,
    meaning: Meaning,
}

/// An entry that a person can pick from a list.
pub struct ShareOffer {
    pub target: Target,
    /// The note's type, such as `project`.
    pub kind: Option<String>,
    pub description: String,
    /// The author of an open proposal that has a file of its name.
    pub proposed_by: Option<String>,
    /// The team's note that has its name, or says nearly the same.
    pub known_as: Option<String>,
}

/// Exactly what would leave the machine.
#[derive(Serialize)]
pub struct ProposalDraft {
    /// At least one.
    pub files: Vec<PreparedFile>,
    /// The text that must not reach the team.
    #[serde(skip)]
    pub(super) knowledge: Knowledge,
    /// The personal one, with the team's false alarms allowed too.
    #[serde(skip)]
    pub(super) policy: Policy,
}

impl<'a> Shareable<'a> {
    /// The caller has just received, so that a proposal is built on what the team has now.
    pub fn open(
        machine: &'a Machine,
        personal: &Binding,
        team: &Binding,
        meaning: Meaning,
    ) -> Result<Shareable<'a>> {
        let personal = View::open(machine, personal)?;
        let team = View::open(machine, team)?;
        let names = shareable_names(&personal, &team)?;
        let mut sections = Names::default();
        for title in section::titles(personal.local()) {
            sections.add_target(Target::Section(title.clone()), vec![title]);
        }
        Ok(Shareable {
            personal,
            team,
            names,
            sections,
            meaning,
        })
    }

    /// What the person means by each of these names.
    pub fn find(&self, given: &[String]) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for given in given {
            let name = entry_name(&self.personal.binding, given);
            targets.push(self.find_one(&name)?.clone());
        }
        Ok(targets)
    }

    /// A heading is meant if no entry fits, or if it is written with its `#`.
    fn find_one(&self, name: &str) -> Result<&Target> {
        let title = name.trim_start_matches('#');
        let entry = self.names.pick_live(name, &self.personal.local().meta);
        if (title != name || entry.is_err())
            && let Some(section) = self.sections.find(title, Fit::Whole)?
        {
            return Ok(section);
        }
        entry
    }

    /// All but the index and what is private. It asks the remote what is proposed already.
    pub fn offers(&self, allows_user_notes: bool) -> Result<Vec<ShareOffer>> {
        let index = &self.personal.local().policy().index;
        let private = self.personal.private();
        let published = self.team.published()?.files;
        let open = listing::open(self.team.machine, &self.team.binding)?;
        let mut offers = Vec::new();
        for target in self.names.targets().chain(self.sections.targets()) {
            let name = own_path(target, index);
            let file = self.file_of(target);
            let document = Document::view(file.content.as_ref());
            let kind = entry::type_of(&file.path, &document.front);
            let is_about_user = file.is_personal && kind.as_deref() == Some("user");
            if file.path == index.as_str()
                || private.is_match(&name)
                || is_about_user && !allows_user_notes
            {
                continue;
            }
            let proposal = open
                .iter()
                .find(|it| it.changes.iter().any(|change| change.path == file.path));
            offers.push(ShareOffer {
                target: target.clone(),
                kind,
                description: entry::description_of(&document),
                proposed_by: proposal.map(|it| it.author.clone()),
                known_as: known_as(&published, &file, &self.meaning)
                    .map(|it| self.team.binding.layer.path_of(it)),
            });
        }
        Ok(offers)
    }

    /// A proposal to delete the `given` team notes. They stay here until the team agrees.
    pub fn retirement(&self, given: &[String]) -> Result<ProposalDraft> {
        let published = self.team.published()?;
        let names = Names::live(&published.files, INDEX);
        let mut files: Vec<PreparedFile> = Vec::new();
        for given in given {
            let name = entry_name(&self.personal.binding, given);
            let name = self.team.binding.layer.inside(&name).unwrap_or(&name);
            let path = names.pick(name, "team")?.name();
            if files.iter().all(|file| file.path != path) {
                files.push(PreparedFile {
                    content: None,
                    is_personal: false,
                    warnings: Vec::new(),
                    section: None,
                    original: self.team.local().files.get(path.as_str()).cloned(),
                    path,
                });
            }
        }
        Ok(ProposalDraft {
            files,
            knowledge: self.knowledge()?,
            policy: self.policy_with(&published),
        })
    }

    /// The personal policy, with the team's false alarms allowed too.
    fn policy_with(&self, published: &Memory) -> Policy {
        // What the team has agreed is no secret may be shared too.
        let mut policy = self.personal.local().policy().clone();
        let allowed_by_team = published.policy().allowed_secrets.clone();
        policy.allowed_secrets.extend(allowed_by_team);
        // Nor does a secret that the team's branch has already stop an edit of its note.
        let on_branch = PublishedSecrets::in_trees([&published.files], Holder::Branch);
        policy.allowed_secrets.extend(on_branch.into_fingerprints());
        policy
    }

    /// Makes the chosen files fit to leave, or says why one may not. `chosen` comes from
    /// [`Shareable::find`] or [`Shareable::offers`].
    pub fn draft(&self, chosen: &[Target], allows_user_notes: bool) -> Result<ProposalDraft> {
        if chosen.is_empty() {
            return Err(Error::usage(
                "no entry was named",
                "run `git mem share ENTRY`",
            ));
        }
        self.require_none_private(chosen)?;

        let memory = self.personal.local();
        let published = self.team.published()?;
        let policy = self.policy_with(&published);
        let preparer = Preparer {
            published: &published.files,
            personal_index: &Document::view(memory.files.get(&policy.index)),
            policy: &policy,
            home: &self.personal.machine.home,
            meaning: &self.meaning,
            allows_user_notes,
        };

        let mut seen = HashSet::new();
        let mut files = Vec::new();
        for target in chosen {
            if seen.insert(target.name()) {
                files.push(preparer.prepare(&self.file_of(target))?);
            }
        }

        let knowledge = self.knowledge()?;
        let gate = Gate::new(&knowledge, &policy, published.whole());
        for file in &files {
            // The original goes first, since it has the line numbers that the person sees.
            let content = file.content.as_deref().map(Blob::new);
            for version in file.original.iter().chain(&content) {
                gate.require_clean(&file.path, version)?;
            }
        }
        Ok(ProposalDraft {
            files,
            knowledge,
            policy,
        })
    }

    /// What the machine guards, less the sentences that a note on the personal branch has too.
    fn knowledge(&self) -> Result<Knowledge> {
        let mut knowledge = self.personal.knowledge()?;
        if self.personal.binding.remote.is_none() {
            return Ok(knowledge);
        }
        let private = self.personal.private();
        let published = self.personal.published()?;
        for (path, content) in &published.files {
            if !private.is_match(path) && *path != published.policy().index {
                knowledge.forget_text_of(content);
            }
        }
        Ok(knowledge)
    }

    fn require_none_private(&self, chosen: &[Target]) -> Result<()> {
        let private = self.personal.private();
        for target in chosen {
            let name = own_path(target, &self.personal.local().policy().index);
            if private.is_match(&name) {
                return Err(Error::refused(
                    format!("{name} is private"),
                    format!("run `git mem private --remove {}` first", quoted(&name)),
                ));
            }
        }
        Ok(())
    }

    fn file_of(&self, target: &Target) -> ChosenFile {
        let (path, view) = match target {
            Target::Entry(path) => (path, &self.personal),
            Target::TeamNote(_, path) => (path, &self.team),
            Target::Section(title) => {
                return ChosenFile {
                    path: section::path_for(title),
                    content: section::as_note(self.personal.local(), title),
                    section: Some(title.clone()),
                    is_personal: true,
                };
            }
            _ => unreachable!("only entries, sections and team notes can be chosen"),
        };
        ChosenFile {
            path: path.clone(),
            content: view.local().files.get(path.as_str()).cloned(),
            section: None,
            is_personal: !view.is_team(),
        }
    }
}

/// The file that has a target's text, from the personal directory.
fn own_path(target: &Target, index: &str) -> String {
    match target {
        Target::Section(_) => index.to_owned(),
        _ => target.name(),
    }
}

/// The team's note that a personal one would replace or repeat.
fn known_as<'t>(
    published: &'t Tree,
    file: &ChosenFile,
    meaning: &Meaning,
) -> Option<&'t MemoryPath> {
    if !file.is_personal {
        return None;
    }
    match published.get_key_value(file.path.as_str()) {
        Some((path, _)) => Some(path),
        None => near_duplicate(published, &file.path, file.content.as_ref()?, meaning),
    }
}

fn shareable_names(personal: &View, team: &View) -> Result<Names> {
    let memory = personal.local();
    let mut names = Names::live(&memory.files, &memory.policy().index);
    for change in team.preview()?.report.unsent {
        // A rename is shared as two files: the old name is deleted, and the new one added.
        for path in change.from.into_iter().chain([change.path]) {
            let document = Document::view(team.local().files.get(path.as_str()));
            let title = entry::title_of(&path, &document.front);
            names.add_target(
                Target::TeamNote(team.binding.layer.clone(), path),
                vec![title],
            );
        }
    }
    Ok(names)
}

/// What [`withdraw`] did.
#[derive(Serialize)]
pub struct Withdrawal {
    /// The branch that each of the given names stood for.
    #[serde(rename = "withdrawn")]
    pub branches: Vec<String>,
    /// The proposals that were taken back.
    #[serde(skip)]
    pub proposals: Vec<Proposal>,
    /// What reviewers had pushed to them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// Why the rest were not.
    #[serde(skip)]
    pub error: Option<Error>,
}

/// Takes back open proposals, each named by its branch or by one of its files.
pub fn withdraw(machine: &Machine, team: &Binding, given: &[String]) -> Result<Withdrawal> {
    let open = proposals::load(machine, &team.key);
    let mut withdrawal = Withdrawal {
        branches: find_branches(&open, &team.layer, given)?,
        proposals: Vec::new(),
        dropped: Vec::new(),
        error: None,
    };
    for proposal in open {
        if !withdrawal.branches.contains(&proposal.branch) {
            continue;
        }
        match propose::withdraw(machine, team, &proposal.branch) {
            Ok(dropped) => withdrawal.dropped.extend(dropped),
            Err(error) => {
                withdrawal.error = Some(error);
                break;
            }
        }
        withdrawal.proposals.push(proposal);
    }
    Ok(withdrawal)
}

/// The one among `teams` whose open proposal fits `given` best.
pub fn team_of_proposal(
    machine: &Machine,
    teams: &[Binding],
    given: &str,
) -> Result<Option<Layer>> {
    let mut names = Names::default();
    for team in teams {
        for proposal in proposals::load(machine, &team.key) {
            let aliases = aliases_of(&proposal, &team.layer);
            names.add(&proposal.branch, aliases, team.layer.clone());
        }
    }
    Ok(names.find(given, Fit::Part)?.cloned())
}

fn aliases_of(proposal: &Proposal, layer: &Layer) -> Vec<String> {
    let mut aliases = Vec::new();
    for file in &proposal.files {
        let path = &file.path;
        aliases.extend([path.clone(), layer.path_of(path), stem(path).to_owned()]);
        aliases.extend(file.section.clone());
    }
    aliases
}

fn find_branches(open: &[Proposal], layer: &Layer, given: &[String]) -> Result<Vec<String>> {
    let mut names = Names::default();
    for proposal in open {
        let aliases = aliases_of(proposal, layer);
        names.add(&proposal.branch, aliases, proposal.branch.clone());
    }
    given
        .iter()
        .map(|given| names.pick(given, "proposed").cloned())
        .collect()
}

/// What [`discard`] did.
pub struct DiscardedEdits {
    /// The team notes that are as the team has them again.
    pub paths: Vec<MemoryPath>,
    pub report: Report,
}

/// Drops the local edits to the `given` team notes, or with none given, to all. The local history
/// keeps them.
pub fn discard(
    machine: &Machine,
    personal: &Binding,
    team: &Binding,
    given: &[String],
) -> Result<DiscardedEdits> {
    let (paths, report) = sync::edit(machine, team, "Discard", |memory, replica| {
        let published = replica.published()?.files;
        let paths = find_edited(&published, &memory.files, personal, &team.layer, given)?;
        for path in &paths {
            set(&mut memory.files, path, published.get(path));
        }
        Ok(paths)
    })?;
    Ok(DiscardedEdits { paths, report })
}

/// The edited team notes that `given` names, or all of them if it is empty.
fn find_edited(
    published: &Tree,
    local: &Tree,
    personal: &Binding,
    layer: &Layer,
    given: &[String],
) -> Result<Vec<MemoryPath>> {
    let mut names = Names::default();
    for path in changed(published, local) {
        // The index is generated here, so it always differs.
        if path != INDEX {
            names.add(path.as_str(), vec![layer.path_of(path)], path.clone());
        }
    }
    if given.is_empty() {
        return Ok(names.targets().cloned().collect());
    }
    let mut paths = Vec::new();
    for given in given {
        let path = names.pick(&entry_name(personal, given), "edited team")?;
        paths.push(path.clone());
    }
    Ok(paths)
}
