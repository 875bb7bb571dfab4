//! A graph in Graphviz's language.

use std::collections::HashMap;

use super::outline::Block;
use super::summary::{declared, escaped};
use crate::graph::variable_ports;
use crate::{Graph, Port};

impl Graph {
    /// A drawing for Graphviz, in which the inside of each loop, branch and function is a box.
    #[doc(alias = "graphviz")]
    pub fn to_dot(&self) -> String {
        let (mut drawing, mut block) = (Drawing::default(), Block::of(self));
        block.inputs = self.inputs().to_vec();
        let mut variables = HashMap::new();
        for port in variable_ports(self) {
            variables.insert(port.name.clone(), drawing.shape("cylinder", &[&declared(&[port])]));
        }
        drawing.scopes.push(variables);
        let outputs = drawing.block(&block);
        for (port, source) in self.outputs().iter().zip(outputs) {
            let output = drawing.shape("doubleoctagon", &[&declared(std::slice::from_ref(port))]);
            drawing.edge(source, output, "solid");
        }
        format!("digraph {{\n{}{}}}\n", drawing.shapes, drawing.edges)
    }
}

#[derive(Default)]
struct Drawing {
    shapes: String,
    /// The edges are written last, since Graphviz would draw both ends of an edge inside the box
    /// that it is written in.
    edges: String,
    count: usize,
    /// For each open block, the number of the drawn shape that defines each name.
    scopes: Vec<HashMap<String, usize>>,
}

/// Lines of text as a label. Graphviz reads backslashes and HTML's entities even between quotes.
fn label(lines: &[&str]) -> String {
    let literal =
        |line: &&str| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("label=\"{}\"", Vec::from_iter(lines.iter().map(literal)).join("\\n"))
}

impl Drawing {
    fn shape(&mut self, shape: &str, lines: &[&str]) -> usize {
        self.count += 1;
        self.shapes += &format!("  n{} [shape={shape}, {}];\n", self.count, label(lines));
        self.count
    }

    fn edge(&mut self, from: Option<usize>, to: usize, style: &str) {
        if let Some(from) = from {
            self.edges += &format!("  n{from} -> n{to} [style={style}];\n");
        }
    }

    fn source(&self, name: &str) -> Option<usize> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name).copied())
    }

    fn define(&mut self, ports: &[Port], shape: usize) {
        let scope = self.scopes.last_mut().expect("a block is open");
        scope.extend(ports.iter().map(|port| (port.name.clone(), shape)));
    }

    /// Draws the block, and gives the shapes of its outputs.
    fn block(&mut self, block: &Block) -> Vec<Option<usize>> {
        self.scopes.push(HashMap::new());
        for port in block.inputs.chunks(1) {
            let shape = self.shape("ellipse", &[&declared(port)]);
            self.define(port, shape);
        }
        for step in &block.steps {
            let operator = step.operator.escape_debug().to_string();
            let shape = self.shape("box", &[&operator, &declared(&step.outputs)]);
            step.inputs.iter().for_each(|name| self.edge(self.source(name), shape, "solid"));
            for (title, inner) in &step.blocks {
                self.count += 1;
                let title = format!("{operator}: {}", escaped(&title.replace(' ', "_")));
                self.shapes +=
                    &format!("  subgraph cluster_{} {{\n  {};\n", self.count, label(&[&title]));
                self.block(inner).into_iter().for_each(|output| self.edge(output, shape, "dashed"));
                self.shapes += "  }\n";
            }
            self.define(&step.outputs, shape);
        }
        let outputs = block.outputs.iter().map(|name| self.source(name)).collect();
        self.scopes.pop();
        outputs
    }
}
