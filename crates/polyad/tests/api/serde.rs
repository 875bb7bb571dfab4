//! Arrays through serde. The literal texts and bytes here are what users have stored.

use polyad::Complex;
use polyad::prelude::*;
use polyad::sparse::{Format, SparseArray};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn the_stored_forms_never_change() -> Outcome {
    let x = array![[Complex::new(0.5_f32, f32::NEG_INFINITY)], [Complex::new(-0.0, f32::INFINITY)]];
    let text = r#"{"dtype":"complex64","shape":[2,1],"data":[0.5,"-inf",-0.0,"inf"]}"#;
    assert_eq!(serde_json::to_string(&x)?, text);
    assert_eq!(serde_json::from_str::<Array>(text)?.as_bytes(), x.as_bytes());

    let bytes = b"\x05int16\x01\x02\x04\x01\x00\xfe\xff";
    assert_eq!(postcard::to_stdvec(&array![1_i16, -2])?, bytes);
    assert_eq!(postcard::from_bytes::<Array>(bytes)?.to_vec::<i16>()?, [1, -2]);

    let text = r#"{"format":"csr","shape":[1,3],"data":{"dtype":"uint8","shape":[1],"data":[7]},"pattern":[{"dtype":"int32","shape":[1],"data":[2]},{"dtype":"int32","shape":[2],"data":[0,1]}]}"#;
    let dense = array![[0_u8, 0, 7]];
    assert_eq!(serde_json::to_string(&SparseArray::from_dense(&dense, Format::Csr)?)?, text);
    assert_eq!(serde_json::from_str::<SparseArray>(text)?.to_dense()?, dense);
    Ok(())
}

#[test]
fn every_dtype_and_layout_comes_back_exactly() -> Outcome {
    for dtype in DType::all() {
        let bytes = Vec::from_iter((0..12 * dtype.itemsize()).map(|at| (at * 157 + at / 3) as u8));
        let whole = Array::from_bytes(&bytes, dtype, &[3, 4])?;
        let largest = Array::from_bytes(&vec![255; dtype.itemsize()], dtype, &[])?;
        for x in [whole.t(), whole.slice(s![..;-2, 1])?, whole.slice(s![..0])?, largest] {
            let from_text: Array = serde_json::from_str(&serde_json::to_string(&x)?)?;
            for back in [from_text, postcard::from_bytes(&postcard::to_stdvec(&x)?)?] {
                assert_eq!((back.dtype(), back.shape()), (dtype, x.shape()));
                let is_same = back.equal(&x)? | (back.isnan()? & x.isnan()?);
                assert!(is_same.all(..)?.item::<bool>()?, "{x:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn every_sparse_format_comes_back() -> Outcome {
    let dense = array![[0.0, 1.5], [0.0, 0.0], [2.5, 0.0]];
    for format in [Format::Coo, Format::Csr, Format::Csc, Format::RowSparse] {
        let bytes = postcard::to_stdvec(&SparseArray::from_dense(&dense, format)?)?;
        let back: SparseArray = postcard::from_bytes(&bytes)?;
        assert_eq!((back.format(), &back.to_dense()?), (format, &dense));
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() {
    for (dtype, shape, data, words) in [
        ("float64", "[1000000000000]", "[1.0]", "there are 1"),
        ("int8", "[1]", "[300]", "300"),
        ("int8", "[2]", "[1, 1.5]", "element 1 is 1.5"),
        ("float64", "[1]", "[null]", "must be a number"),
        ("complex64", "[1]", "[1.0]", "whole number"),
        ("decimal", "[1]", "[1]", "decimal"),
    ] {
        let text = format!(r#"{{"data":{data},"shape":{shape},"dtype":"{dtype}"}}"#);
        let error = serde_json::from_str::<Array>(&text).expect_err(&text);
        assert!(error.to_string().contains(words), "{text}: {error}");
    }
}
