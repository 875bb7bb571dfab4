//! Choosing between two functions.

use polyad_array::Array;
use polyad_core::primitive::{ArrayOp, Primitive};
use polyad_core::{Result, bail};

use super::nodes::choose;
use super::state::{outline_of, truth};
use crate::ir::{Op, Value};
use crate::stage::{Staged, stage};
use crate::tree::{Flat, Tree, rebuild};

/// What `if_true` gives if `condition` is true or not zero, and otherwise what `if_false` gives.
///
/// Only the chosen one is computed, so the other may be undefined there. If the condition is traced
/// both are called, once, and must give the same structure, dtypes and shapes.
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
    let (first, template, mut yes) = arm(if_true)?;
    let (second, _, mut no) = arm(if_false)?;
    yes.check_like("cond", &no, ["the true branch's result", "the false branch's"])?;
    let mut arms = [first, second];
    for (item, (yes, no)) in yes.leaves.iter_mut().zip(&mut no.leaves).enumerate() {
        // Only the types matter now, and the values' trace has ended.
        (yes.value, no.value) = (yes.value.ty().zero()?, no.value.ty().zero()?);
        yes.adapt(no)?;
        no.adapt(yes)?;
        if !yes.agrees_with(no, true) {
            bail!(
                DType, "cond", "item {item} is {yes} in the true branch but {no} in the false one";
                "make them agree with `astype` or `broadcast_to`"
            );
        }
        for arm in &mut arms {
            convert_output(arm, item, &yes.value)?;
        }
        if let (Some(yes), Some(no)) = (outline_of(yes), outline_of(no)) {
            yes.merge(no);
        }
    }
    rebuild(&template, yes.with_values(choose("cond", &condition, arms)?))
}

fn arm<Y: Tree>(function: impl FnOnce() -> Result<Y>) -> Result<(Staged, Y, Flat)> {
    let mut returned = None;
    let staged = stage("cond", |_| {
        let result = function()?;
        let flat = Flat::of(&result);
        Ok(returned.insert((result, flat)).1.values())
    })?;
    let (result, flat) = returned.expect("the function has returned");
    Ok((staged, result, flat))
}

/// Gives an output the dtype of `like`.
fn convert_output(Staged { program, .. }: &mut Staged, output: usize, like: &Value) -> Result<()> {
    let var = program.outputs[output];
    if !like.has_type(&program.types[var]) {
        let copy = ArrayOp::Kernel(Primitive::Copy { dtype: like.array().dtype(), order: None });
        program.outputs[output] = program.push("cond", Op::Array(copy), vec![var])?[0];
    }
    Ok(())
}
