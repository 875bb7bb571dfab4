//! Differences, integrals and interpolation of sampled functions.

use std::f64::consts::TAU;

use polyad::{Extrapolation, Operand};
use polyad_core::{AxisSet, bail};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::Object;
use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, Value, fresh_tuple};
use crate::scalar::Computed;

exports!(diff ediff1d gradient trapezoid interp unwrap);

/// The differences between neighbours along `axis`, taken `n` times over, after joining `prepend`
/// and `append` to the ends. If `n` is 0, the result is `a` itself.
#[pyfunction]
#[pyo3(signature = (a, n=1, axis=-1, prepend=None, append=None))]
#[pyo3(text_signature = "(a, n=1, axis=-1, prepend=None, append=None)")]
fn diff<'py>(
    a: &Object<'py>,
    n: isize,
    axis: isize,
    prepend: Option<Input>,
    append: Option<Input>,
) -> Result<Object<'py>> {
    if n == 0 {
        return Ok(a.clone());
    }
    let n = length("diff", n)?;
    let [before, after] = [&prepend, &append].map(|end| end.as_deref().map(Operand::from));
    Input::of(a)?.compute(|a| a.diff_between(n, axis, before, after))?.into_object(a.py())
}

/// The differences between neighbours in the flattened array, with `to_begin` and `to_end` joined to
/// the ends of the result.
#[pyfunction]
#[pyo3(signature = (ary, to_end=None, to_begin=None))]
fn ediff1d(ary: Input, to_end: Option<Input>, to_begin: Option<Input>) -> Result<PyArray> {
    let (before, after) = (to_begin.as_deref(), to_end.as_deref());
    ary.compute(|x| x.ediff1d(before, after))
}

/// The derivative along each axis by central differences: one array, or a tuple for several axes.
/// The other arguments give the spacing: one distance for all axes, or for each axis a distance or
/// the samples' coordinates. The ends are accurate to `edge_order`, which is 1 or 2.
#[pyfunction]
#[pyo3(signature = (f, *varargs, axis=None, edge_order=1))]
fn gradient<'py>(
    f: Input<'_, 'py>,
    varargs: &Bound<'py, PyTuple>,
    axis: Option<Integers>,
    edge_order: isize,
) -> Result<Object<'py>> {
    const NAME: &str = "gradient";
    let axes = axis.map_or_else(|| (0..f.ndim() as isize).collect(), |axis| axis.values);
    AxisSet::resolve(NAME, &axes, f.ndim())?;
    let edge_order = length(NAME, edge_order)?;
    let given = varargs.iter_borrowed().map(Value::extract).collect::<Result<Vec<_>>>()?;
    let spacings: Vec<Operand> = match &given[..] {
        [] => vec![1.into(); axes.len()],
        each if each.len() == axes.len() => each.iter().map(Value::operand).collect(),
        [step] if !matches!(step, Value::Array(array) if array.ndim() > 0) => {
            vec![step.operand(); axes.len()]
        }
        each => bail!(
            DType, NAME, "there are {} spacings for {} axes", each.len(), axes.len();
            "give one distance, or a spacing for each axis"
        ),
    };
    let derivatives = f.run(|f| {
        let each = axes.iter().zip(spacings);
        each.map(|(&axis, step)| f.gradient(step, axis, edge_order))
            .collect::<polyad::Result<Vec<_>>>()
    })?;
    super::one_or_tuple(fresh_tuple(f.py(), derivatives)?)
}

/// The integral along `axis` by the trapezoidal rule, for samples at the coordinates `x`, or else
/// `dx` apart.
#[pyfunction]
#[pyo3(signature = (y, x=None, dx=None, axis=-1))]
#[pyo3(text_signature = "(y, x=None, dx=1.0, axis=-1)")]
fn trapezoid(y: Input, x: Option<Input>, dx: Option<Value>, axis: isize) -> Result<Computed> {
    let (x, dx) = (x.as_deref(), dx.as_ref().map_or(1.0.into(), Value::operand));
    let integral = y.compute(|y| match x {
        Some(x) => y.trapezoid_at(x, axis),
        None => y.trapezoid(dx, axis),
    });
    integral.map(Computed)
}

/// At each of `x`, the function that runs in straight lines through the points `(xp, fp)`, where `xp`
/// rises. Beyond them it is `left` or `right`, by default the nearer end's value, or it repeats with
/// `period`.
#[pyfunction]
#[pyo3(signature = (x, xp, fp, left=None, right=None, period=None))]
fn interp(
    x: Input,
    xp: Input,
    fp: Input,
    left: Option<Value>,
    right: Option<Value>,
    period: Option<f64>,
) -> Result<Computed> {
    let beyond = period.into_iter().fold(Extrapolation::new(), Extrapolation::period);
    let beyond = left.iter().map(Value::operand).fold(beyond, Extrapolation::left);
    let beyond = right.iter().map(Value::operand).fold(beyond, Extrapolation::right);
    let (knots, values) = (&*xp, &*fp);
    x.compute(|x| x.interp(knots, values, beyond)).map(Computed)
}

/// The values with multiples of `period` added, so that no step along `axis` exceeds half of it.
/// Steps that are less than `discont` are left as they are.
#[pyfunction]
#[pyo3(signature = (p, discont=None, axis=-1, *, period=None))]
#[pyo3(text_signature = "(p, discont=None, axis=-1, *, period=6.283185307179586)")]
fn unwrap(p: Input, discont: Option<f64>, axis: isize, period: Option<Value>) -> Result<PyArray> {
    let period = period.as_ref().map_or(TAU.into(), Value::operand);
    p.compute(|p| p.unwrap_phase(period, discont, axis))
}
