//! Between real numbers and the integers that stand for them.

use polyad_array::Array;
use polyad_core::{DType, Result, bail};

use super::numeric::widened;
use super::slices::{is_plain, mapped};

/// `round(x / scale) + zero`, within the range of the dtype of `zero`. NaN becomes the least.
pub(crate) fn quantized(x: &Array, scale: &Array, zero: &Array) -> Result<Array> {
    let dtype = zero.dtype();
    let Some(range) = dtype.integer_range().filter(|_| dtype.itemsize() <= 2) else {
        bail!(DType, "run", "polyad quantises to integers of 8 or 16 bits, not to {dtype}");
    };
    let are_plain = [x, scale].iter().all(|x| is_plain(x, &[DType::F32]))
        && is_plain(zero, &[DType::U8, DType::I8]);
    if are_plain && scale.ndim() == 0 && zero.ndim() == 0 {
        let (scale, zero) = (scale.item()?, zero.item()?);
        return mapped("quantize", x, dtype, |x, out| {
            polyad_infer::quantize(x, scale, zero, dtype == DType::I8, out)
        });
    }
    let steps = widened(&x.divide(scale)?)?.round()?.add(zero)?;
    steps.fmax(*range.start())?.fmin(*range.end())?.astype(dtype)
}

/// The integers less their zero point, if they have one, as `I32`.
pub(crate) fn centred(x: &Array, zero: Option<Array>) -> Result<Array> {
    if !x.dtype().is_integer() {
        bail!(DType, "run", "a quantised input holds integers, not {}", x.dtype());
    }
    zero.iter().try_fold(x.astype(DType::I32)?, |x, zero| x.subtract(zero.astype(DType::I32)?))
}
