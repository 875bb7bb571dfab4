//! Folding several rows into the output at once, which then is loaded and stored less often. Compilers
//! call this *unroll and jam*.

use polyad_kernel::Address;

use super::{Formula, Nest};
use crate::operations::joining;
use crate::unit::Unit;

impl Nest {
    /// The rows that are taken together.
    pub(super) const JAMMED: usize = 4;

    /// The nest with a copy of its inputs and formulas for each such row, if the rows along `axis` are light
    /// and all go into the same row of the output.
    pub(super) fn jammed(&self, unit: &Unit, axis: usize) -> Option<Self> {
        let (op, out, inputs) = (self.fold?, &self.streams[0], self.streams.len() - 1);
        let suits = axis + 2 == self.lens.len()
            && (unit.known(out.strides[axis]), out.usual[axis + 1]) == (Some(0), Some(1))
            && unit.builder.range(self.lens[axis])[1] >= 4 * Self::JAMMED as i128
            && inputs <= 2
            && self.instruction_count() <= 8
            && self.has_vectors(unit);
        let mut jammed = suits.then(|| self.clone())?;
        for row in 1..Self::JAMMED {
            let before = jammed.formulas.len();
            jammed.streams.extend_from_slice(&self.streams[1..]);
            jammed.formulas.extend(self.formulas.iter().map(|(dtype, formula)| match formula {
                Formula::Load(stream @ 1..) => (*dtype, Formula::Load(stream + row * inputs)),
                Formula::Map(primitive, operands) => (
                    *dtype,
                    Formula::Map(
                        *primitive,
                        operands.iter().map(|operand| operand + before).collect(),
                    ),
                ),
                other => (*dtype, other.clone()),
            }));
            let terms = [before - 1, jammed.formulas.len() - 1];
            jammed
                .formulas
                .push((out.dtype, Formula::Map(joining(op, out.dtype), terms[..].into())));
        }
        Some(jammed)
    }

    /// Where the streams of the [`jammed`](Self::jammed) nest start, if those of this one start `at`.
    pub(super) fn jammed_addresses(
        &self,
        unit: &mut Unit,
        axis: usize,
        at: &[Address],
    ) -> Vec<Address> {
        let mut all = at.to_vec();
        for row in 1..Self::JAMMED {
            let row = unit.builder.word(row as i64);
            all.extend(self.streams.iter().zip(at).skip(1).map(|(stream, &at)| {
                unit.moved(at, row, stream.strides[axis], stream.dtype.itemsize())
            }));
        }
        all
    }
}
