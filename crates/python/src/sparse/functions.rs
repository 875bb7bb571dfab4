//! The module's functions.

use polyad::sparse::{Format, SparseArray, Triangular};
use polyad::{Array, DType};
use polyad_core::bail;
use polyad_core::memory::check_room;
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::build::{sparse_as, sparse_of};
use super::{PySparse, own_memory, wrap};
use crate::Object;
use crate::arguments::{Integers, length, saturated};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::{Raised, Result, type_name};
use crate::input::{Arrays, Input, create};
use crate::random::with_generator;

exports! {
    issparse eye_array diags_array random_array hstack vstack block_array block_diag kron kronsum
    tril triu sampled_matmul solve_triangular
}

/// An argument that must be sparse: polyad's or SciPy's.
pub(super) struct Sparse(pub(super) SparseArray);

impl FromPyObject<'_, '_> for Sparse {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let Some(sparse) = sparse_of(&object)? else {
            bail!(DType, "sparse", "a {} is not a sparse array", type_name(&object); "convert it with `csr_array`");
        };
        Ok(Self(sparse))
    }
}

/// The array from `job` in `format`, or else in its own, and in memory of its own.
pub(super) fn made<'py>(
    py: Python<'py>,
    format: Option<&str>,
    job: impl FnOnce() -> polyad::Result<SparseArray> + Send,
) -> Result<Object<'py>> {
    let format: Option<Format> = format.map(str::parse).transpose()?;
    let finish =
        |array: SparseArray| format.map_or(Ok(array.clone()), |format| array.to_format(format));
    wrap(py, py.detach(|| own_memory(finish(job()?)?))?)
}

/// Whether `x` is one of polyad's sparse arrays.
#[pyfunction]
#[pyo3(signature = (x, /))]
pub(crate) fn issparse(x: &Object) -> bool {
    x.is_instance_of::<PySparse>()
}

/// An `m` by `n` matrix with ones on the diagonal `k` places above the main one; by default CSR.
#[pyfunction]
#[pyo3(signature = (m, n=None, *, k=0, dtype=None, format=None))]
fn eye_array<'py>(
    py: Python<'py>,
    m: isize,
    n: Option<isize>,
    #[pyo3(from_py_with = saturated)] k: isize,
    dtype: Option<PyDType>,
    format: Option<&str>,
) -> Result<Object<'py>> {
    let (rows, columns) = (length("eye_array", m)?, length("eye_array", n.unwrap_or(m))?);
    made(py, format, || SparseArray::eye(rows, columns, k, given(dtype).unwrap_or(DType::F64)))
}

/// A matrix with each of `diagonals` at its offset above the main one; by default CSR. A diagonal is a
/// vector of its whole length or one value. With one offset, `diagonals` is that one diagonal. Without
/// `shape`, the matrix is the square one that the first diagonal fits.
#[pyfunction]
#[pyo3(signature = (diagonals, /, *, offsets=None, shape=None, format=None, dtype=None))]
#[pyo3(text_signature = "(diagonals, /, *, offsets=0, shape=None, format=None, dtype=None)")]
fn diags_array<'py>(
    diagonals: &Object<'py>,
    offsets: Option<Integers>,
    shape: Option<Integers>,
    format: Option<&str>,
    dtype: Option<PyDType>,
) -> Result<Object<'py>> {
    let (py, is_single) =
        (diagonals.py(), offsets.as_ref().is_none_or(|offsets| offsets.is_single));
    let offsets = offsets.map_or(vec![0], |offsets| offsets.values.to_vec());
    let diagonals = if is_single {
        vec![Input::of(diagonals)?.clone()]
    } else {
        diagonals.extract::<Arrays>()?.0
    };
    let side = diagonals
        .first()
        .zip(offsets.first())
        .map_or(0, |(values, k)| values.size().saturating_add(k.unsigned_abs()));
    let shape = shape.map_or(Ok([side; 2][..].into()), |shape| shape.lengths("diags_array"))?;
    made(py, format, || {
        let convert = |values: &Array| values.astype(given(dtype).unwrap_or(values.dtype()));
        let diagonals = diagonals.iter().map(convert).collect::<polyad::Result<Vec<_>>>()?;
        let matrix = SparseArray::diags(&diagonals, &offsets, &shape)?;
        // With no diagonals, nothing else tells the dtype.
        matrix.astype(given(dtype).unwrap_or(matrix.dtype()))
    })
}

/// An array in which a share `density` of the elements is stored: floats uniform in `[0, 1)`, integers
/// over their whole range. `rng` is a seed or a `polyad.random.Generator`.
#[pyfunction]
#[pyo3(signature = (shape, *, density=0.01, format="coo", dtype=None, rng=None))]
fn random_array<'py>(
    py: Python<'py>,
    shape: Integers,
    density: f64,
    format: &str,
    dtype: Option<PyDType>,
    rng: Option<&Object<'py>>,
) -> Result<Object<'py>> {
    let (shape, dtype) = (shape.lengths("random_array")?, given(dtype).unwrap_or(DType::F64));
    let array = with_generator(py, rng, |rng| SparseArray::random(&shape, density, dtype, rng))?;
    made(py, Some(format), || Ok(array))
}

/// The blocks of a join, each in `dtype`. A dense one takes the format of the first sparse one.
fn blocks(
    operation: &'static str,
    sequence: &Object,
    dtype: Option<DType>,
) -> Result<Vec<SparseArray>> {
    let objects = sequence
        .py()
        .get_type::<PyTuple>()
        .call1((sequence,))?
        .cast_into::<PyTuple>()
        .map_err(PyErr::from)?;
    check_room(operation, objects.len(), super::BYTES_PER_BLOCK)?;
    let sparse =
        objects.iter().map(|object| sparse_as(&object, dtype)).collect::<Result<Vec<_>>>()?;
    let first = sparse.iter().flatten().next().map(|first| (first.format(), first.ndim()));
    let convert = |object: &Object| -> Result<_> {
        let dense = Input::of(object)?;
        let format =
            first.filter(|&(_, rank)| rank == dense.ndim()).map_or(Format::Coo, |first| first.0);
        Ok(SparseArray::from_dense(&dense, format)?)
    };
    let block = |(object, sparse): (Object, Option<SparseArray>)| {
        let block = sparse.map_or_else(|| convert(&object), Ok)?;
        Ok(block.astype(dtype.unwrap_or(block.dtype()))?)
    };
    objects.iter().zip(sparse).map(block).collect()
}

macro_rules! stacks {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        /// The format is by default the one that they share, or else COO.
        #[pyfunction]
        #[pyo3(signature = (blocks, format=None, dtype=None))]
        fn $name<'py>(blocks: &Object<'py>, format: Option<&str>, dtype: Option<PyDType>) -> Result<Object<'py>> {
            let arrays = self::blocks(stringify!($name), blocks, given(dtype))?;
            made(blocks.py(), format, || SparseArray::$name(&arrays))
        }
    )*};
}

stacks! {
    hstack "The arrays side by side.";
    vstack "The arrays one above the other.";
}

/// A sparse array as it is, or a dense one as a COO array of at least two axes.
fn matrix(object: &Object, dtype: Option<DType>) -> Result<SparseArray> {
    let own = match sparse_as(object, dtype)? {
        Some(sparse) => sparse,
        None => SparseArray::from_dense(&Input::of(object)?.with_rank(2)?, Format::Coo)?,
    };
    Ok(own.astype(dtype.unwrap_or(own.dtype()))?)
}

/// The matrix of these rows of blocks, where `None` stands for zeros. By default it is COO.
#[pyfunction]
#[pyo3(signature = (blocks, *, format=None, dtype=None))]
fn block_array<'py>(
    blocks: &Object<'py>,
    format: Option<&str>,
    dtype: Option<PyDType>,
) -> Result<Object<'py>> {
    let dtype = given(dtype);
    let block = |block: Object| (!block.is_none()).then(|| matrix(&block, dtype)).transpose();
    let row = |row: Object| -> Result<Vec<_>> {
        if issparse(&row) {
            bail!(Shape, "block_array", "a row of blocks is a sparse array"; "give a list of lists");
        }
        row.try_iter()?.map(|item| block(item?)).collect()
    };
    let rows = blocks.try_iter()?.map(|item| row(item?)).collect::<Result<Vec<_>>>()?;
    made(blocks.py(), format, || SparseArray::block(&rows))
}

/// The matrix with these blocks along its diagonal. By default it is COO.
#[pyfunction]
#[pyo3(signature = (mats, format=None, dtype=None))]
fn block_diag<'py>(
    mats: &Object<'py>,
    format: Option<&str>,
    dtype: Option<PyDType>,
) -> Result<Object<'py>> {
    let dtype = given(dtype);
    let blocks =
        mats.try_iter()?.map(|block| matrix(&block?, dtype)).collect::<Result<Vec<_>>>()?;
    made(mats.py(), format, || SparseArray::block_diag(&blocks))
}

macro_rules! kronecker {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (A, B, format=None))]
        #[allow(non_snake_case, reason = "they are SciPy's names")]
        fn $name<'py>(A: &Object<'py>, B: &Object, format: Option<&str>) -> Result<Object<'py>> {
            let (a, b) = (matrix(A, None)?, matrix(B, None)?);
            made(A.py(), format, || a.$name(&b))
        }
    )*};
}

kronecker! {
    kron "The Kronecker product: a copy of `B` for each element of `A`, times that.";
    kronsum "The Kronecker sum of two square matrices: `kron(I, A) + kron(B, I)`.";
}

macro_rules! triangles {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (A, k=0, format=None))]
        #[allow(non_snake_case, reason = "it is SciPy's name")]
        fn $name<'py>(A: &Object<'py>, #[pyo3(from_py_with = saturated)] k: isize, format: Option<&str>) -> Result<Object<'py>> {
            let a = matrix(A, None)?;
            made(A.py(), format, || a.$name(k))
        }
    )*};
}

triangles! {
    tril "The entries on and below the diagonal that is `k` above the main one.";
    triu "The entries on and above the diagonal that is `k` above the main one.";
}

/// The elements of `a @ b` at the entries of the sparse `pattern`, whose own values are not used.
#[pyfunction]
#[pyo3(signature = (pattern, a, b))]
fn sampled_matmul<'py>(pattern: Sparse, a: Input<'_, 'py>, b: Input) -> Result<Object<'py>> {
    let (py, a, b) = (a.py(), &*a, &*b);
    made(py, None, || pattern.0.sampled_matmul(a, b))
}

/// The dense `x` with `a @ x = b`. It reads the `lower` half of `a` or else the upper; by default, the
/// one that holds all the values. With `unit_diagonal`, the diagonal counts as ones.
#[pyfunction]
#[pyo3(signature = (a, b, *, lower=None, unit_diagonal=false))]
fn solve_triangular(
    a: Sparse,
    b: Input,
    lower: Option<bool>,
    unit_diagonal: bool,
) -> Result<PyArray> {
    let half = lower.map(|lower| if lower { Triangular::lower() } else { Triangular::upper() });
    let (py, b) = (b.py(), &*b);
    create(py, || a.0.solve_triangular(b, half.unwrap_or_default().unit_diagonal(unit_diagonal)))
}
