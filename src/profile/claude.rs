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
    rules_folder: ".claude/rules/",
    committed_memory_folder: ".claude/memory/",
    subagent_memories_folder: ".claude/agent-memory/",

    note_types: ["user", "feedback", "project", "reference"],
    name_key: "name",
    modified_key: "modified",
    container_key: "metadata",
    personal_note_types: &["user", "feedback"],
    moved_text_type: "project",
    reserved_stems: &["memory", "claude", "agents"],
    bookkeeping_keys: &["modified", "originSessionId", "node_type"],
};
