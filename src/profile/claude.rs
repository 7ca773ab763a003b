//! The profile of Claude Code.

use super::Profile;

pub const PROFILE: Profile = Profile {
    name: "Claude Code",

    index: "MEMORY.md",
    index_loader: super::claude_index::LOADER,
    max_lines: 200,
    max_size: 25_000,
    advised_line_length: 200,
    advised_instructions_size: 40_000,

    note_types: ["user", "feedback", "project", "reference"],
    name_key: "name",
    modified_key: "modified",
    container_key: "metadata",
    bookkeeping_keys: &["modified", "originSessionId", "node_type"],
};
