//! Products of the Jacobian with a vector, on either side.

use std::fmt;

use polyad_core::{Result, bail};

use super::tape::Recording;
use crate::ir::{ListOp, Op, Value};
use crate::snapshot::snapshot;
use crate::stack::bind_one;
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// The derivative of a function at one argument, as a map from cotangents of its result to those of
/// its argument. It can be applied any number of times.
pub struct Pullback<X, Y> {
    recording: Recording,
    argument: X,
    pub(super) inputs: Flat,
    result: Y,
    pub(super) outputs: Flat,
}

/// What `function` gives for `argument`, and its [`Pullback`] there.
///
/// For complex values it follows JAX: the pullback is the transpose, with no conjugate.
///
/// # Errors
/// If an array of the argument holds integers or booleans.
///
/// ```
/// # use polyad::{prelude::*, vjp};
/// let (squares, pullback) = vjp(Array::square, &array![1.0, 2.0])?;
/// assert_eq!((squares, pullback.apply(&array![1.0, 10.0])?), (array![1.0, 4.0], array![2.0, 40.0]));
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn vjp<X: Tree, Y: Tree>(
    function: impl FnOnce(&X) -> Result<Y>,
    argument: &X,
) -> Result<(Y, Pullback<X, Y>)> {
    let (result, pullback, ()) = linearize("vjp", |x| Ok((function(x)?, ())), argument)?;
    Ok((result, pullback))
}

/// As [`vjp`], for a function that also gives something that is not to be differentiated.
#[doc(alias = "has_aux")]
pub fn vjp_with_aux<X: Tree, Y: Tree, A: Tree>(
    function: impl FnOnce(&X) -> Result<(Y, A)>,
    argument: &X,
) -> Result<(Y, Pullback<X, Y>, A)> {
    linearize("vjp", function, argument)
}

/// What `function` gives for `argument`, and how fast that changes along `tangent`.
///
/// It takes the time and memory of two [`vjp`]s.
///
/// ```
/// # use polyad::{jvp, prelude::*};
/// let (_, rate) = jvp(|x: &Array| x.prod(..), &array![2.0, 3.0], &array![1.0, 0.0])?;
/// assert_eq!(rate.item::<f64>()?, 3.0);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn jvp<X: Tree, Y: Tree>(
    function: impl FnOnce(&X) -> Result<Y>,
    argument: &X,
    tangent: &X,
) -> Result<(Y, Y)> {
    let (result, rates, ()) = jvp_with_aux(|x| Ok((function(x)?, ())), argument, tangent)?;
    Ok((result, rates))
}

/// As [`jvp`], for a function that also gives something that is not to be differentiated.
///
/// ```
/// # use polyad::{jvp_with_aux, prelude::*};
/// let squared = |x: &Array| Ok((x.square()?, x.sign()?));
/// let (_, rate, sign) = jvp_with_aux(squared, &array![-3.0], &array![1.0])?;
/// assert_eq!((rate, sign), (array![-6.0], array![-1.0]));
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "has_aux")]
pub fn jvp_with_aux<X: Tree, Y: Tree, A: Tree>(
    function: impl FnOnce(&X) -> Result<(Y, A)>,
    argument: &X,
    tangent: &X,
) -> Result<(Y, Y, A)> {
    let (result, pullback, aux) = linearize("jvp", function, argument)?;
    let tangents = seeds("jvp", &pullback.inputs, tangent, ["the argument", "the tangent"])?;
    let rates = pullback.transposed()?.pull(tangents)?;
    Ok((result, rebuild(&pullback.result, completed(&pullback.outputs, rates)?)?, aux))
}

pub(super) fn linearize<X: Tree, Y: Tree, A: Tree>(
    operation: &'static str,
    function: impl FnOnce(&X) -> Result<(Y, A)>,
    argument: &X,
) -> Result<(Y, Pullback<X, Y>, A)> {
    let mut inputs = Flat::of(argument);
    for (item, leaf) in inputs.leaves.iter_mut().enumerate() {
        let dtype = if let Role::List(outline, _) = &leaf.role {
            outline.dtype
        } else {
            leaf.value.array().dtype()
        };
        if leaf.role != Role::Pattern && !dtype.is_inexact() {
            bail!(
                DType, operation, "item {item} of the argument is {leaf}, which has no derivative";
                "convert it to a floating-point dtype, or leave it out of what is differentiated"
            );
        }
        if let Value::Array(array) = &mut leaf.value {
            *array = snapshot(array.clone())?;
        }
    }
    let mut returned = None;
    let active = vec![true; inputs.leaves.len()];
    let (recording, mut values) =
        Recording::of(operation, inputs.values(), &active, None, |values| {
            let (result, aux) = function(&rebuild(argument, inputs.with_values(values))?)?;
            let flats = [Flat::of(&result), Flat::of(&aux)];
            let values = flats.iter().flat_map(Flat::values).collect();
            returned = Some((result, aux, flats));
            Ok(values)
        })?;
    let (result, aux, [mut outputs, others]) = returned.expect("the function has returned");
    let aux = rebuild(&aux, others.with_values(values.split_off(outputs.leaves.len())))?;
    outputs.leaves = outputs.with_values(values);
    let result = rebuild(&result, outputs.leaves.clone())?;
    Ok((
        result.clone(),
        Pullback { recording, argument: argument.clone(), inputs, result, outputs },
        aux,
    ))
}

impl<X: Tree, Y: Tree> Pullback<X, Y> {
    /// The argument's cotangent, for a `cotangent` with the result's structure, dtypes and shapes.
    pub fn apply(&self, cotangent: &Y) -> Result<X> {
        self.argument_of(self.pull(seeds(
            "vjp",
            &self.outputs,
            cotangent,
            ["the result", "the cotangent"],
        )?)?)
    }

    pub(super) fn pull(&self, cotangents: Vec<Option<Value>>) -> Result<Vec<Option<Value>>> {
        self.recording.pull(cotangents)
    }

    /// A tree like the argument, with these cotangents.
    pub(super) fn argument_of(&self, cotangents: Vec<Option<Value>>) -> Result<X> {
        rebuild(&self.argument, completed(&self.inputs, cotangents)?)
    }

    /// The map from tangents of the argument to tangents of the result. It is the pullback of this
    /// pullback, which is linear and so can be differentiated at zero.
    pub(super) fn transposed(&self) -> Result<Recording> {
        let zeros = self.outputs.types()?.values();
        let active = vec![true; zeros.len()];
        let pull = |seeds: Vec<Value>| {
            let cotangents = self.pull(seeds.into_iter().map(Some).collect())?;
            let or_zero = |(cotangent, leaf): (Option<_>, &Leaf)| {
                cotangent.map_or_else(|| leaf.value.ty().zero(), Ok)
            };
            cotangents.into_iter().zip(&self.inputs.leaves).map(or_zero).collect()
        };
        Ok(Recording::of("jvp", zeros, &active, None, pull)?.0)
    }
}

/// The values of `given`, which must match `flat`. A leaf that has no derivative gives `None`.
pub(super) fn seeds(
    operation: &'static str,
    flat: &Flat,
    given: &impl Tree,
    names: [&str; 2],
) -> Result<Vec<Option<Value>>> {
    let given = Flat::of(given);
    flat.check_like(operation, &given, names)?;
    let seed = |(item, (own, mut given)): (usize, (&Leaf, Leaf))| {
        if !own.value.ty().has_derivatives() {
            return Ok(None);
        }
        given.adapt(operation, own)?;
        if !given.is_cotangent_of(own) {
            let [own_name, name] = names;
            bail!(
                DType, operation, "item {item} is {own} in {own_name} but {given} in {name}";
                "give both the same dtype and shape"
            );
        }
        Ok(Some(given.value))
    };
    flat.leaves.iter().zip(given.leaves).enumerate().map(seed).collect()
}

/// Turns cotangents into leaves like those of `flat`, with zeros for each that is `None`.
fn completed(flat: &Flat, cotangents: Vec<Option<Value>>) -> Result<Vec<Leaf>> {
    let leaf = |(primal, cotangent): (&Leaf, Option<Value>)| {
        let cotangent = cotangent.map_or_else(|| primal.value.ty().zero(), Ok)?;
        Ok(match &primal.role {
            Role::Pattern => primal.clone(),
            Role::Array | Role::Weak => {
                Leaf { value: cotangent.moved_to(primal.value.device())?, role: Role::Array }
            }
            role @ Role::List(..) => {
                let len = bind_one("grad", Op::List(ListOp::Length), vec![primal.value.clone()])?;
                Leaf {
                    value: bind_one("grad", Op::List(ListOp::Extend), vec![cotangent, len])?,
                    role: role.clone(),
                }
            }
        })
    };
    flat.leaves.iter().zip(cotangents).map(leaf).collect()
}

impl Leaf {
    fn is_cotangent_of(&self, primal: &Leaf) -> bool {
        match (&self.role, &primal.role) {
            (Role::List(own, _), Role::List(primal, _)) => own.has_elements_of(primal),
            _ => self.value.has_type(&primal.value.ty()),
        }
    }
}

impl<X, Y> fmt::Debug for Pullback<X, Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pullback({} -> {})", self.outputs.structure, self.inputs.structure)
    }
}
