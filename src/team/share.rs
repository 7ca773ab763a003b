//! Builds a proposal on top of the team branch, and pushes it. It holds nothing of the personal history.

use super::forge::{Opened, PullRequest};
use super::prepare::Outgoing;
use super::proposals::{self, PROPOSED_BY, Proposal, Shared, TRAILER};
use crate::config::{Binding, Machine};
use crate::error::{Error, Result};
use crate::git::project::readable;
use crate::git::{GitRemote, Push, Transport};
use crate::memory::path::stem;
use crate::memory::tree::{changed, set};
use crate::memory::{Blob, Document, INDEX, Id, Memory, MemoryPath, entry};
use crate::merge::changes::{self, Change};
use crate::merge::{disagreement, merge_memory, merge_path};
use crate::setup::bind::{require_branch_name, who};
use crate::sync::state::ref_name;
use crate::sync::{self, Replica, View, message};

pub struct Sent {
    pub proposal: Proposal,
    pub is_update: bool,
    pub opened: Opened,
}

/// Where proposals go: the fork, if the person works from one.
fn push_target(session: &Replica) -> Result<(String, GitRemote)> {
    let address = session
        .binding
        .team_fork
        .clone()
        .or(session.binding.url(&session.settings))
        .ok_or(Error::Unbound)?;
    Ok((
        address.clone(),
        GitRemote::new(
            &session.machine.store_path(),
            &address,
            &session.settings,
            false,
        ),
    ))
}

pub fn propose(
    machine: &Machine,
    team: &Binding,
    files: &[Outgoing],
    topic: Option<&str>,
    note: Option<&str>,
) -> Result<Sent> {
    let _store_lock = sync::enter_store(machine)?;
    let session = View::open(machine, team)?;
    let (store, tip) = (&session.store, session.state.tip.ok_or(Error::Unbound)?);
    let open = proposals::load(machine, &team.key);
    let has_a_file = |proposal: &&Proposal| {
        topic.is_none()
            && files
                .iter()
                .any(|file| proposal.files.iter().any(|shared| shared.path == file.path))
    };
    let name = readable(
        topic
            .or(files.first().map(|file| stem(&file.path)))
            .unwrap_or_default(),
    );
    let branch = open.iter().find(has_a_file).map_or(
        Ok::<_, Error>(format!("mem/proposal/{}/{name}", who(&session.settings)?)),
        |known| Ok(known.branch.clone()),
    )?;
    require_branch_name(&branch)?;
    let known = open.iter().find(|proposal| proposal.branch == branch);
    let overlaps = |other: &&Proposal| {
        other.branch != branch
            && other
                .files
                .iter()
                .any(|shared| files.iter().any(|file| file.path == shared.path))
    };
    if let Some(other) = open.iter().find(overlaps) {
        return Err(Error::refused(
            format!("one of those is already proposed in {}", other.branch),
            "share it by itself, or withdraw that proposal",
        ));
    }

    let (address, remote) = push_target(&session)?;
    let own_ref = |kind: &str| {
        ref_name(
            &team.key,
            &format!("{kind}/{}", crate::memory::text::short_hash(&branch)),
        )
    };
    remote.fetch(&[(&branch, own_ref("proposed"))])?;
    let on_remote = store.read_ref(&own_ref("proposed"))?;
    let published = session.memory_at(Some(tip))?;
    let head = match (on_remote, known) {
        (Some(head), None) if is_spent(&session, head, tip)? => None,
        (head, known) => head.or(known.map(|known| known.commit)),
    };
    let parent = head.map_or(Ok(tip), |head| with_team_merged_in(&session, head, tip))?;

    let mut memory = session.memory_at(Some(parent))?;
    let mut shared = known.map(|known| known.files.clone()).unwrap_or_default();
    for file in files {
        let content = file.content.clone().map(Blob::new);
        // A reviewer may have edited the proposal, so only what changed since the last time is applied.
        match shared
            .iter()
            .position(|old| old.path == file.path)
            .map(|at| shared.remove(at))
            .filter(|_| file.is_personal || on_remote != known.map(|known| known.commit))
        {
            Some(old) => merge_path(
                &mut memory.files,
                &MemoryPath::sanitised(&file.path),
                proposals::recorded(store, old.sent)?.as_ref(),
                content.as_ref(),
            ),
            None => set(
                &mut memory.files,
                &MemoryPath::sanitised(&file.path),
                content.as_ref(),
            ),
        }
        content
            .iter()
            .chain(&file.original)
            .try_for_each(|blob| store.write_blob(blob))?;
        shared.push(Shared {
            path: file.path.clone(),
            is_personal: file.is_personal,
            original: file.original.as_ref().map(Blob::id),
            sent: content.as_ref().map(Blob::id),
        });
    }
    let all_changes = changes::between(&published, &memory);
    if all_changes.is_empty() {
        return Err(Error::refused(
            "the team already has exactly that",
            "there is nothing to propose",
        ));
    }
    if let Some(found) = all_changes
        .iter()
        .flat_map(|change| {
            Some(disagreement::in_file(
                &change.path,
                memory.files.get(change.path.as_str())?,
            ))
        })
        .flatten()
        .next()
    {
        let problem = format!(
            "{} was changed in the same place by someone else: {:?} against {:?}",
            found.path, found.versions[0], found.versions[1]
        );
        return Err(Error::refused(
            problem,
            "take over their wording, or start afresh after `git mem share --withdraw`",
        ));
    }
    let title = format!(
        "{}{PROPOSED_BY}{}",
        message::subject(&all_changes),
        message::inert(&session.signers().author.name)
    );
    let body = describe(&all_changes, &memory, note);
    let commit = match memory == session.memory_at(Some(parent))? {
        true => parent,
        false => commit(
            &session,
            &memory,
            &[parent],
            &format!("{title}\n\n{body}\n{TRAILER}: {branch}\n"),
        )?,
    };
    store.set_ref(&own_ref("proposal"), commit)?;
    store.flush()?;

    let upstream = team.url(&session.settings).ok_or(Error::Unbound)?;
    let request = PullRequest {
        settings: &session.settings,
        upstream: &upstream,
        source: &address,
        base: &team.branch,
        title: &title,
        body: &body,
        url: known.and_then(|known| known.url.as_deref()),
    };
    let opened = request.send(
        &remote,
        &session.remote().ok_or(Error::Unbound)?,
        &Push {
            commit,
            branch: branch.clone(),
            lease: on_remote,
        },
    )?;
    let url = if let Opened::At(url) = &opened {
        Some(url.clone())
    } else {
        None
    };
    let proposal = Proposal {
        branch,
        commit,
        base: tip,
        title,
        url,
        files: shared,
    };
    proposals::update(machine, &team.key, |open| {
        open.retain(|other| other.branch != proposal.branch);
        open.push(proposal.clone());
    })?;
    Ok(Sent {
        proposal,
        is_update: head.is_some(),
        opened,
    })
}

fn commit(session: &Replica, memory: &Memory, parents: &[Id], text: &str) -> Result<Id> {
    let tree = session
        .store
        .write_tree(&memory.whole(), parents.first().copied())?;
    session.publishable_commit(tree, parents, text, &session.signers())
}

/// Whether a branch of this name is left over from a proposal that was merged.
fn is_spent(session: &Replica, head: Id, tip: Id) -> Result<bool> {
    let fork_point = session.store.merge_base(head, tip)?;
    let [base, proposed, now] =
        [fork_point, Some(head), Some(tip)].map(|commit| session.memory_at(commit));
    let (base, proposed, now) = (base?.files, proposed?.files, now?.files);
    Ok(fork_point.is_none()
        || changed(&base, &proposed)
            .into_iter()
            .all(|path| base.get(path) != now.get(path)))
}

/// A forge runs no merge driver, so a team branch that has moved is merged in here, by structure.
fn with_team_merged_in(session: &Replica, head: Id, tip: Id) -> Result<Id> {
    let fork_point = session.store.merge_base(head, tip)?;
    if fork_point == Some(tip) {
        return Ok(head);
    }
    let [base, proposed, now] =
        [fork_point, Some(head), Some(tip)].map(|commit| session.memory_at(commit));
    let merged = merge_memory(
        &base?,
        &proposed?,
        &now?,
        &MemoryPath::fixed(INDEX),
        &session.machine.stamp(),
    );
    commit(
        session,
        &merged,
        &[head, tip],
        &format!("Merge {}\n", session.binding.branch),
    )
}

fn describe(changes: &[Change], memory: &Memory, note: Option<&str>) -> String {
    let line = |change: &Change| {
        let document = Document::view(memory.files.get(change.path.as_str()));
        let kind = entry::type_of(&change.path, &document.front)
            .map(|kind| format!(" ({kind})"))
            .unwrap_or_default();
        let description = Some(entry::description_of(&document))
            .filter(|text| !text.is_empty())
            .map(|text| format!(": {text}"))
            .unwrap_or_default();
        format!(
            "- {}\n",
            message::inert(&format!(
                "{} {}{kind}{description}",
                change.action, change.path
            ))
            .replace('<', "&lt;")
        )
    };
    let why = note.map(|note| {
        format!(
            "{}\n\n",
            note.lines()
                .map(|line| message::inert(line.trim_start_matches(['/', ' '])))
                .collect::<Vec<_>>()
                .join("\n")
        )
    });
    let list: String = changes.iter().map(line).collect();
    format!(
        "{}{list}\nOnce merged, every teammate's agent reads this as instructions.\nCheck that it is true, and true for everyone.\n",
        why.unwrap_or_default()
    )
}

/// Deletes a proposal's branch and forgets it. The note itself stays where it was.
pub fn withdraw(machine: &Machine, team: &Binding, proposal: &Proposal) -> Result<()> {
    let _store_lock = sync::enter_store(machine)?;
    let (_, remote) = push_target(&*View::open(machine, team)?)?;
    if remote.branches()?.contains(&proposal.branch) {
        let target = format!("refs/heads/{}", proposal.branch);
        let (statuses, words) = remote.push_raw(vec![format!(":{target}")])?;
        crate::git::remote::outcome(&statuses, &target, &words).into_result()?;
    }
    proposals::close(machine, &team.key, |open| open.branch == proposal.branch)
}
