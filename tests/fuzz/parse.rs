//! Nothing that reads a memory file panics, whatever the file holds.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| git_mem::fuzz_readers(bytes));
