//! Functions of each element that are not ufuncs.

use polyad::{Array, Replacements, Tolerance};
use polyad_array::raw;
use pyo3::prelude::*;

use crate::Object;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, Value, work};
use crate::output::{Out, deliver};
use crate::scalar::as_result;
use crate::sparse::Mixed;

exports!(round_to select clip real imag isclose allclose array_equal nan_to_num);

/// The nearest number with `decimals` digits after the point; halves go to the even one.
#[pyfunction(name = "round")]
#[pyo3(signature = (x, /, decimals=0, out=None))]
fn round_to<'py>(x: &Object<'py>, decimals: i32, out: Option<Out<'py>>) -> Result<Object<'py>> {
    mapped(
        "round",
        x.extract()?,
        |x| if decimals == 0 { x.round() } else { x.round_to(decimals) },
        out,
    )
}

/// An element-wise `f` that is not a row of the table. A sparse array stays so if `f` keeps zeros.
fn mapped<'py>(
    operation: &'static str,
    x: Mixed<'_, 'py>,
    f: impl Fn(&Array) -> polyad::Result<Array> + Sync,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    if out.is_none()
        && let Some(sparse) = x.map_stored(&f)?
    {
        return Ok(sparse);
    }
    let x = x.into_dense()?;
    deliver(x.py(), operation, x.compute(&f)?, out)
}

/// As [`mapped`], for an `f` that gives a view of a dense array.
fn part<'py>(object: &Object<'py>, f: fn(&Array) -> polyad::Result<Array>) -> Result<Object<'py>> {
    let x: Mixed = object.extract()?;
    if let Some(sparse) = x.map_stored(f)? {
        return Ok(sparse);
    }
    let x = x.into_dense()?;
    let part = Bound::new(x.py(), x.view(f(&x)?))?.into_any();
    if object.is_exact_instance_of::<PyArray>() { Ok(part) } else { as_result(part) }
}

/// `x1` where `condition` is true and `x2` elsewhere; without those two, `nonzero(condition)`.
#[pyfunction(name = "where")]
#[pyo3(signature = (condition, x1=None, x2=None, /, *, out=None))]
fn select<'py>(
    condition: Input<'_, 'py>,
    x1: Option<Value>,
    x2: Option<Value>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (py, mask) = (condition.py(), &*condition);
    match (x1, x2) {
        (Some(x1), Some(x2)) => {
            let (size, yes, no) = (x1.size_with(&x2).max(mask.size()), x1.operand(), x2.operand());
            let chosen = work(py, size, || mask.select(yes, no))?;
            match out {
                Some(out) => out.store("where", &chosen),
                // As in NumPy, this is an array even with no axes.
                None => PyArray::new(chosen).into_object(py),
            }
        }
        (None, None) if out.is_none() => Ok(super::take::nonzero(condition)?.into_any()),
        _ => polyad_core::bail!(Value, "where", "a choice is missing"; "give both, or neither"),
    }
}

/// Each value, raised to `min` and then lowered to `max`; either may be `None`.
#[pyfunction]
#[pyo3(signature = (x, /, min=None, max=None, out=None))]
fn clip<'py>(
    x: Mixed<'_, 'py>,
    min: Option<Value>,
    max: Option<Value>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let bounds = [&min, &max].map(|bound| bound.as_ref().map(Value::operand));
    // Only single bounds line up with the stored values.
    let are_single =
        bounds.iter().flatten().filter_map(raw::operand_array).all(|bound| bound.ndim() == 0);
    let x = if are_single { x } else { Mixed::Dense(x.into_dense()?) };
    mapped("clip", x, |x| raw::clip(x, bounds[0].clone(), bounds[1].clone()), out)
}

/// A view of the real parts.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn real<'py>(x: &Object<'py>) -> Result<Object<'py>> {
    part(x, Array::real)
}

/// A view of the imaginary parts; of a real array, zeros.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn imag<'py>(x: &Object<'py>) -> Result<Object<'py>> {
    part(x, Array::imag)
}

/// Whether each `abs(a - b)` is at most `atol + rtol * abs(b)`.
#[pyfunction]
#[pyo3(signature = (a, b, rtol=1e-5, atol=1e-8, equal_nan=false, *, out=None))]
fn isclose<'py>(
    a: Input<'_, 'py>,
    b: Value,
    rtol: f64,
    atol: f64,
    equal_nan: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let tolerance = Tolerance::default().relative(rtol).absolute(atol).equal_nan(equal_nan);
    let b = b.operand();
    deliver(a.py(), "isclose", a.compute(|a| a.isclose(b, tolerance))?, out)
}

/// Whether every element `isclose`.
#[pyfunction]
#[pyo3(signature = (a, b, rtol=1e-5, atol=1e-8, equal_nan=false))]
fn allclose(a: Input, b: Value, rtol: f64, atol: f64, equal_nan: bool) -> Result<bool> {
    Input::of(&isclose(a, b, rtol, atol, equal_nan, None)?)?
        .run(|is_close| is_close.all(..)?.item())
}

/// Whether the shapes and all the values are equal.
#[pyfunction]
#[pyo3(signature = (a1, a2, equal_nan=false))]
fn array_equal(a1: Input, a2: Input, equal_nan: bool) -> Result<bool> {
    let (compare, other) =
        (if equal_nan { Array::array_equal_nan } else { Array::array_equal }, &*a2);
    a1.run(|x| compare(x, other))
}

/// The values with NaN and the infinities replaced, the latter by default with the dtype's limits.
/// With `copy=False`, in place.
#[pyfunction]
#[pyo3(signature = (x, /, copy=true, nan=0.0, posinf=None, neginf=None, *, out=None))]
fn nan_to_num<'py>(
    x: &Object<'py>,
    copy: bool,
    nan: f64,
    posinf: Option<f64>,
    neginf: Option<f64>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let with = Replacements::default().nan(nan).infinity(posinf).negative_infinity(neginf);
    let out = if copy || out.is_some() { out } else { Some(x.extract()?) };
    mapped("nan_to_num", x.extract()?, |x| x.nan_to_num(with), out)
}
