//! Reading and writing many elements of a `TensorArray` at once, as loops over single ones.

use std::borrow::Borrow;

use polyad_array::{Array, raw};
use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use polyad_core::{Result, Tuple, bail, error};

use super::{Join, Pending, Shape, Size, TensorArray};
use crate::control::{Scanning, scan_as};
use crate::snapshot::snapshot;

/// From this many elements on, a loop over them repays compiling.
const FEWEST_COMPILED: usize = 64;

impl TensorArray {
    /// One that holds `arrays`, and can grow.
    ///
    /// # Errors
    /// If there are none, or their dtypes differ.
    #[doc(alias = "createTensorArrayFrom")]
    pub fn from_arrays(arrays: &[impl Borrow<Array>]) -> Result<Self> {
        let none = || error!(Value, "from_arrays", "there is no array to tell the dtype"; "make an empty TensorArray instead");
        let empty = Self::new(arrays.first().ok_or_else(none)?.borrow().dtype());
        let filled = arrays.iter().try_fold(empty, |list, x| list.append(x.borrow()));
        filled.map_err(|error| error.during("from_arrays"))
    }

    /// With each sub-array of `elements` at its entry in a vector of `indices`. Where an index
    /// repeats, the last stays.
    pub fn scatter(&self, indices: &Array, elements: &Array) -> Result<Self> {
        if indices.ndim() != 1 || elements.shape().first() != indices.shape().first() {
            bail!(
                Shape, "scatter", "indices of shape {} do not fit elements of shape {}",
                Tuple(indices.shape()), Tuple(elements.shape()); "give a vector, with an index for each sub-array"
            );
        }
        let (indices, shape) = (raw::to_indices("scatter", indices)?, &elements.shape()[1..]);
        let is_uniform =
            self.outline.shape == Shape::Unknown || self.element_shape() == Some(shape);
        let write =
            |list: Self, (index, element): &(Array, Array)| Ok((list.write(index, element)?, ()));
        let inputs = (indices.clone(), snapshot(elements.clone())?);
        let is_compiled = is_uniform && indices.size() >= FEWEST_COMPILED;
        let (mut next, ()) = scan_as(is_compiled, write, self.clone(), &inputs, Scanning::new())
            .map_err(|error| error.during("scatter"))?;
        if let (Size::Known(size), false) = (self.outline.size, indices.is_traced()) {
            let end = indices.to_vec::<i64>()?.into_iter().max().map_or(0, |last| last + 1);
            next.outline.size = Size::Known(size.max(end.max(0) as usize));
        }
        Ok(next)
    }

    /// With the sub-arrays of `elements` in its first slots.
    pub fn unstack(&self, elements: &Array) -> Result<Self> {
        let indices = raw::iota(first_length("unstack", elements)?)?;
        self.scatter(&indices, elements).map_err(|error| error.during("unstack"))
    }

    /// With pieces of `array` in its first slots, cut to these `lengths` along the first axis.
    ///
    /// # Errors
    /// If the lengths do not add up to that of the axis.
    pub fn split(&self, array: &Array, lengths: &[usize]) -> Result<Self> {
        let (len, total) = (
            first_length("split", array)?,
            lengths.iter().fold(0_usize, |a, &b| a.saturating_add(b)),
        );
        if total != len {
            bail!(Shape, "split", "the lengths add up to {total}, not {len}"; "cover the first axis exactly");
        }
        let (mut next, mut start) = (self.clone(), 0);
        for (index, len) in lengths.iter().enumerate() {
            let piece = array.slice(&[(start..start + len).into()])?;
            (next, start) =
                (next.write(index, piece).map_err(|error| error.during("split"))?, start + len);
        }
        Ok(next)
    }

    /// The elements at a vector of `indices`, stacked.
    pub fn gather(&self, indices: &Array) -> Result<Array> {
        if indices.ndim() != 1 {
            bail!(Shape, "gather", "the indices have shape {}", Tuple(indices.shape()); "give a vector");
        }
        let indices = raw::to_indices("gather", indices)?;
        let stacked = || match self.element_shape() {
            Some(_) => {
                let read = |(), index: &Array| Ok(((), self.read(index)?));
                Ok(scan_as(indices.size() >= FEWEST_COMPILED, read, (), &indices, Scanning::new())?
                    .1)
            }
            None if indices.size() == 0 => Array::zeros(&[0], self.dtype()),
            None => Array::stack(&self.read_each(&indices)?, 0),
        };
        stacked().map_err(|error| error.during("gather"))
    }

    /// All the elements side by side along a new first axis.
    ///
    /// Where the size depends on values that [`jit`](crate::jit) is tracing, the result can only be
    /// returned from the compiled function.
    ///
    /// # Errors
    /// If their shapes differ, or one cannot be [read](Self::read).
    ///
    /// ```
    /// # use polyad::{TensorArray, prelude::*};
    /// let rows = TensorArray::from_arrays(&[array![1, 2], array![3, 4]])?;
    /// assert_eq!((rows.stack()?, rows.concat()?), (array![[1, 2], [3, 4]], array![1, 2, 3, 4]));
    /// assert_eq!(rows.gather(&array![1])?, array![[3, 4]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn stack(&self) -> Result<Array> {
        self.join(Join::Stack).map_err(|error| error.during("stack"))
    }

    /// All the elements end to end along their first axis. Otherwise it is as [`stack`](Self::stack).
    pub fn concat(&self) -> Result<Array> {
        self.join(Join::Concat).map_err(|error| error.during("concat"))
    }

    pub(crate) fn join(&self, join: Join) -> Result<Array> {
        let Size::Known(size) = self.outline.size else {
            return Pending::array(self.clone(), join);
        };
        let all = raw::iota(size)?;
        match (join, self.element_shape()) {
            (Join::Concat, Some([])) => {
                bail!(Shape, "concat", "the elements have no axes"; "use `stack`")
            }
            (Join::Concat, Some([len, others @ ..])) => {
                self.gather(&all)?.reshape(&[&[size.saturating_mul(*len)], others].concat())
            }
            (Join::Concat, None) if size > 0 => Array::concat(&self.read_each(&all)?, 0),
            _ => self.gather(&all),
        }
    }

    fn read_each(&self, indices: &Array) -> Result<Vec<Array>> {
        check_room("gather", indices.size(), BYTES_PER_ARRAY)?;
        (0..indices.size()).map(|at| self.read(indices.slice(&[at.into()])?)).collect()
    }
}

fn first_length(operation: &'static str, array: &Array) -> Result<usize> {
    let no_axes =
        || error!(Shape, operation, "the array has no axes"; "use `write` for one element");
    array.shape().first().copied().ok_or_else(no_axes)
}
