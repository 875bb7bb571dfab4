//! From arrays to Python's own numbers, lists and bytes.

use polyad::{Array, Device, Order, Scalar};
use polyad_array::raw;
use polyad_core::layout::resolve_index;
use polyad_core::{Number, Tuple, bail, with_number};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyComplex, PyFloat, PyInt, PyTuple};
use pyo3::{PyTypeInfo, ffi, intern};

use super::PyArray;
use crate::Object;
use crate::arguments::{Integers, PyOrder};
use crate::error::Result;
use crate::input::{Input, to_python, work};

#[inline]
fn value_of(py: Python, array: &Array) -> polyad::Result<Scalar> {
    work(py, 1, || array.to_scalar())
}

impl PyArray {
    /// The value of a 0-d array, passed through the type `T`.
    fn to_number<'py, T: PyTypeInfo>(
        &self,
        py: Python<'py>,
        operation: &'static str,
    ) -> Result<Object<'py>> {
        let array = self.array()?;
        if array.ndim() > 0 {
            bail!(
                DType, operation, "an array of shape {} is not one number", Tuple(array.shape());
                "index it, or use `item`"
            );
        }
        // Cutting off a fraction has no gradient to lose.
        let value = if operation == "int" {
            value_of(py, &array.stop_gradient()?)
        } else {
            value_of(py, &array)
        };
        Ok(py
            .get_type::<T>()
            .call1((to_python(py, value.map_err(|error| error.during(operation))?)?,))?)
    }
}

#[pymethods]
impl PyArray {
    fn __bool__(&self, py: Python) -> Result<bool> {
        Ok(
            match value_of(py, &self.array()?.stop_gradient()?)
                .map_err(|error| error.during("bool"))?
            {
                Scalar::Complex(z) => z.re != 0.0 || z.im != 0.0,
                real => real.to_f64() != 0.0,
            },
        )
    }

    fn __int__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.to_number::<PyInt>(py, "int")
    }

    fn __float__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.to_number::<PyFloat>(py, "float")
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.to_number::<PyComplex>(py, "complex")
    }

    fn __index__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let dtype = self.array()?.dtype();
        if !dtype.is_integer() {
            bail!(DType, "index", "an array of {dtype} is not an integer"; "convert it with `int`");
        }
        self.to_number::<PyInt>(py, "index")
    }

    #[pyo3(signature = (ndigits=None))]
    fn __round__<'py>(&self, py: Python<'py>, ndigits: Option<isize>) -> Result<Object<'py>> {
        let value = to_python(py, value_of(py, &*self.array()?).map_err(|e| e.during("round"))?)?;
        Ok(py.import("builtins")?.call_method1("round", (value, ndigits))?)
    }

    fn __format__<'py>(slf: &Bound<'py, Self>, spec: &str) -> Result<Object<'py>> {
        let (py, array) = (slf.py(), slf.get().array()?);
        if spec.is_empty() {
            return Ok(slf.str()?.into_any());
        }
        if array.ndim() > 0 {
            bail!(
                DType, "format", "{spec:?} formats one number, not shape {}", Tuple(array.shape());
                "use `printoptions`"
            );
        }
        Ok(to_python(py, value_of(py, &array.stop_gradient()?)?)?
            .call_method1(intern!(py, "__format__"), (spec,))?)
    }

    /// One element as a Python number: the only one, that at a flat position, or that at an index.
    #[pyo3(signature = (*index))]
    fn item<'py>(&self, index: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
        let (py, array, index) = (index.py(), self.array()?, Integers::from_varargs(index)?);
        let mut key = index.values;
        if let ([position], Some(stride)) = (&key[..], array.layout().flat_stride())
            && let Some(dense) = raw::as_dense(&array).filter(|dense| dense.device().is_cpu())
        {
            let position = resolve_index("item", *position as i128, 0, array.size())? as isize;
            // SAFETY: the position is in range, and `T` stores the dtype.
            let value = with_number!(dense.dtype(), T => unsafe {
                dense.operand().first().cast::<T>().offset(position * stride).read().into()
            });
            return Ok(to_python(py, value)?);
        }
        if let [position] = key[..] {
            let position = resolve_index("item", position as i128, 0, array.size())?;
            let index = array.layout().unravel_index(position, Order::C)?;
            key = index.into_iter().map(|at| at as isize).collect();
        }
        let key: Vec<_> = key.into_iter().map(polyad::Index::At).collect();
        Ok(to_python(py, value_of(py, &array.slice(&key)?)?)?)
    }

    /// The elements as nested lists of Python numbers.
    fn tolist<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let array = &*self.array()?;
        raw::dense("tolist", array)?;
        let array = work(py, 0, || array.to_device(Device::Cpu))?;
        let dense = raw::dense("tolist", &array)?;
        let (first, layout) = (dense.operand().first(), dense.layout());
        // SAFETY: `T` stores the dtype, and the layout is the array's.
        Ok(with_number!(dense.dtype(), T => unsafe {
            nest(py, first.cast::<T>(), layout.shape(), layout.strides())
        })?)
    }

    /// The elements' bytes, in C order unless `order` says otherwise.
    #[pyo3(signature = (order=None))]
    fn tobytes<'py>(slf: &Bound<'py, Self>, order: Option<PyOrder>) -> Result<Bound<'py, PyBytes>> {
        let x = Input::of(slf)?;
        let order = PyOrder::resolve(order, &x).unwrap_or_default();
        if let Some(bytes) = x.as_bytes().filter(|_| order == Order::C) {
            return Ok(new_bytes(slf.py(), bytes)?);
        }
        let flat: Array = x.run(|x| x.ravel(order)?.contiguous(Order::C))?;
        raw::dense("tobytes", &flat)?;
        let flat = work(slf.py(), 0, || flat.to_device(Device::Cpu))?;
        Ok(new_bytes(slf.py(), flat.as_bytes().expect("it was just made contiguous"))?)
    }
}

fn new_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    // SAFETY: it returns new bytes or null. PyO3's own constructor panics at null.
    unsafe {
        let copy = ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize);
        Ok(Bound::from_owned_ptr_or_err(py, copy)?.cast_into_unchecked())
    }
}

/// # Safety
/// `first` is the first of the elements that `shape` and `strides` describe.
unsafe fn nest<'py, T: Number>(
    py: Python<'py>,
    first: *const T,
    shape: &[usize],
    strides: &[isize],
) -> PyResult<Object<'py>> {
    // SAFETY: the caller's promise. The list is new or null, and has a place for each index. PyO3's
    // own constructor panics at null.
    unsafe {
        let ([len, shape @ ..], [stride, strides @ ..]) = (shape, strides) else {
            return to_python(py, first.read().into());
        };
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(*len as isize))?;
        for index in 0..*len as isize {
            let first = first.wrapping_offset(index.wrapping_mul(*stride));
            let item = match shape {
                [] => to_python(py, first.read().into())?,
                _ => nest(py, first, shape, strides)?,
            };
            ffi::PyList_SetItem(list.as_ptr(), index, item.into_ptr());
        }
        Ok(list)
    }
}
