//! Graphs that are made from a function.

use std::cell::RefCell;
use std::collections::HashSet;

use polyad_array::Array;
use polyad_core::{Result, bail};
use polyad_trace::raw::{Captured, Join, Outcome, clock, is_made_in_this_trace, primal, snapshot};

use crate::definition::{Definition, GraphSource, Traced};
use crate::graph::kept;
use crate::{Graph, Port, Value, Values};

/// The names that one function has given so far.
struct Names {
    /// The time on the traces' clock at which the function's trace began.
    since: u64,
    values: Vec<(String, Value)>,
}

thread_local!(static NAMES: RefCell<Option<Names>> = const { RefCell::new(None) });

/// Gives `x` back. Within [`Graph::trace`], it also gives `x` a name by which it can be
/// [fetched](Graph::fetch).
///
/// # Errors
/// If it is called within a loop, a branch, `vmap` or `jit` inside the traced function, where `x`
/// has no single value.
///
/// ```
/// # use polyad::{Graph, graph::{Values, named}, prelude::*};
/// let norm = |v: &Values| {
///     let squares = named(&v.array("x")?.square()?, "squares")?;
///     Ok([("norm", squares.sum(..)?.sqrt()?)].into())
/// };
/// let graph = Graph::trace(norm, [("x", array![0.0, 0.0])], Values::new())?;
/// let found = graph.fetch([("x", array![3.0, 4.0])], &["squares"])?;
/// assert_eq!(found.array("squares")?, &array![9.0, 16.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn named(x: &Array, name: &str) -> Result<Array> {
    if let Some(since) = NAMES.with_borrow(|names| Some(names.as_ref()?.since)) {
        if !is_made_in_this_trace(since) {
            bail!(
                Trace, "named", "{name:?} is inside a loop, a branch, `vmap` or `jit`";
                "return the value from there, and name the result"
            );
        }
        let entry = (name.to_owned(), snapshot(primal(x).clone())?.into());
        NAMES.with_borrow_mut(|names| names.as_mut().map(|names| names.values.push(entry)));
    }
    Ok(x.clone())
}

/// What `function` returns, and the values that it names.
fn collecting_names<T>(function: impl FnOnce() -> Result<T>) -> Result<(T, Vec<(String, Value)>)> {
    /// Puts back the names of an outer graph, after a panic too.
    struct Outer(Option<Names>);
    impl Drop for Outer {
        fn drop(&mut self) {
            NAMES.set(self.0.take());
        }
    }
    let _outer = Outer(NAMES.replace(Some(Names { since: clock(), values: Vec::new() })));
    let result = function()?;
    Ok((result, NAMES.take().map_or(Vec::new(), |names| names.values)))
}

impl Graph {
    /// Traces `function` into a graph. It is called once, with the inputs and the variables
    /// together, and returns the outputs.
    ///
    /// The `inputs` are examples, of which only the dtypes and shapes are kept. As under `jit`, the
    /// function must branch and loop with `cond`, `while_loop` and `scan`.
    ///
    /// # Errors
    /// If the function fails, an example is not an array, or two values have one name.
    pub fn trace(
        function: impl FnOnce(&Values) -> Result<Values>,
        inputs: impl Into<Values>,
        variables: impl Into<Values>,
    ) -> Result<Self> {
        let keep = |(name, value)| Ok((name, kept("trace", value)?));
        let variables = variables.into().into_iter().map(keep).collect::<Result<Values>>()?;
        let (inputs, mut arguments, mut examples) = (inputs.into(), Vec::new(), Vec::new());
        for (name, value) in inputs.iter().chain(variables.iter()) {
            let Value::Array(example) = value else {
                bail!(DType, "trace", "{name:?} is {}", value.noun(); "give an array");
            };
            arguments.push(Port::like(name, example));
            examples.push(example.clone());
        }

        let (mut names, mut output_count) = (Vec::new(), 0);
        let flat = |arrays: &Vec<Array>| {
            let values = arguments.iter().map(Port::name).zip(arrays).collect();
            let (outputs, mut others) = collecting_names(|| function(&values))?;
            if let Some((name, _)) = outputs.iter().find(|(_, x)| matches!(x, Value::Absent)) {
                bail!(DType, "trace", "the output {name:?} is absent"; "leave it out");
            }
            // An output may have been named already.
            others.retain(|(name, value)| !outputs.get(name).is_some_and(|x| is_same(x, value)));
            output_count = outputs.len();
            let values;
            (names, values) = outputs.into_iter().chain(others).unzip();
            Ok(values)
        };
        let function = Captured::new("trace", flat, examples)?;
        let results = Vec::from_iter(names.into_iter().zip(function.outcomes()).map(result_port));

        let mut seen = HashSet::new();
        if let Some(port) = arguments.iter().chain(&results).find(|port| !seen.insert(&port.name)) {
            bail!(Value, "trace", "two values are named {:?}", port.name; "rename one");
        }
        if seen.contains(&String::new()) {
            bail!(Value, "trace", "a name is empty"; "give each value a name");
        }
        let definition = Definition {
            inputs: arguments[..inputs.len()].to_vec(),
            spare_inputs: Vec::new(),
            packs: Default::default(),
            outputs: results[..output_count].to_vec(),
            named: results.clone(),
            statistics: HashSet::new(),
            source: GraphSource::Traced(Traced { function, arguments, results }),
        };
        let mut graph = Self::new(definition, variables);
        graph.changing = graph.variables.iter().map(|(name, _)| name.into()).collect();
        Ok(graph)
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    let (Value::Array(a), Value::Array(b)) = (a, b) else { return false };
    let [a, b] = [a, b].map(polyad_array::raw::tracer);
    a.zip(b).is_some_and(|(a, b)| std::sync::Arc::ptr_eq(a, b))
}

pub(crate) fn result_port((name, outcome): (String, Outcome)) -> Port {
    match outcome {
        Outcome::Array(ty) => Port::typed(name, ty.dtype, &ty.shape),
        Outcome::List { dtype, shape, join } => {
            let shape = shape.map(|shape| {
                let kept = shape.iter().skip(usize::from(join == Some(Join::Concat)));
                join.map(|_| None).into_iter().chain(kept.copied().map(Some)).collect()
            });
            Port { dtype: Some(dtype), shape, is_sequence: join.is_none(), ..Port::untyped(name) }
        }
    }
}
