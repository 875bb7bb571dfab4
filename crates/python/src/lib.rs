//! `polyad._native`: Python's way to the Rust API. It converts arguments and computes nothing.

/// Adds each of the functions to `module`.
macro_rules! export {
    ($module:expr => $($function:ident)*) => {
        $($module.add_function(pyo3::wrap_pyfunction!($function, $module)?)?;)*
    };
}

/// Defines `register`, which adds the functions to a module, or to a new submodule of that name.
macro_rules! exports {
    ($($submodule:literal =>)? $($function:ident)*) => {
        pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
            $(let module = &crate::submodule(module, $submodule)?;)?
            export!(module => $($function)*);
            Ok(())
        }
    };
}

/// A function of the Python layer, imported at its first use.
macro_rules! python {
    ($py:expr, $module:literal, $name:literal) => {{
        static FUNCTION: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        FUNCTION.import($py, concat!("polyad.", $module), $name)?
    }};
}

mod arguments;
mod callback;
mod class;
mod device;
mod dtype;
mod error;
mod exchange;
mod fastcall;
mod functions;
mod handing_over;
mod input;
mod output;
mod random;
mod scalar;
mod slots;
mod sparse;
mod stream;
mod trace;
mod ufunc;
mod watch;

use pyo3::prelude::*;

/// Any Python object.
type Object<'py> = Bound<'py, PyAny>;

/// `PyArray` counts on the GIL, so a free-threaded interpreter must turn it on.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    #[cfg(Py_GIL_DISABLED)]
    if !module.py().import("sys")?.call_method0("_is_gil_enabled")?.is_truthy()? {
        let message = "polyad needs the GIL; start Python without `-X gil=0` and `PYTHON_GIL=0`";
        return Err(pyo3::exceptions::PyImportError::new_err(message));
    }
    module.setattr("__version__", env!("CARGO_PKG_VERSION"))?;
    class::register(module)?;
    module.add("ndarray", module.getattr("Array")?)?;
    scalar::register(module)?;
    dtype::register(module)?;
    trace::register(module)?;
    functions::register(module)?;
    ufunc::register(module)?;
    class::add_methods(module)?;
    sparse::solvers::register(module)?;
    handing_over::register(module)
}

/// A new module that imports as `polyad.<name>`.
fn submodule<'py>(parent: &Bound<'py, PyModule>, name: &str) -> PyResult<Bound<'py, PyModule>> {
    let (py, path) = (parent.py(), format!("polyad.{name}"));
    let module = PyModule::new(py, &path)?;
    py.import("sys")?.getattr("modules")?.set_item(path, &module)?;
    parent.add(name.rsplit('.').next().unwrap_or(name), &module)?;
    Ok(module)
}
