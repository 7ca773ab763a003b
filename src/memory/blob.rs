//! A file's content.

use super::Id;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;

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
