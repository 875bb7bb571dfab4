//! Repeating, rolling and padding.

use polyad::{Array, DType, PadMode, Padding, Scalar};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use crate::arguments::{Integers, along, axes, length, modulo};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, Value, create};

exports!(tile repeat roll pad);

/// The whole array repeated that many times along each axis, lining up at the last.
#[pyfunction]
#[pyo3(signature = (x, /, reps))]
fn tile(py: Python, x: Input, reps: Integers) -> Result<PyArray> {
    let (x, counts) = (&*x, reps.lengths("tile")?);
    create(py, || x.tile(&counts))
}

/// Each sub-array along `axis` repeated, by one count for all or by one for each. By default, each
/// element of the flattened array.
#[pyfunction]
#[pyo3(signature = (x, /, repeats, axis=None))]
fn repeat(py: Python, x: Input, repeats: Value, axis: Option<isize>) -> Result<PyArray> {
    let (x, counts) = (&*x, repeats.operand());
    create(py, || along(x, axis).and_then(|(x, axis)| x.repeat(counts, axis)))
}

/// The elements moved along each axis by its shift, those that fall off one end coming in at the
/// other. By default the array rolls as one vector.
#[pyfunction]
#[pyo3(signature = (x, /, shift, axis=None))]
fn roll(x: Input, shift: &Bound<PyAny>, axis: Option<Integers>) -> Result<PyArray> {
    // The length of every axis divides the size.
    let shift = Integers::read(shift, |shift| modulo(shift, x.size()))?;
    x.compute(|x| x.roll(&shift.values, axes(axis)))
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

/// The array with margins of `pad_width` before and after each axis, filled as NumPy's mode of that
/// name fills them.
#[pyfunction]
#[pyo3(signature = (
    x, /, pad_width, mode="constant", *, constant_values=None, end_values=None, stat_length=None,
    reflect_type="even"
))]
fn pad(
    x: Input,
    pad_width: Input,
    mode: &str,
    constant_values: Option<Input>,
    end_values: Option<Input>,
    stat_length: Option<Input>,
    reflect_type: &str,
) -> Result<PyArray> {
    use PadMode::*;
    let chosen = match (mode, reflect_type) {
        ("constant", "even") => Constant,
        ("linear_ramp", "even") => LinearRamp,
        ("edge", "even") => Edge,
        ("maximum", "even") => Maximum,
        ("mean", "even") => Mean,
        ("median", "even") => Median,
        ("minimum", "even") => Minimum,
        ("reflect", "even") => Reflect,
        ("reflect", "odd") => ReflectOdd,
        ("symmetric", "even") => Symmetric,
        ("symmetric", "odd") => SymmetricOdd,
        ("wrap", "even") => Wrap,
        ("empty", "even") => Empty,
        _ => bail!(
            Value, "pad", "there is no mode {mode:?} with these options";
            "use constant (with `constant_values`), linear_ramp (with `end_values`), maximum, mean, \
            median or minimum (with `stat_length`), reflect or symmetric (with `reflect_type` even \
            or odd), edge, wrap or empty"
        ),
    };
    let options = [
        ("constant_values", constant_values.is_some(), matches!(chosen, Constant)),
        ("end_values", end_values.is_some(), matches!(chosen, LinearRamp)),
        ("stat_length", stat_length.is_some(), matches!(chosen, Maximum | Mean | Median | Minimum)),
    ];
    if let Some((name, ..)) = options.iter().find(|&&(_, is_given, is_used)| is_given && !is_used) {
        bail!(Value, "pad", "mode {mode:?} has no use for `{name}`"; "leave it out, or choose another mode");
    }
    let (py, x, mut padding) = (x.py(), &*x, Padding::from(chosen));
    if let Some(values) = constant_values.or(end_values) {
        padding = padding.values(&pairs("values", &values, x.ndim())?);
    }
    if let Some(lengths) = stat_length {
        padding = padding.stat_lengths(&counts("stat_length", &lengths, x.ndim())?);
    }
    let widths = counts("pad_width", &pad_width, x.ndim())?;
    create(py, || x.pad(&widths, padding))
}
