#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| polyad_fuzz::check(polyad::files::Format::Mxnet, file));
