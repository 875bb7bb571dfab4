//! The graph that users hold.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use polyad_core::{Result, bail, error};
use polyad_trace::raw::{Memo, snapshot};

use crate::definition::{Definition, GraphSource};
use crate::listing::listed;
use crate::plan::{RunPlan, RunRequest};
use crate::{Port, Value, Values};

/// A function with named inputs, outputs and variables: [traced](Self::trace) here, or
/// [loaded](Self::load) from an ONNX or a TensorFlow file.
///
/// A run is an ordinary computation, so `grad`, `jit` and `vmap` apply to it. Threads may share a
/// graph, and a clone shares the weights.
///
/// ```
/// # use polyad::{Graph, grad, graph::Values, prelude::*};
/// let line = |v: &Values| Ok([("y", v.array("x")?.multiply(v.array("slope")?)?.sum(..)?)].into());
/// let graph = Graph::trace(line, [("x", array![0.0, 0.0])], [("slope", Array::scalar(3.0))])?;
/// let feeds = Values::from([("x", array![1.0, 4.0])]);
/// assert_eq!(graph.run(&feeds)?.array("y")?.item::<f64>()?, 15.0);
///
/// // A variable that is fed stands in for the graph's own.
/// let y = |variables: &Values| {
///     let outputs = graph.run(Values::from_iter(feeds.iter().chain(variables.iter())))?;
///     outputs.array("y").cloned()
/// };
/// assert_eq!(grad(y)(graph.variables())?.array("slope")?.item::<f64>()?, 5.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "SameDiff", alias = "InferenceSession", alias = "Model")]
pub struct Graph {
    pub(crate) definition: Arc<Definition>,
    pub(crate) variables: Values,
    /// The variables that are passed to compiled programs as arguments, not built into them, since
    /// they may change again.
    pub(crate) changing: HashSet<String>,
    pub(crate) plans: Arc<Memo<RunRequest, RunPlan>>,
}

impl Graph {
    pub(crate) fn new(definition: Definition, variables: Values) -> Self {
        let definition = Arc::new(definition);
        Self { definition, variables, changing: HashSet::new(), plans: Arc::default() }
    }

    /// The inputs that a run is fed.
    pub fn inputs(&self) -> &[Port] {
        &self.definition.inputs
    }

    /// What [`run`](Self::run) gives.
    #[doc(alias = "calculateOutputShape", alias = "calculateOutputDataTypes")]
    pub fn outputs(&self) -> &[Port] {
        &self.definition.outputs
    }

    /// Each computed value that [`fetch`](Self::fetch) can give: the outputs, and the values on the
    /// way to them that have names.
    #[doc(alias = "SDVariable", alias = "getVar")]
    pub fn values(&self) -> &[Port] {
        &self.definition.named
    }

    /// The arrays that the graph holds. For a model from a file, they are its floating-point
    /// weights. Those that are a batch norm's statistics have a gradient of zero.
    #[doc(alias = "weights", alias = "initializers")]
    pub fn variables(&self) -> &Values {
        &self.variables
    }

    /// Gives some variables new values.
    ///
    /// # Errors
    /// If a name is not a variable's, or a value is traced or has another dtype or shape than the
    /// variable. Then no variable changes.
    #[doc(alias = "set_variables")]
    pub fn assign(&mut self, variables: impl Into<Values>) -> Result<()> {
        let checked = |(name, value): (String, Value)| {
            let name = self.full_name(&name);
            let old = self.variables.array(&name).map_err(|error| error.during("assign"))?;
            Port::like(&name, old).check("assign", &value)?;
            Ok((name, kept("assign", value)?))
        };
        for (name, value) in
            variables.into().into_iter().map(checked).collect::<Result<Vec<_>>>()?
        {
            // The plans made so far have the old value built in.
            if self.changing.insert(name.clone()) {
                self.plans = Arc::default();
            }
            self.variables.insert(name, value);
        }
        Ok(())
    }

    /// TensorFlow lets a node's name stand for its first output.
    pub(crate) fn full_name(&self, name: &str) -> String {
        match self.definition.source {
            GraphSource::TensorFlow(_) if !name.contains(':') => format!("{name}:0"),
            _ => name.into(),
        }
    }

    pub(crate) fn all_inputs(&self) -> impl Iterator<Item = &Port> {
        self.inputs().iter().chain(&self.definition.spare_inputs)
    }

    pub(crate) fn unknown_feed(&self, name: &str) -> polyad_core::Error {
        error!(
            Value, "run", "there is no input or variable {name:?}";
            "the inputs are {}", listed(self.inputs().iter().map(Port::name))
        )
    }
}

/// The type that a feed of this name must have, if that is known.
pub fn port_of(graph: &Graph, name: &str) -> Option<Port> {
    let name = graph.full_name(name);
    match graph.variables.get(&name) {
        Some(Value::Array(variable)) => Some(Port::like(name, variable)),
        _ => graph.all_inputs().find(|port| port.name == name).cloned(),
    }
}

/// The name and the type of each variable.
pub fn variable_ports(graph: &Graph) -> Vec<Port> {
    graph.variables.iter().map(Port::of).collect()
}

/// A variable's value, in memory that nothing will change.
pub(crate) fn kept(operation: &'static str, value: Value) -> Result<Value> {
    let array = value.into_array().map_err(|error| error.during(operation))?;
    if array.is_traced() {
        bail!(Trace, operation, "a graph cannot keep a traced value"; "feed it to `run` instead");
    }
    snapshot(array).map(Value::Array)
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [inputs, outputs] = [self.inputs(), self.outputs()].map(|ports| {
            Vec::from_iter(ports.iter().map(|port| format!("{:?}: {port}", port.name))).join(", ")
        });
        write!(f, "Graph({inputs}) -> ({outputs})")
    }
}
