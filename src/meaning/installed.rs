//! The record of the model that is installed, which lies beside its files.

use super::files::{self, damaged};
use crate::config::Machine;
use crate::error::{At, Error, Result, quoted};
use crate::state_file;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::SystemTime;

const RECORD: &str = "git-mem.json";
const FINGERPRINT_BYTES: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Installed {
    /// Its name on the hub, or the folder that it came from.
    pub name: String,
    /// A hash of its files.
    pub fingerprint: String,
    /// How many numbers each vector has.
    pub width: usize,
    /// The cosine of two sentences that have nothing to do with each other. Models differ widely.
    pub chance: f32,
    /// While the files still have these sizes and times, they are not hashed again.
    pub stamps: Vec<FileStamp>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileStamp {
    name: String,
    size: u64,
    modified: SystemTime,
}

impl Installed {
    /// `None` if no model is installed.
    pub fn find(machine: &Machine) -> Result<Option<Installed>> {
        let folder = machine.model_path();
        if !folder.exists() {
            return Ok(None);
        }
        match files::read_json(&folder, RECORD)? {
            None => Err(damaged(format!("{RECORD} is missing"))),
            record => Ok(record),
        }
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        state_file::save(&folder.join(RECORD), self)
    }

    /// Wrong numbers among the weights give no error, only wrong results.
    pub fn require_unchanged(&self, folder: &Path) -> Result<()> {
        for FileStamp { name, .. } in &self.stamps {
            if !folder.join(name).exists() {
                return Err(self.damaged(&format!("{name} is missing")));
            }
        }
        let stamps = stamps_of(folder)?;
        if stamps == self.stamps {
            return Ok(());
        }
        if fingerprint_of(folder, &stamps)? != self.fingerprint {
            return Err(self.damaged("its files have changed since it was installed"));
        }
        // Only the times differ, as after a restore from a backup.
        let restamped = Installed {
            stamps,
            ..self.clone()
        };
        if let Err(error) = restamped.save(folder) {
            tracing::debug!(%error, "the model will be hashed again next time");
        }
        Ok(())
    }

    /// Its hint names this model, since a bare `model install` would get the usual one.
    fn damaged(&self, reason: &str) -> Error {
        let name = quoted(&self.name);
        Error::model(
            damaged(reason).to_string(),
            format!("run `git mem model install {name}` again, or `git mem model remove`"),
        )
    }

    /// Puts a cosine on a scale that is the same for all models: 0 is chance, and 1 the same text.
    pub fn closeness(&self, cosine: f32) -> f64 {
        f64::from((cosine - self.chance) / (1.0 - self.chance))
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.stamps.iter().map(|stamp| stamp.size).sum()
    }
}

pub fn stamps_of(folder: &Path) -> Result<Vec<FileStamp>> {
    let mut stamps = Vec::new();
    for name in files::ALL {
        let path = folder.join(name);
        if path.exists() {
            let metadata = path.metadata().at(&path)?;
            stamps.push(FileStamp {
                name: name.to_owned(),
                size: metadata.len(),
                modified: metadata.modified().at(&path)?,
            });
        }
    }
    Ok(stamps)
}

/// A hash of the files that `stamps` name.
pub fn fingerprint_of(folder: &Path, stamps: &[FileStamp]) -> Result<String> {
    let mut hash = Sha256::new();
    for FileStamp { name, .. } in stamps {
        let path = folder.join(name);
        let mut file = BufReader::new(File::open(&path).at(&path)?);
        while let part @ [_, ..] = file.fill_buf().at(&path)? {
            hash.update(part);
            let length = part.len();
            file.consume(length);
        }
    }
    Ok(hex::encode(&hash.finalize()[..FINGERPRINT_BYTES]))
}
