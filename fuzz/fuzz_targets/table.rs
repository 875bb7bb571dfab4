#![no_main]

use polyad::{DType, TextOptions};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    // Gzip has no limit here that suits the fuzzer's cap, and the other targets reach it.
    if file.starts_with(b"\x1f\x8b") {
        return;
    }
    let new = TextOptions::new;
    let options = [
        new(),
        new().header(true).dtype(DType::I16).missing(0.0),
        new().header(false).dtype(DType::Complex64).decimal(','),
        new().columns([-1]).comment("//").dtype(DType::Bool),
        new().skip_rows(1).max_rows(2).delimiter(' ').dtype(DType::F16),
    ];
    if let Ok(table) = polyad::loadtxt_from(file, &options[file.len() % options.len()]) {
        assert!(table.values.size() <= file.len());
        assert!(table.names.is_none_or(|names| names.len() == table.values.shape()[1]));
    }
});
