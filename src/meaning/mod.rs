//! Compares notes by what they mean, with a sentence-embedding model that runs on this machine.
//!
//! The model turns a passage of text into a vector, and passages that mean the same get vectors that
//! are close. A command asks through [`Meaning`], which waits for any vectors that are not cached
//! yet. A hook asks through [`in_time`], which does not. With no model, neither has an answer.

mod cache;
mod closeness;
mod comparing;
mod files;
pub mod in_time;
mod install;
mod installed;
mod model;
mod vector;

// A build without the cargo feature has the same two modules, and they say how to get it.
#[cfg(feature = "meaning")]
mod encoder;
#[cfg(feature = "meaning")]
mod hub;
#[cfg(not(feature = "meaning"))]
mod left_out;
#[cfg(not(feature = "meaning"))]
use left_out::{encoder, hub};

pub use closeness::Closeness;
pub use comparing::{Meaning, MeaningEvent};
pub use install::{DEFAULT_MODEL, Source, install, remove};
pub use model::{ModelTrial, check, try_out};

use crate::error::{Error, Result};

const IS_BUILT_IN: bool = cfg!(feature = "meaning");

fn require_built_in() -> Result<()> {
    if IS_BUILT_IN {
        return Ok(());
    }
    Err(not_built_in())
}

fn not_built_in() -> Error {
    Error::model(
        "this git-mem was built without search by meaning",
        "use a release, or run `cargo install --locked --path . --features meaning` in its source",
    )
}
