#![no_main]

// The input is a base and two sides, parted by NUL.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [base, ours, theirs] = String::from_utf8_lossy(bytes)
        .splitn(3, '\0')
        .collect::<Vec<_>>()[..]
    {
        assert_eq!(
            git_mem::merge_markdown(base, ours, theirs),
            git_mem::merge_markdown(base, theirs, ours)
        );
    }
});
