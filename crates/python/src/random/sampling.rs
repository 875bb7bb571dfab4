//! The methods that sample and shuffle.

use polyad::Array;
use polyad::random::Sampling;
use polyad_core::bail;
use polyad_core::memory::check_room;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::distributions::Size;
use super::generator::PyGenerator;
use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, unshared};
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

impl PyGenerator {
    fn shuffle_in_place(
        &self,
        (py, operation): (Python, &'static str),
        targets: Vec<Out>,
        axis: isize,
    ) -> Result<()> {
        let mut arrays = Vec::from_iter(targets.iter().map(|target| target.array.clone()));
        arrays.iter().try_for_each(|x| crate::class::check_takes_writes(operation, x))?;
        let elements = arrays.iter().map(Array::size).fold(0, usize::saturating_add);
        self.with(py, elements, |own| {
            own.shuffle_together(&mut arrays, axis).map_err(|error| error.during(operation))
        })?;
        store_all(operation, &arrays, targets)
    }
}

#[pymethods]
impl PyGenerator {
    /// A sample of the sub-arrays along `axis` of `a`, or of the integers below `a`, with the
    /// probabilities `p`. Without `shuffle`, a sample without replacement is quicker and its order is
    /// not random.
    #[pyo3(signature = (a, size=None, replace=true, p=None, axis=0, shuffle=true))]
    fn choice<'py>(
        &self,
        a: Input<'_, 'py>,
        size: Option<Integers>,
        replace: bool,
        p: Option<Input>,
        axis: isize,
        shuffle: bool,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, items, size) = (a.py(), &*a, Size::new("choice", size, &[])?);
        let how = Sampling::new().replace(replace).axis(axis).shuffle(shuffle);
        let how = p.iter().fold(how, |how, p| how.probabilities(p));
        let count = count("choice", items)?;
        let elements = size.elements().max(p.map_or(0, |p| p.size()));
        let sample = self.with(py, elements, |own| match count {
            Some(count) => own.choice_indices(count, &size.shape, how),
            None => unshared(own.choice(items, &size.shape, how)?),
        })?;
        if count.is_some() { size.deliver(py, sample) } else { size.deliver_typed(py, sample) }
    }

    /// The integers below `x` in random order; or a copy of the array `x`, shuffled along `axis`.
    #[pyo3(signature = (x, axis=0))]
    fn permutation(&self, x: Input, axis: isize) -> Result<PyArray> {
        let (py, x) = (x.py(), &*x);
        let shuffled = match count("permutation", x)? {
            Some(count) => self.with(py, count, |own| own.permutation(count)),
            None => self.with(py, x.size(), |own| unshared(own.shuffled(x, axis)?)),
        };
        shuffled.map(PyArray::new)
    }

    /// Puts the sub-arrays along `axis` of an array, or the items of a list, in random order.
    #[pyo3(signature = (x, axis=0))]
    fn shuffle(&self, x: &Bound<PyAny>, axis: isize) -> Result<()> {
        let py = x.py();
        let Ok(list) = x.cast::<PyList>() else {
            return self.shuffle_in_place((py, "shuffle"), vec![x.extract()?], axis);
        };
        if axis != 0 {
            bail!(Value, "shuffle", "a list has no axis {axis}"; "make it an array first");
        }
        check_room("shuffle", list.len(), 4 * size_of::<usize>())?;
        let items = Vec::from_iter(list.iter());
        let len = items.len();
        let order = self.with(py, len, |own| own.permutation(len)?.to_vec::<i64>())?;
        let shuffled = PyList::new(py, order.into_iter().map(|index| &items[index as usize]))?;
        Ok(list.set_slice(0, len, &shuffled)?)
    }

    /// Shuffles each of `arrays` in place along `axis`, all in the same way, so that rows stay with
    /// their labels.
    #[pyo3(signature = (arrays, axis=0))]
    fn shuffle_together(&self, py: Python, arrays: Vec<Out>, axis: isize) -> Result<()> {
        self.shuffle_in_place((py, "shuffle_together"), arrays, axis)
    }
}
