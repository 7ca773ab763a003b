//! Git gives up on a file system that has no flush, as some network and FUSE ones do. A command
//! that failed for that reason is run again without flushes.

/// How systems word "this file system cannot flush".
const UNSUPPORTED_WORDS: [&str; 3] = ["Invalid argument", "not supported", "not implemented"];

/// Whether git's `words` say that a flush is not supported. One that failed is another matter.
pub fn is_unsupported(words: &str) -> bool {
    words.lines().any(|line| {
        line.contains("fsync error") && UNSUPPORTED_WORDS.iter().any(|sign| line.contains(sign))
    })
}

/// The setting that stops git from flushing.
pub fn turned_off() -> (String, String) {
    ("core.fsync".to_owned(), "none".to_owned())
}
