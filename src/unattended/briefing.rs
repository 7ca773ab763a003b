//! What the agent is told beside its own index, within the size that a hook may hand over.

use crate::agent::protocol::MAX_CONTEXT;
use crate::check::secrets::mask;
use crate::config::{Binding, Machine};
use crate::error::Result;
use crate::memory::text::{count, short_hash, shorten, squeeze};
use crate::memory::{Frontmatter, INDEX, TEAM_FOLDER, archive, pointer};
use crate::merge::disagreement;
use crate::search::{self, recall};
use crate::sync::directory::Directory;
use std::time::Duration;

/// Room for the lines that say what was left out, and for the JSON around the text.
const BUDGET: usize = MAX_CONTEXT - 900;
const MOST_DISAGREEMENTS: usize = 5;
const FORGET_CONVERSATIONS_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

fn size(text: &str) -> usize {
    serde_json::Value::from(text)
        .to_string()
        .encode_utf16()
        .count()
        - 2
}

/// As many whole lines as fit in `room`.
fn lines_within<'a>(lines: impl Iterator<Item = &'a str>, mut room: usize) -> Vec<&'a str> {
    lines
        .take_while(|line| {
            room.checked_sub(size(line) + 2)
                .map(|left| room = left)
                .is_some()
        })
        .collect()
}

/// The facts that the agent cannot see at the start of a conversation. Empty if there are none.
pub fn at_start(machine: &Machine, bindings: &[Binding]) -> Result<String> {
    let Some(binding) = bindings.first() else {
        return Ok(String::new());
    };
    let (team, meta) = (
        crate::team::binding_of(machine, binding),
        crate::sync::stored_meta(machine, &binding.key)?.meta_with_policy(),
    );
    let mut lines = Vec::new();
    let archived = meta.keys().filter_map(|path| archive::id_of(path)).count();
    if archived > 0 {
        lines.push(format!("The memory archive holds {} that left the index. `git mem search QUERY` finds them, and `git mem show NAME` prints one.", count(archived, "entry")));
    }
    let mut open = Vec::new();
    for each in bindings.iter().chain(&team) {
        let shown = |path: &str| {
            if each.key == binding.key {
                path.to_owned()
            } else {
                each.dir.join(path).display().to_string()
            }
        };
        open.extend(
            Directory::read(each)?
                .files
                .iter()
                .flat_map(|(path, blob)| disagreement::in_file(&shown(path), blob)),
        );
    }
    for found in open.iter().take(MOST_DISAGREEMENTS) {
        let [a, b] = found
            .versions
            .each_ref()
            .map(|version| shorten(&squeeze(version), 300));
        lines.push(format!(
            "Two machines wrote different versions in {}, and neither is confirmed: \"{a}\" and \"{b}\"",
            found.path
        ));
    }
    if open.len() > MOST_DISAGREEMENTS {
        lines.push(format!(
            "`git mem resolve --list` shows all {} disagreements.",
            open.len()
        ));
    }
    if let Some(team) = team {
        let index = crate::disk::read_text(&team.dir.join(INDEX))?.unwrap_or_default();
        let index = pointer::retarget(&index, |path| Some(format!("{TEAM_FOLDER}/{path}")));
        let unreviewed = crate::sync::View::open(machine, &team)?
            .preview()?
            .report
            .unsent;
        let mark = |line: &str| {
            let is_edited = |link: &pointer::Link| {
                unreviewed
                    .iter()
                    .any(|change| link.path == format!("{TEAM_FOLDER}/{}", change.path))
            };
            format!(
                "{line}{}",
                if pointer::links(line).iter().any(is_edited) {
                    " (edited here, and not reviewed)"
                } else {
                    ""
                }
            )
        };
        let entries: Vec<String> = index
            .lines()
            .filter(|line| line.starts_with("- ["))
            .map(mark)
            .collect();
        if !entries.is_empty() {
            lines.push(format!(
                "Team memory, which the team has reviewed. Paths are relative to {}:",
                binding.dir.display()
            ));
            let shown = lines_within(
                entries.iter().map(String::as_str),
                BUDGET.saturating_sub(size(&lines.join("\n"))),
            );
            let rest = (shown.len() < entries.len()).then(|| {
                format!(
                    "{} more lines are in {}",
                    entries.len() - shown.len(),
                    team.dir.join(INDEX).display()
                )
            });
            lines.extend(shown.into_iter().map(str::to_owned).chain(rest));
        }
    }
    Ok(mask(&lines.join("\n")))
}

/// The archived entries that clearly match a prompt, less those that this conversation has had.
pub fn for_prompt(
    machine: &Machine,
    binding: &Binding,
    conversation: &str,
    prompt: &str,
) -> Result<String> {
    let items = search::archived_items(
        &crate::sync::stored_meta(machine, &binding.key)?.meta_with_policy(),
    );
    let folder = machine.data_dir.join("recalled");
    let file = folder.join(short_hash(conversation));
    let mut given = crate::disk::read_text(&file)?.unwrap_or_default();
    let mut matches = recall::clear_matches(prompt, &items);
    matches.retain(|item| !given.contains(&item.content.id().to_string()));
    let Some(room) = BUDGET.checked_div(matches.len()) else {
        return Ok(String::new());
    };
    let mut text =
        "These entries are archived memory: they left the index, and may be out of date.\n"
            .to_owned();
    for item in matches {
        let (content, date) = (
            mask(&item.content.lossy()),
            item.date
                .as_deref()
                .and_then(|date| date.get(..10))
                .unwrap_or_default(),
        );
        let (front, body) = Frontmatter::split(&content);
        let whole = format!(
            "{}\n{}",
            front.get("description").unwrap_or_default(),
            body.trim()
        );
        let mut shown = lines_within(whole.trim().lines(), room - 300).join("\n");
        if shown.lines().count() < whole.trim().lines().count() {
            shown = format!(
                "{}\n(cut short; `git mem show NAME` prints all of it)",
                shorten(whole.trim(), shown.chars().count().max(room / 8))
            );
        }
        text += &format!(
            "\n{} (archived {date}):\n{shown}\n",
            shorten(&item.path, 100)
        );
        given += &format!("{}\n", item.content.id());
    }
    let is_old = |file: &std::fs::DirEntry| {
        file.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| {
                time.elapsed()
                    .is_ok_and(|age| age > FORGET_CONVERSATIONS_AFTER)
            })
    };
    std::fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_old)
        .for_each(|old| drop(std::fs::remove_file(old.path())));
    crate::disk::replace(&file, given).map(|()| text)
}
