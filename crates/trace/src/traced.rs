//! A value that belongs to a trace.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_array::raw::{self, Origin, Placement, Tracer};
use polyad_core::memory::IterativeDrop;
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp, Step};
use polyad_core::{Device, Error, Layout, Order, Result, error};

use crate::ir::{Op, Type, Value, Var};
use crate::stack::{self, Level, bind};

/// The number of a value that is being differentiated.
pub(crate) type Slot = usize;

/// What a layout has for a length that is unknown.
const STAND_IN: usize = 2;

pub(crate) struct Traced {
    pub level: Level,
    pub kind: Kind,
    ty: Type,
    layout: Layout,
    origin: Option<IterativeDrop<Origin>>,
    is_row_major: bool,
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
                let layout = Layout::contiguous(&array.shape_with(STAND_IN), Order::C)?;
                raw::from_tracer(Arc::new(Self {
                    level,
                    kind,
                    ty,
                    layout,
                    origin: None,
                    is_row_major: true,
                }))
                .into()
            }
            Type::List => Value::TracedList(Arc::new(Self {
                level,
                kind,
                ty,
                layout: Layout::scalar(),
                origin: None,
                is_row_major: true,
            })),
        })
    }

    /// A value of a program, with what Python needs to know in order to treat it as a view.
    pub(crate) fn with_origin(array: Array, origin: Option<Origin>, is_row_major: bool) -> Array {
        let Some(&Self { level, kind: Kind::Staged(var), ref ty, ref layout, .. }) =
            Self::of(&array)
        else {
            return array;
        };
        let (kind, ty, layout, origin) =
            (Kind::Staged(var), ty.clone(), layout.clone(), origin.map(IterativeDrop::new));
        raw::from_tracer(Arc::new(Self { level, kind, ty, layout, origin, is_row_major }))
    }

    #[inline]
    pub(crate) fn of(array: &Array) -> Option<&Self> {
        (&**raw::tracer(array)? as &dyn Any).downcast_ref()
    }
}

/// Whether the strides of `x` fall from its first axis to its last.
pub fn is_row_major(x: &Array) -> bool {
    let falls = || {
        x.layout()
            .non_unit_axes()
            .map(|axis| x.strides()[axis].unsigned_abs())
            .is_sorted_by(|a, b| a >= b)
    };
    x.ndim() < 2 || raw::tracer(x).map_or_else(falls, |tracer| tracer.is_row_major())
}

/// Whether `x` is a value of a program that is being traced.
pub fn is_staged(x: &Array) -> bool {
    matches!(Traced::of(x), Some(Traced { kind: Kind::Staged(_), .. }))
}

/// Whether `op` gives a view, and if so whether that keeps the order of the axes.
fn view_order(op: &ArrayOp) -> Option<bool> {
    match op {
        ArrayOp::View(map) => {
            Some(map.coordinates().iter().filter(|c| c.step != 0).is_sorted_by_key(|c| c.axis))
        }
        ArrayOp::Dynamic(DynamicOp::Slice(path)) => {
            Some(path.0.iter().all(|step| matches!(step, Step::Key(_))))
        }
        ArrayOp::Reshape(_)
        | ArrayOp::Part(_)
        | ArrayOp::Dynamic(DynamicOp::Reshape(_) | DynamicOp::Broadcast(_)) => Some(true),
        _ => None,
    }
}

/// See [`Tracer::record`].
pub(crate) fn record(
    operation: &'static str,
    op: ArrayOp,
    inputs: Vec<Array>,
) -> Result<Vec<Array>> {
    if let ArrayOp::Dynamic(dynamic) = &op
        && stack::is_portable()
        && let Some(result) = raw::expanded(operation, dynamic, &inputs)?
    {
        return Ok(vec![result]);
    }
    let order = view_order(&op);
    let is_row_major = order != Some(false) && inputs.iter().all(is_row_major);
    let mut origin = order
        .filter(|_| is_staged(&inputs[0]))
        .map(|_| Origin { op: op.clone(), inputs: inputs.clone() });
    let result = |value: Value| match (origin.take(), value.into_array()) {
        (None, array) if is_row_major => array,
        (origin, array) => Traced::with_origin(array, origin, is_row_major),
    };
    Ok(bind(operation, &Op::Array(op), inputs.into_iter().map(Value::Array).collect())?
        .into_iter()
        .map(result)
        .collect())
}

impl Tracer for Traced {
    fn ty(&self) -> &ArrayType {
        self.ty.array()
    }

    fn layout(&self) -> &Layout {
        if self.ty.is_dynamic() {
            stack::note_length_read(self.ty.array());
        }
        &self.layout
    }

    fn origin(&self) -> Option<&Origin> {
        self.origin.as_deref()
    }

    fn is_row_major(&self) -> bool {
        self.is_row_major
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
        record(operation, op, inputs)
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
