//! Compares a prompt with notes for a hook, which must not keep the person waiting.

use super::cache::Cache;
use super::closeness::Closeness;
use super::installed::Installed;
use super::model::Model;
use super::vector::Vector;
use crate::config::Machine;
use crate::error::Result;
use crate::memory::Blob;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use tracing::{debug, warn};

/// After this long the hook goes on by words.
pub const BUDGET: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct QuickAnswer {
    pub closeness: Option<Closeness>,
    /// Some notes are not in the cache, and were left out.
    pub has_unread_notes: bool,
}

/// It uses only the vectors that are cached, and loads no model if there are none.
pub fn closeness(
    machine: &Machine,
    prompt: &str,
    notes: &[&Blob],
    budget: Duration,
) -> QuickAnswer {
    let started = Instant::now();
    let mut answer = QuickAnswer::default();
    if notes.is_empty() || !super::IS_BUILT_IN {
        return answer;
    }
    let Some(installed) = or_logged(Installed::find(machine)) else {
        return answer;
    };
    let cache = Cache::of(machine, &installed);
    let mut vectors = Vec::new();
    for note in notes {
        if let Some(cached) = cache.load(note.id()) {
            vectors.push(cached);
        } else {
            vectors.push(Vec::new());
            answer.has_unread_notes = true;
        }
    }
    if vectors.iter().all(Vec::is_empty) {
        return answer;
    }
    let time_left = budget.saturating_sub(started.elapsed());
    if let Some(prompt) = read_within(time_left, machine, &installed, prompt) {
        answer.closeness = Some(Closeness::new(&installed, &prompt, &vectors));
    }
    answer
}

/// A thread that is late is left to end with the process.
fn read_within(
    time: Duration,
    machine: &Machine,
    installed: &Installed,
    prompt: &str,
) -> Option<Vector> {
    let folder = machine.model_path();
    let installed = installed.clone();
    let prompt = prompt.to_owned();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || match Model::load(&folder, &installed) {
        Ok(model) => sender.send(model.read_query(&prompt)).is_ok(),
        Err(error) => sender.send(Err(error)).is_ok(),
    });
    let Ok(read) = receiver.recv_timeout(time) else {
        debug!("going on by words, since the model took too long");
        return None;
    };
    or_logged(read)
}

fn or_logged<T>(result: Result<Option<T>>) -> Option<T> {
    result.unwrap_or_else(|error| {
        warn!("going on by words: {error}");
        None
    })
}
