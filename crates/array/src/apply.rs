//! The one place that knows where work goes.

use polyad_core::primitive::{Factor, Primitive, SparseOp, ViewOp};
use polyad_core::{Constant, DType, PerAxis, Result, bail};

use crate::profile::timed;
use crate::{Array, ArrayMut};

/// An operand of a primitive.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Array(&'a Array),
    /// The present contents of a mutable view.
    Target(&'a ArrayMut<'a>),
    Constant(Constant),
}

impl<'a> From<&'a Array> for Input<'a> {
    #[inline]
    fn from(array: &'a Array) -> Self {
        Self::Array(array)
    }
}

impl Input<'_> {
    #[inline]
    fn memory(&self) -> polyad_core::Operand<'_> {
        match self {
            Self::Array(array) => array.0.operand(),
            Self::Target(target) => target.0.operand(),
            Self::Constant(constant) => constant.into(),
        }
    }

    #[inline]
    pub(crate) fn dtype(&self) -> DType {
        self.memory().dtype()
    }
}

/// Computes `primitive` as a new array. Errors name `operation`.
#[inline]
pub(crate) fn apply(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
) -> Result<Array> {
    let run = |operands: &[_]| {
        timed(operation, || polyad_cpu::run(operation, &primitive, operands).map(Array))
    };
    match inputs {
        [x] => run(&[x.memory()]),
        [a, b] => run(&[a.memory(), b.memory()]),
        _ => run(&inputs.iter().map(Input::memory).collect::<PerAxis<_>>()),
    }
}

/// Computes the results of `factor` as new arrays.
pub(crate) fn apply_factor(
    operation: &'static str,
    factor: Factor,
    inputs: &[Input],
) -> Result<impl Iterator<Item = Array> + use<>> {
    let operands: PerAxis<_> = inputs.iter().map(Input::memory).collect();
    let results = timed(operation, || polyad_cpu::factorise(operation, factor, &operands))?;
    Ok(results.into_iter().map(Array))
}

/// Computes the `N` results of a sparse primitive as new arrays.
pub fn apply_sparse<const N: usize>(
    operation: &'static str,
    op: SparseOp,
    inputs: &[&Array],
) -> Result<[Array; N]> {
    let operands: Vec<_> = inputs.iter().map(|input| input.0.operand()).collect();
    let mut results =
        timed(operation, || polyad_cpu::run_sparse(operation, op, &operands))?.into_iter();
    Ok(std::array::from_fn(|_| Array(results.next().expect("the primitive has that many results"))))
}

/// Computes a scatter or an element-wise `primitive` straight into `target`.
pub(crate) fn apply_into(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
    target: &ArrayMut,
) -> Result<()> {
    let operands: PerAxis<_> = inputs.iter().map(Input::memory).collect();
    timed(operation, || polyad_cpu::run_into(operation, &primitive, &operands, &target.0))
}

/// A view of `array`, or of a copy of it if a reshape leaves no choice.
#[inline(always)]
pub(crate) fn apply_view(view: ViewOp, array: &Array) -> Result<Array> {
    match view.of(&array.0)? {
        Some(dense) => Ok(Array(dense)),
        None => view_of_copy(view, array),
    }
}

fn view_of_copy(view: ViewOp, array: &Array) -> Result<Array> {
    let ViewOp::Reshape(_, order) = view else { unreachable!("only a reshape can need a copy") };
    let copy = Primitive::Copy { dtype: array.dtype(), order: Some(order) };
    apply_view(view, &apply("reshape", copy, &[array.into()])?)
}

/// Refuses a conversion that would drop imaginary parts.
#[inline]
pub(crate) fn check_cast(operation: &'static str, from: DType, to: DType) -> Result<()> {
    if from.is_complex() && !to.is_complex() && to != DType::Bool {
        bail!(
            DType, operation, "converting {from} to {to} would drop the imaginary parts";
            "take `real` or `abs` first"
        );
    }
    Ok(())
}
