//! Arrays whose axes have labels.

use std::cmp::Reverse;

use polyad_core::{DType, PerAxis, Result, per_axis};

use super::labels::{Label, Labels};
use crate::contraction::{Contracted, contract, dots};
use crate::{Array, over};

/// An array whose axes have distinct labels. No axis has length one, so nothing is left to
/// broadcast.
pub(super) struct Term {
    array: Array,
    labels: PerAxis<Label>,
}

impl Term {
    /// A view of `x` without its unit axes, along the diagonal of any repeated label.
    pub(super) fn new(x: &Array, labels: &[Label]) -> Result<Self> {
        let labels: PerAxis<_> = x.layout().non_unit_axes().map(|axis| labels[axis]).collect();
        let array = if labels.len() == x.ndim() { x.clone() } else { x.squeeze(..)? };
        let mut term = Self { array, labels };
        while let Some([first, second]) = term.repeated() {
            term.array = term.array.moveaxis([first, second], [-2, -1])?.diagonal(0)?;
            term.labels.remove(second);
            term.labels[first..].rotate_left(1);
        }
        Ok(term)
    }

    fn repeated(&self) -> Option<[usize; 2]> {
        let twin = |(axis, &label)| Some([self.axis(label).filter(|&first| first < axis)?, axis]);
        self.labels.iter().enumerate().find_map(twin)
    }

    pub(super) fn converted(self, dtype: DType) -> Result<Self> {
        if self.array.dtype() == dtype {
            return Ok(self);
        }
        Ok(Self { array: self.array.converted_once(dtype)?, ..self })
    }

    pub(super) fn set(&self) -> Labels {
        self.labels.iter().copied().collect()
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn axes(&self, labels: &[Label]) -> PerAxis<usize> {
        labels.iter().filter_map(|&label| self.axis(label)).collect()
    }

    /// Its labels that are `chosen`, from the longest stride to the shortest.
    fn in_memory_order(&self, chosen: impl Fn(Label) -> bool) -> PerAxis<Label> {
        let mut axes: PerAxis<_> =
            (0..self.labels.len()).filter(|&axis| chosen(self.labels[axis])).collect();
        axes.sort_by_key(|&axis| Reverse(self.array.strides()[axis].unsigned_abs()));
        per_axis(axes.len(), |at| self.labels[axes[at]])
    }

    /// A view with an axis for each of `labels`, which include all its own.
    pub(super) fn aligned(&self, labels: &[Label]) -> Result<Array> {
        if self.labels.iter().eq(labels) {
            return Ok(self.array.clone());
        }
        let missing = (0..labels.len()).filter(|&axis| self.axis(labels[axis]).is_none());
        self.array.permute_dims(&self.axes(labels))?.expand_dims(Vec::from_iter(missing))
    }

    /// The sum over each axis that is not `wanted`.
    pub(super) fn summed_to(mut self, wanted: Labels) -> Result<Self> {
        let summed = self.axes(&self.in_memory_order(|label| !wanted.contains(label)));
        if !summed.is_empty() {
            self.array = match self.array.dtype() {
                DType::Bool => self.array.any(&summed[..])?,
                dtype => self.array.sum(over(&summed[..]).dtype(dtype))?,
            };
            self.labels.retain(|label| wanted.contains(*label));
        }
        Ok(self)
    }

    /// The product, summed over each shared axis that is not `wanted`.
    pub(super) fn times(&self, other: &Self, wanted: Labels) -> Result<Self> {
        let shared = self.set() & other.set();
        let stack = self.in_memory_order(|label| (shared & wanted).contains(label));
        let summed =
            self.in_memory_order(|label| shared.contains(label) && !wanted.contains(label));
        let [rows, columns] =
            [self, other].map(|term| term.in_memory_order(|label| !shared.contains(label)));
        let are_dots = rows.is_empty() && columns.is_empty();
        let labels = stack.iter().chain(&rows).chain(&columns).copied();
        if summed.is_empty() || (are_dots && !self.runs_along(&summed)) {
            let labels: PerAxis<_> = labels.chain(summed).collect();
            let array = self.aligned(&labels)?.multiply(other.aligned(&labels)?)?;
            return Self { array, labels }.summed_to(wanted);
        }
        if are_dots && summed.len() == 1 {
            let order: PerAxis<_> = labels.clone().chain(summed).collect();
            let array = dots(&self.aligned(&order)?, &other.aligned(&order)?)?;
            return Ok(Self { array, labels: labels.collect() });
        }
        let (left, right) =
            (self.side(&stack, &rows, &summed), other.side(&stack, &columns, &summed));
        Ok(Self { array: contract("einsum", left, right)?, labels: labels.collect() })
    }

    /// Whether dot products over the `summed` labels would read neighbouring elements.
    fn runs_along(&self, summed: &[Label]) -> bool {
        self.in_memory_order(|_| true).last() == summed.last()
    }

    fn side(&self, stack: &[Label], free: &[Label], summed: &[Label]) -> Contracted<'_> {
        let [stack, free, summed] = [stack, free, summed].map(|labels| self.axes(labels));
        Contracted { array: &self.array, stack, free, summed }
    }
}
