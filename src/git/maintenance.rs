//! The git commands that pack, check and prune the store.

use super::settings::pass_on;
use super::{flush, in_store};
use crate::error::{Error, Result};
use std::path::Path;

const REPACK: [&str; 5] = ["repack", "-d", "-q", "-n", "--no-write-bitmap-index"];

/// Joins small packs and loose objects. It drops nothing, reachable or not.
pub fn join_packs(store: &Path) -> Result<()> {
    repack(store, &["--geometric=2"])
}

/// Drops every object that no ref reaches.
pub fn drop_unreachable(store: &Path) -> Result<()> {
    // Without `-f`, a kept object could stay as a delta against one that is to go.
    repack(store, &["-a", "-f"])?;
    super::run(in_store(store).args(["prune", "--expire=now"]))?;
    Ok(())
}

/// Fails if any object or ref cannot be read.
pub fn verify(store: &Path) -> Result<()> {
    super::run(in_store(store).args(["fsck", "--no-dangling", "--no-progress"]))?;
    Ok(())
}

fn repack(store: &Path, options: &[&str]) -> Result<()> {
    let mut command = in_store(store);
    command.args(REPACK).args(options);
    match super::run(&mut command) {
        Err(Error::Command { words, .. }) if flush::is_unsupported(&words) => {
            pass_on(&mut command, &[flush::turned_off()]);
            super::run(&mut command)?
        }
        packed => packed?,
    };
    Ok(())
}
