//! Running nodes one after another.

use std::cell::RefCell;

use polyad_core::{Result, bail, error};
use polyad_trace::TensorArray;
use rustc_hash::FxHashMap;

use super::operator::Evaluate;
use super::{Action, Attribute, Body, Call, Function, Meaning, ModelNode, Schedule, custom};
use crate::Value;

/// Lists that nodes change in place, which last for one run.
pub(crate) type Resources = RefCell<Vec<Resource>>;

pub(crate) struct Resource {
    pub list: TensorArray,
    /// If it sums the gradients of another resource: that resource's number, and the `source` that
    /// asked for them.
    pub gradient_of: Option<(usize, String)>,
}

/// The values of one body as it runs.
pub(crate) struct ValueScope<'a> {
    values: FxHashMap<&'a str, Value>,
    outer: Option<&'a ValueScope<'a>>,
    /// The attributes that the enclosing function was called with.
    parameters: &'a [(&'a str, &'a Attribute)],
    pub resources: &'a Resources,
}

impl<'a> ValueScope<'a> {
    pub(crate) fn outermost(
        resources: &'a Resources,
        values: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Self {
        Self { values: values.into_iter().collect(), outer: None, parameters: &[], resources }
    }

    /// Follows `schedule`, and gives the `wanted` values.
    pub(crate) fn run(
        mut self,
        schedule: &'a Schedule,
        wanted: &[impl AsRef<str>],
    ) -> Result<Vec<Value>> {
        for step in &schedule.steps {
            let results = self.evaluate(&step.node)?;
            step.last_used.iter().for_each(|name| _ = self.values.remove(name.as_str()));
            for (name, result) in step.node.outputs.iter().zip(results) {
                // A value that was fed is not overwritten.
                self.values.entry(name).or_insert(result);
            }
        }
        wanted.iter().map(|name| self.get(name.as_ref())).collect()
    }

    /// What `body` gives for `arguments`. It sees the values of this scope too.
    pub(crate) fn enter(&self, body: &Body, arguments: Vec<Value>) -> Result<Vec<Value>> {
        self.inner().run_body(body, arguments)
    }

    fn inner(&self) -> ValueScope<'_> {
        ValueScope { values: FxHashMap::default(), outer: Some(self), ..*self }
    }

    pub(super) fn run_body(mut self, body: &'a Body, arguments: Vec<Value>) -> Result<Vec<Value>> {
        if arguments.len() != body.inputs.len() {
            let (given, taken) = (arguments.len(), body.inputs.len());
            bail!(Format, "run", "a body that takes {taken} values is given {given}");
        }
        self.values.extend(body.inputs.iter().map(|port| port.name()).zip(arguments));
        self.values.extend(body.constants.iter().map(|(name, value)| (name, value.clone())));
        self.run(&body.schedule, &Vec::from_iter(body.outputs.iter().map(|port| port.name())))
    }

    fn get(&self, name: &str) -> Result<Value> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.outer);
        let value = scopes.find_map(|scope| scope.values.get(name));
        value.cloned().ok_or_else(|| error!(Format, "run", "nothing gives {name:?}"))
    }

    /// The attribute of `node`, or the parameter that it refers to.
    pub(super) fn attribute(&self, node: &'a ModelNode, name: &str) -> Option<&'a Attribute> {
        match node.attribute(name)? {
            Attribute::Reference(parameter, _) => {
                self.parameters.iter().find(|(own, _)| own == parameter).map(|(_, value)| *value)
            }
            attribute => Some(attribute),
        }
    }

    fn inputs(&self, node: &ModelNode) -> Result<Vec<Value>> {
        let input =
            |name: &String| if name.is_empty() { Ok(Value::Absent) } else { self.get(name) };
        node.inputs.iter().map(input).collect()
    }

    fn evaluate(&self, node: &'a ModelNode) -> Result<Vec<Value>> {
        let Action::Fused(fusion) = &node.action else {
            return self.evaluate_plain(node).map_err(|error| error.about(node));
        };
        match fusion.kernel.run(&Call { node, inputs: self.inputs(node)?, scope: self }) {
            Ok(Some(result)) => Ok(vec![result.into()]),
            // Where the model is at fault, its own nodes say how.
            _ => self.inner().run(&fusion.parts, &node.outputs),
        }
    }

    fn evaluate_plain(&self, node: &'a ModelNode) -> Result<Vec<Value>> {
        let inputs = self.inputs(node)?;
        let results = match (node.row(), &node.action) {
            (Some(operator), action) => {
                let evaluate = |inputs| {
                    let call = Call { node, inputs, scope: self };
                    match operator.evaluate {
                        Evaluate::One(evaluate) => Ok(vec![evaluate(&call)?.into()]),
                        Evaluate::Many(evaluate) => evaluate(&call),
                    }
                };
                match action {
                    Action::Compiled(_, programs) => programs.call(
                        |inputs: &Vec<_>| evaluate(inputs.clone()),
                        &inputs,
                        |run| run(),
                    )?,
                    _ => evaluate(inputs)?,
                }
            }
            (_, Action::Function(function)) => match &function.meaning {
                Meaning::Custom(backward) => custom::call(function, backward.clone(), inputs)?,
                _ => self.call(function, node, inputs)?,
            },
            _ => bail!(Format, "run", "it belongs to no loop or branch"),
        };
        match node.outputs.iter().skip(results.len()).find(|name| !name.is_empty()) {
            Some(name) => bail!(Format, "run", "it does not give the output {name:?}"),
            None => Ok(results),
        }
    }

    fn call(
        &self,
        function: &'a Function,
        node: &'a ModelNode,
        mut inputs: Vec<Value>,
    ) -> Result<Vec<Value>> {
        let given = function.parameters.iter().filter_map(|(name, default)| {
            Some((name.as_str(), self.attribute(node, name).or(default.as_ref())?))
        });
        inputs.resize(inputs.len().max(function.body.inputs.len()), Value::Absent);
        let parameters = &Vec::from_iter(given);
        ValueScope { parameters, ..ValueScope::outermost(self.resources, []) }
            .run_body(&function.body, inputs)
    }
}
