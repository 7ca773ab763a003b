//! What `check` looks for.

use super::fix::SIDE_ARCHIVE;
use super::{Finding, Rule, Severity, secrets};
use crate::caps::{self, Limits, Loaded, Remedy};
use crate::memory::text::{count, shorten};
use crate::memory::tree::{file_name, is_markdown, is_within};
use crate::memory::{Blob, Block, BlockKind, Document, Policy, TEAM_FOLDER, Tree, entry, index};
use crate::merge::disagreement;
use std::collections::BTreeSet;

/// The client asks for index lines under this length.
const LONG_LINE: usize = crate::profile::AGENT.advised_line_length;
const LONG_INSTRUCTIONS: usize = crate::profile::AGENT.advised_instructions_size;
const FIX: &str = "run `git mem check --fix`";

pub fn check(files: &Tree, policy: &Policy) -> Vec<Finding> {
    let mut findings: Vec<Finding> = files
        .iter()
        .flat_map(|(path, blob)| check_text(path, blob, policy))
        .collect();
    findings.extend(super::check_names(files));
    let name = &policy.index;
    if let Some(blob) = files.get(name) {
        let index = Document::view(Some(blob));
        findings.extend(caps_finding(blob, &index, policy));
        findings.extend(pointer_findings(&index, files, name));
    }
    for path in files
        .keys()
        .filter(|path| path.eq_ignore_ascii_case(name) && *path != name)
    {
        findings.push(Finding::new(
            Rule::IndexCase,
            path,
            1,
            format!("only {name} is loaded, in that letter case"),
            format!("rename it to {name}"),
        ));
    }
    for path in unindexed(files, name) {
        findings.push(Finding::new(
            Rule::Unindexed,
            path,
            1,
            "no index line names this file",
            "`git mem check --fix --index-unlisted` adds one",
        ));
    }
    for (path, blob) in entry::topics(files, name)
        .filter(|(path, _)| *path != SIDE_ARCHIVE && file_name(path) != name)
    {
        findings.extend(frontmatter_finding(path, blob));
    }
    findings.sort_by(|a, b| (a.rule, &a.path, a.line).cmp(&(b.rule, &b.path, b.line)));
    findings
}

/// A topic file by itself.
pub fn check_file(path: &str, blob: &Blob, policy: &Policy) -> Vec<Finding> {
    check_text(path, blob, policy)
        .into_iter()
        .chain(frontmatter_finding(path, blob).filter(|_| is_markdown(path)))
        .collect()
}

/// What can be wrong with any one file.
pub fn check_text(path: &str, blob: &Blob, policy: &Policy) -> Vec<Finding> {
    let (text, mut findings) = (blob.lossy(), Vec::new());
    for (place, source) in [("", text.as_ref()), (" in its name", path)] {
        for secret in secrets::find(source)
            .into_iter()
            .filter(|secret| !policy.allowed_secrets.contains(&secret.fingerprint))
        {
            let remedy = format!(
                "remove it, or for a false alarm run `git mem policy --allow-secret {}`",
                secret.fingerprint
            );
            findings.push(Finding::new(
                Rule::Secret,
                path,
                secret.line(source),
                format!("possible secret{place} ({})", secret.kind),
                remedy,
            ));
        }
    }
    if !is_markdown(path) {
        return findings;
    }
    let has_bare_returns = text.contains('\r') && !text.contains('\n');
    if std::str::from_utf8(blob.bytes()).is_err() || text.contains('\0') || has_bare_returns {
        let fault = if has_bare_returns {
            "its lines end in CR alone"
        } else {
            "it is not UTF-8"
        };
        let finding = Finding::new(
            Rule::NotUtf8,
            path,
            1,
            format!("{fault}, so the agent cannot read it properly"),
            "save it as UTF-8, with LF or CRLF",
        );
        findings.push(Finding {
            severity: if path == policy.index {
                Severity::Error
            } else {
                finding.severity
            },
            ..finding
        });
    }
    if let Some(line) = conflict_marker(&text) {
        findings.push(Finding::new(
            Rule::ConflictMarkers,
            path,
            line,
            "conflict markers",
            "keep the right text and delete the markers",
        ));
    }
    let open = |found: disagreement::Disagreement| {
        Finding::new(
            Rule::Disagreement,
            path,
            found.line,
            "open disagreement",
            "run `git mem resolve`",
        )
    };
    findings.extend(disagreement::in_file(path, blob).into_iter().map(open));
    findings
}

pub fn check_instructions(path: &str, blob: &Blob) -> Option<Finding> {
    let size = blob.lossy().encode_utf16().count();
    let message = format!("{size} characters, over the advised {LONG_INSTRUCTIONS}");
    (size > LONG_INSTRUCTIONS).then(|| {
        Finding::new(
            Rule::LongInstructions,
            path,
            1,
            message,
            "move detail into .claude/rules/",
        )
    })
}

/// The line of a real conflict. A code fence may quote one.
fn conflict_marker(text: &str) -> Option<usize> {
    let is_marker = |line: &str, marker| {
        line.trim_end()
            .strip_prefix(marker)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let document = text.contains("<<<<<<<").then(|| Document::parse(text))?;
    let code = document
        .blocks
        .iter()
        .zip(document.line_numbers())
        .filter(|(block, _)| block.kind == BlockKind::Code);
    let quoted: BTreeSet<usize> = code
        .flat_map(|(block, first)| first..first + block.text.lines().count())
        .collect();
    let mut lines = (1..).zip(text.lines());
    let (opening, _) =
        lines.find(|(number, line)| is_marker(line, "<<<<<<<") && !quoted.contains(number))?;
    lines
        .any(|(_, line)| is_marker(line, ">>>>>>>"))
        .then_some(opening)
}

fn caps_finding(blob: &Blob, index: &Document, policy: &Policy) -> Option<Finding> {
    let (caps, loaded) = (Limits::caps(policy), Loaded::of(&blob.lossy()));
    let now = caps.measure(&loaded);
    let usage = caps.usage(now);
    let Some(line) = caps.first_hidden_line(&loaded) else {
        let near = Finding::new(
            Rule::NearCap,
            &policy.index,
            1,
            format!("near a cap: {usage}"),
            "shorten it, or run `git mem tidy`",
        );
        return (!Limits::target(policy).admit(now)).then_some(near);
    };
    let is_hidden = |(block, first): &(&Block, usize)| {
        first + block.text.lines().count() > line
            && block.kind != BlockKind::Comment
            && block.level().is_none()
    };
    let hidden: Vec<String> = index
        .blocks
        .iter()
        .zip(index.line_numbers())
        .filter(is_hidden)
        .map(|(block, _)| shorten(&block.title(), 30))
        .collect();
    let names = hidden
        .iter()
        .take(3)
        .map(String::as_str)
        .chain((hidden.len() > 3).then_some("…"))
        .collect::<Vec<_>>()
        .join(", ");
    let message = format!(
        "over a cap ({usage}); loading stops here, and hides {} ({names})",
        count(hidden.len(), "entry")
    );
    Some(Finding::new(
        Rule::OverCap,
        &policy.index,
        line,
        message,
        FIX,
    ))
}

fn pointer_findings(index: &Document, files: &Tree, name: &str) -> Vec<Finding> {
    let (numbers, mut findings) = (index.line_numbers(), Vec::new());
    for (rule, fault, says) in [
        (Rule::DeadPointer, Remedy::DeadPointer, "dead pointer to"),
        (
            Rule::RepeatedPointer,
            Remedy::RepeatedPointer,
            "repeated pointer to",
        ),
    ] {
        for position in
            caps::faulty_pointers(index, files, fault, &|path| !is_within(path, TEAM_FOLDER))
        {
            let path = index.blocks[position].path().unwrap_or_default();
            findings.push(Finding::new(
                rule,
                name,
                numbers[position],
                format!("{says} {path}"),
                FIX,
            ));
        }
    }
    for (position, block) in index.pointers() {
        let length = block
            .text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end()
            .chars()
            .count();
        if length > LONG_LINE {
            let remedy = format!("keep it under {LONG_LINE}, with the detail in its file");
            findings.push(Finding::new(
                Rule::LongLine,
                name,
                numbers[position],
                format!("overlong line of {length} characters"),
                remedy,
            ));
        }
    }
    findings
}

pub fn unindexed<'a>(files: &'a Tree, index_name: &'a str) -> Vec<&'a String> {
    let is_index = |path: &&String| path.eq_ignore_ascii_case(index_name) || *path == SIDE_ARCHIVE;
    let blocks = files
        .keys()
        .filter(is_index)
        .flat_map(|path| Document::view(files.get(path)).blocks);
    let names = blocks
        .filter(|block| block.kind != BlockKind::Comment)
        .flat_map(|block| index::named_by(&block));
    let named: BTreeSet<String> = names
        .flat_map(|name| [file_name(&name).to_owned(), name])
        .collect();
    let topics = entry::topics(files, index_name).map(|(path, _)| path);
    topics
        .filter(|path| {
            !is_index(path) && !named.contains(*path) && !named.contains(file_name(path))
        })
        .collect()
}

fn frontmatter_finding(path: &str, blob: &Blob) -> Option<Finding> {
    let front = crate::memory::Frontmatter::of(&blob.lossy());
    let remedy = "give it a name, a description and a type";
    if !front.is_present() {
        return Some(Finding::new(
            Rule::Frontmatter,
            path,
            1,
            "no frontmatter",
            remedy,
        ));
    }
    let is_empty = |key: &&str| {
        front.get(key).is_none() && (*key == "description" || front.field(key).is_some())
    };
    if let Some(key) = ["name", "description"].into_iter().find(is_empty) {
        return Some(Finding::new(
            Rule::Frontmatter,
            path,
            1,
            format!("the frontmatter has no {key}"),
            remedy,
        ));
    }
    let unknown = front
        .get("type")
        .filter(|name| !entry::TYPES.contains(&name.to_lowercase().as_str()))?;
    Some(Finding::new(
        Rule::UnknownType,
        path,
        1,
        format!("unknown type {unknown:?}"),
        format!("use one of {}", entry::TYPES.join(", ")),
    ))
}
