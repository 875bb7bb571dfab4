//! Computing the dynamic operations once their lengths are known, and doing without them.

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp, Entry, Path, Primitive, Step, UNKNOWN};
use polyad_core::{DType, Integer, Layout, Order, PerAxis, Result, Tuple, bail};

use crate::apply::{apply, arrange, perform_one};
use crate::elementwise::binary_into;
use crate::number::checked_arithmetic;
use crate::{Array, Index, Selector, keep, raw, s};

/// The form of `op` that takes these `inputs`.
pub(crate) fn generalized(op: &ArrayOp, inputs: &[Array]) -> ArrayOp {
    match *op {
        ArrayOp::Kernel(primitive)
            if primitive.holds_no_length() && inputs.iter().any(Array::is_dynamic) =>
        {
            ArrayOp::Dynamic(DynamicOp::Kernel(primitive))
        }
        _ => op.clone(),
    }
}

/// The message of a [`Require`](ArrayOp::Require), with its `values` in their places.
pub(crate) fn message_with(message: &str, values: &[Array]) -> String {
    let mut pieces = message.splitn(values.len() + 1, "{}");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.zip(values).fold(first, |text, (piece, value)| format!("{text}{value}{piece}"))
}

fn integers(operands: &[Array]) -> Result<PerAxis<isize>> {
    operands.iter().map(|x| Ok(x.item::<i64>()?.to_isize())).collect()
}

/// `shape`, with the `operands` in place of its unknown lengths.
fn filled_in(shape: &[usize], operands: &[Array]) -> Result<PerAxis<isize>> {
    let mut given = integers(operands)?.into_iter();
    Ok(shape
        .iter()
        .filter_map(|&len| if len == UNKNOWN { given.next() } else { Some(len as isize) })
        .collect())
}

fn lengths(operation: &'static str, shape: &[usize], operands: &[Array]) -> Result<PerAxis<usize>> {
    let shape = filled_in(shape, operands)?;
    if shape.iter().any(|&len| len < 0) {
        bail!(Value, operation, "the shape {} has a negative length", Tuple(&shape));
    }
    Ok(shape.iter().map(|&len| len as usize).collect())
}

fn view_of(operation: &'static str, x: &Array, path: &Path, operands: &[Array]) -> Result<Array> {
    let layout = path.layout(x.layout(), &integers(operands)?)?;
    x.memory(operation)?.reinterpret(x.dtype(), layout).map(Array::over)
}

fn assigned(
    operation: &'static str,
    path: &Path,
    add: bool,
    mut inputs: Vec<Array>,
) -> Result<Array> {
    let mut whole = inputs.remove(0);
    if !inputs[0].device().is_cpu() {
        whole = whole.to_device(inputs[0].device())?;
    }
    whole.memory_mut(operation)?;
    // The view is the only handle to the memory while it is written.
    let (layout, mut view) =
        (whole.layout().clone(), view_of(operation, &whole, path, &inputs[1..])?);
    drop(whole);
    let mut target = view.exclusive().expect("the path repeats no element");
    if add {
        binary_into(BinaryOp::Add, None, (&inputs[0]).into(), &mut target)
    } else {
        target.assign(&inputs[0])
    }?;
    view.memory(operation)?.reinterpret(view.dtype(), layout).map(Array::over)
}

fn check_mask(operation: &'static str, mask: &Array, x: &Array) -> Result<()> {
    if mask.shape() != x.shape() {
        bail!(
            Index, operation, "a mask of shape {} does not match shape {}", Tuple(mask.shape()), Tuple(x.shape());
            "give it the lengths of the axes that it covers"
        );
    }
    Ok(())
}

/// Computes `op` of `inputs` that are not traced.
pub(crate) fn perform(
    operation: &'static str,
    op: &DynamicOp,
    mut inputs: Vec<Array>,
) -> Result<Array> {
    let (x, others) = (&inputs[0], &inputs[1..]);
    let during = |error: polyad_core::Error| error.during(operation);
    match op {
        DynamicOp::Kernel(_) => unreachable!("`perform_kernel` computes it"),
        DynamicOp::Slice(path) => view_of(operation, x, path, others),
        DynamicOp::Assign { path, add } => assigned(operation, path, *add, inputs),
        &DynamicOp::Length(axis) => Ok(Array::scalar(x.shape()[axis] as i64)),
        DynamicOp::Broadcast(shape) => {
            x.broadcast_to(&lengths(operation, shape, others)?).map_err(during)
        }
        DynamicOp::SumTo(shape) => {
            let shape = lengths(operation, shape, others)?;
            let summed = Vec::from_iter(
                (0..x.ndim()).filter(|&axis| shape[axis] == 1 && x.shape()[axis] != 1),
            );
            if summed.is_empty() {
                x.broadcast_to(&shape)
            } else {
                x.sum(keep(summed))?.broadcast_to(&shape)
            }
        }
        DynamicOp::Reshape(shape) => x.reshape(&filled_in(shape, others)?),
        DynamicOp::Compress => {
            check_mask(operation, &others[0], x)?;
            x.compress(operation, &others[0])
        }
        DynamicOp::Expand => {
            check_mask(operation, &others[1], x)?;
            let mut target = inputs.remove(0);
            target.memory_mut(operation)?.assign_at(s![&inputs[1]], &inputs[0])?;
            Ok(target)
        }
        DynamicOp::Nonzero => x.stacked_nonzero(),
        DynamicOp::Exact(op) => checked_arithmetic(*op, x, &others[0]),
        DynamicOp::Keep => Ok(Array::scalar(false)),
    }
}

fn can_grow(first: &Array, others: &[Array], dtype: DType) -> bool {
    first.dense().is_some_and(|dense| dense.is_exclusive() && dense.device().is_cpu())
        && (first.dtype(), first.layout().offset()) == (dtype, 0)
        && first.is_contiguous(Order::C)
        && others.iter().all(|x| x.shape()[1..] == first.shape()[1..] && x.device().is_cpu())
}

/// The arrays joined in the memory of the first, which doubles when it is full. So a loop that appends
/// takes linear time.
fn grown(mut arrays: Vec<Array>) -> Result<Array> {
    let (mut shape, mut end) = (PerAxis::from_slice(arrays[0].shape()), arrays[0].shape()[0]);
    shape[0] = arrays.iter().fold(0, |len, x| x.shape()[0].saturating_add(len));
    let (mut room, layout) = (arrays.remove(0), Layout::contiguous(&shape, Order::C)?);
    if layout.size().saturating_mul(room.itemsize()) > room.memory("concat")?.buffer().nbytes() {
        let spare = Array::zeros(&[], room.dtype())?.broadcast_to(&[layout.size()])?;
        let concat = Primitive::Concat { dtype: room.dtype(), axis: 0 };
        room = apply("concat", concat, &[(&room.flatten()?).into(), (&spare).into()])?;
    }
    room = raw::from_dense(room.memory("concat")?.reinterpret(room.dtype(), layout)?);
    for x in arrays {
        end += x.shape()[0];
        room.memory_mut("concat")?.slice_mut(s![end - x.shape()[0]..end])?.assign(x)?;
    }
    Ok(room)
}

/// The result of `op` by operations that are not dynamic, if all the lengths are known. Those run on a
/// GPU without waiting, take a whole batch at once, and can be exported.
pub fn expanded(
    operation: &'static str,
    op: &DynamicOp,
    inputs: &[Array],
) -> Result<Option<Array>> {
    let is_plain = |step: &Step| match step {
        Step::Key(key) => {
            key.iter().all(|entry| matches!(entry, Entry::At(_)) || entry.index(|| None).is_some())
        }
        _ => !matches!(step, Step::Strided(_)),
    };
    Ok(Some(match op {
        _ if inputs.iter().any(Array::is_dynamic) => return Ok(None),
        DynamicOp::Exact(op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply)) => {
            checked_arithmetic(*op, &inputs[0], &inputs[1])?
        }
        DynamicOp::Slice(path) if path.0.iter().all(is_plain) => {
            gathered(&path.0, inputs[0].clone(), &inputs[1..])?
        }
        DynamicOp::Assign { path, add: false } if path.0.iter().all(is_plain) => {
            scattered(operation, &path.0, inputs[0].clone(), &inputs[1], &inputs[2..])?
        }
        _ => return Ok(None),
    }))
}

/// A key as its positions, and the basic key that applies to what those pick.
fn split_positions<'a>(key: &[Entry], integers: &'a [Array]) -> (Vec<Selector<'a>>, Vec<Index>) {
    let (mut positions, mut rest, mut integers) = (Vec::new(), Vec::new(), integers.iter());
    for entry in key {
        match entry.index(|| None) {
            None => positions.extend(integers.next().map(Selector::from)),
            Some(at @ Index::At(_)) => positions.push(at.into()),
            Some(index) => {
                positions.extend((index != Index::NewAxis).then(|| Selector::from(..)));
                rest.push(index);
            }
        }
    }
    (positions, rest)
}

fn map_of(step: &Step, x: &Array) -> Result<IndexMap> {
    Ok(Path(vec![step.clone()]).as_map(x.shape())?.expect("it takes no operand"))
}

fn gathered(steps: &[Step], x: Array, integers: &[Array]) -> Result<Array> {
    let Some((step, later)) = steps.split_first() else { return Ok(x) };
    let (own, integers) = integers.split_at(step.operand_count());
    let view = match step {
        Step::Key(key) if !own.is_empty() => {
            let (positions, rest) = split_positions(key, own);
            x.index_by_arrays(&positions)?.slice(&rest)?
        }
        _ => arrange("index", ArrayOp::View(map_of(step, &x)?), vec![x])?,
    };
    gathered(later, view, integers)
}

fn scattered(
    operation: &'static str,
    steps: &[Step],
    mut x: Array,
    values: &Array,
    integers: &[Array],
) -> Result<Array> {
    let Some((step, later)) = steps.split_first() else {
        return values.broadcast_to(x.shape()).map_err(|error| error.during(operation));
    };
    let (own, others) = integers.split_at(step.operand_count());
    let values =
        scattered(operation, later, gathered(&steps[..1], x.clone(), own)?, values, others)?;
    let Some(Step::Key(key)) = Some(step).filter(|_| !own.is_empty()) else {
        let view = map_of(step, &x)?;
        return arrange(operation, ArrayOp::Update { view, add: false }, vec![x, values]);
    };
    let (positions, rest) = split_positions(key, own);
    let mut picked = x.index_by_arrays(&positions)?;
    picked.slice_mut(&rest)?.assign(values)?;
    x.as_mut()?.assign_by_arrays(&positions, &picked.into())?;
    Ok(x)
}

/// Computes a primitive that was recorded for operands of unknown lengths.
pub(crate) fn perform_kernel(
    operation: &'static str,
    primitive: Primitive<'static>,
    inputs: Vec<Array>,
) -> Result<Array> {
    let (x, others) = (&inputs[0], &inputs[1..]);
    match primitive {
        Primitive::Reduce { .. } => x.reduce_by(operation, primitive),
        Primitive::Concat { axis: 0, dtype } if can_grow(x, others, dtype) => grown(inputs),
        _ => perform_one(operation, ArrayOp::Kernel(primitive), inputs),
    }
}
