//! Sums and means across several arrays.

use std::borrow::{Borrow, BorrowMut};

use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, Result, bail};

use crate::Array;
use crate::elementwise::binary;
use crate::join::check_one_shape;
use crate::reduce::mean_dtype;
use crate::write::store_all;

/// Sums across arrays. Each function fails if there are none, or if their shapes differ.
impl Array {
    /// The element-wise sum. 16-bit floats are added in `f32`.
    #[doc(alias = "accumulate")]
    pub fn add_n(arrays: &[impl Borrow<Array>]) -> Result<Array> {
        let (total, dtype) = total("add_n", arrays, |dtype| dtype)?;
        total.astype(dtype)
    }

    /// The element-wise mean; of integers, as `F64`.
    pub fn average_n(arrays: &[impl Borrow<Array>]) -> Result<Array> {
        let (total, dtype) = total("average_n", arrays, mean_dtype)?;
        binary(BinaryOp::Divide, total.into(), arrays.len().into())?.astype(dtype)
    }

    /// The element-wise mean, which is also written into each of the arrays.
    ///
    /// # Errors
    /// Also if an array's dtype is of a lower kind than the mean's, as an integer is lower than a
    /// float. Then nothing is written.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut replicas = [array![1.0, 2.0], array![3.0, 6.0]];
    /// assert_eq!(Array::add_n(&replicas)?, array![4.0, 8.0]);
    /// Array::average_n_in_place(&mut replicas)?;
    /// assert_eq!(replicas, [array![2.0, 4.0], array![2.0, 4.0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "averageAndPropagate")]
    pub fn average_n_in_place(arrays: &mut [impl BorrowMut<Array>]) -> Result<Array> {
        let mean = Self::average_n(arrays)?;
        store_all("average_n", &vec![mean.clone(); arrays.len()], arrays)?;
        Ok(mean)
    }
}

/// The sum, and the dtype for the result, which `choose` derives from the arrays' common one.
fn total(
    operation: &'static str,
    arrays: &[impl Borrow<Array>],
    choose: fn(DType) -> DType,
) -> Result<(Array, DType)> {
    check_one_shape(operation, arrays, "use `add`, which broadcasts")?;
    let mut arrays = arrays.iter().map(Borrow::borrow);
    let (Some(dtype), Some(first)) =
        (DType::promote_all(arrays.clone().map(Array::dtype)).map(choose), arrays.next())
    else {
        bail!(Value, operation, "there are no arrays"; "pass at least one");
    };
    let working = if dtype.is_inexact() { dtype.promote(DType::F32) } else { dtype };
    let add = |total: Array, next: &Array| binary(BinaryOp::Add, total.into(), next.into());
    Ok((arrays.try_fold(first.astype(working)?, add)?, dtype))
}
