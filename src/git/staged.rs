//! Memory as a commit will hold it, or as a commit holds it.

use super::{inheriting, run, run_with_input};
use crate::error::{Error, Result};
use crate::memory::tree::MAX_FILE_BYTES;
use crate::memory::{Blob, Tree};
use std::collections::BTreeMap;
use std::path::Path;

/// A listing of the index or of a revision: the object at each path.
pub struct Listing<'a> {
    top: &'a Path,
    pub objects: BTreeMap<String, String>,
}

impl<'a> Listing<'a> {
    /// The index that the running commit uses, which under `commit -a` is not the usual one.
    pub fn staged(top: &'a Path) -> Result<Listing<'a>> {
        Ok(Listing::parse(
            top,
            &run(inheriting(top).args(["ls-files", "--stage", "-z"]))?,
            1,
        ))
    }

    pub fn revision(top: &'a Path, revision: &str) -> Result<Listing<'a>> {
        Ok(Listing::parse(
            top,
            &run(inheriting(top).args([
                "ls-tree",
                "-r",
                "-z",
                "--full-tree",
                "--end-of-options",
                revision,
            ]))?,
            2,
        ))
    }

    fn parse(top: &'a Path, output: &str, object_field: usize) -> Listing<'a> {
        let entry = |entry: &str| {
            let (fields, path) = entry
                .split_once('\t')
                .filter(|(fields, _)| fields.starts_with("100"))?;
            Some((
                path.to_owned(),
                fields.split(' ').nth(object_field)?.to_owned(),
            ))
        };
        Listing {
            top,
            objects: output.split_terminator('\0').filter_map(entry).collect(),
        }
    }

    /// The objects under `prefix`, by their path inside it.
    pub fn inside<'b>(&'b self, prefix: &'b str) -> impl Iterator<Item = (&'b str, &'b String)> {
        self.objects
            .iter()
            .filter_map(move |(path, object)| Some((path.strip_prefix(prefix)?, object)))
    }

    /// The chosen files under `prefix`, by their path inside it.
    pub fn read(&self, prefix: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Tree> {
        let wanted: Vec<_> = self
            .inside(prefix)
            .filter(|(path, _)| is_wanted(path))
            .collect();
        let request: String = wanted
            .iter()
            .flat_map(|(_, object)| [object, "\n"])
            .collect();
        let output = run_with_input(
            inheriting(self.top).args(["cat-file", "--batch"]),
            request.as_bytes(),
        )?;
        let mut rest = &output[..];
        let mut next = || {
            let (header, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            let size: usize = String::from_utf8_lossy(header)
                .trim()
                .rsplit(' ')
                .next()?
                .parse()
                .ok()?;
            rest = body.get(size + 1..)?;
            Some(&body[..size]).filter(|_| size as u64 <= MAX_FILE_BYTES)
        };
        let file = |(path, _): (&str, _)| {
            Ok((
                path.to_owned(),
                Blob::new(next().ok_or_else(|| Error::UnsafeTree(path.to_owned()))?),
            ))
        };
        wanted.into_iter().map(file).collect()
    }
}

/// The top of the work tree that the environment or `folder` names.
pub fn top_of(folder: &Path) -> Result<std::path::PathBuf> {
    run(inheriting(folder).args(["rev-parse", "--show-toplevel"])).map(Into::into)
}
