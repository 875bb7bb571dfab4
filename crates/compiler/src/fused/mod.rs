//! Fused regions on the CPU.
//!
//! The planner cuts a region into tiles and shares those among threads. A kernel computes one tile,
//! with its values in registers. An array whose rows are not contiguous passes through scratch memory.

mod geometry;
mod inline;
mod pass;
mod plan;
mod routes;
mod row;
mod schedule;
mod vector_loop;

use polyad_core::memory::{Contents, Spares};
use polyad_core::primitive::{ArrayType, Fused};
use polyad_core::{Dense, Layout, Operand, Order, Result};
use smallvec::SmallVec;

pub(crate) use self::inline::Inline;
pub(crate) use self::plan::FusedPlan;
use crate::{Mode, Variants};

/// Fused formulas, ready to run.
pub struct FusedKernel {
    fused: Fused,
    plans: Variants<FusedPlan>,
}

pub(crate) fn packed(shape: &[usize]) -> Layout {
    Layout::contiguous(shape, Order::C).expect("tracing has checked the shape")
}

impl FusedKernel {
    /// It is compiled when it first runs, for the strides that it meets.
    pub fn new(fused: Fused) -> Self {
        Self { fused, plans: Variants::default() }
    }

    /// What it computes.
    pub fn formulas(&self) -> &Fused {
        &self.fused
    }

    /// Its kernels for inputs in C order, as text.
    pub fn listing(&self) -> String {
        let layouts = Vec::from_iter(self.fused.inputs.iter().map(|ty| packed(&ty.shape)));
        FusedPlan::new(&self.fused, &Vec::from_iter(&layouts), Mode::showing()).listing()
    }

    /// Computes the outputs, into `spares` if any fit, and hands each to `deliver` in order.
    ///
    /// # Panics
    /// If the operands are not of the inputs' types and in main memory, or the formulas are not well formed.
    pub fn run(
        &self,
        operation: &'static str,
        operands: &[Operand],
        spares: &mut Spares,
        deliver: impl FnMut(Dense),
    ) -> Result<()> {
        let is_of = |(x, ty): (&Operand, &ArrayType)| {
            x.device().is_cpu() && x.dtype() == ty.dtype && x.shape().iter().eq(&ty.shape)
        };
        assert!(
            operands.len() == self.fused.inputs.len()
                && operands.iter().zip(&self.fused.inputs).all(is_of)
        );
        let layouts = operands.iter().map(Operand::layout);
        let plan = self.plans.get_or(layouts.clone().map(Layout::strides), |mode| {
            FusedPlan::new(&self.fused, &Vec::from_iter(layouts), mode)
        });
        let mut results = SmallVec::<[Dense; 2]>::new();
        for (dtype, layout) in &plan.outputs {
            // SAFETY: the contents are initialised.
            let result =
                unsafe { Dense::allocate(*dtype, layout.clone(), Contents::Arbitrary, spares) };
            results.push(result.map_err(|error| error.during(operation))?);
        }
        let arrays =
            operands.iter().map(Operand::first).chain(results.iter().map(|y| y.operand().first()));
        let arrays = SmallVec::<[_; 8]>::from_iter(arrays.map(<*const u8>::cast_mut));
        // SAFETY: the plan is for these dtypes, shapes and strides, and the results are new.
        unsafe { plan.run(&arrays) }.map_err(|error| error.during(operation))?;
        results.into_iter().for_each(deliver);
        Ok(())
    }
}
