//! Gradients of functions that give one real number.

use polyad_array::Array;
use polyad_core::{Kind, Result, Tuple, bail};

use super::pullback::linearize;
use crate::ir::{ListOp, Op, Value};
use crate::stack::bind_one;
use crate::tree::{Flat, Tree, rebuild};

/// The function that gives the gradient of `function`, with its argument's structure, dtypes and
/// shapes. What `function` captures is held constant.
///
/// Rust's own `if` and `while` may test the values, through comparisons. To go downhill on a complex
/// argument, step against the conjugate of the gradient, as in JAX.
///
/// # Errors
/// The new function fails if an array of the argument holds integers or booleans, or the result is
/// not one real number.
///
/// ```
/// # use polyad::{grad, prelude::*};
/// let (x, y) = (array![1.0, 2.0], array![3.0, 5.0]);
/// let loss = |(w, b): &(Array, Array)| (w * &x + b - &y).square()?.sum(..);
/// let (dw, db) = grad(loss)(&(Array::scalar(1.0), Array::scalar(0.0)))?;
/// assert_eq!((dw.item::<f64>()?, db.item::<f64>()?), (-16.0, -10.0));
///
/// let curvature = grad(grad(Array::sin));
/// assert_eq!(curvature(&Array::scalar(0.0))?.item::<f64>()?, 0.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "doDiff", alias = "diff", alias = "backward")]
pub fn grad<X: Tree>(function: impl Fn(&X) -> Result<Array>) -> impl Fn(&X) -> Result<X> {
    let both = value_and_grad(function);
    move |argument| Ok(both(argument)?.1)
}

/// As [`grad`], giving the value too.
pub fn value_and_grad<X: Tree>(
    function: impl Fn(&X) -> Result<Array>,
) -> impl Fn(&X) -> Result<(Array, X)> {
    let all = value_and_grad_with_aux(move |argument| Ok((function(argument)?, ())));
    move |argument| all(argument).map(|((value, ()), gradient)| (value, gradient))
}

/// As [`value_and_grad`], for a function that also gives something that is not to be differentiated.
#[doc(alias = "has_aux")]
pub fn value_and_grad_with_aux<X: Tree, A: Tree>(
    function: impl Fn(&X) -> Result<(Array, A)>,
) -> impl Fn(&X) -> Result<((Array, A), X)> {
    move |argument| {
        let (value, pullback, aux) = linearize("grad", &function, argument)?;
        if value.ndim() > 0 {
            bail!(
                DType, "grad", "the result has shape {}, so it is not one number", Tuple(value.shape());
                "reduce it with `sum` or `mean`, or use `jacobian` or `vjp`"
            );
        }
        if value.dtype().kind() != Kind::Float {
            bail!(
                DType, "grad", "the result is {}, not a real floating-point number", value.dtype();
                "take `real` or `abs`, or convert it with `astype`"
            );
        }
        let gradient =
            pullback.argument_of(pullback.pull(vec![Some(value.ones_like()?.into())])?)?;
        Ok(((value, aux), gradient))
    }
}

/// The same values, as constants to every derivative: [`Array::stop_gradient`] for a whole tree.
pub fn stop_gradient<T: Tree>(tree: &T) -> Result<T> {
    let flat = Flat::of(tree);
    let stopped = |value: Value| match value {
        Value::Array(array) => array.stop_gradient().map(Value::Array),
        list => bind_one("stop_gradient", Op::List(ListOp::StopGradient), vec![list]),
    };
    rebuild(
        tree,
        flat.with_values(flat.values().into_iter().map(stopped).collect::<Result<Vec<_>>>()?),
    )
}
