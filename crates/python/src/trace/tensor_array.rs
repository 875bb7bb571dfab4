//! The `TensorArray` class.

use polyad::{Array, TensorArray};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Integers, length};
use crate::class::index_array;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Arrays, Input, Value};
use crate::scalar::Computed;

/// A list of arrays of one dtype, for collecting values in loops. Each method is differentiable, and
/// works under `jit` and `vmap`.
///
/// It is a value: a write returns the next TensorArray and leaves this one whole. It grows unless a
/// `size` is given. An index may be negative or traced. A slot that was never written reads as zeros
/// if the elements' shape is known.
#[pyclass(name = "TensorArray", module = "polyad", frozen)]
pub(super) struct PyTensorArray(pub(super) TensorArray);

fn element(array: polyad::Result<Array>) -> Result<Computed> {
    Ok(Computed::of(array?)?)
}

#[pymethods]
impl PyTensorArray {
    #[new]
    #[pyo3(signature = (dtype, size=0, dynamic_size=None, element_shape=None))]
    fn new(
        dtype: PyDType,
        size: isize,
        dynamic_size: Option<bool>,
        element_shape: Option<Integers>,
    ) -> Result<Self> {
        let list = TensorArray::with_size(dtype.0, length("TensorArray", size)?)?
            .dynamic_size(dynamic_size.unwrap_or(size == 0));
        Ok(Self(match element_shape {
            Some(shape) => list.with_element_shape(&shape.lengths("TensorArray")?)?,
            None => list,
        }))
    }

    /// One that holds `arrays`, and can grow.
    #[staticmethod]
    #[pyo3(signature = (arrays, /))]
    fn from_arrays(arrays: Arrays) -> Result<Self> {
        Ok(Self(TensorArray::from_arrays(&arrays.0)?))
    }

    /// The dtype of every element.
    #[getter]
    fn dtype(&self) -> PyDType {
        PyDType(self.0.dtype())
    }

    /// The shape of every element, or `None` if they have no one shape that is known.
    #[getter]
    fn element_shape<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.0.element_shape().map(|shape| PyTuple::new(py, shape)).transpose()
    }

    /// The number of slots, as a scalar that is traced if it depends on traced values.
    fn size(&self) -> Result<Computed> {
        element(self.0.size())
    }

    /// The element at `i`.
    #[pyo3(signature = (i=Value::from(-1)), text_signature = "($self, i=-1)")]
    fn read(&self, i: Value) -> Result<Computed> {
        element(self.0.read(i.operand()))
    }

    /// The element at `i`, and the next TensorArray, in which that slot is emptied.
    fn take(&self, i: Value) -> Result<(Computed, Self)> {
        let (taken, rest) = self.0.take(i.operand())?;
        Ok((element(Ok(taken))?, Self(rest)))
    }

    /// With `x` at `i`. If it grows, `i` may be past the end.
    fn write(&self, i: Value, x: Value) -> Result<Self> {
        Ok(Self(self.0.write(i.operand(), x.operand())?))
    }

    /// With `x` in a new slot at the end.
    fn append(&self, x: Value) -> Result<Self> {
        Ok(Self(self.0.append(x.operand())?))
    }

    /// With `x` in a new slot before `i`.
    fn insert(&self, i: Value, x: Value) -> Result<Self> {
        Ok(Self(self.0.insert(i.operand(), x.operand())?))
    }

    /// Without the slot at `i`.
    #[pyo3(signature = (i=Value::from(-1)), text_signature = "($self, i=-1)")]
    fn remove(&self, i: Value) -> Result<Self> {
        Ok(Self(self.0.remove(i.operand())?))
    }

    /// With each sub-array of `x` at its entry in `indices`.
    fn scatter(&self, indices: &Bound<PyAny>, x: Input) -> Result<Self> {
        Ok(Self(self.0.scatter(&index_array(indices)?, &x)?))
    }

    /// With the sub-arrays of `x` in its first slots.
    fn unstack(&self, x: Input) -> Result<Self> {
        Ok(Self(self.0.unstack(&x)?))
    }

    /// With pieces of `x` in its first slots, cut to these `lengths` along the first axis.
    fn split(&self, x: Input, lengths: Integers) -> Result<Self> {
        Ok(Self(self.0.split(&x, &lengths.lengths("split")?)?))
    }

    /// The elements at `indices`, stacked.
    fn gather(&self, indices: &Bound<PyAny>) -> Result<Computed> {
        element(self.0.gather(&index_array(indices)?))
    }

    /// All the elements side by side along a new first axis. Where the size depends on values that
    /// `jit` is tracing, the result can only be returned.
    fn stack(&self) -> Result<Computed> {
        element(self.0.stack())
    }

    /// All the elements end to end along their first axis; otherwise as `stack`.
    fn concat(&self) -> Result<Computed> {
        element(self.0.concat())
    }

    fn __len__(&self) -> Result<usize> {
        Ok(self.0.size()?.item::<i64>().map_err(|error| error.during("len"))? as usize)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
