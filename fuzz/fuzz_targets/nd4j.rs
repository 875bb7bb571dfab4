#![no_main]

use polyad::files::Format;

libfuzzer_sys::fuzz_target!(|file: &[u8]| polyad_fuzz::check(Format::Nd4j, file));
