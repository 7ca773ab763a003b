//! The index of team memory. Each machine generates it, since a stored one would make pull requests
//! conflict.

use super::{Limits, Loaded, Measure};
use crate::memory::text::shorten;
use crate::memory::{Document, INDEX, Policy, TEAM_FOLDER, Tree, entry, pointer};

pub const HEADING: &str = "# Team memory\n\n";
const HEADING_LINES: usize = 2;

/// The forms of summary that are tried, in order, until the index is within its caps.
const SUMMARY_FORMS: [SummaryForm; 4] = [
    SummaryForm::Whole,
    SummaryForm::AtMost(100),
    SummaryForm::AtMost(60),
    SummaryForm::AtMost(30),
];

/// How much of a note's description its pointer gets.
#[derive(Clone, Copy)]
enum SummaryForm {
    Whole,
    /// This many characters.
    AtMost(usize),
    Omitted,
}

/// What the index says of one note.
struct ListedNote<'a> {
    title: String,
    path: &'a str,
    description: String,
}

impl ListedNote<'_> {
    fn pointer(&self, form: SummaryForm) -> String {
        let summary = match form {
            SummaryForm::Whole => self.description.clone(),
            SummaryForm::AtMost(length) => shorten(&self.description, length),
            SummaryForm::Omitted => String::new(),
        };
        pointer::format(&self.title, self.path, &summary)
    }
}

/// The path of the team index, from the personal one.
pub fn path() -> String {
    format!("{TEAM_FOLDER}/{INDEX}")
}

/// The one line that the personal index gets.
pub fn pointer_line() -> String {
    let summary = "reviewed notes that the whole team shares";
    pointer::format("Team memory", &path(), summary)
}

/// Measures the index that has one line and a whole description for each note.
pub fn measure_in_full(files: &Tree, caps: Limits) -> Measure {
    let index = render(&listed_notes(files), SummaryForm::Whole, 1);
    caps.measure(&Loaded::of(&index))
}

/// The fullest index that is within the caps. If none is, the shortest: it always lists every note.
pub fn generate(files: &Tree, policy: &Policy) -> String {
    let notes = listed_notes(files);
    let caps = Limits::caps(policy);
    let lines_for_notes = policy.max_lines - HEADING_LINES;
    let notes_per_line = notes.len().div_ceil(lines_for_notes).max(1);
    for form in SUMMARY_FORMS {
        let index = render(&notes, form, notes_per_line);
        if caps.admit_text(&index) {
            return index;
        }
    }
    render(&notes, SummaryForm::Omitted, notes_per_line)
}

fn listed_notes(files: &Tree) -> Vec<ListedNote<'_>> {
    let mut notes = Vec::new();
    for (path, blob) in entry::topics(files, INDEX) {
        let document = Document::view(Some(blob));
        notes.push(ListedNote {
            title: entry::title_of(path, &document.front),
            path,
            description: entry::description_of(&document),
        });
    }
    notes
}

fn render(notes: &[ListedNote], form: SummaryForm, notes_per_line: usize) -> String {
    let mut index = HEADING.to_owned();
    for on_line in notes.chunks(notes_per_line) {
        let pointers: Vec<String> = on_line.iter().map(|note| note.pointer(form)).collect();
        index += &pointers.join(" ");
        index.push('\n');
    }
    index
}
