//! How close a query is to each of some notes, and how close is more than chance.

use super::installed::Installed;
use super::vector::Vector;

/// How close the only note must be, to be clearly about a query.
const CLEAR_FOR_ONE_NOTE: f64 = 0.15;
/// Among more notes some are closer by chance. This is added for each factor of e in their number.
const RISE_WITH_NOTES: f64 = 0.065;
const MOST_THAT_IS_ASKED: f64 = 0.5;
/// Fewer notes than this do not show how close a typical one is.
const MIN_NOTES_FOR_TYPICAL: usize = 5;

/// For each note, 0 if it is as close as an unrelated one, and 1 if it is the query itself.
pub struct Closeness {
    /// `None` for a note that the model cannot read, or has not read yet.
    pub of_notes: Vec<Option<f64>>,
}

impl Closeness {
    /// Below this, a note is about something else.
    pub const FAR: f64 = 0.1;

    /// A note is as close as its closest passage.
    pub(super) fn new(model: &Installed, query: &Vector, notes: &[Vec<Vector>]) -> Closeness {
        let mut of_notes = Vec::new();
        for passages in notes {
            let cosines = passages.iter().map(|passage| passage.cosine(query));
            of_notes.push(cosines.reduce(f32::max).map(|it| model.closeness(it)));
        }
        Closeness { of_notes }
    }

    pub fn closest(&self) -> f64 {
        self.of_notes.iter().flatten().copied().fold(0.0, f64::max)
    }

    /// How close one of these notes must be, to be clearly about the query.
    pub fn clear_level(&self) -> f64 {
        let mut known: Vec<f64> = self.of_notes.iter().flatten().copied().collect();
        let rise = RISE_WITH_NOTES * (known.len().max(1) as f64).ln();
        let mut level = (CLEAR_FOR_ONE_NOTE + rise).min(MOST_THAT_IS_ASKED);
        // An English model puts all German text close together, so a note must also stand out.
        if known.len() >= MIN_NOTES_FOR_TYPICAL {
            known.sort_by(f64::total_cmp);
            let typical = known[known.len() / 2];
            level += (typical - Closeness::FAR).max(0.0);
        }
        level
    }
}
