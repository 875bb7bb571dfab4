//! Running fused formulas, tile by tile.
//!
//! Each value in a tile lives in a *register*: scratch that stays in the nearest cache, or else the
//! input or output itself where that lies conveniently. Runs of plain arithmetic keep their values in
//! the CPU's own registers, and everything else calls the kernels that eager operations use.

mod allocate;
mod chain;
mod code;
mod emit;
mod geometry;
mod machine;

use std::sync::{Arc, OnceLock};

use polyad_core::memory::{Contents, Spares};
use polyad_core::primitive::{ArrayType, Fused, Primitive, ReduceOp};
use polyad_core::{AxisSet, Dense, Layout, Operand, Order, PerAxis, Result};
use smallvec::SmallVec;

use self::code::Code;
use self::geometry::Geometry;

/// Fused formulas, ready to run.
pub struct FusedKernel {
    fused: Fused,
    /// For the first few sets of strides that it met. A loop's first round often has its own.
    plans: [OnceLock<Arc<Plan>>; 4],
}

struct Plan {
    strides: Vec<PerAxis<isize>>,
    regions: Vec<(Geometry, Code)>,
    outputs: Vec<Layout>,
    /// An output that is first written as several partial results: which, their fold and their layout.
    partial: Option<(usize, ReduceOp, Layout)>,
}

impl Plan {
    fn new(fused: &Fused, operands: &[Operand]) -> Result<Self> {
        let packed = |ty: &ArrayType| Layout::contiguous(&ty.shape, Order::C);
        let outputs: Vec<_> = fused.outputs.iter().map(packed).collect::<Result<_>>()?;
        let layouts = Vec::from_iter(operands.iter().map(Operand::layout).chain(&outputs));
        let (mut regions, mut partial) = (Vec::new(), None);
        for region in &fused.regions {
            let geometry = Geometry::new(fused, region, &layouts);
            let mut folds =
                region.stores.iter().filter_map(|store| Some((store.output, store.fold?)));
            if let Some((output, op)) = folds.next() {
                assert!(fused.regions.len() == 1 && folds.all(|other| other == (output, op)));
                let layout =
                    Layout::contiguous(&[geometry.parts, outputs[output].size()], Order::C)?;
                partial = (geometry.parts > 1).then_some((output, op, layout));
            }
            let code = emit::code(region, &geometry);
            regions.push((geometry, code));
        }
        let strides = operands.iter().map(|x| x.layout().strides().into()).collect();
        Ok(Self { strides, regions, outputs, partial })
    }

    #[inline]
    fn fits(&self, operands: &[Operand]) -> bool {
        self.strides
            .iter()
            .zip(operands)
            .all(|(strides, x)| strides.iter().eq(x.layout().strides()))
    }
}

impl FusedKernel {
    /// It is planned when it first runs.
    pub fn new(fused: Fused) -> Self {
        Self { fused, plans: Default::default() }
    }

    /// Computes the outputs, into `spares` if any fit, and hands each to `deliver` in order.
    ///
    /// # Panics
    /// If the operands are not of the inputs' types, or the formulas are not well formed.
    pub fn run(
        &self,
        operation: &'static str,
        operands: &[Operand],
        spares: &mut Spares,
        mut deliver: impl FnMut(Dense),
    ) -> Result<()> {
        let Self { fused, plans } = self;
        let is_of = |(x, ty): (&Operand, &ArrayType)| {
            x.dtype() == ty.dtype && x.shape().iter().eq(&ty.shape)
        };
        assert!(
            operands.len() == fused.inputs.len() && operands.iter().zip(&fused.inputs).all(is_of)
        );
        let new;
        let plan = match plans.iter().map_while(OnceLock::get).find(|plan| plan.fits(operands)) {
            Some(plan) => plan,
            None => {
                new = Arc::new(Plan::new(fused, operands)?);
                // With no room left, or if another thread takes it, the plan serves only this call.
                let _ = plans
                    .iter()
                    .find(|kept| kept.get().is_none())
                    .map(|room| room.set(new.clone()));
                &new
            }
        };

        let mut results = SmallVec::<[Dense; 2]>::new();
        for (output, (ty, layout)) in fused.outputs.iter().zip(&plan.outputs).enumerate() {
            let partial = plan.partial.as_ref().filter(|(folded, ..)| *folded == output);
            let layout = partial.map_or(layout, |(.., layout)| layout).clone();
            // SAFETY: the contents are initialised.
            let result = unsafe { Dense::allocate(ty.dtype, layout, Contents::Arbitrary, spares) };
            results.push(result.map_err(|error| error.during(operation))?);
        }
        let arrays =
            operands.iter().map(Operand::first).chain(results.iter().map(|y| y.operand().first()));
        let arrays = SmallVec::<[_; 8]>::from_iter(arrays.map(<*const u8>::cast_mut));
        for (geometry, code) in &plan.regions {
            // SAFETY: the plan is for these dtypes, shapes and strides, and the results are new.
            unsafe { machine::run(geometry, code, &arrays) };
        }

        for (output, mut result) in results.into_iter().enumerate() {
            if let Some(&(_, op, _)) =
                plan.partial.as_ref().filter(|(folded, ..)| *folded == output)
            {
                let (dtype, axes) = (result.dtype(), AxisSet::all(1));
                let fold = Primitive::Reduce { op, dtype, axes, keep: false, skip_nan: false };
                let whole = crate::run_with(operation, &fold, &[result.operand()], spares)?;
                result.retire(spares);
                result = whole.reinterpret(dtype, plan.outputs[output].clone())?;
            }
            deliver(result);
        }
        Ok(())
    }
}
