//! One pass over memory: formulas that are computed at each index of a box, and printed as a kernel.

mod body;
mod fold;
mod launch;
mod loops;
mod map;

use std::{fmt, ptr};

use polyad_core::layout::broadcast_stride;
use polyad_core::primitive::{BinaryOp, Primitive, ReduceOp};
use polyad_core::{AxisSet, Constant, DType, Layout, Operand, PerAxis};

use crate::source::{stored, working};

/// Elements in the GPU's memory, one for each index of the box.
#[derive(Clone)]
pub(crate) struct Access {
    first: *const u8,
    element: Element,
    strides: PerAxis<isize>,
}

#[derive(Clone, PartialEq)]
enum Element {
    Stored(DType),
    /// The state of the reducer with this name.
    State(String),
    /// There is no memory: the offsets themselves are what is wanted.
    Nothing,
}

impl Access {
    pub(crate) fn new(first: *const u8, dtype: DType, strides: PerAxis<isize>) -> Self {
        Self { first, element: Element::Stored(dtype), strides }
    }

    /// The elements of `x`, broadcast to `rank` axes.
    pub(crate) fn of(x: Operand, rank: usize) -> Self {
        Self::new(x.first(), x.dtype(), strides_of(x.layout(), rank))
    }

    /// The elements of `x` that lie as `view` says, which is derived from its layout.
    pub(crate) fn of_view(x: Operand, view: &Layout) -> Self {
        let shift = view.offset() as isize - x.layout().offset() as isize;
        Self::new(x.first(), x.dtype(), strides_of(view, view.ndim())).shifted(shift)
    }

    /// So many elements further on.
    pub(crate) fn shifted(self, elements: isize) -> Self {
        let itemsize = self.itemsize().expect("it is of stored elements") as isize;
        Self { first: self.first.wrapping_offset(elements * itemsize), ..self }
    }

    fn itemsize(&self) -> Option<usize> {
        if let Element::Stored(dtype) = self.element { Some(dtype.itemsize()) } else { None }
    }
}

pub(crate) fn strides_of(layout: &Layout, rank: usize) -> PerAxis<isize> {
    (0..rank).map(|axis| broadcast_stride(layout, axis, rank)).collect()
}

/// Something that a pass has at each index. It prints as its name in the kernel.
#[derive(Clone, Copy)]
pub(crate) struct Value {
    node: usize,
    dtype: DType,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.node)
    }
}

/// How a value is computed. Nodes and accesses are named by their numbers.
enum PassNode {
    Load(usize),
    /// The address of an access's element, or its offset if there is no memory.
    Address(usize),
    Number(Constant),
    /// A C++ expression, and the nodes that it names.
    Expression(String, PerAxis<usize>),
    /// A node folded over the pass's folded axes.
    Fold(Fold),
}

#[derive(Clone)]
struct Fold {
    reducer: String,
    operand: usize,
    position: Option<usize>,
    correction: f64,
}

/// A node that must be computed, either to be stored to an access or for its side effect.
#[derive(Clone, Copy)]
struct Output {
    node: usize,
    access: Option<usize>,
}

pub(crate) struct Pass {
    shape: PerAxis<usize>,
    folded: AxisSet,
    accesses: Vec<Access>,
    nodes: Vec<PassNode>,
    outputs: Vec<Output>,
}

impl Pass {
    /// A pass over `shape` that folds nothing.
    pub(crate) fn over(shape: &[usize]) -> Self {
        Self::folding(shape, AxisSet::default())
    }

    /// A pass over `shape` whose folds all run over the `folded` axes, none of them empty.
    pub(crate) fn folding(shape: &[usize], folded: AxisSet) -> Self {
        let (accesses, nodes, outputs) = Default::default();
        Self { shape: shape.into(), folded, accesses, nodes, outputs }
    }

    pub(crate) fn rank(&self) -> usize {
        self.shape.len()
    }

    fn push(&mut self, dtype: DType, node: PassNode) -> Value {
        self.nodes.push(node);
        Value { node: self.nodes.len() - 1, dtype }
    }

    fn access(&mut self, access: Access) -> usize {
        assert_eq!(access.strides.len(), self.rank());
        self.accesses.push(access);
        self.accesses.len() - 1
    }

    pub(crate) fn number(&mut self, number: Constant) -> Value {
        self.push(number.dtype(), PassNode::Number(number))
    }

    pub(crate) fn load(&mut self, access: Access) -> Value {
        let dtype = if let Element::Stored(dtype) = access.element { dtype } else { DType::U8 };
        let access = self.access(access);
        self.push(dtype, PassNode::Load(access))
    }

    /// Loads `x` through `access`. A number in main memory is passed by value instead.
    pub(crate) fn read_as(&mut self, x: Operand, access: Access) -> Value {
        match x.number() {
            Some(number) => self.number(number),
            None => self.load(access),
        }
    }

    /// The elements of `x`, broadcast to the box.
    pub(crate) fn read(&mut self, x: Operand) -> Value {
        self.read_as(x, Access::of(x, self.rank()))
    }

    /// A pointer to each element, for expressions that step on from there.
    pub(crate) fn pointer(&mut self, access: Access) -> Value {
        let access = self.access(access);
        self.push(DType::U64, PassNode::Address(access))
    }

    /// The sum of the indices times these `strides`.
    pub(crate) fn position(&mut self, strides: PerAxis<isize>) -> Value {
        let access = self.access(Access { first: ptr::null(), element: Element::Nothing, strides });
        self.push(DType::I64, PassNode::Address(access))
    }

    /// C++ `text` that names only these `operands`, and gives a `dtype`.
    pub(crate) fn expression(&mut self, dtype: DType, text: String, operands: &[Value]) -> Value {
        self.push(dtype, PassNode::Expression(text, operands.iter().map(|x| x.node).collect()))
    }

    /// An element-wise `primitive` of `operands`.
    pub(crate) fn map(&mut self, primitive: Primitive, operands: &[Value]) -> Value {
        let (dtype, text) = match (primitive, operands) {
            (Primitive::Unary { op, dtype }, [x]) => {
                let text = format!("op_{}(convert<{}>({x}))", op.name(), working(dtype));
                (op.output().dtype(dtype), text)
            }
            // `int64` and `uint64` promote to `float64`, but compare exactly.
            (Primitive::Binary { op, dtype: DType::F64 }, [a, b])
                if op.is_comparison() && a.dtype.is_integer() && b.dtype.is_integer() =>
            {
                (DType::Bool, format!("op_{}(sign_of_difference({a}, {b}), 0)", op.name()))
            }
            (Primitive::Binary { op, dtype }, [a, b]) => {
                let ty = if op == BinaryOp::NextAfter { stored(dtype) } else { working(dtype) };
                let text = format!("op_{}(convert<{ty}>({a}), convert<{ty}>({b}))", op.name());
                (op.output().dtype(dtype), text)
            }
            (Primitive::Select { dtype }, [test, a, b]) => {
                let ty = stored(dtype);
                (dtype, format!("convert<bool>({test}) ? convert<{ty}>({a}) : convert<{ty}>({b})"))
            }
            (Primitive::Copy { dtype, .. } | Primitive::Fill { dtype, .. }, [x]) => {
                (dtype, x.to_string())
            }
            _ => unreachable!("{primitive:?} is not element-wise"),
        };
        self.expression(dtype, format!("convert<{}>({text})", stored(dtype)), operands)
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.map(Primitive::Binary { op, dtype: a.dtype }, &[a, b])
    }

    pub(crate) fn cast(&mut self, x: Value, dtype: DType) -> Value {
        self.map(Primitive::Copy { dtype, order: None }, &[x])
    }

    /// `x`, taken as `dtype`, folded over the folded axes. With `skip_nan`, NaN counts as missing.
    pub(crate) fn fold(&mut self, op: ReduceOp, dtype: DType, skip_nan: bool, x: Value) -> Value {
        let (name, correction) = match op {
            ReduceOp::Count => {
                let truths = self.cast(x, DType::Bool);
                return self.fold(ReduceOp::Sum, DType::I64, false, truths);
            }
            ReduceOp::Sum => ("Sum", 0.0),
            ReduceOp::Prod => ("Product", 0.0),
            ReduceOp::Mean => ("Mean", 0.0),
            ReduceOp::Min => ("Least", 0.0),
            ReduceOp::Max => ("Greatest", 0.0),
            ReduceOp::ArgMin => ("PositionOfLeast", 0.0),
            ReduceOp::ArgMax => ("PositionOfGreatest", 0.0),
            ReduceOp::Var(correction) => ("Variance", correction),
            ReduceOp::Std(correction) => ("Deviation", correction),
        };
        let position = matches!(op, ReduceOp::ArgMin | ReduceOp::ArgMax)
            .then(|| self.position(self.packed_strides(self.folded, 1)).node);
        let operand =
            self.expression(dtype, format!("convert<{}>({x})", working(dtype)), &[x]).node;
        let reducer = format!("{name}<{}, {}>", working(dtype), skip_nan && dtype.is_inexact());
        let fold = Fold { reducer, operand, position, correction };
        self.push(op.result_dtype(dtype), PassNode::Fold(fold))
    }

    /// Strides that count the indices on `axes` in C order, in steps of `unit`, and ignore the rest.
    pub(crate) fn packed_strides(&self, axes: AxisSet, mut unit: usize) -> PerAxis<isize> {
        let mut strides = PerAxis::from_elem(0, self.rank());
        for axis in axes.iter().rev() {
            strides[axis] = unit as isize;
            unit *= self.shape[axis];
        }
        strides
    }

    /// Writes `value`, converted. Indices that share an element must have the same value.
    pub(crate) fn store(&mut self, value: Value, access: Access) {
        let access = Some(self.access(access));
        self.outputs.push(Output { node: value.node, access });
    }

    /// Calls `put` or `add_to` of the library, to write `value` at an `offset` from `pointer`.
    pub(crate) fn store_at(&mut self, function: &str, pointer: Value, offset: Value, value: Value) {
        let text = format!("{function}({pointer}, {offset}, {value})");
        let node = self.expression(DType::Bool, text, &[pointer, offset, value]).node;
        self.outputs.push(Output { node, access: None });
    }
}
