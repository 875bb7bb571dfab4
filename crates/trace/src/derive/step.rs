//! What a derivative rule is given, and how it hands on cotangents.

use polyad_array::{Array, Size, over, raw};
use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, ArrayType, UNKNOWN};

use super::rules::{Rule, may_be_stretched};
use super::sums::{Cotangent, Presence, Sums, summed_as};
use super::tape::TapeNode;
use crate::ir::{Type, Value};

/// One operation in the backward pass. Its inputs and outputs have the operation's own numbering.
pub(super) struct Step<'a> {
    pub node: &'a TapeNode,
    pub saved: &'a [Option<Value>],
    /// Turns a value that the node holds into the one for this pass.
    pub restore: &'a dyn Fn(&Value) -> Value,
    /// The condition under which some output has a cotangent.
    pub presence: Presence,
    pub sums: &'a mut Sums,
}

/// The sizes of an array of type `ty` that has these unknown `lengths`.
pub(super) fn sizes_of(
    ty: &ArrayType,
    lengths: &[Value],
    restore: &dyn Fn(&Value) -> Value,
) -> Vec<Size> {
    let mut lengths = lengths.iter().map(|len| Size::from(restore(len).into_array()));
    ty.shape
        .iter()
        .map(
            |&len| {
                if len == UNKNOWN { lengths.next().expect("the tape saved it") } else { len.into() }
            },
        )
        .collect()
}

impl<'a> Step<'a> {
    pub(super) fn sizes(&self, input: usize) -> Vec<Size> {
        self.sizes_as(self.ty(input), input)
    }

    /// The sizes of an operand of type `ty`, by its number among the inputs and then the outputs.
    pub(super) fn sizes_as(&self, ty: &ArrayType, operand: usize) -> Vec<Size> {
        sizes_of(ty, self.node.lengths.get(operand).map_or(&[], Vec::as_slice), self.restore)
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
            true => self.give_value(input, self.fitted(term()?, input)?.into()),
            false => Ok(()),
        }
    }

    /// Adds a term of the input's own type.
    pub(super) fn give_value(&mut self, input: usize, term: Value) -> Result<()> {
        self.give_cotangent(input, Cotangent { value: term, presence: self.presence.clone() })
    }

    /// Adds a term that says itself when it is present.
    pub(super) fn give_cotangent(&mut self, input: usize, term: Cotangent) -> Result<()> {
        let Some(slot) = self.node.inputs[input] else { return Ok(()) };
        let mut value = match (self.mask(), term.value) {
            (Some(is_present), Value::Array(term)) => is_present.select(term, 0)?.into(),
            (_, value) => value,
        };
        // A nested program may not know a length that the operand has.
        if let (Value::Array(x), Type::Array(ty)) = (&value, &self.node.input_types[input])
            && !ArrayType::new(x.dtype(), &ty.shape).includes(value.ty().array())
        {
            value = x.broadcast_to_sizes(&self.sizes(input))?.into();
        }
        self.sums.add(slot, Cotangent { value, presence: term.presence })
    }

    /// The cotangent of an input, from that of its broadcast and converted form.
    fn fitted(&self, term: Array, input: usize) -> Result<Array> {
        let ty = self.ty(input);
        let mut term = if ty.dtype.is_complex() { term } else { term.real()? };
        if !ty.is_dynamic() && !raw::is_dynamic(&term) {
            return unbroadcast(term, &ty.shape)?.astype(ty.dtype);
        }
        let (own, added) = (raw::known_shape(&term), term.ndim() - ty.shape.len());
        let stretched = Vec::from_iter(
            (0..own.len())
                .filter(|&axis| axis < added || ty.shape[axis - added] == 1 && own[axis] != 1),
        );
        if !stretched.is_empty() {
            term = term.sum(over(stretched).keepdims(true))?.slice(&vec![0.into(); added])?;
        }
        if may_be_stretched(self.node, input) {
            term = raw::sum_to(&term, &self.sizes(input))?;
        }
        term.astype(ty.dtype)
    }

    /// The mask for the rule's terms, if it could turn an absent cotangent into non-zeros. A branch or a
    /// loop leaves that to the rules inside it.
    fn mask(&self) -> Option<&Array> {
        match &self.presence {
            _ if matches!(self.node.rule, Rule::Cond(_) | Rule::Loop(..)) => None,
            Presence::When(is_present) if !self.node.rule.is_linear() => Some(is_present),
            _ => None,
        }
    }

    /// Takes an input's running sum, of type [`summed_as`], for a rule to add to and give back.
    pub(super) fn borrow(&mut self, input: usize) -> Result<Cotangent> {
        let slot = self.node.inputs[input].filter(|_| self.mask().is_none());
        let so_far = slot.and_then(|slot| self.sums.remove(slot));
        let ty = &summed_as(&self.node.input_types[input]);
        if so_far.is_none() && ty.is_dynamic() {
            Cotangent::absent(ty, &self.sizes(input))
        } else {
            Cotangent::or_absent(so_far, ty)
        }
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

/// The cotangent of a value of this `shape`, from that of its broadcast form.
fn unbroadcast(mut term: Array, shape: &[usize]) -> Result<Array> {
    if term.shape() != shape {
        let whole = polyad_core::Layout::broadcast_shapes(&[term.shape(), shape])?;
        let added = whole.len() - shape.len();
        let is_stretched =
            |&axis: &usize| whole[axis] != 1 && (axis < added || shape[axis - added] == 1);
        let stretched = Vec::from_iter((0..whole.len()).filter(is_stretched));
        term = term.broadcast_to(&whole)?;
        if !stretched.is_empty() {
            term = term.sum(over(stretched).keepdims(true))?;
        }
        term = term.reshape(shape)?;
    }
    Ok(term)
}
