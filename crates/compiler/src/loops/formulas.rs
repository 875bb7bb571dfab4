//! Fused formulas inside a loop.

use std::iter::zip;

use polyad_core::Layout;
use polyad_core::primitive::{Formula, Fused, Region};
use polyad_cpu::parts::Fold;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fixed::Fixed;
use super::fixed::is_few;
use super::{Held, LoopBuilder};
use crate::fused::{FusedPlan, Inline, packed};
use crate::item::{Item, fits_register};
use crate::operations::{fits_registers, instruction_count};

/// Fewer instructions than this take less time than passing their operands to vectors through memory.
const WORTH_VECTORS: usize = 200;

/// The instructions that a region takes if it is written out for each index, if it can be.
fn written_size(region: &Region) -> Option<usize> {
    let mut count = 0;
    for node in &region.nodes {
        count += match &node.formula {
            _ if !fits_register(node.dtype) => return None,
            Formula::Map(primitive, operands) => {
                let dtypes =
                    Vec::from_iter(operands.iter().map(|&operand| region.nodes[operand].dtype));
                fits_registers(*primitive, &dtypes)
                    .then(|| instruction_count(*primitive, &dtypes, None))?
            }
            Formula::Constant(_) => 0,
            Formula::Load { .. } | Formula::Fold(..) => 1,
        };
    }
    region.shape.iter().try_fold(count.max(1), |count: usize, &len| count.checked_mul(len))
}

impl LoopBuilder {
    /// The most instructions that are written out in place of one call.
    pub(super) fn budget(&self) -> usize {
        if self.unit.mode.is_machine_code() { 1000 } else { 100 }
    }

    /// The outputs of fused formulas.
    pub fn fused(
        &mut self,
        operation: &'static str,
        fused: &Fused,
        inputs: Vec<Held>,
    ) -> Vec<Held> {
        let inputs = Vec::from_iter(inputs.into_iter().map(|x| self.fixed(x)));
        self.fixed_fused(operation, fused, &inputs).into_iter().map(Held::from).collect()
    }

    fn fixed_fused(
        &mut self,
        operation: &'static str,
        fused: &Fused,
        inputs: &[Fixed],
    ) -> Vec<Fixed> {
        assert!(
            inputs
                .iter()
                .map(|x| (x.dtype, x.shape()))
                .eq(fused.inputs.iter().map(|ty| (ty.dtype, &ty.shape[..])))
        );
        let size = fused
            .regions
            .iter()
            .try_fold(0, |size: usize, region| size.checked_add(written_size(region)?));
        let most_indices = fused
            .regions
            .iter()
            .map(|region| region.shape.iter().product::<usize>())
            .max()
            .unwrap_or(0);
        let is_brief = |size| {
            most_indices == 1
                || size <= self.budget() && (most_indices < 8 || size <= WORTH_VECTORS)
        };
        let can_write_out = |most: usize| {
            size.is_some_and(|size| size <= most)
                && fused.outputs.iter().all(|ty| is_few(ty.dtype, ty.size()))
        };
        if size.is_some_and(is_brief) && can_write_out(usize::MAX) {
            return self.written_out(fused, inputs);
        }
        let outputs = Vec::from_iter(
            fused.outputs.iter().map(|ty| self.allocate(ty.dtype, packed(&ty.shape))),
        );
        // An input in registers will be stored from its first item, through its own layout.
        let layouts = Vec::from_iter(inputs.iter().chain(&outputs).map(|x| &x.layout));
        let inline = Inline::new(fused, &layouts, self.unit.mode);
        if inline.is_none() && can_write_out(self.budget()) {
            return self.written_out(fused, inputs);
        }
        let stored = Vec::from_iter(inputs.iter().map(|x| self.in_memory(x)));
        let arrays = Vec::from_iter(stored.iter().chain(&outputs).map(Fixed::first));
        match inline {
            Some(inline) => inline.add_to(&mut self.unit, &arrays),
            None => {
                let plan = FusedPlan::new(fused, &layouts[..inputs.len()], self.unit.mode);
                self.unit.call(operation, &arrays, move |arrays| {
                    // SAFETY: H1, the plan is for these layouts, and the outputs are new.
                    unsafe { plan.run(arrays) }.map_err(|error| error.during(operation))
                });
            }
        }
        outputs
    }

    fn written_out(&mut self, fused: &Fused, inputs: &[Fixed]) -> Vec<Fixed> {
        let mut outputs = Vec::from_iter(
            fused.outputs.iter().map(|ty| (packed(&ty.shape), vec![None; ty.size()])),
        );
        fused.regions.iter().for_each(|region| self.write_out(region, inputs, &mut outputs));
        let held = zip(&fused.outputs, outputs).map(|(ty, (_, items))| {
            Fixed::of_items(ty.dtype, &ty.shape, items.into_iter().flatten())
        });
        held.collect()
    }

    /// Computes each node at each index of a region, and sets the items of the `outputs`.
    fn write_out(
        &mut self,
        region: &Region,
        inputs: &[Fixed],
        outputs: &mut [(Layout, Vec<Option<Item>>)],
    ) {
        let (size, mut values) = (region.shape.iter().product(), Vec::<Vec<Item>>::new());
        for node in &region.nodes {
            values.push(match &node.formula {
                Formula::Load { input, at } => self.items(&inputs[*input].view(at)),
                Formula::Constant(constant) => vec![self.unit.constant(*constant, 1); size],
                Formula::Map(primitive, operands) => {
                    let mut known = FxHashMap::<SmallVec<[Item; 3]>, Item>::default();
                    let one = |index: usize| {
                        let operands =
                            operands.iter().map(|&operand| values[operand][index]).collect();
                        *known
                            .entry(operands)
                            .or_insert_with_key(|operands| self.unit.map(*primitive, operands))
                    };
                    (0..size).map(one).collect()
                }
                &Formula::Fold(op, operand) => {
                    let axis = region.row_axis.expect("a fold runs along it");
                    let (len, stride) =
                        (region.shape[axis], region.shape[axis + 1..].iter().product::<usize>());
                    let identity = self.unit.constant(Fold::identity(op, node.dtype), 1);
                    // The builder computes each row's fold only once.
                    let one = |index: usize| {
                        let row = values[operand][index - index / stride % len * stride..]
                            .iter()
                            .step_by(stride)
                            .take(len);
                        row.fold(identity, |total, &term| self.unit.join(op, total, term))
                    };
                    (0..size).map(one).collect()
                }
            });
        }
        for store in &region.stores {
            let (layout, items) = &mut outputs[store.output];
            for (offset, &item) in store.at.layout(layout).offsets().zip(&values[store.node]) {
                items[offset] = Some(store.fold.map_or(item, |op| {
                    let total = items[offset]
                        .unwrap_or_else(|| self.unit.constant(Fold::identity(op, item.dtype), 1));
                    self.unit.join(op, total, item)
                }));
            }
        }
    }
}
