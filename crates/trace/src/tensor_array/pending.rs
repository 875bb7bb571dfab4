//! The array that joins a `TensorArray` whose size will be known only when a program runs.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use polyad_array::raw::{self, Origin, Tracer};
use polyad_array::{Array, Size};
use polyad_core::primitive::{ArrayOp, ArrayType, UNKNOWN};
use polyad_core::{Device, Error, Layout, Order, Result, error};

use super::{Join, TensorArray};
use crate::tree::Leaf;
use crate::while_loop;

/// If it is only returned, it is joined after the call, which any device can do and ONNX can express.
pub(crate) struct Pending(TensorArray, Join, ArrayType, Layout);

impl Pending {
    pub(super) fn array(elements: TensorArray, join: Join) -> Result<Array> {
        let shape = elements.element_shape().unwrap_or_default();
        let others = if join == Join::Concat { shape.get(1..).unwrap_or_default() } else { shape };
        let ty = ArrayType::new(elements.dtype(), &[&[UNKNOWN], others].concat());
        let stand_in = Layout::contiguous(&ty.shape_with(1), Order::C)?;
        Ok(raw::from_tracer(Arc::new(Self(elements, join, ty, stand_in))))
    }

    /// The array itself, from a loop that appends the elements.
    pub(crate) fn joined(&self) -> Result<Array> {
        let Self(elements, join, ty, _) = self;
        let (size, empty) = (elements.size()?, Array::zeros(&ty.shape_with(0), ty.dtype)?);
        let step = |(at, all): (Array, Array)| {
            let element = elements.read(&at)?;
            let rows = if *join == Join::Stack { element.expand_dims(0)? } else { element };
            Ok((at.add(1)?, all.append(&rows, 0)?))
        };
        Ok(while_loop(|(at, _)| at.less(&size), step, (Size::from(0).to_array()?, empty))?.1)
    }

    #[inline]
    pub(crate) fn of(array: &Array) -> Option<&Self> {
        (&**raw::tracer(array)? as &dyn Any).downcast_ref()
    }

    pub(crate) fn leaf(&self) -> Leaf {
        self.0.leaf(Some(self.1))
    }
}

impl Tracer for Pending {
    fn ty(&self) -> &ArrayType {
        &self.2
    }

    fn layout(&self) -> &Layout {
        crate::stack::note_length_read(&self.2);
        &self.3
    }

    fn origin(&self) -> Option<&Origin> {
        None
    }

    fn is_row_major(&self) -> bool {
        true
    }

    fn device(&self) -> Device {
        raw::Placement::current()
    }

    fn record(
        &self,
        operation: &'static str,
        op: ArrayOp,
        inputs: Vec<Array>,
    ) -> Result<Vec<Array>> {
        crate::traced::record(operation, op, inputs)
    }

    fn refusal(&self, operation: &'static str) -> Error {
        error!(Trace, operation, "this {} is being compiled, so its elements are not known yet", self.2; "return it")
    }
}

impl fmt::Display for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Traced({})", self.2)
    }
}
