//! Writing nodes as expressions.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use polyad_array::{Array, raw};
use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Layout, PerAxis, Result};

use crate::nodes::{Attribute, Body, Node};
use crate::onnx::code_of;
use crate::{Port, Values};

/// The name of an array or a sequence.
#[derive(Clone)]
pub(super) struct Name(Rc<str>);

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl Name {
    pub(super) fn typed(self, dtype: DType, shape: &[usize]) -> Tensor {
        Tensor { name: self, dtype, shape: shape.into() }
    }
}

/// An array, with its type.
#[derive(Clone)]
pub(super) struct Tensor {
    pub name: Name,
    pub dtype: DType,
    pub shape: PerAxis<usize>,
}

impl Tensor {
    pub(super) fn new(name: Name, ty: ArrayType) -> Self {
        Self { name, dtype: ty.dtype, shape: ty.shape }
    }

    pub(super) fn size(&self) -> usize {
        self.shape.iter().product()
    }
}

impl std::ops::Deref for Tensor {
    type Target = Name;

    fn deref(&self) -> &Name {
        &self.name
    }
}

/// The dtype to compute in. Runtimes have few operators for booleans, halves and narrow integers.
pub(super) fn working(dtype: DType) -> DType {
    match dtype {
        DType::Bool | DType::I8 | DType::I16 | DType::U8 | DType::U16 => DType::I32,
        DType::U32 => DType::I64,
        DType::F16 | DType::BF16 => DType::F32,
        wide => wide,
    }
}

pub(super) fn int(value: usize) -> Attribute {
    Attribute::Int(value as i64)
}

pub(super) fn ints(values: impl IntoIterator<Item = usize>) -> Attribute {
    Attribute::Ints(values.into_iter().map(|value| value as i64).collect())
}

/// Its methods take `&self`, so that one call may be an argument of another.
pub(super) struct Builder {
    /// No name of the user's starts with this.
    prefix: String,
    count: Cell<usize>,
    /// Those of the innermost body that is being written.
    nodes: RefCell<Vec<Arc<Node>>>,
}

/// Nodes and bodies.
impl Builder {
    pub(super) fn new(prefix: String) -> Self {
        Self { prefix, count: Cell::new(0), nodes: RefCell::default() }
    }

    pub(super) fn into_nodes(self) -> Vec<Arc<Node>> {
        self.nodes.into_inner()
    }

    fn fresh(&self) -> Name {
        Name(format!("{}{}", self.prefix, self.count.replace(self.count.get() + 1)).into())
    }

    fn push(
        &self,
        operator: &str,
        inputs: &[&Name],
        attributes: Vec<(&str, Attribute)>,
        outputs: &[Name],
    ) {
        self.nodes.borrow_mut().push(Arc::new(Node {
            operator: operator.into(),
            inputs: inputs.iter().map(|name| name.0.to_string()).collect(),
            outputs: outputs.iter().map(|name| name.0.to_string()).collect(),
            attributes: attributes.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            ..Node::default()
        }));
    }

    /// A node with `count` outputs.
    pub(super) fn node(
        &self,
        operator: &str,
        inputs: &[&Name],
        attributes: Vec<(&str, Attribute)>,
        count: usize,
    ) -> Vec<Name> {
        let outputs = Vec::from_iter((0..count).map(|_| self.fresh()));
        self.push(operator, inputs, attributes, &outputs);
        outputs
    }

    pub(super) fn op<const INPUTS: usize, const ATTRIBUTES: usize>(
        &self,
        operator: &str,
        inputs: [&Name; INPUTS],
        attributes: [(&str, Attribute); ATTRIBUTES],
    ) -> Name {
        self.node(operator, &inputs, attributes.into(), 1).remove(0)
    }

    pub(super) fn rename(&self, value: &Name, name: &str) {
        self.push("Identity", &[value], Vec::new(), &[name.into()]);
    }

    /// A body with inputs and outputs of these types. `write` adds its nodes, and gives its outputs.
    pub(super) fn body(
        &self,
        inputs: Vec<Port>,
        outputs: Vec<Port>,
        write: impl FnOnce(&[Name]) -> Result<Vec<Name>>,
    ) -> Result<Attribute> {
        let named = |ports: Vec<Port>, names: &[Name]| {
            ports
                .into_iter()
                .zip(names)
                .map(|(port, name)| Port { name: name.0.to_string(), ..port })
                .collect()
        };
        let (outer, arguments) =
            (self.nodes.take(), Vec::from_iter(inputs.iter().map(|_| self.fresh())));
        // Each output must come from a node of the body's own.
        let results =
            Vec::from_iter(write(&arguments)?.iter().map(|x| self.op("Identity", [x], [])));
        let nodes = self.nodes.replace(outer);
        let body =
            Body::new(named(inputs, &arguments), Values::new(), nodes, named(outputs, &results))?;
        Ok(Attribute::Body(body.into()))
    }

    /// What the first function gives if the `condition` is true, and else what the second gives.
    pub(super) fn choose(
        &self,
        condition: &Name,
        results: Vec<Port>,
        branches: [&dyn Fn() -> Result<Vec<Name>>; 2],
    ) -> Result<Vec<Name>> {
        let [yes, no] = branches.map(|branch| self.body(Vec::new(), results.clone(), |_| branch()));
        Ok(self.node(
            "If",
            &[condition],
            vec![("then_branch", yes?), ("else_branch", no?)],
            results.len(),
        ))
    }

    /// A loop of `count` rounds, or else for as long as a condition holds, whose first value is `goes_on`.
    ///
    /// From the round's number and the state, `step` gives the next condition if there is one, and then
    /// the `results`: the next state and the items to stack.
    pub(super) fn repeat(
        &self,
        [count, goes_on]: [Option<&Name>; 2],
        state: &[Name],
        results: Vec<Port>,
        step: impl FnOnce(&Tensor, &[Name]) -> Result<Vec<Name>>,
    ) -> Result<Vec<Name>> {
        let [number, condition] =
            [DType::I64, DType::Bool].map(|dtype| Port::typed("", dtype, &[]));
        let inputs = [&[number, condition.clone()], &results[..state.len()]].concat();
        let body = self.body(inputs, [&[condition], &results[..]].concat(), |arguments| {
            let next = step(&arguments[0].clone().typed(DType::I64, &[]), &arguments[2..])?;
            Ok(goes_on.is_none().then(|| arguments[1].clone()).into_iter().chain(next).collect())
        })?;
        let (absent, always) = (Name::from(""), self.number(1.0, DType::Bool));
        let inputs =
            [count.unwrap_or(&absent), goes_on.unwrap_or(&always)].into_iter().chain(state);
        Ok(self.node("Loop", &Vec::from_iter(inputs), vec![("body", body)], results.len()))
    }
}

/// Constants.
impl Builder {
    fn literal(&self, value: Array) -> Tensor {
        let (dtype, shape) = (value.dtype(), PerAxis::from(value.shape()));
        self.op("Constant", [], [("value", Attribute::Array(value))]).typed(dtype, &shape)
    }

    /// An element that repeats is stored once.
    pub(super) fn constant(&self, value: &Array) -> Result<Name> {
        let distinct = if value.size() == 0 { value.clone() } else { raw::without_repeats(value)? };
        Ok(self.expand(&self.literal(distinct), value.shape()).name)
    }

    pub(super) fn zeros(&self, ty: &ArrayType) -> Result<Name> {
        self.constant(&Array::zeros(&[], ty.dtype)?.broadcast_to(&ty.shape)?)
    }

    pub(super) fn number(&self, value: f64, dtype: DType) -> Tensor {
        self.literal(Array::scalar(value).astype(dtype).expect("there is room for one number"))
    }

    pub(super) fn integer(&self, value: i64) -> Tensor {
        self.literal(Array::scalar(value))
    }

    pub(super) fn integers(&self, values: impl IntoIterator<Item = i64>) -> Tensor {
        self.literal(Vec::from_iter(values).into())
    }

    pub(super) fn lengths(&self, values: impl IntoIterator<Item = usize>) -> Tensor {
        self.integers(values.into_iter().map(|value| value as i64))
    }

    /// `0, 1, ..., len - 1`, as `I64`.
    pub(super) fn iota(&self, len: usize) -> Tensor {
        let [start, stop, step] = [0, len as i64, 1].map(|value| self.integer(value));
        self.op("Range", [&start, &stop, &step], []).typed(DType::I64, &[len])
    }
}

/// Operations on arrays. One that would change nothing adds no node.
impl Builder {
    pub(super) fn unary(&self, operator: &str, x: &Tensor) -> Tensor {
        let dtype = if operator == "IsNaN" { DType::Bool } else { x.dtype };
        self.op(operator, [x], []).typed(dtype, &x.shape)
    }

    pub(super) fn binary(&self, operator: &str, a: &Tensor, b: &Tensor) -> Tensor {
        let compares =
            matches!(operator, "Equal" | "Greater" | "GreaterOrEqual" | "Less" | "LessOrEqual");
        self.op(operator, [a, b], [])
            .typed(if compares { DType::Bool } else { a.dtype }, &common_shape(&[a, b]))
    }

    /// [`binary`](Self::binary), with a number as the second operand.
    pub(super) fn with(&self, operator: &str, a: &Tensor, b: f64) -> Tensor {
        self.binary(operator, a, &self.number(b, a.dtype))
    }

    pub(super) fn select(&self, condition: &Tensor, yes: &Tensor, no: &Tensor) -> Tensor {
        self.op("Where", [condition, yes, no], [])
            .typed(yes.dtype, &common_shape(&[condition, yes, no]))
    }

    /// `x`, but `value` wherever the `condition` is true.
    pub(super) fn replace(&self, x: &Tensor, condition: &Tensor, value: f64) -> Tensor {
        self.select(condition, &self.number(value, x.dtype), x)
    }

    pub(super) fn cast(&self, x: &Tensor, dtype: DType) -> Tensor {
        if x.dtype == dtype {
            return x.clone();
        }
        self.op("Cast", [x], [("to", Attribute::Int(code_of(dtype)))]).typed(dtype, &x.shape)
    }

    pub(super) fn widened(&self, x: &Tensor) -> Tensor {
        self.cast(x, working(x.dtype))
    }

    pub(super) fn reshape(&self, x: &Tensor, shape: &[usize]) -> Tensor {
        if x.shape[..] == *shape {
            return x.clone();
        }
        let lengths = self.lengths(shape.iter().copied());
        self.op("Reshape", [x, &lengths], [("allowzero", int(1))]).typed(x.dtype, shape)
    }

    pub(super) fn flatten(&self, x: &Tensor) -> Tensor {
        self.reshape(x, &[x.size()])
    }

    pub(super) fn expand(&self, x: &Tensor, shape: &[usize]) -> Tensor {
        if x.size() == shape.iter().product::<usize>() && x.size() > 0 || x.shape[..] == *shape {
            return self.reshape(x, shape);
        }
        self.op("Expand", [x, &self.lengths(shape.iter().copied())], []).typed(x.dtype, shape)
    }

    pub(super) fn transpose(&self, x: &Tensor, axes: &[usize]) -> Tensor {
        if axes.is_sorted() {
            return x.clone();
        }
        let shape = PerAxis::from_iter(axes.iter().map(|&axis| x.shape[axis]));
        self.op("Transpose", [x], [("perm", ints(axes.iter().copied()))]).typed(x.dtype, &shape)
    }

    /// `len` positions along `axis`, from `start` on, a `step` apart.
    pub(super) fn slice(
        &self,
        x: &Tensor,
        axis: usize,
        [start, step]: [isize; 2],
        len: usize,
    ) -> Tensor {
        if len == x.shape[axis] && start == 0 {
            return x.clone();
        }
        // A negative end would count from the end of the axis.
        let end = Some(start as i64 + step as i64 * len as i64)
            .filter(|&end| end >= 0)
            .unwrap_or(i64::MIN);
        let [start, end, axes, step] =
            [start as i64, end, axis as i64, step as i64].map(|x| self.integers([x]));
        let mut shape = x.shape.clone();
        shape[axis] = len;
        self.op("Slice", [x, &start, &end, &axes, &step], []).typed(x.dtype, &shape)
    }

    pub(super) fn concat(&self, parts: &[Tensor], axis: usize) -> Tensor {
        let (names, mut shape) =
            (Vec::from_iter(parts.iter().map(|x| &x.name)), parts[0].shape.clone());
        shape[axis] = parts.iter().map(|x| x.shape[axis]).sum();
        self.node("Concat", &names, vec![("axis", int(axis))], 1)
            .remove(0)
            .typed(parts[0].dtype, &shape)
    }

    /// NumPy's `take`.
    pub(super) fn take(&self, x: &Tensor, indices: &Tensor, axis: usize) -> Tensor {
        let shape = [&x.shape[..axis], &indices.shape, &x.shape[axis + 1..]].concat();
        self.op("Gather", [x, indices], [("axis", int(axis))]).typed(x.dtype, &shape)
    }

    /// `x`, if a 0-d `condition` is true. ONNX has no assertion, but an index out of range is an error.
    pub(super) fn require(&self, x: &Tensor, condition: &Tensor) -> Tensor {
        let index = self.cast(&self.unary("Not", condition), DType::I64);
        self.take(&self.reshape(x, &[&[1], &x.shape[..]].concat()), &index, 0)
    }
}

pub(super) fn common_shape(operands: &[&Tensor]) -> PerAxis<usize> {
    let shapes = Vec::from_iter(operands.iter().map(|x| &x.shape[..]));
    Layout::broadcast_shapes(&shapes).expect("tracing has checked the shapes")[..].into()
}
