//! Files by path, with content named as git names it.

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

/// Larger files are not memory, and are neither read nor sent.
pub const MAX_FILE_BYTES: u64 = 10 << 20;
/// A memory with more files is refused.
pub const MAX_FILES: usize = 50_000;

/// The name of a git object in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub [u8; 20]);

impl Id {
    pub fn of_content(bytes: &[u8]) -> Id {
        Id::of_object("blob", bytes)
    }

    pub fn of_object(kind: &str, bytes: &[u8]) -> Id {
        let header = format!("{kind} {}\0", bytes.len());
        Id(Sha1::new()
            .chain_update(header)
            .chain_update(bytes)
            .finalize()
            .into())
    }

    pub fn short(self) -> String {
        hex::encode(&self.0[..4])
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl From<Id> for String {
    fn from(id: Id) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = hex::FromHexError;
    fn try_from(text: String) -> Result<Id, Self::Error> {
        hex::FromHex::from_hex(text).map(Id)
    }
}

pub type Loader = Rc<dyn Fn(Id) -> Vec<u8>>;

/// A file's content. Stored content is read on first use, since a sync looks inside few files.
#[derive(Clone)]
pub struct Blob(Rc<Content>);

struct Content {
    id: Id,
    bytes: OnceCell<Vec<u8>>,
    loader: Option<Loader>,
}

impl Blob {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Blob {
        let bytes = bytes.into();
        Blob::hashed(Id::of_content(&bytes), bytes)
    }

    pub fn hashed(id: Id, bytes: Vec<u8>) -> Blob {
        Blob(Rc::new(Content {
            id,
            bytes: bytes.into(),
            loader: None,
        }))
    }

    pub fn stored(id: Id, loader: Loader) -> Blob {
        Blob(Rc::new(Content {
            id,
            bytes: OnceCell::new(),
            loader: Some(loader),
        }))
    }

    pub fn id(&self) -> Id {
        self.0.id
    }

    pub fn is_stored(&self) -> bool {
        self.0.loader.is_some()
    }

    pub fn bytes(&self) -> &[u8] {
        let load = || {
            self.0
                .loader
                .as_ref()
                .map(|load| load(self.id()))
                .unwrap_or_default()
        };
        self.0.bytes.get_or_init(load)
    }

    /// The content as text that may be edited and written back.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(self.bytes());
        (!malformed && !text.contains('\0')).then_some(text)
    }

    /// The content as text to look at, whatever it holds.
    pub fn lossy(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(self.bytes()).0
    }

    pub fn has_bom(&self) -> bool {
        self.bytes().starts_with("\u{feff}".as_bytes())
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Blob) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lossy().fmt(f)
    }
}

/// Content by relative path, with `/` between folders.
pub type Tree = BTreeMap<String, Blob>;

/// A branch's tree, split into what the agent sees and what it does not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub files: Tree,
    /// `.mem/`, and whatever else is on the branch but is not delivered.
    pub meta: Tree,
}

impl Memory {
    pub fn split(tree: Tree, is_delivered: impl Fn(&str) -> bool) -> Memory {
        let (files, meta) = tree
            .into_iter()
            .partition(|(path, _)| !is_hidden(path) && is_delivered(path));
        Memory { files, meta }
    }

    pub fn whole(&self) -> Tree {
        self.files
            .iter()
            .chain(&self.meta)
            .map(|(path, blob)| (path.clone(), blob.clone()))
            .collect()
    }
}

pub fn set(tree: &mut Tree, path: &str, content: Option<&Blob>) {
    match content {
        Some(blob) => tree.insert(path.to_owned(), blob.clone()),
        None => tree.remove(path),
    };
}

/// The paths at which two trees differ, in order.
pub fn changed<'a>(old: &'a Tree, new: &'a Tree) -> Vec<&'a str> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    let mut paths = Vec::new();
    loop {
        let path = match (old.peek(), new.peek()) {
            (Some((a, _)), Some((b, _))) => *a.min(b),
            (Some((path, _)), None) | (None, Some((path, _))) => *path,
            (None, None) => return paths,
        };
        if old.next_if(|(p, _)| *p == path) != new.next_if(|(p, _)| *p == path) {
            paths.push(path.as_str());
        }
    }
}

/// `wanted`, or else the first `stem-2.ext`, `stem-3.ext`… that is free, in any letter case.
pub fn free_name(tree: &Tree, wanted: &str) -> String {
    let mut name = wanted.to_owned();
    for n in 2.. {
        if !tree.keys().any(|path| path.eq_ignore_ascii_case(&name)) {
            break;
        }
        name = with_suffix(wanted, &format!("-{n}"));
    }
    name
}

pub fn with_suffix(path: &str, suffix: &str) -> String {
    let name = file_name(path);
    let end = path.len() - name.len() + name.rfind('.').unwrap_or(name.len());
    format!("{}{suffix}{}", &path[..end], &path[end..])
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether `path` is `folder` or lies inside it.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn is_hidden(path: &str) -> bool {
    path.starts_with('.') || path.contains("/.")
}

pub fn is_markdown(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["md", "markdown", "mdc"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether joining `path` to a folder stays in that folder, on any system.
pub fn is_safe(path: &str) -> bool {
    let bad_part = |part: &str| {
        matches!(part, "" | "." | "..")
            || part.eq_ignore_ascii_case(".git")
            || part.eq_ignore_ascii_case("git~1")
    };
    !path.contains(|c: char| c == '\\' || c.is_control()) && !path.split('/').any(bad_part)
}

pub fn is_forbidden_on_windows(path: &str) -> bool {
    let is_device = |name: &str| match name.to_ascii_uppercase().as_bytes() {
        b"CON" | b"PRN" | b"AUX" | b"NUL" => true,
        [start @ .., b'1'..=b'9'] => matches!(start, b"COM" | b"LPT"),
        _ => false,
    };
    let is_bad =
        |part: &str| part.ends_with(['.', ' ']) || part.split('.').next().is_some_and(is_device);
    path.contains(['<', '>', ':', '"', '|', '?', '*']) || path.split('/').any(is_bad)
}
