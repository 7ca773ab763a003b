//! The store: one private bare repository, and the only place that uses git2.

pub mod history;
pub mod upkeep;

use crate::disk;
use crate::error::{At, Error, Result};
use crate::git::settings::Person;
use crate::memory::blob::Loader;
use crate::memory::path::is_safe;
use crate::memory::tree::{MAX_FILE_BYTES, MAX_FILES};
use crate::memory::{Blob, Id, MemoryPath, Tree};
use git2::{ErrorCode, ObjectType, Oid, Repository};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const FILE_MODE: i32 = 0o100644;
const FOLDER_MODE: i32 = 0o040000;
/// Limits on a tree, so that one which repeats itself cannot fill the memory.
const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 4 * MAX_FILES;

pub struct Store {
    repo: Rc<Repository>,
    loader: Loader,
    /// The first lazy read that failed. Nothing is written after that.
    unreadable: Rc<RefCell<Option<git2::Error>>>,
    unflushed: RefCell<Vec<PathBuf>>,
    /// Content that is in memory already, and need not be read again.
    known: RefCell<HashMap<Id, Blob>>,
}

pub struct Signers {
    pub author: Person,
    pub committer: Person,
    pub time: jiff::Timestamp,
}

fn oid(id: Id) -> Oid {
    Oid::from_bytes(&id.0).unwrap_or(Oid::ZERO_SHA1)
}

fn id(oid: Oid) -> Id {
    Id(oid.as_bytes().try_into().unwrap_or_default())
}

fn damaged(error: git2::Error) -> Error {
    Error::Damaged(error.message().to_owned())
}

fn unwritten(error: git2::Error) -> Error {
    Error::StoreWrite(error.message().to_owned())
}

impl Store {
    /// Makes the store if there is none. It appears in one step, so a crash leaves no half of one.
    pub fn create(path: &Path) -> Result<()> {
        let Some(folder) = path.parent().filter(|_| !path.exists()) else {
            return Ok(());
        };
        disk::create_private_dir(folder)?;
        let draft = tempfile::tempdir_in(folder).at(folder)?;
        let mut options = git2::RepositoryInitOptions::new();
        let repo = Repository::init_opts(
            draft.path(),
            options
                .bare(true)
                .external_template(false)
                .initial_head("main"),
        )
        .map_err(unwritten)?;
        // Only a purge may drop objects: the journal of a sync names some that no ref does.
        repo.config()
            .and_then(|mut config| config.set_str("gc.pruneExpire", "never"))
            .map_err(unwritten)?;
        drop(repo);
        std::fs::rename(draft.path(), path)
            .or_else(|error| if path.exists() { Ok(()) } else { Err(error) })
            .at(path)
    }

    pub fn open(path: &Path) -> Result<Store> {
        let repo = Rc::new(Repository::open_bare(path).map_err(damaged)?);
        let unreadable = Rc::new(RefCell::new(None));
        let (source, failure) = (Rc::clone(&repo), Rc::clone(&unreadable));
        let loader = Rc::new(move |blob| {
            let read = || Ok(source.odb()?.read(oid(blob))?.data().to_vec());
            read().unwrap_or_else(|error| {
                failure.borrow_mut().get_or_insert(error);
                Vec::new()
            })
        });
        Ok(Store {
            repo,
            loader,
            unreadable,
            unflushed: RefCell::default(),
            known: RefCell::default(),
        })
    }

    pub fn path(&self) -> &Path {
        self.repo.path()
    }

    /// Fails if some content that was used could not be read.
    pub fn verify_reads(&self) -> Result<()> {
        self.unreadable.borrow().as_ref().map_or(Ok(()), |error| {
            Err(Error::Damaged(error.message().to_owned()))
        })
    }

    /// Refuses a file that is past the limit, without reading it.
    pub fn check_size(&self, path: &str, blob: &Blob) -> Result<()> {
        let (size, _) = self
            .repo
            .odb()
            .and_then(|objects| objects.read_header(oid(blob.id())))
            .map_err(damaged)?;
        if size as u64 > MAX_FILE_BYTES {
            Err(Error::UnsafeTree(path.to_owned()))
        } else {
            Ok(())
        }
    }

    pub fn remember(&self, files: &Tree) {
        self.known
            .borrow_mut()
            .extend(files.values().map(|blob| (blob.id(), blob.clone())));
    }

    pub fn blob(&self, id: Id) -> Blob {
        self.known
            .borrow_mut()
            .entry(id)
            .or_insert_with(|| Blob::stored(id, Rc::clone(&self.loader)))
            .clone()
    }

    fn tree(&self, commit_or_tree: Id) -> Result<git2::Tree<'_>> {
        self.repo
            .find_object(oid(commit_or_tree), None)
            .and_then(|object| object.peel_to_tree())
            .map_err(damaged)
    }

    /// The files of a commit or a tree. Links, submodules and names that could leave a folder are refused.
    pub fn read_tree(&self, commit_or_tree: Id) -> Result<Tree> {
        let mut files = Vec::new();
        self.list(&self.tree(commit_or_tree)?, "", &mut files, &mut 0)?;
        Ok(files.into_iter().collect())
    }

    /// Only the files under one top folder of a commit.
    pub fn read_folder(&self, commit: Id, name: &str) -> Result<Tree> {
        let (mut files, folder) = (
            Vec::new(),
            self.tree(commit)?
                .get_name(name)
                .map(|entry| id(entry.id())),
        );
        folder.map_or(Ok(()), |folder| {
            self.list(&self.tree(folder)?, &format!("{name}/"), &mut files, &mut 0)
        })?;
        Ok(files.into_iter().collect())
    }

    fn list(
        &self,
        tree: &git2::Tree,
        prefix: &str,
        files: &mut Vec<(MemoryPath, Blob)>,
        entries: &mut usize,
    ) -> Result<()> {
        for entry in tree {
            let name = String::from_utf8_lossy(entry.name_bytes());
            let path = [prefix, &name].concat();
            let is_sound = entry.name().is_ok() && is_safe(&name) && !name.contains('/');
            *entries += 1;
            if *entries > MAX_ENTRIES {
                return Err(Error::TooManyFiles(path));
            }
            match entry.filemode() {
                FOLDER_MODE if is_sound && prefix.matches('/').count() < MAX_DEPTH => {
                    self.list(&self.tree(id(entry.id()))?, &(path + "/"), files, entries)?
                }
                mode if is_sound && mode & !0o111 == FILE_MODE => {
                    let path = MemoryPath::new(&path)
                        .map_err(|unsafe_path| Error::UnsafeTree(unsafe_path.0))?;
                    files.push((path, self.blob(id(entry.id()))))
                }
                _ => return Err(Error::UnsafeTree(path)),
            }
        }
        Ok(())
    }

    fn write_object(&self, kind: ObjectType, content: &[u8]) -> Result<Id> {
        let written = id(self
            .repo
            .odb()
            .and_then(|objects| objects.write(kind, content))
            .map_err(unwritten)?);
        self.note_written(written);
        Ok(written)
    }

    pub fn note_written(&self, object: Id) {
        let name = object.to_string();
        self.unflushed.borrow_mut().push(
            self.path()
                .join("objects")
                .join(&name[..2])
                .join(&name[2..]),
        );
    }

    pub fn write_blob(&self, blob: &Blob) -> Result<()> {
        if blob.is_stored() {
            Ok(())
        } else {
            self.write_object(ObjectType::Blob, blob.bytes()).map(drop)
        }
    }

    /// Writes `files` as a tree. Only what differs from `like`, a commit or a tree, is written.
    pub fn write_tree(&self, files: &Tree, like: Option<Id>) -> Result<Id> {
        self.verify_reads()?;
        let entries: Vec<(&str, &Blob)> = files
            .iter()
            .map(|(path, blob)| (path.as_str(), blob))
            .collect();
        self.write_folder(&entries, like.map(|like| self.tree(like)).transpose()?)
    }

    /// Paths in byte order are in git's order too, which compares a folder as its name and a slash.
    fn write_folder(&self, files: &[(&str, &Blob)], old: Option<git2::Tree>) -> Result<Id> {
        let folder_of = |path: &'_ str| path.find('/').map(|end| path[..end].to_owned());
        let mut content = Vec::new();
        for group in files.chunk_by(|a, b| a.0.contains('/') && folder_of(a.0) == folder_of(b.0)) {
            let (path, blob) = group[0];
            let name = path.split('/').next().unwrap_or(path);
            let before = old
                .as_ref()
                .and_then(|old| old.get_name(name))
                .map(|entry| (entry.filemode(), id(entry.id())));
            let (mode, object) = if name == path {
                if before.is_none_or(|(_, object)| object != blob.id()) {
                    self.write_blob(blob)?;
                }
                (
                    before
                        .map(|(mode, _)| mode)
                        .filter(|mode| *mode == FILE_MODE | 0o111)
                        .unwrap_or(FILE_MODE),
                    blob.id(),
                )
            } else {
                let inside: Vec<_> = group
                    .iter()
                    .map(|(path, blob)| (&path[name.len() + 1..], *blob))
                    .collect();
                let old = before
                    .filter(|(mode, _)| *mode == FOLDER_MODE)
                    .map(|(_, object)| self.tree(object))
                    .transpose()?;
                (FOLDER_MODE, self.write_folder(&inside, old)?)
            };
            content.extend_from_slice(format!("{mode:o} {name}\0").as_bytes());
            content.extend_from_slice(&object.0);
        }
        match old
            .map(|old| id(old.id()))
            .filter(|old| *old == Id::of_object("tree", &content))
        {
            Some(unchanged) => Ok(unchanged),
            None => self.write_object(ObjectType::Tree, &content),
        }
    }

    pub fn commit(&self, tree: Id, parents: &[Id], message: &str, signers: &Signers) -> Result<Id> {
        let parents: String = parents
            .iter()
            .map(|parent| format!("parent {parent}\n"))
            .collect();
        let line = |role: &str, person: &Person| {
            format!(
                "{role} {} <{}> {} +0000\n",
                person.name,
                person.email,
                signers.time.as_second().max(0)
            )
        };
        let content = format!(
            "tree {tree}\n{parents}{}{}\n{message}",
            line("author", &signers.author),
            line("committer", &signers.committer)
        );
        self.write_object(ObjectType::Commit, content.as_bytes())
    }

    /// Puts all objects written so far on the disk. It comes before anything that names them.
    pub fn flush(&self) -> Result<()> {
        self.verify_reads()?;
        disk::flush(&self.unflushed.take())
    }

    pub fn read_ref(&self, name: &str) -> Result<Option<Id>> {
        match self.repo.refname_to_id(name) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            found => found.map(|tip| Some(id(tip))).map_err(damaged),
        }
    }

    pub fn set_ref(&self, name: &str, target: Id) -> Result<()> {
        if crate::git::peek_ref(self.path(), name) != Some(target) {
            self.repo
                .reference(name, oid(target), true, "")
                .map_err(unwritten)?;
            self.unflushed.borrow_mut().push(self.path().join(name));
        }
        Ok(())
    }

    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, Id)>> {
        let found = self
            .repo
            .references_glob(&format!("{prefix}*"))
            .map_err(damaged)?
            .flatten();
        Ok(found
            .filter_map(|found| Some((found.name().ok()?.to_owned(), id(found.target()?))))
            .collect())
    }

    pub fn delete_refs(&self, prefix: &str) -> Result<()> {
        let delete = |(name, _): &(String, Id)| {
            self.repo
                .find_reference(name)
                .and_then(|mut found| found.delete())
                .map_err(unwritten)
        };
        self.refs_under(prefix)?.iter().try_for_each(delete)
    }
}
