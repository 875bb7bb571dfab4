//! What an array says about itself.

use polyad::Size;
use polyad_array::raw;
use polyad_core::bail;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::PyArray;
use crate::arguments::size_object;
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::functions::printing::{repr_of, str_of};
use crate::input::Input;

/// The versions of the Array API standard that the namespace satisfies.
const API_VERSIONS: [&str; 5] = ["2021.12", "2022.12", "2023.12", "2024.12", "2025.12"];

#[pymethods]
impl PyArray {
    /// Higher than NumPy's, so that an operation on one array of each library gives polyad's.
    #[classattr]
    #[pyo3(name = "__array_priority__")]
    const ARRAY_PRIORITY: f64 = 1.0;

    /// The length of each axis. Assigning to it reshapes the array in place.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let array = self.peek()?;
        if !raw::is_dynamic(&array) {
            return Ok(self.shape_tuple(py, &array)?);
        }
        Ok(PyTuple::new(
            py,
            array.sizes()?.iter().map(|size| size_object(py, size)).collect::<Result<Vec<_>>>()?,
        )?)
    }

    /// How many bytes apart the neighbours along each axis lie.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        Ok(PyTuple::new(py, crate::exchange::byte_strides(&*self.peek()?))?)
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> Result<usize> {
        Ok(self.peek()?.ndim())
    }

    /// The number of elements.
    #[getter]
    fn size<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        size_object(py, &Size::product(&self.peek()?.sizes()?)?)
    }

    /// The type of the elements, as a NumPy dtype.
    #[getter]
    fn dtype(&self) -> Result<PyDType> {
        Ok(PyDType(self.peek()?.dtype()))
    }

    /// The bytes in one element.
    #[getter]
    fn itemsize(&self) -> Result<usize> {
        Ok(self.peek()?.dtype().itemsize())
    }

    /// The bytes that the elements would take if they were packed.
    #[getter]
    fn nbytes(&self) -> Result<usize> {
        Ok(self.peek()?.nbytes())
    }

    /// The name of the device that holds the memory.
    #[getter]
    fn device(&self) -> Result<String> {
        Ok(self.peek()?.device().to_string())
    }

    /// The object whose memory this array views, or `None`.
    #[getter]
    fn base(&self, py: Python) -> Option<Py<PyAny>> {
        self.owner(py)
    }

    /// How the array is stored: dtype, shape, strides, offset, order, device and buffer.
    fn describe(&self) -> Result<String> {
        Ok(self.peek()?.describe())
    }

    /// The array on `device`, with no copy if it is there already.
    #[pyo3(signature = (device, /, *, stream=None))]
    fn to_device(slf: &Bound<Self>, device: PyDevice, stream: Option<isize>) -> Result<Self> {
        if let Some(stream) = stream {
            bail!(Value, "to_device", "polyad does not work on stream {stream} of {}", device.0; "pass `stream=None`");
        }
        let x = Input::of(slf)?;
        Ok(x.view(x.run(|x| x.to_device(device.0))?))
    }

    /// Waits until the elements have been computed, and returns the array.
    fn block_until_ready(slf: Bound<'_, Self>) -> Result<Bound<'_, Self>> {
        let array = slf.get().array()?.clone();
        slf.py().detach(|| array.block_until_ready())?;
        Ok(slf)
    }

    #[pyo3(signature = (*, api_version=None))]
    fn __array_namespace__<'py>(
        &self,
        py: Python<'py>,
        api_version: Option<&str>,
    ) -> Result<Bound<'py, PyModule>> {
        if let Some(version) = api_version.filter(|version| !API_VERSIONS.contains(version)) {
            bail!(
                Value, "__array_namespace__", "there is no version {version:?}";
                "use one of {}", API_VERSIONS.join(", ")
            );
        }
        Ok(py.import("polyad")?)
    }

    fn __len__(&self) -> Result<usize> {
        let no_axes = || PyTypeError::new_err("len: a 0-d array has no length; use `size`").into();
        self.peek()?.shape().first().copied().ok_or_else(no_axes)
    }

    /// A view's elements count too: Dask relies on this, and its unpickled chunks are views.
    fn __sizeof__(&self) -> usize {
        let distinct = self.peek().ok().and_then(|array| raw::without_repeats(&array).ok());
        size_of::<Self>() + distinct.map_or(0, |array| array.nbytes())
    }

    fn __repr__(slf: &Bound<Self>) -> Result<String> {
        if slf.get().array().is_err() { Ok("array(<released>)".into()) } else { repr_of(slf) }
    }

    fn __str__(slf: &Bound<Self>) -> Result<String> {
        let array = slf.get().array().map(|array| array.clone());
        array.map_or_else(|_| Self::__repr__(slf), |array| str_of(slf.py(), &array))
    }
}
