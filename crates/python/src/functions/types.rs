//! Questions about dtypes: promotion, casts and limits.

use polyad::{DType, Scalar};
use polyad_core::{Constant, bail};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::Object;
use crate::arguments::Casting;
use crate::class::PyArray;
use crate::dtype::{PyDType, with_byte_order};
use crate::error::Result;
use crate::input::{Input, number};
use crate::scalar::{Single, from_constant};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => result_type promote_types can_cast min_scalar_type common_type);
    export!(module => iscomplexobj isrealobj);
    // Set rather than added, which would list them in `__all__`.
    module.setattr("_float_info", wrap_pyfunction!(float_info, module)?)?;
    module.setattr("_float_limit", wrap_pyfunction!(float_limit, module)?)?;
    module.setattr("_integer_range", wrap_pyfunction!(integer_range, module)?)
}

/// The dtype of an array, or the one that `object` names, and whether its bytes are swapped.
fn described(object: &Object) -> Result<(DType, bool)> {
    if let Some(ours) = PyArray::from_object(object.as_borrowed()) {
        return Ok((ours.peek()?.dtype(), false));
    }
    if let Some(scalar) = Single::of(object.as_borrowed()) {
        return Ok((scalar.dtype(), false));
    }
    match crate::exchange::is_numpy_value(object)? {
        true => with_byte_order(&object.getattr("dtype")?),
        false => with_byte_order(object),
    }
}

/// As [`described`], and for one of Python's numbers the dtype that `asarray` gives it.
fn dtype_of(object: &Object) -> Result<DType> {
    match number(object)? {
        Some(number) => Ok(number.default_dtype()),
        None => Ok(described(object)?.0),
    }
}

/// The dtype in which these arrays, dtypes and Python numbers would be combined.
#[pyfunction]
#[pyo3(signature = (*arrays_and_dtypes))]
fn result_type(arrays_and_dtypes: &Bound<PyTuple>) -> Result<PyDType> {
    let (mut dtypes, mut numbers) = (Vec::new(), Vec::new());
    for item in arrays_and_dtypes {
        let traced = Single::of(item.as_borrowed()).filter(|scalar| scalar.is_weak);
        match number(&item)?.or(traced.map(|scalar| Scalar::zero(scalar.dtype()))) {
            Some(number) => numbers.push(number),
            None => dtypes.push(described(&item)?.0),
        }
    }
    if arrays_and_dtypes.is_empty() {
        bail!(Value, "result_type", "there is nothing to combine"; "pass an array or a dtype");
    }
    let common = DType::promote_all(dtypes.into_iter()).unwrap_or(DType::Bool);
    Ok(PyDType(numbers.into_iter().fold(common, |dtype, number| number.promote(dtype))))
}

/// The dtype in which arrays of these two dtypes would be combined.
#[pyfunction]
#[pyo3(signature = (type1, type2, /))]
fn promote_types(type1: &Object, type2: &Object) -> Result<PyDType> {
    Ok(PyDType(with_byte_order(type1)?.0.promote(with_byte_order(type2)?.0)))
}

/// Whether the rule `casting` allows the conversion from an array or dtype to `to`.
#[pyfunction]
#[pyo3(signature = (from_, to, casting=None))]
#[pyo3(text_signature = "(from_, to, casting='safe')")]
fn can_cast(from_: &Object, to: &Object, casting: Option<&Object>) -> Result<bool> {
    if from_.is_none() || to.is_none() || number(from_)?.is_some() {
        bail!(DType, "can_cast", "{from_} to {to} is not a cast between dtypes"; "pass dtypes or an array");
    }
    let (from, to) = (described(from_)?, with_byte_order(to)?);
    let Some(casting) = casting else { return Ok(from.0.can_cast(to.0)) };
    // The byte order is all that tells the rule "no" from "equiv".
    let is_allowed = casting.extract::<Casting>()?.check("can_cast", from.0, to.0).is_ok();
    Ok(is_allowed && (from.1 == to.1 || casting.ne("no")?))
}

/// The narrowest dtype of its kind whose range holds a number; for an array with axes, its dtype.
#[pyfunction]
#[pyo3(signature = (a, /))]
fn min_scalar_type(a: Input) -> Result<PyDType> {
    a.run(polyad::Array::min_scalar_type).map(PyDType)
}

/// The floating-point scalar type that holds all the arrays. Integers count as `float64`.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn common_type<'py>(arrays: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
    let inexact = |array: Object| match Input::of(&array)?.dtype() {
        DType::Bool => {
            bail!(DType, "common_type", "booleans are not numbers"; "convert them with `astype`")
        }
        dtype => Ok(if dtype.is_inexact() { dtype } else { DType::F64 }),
    };
    let dtypes = arrays.iter().map(inexact).collect::<Result<Vec<_>>>()?;
    let common = DType::promote_all(dtypes.into_iter()).unwrap_or(DType::F16);
    Ok(PyDType(common).into_pyobject(arrays.py())?.getattr("type")?)
}

/// Whether the dtype is complex, whatever the values.
#[pyfunction]
fn iscomplexobj(x: &Object) -> Result<bool> {
    let py = x.py();
    match x.getattr(intern!(py, "dtype")).and_then(|dtype| dtype.getattr(intern!(py, "kind"))) {
        Ok(kind) => Ok(kind.eq(intern!(py, "c"))?),
        Err(_) => Ok(!x.is_none() && Input::of(x)?.dtype().is_complex()),
    }
}

/// Whether the dtype is not complex, whatever the values.
#[pyfunction]
fn isrealobj(x: &Object) -> Result<bool> {
    Ok(!iscomplexobj(x)?)
}

/// The real dtype, eps, max and smallest normal value behind `finfo`.
#[pyfunction(name = "_float_info")]
fn float_info(dtype: &Object) -> Result<(PyDType, f64, f64, f64)> {
    let dtype = dtype_of(dtype)?;
    let Some(info) = dtype.float_info() else {
        bail!(Value, "finfo", "{dtype} is not a floating-point dtype"; "use `iinfo` for integers");
    };
    Ok((PyDType(dtype.to_real()), info.eps, info.max, info.smallest_normal))
}

/// `value`, rounded to `dtype`, as `finfo` gives it. The standard asks for a `float` and NumPy gives
/// a scalar, so it is a `float64` scalar, which is both. For a narrower dtype it is weak, so that it
/// does not widen that dtype's arrays.
#[pyfunction(name = "_float_limit")]
fn float_limit(py: Python<'_>, value: f64, dtype: PyDType) -> Result<Object<'_>> {
    let rounded = Constant::new("finfo", value.into(), dtype.0)?.to_scalar();
    from_constant(py, Constant::new("finfo", rounded, DType::F64)?, dtype.0 != DType::F64)
}

/// The dtype, min and max behind `iinfo`.
#[pyfunction(name = "_integer_range")]
fn integer_range(dtype: &Object) -> Result<(PyDType, i128, i128)> {
    let dtype = dtype_of(dtype)?;
    let Some(range) = dtype.integer_range() else {
        bail!(Value, "iinfo", "{dtype} is not an integer dtype"; "use `finfo` for floats");
    };
    Ok((PyDType(dtype), *range.start(), *range.end()))
}
