//! Repeating, rolling and padding.

use polyad::{Array, DType, PadMode, Padding, Scalar};
use polyad_core::{Tuple, bail, resolve_axis};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::Object;
use crate::arguments::{Integers, along, axes, length, modulo};
use crate::callback::call_back;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, Value, create};
use crate::sparse::Mixed;

exports!(tile repeat roll pad);

/// The whole array repeated that many times along each axis, lining up at the last.
#[pyfunction]
#[allow(non_snake_case, reason = "it is NumPy's name")]
fn tile(py: Python, A: Input, reps: Integers) -> Result<PyArray> {
    let (x, counts) = (&*A, reps.lengths("tile")?);
    create(py, || x.tile(&counts))
}

/// Each sub-array along `axis` repeated, by one count for all or by one for each. By default, each
/// element of the flattened array.
#[pyfunction]
#[pyo3(signature = (a, repeats, axis=None))]
fn repeat(py: Python, a: Input, repeats: Value, axis: Option<isize>) -> Result<PyArray> {
    let (a, counts) = (&*a, repeats.operand());
    create(py, || along(a, axis).and_then(|(a, axis)| a.repeat(counts, axis)))
}

/// The elements moved along each axis by its shift, those that fall off one end coming in at the
/// other. By default the array rolls as one vector.
#[pyfunction]
#[pyo3(signature = (a, shift, axis=None))]
fn roll(a: Input, shift: &Bound<PyAny>, axis: Option<Integers>) -> Result<PyArray> {
    // The length of every axis divides the size.
    let shift = Integers::read(shift, |shift| modulo(shift, a.size()))?;
    a.compute(|a| a.roll(&shift.values, axes(axis)))
}

/// An option of `pad` as a pair for each of `rank` axes.
fn pairs(name: &str, option: &Array, rank: usize) -> Result<Vec<[Scalar; 2]>> {
    if !option.layout().broadcasts_to(&[rank.max(1), 2]) {
        bail!(
            Value, "pad", "`{name}` has shape {}, for {rank} axes", Tuple(option.shape());
            "give one number, one pair, or a pair for each axis"
        );
    }
    let values: Vec<_> = option.broadcast_to(&[rank.max(1), 2])?.scalars()?.collect();
    Ok(values.as_chunks().0.to_vec())
}

fn counts(name: &str, option: &Array, rank: usize) -> Result<Vec<[usize; 2]>> {
    if !option.dtype().is_integer() {
        bail!(DType, "pad", "`{name}` cannot be {}", option.dtype(); "use integers");
    }
    let count = |value: Scalar| length("pad", value.to_f64() as isize);
    let pairs = pairs(name, &option.astype(DType::I64)?, rank)?;
    pairs.into_iter().map(|[before, after]| Ok([count(before)?, count(after)?])).collect()
}

/// The widths of the margins. A dictionary gives them only for the axes that are its keys.
fn widths(pad_width: &Object, rank: usize) -> Result<Vec<[usize; 2]>> {
    let Ok(by_axis) = pad_width.cast::<PyDict>() else {
        return counts("pad_width", &*Input::of(pad_width)?, rank);
    };
    let mut widths = vec![[0; 2]; rank.max(1)];
    for (axis, width) in by_axis.copy()? {
        let axis = resolve_axis("pad", axis.extract()?, rank)?;
        widths[axis] = counts("pad_width", &*Input::of(&width)?, 1)?[0];
    }
    Ok(widths)
}

/// The padding that one of NumPy's modes names, with the one option that it may have.
fn padding(mode: &str, options: Option<&Bound<PyDict>>, rank: usize) -> Result<Padding> {
    use PadMode::*;
    let (chosen, option) = match mode {
        "constant" => (Constant, "constant_values"),
        "linear_ramp" => (LinearRamp, "end_values"),
        "maximum" => (Maximum, "stat_length"),
        "mean" => (Mean, "stat_length"),
        "median" => (Median, "stat_length"),
        "minimum" => (Minimum, "stat_length"),
        "reflect" => (Reflect, "reflect_type"),
        "symmetric" => (Symmetric, "reflect_type"),
        "edge" => (Edge, ""),
        "wrap" => (Wrap, ""),
        "empty" => (Empty, ""),
        _ => bail!(
            Value, "pad", "there is no mode {mode:?}";
            "use constant, linear_ramp, maximum, mean, median, minimum, reflect, symmetric, edge, \
            wrap, empty or a function"
        ),
    };
    let mut padding = Padding::from(chosen);
    for (name, value) in options.into_iter().flatten() {
        padding = match name.extract::<&str>()? {
            "constant_values" | "end_values" | "stat_length" if value.is_none() => padding,
            "reflect_type" if value.eq("even")? => padding,
            name if name != option => bail!(
                Value, "pad", "mode {mode:?} has no use for `{name}`"; "leave it out, or choose another mode"
            ),
            "stat_length" => padding.stat_lengths(&counts(option, &*Input::of(&value)?, rank)?),
            "reflect_type" if value.eq("odd")? => {
                if chosen == Reflect { ReflectOdd } else { SymmetricOdd }.into()
            }
            "reflect_type" => {
                bail!(Value, "pad", "there is no `reflect_type` {value:?}"; "use even or odd")
            }
            _ => padding.values(&pairs(option, &*Input::of(&value)?, rank)?),
        };
    }
    Ok(padding)
}

/// The array with margins of `pad_width` before and after each axis, filled as NumPy's mode of that
/// name fills them. A function as `mode` is called as `mode(row, widths, axis, kwargs)` on each row
/// along each axis, and fills that row's margins in place.
#[pyfunction]
#[pyo3(signature = (array, pad_width, mode=None, **kwargs))]
#[pyo3(text_signature = "(array, pad_width, mode='constant', *, constant_values=None, \
    end_values=None, stat_length=None, reflect_type='even', **kwargs)")]
fn pad<'py>(
    array: Mixed<'_, 'py>,
    pad_width: &Object,
    mode: Option<&Object<'py>>,
    kwargs: Option<&Bound<'py, PyDict>>,
) -> Result<Object<'py>> {
    if let Mixed::Sparse(sparse) = &array
        && kwargs.is_none()
        && mode.map_or(Ok(true), |mode| mode.eq("constant"))?
    {
        let widths = widths(pad_width, sparse.getattr("ndim")?.extract()?)?;
        return Ok(sparse.call_method1("_pad", (widths,))?);
    }
    let array = array.into_dense()?;
    let (py, x, widths) = (array.py(), &*array, widths(pad_width, array.ndim())?);
    if let Some(fill) = mode.filter(|mode| mode.is_callable()) {
        let padded = create(py, || x.pad(&widths, PadMode::Constant))?;
        let arguments = (padded, widths, fill, kwargs);
        return Ok(call_back(python!(py, "_iteration", "fill_margins"), arguments, None)?);
    }
    let mode =
        mode.map_or(Ok("constant".into()), |mode| mode.str().map(|mode| mode.to_string()))?;
    let padding = padding(&mode, kwargs, x.ndim())?;
    create(py, || x.pad(&widths, padding))?.into_object(py)
}
