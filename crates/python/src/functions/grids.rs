//! Grids of coordinates, and the indices of parts of arrays.

use polyad::{Array, Device, GridIndexing, Spec};
use polyad_array::raw::Placement;
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::Object;
use crate::arguments::truth;
use crate::arguments::{Integers, length, saturated, spec};
use crate::class::{PyArray, index_array};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, create, fresh_tuple};

exports! {
    meshgrid ix_ indices diag_indices diag_indices_from tril_indices triu_indices tril_indices_from
    triu_indices_from vander
}

/// For each vector of coordinates, its value at every point of the grid that they span. With
/// `sparse`, each result has length one on the axes of the others. Without `copy`, they are views.
#[pyfunction]
#[pyo3(signature = (*xi, copy=true, sparse=false, indexing="xy"))]
fn meshgrid<'py>(
    xi: &Bound<'py, PyTuple>,
    #[pyo3(from_py_with = truth)] copy: bool,
    #[pyo3(from_py_with = truth)] sparse: bool,
    indexing: &str,
) -> Result<Bound<'py, PyTuple>> {
    let indexing = match indexing {
        "xy" => GridIndexing::Cartesian,
        "ij" => GridIndexing::Matrix,
        _ => bail!(Value, "meshgrid", "there is no indexing {indexing:?}"; "use \"xy\" or \"ij\""),
    };
    let inputs: Vec<Input> = xi.iter_borrowed().map(|x| x.extract()).collect::<Result<_>>()?;
    let vectors = Vec::from_iter(inputs.iter().map(|x| &**x));
    let grids = match sparse {
        true => Array::sparse_meshgrid(&vectors, indexing)?,
        false => Array::meshgrid(&vectors, indexing)?,
    };
    if copy {
        return fresh_tuple(xi.py(), grids);
    }
    Ok(PyTuple::new(xi.py(), inputs.iter().zip(grids).map(|(x, grid)| x.view(grid)))?)
}

/// Index arrays that pick every combination of the positions in the vectors, one for each axis. A
/// mask stands for the positions at which it is true.
#[pyfunction]
#[pyo3(signature = (*args))]
fn ix_<'py>(args: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyTuple>> {
    let vectors: Vec<_> = args.iter().map(|vector| index_array(&vector)).collect::<Result<_>>()?;
    let view = |(object, grid): (Object, Array)| match object.cast::<PyArray>() {
        Ok(ours) => Ok(Input::of(ours)?.view(grid)),
        Err(_) => Ok(PyArray::new(grid)),
    };
    let mesh: Vec<_> =
        args.iter().zip(Array::open_mesh(&vectors)?).map(view).collect::<Result<_>>()?;
    Ok(PyTuple::new(args.py(), mesh)?)
}

/// The index of every element of a shape: sub-array `i` holds the positions along axis `i`. With
/// `sparse`, a tuple of arrays that have length one on the other axes.
#[pyfunction]
#[pyo3(signature = (dimensions, dtype=None, sparse=false))]
fn indices<'py>(
    py: Python<'py>,
    dimensions: Integers,
    dtype: Option<PyDType>,
    #[pyo3(from_py_with = truth)] sparse: bool,
) -> Result<Object<'py>> {
    let (shape, spec) = (dimensions.lengths("indices")?, spec(Spec::new(), dtype, None, None));
    match sparse {
        true => Ok(fresh_tuple(py, Array::sparse_indices(&shape, spec)?)?.into_any()),
        false => create(py, || Array::indices(&shape, spec))?.into_object(py),
    }
}

/// The index arrays of the main diagonal of an array that has `ndim` axes of length `n`.
#[pyfunction]
#[pyo3(signature = (n, ndim=2))]
fn diag_indices(py: Python<'_>, n: isize, ndim: isize) -> Result<Bound<'_, PyTuple>> {
    let (len, rank) = (length("diag_indices", n)?, length("diag_indices", ndim)?);
    fresh_tuple(py, Array::diag_indices(len, rank, Placement::current())?)
}

/// `diag_indices` for an array whose axes all have one length.
#[pyfunction]
fn diag_indices_from<'py>(arr: Input<'_, 'py>) -> Result<Bound<'py, PyTuple>> {
    if arr.ndim() < 2 || arr.shape().iter().any(|&len| len != arr.shape()[0]) {
        bail!(
            Shape, "diag_indices_from", "shape {} has no main diagonal", Tuple(arr.shape());
            "give it two or more axes of one length"
        );
    }
    fresh_tuple(arr.py(), Array::diag_indices(arr.shape()[0], arr.ndim(), arr.device())?)
}

type TriangleIndices = fn([usize; 2], isize, Device) -> polyad::Result<Vec<Array>>;

fn triangle<'py>(
    py: Python<'py>,
    find: TriangleIndices,
    (shape, k, device): ([usize; 2], isize, Device),
) -> Result<Bound<'py, PyTuple>> {
    Ok(PyTuple::new(py, py.detach(|| find(shape, k, device))?.into_iter().map(PyArray::new))?)
}

macro_rules! triangles {
    ($($name:ident $from:ident $side:literal;)*) => {$(
        #[doc = concat!("The rows and the columns on and ", $side, " diagonal `k` of an `n` by `m` matrix.")]
        #[pyfunction]
        #[pyo3(signature = (n, k=0, m=None))]
        fn $name(
            py: Python<'_>,
            n: isize,
            #[pyo3(from_py_with = saturated)] k: isize,
            m: Option<isize>,
        ) -> Result<Bound<'_, PyTuple>> {
            let shape = super::creation::sides(stringify!($name), n, m)?;
            triangle(py, Array::$name, (shape, k, Placement::current()))
        }

        #[doc = concat!("`", stringify!($name), "` for the shape of a matrix.")]
        #[pyfunction]
        #[pyo3(signature = (arr, k=0))]
        fn $from<'py>(
            arr: Input<'_, 'py>,
            #[pyo3(from_py_with = saturated)] k: isize,
        ) -> Result<Bound<'py, PyTuple>> {
            let &[rows, columns] = arr.shape() else {
                bail!(Shape, stringify!($from), "shape {} is not a matrix", Tuple(arr.shape()));
            };
            triangle(arr.py(), Array::$name, ([rows, columns], k, arr.device()))
        }
    )*};
}

triangles! {
    tril_indices tril_indices_from "below";
    triu_indices triu_indices_from "above";
}

/// The Vandermonde matrix: `N` powers of each element of a vector, down to the power zero or, if
/// `increasing`, up from it. By default it is square.
#[pyfunction]
#[pyo3(signature = (x, N=None, increasing=false))]
#[allow(non_snake_case, reason = "it is NumPy's name")]
fn vander(
    x: Input,
    N: Option<isize>,
    #[pyo3(from_py_with = truth)] increasing: bool,
) -> Result<PyArray> {
    let (py, x) = (x.py(), &*x);
    let columns = N.map_or(Ok(x.size()), |count| length("vander", count))?;
    create(py, || x.vander(columns, increasing))
}
