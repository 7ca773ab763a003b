//! Lets a command use the model, and shows the person how that goes.

use super::{Context, output};
use crate::meaning::{Meaning, MeaningEvent};

/// Fewer notes than this are read too quickly to need a progress bar.
const MIN_NOTES_FOR_BAR: usize = 10;

impl Context {
    /// It has no answers if no model is installed.
    pub fn meaning(&self) -> Meaning {
        let bar = self.progress_bar("Reading notes for their meaning {bar:30} {pos}/{len}");
        Meaning::open(&self.machine, move |event| match event {
            MeaningEvent::Read { total, .. } if total < MIN_NOTES_FOR_BAR => {}
            MeaningEvent::Read { done, total } if done == total => bar.finish_and_clear(),
            MeaningEvent::Read { done, total } => {
                if bar.is_finished() {
                    bar.reset();
                }
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            }
            MeaningEvent::Failed(error) => {
                bar.finish_and_clear();
                output::problem(&format!("warning: going by words alone, since {error}"));
                if let Some(hint) = error.hint() {
                    output::problem(&format!("hint: {hint}"));
                }
            }
        })
    }
}
