//! Keeping an array's present values, whatever is written to it later.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use polyad_array::{Array, raw};
use polyad_core::{DType, Dense, Layout, Result};

use crate::ir::Value;

static ARE_WRITES_SHARED: AtomicBool = AtomicBool::new(false);

/// Says that a write may show in every array that shares the memory, as it does in Python.
pub fn expect_shared_writes() {
    ARE_WRITES_SHARED.store(true, Relaxed);
}

/// The memory of `array`, if someone could change it.
fn exposed(array: &Array) -> Option<&Dense> {
    let dense = raw::as_dense(array).filter(|dense| !dense.buffer().is_sealed())?;
    (ARE_WRITES_SHARED.load(Relaxed) || dense.buffer().is_foreign()).then_some(dense)
}

/// The same values, in memory that nothing will change. With Rust's value semantics that is the
/// array itself.
pub fn snapshot(array: Array) -> Result<Array> {
    let Some(dense) = exposed(&array) else { return Ok(array) };
    let seal =
        |own: Array| raw::from_dense(raw::into_parts(own).ok().expect("it is not traced").sealed());
    if dense.is_exclusive() {
        return Ok(seal(array));
    }
    seal(raw::without_repeats(&array)?.copy()?).broadcast_to(array.shape())
}

/// Whether the stretches of memory that two arrays span, on one device, hold the same bytes.
pub fn has_same_bits(a: &Array, b: &Array) -> Result<bool> {
    let bytes = |x: &Array| {
        let (span, itemsize) = (x.layout().span(), x.dtype().itemsize());
        let layout = Layout::new(&[span.len() * itemsize], &[1], span.start * itemsize)?;
        raw::dense("trace", x)?.reinterpret(DType::U8, layout).map(raw::from_dense)
    };
    let (a, b) = (bytes(a)?, bytes(b)?);
    if a.device().is_cpu() { Ok(a.as_bytes() == b.as_bytes()) } else { a.array_equal(&b) }
}

/// The snapshots of one trace. An array that is seen again, unchanged, reuses its snapshot.
#[derive(Default)]
pub(crate) struct Snapshots(HashMap<(usize, Layout), Array>);

impl Snapshots {
    /// Smaller arrays cost less to keep than to look up.
    const SMALLEST_SHARED: usize = 1 << 10;

    pub(crate) fn take(&mut self, value: Value) -> Result<Value> {
        let Value::Array(array) = value else { return Ok(value) };
        let Some(dense) = exposed(&array).filter(|_| array.nbytes() >= Self::SMALLEST_SHARED)
        else {
            return Ok(snapshot(array)?.into());
        };
        let place = (dense.buffer().data().addr(), dense.layout().clone());
        let now = snapshot(array)?;
        if let Some(before) = self.0.get(&place)
            && (before.dtype(), before.layout(), before.device())
                == (now.dtype(), now.layout(), now.device())
            && has_same_bits(before, &now)?
        {
            return Ok(before.clone().into());
        }
        self.0.insert(place, now.clone());
        Ok(now.into())
    }
}
