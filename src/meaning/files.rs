//! The files of a model, as sentence-transformers saves them, and which such models we can run.

use crate::disk;
use crate::error::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::io::Read;
use std::path::Path;

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
/// The steps from a text to its vector. A model need not have this file.
pub const MODULES: &str = "modules.json";
/// How the vectors of a passage's tokens become one. A model need not have this file.
pub const POOLING: &str = "1_Pooling/config.json";
pub const ALL: [&str; 5] = [CONFIG, MODULES, POOLING, TOKENIZER, WEIGHTS];

const SUPPORTED_TYPE: &str = "bert";
const SUPPORTED_MODULES: [&str; 3] = ["Transformer", "Pooling", "Normalize"];

/// One of the files, on the disk or on the hub.
pub struct OpenFile {
    pub content: Box<dyn Read>,
    pub size: Option<u64>,
}

pub enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Deserialize)]
struct ConfigFile {
    model_type: String,
}

#[derive(Deserialize)]
struct Module {
    /// Such as `sentence_transformers.models.Pooling`.
    #[serde(rename = "type")]
    class: String,
}

/// Older versions of sentence-transformers write a flag for each mode, and newer ones its name.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PoolingFile {
    pooling_mode: String,
    pooling_mode_mean_tokens: bool,
    pooling_mode_cls_token: bool,
}

/// Refuses a model that we cannot run. It reads only the small files, so that the large ones need
/// not be fetched first.
pub fn require_supported(folder: &Path) -> Result<()> {
    let config: ConfigFile = read_json(folder, CONFIG)?.ok_or_else(|| lacks(CONFIG))?;
    if config.model_type != SUPPORTED_TYPE {
        return Err(unsupported(format!("its type is {}", config.model_type)));
    }
    let modules: Option<Vec<Module>> = read_json(folder, MODULES)?;
    for Module { class } in modules.into_iter().flatten() {
        if !SUPPORTED_MODULES.iter().any(|name| class.ends_with(name)) {
            return Err(unsupported(format!("it has a step of the kind {class}")));
        }
    }
    pooling(folder)?;
    Ok(())
}

pub fn pooling(folder: &Path) -> Result<Pooling> {
    let Some(file) = read_json::<PoolingFile>(folder, POOLING)? else {
        return Ok(Pooling::Mean);
    };
    if file.pooling_mode_mean_tokens || file.pooling_mode == "mean" {
        Ok(Pooling::Mean)
    } else if file.pooling_mode_cls_token || file.pooling_mode == "cls" {
        Ok(Pooling::FirstToken)
    } else {
        Err(unsupported(
            "it pools neither by the mean nor by the first token",
        ))
    }
}

/// `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Option<T>> {
    let Some(text) = disk::read_text(&folder.join(name))? else {
        return Ok(None);
    };
    serde_json::from_str(&text).map_err(|error| damaged(format!("{name}: {error}")))
}

pub fn lacks(name: &str) -> Error {
    unsupported(format!("it has no {name}"))
}

pub fn unsupported(reason: impl std::fmt::Display) -> Error {
    Error::model(
        format!("the model is not supported: {reason}"),
        format!(
            "use a sentence-transformers model of the type {SUPPORTED_TYPE}, with {CONFIG}, {TOKENIZER} and \
             {WEIGHTS}; `git mem model install` gets the usual one"
        ),
    )
}

pub fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::model(
        format!("the model is damaged: {reason}"),
        "get a sound one with `git mem model install`, or do without: `git mem model remove`",
    )
}
