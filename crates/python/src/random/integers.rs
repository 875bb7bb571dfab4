//! The methods that draw uniform integers and bytes.

use polyad::{DType, Scalar};
use polyad_array::raw;
use polyad_core::{Constant, bail};
use pyo3::exceptions::{PyDeprecationWarning, PyOverflowError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyInt, PyList};

use super::generator::PyGenerator;
use super::random_state::PyRandomState;
use super::stream::{Size, Stream, inline_number, is_staged};
use crate::Object;
use crate::arguments::{Integers, is_list_or_tuple, length};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Value, to_python};
use crate::scalar::from_constant;

/// What integers are drawn as.
#[derive(Clone, Copy)]
struct Kind {
    dtype: DType,
    /// Whether one draw is Python's own `int` or `bool`, and not a scalar.
    is_plain: bool,
}

impl Kind {
    const SCALAR: Self = Self { dtype: DType::I64, is_plain: false };
    const INT: Self = Self { dtype: DType::I64, is_plain: true };

    fn of(dtype: &Object) -> Result<Self> {
        let py = dtype.py();
        let is_plain = dtype.is(py.get_type::<PyInt>()) || dtype.is(py.get_type::<PyBool>());
        Ok(Self { dtype: dtype.extract::<PyDType>()?.0, is_plain })
    }
}

/// The ends of a range, as the caller gave them. With one, it starts at `start`.
struct Range<'a, 'py> {
    start: i64,
    low: &'a Object<'py>,
    high: Option<&'a Object<'py>>,
    is_inclusive: bool,
}

impl Stream {
    fn integers<'py>(
        &self,
        operation: &'static str,
        Range { start, low, high, mut is_inclusive }: Range<'_, 'py>,
        size: Option<Integers>,
        kind: Kind,
    ) -> Result<Object<'py>> {
        let py = low.py();
        let (low, high) = match high {
            Some(high) => (bound(operation, low)?, high),
            None => (start.into(), low),
        };
        // A list may hold the bound just past the greatest `uint64`, which no array can.
        let lowered;
        let high = match bound(operation, high) {
            Err(_) if !is_inclusive && is_list_or_tuple(high) => {
                (lowered, is_inclusive) = (minus_one(high, 0)?, true);
                bound(operation, &lowered)?
            }
            high => high?,
        };
        if size.is_none()
            && !is_staged()
            && kind.dtype == DType::I64
            && let [Some(Scalar::Int(low)), Some(Scalar::Int(high))] =
                [&low, &high].map(inline_number)
        {
            let draw = self.with(py, 1, |own| {
                raw::draw_one(operation, own, |stream, out| {
                    stream.integers_between((low, high), is_inclusive, out)
                })
            })?;
            return match kind.is_plain {
                true => Ok(to_python(py, draw.into())?),
                false => from_constant(py, Constant::of(draw), false),
            };
        }
        let size = Size::new(operation, size, &[&low, &high])?;
        let draws =
            self.draw_in((py, operation), [&low, &high], &size, move |own, [low, high], shape| {
                let draws = match is_inclusive {
                    true => own.integers_inclusive(low, high, shape, kind.dtype),
                    false => own.integers(low, high, shape, kind.dtype),
                };
                draws.map_err(|error| error.during(operation))
            })?;
        if kind.is_plain { size.deliver(py, draws) } else { size.deliver_typed(py, draws) }
    }

    fn bytes<'py>(&self, py: Python<'py>, len: isize) -> Result<Bound<'py, PyBytes>> {
        let len = length("bytes", len)?;
        let draws = self.with(py, len, |own| own.bytes(len))?;
        Ok(PyBytes::new_with(py, len, |bytes| {
            bytes.copy_from_slice(draws.as_bytes().unwrap_or_default());
            Ok(())
        })?)
    }
}

/// A bound of a range. As in NumPy, one that no dtype holds is a `ValueError`.
#[inline]
fn bound<'a, 'py>(operation: &'static str, object: &'a Object<'py>) -> Result<Value<'a, 'py>> {
    object.extract::<Value>().or_else(|error| {
        let error = PyErr::from(error);
        if error.is_instance_of::<PyOverflowError>(object.py()) {
            bail!(Value, operation, "a bound does not fit in 64 bits"; "use a narrower range");
        }
        Err(error.into())
    })
}

/// Nested lists with each number one less.
fn minus_one<'py>(nested: &Object<'py>, depth: usize) -> PyResult<Object<'py>> {
    // No array has more axes, and a list may hold itself.
    if !is_list_or_tuple(nested) || depth > 64 {
        return nested.sub(1);
    }
    let lowered = PyList::empty(nested.py());
    nested.try_iter()?.try_for_each(|item| lowered.append(minus_one(&item?, depth + 1)?))?;
    Ok(lowered.into_any())
}

#[pymethods]
impl PyGenerator {
    /// Integers from `low` up to `high`, which is included only with `endpoint`. With one bound, from
    /// 0 up to that. The dtype is `int64` by default.
    #[pyo3(signature = (low, high=None, size=None, dtype=None, endpoint=false))]
    fn integers<'py>(
        &self,
        low: &Object<'py>,
        high: Option<&Object<'py>>,
        size: Option<Integers>,
        dtype: Option<&Object>,
        endpoint: bool,
    ) -> Result<Object<'py>> {
        let range = Range { start: 0, low, high, is_inclusive: endpoint };
        self.0.integers("integers", range, size, dtype.map_or(Ok(Kind::SCALAR), Kind::of)?)
    }

    /// `length` random bytes.
    fn bytes<'py>(&self, py: Python<'py>, length: isize) -> Result<Bound<'py, PyBytes>> {
        self.0.bytes(py, length)
    }
}

#[pymethods]
impl PyRandomState {
    /// Integers from `low` up to but not including `high`. With one bound, from 0 up to that. The
    /// dtype is `int` by default.
    #[pyo3(signature = (low, high=None, size=None, dtype=None))]
    fn randint<'py>(
        &self,
        low: &Object<'py>,
        high: Option<&Object<'py>>,
        size: Option<Integers>,
        dtype: Option<&Object>,
    ) -> Result<Object<'py>> {
        let range = Range { start: 0, low, high, is_inclusive: false };
        self.0.integers("randint", range, size, dtype.map_or(Ok(Kind::INT), Kind::of)?)
    }

    /// Integers from `low` to `high`, which is included. With one bound, from 1 to that. As in
    /// NumPy, it is deprecated in favour of `randint`.
    #[pyo3(signature = (low, high=None, size=None))]
    fn random_integers<'py>(
        &self,
        low: &Object<'py>,
        high: Option<&Object<'py>>,
        size: Option<Integers>,
    ) -> Result<Object<'py>> {
        let (py, message) =
            (low.py(), c"random_integers is deprecated; use randint(low, high + 1)");
        PyErr::warn(py, &py.get_type::<PyDeprecationWarning>(), message, 1)?;
        let range = Range { start: 1, low, high, is_inclusive: true };
        self.0.integers("random_integers", range, size, Kind::SCALAR)
    }

    /// `length` random bytes.
    fn bytes<'py>(&self, py: Python<'py>, length: isize) -> Result<Bound<'py, PyBytes>> {
        self.0.bytes(py, length)
    }
}
