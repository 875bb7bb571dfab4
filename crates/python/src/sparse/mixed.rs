//! The sparse side of the main namespace's functions.

use polyad::sparse::SparseArray;
use polyad::{Array, DType};
use polyad_core::memory::check_room;
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::functions::{issparse, made};
use super::{Either, PySparse, wrap};
use crate::Object;
use crate::class::{PyArray, is_array};
use crate::error::{Raised, Result};
use crate::input::{Input, Value, unshared, work};

/// The first argument of a function in the main namespace that has a sparse form.
pub(crate) enum Mixed<'a, 'py> {
    Dense(Input<'a, 'py>),
    Sparse(Borrowed<'a, 'py, PyAny>),
}

impl<'a, 'py> FromPyObject<'a, 'py> for Mixed<'a, 'py> {
    type Error = Raised;

    #[inline(always)]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> Result<Self> {
        if !is_array(&object) && object.is_instance_of::<PySparse>() {
            return Ok(Self::Sparse(object));
        }
        Input::extract(object).map(Self::Dense)
    }
}

impl<'a, 'py> Mixed<'a, 'py> {
    pub(crate) fn sparse(&self) -> Result<Option<SparseArray>> {
        if let Self::Sparse(object) = self { PySparse::of(object) } else { Ok(None) }
    }

    /// Maps `f` over the stored values. `None` if the array is dense or `f(0)` is not 0.
    pub(crate) fn map_stored(
        &self,
        f: impl Fn(&Array) -> polyad::Result<Array> + Sync,
    ) -> Result<Option<Object<'py>>> {
        let Some(x) = self.sparse()? else { return Ok(None) };
        let mapped = work(self.py(), x.nnz(), || {
            polyad_sparse::raw::map(&x, &f)?.map(super::own_memory).transpose()
        })?;
        mapped.map(|mapped| wrap(self.py(), mapped)).transpose()
    }

    pub(crate) fn dtype(&self) -> Result<DType> {
        match self {
            Self::Dense(dense) => Ok(dense.dtype()),
            Self::Sparse(sparse) => sparse.cast::<PySparse>()?.get().outline(SparseArray::dtype),
        }
    }

    pub(crate) fn py(&self) -> Python<'py> {
        match self {
            Self::Dense(dense) => dense.py(),
            Self::Sparse(sparse) => sparse.py(),
        }
    }

    pub(crate) fn into_either(self) -> Result<Either<'a, 'py>> {
        match self {
            Self::Dense(dense) => Ok(Either::Dense(Value::Array(dense))),
            Self::Sparse(sparse) => Either::extract(sparse),
        }
    }

    /// The array, or with a warning the dense form of a sparse one.
    #[inline]
    pub(crate) fn into_dense(self) -> Result<Input<'a, 'py>> {
        match self {
            Self::Dense(dense) => Ok(dense),
            Self::Sparse(sparse) => Input::extract(sparse),
        }
    }
}

/// What `job` gives for `x`, which is a sparse array.
pub(crate) fn computed_from(
    x: &Object,
    job: impl FnOnce(&SparseArray) -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    x.cast::<PySparse>()?.get().run(x.py(), |x| unshared(job(x)?)).map(PyArray::new)
}

/// `join` of the arrays in a list or tuple, if they are all sparse.
#[inline]
pub(crate) fn joined<'py>(
    arrays: &Object<'py>,
    join: impl FnOnce(&[SparseArray]) -> polyad::Result<SparseArray> + Send,
) -> Result<Option<Object<'py>>> {
    let first = match arrays.is_exact_instance_of::<PyTuple>() {
        true => arrays.cast::<PyTuple>()?.iter().next(),
        false => arrays.cast::<PyList>().ok().and_then(|list| list.iter().next()),
    };
    if first.is_none_or(|first| is_array(&first) || !issparse(&first)) {
        return Ok(None);
    }
    check_room("concat", arrays.len()?, super::BYTES_PER_BLOCK)?;
    let all =
        arrays.try_iter()?.map(|item| PySparse::of(&item?)).collect::<Result<Option<Vec<_>>>>()?;
    all.map(|all| made(arrays.py(), None, || join(&all))).transpose()
}
