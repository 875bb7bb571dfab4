//! The `Graph` class.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use polyad::graph::{Port, Value, Values};
use polyad::{Array, Graph, TensorArray};
use polyad_array::raw;
use polyad_core::bail;
use polyad_graph::raw::{elements, port_of};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyMapping, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::in_python;
use super::rules::{keep, keeping};
use super::tensor_array::PyTensorArray;
use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::class::PyArray;
use crate::dtype::PyDType;
use crate::error::{Result, type_name};
use crate::functions::File;
use crate::input::{Arrays, Input, number, unshared};
use crate::watch::Revision;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyGraph>()?;
    module.add_class::<PyPort>()?;
    module.add_function(wrap_pyfunction!(named, module)?)
}

/// `x` again. Within `Graph.trace`, it also gives `x` a name by which `run` can fetch it.
#[pyfunction]
#[pyo3(signature = (x, /, name))]
fn named<'py>(x: &Object<'py>, name: &str) -> Result<Object<'py>> {
    polyad::graph::named(&*Input::of(x)?, name)?;
    Ok(x.clone())
}

/// A function with named inputs, outputs and variables: traced here, or loaded from an ONNX or a
/// TensorFlow file.
///
/// A run is an ordinary computation, so `grad`, `jit` and `vmap` apply to it. Threads may share a graph.
#[pyclass(name = "Graph", module = "polyad", frozen)]
struct PyGraph {
    graph: Mutex<Arc<Graph>>,
    revision: Revision,
    /// The [rules](super::rules) in its program.
    rules: Vec<Py<PyAny>>,
}

impl PyGraph {
    fn new(graph: Graph) -> Self {
        Self {
            graph: Mutex::new(Arc::new(graph)),
            revision: Revision::default(),
            rules: Vec::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Graph>> {
        self.graph.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The graph as it is now, which a later `assign` leaves alone.
    fn get(&self) -> Arc<Graph> {
        self.revision.note_read(0);
        self.lock().clone()
    }
}

#[pymethods]
impl PyGraph {
    /// The graph of `function`, which takes the inputs and the variables as keyword arguments, and
    /// returns a dict of outputs.
    ///
    /// Of the `inputs` only the dtypes and shapes are kept. As under `jit`, the function is called
    /// once, and must branch and loop with `cond`, `while_loop` and `scan`.
    #[staticmethod]
    #[pyo3(signature = (function, inputs, variables=None))]
    fn trace(function: &Object, inputs: &Object, variables: Option<&Object>) -> Result<Self> {
        let py = function.py();
        let arrays = |arrays| values("trace", arrays, |_| None);
        let traced = |arguments: &Values| {
            in_python(|| {
                let argument = |(name, _)| {
                    let array = arguments.array(name)?.clone();
                    Ok((name, PyArray::new(array).into_argument()))
                };
                let keywords = dict(py, arguments.iter().map(argument))?;
                values("trace", &call_back(function, (), Some(&keywords))?, |_| None)
            })
        };
        let variables = variables.map(arrays).transpose()?.unwrap_or_default();
        let inputs = arrays(inputs)?;
        let (graph, rules) = keeping(py, || Graph::trace(traced, inputs, variables));
        Ok(Self { rules, ..Self::new(graph?) })
    }

    /// The model in an ONNX file or a frozen TensorFlow `GraphDef`. The contents tell which it is.
    ///
    /// `file` is a path, an open file or bytes. Only by its path can a model have external data.
    #[staticmethod]
    fn load(py: Python, file: File) -> Result<Self> {
        file.read(py, Graph::load, |stream| Graph::load_from(stream)).map(Self::new)
    }

    /// Writes the graph as ONNX, with its variables as they are now.
    fn save(&self, py: Python, file: File) -> Result<()> {
        if let File::Text(_) = file {
            bail!(DType, "save", "the file is open for text"; "open it with \"wb\"");
        }
        let graph = self.get();
        file.write(py, "save", |path| graph.save(path), |stream| graph.save_to(stream))
    }

    /// What a run is fed, by name.
    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        ports(py, self.get().inputs())
    }

    /// What a run gives, by name.
    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        ports(py, self.get().outputs())
    }

    /// The outputs, and the values on the way to them that have names.
    #[getter(values)]
    fn named_values<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        ports(py, self.get().values())
    }

    /// The arrays that the graph holds, read-only. Of a model from a file, they are its
    /// floating-point weights.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let graph = self.get();
        let variable = |(name, _)| {
            let dense = raw::dense("variables", graph.variables().array(name)?)?;
            Ok((name, PyArray::new(raw::from_dense(dense.clone().read_only()))))
        };
        dict(py, graph.variables().iter().map(variable))
    }

    /// Gives some variables new values, of the dtypes and shapes that they have.
    fn assign(&self, variables: &Object) -> Result<()> {
        let graph = self.get();
        let variables = values("assign", variables, |name| port_of(&graph, name))?;
        // The old values are dropped after the lock is free, as that can run Python code.
        let assigned = Arc::make_mut(&mut self.lock()).assign(variables.clone());
        self.revision.advance();
        Ok(assigned?)
    }

    /// A dict of the outputs, or of any other named values, for `feeds` that hold the inputs and any
    /// variables that are to differ.
    ///
    /// Only what the `outputs` need is computed, and only the inputs that they need must be fed. A
    /// sequence is a list, and an optional value that is absent is `None`.
    #[pyo3(signature = (feeds, outputs=None))]
    fn run<'py>(
        &self,
        feeds: &Object<'py>,
        outputs: Option<&Object<'py>>,
    ) -> Result<Bound<'py, PyDict>> {
        let (py, graph) = (feeds.py(), self.get());
        keep(self.rules.iter().map(|rule| rule.clone_ref(py)));
        let feeds = values("run", feeds, |name| port_of(&graph, name))?;
        let results = match outputs {
            None => py.detach(|| graph.run(feeds))?,
            Some(name) if name.is_instance_of::<PyString>() => {
                bail!(DType, "run", "`outputs` is one string"; "put it in a list")
            }
            Some(names) => {
                let names = names
                    .try_iter()?
                    .map(|name| name?.extract())
                    .collect::<PyResult<Vec<String>>>()?;
                py.detach(|| graph.fetch(feeds, &names))?
            }
        };
        dict(py, results.into_iter().map(|(name, value)| Ok((name, result(py, value)?))))
    }

    /// The inputs, outputs and variables with their types, and then a line for each operation.
    fn summary(&self) -> String {
        self.get().summary()
    }

    /// A drawing for Graphviz, in which the inside of each loop, branch and function is a box.
    fn to_dot(&self) -> String {
        self.get().to_dot()
    }

    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        self.rules.iter().try_for_each(|rule| visit.call(rule))
    }

    fn __str__(&self) -> String {
        self.get().to_string()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.get())
    }
}

/// The name of one of a graph's values, and what is known of its type before a run.
#[pyclass(name = "Port", module = "polyad", frozen, eq)]
#[derive(PartialEq)]
struct PyPort(Port);

#[pymethods]
impl PyPort {
    /// The name by which it is fed or fetched.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The dtype, or `None` if the file leaves it open.
    #[getter]
    fn dtype(&self) -> Option<PyDType> {
        self.0.dtype().map(PyDType)
    }

    /// The length of each axis, with `None` for one that is not fixed; or `None` if even the rank is
    /// open. For a sequence, this is about the elements.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.0.shape().map(|shape| PyTuple::new(py, shape)).transpose()
    }

    /// Whether it is a list of arrays.
    #[getter]
    fn is_sequence(&self) -> bool {
        self.0.is_sequence()
    }

    /// Whether it may be `None`.
    #[getter]
    fn is_optional(&self) -> bool {
        self.0.is_optional()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}

fn dict<'py, K: IntoPyObject<'py>, V: IntoPyObject<'py>>(
    py: Python<'py>,
    entries: impl Iterator<Item = Result<(K, V)>>,
) -> Result<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for entry in entries {
        let (key, value) = entry?;
        dict.set_item(key, value)?;
    }
    Ok(dict)
}

fn ports<'py>(py: Python<'py>, ports: &[Port]) -> Result<Bound<'py, PyDict>> {
    dict(py, ports.iter().map(|port| Ok((port.name(), PyPort(port.clone())))))
}

/// The entries of a mapping. `port` tells what is expected under a name, if anything is.
fn values(
    operation: &'static str,
    mapping: &Object,
    port: impl Fn(&str) -> Option<Port>,
) -> Result<Values> {
    let Ok(mapping) = mapping.cast::<PyMapping>() else {
        bail!(DType, operation, "expected a dict, not {}", type_name(mapping); "give the arrays by name");
    };
    let entry = |entry: Object| {
        let (name, object): (Object, Object) = entry.extract()?;
        let Ok(name) = name.extract::<String>() else {
            bail!(DType, operation, "the name {name} is not a string"; "convert it with `str`");
        };
        let value = value(operation, &object, port(&name))?;
        Ok((name, value))
    };
    mapping.items()?.into_iter().map(entry).collect()
}

fn value(operation: &'static str, object: &Object, port: Option<Port>) -> Result<Value> {
    let dtype = port.as_ref().and_then(Port::dtype);
    Ok(if object.is_none() {
        Value::Absent
    } else if let Ok(list) = object.cast::<PyTensorArray>() {
        list.get().0.clone().into()
    } else if port.is_some_and(|port| port.is_sequence()) && is_list_or_tuple(object) {
        match (&object.extract::<Arrays>()?.0[..], dtype) {
            ([], Some(dtype)) => TensorArray::new(dtype).into(),
            (arrays, _) => {
                TensorArray::from_arrays(arrays).map_err(|error| error.during(operation))?.into()
            }
        }
    } else if let (Some(number), Some(dtype)) = (number(object)?, dtype) {
        raw::operand_as(operation, &number.into(), dtype)?.into()
    } else {
        Input::of(object)?.clone().into()
    })
}

/// An array stays one even with no axes, as in other runtimes. A sequence whose size is traced stays
/// a `TensorArray`.
fn result(py: Python<'_>, value: Value) -> Result<Object<'_>> {
    let own = |array: Array| unshared(array).map(PyArray::new);
    Ok(match value {
        Value::Array(array) => own(array)?.into_object(py)?,
        Value::Sequence(list) if list.size()?.is_traced() => {
            Bound::new(py, PyTensorArray(list))?.into_any()
        }
        Value::Sequence(list) => {
            let arrays =
                elements(&list)?.into_iter().map(own).collect::<polyad::Result<Vec<_>>>()?;
            PyList::new(py, arrays)?.into_any()
        }
        _ => py.None().into_bound(py),
    })
}
