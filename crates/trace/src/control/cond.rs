//! Choosing between two functions.

use std::iter::zip;

use polyad_array::{Array, raw};
use polyad_core::{Error, Result, bail};

use super::deferred::{can_defer, failing, is_about_values};
use super::nodes::choose;
use super::state::{outline_of, truth};
use crate::ir::{Type, Value};
use crate::stage::{Staged, stage};
use crate::tree::{Flat, Tree, rebuild};

/// What `if_true` gives if `condition` is true or not zero, and otherwise what `if_false` gives.
///
/// Only the chosen one is computed, so the other may be undefined there. If the condition is traced
/// both are called, once, and must give the same structure, dtypes and ranks. A length in which they
/// differ is known only at run time.
///
/// ```
/// # use polyad::{cond, jit, prelude::*};
/// let root = jit(|x: &Array| cond(&x.less(0)?, || x.zeros_like(), || x.sqrt()));
/// assert_eq!(root(&Array::scalar(9.0))?.item::<f64>()?, 3.0);
/// assert_eq!(root(&Array::scalar(-9.0))?.item::<f64>()?, 0.0);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "ifCond")]
pub fn cond<Y: Tree>(
    condition: &Array,
    if_true: impl FnOnce() -> Result<Y>,
    if_false: impl FnOnce() -> Result<Y>,
) -> Result<Y> {
    let condition = truth("cond", condition)?;
    if !condition.is_traced() {
        return if condition.item()? { if_true() } else { if_false() };
    }
    let first = match arm(if_true) {
        Err(error) if !is_about_values(&error) => return Err(error),
        first => first,
    };
    let ((first, template, mut yes), (second, _, mut no)) = match (first, arm(if_false)) {
        (Ok(first), Ok(second)) => (first, second),
        (Err(error), Ok(second)) => (failed(error, &condition, &second)?, second),
        (Ok(first), Err(error)) => {
            let second = failed(error, &condition, &first)?;
            (first, second)
        }
        (Err(error), Err(_)) => return Err(error),
    };
    yes.check_like("cond", &no, ["the true branch's result", "the false branch's"])?;
    for (item, (yes, no)) in yes.leaves.iter_mut().zip(&mut no.leaves).enumerate() {
        // Only the types matter now, and the values' trace has ended.
        (yes.value, no.value) = (yes.value.ty().zero()?, no.value.ty().zero()?);
        yes.adapt("cond", no)?;
        no.adapt("cond", yes)?;
        if !yes.agrees_with(no, true) {
            bail!(
                DType, "cond", "item {item} is {yes} in the true branch but {no} in the false one";
                "give them one dtype and number of axes"
            );
        }
        if let (Some(yes), Some(no)) = (outline_of(yes), outline_of(no)) {
            yes.merge(no);
        }
    }
    let arms = [converted(first, &condition, &yes)?, converted(second, &condition, &yes)?];
    rebuild(&template, yes.with_values(choose("cond", &condition, arms)?))
}

type Arm<Y> = (Staged, Y, Flat);

fn arm<Y: Tree>(function: impl FnOnce() -> Result<Y>) -> Result<Arm<Y>> {
    let mut returned = None;
    let staged = stage("cond", |_| {
        let result = function()?;
        let flat = Flat::of(&result);
        Ok(returned.insert((result, flat)).1.values())
    })?;
    let (result, flat) = returned.expect("the function has returned");
    Ok((staged, result, flat))
}

/// An arm that fails with `error` if it is taken. Its result types are those of the `other`.
fn failed<Y: Tree>(error: Error, condition: &Array, other: &Arm<Y>) -> Result<Arm<Y>> {
    let (_, template, results) = other;
    Ok((raising(error, condition, results)?, template.clone(), results.clone()))
}

fn raising(error: Error, condition: &Array, like: &Flat) -> Result<Staged> {
    let zeros = like.types()?.values();
    if !can_defer(&error, &zeros) {
        return Err(error);
    }
    stage("cond", |_| failing("cond", &error, condition, zeros))
}

/// `arm`, with its weak results converted to the dtypes of `like`.
fn converted(arm: Staged, condition: &Array, like: &Flat) -> Result<Staged> {
    let types = Vec::from_iter(like.values().iter().map(Value::ty));
    let has_dtype = |own: &Type, ty: &Type| own.joined(ty).is_some();
    if zip(&arm.program.output_types(), &types).all(|(own, ty)| has_dtype(own, ty)) {
        return Ok(arm);
    }
    let convert = |(value, ty): (Value, &Type)| match has_dtype(&value.ty(), ty) {
        true => Ok(value),
        false => {
            raw::converted("cond", &raw::weak(value.array()), ty.array().dtype).map(Value::from)
        }
    };
    let again = |_: &_| zip(arm.program.replay(arm.captured)?, &types).map(convert).collect();
    stage("cond", again).or_else(|error| raising(error, condition, like))
}
