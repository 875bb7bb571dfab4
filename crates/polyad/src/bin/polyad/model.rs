//! Reading a model, and describing it to programs.

use std::io;
use std::path::Path;

use polyad::graph::Port;
use polyad::{DType, Graph, Result};
use polyad_graph::raw::variable_ports;
use serde_json::{Value, json};

use crate::input::is_standard_stream;

pub fn load(file: &Path) -> Result<Graph> {
    if is_standard_stream(file) { Graph::load_from(io::stdin().lock()) } else { Graph::load(file) }
}

pub fn to_json(graph: &Graph) -> Value {
    let entry = |port: &Port| {
        json!({
            "name": port.name(), "dtype": port.dtype().map(DType::name), "shape": port.shape(),
            "sequence": port.is_sequence(), "optional": port.is_optional(),
        })
    };
    let [inputs, outputs, variables] = [graph.inputs(), graph.outputs(), &variable_ports(graph)]
        .map(|ports| Vec::from_iter(ports.iter().map(entry)));
    json!({"inputs": inputs, "outputs": outputs, "variables": variables})
}
