//! The shape record: the rank, the lengths, the strides, flags, a step and an order.

use polyad_array::Array;
use polyad_core::{Layout, Order, Result, Tuple};

use crate::source::{corrupt, length, rank};

const EMPTY: i64 = 8;

pub(super) struct Record {
    pub shape: Vec<usize>,
    strides: Vec<isize>,
    pub flags: i64,
}

impl Record {
    /// The most numbers in a record.
    pub const LONGEST: usize = 2 * polyad_core::layout::MAX_RANK + 4;

    pub fn parse(numbers: &[i64]) -> Result<Self> {
        let axes = rank(numbers.first().copied().unwrap_or(0))?;
        let Some((lengths, rest)) = numbers.get(1..).and_then(|rest| rest.split_at_checked(axes))
        else {
            return Err(corrupt("the shape record is too short"));
        };
        let rest = match rest {
            // In the latest releases, a record of no axes has room for one length and one stride.
            [_, _, rest @ ..] if axes == 0 && rest.len() == 3 => rest,
            _ => rest,
        };
        let Some((strides, &[flags, _step, _order])) = rest.split_at_checked(axes) else {
            return Err(corrupt(format_args!("the shape record does not fit its rank of {axes}")));
        };
        // A record that is flagged as empty and has no axes stands for an empty vector, not a
        // scalar.
        match flags & EMPTY != 0 && axes == 0 {
            true => Self::new(&[0], &[1], flags),
            false => Self::new(lengths, strides, flags),
        }
    }

    pub fn new(lengths: &[i64], strides: &[i64], flags: i64) -> Result<Self> {
        let shape = lengths.iter().map(|&len| length(len, "the length of an axis"));
        let strides = strides.iter().map(|&stride| stride as isize).collect();
        Ok(Self { shape: shape.collect::<Result<_>>()?, strides, flags })
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The array that the record describes, which must use each of `values` exactly once.
    pub fn arrange(&self, values: &Array) -> Result<Array> {
        if polyad_core::layout::checked_size("load", &self.shape)? != values.size() {
            let (shape, count) = (Tuple(&self.shape), values.size());
            return Err(corrupt(format_args!("it has {count} elements for shape {shape}")));
        }
        self.view(values, 0)
    }

    /// The array that the record describes, from `offset` in `values`. It may use each value at
    /// most once.
    pub fn view(&self, values: &Array, offset: usize) -> Result<Array> {
        if self.is_empty() {
            return Array::zeros(&self.shape, values.dtype());
        }
        // An axis of length one may have any stride.
        let steps = self.shape.iter().zip(&self.strides);
        let strides =
            Vec::from_iter(steps.map(|(&len, &stride)| if len == 1 { 1 } else { stride }));
        let is_inside = |at: &Layout| at.span().end <= values.size() && !at.may_overlap_itself();
        if !Layout::new(&self.shape, &strides, offset).as_ref().is_ok_and(is_inside) {
            return Err(corrupt(format_args!(
                "shape {} with strides {} does not fit its {} elements",
                Tuple(&self.shape),
                Tuple(&self.strides),
                values.size()
            )));
        }
        values.as_strided(&self.shape, &strides, offset as isize)
    }

    /// The record of an array that is packed in `order`, with the flag of its type.
    pub fn numbers(shape: &[usize], order: Order, flag: i64) -> Result<Vec<i64>> {
        let layout = Layout::contiguous(shape, order)?;
        let mut numbers = vec![shape.len() as i64];
        numbers.extend(shape.iter().map(|&len| len as i64));
        numbers.extend(layout.strides().iter().map(|&stride| stride as i64));
        let flags = if layout.size() == 0 { flag | EMPTY } else { flag };
        numbers.extend([flags, 1, if order == Order::F { b'f' } else { b'c' }.into()]);
        Ok(numbers)
    }
}
