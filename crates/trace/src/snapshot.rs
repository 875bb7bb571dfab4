//! Keeping an array's present values, whatever is written to it later.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use polyad_array::{Array, raw};
use polyad_core::{Dense, Layout, Result};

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

/// The snapshots of one trace. An array that is seen again unchanged is not kept again.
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
        let bytes = |array| raw::as_dense(array).map(Dense::bytes);
        if let Some(before) = self.0.get(&place)
            && (before.dtype(), before.layout(), bytes(before))
                == (now.dtype(), now.layout(), bytes(&now))
        {
            return Ok(before.clone().into());
        }
        self.0.insert(place, now.clone());
        Ok(now.into())
    }
}
