//! Cutting an array into views.

use polyad::Array;
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyTuple};

use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::Input;

exports!(unstack split array_split hsplit vsplit dsplit tear);

fn views(x: &Input, pieces: Vec<Array>) -> Vec<PyArray> {
    pieces.into_iter().map(|piece| x.view(piece)).collect()
}

/// A view of the sub-array at each position along `axis`.
#[pyfunction]
#[pyo3(signature = (x, /, axis=0))]
fn unstack<'py>(x: Input<'_, 'py>, axis: isize) -> Result<Bound<'py, PyTuple>> {
    // NumPy gives scalars for a vector, which later writes to it leave alone.
    if x.ndim() == 1 {
        return crate::input::fresh_tuple(x.py(), x.unstack(axis)?);
    }
    Ok(PyTuple::new(x.py(), views(&x, x.unstack(axis)?))?)
}

/// Positions, or a count of sections. NumPy lets the count be a float, as `len(x) / 2` is.
fn places(given: &Bound<PyAny>) -> PyResult<Integers> {
    if given.is_instance_of::<PyFloat>() {
        given.call_method0("__int__")?.extract()
    } else {
        given.extract()
    }
}

fn cut(
    x: Input,
    places: Integers,
    axis: isize,
    into_sections: fn(&Array, usize, isize) -> polyad::Result<Vec<Array>>,
) -> Result<Vec<PyArray>> {
    let pieces = match places.is_single {
        true => into_sections(&x, length("split", places.values[0])?, axis),
        false => x.split_at(&places.values, axis),
    };
    Ok(views(&x, pieces?))
}

/// Views of that many equal sections along `axis`, or of the pieces between those positions.
#[pyfunction]
#[pyo3(signature = (ary, indices_or_sections, axis=0))]
fn split(
    ary: Input,
    #[pyo3(from_py_with = places)] indices_or_sections: Integers,
    axis: isize,
) -> Result<Vec<PyArray>> {
    cut(ary, indices_or_sections, axis, Array::split)
}

/// As `split`, but the first few sections may be one longer than the rest.
#[pyfunction]
#[pyo3(signature = (ary, indices_or_sections, axis=0))]
fn array_split(
    ary: Input,
    #[pyo3(from_py_with = places)] indices_or_sections: Integers,
    axis: isize,
) -> Result<Vec<PyArray>> {
    cut(ary, indices_or_sections, axis, Array::array_split)
}

/// `split` along the second axis, or along a vector.
#[pyfunction]
fn hsplit(
    ary: Input,
    #[pyo3(from_py_with = places)] indices_or_sections: Integers,
) -> Result<Vec<PyArray>> {
    let axis = isize::from(ary.ndim() > 1);
    split(ary, indices_or_sections, axis)
}

/// `split` along the first of at least two axes.
#[pyfunction]
fn vsplit(
    ary: Input,
    #[pyo3(from_py_with = places)] indices_or_sections: Integers,
) -> Result<Vec<PyArray>> {
    if ary.ndim() < 2 {
        bail!(Shape, "vsplit", "shape {} has no rows", Tuple(ary.shape()); "use `split`");
    }
    split(ary, indices_or_sections, 0)
}

/// `split` along the third axis.
#[pyfunction]
fn dsplit(
    ary: Input,
    #[pyo3(from_py_with = places)] indices_or_sections: Integers,
) -> Result<Vec<PyArray>> {
    split(ary, indices_or_sections, 2)
}

/// Views of the sub-arrays that span `axes`, in C order of the other axes.
#[pyfunction]
#[pyo3(signature = (x, /, axes))]
fn tear(x: Input, axes: Integers) -> Result<Vec<PyArray>> {
    Ok(views(&x, x.tear(&axes.values[..])?))
}
