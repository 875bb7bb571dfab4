#![no_main]

use polyad::codecs;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    // No mutation would get past the checksum unless it is added here.
    let bytes = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    if let Ok(array) = codecs::decode_within(&bytes, polyad_fuzz::MAX_DECOMPRESSED) {
        assert!(array.nbytes() as u64 <= polyad_fuzz::MAX_DECOMPRESSED);
    }
});
