//! A remote in the same process, so that thousands of runs take minutes. It is a second real store.

use crate::error::RemoteError;
use crate::git::{Push, Pushed, Transport};
use crate::memory::{Blob, Id};
use crate::store::{Signers, Store};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Up,
    Down,
    /// A push lands, but its answer never comes.
    DropsAnswer,
}

pub struct Remote<'a> {
    pub repository: &'a Store,
    pub store: PathBuf,
    pub line: Line,
}

/// Copies the commits that `to` lacks. They keep their names, since they are made the same way.
fn copy(from: &Store, to: &Store, tip: Id) {
    let missing: Vec<_> = from
        .line_from(Some(tip))
        .map(Result::unwrap)
        .take_while(|commit| to.read_commit(commit.id).is_err())
        .collect();
    for commit in missing.into_iter().rev() {
        let files = from
            .read_tree(commit.id)
            .unwrap()
            .into_iter()
            .map(|(path, blob)| (path, Blob::hashed(blob.id(), blob.bytes().to_vec())));
        let tree = to
            .write_tree(&files.collect(), commit.parents.first().copied())
            .unwrap();
        let person = crate::git::settings::Person {
            name: commit.author,
            email: commit.email,
        };
        let signers = Signers {
            author: person.clone(),
            committer: person,
            time: commit.time,
        };
        assert_eq!(
            to.commit(tree, &commit.parents, &commit.message, &signers)
                .unwrap(),
            commit.id
        );
    }
}

impl Remote<'_> {
    fn connect(&self) -> Result<(&Store, Store), RemoteError> {
        let stores =
            (self.line != Line::Down).then(|| (self.repository, Store::open(&self.store).unwrap()));
        stores.ok_or(RemoteError::Unreachable("the line is down".into()))
    }
}

impl Transport for Remote<'_> {
    fn fetch(&self, branches: &[(&str, String)]) -> Result<(), RemoteError> {
        let (remote, store) = self.connect()?;
        for (branch, target) in branches {
            if let Some(tip) = remote.read_ref(&format!("refs/heads/{branch}")).unwrap() {
                copy(remote, &store, tip);
                store.set_ref(target, tip).unwrap();
            }
        }
        Ok(())
    }

    fn push(&self, pushes: &[Push]) -> Result<Vec<Pushed>, RemoteError> {
        let (remote, store) = self.connect()?;
        let push = |push: &Push| {
            let name = format!("refs/heads/{}", push.branch);
            if remote.read_ref(&name).unwrap() != push.lease {
                return Pushed::Raced("stale info".into());
            }
            copy(&store, remote, push.commit);
            remote.set_ref(&name, push.commit).unwrap();
            Pushed::Landed
        };
        let results = pushes.iter().map(push).collect();
        if self.line == Line::DropsAnswer {
            Err(RemoteError::Unreachable("the line dropped".into()))
        } else {
            Ok(results)
        }
    }
}
