//! Threads, memory and profiling.

use polyad::{MAX_THREADS, memory};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::length;
use crate::error::Result;
use crate::submodule;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => get_num_threads set_num_threads set_machine_code devices show_config);
    module.add_class::<Profile>()?;
    let memory = &submodule(module, "memory")?;
    export!(memory => stats set_limit get_limit trim);
    memory.add_class::<Stats>()?;
    memory.add_class::<Workspace>()
}

/// The threads that a large operation uses, the caller's included.
#[pyfunction]
fn get_num_threads() -> usize {
    polyad::num_threads()
}

/// Sets the thread count for the whole process.
#[pyfunction]
#[pyo3(signature = (count, /))]
fn set_num_threads(count: isize) -> Result<()> {
    if !(1..=MAX_THREADS as isize).contains(&count) {
        bail!(Value, "set_num_threads", "cannot use {count} threads"; "use 1 to {MAX_THREADS}");
    }
    polyad::set_num_threads(count as usize);
    Ok(())
}

/// Chooses whether compiled functions become machine code, which is the default, or are interpreted.
#[pyfunction]
#[pyo3(signature = (is_on, /))]
fn set_machine_code(is_on: bool) {
    polyad::set_machine_code(is_on);
}

/// The names of the devices that arrays can live on.
#[pyfunction]
fn devices() -> Vec<String> {
    polyad::devices().iter().map(ToString::to_string).collect()
}

/// Prints the version, vector level, threads and devices in use; with `mode="dicts"`, returns them.
#[pyfunction]
#[pyo3(signature = (mode="stdout"))]
fn show_config<'py>(py: Python<'py>, mode: &str) -> Result<Bound<'py, PyAny>> {
    let config = polyad::config();
    match mode {
        "stdout" => Ok(py.import("builtins")?.call_method1("print", (config.to_string(),))?),
        "dicts" => {
            let facts = PyDict::new(py);
            facts.set_item("version", config.version)?;
            facts.set_item("simd", config.simd.name())?;
            facts.set_item("threads", config.threads)?;
            facts.set_item("devices", devices())?;
            Ok(facts.into_any())
        }
        _ => {
            bail!(Value, "show_config", "there is no mode {mode:?}"; "use \"stdout\" or \"dicts\"")
        }
    }
}

/// `with profile() as p:` records the calls and time of each operation, on any thread.
///
/// An operation that is written in terms of others appears as those, and a view does not appear.
#[pyclass(name = "profile", module = "polyad")]
#[derive(Default)]
struct Profile {
    running: Option<polyad::Profile>,
    finished: (Vec<polyad::Timing>, String),
}

impl Profile {
    fn so_far(&self) -> (Vec<polyad::Timing>, String) {
        let read = |running: &polyad::Profile| (running.timings(), running.to_string());
        self.running.as_ref().map_or_else(|| self.finished.clone(), read)
    }
}

#[pymethods]
impl Profile {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __enter__(mut slf: PyRefMut<'_, Self>) -> PyRefMut<'_, Self> {
        slf.running = Some(polyad::profile());
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&mut self, _exception: &Bound<PyAny>) {
        (self.finished, self.running) = (self.so_far(), None);
    }

    /// For each operation's name, its `calls`, `seconds` and calls `via_host`; the most costly first.
    #[getter]
    fn operations<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (row, rows) = (py.import("polyad._results")?.getattr("Timing")?, PyDict::new(py));
        for timing in self.so_far().0 {
            rows.set_item(
                timing.operation,
                row.call1((timing.calls, timing.time.as_secs_f64(), timing.via_host))?,
            )?;
        }
        Ok(rows)
    }

    fn __str__(&self) -> String {
        self.so_far().1
    }
}

/// The state of the memory that polyad allocated for arrays and kernels, on all devices. Another library's is not counted.
#[pyclass(module = "polyad.memory", frozen, get_all)]
#[derive(Debug)]
struct Stats {
    /// Bytes that arrays and the scratch memory of running kernels hold now.
    live_bytes: usize,
    /// How many of those are on GPUs.
    gpu_bytes: usize,
    /// The most bytes that were ever live at once.
    peak_bytes: usize,
    /// Bytes of freed blocks that are kept for reuse.
    cached_bytes: usize,
    /// How many buffers have been allocated for arrays so far.
    allocations: u64,
}

#[pymethods]
impl Stats {
    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}

/// The memory figures of the whole process.
#[pyfunction]
fn stats() -> Stats {
    let memory::Stats { live_bytes, gpu_bytes, peak_bytes, cached_bytes, allocations, .. } =
        memory::stats();
    Stats { live_bytes, gpu_bytes, peak_bytes, cached_bytes, allocations }
}

/// Makes any operation raise `MemoryError` that would take the live bytes past `limit`; `None` lifts it.
#[pyfunction]
#[pyo3(signature = (limit, /))]
fn set_limit(limit: Option<isize>) -> Result<()> {
    memory::set_limit(limit.map(|bytes| length("set_limit", bytes)).transpose()?);
    Ok(())
}

/// The limit on live bytes, or `None`.
#[pyfunction]
fn get_limit() -> Option<usize> {
    memory::limit()
}

/// Gives the freed blocks that are kept for reuse back to the system, and to each GPU.
#[pyfunction]
fn trim() {
    memory::trim();
}

/// `with workspace() as w:` keeps freed blocks for reuse, and gives them back at the end. Arrays
/// that outlive it stay valid.
#[pyclass(name = "workspace", module = "polyad.memory")]
#[derive(Default)]
struct Workspace {
    open: Option<memory::Workspace>,
    last_peak: usize,
}

#[pymethods]
impl Workspace {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __enter__(mut slf: PyRefMut<'_, Self>) -> PyRefMut<'_, Self> {
        slf.open = Some(memory::workspace());
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&mut self, _exception: &Bound<PyAny>) {
        (self.last_peak, self.open) = (self.peak_bytes(), None);
    }

    /// How far the live bytes rose, at most, while it was open.
    #[getter]
    fn peak_bytes(&self) -> usize {
        self.open.as_ref().map_or(self.last_peak, memory::Workspace::peak_bytes)
    }
}
