//! NumPy's everyday methods.

use std::sync::OnceLock;

use polyad::{Array, Order};
use polyad_core::{Tuple, bail, layout};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::{PyArray, write};
use crate::Object;
use crate::arguments::{Integers, PyOrder, Shape};
use crate::error::Result;
use crate::fastcall::{Body, add_method, body_of, call_with_first, numbered};
use crate::input::{Input, Value};
use crate::slots::Pointer;

#[pymethods]
impl PyArray {
    /// A view with the axes reversed.
    #[getter(T)]
    fn reversed(slf: &Bound<Self>) -> Result<Self> {
        let x = Input::of(slf)?;
        Ok(x.view(x.t()))
    }

    /// A view with each matrix in the last two axes transposed.
    #[getter(mT)]
    fn transposed(slf: &Bound<Self>) -> Result<Self> {
        let x = Input::of(slf)?;
        Ok(x.view(x.matrix_transpose()?))
    }

    /// A view of the real parts; of a real array, the array itself.
    #[getter]
    fn real<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        let x = Input::of(slf)?;
        match x.dtype().is_complex() {
            true => x.view(x.real()?).into_object(slf.py()),
            false => Ok(slf.clone().into_any()),
        }
    }

    #[setter]
    fn set_real(slf: &Bound<Self>, value: Value) -> Result<()> {
        let value = value.operand();
        write(slf, "real", (&*slf.get().array()?, &[]), |out| {
            out.reborrow().real_mut()?.assign(value)
        })
    }

    /// A view of the imaginary parts; of a real array, zeros.
    #[getter]
    fn imag(slf: &Bound<Self>) -> Result<Self> {
        let x = Input::of(slf)?;
        Ok(x.view(x.imag()?))
    }

    #[setter]
    fn set_imag(slf: &Bound<Self>, value: Value) -> Result<()> {
        let value = value.operand();
        write(slf, "imag", (&*slf.get().array()?, &[]), |out| {
            out.reborrow().imag_mut()?.assign(value)
        })
    }

    /// The same elements in another shape; a view if the strides allow.
    #[pyo3(signature = (*shape, order=None, copy=None))]
    fn reshape(
        slf: &Bound<Self>,
        shape: &Bound<PyTuple>,
        order: Option<PyOrder>,
        copy: Option<bool>,
    ) -> Result<Self> {
        reshaped(&Input::of(slf)?, &Shape::from_varargs(shape)?, order, copy)
    }

    /// A view with the axes in the given order, or else reversed.
    #[pyo3(signature = (*axes))]
    fn transpose(slf: &Bound<Self>, axes: &Bound<PyTuple>) -> Result<Self> {
        if axes.iter().all(|axis| axis.is_none()) {
            return Self::reversed(slf);
        }
        let x = Input::of(slf)?;
        Ok(x.view(x.permute_dims(&Integers::from_varargs(axes)?.values)?))
    }

    /// A copy in new memory, by default in C order.
    #[pyo3(signature = (order=None))]
    fn copy(slf: &Bound<Self>, order: Option<PyOrder>) -> Result<Self> {
        let (x, order) = (Input::of(slf)?, order.unwrap_or(PyOrder::Fixed(Order::C)));
        let order = PyOrder::resolve(Some(order), &x);
        x.compute(|x| order.map_or_else(|| x.copy(), |order| x.copy_as(order)))
    }

    fn __copy__(slf: &Bound<Self>) -> Result<Self> {
        Input::of(slf)?.compute(Array::copy)
    }

    fn __deepcopy__(slf: &Bound<Self>, _memo: &Object) -> Result<Self> {
        Self::__copy__(slf)
    }

    /// A copy of the elements as a vector.
    #[pyo3(signature = (order=None))]
    fn flatten(slf: &Bound<Self>, order: Option<PyOrder>) -> Result<Self> {
        Input::of(slf)?.compute(|x| PyOrder::ravel(order, x))
    }

    /// Sets every element to `value`.
    fn fill(slf: &Bound<Self>, value: Value) -> Result<()> {
        let value = value.operand();
        write(slf, "fill", (&*slf.get().array()?, &[]), |out| out.assign(value))
    }

    /// `polyad.conj` of this array.
    fn conjugate<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        call_function("conj", slf, &PyTuple::empty(slf.py()), None)
    }

    /// `polyad.conj` of this array.
    #[pyo3(signature = (*arguments, **options))]
    fn conj<'py>(
        slf: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        call_function("conj", slf, arguments, options)
    }

    /// Sorts in place, unlike the function of this name, whose arguments it takes.
    #[pyo3(signature = (*arguments, **options))]
    fn sort<'py>(
        slf: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> Result<()> {
        let sorted = call_function("sort", slf, arguments, options)?;
        Self::fill(slf, sorted.extract()?)
    }

    /// Partitions in place, unlike the function of this name, whose arguments it takes.
    #[pyo3(signature = (*arguments, **options))]
    fn partition<'py>(
        slf: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> Result<()> {
        let partitioned = call_function("partition", slf, arguments, options)?;
        Self::fill(slf, partitioned.extract()?)
    }

    /// `polyad.compress` of this array.
    #[pyo3(signature = (condition, axis=None, out=None))]
    fn compress<'py>(
        slf: &Bound<'py, Self>,
        condition: &Object<'py>,
        axis: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        python!(slf.py(), "_native", "compress").call1((condition, slf, axis, out))
    }

    /// `polyad.put` into this array.
    #[pyo3(signature = (indices, values, mode="raise"))]
    fn put(slf: &Bound<Self>, indices: &Object, values: &Object, mode: &str) -> PyResult<()> {
        python!(slf.py(), "_native", "put").call1((slf, indices, values, mode)).map(drop)
    }

    /// Writes the elements to a file in C order: as bytes, or as text with `sep` between them.
    #[pyo3(signature = (file, /, sep="", format="%s"))]
    fn tofile(slf: &Bound<Self>, file: &Object, sep: &str, format: &str) -> PyResult<()> {
        let arguments = (file, sep, format).into_pyobject(slf.py())?;
        call_function("_tofile", slf, &arguments, None).map(drop)
    }
}

fn call_function<'py>(
    name: &str,
    array: &Bound<'py, PyArray>,
    arguments: &Bound<'py, PyTuple>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    static MODULE: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    let py = array.py();
    let module = MODULE.get_or_try_init(py, || py.import("polyad._native").map(Bound::unbind))?;
    let arguments: Vec<_> = [array.clone().into_any()].into_iter().chain(arguments).collect();
    module.bind(py).getattr(name)?.call(PyTuple::new(py, arguments)?, options)
}

/// The methods that are the module's functions of the same names, with the array first.
#[rustfmt::skip]
const SAME_AS_FUNCTIONS: [&str; 29] = [
    "all", "any", "argmax", "argmin", "argpartition", "argsort", "astype", "choose",
    "clip", "cumprod", "cumsum", "diagonal", "dot", "max", "mean", "min",
    "nonzero", "prod", "ravel", "repeat", "round", "searchsorted", "squeeze", "std",
    "sum", "swapaxes", "take", "trace", "var",
];

static BODIES: [OnceLock<Body>; SAME_AS_FUNCTIONS.len()] = [const { OnceLock::new() }; _];

/// # Safety
/// Python calls it as a method.
unsafe extern "C" fn same_as_function<const INDEX: usize>(
    array: Pointer,
    arguments: *const Pointer,
    count: ffi::Py_ssize_t,
    names: Pointer,
) -> Pointer {
    let body = *BODIES[INDEX].get().expect("it is stored before the method is added");
    // SAFETY: the caller's promise.
    unsafe { call_with_first(body, array, arguments, count, names) }
}

/// Adds the methods of [`SAME_AS_FUNCTIONS`] to the class, once `module` has the functions.
pub(crate) fn add_methods(module: &Bound<PyModule>) -> PyResult<()> {
    let methods: [Body; SAME_AS_FUNCTIONS.len()] = numbered!(same_as_function:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28
    );
    let class = module.getattr("Array")?.cast_into()?;
    for ((name, body), method) in SAME_AS_FUNCTIONS.into_iter().zip(&BODIES).zip(methods) {
        let function = module.getattr(name)?;
        body.get_or_init(|| body_of(&function));
        let doc = format!("`polyad.{name}` of this array.");
        add_method(&class, name, "($self, /, *arguments, **options)", &doc, method)?;
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn reshaped(
    x: &Input,
    shape: &Shape,
    order: Option<PyOrder>,
    copy: Option<bool>,
) -> Result<PyArray> {
    if order == Some(PyOrder::Keep) {
        bail!(Value, "reshape", "order K means nothing here"; "use C, F or A");
    }
    let shape = match shape {
        Shape::Known(shape) => shape,
        Shape::Traced(sizes) if PyOrder::resolve(order, x) != Some(Order::F) && copy.is_none() => {
            return Ok(x.view(x.reshape_to_sizes(sizes)?));
        }
        Shape::Traced(_) => {
            bail!(Trace, "reshape", "a length is traced"; "leave out `order` and `copy`")
        }
    };
    let (shape, order) = (&shape.values[..], PyOrder::resolve(order, x).unwrap_or_default());
    if copy == Some(false)
        && x.layout().reshape(&layout::infer_shape(x.shape(), shape)?, order)?.is_none()
    {
        bail!(
            Value, "reshape", "shape {} with strides {} cannot become {} without a copy",
            Tuple(x.shape()), Tuple(x.strides()), Tuple(shape); "pass `copy=None`"
        );
    }
    match copy {
        Some(true) => x.compute(|x| x.copy_as(order)?.reshape_in(shape, order)),
        _ if x.is_traced() || x.is_contiguous(order) => Ok(x.view(x.reshape_in(shape, order)?)),
        _ => Ok(x.view(x.run(|x| x.reshape_in(shape, order))?)),
    }
}
