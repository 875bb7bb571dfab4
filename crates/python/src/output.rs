//! Arrays that a function writes into.

use polyad::{Array, ArrayMut, DType};
use polyad_array::raw;
use polyad_core::bail;
use pyo3::Borrowed;
use pyo3::prelude::*;

use crate::Object;
use crate::class::{PyArray, check_takes_writes, write};
use crate::dtype::{PyDType, given};
use crate::error::{Raised, Result, type_name};
use crate::exchange::{Request, import_as};
use crate::scalar::{Computed, Single};

/// An `out` argument, of any library. It must need no copy, or the write would be lost.
pub(crate) struct Out<'py> {
    pub(crate) object: Object<'py>,
    pub(crate) array: Array,
}

impl<'py> FromPyObject<'_, 'py> for Out<'py> {
    type Error = Raised;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        if Single::of(object).is_some() {
            bail!(DType, "out", "a scalar cannot be changed"; "make it an array with `asarray`");
        }
        let imported = import_as(&object, None, Request { device: None, copy: Some(false) })?;
        if imported.is_copy {
            bail!(
                DType, "out", "cannot write into this {} in place", type_name(&object);
                "pass an aligned array in this machine's byte order"
            );
        }
        Ok(Self { object: object.to_owned(), array: imported.array })
    }
}

impl<'py> Out<'py> {
    /// Lets `job` write, and gives the object back.
    pub(crate) fn write(
        self,
        operation: &'static str,
        job: impl FnOnce(&mut ArrayMut) -> polyad::Result<()> + Send,
    ) -> Result<Object<'py>> {
        write(&self.object, operation, (&self.array, &[]), job)?;
        Ok(self.object)
    }

    pub(crate) fn store(self, operation: &'static str, result: &Array) -> Result<Object<'py>> {
        self.write(operation, |out| raw::store_result(operation, result, out))
    }
}

/// Stores `result` in `out` and returns that. Without `out`, returns `result`, as a scalar if 0-d.
#[inline]
pub(crate) fn deliver<'py>(
    py: Python<'py>,
    operation: &'static str,
    result: PyArray,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    match out {
        None => Computed(result).into_pyobject(py),
        Some(out) => out.store(operation, &*result.array()?),
    }
}

/// Stores each result in its target, or none if any target cannot take it.
pub(crate) fn store_all(
    operation: &'static str,
    results: &[Array],
    targets: Vec<Out>,
) -> Result<()> {
    for (result, Out { array, .. }) in results.iter().zip(&targets) {
        check_takes_writes(operation, array)?;
        raw::check_target(operation, result, (array.shape(), array.dtype()))?;
    }
    results.iter().zip(targets).try_for_each(|(result, out)| out.store(operation, result).map(drop))
}

/// The dtype in which to sum or multiply `input`: that `asked` for, or else one as precise as `out`.
/// So integers do not wrap on their way to a float.
#[inline]
pub(crate) fn total_dtype(
    asked: Option<PyDType>,
    input: impl FnOnce() -> Result<DType>,
    out: &Option<Out>,
) -> Result<Option<DType>> {
    match (given(asked), out) {
        (None, Some(out)) if out.array.dtype().is_inexact() => {
            let input = input()?;
            let inexact = if input.is_inexact() { input } else { DType::F64 };
            Ok(Some(inexact.promote(out.array.dtype().to_real())))
        }
        (asked, _) => Ok(asked),
    }
}
