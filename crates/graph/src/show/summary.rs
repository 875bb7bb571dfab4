//! A graph as text.

use std::fmt;

use super::outline::Block;
use crate::definition::GraphSource;
use crate::graph::variable_ports;
use crate::{Graph, Port};

impl Graph {
    /// The inputs, outputs and variables with their types, and then a line for each operation. The
    /// insides of loops, branches and functions are indented.
    ///
    /// Printing the graph with `{}` gives only the part before the variables.
    pub fn summary(&self) -> String {
        let mut text =
            format!("{self}\n{}operations:", section("variables", &variable_ports(self)));
        write_steps(&mut text, &Block::of(self), 1);
        text
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = match &self.definition.source {
            GraphSource::Traced(_) => "traced graph".into(),
            GraphSource::Onnx(_, header) => {
                format!("ONNX model of operator set {}", header.opset())
            }
            GraphSource::TensorFlow(_) => "TensorFlow model".into(),
        };
        let arrays =
            || self.variables.iter().filter_map(|(_, value)| value.clone().into_array().ok());
        let numbers = arrays().map(|array| array.size() as u128).sum::<u128>();
        writeln!(f, "{origin}; variables: {}, with {numbers} numbers", self.variables.len())?;
        let ports = section("inputs", self.inputs()) + &section("outputs", self.outputs());
        f.write_str(ports.trim_end())
    }
}

/// The name as it is if nothing in it could be taken for something else, and otherwise quoted.
pub(super) fn escaped(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_./:%-".contains(c);
    if !name.is_empty() && name.chars().all(is_plain) { name.into() } else { format!("{name:?}") }
}

fn section(title: &str, ports: &[Port]) -> String {
    /// One very long name should not push all the other types out of sight.
    const WIDEST: usize = 60;
    let names = Vec::from_iter(ports.iter().map(|port| escaped(&port.name)));
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(WIDEST);
    let rows = names.iter().zip(ports).map(|(name, port)| format!("    {name:width$}  {port}\n"));
    if ports.is_empty() { String::new() } else { format!("{title}:\n{}", String::from_iter(rows)) }
}

/// The names, each with its type if that is known.
pub(super) fn declared(ports: &[Port]) -> String {
    let declare = |port: &Port| match port.dtype {
        Some(_) => format!("{}: {port}", escaped(&port.name)),
        None => escaped(&port.name),
    };
    Vec::from_iter(ports.iter().map(declare)).join(", ")
}

fn write_steps(text: &mut String, block: &Block, depth: usize) {
    let indent = "    ".repeat(depth);
    let names =
        |names: &[String]| Vec::from_iter(names.iter().map(|name| escaped(name))).join(", ");
    for step in &block.steps {
        *text +=
            &format!("\n{indent}{} = {}", declared(&step.outputs), step.operator.escape_debug());
        if !step.inputs.is_empty() {
            *text += &format!("({})", names(&step.inputs));
        }
        for (title, inner) in &step.blocks {
            *text +=
                &format!("\n{indent}    {}({}):", title.escape_debug(), declared(&inner.inputs));
            write_steps(text, inner, depth + 2);
            *text += &format!("\n{indent}        return {}", names(&inner.outputs));
        }
    }
}
