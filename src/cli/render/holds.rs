//! The files that a sync left out, and what to do about them.

use super::layout::MAX_LISTED;
use crate::check::Fault;
use crate::cli::output;
use crate::sync::{Held, Hold};
use std::mem::discriminant;

/// Prints what was held back on stderr. `label` names the memory, where there are several.
pub fn held(label: &str, held: &[Held]) {
    for line in held_lines(held) {
        output::problem(&format!("{label}{line}"));
    }
}

/// A line for each file, and one hint after each run of files that have the same remedy.
pub fn held_lines(held: &[Held]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in held.chunk_by(have_same_remedy) {
        let first = &group[0];
        let verb = match first.hold {
            Hold::Link => "skipped",
            _ => "held back",
        };
        let mut shown: Vec<&Held> = group.iter().take(MAX_LISTED).collect();
        // One line of a file can have the same secret twice.
        shown.dedup();
        for held in shown {
            lines.push(format!("{verb} {}: {}", held.path, held.reason()));
        }
        if group.len() > MAX_LISTED {
            lines.push(format!("{verb} {} more", group.len() - MAX_LISTED));
        }
        lines.push(format!("hint: {}", first.remedy()));
    }
    lines
}

/// Whether one hint serves both. The cases are those of `Held::remedy`.
fn have_same_remedy(left: &Held, right: &Held) -> bool {
    let is_same_file = left.path == right.path;
    match (&left.hold, &right.hold) {
        (Hold::Faulty { fault, .. }, Hold::Faulty { fault: other, .. }) => {
            is_same_fault(fault, other)
        }
        // These two remedies name the file.
        (Hold::FaultyInArchive { fault }, Hold::FaultyInArchive { fault: other }) => {
            is_same_file && is_same_fault(fault, other)
        }
        (Hold::RemovedByRewrite, Hold::RemovedByRewrite) => is_same_file,
        (Hold::Deleted | Hold::Emptied, Hold::Deleted | Hold::Emptied) => true,
        (
            Hold::OverCapAndNotText | Hold::PrivateLinesNotText,
            Hold::OverCapAndNotText | Hold::PrivateLinesNotText,
        ) => true,
        (hold, other) => discriminant(hold) == discriminant(other),
    }
}

/// A secret is the same fault whether it stands in a file's text or in its name.
fn is_same_fault(left: &Fault, right: &Fault) -> bool {
    match (secret_fingerprint(left), secret_fingerprint(right)) {
        (Some(fingerprint), Some(other)) => fingerprint == other,
        _ => left == right,
    }
}

fn secret_fingerprint(fault: &Fault) -> Option<&str> {
    match fault {
        Fault::SecretInText { fingerprint, .. } | Fault::SecretInName { fingerprint, .. } => {
            Some(fingerprint)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample_holds() -> Vec<Hold> {
        let mut faults = vec![Fault::ConflictMarkers];
        for fingerprint in ["1111", "2222"] {
            faults.push(Fault::SecretInText {
                kind: "a token".into(),
                fingerprint: fingerprint.into(),
            });
            faults.push(Fault::SecretInName {
                kind: "a token".into(),
                fingerprint: fingerprint.into(),
            });
        }
        let mut holds = vec![
            Hold::Deleted,
            Hold::Emptied,
            Hold::RemovedByRewrite,
            Hold::EvictionRefused,
            Hold::NothingToEvict,
            Hold::OverCapAndNotText,
            Hold::OverCapWithHeldLines,
            Hold::PrivateLinesNotText,
            Hold::UnportableName,
            Hold::Link,
        ];
        for (line, fault) in faults.into_iter().enumerate() {
            holds.push(Hold::Faulty {
                line,
                fault: fault.clone(),
            });
            holds.push(Hold::FaultyInArchive { fault });
        }
        for cause in ["no permission", "a bad disk"] {
            holds.push(Hold::Unreadable {
                cause: cause.into(),
            });
            holds.push(Hold::Undelivered {
                cause: cause.into(),
            });
        }
        holds
    }

    #[test]
    fn files_share_a_hint_exactly_when_their_remedies_read_the_same() {
        let mut samples = Vec::new();
        for hold in sample_holds() {
            samples.push(Held::new("a.md", hold.clone()));
            samples.push(Held::new("b.md", hold));
        }
        for left in &samples {
            for right in &samples {
                assert_eq!(
                    have_same_remedy(left, right),
                    left.remedy() == right.remedy(),
                    "{left:?} and {right:?}"
                );
            }
        }
    }
}
