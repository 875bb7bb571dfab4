//! What `savetxt` writes reads back the same.

use polyad::prelude::*;
use polyad::{Complex, ErrorKind, Result, SaveTextOptions, TextOptions, loadtxt_from, savetxt_to};
use proptest::prelude::*;
use proptest::sample::select;

use crate::bad_input::assert_refused;
use crate::inputs::{Fill, Random, cases, recipe};
use crate::machine::bytes;

fn written(array: &Array, options: &SaveTextOptions) -> Result<String> {
    let mut text = Vec::new();
    savetxt_to(&mut text, array, options)?;
    Ok(String::from_utf8(text).unwrap())
}

fn assert_reads_back(array: &Array, delimiter: char) -> Result<()> {
    let text = written(array, &SaveTextOptions::new().delimiter(delimiter))?;
    let back = loadtxt_from(text.as_bytes(), &TextOptions::new().dtype(array.dtype()))?;
    assert_eq!((back.values.shape(), back.names), (array.shape(), None));
    assert!(bytes(&back.values) == bytes(array), "{}", array.dtype());
    Ok(())
}

#[test]
fn values_are_spelt_as_numpy_reads_them() -> Result<()> {
    let plain = |array| written(&array, &SaveTextOptions::new());
    assert_eq!(
        plain(array![[0.1, -0.0, 1e300, f64::NAN, -f64::INFINITY]])?,
        "0.1 -0.0 1e300 nan -inf\n"
    );
    assert_eq!(plain(array![true, false])?, "1\n0\n");
    assert_eq!(plain(array![Complex::new(0.1_f32, -2.0)])?, "(0.1-2.0j)\n");
    Ok(())
}

#[test]
fn floats_of_any_bit_pattern_read_back_the_same() -> Result<()> {
    let mut random = Random(1);
    let noise = Vec::from_iter((0..16_000).flat_map(|_| random.bits().to_ne_bytes()));
    for dtype in DType::all().filter(|dtype| dtype.is_inexact()) {
        let array = Array::from_bytes(&noise, dtype, &[noise.len() / dtype.itemsize() / 8, 8])?;
        assert_reads_back(&array.isnan()?.select(f64::NAN, &array)?, ',')?;
    }
    Ok(())
}

#[test]
fn awkward_names_read_back_the_same() -> Result<()> {
    let names = ["# of days", "a, b", "say \"x\"", "two\nlines", "µm"];
    for delimiter in [',', ';', '\t', ' '] {
        let options = SaveTextOptions::new().delimiter(delimiter).names(names);
        let text = written(&array![[1, 2, 3, 4, 5]], &options)?;
        assert_eq!(loadtxt_from(text.as_bytes(), &TextOptions::new())?.names.unwrap(), names);
    }
    Ok(())
}

#[test]
fn a_name_stays_text() -> Result<()> {
    let names = ["id", "=1+1", "2020", "nan", "'-x", "'tis"];
    let text = written(&array![[1, 2, 3, 4, 5, 6]], &SaveTextOptions::new().names(names))?;
    assert_eq!(text, "id '=1+1 '2020 'nan ''-x 'tis\n1 2 3 4 5 6\n");
    assert_eq!(loadtxt_from(text.as_bytes(), &TextOptions::new())?.names.unwrap(), names);
    Ok(())
}

#[test]
fn what_is_not_a_table_is_refused() {
    let new = SaveTextOptions::new;
    assert_refused(written(&array![[[1]]], &new()), ErrorKind::Shape, &["savetxt:", "(1, 1, 1)"]);
    assert_refused(written(&array![[1, 2]], &new().names(["a"])), ErrorKind::Value, &["2 columns"]);
    assert_refused(written(&array![1], &new().delimiter('.')), ErrorKind::Value, &["'.'"]);
}

#[test]
fn a_stream_that_fails_at_the_last_moment_is_an_error() {
    let full = savetxt_to(&mut [0_u8; 3][..], &array![1, 2], &SaveTextOptions::new());
    assert_refused(full, ErrorKind::Io, &["savetxt:"]);
}

proptest! {
    #![proptest_config(cases(192))]

    #[test]
    fn any_table_reads_back_the_same(
        shape in [1..40_usize, 1..6], a in recipe(), delimiter in select(&[',', '\t', ' ', '|'][..]),
    ) {
        assert_reads_back(&a.array(&shape, Fill::Wild), delimiter)?;
    }
}
