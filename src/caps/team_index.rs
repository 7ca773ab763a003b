//! The index of team memory, which each machine generates: a stored one would make pull requests conflict.

use super::Limits;
use crate::memory::text::shorten;
use crate::memory::{Document, INDEX, Policy, TEAM_FOLDER, Tree, entry, pointer};

pub const HEADING: &str = "# Team memory\n\n";

/// The path of the team index, from the personal one.
pub fn path() -> String {
    format!("{TEAM_FOLDER}/{INDEX}")
}

/// The one line that the personal index gets.
pub fn pointer_line() -> String {
    pointer::format(
        "Team memory",
        &path(),
        "reviewed notes that the whole team shares",
    )
}

/// Title, path and description of each entry.
fn entries(files: &Tree) -> Vec<(String, &String, String)> {
    let describe = |(path, blob)| {
        let document = Document::view(Some(blob));
        (
            entry::title_of(String::as_str(path), &document.front),
            path,
            entry::description_of(&document),
        )
    };
    entry::topics(files, INDEX).map(describe).collect()
}

fn render(entries: &[(String, &String, String)], most_hook: usize, per_line: usize) -> String {
    let line = |(title, path, hook): &(String, &String, String)| {
        pointer::format(
            title,
            path,
            &if most_hook == 0 {
                String::new()
            } else {
                shorten(hook, most_hook)
            },
        )
    };
    let lines = entries
        .chunks(per_line)
        .map(|chunk| chunk.iter().map(line).collect::<Vec<_>>().join(" ") + "\n");
    std::iter::once(HEADING.to_owned()).chain(lines).collect()
}

/// The index with one line and a whole description for each entry.
pub fn in_full(files: &Tree) -> String {
    render(&entries(files), usize::MAX, 1)
}

/// The fullest form that is within the caps. If none is, the shortest: it always lists everything.
pub fn generate(files: &Tree, policy: &Policy) -> String {
    let (entries, caps) = (entries(files), Limits::caps(policy));
    let per_line = entries.len().div_ceil(policy.max_lines - 2).max(1);
    let mut forms = [usize::MAX, 100, 60, 30]
        .into_iter()
        .map(|most_hook| render(&entries, most_hook, per_line));
    forms
        .find(|form| caps.admit_text(form))
        .unwrap_or_else(|| render(&entries, 0, per_line))
}
