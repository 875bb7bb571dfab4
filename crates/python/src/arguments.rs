//! Shapes, axes and orders, as Python's users write them.

use polyad::{Array, Axes, DType, Order, Size, Spec};
use polyad_core::memory::check_room;
use polyad_core::{PerAxis, Tuple, bail, per_axis};
use pyo3::Borrowed;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyList, PyTuple};

use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::{Raised, Result, TraceError};
use crate::scalar::{Single, from_array, position};

/// An integer, clamped to `isize`. One that does not fit is out of range for any array anyway.
#[inline(always)]
pub(crate) fn saturated(integer: &Bound<PyAny>) -> PyResult<isize> {
    position(integer.as_borrowed()).map_or_else(|| saturated_index(integer), Ok)
}

fn saturated_index(integer: &Bound<PyAny>) -> PyResult<isize> {
    integer.extract().or_else(|error: PyErr| {
        if !error.is_instance_of::<PyOverflowError>(integer.py()) {
            return Err(error);
        }
        Ok(if integer.gt(0)? { isize::MAX } else { isize::MIN })
    })
}

/// An integer of any size, for an argument whose effect repeats after `period`.
pub(crate) fn modulo(integer: &Bound<PyAny>, period: usize) -> PyResult<isize> {
    match saturated(integer)? {
        isize::MIN | isize::MAX => integer.call_method0("__index__")?.rem(period.max(1))?.extract(),
        small => Ok(small),
    }
}

/// An integer that may be traced.
pub(crate) fn size(integer: &Bound<PyAny>) -> Result<Size> {
    match Single::of(integer.as_borrowed())
        .filter(|single| single.is_traced() && single.dtype().is_integer())
    {
        Some(traced) => Ok(traced.to_array()?.into()),
        None => Ok(saturated(integer)?.into()),
    }
}

/// A size as an `int`, or as a traced one.
pub(crate) fn size_object<'py>(py: Python<'py>, size: &Size) -> Result<Bound<'py, PyAny>> {
    match size.known() {
        Some(known) => Ok(PyInt::new(py, known).into_any()),
        None => from_array(py, size.to_array()?, true),
    }
}

/// One length or a sequence of them, which may be traced.
pub(crate) enum Shape {
    Known(Integers),
    Traced(Vec<Size>),
}

impl FromPyObject<'_, '_> for Shape {
    type Error = PyErr;

    #[inline(always)]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        #[cold]
        fn traced(object: &Bound<PyAny>, error: PyErr) -> PyResult<Shape> {
            if !error.is_instance_of::<TraceError>(object.py()) {
                return Err(error);
            }
            let items =
                if is_list_or_tuple(object) { object.extract()? } else { vec![object.clone()] };
            Ok(Shape::Traced(items.iter().map(size).collect::<Result<_>>()?))
        }
        object.extract().map(Self::Known).or_else(|error| traced(&object, error))
    }
}

impl Shape {
    /// As [`Integers::from_varargs`].
    pub(crate) fn from_varargs(arguments: &Bound<PyTuple>) -> PyResult<Self> {
        match arguments.len() {
            1 => arguments.get_borrowed_item(0)?.extract(),
            _ => arguments.extract(),
        }
    }
}

/// One integer or a sequence of them.
pub(crate) struct Integers {
    pub(crate) values: PerAxis<isize>,
    pub(crate) is_single: bool,
}

impl FromPyObject<'_, '_> for Integers {
    type Error = PyErr;

    #[inline(always)]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_exact_instance_of::<PyInt>() {
            let only = saturated(&object)?;
            return Ok(Self { values: per_axis(1, |_| only), is_single: true });
        }
        Self::read(&object, saturated)
    }
}

/// Fails unless there is room for `count` integers, and for the copies that an operation makes.
#[inline]
fn check_room_for_integers(count: usize) -> PyResult<()> {
    Ok(check_room("argument", count, size_of::<[isize; 8]>()).map_err(Raised::from)?)
}

impl Integers {
    /// Reads one integer or a sequence, with `convert` for each value.
    #[inline]
    pub(crate) fn read(
        object: &Bound<PyAny>,
        convert: impl Fn(&Bound<PyAny>) -> PyResult<isize>,
    ) -> PyResult<Self> {
        let mut values = PerAxis::new();
        let mut is_single = false;
        if let Ok(tuple) = object.cast::<PyTuple>() {
            check_room_for_integers(tuple.len())?;
            for item in tuple.iter_borrowed() {
                values.push(convert(&item)?);
            }
        } else if !object.is_instance_of::<PyInt>()
            && let Ok(len) = object.len()
        {
            check_room_for_integers(len)?;
            for item in object.try_iter()? {
                values.push(convert(&item?)?);
            }
        } else {
            values.push(convert(object)?);
            is_single = true;
        }
        Ok(Self { values, is_single })
    }

    /// Reads the arguments of a method that takes `f(1, 2)` as well as `f((1, 2))`.
    pub(crate) fn from_varargs(arguments: &Bound<PyTuple>) -> PyResult<Self> {
        match arguments.len() {
            1 => arguments.get_borrowed_item(0)?.extract(),
            _ => arguments.extract(),
        }
    }

    /// The values as lengths or counts.
    #[inline(always)]
    pub(crate) fn lengths(&self, operation: &'static str) -> Result<PerAxis<usize>> {
        if self.values.iter().any(|&len| len < 0) {
            bail!(Value, operation, "{} has a negative entry", Tuple(&self.values); "use 0 or more");
        }
        Ok(per_axis(self.values.len(), |axis| self.values[axis] as usize))
    }
}

/// A switch, given as any object that has a truth value, as in `rowvar=0`.
pub(crate) fn truth(switch: &Bound<PyAny>) -> PyResult<bool> {
    switch.is_truthy()
}

/// A length or count.
pub(crate) fn length(operation: &'static str, len: isize) -> Result<usize> {
    if len < 0 {
        bail!(Value, operation, "the count {len} is negative"; "use 0 or more");
    }
    Ok(len as usize)
}

/// An `axis` argument, where `None` means every axis.
#[inline(always)]
pub(crate) fn axes(axis: Option<Integers>) -> Axes {
    match axis {
        Some(axis) => axis.values[..].into(),
        None => (..).into(),
    }
}

/// As [`axes`], for a reduction. As in NumPy, axis 0 or -1 of an array with no axes means the whole.
#[inline(always)]
pub(crate) fn reduced_axes(axis: Option<Integers>, has_no_axes: impl Fn() -> bool) -> Axes {
    axes(axis.filter(|axis| !(axis.is_single && matches!(axis.values[0], 0 | -1) && has_no_axes())))
}

/// An `axis` argument, where `None` means the flattened array.
pub(crate) fn along(array: &Array, axis: Option<isize>) -> polyad::Result<(Array, isize)> {
    Ok(match axis {
        Some(axis) => (array.clone(), axis),
        None => (array.ravel(Order::C)?, 0),
    })
}

/// NumPy's `where` argument. It is `None` if every element is taken.
pub(crate) struct Mask(pub(crate) Option<Array>);

impl FromPyObject<'_, '_> for Mask {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        if object.is(PyBool::new(object.py(), true)) {
            return Ok(Self(None));
        }
        let mask = crate::exchange::import(&object, Some(DType::Bool))?.array;
        if mask.dtype() != DType::Bool {
            bail!(DType, "where", "the mask has dtype {}", mask.dtype(); "pass booleans");
        }
        Ok(Self(Some(mask)))
    }
}

/// NumPy's `order` argument.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PyOrder {
    Fixed(Order),
    /// `"A"`: F if the array is contiguous only that way, and otherwise C.
    Any,
    /// `"K"`: as the array is.
    Keep,
}

impl FromPyObject<'_, '_> for PyOrder {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        Ok(match object.extract()? {
            "C" | "c" => Self::Fixed(Order::C),
            "F" | "f" => Self::Fixed(Order::F),
            "A" | "a" => Self::Any,
            "K" | "k" => Self::Keep,
            other => bail!(Value, "order", "there is no order {other:?}"; "use C, F, A or K"),
        })
    }
}

impl PyOrder {
    /// The order that `order` means for `array`; `None` is to keep its own.
    pub(crate) fn resolve(order: Option<Self>, array: &Array) -> Option<Order> {
        match order? {
            Self::Fixed(order) => Some(order),
            Self::Any if array.is_contiguous(Order::F) && !array.is_contiguous(Order::C) => {
                Some(Order::F)
            }
            Self::Any => Some(Order::C),
            Self::Keep => None,
        }
    }

    /// The elements of `array` as a vector, read in `order`.
    pub(crate) fn ravel(order: Option<Self>, array: &Array) -> polyad::Result<Array> {
        if order == Some(Self::Keep) {
            return array.ravel_in_memory_order();
        }
        array.ravel(Self::resolve(order, array).unwrap_or_default())
    }

    /// The order where there is no array to take one from.
    pub(crate) fn fixed(order: Option<Self>, operation: &'static str) -> Result<Order> {
        match order {
            None => Ok(Order::C),
            Some(Self::Fixed(order)) => Ok(order),
            Some(_) => bail!(Value, operation, "orders A and K mean nothing here"; "use C or F"),
        }
    }
}

/// `base` with whichever options were given.
#[inline(always)]
pub(crate) fn spec(
    base: Spec,
    dtype: Option<PyDType>,
    order: Option<Order>,
    device: Option<PyDevice>,
) -> Spec {
    let spec = dtype.into_iter().fold(base, |spec, dtype| spec.dtype(dtype.0));
    let spec = order.into_iter().fold(spec, Spec::order);
    device.into_iter().fold(spec, |spec, device| spec.device(device.0))
}

#[inline]
pub(crate) fn is_list_or_tuple(object: &Bound<PyAny>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// NumPy's `casting` argument: which conversions between dtypes are allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Casting {
    No,
    Safe,
    SameKind,
    Unsafe,
}

impl FromPyObject<'_, '_> for Casting {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        Ok(match object.extract()? {
            "no" | "equiv" => Self::No,
            "safe" => Self::Safe,
            "same_kind" => Self::SameKind,
            "unsafe" => Self::Unsafe,
            other => {
                bail!(Value, "casting", "there is no rule {other:?}"; "use no, equiv, safe, same_kind or unsafe")
            }
        })
    }
}

impl Casting {
    pub(crate) fn check(
        self,
        operation: &'static str,
        from: polyad::DType,
        to: polyad::DType,
    ) -> Result<()> {
        match self {
            Self::SameKind => polyad_array::raw::check_same_kind(operation, from, to)?,
            Self::No if from != to => {
                bail!(DType, operation, "{from} is not {to}"; "use another rule for `casting`")
            }
            Self::Safe if !from.can_cast(to) => {
                bail!(DType, operation, "{to} cannot hold every {from}"; "use another rule for `casting`")
            }
            _ => {}
        }
        Ok(())
    }
}
