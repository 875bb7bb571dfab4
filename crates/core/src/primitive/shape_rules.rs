//! Each primitive's result, worked out from its operands' dtypes and layouts alone.
//!
//! Kernels rely on these checks for memory safety.

use super::{Primitive, ReduceOp};
use crate::layout::{broadcast_shapes, checked_size};
use crate::{
    AxisSet, DType, Layout, Operand, Order, PerAxis, Result, Tuple, bail, per_axis, resolve_axis,
};

impl Primitive<'_> {
    /// The result's dtype and packed layout. If `operands` do not fit, the error names `operation`.
    ///
    /// # Panics
    /// If the primitive does not take such operands at all.
    #[inline(always)] // so that a caller who knows the primitive gets only its rule
    pub fn result(&self, operation: &'static str, operands: &[Operand]) -> Result<(DType, Layout)> {
        let in_c_order = |shape: &[usize]| Layout::contiguous(shape, Order::C);
        let is_mask = |x: &Operand| x.dtype() == DType::Bool && !x.shape().is_empty();
        Ok(match (*self, operands) {
            (Self::Unary { op, dtype }, [_]) => {
                (op.output().dtype(dtype), broadcast(operation, operands)?)
            }
            (Self::Binary { op, dtype }, [_, _]) => {
                (op.output().dtype(dtype), broadcast(operation, operands)?)
            }
            (Self::Select { dtype }, [_, _, _]) => (dtype, broadcast(operation, operands)?),
            (Self::Copy { dtype, order: None }, [_]) => (dtype, broadcast(operation, operands)?),
            (Self::Copy { dtype, order: Some(order) }, [x]) => {
                (dtype, Layout::contiguous(x.shape(), order)?)
            }
            (Self::Fill { dtype, like }, [x]) => {
                x.layout().broadcast_to(like.shape()).map_err(|error| error.during(operation))?;
                (dtype, Layout::contiguous_like(like.shape(), &[like])?)
            }
            (Self::Ramp { dtype, len }, [start, step]) => {
                assert!(
                    start.dtype() == step.dtype() && operands.iter().all(|x| x.shape().is_empty())
                );
                (dtype, Layout::contiguous(&[len], Order::C)?)
            }
            (Self::Reduce { op, dtype, axes, keep, .. }, [x]) => {
                (op.result_dtype(dtype), reduced(operation, x.layout(), axes, keep)?)
            }
            (Self::Cumulate { dtype, axis, .. }, [x]) => {
                resolve_axis(operation, axis as isize, x.shape().len())?;
                (dtype, broadcast(operation, operands)?)
            }
            (Self::Concat { dtype, axis }, [_, ..]) => (dtype, joined(operation, operands, axis)?),
            (Self::Matmul { dtype }, [a, b]) => (dtype, product(operation, a.shape(), b.shape())?),
            (Self::Gather(indexing), [x, indices @ ..]) => {
                (x.dtype(), indexing.picked(operation, x.layout(), indices)?)
            }
            (Self::Compress { len }, [x, mask]) if is_mask(mask) && x.shape() == mask.shape() => {
                (x.dtype(), in_c_order(&[len])?)
            }
            (Self::Nonzero { len }, [mask]) if is_mask(mask) => {
                (DType::I64, in_c_order(&[mask.shape().len(), len])?)
            }
            (Self::Sort { .. } | Self::Partition { .. }, [x]) => {
                (x.dtype(), in_c_order(x.shape())?)
            }
            (Self::ArgSort { count, .. }, [x]) => {
                let outer = &x.shape()[..x.shape().len() - 1];
                (DType::I64, in_c_order(&[outer, &[count]].concat())?)
            }
            (Self::SearchSorted { .. }, [sorted, needles]) if sorted.dtype() == needles.dtype() => {
                (DType::I64, in_c_order(needles.shape())?)
            }
            (Self::Fourier(transform), [x]) => transform.result(operation, x)?,
            (Self::Windowed(windowed), _) => windowed.result(operation, operands)?,
            _ => panic!("{self:?} gives no new array from {operands:?}"),
        })
    }

    /// Checks that a scatter or an element-wise primitive can write to `out`.
    ///
    /// # Panics
    /// If the primitive does not take such operands at all.
    #[inline(always)]
    pub fn check_target(
        &self,
        operation: &'static str,
        operands: &[Operand],
        out: &Operand,
    ) -> Result<()> {
        if let (Self::Scatter { indexing, .. }, [values, indices @ ..]) = (self, operands) {
            let picked = indexing.picked(operation, out.layout(), indices)?;
            assert_eq!((values.dtype(), values.shape()), (out.dtype(), picked.shape()));
        } else if let Some(misfit) =
            operands.iter().find(|x| !x.layout().broadcasts_to(out.shape()))
        {
            bail!(
                Shape, operation, "cannot broadcast {} into a target of shape {}",
                Tuple(misfit.shape()), Tuple(out.shape());
                "lengths must equal the target's or be 1, counting from the last axis"
            );
        } else {
            let count = match self {
                Self::Unary { .. } | Self::Copy { .. } => 1,
                Self::Binary { .. } => 2,
                Self::Select { .. } => 3,
                _ => panic!("{self:?} cannot write in place"),
            };
            assert_eq!(operands.len(), count);
        }
        Ok(())
    }

    /// The position of an operand that writing to `out` could change before it has been read.
    #[inline(always)]
    pub fn operand_in_the_way(&self, operands: &[Operand], out: &Operand) -> Option<usize> {
        let is_in_place = |x: &Operand| self.is_elementwise() && x.coincides_with(out);
        operands.iter().position(|x| !is_in_place(x) && !x.is_apart_from(out))
    }
}

impl ReduceOp {
    /// The result's dtype when the values are taken as `dtype`.
    #[inline]
    pub fn result_dtype(self, dtype: DType) -> DType {
        match self {
            Self::Sum | Self::Prod | Self::Mean | Self::Min | Self::Max => dtype,
            Self::Count | Self::ArgMin | Self::ArgMax => DType::I64,
            Self::Var(_) | Self::Std(_) => dtype.to_real(),
        }
    }
}

#[inline]
fn layouts<'a>(operands: &[Operand<'a>]) -> PerAxis<&'a Layout> {
    operands.iter().map(Operand::layout).collect()
}

#[inline(always)]
fn broadcast(operation: &'static str, operands: &[Operand]) -> Result<Layout> {
    // The everyday case: arrays of one shape that run in C order, perhaps with scalars.
    let mut shape: &[usize] = &[];
    for x in operands.iter().map(Operand::layout).filter(|x| x.ndim() > 0) {
        if x.flat_stride().is_none() || !shape.is_empty() && !x.has_shape(shape) {
            return broadcast_unalike(operation, operands);
        }
        shape = x.shape();
    }
    Ok(Layout::row_major(shape, 0))
}

fn broadcast_unalike(operation: &'static str, operands: &[Operand]) -> Result<Layout> {
    // Matrices of one shape, perhaps with scalars, need no sorting of axes.
    let mut matrices = operands.iter().map(Operand::layout).filter(|x| x.ndim() > 0);
    if let Some(shape @ &[(2..), (2..)]) = matrices.clone().next().map(Layout::shape)
        && matrices.clone().all(|x| x.has_shape(shape) && !x.strides().contains(&0))
    {
        let is_columnwise =
            matrices.all(|x| x.strides()[0].unsigned_abs() < x.strides()[1].unsigned_abs());
        return Ok(match is_columnwise {
            true => {
                Layout::from_axes([(shape[0], 1), (shape[1], shape[0] as isize)].into_iter(), 0)
            }
            false => Layout::row_major(shape, 0),
        });
    }
    let shape = broadcast_shapes(operation, operands.iter().map(Operand::shape))?;
    Layout::contiguous_like(&shape, &layouts(operands))
}

#[inline]
fn reduced(operation: &'static str, x: &Layout, axes: AxisSet, keep: bool) -> Result<Layout> {
    if x.size() == 0
        && let Some(axis) = axes.iter().find(|&axis| x.shape()[axis] == 0)
    {
        bail!(
            Value, operation, "axis {axis} of shape {} is empty, so there is no answer",
            Tuple(x.shape()); "check the size first"
        );
    }
    if !keep && axes == AxisSet::all(x.ndim()) {
        return Ok(Layout::scalar());
    }
    let (mut shape, mut strides) = (PerAxis::new(), PerAxis::new());
    for axis in (0..x.ndim()).filter(|&axis| keep || !axes.contains(axis)) {
        shape.push(if axes.contains(axis) { 1 } else { x.shape()[axis] });
        strides.push(x.strides()[axis]);
    }
    if shape.len() < 2 || x.is_contiguous(Order::C) {
        return Ok(Layout::row_major(&shape, 0));
    }
    Layout::contiguous_like(&shape, &[&Layout::new(&shape, &strides, x.offset())?])
}

fn joined(operation: &'static str, operands: &[Operand], axis: usize) -> Result<Layout> {
    let first = operands[0].shape();
    resolve_axis(operation, axis as isize, first.len())?;
    let mut shape = per_axis(first.len(), |axis| first[axis]);
    for (position, next) in operands.iter().map(Operand::shape).enumerate().skip(1) {
        if next.len() != first.len() || (0..first.len()).any(|a| a != axis && next[a] != first[a]) {
            bail!(
                Shape, operation, "array {position} has shape {} but array 0 has {}",
                Tuple(next), Tuple(first); "all lengths must agree except on axis {axis}"
            );
        }
        shape[axis] = shape[axis].saturating_add(next[axis]);
    }
    checked_size(operation, &shape)?;
    match operands.iter().all(|x| x.layout().flat_stride().is_some()) {
        true => Ok(Layout::row_major(&shape, 0)),
        false => Layout::contiguous_like(&shape, &layouts(operands)),
    }
}

fn product(operation: &'static str, a: &[usize], b: &[usize]) -> Result<Layout> {
    let ([a_stack @ .., rows, a_columns], [b_stack @ .., b_rows, columns]) = (a, b) else {
        panic!("the matmul primitive takes matrices");
    };
    let subject = || format!("cannot multiply {} by {}", Tuple(a), Tuple(b));
    if a_columns != b_rows {
        let fix = if a_columns == columns {
            "try `matrix_transpose` on the second array"
        } else {
            "slice or pad one array so that they agree"
        };
        bail!(Shape, operation, "{}: {a_columns} columns but {b_rows} rows", subject(); "{fix}");
    }
    if a_stack.is_empty() && b_stack.is_empty() {
        return Layout::contiguous(&[*rows, *columns], Order::C).map_err(|e| e.during(operation));
    }
    let stack = broadcast_shapes(operation, [a_stack, b_stack].into_iter());
    let mut shape = stack.map_err(|error| error.about(subject()))?;
    shape.extend_from_slice(&[*rows, *columns]);
    checked_size(operation, &shape)?;
    Layout::contiguous(&shape, Order::C)
}
