//! A sparse array's attributes and methods.

use polyad::sparse::{Format, SparseArray};
use polyad::{Array, over};
use polyad_core::primitive::UnaryOp;
use pyo3::exceptions::{PyAttributeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::{PySparse, densified, operators, wrap};
use crate::Object;
use crate::arguments::{Integers, axes, saturated};
use crate::class::{PyArray, index_array};
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, fresh_tuple, unshared, work};
use crate::output::{Out, deliver, total_dtype};

/// Positions as Python sees them. A write could put them out of order, so it is refused.
fn read_only(positions: &Array) -> PyArray {
    PyArray::new(crate::input::read_only(positions))
}

impl PySparse {
    /// A part that only some formats have.
    fn part(&self, name: &str, part: impl Fn(&SparseArray) -> Option<&Array>) -> Result<PyArray> {
        let array = self.array()?;
        let missing =
            || PyAttributeError::new_err(format!("the {} format has no `{name}`", array.format()));
        Ok(part(&array).map(read_only).ok_or_else(missing)?)
    }

    fn converted<'py>(slf: &Bound<'py, Self>, format: Format, copy: bool) -> Result<Object<'py>> {
        if !copy && slf.get().array()?.format() == format {
            return Ok(slf.clone().into_any());
        }
        slf.get().compute(slf.py(), |x| x.to_format(format))
    }
}

#[pymethods]
impl PySparse {
    /// Higher than that of any dense array, so that a mixed operation is left to the sparse one.
    #[classattr]
    #[pyo3(name = "__array_priority__")]
    const ARRAY_PRIORITY: f64 = 10.0;

    /// `"coo"`, `"csr"`, `"csc"` or `"row_sparse"`.
    #[getter]
    fn format(&self) -> Result<&'static str> {
        self.outline(|x| x.format().name())
    }

    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        Ok(PyTuple::new(py, self.outline(|x| x.shape().to_vec())?)?)
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> Result<usize> {
        self.outline(SparseArray::ndim)
    }

    /// The type of the elements, as a NumPy dtype.
    #[getter]
    fn dtype(&self) -> Result<PyDType> {
        self.outline(SparseArray::dtype).map(PyDType)
    }

    /// The name of the device that holds the memory.
    #[getter]
    fn device(&self) -> Result<String> {
        self.outline(|x| x.device().to_string())
    }

    /// The number of stored values, zero or not.
    #[getter]
    fn nnz(&self) -> Result<usize> {
        Ok(self.array()?.nnz())
    }

    /// The bytes that the values, indices and pointers take.
    #[getter]
    fn nbytes(&self) -> Result<usize> {
        Ok(self.array()?.nbytes())
    }

    /// The stored values; if row-sparse, the stored rows. A write to them changes the array.
    #[getter]
    fn data<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        Self::stored_values(slf)
    }

    #[setter]
    fn set_data(&self, data: Input) -> Result<()> {
        self.change(|array| Ok(array.with_data(&data)?))
    }

    /// Each value's column in CSR, or its row in CSC; each stored row's index if row-sparse.
    #[getter]
    fn indices(&self) -> Result<PyArray> {
        self.part("indices", SparseArray::indices)
    }

    /// Where each row of CSR, or column of CSC, starts among the values, and where the last ends.
    #[getter]
    fn indptr(&self) -> Result<PyArray> {
        self.part("indptr", SparseArray::indptr)
    }

    /// For each axis, the index of each entry of `data`. If row-sparse, there is only the first axis.
    #[getter]
    fn coords<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        Ok(PyTuple::new(py, self.run(py, SparseArray::coords)?.iter().map(read_only))?)
    }

    /// The axes reversed. That of CSR is CSC, and the reverse, over the same memory.
    #[getter(T)]
    fn reversed<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        wrap(py, self.run(py, SparseArray::t)?)
    }

    /// The axes in the given order, or else reversed.
    #[pyo3(signature = (*axes))]
    fn transpose<'py>(&self, axes: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
        if axes.iter().all(|axis| axis.is_none()) {
            return self.reversed(axes.py());
        }
        let order = Integers::from_varargs(axes)?.values;
        wrap(axes.py(), self.run(axes.py(), |x| x.permute_dims(&order))?)
    }

    /// The same elements in C order in another shape: COO, unless a row-sparse array keeps its rows.
    #[pyo3(signature = (*shape))]
    fn reshape<'py>(&self, shape: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
        let lengths = Integers::from_varargs(shape)?.values;
        wrap(shape.py(), self.run(shape.py(), |x| x.reshape(&lengths))?)
    }

    /// The stored values converted to `dtype`. With `copy=False`, the array itself if they need not be.
    #[pyo3(signature = (dtype, *, copy=true))]
    fn astype<'py>(slf: &Bound<'py, Self>, dtype: PyDType, copy: bool) -> Result<Object<'py>> {
        if !copy && slf.get().array()?.dtype() == dtype.0 {
            return Ok(slf.clone().into_any());
        }
        slf.get().compute(slf.py(), |x| x.astype(dtype.0))
    }

    /// A copy in new memory.
    fn copy<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.compute(py, SparseArray::copy)
    }

    fn __copy__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.copy(py)
    }

    fn __deepcopy__<'py>(&self, _memo: &Object<'py>) -> Result<Object<'py>> {
        self.copy(_memo.py())
    }

    /// The array on `device`, with no copy if it is there already.
    #[pyo3(signature = (device, /))]
    fn to_device<'py>(&self, py: Python<'py>, device: PyDevice) -> Result<Object<'py>> {
        wrap(py, self.run(py, |x| x.to_device(device.0))?)
    }

    /// Waits until the entries have been computed, and returns the array.
    fn block_until_ready(slf: Bound<'_, Self>) -> Result<Bound<'_, Self>> {
        let array = slf.get().array()?;
        slf.py().detach(|| array.block_until_ready())?;
        Ok(slf)
    }

    /// Every element, in a new dense array.
    fn todense(&self, py: Python) -> Result<PyArray> {
        let array = self.array()?;
        crate::input::create(py, || array.to_dense())
    }

    /// SciPy's other name for `todense`.
    fn toarray(&self, py: Python) -> Result<PyArray> {
        self.todense(py)
    }

    /// The array in `format`. Without `copy`, that is the array itself if it has the format already.
    #[pyo3(signature = (format, copy=false))]
    fn asformat<'py>(slf: &Bound<'py, Self>, format: &str, copy: bool) -> Result<Object<'py>> {
        Self::converted(slf, format.parse()?, copy)
    }

    /// `asformat("coo")`.
    #[pyo3(signature = (copy=false))]
    fn tocoo<'py>(slf: &Bound<'py, Self>, copy: bool) -> Result<Object<'py>> {
        Self::converted(slf, Format::Coo, copy)
    }

    /// `asformat("csr")`.
    #[pyo3(signature = (copy=false))]
    fn tocsr<'py>(slf: &Bound<'py, Self>, copy: bool) -> Result<Object<'py>> {
        Self::converted(slf, Format::Csr, copy)
    }

    /// `asformat("csc")`.
    #[pyo3(signature = (copy=false))]
    fn tocsc<'py>(slf: &Bound<'py, Self>, copy: bool) -> Result<Object<'py>> {
        Self::converted(slf, Format::Csc, copy)
    }

    /// SciPy's array of the same format, over the same memory unless `copy`. A row-sparse array
    /// becomes COO.
    #[pyo3(signature = (copy=false))]
    fn to_scipy<'py>(&self, py: Python<'py>, copy: bool) -> Result<Object<'py>> {
        let array = self.run(py, |x| match x.format() {
            Format::RowSparse => x.to_format(Format::Coo),
            _ if copy => x.copy(),
            _ => Ok(x.clone()),
        })?;
        if array.ndim() == 0
            || array.dtype().kind() == polyad::Kind::Float && array.dtype().itemsize() == 2
        {
            polyad_core::bail!(
                DType, "to_scipy", "SciPy has no sparse array of {} with {} axes", array.dtype(), array.ndim();
                "give it an axis, and float32 in place of 16-bit floats"
            );
        }
        let positions = match array.indices().zip(array.indptr()) {
            Some((indices, indptr)) => vec![indices.clone(), indptr.clone()],
            None => array.coords()?,
        };
        let parts: Vec<_> =
            [array.data().clone()].into_iter().chain(positions).map(PyArray::new).collect();
        let arguments = (array.format().name(), parts, PyTuple::new(py, array.shape())?);
        Ok(py.import("polyad._scipy")?.call_method1("to_scipy", arguments)?)
    }

    /// A copy with only the entries in `rows`, which are positions on the first axis.
    #[pyo3(signature = (rows, /))]
    fn retain<'py>(&self, rows: &Object<'py>) -> Result<Object<'py>> {
        let positions = index_array(rows)?;
        self.compute(rows.py(), |x| x.retain(&positions))
    }

    /// Drops the stored zeros, in place; if row-sparse, the rows that are all zero.
    fn eliminate_zeros(&self, py: Python) -> Result<()> {
        self.change(|array| Ok(work(py, array.nbytes(), || array.without_zeros())?))
    }

    /// The indices of the elements that are not zero: a vector for each axis.
    fn nonzero<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        fresh_tuple(py, self.run(py, SparseArray::nonzero)?)
    }

    /// A matrix's main diagonal, or the one `k` places above it, as a dense vector.
    #[pyo3(signature = (k=0))]
    fn diagonal(&self, py: Python, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
        self.run(py, |x| x.diagonal(k)).map(PyArray::new)
    }

    /// `self @ x`. With `rmatvec`, it makes the array an operator for SciPy's solvers.
    #[pyo3(signature = (x, /))]
    fn matvec(&self, x: Input) -> Result<PyArray> {
        let (py, x) = (x.py(), &*x);
        self.run(py, |a| unshared(a.matmul(x)?)).map(PyArray::new)
    }

    /// The product of the conjugate transpose with `x`.
    #[pyo3(signature = (x, /))]
    fn rmatvec(&self, x: Input) -> Result<PyArray> {
        let (py, x) = (x.py(), &*x);
        self.run(py, |a| unshared(a.t()?.matmul(x.conj()?)?.conj()?)).map(PyArray::new)
    }

    /// How the array is stored: format, dtype, shape, device and the size of each part.
    fn describe(&self) -> Result<String> {
        Ok(self.array()?.describe())
    }

    fn __repr__(&self) -> String {
        self.array().map_or_else(|_| "sparray(<released>)".into(), |array| array.to_string())
    }

    fn __len__(&self) -> Result<usize> {
        let no_axes = || PyTypeError::new_err("len: a 0-d array has no length").into();
        self.outline(|x| x.shape().first().copied())?.ok_or_else(no_axes)
    }

    fn __bool__(&self) -> Result<bool> {
        let array = self.array()?;
        if array.shape().iter().any(|&len| len != 1) {
            let message = "bool: a sparse array of several elements is neither true nor false; ask its `count_nonzero`";
            return Err(PyValueError::new_err(message).into());
        }
        Ok(array.data().any(..)?.item()?)
    }

    #[pyo3(signature = (dtype=None, *, copy=None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Object<'py>>,
        copy: Option<bool>,
    ) -> Result<Object<'py>> {
        if copy == Some(false) {
            return Err(
                PyValueError::new_err("a sparse array has no dense form without a copy").into()
            );
        }
        let dense = PyArray::new(densified(py, &self.array()?)?).into_object(py)?;
        Ok(dense.call_method1("__array__", (dtype,))?)
    }
}

macro_rules! reductions {
    (totals: $($total:ident $total_doc:literal),*; choices: $($choice:ident $signature:tt $choice_doc:literal),*) => {
        #[pymethods]
        impl PySparse {
            $(
                #[doc = $total_doc]
                #[pyo3(signature = (axis=None, dtype=None, out=None, keepdims=false))]
                fn $total<'py>(
                    &self,
                    py: Python<'py>,
                    axis: Option<Integers>,
                    dtype: Option<PyDType>,
                    out: Option<Out<'py>>,
                    keepdims: bool,
                ) -> Result<Object<'py>> {
                    let dtype = total_dtype(dtype, || self.outline(SparseArray::dtype), &out)?;
                    let how = over(axes(axis)).keepdims(keepdims).dtype(dtype);
                    let result = self.run(py, |x| unshared(x.$total(how)?))?;
                    deliver(py, stringify!($total), PyArray::new(result), out)
                }
            )*
            $(
                #[doc = $choice_doc]
                #[pyo3(signature = $signature)]
                fn $choice<'py>(
                    &self,
                    py: Python<'py>,
                    axis: Option<Integers>,
                    out: Option<Out<'py>>,
                    keepdims: bool,
                ) -> Result<Object<'py>> {
                    let how = over(axes(axis)).keepdims(keepdims);
                    let result = self.run(py, |x| unshared(x.$choice(how)?))?;
                    deliver(py, stringify!($choice), PyArray::new(result), out)
                }
            )*
        }
    };
}

reductions! {
    totals:
        sum "The total, as a dense array.",
        prod "The product, as a dense array.",
        mean "The average of all the elements, stored or not, as a dense array.";
    choices:
        min(axis=None, out=None, *, keepdims=false) "The least element, stored or not, as a dense array.",
        max(axis=None, out=None, *, keepdims=false) "The greatest element, stored or not, as a dense array.",
        argmin(axis=None, out=None, *, keepdims=false) "The first position of the least element, or of a NaN.",
        argmax(axis=None, out=None, *, keepdims=false) "The first position of the greatest element, or of a NaN.",
        any(axis=None, out=None, *, keepdims=false) "Whether any element is not zero, as a dense array.",
        all(axis=None, out=None, *, keepdims=false) "Whether no element is zero, as a dense array.",
        count_nonzero(axis=None, *, out=None, keepdims=false) "How many elements are not zero, as a dense array."
}

macro_rules! zero_preserving {
    ($($name:ident $op:ident)*) => {
        #[pymethods]
        impl PySparse {$(
            #[doc = concat!("`polyad.", stringify!($name), "` of this array, which stays sparse.")]
            fn $name<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
                operators::unary(py, UnaryOp::$op, &self.array()?)
            }
        )*}
    };
}

// Those that SciPy offers as methods, under the same name as polyad's function.
zero_preserving! {
    ceil Ceil conj Conj expm1 Expm1 floor Floor log1p Log1p sign Sign sin Sin sinh Sinh sqrt Sqrt
    tan Tan tanh Tanh trunc Trunc
}
