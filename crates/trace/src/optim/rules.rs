//! What each optimiser does to the gradients.

use std::iter::zip;

use polyad_array::Array;
use polyad_core::{DType, Result, bail};

use super::{Optimizer, Schedule, widened};

#[derive(Clone, Debug)]
pub(super) enum Rule {
    Clip(f64),
    Sgd(Sgd),
    Adam(Adam),
}

/// The settings of gradient descent. It converts into an [`Optimizer`].
///
/// ```
/// # use polyad::optim::{Optimizer, Sgd};
/// let optimizer = Optimizer::from(Sgd::new(0.1).momentum(0.9));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sgd {
    rate: Schedule,
    momentum: Option<f64>,
    nesterov: bool,
}

impl Sgd {
    /// Plain descent at this rate.
    pub fn new(rate: impl Into<Schedule>) -> Self {
        Self { rate: rate.into(), momentum: None, nesterov: false }
    }

    /// The share of the last velocity that is added to each gradient.
    pub fn momentum(self, momentum: impl Into<Option<f64>>) -> Self {
        Self { momentum: momentum.into(), ..self }
    }

    /// Whether a step with momentum looks one step ahead.
    pub fn nesterov(self, nesterov: bool) -> Self {
        Self { nesterov, ..self }
    }

    fn apply(
        &self,
        updates: &mut [Array],
        moments: &mut [Vec<Array>],
        count: &Array,
    ) -> Result<()> {
        let descent = self.rate.at(count)?.negative()?;
        for (item, update) in updates.iter_mut().enumerate() {
            if let (Some(momentum), [velocities]) = (self.momentum, &mut *moments) {
                let velocity = velocities[item].multiply(momentum)?.add(&*update)?;
                *update = match self.nesterov {
                    true => velocity.multiply(momentum)?.add(&*update)?,
                    false => velocity.clone(),
                };
                velocities[item] = velocity;
            }
            *update = scaled(update, &descent)?;
        }
        Ok(())
    }
}

/// The settings of Adam and AdamW. It converts into an [`Optimizer`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Adam {
    rate: Schedule,
    betas: [f64; 2],
    epsilon: f64,
    weight_decay: f64,
    mask: Option<Vec<bool>>,
}

impl Adam {
    /// Adam at this rate, with betas of 0.9 and 0.999, an epsilon of 1e-8 and no weight decay.
    pub fn new(rate: impl Into<Schedule>) -> Self {
        Self {
            rate: rate.into(),
            betas: [0.9, 0.999],
            epsilon: 1e-8,
            weight_decay: 0.0,
            mask: None,
        }
    }

    /// How much of the running mean, and of the running mean square, each step keeps.
    pub fn betas(self, first: f64, second: f64) -> Self {
        Self { betas: [first, second], ..self }
    }

    /// What is added to the root of the mean square.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// Each step also shrinks the parameters, by this share times the rate.
    pub fn weight_decay(self, weight_decay: f64) -> Self {
        Self { weight_decay, ..self }
    }

    /// Whether each parameter decays, in the order of `tree::leaves`. By default all do.
    pub fn mask(self, decays: impl IntoIterator<Item = bool>) -> Self {
        Self { mask: Some(decays.into_iter().collect()), ..self }
    }

    fn apply(
        &self,
        updates: &mut [Array],
        moments: &mut [Vec<Array>],
        parameters: &[Array],
        count: &Array,
    ) -> Result<()> {
        let [means, squares] = moments else { unreachable!("the moments were counted") };
        let ([first, second], descent) = (self.betas, self.rate.at(count)?.negative()?);
        // The averages start from zero, and these factors undo that bias.
        let unbiased =
            |beta: f64| Array::scalar(beta).pow(count.add(1)?)?.negative()?.add(1)?.reciprocal();
        let (stride, spread) = (descent.multiply(unbiased(first)?)?, unbiased(second)?);
        let shrinkage = descent.multiply(self.weight_decay)?;
        for (item, (update, (mean, square))) in zip(updates, zip(means, squares)).enumerate() {
            *mean = mean.multiply(first)?.add(update.multiply(1.0 - first)?)?;
            *square = square.multiply(second)?.add(squared(update)?.multiply(1.0 - second)?)?;
            let size = scaled(square, &spread)?.sqrt()?.add(self.epsilon)?;
            *update = scaled(mean, &stride)?.divide(size)?;
            if self.weight_decay != 0.0 && self.mask.as_ref().is_none_or(|mask| mask[item]) {
                *update = update.add(scaled(&widened(&parameters[item])?, &shrinkage)?)?;
            }
        }
        Ok(())
    }
}

impl From<Sgd> for Optimizer {
    fn from(settings: Sgd) -> Self {
        Self(vec![Rule::Sgd(settings)])
    }
}

impl From<Adam> for Optimizer {
    fn from(settings: Adam) -> Self {
        Self(vec![Rule::Adam(settings)])
    }
}

impl Rule {
    pub(super) fn moment_count(&self) -> usize {
        match self {
            Self::Clip(_) => 0,
            Self::Sgd(settings) => settings.momentum.iter().len(),
            Self::Adam(_) => 2,
        }
    }

    /// Refuses settings that are out of range, or do not fit so many `parameters`.
    pub(super) fn check(&self, parameters: usize) -> Result<()> {
        match *self {
            Self::Clip(limit) if limit.is_nan() || limit <= 0.0 => {
                bail!(Value, "clip_by_global_norm", "the limit is {limit}"; "use a positive number")
            }
            Self::Sgd(Sgd { momentum: Some(momentum), .. }) if !(0.0..=1.0).contains(&momentum) => {
                bail!(Value, "sgd", "the momentum is {momentum}"; "use a number from 0 to 1")
            }
            Self::Adam(Adam { betas, .. })
                if !betas.iter().all(|beta| (0.0..1.0).contains(beta)) =>
            {
                bail!(Value, "adam", "the betas are {betas:?}"; "use numbers from 0 up to but not including 1")
            }
            Self::Adam(Adam { epsilon, weight_decay, .. })
                if !(epsilon >= 0.0 && weight_decay >= 0.0) =>
            {
                bail!(Value, "adam", "epsilon is {epsilon} and the weight decay {weight_decay}"; "use 0 or more")
            }
            Self::Adam(Adam { mask: Some(ref mask), .. }) if mask.len() != parameters => {
                bail!(Value, "adam", "the mask has {} entries for {parameters} arrays", mask.len(); "give one for each")
            }
            _ => Ok(()),
        }
    }

    /// Changes the `updates` and its own `moments`, in the step that follows `count` others.
    pub(super) fn apply(
        &self,
        updates: &mut [Array],
        moments: &mut [Vec<Array>],
        parameters: &[Array],
        count: &Array,
    ) -> Result<()> {
        match self {
            Self::Clip(limit) => {
                // The root comes last, since it has no derivative at zero.
                let factor =
                    squares(updates)?.divide(limit * limit)?.maximum(1)?.sqrt()?.reciprocal()?;
                updates.iter_mut().try_for_each(|x| scaled(x, &factor).map(|clipped| *x = clipped))
            }
            Self::Sgd(settings) => settings.apply(updates, moments, count),
            Self::Adam(settings) => settings.apply(updates, moments, parameters, count),
        }
    }
}

pub(super) fn norm(arrays: &[Array]) -> Result<Array> {
    let dtype = arrays
        .iter()
        .try_fold(DType::F32, |dtype, x| widened(x).map(|x| dtype.promote(x.dtype().to_real())))?;
    squares(arrays)?.sqrt()?.astype(dtype)
}

/// Their total in double precision, where gradients that have exploded do not overflow.
fn squares(arrays: &[Array]) -> Result<Array> {
    let add = |total: Array, x: &Array| {
        total.add(squared(&x.astype(x.dtype().promote(DType::F64))?)?.sum(..)?)
    };
    arrays.iter().try_fold(Array::scalar(0.0), add)
}

fn squared(x: &Array) -> Result<Array> {
    if x.dtype().is_complex() { x.abs()?.square() } else { x.square() }
}

/// `x` times a 0-d `factor`, in the precision of `x`.
fn scaled(x: &Array, factor: &Array) -> Result<Array> {
    x.multiply(factor.astype(x.dtype().to_real())?)
}
