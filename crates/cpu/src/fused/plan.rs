//! Fused formulas as instructions, for operands of particular strides.

use polyad_core::primitive::{ArrayType, Fused, Primitive, ReduceOp};
use polyad_core::{AxisSet, DType, Layout, Operand, Order, PerAxis, Result};
use polyad_runtime::OutOfMemory;

use super::code::Code;
use super::geometry::Geometry;
use super::{emit, machine};

pub(crate) struct FusedPlan {
    strides: Vec<PerAxis<isize>>,
    regions: Vec<(Geometry, Code)>,
    outputs: Vec<(DType, Layout)>,
    /// The output that is first written as partial results: its number, the operation that combines
    /// them, and their layout.
    partial: Option<(usize, ReduceOp, Layout)>,
}

impl FusedPlan {
    pub(super) fn new(fused: &Fused, operands: &[Operand]) -> Result<Self> {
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
        let outputs = fused.outputs.iter().map(|ty| ty.dtype).zip(outputs).collect();
        Ok(Self { strides, regions, outputs, partial })
    }

    #[inline]
    pub(super) fn fits(&self, operands: &[Operand]) -> bool {
        let mut pairs = self.strides.iter().zip(operands);
        pairs.all(|(strides, x)| strides.iter().eq(x.layout().strides()))
    }

    /// What [`run`](Self::run) writes for each output.
    #[inline]
    pub(crate) fn results(&self) -> impl Iterator<Item = (DType, &Layout)> {
        self.outputs.iter().enumerate().map(|(output, (dtype, whole))| match &self.partial {
            Some((folded, _, parts)) if *folded == output => (*dtype, parts),
            _ => (*dtype, whole),
        })
    }

    /// If `output` is written as partial results, the reduction that combines them and its layout.
    #[inline]
    pub(crate) fn last_fold(&self, output: usize) -> Option<(Primitive<'static>, &Layout)> {
        let &(_, op, _) = self.partial.as_ref().filter(|(folded, ..)| *folded == output)?;
        let ((dtype, layout), axes) = (&self.outputs[output], AxisSet::all(1));
        Some((Primitive::Reduce { op, dtype: *dtype, axes, keep: false, skip_nan: false }, layout))
    }

    /// # Safety
    /// `arrays` are the first elements of operands that it fits, and then of its
    /// [`results`](Self::results), which nothing else uses.
    #[inline]
    pub(crate) unsafe fn run(&self, arrays: &[*mut u8]) -> Result<(), OutOfMemory> {
        for (geometry, code) in &self.regions {
            // SAFETY: the caller's promise.
            unsafe { machine::run(geometry, code, arrays) }?;
        }
        Ok(())
    }
}
