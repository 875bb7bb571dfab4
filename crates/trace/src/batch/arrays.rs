//! Applying an operation on arrays to all the lanes together.

use polyad_array::{Array, raw};
use polyad_core::layout::checked_size;
use polyad_core::primitive::{
    ArrayOp, Factor, Fourier, FourierKind, Indexing, Primitive, SparseOp,
};
use polyad_core::{AxisSet, Layout, PerAxis, Result};

use super::Lane;

/// The results, with the lanes first; or `None` if there is no better way than lane by lane.
pub(super) fn apply(
    operation: &'static str,
    len: usize,
    op: &ArrayOp,
    inputs: &[Lane],
) -> Result<Option<Vec<Array>>> {
    check_room_for_lanes(operation, len, op, inputs)?;
    let lanes = Lanes { operation, len, inputs };
    let only_mapped =
        |input: usize| inputs.iter().enumerate().all(|(at, x)| x.is_mapped == (at == input));
    let (op, operands) = match op {
        ArrayOp::Kernel(primitive) => {
            return Ok(lanes.kernel(*primitive)?.map(|result| vec![result]));
        }
        ArrayOp::Windowed(..) if only_mapped(0) => {
            return Ok(Some(vec![lanes.as_larger_batch(op)?]));
        }
        ArrayOp::Sparse(
            SparseOp::Multiply | SparseOp::MultiplyTransposed { .. } | SparseOp::Solve { .. },
        ) if only_mapped(3) => {
            return Ok(Some(vec![lanes.as_more_columns(op)?]));
        }
        ArrayOp::Windowed(..) | ArrayOp::Sparse(_) => return Ok(None),
        ArrayOp::Factor(Factor::Solve | Factor::SolveTriangular { .. }) => {
            (op.clone(), lanes.systems()?)
        }
        ArrayOp::Factor(_)
        | ArrayOp::Part(_)
        | ArrayOp::Complex
        | ArrayOp::StopGradient
        | ArrayOp::Transfer { .. } => (op.clone(), lanes.spread()?),
        ArrayOp::View(view) => (ArrayOp::View(view.stacked(len)), lanes.spread()?),
        ArrayOp::Reshape(shape) => {
            return Ok(Some(vec![inputs[0].array().reshape(&[&[len], &shape[..]].concat())?]));
        }
        ArrayOp::Update { view, add } => {
            (ArrayOp::Update { view: view.stacked(len), add: *add }, lanes.spread()?)
        }
        &ArrayOp::AsNorm { order, axes } => {
            (ArrayOp::AsNorm { order, axes: shifted(axes) }, lanes.spread()?)
        }
        ArrayOp::Require(..) => {
            (op.clone(), vec![lanes.spread_one(0)?, inputs[1].array().all(..)?])
        }
    };
    raw::perform(operation, &op, operands).map(Some)
}

/// The lanes take an axis, in the inputs that are spread over them and in a view.
fn check_room_for_lanes(
    operation: &'static str,
    len: usize,
    op: &ArrayOp,
    inputs: &[Lane],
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

struct Lanes<'a> {
    operation: &'static str,
    len: usize,
    inputs: &'a [Lane],
}

fn shifted(axes: AxisSet) -> AxisSet {
    axes.iter().map(|axis| axis + 1).collect()
}

/// Each with as many axes in a lane as any has, so that the lanes line up when they broadcast.
fn aligned(inputs: &[Lane]) -> Result<Vec<Array>> {
    let rank = inputs.iter().map(Lane::rank).max().unwrap_or(0);
    let align = |x: &Lane| match x.is_mapped {
        true => x.array().expand_dims(Vec::from_iter(1..=rank - x.rank())),
        false => Ok(x.array().clone()),
    };
    inputs.iter().map(align).collect()
}

impl Lanes<'_> {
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
        let (primitive, operands) = match primitive {
            // Vectors side by side are one matrix.
            Matmul { .. }
                if let ([a, b], false) = (self.inputs, is_mapped(0))
                    && a.rank() == 2
                    && matches!(b.array().shape(), [_, _, 1]) =>
            {
                let products = b.array().squeeze(-1)?.matmul(&a.array().matrix_transpose()?)?;
                return products.expand_dims(-1).map(Some);
            }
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
            Fourier(transform) => (Fourier(with_lanes(transform)), self.spread()?),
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

    /// `indexing` and its `lists` for a mapped array. If they differ from lane to lane, the lane
    /// becomes one more index, and one list holds the places of all.
    fn indexing(&self, indexing: Indexing, lists: &[Lane]) -> Result<(Indexing, Vec<Array>)> {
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

    /// The two sides of a solve: each with the whole stack's matrices, or else just one.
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

    /// For an operation that treats each sub-array of its first input alike.
    fn as_larger_batch(&self, op: &ArrayOp) -> Result<Array> {
        let mut operands = Vec::from_iter(self.inputs.iter().map(|x| x.array().clone()));
        let shape = self.inputs[0].array().shape();
        operands[0] = operands[0].reshape(&[&[shape[0] * shape[1]], &shape[2..]].concat())?;
        let result = raw::perform_one(self.operation, op.clone(), operands)?;
        result.reshape(&[&shape[..2], &result.shape()[1..]].concat())
    }

    /// For an operation that treats each column of its last input alike.
    fn as_more_columns(&self, op: &ArrayOp) -> Result<Array> {
        let mut operands = Vec::from_iter(self.inputs.iter().map(|x| x.array().clone()));
        let dense = operands.pop().expect("it has inputs");
        let (rows, columns) = (dense.shape()[1], dense.shape()[2]);
        operands.push(dense.swapaxes(0, 1)?.reshape(&[rows, self.len * columns])?);
        let result = raw::perform_one(self.operation, op.clone(), operands)?;
        result.reshape(&[result.shape()[0], self.len, columns])?.swapaxes(0, 1)
    }
}

fn with_lanes(transform: Fourier) -> Fourier {
    let kind = match transform.kind {
        FourierKind::FromReal { axis } => FourierKind::FromReal { axis: axis + 1 },
        FourierKind::ToReal { axis, len } => FourierKind::ToReal { axis: axis + 1, len },
        kind @ (FourierKind::Forward | FourierKind::Inverse) => kind,
    };
    Fourier { kind, axes: shifted(transform.axes), ..transform }
}
