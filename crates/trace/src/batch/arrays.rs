//! The batching rules of operations on arrays.

use polyad_array::{Array, raw};
use polyad_core::layout::checked_size;
use polyad_core::primitive::{
    ArrayOp, Factor, Fourier, FourierKind, Indexing, Primitive, SparseOp,
};
use polyad_core::{AxisSet, Layout, PerAxis, Result};

use super::Batched;

/// The results, with the batch axis first. `None` if only a loop over the batch can compute them.
pub(super) fn apply(
    operation: &'static str,
    len: usize,
    op: &ArrayOp,
    inputs: &[Batched],
) -> Result<Option<Vec<Array>>> {
    check_batched_sizes(operation, len, op, inputs)?;
    let batch = Batch { operation, len, inputs };
    let only_mapped =
        |input: usize| inputs.iter().enumerate().all(|(at, x)| x.is_mapped == (at == input));
    let (op, operands) = match op {
        ArrayOp::Kernel(primitive) => {
            return Ok(batch.kernel(*primitive)?.map(|result| vec![result]));
        }
        ArrayOp::Windowed(..) if only_mapped(0) => {
            return Ok(Some(vec![batch.as_larger_batch(op)?]));
        }
        ArrayOp::Sparse(
            SparseOp::Multiply | SparseOp::MultiplyTransposed { .. } | SparseOp::Solve { .. },
        ) if only_mapped(3) => {
            return Ok(Some(vec![batch.as_more_columns(op)?]));
        }
        ArrayOp::Require(..) if inputs.len() > 2 => return Ok(None),
        ArrayOp::Windowed(..) | ArrayOp::Sparse(_) | ArrayOp::Dynamic(_) => return Ok(None),
        ArrayOp::Factor(Factor::Solve | Factor::SolveTriangular { .. }) => {
            (op.clone(), batch.systems()?)
        }
        ArrayOp::Factor(_)
        | ArrayOp::Part(_)
        | ArrayOp::Complex
        | ArrayOp::StopGradient
        | ArrayOp::Barrier
        | ArrayOp::Transfer { .. } => (op.clone(), batch.spread()?),
        ArrayOp::View(view) => (ArrayOp::View(view.stacked(len)), batch.spread()?),
        ArrayOp::Reshape(shape) => {
            return Ok(Some(vec![inputs[0].array().reshape(&[&[len], &shape[..]].concat())?]));
        }
        ArrayOp::Update { view, add } => {
            (ArrayOp::Update { view: view.stacked(len), add: *add }, batch.spread()?)
        }
        &ArrayOp::AsNorm { order, axes } => {
            (ArrayOp::AsNorm { order, axes: shifted(axes) }, batch.spread()?)
        }
        ArrayOp::Require(..) => {
            (op.clone(), vec![batch.spread_one(0)?, inputs[1].array().all(..)?])
        }
    };
    raw::perform(operation, &op, operands).map(Some)
}

/// Checks that the shared inputs, and any view, are not too large once they gain the batch axis.
fn check_batched_sizes(
    operation: &'static str,
    len: usize,
    op: &ArrayOp,
    inputs: &[Batched],
) -> Result<()> {
    let shared = inputs.iter().filter(|x| !x.is_mapped).map(|x| x.array().shape());
    let viewed = match op {
        ArrayOp::View(view) | ArrayOp::Update { view, .. } => Some(view.shape()),
        _ => None,
    };
    shared.chain(viewed).try_for_each(|shape| {
        checked_size(operation, &PerAxis::from_iter([len].iter().chain(shape).copied())).map(drop)
    })
}

struct Batch<'a> {
    operation: &'static str,
    len: usize,
    inputs: &'a [Batched],
}

fn shifted(axes: AxisSet) -> AxisSet {
    axes.iter().map(|axis| axis + 1).collect()
}

/// Adds axes to the mapped inputs, so that their batch axes line up when they broadcast.
fn aligned(inputs: &[Batched]) -> Result<Vec<Array>> {
    let rank = inputs.iter().map(Batched::rank).max().unwrap_or(0);
    let align = |x: &Batched| match x.is_mapped {
        true => x.array().expand_dims(Vec::from_iter(1..=rank - x.rank())),
        false => Ok(x.array().clone()),
    };
    inputs.iter().map(align).collect()
}

impl Batch<'_> {
    fn spread_one(&self, input: usize) -> Result<Array> {
        Ok(self.inputs[input].clone().spread(self.len)?.into_array())
    }

    fn spread(&self) -> Result<Vec<Array>> {
        (0..self.inputs.len()).map(|input| self.spread_one(input)).collect()
    }

    fn run(&self, primitive: Primitive<'static>, operands: Vec<Array>) -> Result<Array> {
        raw::perform_one(self.operation, ArrayOp::Kernel(primitive), operands)
    }

    fn kernel(&self, primitive: Primitive<'static>) -> Result<Option<Array>> {
        use Primitive::*;
        let is_mapped = |input: usize| self.inputs[input].is_mapped;
        // A batch of vectors is one matrix.
        if let (Matmul { .. }, [a, b]) = (primitive, self.inputs)
            && !is_mapped(0)
            && a.rank() == 2
            && matches!(b.array().shape(), [_, _, 1])
        {
            let products = b.array().squeeze(-1)?.matmul(&a.array().matrix_transpose()?)?;
            return products.expand_dims(-1).map(Some);
        }
        let (primitive, operands) = match primitive {
            Unary { .. } | Binary { .. } | Select { .. } | Copy { .. } | Matmul { .. } => {
                (primitive, aligned(self.inputs)?)
            }
            Reduce { op, dtype, axes, keep, skip_nan } => {
                (Reduce { op, dtype, axes: shifted(axes), keep, skip_nan }, self.spread()?)
            }
            Cumulate { op, dtype, axis } => {
                (Cumulate { op, dtype, axis: axis + 1 }, self.spread()?)
            }
            Concat { dtype, axis } => (Concat { dtype, axis: axis + 1 }, self.spread()?),
            Sort { .. } | ArgSort { .. } => (primitive, self.spread()?),
            SearchSorted { .. } if !is_mapped(0) => {
                (primitive, self.inputs.iter().map(|x| x.array().clone()).collect())
            }
            Fourier(transform) => (Fourier(with_batch_axis(transform)), self.spread()?),
            Gather(indexing) => return self.gather(indexing).map(Some),
            Scatter { indexing, add } => return self.scatter(indexing, add).map(Some),
            SearchSorted { .. } | Compress { .. } | Nonzero { .. } | Ramp { .. } => {
                return Ok(None);
            }
            Fill { .. } | Partition { .. } | Windowed(_) => {
                unreachable!("it is not recorded as it is")
            }
        };
        self.run(primitive, operands).map(Some)
    }

    /// Adapts `indexing` and its index `lists` to a mapped array. If the lists are mapped too, the
    /// batch axis becomes one more indexed axis, and each list covers the whole batch.
    fn indexing(&self, indexing: Indexing, lists: &[Batched]) -> Result<(Indexing, Vec<Array>)> {
        let (axes, mut indices) = (shifted(indexing.axes), aligned(lists)?);
        let Some(rank) =
            lists.iter().zip(&indices).find_map(|(x, aligned)| x.is_mapped.then(|| aligned.ndim()))
        else {
            return Ok((Indexing { axes, list_axis: indexing.list_axis + 1 }, indices));
        };
        indices.insert(0, raw::iota_along(self.len, 0, rank)?);
        Ok((Indexing { axes: axes.iter().chain([0]).collect(), ..indexing }, indices))
    }

    fn gather(&self, indexing: Indexing) -> Result<Array> {
        let (x, lists) = (&self.inputs[0], &self.inputs[1..]);
        let (how, indices) =
            if x.is_mapped { self.indexing(indexing, lists)? } else { (indexing, aligned(lists)?) };
        let picked =
            self.run(Primitive::Gather(how), [vec![x.array().clone()], indices].concat())?;
        if how.list_axis != indexing.list_axis {
            return Ok(picked);
        }
        let shapes = Vec::from_iter(
            lists.iter().map(|list| &list.array().shape()[usize::from(list.is_mapped)..]),
        );
        let mut shape = picked.shape().to_vec();
        shape.splice(
            how.list_axis..=how.list_axis,
            [self.len, Layout::broadcast_shapes(&shapes)?.iter().product()],
        );
        picked.reshape(&shape)?.moveaxis(how.list_axis, 0)
    }

    fn scatter(&self, indexing: Indexing, add: bool) -> Result<Array> {
        let ((how, indices), mut values) =
            (self.indexing(indexing, &self.inputs[2..])?, self.spread_one(1)?);
        if how.list_axis == indexing.list_axis {
            let mut shape = values.shape()[1..].to_vec();
            shape[how.list_axis] *= self.len;
            values = values.moveaxis(0, how.list_axis)?.reshape(&shape)?;
        }
        self.run(
            Primitive::Scatter { indexing: how, add },
            [vec![self.spread_one(0)?, values], indices].concat(),
        )
    }

    /// The two sides of a solve. Each is broadcast to the whole stack, unless it is one matrix.
    fn systems(&self) -> Result<Vec<Array>> {
        let sides = aligned(self.inputs)?;
        let stacks = Vec::from_iter(sides.iter().map(|x| &x.shape()[..x.ndim() - 2]));
        let whole = Layout::broadcast_shapes(&stacks)?;
        let spread = |(x, stack): (&Array, &&[usize])| match stack.iter().all(|&len| len == 1) {
            true => Ok(x.clone()),
            false => x.broadcast_to(&[&whole, &x.shape()[stack.len()..]].concat()),
        };
        sides.iter().zip(&stacks).map(spread).collect()
    }

    /// Merges the batch axis into axis 0 of the first input, whose sub-arrays `op` treats alike.
    fn as_larger_batch(&self, op: &ArrayOp) -> Result<Array> {
        let mut operands = Vec::from_iter(self.inputs.iter().map(|x| x.array().clone()));
        let shape = self.inputs[0].array().shape();
        operands[0] = operands[0].reshape(&[&[shape[0] * shape[1]], &shape[2..]].concat())?;
        let result = raw::perform_one(self.operation, op.clone(), operands)?;
        result.reshape(&[&shape[..2], &result.shape()[1..]].concat())
    }

    /// Merges the batch axis into the columns of the last input, which `op` treats alike.
    fn as_more_columns(&self, op: &ArrayOp) -> Result<Array> {
        let mut operands = Vec::from_iter(self.inputs.iter().map(|x| x.array().clone()));
        let dense = operands.pop().expect("it has inputs");
        let (rows, columns) = (dense.shape()[1], dense.shape()[2]);
        operands.push(dense.swapaxes(0, 1)?.reshape(&[rows, self.len * columns])?);
        let result = raw::perform_one(self.operation, op.clone(), operands)?;
        result.reshape(&[result.shape()[0], self.len, columns])?.swapaxes(0, 1)
    }
}

fn with_batch_axis(transform: Fourier) -> Fourier {
    let kind = match transform.kind {
        FourierKind::FromReal { axis } => FourierKind::FromReal { axis: axis + 1 },
        FourierKind::ToReal { axis, len } => FourierKind::ToReal { axis: axis + 1, len },
        kind @ (FourierKind::Forward | FourierKind::Inverse) => kind,
    };
    Fourier { kind, axes: shifted(transform.axes), ..transform }
}
