//! Sums of products over chosen axes, as matrix products.

use std::cmp::Reverse;

use polyad_core::layout::checked_size;
use polyad_core::{AxisSet, Integer, Order, PerAxis, Result, Tuple, bail};

use crate::apply::apply_direct;
use crate::view::lending;
use crate::{Array, Axes, Index};

/// A vector or a stride of at most this many elements spans only a few cache lines.
const SHORT_VECTOR: usize = 16;

impl Array {
    /// The sum of products over the axes `own` of this array, paired in order with the axes
    /// `theirs` of `other`. The result has the remaining axes of this array and then those of
    /// `other`.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or paired axes differ in length.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let a = array![[1, 2], [3, 4]];
    /// assert_eq!(a.tensordot(&a, [0, 1], [1, 0])?.item::<i32>()?, 29);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "tensorMmul")]
    pub fn tensordot(
        &self,
        other: &Array,
        own: impl Into<Axes>,
        theirs: impl Into<Axes>,
    ) -> Result<Array> {
        let (own, theirs) = (own.into().listed(self.ndim()), theirs.into().listed(other.ndim()));
        lending([self, other], |pair| tensordot("tensordot", pair, [&own, &theirs]))
    }

    /// NumPy's `dot`: the sum of products over this array's last axis and the next to last axis of
    /// `other` (its only axis, if it is a vector). If either array is 0-d, it scales the other.
    ///
    /// For vectors and matrices that is [`matmul`](Self::matmul), but stacks do not broadcast:
    /// every matrix of one array is multiplied by every matrix of the other. Nothing is conjugated.
    ///
    /// # Errors
    /// If those two axes differ in length.
    #[inline]
    pub fn dot(&self, other: &Array) -> Result<Array> {
        let product = match (self.ndim(), other.ndim()) {
            (0, _) | (_, 0) => self.multiply(other),
            (_, 1 | 2) => self.matmul(other),
            _ => tensordot("dot", [self, other], [&[-1], &[-2]]),
        };
        product.map_err(|error| error.during("dot"))
    }

    /// The sum of products over the last axis of both arrays. The result has the other axes of this
    /// array and then those of `other`. If either is 0-d, it scales the other. Nothing is conjugated.
    ///
    /// # Errors
    /// If the last axes differ in length.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![[1, 2]].inner(&array![[1, 0], [1, 1]])?, array![[1, 3]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn inner(&self, other: &Array) -> Result<Array> {
        let product = match (self.ndim(), other.ndim()) {
            (0, _) | (_, 0 | 1) => self.dot(other),
            _ => tensordot("inner", [self, other], [&[-1], &[-1]]),
        };
        product.map_err(|error| error.during("inner"))
    }

    /// The dot product of all the elements in C order, with this array's conjugated.
    ///
    /// # Errors
    /// If the sizes differ.
    pub fn vdot(&self, other: &Array) -> Result<Array> {
        let product = || self.reshape(&[self.size()])?.vecdot(&other.reshape(&[other.size()])?, 0);
        product().map_err(|error| error.during("vdot"))
    }

    /// The dot products of the vectors along `axis`, with this array's conjugated. The other axes
    /// broadcast.
    ///
    /// # Errors
    /// If the vectors differ in length, or the other axes do not broadcast.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![[1, 2], [3, 4]].vecdot(&array![10, 1], -1)?, array![12, 34]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn vecdot(&self, other: &Array, axis: impl Integer) -> Result<Array> {
        let axis = axis.to_isize();
        lending([self, other], |[own, other]| {
            let along_last = |x: &Array| match x.resolve_axis("vecdot", axis)? {
                own if own + 1 == x.ndim() => Ok(x.clone()),
                own => x.moveaxis(own, -1),
            };
            let (left, right) = (along_last(own)?, along_last(other)?);
            if left.shape().last() != right.shape().last() {
                bail!(
                    Shape, "vecdot", "shapes {} and {} differ along axis {axis}",
                    Tuple(own.shape()), Tuple(other.shape()); "pair vectors of equal length"
                );
            }
            let has_packed_rows = |x: &Array| {
                x.dtype() == left.dtype()
                    && x.shape() == left.shape()
                    && !x.is_traced()
                    && x.is_contiguous(Order::C)
            };
            if left.dtype().is_complex()
                && left.size() > 0
                && left.shape().last() > Some(&SHORT_VECTOR)
                && [&left, &right].map(has_packed_rows) == [true; 2]
                && let Some(products) = apply_direct(
                    "vecdot",
                    &[(&left).into(), (&right).into()],
                    polyad_cpu::direct::conjugate_dots,
                )
            {
                return products;
            }
            let left = if left.dtype().is_complex() { left.conj()? } else { left };
            dots(&left, &right).map_err(|error| error.during("vecdot"))
        })
    }

    /// Each matrix in the last two axes, times each vector in the last axis of `vectors`. The other
    /// axes broadcast.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (matrix, vectors) = (array![[1, 2], [3, 4]], array![[1, 0], [1, 1]]);
    /// assert_eq!(matrix.matvec(&vectors)?, array![[1, 3], [3, 7]]);
    /// assert_eq!(vectors.vecmat(&matrix)?, array![[1, 2], [4, 6]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn matvec(&self, vectors: &Array) -> Result<Array> {
        let product = || vectors.times_matrices(&self.matrix_transpose()?);
        product().map_err(|error| error.during("matvec"))
    }

    /// The conjugate of each vector in the last axis, times each matrix in the last two axes of
    /// `matrices`. The other axes broadcast.
    pub fn vecmat(&self, matrices: &Array) -> Result<Array> {
        let vectors = if self.dtype().is_complex() { self.conj()? } else { self.clone() };
        vectors.times_matrices(matrices).map_err(|error| error.during("vecmat"))
    }

    fn times_matrices(&self, matrices: &Array) -> Result<Array> {
        match (self.ndim(), matrices.ndim()) {
            (1.., 2) => self.matmul(matrices),
            (1.., 3..) => self.expand_dims(-2)?.matmul(matrices)?.squeeze(-2),
            _ => bail!(
                Shape, "matmul", "shapes {} and {} are not those of vectors and matrices",
                Tuple(self.shape()), Tuple(matrices.shape()); "add an axis with `expand_dims`"
            ),
        }
    }
}

/// The sums of products along the last axis.
pub(crate) fn dots(left: &Array, right: &Array) -> Result<Array> {
    // When the vectors are strided but lie next to each other in memory, it is faster to multiply
    // and then sum them all together. For floats of 32 bits or more, that is just as accurate.
    let lie_side_by_side = |x: &Array| match (x.shape(), x.strides()) {
        ([.., _, len], [others @ .., step]) => {
            *len > SHORT_VECTOR && step.unsigned_abs() > SHORT_VECTOR && others.contains(&1)
        }
        _ => false,
    };
    let dtype = left.dtype().promote(right.dtype());
    let is_wide_float = dtype.is_inexact() && dtype.itemsize() > 2;
    if is_wide_float
        && left.shape() == right.shape()
        && [left, right].map(lie_side_by_side) == [true; 2]
    {
        return left.multiply(right)?.sum(-1);
    }
    let (rest, new, whole, first) =
        (Index::Ellipsis, Index::NewAxis, Index::from(..), Index::At(0));
    left.slice(&[rest, new, whole])?
        .matmul(&right.slice(&[rest, new])?)?
        .slice(&[rest, first, first])
}

fn tensordot(operation: &'static str, [a, b]: [&Array; 2], summed: [&[isize]; 2]) -> Result<Array> {
    let left = Contracted::summing(operation, a, summed[0])?;
    let right = Contracted::summing(operation, b, summed[1])?;
    let lengths = [&left, &right].map(|side| side.lengths(&side.summed));
    if lengths[0] != lengths[1] {
        bail!(
            Shape, operation, "axes {} of {} have lengths {}, but axes {} of {} have {}",
            Tuple(summed[0]), Tuple(a.shape()), Tuple(&lengths[0]),
            Tuple(summed[1]), Tuple(b.shape()), Tuple(&lengths[1]); "pair axes of equal length"
        );
    }
    contract(operation, left, right)
}

/// One factor of a contraction, with each of its axes in one of three groups.
pub(crate) struct Contracted<'a> {
    pub(crate) array: &'a Array,
    /// The batch axes: paired in order with the other operand's, and kept in the result.
    pub(crate) stack: PerAxis<usize>,
    /// The axes that only this operand has, which are kept in the result.
    pub(crate) free: PerAxis<usize>,
    /// The contracted axes: paired in order with the other operand's, and summed over.
    pub(crate) summed: PerAxis<usize>,
}

/// The sums of products. The result has the `stack` axes, then the free axes of `left`, then those
/// of `right`.
pub(crate) fn contract(
    operation: &'static str,
    mut left: Contracted,
    mut right: Contracted,
) -> Result<Array> {
    let groups = [left.lengths(&left.stack), left.lengths(&left.free), right.lengths(&right.free)];
    let shape: PerAxis<_> = groups.into_iter().flatten().collect();
    checked_size(operation, &shape)?;
    // The summed axes may be taken in any order. Take the memory order of the larger operand, so
    // that it need not be copied.
    let mut pairs: PerAxis<_> = left.summed.iter().copied().zip(right.summed).collect();
    let is_left_larger = left.array.size() >= right.array.size();
    pairs.sort_by_key(|&(own, theirs)| {
        let (array, axis) = if is_left_larger { (left.array, own) } else { (right.array, theirs) };
        Reverse(array.strides()[axis].unsigned_abs())
    });
    (left.summed, right.summed) = pairs.into_iter().unzip();
    let product = || {
        let rows = left.matrices(&left.free, &left.summed)?;
        rows.matmul(&right.matrices(&right.summed, &right.free)?)?.reshape(&shape)
    };
    product().map_err(|error| error.during(operation))
}

impl<'a> Contracted<'a> {
    fn summing(operation: &'static str, array: &'a Array, axes: &[isize]) -> Result<Self> {
        let free = AxisSet::resolve(operation, axes, array.ndim())?.complement(array.ndim());
        let summed = axes.iter().map(|&axis| array.resolve_axis(operation, axis));
        let (free, summed) = (free.iter().collect(), summed.collect::<Result<_>>()?);
        Ok(Self { array, stack: PerAxis::new(), free, summed })
    }

    fn lengths(&self, axes: &[usize]) -> PerAxis<usize> {
        axes.iter().map(|&axis| self.array.shape()[axis]).collect()
    }

    /// The stack of matrices whose rows and columns run through these axes.
    fn matrices(&self, rows: &[usize], columns: &[usize]) -> Result<Array> {
        let step = |axes: &[usize]| {
            let last = axes.iter().rfind(|&&axis| self.array.shape()[axis] > 1);
            last.map_or(usize::MAX, |&axis| self.array.strides()[axis].unsigned_abs())
        };
        // Merging the axes may take a copy. In the transposed order that copy moves whole runs of
        // memory, and need not transpose them.
        if step(rows) < step(columns) {
            return self.matrices(columns, rows)?.matrix_transpose();
        }
        let order: PerAxis<_> = self.stack.iter().chain(rows).chain(columns).copied().collect();
        let mut shape = self.lengths(&self.stack);
        shape.extend([rows, columns].map(|axes| self.lengths(axes).iter().product::<usize>()));
        self.array.permute_dims(&order)?.reshape(&shape)
    }
}
