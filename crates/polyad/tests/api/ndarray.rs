//! Conversions to and from `ndarray`, whose own slicing is the oracle.

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, ArrayViewD, Axis};
use polyad::prelude::*;
use polyad::{ErrorKind, Result};

fn counting() -> Array3<i32> {
    Array3::from_shape_vec((2, 3, 4), (0..24).collect()).expect("the shape fits")
}

#[test]
fn an_owned_array_is_taken_over_in_any_layout() -> Result<()> {
    let mut inverted = counting().reversed_axes();
    inverted.invert_axis(Axis(1));
    let (stepped, empty) = (ndarray::s![1.., ..;-2, 1..3], ndarray::s![.., 3.., ..]);
    for theirs in
        [counting(), inverted, counting().slice_move(stepped), counting().slice_move(empty)]
    {
        let (expected, first) = (theirs.clone(), theirs.first().map(std::ptr::from_ref));
        assert_eq!(
            Array::try_from(expected.view())?.to_vec::<i32>()?,
            Vec::from_iter(expected.iter().copied())
        );
        let ours = Array::try_from(theirs)?;
        let back = ArrayView3::<i32>::try_from(&ours)?;
        assert_eq!((back, back.first().map(std::ptr::from_ref)), (expected.view(), first));
        assert_eq!(Array3::<i32>::try_from(&ours)?, expected);
    }
    Ok(())
}

#[test]
fn broadcasts_and_single_values_can_be_viewed() -> Result<()> {
    let rows = array![true, false].flip(0)?.broadcast_to(&[2, 2])?;
    assert_eq!(ArrayView2::<bool>::try_from(&rows)?, ndarray::array![[false, true], [false, true]]);
    let last = array![1.5, 2.5].slice(s![-1])?;
    assert_eq!(ArrayViewD::<f64>::try_from(&last)?, ndarray::arr0(2.5).into_dyn());
    Ok(())
}

#[test]
fn another_dtype_or_rank_is_refused() {
    let x = array![1.0, 2.0];
    let error = Array2::<f64>::try_from(&x).expect_err("it has one axis");
    assert!(error.to_string().contains("(2,) does not have 2 axes"), "{error}");
    assert_eq!(ArrayViewD::<f32>::try_from(&x).map_err(|e| e.kind()), Err(ErrorKind::DType));
}
