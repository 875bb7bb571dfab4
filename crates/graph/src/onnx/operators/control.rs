//! Branches, loops and optional values.

use polyad_array::Array;
use polyad_array::raw::Scope;
use polyad_core::{DType, Result, bail, error, resolve_axis};
use polyad_trace::{Scanning, TensorArray, scan, scan_with};

use crate::nodes::{ANY, Body, Call, Operator, choose, many, one, outputs, repeat};
use crate::{Port, Value};

const SCANNING: &str = "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions";

pub(super) const OPERATORS: &[Operator] = &[
    many("If", 1, "then_branch else_branch", |c| choose(c, c.array(0)?, &[])),
    many("Loop", ANY, "body", looped),
    many("Optional", 1, "type", |c| Ok(vec![c.value(0).clone()])),
    many("OptionalGetElement", 1, "", |c| match c.value(0) {
        Value::Absent => bail!(Value, "run", "the optional value is absent"),
        present => Ok(vec![present.clone()]),
    }),
    one("OptionalHasElement", 1, "", |c| Ok(Array::scalar(!matches!(c.value(0), Value::Absent)))),
    many("Scan", ANY, SCANNING, scanned).since(9),
];

fn arrays(values: Vec<Value>) -> Result<Vec<Array>> {
    values.into_iter().map(Value::into_array).collect()
}

/// A `Loop` node. Its body takes a count, a condition and the state, and gives the next condition, the
/// next state and the items to stack.
struct Loop<'a> {
    call: &'a Call<'a>,
    body: &'a Body,
    most: Option<Array>,
    state: Vec<Value>,
}

fn looped(c: &Call) -> Result<Vec<Value>> {
    let (body, state) = (c.body("body")?, c.inputs.get(2..).unwrap_or_default().to_vec());
    if body.outputs.len() <= state.len() {
        bail!(Format, "run", "the body gives too few values for a state of {}", state.len());
    }
    let scalar = |at| c.optional(at)?.map(|_| c.scalar(at)).transpose();
    let (most, condition) = (scalar(0)?, scalar(1)?);
    if most.is_none() && condition.is_none() {
        bail!(Value, "run", "it has neither a count nor a condition, so it would never end");
    }
    let is_true = |x: &Array| x.item::<bool>().is_ok_and(|is_true| is_true);
    let is_counted = condition.as_ref().is_none_or(|first| is_true(first) && stays_true(body));
    let node = Loop { call: c, body, most, state };
    match node.most.as_ref().map(Array::item::<i64>) {
        Some(Ok(count)) if is_counted && Scope::current() == Scope::Once => node.counted(count),
        _ => node.tested(condition),
    }
}

/// Whether the body's condition is the one that it was given, or else the constant true.
fn stays_true(body: &Body) -> bool {
    let name = body.outputs[0].name();
    let constant =
        body.nodes.iter().find(|node| node.operator == "Constant" && node.outputs == [name]);
    let value = constant.and_then(|node| node.attribute("value"));
    body.passed_on[0] == Some(1)
        || matches!(value, Some(crate::nodes::Attribute::Array(x)) if x.item().is_ok_and(|x: bool| x))
}

impl Loop<'_> {
    /// Runs the body once. Returns the next condition, the next state and the items to stack.
    fn iteration(
        &self,
        count: Array,
        goes_on: Array,
        state: Vec<Value>,
    ) -> Result<(Array, Vec<Value>, Vec<Array>)> {
        let arguments = [vec![count.into(), goes_on.into()], state].concat();
        let mut results = self.call.scope.enter(self.body, arguments)?;
        let items = arrays(results.split_off(1 + self.state.len()))?;
        Ok((results.remove(0).into_array()?.reshape(&[0_usize; 0])?, results, items))
    }

    fn is_fixed(&self, at: usize) -> bool {
        at < self.state.len() && self.body.passed_on[1 + at] == Some(2 + at)
    }

    /// Runs it as a traced loop of `count` iterations, so that the stacks have a known length.
    fn counted(&self, count: i64) -> Result<Vec<Value>> {
        let step = |(count, state): (Array, Vec<Value>), _: &()| {
            let (_, state, items) = self.iteration(count.clone(), Array::scalar(true), state)?;
            Ok(((count.add(1)?, state), items))
        };
        let (start, how) = ((Array::scalar(0_i64), self.state.clone()), Scanning::new());
        let ((_, state), stacks) = scan_with(step, start, &(), how.length(count.max(0) as usize))?;
        Ok(state.into_iter().chain(stacks.into_iter().map(Value::Array)).collect())
    }

    /// Runs it as a loop that tests its condition. That loop's state is the node's state, then a
    /// list for each kind of item, and last the count and the condition.
    fn tested(&self, condition: Option<Array>) -> Result<Vec<Value>> {
        let (len, ports) = (self.state.len(), &self.body.outputs[1 + self.state.len()..]);
        let is_tested = condition.is_some();
        let mut state = self.state.clone();
        state.extend(
            ports.iter().map(|port| {
                port.dtype.map_or(Value::Absent, |dtype| TensorArray::new(dtype).into())
            }),
        );
        state
            .extend([Array::scalar(0_i64).into(), condition.unwrap_or(Array::scalar(true)).into()]);
        let counters = |state: &[Value]| arrays(state[len + ports.len()..].to_vec());

        let goes_on = |state: &[Value]| {
            let counters = counters(state)?;
            self.most.iter().try_fold(counters[1].clone(), |is_on, most| {
                is_on.logical_and(counters[0].less(most)?)
            })
        };
        let step = |mut state: Vec<Value>| {
            let (count, lists) = (counters(&state)?.swap_remove(0), state.split_off(len));
            let (goes_on, mut state, items) =
                self.iteration(count.clone(), Array::scalar(true), state)?;
            for (list, item) in lists.into_iter().zip(items) {
                let list = if let Value::Sequence(list) = list {
                    list
                } else {
                    TensorArray::new(item.dtype())
                };
                state.push(list.append(item)?.into());
            }
            state.extend([
                count.add(1)?.into(),
                if is_tested { goes_on } else { Array::scalar(true) }.into(),
            ]);
            Ok(state)
        };
        let mut state = repeat(goes_on, step, state, |at| self.is_fixed(at))?;
        let stacks =
            state.split_off(len).into_iter().zip(ports).map(|(list, port)| stacked(list, port));
        state.into_iter().map(Ok).chain(stacks).collect()
    }
}

/// Stacks the items of a loop. If there were no iterations, only the body's `port` tells the type
/// that they would have had.
fn stacked(list: Value, port: &Port) -> Result<Value> {
    match list {
        Value::Sequence(list)
            if list.size()?.item::<i64>().ok() != Some(0) || list.element_shape().is_some() =>
        {
            list.stack()
        }
        _ => {
            let lengths = port.shape().unwrap_or_default().iter().map(|len| len.unwrap_or(0));
            Array::zeros(
                &Vec::from_iter([0].into_iter().chain(lengths)),
                port.dtype.unwrap_or(DType::F32),
            )
        }
    }
    .map(Value::Array)
}

fn scanned(c: &Call) -> Result<Vec<Value>> {
    let (body, inputs) = (c.body("body")?, c.arrays(0)?);
    let len = inputs.len().checked_sub(c.positive("num_scan_inputs", None)?);
    let too_few = || error!(Format, "run", "it or its body has too few values");
    let len = len.filter(|&len| len <= body.outputs.len()).ok_or_else(too_few)?;
    let setting = |name, at: usize| match c.ints(name)? {
        Some(values) => values.get(at).copied().ok_or_else(too_few),
        None => Ok(0),
    };
    let directed = |x: Array, name, at| if setting(name, at)? == 0 { Ok(x) } else { x.flip(0) };
    let sequence = |(at, x): (usize, &Array)| {
        directed(x.moveaxis(setting("scan_input_axes", at)?, 0)?, "scan_input_directions", at)
    };
    let sequences = inputs[len..].iter().enumerate().map(sequence).collect::<Result<Vec<_>>>()?;
    let step = |state: Vec<Array>, items: &Vec<Array>| {
        let arguments = state.iter().chain(items).map(Value::from).collect();
        let mut state = arrays(c.scope.enter(body, arguments)?)?;
        let items = state.split_off(len);
        Ok((state, items))
    };
    let (mut results, stacks) = scan(step, inputs[..len].to_vec(), &sequences)?;
    for (at, stack) in stacks.into_iter().enumerate() {
        let axis = resolve_axis("run", setting("scan_output_axes", at)? as isize, stack.ndim())?;
        results.push(directed(stack, "scan_output_directions", at)?.moveaxis(0, axis)?);
    }
    outputs(results)
}
