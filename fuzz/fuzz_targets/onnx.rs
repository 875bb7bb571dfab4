#![no_main]

libfuzzer_sys::fuzz_target!(|rest: &[u8]| polyad_fuzz::check_model(0x08, rest));
