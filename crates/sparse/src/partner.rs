//! The other operand of an operation on a sparse array.

use std::borrow::Borrow;

use polyad_array::{Array, Operand};
use polyad_core::Result;

use crate::SparseArray;

mod sealed {
    use super::*;

    pub enum PartnerRef<'a> {
        Sparse(&'a SparseArray),
        Dense(Operand<'a>),
    }

    pub trait Sealed {
        fn visit<R>(self, then: impl FnOnce(PartnerRef) -> R) -> R;
    }
}
pub(crate) use sealed::PartnerRef;

/// What a [`SparseArray`] combines with: another sparse array, a dense array, a reference to
/// either, or a plain number.
pub trait Partner: sealed::Sealed {
    /// The type of their sum or matrix product: sparse only if both are.
    type Output;

    /// Calls whichever function takes this kind of operand.
    #[doc(hidden)]
    fn meet(
        self,
        sparse: impl FnOnce(&SparseArray) -> Result<SparseArray>,
        dense: impl FnOnce(Operand) -> Result<Array>,
    ) -> Result<Self::Output>;
}

macro_rules! sparse_partners {
    ($($Sparse:ty),*) => {$(
        impl sealed::Sealed for $Sparse {
            fn visit<R>(self, then: impl FnOnce(PartnerRef) -> R) -> R {
                then(PartnerRef::Sparse(self.borrow()))
            }
        }

        impl Partner for $Sparse {
            type Output = SparseArray;

            fn meet(
                self,
                sparse: impl FnOnce(&SparseArray) -> Result<SparseArray>,
                _: impl FnOnce(Operand) -> Result<Array>,
            ) -> Result<SparseArray> {
                sparse(self.borrow())
            }
        }
    )*};
}

sparse_partners!(SparseArray, &SparseArray);

impl<'a, T: Into<Operand<'a>>> sealed::Sealed for T {
    fn visit<R>(self, then: impl FnOnce(PartnerRef) -> R) -> R {
        then(PartnerRef::Dense(self.into()))
    }
}

impl<'a, T: Into<Operand<'a>>> Partner for T {
    type Output = Array;

    fn meet(
        self,
        _: impl FnOnce(&SparseArray) -> Result<SparseArray>,
        dense: impl FnOnce(Operand) -> Result<Array>,
    ) -> Result<Array> {
        dense(self.into())
    }
}
