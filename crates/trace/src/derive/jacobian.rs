//! All the derivatives of a function at once.

use polyad_array::{Array, raw};
use polyad_core::{Kind, Result, bail};

use super::pullback::{Pullback, linearize};
use crate::batch::{Batched, over_batch};
use crate::ir::Value;
use crate::tree::{Flat, Role, Tree};

/// The function that gives the Jacobian of `function`. It is nested like the argument, and each of
/// its arrays has the result's axes followed by those of the argument's array.
///
/// It uses forward mode if the argument is real and smaller than the result, and else reverse mode.
///
/// # Errors
/// As for [`grad`](crate::grad), except that the result may have any shape.
///
/// ```
/// # use polyad::{hessian, jacobian, prelude::*};
/// let x = array![2.0, 3.0];
/// assert_eq!(jacobian(Array::square)(&x)?, array![[4.0, 0.0], [0.0, 6.0]]);
/// assert_eq!(hessian(|x| x.prod(..))(&x)?, array![[0.0, 1.0], [1.0, 0.0]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "jacrev", alias = "jacfwd")]
pub fn jacobian<X: Tree>(function: impl Fn(&X) -> Result<Array>) -> impl Fn(&X) -> Result<X> {
    let all = jacobians(function);
    move |argument| Ok(all(argument)?.remove(0))
}

/// The [`jacobian`] of the Jacobian. For a tree of arrays, use `jacobians(grad(function))`.
pub fn hessian(function: impl Fn(&Array) -> Result<Array>) -> impl Fn(&Array) -> Result<Array> {
    jacobian(jacobian(function))
}

/// As [`jacobian`], giving one for each array of the result, in the order that they are visited.
pub fn jacobians<X: Tree, Y: Tree>(
    function: impl Fn(&X) -> Result<Y>,
) -> impl Fn(&X) -> Result<Vec<X>> {
    let both = jacobians_with_aux(move |argument| Ok((function(argument)?, ())));
    move |argument| Ok(both(argument)?.0)
}

/// As [`jacobians`], for a function that also gives something that is not to be differentiated.
///
/// ```
/// # use polyad::{jacobians_with_aux, prelude::*};
/// let (slopes, sign) = jacobians_with_aux(|x: &Array| Ok((x.square()?, x.sign()?)))(&array![-3.0])?;
/// assert_eq!((slopes, sign), (vec![array![[-6.0]]], array![-1.0]));
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "has_aux")]
pub fn jacobians_with_aux<X: Tree, Y: Tree, A: Tree>(
    function: impl Fn(&X) -> Result<(Y, A)>,
) -> impl Fn(&X) -> Result<(Vec<X>, A)> {
    move |argument| {
        let (_, pullback, aux) = linearize("jacobian", &function, argument)?;
        let rows = blocks(&pullback)?.into_iter().map(|row| pullback.argument_of(row));
        Ok((rows.collect::<Result<_>>()?, aux))
    }
}

/// The block of the Jacobian for each output and each input.
fn blocks<X: Tree, Y: Tree>(pullback: &Pullback<X, Y>) -> Result<Vec<Vec<Option<Value>>>> {
    let (inputs, outputs) =
        (arrays(&pullback.inputs, "argument")?, arrays(&pullback.outputs, "result")?);
    if let Some(odd) = outputs.iter().find(|y| y.dtype().kind() != Kind::Float) {
        bail!(DType, "jacobian", "a result is {}", odd.dtype(); "return real floating-point arrays, such as `real` and `imag`");
    }
    let size = |arrays: &[&Array]| arrays.iter().map(|x| x.size()).sum::<usize>();
    let block = |y: &Array, x: &Array, matrix: Option<Array>| {
        let shape = [y.shape(), x.shape()].concat();
        let block = matrix.map_or_else(
            || Array::zeros(&shape, raw::beside(x, x.dtype())),
            |m| m.reshape(&shape)?.astype(x.dtype()),
        );
        block.map(|block| Some(block.into()))
    };
    if size(&inputs) >= size(&outputs) || inputs.iter().any(|x| x.dtype().is_complex()) {
        let row = |(at, y)| {
            let images = of_basis(&outputs, at, |seeds| pullback.pull(seeds))?;
            inputs.iter().zip(images).map(|(x, image)| block(y, x, image)).collect()
        };
        return outputs.iter().copied().enumerate().map(row).collect();
    }
    let (forward, mut rows) = (pullback.transposed()?, vec![Vec::new(); outputs.len()]);
    for (at, x) in inputs.iter().enumerate() {
        let images = of_basis(&inputs, at, |seeds| forward.pull(seeds))?;
        for ((row, y), image) in rows.iter_mut().zip(&outputs).zip(images) {
            row.push(block(y, x, image.map(|image| image.moveaxis(0, -1)).transpose()?)?);
        }
    }
    Ok(rows)
}

/// Applies a linear `map` to each unit vector of `arrays[at]`, and stacks the results.
fn of_basis(
    arrays: &[&Array],
    at: usize,
    map: impl FnOnce(Vec<Option<Value>>) -> Result<Vec<Option<Value>>>,
) -> Result<Vec<Option<Array>>> {
    let (x, len) = (arrays[at], arrays[at].size());
    let basis =
        Array::identity(len, raw::beside(x, x.dtype()))?.reshape(&[&[len], x.shape()].concat())?;
    let mut is_present = Vec::new();
    let images = over_batch("jacobian", len, vec![Batched::each(basis.into())], |mut unit| {
        let images = map((0..arrays.len()).map(|other| unit.pop_if(|_| other == at)).collect())?;
        is_present = images.iter().map(Option::is_some).collect();
        Ok(images.into_iter().flatten().collect())
    })?;
    let mut images = images.into_iter().map(|image| image.spread(len).map(Value::into_array));
    is_present
        .into_iter()
        .map(|is_present| is_present.then(|| images.next()).flatten().transpose())
        .collect()
}

fn arrays<'a>(flat: &'a Flat, what: &str) -> Result<Vec<&'a Array>> {
    if flat.leaves.iter().any(|leaf| !matches!(leaf.role, Role::Array | Role::Weak)) {
        bail!(DType, "jacobian", "the {what} holds something other than dense arrays of known shape"; "use `vjp`");
    }
    Ok(flat.leaves.iter().map(|leaf| leaf.value.array()).collect())
}
