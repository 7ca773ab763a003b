//! Reads a memory directory. Nothing that cannot be read is taken for deleted.

use super::holds::{Held, Hold};
use crate::config::Binding;
use crate::error::{At, Error, Result};
use crate::memory::path::{is_safe, is_within};
use crate::memory::tree::{MAX_FILE_BYTES, MAX_FILES};
use crate::memory::{Blob, Id, MemoryPath, Tree};
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Below this many files, a thread costs more than it saves.
const FILES_PER_THREAD: usize = 400;
/// A file that looks cut short and was written this recently may be half-written.
const WRITE_TIME: Duration = Duration::from_millis(400);
const MAX_DEPTH: usize = 30;

#[derive(Default)]
pub struct Listing {
    pub files: Tree,
    /// Files and folders that were not read, and so may not be written.
    pub skipped: Vec<Held>,
    /// A hash of the names, sizes and times, taken before the content was read.
    pub times: u64,
}

/// Each file's path in the tree, and on the disk.
type Paths = Vec<(String, PathBuf)>;

/// The files of a binding, in order, and what was passed over.
fn walk(binding: &Binding) -> Result<(Paths, Vec<Held>)> {
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    let relative = |path: &Path| {
        let inside = path
            .strip_prefix(&binding.dir)
            .unwrap_or(path)
            .to_string_lossy();
        if cfg!(windows) {
            inside.replace('\\', "/")
        } else {
            inside.into_owned()
        }
    };
    let mut entries = walkdir::WalkDir::new(&binding.dir).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|error| error.kind() == io::ErrorKind::NotFound) =>
            {
                continue;
            }
            Err(error) => {
                let path = error.path().map(relative).unwrap_or_default();
                let cause = error
                    .into_io_error()
                    .unwrap_or_else(|| io::Error::other("a loop of links"));
                if path.is_empty() {
                    return Err(cause).at(&binding.dir);
                }
                skipped.push(unreadable(&path, &cause));
                continue;
            }
        };
        let (path, kind) = (relative(entry.path()), entry.file_type());
        let is_wanted = if kind.is_file() {
            binding.covers(&path)
        } else {
            binding.reaches_into(&path)
        };
        let is_portable =
            is_safe(&path) && entry.file_name().to_str().is_some() && entry.depth() < MAX_DEPTH;
        if kind.is_dir() && !(is_wanted && is_portable) {
            entries.skip_current_dir();
        }
        if !is_wanted {
            continue;
        }
        if !is_portable {
            skipped.push(Held::new(
                Hold::Unreadable,
                &path,
                "its name cannot be used on every system",
                "rename it",
            ));
        } else if files.len() == MAX_FILES {
            return Err(Error::TooManyFiles(entry.path().display().to_string()));
        } else if kind.is_file() {
            files.push((path, entry.into_path()));
        } else if !kind.is_dir() {
            skipped.push(Held::new(
                Hold::Link,
                &path,
                "a link or a special file, which is never followed",
                "put a real file there to sync it",
            ));
        }
    }
    files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok((files, skipped))
}

fn unreadable(path: &str, cause: &io::Error) -> Held {
    Held::new(
        Hold::Unreadable,
        path,
        format!("cannot be read: {cause}"),
        "it counts as unchanged until it can be",
    )
}

pub fn read_file(path: &Path) -> io::Result<(Metadata, Id, Vec<u8>)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MB",
            MAX_FILE_BYTES >> 20
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok((metadata, Id::of_content(&bytes), bytes))
}

/// The binding's rules go into both hashes, since they change what there is to do.
fn hasher(binding: &Binding) -> DefaultHasher {
    let mut hasher = DefaultHasher::new();
    (
        env!("CARGO_PKG_VERSION"),
        &binding.private,
        &binding.only,
        &binding.remote,
        &binding.branch,
    )
        .hash(&mut hasher);
    hasher
}

fn hash_times(hasher: &mut DefaultHasher, path: &str, metadata: &Metadata) {
    (path, metadata.len(), metadata.modified().ok()).hash(hasher);
}

/// As `Listing::times`, without reading any file.
pub fn times(binding: &Binding) -> Result<u64> {
    let mut hasher = hasher(binding);
    for (path, full) in walk(binding)?.0 {
        hash_times(&mut hasher, &path, &full.metadata().at(&full)?);
    }
    Ok(hasher.finish())
}

impl Listing {
    pub fn read(binding: &Binding) -> Result<Listing> {
        let (paths, mut skipped) = walk(binding)?;
        let read_all = |paths: &[(String, PathBuf)]| {
            paths
                .iter()
                .map(|(_, full)| read_file(full))
                .collect::<Vec<_>>()
        };
        let contents = if paths.len() <= FILES_PER_THREAD {
            read_all(&paths)
        } else {
            let threads = std::thread::available_parallelism()
                .map_or(1, usize::from)
                .min(8);
            std::thread::scope(|scope| {
                let workers: Vec<_> = paths
                    .chunks(paths.len().div_ceil(threads))
                    .map(|chunk| scope.spawn(move || read_all(chunk)))
                    .collect();
                workers
                    .into_iter()
                    .flat_map(|worker| {
                        worker
                            .join()
                            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    })
                    .collect()
            })
        };
        let (mut files, mut times) = (Vec::new(), hasher(binding));
        for ((path, _), content) in paths.into_iter().zip(contents) {
            match content {
                Ok((metadata, id, bytes)) => {
                    hash_times(&mut times, &path, &metadata);
                    files.push((MemoryPath::sanitised(&path), Blob::hashed(id, bytes)));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => skipped.push(unreadable(&path, &error)),
            }
        }
        Ok(Listing {
            files: files.into_iter().collect(),
            skipped,
            times: times.finish(),
        })
    }

    /// Reads again while a file that `known` has looks half-written, or is missing as in mid-rename.
    pub fn steady(mut self, binding: &Binding, known: &Tree) -> Result<Listing> {
        for attempt in 0..20 {
            let is_in_flux = |path: &MemoryPath| match (known.get(path), self.files.get(path)) {
                (Some(old), Some(new)) => may_be_half_written(&binding.dir.join(path), old, new),
                (old, _) => old.is_some() && attempt == 0 && !self.is_skipped(path),
            };
            if !crate::memory::tree::changed(known, &self.files)
                .into_iter()
                .any(is_in_flux)
            {
                break;
            }
            super::pause(Duration::from_millis(if attempt == 0 { 10 } else { 100 }));
            self = Listing::read(binding)?;
        }
        Ok(self)
    }

    pub fn is_skipped(&self, path: &str) -> bool {
        self.skipped
            .iter()
            .any(|skipped| is_within(path, &skipped.path))
    }

    pub fn content_hash(&self, binding: &Binding) -> u64 {
        let mut hasher = hasher(binding);
        self.files
            .iter()
            .for_each(|(path, blob)| (path, blob.id()).hash(&mut hasher));
        self.skipped
            .iter()
            .for_each(|skipped| skipped.path.hash(&mut hasher));
        hasher.finish()
    }
}

/// A writer that truncates first leaves a prefix, of the old text or of a new one that ends in mid-line.
pub fn may_be_half_written(file: &Path, old: &Blob, new: &Blob) -> bool {
    let (before, now) = (old.bytes(), new.bytes());
    let is_cut = now.len() < before.len()
        && (before.starts_with(now) || (before.ends_with(b"\n") && !now.ends_with(b"\n")));
    let age = |written: SystemTime| written.elapsed().unwrap_or_else(|ahead| ahead.duration());
    is_cut
        && !cfg!(test)
        && file
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|written| age(written) < WRITE_TIME)
}
