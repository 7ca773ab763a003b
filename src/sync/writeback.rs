//! Puts files in the directory without losing what a writer puts there at the same moment.
//!
//! A new version is exchanged with the old in one step, so whatever was there ends up in a slot
//! of the staging folder. The slots show afterwards which swaps happened and who wrote meanwhile.

use super::directory::may_be_half_written;
use super::state::Swap;
use crate::config::{Binding, Machine};
use crate::disk;
use crate::error::{At, Result};
use crate::memory::path::{is_forbidden_on_windows, is_hidden, is_safe};
use crate::memory::{Blob, Id};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// How long a replaced file is watched for a writer that still has it open.
const WATCH_SECONDS: u64 = 120;

/// The places to stage in, best first. The last is for a directory that is a mount of its own.
fn staging_places(machine: &Machine, binding: &Binding) -> [PathBuf; 3] {
    let name = format!(".git-mem-{}", binding.key);
    [
        machine.data_dir.join("staging").join(&binding.key),
        binding.dir.with_file_name(&name),
        binding.dir.join(name),
    ]
}

/// A folder from which files can be renamed into the directory.
pub fn staging_folder(machine: &Machine, binding: &Binding) -> Result<PathBuf> {
    fs::create_dir_all(&binding.dir).at(&binding.dir)?;
    let [own, beside, inside] = staging_places(machine, binding);
    let is_usable = |place: &PathBuf| {
        place.parent().is_some_and(|parent| {
            disk::create_private_dir(parent).is_ok() && shares_mount(parent, &binding.dir)
        }) && disk::create_private_dir(place).is_ok()
    };
    let place = [own, beside].into_iter().find(is_usable).unwrap_or(inside);
    disk::create_private_dir(&place)?;
    if !place.starts_with(&machine.data_dir) {
        fs::write(place.join(".gitignore"), "*\n").at(&place)?;
    }
    Ok(place)
}

fn shares_mount(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    let device = |path: &Path| {
        path.metadata()
            .ok()
            .map(|found| std::os::unix::fs::MetadataExt::dev(&found))
    };
    #[cfg(not(unix))]
    let device = |path: &Path| {
        path.components()
            .next()
            .map(|drive| drive.as_os_str().to_ascii_lowercase())
    };
    // Two mounts of one device differ too, which Linux says even of a file that does not exist.
    let probe = fs::rename(a.join(".git-mem-probe"), b.join(".git-mem-probe"));
    device(a) == device(b)
        && !probe.is_err_and(|error| error.kind() == io::ErrorKind::CrossesDevices)
}

pub fn discard_staged(machine: &Machine, binding: &Binding) -> Result<()> {
    staging_places(machine, binding)
        .iter()
        .filter(|place| place.is_dir())
        .try_for_each(|place| disk::remove_dir_if_present(place))
}

/// Removes the slots that no swap needs any more.
pub fn tidy_staging(machine: &Machine, binding: &Binding, swaps: &[Swap]) {
    if swaps.is_empty() {
        return drop(discard_staged(machine, binding));
    }
    let needed: std::collections::HashSet<&PathBuf> = swaps.iter().map(|swap| &swap.slot).collect();
    let slots = staging_places(machine, binding)
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|slot| slot.path());
    slots
        .filter(|slot| !needed.contains(slot) && !slot.ends_with(".gitignore"))
        .for_each(|slot| drop(fs::remove_file(slot)));
}

/// Writes the new version to its slot, with the permissions of the file that it will replace.
pub fn stage(dir: &Path, swap: &Swap, content: Option<&Blob>) -> Result<()> {
    let _ = fs::remove_file(&swap.slot);
    let Some(content) = content else {
        return Ok(());
    };
    fs::write(&swap.slot, content.bytes()).at(&swap.slot)?;
    dir.join(&swap.path)
        .metadata()
        .ok()
        .filter(fs::Metadata::is_file)
        .map_or(Ok(()), |old| {
            fs::set_permissions(&swap.slot, old.permissions()).at(&swap.slot)
        })
}

pub fn perform(dir: &Path, swap: &Swap) -> io::Result<()> {
    let file = dir.join(&swap.path);
    let folders = || file.ancestors().skip(1).take_while(|folder| *folder != dir);
    if !is_safe(&swap.path) || is_hidden(&swap.path) || folders().any(Path::is_symlink) {
        return Err(io::Error::other("its path leaves the directory"));
    }
    if cfg!(windows) && is_forbidden_on_windows(&swap.path) {
        return Err(io::Error::other("Windows forbids its name"));
    }
    if swap.expected.is_some() && !file.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is no longer a plain file"));
    }
    match (swap.expected, swap.put) {
        (Some(_), None) => {
            fs::rename(&file, &swap.slot)?;
            let _ = folders().try_for_each(fs::remove_dir);
            Ok(())
        }
        _ => {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            rename_atomically(swap, &file).unwrap_or_else(|| check_then_rename(swap, &file))
        }
    }
}

/// `None` if the system or the file system cannot.
fn rename_atomically(_swap: &Swap, _file: &Path) -> Option<io::Result<()>> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        let flags = if _swap.expected.is_some() {
            RenameFlags::EXCHANGE
        } else {
            RenameFlags::NOREPLACE
        };
        match renameat_with(CWD, &_swap.slot, CWD, _file, flags) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            result => return Some(result.map_err(io::Error::from)),
        }
    }
    None
}

fn check_then_rename(swap: &Swap, file: &Path) -> io::Result<()> {
    if fs::read(file).ok().map(|bytes| Id::of_content(&bytes)) != swap.expected {
        return Err(io::Error::other("it changed meanwhile"));
    }
    fs::rename(&swap.slot, file)
}

fn slot_content(swap: &Swap) -> Result<Option<Blob>> {
    Ok(disk::read_if_present(&swap.slot)?.map(Blob::new))
}

/// Whether a swap that was journaled took place. `now` is what its path holds.
pub fn happened(swap: &Swap, now: Option<Id>) -> Result<bool> {
    Ok(match slot_content(swap)? {
        Some(slot) => Some(slot.id()) != swap.put,
        // The slot was moved into place, unless someone emptied the staging folder.
        None => {
            swap.put.is_some()
                && (now != swap.expected
                    || now.is_none() && swap.slot.parent().is_some_and(Path::exists))
        }
    })
}

/// What a writer put in the replaced file, before or after the swap.
pub fn late_text(swap: &Swap, expected: impl Fn(Id) -> Blob) -> Result<Option<Blob>> {
    let Some(old) = swap.expected else {
        return Ok(None);
    };
    let late = slot_content(swap)?.filter(|slot| slot.id() != old && !slot.bytes().is_empty());
    Ok(late.filter(|late| !may_be_half_written(&swap.slot, &expected(old), late)))
}

/// Whether a swap needs watching no more. Only a sync after the one that made it may ask.
pub fn is_past(swap: &Swap, now: jiff::Timestamp) -> bool {
    swap.expected.is_none() || now.as_second().abs_diff(swap.time) > WATCH_SECONDS
}

pub fn is_untouched(swap: &Swap) -> bool {
    swap.done
        && slot_content(swap)
            .is_ok_and(|slot| slot.is_none_or(|slot| Some(slot.id()) == swap.expected))
}
