//! Finds what is wrong with a memory, and fixes what can be fixed.

mod archive;
mod file;
mod finding;
pub mod fix;
pub mod folders;
mod names;
mod proposal;
mod published;
mod rules;
pub mod secrets;
mod team;
mod unindexed;
mod wording;

pub use archive::check_record;
pub use file::{check_file, check_instructions, check_markdown, check_secrets, check_text};
pub use finding::{Fault, Finding, Holder, Rule, Severity};
pub use names::check_names;
pub use proposal::{NEAR_DUPLICATE, check_proposal};
pub use published::{PublishedSecrets, has_secret};
pub use rules::{check, check_pointers, excuse_unsent};
pub use unindexed::{SIDE_ARCHIVE, SIDE_ARCHIVE_OPENING, names_in_index};
pub use wording::WordedFinding;
