#![no_main]

use polyad::files::Format;

const LOCAL: &[u8] = b"PK\x03\x04";
const CENTRAL: &[u8] = b"PK\x01\x02";

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    polyad_fuzz::check(Format::Npz, file);
    polyad_fuzz::check(Format::Npz, &with_right_sums(file));
});

/// No mutation of a stored member would otherwise get past its checksum.
fn with_right_sums(file: &[u8]) -> Vec<u8> {
    let number = |at: usize, len: usize| {
        Some(file.get(at..at + len)?.iter().rev().fold(0, |sum, &byte| sum << 8 | byte as usize))
    };
    let sum_of = |entry: usize| {
        let local = number(entry + 42, 4).filter(|&at| file.get(at..at + 4) == Some(LOCAL))?;
        let start = local + 30 + number(local + 26, 2)? + number(local + 28, 2)?;
        Some((local, crc32fast::hash(file.get(start..start + number(entry + 20, 4)?)?)))
    };
    let mut mended = file.to_vec();
    for entry in (0..file.len()).filter(|&at| file[at..].starts_with(CENTRAL)) {
        if let Some((local, sum)) = sum_of(entry) {
            for at in [entry + 16, local + 14] {
                mended[at..at + 4].copy_from_slice(&sum.to_le_bytes());
            }
        }
    }
    mended
}
