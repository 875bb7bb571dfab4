//! A format's table of operators, and the report of nodes that the table does not support.

use std::collections::{BTreeMap, HashMap};

use polyad_array::Array;
use polyad_core::{Result, bail};

use super::{Call, ModelNode};
use crate::Value;
use crate::listing::listed;

/// Any number of inputs.
pub(crate) const ANY: usize = usize::MAX;

pub(crate) struct Operator {
    /// Its names, separated by spaces. `attributes` and `outputs` are listed in the same way.
    names: &'static str,
    most_inputs: usize,
    attributes: &'static str,
    pub(super) evaluate: Evaluate,
    /// TensorFlow's names for its outputs, if it has several kinds.
    pub outputs: &'static str,
    /// The first of ONNX's operator sets in which it has this meaning.
    since: i64,
    pub(super) has_state: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Evaluate {
    One(fn(&Call) -> Result<Array>),
    Many(fn(&Call) -> Result<Vec<Value>>),
}

/// An operator that gives one array.
pub(crate) const fn one(
    names: &'static str,
    most_inputs: usize,
    attributes: &'static str,
    evaluate: fn(&Call) -> Result<Array>,
) -> Operator {
    Operator::new(names, most_inputs, attributes, Evaluate::One(evaluate))
}

/// An operator that gives any number of values, of any kind.
pub(crate) const fn many(
    names: &'static str,
    most_inputs: usize,
    attributes: &'static str,
    evaluate: fn(&Call) -> Result<Vec<Value>>,
) -> Operator {
    Operator::new(names, most_inputs, attributes, Evaluate::Many(evaluate))
}

/// Wraps arrays as the result of an operator that gives [`many`] values.
pub(crate) fn outputs(arrays: impl IntoIterator<Item = Array>) -> Result<Vec<Value>> {
    Ok(arrays.into_iter().map(Value::Array).collect())
}

/// Rows for operators that are one of the array's methods.
macro_rules! with_methods {
    ([$($unary:literal $f:ident)*], [$($binary:literal $g:ident)*], $($others:expr,)*) => {
        &[
            $(one($unary, 1, "", |c| c.array(0)?.$f()),)*
            $(one($binary, 2, "", |c| c.array(0)?.$g(c.array(1)?)),)*
            $($others,)*
        ]
    };
}
pub(crate) use with_methods;

impl Operator {
    const fn new(
        names: &'static str,
        most_inputs: usize,
        attributes: &'static str,
        evaluate: Evaluate,
    ) -> Self {
        Self { names, most_inputs, attributes, evaluate, outputs: "", since: 0, has_state: false }
    }

    pub(crate) const fn since(self, since: i64) -> Self {
        Self { since, ..self }
    }

    pub(crate) const fn giving(self, outputs: &'static str) -> Self {
        Self { outputs, ..self }
    }

    /// Marks an operator that draws random numbers, or reads or changes a [`Resource`](super::Resource).
    pub(crate) const fn with_state(self) -> Self {
        Self { has_state: true, ..self }
    }
}

/// Operators by name.
pub(crate) struct Table(HashMap<&'static str, &'static Operator>);

impl Table {
    /// If two families have an operator of the same name, the later one wins.
    pub(crate) fn new(families: &[&'static [Operator]]) -> Self {
        let operators = families.iter().copied().flatten();
        Self(operators.flat_map(|row| row.names.split(' ').map(move |name| (name, row))).collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'static Operator> {
        self.0.get(name).copied()
    }
}

/// Each thing in a model that is not supported, with the nodes that use it.
#[derive(Default)]
pub(crate) struct Unsupported(BTreeMap<String, Vec<String>>);

impl Unsupported {
    pub(crate) fn add(&mut self, what: String, node: &ModelNode) {
        self.0.entry(what).or_default().push(node.title().into());
    }

    /// Notes whatever `node` has that `operator` does not take.
    pub(crate) fn check(&mut self, node: &ModelNode, operator: Option<&Operator>) {
        let name = node.operator.escape_debug();
        let Some(operator) = operator else {
            return self.add(format!("the operator {name}"), node);
        };
        if node.version < operator.since {
            self.add(format!("{name} of operator set {}", node.version), node);
        }
        if node.inputs.len() > operator.most_inputs {
            self.add(format!("{name} with {} inputs", node.inputs.len()), node);
        }
        for (attribute, _) in &node.attributes {
            if !operator.attributes.split_whitespace().any(|known| known == attribute) {
                self.add(format!("the attribute {attribute:?} of {name}"), node);
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn into_result(self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let line = |(what, nodes): (&String, &Vec<String>)| {
            format!("\n  {what}, in {}", listed(nodes.iter().map(String::as_str)))
        };
        bail!(
            Format,
            "load",
            "polyad does not support:{}",
            String::from_iter(self.0.iter().map(line))
        )
    }
}
