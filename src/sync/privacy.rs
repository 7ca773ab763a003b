//! Changes what is private. The config, the state and the gate's knowledge change together.

use super::directory::Directory;
use super::locked::{LockedReplica, enter_store};
use super::observed::Observed;
use super::private_list;
use super::rest::Rest;
use crate::config::{Binding, Config, Machine};
use crate::disk::Lock;
use crate::error::Result;
use crate::git::Settings;
use crate::memory::{Blob, Document, Memory, archive, index};
use globset::GlobSet;

/// Adds valid patterns, and returns all that there are then. The gate learns the text of their
/// files at once, since the next change may be a rename.
pub fn make_private(
    machine: &Machine,
    binding: &Binding,
    patterns: &[String],
) -> Result<Vec<String>> {
    change_privacy(machine, binding, |replica, memory| {
        let private = &mut replica.binding.private;
        private.retain(|old| !patterns.contains(old));
        private.extend_from_slice(patterns);
        // Said again, a pattern takes back what was released since.
        replica.state.private.retain(|old| !patterns.contains(old));
        replica.note_private_text(memory)
    })
}

/// Removes patterns, and returns those that are left. Each file that `named` matches may then be
/// sent with whatever text it has now, unless another pattern covers it.
pub fn release(
    machine: &Machine,
    binding: &Binding,
    patterns: &[String],
    named: &GlobSet,
) -> Result<Vec<String>> {
    change_privacy(machine, binding, |replica, memory| {
        replica
            .binding
            .private
            .retain(|old| !patterns.contains(old));
        replica.state.private.retain(|old| !patterns.contains(old));
        let held = &mut replica.state.removed_by_rewrite;
        held.retain(|path| !named.is_match(path));

        let private = replica.private();
        replica.guarded()?.keep_only(&private);
        let knowledge = replica.knowledge()?;
        for content in texts_of(memory, named, &private) {
            replica.guarded()?.release(&content, &knowledge);
        }
        Ok(())
    })
}

/// `change` is given the memory as the directory has it now.
fn change_privacy(
    machine: &Machine,
    binding: &Binding,
    change: impl FnOnce(&mut LockedReplica, &Memory) -> Result<()>,
) -> Result<Vec<String>> {
    let _store_lock = enter_store(machine)?;
    let lock = Lock::exclusive(&machine.lock_path(&binding.key))?;
    let settings = Settings::start_reading(&binding.root)?;
    let mut replica = LockedReplica::open(machine, binding, lock, settings)?;
    let mut observed = Observed::new(&mut replica, Directory::read(binding)?)?;
    let recorded = observed.recorded(&mut replica)?;
    change(&mut replica, &recorded.snapshot.local)?;

    let patterns = replica.binding.private.clone();
    Config::update_binding(machine, &binding.key, |saved| {
        saved.private = patterns.clone();
    })?;
    replica.save()?;
    // The config has those patterns now, and a list that stayed would bring back a removed one.
    for folder in Config::load(machine)?.folders_of(binding) {
        private_list::remove(&folder.dir)?;
    }
    // Any memory may be holding a copy of that text.
    Rest::forget_all(machine)?;
    Ok(patterns)
}

/// The files, index lines and archived entries that `named` matches, and `private` does not.
fn texts_of(memory: &Memory, named: &GlobSet, private: &GlobSet) -> Vec<Blob> {
    let is_released = |path: &str| named.is_match(path) && !private.is_match(path);
    let index_path = &memory.policy().index;
    let mut texts = Vec::new();
    for (path, content) in &memory.files {
        if is_released(path) && path != index_path {
            texts.push(content.clone());
        }
    }
    let index = Document::view(memory.files.get(index_path));
    for (position, block) in index.blocks.iter().enumerate() {
        let owner = block.path().unwrap_or(index_path);
        if is_released(owner) || (is_released(index_path) && !private.is_match(owner)) {
            texts.push(Blob::new(block.text.as_str()));
            for below in index::dependents(&index, position) {
                texts.push(Blob::new(index.blocks[below].text.as_str()));
            }
        }
    }
    for record in archive::records(&memory.meta) {
        if is_released(&record.path) {
            texts.push(Blob::new(record.text()));
            texts.extend(record.files.into_iter().map(|(_, content)| content));
        }
    }
    texts
}
