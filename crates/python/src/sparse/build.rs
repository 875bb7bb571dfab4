//! The class of each format, and what its constructor takes.

use polyad::sparse::{Format, SparseArray};
use polyad::{Array, DType};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};

use super::{PySparse, own_memory};
use crate::arguments::Integers;
use crate::class::{index_array, is_array};
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::exchange::import;

macro_rules! classes {
    ($($(#[$doc:meta])* $Class:ident $name:literal;)*) => {
        $(
            $(#[$doc])*
            ///
            /// It also takes a dense array, a sparse one of polyad's or SciPy's, or a shape to make
            /// empty. Without `shape`, it is the least that holds the indices. Values at one place
            /// are summed. Unless `copy`, parts that need no change are shared.
            #[pyclass(name = $name, module = "polyad.sparse", extends = PySparse, frozen)]
            pub(super) struct $Class;

            #[pymethods]
            impl $Class {
                #[new]
                #[pyo3(signature = (source, /, shape=None, dtype=None, copy=false))]
                fn new(
                    source: &Bound<PyAny>,
                    shape: Option<Integers>,
                    dtype: Option<PyDType>,
                    copy: bool,
                ) -> Result<PyClassInitializer<Self>> {
                    let shape = shape.map(|shape| shape.lengths($name)).transpose()?;
                    let request = Request { name: $name, format: Format::$Class, shape: shape.as_deref(), dtype: given(dtype) };
                    let array = request.build(source)?;
                    let array = if copy { own_memory(array)? } else { array };
                    Ok(PyClassInitializer::from(PySparse::from(array)).add_subclass(Self))
                }
            }
        )*

        pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_class::<$Class>()?;)*
            Ok(())
        }
    };
}

classes! {
    /// An array of any rank from `(data, coords)`: the values, and for each axis their indices.
    Coo "coo_array";
    /// A matrix in compressed rows, from `(data, indices, indptr)` or `(data, (rows, columns))`.
    Csr "csr_array";
    /// A matrix in compressed columns, from `(data, indices, indptr)` or `(data, (rows, columns))`.
    Csc "csc_array";
    /// An array from `(data, indices)`: some of its rows, and their positions on the first axis.
    RowSparse "row_sparse_array";
}

struct Request<'a> {
    name: &'static str,
    format: Format,
    shape: Option<&'a [usize]>,
    dtype: Option<DType>,
}

impl Request<'_> {
    fn build(&self, source: &Bound<PyAny>) -> Result<SparseArray> {
        let (py, format) = (source.py(), self.format);
        let array = if let Some(sparse) = sparse_as(source, self.dtype)? {
            sparse.astype(self.dtype.unwrap_or(sparse.dtype()))?
        } else if let Ok(parts) = source.cast::<PyTuple>() {
            self.with_parts(parts)?
        } else {
            let dense = self.values(source)?;
            py.detach(|| SparseArray::from_dense(&dense, format))
                .map_err(|e| e.during(self.name))?
        };
        if let Some(shape) = self.shape.filter(|&shape| shape != array.shape()) {
            bail!(
                Shape, self.name, "the source has shape {}, not {}", Tuple(array.shape()), Tuple(shape);
                "leave `shape` out, or reshape the source"
            );
        }
        Ok(py.detach(|| array.to_format(format)).map_err(|error| error.during(self.name))?)
    }

    fn values(&self, object: &Bound<PyAny>) -> Result<Array> {
        let values = import(object, self.dtype)?.array;
        Ok(values.astype(self.dtype.unwrap_or(values.dtype()))?)
    }

    fn with_parts(&self, parts: &Bound<PyTuple>) -> Result<SparseArray> {
        let (py, list) = (parts.py(), |position| index_array(&parts.get_item(position)?));
        if parts.iter().all(|part| part.is_instance_of::<PyInt>() || part.len().is_err()) {
            let shape = parts.extract::<Integers>()?.lengths(self.name)?;
            let empty = SparseArray::zeros(&shape, self.dtype.unwrap_or(DType::F64), self.format);
            return Ok(empty.map_err(|error| error.during(self.name))?);
        }
        let data = self.values(&parts.get_item(0)?)?;
        let built = match (self.format, parts.len()) {
            (Format::RowSparse, 2) => {
                let (indices, each) = (list(1)?, data.shape().get(1..).unwrap_or_default());
                let shape = self.shape_or(|| Ok([&[extent(&indices)?], each].concat()))?;
                py.detach(|| SparseArray::row_sparse(&data, &indices, &shape))
            }
            (_, 2) => {
                let coords = parts.get_item(1)?.try_iter()?.map(|list| index_array(&list?));
                let coords = coords.collect::<Result<Vec<_>>>()?;
                let shape = self.shape_or(|| coords.iter().map(extent).collect())?;
                py.detach(|| SparseArray::coo(&data, &coords, &shape))
            }
            (Format::Csr | Format::Csc, 3) => {
                let (indices, indptr, by_rows) = (list(1)?, list(2)?, self.format == Format::Csr);
                let shape = self.shape_or(|| {
                    let (major, minor) = (indptr.size().saturating_sub(1), extent(&indices)?);
                    Ok(if by_rows { vec![major, minor] } else { vec![minor, major] })
                })?;
                let build = if by_rows { SparseArray::csr } else { SparseArray::csc };
                py.detach(|| build(&data, &indices, &indptr, &shape))
            }
            (_, count) => bail!(
                Value, self.name, "a tuple of {count} is not a shape or this format's parts";
                "see `help({})`, and give dense values as a list", self.name
            ),
        };
        Ok(built.map_err(|error| error.during(self.name))?)
    }

    fn shape_or(&self, least: impl FnOnce() -> polyad::Result<Vec<usize>>) -> Result<Vec<usize>> {
        Ok(self.shape.map_or_else(least, |shape| Ok(shape.to_vec()))?)
    }
}

/// The shortest axis that holds `indices`.
fn extent(indices: &Array) -> polyad::Result<usize> {
    if indices.size() == 0 || !indices.dtype().is_integer() {
        return Ok(0);
    }
    Ok((indices.max(..)?.maximum(0)?.astype(DType::U64)?.item::<u64>()? as usize).saturating_add(1))
}

/// Whether `object` is a sparse array of polyad's or of SciPy's.
pub(crate) fn is_sparse(object: &Bound<PyAny>) -> PyResult<bool> {
    Ok(!is_array(object) && object.hasattr(pyo3::intern!(object.py(), "tocoo"))?)
}

/// The sparse array that `object` is, whether polyad's or SciPy's.
pub(crate) fn sparse_of(object: &Bound<PyAny>) -> Result<Option<SparseArray>> {
    sparse_as(object, None)
}

/// As [`sparse_of`]. SciPy's may repeat an entry, and then the values are summed in `dtype`.
pub(super) fn sparse_as(
    object: &Bound<PyAny>,
    dtype: Option<DType>,
) -> Result<Option<SparseArray>> {
    if let Some(ours) = PySparse::of(object)? {
        return Ok(Some(ours));
    }
    if !is_sparse(object)? {
        return Ok(None);
    }
    PySparse::of(
        &object
            .py()
            .import("polyad._scipy")?
            .call_method1("from_scipy", (object, dtype.map(PyDType)))?,
    )
}
