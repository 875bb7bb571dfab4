//! What holds for every file format. The Python tests exchange each with its own library.

use polyad::files::{AnyArray, Contents, Format, LoadOptions, SaveOptions};
use polyad::prelude::*;
use polyad::sparse::{self, SparseArray};
use polyad::{Complex, ErrorKind, Kind, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::bad_input::assert_refused;
use crate::inputs::{Fill, cases, recipe, small_shape};
use crate::machine::bytes;

fn saved(format: Format, contents: impl Into<Contents>) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    SaveOptions::new().format(format).save_to(&mut file, contents)?;
    Ok(file)
}

/// Loads `file`. The format is named only for a FlatArray, which has no signature.
fn loaded(format: Format, file: &[u8]) -> Result<Contents> {
    let named = Some(format).filter(|&format| format == Format::FlatArray);
    named.into_iter().fold(LoadOptions::new(), LoadOptions::format).load_from(file)
}

fn formats() -> impl Strategy<Value = Format> {
    select(Vec::from_iter(Format::all()))
}

fn holds(format: Format, array: &Array) -> bool {
    let dtype = array.dtype();
    match format {
        Format::Npy | Format::Npz => dtype != DType::BF16,
        Format::Safetensors => dtype != DType::Complex128,
        Format::Nd4jBeta3 => matches!(dtype, DType::F32 | DType::F64) && array.size() > 0,
        _ => !dtype.is_complex(),
    }
}

#[test]
fn a_format_is_known_by_its_name() -> Result<()> {
    Format::all().try_for_each(|format| format.name().parse().map(|back| assert_eq!(format, back)))
}

#[test]
fn what_a_format_cannot_hold_is_refused_before_any_byte() -> Result<()> {
    let matrix = SparseArray::from_dense(&array![[0.0, 1.0]], sparse::Format::Csr)?;
    let (one, halves) = (array![1], Array::zeros(&[1], DType::BF16)?);
    let with_scalar = [("a", AnyArray::from(&matrix)), ("b", Array::scalar(1).into())];
    let huge = Array::scalar(0_u8).broadcast_to(&[1 << 31])?;
    let table: [(_, Contents, _, _); 12] = [
        (Format::Npy, [("a", &one), ("b", &one)].into(), ErrorKind::Value, "2 arrays"),
        (Format::Npy, (&matrix).into(), ErrorKind::Value, "sparse"),
        (Format::Npz, [("a", &one), ("b", &halves)].into(), ErrorKind::DType, "\"b\""),
        (Format::Npz, [("a", &matrix)].into(), ErrorKind::Value, "alone"),
        (Format::Npz, matrix.astype(DType::F16)?.into(), ErrorKind::DType, "float16"),
        (Format::Safetensors, [("__metadata__", &one)].into(), ErrorKind::Value, "name"),
        (Format::MatrixMarket, (&one).into(), ErrorKind::Shape, "(1,)"),
        (Format::Nd4jText, array![(1_i64 << 53) + 1].into(), ErrorKind::DType, "round"),
        (Format::Nd4jText, array![Complex::new(1.0, 2.0)].into(), ErrorKind::DType, "complex"),
        (Format::FlatArray, huge.into(), ErrorKind::Shape, "2147483648 bytes"),
        (Format::Mxnet, with_scalar.into(), ErrorKind::Shape, "\"b\""),
        (Format::Csv, Array::zeros(&[2, 0], DType::F64)?.into(), ErrorKind::Shape, "(2, 0)"),
    ];
    for (format, contents, kind, cause) in table {
        let mut file = Vec::new();
        let refusal = SaveOptions::new().format(format).save_to(&mut file, contents);
        assert_refused(refusal, kind, &["save:", cause]);
        assert!(file.is_empty(), "{format}");
    }
    Ok(())
}

#[test]
fn a_file_of_another_format_than_the_one_named_is_refused() -> Result<()> {
    let load = |format, file: &[u8]| LoadOptions::new().format(format).load_from(file);
    let file = saved(Format::MatrixMarket, array![[1]])?;
    assert_refused(load(Format::Csv, &file), ErrorKind::Format, &["mtx, not csv"]);
    assert_refused(load(Format::Mxnet, b"1,2\n"), ErrorKind::Format, &["mxnet"]);
    Ok(())
}

#[test]
fn binary_files_follow_one_another_in_a_stream() -> Result<()> {
    let formats =
        [Format::Nd4j, Format::Safetensors, Format::Mxnet, Format::Nd4jBeta3, Format::Npy];
    let files = formats.map(|format| saved(format, array![1.0, 2.0]));
    let stream = files.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let mut rest = &stream[..];
    for format in formats {
        assert_eq!(polyad::load_from(&mut rest)?, array![1.0, 2.0], "{format}");
    }
    assert!(rest.is_empty());
    Ok(())
}

#[test]
fn an_array_of_many_pieces_reads_back_from_a_file() -> Result<()> {
    let (folder, array) = (tempfile::tempdir()?, Array::from_iter(0..1_200_000_i64).flip(0)?);
    for (name, is_compressed) in
        [("a.nd4j", true), ("a.nd4j", false), ("a.npz", false), ("a", false)]
    {
        let path = folder.path().join(name);
        SaveOptions::new().compress(is_compressed).save(&path, &array)?;
        assert!(polyad::load(&path)? == array, "{name}");
    }
    Ok(())
}

#[test]
fn large_arrays_that_threads_write_keep_their_places_among_small_ones() -> Result<()> {
    let (folder, large) = (tempfile::tempdir()?, Array::from_iter(0..9_000_001_i32));
    let arrays = [("a", array![1_u8]), ("b", large.clone()), ("c", array![2.0]), ("d", large + 1)];
    for format in [Format::Mxnet, Format::Safetensors] {
        let path = folder.path().join("a");
        SaveOptions::new().format(format).save(&path, arrays.clone())?;
        assert!(std::fs::read(path)? == saved(format, arrays.clone())?, "{format}");
    }
    Ok(())
}

#[test]
fn mxnet_holds_every_sparse_array() -> Result<()> {
    use sparse::Format::{Coo, Csc, Csr, RowSparse};
    let (matrix, cube) = (array![[0, 1], [0, 0], [2, 3]], array![[[0, 0]], [[0, 4]]]);
    let table = [(&matrix, Csc, Csr), (&matrix, RowSparse, RowSparse), (&cube, Coo, RowSparse)];
    for (dense, given, stored) in table {
        let file = saved(Format::Mxnet, [("x", SparseArray::from_dense(dense, given)?)])?;
        let back = loaded(Format::Mxnet, &file)?.into_named();
        assert_eq!((back.sparse("x")?.format(), &back.either("x")?.to_dense()?), (stored, dense));
    }
    Ok(())
}

proptest! {
    #![proptest_config(cases(768))]

    #[test]
    fn a_binary_format_keeps_an_array_or_refuses_it(
        shape in small_shape(), a in recipe(),
        format in formats().prop_filter("binary", |format| !format.is_text()),
    ) {
        let array = a.array(&shape, Fill::Wild);
        let file = saved(format, &array);
        assert_eq!(file.is_ok(), holds(format, &array));
        if let Ok(file) = file {
            let back = loaded(format, &file)?.into_one()?.to_dense()?;
            assert_eq!((back.dtype(), back.shape()), (array.dtype(), array.shape()));
            assert!(bytes(&back) == bytes(&array));
        }
    }

    #[test]
    fn nd4j_text_keeps_every_float(shape in small_shape(), a in recipe()) {
        let a = if a.dtype.kind() == Kind::Float { a } else { a.of(DType::F64) };
        let array = a.array(&shape, Fill::Wild);
        let back = polyad::load_from(&saved(Format::Nd4jText, &array)?[..])?;
        assert!(back.array_equal_nan(&array.astype(DType::F64)?)?);
    }

    #[test]
    fn a_damaged_file_never_yields_more_than_it_holds(
        format in formats(), damage in vec((any::<Index>(), any::<u8>()), 1..4),
    ) {
        let mut file = saved(format, array![[1.0_f32, 2.0], [3.0, 4.0]])?;
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut file) = byte);
        for (_, array) in loaded(format, &file).map(Contents::into_named).unwrap_or_default().iter() {
            assert!(array.to_dense()?.size() <= file.len());
        }
    }
}
