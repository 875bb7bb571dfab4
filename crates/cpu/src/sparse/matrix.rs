//! Operands and results as slices.

use std::ops::Range;

use bytemuck::Pod;
use polyad_core::{DType, Dense, Error, Layout, Number, Operand, Order};

pub(super) use crate::block::{contents, elements};

/// Why a kernel stopped.
pub(super) enum Failure {
    /// An index or pointer is out of range.
    Malformed,
    Refused(Error),
}

pub(super) type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// A stored index or pointer.
pub(super) trait Position: Number + Ord {
    /// A negative one becomes too large for any slice.
    #[inline(always)]
    fn get(self) -> usize {
        self.cast::<i64>() as usize
    }

    #[inline(always)]
    fn new(position: usize) -> Self {
        Self::from_i64(position as i64)
    }
}

impl Position for i32 {}
impl Position for i64 {}

/// The entries that `pointers` give to `rows`.
#[inline(always)]
pub(super) fn span<I: Position>(pointers: &[I], rows: Range<usize>) -> Option<Range<usize>> {
    let (start, end) = (pointers.get(rows.start)?.get(), pointers.get(rows.end)?.get());
    (start <= end).then_some(start..end)
}

/// A matrix in compressed rows.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, I, T> {
    pub pointers: &'a [I],
    pub indices: &'a [I],
    pub values: &'a [T],
}

impl<'a, I: Position, T: Pod> Matrix<'a, I, T> {
    pub fn of(operands: &[Operand<'a>]) -> Self {
        let [pointers, indices, values] = operands else { panic!("a matrix has three parts") };
        Self { pointers: elements(pointers), indices: elements(indices), values: elements(values) }
    }

    pub fn rows(&self) -> usize {
        self.pointers.len() - 1
    }

    #[inline(always)]
    pub fn entries(&self, span: Range<usize>) -> Option<(&'a [I], &'a [T])> {
        Some((self.indices.get(span.clone())?, self.values.get(span)?))
    }

    /// As many indices as `span` has, from `distance` further on or as far as there are any.
    #[inline(always)]
    pub fn upcoming(&self, span: Range<usize>, distance: usize) -> Option<&'a [I]> {
        let end = span.end.saturating_add(distance).min(self.indices.len());
        self.indices.get(end.checked_sub(span.len())?..end)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Option<(&'a [I], &'a [T])> {
        self.entries(span(self.pointers, row..row.wrapping_add(1))?)
    }
}

/// New memory of no particular value.
pub(super) fn blank(dtype: DType, shape: &[usize]) -> Outcome<Dense> {
    Ok(Dense::initialised(dtype, Layout::contiguous(shape, Order::C)?, false)?)
}

pub(super) fn zeros(dtype: DType, shape: &[usize]) -> Outcome<Dense> {
    Ok(Dense::initialised(dtype, Layout::contiguous(shape, Order::C)?, true)?)
}

/// Evaluates `$body` with `$T` naming a type that moves elements of `$dtype`, at any alignment.
macro_rules! with_bytes {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::arithmetic::with_type!(bits $dtype, Bits => {
            type $T = [u8; size_of::<Bits>()];
            $body
        })
    };
}
pub(super) use with_bytes;
