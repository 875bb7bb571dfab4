//! The sparse primitives that products need.

use polyad_core::primitive::SparseOp;
use polyad_core::{DType, Dense, Operand, Result};

use crate::Gpu;
use crate::source::{Argument, KernelSource, stored};

/// The operands are on this GPU or are numbers.
///
/// # Panics
/// If the primitive does not take such operands at all.
pub(super) fn run(
    gpu: &'static Gpu,
    operation: &'static str,
    op: SparseOp,
    operands: &[Operand],
) -> Result<Option<Dense>> {
    use SparseOp::*;
    if let Regroup { .. } | Align { .. } | Fold { .. } | MultiplySparse { .. } | Solve { .. } = op {
        return Ok(None);
    }
    let packed: Vec<_> = operands.iter().map(|&x| gpu.packed(x)).collect::<Result<_>>()?;
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let (index, size) = (stored(first.dtype()), first.layout().size());
    let positions = |name: &str, given: usize, len: usize| {
        let out = gpu.blank(first.dtype(), &[len])?;
        let source = KernelSource::calling(
            format_args!("{name}<{index}>"),
            &[&packed[0], &given, &out, &len],
        );
        // SAFETY: a search stays within the operand whatever it reads, and the result is new.
        unsafe { gpu.launch(&source, len) }.map(|()| Some(out))
    };
    let (function, out, sizes, threads) = match (op, operands) {
        (Expand { len }, [_]) => return positions("expand_pointers", size - 1, len),
        (Compress { rows }, [_]) => return positions("compress_rows", size, rows + 1),
        (Multiply | MultiplyTransposed { .. }, &[_, indices, values, x]) => {
            let (rows, len, &[height, width]) = (size - 1, indices.layout().size(), x.shape())
            else {
                panic!("the dense factor is a matrix");
            };
            assert!(indices.dtype() == first.dtype() && values.dtype() == x.dtype());
            assert!(values.layout().size() == len);
            let (columns, out) = match op {
                MultiplyTransposed { columns } => {
                    (columns, gpu.zeroed(gpu.blank(x.dtype(), &[columns, width])?)?)
                }
                _ => (height, gpu.blank(x.dtype(), &[rows, width])?),
            };
            assert!(op == Multiply || height == rows);
            // With few dense columns, neighbouring threads must share a row to read neighbouring memory.
            let team =
                if width < 8 { (len / rows.max(1) / 2).next_power_of_two().min(32) } else { 1 };
            let function =
                format!("multiply_rows<{index}, {}, {}>", stored(x.dtype()), op != Multiply);
            (function, out, vec![rows, columns, len, width, team], rows * width * team)
        }
        (Sample, &[_, columns, a, b]) => {
            let width = a.shape()[1];
            assert!(columns.dtype() == first.dtype() && columns.layout().size() == size);
            assert!(a.dtype() == b.dtype() && b.shape()[1] == width);
            let function = format!("sample_product<{index}, {}>", stored(last.dtype()));
            let sizes = vec![size, a.shape()[0], b.shape()[0], width];
            (function, gpu.blank(last.dtype(), &[size])?, sizes, size)
        }
        _ => panic!("{op:?} gives no results from {operands:?}"),
    };

    // These kernels check each index that they follow, and set a flag if one is out of range.
    let is_malformed = gpu.zeroed(gpu.blank(DType::Bool, &[])?)?;
    let mut arguments = Vec::from_iter(packed.iter().map(|x| x as &dyn Argument));
    arguments.extend([&out as &dyn Argument, &is_malformed]);
    arguments.extend(sizes.iter().map(|size| size as &dyn Argument));
    // SAFETY: the sizes are those of the operands and of `out`, which is new.
    unsafe { gpu.launch(&KernelSource::calling(function, &arguments), threads) }?;
    match gpu.copy_out(is_malformed.operand())?.bytes() {
        [0] => Ok(Some(out)),
        _ => Err(SparseOp::malformed(operation)),
    }
}
