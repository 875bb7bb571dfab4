//! Counting values into bins.

use polyad::{Array, BinRule, Bins, JointHistogram, Operand};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::Object;
use crate::arguments::{is_list_or_tuple, length, saturated, truth};
use crate::class::{PyArray, index_array};
use crate::error::Result;
use crate::input::{Input, create_up_to, fresh_tuple, number, work};
use crate::scalar::Computed;

exports!(bincount digitize histogram histogram_bin_edges histogram2d histogramdd);

const DEFAULT_BIN_COUNT: usize = 10;

type Range<'py> = Option<[Object<'py>; 2]>;

/// An end of a range. Only a number of Python's own is weak.
fn range_end(end: &Object) -> Result<Operand<'static>> {
    Ok(match number(end)? {
        Some(number) => number.into(),
        None => Array::clone(&*Input::of(end)?).into(),
    })
}

fn rule_named(operation: &'static str, name: &str) -> Result<BinRule> {
    use BinRule::*;
    const RULES: [(&str, BinRule); 8] = [
        ("auto", Auto),
        ("doane", Doane),
        ("fd", FreedmanDiaconis),
        ("rice", Rice),
        ("scott", Scott),
        ("sqrt", Sqrt),
        ("stone", Stone),
        ("sturges", Sturges),
    ];
    match RULES.iter().find(|(known, _)| *known == name) {
        Some(&(_, rule)) => Ok(rule),
        None => bail!(
            Value, operation, "there is no rule {name:?} for choosing bins";
            "use one of {}", RULES.map(|(name, _)| name).join(", ")
        ),
    }
}

/// The bins along one axis, from a number, the name of a rule, or edges.
fn bins_of(operation: &'static str, bins: Option<&Object>, range: Range) -> Result<Bins> {
    let bins = match bins {
        None => Bins::from(DEFAULT_BIN_COUNT),
        Some(rule) if rule.is_instance_of::<PyString>() => {
            rule_named(operation, rule.extract()?)?.into()
        }
        Some(edges) if edges.len().is_ok() => Bins::from(&*Input::of(edges)?),
        Some(count) if count.lt(1)? => {
            bail!(Value, operation, "cannot make {count} bins"; "ask for at least one")
        }
        Some(count) => length(operation, saturated(count)?)?.into(),
    };
    let Some([low, high]) = range else { return Ok(bins) };
    Ok(bins.range(range_end(&low)?, range_end(&high)?))
}

/// How often each of 0, 1, 2, ... occurs in a vector; with `weights`, their totals instead.
#[pyfunction]
#[pyo3(signature = (x, /, weights=None, minlength=0))]
fn bincount(x: &Bound<PyAny>, weights: Option<Input>, minlength: isize) -> Result<PyArray> {
    let (values, min_len) = (index_array(x)?, length("bincount", minlength)?);
    let weights: Option<&Array> = weights.as_deref();
    create_up_to(x.py(), values.size().max(min_len), || values.bincount(weights, min_len))
}

/// The number of the bin that each value falls into, given `bins`: edges that rise or fall. A bin
/// includes its lesser edge, or with `right` its greater one.
#[pyfunction]
#[pyo3(signature = (x, bins, right=false))]
fn digitize(x: Input, bins: Input, #[pyo3(from_py_with = truth)] right: bool) -> Result<Computed> {
    let edges = &*bins;
    x.compute(|x| x.digitize(edges, right)).map(Computed)
}

/// The count in each bin, and the bins' edges. `bins` is a vector of edges, or a number of equal bins
/// that cover `range` or all the values, or the name of a rule that chooses that number.
#[pyfunction]
#[pyo3(signature = (a, bins=None, range=None, density=false, weights=None))]
#[pyo3(text_signature = "(a, bins=10, range=None, density=None, weights=None)")]
fn histogram<'py>(
    a: Input<'_, 'py>,
    bins: Option<&Bound<PyAny>>,
    range: Range,
    #[pyo3(from_py_with = truth)] density: bool,
    weights: Option<Input>,
) -> Result<Bound<'py, PyTuple>> {
    let bins = bins_of("histogram", bins, range)?.density(density);
    let bins = weights.as_deref().into_iter().fold(bins, Bins::weights);
    let histogram = a.run(|a| a.histogram(bins))?;
    fresh_tuple(a.py(), [histogram.counts, histogram.edges])
}

/// The edges that `histogram` would use.
#[pyfunction]
#[pyo3(signature = (a, bins=None, range=None, weights=None))]
#[pyo3(text_signature = "(a, bins=10, range=None, weights=None)")]
fn histogram_bin_edges(
    a: Input,
    bins: Option<&Bound<PyAny>>,
    range: Range,
    weights: Option<Input>,
) -> Result<PyArray> {
    let bins = bins_of("histogram_bin_edges", bins, range)?;
    let bins = weights.as_deref().into_iter().fold(bins, Bins::weights);
    a.compute(|a| a.histogram_bin_edges(bins))
}

/// The bins along each of `rank` axes. `bins` has an entry for each, unless it `is_shared`.
fn bins_of_each(
    operation: &'static str,
    rank: usize,
    (bins, is_shared): (Option<&Object>, bool),
    ranges: Option<Vec<Range>>,
) -> Result<Vec<Bins>> {
    let ranges = ranges.unwrap_or_else(|| vec![None; rank]);
    if ranges.len() != rank {
        bail!(Value, operation, "there are {} ranges for {rank} axes", ranges.len(); "give one for each");
    }
    let Some(each) = bins.filter(|_| !is_shared) else {
        return ranges.into_iter().map(|range| bins_of(operation, bins, range)).collect();
    };
    if each.len()? != rank {
        bail!(Value, operation, "there are bins for {} of {rank} axes", each.len()?; "give them for each");
    }
    let pairs = each.try_iter()?.zip(ranges);
    pairs.map(|(bins, range)| bins_of(operation, Some(&bins?), range)).collect()
}

/// The number of entries in a `bins` argument, unless it is a single number or name.
fn entry_count(bins: Option<&Object>) -> Option<usize> {
    bins.filter(|bins| !bins.is_instance_of::<PyString>())?.len().ok()
}

/// The counts of the points `(x, y)` in a grid of bins, and the edges along `x` and along `y`. `bins`
/// is a number or edges for both axes, or a pair of those.
#[pyfunction]
#[pyo3(signature = (x, y, bins=None, range=None, density=false, weights=None))]
#[pyo3(text_signature = "(x, y, bins=10, range=None, density=None, weights=None)")]
fn histogram2d<'py>(
    x: Input<'_, 'py>,
    y: Input,
    bins: Option<&Bound<PyAny>>,
    range: Option<Vec<Range>>,
    #[pyo3(from_py_with = truth)] density: bool,
    weights: Option<Input>,
) -> Result<Bound<'py, PyTuple>> {
    const NAME: &str = "histogram2d";
    let bins = bins_of_each(NAME, 2, (bins, entry_count(bins) != Some(2)), range)?;
    let (dtype, y, weights) = (x.dtype().promote(y.dtype()), &*y, weights.as_deref());
    let JointHistogram { counts, edges, .. } = x.run(|x| {
        let coordinates = [x.astype(dtype)?, y.astype(dtype)?];
        Array::histogramdd(&coordinates, &bins, weights, density).map_err(|e| e.during(NAME))
    })?;
    fresh_tuple(x.py(), [counts].into_iter().chain(edges))
}

/// The counts of points in a grid of bins, and a list of the edges along each axis. `sample` is an
/// array with a row for each point, or a list with a vector for each coordinate.
#[pyfunction]
#[pyo3(signature = (sample, bins=None, range=None, density=false, weights=None))]
#[pyo3(text_signature = "(sample, bins=10, range=None, density=None, weights=None)")]
fn histogramdd(
    sample: &Bound<PyAny>,
    bins: Option<&Bound<PyAny>>,
    range: Option<Vec<Range>>,
    #[pyo3(from_py_with = truth)] density: bool,
    weights: Option<Input>,
) -> Result<(PyArray, Vec<Computed>)> {
    const NAME: &str = "histogramdd";
    let (py, points) = (sample.py(), Input::of(sample)?);
    let coordinates = match points.ndim() {
        2 if !is_list_or_tuple(sample) => points.unstack(1)?,
        ..=2 => points.with_rank(2)?.unstack(0)?,
        _ => {
            bail!(Shape, NAME, "the sample has shape {}", Tuple(points.shape()); "give a row for each point")
        }
    };
    let bins = bins_of_each(NAME, coordinates.len(), (bins, entry_count(bins).is_none()), range)?;
    let weights = weights.as_deref();
    let JointHistogram { counts, edges, .. } =
        work(py, points.size(), || Array::histogramdd(&coordinates, &bins, weights, density))?;
    Ok((PyArray::new(counts), edges.into_iter().map(Computed::of).collect::<polyad::Result<_>>()?))
}
