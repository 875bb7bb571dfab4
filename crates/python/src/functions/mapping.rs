//! Functions of each element that are not ufuncs.

use polyad::{Array, Spec};
use polyad_array::raw;
use polyad_core::bail;
use polyad_core::primitive::UnaryOp;
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{Casting, Mask, PyOrder, is_list_or_tuple, spec, truth};
use crate::class::{PyArray, is_array, unary};
use crate::dtype::{PyDType, given};
use crate::error::{Result, type_name};
use crate::input::{Arrays, Input, Value, number, work};
use crate::output::{Out, deliver};
use crate::scalar::{Computed, as_result};
use crate::sparse::{Mixed, PySparse};

exports! {
    round around fix choose_by select clip real imag angle iscomplex isreal real_if_close isposinf
    isneginf nan_to_num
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

/// A row of the table, under another name.
fn tabled<'py>(op: UnaryOp, x: &Object<'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
    if out.is_none() && x.is_instance_of::<PySparse>() {
        return mapped(op.name(), x.extract()?, |x| raw::unary(op, x.into()), None);
    }
    // Alone, an integer takes the dtype that holds it, which need not be `int64`.
    let value = match x.extract()? {
        Value::Number(polyad::Scalar::Int(_)) => Value::Array(Input::of(x)?),
        value => value,
    };
    let operand = value.operand();
    match out {
        Some(out) => out.write(op.name(), |out| raw::unary_into(op, operand, out)),
        None => unary(x.py(), op, &value),
    }
}

/// The dense form of `x` unless all `operands` are single values, which line up with stored values.
fn lined_up<'a, 'py>(x: Mixed<'a, 'py>, operands: &[Option<&Value>]) -> Result<Mixed<'a, 'py>> {
    let has_axes = |value: &&Value| matches!(value, Value::Array(array) if array.ndim() > 0);
    Ok(if operands.iter().flatten().any(has_axes) { Mixed::Dense(x.into_dense()?) } else { x })
}

/// The nearest number with `decimals` digits after the point; halves go to the even one.
#[pyfunction]
#[pyo3(signature = (a, decimals=0, out=None))]
fn round<'py>(a: &Object<'py>, decimals: i32, out: Option<Out<'py>>) -> Result<Object<'py>> {
    match decimals {
        0 => tabled(UnaryOp::Round, a, out),
        _ => mapped("round", a.extract()?, |a| a.round_to(decimals), out),
    }
}

/// The same as `round`.
#[pyfunction]
#[pyo3(signature = (a, decimals=0, out=None))]
fn around<'py>(a: &Object<'py>, decimals: i32, out: Option<Out<'py>>) -> Result<Object<'py>> {
    round(a, decimals, out)
}

/// Rounds towards zero, as `trunc` does.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
fn fix<'py>(x: &Object<'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
    tabled(UnaryOp::Trunc, x, out)
}

/// `x` where `condition` is true and `y` elsewhere; without those two, `nonzero(condition)`.
#[pyfunction(name = "where")]
#[pyo3(signature = (condition, x=None, y=None, /, *, out=None))]
fn choose_by<'py>(
    condition: Input<'_, 'py>,
    x: Option<Value>,
    y: Option<Value>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (py, mask) = (condition.py(), &*condition);
    match (x, y) {
        (Some(x), Some(y)) => {
            let (size, yes, no) = (
                x.size_with(&y).max(polyad_array::raw::stored_size(mask)),
                x.operand(),
                y.operand(),
            );
            let chosen = work(py, size, || mask.select(yes, no))?;
            match out {
                Some(out) => out.store("where", &chosen),
                // As in NumPy, this is an array even with no axes.
                None => PyArray::new(chosen).into_object(py),
            }
        }
        (None, None) if out.is_none() => Ok(super::take::nonzero(condition)?.into_any()),
        _ => bail!(Value, "where", "a choice is missing or is `None`"; "give both, or neither"),
    }
}

/// For each element, the choice of the first condition that is true, or `default` if none is.
#[pyfunction]
#[pyo3(signature = (condlist, choicelist, default=Value::from(0)))]
#[pyo3(text_signature = "(condlist, choicelist, default=0)")]
fn select(condlist: Arrays, choicelist: &Object, default: Value) -> Result<PyArray> {
    let objects = choicelist.try_iter()?.collect::<PyResult<Vec<_>>>()?;
    if objects.len() != condlist.0.len() {
        bail!(
            Value, "select", "there are {} conditions but {} choices", condlist.0.len(), objects.len();
            "give one choice for each condition"
        );
    }
    let choices = objects.iter().map(|one| one.extract()).collect::<Result<Vec<Value>>>()?;
    let cases = Vec::from_iter(condlist.0.iter().zip(choices.iter().map(Value::operand)));
    let default = default.operand();
    condlist.compute(choicelist.py(), |_| Array::select_first(&cases, default))
}

/// Each value, raised to `min` and then lowered to `max`; either may be `None`. NumPy also
/// calls them `a_min` and `a_max`. The other options are those of a ufunc.
#[pyfunction]
#[pyo3(signature = (
    a, min=None, max=None, out=None, *, a_min=None, a_max=None, r#where=Mask(None), dtype=None,
    casting=None, order=None, subok=true
))]
#[pyo3(text_signature = "(a, min=None, max=None, out=None, *, a_min=None, a_max=None, \
    where=True, dtype=None, casting='same_kind', order='K', subok=True)")]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
fn clip<'py>(
    a: Mixed<'_, 'py>,
    min: Option<Value>,
    max: Option<Value>,
    out: Option<Out<'py>>,
    a_min: Option<Value>,
    a_max: Option<Value>,
    r#where: Mask,
    dtype: Option<PyDType>,
    casting: Option<Casting>,
    order: Option<PyOrder>,
    subok: bool,
) -> Result<Object<'py>> {
    const NAME: &str = "clip";
    // There are no subclasses, so the result is the same for either value.
    _ = subok;
    if a_min.is_some() && min.is_some() || a_max.is_some() && max.is_some() {
        bail!(Value, NAME, "a bound is given twice"; "use `a_min` and `a_max`, or `min` and `max`");
    }
    let bounds = [a_min.as_ref().or(min.as_ref()), a_max.as_ref().or(max.as_ref())];
    let [min, max] = bounds.map(|bound| bound.map(Value::operand));
    let (Mask(mask), dtype) = (r#where, given(dtype));
    if mask.is_none() && dtype.is_none() && casting.is_none() && order.is_none() && out.is_none() {
        return mapped(
            NAME,
            lined_up(a, &bounds)?,
            |a| raw::clip(a, min.clone(), max.clone()),
            None,
        );
    }
    let (a, casting) = (a.into_dense()?, casting.unwrap_or(Casting::SameKind));
    let mut clipped = a.run(|a| raw::clip_as(a, [min, max], dtype))?;
    casting.check(NAME, a.dtype(), clipped.dtype())?;
    for bound in bounds.iter().flatten() {
        let own = raw::operand_dtype(&bound.operand(), clipped.dtype());
        casting.check(NAME, own, clipped.dtype())?;
    }
    if let Some(out) = &out {
        casting.check(NAME, clipped.dtype(), out.array.dtype())?;
    }
    if let Some(mask) = &mask {
        let rest = out.as_ref().map_or(&*a, |out| &out.array);
        let dtype = if out.is_some() { rest.dtype() } else { clipped.dtype() };
        clipped = a.run(|_| mask.select(clipped.astype(dtype)?, rest.astype(dtype)?))?;
    }
    match (out, PyOrder::resolve(order, &a)) {
        (Some(out), _) => out.write(NAME, |out| {
            let whole = clipped.broadcast_to(out.shape());
            whole.and_then(|whole| out.assign(whole)).map_err(|error| error.during(NAME))
        }),
        (None, None) => deliver(a.py(), NAME, a.compute(|_| Ok(clipped))?, None),
        (None, order) => {
            let spec = spec(Spec::new(), None, order, None);
            deliver(a.py(), NAME, a.compute(|_| clipped.copy_as(spec))?, None)
        }
    }
}

/// As [`mapped`], for the view of a part. One of Python's numbers gives its attribute `name`.
fn part<'py>(
    object: &Object<'py>,
    name: &str,
    f: fn(&Array) -> polyad::Result<Array>,
) -> Result<Object<'py>> {
    if number(object)?.is_some() {
        return Ok(object.getattr(name)?);
    }
    let x: Mixed = object.extract()?;
    if let Some(sparse) = x.map_stored(f)? {
        return Ok(sparse);
    }
    let x = x.into_dense()?;
    let part = x.view(f(&x)?).into_object(x.py())?;
    if is_array(object) { Ok(part) } else { as_result(part) }
}

/// A view of the real parts.
#[pyfunction]
fn real<'py>(val: &Object<'py>) -> Result<Object<'py>> {
    part(val, "real", Array::real)
}

/// A view of the imaginary parts; of a real array, zeros.
#[pyfunction]
fn imag<'py>(val: &Object<'py>) -> Result<Object<'py>> {
    part(val, "imag", Array::imag)
}

/// The angle of each number from the positive real axis, in radians or with `deg` in degrees.
#[pyfunction]
#[pyo3(signature = (z, deg=false))]
fn angle<'py>(z: Mixed<'_, 'py>, #[pyo3(from_py_with = truth)] deg: bool) -> Result<Object<'py>> {
    mapped("angle", z, if deg { Array::angle_degrees } else { Array::angle }, None)
}

/// Whether each imaginary part is not zero.
#[pyfunction]
fn iscomplex(x: Input) -> Result<Computed> {
    x.compute(Array::iscomplex).map(Computed)
}

/// Whether each imaginary part is zero.
#[pyfunction]
fn isreal(x: Input) -> Result<Computed> {
    x.compute(Array::isreal).map(Computed)
}

/// A view of the real parts if every imaginary part is smaller than `tol`, and otherwise of the whole
/// array. A `tol` above 1 counts multiples of the dtype's epsilon.
#[pyfunction]
#[pyo3(signature = (a, tol=100.0))]
fn real_if_close(a: Input, tol: f64) -> Result<PyArray> {
    Ok(a.view(a.run(|a| a.real_if_close(tol))?))
}

/// Whether each value is positive infinity.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
fn isposinf<'py>(x: Mixed<'_, 'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
    mapped("isposinf", x, Array::isposinf, out)
}

/// Whether each value is negative infinity.
#[pyfunction]
#[pyo3(signature = (x, out=None))]
fn isneginf<'py>(x: Mixed<'_, 'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
    mapped("isneginf", x, Array::isneginf, out)
}

/// The values with NaN and the infinities replaced, the latter by default with the dtype's limits.
/// With `copy=False` it works in place, and with `copy=None` it does so if `x` is an array.
#[pyfunction]
#[pyo3(signature = (x, copy=Some(true), nan=Value::from(0), posinf=None, neginf=None, *, out=None))]
#[pyo3(text_signature = "(x, copy=True, nan=0.0, posinf=None, neginf=None, *, out=None)")]
fn nan_to_num<'py>(
    x: &Object<'py>,
    #[pyo3(from_py_with = super::asarray::copy_rule)] copy: Option<bool>,
    nan: Value,
    posinf: Option<Value>,
    neginf: Option<Value>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let out = match (out, copy) {
        (None, Some(false)) if is_list_or_tuple(x) || number(x)?.is_some() => bail!(
            Value, "nan_to_num", "a {} cannot be changed in place", type_name(x); "leave `copy` out"
        ),
        (None, Some(false)) => Some(x.extract()?),
        (None, None) => x.extract().ok(),
        (out, _) => out,
    };
    let values = [Some(&nan), posinf.as_ref(), neginf.as_ref()];
    let with = values.map(|value| value.map(Value::operand));
    mapped("nan_to_num", lined_up(x.extract()?, &values)?, |x| raw::nan_to_num(x, &with), out)
}
