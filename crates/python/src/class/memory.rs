//! Making an array over memory, reading its bytes another way, and describing them to others.

use polyad::{Array, DType, Order, Spec};
use polyad_array::raw;
use polyad_core::bail;
use polyad_core::layout::checked_size;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMemoryView, PyTuple, PyType};

use super::PyArray;
use crate::Object;
use crate::arguments::{Integers, PyOrder, length};
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::exchange::{byte_strides, import_bytes};
use crate::input::Input;

/// A view of `x` with `strides`, starting `offset` from its first element. Both are in bytes.
pub(crate) fn strided(
    operation: &'static str,
    x: &Array,
    (shape, strides, offset): (&[usize], &[isize], isize),
) -> Result<Array> {
    let itemsize = x.itemsize() as isize;
    if let Some(odd) = strides.iter().chain([&offset]).find(|&bytes| bytes % itemsize != 0) {
        bail!(
            Value, operation, "{odd} bytes are not a whole number of {} values", x.dtype();
            "use multiples of {itemsize}"
        );
    }
    let strides = Vec::from_iter(strides.iter().map(|bytes| bytes / itemsize));
    Ok(x.as_strided(shape, &strides, offset / itemsize).map_err(|error| error.during(operation))?)
}

impl PyArray {
    /// The array, if NumPy's protocols can describe its memory. Otherwise the attribute `name` is
    /// missing, so that a library goes on to another protocol.
    fn describable(&self, name: &str) -> Result<Array> {
        let array = self.array()?;
        if array.is_traced() || !array.device().is_cpu() || array.dtype() == DType::BF16 {
            let message =
                format!("an array that is traced, on a GPU or of bfloat16 has no `{name}`");
            return Err(PyAttributeError::new_err(message).into());
        }
        Ok(array.clone())
    }
}

#[pymethods]
impl PyArray {
    #[new]
    #[pyo3(signature = (shape, dtype=None, buffer=None, offset=0, strides=None, order=None))]
    fn construct(
        shape: Integers,
        dtype: Option<PyDType>,
        buffer: Option<&Object>,
        offset: isize,
        strides: Option<Integers>,
        order: Option<PyOrder>,
    ) -> Result<Self> {
        const NAME: &str = "ndarray";
        let (shape, dtype) = (shape.lengths(NAME)?, given(dtype).unwrap_or(DType::F64));
        let (order, offset) = (PyOrder::fixed(order, NAME)?, length(NAME, offset)?);
        let size = checked_size(NAME, &shape)?;
        let arranged = |flat: &Array, start: usize| match &strides {
            Some(strides) => strided(NAME, flat, (&shape, &strides.values, start as isize)),
            None => {
                let (first, len) = (start / dtype.itemsize(), flat.size());
                if first.saturating_add(size) > len {
                    bail!(
                        DType, NAME, "the buffer is too small for {size} {dtype} values at offset {offset}";
                        "check `shape`, `dtype` and `offset`"
                    );
                }
                Ok(flat.slice(&[(first..first + size).into()])?.reshape_in(&shape, order)?)
            }
        };
        let Some(buffer) = buffer else {
            if offset > 0 {
                bail!(Value, NAME, "there is an offset of {offset} but no buffer"; "leave it out");
            }
            return arranged(&Array::empty(&[size], Spec::from(dtype))?, 0).map(Self::new);
        };
        // Negative strides reach the elements before the offset, so those are taken too.
        let lead = offset % dtype.itemsize();
        let count =
            import_bytes(buffer, (DType::U8, false), lead, None)?.array.size() / dtype.itemsize();
        let all = import_bytes(buffer, (dtype, false), lead, Some(count))?;
        if all.is_copy {
            bail!(Value, NAME, "the buffer is not aligned for {dtype}"; "use `frombuffer`, which copies it");
        }
        Ok(Self::with_base(arranged(&all.array, offset - lead)?, Some(buffer.clone().unbind())))
    }

    #[classmethod]
    #[pyo3(signature = (parameters, /))]
    fn __class_getitem__<'py>(
        class: &Bound<'py, PyType>,
        parameters: &Object<'py>,
    ) -> PyResult<Object<'py>> {
        class.py().import("types")?.call_method1("GenericAlias", (class, parameters))
    }

    /// A view of the same bytes, as `dtype` if that is given. If its size differs, the last axis
    /// must be contiguous, and changes its length to fit.
    #[pyo3(signature = (dtype=None, r#type=None))]
    fn view(slf: &Bound<Self>, dtype: Option<&Object>, r#type: Option<&Object>) -> Result<Self> {
        let is_own_class = |class: &&Object| class.is(slf.get_type());
        if let Some(class) = r#type.filter(|class| !is_own_class(class)) {
            bail!(DType, "view", "polyad's arrays cannot be of {class}"; "leave `type` out");
        }
        let dtype = dtype.filter(|dtype| !is_own_class(dtype)).map(|dtype| dtype.extract());
        let x = Input::of(slf)?;
        Ok(x.view(x.view_as(given(dtype.transpose()?).unwrap_or(x.dtype()))?))
    }

    /// The memory, as a `memoryview`.
    #[getter]
    fn data<'py>(slf: &Bound<'py, Self>) -> Result<Bound<'py, PyMemoryView>> {
        slf.get().describable("data")?;
        Ok(PyMemoryView::from(slf.as_any())?)
    }

    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let array = self.describable("__array_interface__")?;
        let dense = raw::dense("__array_interface__", &array)?;
        self.pin(dense);
        let code = PyDType(array.dtype()).into_pyobject(py)?.getattr("str")?;
        let strides =
            (!array.is_contiguous(Order::C)).then(|| PyTuple::new(py, byte_strides(&array)));
        let interface = PyDict::new(py);
        let address = dense.operand().first().expose_provenance();
        interface.set_item("data", (address, !dense.takes_writes()))?;
        interface.set_item("strides", strides.transpose()?)?;
        interface.set_item("descr", [("", &code)])?;
        interface.set_item("typestr", code)?;
        interface.set_item("shape", PyTuple::new(py, array.shape())?)?;
        interface.set_item("version", 3)?;
        Ok(interface)
    }
}
