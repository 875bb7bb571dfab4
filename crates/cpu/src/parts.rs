//! The kernels by themselves, for compiled code that has already planned its memory.

use polyad_core::planner::Extent;
use polyad_core::primitive::{Primitive, ReduceOp};
use polyad_core::{Constant, DType, Operand, Result};

use crate::arithmetic::{Arithmetic, with_type};
use crate::block::{Cursor, Out};
use crate::driver::Driver;
use crate::elementwise::{self, Kernel};
use crate::reduce::{Erased, reducer};
use crate::{execute, tile_copy};

/// An element-wise kernel.
#[derive(Clone, Copy)]
pub struct Map(Kernel);

impl Map {
    /// The kernel of an element-wise `primitive`, and the numbers of the operands that it takes. The
    /// value of the `second` operand, if it is known, may allow a faster one.
    pub fn new(
        primitive: Primitive,
        dtypes: &[DType],
        second: Option<&Constant>,
    ) -> (Self, &'static [usize]) {
        let (mut kernel, order, result) = match primitive {
            Primitive::Unary { op, dtype } => {
                (elementwise::unary(op, dtype), &[0][..], op.output().dtype(dtype))
            }
            Primitive::Binary { op, dtype } => {
                let (kernel, order) = elementwise::binary(
                    op,
                    dtype,
                    [dtypes[0], dtypes[1]],
                    second.map(Operand::from).as_ref(),
                );
                (kernel, order, op.output().dtype(dtype))
            }
            Primitive::Select { dtype } => (elementwise::select(dtype), &[0, 1, 2][..], dtype),
            Primitive::Copy { dtype, .. } => return (Self::cast(dtypes[0], dtype), &[0]),
            _ => panic!("{primitive:?} is not element-wise"),
        };
        kernel.label_result(result);
        (Self(kernel), order)
    }

    /// The kernel that converts.
    pub fn cast(from: DType, to: DType) -> Self {
        Self(elementwise::cast(from, to))
    }

    /// The dtype of an input, or one that has the same bits.
    pub fn input(&self, position: usize) -> DType {
        self.0.inputs[position]
    }

    /// The dtype of the results.
    pub fn output(&self) -> DType {
        self.0.output
    }

    /// The work for one element, in bytes moved or their equivalent.
    pub fn cost(&self) -> usize {
        self.0.cost()
    }

    /// # Safety
    /// Each run has `len` aligned elements of the right dtype, and the results are apart from the
    /// inputs, of which there is at least one.
    #[inline]
    pub unsafe fn run(&self, out: *mut u8, inputs: &[*mut u8], len: usize) {
        let inputs = std::array::from_fn(|at| inputs[at.min(inputs.len() - 1)].cast_const());
        // SAFETY: the caller's promise is K1.
        unsafe { (self.0.run)(out, &inputs, len) }
    }
}

/// Whether a conversion leaves the bits alone.
pub fn has_same_bits(from: DType, to: DType) -> bool {
    crate::arithmetic::has_same_bits(from, to)
}

/// A reduction whose running value has the dtype of its items.
#[derive(Clone, Copy)]
pub struct Fold(Erased);

impl Fold {
    /// # Panics
    /// If the reduction is not of that kind.
    pub fn new(op: ReduceOp, dtype: DType) -> Self {
        let reducer = reducer(op, dtype, false);
        assert!(reducer.keeps_only(dtype));
        Self(reducer)
    }

    /// The value that such a reduction starts from.
    pub fn identity(op: ReduceOp, dtype: DType) -> Constant {
        with_type!(working dtype, T => Constant::of(match op {
            ReduceOp::Sum => T::ZERO,
            ReduceOp::Prod => T::ONE,
            ReduceOp::Min => T::GREATEST,
            _ => T::LEAST,
        }))
    }

    /// Writes the fold of `len` items to `out`.
    ///
    /// # Safety
    /// Both are aligned and apart, and there is at least one item.
    #[inline]
    pub unsafe fn row(&self, out: *mut u8, items: *mut u8, len: usize) {
        let row = Cursor { address: items, dtype: DType::U8 }.block(0, 1);
        // SAFETY: the caller's promise is R1.
        unsafe { self.0.fold_rows(out, row, Extent::row(len)) }
    }

    /// Takes each of `len` items into its own running value.
    ///
    /// # Safety
    /// As for [`row`](Self::row).
    #[inline]
    pub unsafe fn merge(&self, running: *mut u8, items: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.0.merge_items(running, items, len) }
    }
}

/// Copies a tile. Each side is its first element, and its strides between rows and between columns.
///
/// # Safety
/// Both are valid over `extent` and apart, and `to` holds no element twice.
#[inline]
pub unsafe fn copy_tile(
    dtype: DType,
    to: (*mut u8, [isize; 2]),
    from: (*mut u8, [isize; 2]),
    extent: Extent,
) {
    let [to, from] =
        [to, from].map(|(address, [row, column])| Cursor { address, dtype }.block(row, column));
    // SAFETY: the caller's promise is C1.
    unsafe { tile_copy::copy_tile(to, from, extent) }
}

/// Whether [`launch`] needs the operands of `primitive` packed in C order.
pub fn reads_slices(primitive: &Primitive) -> bool {
    execute::reads_slices(primitive)
}

/// Computes `primitive` into `out`.
///
/// # Safety
/// The operands pass its shape rule. `out` is initialised and may be written. It has the layout that the
/// rule gives, or for a scatter or an element-wise primitive any that the operands fit. It overlaps no
/// operand, except that an element-wise primitive's may coincide with one.
pub unsafe fn launch(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    out: Operand,
) -> Result<()> {
    execute::check_values(operation, primitive, operands)?;
    // SAFETY: the caller's promise.
    unsafe { execute::launch(Driver::of(primitive), operation, primitive, operands, Out::new(out)) }
}
