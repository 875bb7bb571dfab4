//! `polyad.sparse`: the classes, and how they meet the rest of the package.

mod build;
mod forms;
mod functions;
mod indexing;
mod methods;
mod mixed;
mod operators;
pub(crate) mod solvers;
mod state;

use std::ffi::CString;
use std::sync::Mutex;

pub(crate) use build::{is_sparse, sparse_of};
pub(crate) use functions::issparse;
pub(crate) use mixed::{Mixed, computed_from, joined};
pub(crate) use operators::{Either, binary, binary_into, matmul, unary, update};
use polyad::Array;
use polyad::sparse::{Format, SparseArray};
use polyad_core::Tuple;
use polyad_sparse::raw;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

use crate::class::is_array;
use crate::error::Result;
use crate::input::{unshared, work};
use crate::scalar::Computed;

pyo3::create_exception!(
    polyad.sparse,
    SparseEfficiencyWarning,
    PyUserWarning,
    "An operation computed on the dense form of a sparse array."
);

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("SparseEfficiencyWarning", module.py().get_type::<SparseEfficiencyWarning>())?;
    module.add_class::<PySparse>()?;
    build::register(module)?;
    functions::register(module)
}

/// An array that stores only some of its elements: the base of `coo_array`, `csr_array`, `csc_array`
/// and `row_sparse_array`. Its entries are always in order and never repeat.
#[pyclass(name = "sparray", module = "polyad.sparse", frozen, subclass, weakref)]
pub(crate) struct PySparse(Mutex<state::State>);

/// What joining keeps for each sparse array: its parts, and then its coordinates.
const BYTES_PER_BLOCK: usize = 4 * polyad_core::memory::BYTES_PER_ARRAY;

impl PySparse {
    /// The array that `object` holds, if it is one of these.
    #[inline]
    pub(crate) fn of(object: &Bound<PyAny>) -> Result<Option<SparseArray>> {
        if is_array(object) || !object.is_instance_of::<Self>() {
            return Ok(None);
        }
        object.cast::<Self>()?.get().array().map(Some)
    }

    /// Runs `job` on the array, with the GIL released if it is large.
    fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&SparseArray) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        let array = self.array()?;
        Ok(work(py, array.nbytes(), || job(&array))?)
    }

    /// The result of `job`, in memory of its own.
    fn compute<'py>(
        &self,
        py: Python<'py>,
        job: impl FnOnce(&SparseArray) -> polyad::Result<SparseArray> + Send,
    ) -> Result<Bound<'py, PyAny>> {
        wrap(py, self.run(py, |array| own_memory(job(array)?))?)
    }
}

/// As [`unshared`], for each part of a sparse array.
fn own_memory(array: SparseArray) -> polyad::Result<SparseArray> {
    raw::map_parts(array, unshared)
}

/// An instance of the class for the array's format.
pub(crate) fn wrap(py: Python<'_>, array: SparseArray) -> Result<Bound<'_, PyAny>> {
    let (format, base) = (array.format(), PyClassInitializer::from(PySparse::from(array)));
    Ok(match format {
        Format::Csr => Bound::new(py, base.add_subclass(build::Csr))?.into_any(),
        Format::Csc => Bound::new(py, base.add_subclass(build::Csc))?.into_any(),
        Format::RowSparse => Bound::new(py, base.add_subclass(build::RowSparse))?.into_any(),
        _ => Bound::new(py, base.add_subclass(build::Coo))?.into_any(),
    })
}

fn wrap_dense(py: Python<'_>, array: Array) -> Result<Bound<'_, PyAny>> {
    Computed::of(array)?.into_pyobject(py)
}

/// The dense form, for an operation that has no sparse one, with a warning that says so.
pub(crate) fn densified(py: Python, array: &SparseArray) -> Result<Array> {
    let dense = py.detach(|| array.to_dense())?;
    let message = format!(
        "computing on the dense form of a sparse array of shape {}, which takes {} bytes; \
        call `todense` to do that without this warning",
        Tuple(dense.shape()),
        dense.nbytes()
    );
    let category = py.get_type::<SparseEfficiencyWarning>();
    PyErr::warn(py, &category, &CString::new(message).map_err(PyErr::from)?, 1)?;
    Ok(dense)
}
