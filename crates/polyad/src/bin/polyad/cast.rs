//! Changing a dtype without changing a value.

use polyad::{Array, DType, Kind, Order, Result};
use polyad_core::bail;

/// The dtype in which to read a table that will be cast to `dtype`. An integer dtype is read
/// directly, which keeps large integers exact. A float is read in double precision, so that the
/// cast can detect overflow.
pub fn table_dtype(dtype: Option<DType>) -> DType {
    match dtype {
        Some(dtype) if dtype.is_inexact() => dtype.promote(DType::F64),
        exact => exact.unwrap_or(DType::F64),
    }
}

/// `astype`, but it fails if a value would change in any way other than by being rounded to a
/// float.
pub fn cast(operation: &'static str, values: &Array, dtype: DType) -> Result<Array> {
    if values.dtype().can_cast(dtype) {
        return values.astype(dtype);
    }
    let is_flattened = values.dtype().is_complex() && !dtype.is_complex();
    let real = if is_flattened { &values.real()? } else { values };
    let cast = real.astype(dtype)?;
    let mut is_changed = match dtype.kind() {
        Kind::Float | Kind::Complex => cast.isfinite()?.not_equal(real.isfinite()?)?,
        _ => cast.not_equal(real)?,
    };
    if is_flattened {
        is_changed = is_changed.logical_or(values.imag()?.not_equal(0)?)?;
    }
    if is_changed.any(..)?.item()? {
        let value = values.ravel(Order::C)?.take(&is_changed.argmax(..)?, 0)?;
        bail!(Value, operation, "{value} does not fit in {dtype}");
    }
    Ok(cast)
}
