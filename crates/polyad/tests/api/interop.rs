//! The standard traits, and sliding windows.

use polyad::prelude::*;
use polyad::{Complex, ErrorKind, Result, grad, jit};

#[test]
fn values_convert_both_ways_and_keep_their_dtype() -> Result<()> {
    assert_eq!(Array::from(&[1_u8, 2][..]).to_vec::<u8>()?, [1, 2]);
    assert_eq!(Vec::<i32>::try_from(&array![[1, 2], [3, 4]].t())?, [1, 3, 2, 4]);
    let z = Complex::new(1.0_f32, 2.0);
    assert_eq!(Complex::<f32>::try_from(&Array::from(z))?, z);
    assert_eq!(f32::try_from(&Array::from(1.0_f64)).map_err(|e| e.kind()), Err(ErrorKind::DType));
    assert_eq!(Array::default().shape(), [0]);
    Ok(())
}

#[test]
fn an_array_is_iterated_along_any_axis_from_either_end() -> Result<()> {
    let x = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(Vec::from_iter(&x), [array![1, 2, 3], array![4, 5, 6]]);
    let mut columns = x.sub_arrays(-1)?;
    assert_eq!((columns.len(), columns.next_back()), (3, Some(array![3, 6])));
    assert_eq!((columns.nth(1), columns.next()), (Some(array![2, 5]), None));
    assert!(Array::scalar(1).sub_arrays(0).is_err());
    Ok(())
}

#[test]
fn sums_and_products_broadcast_and_change_no_term() {
    let terms = [array![1.0_f32, 2.0], array![[10.0_f32], [20.0]]];
    assert_eq!(terms.iter().sum::<Array>(), array![[11.0, 12.0], [21.0, 22.0]]);
    assert_eq!(terms.iter().product::<Array>().dtype(), DType::F32);
    assert_eq!(terms[0], array![1.0, 2.0]);
    assert_eq!(terms[..0].iter().product::<Array>(), Array::scalar(1.0));
}

#[test]
fn traced_windows_are_those_in_memory_and_have_gradients() -> Result<()> {
    let x = Array::arange(0, 20, 1, DType::F64)?.reshape(&[4, 5])?.flip(0)?;
    let windows = |x: &Array| x.sliding_window_view(&[2, 3, 2], [1, 0, -1]);
    assert_eq!(windows(&x)?.shape(), [2, 3, 2, 3, 2]);
    assert_eq!(jit(windows)(&x)?, windows(&x)?);
    let uses = grad(|x: &Array| x.sliding_window_view(&[3], 0)?.sum(..));
    assert_eq!(uses(&array![0.0, 0.0, 0.0, 0.0])?, array![1.0, 2.0, 2.0, 1.0]);
    Ok(())
}

#[test]
fn elements_are_read_as_any_type_that_holds_them_all() -> Result<()> {
    let x = array![[1_u8, 2], [3, 200]].t();
    assert_eq!(x.to_vec::<i16>()?, [1, 3, 2, 200]);
    assert_eq!(x.get::<f32>(&[-1, -1])?, 200.0);
    assert_eq!(x.get::<i8>(&[0, 0]).unwrap_err().operation(), "get");
    assert!(array![1_i64].item::<f64>().is_err() && array![1.0].item::<f32>().is_err());
    Ok(())
}

#[test]
fn an_inclusive_range_ends_after_its_last_position() -> Result<()> {
    let x = array![0, 1, 2, 3];
    assert_eq!(x.slice(s![1..=2_usize])?, array![1, 2]);
    assert_eq!(x.slice(s![-3..=-2])?, array![1, 2]);
    assert_eq!(x.slice(s![2..=-1])?, x.slice(s![2..=usize::MAX])?);
    Ok(())
}

#[test]
fn exponents_are_those_of_plain_numbers_and_of_numpy() {
    let z = polyad::Complex::new(0.1_f32, -250.0);
    assert_eq!(format!("{:+12.1E}", Array::scalar(1234.5)), format!("{:+12.1E}", 1234.5));
    assert_eq!(format!("{:e} {:e}", Array::scalar(z), Array::scalar(1200)), format!("{z:e} 1.2e3"));
    assert_eq!(format!("{:e}", array![1.5, 1e10, f64::NAN]), "[1.5e+00 1.0e+10     nan]");
    assert_eq!(format!("{:.1E}", array![[10], [2000]]), "[[1.0E+01]\n [2.0E+03]]");
    assert_eq!(format!("{:E}", array![true, false]), "[ True False]");
}
