//! File names that work here, but not on every machine.

use super::{Finding, Rule};
use crate::memory::Tree;
use crate::memory::tree::is_forbidden_on_windows;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

pub fn check_names(files: &Tree) -> Vec<Finding> {
    let (mut first_spellings, mut findings) = (HashMap::new(), Vec::new());
    for path in files.keys() {
        let folded = if path.is_ascii() {
            path.to_ascii_lowercase()
        } else {
            path.nfc().collect::<String>().to_lowercase()
        };
        let fault = match first_spellings.insert(folded, path) {
            Some(other) => format!(
                "its name differs from {other} only in case or Unicode form, so macOS and Windows can hold just one"
            ),
            None if is_forbidden_on_windows(path) => "Windows forbids its name".to_owned(),
            None => continue,
        };
        findings.push(Finding::new(Rule::FileName, path, 1, fault, "rename it"));
    }
    findings
}
