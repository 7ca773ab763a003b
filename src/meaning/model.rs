//! The installed model, loaded and ready to read queries and notes.

use super::encoder::Encoder;
use super::installed::Installed;
use super::vector::Vector;
use crate::config::Machine;
use crate::error::Result;
use crate::memory::{Blob, Frontmatter};
use crate::profile::AGENT;
use std::path::Path;
use std::time::{Duration, Instant};

/// This many passages are about 600 words. The rest of a longer note is found by its words only.
const MOST_PASSAGES_OF_NOTE: usize = 8;

pub struct Model(Encoder);

impl Model {
    pub fn load(folder: &Path, installed: &Installed) -> Result<Model> {
        require_usable(folder, installed)?;
        tracing::debug!(name = installed.name, "loading the model");
        Encoder::load(folder).map(Model)
    }

    /// Only the first passage counts. `None` if the model cannot read it.
    pub fn read_query(&self, text: &str) -> Result<Option<Vector>> {
        Ok(self.0.embed(text, 1)?.pop())
    }

    /// A vector for each passage that the model can read.
    pub fn read_note(&self, note: &Blob) -> Result<Vec<Vector>> {
        self.0.embed(&prose_of(note), MOST_PASSAGES_OF_NOTE)
    }
}

/// Finds, without loading it, that the installed model cannot be used. Having none is no error.
pub fn check(machine: &Machine) -> Result<()> {
    match Installed::find(machine)? {
        Some(installed) => require_usable(&machine.model_path(), &installed),
        None => Ok(()),
    }
}

fn require_usable(folder: &Path, installed: &Installed) -> Result<()> {
    super::require_built_in()?;
    installed.require_unchanged(folder)
}

/// A note's name, description and body. Its other keys would make all notes look alike.
fn prose_of(note: &Blob) -> String {
    let text = note.lossy();
    let (front, body) = Frontmatter::split(&text);
    let mut parts = Vec::new();
    parts.extend(front.get(AGENT.name_key));
    parts.extend(front.get("description"));
    parts.push(body.trim().to_owned());
    parts.join(". ")
}

/// A model that has just been seen to work.
pub struct ModelTrial {
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// How long it took to load it and to read one sentence.
    pub time: Duration,
}

/// `None` if no model is installed.
pub fn try_out(machine: &Machine) -> Result<Option<ModelTrial>> {
    let Some(installed) = Installed::find(machine)? else {
        return Ok(None);
    };
    let started = Instant::now();
    let model = Model::load(&machine.model_path(), &installed)?;
    model.read_query("Which command runs the tests of this project?")?;
    Ok(Some(ModelTrial {
        size: installed.size(),
        name: installed.name,
        time: started.elapsed(),
    }))
}
