//! Arrays and numbers as arguments, and their results as new arrays or as views.

use std::cell::Ref;
use std::ops::Deref;

use polyad::{Array, Complex, Operand, Scalar};
use polyad_array::raw;
use polyad_core::Dense;
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyTuple};

use crate::class::PyArray;
use crate::error::{Raised, Result};
use crate::exchange;
use crate::scalar::{Computed, Content, Single};

/// Work on fewer elements than this is over before another thread could make use of the GIL.
const LONG_WORK: usize = 1 << 15;

/// Runs `job`, letting other Python threads run meanwhile if it touches many `elements`. Any job
/// may have to wait for a GPU, if one is in use.
#[inline]
pub(crate) fn work<T: Send>(py: Python, elements: usize, job: impl FnOnce() -> T + Send) -> T {
    if is_long(elements) { py.detach(job) } else { job() }
}

/// Whether [`work`] on so many `elements` releases the GIL.
#[inline]
pub(crate) fn is_long(elements: usize) -> bool {
    elements >= LONG_WORK || polyad_core::accelerator::is_any_open()
}

/// A new array from `job`. It always releases the GIL, for work whose size is not known before.
pub(crate) fn create(
    py: Python,
    job: impl FnOnce() -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    create_up_to(py, usize::MAX, job)
}

/// As [`create`], for work that touches at most so many `elements`.
#[inline]
pub(crate) fn create_up_to(
    py: Python,
    elements: usize,
    job: impl FnOnce() -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    Ok(work(py, elements, || job().and_then(unshared)).map(PyArray::new)?)
}

/// Copies `array` if it shares memory. Sharing is invisible in Rust, but a Python write reveals it.
#[inline]
pub(crate) fn unshared(array: Array) -> polyad::Result<Array> {
    if raw::as_dense(&array).is_none_or(Dense::is_exclusive) { Ok(array) } else { array.copy() }
}

/// An argument that is an array, or anything that `asarray` takes.
pub(crate) struct Input<'a, 'py> {
    object: Borrowed<'a, 'py, PyAny>,
    array: Held<'a>,
}

enum Held<'a> {
    Ours(Ref<'a, Array>),
    /// Boxed, to keep the usual case small enough to pass in registers.
    Converted(Box<Array>),
}

fn convert(object: &Bound<PyAny>) -> Result<Box<Array>> {
    exchange::check_hides_nothing(object)?;
    Ok(Box::new(exchange::import(object, None)?.array))
}

impl<'a, 'py> FromPyObject<'a, 'py> for Input<'a, 'py> {
    type Error = Raised;

    #[inline(always)]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> Result<Self> {
        let array = match PyArray::from_object(object) {
            Some(ours) => Held::Ours(ours.array()?),
            None => Held::Converted(convert(&object)?),
        };
        Ok(Self { object, array })
    }
}

impl Deref for Input<'_, '_> {
    type Target = Array;

    #[inline]
    fn deref(&self) -> &Array {
        match &self.array {
            Held::Ours(array) => array,
            Held::Converted(array) => array,
        }
    }
}

impl<'a, 'py> Input<'a, 'py> {
    #[inline]
    pub(crate) fn of<T>(object: &'a Bound<'py, T>) -> Result<Self> {
        Self::extract(object.as_any().as_borrowed())
    }

    /// As `of`, for an operation that reads no element, and so needs no guard under `jit`.
    #[inline]
    pub(crate) fn unread(object: &'a Bound<'py, PyArray>) -> Result<Self> {
        Ok(Self { object: object.as_any().as_borrowed(), array: Held::Ours(object.get().peek()?) })
    }

    /// An argument that the caller has converted to `array`.
    pub(crate) fn converted(object: &'a Bound<'py, PyAny>, array: Array) -> Self {
        Self { object: object.as_borrowed(), array: Held::Converted(Box::new(array)) }
    }

    #[inline]
    pub(crate) fn py(&self) -> Python<'py> {
        self.object.py()
    }

    /// Runs `job` on the array, with the GIL released if it is large.
    #[inline]
    pub(crate) fn run<T: Send>(
        &self,
        job: impl FnOnce(&Array) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        let array = &**self;
        Ok(work(self.py(), raw::stored_size(array), || job(array))?)
    }

    /// The result of `job`, in memory of its own.
    #[inline]
    pub(crate) fn compute(
        &self,
        job: impl FnOnce(&Array) -> polyad::Result<Array> + Send,
    ) -> Result<PyArray> {
        self.run(|array| unshared(job(array)?)).map(PyArray::new)
    }

    /// Wraps `result` without a copy, for an operation where NumPy too gives a view if it can.
    #[inline(always)]
    pub(crate) fn view(&self, result: Array) -> PyArray {
        // Traced arrays have no memory to compare, so they count as views.
        let (own, results) = (raw::as_dense(self), raw::as_dense(&result));
        let data = |dense: &Dense| dense.buffer().data();
        match PyArray::from_object(self.object) {
            _ if own.map(data) != results.map(data) => PyArray::new(result),
            Some(ours) => ours.view_of(self.object, result),
            None => {
                let is_borrowed = own.is_some_and(|own| own.buffer().is_foreign());
                PyArray::with_base(result, is_borrowed.then(|| self.object.to_owned().unbind()))
            }
        }
    }
}

/// A sequence of arrays, or an array to be taken row by row.
pub(crate) struct Arrays(pub(crate) Vec<Array>);

impl FromPyObject<'_, '_> for Arrays {
    type Error = Raised;

    fn extract(sequence: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let mut arrays = Vec::with_capacity(4);
        let mut push = |item: &Bound<PyAny>| -> Result<()> {
            Ok(polyad_core::memory::try_push("asarray", &mut arrays, Input::of(item)?.clone())?)
        };
        if sequence.is_exact_instance_of::<PyTuple>() {
            sequence.cast::<PyTuple>()?.iter_borrowed().try_for_each(|item| push(&item))?;
        } else {
            sequence.try_iter()?.try_for_each(|item| push(&item?))?;
        }
        Ok(Self(arrays))
    }
}

impl Arrays {
    /// The result of `job`, in memory of its own.
    pub(crate) fn compute(
        &self,
        py: Python,
        job: impl FnOnce(&[Array]) -> polyad::Result<Array> + Send,
    ) -> Result<PyArray> {
        let elements = self.0.iter().map(raw::stored_size).fold(0, usize::saturating_add);
        Ok(work(py, elements, || unshared(job(&self.0)?)).map(PyArray::new)?)
    }
}

/// The value of one of Python's own numbers. NumPy's scalars have dtypes, so they are arrays.
#[inline(always)]
pub(crate) fn number(object: &Bound<PyAny>) -> PyResult<Option<Scalar>> {
    Ok(Some(if object.is_exact_instance_of::<PyFloat>() {
        Scalar::Float(object.cast_exact::<PyFloat>()?.value())
    } else if object.is_exact_instance_of::<PyBool>() {
        Scalar::Bool(object.is_truthy()?)
    } else if object.is_instance_of::<PyInt>() {
        small_integer(object).map_or_else(|| large_integer(object), |whole| Ok(whole.into()))?
    } else if object.is_exact_instance_of::<PyComplex>() {
        Scalar::Complex(object.extract::<Complex<f64>>()?)
    } else {
        return Ok(None);
    }))
}

/// The value of an `int`, if it fits. `object` must be one.
#[inline(always)]
pub(crate) fn small_integer(object: &Bound<PyAny>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: it is a live object. For an `int`, the call cannot fail.
    let whole = unsafe { pyo3::ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(whole)
}

#[cold]
fn large_integer(object: &Bound<PyAny>) -> PyResult<Scalar> {
    object.extract().map(Scalar::Int).or_else(|_| object.extract().map(Scalar::LargeInt))
}

/// A scalar as one of Python's own numbers.
#[inline(always)]
pub(crate) fn to_python(py: Python<'_>, scalar: Scalar) -> PyResult<Bound<'_, PyAny>> {
    use pyo3::IntoPyObjectExt;
    // SAFETY: each call returns a new number or null. PyO3's own conversions panic at null.
    unsafe {
        let number = match scalar {
            Scalar::Bool(truth) => return truth.into_bound_py_any(py),
            Scalar::Int(whole) => match i64::try_from(whole) {
                Ok(whole) => pyo3::ffi::PyLong_FromLongLong(whole),
                Err(_) => return whole.into_bound_py_any(py),
            },
            Scalar::Complex(z) => pyo3::ffi::PyComplex_FromDoubles(z.re, z.im),
            real => pyo3::ffi::PyFloat_FromDouble(real.to_f64()),
        };
        Bound::from_owned_ptr_or_err(py, number)
    }
}

/// An argument that is a weak number, a scalar or an array.
pub(crate) enum Value<'a, 'py> {
    Number(Scalar),
    Scalar(Single<'a>),
    Array(Input<'a, 'py>),
}

impl<'a, 'py> FromPyObject<'a, 'py> for Value<'a, 'py> {
    type Error = Raised;

    #[inline(always)]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> Result<Self> {
        if PyArray::from_object(object).is_none() {
            if let Some(number) = number(&object)? {
                return Ok(Self::Number(number));
            }
            if let Some(scalar) = Single::of(object) {
                return Ok(Self::Scalar(scalar));
            }
        }
        Input::extract(object).map(Self::Array)
    }
}

impl From<i64> for Value<'_, '_> {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl Value<'_, '_> {
    #[inline]
    pub(crate) fn operand(&self) -> Operand<'_> {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Scalar(scalar) => scalar.operand(),
            Self::Array(array) => (&**array).into(),
        }
    }

    /// Whether it is one of Python's numbers, or a scalar that stands for one.
    #[inline]
    pub(crate) fn is_weak(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Scalar(Single { is_weak: true, .. }))
    }

    /// The number itself, or an array's only element.
    pub(crate) fn scalar(&self) -> Result<Scalar> {
        Ok(match self {
            Self::Number(number) => *number,
            Self::Scalar(Single { value: Content::Inline(value), .. }) => value.to_scalar(),
            Self::Scalar(Single { value: Content::Held(array), .. }) => array.to_scalar()?,
            Self::Array(array) => array.to_scalar()?,
        })
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        if let Self::Array(array) = self { raw::stored_size(array) } else { 1 }
    }

    /// An upper bound on the size that the two broadcast to.
    #[inline]
    pub(crate) fn size_with(&self, other: &Value) -> usize {
        match (self, other) {
            (Self::Array(a), Value::Array(b)) => size_together(a, b),
            _ => self.size().saturating_mul(other.size()),
        }
    }
}

/// An upper bound on the size that the two broadcast to.
#[inline]
pub(crate) fn size_together(a: &Array, b: &Array) -> usize {
    let (Some(a), Some(b)) =
        (raw::as_dense(a).map(Dense::layout), raw::as_dense(b).map(Dense::layout))
    else {
        return 0;
    };
    if a.has_shape(b.shape()) { a.size() } else { a.size().saturating_mul(b.size()) }
}

/// A tuple of results, each in memory of its own.
pub(crate) fn fresh_tuple(
    py: Python<'_>,
    results: impl IntoIterator<Item = Array>,
) -> Result<Bound<'_, PyTuple>> {
    Ok(PyTuple::new(
        py,
        results.into_iter().map(Computed::of).collect::<polyad::Result<Vec<_>>>()?,
    )?)
}

/// The same memory, refusing writes. A traced array has none, and is returned as it is.
pub(crate) fn read_only(array: &Array) -> Array {
    raw::as_dense(array).map_or_else(|| array.clone(), |x| raw::from_dense(x.clone().read_only()))
}
