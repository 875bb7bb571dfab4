//! `polyad run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use polyad::files::{AnyArray, Contents, Format, NamedArrays};
use polyad::graph::{Port, Value, Values};
use polyad::{Array, Graph, Result, TensorArray};
use polyad_core::bail;
use polyad_graph::raw::{elements, port_of};

use crate::cast::{cast, table_dtype};
use crate::input::Reading;
use crate::model;
use crate::output::Writing;

#[derive(Args)]
pub struct Run {
    /// An ONNX file or a frozen TensorFlow GraphDef
    model: PathBuf,
    /// An input and its file, or only a file whose arrays are named after the inputs
    #[arg(value_name = "NAME=FILE")]
    feeds: Vec<String>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Only the value of this name, which need not be an output; may be repeated
    #[arg(short, long = "array", value_name = "NAME")]
    arrays: Vec<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: Reading,
}

impl Run {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let (output, graph) = (self.writing.to("run", &self.output), model::load(&self.model)?);
        let mut feeds = Values::new();
        for feed in &self.feeds {
            for (name, value) in self.read(&graph, feed)? {
                if feeds.get(&name).is_some() {
                    bail!(Value, "run", "{name:?} is fed twice"; "give one file for each input");
                }
                feeds.insert(name, value);
            }
        }
        let results = if self.arrays.is_empty() {
            graph.run(feeds)
        } else {
            graph.fetch(feeds, &self.arrays)
        };
        let mut contents = Contents::from(flattened(results?)?);
        if !output.is_archive() {
            let fix = format!("{} holds one, so choose it with --array", output.format);
            contents =
                contents.into_one().map_err(|error| error.during("run").with_fix(fix))?.into();
        }
        output.write(contents, None, out)
    }

    /// The values that one argument feeds.
    fn read(&self, graph: &Graph, feed: &str) -> Result<Values> {
        let Some((name, file)) = feed.split_once('=') else {
            let Contents::Named(arrays) =
                self.reading.load(feed.as_ref(), table_dtype(None))?.contents
            else {
                bail!(Value, "run", "{feed}: its array has no name"; "write NAME={feed}");
            };
            let entry = |(name, array)| Ok((name, fitted(array, port_of(graph, name).as_ref())?));
            return arrays.iter().map(entry).collect();
        };
        Ok([(name, self.value(file.as_ref(), port_of(graph, name).as_ref())?)].into())
    }

    fn value(&self, file: &Path, port: Option<&Port>) -> Result<Value> {
        let dtype = port.and_then(Port::dtype);
        let loaded = self.reading.load(file, table_dtype(dtype))?;
        if let (Some(dtype), Some(true)) = (dtype, port.map(Port::is_sequence)) {
            let append = |list: TensorArray, (_, array)| list.append(fitted(array, port)?);
            let arrays = loaded.contents.into_named();
            // Refuse unread members, since a sequence that lacked an item would run and give a
            // wrong result.
            arrays.unread().into_iter().try_for_each(|name| arrays.either(name).map(drop))?;
            return arrays.iter().try_fold(TensorArray::new(dtype), append).map(Value::from);
        }
        let fix = "feed the file without a name, or one that holds only this input";
        let only = loaded.contents.into_one();
        let only = only.map_err(|error| error.during("run").about(file.display()).with_fix(fix))?;
        let array = fitted(&only, port)?;
        // A table always has two axes, so a column or a row has to serve as a vector.
        Ok(Value::from(match (loaded.format, port.and_then(Port::shape), array.shape()) {
            (Format::Csv | Format::Tsv, Some([]), [1, 1]) => array.squeeze(..)?,
            (Format::Csv | Format::Tsv, Some([_]), [1, _] | [_, 1]) => array.reshape(&[-1])?,
            _ => array,
        }))
    }
}

/// The array, dense and in the dtype that `port` asks for.
fn fitted(array: &AnyArray, port: Option<&Port>) -> Result<Array> {
    let array = array.to_dense()?;
    let Some((name, dtype)) = port.and_then(|port| Some((port.name(), port.dtype()?))) else {
        return Ok(array);
    };
    cast("run", &array, dtype).map_err(|error| error.about(format_args!("the input {name:?}")))
}

/// The values as named arrays. The elements of a sequence become `name/0`, `name/1` and so on, and
/// absent values are left out.
fn flattened(values: Values) -> Result<NamedArrays> {
    let mut arrays = NamedArrays::new();
    for (name, value) in values {
        let named = match value {
            Value::Array(array) => vec![(name, array)],
            Value::Sequence(list) => {
                (0..).map(|at| format!("{name}/{at}")).zip(elements(&list)?).collect()
            }
            _ => Vec::new(),
        };
        for (name, array) in named {
            if arrays.insert(&name, array).is_some() {
                bail!(Value, "run", "two results are named {name:?}"; "choose one with --array");
            }
        }
    }
    Ok(arrays)
}
