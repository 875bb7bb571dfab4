//! Dtypes in Python are NumPy's: an array reports a dtype object, and the namespace holds scalar types.

use polyad::{DType, Kind};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;
use pyo3::{Borrowed, intern};

use crate::Object;
use crate::error::{Raised, Result};

fn numpy_dtype<'py>(description: &Object<'py>) -> PyResult<Object<'py>> {
    static CONSTRUCTOR: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    CONSTRUCTOR.import(description.py(), "numpy", "dtype")?.call1((description,))
}

/// Importing ml_dtypes takes ten times as long as importing NumPy, so it waits until it is needed.
fn bfloat16(py: Python<'_>) -> PyResult<&Py<PyAny>> {
    static OBJECT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let look_up = || Ok(numpy_dtype(&py.import("ml_dtypes")?.getattr("bfloat16")?)?.unbind());
    OBJECT.get_or_try_init(py, look_up)
}

/// A dtype that NumPy has by itself.
struct BuiltIn {
    dtype: DType,
    object: Py<PyAny>,
    scalar_type: Py<PyAny>,
}

fn built_in(py: Python<'_>) -> PyResult<&[BuiltIn]> {
    static ALL: PyOnceLock<Vec<BuiltIn>> = PyOnceLock::new();
    let one = |dtype: DType| {
        let object = numpy_dtype(&PyString::new(py, dtype.name()))?;
        Ok(BuiltIn {
            dtype,
            scalar_type: object.getattr("type")?.unbind(),
            object: object.unbind(),
        })
    };
    let look_up = || DType::all().filter(|&dtype| dtype != DType::BF16).map(one).collect();
    ALL.get_or_try_init(py, look_up).map(Vec::as_slice)
}

/// The class of dtypes, the abstract scalar types, and the other names of the concrete ones.
const NUMPYS_OWN: &str = "dtype generic number integer signedinteger unsignedinteger inexact floating \
    complexfloating bool_ byte ubyte short ushort intc uintc int_ uint intp uintp long ulong longlong \
    ulonglong half single double csingle cdouble";

/// What to tell someone whose array is not of numbers.
pub(crate) const LEFT_OUT: &str =
    "polyad leaves out strings, dates, records and objects, so use NumPy for those";

/// Adds the dtype names as NumPy's scalar types, because the dtype object of float64 equals `None`.
pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let numpy = module.py().import("numpy")?;
    NUMPYS_OWN.split_whitespace().try_for_each(|name| module.add(name, numpy.getattr(name)?))?;
    built_in(module.py())?.iter().try_for_each(|one| module.add(one.dtype.name(), &one.scalar_type))
}

/// A dtype, from anything that `numpy.dtype` takes.
#[derive(Clone, Copy)]
pub(crate) struct PyDType(pub(crate) DType);

/// The dtype of an optional argument.
pub(crate) fn given(dtype: Option<PyDType>) -> Option<DType> {
    dtype.map(|dtype| dtype.0)
}

/// The dtype that `description` names, and whether its bytes are in the other order.
pub(crate) fn with_byte_order(description: &Object) -> Result<(DType, bool)> {
    let py = description.py();
    let known = |object: &Object| -> PyResult<_> {
        let is_it = |one: &&BuiltIn| object.is(&one.object) || object.is(&one.scalar_type);
        Ok(built_in(py)?.iter().find(is_it).map(|one| one.dtype))
    };
    if let Some(dtype) = known(description)? {
        return Ok((dtype, false));
    }
    let name = description.cast::<PyString>().ok().and_then(|name| name.to_str().ok());
    if let Some(dtype) = name.and_then(|name| DType::all().find(|dtype| dtype.name() == name)) {
        return Ok((dtype, false));
    }
    let object = numpy_dtype(description)?;
    if let Some(dtype) = known(&object)? {
        return Ok((dtype, false));
    }
    let kind = match object.getattr(intern!(py, "kind"))?.extract()? {
        'b' => Some(Kind::Bool),
        'u' => Some(Kind::Unsigned),
        'i' => Some(Kind::Signed),
        'f' => Some(Kind::Float),
        'c' => Some(Kind::Complex),
        'V' if object.is(bfloat16(py)?) => return Ok((DType::BF16, false)),
        'S' | 'U' | 'T' | 'M' | 'm' | 'V' | 'O' => {
            bail!(DType, "dtype", "{object} is not a dtype of numbers"; "{LEFT_OUT}")
        }
        _ => None,
    };
    let itemsize = object.getattr(intern!(py, "itemsize"))?.extract()?;
    let Some(dtype) = kind.and_then(|kind| DType::from_kind(kind, itemsize)) else {
        bail!(
            DType, "dtype", "polyad has no dtype {object}";
            "use bool, an integer, a float of up to 64 bits or a complex type"
        );
    };
    Ok((dtype, !object.getattr(intern!(py, "isnative"))?.is_truthy()?))
}

impl FromPyObject<'_, '_> for PyDType {
    type Error = Raised;

    fn extract(description: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        match with_byte_order(&description)? {
            (dtype, false) => Ok(Self(dtype)),
            (dtype, true) => bail!(
                DType, "dtype", "{} has the other byte order", *description; "use {dtype}"
            ),
        }
    }
}

impl<'py> IntoPyObject<'py> for PyDType {
    type Target = PyAny;
    type Output = Object<'py>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let known = built_in(py)?.iter().find(|one| one.dtype == self.0);
        Ok(known.map_or_else(|| bfloat16(py), |one| Ok(&one.object))?.bind(py).clone())
    }
}
