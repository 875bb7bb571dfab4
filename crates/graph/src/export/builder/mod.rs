//! Writing nodes as expressions.

mod arrays;
mod functions;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use polyad_array::{Array, raw};
use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Error, PerAxis, Result};

pub(super) use self::arrays::common_shape;
use crate::nodes::{Attribute, Body, Function, ModelNode};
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

/// The dtype to add and multiply in. Runtimes cannot sum unsigned numbers, but signed ones wrap
/// around to the same bits.
pub(super) fn wrapping(dtype: DType) -> DType {
    if dtype == DType::U64 { DType::I64 } else { working(dtype) }
}

pub(super) fn int(value: usize) -> Attribute {
    Attribute::Int(value as i64)
}

pub(super) fn ints(values: impl IntoIterator<Item = usize>) -> Attribute {
    Attribute::Ints(values.into_iter().map(|value| value as i64).collect())
}

/// Collects nodes. Its methods take `&self`, so that one call may be an argument of another.
#[derive(Default)]
pub(super) struct Builder {
    /// The start of each generated name. None of the user's names starts with it.
    prefix: String,
    count: Cell<usize>,
    /// The nodes of the innermost body that is being written.
    nodes: RefCell<Vec<Arc<ModelNode>>>,
    /// The functions that serve for any shape, by their operation and dtype.
    formulas: RefCell<HashMap<(&'static str, DType), Arc<Function>>>,
    /// For each array that is a lossless cast of another, that other.
    narrower: RefCell<HashMap<Rc<str>, Tensor>>,
    /// The first error in a method that does not return a `Result`, such as running out of memory
    /// for a constant.
    failure: RefCell<Option<Error>>,
}

fn standard(operator: &str) -> ModelNode {
    ModelNode { operator: operator.into(), ..ModelNode::default() }
}

fn held(body: Body) -> Attribute {
    Attribute::Body(body.into())
}

/// Nodes and bodies.
/// Adds a body's nodes, given its inputs. It is boxed so that what surrounds its call is compiled once.
type Writer<'a> = Box<dyn FnOnce(&[Name]) -> Result<Vec<Name>> + 'a>;

impl Builder {
    pub(super) fn new(prefix: String) -> Self {
        Self { prefix, ..Self::default() }
    }

    pub(super) fn into_nodes(self) -> Result<Vec<Arc<ModelNode>>> {
        self.failure.into_inner().map_or(Ok(self.nodes.into_inner()), Err)
    }

    /// The value, or `None` after an error. [`into_nodes`](Self::into_nodes) then returns that
    /// error.
    fn attempt<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| _ = self.failure.borrow_mut().get_or_insert(error)).ok()
    }

    fn next_number(&self) -> usize {
        self.count.replace(self.count.get() + 1)
    }

    fn fresh(&self) -> Name {
        Name(format!("{}{}", self.prefix, self.next_number()).into())
    }

    fn push(
        &self,
        node: ModelNode,
        inputs: &[&Name],
        attributes: Vec<(&str, Attribute)>,
        outputs: &[Name],
    ) {
        self.nodes.borrow_mut().push(Arc::new(ModelNode {
            inputs: inputs.iter().map(|name| name.0.to_string()).collect(),
            outputs: outputs.iter().map(|name| name.0.to_string()).collect(),
            attributes: attributes.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            ..node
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
        self.push(standard(operator), inputs, attributes, &outputs);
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
        self.push(standard("Identity"), &[value], Vec::new(), &[name.into()]);
    }

    /// A body with inputs and outputs of these types. `write` adds its nodes, and gives its outputs.
    fn body(
        &self,
        inputs: Vec<Port>,
        outputs: Vec<Port>,
        write: impl FnOnce(&[Name]) -> Result<Vec<Name>>,
    ) -> Result<Body> {
        self.body_from(inputs, outputs, Box::new(write))
    }

    fn body_from(&self, inputs: Vec<Port>, outputs: Vec<Port>, write: Writer) -> Result<Body> {
        let named = |ports: Vec<Port>, names: &[Name]| {
            ports
                .into_iter()
                .zip(names)
                .map(|(port, name)| Port { name: name.0.to_string(), ..port })
                .collect()
        };
        let (outer, arguments) =
            (self.nodes.take(), Vec::from_iter(inputs.iter().map(|_| self.fresh())));
        // ONNX requires each output of a body to come from a node inside that body.
        let own = |results: Vec<Name>| {
            Vec::from_iter(results.iter().map(|x| self.op("Identity", [x], [])))
        };
        let (results, nodes) = (write(&arguments).map(own), self.nodes.replace(outer));
        Body::new(named(inputs, &arguments), Values::new(), nodes, named(outputs, &results?))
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
            vec![("then_branch", held(yes?)), ("else_branch", held(no?))],
            results.len(),
        ))
    }

    /// A loop of `count` iterations, or else one that runs for as long as a condition holds.
    /// `goes_on` is that condition's first value.
    ///
    /// `step` takes the iteration's number and the state. It returns the next condition, if the
    /// loop has one, followed by the `results`: the next state, and then the items to stack.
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
        Ok(self.node("Loop", &Vec::from_iter(inputs), vec![("body", held(body))], results.len()))
    }
}

/// Constants.
impl Builder {
    fn literal(&self, value: Result<Array>, dtype: DType, shape: &[usize]) -> Tensor {
        let value = self.attempt(value).map(|value| ("value", Attribute::Array(value)));
        self.node("Constant", &[], Vec::from_iter(value), 1).remove(0).typed(dtype, shape)
    }

    /// A constant. A broadcast array is stored without its repeats, and expanded when the model
    /// runs.
    pub(super) fn constant(&self, value: &Array) -> Result<Name> {
        let distinct = if value.size() == 0 { value.clone() } else { raw::without_repeats(value)? };
        let stored = self.literal(Ok(distinct.clone()), distinct.dtype(), distinct.shape());
        Ok(self.expand(&stored, value.shape()).name)
    }

    pub(super) fn zeros(&self, ty: &ArrayType) -> Result<Name> {
        self.constant(&Array::zeros(&[], ty.dtype)?.broadcast_to(&ty.shape)?)
    }

    pub(super) fn number(&self, value: f64, dtype: DType) -> Tensor {
        self.literal(Array::from_slice(&[value], &[]).and_then(|x| x.astype(dtype)), dtype, &[])
    }

    pub(super) fn integer(&self, value: i64) -> Tensor {
        self.literal(Array::from_slice(&[value], &[]), DType::I64, &[])
    }

    pub(super) fn integers(&self, values: impl IntoIterator<Item = i64>) -> Tensor {
        let values = Vec::from_iter(values);
        self.literal(Array::from_slice(&values, &[values.len()]), DType::I64, &[values.len()])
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
