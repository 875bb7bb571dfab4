//! The matrix product.

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Result, Tuple, bail};

use polyad_cpu::{alike, direct};

use crate::apply::{apply, apply_alike, apply_direct};
use crate::{Array, Index, dynamic};

impl Array {
    /// The matrix product, on any strides.
    ///
    /// Axes before the last two are stacks, and broadcast. A vector is a row on the left and a
    /// column on the right, and that axis is dropped from the result.
    ///
    /// # Errors
    /// If either has no axes, the inner lengths differ, or the stacks do not broadcast.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let turn = array![[0, -1], [1, 0]];
    /// assert_eq!(turn.matmul(&array![2, 5])?, array![-5, 2]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "mmul")]
    #[inline]
    pub fn matmul(&self, other: &Array) -> Result<Array> {
        match apply_alike(self, other.into(), alike::dot) {
            Some(product) => Ok(Array::over(product)),
            None => self.matmul_of_any(other),
        }
    }

    fn matmul_of_any(&self, other: &Array) -> Result<Array> {
        let is_dynamic = self.is_dynamic() || other.is_dynamic();
        if is_dynamic && let Some(product) = dynamic::matmul(self, other)? {
            return Ok(product);
        }
        let (Some(columns), Some(&rows)) =
            (self.known_shape().last(), other.known_shape().get(other.ndim().saturating_sub(2)))
        else {
            bail!(
                Shape, "matmul", "cannot multiply {} by {}", Tuple(self.shape()),
                Tuple(other.shape()); "scale by a 0-d array with `multiply`"
            );
        };
        if self.ndim() > 1 && other.ndim() > 1 {
            return matrix_product(self, other);
        }
        if *columns != rows && !is_dynamic {
            bail!(
                Shape, "matmul", "cannot multiply {} by {}: the inner lengths are {columns} and {rows}",
                Tuple(self.shape()), Tuple(other.shape()); "slice or pad one array so that they agree"
            );
        }
        let is_direct = self.ndim().max(other.ndim()) <= 2
            && self.dtype() == other.dtype()
            && !matches!(self.dtype(), DType::Bool | DType::F16 | DType::BF16);
        if is_direct
            && let Some(product) =
                apply_direct("matmul", &[self.into(), other.into()], direct::vector_product)
        {
            return product;
        }
        let whole = Index::from(..);
        let (left, row) = if self.ndim() == 1 {
            (self.expand_dims(0)?, Index::At(0))
        } else {
            (self.clone(), whole)
        };
        let (right, column) = if other.ndim() == 1 {
            (other.expand_dims(1)?, Index::At(0))
        } else {
            (other.clone(), whole)
        };
        matrix_product(&left, &right)?.slice(&[Index::Ellipsis, row, column])
    }
}

fn matrix_product(a: &Array, b: &Array) -> Result<Array> {
    let result = a.dtype().promote(b.dtype());
    let dtype = match result {
        // The CPU computes 16-bit floats in `F32`. A GPU multiplies them as they are, and sums in
        // single precision.
        DType::F16 | DType::BF16 if a.device().is_cpu() => DType::F32,
        // Booleans are summed as floats, where a count of true products cannot wrap around to zero.
        DType::Bool => DType::F32,
        other => other,
    };
    if a.dtype() == dtype && b.dtype() == dtype {
        return apply("matmul", Primitive::Matmul { dtype }, &[a.into(), b.into()]);
    }
    // The product reads each element many times, so converting once costs little beside it.
    let product = matrix_product(&a.converted_once(dtype)?, &b.converted_once(dtype)?);
    product?.astype(result)
}
