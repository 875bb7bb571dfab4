//! Joining arrays.

use std::borrow::Borrow;

use polyad_core::primitive::Primitive;
use polyad_core::{DType, PerAxis, Result, Tuple, bail, error};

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
    pub fn concat(arrays: &[impl Borrow<Array>], axis: isize) -> Result<Array> {
        join("concat", arrays.iter().map(Borrow::borrow), axis)
    }

    /// Arrays of one shape side by side along a new axis.
    #[doc(alias = "pile")]
    pub fn stack(arrays: &[impl Borrow<Array>], axis: isize) -> Result<Array> {
        let shape = |position: usize| arrays[position].borrow().shape();
        if let Some(odd) = (1..arrays.len()).find(|&position| shape(position) != shape(0)) {
            bail!(
                Shape, "stack", "array {odd} has shape {} but array 0 has {}", Tuple(shape(odd)), Tuple(shape(0));
                "use `concat` for arrays that differ along one axis"
            );
        }
        join_as("stack", arrays, axis, |array| array.expand_dims(axis))
    }
}

/// Joins the arrays after giving each its shape with `prepare`.
pub(crate) fn join_as(
    operation: &'static str,
    arrays: &[impl Borrow<Array>],
    axis: isize,
    prepare: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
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
