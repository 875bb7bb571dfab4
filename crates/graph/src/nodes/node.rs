//! A node of a model: one use of an operator.

use std::fmt;
use std::sync::Arc;

use polyad_array::Array;

use super::{Body, Operator};
use crate::Port;

#[derive(Clone, Default)]
pub(crate) struct ModelNode {
    pub name: String,
    /// The operator's name, as the file spells it.
    pub operator: String,
    /// The version of the ONNX operator set.
    pub version: i64,
    pub action: Action,
    /// Here and in `outputs`, an empty name stands for a value that is left out.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// Values that it waits for but does not read.
    pub after: Vec<String>,
    pub attributes: Vec<(String, Attribute)>,
}

#[derive(Clone, Default)]
pub(crate) enum Action {
    /// The node never runs: it is only written to a file, or is replaced by other nodes.
    #[default]
    None,
    Operator(&'static Operator),
    Function(Arc<Function>),
}

/// An operator that a model defines for itself.
pub(crate) struct Function {
    pub domain: String,
    pub name: String,
    pub overload: String,
    pub opsets: Vec<(String, i64)>,
    /// The attributes that it takes, with their defaults.
    pub parameters: Vec<(String, Option<Attribute>)>,
    pub body: Body,
    pub meaning: Meaning,
}

/// What polyad knows about a function beyond its body, if polyad wrote the function itself.
#[derive(Default)]
pub(crate) enum Meaning {
    #[default]
    Plain,
    /// The body spells out this operator for other runtimes. polyad runs the operator instead of
    /// the body.
    Operator(&'static Operator),
    /// It has a custom derivative. If that could be saved, it is the function here, which takes the
    /// inputs and the outputs' cotangents and returns the inputs' cotangents.
    Custom(Option<Arc<Function>>),
}

#[derive(Clone)]
pub(crate) enum Attribute {
    Int(i64),
    Ints(Vec<i64>),
    Float(f32),
    Floats(Vec<f32>),
    Text(String),
    Texts(Vec<String>),
    Array(Array),
    Body(Arc<Body>),
    /// A type, or only a shape.
    Type(Port),
    /// Refers to this parameter of the enclosing function. The number is the file's code for the
    /// attribute's type.
    Reference(String, i32),
}

impl ModelNode {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, attribute)| attribute)
    }

    /// The operator that runs it, if one does.
    pub(crate) fn row(&self) -> Option<&'static Operator> {
        match &self.action {
            Action::Operator(operator) => Some(operator),
            Action::Function(function) if let Meaning::Operator(operator) = function.meaning => {
                Some(operator)
            }
            _ => None,
        }
    }

    /// The bodies that it holds or calls, each with its title.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = (&str, &Body)> {
        let called = match &self.action {
            Action::Function(function) if self.row().is_none() => {
                Some(("function", &function.body))
            }
            _ => None,
        };
        let held = self.attributes.iter().filter_map(|(name, attribute)| match attribute {
            Attribute::Body(body) => Some((name.as_str(), &**body)),
            _ => None,
        });
        held.chain(called)
    }

    /// The names that must have values before it runs.
    pub(crate) fn needs(&self) -> impl Iterator<Item = &str> {
        let captured = self.bodies().flat_map(|(_, body)| &body.free);
        present(self.inputs.iter().chain(&self.after).chain(captured))
    }

    /// The names of the values that it computes.
    pub(crate) fn results(&self) -> impl Iterator<Item = &str> {
        present(self.outputs.iter())
    }

    /// Whether one evaluation on constants can serve every run.
    pub(crate) fn can_fold(&self) -> bool {
        let is_pure = self.row().is_some_and(|operator| !operator.has_state);
        is_pure && self.bodies().next().is_none()
    }
}

fn present<'a>(names: impl Iterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    names.map(String::as_str).filter(|name| !name.is_empty())
}

impl ModelNode {
    /// Its name, or else that of its first output.
    pub(crate) fn title(&self) -> &str {
        if self.name.is_empty() { self.results().next().unwrap_or_default() } else { &self.name }
    }
}

impl fmt::Display for ModelNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {:?} ({})", self.title(), self.operator.escape_debug())
    }
}
