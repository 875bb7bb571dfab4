//! polyad's errors as the exceptions that NumPy raises in their place.

use std::io::ErrorKind::OutOfMemory;

use polyad::{Error, ErrorKind};
use pyo3::exceptions::*;
use pyo3::prelude::*;

pyo3::import_exception!(numpy.exceptions, AxisError);
pyo3::import_exception!(numpy.linalg, LinAlgError);
pyo3::create_exception!(
    polyad,
    TraceError,
    PyTypeError,
    "A function did something that cannot be done under `grad`, `vmap` or `jit`."
);

/// A Python exception. Both polyad's errors and PyO3's convert to it with `?`.
///
/// It is boxed, or it would be the larger part of most results.
pub(crate) struct Raised(Box<PyErr>);

pub(crate) type Result<T> = std::result::Result<T, Raised>;

impl From<PyErr> for Raised {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self(Box::new(error))
    }
}

impl From<pyo3::CastError<'_, '_>> for Raised {
    fn from(error: pyo3::CastError) -> Self {
        PyErr::from(error).into()
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        *raised.0
    }
}

impl From<Error> for Raised {
    #[cold]
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let by_kind = || match error.kind() {
            ErrorKind::Axis => AxisError::new_err(message),
            ErrorKind::Index => PyIndexError::new_err(message),
            ErrorKind::DType => PyTypeError::new_err(message),
            ErrorKind::Overflow => PyOverflowError::new_err(message),
            ErrorKind::Memory => PyMemoryError::new_err(message),
            ErrorKind::LinAlg => LinAlgError::new_err(message),
            ErrorKind::Device => PyRuntimeError::new_err(message),
            ErrorKind::Trace => TraceError::new_err(message),
            ErrorKind::Io => {
                let source = error.downcast_ref();
                // Given the number, `OSError` picks its own subclass, such as `FileNotFoundError`.
                match source.and_then(std::io::Error::raw_os_error) {
                    Some(number) => PyOSError::new_err((number, message)),
                    None if source.is_some_and(|cause| cause.kind() == OutOfMemory) => {
                        PyMemoryError::new_err(message)
                    }
                    None => PyOSError::new_err(message),
                }
            }
            _ => PyValueError::new_err(message),
        };
        let own = error.downcast_ref::<PyErr>();
        let raised = own.map_or_else(by_kind, |own| Python::attach(|py| own.clone_ref(py)));
        match error.site().and_then(|site| site.downcast_ref::<Py<PyAny>>()) {
            Some(site) => Python::attach(|py| {
                site.bind(py)
                    .call_method1("blame", (raised,))
                    .map_or_else(|other| other, PyErr::from_value)
            }),
            None => raised,
        }
        .into()
    }
}

impl From<Raised> for Error {
    /// Wraps an exception so that it passes through Rust code and comes back unchanged.
    fn from(raised: Raised) -> Self {
        let kind = Python::attach(|py| {
            let kinds = [
                (py.get_type::<PyIndexError>(), ErrorKind::Index),
                (py.get_type::<PyOverflowError>(), ErrorKind::Overflow),
                (py.get_type::<PyValueError>(), ErrorKind::Value),
                (py.get_type::<LinAlgError>(), ErrorKind::LinAlg),
                (py.get_type::<TraceError>(), ErrorKind::Trace),
            ];
            let own = raised.0.get_type(py);
            kinds.into_iter().find_map(|(class, kind)| class.is(&own).then_some(kind))
        });
        Self::other(*raised.0).of_kind(kind.unwrap_or(ErrorKind::Other))
    }
}

/// The name of an object's type, for a message.
pub(crate) fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().name().map_or_else(|_| "object".into(), |name| name.to_string())
}
