//! What a derivative rule is given, and how it hands on cotangents.

use polyad_array::{Array, over, raw};
use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, ArrayType, BinaryOp};

use super::tape::{Node, Slot};
use crate::ir::{ListOp, Op, Value};
use crate::stack::bind_one;

/// Each slot's cotangent so far.
pub(super) struct Sums(Vec<Option<Value>>);

impl Sums {
    pub(super) fn new(slots: usize) -> Self {
        Self(vec![None; slots])
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Option<Value> {
        self.0[slot].take()
    }

    pub(super) fn add(&mut self, slot: Slot, term: Value) -> Result<()> {
        self.0[slot] = Some(match (self.remove(slot), term) {
            (None, term) => term,
            (Some(Value::Array(sum)), Value::Array(term)) => {
                raw::binary(BinaryOp::Add, sum.into(), term.into())?.into()
            }
            (Some(sum), term) => bind_one("grad", Op::List(ListOp::Add), vec![sum, term])?,
        });
        Ok(())
    }
}

/// One operation, on the way back. Its inputs and outputs are counted as the operation counts them.
pub(super) struct Step<'a> {
    pub node: &'a Node,
    pub saved: &'a [Option<Value>],
    sums: &'a mut Sums,
}

impl<'a> Step<'a> {
    pub(super) fn new(node: &'a Node, saved: &'a [Option<Value>], sums: &'a mut Sums) -> Self {
        Self { node, saved, sums }
    }

    /// # Panics
    /// If the operation is linear in that input, which is then not saved.
    pub(super) fn input(&self, input: usize) -> &'a Array {
        self.saved[input].as_ref().expect("the rule's dependence saves it").array()
    }

    pub(super) fn output(&self, output: usize) -> &'a Array {
        self.input(self.node.inputs.len() + output)
    }

    /// The inputs from `first` on.
    pub(super) fn inputs_from(&self, first: usize) -> Vec<Array> {
        (first..self.node.inputs.len()).map(|input| self.input(input).clone()).collect()
    }

    pub(super) fn ty(&self, input: usize) -> &'a ArrayType {
        self.node.input_types[input].array()
    }

    pub(super) fn wants(&self, input: usize) -> bool {
        self.node.inputs[input].is_some()
    }

    /// Adds to an input's cotangent, if it has one. The term may have the shape that the input was
    /// broadcast to and the dtype that it was converted to, so no rule need undo either.
    pub(super) fn give(
        &mut self,
        input: usize,
        term: impl FnOnce() -> Result<Array>,
    ) -> Result<()> {
        match self.wants(input) {
            true => self.give_value(input, fitted(term()?, self.ty(input))?.into()),
            false => Ok(()),
        }
    }

    /// Adds a term of the input's own type.
    pub(super) fn give_value(&mut self, input: usize, term: Value) -> Result<()> {
        self.node.inputs[input].map_or(Ok(()), |slot| self.sums.add(slot, term))
    }

    /// Takes away an input's cotangent so far, for a rule to add to and give back.
    pub(super) fn borrow(&mut self, input: usize) -> Result<Value> {
        let so_far = self.node.inputs[input].and_then(|slot| self.sums.remove(slot));
        so_far.map_or_else(|| self.node.input_types[input].zero(), Ok)
    }

    /// Applies an update to an input's cotangent, which touches only the elements concerned.
    pub(super) fn update(
        &mut self,
        input: usize,
        op: ArrayOp,
        mut operands: Vec<Array>,
    ) -> Result<()> {
        operands.insert(0, self.borrow(input)?.into_array());
        let updated = raw::perform_one(self.node.operation, op, operands)?;
        self.give_value(input, updated.into())
    }
}

/// The cotangent of a value of type `ty`, from that of its broadcast and converted form.
fn fitted(mut term: Array, ty: &ArrayType) -> Result<Array> {
    if !ty.dtype.is_complex() {
        term = term.real()?;
    }
    if term.shape() != &ty.shape[..] {
        let whole = polyad_core::Layout::broadcast_shapes(&[term.shape(), &ty.shape])?;
        let added = whole.len() - ty.shape.len();
        let is_stretched =
            |&axis: &usize| whole[axis] != 1 && (axis < added || ty.shape[axis - added] == 1);
        let stretched = Vec::from_iter((0..whole.len()).filter(is_stretched));
        term = term.broadcast_to(&whole)?;
        if !stretched.is_empty() {
            term = term.sum(over(stretched).keepdims(true))?;
        }
        term = term.reshape(&ty.shape)?;
    }
    term.astype(ty.dtype)
}
