//! The special functions that are written in other operations.
//!
//! Where a function has two formulas, each gets a harmless argument outside its own range, so that the
//! one that is not chosen puts no NaN into a derivative.

use std::f64::consts::FRAC_1_SQRT_2;

use polyad_core::{DType, Result};

use crate::Array;

const LOG_SQRT_TAU: f64 = 0.9189385332046728;

/// `x` times a polynomial in it, whose highest power comes first.
fn series(coefficients: &[f64], x: &Array) -> Result<Array> {
    let first = x.multiply(coefficients[0])?;
    coefficients[1..].iter().try_fold(first, |sum, &next| sum.add(next)?.multiply(x))
}

pub(super) fn ndtr(x: &Array) -> Result<Array> {
    x.multiply(-FRAC_1_SQRT_2)?.erfc()?.multiply(0.5)
}

pub(super) fn log_ndtr(x: &Array) -> Result<Array> {
    // Beyond this the asymptotic series has converged, and `ndtr` has not yet underflowed.
    let edge = if x.dtype() == DType::F32 { -8.0 } else { -30.0 };
    let (is_far, is_positive) = (x.less(edge)?, x.greater(0)?);
    let (near, far) = (is_far.select(edge, x)?, is_far.select(x, edge)?);
    let tail = ndtr(&is_positive.select(near.negative()?, &near)?)?;
    let within =
        is_positive.select(tail.negative()?.log1p()?, is_positive.select(1, &tail)?.log()?)?;
    let excess = series(&[10395.0, -945.0, 105.0, -15.0, 3.0, -1.0], &far.reciprocal()?.square()?)?;
    let log_density = far.multiply(-0.5)?.multiply(&far)?.subtract(LOG_SQRT_TAU)?;
    is_far.select(log_density.subtract(far.negative()?.log()?)?.add(excess.log1p()?)?, within)
}

pub(super) fn logit(p: &Array) -> Result<Array> {
    // From a quarter up `2p - 1` is exact, and the quotient would lose digits near a half.
    let is_small = p.less(0.25)?;
    let (small, large) = (is_small.select(p, 0.25)?, is_small.select(0.25, p)?);
    let odds = small.divide(small.negative()?.add(1)?)?;
    is_small.select(odds.log()?, large.multiply(2)?.subtract(1)?.atanh()?.multiply(2)?)
}

pub(super) fn xlogy(x: &Array, y: &Array) -> Result<Array> {
    // Where the logarithm is finite it stays, as the derivative by `x`.
    let has_no_logarithm = y.less_equal(0)?.logical_or(y.isinf()?)?;
    let y = x.equal(0)?.logical_and(has_no_logarithm)?.select(1, y)?;
    x.multiply(y.log()?)?.add(0.0)
}

pub(super) fn betaln(a: &Array, b: &Array) -> Result<Array> {
    let (small, large) = in_order(&a.astype(DType::F64)?, &b.astype(DType::F64)?)?;
    let is_whole = |x: &Array| x.subtract(x.floor()?)?.equal(0);
    let is_pole =
        small.less_equal(0)?.logical_and(is_whole(&small)?)?.logical_and(large.equal(&large)?)?;
    // Two poles cancel if the sum is one too, and then |B(a, b)| = B(1 - a - b, b).
    let reflected = small.add(&large)?.negative()?.add(1)?;
    let cancels = is_whole(&large)?.logical_and(reflected.minimum(&large)?.greater(0)?)?;
    let (small, large) = in_order(&is_pole.select(reflected, small)?, &large)?;
    let is_infinite = is_pole.logical_and(cancels.logical_not()?)?;
    is_infinite.select(f64::INFINITY, betaln_in_order(small, large)?)?.astype(a.dtype())
}

fn in_order(a: &Array, b: &Array) -> Result<(Array, Array)> {
    let is_sorted = a.less(b)?;
    Ok((is_sorted.select(a, b)?, is_sorted.select(b, a)?))
}

fn betaln_in_order(small: Array, large: Array) -> Result<Array> {
    const FAR: f64 = 10.0;
    let is_far = large.greater(FAR)?.logical_and(small.add(&large)?.greater(FAR)?)?;
    let (s, l) = (is_far.select(1, &small)?, is_far.select(1, &large)?);
    let near = l.gammaln()?.subtract(s.add(&l)?.gammaln()?)?;
    // Those two terms nearly cancel if `l` is large, so there Stirling's formulas are subtracted.
    let (s, l) = (is_far.select(&small, 1)?, is_far.select(&large, FAR)?);
    let sum = s.add(&l)?;
    let shrinkage = l.isinf()?.select(&s, l.subtract(0.5)?.multiply(s.divide(&l)?.log1p()?)?)?;
    let far = s.subtract(shrinkage)?.subtract(s.multiply(sum.log()?)?)?;
    let far = far.add(stirling_remainder(&l)?.subtract(stirling_remainder(&sum)?)?)?;
    small.gammaln()?.add(is_far.select(far, near)?)
}

/// `gammaln(x) - (x - 1/2) log(x) + x - log(2 pi) / 2`, from 10 up.
fn stirling_remainder(x: &Array) -> Result<Array> {
    const TERMS: [f64; 6] =
        [1.0 / 156.0, -691.0 / 360360.0, 1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0];
    let inverse = x.reciprocal()?;
    series(&TERMS, &inverse.square()?)?.add(1.0 / 12.0)?.multiply(inverse)
}
