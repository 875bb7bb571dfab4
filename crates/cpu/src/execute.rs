//! The safe entry points: check a primitive's operands, then hand them to its driver.

use polyad_core::memory::{Contents, Spares};
use polyad_core::primitive::{BinaryOp, Primitive, ReduceOp, UnaryOp};
use polyad_core::{AxisSet, DType, Dense, Kind, Operand, Order, PerAxis, Result, Target, bail};

use crate::block::Out;
use crate::driver::Driver;

/// Computes `primitive` into new memory. Errors name `operation`.
#[inline(always)]
pub fn run(operation: &'static str, primitive: &Primitive, operands: &[Operand]) -> Result<Dense> {
    run_with(Driver::of(primitive), operation, primitive, operands, &mut Spares::default())
}

/// As [`run`], into one of the `spares` if any fits.
///
/// # Panics
/// Unless `driver` is the primitive's.
#[inline(always)]
pub fn run_with(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    spares: &mut Spares,
) -> Result<Dense> {
    match (*primitive, operands) {
        (Primitive::Binary { op, dtype }, &[a, b]) => {
            run_binary(operation, op, dtype, &[a, b], spares)
        }
        (Primitive::Unary { op, dtype }, [x]) => run_unary(operation, op, dtype, x, spares),
        _ => run_any(driver, operation, primitive, operands, spares),
    }
}

// Small element-wise work is the commonest. In these copies, its steps have no other cases to skip.

#[inline(never)]
fn run_binary(
    operation: &'static str,
    op: BinaryOp,
    dtype: DType,
    operands: &[Operand; 2],
    spares: &mut Spares,
) -> Result<Dense> {
    compute(Driver::ELEMENTWISE, operation, &Primitive::Binary { op, dtype }, operands, spares)
}

#[inline(never)]
fn run_unary(
    operation: &'static str,
    op: UnaryOp,
    dtype: DType,
    x: &Operand,
    spares: &mut Spares,
) -> Result<Dense> {
    compute(
        Driver::ELEMENTWISE,
        operation,
        &Primitive::Unary { op, dtype },
        std::slice::from_ref(x),
        spares,
    )
}

#[inline(never)]
fn run_binary_into(
    operation: &'static str,
    op: BinaryOp,
    dtype: DType,
    operands: &[Operand; 2],
    target: &Target,
) -> Result<()> {
    compute_into(operation, &Primitive::Binary { op, dtype }, operands, target)
}

#[inline(never)]
fn run_any(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    spares: &mut Spares,
) -> Result<Dense> {
    if let Primitive::Matmul { dtype: dtype @ (DType::F16 | DType::BF16) } = *primitive {
        return product_of_halves(driver, operation, dtype, operands);
    }
    if reads_slices(primitive)
        && let Some(position) = operands.iter().position(is_scattered)
    {
        return with_copy_of(operation, operands, position, Some(Order::C), |operands| {
            run_any(driver, operation, primitive, operands, spares)
        });
    }
    compute(driver, operation, primitive, operands, spares)
}

#[inline(always)]
fn compute(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    spares: &mut Spares,
) -> Result<Dense> {
    assert_in_main_memory(operands);
    let (dtype, layout) = primitive.result(operation, operands)?;
    check_values(operation, primitive, operands)?;
    let writes_slices = matches!(primitive, Primitive::Fourier(_));
    let contents = if writes_slices { Contents::Arbitrary } else { Contents::Unwritten };
    // SAFETY: `launch` writes every element, or fails and the result is dropped unread.
    let result = unsafe { Dense::allocate(dtype, layout, contents, spares) };
    let result = result.map_err(|error| error.during(operation))?;
    // SAFETY: the result has the shape rule's layout, and is new, so nothing else can reach it.
    unsafe { launch(driver, operation, primitive, operands, Out::new(result.operand())) }?;
    Ok(result)
}

/// Computes a scatter or an element-wise `primitive` into `target`; the latter's result is broadcast
/// and converted to fit. An operand that overlaps the target is read as it was before any write.
#[inline(always)]
pub fn run_into(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    target: &Target,
) -> Result<()> {
    match (*primitive, operands) {
        (Primitive::Binary { op, dtype }, &[a, b]) => {
            run_binary_into(operation, op, dtype, &[a, b], target)
        }
        _ => run_any_into(operation, primitive, operands, target),
    }
}

#[inline(never)]
fn run_any_into(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    target: &Target,
) -> Result<()> {
    compute_into(operation, primitive, operands, target)
}

#[inline(always)]
fn compute_into(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    target: &Target,
) -> Result<()> {
    let out = target.operand();
    assert_in_main_memory(operands);
    assert_in_main_memory([&out]);
    primitive.check_target(operation, operands, &out)?;
    check_values(operation, primitive, operands)?;
    if let Some(position) = primitive.operand_in_the_way(operands, &out) {
        let primitive = *primitive;
        return with_copy_of(operation, operands, position, None, move |operands| {
            run_any_into(operation, &primitive, operands, target)
        });
    }
    let is_scatter = matches!(primitive, Primitive::Scatter { .. });
    let driver = if is_scatter { Driver::INDEXING } else { Driver::ELEMENTWISE };
    // SAFETY: T1 lets us write; the operands fit the target, and none is in its way.
    unsafe { launch(driver, operation, primitive, operands, Out::new(out)) }
}

/// Kernels follow the operands' addresses, which mean nothing here if they are another device's.
#[inline]
pub(crate) fn assert_in_main_memory<'a>(operands: impl IntoIterator<Item = &'a Operand<'a>>) {
    assert!(operands.into_iter().all(|x| x.device().is_cpu()));
}

/// Multiplies 16-bit floats in `f32`. Only a program that was traced for a GPU needs this.
#[cold]
fn product_of_halves(
    driver: Driver,
    operation: &'static str,
    dtype: DType,
    operands: &[Operand],
) -> Result<Dense> {
    let cast = |x, dtype| run(operation, &Primitive::Copy { dtype, order: None }, &[x]);
    let (a, b) = (cast(operands[0], DType::F32)?, cast(operands[1], DType::F32)?);
    let (product, factors) = (Primitive::Matmul { dtype: DType::F32 }, [a.operand(), b.operand()]);
    let product = run_any(driver, operation, &product, &factors, &mut Spares::default())?;
    cast(product.operand(), dtype)
}

/// Whether a primitive's driver needs its operands contiguous in C order.
#[inline]
pub(crate) fn reads_slices(primitive: &Primitive) -> bool {
    use Primitive::*;
    matches!(primitive, Compress { .. } | Nonzero { .. } | ArgSort { .. } | SearchSorted { .. })
}

#[inline]
pub(crate) fn is_scattered(x: &Operand) -> bool {
    !x.layout().is_contiguous(Order::C)
}

/// Calls `then` with one of the operands replaced by a copy.
#[cold]
pub(crate) fn with_copy_of<T>(
    operation: &'static str,
    operands: &[Operand],
    position: usize,
    order: Option<Order>,
    then: impl FnOnce(&[Operand]) -> Result<T>,
) -> Result<T> {
    let copy = Primitive::Copy { dtype: operands[position].dtype(), order };
    let copy = run(operation, &copy, &operands[position..=position])?;
    let mut operands = PerAxis::from_slice(operands);
    operands[position] = copy.operand();
    then(&operands)
}

/// Refuses values that a primitive is not defined for, before anything is written.
#[inline(always)]
pub fn check_values(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
) -> Result<()> {
    if let (Primitive::Binary { op: BinaryOp::Pow, dtype }, [_, exponent]) = (primitive, operands)
        && dtype.kind() == Kind::Signed
        && exponent.layout().size() > 0
    {
        return check_exponents(operation, *exponent);
    }
    Ok(())
}

fn check_exponents(operation: &'static str, exponents: Operand) -> Result<()> {
    let least: i64 = match exponents.number() {
        Some(only) => crate::cast_single(only, DType::I64).get(),
        None => {
            let (op, axes) = (ReduceOp::Min, AxisSet::all(exponents.shape().len()));
            let least =
                Primitive::Reduce { op, dtype: DType::I64, axes, keep: false, skip_nan: false };
            *bytemuck::from_bytes(run(operation, &least, &[exponents])?.bytes())
        }
    };
    if least < 0 {
        bail!(
            Value, operation, "integers cannot be raised to the negative power {least}";
            "convert the base to a floating-point dtype"
        );
    }
    Ok(())
}

/// # Safety
/// The operands pass the primitive's shape rule and `out` has the shape that it gives, or for an
/// element-wise primitive any shape that they broadcast to. `out` overlaps no operand, except that
/// an element-wise primitive's may coincide with one. Operands are contiguous if it `reads_slices`.
/// A Fourier transform's `out` is initialised.
#[inline(always)]
pub(crate) unsafe fn launch(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    out: Out,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let done = unsafe { driver.call(operation, primitive, operands, out) };
    // A refusal of scratch memory does not know which operation it was for.
    done.map_err(|error| error.during(operation))
}
