//! One iteration of a loop over small arrays, planned once.
//!
//! For small arrays, checking shapes and allocating cost more than the arithmetic. A routine does
//! both while it is built, so an iteration only calls kernels on memory that is already there.

use std::sync::Arc;

use polyad_core::layout::{Index, IndexMap};
use polyad_core::primitive::{Primitive, ViewOp};
use polyad_core::{Dense, Layout, Operand, Order, Result};
use smallvec::SmallVec;

use crate::block::Out;
use crate::execute::{check_values, launch, reads_slices};
use crate::fused::{FusedKernel, FusedPlan};

/// A value in a [`Routine`].
#[derive(Clone, Copy)]
pub struct Slot(usize);

/// Steps on values whose layouts never change. Its methods panic if given a slot of another
/// routine, or a slot of the wrong type.
//
// Invariants:
// - U1: a value that moves by its stride in each of the iterations stays inside its buffer.
// - U2: steps write only to buffers that the routine made, and nothing else sees those before
//   `finish`.
pub struct Routine {
    values: Vec<Value>,
    steps: Vec<(&'static str, Step)>,
    iterations: usize,
}

struct Value {
    first: Dense,
    /// How many bytes it moves from one iteration to the next.
    stride: isize,
    is_state: bool,
}

enum Step {
    /// The result is the last slot.
    Kernel(Primitive<'static>, Vec<Slot>),
    /// The inputs, and then the outputs.
    Fused(Arc<FusedPlan>, Vec<Slot>),
    Move {
        to: Slot,
        from: Slot,
        bytes: usize,
    },
}

impl Routine {
    /// An empty routine for at most so many iterations.
    pub fn new(iterations: usize) -> Self {
        Self { values: Vec::new(), steps: Vec::new(), iterations }
    }

    /// Whether [`kernel`](Self::kernel) takes `primitive`.
    pub fn takes(primitive: &Primitive) -> bool {
        !reads_slices(primitive) && !matches!(primitive, Primitive::Scatter { .. })
    }

    fn push(&mut self, first: Dense, stride: isize) -> Slot {
        assert!(first.device().is_cpu());
        self.values.push(Value { first, stride, is_state: false });
        Slot(self.values.len() - 1)
    }

    fn dense(&self, slot: Slot) -> &Dense {
        &self.values[slot.0].first
    }

    fn operands(&self, slots: &[Slot]) -> Vec<Operand<'_>> {
        slots.iter().map(|&slot| self.dense(slot).operand()).collect()
    }

    /// The same elements in every iteration.
    pub fn fixed(&mut self, value: &Dense) -> Slot {
        self.push(value.clone(), 0)
    }

    /// A value that is item `i` of the first axis of `whole` in iteration `i`.
    pub fn sliced(&mut self, whole: &Dense) -> Result<Slot> {
        assert_eq!(whole.layout().shape()[0], self.iterations);
        let first = ViewOp::Slice(&[Index::from(0)]).of(whole)?.expect("a slice needs no copy");
        let itemsize = whole.dtype().itemsize() as isize;
        Ok(self.push(first, whole.layout().strides()[0].wrapping_mul(itemsize)))
    }

    /// A value that [`carry`](Self::carry) sets for the next iteration.
    pub fn state(&mut self, initial: &Dense) -> Result<Slot> {
        let slot = self.push(crate::run("copy", &packing(initial), &[initial.operand()])?, 0);
        self.values[slot.0].is_state = true;
        Ok(slot)
    }

    /// The view of `x` that `map` describes.
    pub fn view(&mut self, x: Slot, map: &IndexMap) -> Result<Slot> {
        Ok(self.push(self.dense(x).mapped(map)?, self.values[x.0].stride))
    }

    /// The elements of `x`, read in C order, in another shape.
    pub fn reshape(&mut self, x: Slot, shape: &[usize]) -> Result<Slot> {
        if let Some(view) = ViewOp::Reshape(shape, Order::C).of(self.dense(x))? {
            return Ok(self.push(view, self.values[x.0].stride));
        }
        let copy = self.copy(x)?;
        self.reshape(copy, shape)
    }

    fn copy(&mut self, x: Slot) -> Result<Slot> {
        self.kernel("copy", packing(self.dense(x)), &[x])
    }

    /// Adds a step that computes `primitive`.
    pub fn kernel(
        &mut self,
        operation: &'static str,
        primitive: Primitive<'static>,
        inputs: &[Slot],
    ) -> Result<Slot> {
        assert!(Self::takes(&primitive));
        let (dtype, layout) = primitive.result(operation, &self.operands(inputs))?;
        let result = self.push(Dense::initialised(dtype, layout, false)?, 0);
        self.steps.push((operation, Step::Kernel(primitive, [inputs, &[result]].concat())));
        Ok(result)
    }

    /// Adds the steps that compute the outputs of `kernel`.
    pub fn fused(
        &mut self,
        operation: &'static str,
        kernel: &FusedKernel,
        inputs: &[Slot],
    ) -> Result<Vec<Slot>> {
        let plan = kernel.plan(&self.operands(inputs))?.into_owned();
        let mut results = Vec::new();
        for (dtype, layout) in plan.results() {
            results.push(self.push(Dense::initialised(dtype, layout.clone(), false)?, 0));
        }
        self.steps.push((operation, Step::Fused(plan.clone(), [inputs, &results].concat())));
        for (output, result) in results.iter_mut().enumerate() {
            if let Some((fold, layout)) = plan.last_fold(output) {
                let whole = self.kernel(operation, fold, &[*result])?;
                *result = self.reshape(whole, layout.shape())?;
            }
        }
        Ok(results)
    }

    /// Adds a step that saves `item`, and returns the stack of its values from all iterations.
    pub fn stack(&mut self, item: Slot) -> Result<Slot> {
        let (dtype, layout) = (self.dense(item).dtype(), self.dense(item).layout());
        let stacked = Layout::contiguous(&[&[self.iterations], layout.shape()].concat(), Order::C)?;
        let item = if layout.is_contiguous(Order::C) { item } else { self.copy(item)? };
        let stack = Dense::initialised(dtype, stacked, false)?;
        let slot = self.sliced(&stack)?;
        self.push_move(slot, item);
        Ok(self.push(stack, 0))
    }

    /// Adds the steps that set each of `state` to its `next`, as if all at once.
    pub fn carry(&mut self, state: &[Slot], next: &[Slot]) -> Result<()> {
        assert!(state.iter().all(|slot| self.values[slot.0].is_state));
        let mut sources = next.to_vec();
        for source in &mut sources {
            let value = self.dense(*source).operand();
            let is_in_state = state.iter().any(|&x| self.dense(x).operand().may_overlap(&value));
            if is_in_state || !value.layout().is_contiguous(Order::C) {
                *source = self.copy(*source)?;
            }
        }
        state.iter().zip(sources).for_each(|(&to, from)| self.push_move(to, from));
        Ok(())
    }

    /// Adds a step that copies one packed value to another.
    fn push_move(&mut self, to: Slot, from: Slot) {
        let [target, source] = [to, from].map(|slot| self.dense(slot).operand());
        assert_eq!((target.dtype(), target.shape()), (source.dtype(), source.shape()));
        let bytes = source.layout().size() * source.dtype().itemsize();
        self.steps.push(("copy", Step::Move { to, from, bytes }));
    }

    /// How many steps have been added.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The operation that a step belongs to.
    #[inline]
    pub fn operation(&self, step: usize) -> &'static str {
        self.steps[step].0
    }

    /// Runs one step of an iteration.
    #[inline]
    pub fn run(&mut self, iteration: usize, step: usize) -> Result<()> {
        assert!(iteration < self.iterations);
        let operand = |slot: &Slot| {
            let Value { first, stride, .. } = &self.values[slot.0];
            // SAFETY: U1.
            unsafe { first.operand().shifted(stride.wrapping_mul(iteration as isize)) }
        };
        let address = |slot| operand(slot).first().cast_mut();
        match &self.steps[step] {
            (operation, Step::Kernel(primitive, slots)) => {
                let operands = SmallVec::<[_; 4]>::from_iter(slots.iter().map(operand));
                let (result, operands) = operands.split_last().expect("it has a result");
                check_values(operation, primitive, operands)?;
                // SAFETY: the result was made by the shape rule, is initialised, and is ours by U2.
                unsafe { launch(operation, primitive, operands, Out::new(*result)) }?;
            }
            (_, Step::Fused(plan, slots)) => {
                let arrays = SmallVec::<[_; 8]>::from_iter(slots.iter().map(address));
                // SAFETY: the plan was made for these, and the results are ours by U2.
                unsafe { plan.run(&arrays) }?;
            }
            // SAFETY: both are packed and that long, and the target is ours by U2.
            (_, Step::Move { to, from, bytes }) => unsafe {
                address(to).copy_from(address(from), *bytes);
            },
        }
        Ok(())
    }

    /// The present value of a 0-d boolean that is not sliced.
    #[inline]
    pub fn is_true(&self, slot: Slot) -> bool {
        self.dense(slot).bytes()[self.dense(slot).layout().offset()] != 0
    }

    /// The last values of `slots`.
    pub fn finish(self, slots: &[Slot]) -> Vec<Dense> {
        slots.iter().map(|&slot| self.dense(slot).clone()).collect()
    }
}

fn packing(x: &Dense) -> Primitive<'static> {
    Primitive::Copy { dtype: x.dtype(), order: Some(Order::C) }
}
