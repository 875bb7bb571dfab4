//! The safe entry points: check a primitive's operands, then hand them to its driver.
//!
//! Invariant G1, which the drivers ask for: the operands pass the primitive's shape rule, and each
//! is on this GPU or is a number. `out` is on this GPU, may be written, and is as the shape rule
//! says; for an element-wise primitive it may have any layout that the operands broadcast to. It
//! overlaps no operand, except that an element-wise primitive's may coincide with one.

mod elementwise;
mod fused;
mod indexing;
mod matmul;
mod reduce;
mod resident;
mod scan;
mod sort;
mod sparse;
mod window;

use polyad_core::accelerator::Accelerator;
use polyad_core::primitive::{Fused, Primitive, SparseOp};
use polyad_core::{DType, Dense, Error, ErrorKind, Layout, Operand, PerAxis, Result, Target};

use crate::Gpu;

impl Accelerator for Gpu {
    fn allocate(&'static self, dtype: DType, layout: Layout, zeroed: bool) -> Result<Dense> {
        let blank = self.blank_like(dtype, layout)?;
        if zeroed { self.zeroed(blank) } else { Ok(blank) }
    }

    fn upload(&'static self, x: Operand) -> Result<Dense> {
        self.copy_in(x)
    }

    fn download(&self, x: Operand) -> Result<Dense> {
        self.copy_out(x)
    }

    fn run(
        &'static self,
        operation: &'static str,
        primitive: &Primitive,
        operands: &[Operand],
    ) -> Result<Option<Dense>> {
        if let Primitive::Fourier(_) = primitive {
            return Ok(None);
        }
        self.assert_reaches(operands);
        let (dtype, layout) = primitive.result(operation, operands)?;
        let result = self.blank_like(dtype, layout).map_err(naming(operation))?;
        // SAFETY: G1, as the result is new.
        unsafe { launch(self, operation, primitive, operands, result.operand()) }
            .map_err(naming(operation))?;
        Ok(Some(result))
    }

    fn run_into(
        &'static self,
        operation: &'static str,
        primitive: &Primitive,
        operands: &[Operand],
        target: &Target,
    ) -> Result<()> {
        let out = target.operand();
        assert_eq!(out.device(), self.device());
        self.assert_reaches(operands);
        primitive.check_target(operation, operands, &out)?;
        if let Some(position) = primitive.operand_in_the_way(operands, &out) {
            let copy = self.packed_copy(operands[position]).map_err(naming(operation))?;
            let mut operands = PerAxis::from_slice(operands);
            operands[position] = copy.operand();
            return self.run_into(operation, primitive, &operands, target);
        }
        // SAFETY: G1, by T1 and the checks above.
        unsafe { launch(self, operation, primitive, operands, out) }.map_err(naming(operation))
    }

    fn run_fused(
        &'static self,
        operation: &'static str,
        fused: &Fused,
        operands: &[Operand],
    ) -> Result<Vec<Dense>> {
        self.assert_reaches(operands);
        fused::run(self, fused, operands).map_err(naming(operation))
    }

    fn run_sparse(
        &'static self,
        operation: &'static str,
        op: SparseOp,
        operands: &[Operand],
    ) -> Result<Option<Dense>> {
        self.assert_reaches(operands);
        sparse::run(self, operation, op, operands).map_err(naming(operation))
    }

    fn synchronize(&self) -> Result<()> {
        self.wait()
    }
}

impl Gpu {
    fn assert_reaches(&self, operands: &[Operand]) {
        assert!(operands.iter().all(|x| x.device() == self.device() || x.is_number()));
    }
}

/// The runtime's errors do not know which operation they belong to.
fn naming(operation: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::Device | ErrorKind::Memory => error.during(operation),
        _ => error,
    }
}

/// # Safety
/// G1.
unsafe fn launch(
    gpu: &'static Gpu,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    out: Operand,
) -> Result<()> {
    use Primitive::*;
    // Indices are checked even where they pick nothing.
    if out.layout().size() == 0 && !matches!(primitive, Gather(_) | Scatter { .. }) {
        return Ok(());
    }
    let x = operands[0];
    // SAFETY: G1.
    unsafe {
        match *primitive {
            Copy { .. } | Fill { .. } => elementwise::copy(gpu, x, out),
            Unary { .. } | Binary { .. } | Select { .. } => {
                elementwise::map(gpu, *primitive, operands, out)
            }
            Ramp { .. } => elementwise::ramp(gpu, x, operands[1], out),
            Concat { axis, .. } => elementwise::concat(gpu, axis, operands, out),
            Reduce { op, dtype, axes, keep, skip_nan } => {
                reduce::reduce(gpu, (op, dtype, skip_nan), (axes, keep), x, out)
            }
            Cumulate { op, axis, .. } => scan::cumulate(gpu, op, axis, x, out),
            Matmul { .. } => matmul::matmul(gpu, x, operands[1], out),
            Gather(how) => indexing::gather(gpu, operation, how, operands, out),
            Scatter { indexing, add } => {
                indexing::scatter(gpu, operation, indexing, add, operands, out)
            }
            Compress { .. } => indexing::compress(gpu, x, operands[1], out),
            Nonzero { .. } => indexing::nonzero(gpu, x, out),
            Sort { descending, .. } => sort::sort(gpu, x, descending, out),
            Partition { .. } => sort::sort(gpu, x, false, out),
            ArgSort { descending, .. } => sort::argsort(gpu, x, descending, out),
            SearchSorted { right } => sort::search(gpu, x, operands[1], right, out),
            Windowed(how) => window::slide(gpu, how, operands, out),
            Fourier(_) => unreachable!("it has no kernel"),
        }
    }
}
