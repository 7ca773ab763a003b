//! A seeded simulation of the real engine, on real files and real stores.
//!
//! `SEEDS=0..5000 cargo test --release --lib nothing_is_lost` makes a long run.

mod agent;
pub mod control;
mod faults;
mod fleet;
mod judge;
mod ledger;
mod member;
mod remote;

use fleet::{Fleet, PlantedBug};
use std::ops::Range;

const USUAL_SEEDS: Range<u64> = 0..12;
/// How far to look for a seed that shows something rare.
const MANY_SEEDS: Range<u64> = 0..400;

/// What went wrong in the run with this seed, and all that happened in it.
fn failure(seed: u64, bug: Option<PlantedBug>) -> Option<String> {
    let mut fleet = Fleet::new(seed, bug);
    let fault = fleet.run().err()?;
    Some(format!("seed {seed}: {fault}\n{}", fleet.story()))
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else {
        return USUAL_SEEDS;
    };
    let (first, end) = range.split_once("..").expect("SEEDS is like 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn nothing_is_lost_revived_or_doubled() {
    let mut failures = Vec::new();
    for seed in seeds() {
        if let Some(failure) = failure(seed, None) {
            eprintln!("{}", failure.lines().next().unwrap());
            failures.push(failure);
        }
    }
    assert!(failures.is_empty(), "{}", failures[0]);
}

#[test]
fn planted_bugs_are_caught() {
    for bug in [
        PlantedBug::BaseMovesEarly,
        PlantedBug::PushNotJournaled,
        PlantedBug::HalfWrittenFileIsTrusted,
        PlantedBug::DeletionsAreNotHeld,
    ] {
        let shows_bug = |seed| failure(seed, Some(bug)).is_some() && failure(seed, None).is_none();
        assert!(MANY_SEEDS.into_iter().any(shows_bug), "{bug:?} was missed");
    }
}
