//! Variance in one pass over memory.
//!
//! Each tile gets the corrected two-pass algorithm while it is in the cache, and tiles are merged
//! by the formula of Chan, Golub and LeVeque (1983). No large squares are ever subtracted, so values
//! far from zero lose nothing.

use std::marker::PhantomData;
use std::ops::Sub;

use bytemuck::{Pod, Zeroable};
use polyad_core::{Complex, Number};

use super::folds::{over, present_or};
use super::loops::{fold_columns, fold_row};
use super::reducer::{Finish, Positions, Reducer, Rows, WIDEST};
use crate::arithmetic::Arithmetic;

/// A real or complex float.
pub(super) trait Inexact: Arithmetic + Sub<Output = Self> {
    type Real: Arithmetic;
    /// The same kind in double precision.
    type Wide: Inexact<Real = f64> + std::ops::Mul<f64, Output = Self::Wide>;

    fn squared_magnitude(self) -> Self::Real;
}

macro_rules! inexact {
    ($($t:ty: $Real:ty, $Wide:ty, |$x:ident| $square:expr;)*) => {$(
        impl Inexact for $t {
            type Real = $Real;
            type Wide = $Wide;
            #[inline(always)]
            fn squared_magnitude(self) -> $Real {
                let $x = self;
                $square
            }
        }
    )*};
}
inexact! {
    f32: f32, f64, |x| x * x;
    f64: f64, f64, |x| x * x;
    Complex<f32>: f32, Complex<f64>, |z| z.norm_sqr();
    Complex<f64>: f64, Complex<f64>, |z| z.norm_sqr();
}

/// The mean is `origin + offset`, kept in two parts so that the difference of two means is exact.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Moments<W> {
    count: f64,
    origin: W,
    offset: W,
    /// The sum of the squared deviations from the mean.
    squares: f64,
}

pub(super) struct Spread<T, const SKIP_NAN: bool>(PhantomData<T>);

impl<T: Inexact, const SKIP_NAN: bool> Spread<T, SKIP_NAN> {
    #[inline(always)]
    fn add_value(total: T, item: T) -> T {
        total.plus(present_or::<T, SKIP_NAN>(item, T::ZERO))
    }

    /// Tiles are small enough to count exactly in floats.
    #[inline(always)]
    fn add_one(count: T::Real, item: T) -> T::Real {
        count.plus(if item.is_missing() { T::Real::ZERO } else { T::Real::ONE })
    }

    #[inline(always)]
    fn deviation(item: T, origin: T) -> T {
        present_or::<T, SKIP_NAN>(item, origin) - origin
    }

    /// From the sums of the deviations from `origin`, and of their squares.
    #[inline(always)]
    fn moments(count: f64, origin: T, total: T, squares: T::Real) -> Moments<T::Wide> {
        let offset = over(total.cast::<T::Wide>(), count.max(1.0));
        let (squares, excess) = (squares.cast::<f64>(), offset.squared_magnitude() * count);
        // Rounding must not turn the sum negative, nor an overflowed correction turn it into NaN.
        let squares = if squares.is_finite() { (squares - excess).max(0.0) } else { squares };
        Moments { count, origin: origin.cast(), offset, squares }
    }
}

impl<T: Inexact, const SKIP_NAN: bool> Reducer for Spread<T, SKIP_NAN> {
    type Item = T;
    type State = Moments<T::Wide>;
    type Output = T::Real;

    #[inline(always)]
    fn along(row: &[T], _: Positions) -> Self::State {
        let count = match SKIP_NAN {
            true => fold_row(row, T::Real::ZERO, Self::add_one, T::Real::plus).cast(),
            false => row.len() as f64,
        };
        let origin = over(fold_row(row, T::ZERO, Self::add_value, T::plus), count.max(1.0));
        let add_deviation = |total: T, item| total.plus(Self::deviation(item, origin));
        let add_square =
            |total: T::Real, item| total.plus(Self::deviation(item, origin).squared_magnitude());
        let total = fold_row(row, T::ZERO, add_deviation, T::plus);
        let squares = fold_row(row, T::Real::ZERO, add_square, T::Real::plus);
        Self::moments(count, origin, total, squares)
    }

    #[inline(always)]
    fn across(states: &mut [Self::State], rows: Rows<T>, _: Positions) {
        let width = states.len();
        let mut origins = [T::ZERO; WIDEST];
        let mut counts =
            [T::Real::from_u64(if SKIP_NAN { 0 } else { rows.extent.rows as u64 }); WIDEST];
        let mut sums = [(T::ZERO, T::Real::ZERO); WIDEST];
        fold_columns(&mut origins, rows, &[(); WIDEST], |total, item, ()| {
            Self::add_value(total, item)
        });
        if SKIP_NAN {
            fold_columns(&mut counts, rows, &[(); WIDEST], |count, item, ()| {
                Self::add_one(count, item)
            });
        }
        for (origin, count) in origins[..width].iter_mut().zip(&counts) {
            *origin = over(*origin, count.cast::<f64>().max(1.0));
        }
        fold_columns(&mut sums, rows, &origins, |(total, squares), item, origin| {
            let deviation = Self::deviation(item, origin);
            (total.plus(deviation), squares.plus(deviation.squared_magnitude()))
        });
        for (column, state) in states.iter_mut().enumerate() {
            let (total, squares) = sums[column];
            *state = Self::moments(counts[column].cast(), origins[column], total, squares);
        }
    }

    #[inline(always)]
    fn merge(a: Self::State, b: Self::State) -> Self::State {
        if a.count == 0.0 || b.count == 0.0 {
            return if a.count == 0.0 { b } else { a };
        }
        let count = a.count + b.count;
        let (gap, share) = ((b.origin - a.origin).plus(b.offset - a.offset), b.count / count);
        let squares = a.squares + b.squares + gap.squared_magnitude() * (a.count * share);
        Moments { count, origin: a.origin, offset: a.offset.plus(gap * share), squares }
    }

    #[inline(always)]
    fn finish(state: Self::State, _: usize, finish: Finish) -> T::Real {
        let variance = |correction: f64| match state.count - correction {
            freedom if freedom > 0.0 && state.count > 0.0 => state.squares / freedom,
            _ => f64::NAN,
        };
        T::Real::from_f64(match finish {
            Finish::Variance(correction) => variance(correction),
            Finish::Deviation(correction) => variance(correction).sqrt(),
            Finish::AsIs | Finish::Mean => variance(0.0),
        })
    }
}
