//! A merge never panics, and gives the same text whichever side is ours.
#![no_main]

use git_mem::merge_markdown;

/// The input is a base and two sides, with a NUL between each and the next.
fn check_merge(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let parts: Vec<&str> = text.splitn(3, '\0').collect();
    let [base, ours, theirs] = parts[..] else {
        return;
    };
    let merged = merge_markdown(base, ours, theirs);
    let merged_the_other_way = merge_markdown(base, theirs, ours);
    assert_eq!(merged, merged_the_other_way);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_merge(bytes));
