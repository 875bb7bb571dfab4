//! The safe entry points: check a primitive's operands, then hand them to its driver.

use polyad_core::memory::Contents;
use polyad_core::primitive::{BinaryOp, Primitive, ReduceOp};
use polyad_core::{AxisSet, DType, Dense, Kind, Operand, PerAxis, Result, Target, Tuple, bail};

use crate::block::Out;
use crate::{cumulate, elementwise, matmul, movement, reduce};

/// Computes `primitive` into new memory. Errors name `operation`.
pub fn run(operation: &'static str, primitive: &Primitive, operands: &[Operand]) -> Result<Dense> {
    let (dtype, layout) = primitive.result(operation, operands)?;
    check_values(operation, primitive, operands)?;
    // SAFETY: `launch` writes every element before the result is returned.
    let result = unsafe { Dense::allocate(dtype, layout, Contents::Unwritten) };
    let result = result.map_err(|error| error.during(operation))?;
    // SAFETY: the result has the shape rule's layout, and is new, so nothing else can reach it.
    unsafe { launch(primitive, operands, Out::new(result.operand())) };
    Ok(result)
}

/// Computes an element-wise `primitive` into `target`, broadcasting and converting the result to
/// fit. An operand that overlaps the target is read as it was before the first write.
pub fn run_into(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    target: &Target,
) -> Result<()> {
    assert!(primitive.is_elementwise(), "{primitive:?} cannot write in place");
    let out = target.operand();
    if let Some(misfit) = operands.iter().find(|x| !x.layout().broadcasts_to(out.shape())) {
        bail!(
            Shape, operation, "cannot broadcast {} into a target of shape {}",
            Tuple(misfit.shape()), Tuple(out.shape());
            "lengths must equal the target's or be 1, counting from the last axis"
        );
    }
    check_values(operation, primitive, operands)?;
    let is_in_the_way = |x: &Operand| x.may_overlap(&out) && !x.coincides_with(&out);
    if let Some(position) = operands.iter().position(is_in_the_way) {
        let copy = Primitive::Copy { dtype: operands[position].dtype(), order: None };
        let copy = run(operation, &copy, &operands[position..=position])?;
        let mut operands = PerAxis::from_slice(operands);
        operands[position] = copy.operand();
        return run_into(operation, primitive, &operands, target);
    }
    // SAFETY: T1 lets us write; each operand broadcasts to the target, and is it or is apart from it.
    unsafe { launch(primitive, operands, Out::new(out)) };
    Ok(())
}

/// Refuses values that a primitive is not defined for, before anything is written.
#[inline]
fn check_values(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
) -> Result<()> {
    if let (Primitive::Binary { op: BinaryOp::Pow, dtype }, [_, exponent]) = (primitive, operands)
        && dtype.kind() == Kind::Signed
        && exponent.layout().size() > 0
    {
        let (op, axes) = (ReduceOp::Min, AxisSet::all(exponent.shape().len()));
        let least = Primitive::Reduce { op, dtype: DType::I64, axes, keep: false, skip_nan: false };
        let least: i64 = *bytemuck::from_bytes(run(operation, &least, &[*exponent])?.bytes());
        if least < 0 {
            bail!(
                Value, operation, "integers cannot be raised to the negative power {least}";
                "convert the base to a floating-point dtype"
            );
        }
    }
    Ok(())
}

/// # Safety
/// The operands pass the primitive's shape rule and `out` has the shape that it gives, or for an
/// element-wise primitive any shape that they broadcast to. `out` overlaps no operand, except that
/// an element-wise primitive's may coincide with one.
unsafe fn launch(primitive: &Primitive, operands: &[Operand], out: Out) {
    if out.layout.size() == 0 {
        return;
    }
    // SAFETY: each driver asks for what the caller promised, and for an `out` that is not empty.
    unsafe {
        match *primitive {
            Primitive::Unary { op, dtype } => {
                elementwise::map(&elementwise::unary(op, dtype), operands, out);
            }
            Primitive::Binary { op, dtype } => elementwise::map_binary(op, dtype, operands, out),
            Primitive::Select { dtype } => {
                elementwise::map(&elementwise::select(dtype), operands, out)
            }
            Primitive::Copy { .. } | Primitive::Fill { .. } => movement::copy(operands[0], out),
            Primitive::Ramp { .. } => elementwise::ramp(operands[0], operands[1], out),
            Primitive::Reduce { op, dtype, axes, skip_nan, .. } => {
                reduce::reduce(&reduce::reducer(op, dtype, skip_nan), axes, operands[0], out);
            }
            Primitive::Cumulate { op, axis, .. } => cumulate::cumulate(op, axis, operands[0], out),
            Primitive::Concat { axis, .. } => movement::concat(axis, operands, out),
            Primitive::Matmul { .. } => matmul::matmul(operands[0], operands[1], out),
        }
    }
}
