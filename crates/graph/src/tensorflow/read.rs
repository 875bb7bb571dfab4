//! From a `GraphDef` to nodes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use polyad_core::{Result, bail, error};
use prost::bytes::Bytes;

use super::operators::{self, share_arrays_if_needed};
use super::tensor::{STRING, decoded, dtype_of, shaped};
use super::{loops, proto, synthetic};
use crate::nodes::{
    Action, Attribute, Body, MOST_NESTED, ModelNode, Unsupported, too_deep, too_many_nodes,
};
use crate::protobuf::parsed;
use crate::{Port, Values};

/// The attributes that are ignored. They only repeat the types and the number of a node's inputs
/// and outputs, or advise TensorFlow's own executor. Attributes whose names start with an
/// underscore are ignored too.
const REDUNDANT: &str = "Index N SrcT T Ta Taxis Tb Tblock_shape Tcond Tcrops Tdim TI Tidx Tin \
    Tindices Tlen Tmultiples Tnumsegments Tpaddings Tparams Tperm Tshape Tshift Tk U config \
    config_proto executor_type grad_a grad_b grad_x grad_y output_shapes parallel_iterations \
    use_cudnn_on_gpu";

/// The operators whose results are never outputs of the model, even if nothing uses them.
const NO_OUTPUT: &str =
    "Assert Const Enter Exit Merge NoOp Placeholder Switch TensorArrayCloseV3 TensorArrayV3";

/// The most memory that the names of all the nodes' outputs may take. A file can ask for any count
/// of outputs with a single number.
const MOST_NAME_BYTES: usize = 1 << 28;

/// Up to this version of the format, a placeholder's empty shape means one that is not known.
const LAST_WITHOUT_SCALAR_PLACEHOLDERS: i32 = 21;

/// The model, and the placeholders that may be fed but need not be.
pub(crate) fn decode(bytes: Bytes) -> Result<(Body, Vec<Port>)> {
    let graph: proto::Graph = parsed(bytes, "TensorFlow GraphDef")?;
    let functions = graph.library.iter().flat_map(|library| &library.function);
    let named = |function: &'_ proto::Function| Some(function.signature.as_ref()?.name.clone());
    let mut reader = Reader {
        definitions: functions.filter_map(|function| Some((named(function)?, function))).collect(),
        functions: HashMap::new(),
        unsupported: Unsupported::default(),
        name_bytes: 0,
    };
    let (nodes, _) = reader.nodes(&graph.node, &[], 0)?;
    let used = nodes.iter().flat_map(|node| node.inputs.iter().chain(&node.after));
    let used: HashSet<_> = used.cloned().collect();
    let (mut inputs, mut outputs, mut computing) = (Vec::new(), Vec::new(), Vec::new());
    let (producer, mut spare) = (graph.versions.as_ref().map_or(0, |own| own.producer), Vec::new());
    for (node, source) in nodes.into_iter().zip(&graph.node) {
        let is_used = node.results().any(|name| used.contains(name));
        if !is_used && !NO_OUTPUT.split(' ').any(|operator| operator == node.operator) {
            outputs.extend(node.results().map(|name| output_port(name, source)));
        }
        match node.operator.as_str() {
            "Placeholder" => {
                let mut port = input_port(&node);
                if producer <= LAST_WITHOUT_SCALAR_PLACEHOLDERS {
                    port.shape.take_if(|shape| shape.is_empty());
                }
                if is_used && port.dtype.is_none() {
                    reader.unsupported.add("an input that does not hold numbers".into(), &node);
                }
                if is_used { &mut inputs } else { &mut spare }.push(port);
            }
            "PlaceholderWithDefault" => {
                spare.push(input_port(&node));
                computing.push(node);
            }
            _ => computing.push(node),
        }
    }
    reader.unsupported.into_result()?;

    let (mut constants, mut nodes) = (Values::new(), loops::rebuilt(computing)?);
    nodes.retain(|node| match node.attribute("value") {
        Some(Attribute::Array(value)) if node.operator == "Const" && node.after.is_empty() => {
            constants.insert(&node.outputs[0], value);
            false
        }
        _ => true,
    });
    // Values that a loop or a branch left unused have been dropped by now.
    let known: HashSet<_> = nodes.iter().flat_map(|node| node.results()).collect();
    outputs.retain(|port| known.contains(port.name()));
    Ok((Body::new(inputs, constants, nodes, outputs)?, spare))
}

fn input_port(node: &ModelNode) -> Port {
    let mut port = match node.attribute("shape") {
        Some(Attribute::Type(shape)) => shape.clone(),
        _ => Port::default(),
    };
    port.name = node.outputs[0].clone();
    if let Some(&Attribute::Int(code)) = node.attribute("dtype") {
        port.dtype = dtype_of(code);
    }
    port
}

/// A model's outputs usually come from `Identity` nodes, which tell their dtype.
fn output_port(name: &str, source: &proto::NodeDef) -> Port {
    let code = source.attribute("T").and_then(|ty| ty.dtype).filter(|_| source.op == "Identity");
    Port { dtype: code.and_then(|code| dtype_of(code.into())), ..Port::untyped(name) }
}

impl proto::NodeDef {
    fn attribute(&self, name: &str) -> Option<&proto::Attribute> {
        self.attr.iter().find(|entry| entry.name == name)?.value.as_ref()
    }
}

struct Reader<'a> {
    definitions: HashMap<String, &'a proto::Function>,
    /// The functions that have been read. An entry is `None` while its function is being read.
    functions: HashMap<String, Option<Arc<Body>>>,
    unsupported: Unsupported,
    name_bytes: usize,
}

/// Turns the different ways in which a file refers to a value into that value's one name.
struct References<'a> {
    /// The names of each node's outputs, where it has several kinds.
    kinds: HashMap<&'a str, Vec<&'a str>>,
    arguments: HashSet<&'a str>,
}

impl References<'_> {
    /// `node` or `node:k`; within a function, `argument` or `node:kind:k`.
    fn resolve(&self, reference: &str) -> Result<String> {
        let unknown = || error!(Format, "load", "nothing gives {reference:?}");
        match Vec::from_iter(reference.splitn(3, ':'))[..] {
            [name] if self.arguments.contains(name) => Ok(name.into()),
            [node] => Ok(format!("{node}:0")),
            [node, kind, within] => match &self.kinds.get(node).ok_or_else(unknown)?[..] {
                [] | [_] => Ok(format!("{node}:{within}")),
                kinds if within == "0" => Ok(format!(
                    "{node}:{}",
                    kinds.iter().position(|own| *own == kind).ok_or_else(unknown)?
                )),
                _ => Err(unknown()),
            },
            _ => Ok(reference.into()),
        }
    }
}

impl<'a> Reader<'a> {
    fn nodes(
        &mut self,
        sources: &'a [proto::NodeDef],
        arguments: &'a [proto::Argument],
        depth: usize,
    ) -> Result<(Vec<ModelNode>, References<'a>)> {
        let mut by_name = HashMap::new();
        if let Some(twin) = sources.iter().find(|node| by_name.insert(&*node.name, *node).is_some())
        {
            bail!(Format, "load", "two nodes are named {:?}", twin.name);
        }
        let references = References {
            kinds: sources.iter().map(|node| (&*node.name, self.output_kinds(&node.op))).collect(),
            arguments: arguments.iter().map(|argument| &*argument.name).collect(),
        };
        let mut nodes = Vec::new();
        for source in sources {
            let mut node = self.node(source, depth)?;
            for input in &source.input {
                let Some(name) = input.strip_prefix('^') else {
                    node.inputs.push(references.resolve(input)?);
                    continue;
                };
                let awaited = match by_name.get(name) {
                    Some(earlier) if earlier.op == "Placeholder" => Vec::new(),
                    // A `Switch` counts as having run once it has its inputs, whichever of its
                    // outputs is then dead.
                    Some(earlier) if earlier.op == "Switch" => {
                        earlier.input.iter().take(2).map(String::as_str).collect()
                    }
                    _ => vec![name],
                };
                for name in awaited {
                    node.after.push(references.resolve(name)?);
                }
            }
            let operator =
                if let Action::Operator(operator) = node.action { Some(operator) } else { None };
            self.unsupported.check(&node, operator);
            nodes.push(node);
        }
        share_arrays_if_needed(&mut nodes);
        Ok((nodes, references))
    }

    fn output_kinds(&self, operator: &str) -> Vec<&'a str> {
        match self.definitions.get(operator).and_then(|function| function.signature.as_ref()) {
            Some(signature) => signature.output_arg.iter().map(|output| &*output.name).collect(),
            None => {
                operators::find(operator).map_or("", |row| row.outputs).split_whitespace().collect()
            }
        }
    }

    /// The node, without its inputs.
    fn node(&mut self, source: &proto::NodeDef, depth: usize) -> Result<ModelNode> {
        let is_call = self.definitions.contains_key(&source.op);
        let mut node =
            synthetic(if is_call { "PartitionedCall" } else { &source.op }, &source.name);
        if is_call {
            node.attributes.push(("f".into(), self.function(&source.op, depth)?));
        }
        let matters =
            |name: &str| !name.starts_with('_') && !REDUNDANT.split(' ').any(|own| own == name);
        for proto::Entry { name, value } in source.attr.iter().filter(|entry| matters(&entry.name))
        {
            let values =
                value.as_ref().map_or(Ok(Vec::new()), |value| self.attribute(value, depth));
            let values = values.map_err(|error| error.about(&node))?;
            if values.is_empty() {
                self.unsupported.add(format!("the type of the attribute {name:?}"), &node);
            }
            node.attributes.extend(values.into_iter().map(|value| (name.clone(), value)));
        }
        // A node that gives nothing still has one output, for others to wait for.
        let count = output_count(&node, source, self.output_kinds(&source.op).len()).max(1);
        let bytes = count.saturating_mul(source.name.len() + 2 * size_of::<String>());
        self.name_bytes = self.name_bytes.saturating_add(bytes);
        if self.name_bytes > MOST_NAME_BYTES {
            return Err(too_many_nodes());
        }
        node.outputs = (0..count).map(|at| format!("{}:{at}", source.name)).collect();
        Ok(node)
    }

    /// The attribute's values. A list of functions gives several, and a type that no supported
    /// operator takes gives none.
    fn attribute(&mut self, source: &proto::Attribute, depth: usize) -> Result<Vec<Attribute>> {
        let text = |bytes: &Bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(vec![match source {
            proto::Attribute { i: Some(number), .. } => Attribute::Int(*number),
            proto::Attribute { b: Some(truth), .. } => Attribute::Int((*truth).into()),
            proto::Attribute { dtype: Some(code), .. } => Attribute::Int((*code).into()),
            proto::Attribute { f: Some(number), .. } => Attribute::Float(*number),
            proto::Attribute { s: Some(bytes), .. } => Attribute::Text(text(bytes)),
            proto::Attribute { shape: Some(shape), .. } => Attribute::Type(shaped(shape)),
            proto::Attribute { func: Some(callee), .. } => self.function(&callee.name, depth)?,
            proto::Attribute { tensor: Some(tensor), .. } => match dtype_of(tensor.dtype.into()) {
                Some(dtype) => Attribute::Array(decoded(tensor, dtype)?),
                // The messages of assertions are strings, and no operator here reads one.
                None if tensor.dtype == STRING => Attribute::Texts(Vec::new()),
                None => return Ok(Vec::new()),
            },
            proto::Attribute { list: Some(list), .. } => match list {
                _ if !list.func.is_empty() => {
                    return list
                        .func
                        .iter()
                        .map(|callee| self.function(&callee.name, depth))
                        .collect();
                }
                _ if !list.dtype.is_empty() => {
                    Attribute::Ints(list.dtype.iter().map(|&x| x.into()).collect())
                }
                _ if !list.f.is_empty() => Attribute::Floats(list.f.clone()),
                _ if !list.s.is_empty() => Attribute::Texts(list.s.iter().map(text).collect()),
                _ if list.b.is_empty() && list.shape.is_empty() => Attribute::Ints(list.i.clone()),
                _ => return Ok(Vec::new()),
            },
            _ => return Ok(Vec::new()),
        }])
    }

    fn function(&mut self, name: &str, depth: usize) -> Result<Attribute> {
        let Some((source, Some(signature))) =
            self.definitions.get(name).map(|&f| (f, &f.signature))
        else {
            bail!(Format, "load", "there is no function {name:?}");
        };
        match self.functions.get(name) {
            Some(None) => {
                bail!(Format, "load", "the function {name:?} is on a cycle: it calls itself")
            }
            Some(Some(known)) => return Ok(Attribute::Body(known.clone())),
            None if depth == MOST_NESTED => return Err(too_deep()),
            None => self.functions.insert(name.into(), None),
        };
        let (mut nodes, references) = self.nodes(&source.node, &signature.input_arg, depth + 1)?;
        let returned: HashMap<_, _> =
            source.ret.iter().map(|ret| (&ret.name, &ret.source)).collect();
        let result = |output: &proto::Argument| match returned.get(&output.name) {
            Some(reference) => references.resolve(reference),
            None => {
                bail!(Format, "load", "the function {name:?} does not return {:?}", output.name)
            }
        };
        let mut results = signature.output_arg.iter().map(result).collect::<Result<Vec<_>>>()?;
        // Assertions must run although no result needs them.
        if let (Some(first), false) = (results.first_mut(), source.control_ret.is_empty()) {
            let after = source.control_ret.iter().map(|ret| references.resolve(&ret.source));
            let (after, checked) = (after.collect::<Result<_>>()?, format!("{first}:checked"));
            let inputs = vec![std::mem::replace(first, checked.clone())];
            nodes.push(ModelNode {
                inputs,
                outputs: vec![checked],
                after,
                ..synthetic("Identity", name)
            });
        }
        let inputs = signature.input_arg.iter().map(|input| Port::untyped(&input.name)).collect();
        let outputs = results.into_iter().map(Port::untyped).collect();
        // An unknown operator's outputs are unknown too, and the list of refusals says more.
        let is_understood = self.unsupported.is_empty();
        let nodes = if is_understood { loops::rebuilt(nodes)? } else { Vec::new() };
        let body = Arc::new(Body::new(inputs, Values::new(), nodes, outputs)?);
        if is_understood {
            body.check_closed()?;
        }
        self.functions.insert(name.into(), Some(body.clone()));
        Ok(Attribute::Body(body))
    }
}

fn output_count(node: &ModelNode, source: &proto::NodeDef, kinds: usize) -> usize {
    match (node.operator.as_str(), node.attribute("num_split").or(node.attribute("num"))) {
        ("Split" | "SplitV" | "Unpack", Some(&Attribute::Int(count))) => count.max(0) as usize,
        ("IdentityN" | "ShapeN" | "While" | "StatelessWhile", _) => {
            source.input.iter().filter(|input| !input.starts_with('^')).count()
        }
        _ => node.bodies().next().map_or(kinds, |(_, body)| body.outputs.len()),
    }
}
