//! File operations that hold through a crash, and locks that die with their process.

use crate::error::{At, Error, Result};
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

/// Beyond this many files, one flush of their file system is quicker than one flush each.
#[cfg(target_os = "linux")]
const MANY_FILES: usize = 64;

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Why a file could not be read or written, for a person.
pub fn describe(error: &io::Error) -> String {
    // The codes of Windows, where a program can keep others from a file that it has open.
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    match error.raw_os_error() {
        Some(SHARING_VIOLATION | LOCK_VIOLATION) if cfg!(windows) => {
            "another program has it open".to_owned()
        }
        Some(ACCESS_DENIED) if cfg!(windows) => {
            "another program has it open, or it is protected".to_owned()
        }
        _ => error.to_string(),
    }
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if is_absent(&error) => Ok(None),
        read => read.map(Some).at(path),
    }
}

/// A file as text, without its byte order mark. `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_if_present(path)? else {
        return Ok(None);
    };
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Some(text.into_owned()))
}

/// What a folder holds, in no particular order. One that does not exist holds nothing.
pub fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.at(folder)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry.at(folder)?.path());
    }
    Ok(paths)
}

/// The last part of a path, as text.
pub fn file_name(path: &Path) -> Cow<'_, str> {
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy()
}

/// A path as text, with one kind of slash. Those from git and from a memory have `/` on Windows too.
pub fn spelled(path: &Path) -> String {
    path.to_string_lossy().replace('/', MAIN_SEPARATOR_STR)
}

/// Makes a folder that only its owner can enter, since memory and credentials are kept there.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// Lets only its owner read a file, which is made empty if there is none.
pub fn make_private(path: &Path) -> Result<()> {
    let _file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .at(path)?;
    #[cfg(unix)]
    _file
        .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .at(path)?;
    Ok(())
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_absent(&error) => Ok(()),
        removed => removed.at(path),
    }
}

pub fn remove_dir_if_present(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// Removes a file, and then each folder above it that this leaves empty, up to `top`, which stays.
pub fn remove_with_empty_folders(file: &Path, top: &Path) -> Result<()> {
    remove_if_present(file)?;
    for folder in file.ancestors().skip(1) {
        // Only an empty folder can be removed.
        if folder == top || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// Replaces a file in one step, through any symlink, and keeps its permissions.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let path = real_path(path);
    swap_in(&path, content.as_ref())?;
    flush(path.parent().expect("a file was written there"))
}

/// As [`replace`], with one flush instead of two. After a power failure the file is whole, but it
/// may be the old one.
pub fn swap_in(path: &Path, content: &[u8]) -> Result<()> {
    write_and_rename(path, content).at(path)
}

/// As [`replace`], for text that was edited after [`read_text`]. That drops what it cannot decode,
/// so such a file is left alone.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    if let Some(old) = read_if_present(path)?
        && let (_, _, true) = encoding_rs::UTF_8.decode(&old)
    {
        return Err(Error::BadFile {
            path: path.to_owned(),
            reason: "it is not UTF-8".to_owned(),
        });
    }
    replace(path, text)
}

/// Makes a new file in one step. Returns false, and changes nothing, if the name is taken.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let draft = write_draft(path, content).at(path)?;
    match draft.persist_noclobber(path) {
        Ok(_) => flush(path.parent().expect("a file was written there"))?,
        Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        Err(failed) => return Err(failed.error).at(path),
    }
    Ok(true)
}

fn write_and_rename(path: &Path, content: &[u8]) -> io::Result<()> {
    write_draft(path, content)?.persist(path)?;
    Ok(())
}

/// A flushed file beside `path`, which is to take its place.
fn write_draft(path: &Path, content: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(content)?;
    flush_open(draft.as_file())?;
    Ok(draft)
}

/// Waits until a file's content, or the names in a folder, are on the disk.
/// One that is gone needs nothing: git has moved it into a pack, or the user has deleted it.
pub fn flush(path: &Path) -> Result<()> {
    // Windows flushes only what is open for writing, which a folder or a git object cannot be.
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(path) {
        Ok(file) => flush_open(&file).at(path),
        Err(error) if is_absent(&error) => Ok(()),
        Err(error) => Err(error).at(path),
    }
}

/// As [`flush`], for files that are all on one file system.
pub fn flush_all(files: &[&Path]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if files.len() > MANY_FILES {
        let file = File::open(files[0]).at(files[0])?;
        return match rustix::fs::syncfs(file).map_err(io::Error::from) {
            Err(error) if means_no_flush(&error) => Ok(()),
            flushed => flushed.at(files[0]),
        };
    }
    for file in files {
        flush(file)?;
    }
    Ok(())
}

/// Some network and FUSE file systems have no flush. Nothing more can be done there, so that is
/// no failure.
fn flush_open(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if means_no_flush(&error) => Ok(()),
        flushed => flushed,
    }
}

fn means_no_flush(error: &io::Error) -> bool {
    // On macOS this code is not the one that stands for `Unsupported`.
    #[cfg(unix)]
    if rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::NOTSUP) {
        return true;
    }
    matches!(
        error.kind(),
        ErrorKind::InvalidInput | ErrorKind::Unsupported
    )
}

/// Follows symlinks as far as the path exists, so that one folder has one name.
pub fn real_path(path: &Path) -> PathBuf {
    let Ok(absolute) = std::path::absolute(path) else {
        return path.to_owned();
    };
    for start in absolute.ancestors() {
        if let Ok(real_start) = dunce::canonicalize(start) {
            let rest = absolute.strip_prefix(start).expect("it is an ancestor");
            return real_start.join(rest).components().collect();
        }
    }
    absolute.components().collect()
}

/// A lock on a file, held until this is dropped. A function that takes one needs that lock.
pub struct Lock(File);

impl Lock {
    /// Waits until no one else holds it.
    pub fn exclusive(path: &Path) -> Result<Lock> {
        if let Some(lock) = Lock::if_free(path)? {
            return Ok(lock);
        }
        tracing::debug!(path = %path.display(), "waiting for a lock");
        let file = open_lock_file(path)?;
        file.lock().at(path)?;
        Ok(Lock(file))
    }

    /// Waits until no one holds it exclusively.
    pub fn shared(path: &Path) -> Result<Lock> {
        let file = open_lock_file(path)?;
        file.lock_shared().at(path)?;
        Ok(Lock(file))
    }

    /// The exclusive lock, if it can be had without waiting.
    pub fn if_free(path: &Path) -> Result<Option<Lock>> {
        let file = open_lock_file(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error).at(path),
        }
    }
}

fn open_lock_file(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        create_private_dir(folder)?;
    }
    File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path)
        .at(path)
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a process that another thread is starting shares the file.
        if let Err(error) = self.0.unlock() {
            tracing::debug!(%error, "could not release a lock before closing it");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_packed_away_does_not_fail_a_flush() {
        let folder = tempfile::tempdir().unwrap();
        assert!(flush(&folder.path().join("ab/gone")).is_ok());
    }
}
