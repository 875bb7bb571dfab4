//! Rust's operators. Each panics with the message of the error that its method would return.

use std::borrow::Borrow;
use std::ops;

use polyad_array::raw::{self, or_panic};
use polyad_array::{Array, ArrayMut, Operand};
use polyad_core::primitive::BinaryOp;

use crate::{Partner, SparseArray, during};

macro_rules! operator {
    ([$($generics:tt)*] $Trait:ident $method:ident($a:ident: $Left:ty, $b:ident: $Right:ty) -> $Output:ty, $body:expr) => {
        impl<$($generics)*> ops::$Trait<$Right> for $Left {
            type Output = $Output;

            #[track_caller]
            fn $method(self, $b: $Right) -> $Output {
                let $a = self;
                or_panic($body)
            }
        }
    };
}

/// The operators that have `$Sparse`, which is the array or a reference to it, on one side.
macro_rules! operators {
    (@dense $Sparse:ty: $($Dense:ty),*) => {$(
        operator!([] Add add(a: $Dense, b: $Sparse) -> Array, SparseArray::add(b.borrow(), a));
        operator!([] Sub sub(a: $Dense, b: $Sparse) -> Array, b.subtracted_from(a.into()));
        operator!([] Mul mul(a: $Dense, b: $Sparse) -> SparseArray, b.multiply(a));
    )*};
    (@assign $Sparse:ty: $($Trait:ident $method:ident $checked:ident),*) => {$(
        impl ops::$Trait<$Sparse> for ArrayMut<'_> {
            #[track_caller]
            fn $method(&mut self, other: $Sparse) {
                or_panic(other.$checked(self));
            }
        }

        impl ops::$Trait<$Sparse> for Array {
            #[track_caller]
            fn $method(&mut self, other: $Sparse) {
                or_panic(self.as_mut().and_then(|mut target| other.$checked(&mut target)));
            }
        }
    )*};
    ($($Sparse:ty),*) => {$(
        operator!([P: Partner] Add add(a: $Sparse, b: P) -> P::Output, SparseArray::add(a.borrow(), b));
        operator!([P: Partner] Sub sub(a: $Sparse, b: P) -> P::Output, a.subtract(b));
        operator!([P: Partner] Mul mul(a: $Sparse, b: P) -> SparseArray, a.multiply(b));
        operator!(['a, D: Into<Operand<'a>>] Div div(a: $Sparse, b: D) -> SparseArray, a.divide(b));
        operator!([] Mul mul(a: f64, b: $Sparse) -> SparseArray, b.multiply(a));
        operator!([] Mul mul(a: i64, b: $Sparse) -> SparseArray, b.multiply(a));
        operators!(@dense $Sparse: Array, &Array);

        impl ops::Neg for $Sparse {
            type Output = SparseArray;

            #[track_caller]
            fn neg(self) -> SparseArray {
                or_panic(self.map(Array::negative))
            }
        }
        operators!(@assign $Sparse: AddAssign add_assign add_to, SubAssign sub_assign subtract_from);
    )*};
}

operators!(SparseArray, &SparseArray);

impl SparseArray {
    /// `dense - self`.
    pub(crate) fn subtracted_from(&self, dense: Operand) -> polyad_core::Result<Array> {
        during("subtract", || {
            self.beside_dense(dense, |own, dense| raw::binary(BinaryOp::Subtract, dense, own))
        })
    }
}
