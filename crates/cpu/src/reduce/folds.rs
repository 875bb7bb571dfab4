//! Reductions that combine values with one associative operation.

use std::marker::PhantomData;

use polyad_core::{Complex, DType, Number};

use super::loops::{fold_columns, fold_in_order, fold_row};
use super::reducer::{Finish, Numbered, Positions, Reducer, Rows, WIDEST};
use crate::arithmetic::Arithmetic;

pub(super) trait Fold {
    type Item: Number;
    type State: bytemuck::Pod;
    /// See [`Reducer::ROUNDS`].
    const ROUNDS: bool = Self::Item::DTYPE.is_inexact();

    fn identity() -> Self::State;
    fn step(state: Self::State, item: Self::Item) -> Self::State;
    fn merge(earlier: Self::State, later: Self::State) -> Self::State;
    fn finish(state: Self::State, count: usize, finish: Finish) -> Self::Item;

    /// The state for a whole row, if there is a quicker way to it than by steps.
    #[inline(always)]
    fn shortcut(_row: &[Self::Item]) -> Option<Self::State> {
        None
    }
}

impl<F: Fold> Reducer for F {
    type Item = F::Item;
    type State = F::State;
    type Output = F::Item;
    const ROUNDS: bool = F::ROUNDS;

    #[inline(always)]
    fn along(row: &[F::Item], _: Positions) -> F::State {
        match F::shortcut(row) {
            Some(state) => state,
            None if F::Item::DTYPE.is_inexact() => fold_row(row, F::identity(), F::step, F::merge),
            None => fold_in_order(row, F::identity(), F::step),
        }
    }

    #[inline(always)]
    fn across(states: &mut [F::State], rows: Rows<F::Item>, _: Positions) {
        states.fill(F::identity());
        fold_columns(
            states,
            rows,
            &[(); WIDEST],
            #[inline(always)]
            |state, item, ()| F::step(state, item),
        );
    }

    #[inline(always)]
    fn merge(earlier: F::State, later: F::State) -> F::State {
        F::merge(earlier, later)
    }

    #[inline(always)]
    fn finish(state: F::State, count: usize, finish: Finish) -> F::Item {
        F::finish(state, count, finish)
    }
}

/// `item`, or `otherwise` if it is a NaN that is to be skipped.
#[inline(always)]
pub(super) fn present_or<T: Arithmetic, const SKIP_NAN: bool>(item: T, otherwise: T) -> T {
    if SKIP_NAN && item.is_missing() { otherwise } else { item }
}

/// Divides in double precision, where a count is exact.
#[inline(always)]
pub(super) fn over<T: Number>(total: T, count: f64) -> T {
    T::from_complex(total.cast::<Complex<f64>>() / count)
}

/// Defines a fold whose state is a value of the item's own type.
macro_rules! simple_fold {
    (
        $(#[$doc:meta])* $Name:ident<$($FLAG:ident),*>, identity: $identity:expr,
        step: |$a:ident, $b:ident| $step:expr, merge: $merge:expr $(; $($more:item)+)?
    ) => {
        $(#[$doc])*
        pub(super) struct $Name<T, $(const $FLAG: bool),*>(PhantomData<T>);

        impl<T: Arithmetic, $(const $FLAG: bool),*> Fold for $Name<T, $($FLAG),*> {
            type Item = T;
            type State = T;
            $($($more)+)?

            #[inline(always)]
            fn identity() -> T { $identity }
            #[inline(always)]
            fn step($a: T, $b: T) -> T { $step }
            #[inline(always)]
            fn merge($a: T, $b: T) -> T { $merge }
            #[inline(always)]
            fn finish(state: T, count: usize, finish: Finish) -> T {
                if matches!(finish, Finish::Mean) { over(state, count as f64) } else { state }
            }
        }
    };
}

simple_fold!(Total<SKIP_NAN>, identity: T::ZERO,
    step: |a, b| a.plus(present_or::<T, SKIP_NAN>(b, T::ZERO)), merge: a.plus(b));
simple_fold!(Product<SKIP_NAN>, identity: T::ONE,
    step: |a, b| a.times(present_or::<T, SKIP_NAN>(b, T::ONE)), merge: a.times(b));
simple_fold!(
    /// The greatest value if `GREATER`, or else the least. It is NaN if every value is skipped.
    Extreme<GREATER, SKIP_NAN>,
    identity: match (SKIP_NAN, GREATER) {
        (true, _) => T::from_f64(f64::NAN),
        (false, true) => T::LEAST,
        (false, false) => T::GREATEST,
    },
    step: |a, b| a.extreme::<GREATER, SKIP_NAN>(b), merge: Self::step(a, b);

    const ROUNDS: bool = false;

    #[inline(always)]
    fn shortcut(row: &[T]) -> Option<T> {
        if !T::DTYPE.is_complex() {
            return float_extreme::<T, GREATER, SKIP_NAN>(row);
        }
        let mut best = <Self as Fold>::identity();
        for &item in row {
            if may_displace::<T, GREATER, SKIP_NAN>(item, best) {
                best = Self::step(best, item);
            }
        }
        Some(best)
    }
);

/// Whether a complex `item` needs a closer look. Most lose to the `best` by their real parts alone,
/// which makes a branch that is easy to predict.
#[inline(always)]
pub(super) fn may_displace<T: Arithmetic, const GREATER: bool, const SKIP_NAN: bool>(
    item: T,
    best: T,
) -> bool {
    #[cold]
    #[inline(always)]
    fn seldom() {}

    let (own, leader) = (item.cast::<Complex<f64>>(), best.cast::<f64>());
    let loses =
        leader.beats::<GREATER>(own.re) & !own.im.is_nan() & !(SKIP_NAN && best.is_missing());
    if !loses {
        seldom();
    }
    !loses
}

/// The [`Extreme`] of real floats, as that of integers which are in the same order. An integer's
/// step has a sixth of the latency, and a plain loop of those vectorises.
#[inline(always)]
fn float_extreme<T: Arithmetic, const GREATER: bool, const SKIP_NAN: bool>(row: &[T]) -> Option<T> {
    macro_rules! by_keys {
        ($Key:ty) => {{
            // Negative floats count their magnitudes upwards. The mapping is its own inverse.
            let ordered = |bits: $Key| bits ^ ((bits >> (<$Key>::BITS - 1)) & <$Key>::MAX);
            let [first, last] =
                if GREATER { [<$Key>::MAX, <$Key>::MIN] } else { [<$Key>::MIN, <$Key>::MAX] };
            let best = fold_in_order(row, last, |best, item: T| {
                let own = ordered(bytemuck::cast(item));
                let key = if !item.is_missing() {
                    own
                } else if SKIP_NAN {
                    last
                } else {
                    first
                };
                if GREATER { best.max(key) } else { best.min(key) }
            });
            let best: T = bytemuck::cast(ordered(best));
            Some(if best.is_missing() { T::from_f64(f64::NAN) } else { best })
        }};
    }
    match T::DTYPE {
        DType::F32 => by_keys!(i32),
        DType::F64 => by_keys!(i64),
        _ => None,
    }
}

/// The mean of the values that are not NaN.
pub(super) struct MeanOfPresent<T>(PhantomData<T>);

impl<T: Arithmetic> Fold for MeanOfPresent<T> {
    type Item = T;
    type State = Numbered<T>;

    #[inline(always)]
    fn identity() -> Numbered<T> {
        Numbered(T::ZERO, 0)
    }

    #[inline(always)]
    fn step(Numbered(total, count): Numbered<T>, item: T) -> Numbered<T> {
        let total = total.plus(present_or::<T, true>(item, T::ZERO));
        Numbered(total, count + i64::from(!item.is_missing()))
    }

    #[inline(always)]
    fn merge(earlier: Numbered<T>, later: Numbered<T>) -> Numbered<T> {
        Numbered(earlier.0.plus(later.0), earlier.1 + later.1)
    }

    #[inline(always)]
    fn finish(Numbered(total, count): Numbered<T>, _: usize, _: Finish) -> T {
        over(total, count as f64)
    }
}
