//! The one place that knows where work goes: to the CPU, to a GPU, or into a trace.

pub mod dispatch;
mod placement;
mod recorded;
mod scope;

use dispatch::is_any_open;
pub(crate) use dispatch::{accelerator, transfer};
pub use placement::{Placement, common_device};
use polyad_core::memory::Spares;
use polyad_core::primitive::{ArrayOp, Factor, Primitive, SparseOp, ViewOp};
use polyad_core::{Constant, DType, Dense, Device, Operand, PerAxis, Result, Target, bail};
pub(crate) use polyad_cpu::Driver;
pub(crate) use recorded::arrange;
pub use recorded::{perform, perform_one};
pub use scope::Scope;

use crate::array_mut::Destination;
use crate::profile::{self, Stopwatch, timed};
use crate::{Array, ArrayMut};

/// An operand of a primitive.
// With a tag of a whole word, moving an `Input` does not stall on narrower writes just made to it.
#[repr(usize)]
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Array(&'a Array),
    /// The current contents of the array that is being written to, which has this dtype.
    Target(DType),
    Constant(Constant),
}

impl<'a> From<&'a Array> for Input<'a> {
    #[inline]
    fn from(array: &'a Array) -> Self {
        Self::Array(array)
    }
}

impl Input<'_> {
    /// The elements, or `None` for a traced array or for the target.
    #[inline(always)]
    fn memory(&self) -> Option<Operand<'_>> {
        match self {
            Self::Array(array) => Some(array.dense()?.operand()),
            Self::Target(_) => None,
            Self::Constant(constant) => Some(constant.into()),
        }
    }

    /// The elements, for a write to `target`. Fails for a traced array.
    #[inline(always)]
    fn beside<'a>(&'a self, operation: &'static str, target: &'a Target) -> Result<Operand<'a>> {
        match self {
            Self::Array(array) => Ok(array.memory(operation)?.operand()),
            Self::Target(_) => Ok(target.operand()),
            Self::Constant(constant) => Ok(constant.into()),
        }
    }

    #[inline]
    pub(crate) fn dtype(&self) -> DType {
        match self {
            Self::Array(array) => array.dtype(),
            Self::Target(dtype) => *dtype,
            Self::Constant(constant) => constant.dtype(),
        }
    }

    pub(crate) fn is_traced(&self) -> bool {
        matches!(self, Self::Array(array) if array.is_traced())
    }

    pub(crate) fn to_array(self) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array.clone()),
            Self::Target(_) => unreachable!("only a write has a target"),
            Self::Constant(constant) => Array::from_bytes(constant.bytes(), constant.dtype(), &[]),
        }
    }
}

/// Computes `primitive` as a new array. Errors name `operation`.
#[inline(always)]
pub(crate) fn apply(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
) -> Result<Array> {
    apply_by(Driver::of(&primitive), operation, &primitive, inputs)
}

/// As [`apply`], for a caller who knows the primitive's driver although the compiler may not.
#[inline(never)]
pub(crate) fn apply_by(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    inputs: &[Input],
) -> Result<Array> {
    if let [x] = inputs
        && let Some(x) = x.memory()
    {
        run(driver, operation, primitive, &[x])
    } else if let [a, b] = inputs
        && let (Some(a), Some(b)) = (a.memory(), b.memory())
    {
        run(driver, operation, primitive, &[a, b])
    } else {
        apply_to_any(driver, operation, primitive, inputs)
    }
}

#[inline(never)]
fn apply_to_any(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    inputs: &[Input],
) -> Result<Array> {
    let mut operands = PerAxis::new();
    match push_operands(&mut operands, inputs) {
        true => run(driver, operation, primitive, &operands),
        false => recorded::record_kernel(operation, *primitive, inputs),
    }
}

/// Returns whether every input had an operand. Collecting them would move the vector several times.
#[inline(always)]
fn push_operands<'a>(operands: &mut PerAxis<Operand<'a>>, inputs: &'a [Input]) -> bool {
    inputs.iter().all(|input| input.memory().map(|operand| operands.push(operand)).is_some())
}

#[inline(always)]
fn run(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
) -> Result<Array> {
    let _stopwatch = Stopwatch::start(operation);
    dispatch::run_by(driver, operation, primitive, operands, &mut Spares::default())
        .map(Array::over)
}

/// The elements of `x`, unless it is traced, or a profile or a GPU rules out the CPU's
/// [shortest path](polyad_cpu::alike).
#[inline(always)]
pub(crate) fn alike_operand<'a>(x: &'a Input) -> Option<Operand<'a>> {
    x.memory().filter(|_| !profile::is_on() && !is_any_open())
}

/// What `kernel` of [`polyad_cpu::alike`] gives, if it may be asked.
#[inline(always)]
pub(crate) fn apply_alike(
    a: &Array,
    b: Input,
    kernel: impl FnOnce(&Operand, &Operand) -> Option<Dense>,
) -> Option<Dense> {
    kernel(&a.dense()?.operand(), &alike_operand(&b)?)
}

/// The result of one of the CPU's [direct kernels](polyad_cpu::direct), or `None` unless all the
/// `inputs` are in main memory. The caller then computes the same from primitives.
#[inline(always)]
pub(crate) fn apply_direct<const N: usize>(
    operation: &'static str,
    inputs: &[Input; N],
    kernel: impl FnOnce([Operand; N]) -> Result<Dense>,
) -> Option<Result<Array>> {
    let is_on_cpu = |input: &Input| input.memory().is_some_and(|x| x.device().is_cpu());
    if !inputs.iter().all(is_on_cpu) || !Placement::current().is_cpu() {
        return None;
    }
    let _stopwatch = Stopwatch::start(operation);
    let result =
        kernel(std::array::from_fn(|at| inputs[at].memory().expect("it was just checked")));
    Some(result.map(Array::over).map_err(|error| error.during(operation)))
}

/// As [`apply_direct`], for a kernel that writes to `target` and may itself decline.
pub(crate) fn apply_direct_into<const N: usize>(
    operation: &'static str,
    inputs: [&Array; N],
    target: &mut ArrayMut,
    kernel: impl FnOnce([Operand; N], &Target) -> Option<Result<()>>,
) -> Option<Result<()>> {
    let Destination::Memory(target) = &target.0 else { return None };
    let is_on_cpu = |x: &&Array| x.dense().is_some_and(|x| x.device().is_cpu());
    if !inputs.iter().all(is_on_cpu) || !target.operand().device().is_cpu() {
        return None;
    }
    let _stopwatch = Stopwatch::start(operation);
    kernel(inputs.map(|x| x.dense().expect("it was just checked").operand()), target)
}

/// As [`apply`] for an element-wise `primitive`, but on `device`, wherever the inputs are. If an
/// input is traced, `device` is ignored and the result is on the inputs' device.
pub(crate) fn apply_on(
    device: Device,
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
) -> Result<Array> {
    let mut operands = PerAxis::new();
    match push_operands(&mut operands, inputs) {
        true => timed(operation, || {
            dispatch::run_on(Driver::ELEMENTWISE, device, operation, &primitive, &operands)
                .map(Array::over)
        }),
        false => recorded::record_kernel(operation, primitive, inputs),
    }
}

/// Computes the results of `factor` as new arrays.
pub(crate) fn apply_factor(
    operation: &'static str,
    factor: Factor,
    inputs: &[Input],
) -> Result<PerAxis<Array>> {
    let Some(operands) = inputs.iter().map(Input::memory).collect::<Option<PerAxis<_>>>() else {
        let inputs = inputs.iter().copied().map(Input::to_array).collect::<Result<_>>()?;
        return Ok(recorded::record(operation, &ArrayOp::Factor(factor), inputs)?.into());
    };
    let results = timed(operation, || dispatch::factorise(operation, factor, &operands))?;
    Ok(results.into_iter().map(Array::over).collect())
}

/// Computes the `N` results of a sparse primitive as new arrays.
pub fn apply_sparse<const N: usize>(
    operation: &'static str,
    op: SparseOp,
    inputs: &[&Array],
) -> Result<[Array; N]> {
    let results = run_sparse(operation, op, inputs)?;
    Ok(results.try_into().expect("the primitive has that many results"))
}

fn run_sparse(operation: &'static str, op: SparseOp, inputs: &[&Array]) -> Result<Vec<Array>> {
    let operands: Option<Vec<_>> = inputs.iter().map(|x| Some(x.dense()?.operand())).collect();
    let Some(operands) = operands else {
        let inputs = inputs.iter().copied().cloned().collect();
        return recorded::record(operation, &ArrayOp::Sparse(op), inputs);
    };
    let results = timed(operation, || dispatch::run_sparse(operation, op, &operands))?;
    Ok(results.into_iter().map(Array::over).collect())
}

/// Computes a scatter or an element-wise `primitive` straight into `target`.
pub(crate) fn apply_into(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
    target: &mut ArrayMut,
) -> Result<()> {
    match &mut target.0 {
        Destination::Memory(target) => {
            let _stopwatch = Stopwatch::start(operation);
            let done = match inputs {
                [x] => dispatch::run_into(
                    operation,
                    &primitive,
                    &[x.beside(operation, target)?],
                    target,
                ),
                [a, b] => {
                    let operands = [a.beside(operation, target)?, b.beside(operation, target)?];
                    dispatch::run_into(operation, &primitive, &operands, target)
                }
                _ => dispatch::run_into(
                    operation,
                    &primitive,
                    &beside_target(operation, inputs, target)?,
                    target,
                ),
            };
            target.restore_bools();
            done
        }
        Destination::Value(part) => part.write(operation, primitive, inputs),
    }
}

/// Computes a gather or an element-wise `primitive` as a new array, where [`Input::Target`] stands for
/// the contents of `target`.
pub(crate) fn apply_beside(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
    target: &ArrayMut,
) -> Result<Array> {
    let is_gather = matches!(primitive, Primitive::Gather(_));
    let driver = if is_gather { Driver::INDEXING } else { Driver::ELEMENTWISE };
    match &target.0 {
        Destination::Memory(target) => {
            run(driver, operation, &primitive, &beside_target(operation, inputs, target)?)
        }
        Destination::Value(part) => {
            apply_by(driver, operation, &primitive, &with_target(inputs, &part.read()?))
        }
    }
}

/// `inputs`, with each [`Input::Target`] replaced by the array `present`.
pub(crate) fn with_target<'a>(inputs: &[Input<'a>], present: &'a Array) -> PerAxis<Input<'a>> {
    let resolve = |&input| if let Input::Target(_) = input { present.into() } else { input };
    inputs.iter().map(resolve).collect()
}

fn beside_target<'a>(
    operation: &'static str,
    inputs: &'a [Input],
    target: &'a Target,
) -> Result<PerAxis<Operand<'a>>> {
    let mut operands = PerAxis::new();
    for input in inputs {
        operands.push(input.beside(operation, target)?);
    }
    Ok(operands)
}

/// A view of `array`. A reshape that strides cannot express views a copy instead.
#[inline]
pub(crate) fn apply_view(view: ViewOp, array: &Array) -> Result<Array> {
    let Some(dense) = array.dense() else { return recorded::record_view(view, array) };
    match view.of(dense)? {
        Some(dense) => Ok(Array::over(dense)),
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

/// Refuses a target that would change the kind of a result, as NumPy's "same kind" rule does.
#[inline]
pub fn check_same_kind(operation: &'static str, result: DType, target: DType) -> Result<()> {
    if result.kind() > target.kind() {
        bail!(
            DType, operation, "cannot store a {result} result in an array of {target}";
            "compute a new array, or convert with `astype` first"
        );
    }
    Ok(())
}
