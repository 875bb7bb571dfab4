//! Running fused formulas, tile by tile.
//!
//! Each value in a tile lives in a *register*. That is scratch memory that stays in L1, or the
//! input or output itself if its layout suits. Runs of plain arithmetic keep their values in the
//! CPU's own registers, and everything else calls the kernels that eager operations use.

mod allocate;
mod chain;
mod code;
mod emit;
mod geometry;
mod links;
mod machine;
mod plan;
mod register;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use polyad_core::memory::{Contents, Spares};
use polyad_core::primitive::{ArrayType, Fused};
use polyad_core::{Dense, Error, Operand, Result};
use polyad_runtime::fork;
use smallvec::SmallVec;

pub(crate) use self::plan::FusedPlan;

/// Fused formulas, ready to run.
pub struct FusedKernel {
    fused: Fused,
    /// Plans for the first few sets of strides. A loop's first iteration often needs its own.
    plans: [OnceLock<Arc<FusedPlan>>; 4],
}

impl FusedKernel {
    /// It is planned when it first runs.
    pub fn new(fused: Fused) -> Self {
        Self { fused, plans: Default::default() }
    }

    /// What it computes.
    pub fn formulas(&self) -> &Fused {
        &self.fused
    }

    #[inline]
    pub(crate) fn plan(&self, operands: &[Operand]) -> Result<Cow<'_, Arc<FusedPlan>>> {
        let Self { fused, plans } = self;
        let is_of = |(x, ty): (&Operand, &ArrayType)| {
            x.device().is_cpu() && x.dtype() == ty.dtype && x.shape().iter().eq(&ty.shape)
        };
        assert!(
            operands.len() == fused.inputs.len() && operands.iter().zip(&fused.inputs).all(is_of)
        );
        if let Some(plan) = plans.iter().map_while(OnceLock::get).find(|plan| plan.fits(operands)) {
            return Ok(Cow::Borrowed(plan));
        }
        let plan = Arc::new(FusedPlan::new(fused, operands)?);
        // With no room left, or if another thread takes it, the plan serves only this call.
        if let Some(room) = plans.iter().find(|room| room.get().is_none()) {
            fork::get_or_init(room, || plan.clone());
        }
        Ok(Cow::Owned(plan))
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
        mut deliver: impl FnMut(Dense),
    ) -> Result<()> {
        let plan = self.plan(operands)?;
        let mut results = SmallVec::<[Dense; 2]>::new();
        for (dtype, layout) in plan.results() {
            // SAFETY: the contents are initialised.
            let result =
                unsafe { Dense::allocate(dtype, layout.clone(), Contents::Arbitrary, spares) };
            results.push(result.map_err(|error| error.during(operation))?);
        }
        let arrays =
            operands.iter().map(Operand::first).chain(results.iter().map(|y| y.operand().first()));
        // SAFETY: the plan is for these dtypes, shapes and strides, and the results are new.
        unsafe { plan.run(&SmallVec::<[_; 8]>::from_iter(arrays.map(<*const u8>::cast_mut))) }
            .map_err(|refusal| Error::from(refusal).during(operation))?;

        for (output, mut result) in results.into_iter().enumerate() {
            if let Some((fold, layout)) = plan.last_fold(output) {
                let whole = crate::run_with(operation, &fold, &[result.operand()], spares)?;
                result.retire(spares);
                result = whole.reinterpret(whole.dtype(), layout.clone())?;
            }
            deliver(result);
        }
        Ok(())
    }
}
