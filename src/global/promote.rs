//! Moves notes between a project's memory and its global memory.
//!
//! A note reaches its new memory before it leaves the old one, so a crash can only leave it in both.
//! Running the command again then finishes the move.

use super::{binding, folder};
use crate::config::{Binding, Config, Machine};
use crate::curate::privacy;
use crate::error::{Error, Result};
use crate::memory::document::same_in_essence;
use crate::memory::tree::free_name;
use crate::memory::{Blob, Document, Layer, Memory, MemoryPath, entry, index, pointer, policy};
use crate::resolver::{Names, Target, entry_name};
use crate::sync::{self, Editor, Report, View};
use serde::Serialize;

/// A note that has moved. Each name is a path from the project's memory directory.
#[derive(Serialize)]
pub struct MovedNote {
    pub from: String,
    pub to: String,
}

/// What was moved, and what saving each of the two memories did in turn.
pub struct Move {
    pub notes: Vec<MovedNote>,
    pub global: Binding,
    pub reports: [Report; 2],
    /// What the person should know of the project's folder for global notes.
    pub advice: Vec<String>,
}

/// A note on its way.
struct Note {
    path: MemoryPath,
    content: Blob,
    /// Its line in the index. It gets one if it had none.
    line: String,
    is_pinned: bool,
}

/// Moves notes of `project` to its global memory, which is made if there is none.
pub fn promote(machine: &Machine, project: &Binding, given: &[String]) -> Result<Move> {
    require_may_have_global(project)?;
    require_not_global(project, given)?;
    // A name that is wrong must not leave a global memory behind.
    let notes = notes_called(&View::open(machine, project)?, given)?;
    binding::create(machine, project)?;
    let advice = folder::settle(machine, &project.key)?;
    let (project, global) = with_global(machine, project)?;
    let (notes, reports) = transfer(machine, &notes, &project, &global)?;
    Ok(Move {
        notes,
        global,
        reports,
        advice,
    })
}

/// Moves global notes into the memory of `project`.
pub fn take_back(machine: &Machine, project: &Binding, given: &[String]) -> Result<Move> {
    require_may_have_global(project)?;
    let advice = folder::settle(machine, &project.key)?;
    let (project, global) = with_global(machine, project)?;
    let notes = notes_called(&View::open(machine, &global)?, given)?;
    let (notes, reports) = transfer(machine, &notes, &global, &project)?;
    Ok(Move {
        notes,
        global,
        reports,
        advice,
    })
}

fn require_may_have_global(project: &Binding) -> Result<()> {
    if project.may_have_global() {
        return Ok(());
    }
    if project.has_chosen_branch() {
        return Err(Error::refused(
            format!(
                "others may share the branch {}, so this project has no global memory",
                project.branch
            ),
            "promote the note in a project that syncs to your own repo",
        ));
    }
    Err(Error::usage(
        "only a project's own memory has global notes",
        "run this in the project, without --dir",
    ))
}

fn require_not_global(project: &Binding, given: &[String]) -> Result<()> {
    for name in given {
        let path = entry_name(project, name);
        if project.global.is_some() && Layer::global().inside(&path).is_some() {
            return Err(Error::usage(
                format!("{name} is global already"),
                "with --back, it moves into this project",
            ));
        }
    }
    Ok(())
}

/// The project as it is once its folder is settled, and its global memory.
fn with_global(machine: &Machine, project: &Binding) -> Result<(Binding, Binding)> {
    let config = Config::load(machine)?;
    let project = config.binding(&project.key).ok_or(Error::Unbound)?;
    if let Some(global) = config.global_in(project) {
        return Ok((project.clone(), global));
    }
    if config.global_for(project).is_some() {
        let problem = folder::of_own_folder(machine, project);
        return Err(Error::refused(problem, "then run this again"));
    }
    Err(Error::usage(
        "this project has no global notes",
        "if another machine has some, run `git mem sync`",
    ))
}

fn notes_called(view: &View, given: &[String]) -> Result<Vec<Note>> {
    let memory = view.local();
    let index_name = &memory.policy().index;
    let mut names = Names::live(&memory.files, index_name);
    names.retain(|target| target.name() != **index_name);
    let mut notes: Vec<Note> = Vec::new();
    for name in given {
        let target: &Target = names.pick_live(&entry_name(&view.binding, name), &memory.meta)?;
        let path = MemoryPath::sanitised(&target.name());
        if view.private().is_match(path.as_str()) {
            return Err(Error::refused(
                format!("{path} is private, so it cannot move to another memory"),
                privacy::how_to_release(&view.binding, &view.binding.private, &path)?,
            ));
        }
        if notes.iter().all(|note| note.path != path) {
            notes.push(Note::in_memory(memory, path));
        }
    }
    Ok(notes)
}

impl Note {
    fn in_memory(memory: &Memory, path: MemoryPath) -> Note {
        let content = memory.files[&path].clone();
        let index = Document::view(memory.files.get(&memory.policy().index));
        let own_lines = index::lines_for_only(&index, &path);
        let line = match own_lines.first().map(|position| &index.blocks[*position]) {
            // A row would not be one in another index.
            Some(line) if !pointer::is_row(&line.text) => {
                format!("- {}", pointer::without_marker(&line.text).trim())
            }
            _ => entry::pointer_to(&path, &Document::view(Some(&content))),
        };
        Note {
            is_pinned: memory.policy().pins.contains(path.as_str()),
            path,
            content,
            line,
        }
    }

    /// Returns its name in `memory`. If another note has the old one, both stay.
    fn add_to(&self, memory: &mut Memory) -> Result<MemoryPath> {
        let is_it = |file: &Blob| same_in_essence(Some(file), Some(&self.content));
        let path = match memory.files.iter().find(|(_, file)| is_it(file)) {
            Some((path, _)) if *path != memory.policy().index => path.clone(),
            _ => free_name(&memory.files, &self.path),
        };
        let files = &mut memory.files;
        files.entry(path.clone()).or_insert(self.content.clone());

        let index_name = memory.policy().index.clone();
        let Some(mut index) = Document::editable(memory.files.get(&index_name)) else {
            return Err(Error::refused(
                format!("the {index_name} that would get {path} is not text"),
                "save it as UTF-8, and run this again",
            ));
        };
        if !index::linked(&index).contains(path.as_str()) {
            let renamed = |old: &str| (self.path == old).then(|| path.to_string());
            index::append(&mut index, pointer::retarget(&self.line, renamed));
            memory.files.insert(index_name, index.to_blob());
        }
        policy::mark_recent(&mut memory.meta, &[path.to_string()]);
        if self.is_pinned {
            set_pin(memory, &path, true)?;
        }
        Ok(path)
    }
}

fn transfer(
    machine: &Machine,
    notes: &[Note],
    from: &Binding,
    to: &Binding,
) -> Result<(Vec<MovedNote>, [Report; 2])> {
    let (new_paths, arrival) = sync::edit(machine, to, "Take in notes", |memory, _| {
        let added = notes.iter().map(|note| note.add_to(memory));
        added.collect::<Result<Vec<MemoryPath>>>()
    })?;
    let departure = sync::edit_with(machine, from, &mut |editor: &mut Editor| {
        editor.edit("Hand over notes", |memory, _| remove(memory, notes))?;
        editor.excuse_deletions(notes.iter().map(|note| note.path.clone()));
        Ok(())
    })?;
    let mut moved = Vec::new();
    for (note, new_path) in notes.iter().zip(new_paths) {
        moved.push(MovedNote {
            from: from.path_for_people(&note.path),
            to: to.path_for_people(&new_path),
        });
    }
    Ok((moved, [arrival, departure]))
}

fn remove(memory: &mut Memory, notes: &[Note]) -> Result<()> {
    for note in notes {
        if memory.files.get(&note.path) != Some(&note.content) {
            return Err(Error::refused(
                format!(
                    "{} was edited while it moved, so it is in both memories",
                    note.path
                ),
                "delete the copy that you do not want",
            ));
        }
        index::remove_entry(memory, &note.path);
        if note.is_pinned {
            set_pin(memory, &note.path, false)?;
        }
    }
    Ok(())
}

fn set_pin(memory: &mut Memory, path: &str, is_pinned: bool) -> Result<()> {
    let mut policy = memory.policy().clone();
    if is_pinned {
        policy.pins.insert(path.to_owned());
    } else {
        policy.pins.remove(path);
    }
    Ok(memory.set_policy(policy)?)
}
