//! Loading and saving graphs.

use std::collections::HashSet;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use polyad_core::{Result, bail};
use polyad_io::raw::{Interruptible, Mode, open};
use prost::bytes::Bytes;

use crate::definition::{Definition, GraphSource};
use crate::layers::bytes::{no_room, with_room};
use crate::nodes::Body;
use crate::protobuf::MOST_BYTES;
use crate::{Graph, Port, Value, Values, export, onnx, statistics, tensorflow};

/// Whether the file's name ends in `.onnx` or `.pb`, as models' names do.
pub fn is_model(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["onnx", "pb"].iter().any(|own| end.eq_ignore_ascii_case(own)))
}

impl Graph {
    /// The model in an ONNX file or a frozen TensorFlow `GraphDef`. The contents tell which it is.
    ///
    /// ONNX's external data is read from the model's folder, and from nowhere else.
    ///
    /// # Errors
    /// If the file cannot be read or is damaged, or has operators or attributes that polyad lacks. The
    /// error lists them all.
    #[doc(alias = "initFromOnnx", alias = "initFromTensorFlow", alias = "importFrozenTF")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let file = open(path, Mode::Read)?;
            let len = file.metadata()?.len();
            check_len(len)?;
            decode(read_all(Interruptible::new(&file), len as usize)?, Some(path))
        };
        read().map_err(|error| error.during("load").about(path.display()))
    }

    /// As [`load`](Self::load), from a stream. The model cannot have external data.
    pub fn load_from(reader: impl Read) -> Result<Self> {
        read_all(reader, 0)
            .and_then(|bytes| decode(bytes, None))
            .map_err(|error| error.during("load"))
    }

    /// Writes the graph as ONNX, with its variables as they are now. A failure leaves an old file at
    /// that path whole.
    ///
    /// # Errors
    /// If the file would be over 2 GiB, or the graph has an operation that ONNX cannot express. A
    /// TensorFlow model can be saved only if its inputs have fixed shapes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || {
            let bytes = self.encode()?;
            polyad_io::raw::replace(path, |mut file| Ok(file.write_all(&bytes)?))
        };
        write().map_err(|error| error.during("save").about(path.display()))
    }

    /// As [`save`](Self::save), to a stream.
    ///
    /// ```
    /// # use polyad::{Graph, graph::Values, prelude::*};
    /// let double = |given: &Values| Ok(Values::from([("y", given.array("x")? * 2)]));
    /// let mut onnx = Vec::new();
    /// Graph::trace(double, [("x", array![0.0])], Values::new())?.save_to(&mut onnx)?;
    /// let graph = Graph::load_from(&onnx[..])?;
    /// assert_eq!(graph.inputs()[0].name(), "x");
    /// assert_eq!(*graph.run([("x", array![4.0])])?.array("y")?, array![8.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn save_to(&self, mut writer: impl Write) -> Result<()> {
        self.encode().and_then(|bytes| Ok(writer.write_all(&bytes)?)).map_err(|e| e.during("save"))
    }

    fn encode(&self) -> Result<Vec<u8>> {
        match &self.definition.source {
            GraphSource::Onnx(body, header) => onnx::encode(body, &self.variables, header),
            GraphSource::Traced(traced) => {
                let body = export::body(traced, self.inputs().len(), self.outputs().len())?;
                onnx::encode(&body, &self.variables, &onnx::Header::of_opset(export::OPSET))
            }
            GraphSource::TensorFlow(_) => self.retraced()?.encode(),
        }
    }

    /// The same function, traced into a program.
    fn retraced(&self) -> Result<Self> {
        let example = |port: &Port| match port.example()? {
            Some(example) => Ok((port.name.clone(), example)),
            None => bail!(
                Shape, "save", "the input {:?} is {port}, which is not fixed", port.name;
                "fix it by tracing a function that runs this graph, and save that"
            ),
        };
        let inputs = self.inputs().iter().map(example).collect::<Result<Values>>()?;
        Self::trace(|feeds| self.run(feeds), inputs, Values::new())
    }
}

fn check_len(len: u64) -> Result<()> {
    if len > MOST_BYTES as u64 {
        bail!(Format, "load", "it is over the 2 GiB that a model's file can hold");
    }
    Ok(())
}

fn read_all(reader: impl Read, expected: usize) -> Result<Bytes> {
    let mut bytes = with_room(expected)?;
    match reader.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes) {
        // `read_to_end` failed while trying to double the buffer.
        Err(error) if error.kind() == ErrorKind::OutOfMemory => {
            return Err(no_room(2 * bytes.len()));
        }
        outcome => outcome?,
    };
    check_len(bytes.len() as u64)?;
    Ok(bytes.into())
}

fn decode(bytes: Bytes, path: Option<&Path>) -> Result<Graph> {
    // Both formats start with field 1, which is a number in ONNX and a node in TensorFlow.
    const NUMBER: u8 = 1 << 3;
    const MESSAGE: u8 = 1 << 3 | 2;
    let ((mut body, spare_inputs), header) = match bytes.first() {
        Some(&NUMBER) => {
            let (body, header) = onnx::decode(bytes, path)?;
            ((body, Vec::new()), Some(header))
        }
        Some(&MESSAGE) => (tensorflow::decode(bytes)?, None),
        _ => bail!(Format, "load", "it is neither an ONNX model nor a binary TensorFlow GraphDef"),
    };
    body.check_closed()?;
    let variables = take_weights(&mut body, header.is_some());
    let statistics = statistics::read_in(&body).into_iter();
    let statistics =
        statistics.filter(|name| variables.get(name).is_some()).map(String::from).collect();
    let (inputs, outputs, named) = (body.inputs.clone(), body.outputs.clone(), named(&body));
    let source = match header {
        Some(header) => GraphSource::Onnx(body, header),
        None => GraphSource::TensorFlow(body),
    };
    Ok(Graph::new(
        Definition {
            inputs,
            spare_inputs,
            outputs,
            named,
            statistics,
            source,
            packs: Default::default(),
        },
        variables,
    ))
}

/// Removes and returns the floating-point constants, except those that decide a shape. Only ONNX
/// keeps a formula's literal numbers apart from the weights, so in other formats a 0-d constant is
/// not taken for a weight.
fn take_weights(body: &mut Body, has_scalar_weights: bool) -> Values {
    let sizing = body.nodes.iter().flat_map(|node| match node.operator.as_str() {
        "Range" => &node.inputs[..],
        "Resize" | "Upsample" => node.inputs.get(1..).unwrap_or_default(),
        _ => &[],
    });
    let sizing: HashSet<_> = sizing.collect();
    let is_weight = |(name, value): &(String, Value)| {
        matches!(value, Value::Array(x) if x.dtype().is_inexact() && (has_scalar_weights || x.ndim() > 0))
            && !sizing.contains(name)
    };
    let weights;
    (weights, body.constants) =
        std::mem::take(&mut body.constants).into_iter().partition(is_weight);
    weights
}

/// The values that have names: the outputs, the constants and the nodes' results.
fn named(body: &Body) -> Vec<Port> {
    let constants = body.constants.iter().map(Port::of);
    let results = body.nodes.iter().flat_map(|node| node.results()).map(Port::untyped);
    let mut seen = HashSet::new();
    let all = body.outputs.iter().cloned().chain(constants).chain(results);
    all.filter(|port| seen.insert(port.name.clone())).collect()
}
