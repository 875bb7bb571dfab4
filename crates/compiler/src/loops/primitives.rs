//! The primitives that are not fused, inside a loop.

use std::iter::zip;

use polyad_core::layout::{Index, IndexMap};
use polyad_core::primitive::{BinaryOp, Fused, Primitive, ReduceOp};
use polyad_core::{AxisSet, DType, Layout, Operand, Order};
use polyad_cpu::parts::{Fold, launch, reads_slices};
use smallvec::SmallVec;

use super::fixed::Fixed;
use super::fixed::is_few;
use super::{Held, LoopBuilder, Sink, Sweep, Term};
use crate::fused::packed;
use crate::item::{Item, fits_register};

/// Asks a shape rule with stand-ins for `arrays`.
pub(super) fn with_stand_ins<T>(arrays: &[Fixed], ask: impl FnOnce(&[Operand]) -> T) -> T {
    // SAFETY: no shape rule reads an element.
    ask(&Vec::from_iter(
        arrays
            .iter()
            .map(|x| unsafe { Operand::from_raw_parts(std::ptr::dangling(), x.dtype, &x.layout) }),
    ))
}

impl Fixed {
    pub(super) fn broadcast_to(&self, shape: &[usize]) -> Self {
        self.view(&IndexMap::broadcast(self.shape(), shape))
    }
}

impl LoopBuilder {
    /// The result of any `primitive` but a scatter, if it has a kernel for the operands as they are.
    pub fn primitive(
        &mut self,
        operation: &'static str,
        primitive: Primitive<'static>,
        operands: &[Held],
    ) -> Option<Held> {
        let operands = Vec::from_iter(operands.iter().map(|x| self.fixed(x.clone())));
        self.fixed_primitive(operation, primitive, &operands).map(Held::from)
    }

    fn fixed_primitive(
        &mut self,
        operation: &'static str,
        primitive: Primitive<'static>,
        operands: &[Fixed],
    ) -> Option<Fixed> {
        /// Beyond so many elements, a tuned kernel is worth its call.
        const BRIEF: usize = 2048;
        let (dtype, layout) = with_stand_ins(operands, |x| primitive.result(operation, x)).ok()?;
        let is_brief = operands.iter().all(|x| fits_register(x.dtype) && x.layout.size() <= BRIEF);
        let is_written_out = is_few(dtype, layout.size())
            && layout.size() > 0
            && operands.iter().all(|x| fits_register(x.dtype));
        let (shape, first) = (layout.shape(), &operands[0]);
        match primitive {
            Primitive::Copy { .. } if first.dtype == dtype => return Some(self.fixed_copy(first)),
            Primitive::Gather(indexing) => {
                if let Some(picked) = self.gather(operation, indexing, operands) {
                    return Some(picked);
                }
            }
            Primitive::Concat { axis, .. } if is_written_out => {
                return Some(self.concat(dtype, shape, axis, operands));
            }
            Primitive::Reduce { op, axes, skip_nan: false, .. }
                if is_written_out && first.is_few() && Fused::can_fold(op, dtype) =>
            {
                return Some(self.reduce(op, dtype, shape, axes, first));
            }
            Primitive::Reduce { op, dtype, axes, keep, skip_nan: false } if is_brief => {
                if let Some(sweep) = Sweep::of_input(first.dtype).reduced(op, dtype, axes, keep) {
                    let result = self.sweep(operation, &sweep, vec![first.clone().into()]);
                    return Some(self.fixed(result));
                }
            }
            Primitive::Matmul { dtype } => {
                if let Some(product) = self.product(shape, first, &operands[1]) {
                    return Some(product);
                }
                if is_brief && shape.len() == 2 && shape.contains(&1) {
                    return Some(self.vector_product(dtype, first, &operands[1]));
                }
                // The CPU multiplies 16-bit floats through copies of another dtype.
                if matches!(dtype, DType::F16 | DType::BF16) {
                    return None;
                }
            }
            _ => {}
        }
        let prepare =
            |x: &Fixed| match reads_slices(&primitive) && !x.layout.is_contiguous(Order::C) {
                true => self.copy_to_memory(x),
                false => self.in_memory(x),
            };
        let operands = Vec::from_iter(operands.iter().map(prepare));
        let (_, layout) = with_stand_ins(&operands, |x| primitive.result(operation, x)).ok()?;
        let result = self.allocate(dtype, layout);
        // SAFETY: the result is new, and is what the shape rule gives.
        unsafe { self.launch(operation, primitive, &operands, &result) };
        Some(result)
    }

    /// The product of two matrices, one of which is a single row or column.
    fn vector_product(&mut self, dtype: DType, a: &Fixed, b: &Fixed) -> Fixed {
        let left =
            a.through(a.layout.slice(&[Index::Ellipsis, Index::NewAxis]).expect("it has two axes"));
        let product = Term::Map(Primitive::Binary { op: BinaryOp::Multiply, dtype }, vec![0, 1]);
        let sink = Sink::Reduce { op: ReduceOp::Sum, axes: [1].into_iter().collect(), keep: false };
        let sweep = Sweep {
            terms: vec![(dtype, Term::Input(0)), (dtype, Term::Input(1)), (dtype, product)],
            sink,
        };
        let result = self.sweep("matmul", &sweep, vec![left.into(), b.clone().into()]);
        self.fixed(result)
    }

    /// Calls the eager kernel of a `primitive`.
    ///
    /// # Safety
    /// The arrays are in memory, and suit [`launch`].
    pub(super) unsafe fn launch(
        &mut self,
        operation: &'static str,
        primitive: Primitive<'static>,
        operands: &[Fixed],
        out: &Fixed,
    ) {
        let arrays = || operands.iter().chain([out]);
        let types: Vec<(DType, Layout)> = arrays().map(|x| (x.dtype, x.layout.clone())).collect();
        let bases = Vec::from_iter(
            arrays().map(|x| x.first().plus(-((x.layout.offset() * x.dtype.itemsize()) as isize))),
        );
        // SAFETY: H1, and the caller's promise.
        self.unit.call(operation, &bases, move |bases| unsafe {
            let arrays = zip(bases, &types)
                .map(|(&base, (dtype, layout))| Operand::from_raw_parts(base, *dtype, layout));
            let arrays = SmallVec::<[_; 4]>::from_iter(arrays);
            let (out, operands) = arrays.split_last().expect("there is a result");
            launch(operation, &primitive, operands, *out)
        });
    }

    fn converted_items(&mut self, x: &Fixed, dtype: DType) -> Vec<Item> {
        self.items(x).into_iter().map(|item| self.unit.convert(item, dtype)).collect()
    }

    pub(super) fn concat(
        &mut self,
        dtype: DType,
        shape: &[usize],
        axis: usize,
        operands: &[Fixed],
    ) -> Fixed {
        let outer: usize = shape[..axis].iter().product();
        let all = Vec::from_iter(operands.iter().map(|x| self.converted_items(x, dtype)));
        let rows = (0..outer).flat_map(|row| {
            all.iter()
                .flat_map(move |items| &items[row * (items.len() / outer)..][..items.len() / outer])
        });
        Fixed::of_items(dtype, shape, rows.copied())
    }

    fn reduce(
        &mut self,
        op: ReduceOp,
        dtype: DType,
        shape: &[usize],
        axes: AxisSet,
        x: &Fixed,
    ) -> Fixed {
        let kept = Vec::from_iter(
            x.shape()
                .iter()
                .enumerate()
                .map(|(axis, &len)| if axes.contains(axis) { 1 } else { len }),
        );
        let places = IndexMap::broadcast(&kept, x.shape()).layout(&packed(&kept));
        let mut totals =
            vec![self.unit.constant(Fold::identity(op, dtype), 1); kept.iter().product()];
        for (place, term) in places.offsets().zip(self.converted_items(x, dtype)) {
            totals[place] = self.unit.join(op, totals[place], term);
        }
        Fixed::of_items(dtype, shape, totals)
    }
}
