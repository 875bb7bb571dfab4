//! Counting small integers.

use polyad_core::{DType, Dense, Operand, Result, bail};
use polyad_simd::vectorized;

use super::allocate;
use crate::block::{contents, elements};
use crate::execute::assert_in_main_memory;

/// How often each of `0, 1, 2, ...` is among the `I64` `values`, in at least `min_len` counts. With
/// `F64` `weights`, their totals instead. Both operands are contiguous.
pub fn bincount(values: Operand, weights: Option<Operand>, min_len: usize) -> Result<Dense> {
    assert_in_main_memory(weights.iter().chain([&values]));
    let values = elements::<i64>(&values);
    let (least, greatest) = vectorized!(|| {
        values.iter().fold((0, -1), |(least, greatest), &x| (x.min(least), x.max(greatest)))
    });
    if least < 0 {
        bail!(Value, "bincount", "{least} is negative"; "subtract the least value first");
    }
    let len = min_len.max((greatest as usize).wrapping_add(1));
    let mut totals =
        allocate(if weights.is_some() { DType::F64 } else { DType::I64 }, &[len], true)?;
    match weights {
        Some(weights) => {
            add(contents(&mut totals), values, elements::<f64>(&weights).iter().copied());
        }
        None => add(contents(&mut totals), values, std::iter::repeat(1_i64)),
    }
    Ok(totals)
}

fn add<T: std::ops::AddAssign>(totals: &mut [T], values: &[i64], amounts: impl Iterator<Item = T>) {
    for (&value, amount) in values.iter().zip(amounts) {
        // A value is out of range only if another thread has changed it.
        if let Some(total) = totals.get_mut(value as usize) {
            *total += amount;
        }
    }
}
