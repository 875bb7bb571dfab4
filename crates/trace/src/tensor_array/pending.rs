//! An array whose length will be known only once a compiled function has run.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_array::raw::{self, Tracer};
use polyad_core::primitive::ArrayOp;
use polyad_core::{DType, Device, Error, Layout, Result, error};

use super::{Join, TensorArray};
use crate::tree::Leaf;

/// A join of a `TensorArray` of unknown size. It can only be returned, and is made after the call.
pub(crate) struct Pending(TensorArray, Join);

impl Pending {
    pub(super) fn array(elements: TensorArray, join: Join) -> Array {
        raw::from_tracer(Arc::new(Self(elements, join)))
    }

    #[inline]
    pub(crate) fn of(array: &Array) -> Option<&Self> {
        (&**raw::tracer(array)? as &dyn Any).downcast_ref()
    }

    pub(crate) fn leaf(&self) -> Leaf {
        self.0.leaf(Some(self.1))
    }
}

/// Whether `array` has no axes. Unlike `ndim`, this may be asked of an array whose type is pending.
#[inline]
pub fn has_no_axes(array: &Array) -> bool {
    Pending::of(array).is_none() && array.ndim() == 0
}

fn misuse() -> Error {
    error!(
        Trace, "stack", "the TensorArray's size depends on traced values, so the array that joins \
        its elements can only be returned from `jit`";
        "compute on it outside, `read` the elements in a loop, or give the TensorArray a fixed size"
    )
}

impl Tracer for Pending {
    fn dtype(&self) -> DType {
        self.0.dtype()
    }

    /// The shape is unknown, so this returns a dummy and makes the trace fail when it closes.
    fn layout(&self) -> &Layout {
        static SCALAR: Layout = Layout::scalar();
        crate::stack::raise_later(misuse);
        &SCALAR
    }

    fn device(&self) -> Device {
        raw::Placement::current()
    }

    fn record(&self, _: &'static str, _: ArrayOp, _: Vec<Array>) -> Result<Vec<Array>> {
        Err(misuse())
    }

    fn refusal(&self, _: &'static str) -> Error {
        misuse()
    }
}

impl fmt::Display for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Traced({}[?, ...])", self.0.dtype())
    }
}
