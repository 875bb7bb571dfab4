//! Reductions: a [`Reducer`] for each operation and dtype, and one driver for them all.

mod driver;
mod folds;
mod loops;
mod moments;
mod positions;
mod reducer;
mod small;
mod truths;

pub(crate) use driver::reduce;
use folds::{Extreme, MeanOfPresent, Product, Total};
use moments::Spread;
use polyad_core::primitive::ReduceOp;
use polyad_core::{DType, Kind, working_dtype};
use positions::PositionOfExtreme;
pub(crate) use reducer::Erased;
use reducer::Finish;
use truths::{Count, Truth};

use crate::arithmetic::with_type;

pub(crate) fn reducer(op: ReduceOp, dtype: DType, skip_nan: bool) -> Erased {
    let dtype = working_dtype(dtype);
    // The reducer that `$R` names for each dtype of a family, and that skips NaN if asked to.
    macro_rules! erase {
        ($family:ident $dtype:expr, $R:ident $(, $flag:expr)?) => {
            if skip_nan && dtype.is_inexact() {
                with_type!(inexact dtype, T => Erased::new::<$R<T, $($flag,)? true>>())
            } else {
                with_type!($family $dtype, T => Erased::new::<$R<T, $($flag,)? false>>())
            }
        };
    }
    let finished = |reducer: Erased, finish: Finish| Erased { finish_as: finish, ..reducer };
    match (op, dtype.kind()) {
        (ReduceOp::Sum | ReduceOp::Max, Kind::Bool) => Erased::new::<Truth<true>>(),
        (ReduceOp::Prod | ReduceOp::Min, Kind::Bool) => Erased::new::<Truth<false>>(),
        (ReduceOp::Max, _) => erase!(working dtype, Extreme, true),
        (ReduceOp::Min, _) => erase!(working dtype, Extreme, false),
        // Wrapping in 64 bits and then narrowing is the same as wrapping all along.
        (ReduceOp::Sum, Kind::Signed | Kind::Unsigned) => Erased::new::<Total<i64, false>>(),
        (ReduceOp::Prod, Kind::Signed | Kind::Unsigned) => Erased::new::<Product<i64, false>>(),
        (ReduceOp::Sum, _) => erase!(inexact dtype, Total),
        (ReduceOp::Prod, _) => erase!(inexact dtype, Product),
        (ReduceOp::Count, _) => Erased::new::<Count>(),
        (ReduceOp::Mean, _) if skip_nan => {
            with_type!(inexact dtype, T => Erased::new::<MeanOfPresent<T>>())
        }
        (ReduceOp::Mean, _) => finished(erase!(inexact dtype, Total), Finish::Mean),
        (ReduceOp::ArgMax, _) => erase!(working dtype, PositionOfExtreme, true),
        (ReduceOp::ArgMin, _) => erase!(working dtype, PositionOfExtreme, false),
        (ReduceOp::Var(correction), _) => {
            finished(erase!(inexact dtype, Spread), Finish::Variance(correction))
        }
        (ReduceOp::Std(correction), _) => {
            finished(erase!(inexact dtype, Spread), Finish::Deviation(correction))
        }
    }
}

/// As [`reducer`], for elements of `source`. Narrow integers that are summed in their own dtype, as
/// `einsum` does, need not be widened.
pub(crate) fn reducer_from(source: DType, op: ReduceOp, dtype: DType, skip_nan: bool) -> Erased {
    use DType::*;
    match (op, source == dtype, dtype) {
        (ReduceOp::Sum, true, I8 | U8) => Erased::new::<Total<u8, false>>(),
        #[cfg(feature = "short-integers")]
        (ReduceOp::Sum, true, I16 | U16) => Erased::new::<Total<u16, false>>(),
        (ReduceOp::Sum, true, I32 | U32) => Erased::new::<Total<u32, false>>(),
        _ => reducer(op, dtype, skip_nan),
    }
}
