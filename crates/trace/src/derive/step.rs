//! What a derivative rule is given, and how it hands on cotangents.

use polyad_array::{Array, over, raw};
use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, ArrayType};

use super::sums::{Cotangent, Presence, Sums, summed_as};
use super::tape::TapeNode;
use crate::ir::Value;

/// One operation in the backward pass. Its inputs and outputs have the operation's own numbering.
pub(super) struct Step<'a> {
    pub node: &'a TapeNode,
    pub saved: &'a [Option<Value>],
    /// The condition under which some output has a cotangent.
    pub presence: Presence,
    pub sums: &'a mut Sums,
}

impl<'a> Step<'a> {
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
        self.give_cotangent(input, term.into())
    }

    /// Adds a term that may be absent.
    pub(super) fn give_cotangent(&mut self, input: usize, term: Cotangent) -> Result<()> {
        let Some(slot) = self.node.inputs[input] else { return Ok(()) };
        let value = match (self.mask(), term.value) {
            (Some(is_present), Value::Array(term)) => is_present.select(term, 0)?.into(),
            (_, value) => value,
        };
        self.sums.add(slot, Cotangent { value, presence: term.presence.and(&self.presence)? })
    }

    /// The mask for the rule's terms, if it could turn an absent cotangent into non-zeros.
    fn mask(&self) -> Option<&Array> {
        match &self.presence {
            Presence::When(is_present) if !self.node.rule.is_linear() => Some(is_present),
            _ => None,
        }
    }

    /// Takes an input's running sum, of type [`summed_as`], for a rule to add to and give back.
    pub(super) fn borrow(&mut self, input: usize) -> Result<Cotangent> {
        let slot = self.node.inputs[input].filter(|_| self.mask().is_none());
        let so_far = slot.and_then(|slot| self.sums.remove(slot));
        Cotangent::or_absent(so_far, &summed_as(&self.node.input_types[input]))
    }

    /// Adds the first of `operands` to an input's cotangent by an update, which touches only the
    /// elements concerned.
    pub(super) fn update(
        &mut self,
        input: usize,
        op: ArrayOp,
        mut operands: Vec<Array>,
    ) -> Result<()> {
        let Some(slot) = self.node.inputs[input] else { return Ok(()) };
        let Cotangent { value, presence } = self.borrow(input)?;
        operands[0] = operands[0].astype(value.array().dtype())?;
        operands.insert(0, value.into_array());
        let value = raw::perform_one(self.node.operation, op, operands)?.into();
        self.sums.add(slot, Cotangent { value, presence: presence.or(&self.presence)? })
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
