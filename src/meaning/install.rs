//! Installs a model from the hub or from a folder, and removes it. A machine has at most one.

use super::encoder::Encoder;
use super::files::{self, CONFIG, MODULES, OpenFile, POOLING, TOKENIZER, WEIGHTS, unsupported};
use super::installed::{Installed, fingerprint_of, stamps_of};
use super::{hub, require_built_in};
use crate::config::Machine;
use crate::disk::{self, Lock, spelled};
use crate::error::{At, Error, Result};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

/// `docs/performance.md` compares it with others.
pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L12-v2";
/// Whose model it is, if its name does not say.
const USUAL_OWNER: &str = "sentence-transformers";
const MAX_FILE_GB: u64 = 2;
const MAX_FILE_BYTES: u64 = MAX_FILE_GB << 30;

/// These have nothing to do with one another, so they show how close the model puts any two notes.
const UNRELATED_SENTENCES: [&str; 12] = [
    "Run the linter before you open a pull request.",
    "The cache is cleared every night.",
    "Error messages should say what to do next.",
    "Customers are billed at the end of the month.",
    "The mobile app stores photos on the device.",
    "She prefers tabs to spaces.",
    "Ask the security team before opening a port.",
    "The compiler needs two gigabytes of memory.",
    "Meeting notes are kept in the wiki.",
    "Sensor readings arrive once a second.",
    "The login page was redesigned last spring.",
    "Translations come from an outside agency.",
];
/// A model that gives them a higher cosine than this tells nothing apart.
const MAX_CHANCE: f32 = 0.95;

/// Where a model comes from.
pub enum Source {
    /// `endpoint` is the hub's address, and `name` is `OWNER/NAME`.
    Hub {
        endpoint: String,
        name: String,
    },
    Folder(PathBuf),
}

/// Is given each file by its name as it is opened, and may wrap it to show the progress.
pub type Watch<'a> = &'a dyn Fn(&str, Option<u64>, Box<dyn Read>) -> Box<dyn Read>;

impl Source {
    /// The folder that `given` names, or else the hub's model.
    pub fn named(given: &Path, endpoint: &str) -> Result<Source> {
        if given.is_dir() {
            return Ok(Source::Folder(disk::real_path(given)));
        }
        let mut name = given.to_string_lossy().into_owned();
        if !name.contains('/') {
            name = format!("{USUAL_OWNER}/{name}");
        }
        if name.split('/').count() != 2 || !name.split('/').all(is_part_of_name) {
            return Err(Error::usage(
                format!("{} is not a folder, or a model's name", given.display()),
                format!("give the folder that has {WEIGHTS}, or a name such as {DEFAULT_MODEL}"),
            ));
        }
        Ok(Source::on_hub(&name, endpoint))
    }

    pub fn on_hub(name: &str, endpoint: &str) -> Source {
        Source::Hub {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Source::Hub { name, .. } => name.clone(),
            Source::Folder(folder) => spelled(folder),
        }
    }

    /// `None` if the model has no such file.
    fn open(&self, file: &str) -> Result<Option<OpenFile>> {
        let path = match self {
            Source::Hub { endpoint, name } => {
                return hub::open(&format!("{endpoint}/{name}/resolve/main/{file}"));
            }
            Source::Folder(folder) => folder.join(file),
        };
        match File::open(&path) {
            Ok(content) => Ok(Some(OpenFile {
                size: Some(content.metadata().at(&path)?.len()),
                content: Box::new(content),
            })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).at(&path),
        }
    }
}

fn is_part_of_name(part: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    part.starts_with(|first: char| first.is_ascii_alphanumeric()) && part.chars().all(is_allowed)
}

/// Copies a model into the data folder. The one that is there stays until the new one has worked.
pub fn install(machine: &Machine, source: &Source, watch: Watch) -> Result<()> {
    require_built_in()?;
    disk::create_private_dir(&machine.data_dir)?;
    let _lock = Lock::exclusive(&machine.lock_path("model"))?;
    let draft = draft_path(machine);
    disk::remove_dir_if_present(&draft)?;
    if let Err(error) = prepare(source, &draft, watch) {
        disk::remove_dir_if_present(&draft)?;
        return Err(error);
    }
    disk::remove_dir_if_present(&machine.vectors_path())?;
    disk::remove_dir_if_present(&machine.model_path())?;
    fs::rename(&draft, machine.model_path()).at(&draft)
}

/// Removes the model and its vectors. Returns false if there was no model.
pub fn remove(machine: &Machine) -> Result<bool> {
    if !machine.data_dir.exists() {
        return Ok(false);
    }
    let _lock = Lock::exclusive(&machine.lock_path("model"))?;
    let had_model = machine.model_path().exists();
    disk::remove_dir_if_present(&machine.model_path())?;
    disk::remove_dir_if_present(&machine.vectors_path())?;
    disk::remove_dir_if_present(&draft_path(machine))?;
    Ok(had_model)
}

/// It has one name, so that the next install or removal clears what an interrupted one left.
fn draft_path(machine: &Machine) -> PathBuf {
    machine.model_path().with_extension("new")
}

fn prepare(source: &Source, draft: &Path, watch: Watch) -> Result<()> {
    if !copy(source, CONFIG, draft, watch)? {
        return Err(Error::model(
            format!("{} is not a model: it has no {CONFIG}", source.name()),
            "check its name; `git mem model install` gets the usual one",
        ));
    }
    copy(source, MODULES, draft, watch)?;
    copy(source, POOLING, draft, watch)?;
    files::require_supported(draft)?;
    for name in [TOKENIZER, WEIGHTS] {
        if !copy(source, name, draft, watch)? {
            return Err(files::lacks(name));
        }
    }

    let (width, chance) = calibrate(&Encoder::load(draft)?)?;
    let stamps = stamps_of(draft)?;
    let installed = Installed {
        name: source.name(),
        fingerprint: fingerprint_of(draft, &stamps)?,
        width,
        chance,
        stamps,
    };
    installed.save(draft)
}

/// Returns false if the model has no such file.
fn copy(source: &Source, name: &str, draft: &Path, watch: Watch) -> Result<bool> {
    let Some(OpenFile { content, size }) = source.open(name)? else {
        return Ok(false);
    };
    if size.is_some_and(|size| size > MAX_FILE_BYTES) {
        return Err(unsupported(format!("{name} is over {MAX_FILE_GB} GB")));
    }
    let path = draft.join(name);
    fs::create_dir_all(path.parent().expect("it is in the draft")).at(draft)?;
    let mut file = File::create(&path).at(&path)?;
    let mut content = watch(name, size, content).take(MAX_FILE_BYTES);
    if let Err(error) = io::copy(&mut content, &mut file) {
        return Err(Error::model(
            format!("could not get all of {name}: {error}"),
            "nothing was changed; run the command again",
        ));
    }
    disk::flush(&path)?;
    Ok(true)
}

/// The width of the model's vectors, and their mean cosine by chance.
fn calibrate(encoder: &Encoder) -> Result<(usize, f32)> {
    let mut vectors = Vec::new();
    for sentence in UNRELATED_SENTENCES {
        vectors.extend(encoder.embed(sentence, 1)?);
    }
    let mut cosines = Vec::new();
    for (position, one) in vectors.iter().enumerate() {
        cosines.extend(vectors[..position].iter().map(|other| one.cosine(other)));
    }
    let chance = cosines.iter().sum::<f32>() / cosines.len() as f32;
    if cosines.is_empty() || chance > MAX_CHANCE {
        return Err(unsupported("it cannot tell English sentences apart"));
    }
    Ok((vectors[0].numbers().len(), chance))
}
