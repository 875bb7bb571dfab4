//! A node of a model: one use of an operator.

use std::fmt;
use std::sync::{Arc, OnceLock};

use polyad_array::Array;
use polyad_core::Result;
use polyad_trace::SharedGenerator;
use polyad_trace::raw::Cache;

use super::{Body, Call, Operator, Schedule};
use crate::{Port, Value};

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
    /// Its stream of random numbers, once it has drawn any.
    pub generator: OnceLock<SharedGenerator>,
}

#[derive(Clone, Default)]
pub(crate) enum Action {
    /// The node never runs: it is only written to a file, or is replaced by other nodes.
    #[default]
    None,
    Operator(&'static Operator),
    Function(Arc<Function>),
    /// Only a plan has this kind and the next.
    Fused(Arc<Fusion>),
    /// An operator that is compiled on its own, for each set of shapes.
    Compiled(&'static Operator, Arc<Cache<Vec<Value>>>),
}

/// A kernel that does the work of some nodes.
pub(crate) struct Fusion {
    pub kernel: Box<dyn Kernel>,
    /// Those nodes, for inputs that the kernel does not take.
    pub parts: Schedule,
}

pub(crate) trait Kernel: Send + Sync {
    /// The result, or `None` if the inputs are not of the kind that it was made for.
    fn run(&self, c: &Call) -> Result<Option<Array>>;

    /// The function of each element that it is, if it is one.
    fn activation(&self) -> Option<polyad_infer::Activation> {
        None
    }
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
            Action::Operator(operator) | Action::Compiled(operator, _) => Some(operator),
            Action::Function(function) => match function.meaning {
                Meaning::Operator(operator) => Some(operator),
                _ => None,
            },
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

    /// Whether it runs a body again and again, or holds a node that does.
    pub(crate) fn has_loop(&self) -> bool {
        let repeats = |(title, body): (&str, &Body)| {
            title == "body" || body.schedule.nodes().any(|node| node.has_loop())
        };
        self.bodies().any(repeats)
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
