//! A few matrices of one shape, interleaved element by element.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use polyad_linalg::Number;
use polyad_runtime::Scratch;
use polyad_simd::{Simd, Vector};

use super::split_vector::SplitVector;
use crate::base::stack::Stack;
use crate::base::{Rows, RowsMut, Scalar, line, transfer};
use crate::error::Outcome;

/// A number for each member of a group. Any further entries are unused.
pub type PerLane<T> = [<T as Scalar>::Real; line::<f32>()];

/// The most members of a group. It is the same at every vector level.
pub const fn lanes<T: Scalar>() -> usize {
    line::<T::Real>()
}

const fn parts<T: Scalar>() -> usize {
    size_of::<T>() / size_of::<T::Real>()
}

/// Each real or imaginary part of each element is a cache line, with a lane for each member.
pub struct Group<'a, T: Scalar> {
    lines: &'a mut [T::Real],
    pub rows: usize,
    pub cols: usize,
    members: usize,
}

/// Lends `work` a group of each shape.
pub fn with_groups<T: Scalar, R, const N: usize>(
    shapes: [(usize, usize); N],
    work: impl FnOnce([Group<T>; N]) -> R,
) -> Outcome<R> {
    let len = |(rows, cols): (usize, usize)| rows * cols * parts::<T>() * lanes::<T>();
    let mut room = &mut *Scratch::new(shapes.into_iter().map(len).sum())?;
    Ok(work(shapes.map(|(rows, cols)| {
        let lines;
        (lines, room) = std::mem::take(&mut room).split_at_mut(len((rows, cols)));
        Group { lines, rows, cols, members: 0 }
    })))
}

impl<T: Scalar> Group<'_, T> {
    /// Spare lanes get finite numbers or copies, since stale subnormals would be slow.
    pub fn load(&mut self, stack: Stack<T>, members: Range<usize>) {
        self.members = members.len();
        let (len, from) = (self.lines.len() / lanes::<T>(), cast_slice(stack.data));
        let start = if stack.count == 1 { 0 } else { members.start * len };
        if stack.count == 1 || self.members < lanes::<T>() {
            let lines = self.lines.chunks_exact_mut(lanes::<T>());
            lines.zip(&from[start..]).for_each(|(line, &part)| line.fill(part));
        }
        if stack.count > 1 && self.members > 1 {
            let to = RowsMut::within(self.lines, len, self.members, lanes::<T>());
            transfer::transpose(to, Rows::packed(&from[start..], self.members, len));
        }
    }

    /// Writes as many members as `to` has room for, one after another.
    pub fn store(&self, to: &mut [T]) {
        let (len, to) = (self.lines.len() / lanes::<T>(), cast_slice_mut(to));
        if to.len() <= len {
            let lines = self.lines.chunks_exact(lanes::<T>());
            return to.iter_mut().zip(lines).for_each(|(part, line)| *part = line[0]);
        }
        let members = to.len() / len;
        let from = Rows::within(self.lines, len, members, lanes::<T>());
        transfer::transpose(RowsMut::packed(to, members, len), from);
    }

    pub fn fill_identity(&mut self) {
        self.lines.fill(T::Real::ZERO);
        for k in 0..self.rows.min(self.cols) {
            let start = (k * self.cols + k) * parts::<T>() * lanes::<T>();
            self.lines[start..start + lanes::<T>()].fill(T::Real::ONE);
        }
    }

    #[inline]
    pub fn item(&self, lane: usize, row: usize, col: usize) -> T {
        let start = (row * self.cols + col) * parts::<T>() * lanes::<T>() + lane;
        let im = if T::IS_COMPLEX { self.lines[start + lanes::<T>()] } else { T::Real::ZERO };
        T::from_parts(self.lines[start], im)
    }

    /// The vectors that it takes to cover the members that were loaded.
    #[inline(always)]
    pub fn vectors<S: Simd>(&self, _: S) -> usize {
        self.members.div_ceil(Vector::<S, T::Real>::LANES)
    }

    /// The members in one of those vectors.
    #[inline(always)]
    pub fn lane_matrices<S: Simd>(&mut self, simd: S, vector: usize) -> LaneMatrices<'_, S, T> {
        LaneMatrices { simd, raw: cast_slice_mut(self.lines), vector, cols: self.cols }
    }
}

/// The matrices that fill one vector.
pub struct LaneMatrices<'a, S: Simd, T: Scalar> {
    simd: S,
    raw: &'a mut [S::Raw<T::Real>],
    vector: usize,
    cols: usize,
}

impl<S: Simd, T: Scalar> LaneMatrices<'_, S, T> {
    const PER_LINE: usize = lanes::<T>() / Vector::<S, T::Real>::LANES;

    #[inline(always)]
    fn offset(&self, row: usize, col: usize) -> usize {
        (row * self.cols + col) * parts::<T>() * Self::PER_LINE + self.vector % Self::PER_LINE
    }

    #[inline(always)]
    pub fn get(&self, row: usize, col: usize) -> SplitVector<S, T> {
        let (simd, offset) = (self.simd, self.offset(row, col));
        let mut value = SplitVector::from_real(Vector { simd, raw: self.raw[offset] });
        if T::IS_COMPLEX {
            value.im.raw = self.raw[offset + Self::PER_LINE];
        }
        value
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, col: usize, value: SplitVector<S, T>) {
        let offset = self.offset(row, col);
        self.raw[offset] = value.re.raw;
        if T::IS_COMPLEX {
            self.raw[offset + Self::PER_LINE] = value.im.raw;
        }
    }
}
