//! Keeping what a loop's iterations leave for its backward pass in one growing vector for each dtype.
//!
//! Those are ordinary arrays. So a loop that fills them is one kernel, an outer loop keeps them as it
//! keeps any array, and they have derivatives.

use std::iter::zip;

use polyad_array::{Array, Size, Span, s};
use polyad_core::primitive::{ArrayType, UNKNOWN};
use polyad_core::{DType, Result};

use crate::ir::{Type, Value};

/// The arrangement of some arrays on stacks. An iteration's part of a stack has first the arrays whose
/// shapes are unknown, then the others, and on the stack of `I64` then the unknown lengths.
pub(super) struct Stacks {
    items: Vec<ArrayType>,
    dtypes: Vec<DType>,
}

impl Stacks {
    pub(super) fn new(items: &[Type]) -> Self {
        let (items, mut dtypes) =
            (Vec::from_iter(items.iter().map(|ty| ty.array().clone())), Vec::new());
        // The lengths are taken off first.
        let of_lengths = items.iter().any(ArrayType::is_dynamic).then_some(DType::I64);
        for dtype in of_lengths.into_iter().chain(items.iter().map(|ty| ty.dtype)) {
            dtypes.extend((!dtypes.contains(&dtype)).then_some(dtype));
        }
        Self { items, dtypes }
    }

    pub(super) fn types(&self) -> Vec<Type> {
        self.dtypes.iter().map(|&dtype| Type::Array(ArrayType::new(dtype, &[UNKNOWN]))).collect()
    }

    pub(super) fn empty(&self) -> Result<Vec<Value>> {
        self.types().iter().map(Type::zero).collect()
    }

    pub(super) fn heights(stacks: &[Value]) -> Result<Vec<Value>> {
        stacks.iter().map(|stack| stack.array().sizes()?[0].to_array().map(Value::Array)).collect()
    }

    /// The numbers of the items of a `dtype` whose shapes are unknown, or else known.
    fn of(&self, dtype: DType, is_dynamic: bool) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.items.len()).filter(move |&at| {
            (self.items[at].dtype, self.items[at].is_dynamic()) == (dtype, is_dynamic)
        })
    }

    /// The `stacks` with an iteration's `items` on top.
    pub(super) fn push(&self, stacks: Vec<Value>, items: &[Value]) -> Result<Vec<Value>> {
        let mut lengths = Vec::new();
        for (ty, item) in zip(&self.items, items).filter(|(ty, _)| ty.is_dynamic()) {
            let unknown = zip(&ty.shape, item.array().sizes()?).filter(|(len, _)| **len == UNKNOWN);
            lengths.extend(unknown.map(|(_, size)| size.to_array()).collect::<Result<Vec<_>>>()?);
        }
        let pushed = |(stack, &dtype): (Value, &DType)| {
            let own = self.of(dtype, true).chain(self.of(dtype, false)).map(|at| items[at].array());
            let own = own.chain(lengths.iter().filter(|_| dtype == DType::I64)).map(Array::flatten);
            let all: Vec<_> =
                [Ok(stack.into_array())].into_iter().chain(own).collect::<Result<_>>()?;
            Array::concat(&all, 0).map(Value::Array)
        };
        zip(stacks, &self.dtypes).map(pushed).collect()
    }

    /// The items that are on top when the `stacks` have these `heights`, and the heights without them.
    pub(super) fn pop(
        &self,
        stacks: &[Value],
        heights: Vec<Value>,
    ) -> Result<(Vec<Value>, Vec<Value>)> {
        let (mut items, mut lower) = (vec![None; self.items.len()], Vec::new());
        let unknown = |ty: &ArrayType| ty.shape.iter().filter(|&&len| len == UNKNOWN).count();
        let mut lengths = Vec::new();
        for ((stack, height), &dtype) in zip(zip(stacks, heights), &self.dtypes) {
            let mut height = height.into_array();
            let mut take = |sizes: &[Size]| {
                let end = height.clone();
                height = end.subtract(Size::product(sizes)?.to_array()?)?;
                let part = stack.array().index(s![Span::new(&height, end)])?;
                if sizes.len() == 1 && sizes[0].known().is_none() {
                    Ok(part)
                } else {
                    part.reshape_to_sizes(sizes)
                }
            };
            let count: usize = self.items.iter().map(unknown).filter(|_| dtype == DType::I64).sum();
            let known: usize = self.of(dtype, false).map(|at| self.items[at].size()).sum();
            let (top, mut start) = (take(&[(known + count).into()])?, 0);
            for at in self.of(dtype, false) {
                let ty = &self.items[at];
                items[at] =
                    Some(top.slice(s![start..start + ty.size()])?.reshape(&ty.shape)?.into());
                start += ty.size();
            }
            lengths.extend(
                (known..known + count).map(|at| top.slice(s![at])).collect::<Result<Vec<_>>>()?,
            );
            for at in self.of(dtype, true).rev() {
                let mut own =
                    lengths.iter().skip(self.items[..at].iter().map(unknown).sum()).map(Size::from);
                let sizes = self.items[at]
                    .shape
                    .iter()
                    .filter_map(|&len| if len == UNKNOWN { own.next() } else { Some(len.into()) });
                items[at] = Some(take(&Vec::from_iter(sizes))?.into());
            }
            lower.push(height.into());
        }
        Ok((items.into_iter().flatten().collect(), lower))
    }
}
