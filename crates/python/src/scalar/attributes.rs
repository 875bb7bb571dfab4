//! What a scalar has in common with a 0-d array, and with one of Python's numbers.

#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own code trips it when it comes through a macro")]

use polyad::Scalar;
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyDict, PyEllipsis, PyFloat, PyInt, PyTuple};
use pyo3::{PyTypeInfo, intern};

use super::{Content, PyScalar, Single, as_result};
use crate::Object;
use crate::class::PyArray;
use crate::dtype::PyDType;
use crate::error::{Result, type_name};
use crate::input::to_python;

#[inline]
pub(super) fn single<'a>(slf: &'a Bound<PyScalar>) -> Result<Single<'a>> {
    match Single::of(slf.as_any().as_borrowed()) {
        Some(single) => Ok(single),
        None => {
            bail!(DType, "Scalar", "a {} has no value", type_name(slf); "do not derive from `Scalar`")
        }
    }
}

fn array_of<'py>(slf: &Bound<'py, PyScalar>) -> Result<Object<'py>> {
    PyArray::new(single(slf)?.to_array()?).into_object(slf.py())
}

/// The value, as one of Python's own numbers.
#[inline]
pub(super) fn number_of<'py>(slf: &Bound<'py, PyScalar>) -> Result<Object<'py>> {
    match single(slf)?.value {
        Content::Inline(value) => Ok(to_python(slf.py(), value.to_scalar())?),
        Content::Held(_) => Ok(array_of(slf)?.call_method0(intern!(slf.py(), "item"))?),
    }
}

/// The value, passed through the type `T`.
#[inline]
fn converted<'py, T: PyTypeInfo>(slf: &Bound<'py, PyScalar>) -> Result<Object<'py>> {
    let value = match single(slf)?.value {
        Content::Inline(value) => to_python(slf.py(), value.to_scalar())?,
        Content::Held(_) => array_of(slf)?,
    };
    let is_done = value.is_exact_instance_of::<T>();
    Ok(if is_done { value } else { slf.py().get_type::<T>().call1((value,))? })
}

fn refuse_write(operation: &'static str) -> Result<()> {
    bail!(DType, operation, "a scalar cannot be changed"; "make it an array with `asarray`")
}

#[pymethods]
impl PyScalar {
    /// The type of the value, as a NumPy dtype.
    #[getter]
    fn dtype(slf: &Bound<Self>) -> Result<PyDType> {
        Ok(PyDType(single(slf)?.dtype()))
    }

    /// The real part.
    #[getter]
    fn real<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        match single(slf)? {
            own if own.is_weak || own.dtype().is_complex() => {
                as_result(array_of(slf)?.getattr(intern!(slf.py(), "real"))?)
            }
            _ => Ok(slf.clone().into_any()),
        }
    }

    /// The value, as one of Python's own numbers.
    #[pyo3(signature = (*index))]
    fn item<'py>(slf: &Bound<'py, Self>, index: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
        if index.is_empty() {
            number_of(slf)
        } else {
            Ok(array_of(slf)?.call_method1("item", index)?)
        }
    }

    /// Whether it is a whole number.
    fn is_integer<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        Ok(converted::<PyFloat>(slf)?.call_method0("is_integer")?)
    }

    /// Refuses, as a scalar cannot be changed.
    fn fill(&self, _value: &Object) -> Result<()> {
        refuse_write("fill")
    }

    fn __getitem__<'py>(slf: &Bound<'py, Self>, key: &Object<'py>) -> Result<Object<'py>> {
        if key.is(PyEllipsis::get(slf.py())) {
            return array_of(slf);
        }
        Ok(array_of(slf)?.get_item(key)?)
    }

    fn __setitem__(&self, _key: &Object, _value: &Object) -> Result<()> {
        refuse_write("assign")
    }

    #[inline]
    fn __bool__(slf: &Bound<Self>) -> Result<bool> {
        Ok(match single(slf)?.value {
            Content::Inline(value) => match value.to_scalar() {
                Scalar::Bool(truth) => truth,
                Scalar::Complex(z) => z.re != 0.0 || z.im != 0.0,
                real => real.to_f64() != 0.0,
            },
            Content::Held(_) => array_of(slf)?.is_truthy()?,
        })
    }

    fn __int__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        converted::<PyInt>(slf)
    }

    fn __float__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        converted::<PyFloat>(slf)
    }

    fn __complex__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        converted::<PyComplex>(slf)
    }

    fn __index__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        let dtype = single(slf)?.dtype();
        if !dtype.is_integer() {
            bail!(DType, "index", "a scalar of {dtype} is not an integer"; "convert it with `int`");
        }
        converted::<PyInt>(slf)
    }

    #[pyo3(signature = (ndigits=None))]
    fn __round__<'py>(slf: &Bound<'py, Self>, ndigits: Option<i32>) -> Result<Object<'py>> {
        Ok(match ndigits {
            // Python rounds its own numbers exactly, which scaling by a power of ten does not.
            Some(ndigits) if single(slf)?.is_weak => {
                number_of(slf)?.call_method1("__round__", (ndigits,))?
            }
            Some(ndigits) => slf.call_method1("round", (ndigits,))?,
            None => array_of(slf)?.call_method0("__round__")?,
        })
    }

    fn __str__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        Ok(array_of(slf)?.str()?.into_any())
    }

    fn __repr__(slf: &Bound<Self>) -> Result<String> {
        Ok(match single(slf)?.value {
            Content::Inline(value) => {
                let text = slf.str()?;
                match (value.dtype(), text.to_cow()?.trim_matches(['(', ')'])) {
                    (polyad::DType::Bool, truth) => format!("np.{truth}_"),
                    (polyad::DType::BF16, number) => format!("bfloat16({number})"),
                    (dtype, number) => format!("np.{dtype}({number})"),
                }
            }
            Content::Held(array) => format!("{array:?}"),
        })
    }

    fn __copy__<'py>(slf: Bound<'py, Self>) -> Bound<'py, Self> {
        slf
    }

    fn __deepcopy__<'py>(slf: Bound<'py, Self>, _memo: &Object) -> Bound<'py, Self> {
        slf
    }

    /// It is stored as a 0-d array.
    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> Result<(Object<'py>, (Object<'py>,))> {
        let restore = slf.py().import("polyad._pickling")?.getattr("scalar")?;
        Ok((restore, (array_of(slf)?,)))
    }
}

/// Forwards attributes and methods to the object that `$source` makes of a scalar.
macro_rules! borrowed {
    ($source:ident, $whose:literal: $($attribute:ident)*; $($method:ident)*) => {
        #[pymethods]
        #[allow(non_snake_case, reason = "they are Python's names")]
        impl PyScalar {
            $(
                #[doc = concat!("As for ", $whose, ".")]
                #[getter]
                fn $attribute<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
                    as_result($source(slf)?.getattr(intern!(slf.py(), stringify!($attribute)))?)
                }
            )*
            $(
                #[doc = concat!("As for ", $whose, ".")]
                #[pyo3(signature = (*arguments, **options))]
                fn $method<'py>(
                    slf: &Bound<'py, Self>,
                    arguments: &Bound<'py, PyTuple>,
                    options: Option<&Bound<'py, PyDict>>,
                ) -> Result<Object<'py>> {
                    let name = intern!(slf.py(), stringify!($method));
                    as_result($source(slf)?.call_method(name, arguments, options)?)
                }
            )*
        }
    };
}

borrowed! {
    array_of, "a 0-d array":
    T base data device flags flat imag itemsize nbytes ndim shape size strides;
    __array__ __array_namespace__ __dlpack__ __dlpack_device__ __format__
    all any argmax argmin argsort astype block_until_ready clip conj conjugate copy cumprod cumsum
    describe diagonal dot flatten max mean min nonzero prod ravel release repeat reshape round searchsorted
    squeeze std sum swapaxes take to_device tobytes tolist trace transpose var
    argpartition choose compress tofile view
}

borrowed! {
    number_of, "Python's number of this value":
    denominator numerator;
    __ceil__ __floor__ __trunc__ as_integer_ratio bit_count bit_length
}
