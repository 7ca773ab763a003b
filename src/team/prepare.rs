//! Makes a note fit to leave the machine, or says why it may not.

use crate::check::{self, Rule};
use crate::error::{Error, Result};
use crate::meaning::Meaning;
use crate::memory::frontmatter::Field;
use crate::memory::path::{is_markdown, stem};
use crate::memory::text::find_invisible;
use crate::memory::{Blob, Document, INDEX, MemoryPath, Policy, Tree, entry};
use crate::merge::moves::MOVED_FROM;
use serde::Serialize;
use std::path::Path;

/// Files that have another job on the team's branch.
const RESERVED_NAMES: [&str; 2] = [INDEX, "README.md"];
/// What a path into anyone's home folder has in it.
const HOME_SIGNS: [&str; 3] = ["/home/", "/Users/", ":\\Users\\"];
/// What stands between a pointer's link and its summary, or around the summary.
const SUMMARY_PUNCTUATION: [char; 7] = [' ', '—', '–', '-', ':', '|', '*'];

/// A file that the person has chosen to share.
pub(super) struct ChosenFile {
    /// Its path on the team branch.
    pub path: String,
    /// `None` for a team note that was deleted here.
    pub content: Option<Blob>,
    /// The heading in the personal index, if it is made of a section there.
    pub section: Option<String>,
    /// Whether it comes from personal memory, and not from an edit under `team-memory/`.
    pub is_personal: bool,
}

/// One file of a proposal, ready to leave.
#[derive(Debug, Serialize)]
pub struct PreparedFile {
    /// Exactly what leaves. `None` proposes a deletion.
    pub content: Option<String>,
    /// Whether it comes from personal memory, and not from an edit under `team-memory/`.
    pub is_personal: bool,
    /// Its path on the team branch.
    pub path: String,
    pub warnings: Vec<String>,
    /// The heading in the personal index, if it was made of a section there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// The local file that it was made from.
    #[serde(skip)]
    pub(super) original: Option<Blob>,
}

/// What the chosen files are judged against.
pub(super) struct Preparer<'a> {
    /// The files on the team's branch.
    pub published: &'a Tree,
    pub personal_index: &'a Document,
    pub policy: &'a Policy,
    pub home: &'a Path,
    pub meaning: &'a Meaning,
    /// Whether a note of the type `user` may leave.
    pub allows_user_notes: bool,
}

impl Preparer<'_> {
    pub fn prepare(&self, file: &ChosenFile) -> Result<PreparedFile> {
        let mut prepared = PreparedFile {
            content: None,
            is_personal: file.is_personal,
            path: file.path.clone(),
            section: file.section.clone(),
            warnings: Vec::new(),
            original: file.content.clone(),
        };
        if let Some(original) = &file.content {
            let cleaned = self.clean(file, original)?;
            prepared.warnings = self.warnings(file, &cleaned);
            prepared.content = Some(cleaned);
        }
        Ok(prepared)
    }

    /// The note as the team gets it: with a name and a description, and without our bookkeeping.
    fn clean(&self, file: &ChosenFile, original: &Blob) -> Result<String> {
        let path = file.path.as_str();
        let text = match original.text() {
            Some(text) if is_markdown(path) && !is_reserved(path) => text,
            _ => {
                return Err(Error::refused(
                    format!("{path} cannot be a team entry"),
                    "share a Markdown topic file, saved as UTF-8",
                ));
            }
        };
        let mut document = Document::parse(&text.replace("\r\n", "\n"));
        self.require_allowed_type(file, &document)?;

        document
            .front
            .retain(|field| !field.is_bookkeeping() && field.key != MOVED_FROM);
        if document.front.get("name").is_none() {
            document.front.set(&Field::new("name", stem(path)));
        }
        if document.front.get("description").is_none() {
            let description = self.describe(file, &document)?;
            document.front.set(&Field::new("description", &description));
        }
        let cleaned = document.to_string();

        // The original goes first, since it has the line numbers that the person sees. The result
        // is checked too, since it may have gained a description from the index.
        for text in [&*text, &cleaned, path] {
            require_visible(path, text)?;
        }
        self.require_no_findings(path, original)?;
        self.require_no_findings(path, &Blob::new(cleaned.as_str()))?;
        Ok(cleaned)
    }

    fn require_allowed_type(&self, file: &ChosenFile, document: &Document) -> Result<()> {
        let path = file.path.as_str();
        let is_user_note = entry::type_of(path, &document.front).as_deref() == Some("user");
        if is_user_note && file.is_personal && !self.allows_user_notes {
            return Err(Error::refused(
                format!("{path} is a `user` note, about you and not the project"),
                "if the team should have it, add --force",
            ));
        }
        Ok(())
    }

    /// A description for a note that has none: its pointer's summary, or else its opening words.
    fn describe(&self, file: &ChosenFile, document: &Document) -> Result<String> {
        if file.is_personal
            && let Some(summary) = summary_in(self.personal_index, &file.path)
            && !summary.is_empty()
        {
            return Ok(summary.to_owned());
        }
        let description = entry::description_of(document);
        if description.is_empty() {
            return Err(Error::refused(
                format!("{} is empty", file.path),
                "write the note first",
            ));
        }
        Ok(description)
    }

    fn require_no_findings(&self, path: &str, content: &Blob) -> Result<()> {
        for finding in check::check_text(path, content, self.policy) {
            if finding.rule() != Rule::NotUtf8 {
                return Err(Error::refused(
                    format!("{path}:{}: {}", finding.line, finding.message()),
                    finding.remedy(),
                ));
            }
        }
        Ok(())
    }

    /// What the person should know before `text` leaves, though it does not stop it.
    fn warnings(&self, file: &ChosenFile, text: &str) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.names_a_home_folder(text) {
            warnings.push("it names a path in a home folder, which teammates do not have".into());
        }
        if file.is_personal {
            let note = Blob::new(text);
            if let Some(twin) = near_duplicate(self.published, &file.path, &note, self.meaning) {
                warnings.push(format!("it is a near-duplicate of the team's {twin}"));
            }
            if self.published.contains_key(file.path.as_str()) {
                warnings.push("it replaces the team's file of that name".into());
            }
        }
        if text.contains("<!--") {
            warnings.push("it has an HTML comment, which a rendered view hides".into());
        }
        warnings
    }

    fn names_a_home_folder(&self, text: &str) -> bool {
        let home = self.home.to_string_lossy();
        // A home of `/` would match every path.
        let names_own_home = home.len() > 1 && text.contains(home.as_ref());
        names_own_home || HOME_SIGNS.iter().any(|sign| text.contains(sign))
    }
}

/// A team note of another name that says nearly the same as `note`.
pub(super) fn near_duplicate<'t>(
    published: &'t Tree,
    path: &str,
    note: &Blob,
    meaning: &Meaning,
) -> Option<&'t MemoryPath> {
    let words = entry::words_of(note);
    let mut paths = Vec::new();
    let mut contents = Vec::new();
    for (other, content) in published {
        if other == path || !is_markdown(other) || is_reserved(other) {
            continue;
        }
        if words.likeness(&entry::words_of(content)) >= check::NEAR_DUPLICATE {
            return Some(other);
        }
        paths.push(other);
        contents.push(content);
    }
    Some(paths[meaning.first_alike(note, &contents)?])
}

fn is_reserved(path: &str) -> bool {
    RESERVED_NAMES
        .iter()
        .any(|name| path.eq_ignore_ascii_case(name))
}

/// The first line of the summary of the first pointer to `path`.
fn summary_in<'a>(index: &'a Document, path: &str) -> Option<&'a str> {
    let (_, pointer) = index
        .pointers()
        .find(|(_, pointer)| pointer.path() == Some(path))?;
    let after_link = &pointer.text[pointer.link.as_ref()?.whole.end..];
    Some(after_link.lines().next()?.trim_matches(SUMMARY_PUNCTUATION))
}

fn require_visible(path: &str, text: &str) -> Result<()> {
    let Some((line, character)) = find_invisible(text) else {
        return Ok(());
    };
    let code = u32::from(character);
    Err(Error::refused(
        format!("{path}:{line}: invisible or direction-changing character U+{code:04X}"),
        "remove it: reviewers cannot see what it does",
    ))
}
