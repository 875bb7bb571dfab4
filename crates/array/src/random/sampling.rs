//! Samples and shuffles.

use std::borrow::BorrowMut;

use polyad_core::{DType, Integer, Kind, Order, Result, Tuple, bail};
use polyad_random::Probabilities;

use super::Generator;
use super::draw::{Draw, Parameter};
use crate::Array;
use crate::apply::check_cast;

/// How a sample is taken: by default with replacement, with equal probabilities, along the first
/// axis.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sampling {
    replace: bool,
    probabilities: Option<Array>,
    axis: isize,
    shuffle: bool,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { replace: true, probabilities: None, axis: 0, shuffle: true }
    }
}

impl Sampling {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether an item can be taken more than once.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// A vector with each item's probability, which adds up to 1.
    #[doc(alias = "p", alias = "weights")]
    pub fn probabilities(self, probabilities: &Array) -> Self {
        Self { probabilities: Some(probabilities.clone()), ..self }
    }

    /// The axis along which the items lie.
    pub fn axis(self, axis: impl Integer) -> Self {
        Self { axis: axis.to_isize(), ..self }
    }

    /// Whether a sample without replacement or probabilities must also be in random order, which
    /// takes longer. A legacy generator's always is.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }
}

impl Generator {
    /// A sample of the sub-arrays along an axis of `items`. In the result, `shape` replaces that
    /// axis.
    ///
    /// # Errors
    /// If there are too few items, or the probabilities do not fit them or add up to 1.
    ///
    /// ```
    /// # use polyad::{prelude::*, random::{Sampling, default_rng}};
    /// let how = Sampling::new().replace(false).probabilities(&array![0.5, 0.0, 0.5]);
    /// let pair = default_rng(0).choice(&array![10, 20, 30], &[2], how)?;
    /// assert_eq!(pair.sort(0)?, array![10, 30]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn choice(&mut self, items: &Array, shape: &[usize], how: Sampling) -> Result<Array> {
        let axis = items.resolve_axis("choice", how.axis)?;
        let indices = self.choice_indices(items.shape()[axis], shape, how)?;
        items.take(&indices, axis as isize).map_err(|error| error.during("choice"))
    }

    /// As [`choice`](Self::choice), from the integers below `count`. They are not all stored,
    /// unless the sample is a large part of them.
    pub fn choice_indices(
        &mut self,
        count: usize,
        shape: &[usize],
        how: Sampling,
    ) -> Result<Array> {
        let probabilities = how.probabilities.map(|p| checked(&p, count)).transpose()?;
        let (stream, count) = (&mut self.stream, count as u64);
        Draw { operation: "choice", shape }.fill(DType::I64, |out| {
            let probabilities =
                probabilities.map(|(p, epsilon)| Probabilities::new(p.values(), epsilon));
            match (probabilities.transpose()?, how.replace) {
                (None, true) => stream.choice(count, out)?,
                (None, false) => stream.choice_distinct(count, how.shuffle, out)?,
                (Some(p), true) => stream.choice_weighted(p, out)?,
                (Some(p), false) => stream.choice_weighted_distinct(p, out)?,
            }
            Ok(())
        })
    }

    /// The integers below `len` in random order, as `I64`.
    #[doc(alias = "randperm")]
    pub fn permutation(&mut self, len: usize) -> Result<Array> {
        Draw { operation: "permutation", shape: &[len] }
            .fill(DType::I64, |out| self.stream.permutation(out))
    }

    /// A copy of `x` with the sub-arrays along `axis` in random order: NumPy's `permutation(x)`.
    pub fn shuffled(&mut self, x: &Array, axis: impl Integer) -> Result<Array> {
        let axis = axis.to_isize();
        let len = x.shape()[x.resolve_axis("permutation", axis)?];
        x.take(&self.permutation(len)?, axis).map_err(|error| error.during("permutation"))
    }

    /// A copy of `x` in which each vector along `axis` is shuffled on its own.
    ///
    /// ```
    /// # use polyad::{prelude::*, random::default_rng};
    /// let x = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(default_rng(0).permuted(&x, 1)?.sort(1)?, x);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn permuted(&mut self, x: &Array, axis: impl Integer) -> Result<Array> {
        let axis = x.resolve_axis("permuted", axis.to_isize())?;
        let mut permute = || {
            let rows = x.moveaxis(axis as isize, -1)?;
            let orders =
                Draw { operation: "permuted", shape: rows.shape() }.fill(DType::I64, |out| {
                    let mut orders = out.chunks_exact_mut(x.shape()[axis].max(1));
                    orders.try_for_each(|order| self.stream.permutation(order))
                })?;
            x.take_along_axis(&orders.moveaxis(-1, axis as isize)?, axis as isize)
        };
        permute().map_err(|error| error.during("permuted"))
    }

    /// A copy of `x` with all its elements in random order: NumPy's `permuted(x, axis=None)`. As
    /// there, the elements are counted in F order if `x` is contiguous in that order.
    pub fn permuted_flat(&mut self, x: &Array) -> Result<Array> {
        let order = if x.is_contiguous(Order::F) { Order::F } else { Order::C };
        let mut permute = || self.shuffled(&x.ravel(order)?, 0)?.reshape_in(x.shape(), order);
        permute().map_err(|error| error.during("permuted"))
    }

    /// Puts the sub-arrays along `axis` in random order.
    pub fn shuffle(&mut self, x: &mut Array, axis: impl Integer) -> Result<()> {
        self.shuffle_together(&mut [x], axis).map_err(|error| error.during("shuffle"))
    }

    /// Shuffles each array along `axis`, all in the same way, so that rows stay with their labels.
    ///
    /// # Errors
    /// If their lengths on that axis differ. Then none is changed.
    ///
    /// ```
    /// # use polyad::{prelude::*, random::default_rng};
    /// let (mut rows, mut labels) = (array![[0, 0], [1, 1], [2, 2]], array![0, 1, 2]);
    /// default_rng(0).shuffle_together(&mut [&mut rows, &mut labels], 0)?;
    /// assert_eq!(labels, array![2, 0, 1]);
    /// assert_eq!(rows.slice(s![.., 1])?, labels);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn shuffle_together(
        &mut self,
        arrays: &mut [impl BorrowMut<Array>],
        axis: impl Integer,
    ) -> Result<()> {
        let shuffled =
            self.all_shuffled(&Vec::from_iter(arrays.iter().map(|x| x.borrow())), axis.to_isize());
        let shuffled = shuffled.map_err(|error| error.during("shuffle_together"))?;
        arrays.iter_mut().zip(shuffled).for_each(|(x, shuffled)| *x.borrow_mut() = shuffled);
        Ok(())
    }

    fn all_shuffled(&mut self, arrays: &[&Array], axis: isize) -> Result<Vec<Array>> {
        let len = |x: &&Array| Ok(x.shape()[x.resolve_axis("shuffle", axis)?]);
        let lengths = arrays.iter().map(len).collect::<Result<Vec<_>>>()?;
        if lengths.iter().any(|&len| len != lengths[0]) {
            bail!(
                Shape, "shuffle", "the arrays have lengths {} on axis {axis}", Tuple(&lengths);
                "give them one length there"
            );
        }
        // As in NumPy, where there is nothing to move, nothing is drawn.
        if arrays.iter().all(|x| x.size() == 0) {
            return Ok(Vec::new());
        }
        let order = self.permutation(lengths[0])?;
        arrays.iter().map(|x| x.take(&order, axis)).collect()
    }
}

/// The probabilities, and the precision that they were given in.
fn checked(p: &Array, count: usize) -> Result<(Parameter, f64)> {
    check_cast("choice", p.dtype(), DType::F64)?;
    if p.shape() != [count] {
        bail!(
            Shape, "choice", "the probabilities have shape {}, for {count} items", Tuple(p.shape());
            "give a vector with one for each item"
        );
    }
    let precision = if p.dtype().kind() == Kind::Float { p.dtype() } else { DType::F64 };
    let epsilon = precision.float_info().expect("it is a floating-point dtype").eps;
    Ok((Parameter::new(p, DType::F64)?, epsilon))
}
