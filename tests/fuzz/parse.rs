#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| git_mem::fuzz_readers(bytes));
