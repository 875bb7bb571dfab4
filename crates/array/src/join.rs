//! Joining arrays.

use std::borrow::Borrow;

use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use polyad_core::primitive::Primitive;
use polyad_core::{DType, Integer, Order, PerAxis, Result, Tuple, bail, error};

use crate::Array;
use crate::apply::{Input, apply};

/// Joining. The arrays may be owned or borrowed, and promote to one dtype. The result keeps their
/// memory order. Each function fails if there are none, or if their shapes do not agree.
impl Array {
    /// The arrays end to end along an existing axis.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (a, b) = (array![[1, 2]], array![[3, 4]]);
    /// assert_eq!(Array::concat(&[&a, &b], 1)?, array![[1, 2, 3, 4]]);
    /// assert_eq!(Array::stack(&[a, b], -1)?, array![[[1, 3], [2, 4]]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "concatenate", alias = "specialConcat")]
    pub fn concat(arrays: &[impl Borrow<Array>], axis: impl Integer) -> Result<Array> {
        check_room("concat", arrays.len(), BYTES_PER_ARRAY)?;
        join("concat", arrays.iter().map(Borrow::borrow), axis.to_isize())
    }

    /// Arrays of one shape side by side along a new axis.
    #[doc(alias = "pile")]
    pub fn stack(arrays: &[impl Borrow<Array>], axis: impl Integer) -> Result<Array> {
        let axis = axis.to_isize();
        check_one_shape("stack", arrays, "use `concat` for arrays that differ along one axis")?;
        join_as("stack", arrays, axis, |array| array.expand_dims(axis))
    }

    /// The arrays side by side: along the second axis, or end to end if they are vectors.
    pub fn hstack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
        let has_columns = arrays.first().is_some_and(|first| first.borrow().ndim() > 1);
        join_as("hstack", arrays, has_columns.into(), |array| array.with_rank(1))
    }

    /// The arrays one above the other, a vector being one row.
    #[doc(alias = "row_stack")]
    pub fn vstack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
        join_as("vstack", arrays, 0, |array| array.with_rank(2))
    }

    /// The arrays one behind the other, along the third axis. See [`atleast_3d`](Self::atleast_3d).
    pub fn dstack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
        join_as("dstack", arrays, 2, Array::atleast_3d)
    }

    /// The arrays side by side, a vector being one column.
    pub fn column_stack(arrays: &[impl Borrow<Array>]) -> Result<Array> {
        join_as("column_stack", arrays, 1, |array| match array.ndim() {
            0 | 1 => array.reshape(&[array.size(), 1]),
            _ => Ok(array.clone()),
        })
    }

    /// This array with `values` after it along `axis`.
    #[doc(alias = "appendBias")]
    pub fn append(&self, values: &Array, axis: impl Integer) -> Result<Array> {
        join("append", [self, values].into_iter(), axis.to_isize())
    }

    /// One vector of the elements of all the arrays, each read in `order`.
    #[doc(alias = "toFlattened")]
    pub fn flatten_all(arrays: &[impl Borrow<Array>], order: Order) -> Result<Array> {
        join_as("flatten_all", arrays, 0, |array| array.ravel(order))
    }
}

pub(crate) fn check_one_shape(
    operation: &'static str,
    arrays: &[impl Borrow<Array>],
    fix: &str,
) -> Result<()> {
    if arrays.iter().any(|x| x.borrow().is_dynamic()) {
        // Joining them checks their lengths.
        return Ok(());
    }
    let shape = |position: usize| arrays[position].borrow().shape();
    if let Some(odd) = (1..arrays.len()).find(|&position| shape(position) != shape(0)) {
        bail!(
            Shape, operation, "array {odd} has shape {} but array 0 has {}",
            Tuple(shape(odd)), Tuple(shape(0)); "{fix}"
        );
    }
    Ok(())
}

/// Joins the arrays after giving each its shape with `prepare`.
fn join_as(
    operation: &'static str,
    arrays: &[impl Borrow<Array>],
    axis: isize,
    prepare: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
    check_room(operation, arrays.len(), BYTES_PER_ARRAY)?;
    let prepared: Result<Vec<_>> = arrays.iter().map(|array| prepare(array.borrow())).collect();
    join(operation, prepared.map_err(|error| error.during(operation))?.iter(), axis)
}

fn join<'a>(
    operation: &'static str,
    arrays: impl Iterator<Item = &'a Array> + Clone,
    axis: isize,
) -> Result<Array> {
    let first = arrays.clone().next().ok_or_else(
        || error!(Value, operation, "there are no arrays to join"; "pass at least one"),
    )?;
    let axis = first.resolve_axis(operation, axis)?;
    let dtype = DType::promote_all(arrays.clone().map(Array::dtype)).unwrap_or(first.dtype());
    apply(
        operation,
        Primitive::Concat { dtype, axis },
        &arrays.map(Input::Array).collect::<PerAxis<_>>(),
    )
}
