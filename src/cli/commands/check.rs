use crate::check::fix::{Fixes, archive_beside};
use crate::check::folders::{check_change, check_memory, memory_folders};
use crate::check::{self, Finding, Severity, WordedFinding};
use crate::cli::{Context, render};
use crate::config::Binding;
use crate::disk::{self, real_path};
use crate::error::{At, Error, Exit, Result};
use crate::git::project::{Project, checkout_of};
use crate::git::staged::{self, Listing as GitListing};
use crate::memory::path::is_hidden;
use crate::memory::policy::{FORMAT_PATH, TEAM_PATH};
use crate::memory::text::count;
use crate::memory::tree::changed;
use crate::memory::{INDEX, Memory, MemoryPath, Policy, Tree};
use crate::merge::renames::renames;
use crate::sync::directory::Directory;
use crate::sync::{self, Replica, View};
use std::path::{Path, PathBuf};

const INSTRUCTIONS: &[&str] = crate::profile::AGENT.instruction_files.in_project;

/// Check memory against the caps, and for conflict markers, secrets and broken pointers
///
/// With no path it checks this project: its memory directory, the memory that is committed with its code, and its
/// CLAUDE.md. It needs no set-up. It exits 1 on an error.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem check\n  git mem check --fix .claude/agent-memory/reviewer"
)]
pub struct Check {
    /// Memory folders or files
    #[arg(value_name = "PATH", conflicts_with_all = ["staged", "rev"])]
    paths: Vec<PathBuf>,
    /// Check what the next commit does to memory
    #[arg(long, conflicts_with_all = ["rev", "fix"])]
    staged: bool,
    /// Check the memory in a commit of this repository
    #[arg(long, value_name = "REV", conflicts_with = "fix")]
    rev: Option<String>,
    /// With --rev: let pass what this commit has already
    #[arg(long, value_name = "REV", requires = "rev")]
    since: Option<String>,
    /// Count warnings as errors
    #[arg(long)]
    strict: bool,
    /// Follow renamed files, archive repeated and dead pointers, and bring the index within the caps
    #[arg(long)]
    fix: bool,
    /// With --fix: add an index line for each file that has none
    #[arg(long, requires = "fix")]
    index_unlisted: bool,
    /// Report as GitHub annotations
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

impl Check {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let mut fixed = Vec::new();
        let findings = if self.staged || self.rev.is_some() {
            self.in_git(cx)?
        } else {
            self.on_disk(cx, &mut fixed)?
        };
        let mut findings: Vec<WordedFinding> = findings.iter().map(Finding::worded).collect();
        findings
            .iter_mut()
            .filter(|_| self.strict)
            .for_each(|finding| finding.severity = Severity::Error);
        let errors = findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .count();
        if self.github {
            findings
                .iter()
                .for_each(|finding| cx.out.print(annotation(finding)));
        } else if !cx
            .out
            .json(&serde_json::json!({ "fixed": fixed, "findings": findings }))
        {
            fixed.iter().for_each(|line| cx.out.say(line));
            let summary = format!(
                "{}, {}.",
                count(errors, "error"),
                count(findings.len() - errors, "warning")
            );
            findings.retain(|finding| !cx.out.is_quiet() || finding.severity == Severity::Error);
            render::worded_findings(&cx.out, &findings);
            cx.out.say(if findings.is_empty() {
                "No problems found."
            } else {
                &summary
            });
        }
        Ok(if errors > 0 {
            Exit::Attention
        } else {
            Exit::Done
        })
    }

    fn in_git(&self, cx: &Context) -> Result<Vec<Finding>> {
        let top = if self.staged {
            staged::top_of(&cx.cwd)?
        } else {
            cx.cwd.clone()
        };
        let now = self.rev.as_ref().map_or_else(
            || GitListing::staged(&top),
            |rev| GitListing::revision(&top, rev),
        )?;
        // Before a merge commit, git names the other parents only in the environment.
        let merging = std::env::vars_os()
            .filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned()));
        let names = if self.staged {
            ["HEAD", "MERGE_HEAD"]
                .map(String::from)
                .into_iter()
                .chain(merging)
                .collect()
        } else {
            Vec::from_iter(self.since.clone())
        };
        let parents: Vec<GitListing> = names
            .iter()
            .filter_map(|name| GitListing::revision(&top, name).ok())
            .collect();
        let mut findings = Vec::new();
        for folder in memory_folders(now.objects.keys())
            .into_iter()
            .filter(|folder| {
                !parents
                    .iter()
                    .any(|parent| parent.inside(folder).eq(now.inside(folder)))
            })
        {
            let read = |listing: &GitListing| {
                listing
                    .read(folder, |path| !is_hidden(path) || path.starts_with(".mem/"))
                    .map(|tree| Memory::from_past_tree(tree, |_| true))
            };
            let earlier = parents.iter().map(read).collect::<Result<Vec<_>>>()?;
            findings.extend(
                check_change(&read(&now)?, &earlier)?
                    .into_iter()
                    .map(|finding| Finding {
                        path: format!("{folder}{}", finding.path),
                        ..finding
                    }),
            );
        }
        Ok(findings)
    }

    fn on_disk(&self, cx: &Context, fixed: &mut Vec<String>) -> Result<Vec<Finding>> {
        let mut targets = Vec::new();
        for path in self.paths.iter().chain(&cx.dir).map(|path| real_path(path)) {
            path.metadata().map_err(|error| {
                Error::usage(
                    format!("{}: {error}", path.display()),
                    "name a memory folder or file",
                )
            })?;
            let inside = if path.is_dir() && !is_memory(&path) {
                committed_in(&path)
            } else {
                Vec::new()
            };
            targets.extend(
                if inside.is_empty() && !path.join(".git").exists() || is_memory(&path) {
                    vec![path]
                } else {
                    inside
                },
            );
        }
        if self.paths.is_empty() && cx.dir.is_none() {
            let checkout = checkout_of(&cx.cwd);
            targets = match [&cx.cwd, checkout]
                .into_iter()
                .find(|folder| folder.join(FORMAT_PATH).exists())
            {
                Some(branch) => vec![branch.to_owned()],
                None if cx.cwd.join(INDEX).exists() && !cx.cwd.join(".git").exists() => {
                    vec![cx.cwd.clone()]
                }
                None => [super::path::memory_dir(cx)?]
                    .into_iter()
                    .chain(committed_in(checkout))
                    .filter(|path| path.exists())
                    .collect(),
            };
        }
        let mut findings = Vec::new();
        for target in targets {
            let name = if target.is_dir() {
                None
            } else {
                target
                    .file_name()
                    .map(|name| name.to_string_lossy().into_owned())
            };
            let folder = if name.is_some() {
                target.parent().unwrap_or(&target)
            } else {
                &target
            };
            let found = match &name {
                Some(name) if !name.eq_ignore_ascii_case(INDEX) => check_one(&target, name)?,
                _ => self.check_folder(cx, folder, fixed)?,
            };
            let shown = |path: &str| {
                folder
                    .join(path)
                    .strip_prefix(&cx.cwd)
                    .map_or_else(|_| folder.join(path), Path::to_owned)
                    .to_string_lossy()
                    .into_owned()
            };
            let own = found
                .into_iter()
                .filter(|finding| name.as_ref().is_none_or(|name| finding.path == *name));
            findings.extend(own.map(|finding| Finding {
                path: shown(&finding.path),
                ..finding
            }));
        }
        Ok(findings)
    }

    fn fixes<'a>(
        &self,
        policy: &'a Policy,
        stamp: &'a crate::memory::archive::Stamp,
        stays_here: &'a dyn Fn(&str) -> bool,
    ) -> Fixes<'a> {
        Fixes {
            policy,
            stamp,
            renamed: Default::default(),
            stays_here,
            index_unlisted: self.index_unlisted,
        }
    }

    fn check_folder(
        &self,
        cx: &Context,
        folder: &Path,
        fixed: &mut Vec<String>,
    ) -> Result<Vec<Finding>> {
        let (stamp, binding) = (
            cx.machine.stamp(),
            cx.config()
                .unwrap_or_default()
                .bindings
                .into_iter()
                .find(|binding| binding.dir == folder),
        );
        let Some(binding) = binding else {
            let mut memory = read_folder(folder)?;
            if self.fix && !memory.meta.contains_key(TEAM_PATH) {
                let (old, policy) = (memory.clone(), memory.policy().clone());
                let committed = GitListing::revision(folder, "HEAD:./")
                    .and_then(|listing| listing.read("", |path| !is_hidden(path)))
                    .unwrap_or_default();
                fixed.extend(
                    Fixes {
                        renamed: renames(&committed, &old.files)
                            .iter()
                            .map(|(old, new)| (old.to_string(), new.to_string()))
                            .collect(),
                        ..self.fixes(&policy, &stamp, &|_| false)
                    }
                    .apply(&mut memory),
                );
                if !old.meta.contains_key(FORMAT_PATH) && archive_beside(&mut memory) {
                    fixed.push(format!(
                        "those lines are now in {}",
                        folder.join(check::SIDE_ARCHIVE).display()
                    ));
                }
                write_folder(folder, &old, &memory, &policy.index)?;
            }
            return Ok(check_memory(&memory)?);
        };
        if self.fix {
            let heal = |memory: &mut Memory, session: &Replica| {
                let (policy, private) = (memory.policy().clone(), session.private());
                let stays_here = |path: &str| {
                    private.is_match(path) || session.state.held_deletions.contains(path)
                };
                let renamed = crate::history::events(session)?
                    .into_iter()
                    .rev()
                    .filter_map(|event| Some((event.change.from?, event.change.path)))
                    .collect();
                Ok(Fixes {
                    renamed,
                    ..self.fixes(&policy, &stamp, &stays_here)
                }
                .apply(memory))
            };
            fixed.extend(sync::edit(&cx.machine, &binding, "Fix", heal)?.0);
        }
        let session = View::open(&cx.machine, &binding)?;
        let files = Directory::read(&binding)?.files;
        let mut findings = check_memory(&session.local().clone().with_files(files))?;
        findings.retain(|finding| {
            finding.rule() != check::Rule::Secret || !session.private().is_match(&finding.path)
        });
        Ok(findings)
    }
}

fn is_memory(folder: &Path) -> bool {
    [INDEX, "memory.md", FORMAT_PATH]
        .iter()
        .any(|name| folder.join(name).exists())
}

/// The memory folders and instruction files that are kept with the code under `top`.
fn committed_in(top: &Path) -> Vec<PathBuf> {
    let paths = Project::files(top).unwrap_or_default();
    let folders = memory_folders(paths.iter())
        .into_iter()
        .chain(INSTRUCTIONS.iter().copied())
        .map(|path| top.join(path).components().collect::<PathBuf>());
    folders.filter(|path| path.exists()).collect()
}

fn check_one(file: &Path, name: &str) -> Result<Vec<Finding>> {
    let (blob, folder) = (
        sync::directory::read_file(file).at(file)?,
        file.parent().unwrap_or(file),
    );
    if INSTRUCTIONS.contains(&name) {
        return Ok(check::check_instructions(name, &blob).into_iter().collect());
    }
    let memory = Memory::from_tree(read_meta(folder)?, |_| true)?;
    Ok(check::check_file(name, &blob, memory.policy()))
}

fn read_folder(folder: &Path) -> Result<Memory> {
    let listing = Directory::read(&Binding::loose(folder))?;
    if let Some(unread) = listing
        .skipped
        .iter()
        .find(|held| held.hold.needs_attention())
    {
        return Err(Error::refused(
            format!(
                "{}: {}",
                folder.join(&unread.path).display(),
                unread.reason()
            ),
            "it cannot be checked",
        ));
    }
    Ok(Memory::from_tree(read_meta(folder)?, |_| true)?.with_files(listing.files))
}

fn read_meta(folder: &Path) -> Result<Tree> {
    let files = Directory::read(&Binding::loose(&folder.join(".mem")))?.files;
    Ok(files
        .into_iter()
        .map(|(path, blob)| (MemoryPath::fixed(".mem").join(&path), blob))
        .collect())
}

/// What leaves the index is written first, so that an interruption loses nothing.
fn write_folder(folder: &Path, old: &Memory, new: &Memory, index_name: &str) -> Result<()> {
    let (old, new) = (old.whole(), new.whole());
    let mut paths = changed(&old, &new);
    paths.sort_by_key(|path| (!new.contains_key(*path), *path == index_name));
    let write = |path: &MemoryPath| {
        new.get(path).map_or_else(
            || std::fs::remove_file(folder.join(path)).at(path),
            |blob| disk::replace(&folder.join(path), blob.bytes()),
        )
    };
    paths.into_iter().try_for_each(write)
}

fn annotation(finding: &WordedFinding) -> String {
    let escape = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let level = if finding.severity == Severity::Error {
        "error"
    } else {
        "warning"
    };
    let file = escape(&finding.path)
        .replace(':', "%3A")
        .replace(',', "%2C");
    format!(
        "::{level} file={file},line={}::{}",
        finding.line,
        escape(&format!("{}; {}", finding.message, finding.remedy))
    )
}
