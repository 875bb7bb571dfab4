//! Views with strides of the user's choice, and whether two arrays overlap.

use polyad::Array;
use polyad_array::raw;
use polyad_core::bail;
use pyo3::prelude::*;

use crate::arguments::truth;
use crate::arguments::{Integers, axes};
use crate::class::{PyArray, strided};
use crate::error::Result;
use crate::exchange::byte_strides;
use crate::input::{Input, read_only};
use crate::submodule;

pyo3::import_exception!(numpy.exceptions, TooHardError);

/// How many candidates the search for an overlap tries if the user sets no limit: some seconds' worth.
const MOST_WORK: usize = 1 << 25;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => as_strided sliding_window_view may_share_memory shares_memory);
    let tricks = submodule(&submodule(module, "lib")?, "lib.stride_tricks")?;
    export!(&tricks => as_strided sliding_window_view);
    Ok(())
}

/// A view with any shape and strides, which by default are those of `x`, starting `offset` from its
/// first element. Strides and offset are in bytes. Every element must lie inside the memory that `x`
/// views, and a view whose elements overlap is read-only.
#[pyfunction]
#[pyo3(signature = (x, shape=None, strides=None, subok=false, writeable=true, *, offset=0))]
#[pyo3(text_signature = "(x, shape=None, strides=None, subok=False, writeable=True, *, offset=0)")]
fn as_strided(
    x: Input,
    shape: Option<Integers>,
    strides: Option<Integers>,
    #[allow(unused_variables, reason = "there are no subclasses to keep")] subok: bool,
    #[pyo3(from_py_with = truth)] writeable: bool,
    offset: isize,
) -> Result<PyArray> {
    const NAME: &str = "as_strided";
    let shape = shape.map_or(Ok(x.shape().into()), |shape| shape.lengths(NAME))?;
    let strides = match strides {
        Some(strides) => strides.values,
        None if x.is_contiguous(polyad::Order::C) => {
            let packed = polyad::Layout::contiguous(&shape, polyad::Order::C)?;
            packed
                .strides()
                .iter()
                .map(|stride| stride.saturating_mul(x.itemsize() as isize))
                .collect()
        }
        None => byte_strides(&x).collect(),
    };
    let view = strided(NAME, &x, (&shape, &strides, offset))?;
    Ok(x.view(if writeable { view } else { read_only(&view) }))
}

/// A view of every window of `window_shape` along `axis`, by default along each axis. Those axes
/// count the windows, and a new last axis for each runs within one. It can be `writeable` only if no
/// windows overlap.
#[pyfunction]
#[pyo3(signature = (x, window_shape, axis=None, *, subok=false, writeable=false))]
fn sliding_window_view(
    x: Input,
    window_shape: Integers,
    axis: Option<Integers>,
    #[pyo3(from_py_with = truth)] subok: bool,
    #[pyo3(from_py_with = truth)] writeable: bool,
) -> Result<PyArray> {
    const NAME: &str = "sliding_window_view";
    let _ = subok; // There are no subclasses to keep.
    let windows = x.sliding_window_view(&window_shape.lengths(NAME)?, axes(axis))?;
    if writeable && !raw::dense(NAME, &windows)?.takes_writes() {
        bail!(
            Value, NAME, "the windows overlap or the array is read-only, so they cannot be `writeable`";
            "write to the array itself"
        );
    }
    Ok(x.view(if writeable { windows } else { read_only(&windows) }))
}

fn overlap(a: &Input, b: &Array, max_work: isize) -> Option<bool> {
    let (py, a) = (a.py(), &**a);
    py.detach(|| a.shares_memory(b, max_work.try_into().unwrap_or(MOST_WORK)))
}

/// Whether the stretches of memory that the two arrays span overlap. With `max_work`, that many
/// candidates are tried in order to rule out a common element.
#[pyfunction]
#[pyo3(signature = (a, b, /, max_work=0))]
fn may_share_memory(a: Input, b: Input, max_work: Option<isize>) -> bool {
    a.may_share_memory(&b)
        && max_work.is_none_or(|work| work == 0 || overlap(&a, &b, work) != Some(false))
}

/// Whether the two arrays have an element's memory in common. It is a `TooHardError` if trying
/// `max_work` candidates does not tell.
#[pyfunction]
#[pyo3(signature = (a, b, /, max_work=-1), text_signature = "(a, b, /, max_work=-1)")]
fn shares_memory(a: Input, b: Input, max_work: Option<isize>) -> PyResult<bool> {
    let message =
        "shares_memory: the search was cut short; raise `max_work`, or use `may_share_memory`";
    overlap(&a, &b, max_work.unwrap_or(-1)).ok_or_else(|| TooHardError::new_err(message))
}
