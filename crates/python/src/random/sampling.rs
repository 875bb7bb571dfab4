//! The methods that sample and shuffle.

use polyad::random::Sampling;
use polyad::{Array, Order};
use polyad_core::memory::check_room;
use polyad_core::{Tuple, bail};
use pyo3::exceptions::{PyNotImplementedError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList, PySequence, PyString};

use super::generator::PyGenerator;
use super::random_state::PyRandomState;
use super::stream::{Size, Stream};
use crate::Object;
use crate::arguments::{Integers, is_list_or_tuple, length};
use crate::class::{PyArray, check_takes_writes};
use crate::error::{Result, type_name};
use crate::input::{Input, unshared, work};
use crate::output::{Out, store_all};

/// The value of `x` if it is 0-d. It then stands for the integers below that value.
fn count(operation: &'static str, x: &Array) -> Result<Option<usize>> {
    if x.ndim() > 0 {
        return Ok(None);
    }
    let polyad::Scalar::Int(count) = x.to_scalar()? else {
        bail!(Value, operation, "a single {} is no count", x.dtype(); "pass an integer or an array");
    };
    let Ok(count) = count.try_into() else {
        bail!(Value, operation, "the count {count} does not fit in int64"; "use `integers`, with dtype uint64");
    };
    length(operation, count).map(Some)
}

fn len_along(operation: &'static str, x: &Array, axis: isize) -> Result<usize> {
    Ok(x.shape()[polyad_core::resolve_axis(operation, axis, x.ndim())?])
}

/// The sub-arrays at `indices`. They are taken apart from the draw, so that they have derivatives.
fn taken(
    (py, operation): (Python, &'static str),
    x: &Array,
    indices: &Array,
    axis: isize,
) -> Result<Array> {
    let take = || unshared(x.take(indices, axis)?);
    Ok(work(py, x.size().max(indices.size()), take).map_err(|error| error.during(operation))?)
}

impl Stream {
    fn choice<'py>(
        &self,
        a: &Object<'py>,
        size: Option<Integers>,
        (Flag(replace), p): (Flag, Option<Input>),
        (axis, shuffle): (isize, bool),
    ) -> Result<Object<'py>> {
        let (py, size) = (a.py(), Size::new("choice", size, &[])?);
        let (p, how) = (p.as_deref().cloned(), Sampling::new().replace(replace).shuffle(shuffle));
        let elements = size.elements().max(p.as_ref().map_or(0, Array::size));
        let indices = |count: usize, elements| {
            let shape = size.shape.clone();
            self.draw_with((py, "choice"), elements, p, move |own, p| {
                own.choice_indices(
                    count,
                    &shape,
                    p.iter().fold(how.clone(), Sampling::probabilities),
                )
            })
        };
        let input = match Input::of(a).map_err(PyErr::from) {
            // No array holds strings or other objects, but one of them can be picked.
            Err(error) if error.is_instance_of::<PyTypeError>(py) && is_list_or_tuple(a) => {
                if size.is_given {
                    bail!(
                        DType, "choice", "an array cannot hold strings or other objects";
                        "write `[a[i] for i in choice(len(a), size)]`"
                    );
                }
                return Ok(a.get_item(indices(a.len()?, elements)?.item::<i64>()?)?);
            }
            input => input?,
        };
        let (items, count) = (&*input, count("choice", &input)?);
        if self.is_legacy && items.ndim() > 1 {
            bail!(
                Shape, "choice", "`a` has shape {}", Tuple(items.shape());
                "give a vector, or use `Generator.choice`"
            );
        }
        // A legacy sample without replacement shuffles the whole population.
        let elements = match self.is_legacy && !replace {
            true => elements.max(count.unwrap_or(items.size())),
            false => elements,
        };
        match count {
            Some(count) => size.deliver(py, indices(count, elements)?),
            None => {
                let chosen = indices(len_along("choice", items, axis)?, elements)?;
                size.deliver_typed(py, taken((py, "choice"), items, &chosen, axis)?)
            }
        }
    }

    fn permutation(&self, x: &Object, axis: isize) -> Result<PyArray> {
        if x.is_instance_of::<PyFloat>() || x.is_instance_of::<PyString>() {
            bail!(Axis, "permutation", "a {} has no axis", type_name(x); "pass an integer or an array");
        }
        let (py, x) = (x.py(), &*Input::of(x)?);
        let order =
            |len| self.draw_with((py, "permutation"), len, (), move |own, ()| own.permutation(len));
        let shuffled = match count("permutation", x)? {
            Some(count) => order(count),
            None => {
                taken((py, "permutation"), x, &order(len_along("permutation", x, axis)?)?, axis)
            }
        };
        shuffled.map(PyArray::new)
    }

    fn shuffle(&self, x: &Object, axis: isize) -> Result<()> {
        let (py, len) = (x.py(), x.len()?);
        let Ok(sequence) = x.cast::<PySequence>() else {
            return self.shuffle_in_place((py, "shuffle"), vec![x.extract()?], axis);
        };
        if axis != 0 {
            let message =
                format!("shuffle: a {} has no axis {axis}; make it an array first", type_name(x));
            return Err(PyNotImplementedError::new_err(message).into());
        }
        check_room("shuffle", len, 4 * size_of::<usize>())?;
        let items = Vec::from_iter(sequence.to_tuple()?);
        let len = items.len();
        let order = self.with(py, len, |own| own.permutation(len)?.to_vec::<i64>())?;
        let shuffled = order.into_iter().map(|index| &items[index as usize]);
        Ok(match x.cast::<PyList>() {
            Ok(list) => list.set_slice(0, len, &PyList::new(py, shuffled)?.into_any()),
            Err(_) => shuffled.enumerate().try_for_each(|(at, item)| sequence.set_item(at, item)),
        }?)
    }

    fn shuffle_in_place(
        &self,
        (py, operation): (Python, &'static str),
        targets: Vec<Out>,
        axis: isize,
    ) -> Result<()> {
        let arrays = Vec::from_iter(targets.iter().map(|target| target.array.clone()));
        arrays.iter().try_for_each(|x| check_takes_writes(operation, x))?;
        let elements = arrays.iter().map(Array::size).fold(0, usize::saturating_add);
        let arrays = self.draw_with((py, operation), elements, arrays, move |own, arrays| {
            let mut arrays = arrays.clone();
            own.shuffle_together(&mut arrays, axis).map_err(|error| error.during(operation))?;
            Ok(arrays)
        })?;
        store_all(operation, &arrays, targets)
    }
}

#[pymethods]
impl PyGenerator {
    /// A sample of the sub-arrays along `axis` of `a`, or of the integers below `a`, with the
    /// probabilities `p`. Without `shuffle`, a sample without replacement is quicker and its order is
    /// not random.
    #[pyo3(signature = (a, size=None, replace=Flag(true), p=None, axis=0, shuffle=true))]
    #[pyo3(text_signature = "($self, a, size=None, replace=True, p=None, axis=0, shuffle=True)")]
    fn choice<'py>(
        &self,
        a: &Object<'py>,
        size: Option<Integers>,
        replace: Flag,
        p: Option<Input>,
        axis: isize,
        shuffle: bool,
    ) -> Result<Object<'py>> {
        self.0.choice(a, size, (replace, p), (axis, shuffle))
    }

    /// The integers below `x` in random order; or a copy of the array `x`, shuffled along `axis`.
    #[pyo3(signature = (x, axis=0))]
    fn permutation(&self, x: &Object, axis: isize) -> Result<PyArray> {
        self.0.permutation(x, axis)
    }

    /// A copy of `x` in which each vector along `axis` is shuffled on its own; or without an axis,
    /// in which all elements are shuffled. `out` may be `x` itself.
    #[pyo3(signature = (x, *, axis=None, out=None))]
    fn permuted<'py>(
        &self,
        x: Input<'_, 'py>,
        axis: Option<isize>,
        out: Option<Out<'py>>,
    ) -> Result<Object<'py>> {
        let (py, x) = (x.py(), x.clone());
        // As in NumPy, the memory order of the result decides how all elements are counted.
        let order = match &out {
            Some(out) => {
                check_takes_writes("permuted", &out.array)?;
                check_out(&x, &out.array)?;
                Some(if out.array.is_contiguous(Order::F) { Order::F } else { Order::C })
            }
            None => None,
        };
        let permuted = self.0.draw_with((py, "permuted"), x.size(), x, move |own, x| {
            unshared(match (axis, order) {
                (Some(axis), _) => own.permuted(x, axis)?,
                (None, Some(order)) => own.permuted_flat(&x.contiguous(order)?)?,
                (None, None) => own.permuted_flat(&x.copy()?)?,
            })
        })?;
        match out {
            Some(out) => out.store("permuted", &permuted),
            None => PyArray::new(permuted).into_object(py),
        }
    }

    /// Puts the sub-arrays along `axis` of an array, or the items of a sequence, in random order.
    #[pyo3(signature = (x, axis=0))]
    fn shuffle(&self, x: &Object, axis: isize) -> Result<()> {
        self.0.shuffle(x, axis)
    }

    /// Shuffles each of `arrays` in place along `axis`, all in the same way, so that rows stay with
    /// their labels.
    #[pyo3(signature = (arrays, axis=0))]
    fn shuffle_together(&self, py: Python, arrays: Vec<Out>, axis: isize) -> Result<()> {
        self.0.shuffle_in_place((py, "shuffle_together"), arrays, axis)
    }
}

fn check_out(x: &Array, out: &Array) -> Result<()> {
    if x.shape() != out.shape() {
        bail!(
            Shape, "permuted", "`out` has shape {}, and `x` {}", Tuple(out.shape()), Tuple(x.shape());
            "give them the same shape"
        );
    }
    Ok(polyad_array::raw::check_target("permuted", x, (out.shape(), out.dtype()))?)
}

#[pymethods]
impl PyRandomState {
    /// A sample of the elements of the vector `a`, or of the integers below `a`, with the
    /// probabilities `p`.
    #[pyo3(signature = (a, size=None, replace=Flag(true), p=None))]
    #[pyo3(text_signature = "($self, a, size=None, replace=True, p=None)")]
    fn choice<'py>(
        &self,
        a: &Object<'py>,
        size: Option<Integers>,
        replace: Flag,
        p: Option<Input>,
    ) -> Result<Object<'py>> {
        self.0.choice(a, size, (replace, p), (0, true))
    }

    /// The integers below `x` in random order; or a copy of the array `x` with its rows shuffled.
    fn permutation(&self, x: &Object) -> Result<PyArray> {
        self.0.permutation(x, 0)
    }

    /// Puts the rows of an array, or the items of a sequence, in random order.
    fn shuffle(&self, x: &Object) -> Result<()> {
        self.0.shuffle(x, 0)
    }
}

/// The truth of any object, since programs write `replace=0`.
struct Flag(bool);

impl FromPyObject<'_, '_> for Flag {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.is_truthy().map(Self)
    }
}
