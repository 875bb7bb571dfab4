//! Checks that a loop's state, or the results of two branches, keep one type.

use polyad_array::{Array, raw};
use polyad_core::{DType, Result, Scalar, Tuple, bail};

use crate::ir::Value;
use crate::outline::Outline;
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// `condition` as a 0-d boolean.
pub(super) fn truth(operation: &'static str, condition: &Array) -> Result<Array> {
    if !raw::is_dynamic(condition) && condition.size() != 1 {
        bail!(
            Shape, operation, "the condition has shape {}", Tuple(condition.shape());
            "reduce it with `any` or `all`, or choose element by element with `where`"
        );
    }
    condition.astype(DType::Bool)?.reshape(&[0_usize; 0])
}

impl Leaf {
    /// The dtype of `other`, if this leaf is weak and can take that dtype.
    fn adapts_to(&self, other: &Leaf) -> Option<DType> {
        let (Role::Weak, Value::Array(own), Value::Array(other)) =
            (&self.role, &self.value, &other.value)
        else {
            return None;
        };
        (Scalar::zero(own.dtype()).promote(other.dtype()) == other.dtype()).then_some(other.dtype())
    }

    /// Gives a weak leaf the dtype and role of `other`, if it can. Returns whether it changed.
    pub(crate) fn adapt(&mut self, operation: &'static str, other: &Leaf) -> Result<bool> {
        let Some(dtype) = self.adapts_to(other) else { return Ok(false) };
        let changes = dtype != self.value.array().dtype() || other.role != Role::Weak;
        let value = raw::converted(operation, &raw::weak(self.value.array()), dtype)?.into();
        *self = Leaf { value, role: other.role.clone() };
        Ok(changes)
    }

    /// Whether one variable can hold either. Arrays may differ in their lengths, and so may the elements
    /// of lists unless they `are_traced`.
    pub(super) fn agrees_with(&self, other: &Leaf, are_traced: bool) -> bool {
        match (&self.role, &other.role) {
            (Role::List(own, _), Role::List(others, _)) => own.agrees_with(others, are_traced),
            _ => self.value.ty().joined(&other.value.ty()).is_some(),
        }
    }
}

/// Adapts the weak leaves of each state to the other, and then fails if an iteration has changed a
/// type. Returns whether the state `before` was adapted.
pub(super) fn settle(
    operation: &'static str,
    before: &mut Flat,
    after: &mut Flat,
    are_traced: bool,
) -> Result<bool> {
    before.check_like(operation, after, ["the state", "what the body returns"])?;
    let mut has_changed = false;
    for (item, (before, after)) in before.leaves.iter_mut().zip(&mut after.leaves).enumerate() {
        after.adapt(operation, before)?;
        has_changed |= before.adapt(operation, after)?;
        if !before.agrees_with(after, are_traced) {
            bail!(
                DType, operation, "the body turns item {item} of the state from {before} into {after}";
                "start with that dtype and number of axes"
            );
        }
    }
    Ok(has_changed)
}

/// The state after an iteration on the host, once it is checked against the types `before`.
/// Those must share no memory with the state, so that the body can reuse its arrays.
pub(super) fn checked<S: Tree>(operation: &'static str, mut before: Flat, state: S) -> Result<S> {
    let mut after = Flat::of(&state);
    let has_weak = after.leaves.iter().any(|leaf| leaf.role == Role::Weak);
    settle(operation, &mut before, &mut after, false)?;
    if has_weak { rebuild(&state, after.leaves) } else { Ok(state) }
}

pub(super) fn outline_of(leaf: &mut Leaf) -> Option<&mut Outline> {
    if let Role::List(outline, _) = &mut leaf.role { Some(outline) } else { None }
}
