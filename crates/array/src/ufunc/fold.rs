//! A function of two operands, applied along an axis: `reduce`, `accumulate` and `reduceat`.

use std::cmp::Reverse;
use std::ops::Range;

use polyad_core::memory::check_room;
use polyad_core::primitive::ReduceOp;
use polyad_core::{DType, Device, Integer, PerAxis, Result, bail, resolve_axis};

use super::Ufunc;
use crate::apply::apply_direct;
use crate::apply::check_cast;
use crate::reduce::accumulator_dtype;
use crate::{Accumulation, Array, Operand, Reduction, Slice, keep, over};

/// Every `step`th sub-array of `range`, along the first axis.
fn rows(x: &Array, range: Range<usize>, step: isize) -> Result<Array> {
    let (start, stop) = (Some(range.start as isize), Some(range.end as isize));
    x.slice(&[Slice { start, stop, step }.into()])
}

/// An index array on `device`.
pub(super) fn positions(values: impl Iterator<Item = usize>, device: Device) -> Result<Array> {
    Array::from_integers(values).to_device(device)
}

impl Ufunc {
    /// Combines the values along the axes of `over`. Only a function for which the order of the
    /// values does not matter takes more than one axis. One that has no identity needs an
    /// [initial value](Reduction::initial) with a [mask](Reduction::mask).
    ///
    /// # Errors
    /// If the function does not make one value of two, or if there are no values and it has no
    /// [`identity`](Self::identity).
    pub fn reduce(self, x: &Array, over: impl Into<Reduction>) -> Result<Array> {
        let (name, how) = (self.name(), over.into());
        let axes = how.resolve_uncorrected(name, x.ndim())?;
        let dtype = self.fold_dtype(x, how.dtype)?;
        if axes.iter().count() > 1 && !self.is_reorderable() {
            bail!(Value, name, "the result would depend on the order of the axes"; "reduce one at a time");
        }
        let extras = how.extras.clone().unwrap_or_default();
        extras.check_for(name, Some(ReduceOp::Sum))?;
        let (initial, mask) = (extras.initial(), extras.mask.as_ref());
        if let Some(kernel) = self.reduction_kernel().filter(|_| how.extras.is_none()) {
            return kernel(x, how.dtype(dtype));
        }
        let (reduced, kept): (Vec<_>, Vec<_>) =
            (0..x.ndim()).partition(|&axis| axes.contains(axis));
        let len = reduced.iter().map(|&axis| x.shape()[axis]).product();
        let rest = x.reduced_shape(axes, how.keep);
        let shape: PerAxis<_> = [len].into_iter().chain(rest.iter().copied()).collect();
        let order = [reduced, kept].concat();
        let listed = |y: &Array| y.broadcast_to(x.shape())?.permute_dims(&order)?.reshape(&shape);
        let values = listed(&x.astype(dtype)?)?;
        let start = match initial {
            Some(initial) => initial.to_array(name, dtype)?,
            // A lone value must still meet the identity: `hypot` of -3 is 3.
            None if len > usize::from(self.identity().is_some()) && mask.is_none() => {
                return self.fold(&values);
            }
            None => self.identity_as(dtype)?,
        };
        let start = start.to_device(x.device())?.broadcast_to(&rest)?;
        let mask = mask.map(listed).transpose().map_err(|error| error.during(name))?;
        if self.is_reorderable() && len > 0 {
            let values = match (mask, self.identity()) {
                (None, _) => values,
                (Some(mask), Some(_)) => mask.select(values, self.identity_as(dtype)?)?,
                // These functions pick one of their operands, so a repeat changes nothing.
                (Some(mask), None) => mask.select(values, &start)?,
            };
            return self.combine(&start, &self.fold(&values)?);
        }
        (0..len as isize).try_fold(start.copy()?, |total, at| {
            let next = self.combine(&total, &values.slice(&[at.into()])?)?;
            match &mask {
                Some(mask) => mask.slice(&[at.into()])?.select(next, total),
                None => Ok(next),
            }
        })
    }

    /// The result of [`reduce`](Self::reduce) for each leading part of `axis`, computed in `dtype`.
    pub fn accumulate(self, x: &Array, axis: impl Integer, dtype: Option<DType>) -> Result<Array> {
        let axis = resolve_axis(self.name(), axis.to_isize(), x.ndim())?;
        let dtype = self.fold_dtype(x, dtype)?;
        let along = Accumulation::along(axis).dtype(dtype);
        match self {
            Self::Add => x.cumulative_sum(along),
            Self::Multiply => x.cumulative_prod(along),
            _ => self.running(&x.astype(dtype)?, axis),
        }
    }

    fn running(self, x: &Array, axis: usize) -> Result<Array> {
        let is_direct = matches!(self, Self::Maximum | Self::Minimum)
            && !matches!(
                x.dtype(),
                DType::F16 | DType::BF16 | DType::Complex64 | DType::Complex128
            );
        let extremes = || {
            apply_direct(self.name(), &[x.into()], |[x]| {
                polyad_cpu::direct::running_extreme(x, axis, self == Self::Maximum)
            })
        };
        is_direct
            .then(extremes)
            .flatten()
            .unwrap_or_else(|| self.scan(&x.swapaxes(0, axis)?)?.swapaxes(0, axis))
    }

    /// The result of [`reduce`](Self::reduce) from each of `starts` up to the next, or to the end of
    /// `axis`. Where the next is not greater, the result is the value at the start.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let totals = polyad::Ufunc::Add.reduceat(&array![1.0, 2.0, 3.0], &array![0, 2], 0, None)?;
    /// assert_eq!(totals, array![3.0, 3.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn reduceat(
        self,
        x: &Array,
        starts: &Array,
        axis: impl Integer,
        dtype: Option<DType>,
    ) -> Result<Array> {
        let name = self.name();
        let axis = resolve_axis(name, axis.to_isize(), x.ndim())?;
        let len = x.shape()[axis];
        if starts.ndim() != 1 {
            bail!(Value, name, "the starts have {} axes", starts.ndim(); "give a vector");
        }
        check_room(name, starts.size(), size_of::<[usize; 6]>())?;
        let starts =
            starts.to_indices(name)?.to_vec::<i64>().map_err(|error| error.during(name))?;
        if let Some(odd) = starts.iter().find(|&&start| start as u64 >= len as u64) {
            bail!(Index, name, "the start {odd} is outside 0..{len}");
        }
        let starts = starts.iter().map(|&start| start as usize);
        let ends = starts.clone().skip(1).chain([len]);
        let segments: Vec<_> =
            starts.zip(ends).map(|(start, end)| start..end.max(start + 1)).collect();
        let dtype = self.fold_dtype(x, dtype)?;
        self.fold_segments(&x.astype(dtype)?.swapaxes(0, axis)?, &segments)?.swapaxes(0, axis)
    }

    /// Whether any order and any grouping of the values give the same result, up to rounding.
    pub(super) fn is_reorderable(self) -> bool {
        self.identity().is_some()
            || matches!(self, Self::Maximum | Self::Minimum | Self::Fmax | Self::Fmin)
    }

    fn reduction_kernel(self) -> Option<fn(&Array, Reduction) -> Result<Array>> {
        Some(match self {
            Self::Add => Array::sum,
            Self::Multiply => Array::prod,
            Self::Maximum => Array::max,
            Self::Minimum => Array::min,
            Self::Fmax => Array::nanmax,
            Self::Fmin => Array::nanmin,
            Self::LogicalAnd => Array::all,
            Self::LogicalOr => Array::any,
            _ => return None,
        })
    }

    /// The dtype of both operands and of the result of each step.
    fn fold_dtype(self, x: &Array, asked: Option<DType>) -> Result<DType> {
        let name = self.name();
        if (self.operand_count(), self.result_count()) != (2, 1) {
            bail!(Value, name, "it does not make one value of two, so it cannot run along an axis");
        }
        let widens = matches!(self, Self::Add | Self::Multiply);
        let own = if widens { accumulator_dtype(x.dtype()) } else { x.dtype() };
        let dtype = self.compute_dtype(asked.unwrap_or(own))?;
        if self.result_dtype(dtype) != dtype {
            bail!(
                DType, name, "it makes {} of {dtype}, so it cannot take its own results",
                self.result_dtype(dtype); "convert the array with `astype`"
            );
        }
        check_cast(name, x.dtype(), dtype).map(|()| dtype)
    }

    fn identity_as(self, dtype: DType) -> Result<Array> {
        match self.identity() {
            // All bits are set, whatever the dtype.
            Some(_) if self == Self::BitwiseAnd => Array::scalar(-1_i64).astype(dtype),
            Some(identity) => Operand::from(identity).to_array(self.name(), dtype),
            None => bail!(Value, self.name(), "there may be no values to reduce"; "give `initial`"),
        }
    }

    /// Reduces the first axis, which is not empty.
    fn fold(self, x: &Array) -> Result<Array> {
        let (len, row) = (x.shape()[0], |at: usize| x.slice(&[(at as isize).into()]));
        if let Some(kernel) = self.reduction_kernel() {
            return kernel(x, over(0).dtype(x.dtype()));
        }
        if self == Self::Subtract {
            return self.scan(x)?.slice(&[(-1).into()])?.copy();
        }
        if len == 1 || !self.is_reorderable() {
            return (1..len).try_fold(row(0)?, |total, at| self.combine(&total, &row(at)?));
        }
        let half = len / 2;
        let total =
            self.fold(&self.combine(&rows(x, 0..half, 1)?, &rows(x, half..2 * half, 1)?)?)?;
        if len % 2 == 1 { self.combine(&total, &row(len - 1)?) } else { Ok(total) }
    }

    /// Accumulates along the first axis.
    fn scan(self, x: &Array) -> Result<Array> {
        let len = x.shape()[0];
        if len <= 1 || x.size() == 0 {
            return Ok(x.clone());
        }
        if self == Self::Subtract {
            let terms = Array::concat(&[rows(x, 0..1, 1)?, rows(x, 1..len, 1)?.negative()?], 0)?;
            return terms.cumulative_sum(Accumulation::along(0).dtype(x.dtype()));
        }
        let mut totals = x.clone();
        let mut store = |start: usize, stop: usize, step, values: &Array| {
            let (start, stop) = (Some(start as isize), Some(stop as isize));
            totals.slice_mut(&[Slice { start, stop, step }.into()])?.assign(values)
        };
        if self.is_reorderable() {
            // The totals at odd positions are those of the pairs, and each gives the one after it.
            let odd = self.scan(&self.combine(&rows(x, 0..len - 1, 2)?, &rows(x, 1..len, 2)?)?)?;
            store(1, len, 2, &odd)?;
            store(
                2,
                len,
                2,
                &self.combine(&rows(&odd, 0..(len - 1) / 2, 1)?, &rows(x, 2..len, 2)?)?,
            )?;
        } else {
            let mut total = rows(x, 0..1, 1)?;
            for at in 1..len {
                total = self.combine(&total, &rows(x, at..at + 1, 1)?)?;
                store(at, at + 1, 1, &total)?;
            }
        }
        Ok(totals)
    }

    /// Reduces each of the `segments` of the first axis, none of which is empty.
    ///
    /// The long ones are reduced one by one, and the short ones all together, a position at a time.
    /// With the border at the square root of the total length, both need few operations.
    pub(super) fn fold_segments(self, x: &Array, segments: &[Range<usize>]) -> Result<Array> {
        let mut order: Vec<_> = (0..segments.len()).collect();
        order.sort_by_key(|&segment| Reverse(segments[segment].len()));
        let longer_than =
            |list: &[usize], len| list.partition_point(|&segment| segments[segment].len() > len);
        let total = segments.iter().map(Range::len).fold(0, usize::saturating_add);
        let (long, mut active) = order.split_at(longer_than(&order, total.isqrt()));

        let values_at = |list: &[usize], offset: usize| {
            let at = list.iter().map(|&segment| segments[segment].start + offset);
            x.take(&positions(at, x.device())?, 0)
        };
        let (mut totals, mut parts) = (values_at(active, 0)?, Vec::new());
        for offset in 1.. {
            let count = longer_than(active, offset);
            parts.push(rows(&totals, count..active.len(), 1)?.copy()?);
            active = &active[..count];
            if active.is_empty() {
                break;
            }
            totals = self.combine(&rows(&totals, 0..count, 1)?, &values_at(active, offset)?)?;
        }
        for &segment in long.iter().rev() {
            let values = rows(x, segments[segment].clone(), 1)?;
            parts.push(self.reduce(&values, keep(0).dtype(x.dtype()))?);
        }
        parts.reverse();
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &segment)| ranks[segment] = rank);
        Array::concat(&parts, 0)?.take(&positions(ranks.into_iter(), x.device())?, 0)
    }
}
