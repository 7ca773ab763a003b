//! File names that work here, but not on every machine.

use super::{Fault, Finding};
use crate::memory::Tree;
use crate::memory::path::is_forbidden_on_windows;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

pub fn check_names(files: &Tree) -> Vec<Finding> {
    let mut spellings = HashMap::new();
    let mut findings = Vec::new();
    for path in files.keys() {
        if let Some(earlier) = spellings.insert(folded(path), path) {
            let other = earlier.to_string();
            findings.push(Finding::of_file(path, Fault::NameClash { other }));
        } else if is_forbidden_on_windows(path) {
            findings.push(Finding::of_file(path, Fault::NameForbiddenOnWindows));
        }
    }
    findings
}

/// The path as a file system compares it, if it ignores case and Unicode form.
fn folded(path: &str) -> String {
    if path.is_ascii() {
        path.to_ascii_lowercase()
    } else {
        path.nfc().collect::<String>().to_lowercase()
    }
}
