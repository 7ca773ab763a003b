//! Gives the model the archived entries that a prompt is about, each once in a conversation.

use super::budget::{BUDGET, lines_within, size};
use crate::check::secrets::mask;
use crate::config::{Binding, Machine};
use crate::disk::{self, spelled};
use crate::error::{At, Result};
use crate::meaning::in_time;
use crate::memory::Frontmatter;
use crate::memory::text::{short_hash, shorten};
use crate::search::{Item, contents_of, recall};
use crate::sync::archive_folder;
use crate::unattended::hook::patience;
use crate::unattended::{BackgroundJob, spawn};
use std::path::Path;
use std::time::Duration;
use tracing::debug;

const INTRODUCTION: &str =
    "These entries are archived memory: they left the index, and may be out of date.\n";
const MAX_PATH_CHARS: usize = 100;
/// Room for the lines around one entry's text: its path and date, and that it was cut short.
const FRAME_SIZE: usize = 300;
/// No character measures more than this once it is escaped for JSON.
const MAX_CHARACTER_SIZE: usize = 8;
const FORGET_CONVERSATIONS_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

/// The archived entries that clearly match a prompt, less those that this conversation has had.
/// Empty if there are none.
pub fn for_prompt(
    machine: &Machine,
    memories: &[Binding],
    conversation: &str,
    prompt: &str,
    cwd: &Path,
) -> Result<String> {
    let archive = recall::archive_of(machine, memories)?;
    let wait = patience(in_time::BUDGET);
    let by_meaning = in_time::closeness(machine, prompt, &contents_of(&archive), wait);
    if by_meaning.has_unread_notes {
        spawn::start(BackgroundJob::ReadArchive, cwd);
    }

    // Each conversation has a file with the ids of what it was given. A new one has had nothing.
    let folder = machine.data_dir.join("recalled");
    let file = folder.join(short_hash(conversation));
    let mut given_ids = disk::read_text(&file)?.unwrap_or_default();

    let mut matches = recall::clear_matches(prompt, &archive, by_meaning.closeness.as_ref());
    matches.retain(|item| !given_ids.contains(&item.content.id().to_string()));
    if matches.is_empty() {
        return Ok(String::new());
    }

    let room = BUDGET / matches.len();
    let mut context = INTRODUCTION.to_owned();
    for item in matches {
        let owner = memories.iter().find(|memory| memory.key == item.project);
        let binding = owner.expect("each item has the key of its memory");
        let path = shorten(&binding.path_for_people(&item.path), MAX_PATH_CHARS);
        let day = item.day().unwrap_or("");
        let rest = match archive_folder::place_of(machine, binding, item.content.id()) {
            Some(file) => format!("see {} for all of it", spelled(&file)),
            None => "`git mem show NAME` prints all of it".to_owned(),
        };
        let text = cut_to_fit(&text_of(item), room, &rest);
        context += &format!("\n{path} (archived {day}):\n{text}\n");
        given_ids += &format!("{}\n", item.content.id());
    }
    forget_old_conversations(&folder);
    disk::replace(&file, given_ids)?;
    Ok(context)
}

/// An entry's description and body, with secrets masked.
fn text_of(item: &Item) -> String {
    let content = mask(&item.content.lossy());
    let (front, body) = Frontmatter::split(&content);
    let text = match front.get("description") {
        Some(description) => format!("{description}\n{}", body.trim()),
        None => body.to_owned(),
    };
    text.trim().to_owned()
}

/// `rest` says where the whole text is.
fn cut_to_fit(text: &str, room: usize, rest: &str) -> String {
    let room = room.saturating_sub(size(rest)).max(FRAME_SIZE);
    let whole_lines = lines_within(text.lines(), room - FRAME_SIZE).join("\n");
    if whole_lines.lines().count() >= text.lines().count() {
        return whole_lines;
    }
    // If the first lines are too long to fit whole, a part of them is better than nothing.
    let length = whole_lines.chars().count().max(room / MAX_CHARACTER_SIZE);
    format!("{}\n(cut short; {rest})", shorten(text, length))
}

/// A file that stays only takes up a little space, so a failure is just logged.
fn forget_old_conversations(folder: &Path) {
    let files = match disk::list_folder(folder) {
        Ok(files) => files,
        Err(error) => {
            debug!(%error, "could not look for old conversations");
            return;
        }
    };
    for file in files {
        if let Err(error) = remove_if_old(&file) {
            debug!(%error, "could not forget an old conversation");
        }
    }
}

fn remove_if_old(file: &Path) -> Result<()> {
    let modified = file.symlink_metadata().at(file)?.modified().at(file)?;
    // A time in the future has no age.
    if let Ok(age) = modified.elapsed()
        && age > FORGET_CONVERSATIONS_AFTER
    {
        disk::remove_if_present(file)?;
    }
    Ok(())
}
