//! Functions of several arrays at once.

use polyad::sparse::SparseArray;
use polyad::{Array, Block, DType, MAX_RANK, Order};
use polyad_core::bail;
use polyad_core::memory::try_push;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::arguments::{Casting, PyOrder};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Arrays, Input, create};
use crate::output::{Out, deliver, store_all};
use crate::{Object, sparse};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => concat stack hstack vstack dstack column_stack block append);
    export!(module => flatten_all unflatten_into add_n average_n);
    module.add("row_stack", module.getattr("vstack")?)?;
    module.add("concatenate", module.getattr("concat")?)
}

/// The dtype in which to join, and the rule for converting to it.
#[derive(Clone, Copy)]
struct Conversion(Option<DType>, Casting);

impl Conversion {
    fn new(
        operation: &'static str,
        dtype: Option<PyDType>,
        casting: Casting,
        out: Option<&Out>,
    ) -> Result<Self> {
        if dtype.is_some() && out.is_some() {
            bail!(DType, operation, "`out` and `dtype` are both given"; "give one of them");
        }
        Ok(Self(given(dtype).or(out.map(|out| out.array.dtype())), casting))
    }

    /// Whether the arrays only promote, as they do by default.
    fn is_default(self) -> bool {
        matches!(self, Self(None, Casting::SameKind))
    }

    fn apply(self, operation: &'static str, arrays: &Object) -> Result<Arrays> {
        let mut arrays: Arrays = arrays.extract()?;
        if !self.is_default()
            && let Some(dtype) = self.0.or(DType::promote_all(arrays.0.iter().map(Array::dtype)))
        {
            for array in &mut arrays.0 {
                self.1.check(operation, array.dtype(), dtype)?;
                *array = array.astype(dtype).map_err(|error| error.during(operation))?;
            }
        }
        Ok(arrays)
    }
}

/// The arrays end to end along `axis`; with `axis=None`, flattened first. `casting` limits how they
/// may be converted to `dtype`, or to that of `out`.
#[pyfunction]
#[pyo3(signature = (arrays, /, axis=0, out=None, *, dtype=None, casting=Casting::SameKind))]
#[pyo3(text_signature = "(arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind')")]
fn concat<'py>(
    arrays: &Object<'py>,
    axis: Option<isize>,
    out: Option<Out<'py>>,
    dtype: Option<PyDType>,
    casting: Casting,
) -> Result<Object<'py>> {
    let (py, conversion) = (arrays.py(), Conversion::new("concat", dtype, casting, out.as_ref())?);
    if let Some(axis) = axis.filter(|_| conversion.is_default())
        && let Some(joined) = sparse::joined(arrays, |arrays| SparseArray::concat(arrays, axis))?
    {
        return Ok(joined);
    }
    let joined = conversion.apply("concat", arrays)?.compute(py, |arrays| match axis {
        Some(axis) => Array::concat(arrays, axis),
        None => Array::flatten_all(arrays, Order::C).map_err(|error| error.during("concat")),
    });
    deliver(py, "concat", joined?, out)
}

/// Arrays of one shape side by side along a new axis.
#[pyfunction]
#[pyo3(signature = (arrays, axis=0, out=None, *, dtype=None, casting=Casting::SameKind))]
#[pyo3(text_signature = "(arrays, axis=0, out=None, *, dtype=None, casting='same_kind')")]
fn stack<'py>(
    arrays: &Object<'py>,
    axis: isize,
    out: Option<Out<'py>>,
    dtype: Option<PyDType>,
    casting: Casting,
) -> Result<Object<'py>> {
    let (py, conversion) = (arrays.py(), Conversion::new("stack", dtype, casting, out.as_ref())?);
    let stacked =
        conversion.apply("stack", arrays)?.compute(py, |arrays| Array::stack(arrays, axis));
    deliver(py, "stack", stacked?, out)
}

/// The arrays side by side: along the second axis, or end to end if they are vectors.
#[pyfunction]
#[pyo3(signature = (tup, *, dtype=None, casting=Casting::SameKind))]
#[pyo3(text_signature = "(tup, *, dtype=None, casting='same_kind')")]
fn hstack<'py>(tup: &Object<'py>, dtype: Option<PyDType>, casting: Casting) -> Result<Object<'py>> {
    join("hstack", tup, Conversion(given(dtype), casting), Array::hstack, SparseArray::hstack)
}

/// The arrays one above the other, a vector being one row.
#[pyfunction]
#[pyo3(signature = (tup, *, dtype=None, casting=Casting::SameKind))]
#[pyo3(text_signature = "(tup, *, dtype=None, casting='same_kind')")]
fn vstack<'py>(tup: &Object<'py>, dtype: Option<PyDType>, casting: Casting) -> Result<Object<'py>> {
    join("vstack", tup, Conversion(given(dtype), casting), Array::vstack, SparseArray::vstack)
}

fn join<'py>(
    operation: &'static str,
    arrays: &Object<'py>,
    conversion: Conversion,
    dense: fn(&[Array]) -> polyad::Result<Array>,
    sparse: fn(&[SparseArray]) -> polyad::Result<SparseArray>,
) -> Result<Object<'py>> {
    if conversion.is_default()
        && let Some(joined) = sparse::joined(arrays, sparse)?
    {
        return Ok(joined);
    }
    conversion.apply(operation, arrays)?.compute(arrays.py(), dense)?.into_object(arrays.py())
}

/// The arrays one behind the other along the third axis, each as `atleast_3d` views it.
#[pyfunction]
fn dstack(py: Python, tup: Arrays) -> Result<PyArray> {
    tup.compute(py, Array::dstack)
}

/// The arrays side by side, a vector being one column.
#[pyfunction]
fn column_stack(py: Python, tup: Arrays) -> Result<PyArray> {
    tup.compute(py, Array::column_stack)
}

/// Nested lists of arrays as one array. The innermost lists are joined along the last axis, the lists
/// of those along the axis before, and so on.
#[pyfunction]
fn block(arrays: &Object) -> Result<PyArray> {
    let blocks = read_block(arrays, 0)?;
    create(arrays.py(), || Array::block(blocks))
}

fn read_block(object: &Object, depth: usize) -> Result<Block> {
    if object.is_instance_of::<PyTuple>() {
        bail!(DType, "block", "a tuple could be an array or a list of blocks"; "use a list, or `asarray`");
    }
    let Ok(list) = object.cast::<PyList>() else { return Ok(Input::of(object)?.clone().into()) };
    if depth == MAX_RANK {
        bail!(Shape, "block", "the nesting is deeper than the limit of {MAX_RANK} axes");
    }
    let mut blocks = Vec::new();
    for item in list {
        try_push("block", &mut blocks, read_block(&item, depth + 1)?)?;
    }
    Ok(Block::List(blocks))
}

/// `arr` with `values` after it along `axis`; by default, both flattened first.
#[pyfunction]
#[pyo3(signature = (arr, values, axis=None))]
fn append(arr: Input, values: Input, axis: Option<isize>) -> Result<PyArray> {
    let values = &*values;
    arr.compute(|arr| match axis {
        Some(axis) => arr.append(values, axis),
        None => Array::flatten_all(&[arr, values], Order::C),
    })
}

/// One vector of the elements of all the arrays, each read in `order`.
#[pyfunction]
#[pyo3(signature = (arrays, /, order=None))]
fn flatten_all(py: Python, arrays: Arrays, order: Option<PyOrder>) -> Result<PyArray> {
    let order = PyOrder::fixed(order, "flatten_all")?;
    arrays.compute(py, |arrays| Array::flatten_all(arrays, order))
}

/// Fills `arrays`, each in `order`, from consecutive pieces of `vector`: the reverse of `flatten_all`.
#[pyfunction]
#[pyo3(signature = (vector, arrays, /, order=None))]
fn unflatten_into(vector: Input, arrays: Vec<Out>, order: Option<PyOrder>) -> Result<()> {
    const NAME: &str = "unflatten_into";
    let is_in_the_way = arrays.iter().any(|out| out.array.may_share_memory(&vector));
    let vector = if is_in_the_way { vector.copy()? } else { vector.clone() };
    let shapes: Vec<_> = arrays.iter().map(|out| out.array.shape()).collect();
    let pieces = vector.unflatten(&shapes, PyOrder::fixed(order, NAME)?);
    store_all(NAME, &pieces.map_err(|error| error.during(NAME))?, arrays)
}

/// The element-wise sum of arrays of one shape.
#[pyfunction]
#[pyo3(signature = (arrays, /, out=None))]
fn add_n<'py>(py: Python<'py>, arrays: Arrays, out: Option<Out<'py>>) -> Result<Object<'py>> {
    deliver(py, "add_n", arrays.compute(py, Array::add_n)?, out)
}

/// The element-wise mean of arrays of one shape. With `propagate`, it is also written into each.
#[pyfunction]
#[pyo3(signature = (arrays, /, propagate=false, *, out=None))]
fn average_n<'py>(
    arrays: &Object<'py>,
    propagate: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    deliver(arrays.py(), "average_n", mean_of(arrays, propagate)?, out)
}

fn mean_of(arrays: &Object, propagate: bool) -> Result<PyArray> {
    if !propagate {
        return arrays.extract::<Arrays>()?.compute(arrays.py(), Array::average_n);
    }
    let targets: Vec<Out> =
        arrays.try_iter()?.map(|item| item?.extract()).collect::<Result<_>>()?;
    let inputs = Arrays(targets.iter().map(|out| out.array.clone()).collect());
    let mean = inputs.compute(arrays.py(), Array::average_n)?;
    store_all("average_n", &vec![mean.array()?.clone(); targets.len()], targets)?;
    Ok(mean)
}
