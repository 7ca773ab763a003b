//! Assertions that many tests share.

use super::machine::Machine;
use std::time::{Duration, Instant};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(30);

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} in:\n{text}");
}

/// Waits until `condition` is true, and fails if that takes too long.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < LONGEST_WAIT, "it never came true");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Syncs each machine, then each again, and requires that they end alike and at rest.
#[track_caller]
pub fn converge(machines: &[&Machine]) {
    for _ in 0..2 {
        for machine in machines {
            machine.ok("sync");
        }
    }
    let first = machines[0];
    for machine in machines {
        machine.ok("sync").says("Up to date.");
        // The text is compared first, since a difference in bytes is hard to read.
        assert_eq!(machine.all_text(), first.all_text());
        assert_eq!(machine.files(), first.files());
    }
}
