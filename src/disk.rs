//! File operations that hold through a crash, and locks that die with their process.

use crate::error::{At, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Beyond this many files, one flush of their file system is quicker than one flush each.
#[cfg(target_os = "linux")]
const MANY_FILES: usize = 64;

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some).at(path),
    }
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read_if_present(path)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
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

pub fn remove_dir_if_present(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.at(path),
    }
}

/// Replaces a file in one step, through any symlink, and keeps its permissions.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content.as_ref())?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        flush_folder(folder)
    };
    write().at(path)
}

pub fn flush_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}

/// Puts new files, all on one file system, and their names on the disk.
/// One that is gone needs nothing: git has moved it into a pack, and flushed that.
pub fn flush(files: &[PathBuf]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if files.len() > MANY_FILES
        && let Some(file) = files.iter().find_map(|path| File::open(path).ok())
    {
        return rustix::fs::syncfs(file)
            .map_err(io::Error::from)
            .at(&files[0]);
    }
    if cfg!(windows) {
        return Ok(()); // There, a flush needs write access, and git objects are read-only.
    }
    let folders: std::collections::BTreeSet<&Path> =
        files.iter().filter_map(|file| file.parent()).collect();
    let flush_one = |path: &Path| match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        opened => opened.and_then(|file| file.sync_all()).at(path),
    };
    files
        .iter()
        .map(PathBuf::as_path)
        .chain(folders)
        .try_for_each(flush_one)
}

/// Follows symlinks as far as the path exists, so that one folder has one name.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |start: &Path| {
        Some(
            dunce::canonicalize(start)
                .ok()?
                .join(absolute.strip_prefix(start).ok()?),
        )
    };
    absolute
        .ancestors()
        .find_map(resolve)
        .unwrap_or(absolute.clone())
        .components()
        .collect()
}

/// Proof that a lock is held.
pub struct Lock(File);

impl Lock {
    fn open(path: &Path) -> Result<File> {
        path.parent().map_or(Ok(()), create_private_dir)?;
        File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(path)
            .at(path)
    }

    pub fn exclusive(path: &Path) -> Result<Lock> {
        let file = Lock::open(path)?;
        file.lock().at(path).map(|()| Lock(file))
    }

    pub fn shared(path: &Path) -> Result<Lock> {
        let file = Lock::open(path)?;
        file.lock_shared().at(path).map(|()| Lock(file))
    }

    pub fn if_free(path: &Path) -> Result<Option<Lock>> {
        let file = Lock::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error).at(path),
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough while a process that another thread is starting shares the file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_packed_away_does_not_fail_a_flush() {
        let folder = tempfile::tempdir().unwrap();
        for count in [1, 100] {
            assert!(flush(&vec![folder.path().join("ab/gone"); count]).is_ok());
        }
    }
}
