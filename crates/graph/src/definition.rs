//! The part of a graph that never changes: its ports, and the nodes or the program behind them.

use std::collections::HashSet;

use polyad_core::Result;
use polyad_trace::raw::Captured;

use crate::fuse::Packs;
use crate::nodes::Body;
use crate::onnx::Header;
use crate::{Port, Value, Values};

pub(crate) struct Definition {
    pub inputs: Vec<Port>,
    /// Inputs that may be fed but need not be: TensorFlow's placeholders that have a default, or
    /// that nothing reads.
    pub spare_inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Everything that can be fetched, other than inputs and variables.
    pub named: Vec<Port>,
    /// The variables that are a batch norm's statistics, which have no derivative.
    pub statistics: HashSet<String>,
    pub source: GraphSource,
    pub packs: Packs,
}

pub(crate) enum GraphSource {
    Traced(Traced),
    Onnx(Body, Header),
    TensorFlow(Body),
}

pub(crate) struct Traced {
    pub function: Captured<Vec<Value>>,
    /// The inputs, and then the variables.
    pub arguments: Vec<Port>,
    /// The outputs, and then the other named values.
    pub results: Vec<Port>,
}

impl Traced {
    /// A prefix for generated names, with which none of the user's names starts.
    pub(crate) fn unused_prefix(&self) -> String {
        let signs = |port: &Port| port.name.chars().take_while(|&c| c == '%').count();
        "%".repeat(1 + self.arguments.iter().chain(&self.results).map(signs).max().unwrap_or(0))
    }

    /// The inputs and variables that the `wanted` values need.
    pub(crate) fn needs(&self, wanted: &[String]) -> Vec<String> {
        let wanted: HashSet<_> = wanted.iter().collect();
        let marks = Vec::from_iter(self.results.iter().map(|port| wanted.contains(&port.name)));
        let arguments = self.arguments.iter().zip(self.function.arguments_needed(&marks));
        let needed =
            arguments.filter(|(port, is_needed)| *is_needed || wanted.contains(&port.name));
        needed.map(|(port, _)| port.name.clone()).collect()
    }

    /// The `wanted` values. Zeros stand in for the arguments that they do not need.
    pub(crate) fn evaluate(&self, known: &Values, wanted: &[String]) -> Result<Vec<Value>> {
        let argument = |port: &Port| match known.get(&port.name) {
            Some(Value::Array(array)) => Ok(array.clone()),
            _ => Ok(port.example()?.expect("an example had this type")),
        };
        let arguments = self.arguments.iter().map(argument).collect::<Result<_>>()?;
        let results = self.function.call("run", arguments)?;
        let results: Values = self.results.iter().map(Port::name).zip(results).collect();
        let find = |name: &String| results.get(name).or(known.get(name)).cloned();
        Ok(wanted.iter().map(|name| find(name).expect("the name was checked")).collect())
    }
}
