use crate::check::fix::Fixes;
use crate::check::{self, Finding, Rule, Severity};
use crate::cli::output::Style;
use crate::cli::{Context, prompt, render};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::git::project::{Project, checkout_of};
use crate::history::{self, diff};
use crate::memory::text::shorten;
use crate::memory::{Frontmatter, Memory, Policy, archive};
use crate::merge::merge_memory;
use crate::sync::View;
use crate::tidy::{self, Suggestion, Surroundings, rewrite};

const UNDO: &str = "To take it all back: git mem undo";

/// Find near-duplicates, stale notes and faults, and put them right
///
/// On a terminal it asks about each; otherwise it only reports. What is accepted is one change, which `undo` takes
/// back. It calls no model.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem tidy\n  git mem tidy --with 'claude -p \"Consolidate these notes\" --permission-mode acceptEdits'"
)]
pub struct Tidy {
    /// Let this shell command rewrite a scratch copy; the result is checked, shown and, once accepted, merged in
    #[arg(long, value_name = "COMMAND")]
    with: Option<String>,
}

enum Step<'a> {
    Merge(&'a str, &'a str),
    Archive(&'a str),
    Fix,
}

impl Tidy {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let binding = cx.binding_or_local()?;
        let session = View::open(&cx.machine, &binding)?;
        let memory = session.local().clone();
        let policy = memory.policy().clone();
        if let Some(command) = &self.with {
            // The command may send what it reads to a model, so it gets only what may leave this machine.
            return run_command(
                cx,
                &binding,
                command,
                &session.preview()?.publishable,
                &policy,
            );
        }
        let checkout = if cx.cwd.starts_with(&binding.dir) {
            &binding.root
        } else {
            checkout_of(&cx.cwd)
        };
        let last_changed = history::events(&session)?
            .into_iter()
            .rev()
            .map(|event| (event.change.path, event.origin.instant))
            .collect();
        let suggestions = tidy::suggest(
            &memory.files,
            &policy,
            &Surroundings {
                checkout,
                tracked: Project::files(checkout),
                last_changed,
                now: cx.machine.time,
            },
        );
        let findings = check::check(&memory.files, &policy);
        if cx
            .out
            .json(&serde_json::json!({ "suggestions": suggestions, "findings": findings }))
        {
            return Ok(Exit::Done);
        }
        render::findings(&cx.out, &findings);
        let steps = if cx.can_ask() {
            ask(cx, &memory, &suggestions, &findings)?
        } else {
            Vec::new()
        };
        suggestions
            .iter()
            .filter(|_| !cx.can_ask())
            .for_each(|suggestion| cx.out.print(suggestion.text()));
        if steps.is_empty() {
            cx.out
                .say(if suggestions.is_empty() && findings.is_empty() {
                    "Nothing to tidy."
                } else {
                    "Nothing was changed."
                });
            return Ok(Exit::Done);
        }
        let stamp = cx.machine.stamp();
        cx.edit(&binding, "Tidy", |memory, session, policy| {
            let private = session.private();
            let mut take = |step: &Step| match *step {
                Step::Merge(path, other) => {
                    tidy::merge_into(memory, path, other, &policy.index, &stamp);
                    vec![format!("merged {path} into {other}")]
                }
                Step::Archive(path) => {
                    archive::take_entry(memory, &policy.index, path, "tidied away", &stamp);
                    vec![format!("archived {path}")]
                }
                Step::Fix => Fixes {
                    policy: &policy,
                    stamp: &stamp,
                    renamed: Default::default(),
                    stays_here: &|path| private.is_match(path),
                    index_unlisted: false,
                }
                .apply(memory),
            };
            Ok(steps
                .iter()
                .flat_map(&mut take)
                .chain([UNDO.to_owned()])
                .collect())
        })?;
        Ok(Exit::Done)
    }
}

fn ask<'a>(
    cx: &Context,
    memory: &Memory,
    suggestions: &'a [Suggestion],
    findings: &[Finding],
) -> Result<Vec<Step<'a>>> {
    let private = cx.binding()?.private_patterns().unwrap_or_default();
    let preview = |path: &str| {
        cx.out.print(format!(
            "  {}: {}",
            Style::Dim.on(path),
            shorten(
                &crate::memory::text::squeeze(Frontmatter::split(&memory.files[path].lossy()).1),
                300
            )
        ))
    };
    let (mut steps, mut gone) = (Vec::new(), Vec::new());
    for suggestion in suggestions {
        let (path, other) = (
            suggestion.path(),
            if let Suggestion::NearDuplicate { other, .. } = suggestion {
                Some(other.as_str())
            } else {
                None
            },
        );
        if gone.contains(&path) || other.is_some_and(|other| gone.contains(&other)) {
            continue;
        }
        cx.out.print(Style::Bold.on(suggestion.text()));
        [path].into_iter().chain(other).for_each(preview);
        let merge = other.filter(|other| !private.is_match(path) || private.is_match(other));
        let choices: Vec<String> = ["Keep".to_owned(), format!("Archive {path}")]
            .into_iter()
            .chain(merge.map(|other| format!("Merge it into {other}")))
            .collect();
        let step = match prompt::choose("What now?", &choices)? {
            0 => continue,
            1 => Step::Archive(path),
            _ => Step::Merge(path, merge.unwrap_or_default()),
        };
        gone.push(path);
        steps.push(step);
    }
    let can_fix = findings.iter().any(|finding| {
        matches!(
            finding.rule(),
            Rule::DeadPointer | Rule::RepeatedPointer | Rule::OverCap
        )
    });
    steps.extend(
        (can_fix && prompt::yes_or_no("Heal the index, as `check --fix` does?", true)?)
            .then_some(Step::Fix),
    );
    Ok(steps)
}

fn run_command(
    cx: &Context,
    binding: &Binding,
    command: &str,
    base: &Memory,
    policy: &Policy,
) -> Result<Exit> {
    let files = rewrite::run_on_copy(command, &base.files)?;
    let result = rewrite::with_removals_archived(base, &files, &policy.index, &cx.machine.stamp());
    let known = check::check(&base.files, policy);
    let mut findings = check::check(&files, policy);
    findings.retain(|new| {
        !known.iter().any(|old| {
            (old.rule(), &old.path, old.message()) == (new.rule(), &new.path, new.message())
        })
    });
    let diffs = diff::between(base, &base.with_files(files));
    if !cx.out.wants_json {
        render::diffs(&cx.out, &diffs);
        render::findings(&cx.out, &findings);
    }
    let is_emptied = !base.files.is_empty()
        && (result.files.is_empty()
            || base.files.contains_key(&policy.index) && !result.files.contains_key(&policy.index));
    if let Some(pin) = policy.pins.iter().find(|pin| {
        base.files.contains_key(pin.as_str()) && !result.files.contains_key(pin.as_str())
    }) {
        return Err(Error::refused(
            format!("the result lacks {pin}, which is pinned; nothing was changed"),
            "unpin it, or have the command keep it",
        ));
    }
    if is_emptied
        || findings
            .iter()
            .any(|finding| finding.severity() == Severity::Error)
    {
        let problem = if is_emptied {
            "the result has no index"
        } else {
            "the result fails the check"
        };
        return Err(Error::refused(
            format!("{problem}; nothing was changed"),
            "correct the command, and run it again",
        ));
    }
    if diffs.is_empty() || !cx.confirm("Merge this into the memory?", false)? {
        cx.out
            .json(&serde_json::json!({ "changes": diffs, "findings": findings }));
        cx.out.say(if diffs.is_empty() || cx.can_ask() {
            "Nothing was changed."
        } else {
            "Nothing was changed. To accept the result, add --yes."
        });
        return Ok(Exit::Done);
    }
    cx.edit(binding, "Tidy", |memory, _, policy| {
        *memory = merge_memory(base, memory, &result, &policy.index, &cx.machine.stamp());
        Ok(vec![format!(
            "Merged it in, and archived what it removed. {UNDO}"
        )])
    })?;
    Ok(Exit::Done)
}
