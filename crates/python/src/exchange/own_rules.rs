//! Values that mean more than their elements, such as a masked array or a pandas Series.
//!
//! Where NumPy would hand a call over to such a value, polyad does too. `polyad._foreign` makes the
//! call.

use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyTuple};

use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::class::is_array;
use crate::error::Result;
use crate::scalar::Single;

/// Whether `object` is of a type that has rules of its own for NumPy's functions.
#[inline]
pub(crate) fn has_own_rules(object: &Object) -> PyResult<bool> {
    #[inline(never)]
    fn by_type(object: &Object) -> PyResult<bool> {
        if is_list_or_tuple(object) || super::is_plain_numpy_array(object)? {
            return Ok(false);
        }
        python!(object.py(), "_foreign", "has_own_rules").call1((object.get_type(),))?.is_truthy()
    }

    Ok(!is_plain(object) && by_type(object)?)
}

/// Whether it is one of polyad's arrays or scalars, or one of Python's real numbers.
#[inline]
pub(crate) fn is_plain(object: &Object) -> bool {
    is_array(object)
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyInt>()
        || Single::of(object.as_borrowed()).is_some()
}

/// Fails for a masked array that hides any element, which would otherwise be computed with.
pub(crate) fn check_hides_nothing(object: &Object) -> Result<()> {
    let py = object.py();
    if has_own_rules(object)?
        && python!(py, "_foreign", "is_masked").call1((object,))?.is_truthy()?
    {
        bail!(
            DType, "asarray", "a masked array's hidden elements would be taken for values";
            "pass `x.filled(value)` or `x.compressed()`, or use `numpy.ma`"
        );
    }
    Ok(())
}

/// The result of a ufunc by the other library, or `None` if NumPy has no such ufunc.
pub(crate) fn handed_over_ufunc<'py>(
    name: &str,
    arguments: &Bound<'py, PyTuple>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Option<Object<'py>>> {
    let py = arguments.py();
    let call = python!(py, "_foreign", "call_ufunc");
    let result = call_back(call, (name, arguments, options), None)?;
    Ok((!result.is(py.NotImplemented())).then_some(result))
}
