//! Cutting an array into views.

use polyad::Array;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::Input;

exports!(unstack split array_split tear);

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
#[pyo3(signature = (x, /, indices_or_sections, axis=0))]
fn split(x: Input, indices_or_sections: Integers, axis: isize) -> Result<Vec<PyArray>> {
    cut(x, indices_or_sections, axis, Array::split)
}

/// As `split`, but the first few sections may be one longer than the rest.
#[pyfunction]
#[pyo3(signature = (x, /, indices_or_sections, axis=0))]
fn array_split(x: Input, indices_or_sections: Integers, axis: isize) -> Result<Vec<PyArray>> {
    cut(x, indices_or_sections, axis, Array::array_split)
}

/// Views of the sub-arrays that span `axes`, in C order of the other axes.
#[pyfunction]
#[pyo3(signature = (x, /, axes))]
fn tear(x: Input, axes: Integers) -> Result<Vec<PyArray>> {
    Ok(views(&x, x.tear(&axes.values[..])?))
}
