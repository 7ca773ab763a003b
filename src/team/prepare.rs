//! Makes a note fit to leave the machine, or says why it may not.

use crate::check::{self, Rule};
use crate::error::{Error, Result};
use crate::memory::frontmatter::Field;
use crate::memory::path::{is_markdown, stem};
use crate::memory::text::find_invisible;
use crate::memory::{Blob, Document, INDEX, Policy, Tree, entry};
use crate::merge::moves::MOVED_FROM;
use serde::Serialize;
use std::path::Path;

const NEAR_DUPLICATE: f64 = 0.55;

/// One file of a proposal.
#[derive(Debug, Serialize)]
pub struct Outgoing {
    /// Its path on the team branch.
    pub path: String,
    /// Whether it comes from personal memory, and not from an edit under `team-memory/`.
    pub is_personal: bool,
    /// Exactly what leaves. `None` proposes a deletion.
    pub content: Option<String>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub original: Option<Blob>,
}

pub struct Context<'a> {
    pub team: &'a Tree,
    pub personal_index: &'a Document,
    pub policy: &'a Policy,
    pub home: &'a Path,
    pub allow_user: bool,
}

impl Context<'_> {
    pub fn prepare(
        &self,
        path: &str,
        original: Option<&Blob>,
        is_personal: bool,
    ) -> Result<Outgoing> {
        let content = original
            .map(|blob| self.clean(path, blob, is_personal))
            .transpose()?;
        let warnings = content
            .as_ref()
            .map(|text| self.warnings(path, text, is_personal))
            .unwrap_or_default();
        Ok(Outgoing {
            path: path.to_owned(),
            is_personal,
            content,
            warnings,
            original: original.cloned(),
        })
    }

    fn clean(&self, path: &str, blob: &Blob, is_personal: bool) -> Result<String> {
        let refuse =
            |problem: String, next: &str| Err(Error::refused(format!("{path}{problem}"), next));
        let is_reserved = [INDEX, "README.md"]
            .iter()
            .any(|name| path.eq_ignore_ascii_case(name));
        let Some(text) = blob.text().filter(|_| is_markdown(path) && !is_reserved) else {
            return refuse(
                " cannot be a team entry".into(),
                "share a Markdown topic file, saved as UTF-8",
            );
        };
        let mut document = Document::parse(&text.replace("\r\n", "\n"));
        if is_personal
            && !self.allow_user
            && entry::type_of(path, &document.front).as_deref() == Some("user")
        {
            return refuse(
                " is a `user` note, about you and not the project".into(),
                "if the team should have it, add --force",
            );
        }
        document
            .front
            .retain(|field| !field.is_bookkeeping() && field.key != MOVED_FROM);
        if document.front.get("name").is_none() {
            document.front.set(&Field::new("name", stem(path)));
        }
        if document.front.get("description").is_none() {
            let pointer = self
                .personal_index
                .pointers()
                .map(|(_, line)| line)
                .find(|line| is_personal && line.path() == Some(path));
            let summary = pointer.and_then(|line| {
                Some(
                    line.text[line.link.as_ref()?.whole.end..]
                        .lines()
                        .next()?
                        .trim_matches([' ', '—', '–', '-', ':', '|', '*'])
                        .to_owned(),
                )
            });
            let description = summary
                .filter(|summary| !summary.is_empty())
                .unwrap_or_else(|| entry::description_of(&document));
            if description.is_empty() {
                return refuse(" is empty".into(), "write the note first");
            }
            document.front.set(&Field::new("description", &description));
        }
        let cleaned = document.to_string();
        if let Some((line, c)) = find_invisible(&text)
            .or(find_invisible(&cleaned))
            .or(find_invisible(path))
        {
            return refuse(
                format!(
                    ":{line}: invisible or direction-changing character U+{:04X}",
                    c as u32
                ),
                "remove it: reviewers cannot see what it does",
            );
        }
        // The original gives the line numbers that the user sees; the result may have gained a description.
        let findings = [blob, &Blob::new(cleaned.clone())]
            .map(|file| check::check_text(path, file, self.policy));
        match findings
            .concat()
            .into_iter()
            .find(|finding| finding.rule() != Rule::NotUtf8)
        {
            Some(finding) => refuse(
                format!(":{}: {}", finding.line, finding.message()),
                &finding.remedy(),
            ),
            None => Ok(cleaned),
        }
    }

    fn warnings(&self, path: &str, text: &str, is_personal: bool) -> Vec<String> {
        let home = self.home.to_string_lossy();
        let homes = ["/home/", "/Users/", ":\\Users\\"]
            .into_iter()
            .chain(Some(home.as_ref()).filter(|home| home.len() > 1));
        let has_home = homes.into_iter().any(|home| text.contains(home));
        let words = entry::words_of(&Blob::new(text));
        let twin = self.team.iter().find(|(other, blob)| {
            is_personal
                && *other != path
                && words.likeness(&entry::words_of(blob)) >= NEAR_DUPLICATE
        });
        let warnings = [
            has_home.then(|| {
                "it names a path in a home folder, which teammates do not have".to_owned()
            }),
            twin.map(|(other, _)| format!("it is a near-duplicate of the team's {other}")),
            (is_personal && self.team.contains_key(path))
                .then(|| "it replaces the team's file of that name".to_owned()),
            text.contains("<!--")
                .then(|| "it has an HTML comment, which a rendered view hides".to_owned()),
        ];
        warnings.into_iter().flatten().collect()
    }
}
