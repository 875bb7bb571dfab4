//! Reductions and sorts that need each entry's place in its *line*: the elements that are reduced together.

use polyad_array::raw::{self, beside};
use polyad_array::{Array, Reduction, Side, Ufunc, keep, over, s};
use polyad_core::layout::checked_size;
use polyad_core::{AxisSet, DType, Integer, Result, Tuple, bail, resolve_axis};

use crate::entries::{Entries, iota_on, keys};
use crate::{SparseArray, during};

/// The elements that are not zero, line by line.
struct Lines {
    /// Their axes are the kept ones, and then the reduced ones.
    entries: Entries,
    kept: usize,
    /// For each, a key of its line, which is the position of the line's result if the results fit in memory.
    lines: Array,
}

impl Lines {
    fn of(x: &SparseArray, axes: AxisSet) -> Result<Self> {
        let order = Vec::from_iter(axes.complement(x.ndim()).iter().chain(axes.iter()));
        let (entries, kept) =
            (x.permute_dims(&order)?.without_zeros()?.elements()?, x.ndim() - axes.iter().count());
        let lines = keys(&entries.coords[..kept], &entries.shape[..kept], entries.len())?;
        Ok(Self { lines: lines.astype(DType::I64)?.to_device(x.device())?, entries, kept })
    }

    /// The elements in a line.
    fn len(&self) -> f64 {
        self.entries.shape[self.kept..].iter().map(|&len| len as f64).product()
    }

    /// How many entries come before each in its line.
    fn ranks(&self) -> Result<Array> {
        iota_on(self.lines.device(), self.lines.size())?
            .subtract(self.lines.searchsorted(&self.lines, Side::Left)?)
    }

    /// For each line, `start` combined with the `values` of its entries.
    fn fold(&self, function: Ufunc, start: i64, values: &Array) -> Result<Array> {
        let count = checked_size("reduce", &self.entries.shape[..self.kept])?;
        let mut results = Array::full(&[count], start, beside(values, values.dtype()))?;
        match function {
            Ufunc::Add => results.add_at(&self.lines, values, 0)?,
            _ => function.at(&mut results.as_mut()?, s![&self.lines], Some(values.into()))?,
        }
        Ok(results)
    }

    /// The zeros in each line, as `F64`.
    fn zeros(&self) -> Result<Array> {
        self.fold(Ufunc::Add, 0, &self.lines.ones_like()?)?.negative()?.add(self.len())
    }
}

/// More reductions, which also give what those of [`Array`] give for the dense form.
impl SparseArray {
    /// Whether any element is not zero.
    pub fn any(&self, over: impl Into<Reduction>) -> Result<Array> {
        during("any", || self.count_nonzero(over)?.greater(0))
    }

    /// Whether no element is zero.
    pub fn all(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.by_lines("all", &over.into(), |lines, _| lines.zeros()?.equal(0))
    }

    /// The product.
    pub fn prod(&self, how: impl Into<Reduction>) -> Result<Array> {
        let how = how.into();
        let (.., asked) = raw::reduction_parts("prod", &how, self.ndim())?;
        let dtype = self.zero()?.prod(over(0).dtype(asked))?.dtype();
        self.astype(dtype)?.by_lines("prod", &how, |lines, _| {
            // A zero makes zero of any product but that with an infinity or NaN.
            let (has_zero, data) = (lines.zeros()?.greater(0)?, &lines.entries.data);
            let factors =
                has_zero.take(&lines.lines, 0)?.select(data.multiply(0)?, data)?.astype(dtype)?;
            lines.fold(Ufunc::Multiply, 1, &factors)?.multiply(has_zero.logical_not()?)
        })
    }

    /// The greatest element minus the least.
    pub fn ptp(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = over.into();
        during("ptp", || self.max(how.clone())?.subtract(self.min(how)?))
    }

    /// The mean squared deviation from the mean. See [`Reduction::correction`].
    pub fn var(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.variance("var", over.into(), false)
    }

    /// The root of [`var`](Self::var).
    pub fn std(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.variance("std", over.into(), false)?.sqrt()
    }

    pub(crate) fn variance(
        &self,
        operation: &'static str,
        how: Reduction,
        skip_nan: bool,
    ) -> Result<Array> {
        let (how, correction) = raw::split_correction(how);
        let (.., asked) = raw::reduction_parts(operation, &how, self.ndim())?;
        let dtype = self.zero()?.var(over(0).dtype(asked))?.dtype();
        self.by_lines(operation, &how, |lines, _| {
            let values = lines.entries.data.astype(self.dtype().promote(DType::F64))?;
            let skipped = skip_nan.then(|| values.isnan()).transpose()?;
            let total = |values: Array| match &skipped {
                Some(skipped) => lines.fold(Ufunc::Add, 0, &skipped.select(0, values)?),
                None => lines.fold(Ufunc::Add, 0, &values),
            };
            let zeros = lines.zeros()?;
            let counts = total(lines.lines.ones_like()?)?.add(&zeros)?;
            let means = total(values.clone())?.divide(&counts)?;
            let squares = total(values.subtract(means.take(&lines.lines, 0)?)?.abs()?.square()?)?
                .add(means.abs()?.square()?.multiply(zeros)?)?;
            let freedom = counts.subtract(correction)?;
            squares.divide(freedom.greater(0)?.select(&freedom, f64::NAN)?)?.astype(dtype)
        })
    }

    /// The position of the first greatest element, stored or not, or of the first NaN.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[0, 7, 7], [-8, 0, 0]], Format::Csr)?;
    /// assert_eq!((a.argmax(1)?, a.argmin(1)?), (array![1_i64, 1], array![0_i64, 0]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn argmax(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.position_of("argmax", Self::max, &over.into())
    }

    /// As [`argmax`](Self::argmax), for the least.
    pub fn argmin(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.position_of("argmin", Self::min, &over.into())
    }

    /// The array with each vector along `axis` in rising order.
    pub fn sort(&self, axis: impl Integer) -> Result<Self> {
        let axis = resolve_axis("sort", axis.to_isize(), self.ndim())?;
        during("sort", || {
            let lines = Lines::of(self, [axis].into_iter().collect())?;
            let by_value = lines.entries.data.argsort(0)?;
            let order =
                by_value.take(&lines.lines.take(&by_value, 0)?.sort_with_indices(0)?.1, 0)?;
            // What is not below zero comes after the zeros.
            let (data, keys) = (lines.entries.data.take(&order, 0)?, &lines.lines);
            let stored = keys
                .searchsorted(keys, Side::Right)?
                .subtract(keys.searchsorted(keys, Side::Left)?)?;
            let places = data
                .less(0)?
                .select(0, stored.negative()?.add(self.shape[axis])?)?
                .add(lines.ranks()?)?;
            let mut coords = lines.entries.coords[..lines.kept].to_vec();
            coords.insert(axis, places);
            Entries { shape: self.shape.clone(), coords, data }.sort_into(self.format)
        })
    }

    fn position_of(
        &self,
        operation: &'static str,
        extreme: fn(&Self, Reduction) -> Result<Array>,
        how: &Reduction,
    ) -> Result<Array> {
        self.by_lines(operation, how, |lines, axes| {
            let (Entries { shape, coords, data }, kept) = (&lines.entries, lines.kept);
            if lines.len() >= i64::MAX as f64 {
                bail!(Overflow, operation, "a position in shape {} may not fit in 64 bits", Tuple(&self.shape); "give an axis");
            }
            let peaks = extreme(self, keep(Vec::from_iter(axes.iter())))?.reshape(&[-1])?;
            let places = keys(&coords[kept..], &shape[kept..], data.size())?.astype(DType::I64)?;
            let is_peak = data.equal(peaks.take(&lines.lines, 0)?)?.logical_or(data.isnan()?)?;
            let stored = lines.fold(Ufunc::Minimum, i64::MAX, &is_peak.select(&places, i64::MAX)?)?;
            // The first zero follows the entries that have no gap before them.
            let first_zeros = lines.fold(Ufunc::Add, 0, &places.equal(lines.ranks()?)?.astype(DType::I64)?)?;
            peaks.equal(0)?.select(first_zeros, stored)
        })
    }

    /// The results that `reduce` gives for the lines, in the shape of the reduction.
    fn by_lines(
        &self,
        operation: &'static str,
        how: &Reduction,
        reduce: impl FnOnce(&Lines, AxisSet) -> Result<Array>,
    ) -> Result<Array> {
        let (axes, keeps, _) = raw::reduction_parts(operation, how, self.ndim())?;
        during(operation, || {
            let lines = Lines::of(self, axes)?;
            let results = reduce(&lines, axes)?.reshape(&lines.entries.shape[..lines.kept])?;
            if keeps { results.expand_dims(Vec::from_iter(axes.iter())) } else { Ok(results) }
        })
    }
}
