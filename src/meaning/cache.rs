//! Keeps the vectors of each note in a file, by model and by blob. Any of it may be deleted.
//!
//! A file has one byte for the number of vectors, and then their numbers. It is not flushed, since
//! one that is damaged is just made again.

use super::installed::Installed;
use super::vector::Vector;
use crate::config::Machine;
use crate::memory::Id;
use std::io::{self, Write};
use std::path::PathBuf;

/// Raise it when a note gets other vectors from the same model, as by another cut into passages.
const VERSION: u32 = 1;
const NUMBER_BYTES: usize = size_of::<f32>();

pub struct Cache {
    folder: PathBuf,
    width: usize,
}

impl Cache {
    pub fn of(machine: &Machine, model: &Installed) -> Cache {
        let name = format!("{}-{VERSION}", model.fingerprint);
        Cache {
            folder: machine.vectors_path().join(name),
            width: model.width,
        }
    }

    /// Makes its folder. Call it before the notes are read: a purge removes the folder, and so
    /// nothing that was read before a purge can be saved after it.
    pub fn create(&self) {
        if let Err(error) = std::fs::create_dir_all(&self.folder) {
            tracing::warn!(%error, "vectors cannot be cached");
        }
    }

    /// `None` if the note has no sound file.
    pub fn load(&self, note: Id) -> Option<Vec<Vector>> {
        let bytes = std::fs::read(self.folder.join(note.to_string())).ok()?;
        let (&count, rest) = bytes.split_first()?;
        let (numbers, []) = rest.as_chunks::<NUMBER_BYTES>() else {
            return None;
        };
        if self.width == 0 || numbers.len() != usize::from(count) * self.width {
            return None;
        }
        let mut vectors = Vec::new();
        for of_one in numbers.chunks(self.width) {
            let numbers = of_one.iter().copied().map(f32::from_le_bytes);
            vectors.push(Vector::new(numbers.collect())?);
        }
        Some(vectors)
    }

    pub fn save(&self, note: Id, vectors: &[Vector]) -> io::Result<()> {
        let mut bytes = vec![u8::try_from(vectors.len()).expect("a note has few passages")];
        for number in vectors.iter().flat_map(Vector::numbers) {
            bytes.extend(number.to_le_bytes());
        }
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&bytes)?;
        draft.persist(self.folder.join(note.to_string()))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_come_back_as_saved_and_a_damaged_file_counts_as_none() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            folder: folder.path().to_owned(),
            width: 2,
        };
        let note = Id::of_content(b"note");
        assert_eq!(cache.load(note), None);
        cache.save(note, &[]).unwrap();
        assert_eq!(cache.load(note), Some(Vec::new()));
        let vectors = [[0.6, 0.8], [1.0, 0.0]].map(|it| Vector::new(it.to_vec()).unwrap());
        cache.save(note, &vectors).unwrap();
        assert_eq!(cache.load(note).unwrap(), vectors);

        let file = folder.path().join(note.to_string());
        let sound = std::fs::read(&file).unwrap();
        let zeroed_numbers = [&sound[..1], &[0; 16]].concat();
        for damaged in [
            &[][..],
            &sound[..9],
            &sound[..16],
            &[0; 17],
            &zeroed_numbers,
        ] {
            std::fs::write(&file, damaged).unwrap();
            assert_eq!(cache.load(note), None, "{damaged:?}");
        }
    }
}
