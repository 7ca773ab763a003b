//! A file's content.

use super::Id;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// A file's bytes, with the name that git gives them. It is cheap to clone and to compare.
#[derive(Clone)]
pub struct Blob(Arc<Content>);

struct Content {
    id: Id,
    bytes: Vec<u8>,
}

impl Blob {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Blob {
        let bytes = bytes.into();
        Blob::with_id(Id::of_content(&bytes), bytes)
    }

    /// For content that was read by its id, and need not be hashed again.
    pub fn with_id(id: Id, bytes: Vec<u8>) -> Blob {
        Blob(Arc::new(Content { id, bytes }))
    }

    pub fn id(&self) -> Id {
        self.0.id
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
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
