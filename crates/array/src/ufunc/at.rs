//! Updates in place, in which every repeat of an index counts.

use std::ops::Range;

use polyad_core::memory::check_room;
use polyad_core::{DType, PerAxis, Result, bail};

use super::Ufunc;
use super::fold::positions;
use crate::indexing::{AdvancedIndex, split_key};
use crate::{Array, ArrayMut, Operand, Selector};

impl Ufunc {
    /// Replaces each element that `key` picks by the function of it, and of its entry in `values` if
    /// the function takes two operands. An element that is picked twice is updated twice. Results
    /// are converted to the target's dtype as assignment converts.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut best = array![0, 0];
    /// let (players, scores) = (array![1, 0, 1], array![7, 3, 5]);
    /// polyad::Ufunc::Maximum.at(&mut best.as_mut()?, s![&players], Some(scores.into()))?;
    /// assert_eq!(best, array![3, 7]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn at(
        self,
        target: &mut ArrayMut,
        key: &[Selector],
        values: Option<Operand>,
    ) -> Result<()> {
        let (name, own) = (self.name(), target.dtype());
        if self.result_count() != 1 {
            bail!(Value, name, "it has two results, so it cannot update one array");
        }
        if values.is_some() != (self.operand_count() == 2) {
            let fix = if values.is_some() { "leave the values out" } else { "give the values too" };
            bail!(Value, name, "`at` has the wrong number of operands"; "{fix}");
        }
        let values = values.map(|values| values.beside(name, own)).transpose()?;
        let (basic, picks) = split_key(name, target.shape(), key)?;
        let mut view = target.reborrow().slice_mut(&basic)?;
        let Some(picks) = picks else {
            let updated = self.updated(view.to_array()?, values)?;
            return view.assign_as(name, &updated.into());
        };
        let keeps_dtype = match &values {
            Some(values) => self.compute_dtype(own.promote(values.dtype()))? == own,
            None => false,
        };
        match (self, values) {
            (Self::Add, Some(values)) if keeps_dtype => {
                picks.scatter(name, &mut view, &values.into(), true)
            }
            (Self::Subtract, Some(values)) if keeps_dtype => {
                picks.scatter(name, &mut view, &values.astype(own)?.negative()?.into(), true)
            }
            (_, values) => self.update_by_groups(view, &picks, values, keeps_dtype),
        }
    }

    fn updated(self, present: Array, values: Option<Array>) -> Result<Array> {
        let operands: Vec<_> = [present].into_iter().chain(values).map(Operand::from).collect();
        Ok(self.call(&operands)?.swap_remove(0))
    }

    /// Groups the picks by the element that they name, and writes each element once.
    fn update_by_groups(
        self,
        mut view: ArrayMut,
        picks: &AdvancedIndex,
        values: Option<Array>,
        keeps_dtype: bool,
    ) -> Result<()> {
        let (name, own, device) = (self.name(), view.dtype(), view.device());
        // This also checks the indices. From here on the list of picks is the first axis.
        let present = picks.gather_from_target(name, &view)?;
        let (list_axis, count) = (picks.how.list_axis, picks.shape.iter().product::<usize>());
        let picked = picks.picked_shape(view.layout(), &picks.shape);
        let listed = picks.picked_shape(view.layout(), &[count]);
        let as_list = |x: &Array| x.broadcast_to(&picked)?.reshape(&listed)?.moveaxis(list_axis, 0);
        let values =
            values.as_ref().map(as_list).transpose().map_err(|error| error.during(name))?;
        let present = present.reshape(&listed)?.moveaxis(list_axis, 0)?;

        let lens: PerAxis<_> = picks.how.axes.iter().map(|axis| view.shape()[axis]).collect();
        let flat = |index: &Array| index.broadcast_to(&picks.shape)?.reshape(&[count]);
        let indices = picks.indices.iter().map(flat).collect::<Result<Vec<_>>>()?;
        let (order, groups) = group_by_element(name, &indices, &lens)?;
        let nth = |groups: &[Range<usize>], n: usize| {
            positions(groups.iter().map(|group| order[group.start + n] as usize), device)
        };
        let firsts = nth(&groups, 0)?;
        let mut results = present.take(&firsts, 0)?;
        match values {
            Some(values) if keeps_dtype && self.is_reorderable() => {
                let sorted = positions(order.iter().map(|&pick| pick as usize), device)?;
                let totals = self.fold_segments(&values.astype(own)?.take(&sorted, 0)?, &groups)?;
                results = self.combine(&results, &totals)?;
            }
            // The longest groups come first, so those with an nth pick are a prefix.
            values => {
                for n in 0..groups.first().map_or(0, Range::len) {
                    let active = &groups[..groups.partition_point(|group| group.len() > n)];
                    let prefix = [(0..active.len() as isize).into()];
                    let values = values.as_ref().map(|values| values.take(&nth(active, n)?, 0));
                    let updated = self.updated(results.slice(&prefix)?, values.transpose()?)?;
                    let updated = updated.astype(own)?;
                    results.slice_mut(&prefix)?.assign(updated)?;
                }
            }
        }
        let indices = indices.iter().map(|index| index.to_device(device)?.take(&firsts, 0));
        let indices = indices.collect::<Result<_>>()?;
        let distinct = AdvancedIndex { how: picks.how, indices, shape: [groups.len()][..].into() };
        distinct.scatter(name, &mut view, &results.moveaxis(0, list_axis)?.into(), false)
    }
}

/// The picks in a stable order that puts those of one element together, and each element's range of
/// that order, the longest first. `indices` are in range for axes of `lens`.
fn group_by_element(
    operation: &'static str,
    indices: &[Array],
    lens: &[usize],
) -> Result<(Vec<i64>, Vec<Range<usize>>)> {
    let mut elements = Array::zeros(&[], DType::I64)?;
    for (index, &len) in indices.iter().zip(lens) {
        elements = elements.multiply(len)?.add(index.remainder(len)?)?;
    }
    check_room(operation, elements.size(), size_of::<[usize; 8]>())?;
    let (sorted, order) = elements.sort_with_indices(0)?;
    let sorted = sorted.to_vec::<i64>().map_err(|error| error.during(operation))?;
    let (mut groups, mut start) = (Vec::new(), 0);
    for run in sorted.chunk_by(|a, b| a == b) {
        groups.push(start..start + run.len());
        start += run.len();
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    Ok((order.to_vec()?, groups))
}
