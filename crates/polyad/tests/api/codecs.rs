//! The bytes of `codecs`, which users store. The Python tests check each codec's error.

use polyad::codecs::{Codec, decode, encode};
use polyad::prelude::*;
use polyad::{ErrorKind, Result};

use crate::bad_input::assert_refused;

/// `[[-1.0, 0.5, 254.0]]` in `f32`, as version 1 holds it. These must always decode.
const STORED: [(Codec, &[u8]); 4] = [
    (
        Codec::Gzip,
        b"\x89POLYAD\x01\x04gzip\x07float32\x02\x01\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\
        \x1f\x8b\x08\0\0\0\0\0\x02\x03\x63\x60\x68\xd8\xcf\xc0\xc0\x60\xcf\xc0\
        \x50\xe7\x0c\0\x27\xab\x15\x77\x0c\0\0\0\x9b\x33\xce\xe9",
    ),
    (
        Codec::Zstd,
        b"\x89POLYAD\x01\x04zstd\x07float32\x02\x01\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\
        \x28\xb5\x2f\xfd\x20\x0c\x61\0\0\0\0\x80\xbf\0\0\0\x3f\0\0\x7e\
        \x43\x76\x5f\xd9\xc6",
    ),
    (
        Codec::Float16,
        b"\x89POLYAD\x01\x07float16\x07float32\x02\x01\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\
        \0\xbc\0\x38\xf0\x5b\xae\xef\xae\x46",
    ),
    (
        Codec::Int8,
        b"\x89POLYAD\x01\x04int8\x07float32\x02\x01\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\
        \0\0\0\0\0\0\xf0\xbf\0\0\0\0\0\xc0\x6f\x40\0\x02\xff\x36\
        \x14\xf3\x7f",
    ),
];

#[test]
fn stored_bytes_still_decode() -> Result<()> {
    let array = array![[-1.0_f32, 0.5, 254.0]];
    for (codec, bytes) in STORED {
        let want = if codec == Codec::Int8 { array![[-1.0, 1.0, 254.0]] } else { array.clone() };
        let got = decode(bytes)?;
        assert_eq!((got.dtype(), got), (DType::F32, want.clone()), "{codec}");
        assert_eq!(decode(&encode(&array, codec)?)?, want, "{codec}");
    }
    Ok(())
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    for (_, bytes) in STORED {
        for at in 0..bytes.len() {
            let mut changed = bytes.to_vec();
            changed[at] ^= 4;
            assert_refused(decode(&changed), ErrorKind::Format, &["decode:"]);
            assert_refused(decode(&bytes[..at]), ErrorKind::Format, &["decode:"]);
        }
    }
}

#[test]
fn a_later_version_is_named() {
    assert_refused(decode(b"\x89POLYAD\x02"), ErrorKind::Format, &["version 2"]);
}
