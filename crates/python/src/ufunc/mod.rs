//! The class `ufunc`, and one of it for each element-wise function.

mod call;
pub(crate) mod errstate;
mod methods;
mod shortcut;

use polyad::Ufunc;
use polyad_array::raw;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::Object;
use crate::error::Result;
use crate::exchange::{handed_over_ufunc, has_own_rules};
use crate::input::to_python;

/// NumPy's other names for the functions.
const ALIASES: [(&str, Ufunc); 18] = [
    ("absolute", Ufunc::Abs),
    ("arccos", Ufunc::Acos),
    ("arccosh", Ufunc::Acosh),
    ("arcsin", Ufunc::Asin),
    ("arcsinh", Ufunc::Asinh),
    ("arctan", Ufunc::Atan),
    ("arctan2", Ufunc::Atan2),
    ("arctanh", Ufunc::Atanh),
    ("bitwise_not", Ufunc::BitwiseInvert),
    ("conjugate", Ufunc::Conj),
    ("degrees", Ufunc::Rad2Deg),
    ("invert", Ufunc::BitwiseInvert),
    ("left_shift", Ufunc::BitwiseLeftShift),
    ("mod", Ufunc::Remainder),
    ("power", Ufunc::Pow),
    ("radians", Ufunc::Deg2Rad),
    ("right_shift", Ufunc::BitwiseRightShift),
    ("true_divide", Ufunc::Divide),
];

const SPECIAL: [Ufunc; 12] = [
    Ufunc::Betaln,
    Ufunc::Digamma,
    Ufunc::Erf,
    Ufunc::Erfc,
    Ufunc::Erfinv,
    Ufunc::Expit,
    Ufunc::Gammaln,
    Ufunc::LogExpit,
    Ufunc::LogNdtr,
    Ufunc::Logit,
    Ufunc::Ndtr,
    Ufunc::Xlogy,
];

/// Adds each ufunc to `module`, or to its submodule `special` or `nn`, which must exist.
pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let new = |ufunc| Bound::new(module.py(), PyUfunc { ufunc, vectorcall: shortcut::vectorcall });
    let class = shortcut::class(&new(Ufunc::Add)?)?;
    module.add("ufunc", &class)?;
    for (ufunc, doc) in raw::described_ufuncs() {
        let (home, path) = match ufunc {
            // It takes a number of decimals, so it is an ordinary function.
            Ufunc::Round => continue,
            _ if SPECIAL.contains(&ufunc) => {
                (module.getattr("special")?.cast_into()?, "polyad.special")
            }
            Ufunc::Gelu | Ufunc::Sigmoid => (module.getattr("nn")?.cast_into()?, "polyad.nn"),
            _ => (module.clone(), "polyad"),
        };
        let object = new(ufunc)?;
        object.setattr("__class__", &class)?;
        object.setattr("__doc__", doc.trim_start())?;
        object.setattr("__module__", path)?;
        object.setattr("__qualname__", ufunc.name())?;
        home.add(ufunc.name(), object)?;
    }
    for (alias, ufunc) in ALIASES {
        module.add(alias, module.getattr(ufunc.name())?)?;
    }
    errstate::register(module)
}

/// A function of each element, such as `add` or `sqrt`.
///
/// Call it with its operands, and optionally `out`, `where`, `dtype`, `casting` and `order`.
#[pyclass(name = "ufunc", module = "polyad._native", frozen, dict, weakref, subclass)]
pub(crate) struct PyUfunc {
    ufunc: Ufunc,
    vectorcall: shortcut::Vectorcall,
}

#[pymethods]
impl PyUfunc {
    #[pyo3(signature = (*arguments, **options))]
    fn __call__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> Result<Object<'py>> {
        if let Some(result) = self.hand_over(arguments, options)? {
            return Ok(result);
        }
        call::with_options(self.ufunc, arguments.iter().collect(), options, arguments.py())
    }

    /// The number of operands.
    #[getter]
    fn nin(&self) -> usize {
        self.ufunc.operand_count()
    }

    /// The number of results.
    #[getter]
    fn nout(&self) -> usize {
        self.ufunc.result_count()
    }

    /// The number of operands and results together.
    #[getter]
    fn nargs(&self) -> usize {
        self.nin() + self.nout()
    }

    /// The result of reducing no values, or `None`.
    #[getter]
    fn identity<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.ufunc.identity().map(|identity| to_python(py, identity)).transpose()
    }

    /// `None`, because it works on single elements and not on sub-arrays.
    #[getter]
    fn signature(&self) -> Option<String> {
        None
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.ufunc.name()
    }

    #[getter]
    fn __signature__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        python!(py, "_signatures", "of_ufunc").call1((self.nin(), self.nout()))
    }

    /// A name makes pickle store a reference to the object in its module.
    fn __reduce__(&self) -> &'static str {
        self.ufunc.name()
    }

    fn __repr__(&self) -> String {
        format!("<ufunc '{}'>", self.ufunc.name())
    }
}

impl PyUfunc {
    /// The result from another library, if an argument is a value with rules of its own.
    #[inline]
    fn hand_over<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Option<Object<'py>>> {
        for argument in arguments.iter_borrowed() {
            if has_own_rules(&argument)? {
                return handed_over_ufunc(self.ufunc.name(), arguments, options);
            }
        }
        Ok(None)
    }
}
