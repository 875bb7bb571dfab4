//! Arrays from Python's numbers and from nested lists and tuples.

use std::cell::Cell;

use polyad::{Array, DType, Layout, MAX_RANK, Order, Scalar};
use polyad_array::raw;
use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use polyad_core::{Constant, PerAxis, Tuple, bail, with_number};
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::arguments::is_list_or_tuple;
use crate::error::Result;
use crate::input::number;
use crate::scalar::{Content, Single};

pub(super) fn import(object: &Bound<PyAny>, dtype: Option<DType>) -> Result<Array> {
    if matches!(dtype, None | Some(DType::F64))
        && let Some(array) = few_floats(object)
    {
        return Ok(array?);
    }
    let shape = shape_of_first_items(object)?;
    let layout = Layout::contiguous(&shape, Order::C).map_err(|error| error.during("asarray"))?;
    let mut found = None;
    let mut promote = |item: Item| {
        found = Some(item.dtype().promote(found.unwrap_or(DType::Bool)));
        Ok(())
    };
    if !visit(object, &shape, &mut promote)? {
        return stack_items(object, dtype);
    }
    let dtype = dtype.or(found).unwrap_or(DType::F64);
    let mut outcome = Ok(true);
    let array = raw::with_bytes("asarray", dtype, layout, |bytes| {
        let mut slots = bytes.chunks_exact_mut(dtype.itemsize());
        outcome = visit(object, &shape, &mut |item| {
            let constant = item.converted(dtype)?;
            // A copy of a known size needs no call.
            if let Some(slot) = slots.next() {
                with_number!(dtype, T => slot[..size_of::<T>()].copy_from_slice(&constant.bytes()[..size_of::<T>()]));
            }
            Ok(())
        });
        Ok(())
    })?;
    if !outcome? {
        bail!(Value, "asarray", "the list changed while it was being read");
    }
    Ok(array)
}

/// The commonest case, a short list of floats, in one pass.
#[inline(always)]
fn few_floats(object: &Bound<PyAny>) -> Option<polyad::Result<Array>> {
    let (list, mut room) = (object.cast_exact::<PyList>().ok()?, [0.0; 16]);
    let values = room.get_mut(..list.len())?;
    for (at, value) in values.iter_mut().enumerate() {
        *value = list.get_item(at).ok()?.cast_exact::<PyFloat>().ok()?.value();
    }
    Some(Array::from_slice(values, &[values.len()]).map_err(|error| error.during("asarray")))
}

/// A number whose value is known and in main memory.
enum Item {
    Plain(Scalar),
    Typed(Constant),
}

impl Item {
    #[inline(always)]
    fn of(object: &Bound<PyAny>) -> PyResult<Option<Self>> {
        if let Some(number) = number(object)? {
            return Ok(Some(Self::Plain(number)));
        }
        Ok(Single::of(object.as_borrowed()).and_then(|scalar| match scalar.value {
            Content::Inline(value) if scalar.is_weak => Some(Self::Plain(value.to_scalar())),
            Content::Inline(value) => Some(Self::Typed(value)),
            Content::Held(_) => None,
        }))
    }

    #[inline]
    fn dtype(&self) -> DType {
        match self {
            Self::Plain(number) => number.default_dtype(),
            Self::Typed(value) => value.dtype(),
        }
    }

    #[inline]
    fn converted(self, dtype: DType) -> polyad::Result<Constant> {
        match self {
            Self::Plain(number) => Constant::new("asarray", number, dtype),
            Self::Typed(value) => raw::cast_single("asarray", value, dtype),
        }
    }
}

fn shape_of_first_items(object: &Bound<PyAny>) -> Result<PerAxis<usize>> {
    let (mut shape, mut item) = (PerAxis::new(), object.clone());
    // One axis too many is enough to be refused, and ends a list that holds itself.
    while is_list_or_tuple(&item) && shape.len() <= MAX_RANK {
        shape.push(item.len()?);
        let Ok(first) = item.get_item(0) else { break };
        item = first;
    }
    Ok(shape)
}

/// Passes each number to `take`, in C order. False unless `object` is numbers nested as `shape`.
fn visit(
    object: &Bound<PyAny>,
    shape: &[usize],
    take: &mut impl FnMut(Item) -> polyad::Result<()>,
) -> Result<bool> {
    let Some((&len, inner)) = shape.split_first() else {
        return Ok(Item::of(object)?.map(take).transpose()?.is_some());
    };
    match (object.cast::<PyList>(), object.cast::<PyTuple>()) {
        (Ok(list), _) if list.len() == len => visit_all(list.iter(), inner, take),
        (_, Ok(tuple)) if tuple.len() == len => visit_all(tuple.iter(), inner, take),
        _ => Ok(false),
    }
}

fn visit_all<'py>(
    items: impl Iterator<Item = Bound<'py, PyAny>>,
    shape: &[usize],
    take: &mut impl FnMut(Item) -> polyad::Result<()>,
) -> Result<bool> {
    for item in items {
        let is_whole = match shape {
            [] => Item::of(&item)?.map(&mut *take).transpose()?.is_some(),
            _ => visit(&item, shape, take)?,
        };
        if !is_whole {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Imports nested lists that hold arrays, or reports that they are ragged.
fn stack_items(object: &Bound<PyAny>, dtype: Option<DType>) -> Result<Array> {
    let _depth = Depth::enter()?;
    let convert = |item: PyResult<Bound<PyAny>>| {
        let array = super::import(&item?, dtype)?.array;
        Ok(array.astype(dtype.unwrap_or(array.dtype()))?)
    };
    check_room("asarray", object.len()?, BYTES_PER_ARRAY)?;
    let items: Vec<Array> = object.try_iter()?.map(convert).collect::<Result<_>>()?;
    if let Some(odd) = items.iter().position(|item| item.shape() != items[0].shape()) {
        bail!(
            Shape, "asarray", "item {odd} has shape {} but item 0 has {}",
            Tuple(items[odd].shape()), Tuple(items[0].shape()); "give every item the same shape"
        );
    }
    let stacked = Array::stack(&items, 0).and_then(|stacked| stacked.contiguous(Order::C));
    Ok(stacked.map_err(|error| error.during("asarray"))?)
}

/// `object` as one of Python's numbers of the kind of `dtype`, if it is text or can give its value,
/// as a `Fraction` can. As in NumPy, `None` is NaN.
pub(super) fn as_number<'py>(
    object: &Bound<'py, PyAny>,
    dtype: Option<DType>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = object.py();
    let class = match dtype {
        Some(dtype) if dtype.is_inexact() && object.is_none() => {
            return Ok(Some(PyFloat::new(py, f64::NAN).into_any()));
        }
        Some(dtype) if dtype.is_complex() => py.get_type::<PyComplex>(),
        Some(dtype) if dtype.is_inexact() => py.get_type::<PyFloat>(),
        Some(dtype) if dtype.is_integer() => py.get_type::<PyInt>(),
        _ => return Ok(None),
    };
    let has_value = object.is_instance_of::<PyString>() || object.hasattr("__float__")?;
    has_value.then(|| class.call1((object,))).transpose()
}

/// Counts one level of recursion into a sequence, so that one which holds itself is refused.
pub(super) struct Depth(usize);

thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

impl Depth {
    pub(super) fn enter() -> Result<Self> {
        // A sequence that is not a list or tuple takes two levels for its one axis.
        if DEPTH.get() > 2 * MAX_RANK {
            bail!(Shape, "asarray", "the nesting is deeper than the limit of {MAX_RANK} axes");
        }
        Ok(Self(DEPTH.replace(DEPTH.get() + 1)))
    }
}

impl Drop for Depth {
    fn drop(&mut self) {
        DEPTH.set(self.0);
    }
}
