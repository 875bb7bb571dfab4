//! Fourier transforms of arrays. The kernels' own tests cover the lengths.

use std::f64::consts::TAU;

use polyad::fft::{self, Norm, Transform};
use polyad::{Complex, ErrorKind, Result, prelude::*};

use crate::machine::at_every_level;

#[track_caller]
fn check(name: &str, want: &Array, operation: impl Fn() -> Result<Array>) -> Result<()> {
    for (context, got) in at_every_level(name, operation) {
        assert_eq!((got.dtype(), got.shape()), (want.dtype(), want.shape()), "{context}");
        assert!((got - want).abs()?.max(..)?.item::<f64>()? < 1e-11, "{context}");
    }
    Ok(())
}

/// The matrix of the forward transform.
fn by_definition(len: usize) -> Result<Array> {
    let turns = (0..len * len).map(|at| (at / len * (at % len) % len) as f64 / len as f64);
    Array::from_vec(turns.map(|turns| Complex::cis(-TAU * turns)).collect(), &[len, len])
}

#[test]
fn two_axes_of_any_strides_agree_with_the_definition() -> Result<()> {
    let x = Array::arange(0, 3 * 20 * 33, 1, DType::F64)?.square()?.sin()?.reshape(&[3, 20, 33])?;
    for x in [x.flip(1)?, x.matrix_transpose()?, x.contiguous(Order::F)?, x] {
        let [rows, columns] = [x.shape()[1], x.shape()[2]];
        let spectrum = by_definition(rows)?.matmul(&x)?.matmul(&by_definition(columns)?)?;
        let half = spectrum.slice(s![.., .., ..columns / 2 + 1])?;
        let whole = Transform::along([1, 2]).lengths(&[rows, columns]);
        check("fft", &spectrum, || fft::fft(&x, [1, 2]))?;
        check("ifft", &x.astype(DType::Complex128)?, || fft::ifft(&spectrum, [-1, -2]))?;
        check("rfft", &half, || fft::rfft(&x, [1, 2]))?;
        check("irfft", &x, || fft::irfft(&half, whole.clone()))?;
        check("ihfft", &half.conj()?, || fft::ihfft(&x, whole.clone().norm(Norm::Forward)))?;
        check("hfft", &x, || fft::hfft(&half.conj()?, whole.clone().norm(Norm::Forward)))?;
    }
    Ok(())
}

#[test]
fn a_length_that_no_memory_holds_is_an_error() {
    let error = fft::fft(&array![1.0], Transform::along(0).lengths(&[1 << 50])).unwrap_err();
    assert_eq!((error.kind(), error.operation()), (ErrorKind::Memory, "fft"));
}
