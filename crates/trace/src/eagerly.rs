//! Calling, from a program, a function that cannot be traced.

use std::sync::Arc;

use polyad_array::random::default_rng;
use polyad_array::{Array, raw};
use polyad_core::primitive::{ArrayType, UNKNOWN};
use polyad_core::{DType, Kind, Result};

use crate::capture::primal;
use crate::ir::{Eager, Op, Value};
use crate::stack::{bind, untraced};

/// What `function` gives for `inputs`. Under [`jit`](crate::jit) or [`vmap`](crate::vmap) it is called
/// each time that the program runs, so it may read its arguments' lengths and elements.
///
/// It is first tried on small made-up arrays, to learn the dtype and rank of each result. Their lengths are
/// known only at run time. It has derivatives if its own operations have.
///
/// ```
/// # use polyad::{eagerly, jit, prelude::*};
/// let middle = jit(|x: &Array| {
///     let positive = x.index(s![x.greater(0)?])?;
///     Ok(eagerly(|x| Ok(vec![x[0].median(..)?]), &[positive])?.remove(0))
/// });
/// assert_eq!(middle(&array![1.0, -5.0, 2.0, 9.0])?.item::<f64>()?, 2.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "pure_callback")]
pub fn eagerly(
    function: impl Fn(&[Array]) -> Result<Vec<Array>> + Send + Sync + 'static,
    inputs: &[Array],
) -> Result<Vec<Array>> {
    if !inputs.iter().any(|x| primal(x).is_traced()) {
        return function(inputs);
    }
    let types =
        Vec::from_iter(inputs.iter().map(|x| ArrayType::new(x.dtype(), raw::known_shape(x))));
    // An unknown length may have to agree with any that is known.
    let known = types.iter().flat_map(|ty| ty.shape.iter().copied()).filter(|&len| len != UNKNOWN);
    let mut lengths = Vec::from_iter([3, 2, 1, 4].into_iter().chain(known));
    lengths.truncate(if types.iter().any(ArrayType::is_dynamic) { usize::MAX } else { 1 });
    let attempt = |len: usize, whole: i64| {
        let one = |(x, ty): (&Array, _)| {
            if x.is_traced() { example(ty, len, whole) } else { Ok(x.clone()) }
        };
        untraced(|| function(&inputs.iter().zip(&types).map(one).collect::<Result<Vec<_>>>()?))
    };
    let mut attempts =
        [1, 0, 2].into_iter().flat_map(|whole| lengths.iter().map(move |&len| attempt(len, whole)));
    let first = attempts.next().expect("there is a length");
    let examples = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))?;
    let results =
        examples.iter().map(|y| ArrayType::new(y.dtype(), &vec![UNKNOWN; y.ndim()])).collect();
    eagerly_as(function, inputs, results)
}

/// As [`eagerly`], where the types of the `results` are given.
pub fn eagerly_as(
    function: impl Fn(&[Array]) -> Result<Vec<Array>> + Send + Sync + 'static,
    inputs: &[Array],
    results: Vec<ArrayType>,
) -> Result<Vec<Array>> {
    let (op, inputs) = (
        Op::Eager(Eager { function: Arc::new(function), results, draws: false }),
        inputs.iter().cloned().map(Value::Array),
    );
    Ok(bind("eagerly", &op, inputs.collect())?.into_iter().map(Value::into_array).collect())
}

/// An array that most functions accept. Its integers are `whole`, and a square of floats is positive
/// definite, as far as one triangle shows.
pub(crate) fn example(ty: &ArrayType, len: usize, whole: i64) -> Result<Array> {
    let shape = ty.shape_with(len);
    if ty.dtype.kind() < Kind::Float {
        return Array::full(&shape, whole, ty.dtype);
    }
    let values = default_rng(0).random(&shape, DType::F64)?;
    match shape[..] {
        [.., rows, columns] if rows == columns => {
            values.add(Array::identity(rows, DType::F64)?.multiply(rows)?)?
        }
        _ => values,
    }
    .astype(ty.dtype)
}
