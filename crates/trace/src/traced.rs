//! A value that belongs to a trace.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_array::raw::{self, Placement, Tracer};
use polyad_core::primitive::ArrayOp;
use polyad_core::{DType, Device, Error, Layout, Order, Result, error};

use crate::ir::{Op, Type, Value, Var};
use crate::stack::{self, Level, bind};

/// The number of a value that is being differentiated.
pub(crate) type Slot = usize;

pub(crate) struct Traced {
    pub level: Level,
    pub kind: Kind,
    ty: Type,
    layout: Layout,
}

pub(crate) enum Kind {
    /// It is being differentiated.
    Taped { slot: Slot, primal: Value },
    /// It is mapped over the sub-arrays of this array, or the lists in this list.
    Batched(Value),
    /// It will be computed when a program runs.
    Staged(Var),
}

impl Traced {
    /// A value of the trace at `level`.
    pub(crate) fn value(level: Level, ty: Type, kind: Kind) -> Result<Value> {
        Ok(match &ty {
            Type::Array(array) => {
                let layout = Layout::contiguous(&array.shape, Order::C)?;
                raw::from_tracer(Arc::new(Self { level, kind, ty, layout })).into()
            }
            Type::List => {
                Value::TracedList(Arc::new(Self { level, kind, ty, layout: Layout::scalar() }))
            }
        })
    }

    #[inline]
    pub(crate) fn of(array: &Array) -> Option<&Self> {
        (&**raw::tracer(array)? as &dyn Any).downcast_ref()
    }
}

impl Tracer for Traced {
    fn dtype(&self) -> DType {
        self.ty.array().dtype
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn device(&self) -> Device {
        match &self.kind {
            Kind::Taped { primal: value, .. } | Kind::Batched(value) => value.device(),
            Kind::Staged(_) => Placement::current(),
        }
    }

    fn record(
        &self,
        operation: &'static str,
        op: ArrayOp,
        inputs: Vec<Array>,
    ) -> Result<Vec<Array>> {
        let inputs = inputs.into_iter().map(Value::Array).collect();
        Ok(bind(operation, &Op::Array(op), inputs)?.into_iter().map(Value::into_array).collect())
    }

    fn refusal(&self, operation: &'static str) -> Error {
        if !stack::is_open(self.level) {
            return stack::escaped(operation);
        }
        let ty = &self.ty;
        match self.kind {
            Kind::Taped { .. } => error!(
                Trace, operation, "reading this {ty} would cut it off from its gradient";
                "compute with polyad's functions, or call `stop_gradient` first"
            ),
            Kind::Batched(_) => error!(
                Trace, operation, "under `vmap` this {ty} has a different value for each batch element";
                "branch with `cond`, loop with `while_loop`, or return it"
            ),
            Kind::Staged(_) => error!(
                Trace, operation, "this {ty} is being compiled, so its elements are not known yet";
                "branch with `cond`, loop with `while_loop`, or pass it as a static argument \
                (in Rust, capture it)"
            ),
        }
    }
}

impl fmt::Display for Traced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Taped { primal: Value::Array(primal), .. } => write!(f, "Traced({primal:?})"),
            _ => write!(f, "Traced({})", self.ty),
        }
    }
}
