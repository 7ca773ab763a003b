//! Finds the source files that a note mentions, and whether the project has them.

use crate::git::Project;
use crate::memory::path::file_name;
use std::collections::HashSet;
use std::path::Path;

/// A name counts as a source file only with one of these endings, since `a.b` is often a field.
const SOURCE_ENDINGS: [&str; 24] = [
    "c", "cpp", "cs", "css", "go", "h", "html", "java", "js", "json", "jsx", "kt", "php", "py",
    "rb", "rs", "sh", "sql", "swift", "toml", "ts", "tsx", "yaml", "yml",
];
/// What may stand around a path in a sentence.
const PUNCTUATION: [char; 6] = ['(', ')', ',', ';', '"', '\''];

/// The files of a project, by each name that a note may call them.
pub(super) struct ProjectFiles<'a> {
    checkout: &'a Path,
    /// `a/b/c.rs`, `b/c.rs` and `c.rs`, since notes often leave out the first folders.
    names: HashSet<String>,
}

impl<'a> ProjectFiles<'a> {
    /// `None` outside a repository.
    pub fn of(checkout: &'a Path) -> Option<ProjectFiles<'a>> {
        let mut names = HashSet::new();
        for path in Project::files(checkout)? {
            for (slash, _) in path.match_indices('/') {
                names.insert(path[slash + 1..].to_owned());
            }
            names.insert(path);
        }
        Some(ProjectFiles { checkout, names })
    }

    /// A file that git ignores counts too, if it is named by its whole path.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name) || self.checkout.join(name).exists()
    }
}

/// The relative paths of source files in a text. Each has a folder, or is alone in backticks.
pub(super) fn mentioned_files(text: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    for (position, part) in text.split('`').enumerate() {
        let is_in_backticks = position % 2 == 1;
        for word in part.split_whitespace() {
            let path = without_decoration(word);
            let is_quoted_name = is_in_backticks && word == part && !path.contains('/');
            if (has_folder(path) || is_quoted_name) && is_source_path(path) {
                paths.push(path);
            }
        }
    }
    paths
}

/// A word without the punctuation around it, a `./` before it, or a line number after it.
fn without_decoration(word: &str) -> &str {
    let word = word
        .trim_matches(PUNCTUATION)
        .trim_end_matches('.')
        .trim_start_matches("./");
    match word.split_once(':') {
        Some((path, line)) if line.starts_with(|c: char| c.is_ascii_digit()) => path,
        _ => word,
    }
}

/// A first part that has a dot is more likely a host than a folder.
fn has_folder(path: &str) -> bool {
    path.split_once('/')
        .is_some_and(|(first, _)| !first.contains('.'))
}

fn is_source_path(path: &str) -> bool {
    let Some((stem, ending)) = file_name(path).rsplit_once('.') else {
        return false;
    };
    let is_plain = path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if !is_plain || stem.is_empty() || path.starts_with(['/', '.']) {
        return false;
    }
    // A Markdown file with no folder is more likely another note.
    let is_documentation = ending == "md" && has_folder(path);
    is_documentation || SOURCE_ENDINGS.contains(&ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_a_folder_or_is_alone_in_backticks() {
        let text = "See (./src/main.rs:12), `lib.rs` and docs/guide.md.";
        assert_eq!(
            mentioned_files(text),
            ["src/main.rs", "lib.rs", "docs/guide.md"]
        );
    }

    #[test]
    fn fields_hosts_commands_and_other_notes_are_not_paths() {
        let text = "Node.js, `user.name`, example.com/a.js, `cat a.rs`, `note.md`, /etc/a.sh";
        assert!(mentioned_files(text).is_empty());
    }
}
