//! Devices by name, and what a GPU needs from Python before its first use.

use polyad::Device;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::error::{Raised, Result};

/// A device, by name.
pub(crate) struct PyDevice(pub(crate) Device);

impl FromPyObject<'_, '_> for PyDevice {
    type Error = Raised;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let device = name.extract::<&str>()?.parse()?;
        prepare(name.py(), device)?;
        Ok(Self(device))
    }
}

/// Loads the CUDA libraries that pip installed, once a GPU is named and is there to use them.
pub(crate) fn prepare(py: Python, device: Device) -> PyResult<()> {
    static LOADED: PyOnceLock<()> = PyOnceLock::new();
    if !device.is_cpu() && LOADED.get(py).is_none() && polyad_cuda::count() > 0 {
        LOADED.get_or_try_init(py, || {
            let versions = Vec::from_iter(polyad_cuda::library_versions().map_err(Raised::from)?);
            py.import("polyad._cuda")?.call_method1("load_libraries", (versions,)).map(drop)
        })?;
    }
    Ok(())
}
