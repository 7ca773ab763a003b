//! Keeps the store healthy: stale locks, packing, and dropping what was purged.

use crate::disk::Lock;
use crate::error::{At, Result};
use crate::git;
use std::path::Path;

/// One folder in 256 is counted, as git does.
const MOST_LOOSE_IN_SAMPLE: usize = 4;
const MOST_PACKS: usize = 24;

/// Removes what a killed git left under `folder`. The lock proves that no living one uses it.
pub fn remove_stale_locks(folder: &Path, depth: usize, _proof: &Lock) {
    let files = walkdir::WalkDir::new(folder)
        .max_depth(depth)
        .into_iter()
        .flatten();
    for file in files.filter(|file| file.path().extension().is_some_and(|end| end == "lock")) {
        let _ = std::fs::remove_file(file.path());
    }
}

pub fn needs_packing(store: &Path) -> bool {
    let count = |folder: &str| {
        std::fs::read_dir(store.join("objects").join(folder)).map_or(0, Iterator::count)
    };
    count("17") > MOST_LOOSE_IN_SAMPLE || count("pack") > MOST_PACKS * 3
}

fn run(store: &Path, arguments: &[&str]) -> Result<()> {
    git::run(git::in_store(store).args(arguments)).map(drop)
}

/// Safe beside a running sync, since it drops no object.
pub fn pack(store: &Path) -> Result<()> {
    run(
        store,
        &[
            "repack",
            "-d",
            "-q",
            "-n",
            "--geometric=2",
            "--no-write-bitmap-index",
        ],
    )
}

/// Drops every object that no ref reaches.
pub fn drop_unreachable(store: &Path, _whole_store: &Lock) -> Result<()> {
    crate::disk::remove_dir_if_present(&store.join("logs"))?;
    run(
        store,
        &[
            "repack",
            "-a",
            "-d",
            "-f",
            "-q",
            "-n",
            "--no-write-bitmap-index",
        ],
    )?;
    run(store, &["prune", "--expire=now"])
}

pub fn is_sound(store: &Path) -> bool {
    run(store, &["fsck", "--no-dangling", "--no-progress"]).is_ok()
}

/// The damaged stores that were set aside earlier.
pub fn set_aside_stores(store: &Path) -> Vec<std::path::PathBuf> {
    let beside = store
        .parent()
        .into_iter()
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten();
    beside
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("damaged-"))
        .map(|entry| entry.path())
        .collect()
}

pub fn set_aside(store: &Path, time: jiff::Timestamp) -> Result<std::path::PathBuf> {
    let aside = store.with_file_name(format!("damaged-{}.git", time.as_millisecond()));
    std::fs::rename(store, &aside).at(store).map(|()| aside)
}
