//! Paths inside a memory. They are relative, with `/` between folders on every system.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

const MARKDOWN_EXTENSIONS: [&str; 3] = ["md", "markdown", "mdc"];

/// [`MemoryPath::sanitised`] moves each unsafe character up by this much, into Unicode's private
/// use area. So two names stay two names, and [`unsanitised`] can give the first one back.
const STAND_IN_OFFSET: u32 = 0xF000;
/// What [`MemoryPath::sanitised`] adds to a reserved name such as `..`. It is the stand-in for NUL,
/// which no path from git or from a disk holds.
const RESERVED_NAME_MARK: char = '\u{F000}';

/// A path that stays inside the folder that it is joined to, on any system. It is cheap to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryPath(Arc<str>);

/// A path that [`is_safe`] refuses.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a safe path")]
pub struct UnsafePath(pub String);

impl MemoryPath {
    pub fn new(path: &str) -> Result<MemoryPath, UnsafePath> {
        if is_safe(path) {
            Ok(MemoryPath(path.into()))
        } else {
            Err(UnsafePath(path.to_owned()))
        }
    }

    /// A path that is one of this program's constants.
    pub fn fixed(path: &'static str) -> MemoryPath {
        MemoryPath::new(path).expect("our own constants are safe paths")
    }

    /// `path`, with whatever is unsafe in it replaced. This is for names that are only looked at,
    /// such as those of a staged listing or an old commit.
    pub fn sanitised(path: &str) -> MemoryPath {
        if is_safe(path) {
            return MemoryPath(path.into());
        }
        let names: Vec<String> = path.split('/').map(sanitised_name).collect();
        MemoryPath(names.join("/").into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path of `inner` inside this folder.
    pub fn join(&self, inner: &MemoryPath) -> MemoryPath {
        MemoryPath(format!("{self}/{inner}").into())
    }

    /// The path with `suffix` before its extension.
    pub fn with_suffix(&self, suffix: &str) -> MemoryPath {
        MemoryPath::sanitised(&with_suffix(self, suffix))
    }
}

impl Deref for MemoryPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for MemoryPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<std::path::Path> for MemoryPath {
    fn as_ref(&self) -> &std::path::Path {
        self.as_str().as_ref()
    }
}

impl PartialEq<str> for MemoryPath {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for MemoryPath {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl PartialEq<String> for MemoryPath {
    fn eq(&self, other: &String) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<MemoryPath> for String {
    fn eq(&self, other: &MemoryPath) -> bool {
        self == other.as_str()
    }
}

impl fmt::Display for MemoryPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self)
    }
}

impl fmt::Debug for MemoryPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), formatter)
    }
}

impl Serialize for MemoryPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for MemoryPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<MemoryPath, D::Error> {
        let path = String::deserialize(deserializer)?;
        MemoryPath::new(&path).map_err(serde::de::Error::custom)
    }
}

/// Whether joining `path` to a folder stays in that folder, on any system.
pub fn is_safe(path: &str) -> bool {
    !path.contains(is_unsafe_character) && !path.split('/').any(is_reserved_name)
}

fn is_unsafe_character(character: char) -> bool {
    character == '\\' || character.is_control()
}

/// `git~1` is the short name that Windows gives to `.git`.
fn is_reserved_name(name: &str) -> bool {
    matches!(name, "" | "." | "..")
        || name.eq_ignore_ascii_case(".git")
        || name.eq_ignore_ascii_case("git~1")
}

fn sanitised_name(name: &str) -> String {
    if is_reserved_name(name) {
        return format!("{name}{RESERVED_NAME_MARK}");
    }
    name.chars().map(stand_in_if_unsafe).collect()
}

fn stand_in_if_unsafe(character: char) -> char {
    if !is_unsafe_character(character) {
        return character;
    }
    char::from_u32(STAND_IN_OFFSET + u32::from(character))
        .expect("unsafe characters are below U+0100, so their stand-ins are private-use characters")
}

/// The name that [`MemoryPath::sanitised`] was given, to show to a person.
pub fn unsanitised(path: &str) -> String {
    path.chars()
        .filter(|character| *character != RESERVED_NAME_MARK)
        .map(original_character)
        .collect()
}

fn original_character(character: char) -> char {
    let code = u32::from(character).checked_sub(STAND_IN_OFFSET);
    match code.and_then(char::from_u32) {
        Some(original) if is_unsafe_character(original) => original,
        _ => character,
    }
}

/// Puts `suffix` before the extension: `notes/a.md` and `-2` give `notes/a-2.md`.
pub fn with_suffix(path: &str, suffix: &str) -> String {
    let extension_length = file_name(path).len() - stem(path).len();
    let (start, extension) = path.split_at(path.len() - extension_length);
    format!("{start}{suffix}{extension}")
}

/// What follows the last `/`.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The file name without its extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether `path` is `folder` or lies inside it.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether the file, or a folder above it, has a name that starts with a dot.
pub fn is_hidden(path: &str) -> bool {
    path.starts_with('.') || path.contains("/.")
}

pub fn is_markdown(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else {
        return false;
    };
    MARKDOWN_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn is_forbidden_on_windows(path: &str) -> bool {
    path.contains(['<', '>', ':', '"', '|', '?', '*'])
        || path
            .split('/')
            .any(|name| name.ends_with(['.', ' ']) || is_windows_device(name))
}

/// Windows takes these names for devices, with any extension.
fn is_windows_device(name: &str) -> bool {
    let before_dot = name.split_once('.').map_or(name, |(start, _)| start);
    match before_dot.to_ascii_uppercase().as_bytes() {
        b"CON" | b"PRN" | b"AUX" | b"NUL" => true,
        [port @ .., b'1'..=b'9'] => matches!(port, b"COM" | b"LPT"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNSAFE: [&str; 10] = [
        "",
        "/a.md",
        "a//b.md",
        "../a.md",
        "a/./b.md",
        ".GIT/config",
        "git~1/config",
        "a\\b.md",
        "a\nb.md",
        "a\u{85}b.md",
    ];

    #[test]
    fn an_unsafe_path_is_neither_made_nor_read() {
        for path in UNSAFE {
            assert!(MemoryPath::new(path).is_err(), "{path:?}");
            let read = serde_json::from_value::<MemoryPath>(path.into());
            assert!(read.is_err(), "{path:?}");
        }
    }

    #[test]
    fn a_sanitised_path_is_safe_and_can_be_shown_as_it_was() {
        for path in UNSAFE {
            let sanitised = MemoryPath::sanitised(path);
            assert!(is_safe(&sanitised), "{path:?}");
            assert_eq!(is_hidden(&sanitised), is_hidden(path), "{path:?}");
            assert_eq!(unsanitised(&sanitised), path);
        }
        assert_eq!(MemoryPath::sanitised("notes/a.md"), "notes/a.md");
    }

    #[test]
    fn a_suffix_goes_before_the_extension_of_the_file() {
        assert_eq!(with_suffix("v1.0/a.b.md", "-2"), "v1.0/a.b-2.md");
        assert_eq!(with_suffix("v1.0/plain", "-2"), "v1.0/plain-2");
    }
}
