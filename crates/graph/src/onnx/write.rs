//! From nodes to an ONNX file.

use std::collections::HashSet;
use std::sync::Arc;

use polyad_core::{Error, Result, error};
use prost::Message;

use super::proto::{self, kind};
use super::tensor::encoded;
use super::{Header, code_of, own};
use crate::layers::bytes::with_room;
use crate::nodes::{Action, Attribute, Body, Function, Meaning, ModelNode};
use crate::protobuf::MOST_BYTES;
use crate::{Port, Values};

pub(crate) fn encode(body: &Body, variables: &Values, header: &Header) -> Result<Vec<u8>> {
    /// From this version on, an initializer need not be an input too.
    const LEAST_IR_VERSION: i64 = 4;
    let mut writer = Writer::default();
    let mut graph = writer.graph("graph", body)?;
    graph.initializer.extend(writer.tensors(variables)?);
    let mut opset_import = header.0.opset_import.clone();
    if writer.functions.iter().any(|function| function.domain == own::DOMAIN)
        && !opset_import.iter().any(|opset| opset.domain == own::DOMAIN)
    {
        opset_import.push(proto::Opset { domain: own::DOMAIN.into(), version: own::VERSION });
    }
    let model = proto::Model {
        opset_import,
        ir_version: header.0.ir_version.max(LEAST_IR_VERSION),
        graph: Some(graph),
        functions: writer.functions,
        ..*header.0.clone()
    };
    let len = model.encoded_len();
    if len > MOST_BYTES {
        return Err(too_large());
    }
    let mut bytes = with_room(len)?;
    model.encode(&mut bytes).expect("there is room");
    Ok(bytes)
}

fn too_large() -> Error {
    error!(Format, "save", "the graph is over the 2 GiB that an ONNX file can hold")
}

#[derive(Default)]
struct Writer {
    functions: Vec<proto::Function>,
    written: HashSet<*const Function>,
    tensor_bytes: usize,
}

impl Writer {
    fn graph(&mut self, name: &str, body: &Body) -> Result<proto::Graph> {
        let info = |port: &Port| proto::ValueInfo { name: port.name.clone(), ty: type_of(port) };
        Ok(proto::Graph {
            name: name.into(),
            node: self.nodes(body)?,
            initializer: self.tensors(&body.constants)?,
            input: body.inputs.iter().map(info).collect(),
            output: body.outputs.iter().map(info).collect(),
            sparse_initializer: Vec::new(),
        })
    }

    fn tensor(&mut self, name: &str, array: &polyad_array::Array) -> Result<proto::Tensor> {
        self.tensor_bytes = self.tensor_bytes.saturating_add(array.nbytes());
        if self.tensor_bytes > MOST_BYTES { Err(too_large()) } else { encoded(name, array) }
    }

    fn tensors(&mut self, values: &Values) -> Result<Vec<proto::Tensor>> {
        values.iter().map(|(name, value)| self.tensor(name, &value.clone().into_array()?)).collect()
    }

    fn nodes(&mut self, body: &Body) -> Result<Vec<proto::NodeProto>> {
        body.nodes.iter().map(|node| self.node(node)).collect()
    }

    fn node(&mut self, node: &ModelNode) -> Result<proto::NodeProto> {
        let attributes = node.attributes.iter().map(|(name, value)| match (name.as_str(), value) {
            // Loading made the sparse value dense.
            ("sparse_value", Attribute::Array(_)) if node.operator == "Constant" => {
                self.attribute("value", value)
            }
            _ => self.attribute(name, value),
        });
        let mut written = proto::NodeProto {
            attribute: attributes.collect::<Result<_>>()?,
            name: node.name.clone(),
            op_type: node.operator.clone(),
            input: node.inputs.clone(),
            output: node.outputs.clone(),
            ..Default::default()
        };
        if let Action::Function(function) = &node.action {
            written.domain = function.domain.clone();
            written.op_type = function.name.clone();
            written.overload = function.overload.clone();
            self.function(function)?;
        }
        Ok(written)
    }

    fn function(&mut self, function: &Arc<Function>) -> Result<()> {
        if !self.written.insert(Arc::as_ptr(function)) {
            return Ok(());
        }
        let names = |ports: &[Port]| ports.iter().map(|port| port.name.clone()).collect();
        let opset = |(domain, version)| proto::Opset { domain, version };
        let mut written = proto::Function {
            domain: function.domain.clone(),
            name: function.name.clone(),
            overload: function.overload.clone(),
            opset_import: function.opsets.iter().cloned().map(opset).collect(),
            input: names(&function.body.inputs),
            output: names(&function.body.outputs),
            node: self.nodes(&function.body)?,
            ..Default::default()
        };
        for (name, default) in &function.parameters {
            match default {
                Some(default) => written.attribute_proto.push(self.attribute(name, default)?),
                None => written.attribute.push(name.clone()),
            }
        }
        self.functions.push(written);
        if let Meaning::Custom(Some(backward)) = &function.meaning {
            self.function(backward)?;
        }
        Ok(())
    }

    fn attribute(&mut self, name: &str, value: &Attribute) -> Result<proto::Attribute> {
        let mut a = proto::Attribute { name: name.into(), ..Default::default() };
        match value {
            Attribute::Int(x) => (a.kind, a.i) = (kind::INT, Some(*x)),
            Attribute::Ints(x) => (a.kind, a.ints) = (kind::INTS, x.clone()),
            Attribute::Float(x) => (a.kind, a.f) = (kind::FLOAT, Some(*x)),
            Attribute::Floats(x) => (a.kind, a.floats) = (kind::FLOATS, x.clone()),
            Attribute::Text(x) => (a.kind, a.s) = (kind::STRING, Some(x.clone().into())),
            Attribute::Texts(x) => {
                (a.kind, a.strings) = (kind::STRINGS, x.iter().cloned().map(Into::into).collect())
            }
            Attribute::Array(x) => (a.kind, a.t) = (kind::TENSOR, Some(self.tensor("", x)?.into())),
            Attribute::Body(x) => (a.kind, a.g) = (kind::GRAPH, Some(self.graph(name, x)?.into())),
            Attribute::Type(x) => (a.kind, a.tp) = (kind::TYPE, type_of(x).map(Box::new)),
            Attribute::Reference(x, kind) => (a.kind, a.ref_attr_name) = (*kind, x.clone()),
        }
        Ok(a)
    }
}

fn type_of(port: &Port) -> Option<proto::Type> {
    let dimension = |(axis, len): (usize, &Option<usize>)| proto::Dimension {
        value: len.map(|len| len as i64),
        param: port.labels.get(axis).filter(|label| len.is_none() && !label.is_empty()).cloned(),
    };
    let dim = port.shape().map(|shape| shape.iter().enumerate().map(dimension).collect());
    let (elem_type, shape) = (code_of(port.dtype?) as i32, dim.map(|dim| proto::Shape { dim }));
    let mut ty =
        proto::Type { tensor: Some(proto::TensorType { elem_type, shape }), ..Default::default() };
    let holding = |ty| Some(Box::new(proto::Container { elem_type: Some(ty) }));
    if port.is_sequence {
        ty = proto::Type { sequence: holding(ty), ..Default::default() };
    }
    if port.is_optional {
        ty = proto::Type { optional: holding(ty), ..Default::default() };
    }
    Some(ty)
}
