//! The lossless model of a memory: trees of files, and the Markdown inside them.

pub mod archive;
mod block;
pub mod comment;
pub mod document;
pub mod entry;
pub mod frontmatter;
pub mod index;
pub mod pointer;
pub mod policy;
mod scan;
pub mod text;
pub mod tree;

pub use block::{Block, BlockKind};
pub use document::Document;
pub use frontmatter::Frontmatter;
pub use policy::Policy;
pub use tree::{Blob, Id, Memory, Tree};

/// The index that the agent loads.
pub const INDEX: &str = crate::profile::AGENT.index;
/// Where team memory appears inside a personal memory directory.
pub const TEAM_FOLDER: &str = "team-memory";
