//! Fused formulas as kernels, for operands of particular strides.

use polyad_core::primitive::{Fused, Primitive};
use polyad_core::{AxisSet, DType, Layout, Operand, Result};
use polyad_cpu::parts::launch;
use polyad_runtime::Scratch;
use smallvec::SmallVec;

use super::geometry::Geometry;
use super::packed;
use super::pass::Pass;
use crate::Mode;

pub(crate) struct FusedPlan {
    passes: Vec<Pass>,
    pub outputs: Vec<(DType, Layout)>,
    partial: Option<Partial>,
}

/// An output that is first written as partial results, which a reduction then combines.
struct Partial {
    /// Its number, counting the inputs and then the outputs.
    array: usize,
    dtype: DType,
    reduction: Primitive<'static>,
    /// A row for each partial result, and then just one row.
    layouts: [Layout; 2],
}

impl FusedPlan {
    pub(crate) fn new(fused: &Fused, inputs: &[&Layout], mode: Mode) -> Self {
        assert!(inputs.iter().map(|x| x.shape()).eq(fused.inputs.iter().map(|ty| &ty.shape[..])));
        let outputs = Vec::from_iter(fused.outputs.iter().map(|ty| (ty.dtype, packed(&ty.shape))));
        let layouts =
            Vec::from_iter(inputs.iter().copied().chain(outputs.iter().map(|(_, layout)| layout)));
        let (mut passes, mut partial) = (Vec::new(), None);
        for region in &fused.regions {
            let geometry = Geometry::new(fused, region, &layouts, mode);
            let mut folds =
                region.stores.iter().filter_map(|store| Some((store.output, store.fold?)));
            if let Some((output, op)) = folds.next() {
                assert!(fused.regions.len() == 1 && folds.all(|other| other == (output, op)));
                let (dtype, size) = (outputs[output].0, outputs[output].1.size());
                partial = (geometry.parts > 1).then(|| Partial {
                    array: inputs.len() + output,
                    dtype,
                    reduction: Primitive::Reduce {
                        op,
                        dtype,
                        axes: AxisSet::all(1),
                        keep: false,
                        skip_nan: false,
                    },
                    layouts: [packed(&[geometry.parts, size]), packed(&[size])],
                });
            }
            passes.push(Pass::new(region, geometry, mode));
        }
        Self { passes, outputs, partial }
    }

    pub(super) fn listing(&self) -> String {
        self.passes.iter().map(Pass::listing).collect()
    }

    /// # Safety
    /// `arrays` are the first elements of inputs with the layouts that it was made for, and then of its
    /// outputs, which nothing else uses.
    #[inline]
    pub(crate) unsafe fn run(&self, arrays: &[*mut u8]) -> Result<()> {
        let run = |arrays: &[*mut u8]| {
            // SAFETY: the caller's promise, and what stands in for an output has room for its parts.
            self.passes.iter().try_for_each(|pass| unsafe { pass.run(arrays) })
        };
        let Some(Partial { array, dtype, reduction, layouts: [parts, whole] }) = &self.partial
        else {
            return run(arrays);
        };
        let mut room = Scratch::<u8>::new(parts.size() * dtype.itemsize())?;
        let mut redirected = SmallVec::<[_; 8]>::from_slice(arrays);
        redirected[*array] = room.as_mut_ptr();
        run(&redirected)?;
        // SAFETY: each has the elements of its layout, which suit the reduction.
        unsafe {
            let parts = Operand::from_raw_parts(redirected[*array], *dtype, parts);
            launch(
                "fused",
                reduction,
                &[parts],
                Operand::from_raw_parts(arrays[*array], *dtype, whole),
            )
        }
    }
}
