//! Kernels for operations that are otherwise written in several primitives.
//!
//! Each gives the same result as those steps, in one pass. They serve only eager work in main memory,
//! so traces and GPUs need know nothing of them.

mod bincount;
mod bits;
mod conjugate_dots;
mod interpolate;
mod split;
mod triangle;

pub use bincount::bincount;
pub use bits::{pack_bits, unpack_bits};
pub use conjugate_dots::conjugate_dots;
pub use interpolate::interpolate;
use polyad_core::memory::{Contents, Spares};
use polyad_core::primitive::{CumulateOp, Primitive};
use polyad_core::{Constant, DType, Dense, Layout, Operand, Order, Result, Target};
pub use split::split_positions;
pub use triangle::triangle;

use crate::arithmetic::with_type;
use crate::block::{Out, contents};
use crate::execute::assert_in_main_memory;
use crate::{cumulate, elementwise, matmul};

/// A new array in C order, for a kernel that takes it as a slice.
fn allocate(dtype: DType, shape: &[usize], zeroed: bool) -> Result<Dense> {
    Dense::initialised(dtype, Layout::contiguous(shape, Order::C)?, zeroed)
}

/// `minimum(maximum(x, min), max)` of the three operands, in a `dtype` that is not complex.
pub fn clip(dtype: DType, operands: [Operand; 3]) -> Result<Dense> {
    assert_in_main_memory(&operands);
    let (_, layout) = Primitive::Select { dtype }.result("clip", &operands)?;
    // SAFETY: the operands broadcast to the new result, and `map_any` writes all of it.
    unsafe {
        let result = Dense::allocate(dtype, layout, Contents::Unwritten, &mut Spares::default())?;
        if result.layout().size() > 0 {
            elementwise::map_any(&elementwise::clip(dtype), &operands, Out::new(result.operand()))?;
        }
        Ok(result)
    }
}

/// The matrix product of a vector with a vector or a matrix, in either order.
///
/// # Panics
/// Unless they have those ranks, equal inner lengths, and one dtype that the product takes.
#[inline]
pub fn vector_product(operands @ [a, b]: [Operand; 2]) -> Result<Dense> {
    assert_in_main_memory(&operands);
    let (shape, inner) = match (a.shape(), b.shape()) {
        ([a_len], [b_len, shape @ ..]) | ([shape @ .., a_len], [b_len]) => (shape, (a_len, b_len)),
        _ => panic!("neither operand is a vector"),
    };
    assert!(shape.len() <= 1 && inner.0 == inner.1);
    let layout = Layout::contiguous(shape, Order::C)?;
    // SAFETY: the shapes were just checked, and the product writes every element.
    unsafe {
        let result =
            Dense::allocate(a.dtype(), layout, Contents::Unwritten, &mut Spares::default())?;
        matmul::with_vector(&a, &b, Out::new(result.operand()))?;
        Ok(result)
    }
}

/// The root of the sum of the squares of all the elements.
///
/// # Panics
/// Unless they are contiguous, in either order, and are `F32` or `F64`.
pub fn euclidean_norm(x: Operand) -> Result<Dense> {
    assert!(x.layout().is_contiguous(Order::C) || x.layout().is_contiguous(Order::F));
    let flat = Layout::contiguous(&[x.layout().size()], Order::C)?;
    // SAFETY: contiguous elements follow the first one.
    let mut norm = vector_product([unsafe { x.regrouped(&flat) }; 2])?;
    with_type!(float x.dtype(), F => contents::<F>(&mut norm).iter_mut().for_each(|x| *x = x.sqrt()));
    Ok(norm)
}

/// `c = alpha * a * b + beta * c`. Returns `None` unless all are matrices of the factors' dtype, with
/// shapes that fit, and `c` is apart from the others.
///
/// # Panics
/// Unless the dtype is a float of 32 bits or more, or complex.
pub fn gemm(
    alpha: Constant,
    [a, b]: [Operand; 2],
    beta: Constant,
    c: &Target,
) -> Option<Result<()>> {
    let c = c.operand();
    assert_in_main_memory([&a, &b, &c]);
    let (&[rows, inner], &[b_rows, columns]) = (a.shape(), b.shape()) else { return None };
    let suits = [a, b].iter().all(|x| x.dtype() == c.dtype() && x.is_apart_from(&c))
        && [alpha, beta].iter().all(|factor| factor.dtype() == c.dtype())
        && inner == b_rows
        && c.layout().has_shape(&[rows, columns]);
    // SAFETY: T1, and what was just checked.
    suits.then(|| Ok(unsafe { matmul::update(alpha, a, b, beta, c) }?))
}

/// The greatest value so far along `axis`, or else the least.
///
/// # Panics
/// If the dtype is complex, or is a 16-bit float.
pub fn running_extreme(x: Operand, axis: usize, is_greatest: bool) -> Result<Dense> {
    assert_in_main_memory([&x]);
    let alike = Primitive::Cumulate { op: CumulateOp::Sum, dtype: x.dtype(), axis };
    let (dtype, layout) = alike.result("accumulate", &[x])?;
    // SAFETY: the result is new, is laid out as the shape rule says, and is all written.
    unsafe {
        let result = Dense::allocate(dtype, layout, Contents::Unwritten, &mut Spares::default())?;
        if result.layout().size() > 0 {
            cumulate::running_extreme(is_greatest, axis, x, Out::new(result.operand()))?;
        }
        Ok(result)
    }
}
