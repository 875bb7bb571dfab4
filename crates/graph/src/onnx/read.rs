//! From an ONNX file to nodes.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use polyad_core::{Result, bail, error};
use prost::bytes::Bytes;

use super::proto::{self, kind};
use super::tensor::{Tensors, dtype_of};
use super::{Header, NEWEST_OPSET, is_standard, operators, own, standard_opset};
use crate::nodes::{
    Action, Attribute, Body, Function, MOST_NESTED, Meaning, ModelNode, Unsupported, too_deep,
};
use crate::protobuf::parsed;
use crate::{Port, Values};

pub(crate) fn decode(bytes: Bytes, path: Option<&Path>) -> Result<(Body, Header)> {
    let damaged = |cause| error!(Format, "load", "it is not a whole ONNX model: {cause}");
    let mut model: proto::Model = parsed(bytes, "ONNX model")?;
    let (graph, functions) = (model.graph.take(), std::mem::take(&mut model.functions));
    let graph = graph.ok_or_else(|| damaged("it has no graph"))?;
    if model.opset_import.is_empty() {
        return Err(damaged("it names no operator set"));
    }
    let mut reader = Reader {
        tensors: Tensors { model: path },
        definitions: functions.iter().map(|f| (key(&f.domain, &f.name, &f.overload), f)).collect(),
        functions: HashMap::new(),
        unsupported: Unsupported::default(),
    };
    let context = Context { version: version(&model.opset_import, 0)?, depth: 0 };
    let body = reader.graph(&graph, context)?;
    reader.unsupported.into_result()?;
    Ok((body, Header(Box::new(model))))
}

fn version(opsets: &[proto::Opset], default: i64) -> Result<i64> {
    let version = standard_opset(opsets).unwrap_or(default);
    if version > NEWEST_OPSET {
        bail!(
            Format, "load", "it uses operator set {version}, and polyad knows those up to {NEWEST_OPSET}";
            "export it for an older one"
        );
    }
    Ok(version)
}

type Key<'a> = [&'a str; 3];

fn key<'a>(domain: &'a str, name: &'a str, overload: &'a str) -> Key<'a> {
    [if is_standard(domain) { "" } else { domain }, name, overload]
}

struct Reader<'a> {
    tensors: Tensors<'a>,
    definitions: HashMap<Key<'a>, &'a proto::Function>,
    /// The functions that have been read. An entry is `None` while its function is being read.
    functions: HashMap<Key<'a>, Option<Arc<Function>>>,
    unsupported: Unsupported,
}

#[derive(Clone, Copy)]
struct Context {
    version: i64,
    depth: usize,
}

impl Context {
    fn deeper(self) -> Result<Self> {
        if self.depth == MOST_NESTED {
            Err(too_deep())
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }
}

impl<'a> Reader<'a> {
    fn graph(&mut self, graph: &'a proto::Graph, context: Context) -> Result<Body> {
        let nodes = self.nodes(&graph.node, context)?;
        let typed = || {
            let mut constants = Values::new();
            for tensor in &graph.initializer {
                constants.insert(&tensor.name, self.tensors.dense(tensor)?);
            }
            for tensor in &graph.sparse_initializer {
                let name = tensor.values.as_ref().map_or("", |values| &values.name);
                constants.insert(name, self.tensors.sparse(tensor)?);
            }
            // An input that has an initializer need not be fed.
            let inputs = graph.input.iter().filter(|input| constants.get(&input.name).is_none());
            let inputs = inputs.map(port).collect::<Result<_>>()?;
            Ok((inputs, constants, graph.output.iter().map(port).collect::<Result<_>>()?))
        };
        match typed() {
            Ok((inputs, constants, outputs)) => Body::new(inputs, constants, nodes, outputs),
            // If there are unsupported operators, report those: they explain an unsupported dtype,
            // and say more.
            Err(error) => std::mem::take(&mut self.unsupported).into_result().and(Err(error)),
        }
    }

    fn nodes(
        &mut self,
        nodes: &'a [proto::NodeProto],
        context: Context,
    ) -> Result<Vec<Arc<ModelNode>>> {
        nodes.iter().map(|node| self.node(node, context).map(Arc::new)).collect()
    }

    fn node(&mut self, source: &'a proto::NodeProto, context: Context) -> Result<ModelNode> {
        let [domain, name, _] = key(&source.domain, &source.op_type, &source.overload);
        let mut node = ModelNode {
            name: source.name.clone(),
            operator: if domain.is_empty() { name.into() } else { format!("{domain}.{name}") },
            version: context.version,
            inputs: source.input.clone(),
            outputs: source.output.clone(),
            ..ModelNode::default()
        };
        for attribute in &source.attribute {
            match self.attribute(attribute, context).map_err(|error| error.about(&node))? {
                Some(value) => node.attributes.push((attribute.name.clone(), value)),
                None => self
                    .unsupported
                    .add(format!("the type of the attribute {:?}", attribute.name), &node),
            }
        }
        match self.function([domain, name, &source.overload], context)? {
            Some(function) => {
                if let Meaning::Operator(operator) = function.meaning {
                    self.unsupported.check(&node, Some(operator));
                }
                for (attribute, value) in &node.attributes {
                    let is_known = function.parameters.iter().any(|(own, _)| own == attribute);
                    if !is_known || matches!(value, Attribute::Body(_)) {
                        self.unsupported
                            .add(format!("the attribute {attribute:?} of a function"), &node);
                    }
                }
                node.action = Action::Function(function);
            }
            None => {
                let operator = operators::find(name).filter(|_| domain.is_empty());
                self.unsupported.check(&node, operator);
                node.action = operator.map_or(Action::None, Action::Operator);
            }
        }
        Ok(node)
    }

    /// The model's own function of this name, if it has one.
    fn function(&mut self, key: Key<'a>, context: Context) -> Result<Option<Arc<Function>>> {
        let Some(&source) = self.definitions.get(&key) else { return Ok(None) };
        match self.functions.get(&key) {
            Some(None) => {
                bail!(Format, "load", "the function {:?} is on a cycle: it calls itself", key[1])
            }
            Some(known) => return Ok(known.clone()),
            None => self.functions.insert(key, None),
        };
        let context = Context {
            version: version(&source.opset_import, context.version)?,
            ..context.deeper()?
        };
        let mut parameters =
            Vec::from_iter(source.attribute.iter().map(|name| (name.clone(), None)));
        for default in &source.attribute_proto {
            match self.attribute(default, context)? {
                None | Some(Attribute::Body(_) | Attribute::Reference(..)) => {
                    bail!(
                        Format,
                        "load",
                        "polyad does not support the default of {:?}",
                        default.name
                    )
                }
                value => parameters.push((default.name.clone(), value)),
            }
        }
        let ports = |names: &[String]| names.iter().map(Port::untyped).collect();
        let nodes = self.nodes(&source.node, context)?;
        let body = Body::new(ports(&source.input), Values::new(), nodes, ports(&source.output))?;
        body.check_closed()?;
        let function = Some(Arc::new(Function {
            domain: source.domain.clone(),
            name: source.name.clone(),
            overload: source.overload.clone(),
            opsets: source
                .opset_import
                .iter()
                .map(|set| (set.domain.clone(), set.version))
                .collect(),
            parameters,
            body,
            meaning: self.meaning(source, context)?,
        }));
        self.functions.insert(key, function.clone());
        Ok(function)
    }

    fn meaning(&mut self, source: &proto::Function, context: Context) -> Result<Meaning> {
        Ok(match own::operation(&source.domain, &source.name) {
            Some(own::CUSTOM) => {
                let name = own::backward_of(&source.name);
                let definitions: &HashMap<Key, &'a proto::Function> = &self.definitions;
                match definitions.get(&[own::DOMAIN, &name, ""]).copied() {
                    Some(found) => {
                        Meaning::Custom(self.function([own::DOMAIN, &found.name, ""], context)?)
                    }
                    None => Meaning::Custom(None),
                }
            }
            operation => operation.and_then(own::find).map_or(Meaning::Plain, Meaning::Operator),
        })
    }

    /// `None` if it is of a type that no supported operator takes.
    fn attribute(
        &mut self,
        source: &'a proto::Attribute,
        context: Context,
    ) -> Result<Option<Attribute>> {
        let text = |bytes: &Bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Some(match source.kind {
            code if !source.ref_attr_name.is_empty() => {
                Attribute::Reference(source.ref_attr_name.clone(), code)
            }
            kind::FLOAT => Attribute::Float(source.f.unwrap_or_default()),
            kind::INT => Attribute::Int(source.i.unwrap_or_default()),
            kind::STRING => Attribute::Text(source.s.as_ref().map(text).unwrap_or_default()),
            kind::FLOATS => Attribute::Floats(source.floats.clone()),
            kind::INTS => Attribute::Ints(source.ints.clone()),
            kind::STRINGS => Attribute::Texts(source.strings.iter().map(text).collect()),
            kind::TENSOR => match &source.t {
                Some(tensor) if dtype_of(tensor.data_type.into()).is_ok() => {
                    Attribute::Array(self.tensors.dense(tensor)?)
                }
                _ => return Ok(None),
            },
            kind::SPARSE_TENSOR => {
                let Some(tensor) = &source.sparse_tensor else { return Ok(None) };
                Attribute::Array(self.tensors.sparse(tensor)?)
            }
            kind::GRAPH => {
                let Some(graph) = &source.g else { return Ok(None) };
                Attribute::Body(Arc::new(self.graph(graph, context.deeper()?)?))
            }
            kind::TYPE => {
                let Some(ty) = &source.tp else { return Ok(None) };
                Attribute::Type(typed(Port::default(), ty)?)
            }
            _ => return Ok(None),
        }))
    }
}

fn port(info: &proto::ValueInfo) -> Result<Port> {
    let port = Port::untyped(&info.name);
    let Some(ty) = &info.ty else { return Ok(port) };
    typed(port, ty).map_err(|error| error.about(format_args!("{:?}", info.name)))
}

fn typed(mut port: Port, ty: &proto::Type) -> Result<Port> {
    let inside = |port: Port, container: &proto::Container| match &container.elem_type {
        Some(ty) => typed(port, ty),
        None => Ok(port),
    };
    match (&ty.tensor, &ty.sequence, &ty.optional) {
        (Some(tensor), ..) => {
            let dims = tensor.shape.as_ref().map(|shape| &shape.dim[..]);
            let len = |dim: &proto::Dimension| usize::try_from(dim.value?).ok();
            let label = |dim: &proto::Dimension| dim.param.clone().unwrap_or_default();
            port.dtype =
                (tensor.elem_type != 0).then(|| dtype_of(tensor.elem_type.into())).transpose()?;
            port.shape = dims.map(|dims| dims.iter().map(len).collect());
            port.labels = dims.unwrap_or_default().iter().map(label).collect();
            Ok(port)
        }
        (_, Some(inner), _) if !port.is_sequence => {
            inside(Port { is_sequence: true, ..port }, inner)
        }
        (.., Some(inner)) if !port.is_sequence => inside(Port { is_optional: true, ..port }, inner),
        (None, None, None) if ty.map.is_none() && ty.sparse_tensor.is_none() => Ok(port),
        _ => bail!(Format, "load", "polyad supports only tensors, sequences of them and optionals"),
    }
}
