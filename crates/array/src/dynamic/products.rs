//! Products with a vector whose length is not known yet.

use polyad_core::{DType, ErrorKind, Result};

use crate::{Array, over};

/// The product of a vector or a matrix and a vector, either way round, as a sum that can be fused.
/// Returns `None` for other operands.
pub(crate) fn matmul(a: &Array, b: &Array) -> Result<Option<Array>> {
    let dtype = a.dtype().promote(b.dtype());
    if !matches!([a.ndim(), b.ndim()], [1, 1 | 2] | [2, 1])
        || matches!(dtype, DType::F16 | DType::BF16)
    {
        return Ok(None);
    }
    let message = "the inner lengths are {} and {}; slice or pad one array so that they agree";
    let inner = a.ndim() - 1;
    let a = a.clone().given_equal(
        "matmul",
        ErrorKind::Shape,
        message.into(),
        [a.size_of(inner)?, b.size_of(0)?],
    )?;
    let a = if b.ndim() == 2 { a.expand_dims(1)? } else { a };
    a.multiply(b)?.sum(over(inner).dtype(dtype)).map(Some)
}
