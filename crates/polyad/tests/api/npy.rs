//! The `.npy` format, against bytes put together from its specification.

use std::io::{self, Write};

use polyad::prelude::*;
use polyad::{Complex, ErrorKind, Result, load, load_from, save_to};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::bad_input::assert_refused;
use crate::inputs::{Fill, cases, recipe, shape};
use crate::machine::bytes;

fn npy(version: u8, dict: &str, data: &[u8]) -> Vec<u8> {
    let length = (dict.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, dict.as_bytes(), data].concat()
}

fn dict(descr: &str, shape: &str) -> String {
    format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n")
}

fn saved(array: &Array) -> Vec<u8> {
    let mut file = Vec::new();
    save_to(&mut file, array).unwrap();
    file
}

#[test]
#[cfg(target_endian = "little")]
fn it_writes_the_bytes_that_numpy_does() {
    let dict = "{'descr': '<i2', 'fortran_order': True, 'shape': (3, 2), }";
    let want = npy(1, &format!("{dict:117}\n"), &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
    assert_eq!(saved(&array![[1_i16, 2, 3], [4, 5, 6]].t()), want);
}

#[test]
fn every_version_and_spelling_of_the_header_is_read() -> Result<()> {
    let dicts = [
        "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2), }      \n",
        "{u'descr': u'<u1', u'fortran_order': True, u'shape': (2L, 2L)}",
        r#"{"shape":(2,2,),"fortran_order":True,"descr":"u1"}"#,
    ];
    for (version, dict) in [1, 2, 3].into_iter().flat_map(|version| dicts.map(|d| (version, d))) {
        let array = load_from(&npy(version, dict, &[1, 2, 3, 4])[..])?;
        assert_eq!((array.to_vec::<u8>()?, array.strides()), (vec![1, 3, 2, 4], &[1, 2][..]));
    }
    Ok(())
}

#[test]
fn either_byte_order_is_read() -> Result<()> {
    let read = |descr, data: &[u8]| load_from(&npy(1, &dict(descr, "()"), data)[..]);
    assert_eq!(read("'>i2'", &[1, 2])?.item::<i16>()?, 0x102);
    assert_eq!(read("'<i2'", &[1, 2])?.item::<i16>()?, 0x201);
    assert_eq!(read("'>f8'", &0.1_f64.to_be_bytes())?.item::<f64>()?, 0.1);
    let parts = [1.5_f32.to_be_bytes(), 0.1_f32.to_be_bytes()];
    assert_eq!(
        read("'>c8'", parts.as_flattened())?.item::<Complex<f32>>()?,
        Complex::new(1.5, 0.1)
    );
    Ok(())
}

#[test]
fn dtypes_that_cannot_cross_are_refused_by_name() -> Result<()> {
    let nested = "[".repeat(50_000);
    let table = [
        ("'|O'", "pickled Python objects"),
        ("'<U3'", "strings"),
        ("'<M8[s]'", "dates"),
        ("'<f16'", "<f16"),
        ("[('x', '<f4')]", "structured"),
        (&nested, "structured"),
    ];
    for (descr, name) in table {
        let file = npy(1, &dict(descr, "(1,)"), &[0; 16]);
        assert_refused(load_from(&file[..]), ErrorKind::DType, &["load:", name]);
    }
    let halves = Array::zeros(&[2], DType::BF16)?;
    assert_refused(save_to(io::sink(), &halves), ErrorKind::DType, &["bfloat16", "astype"]);
    Ok(())
}

#[test]
fn a_corrupt_header_is_refused() {
    let table = [
        (npy(4, &dict("'<f4'", "()"), &[0; 4]), "version is 4.0"),
        (npy(1, &dict("'<f4'", "(-1,)"), &[]), "length of an axis"),
        (npy(1, &dict("'<f4'", "(99999999999999999999,)"), &[]), "length of an axis"),
        (npy(1, "{'descr': '<f4', 'shape': ()}", &[0; 4]), "no 'fortran_order'"),
        (npy(1, &(dict("'<f4'", "()") + "x"), &[0; 4]), "nothing more"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "claims 4294967295 bytes"),
    ];
    for (file, cause) in table {
        assert_refused(load_from(&file[..]), ErrorKind::Format, &[cause]);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let file = saved(&array![1.0, 2.0, 3.0]);
    for len in 0..file.len() {
        let cause = if len < 6 { "row" } else { "cut short" };
        assert_refused(load_from(&file[..len]), ErrorKind::Format, &[cause]);
    }
}

/// If the memory were allocated first, the error would be of the kind `Memory`.
#[test]
fn a_header_that_claims_too_much_is_refused_before_allocating() -> Result<()> {
    let file = npy(1, &dict("'<f8'", "(1000000000, 100000000)"), &[0; 24]);
    let cause = "needs 800000000000000000 bytes, but 24 follow";
    assert_refused(load_from(&file[..]), ErrorKind::Format, &[cause]);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("liar.npy");
    std::fs::write(&path, file)?;
    assert_refused(load(&path), ErrorKind::Format, &["liar.npy", cause]);
    Ok(())
}

#[test]
fn arrays_follow_one_another_in_a_stream() -> Result<()> {
    let arrays = [array![1_u8], Array::from_iter(0..1_000_001), array![true]];
    let stream = arrays.each_ref().map(saved).concat();
    let mut rest = &stream[..];
    for array in arrays {
        assert!(load_from(&mut rest)? == array);
    }
    assert!(rest.is_empty());
    Ok(())
}

#[test]
fn a_strided_array_is_written_in_bounded_pieces() -> Result<()> {
    struct Writes(Vec<Vec<u8>>);
    impl Write for Writes {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push(bytes.to_vec());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let array = Array::from_iter(0..1_200_000_i64).reshape(&[2, 600, 1000])?.flip(1)?;
    let mut writes = Writes(Vec::new());
    save_to(&mut writes, &array)?;
    assert!(writes.0.iter().all(|piece| piece.len() <= 4 << 20));
    assert!(load_from(&writes.0.concat()[..])? == array);
    Ok(())
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn any_array_reads_back_the_same(shape in shape(), a in recipe()) {
        prop_assume!(a.dtype != DType::BF16);
        let array = a.array(&shape, Fill::Wild);
        let back = load_from(&saved(&array)[..])?;
        assert_eq!((back.dtype(), back.shape()), (array.dtype(), array.shape()));
        assert!(bytes(&back) == bytes(&array));
        assert!(back.is_contiguous(Order::F) || !array.is_contiguous(Order::F));
    }

    #[test]
    fn a_damaged_header_never_yields_more_than_the_file_holds(damage in vec((6..70_usize, 32..128_u8), 1..3)) {
        let mut file = saved(&array![[1_i16, 2], [3, 4]]);
        damage.into_iter().for_each(|(at, byte)| file[at] = byte);
        assert!(load_from(&file[..]).map_or(true, |array| array.nbytes() <= file.len()));
    }
}
