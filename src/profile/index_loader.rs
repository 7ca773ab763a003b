//! The part of a profile that says how much of an index the agent sees.

/// How an agent loads an index, measures it, and cuts one that is too long.
pub struct IndexLoader {
    /// What it makes of the file's text before it applies the caps.
    pub load: fn(source: &str) -> LoadedIndex,
    /// The size of a text, in the unit that it counts in.
    pub size_of: fn(text: &str) -> usize,
    /// The first line of the loaded text, from 0, that it does not show whole.
    pub first_cut_line: fn(text: &str, caps: &IndexCaps) -> Option<usize>,
}

/// The part of an index that counts against the caps.
pub struct LoadedIndex {
    pub text: String,
    /// For each line of the text, its line in the file, from 1.
    pub source_lines: Vec<usize>,
}

/// The caps to cut at. A memory's policy can set others than the agent's own, and another unit.
pub struct IndexCaps {
    pub max_lines: usize,
    pub max_size: usize,
    /// The size of a text, in the unit of `max_size`.
    pub size_of: fn(text: &str) -> usize,
}
