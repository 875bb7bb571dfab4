//! Rates that change with the number of steps taken.

use std::f64::consts::PI;
use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

type Function = dyn Fn(&Array) -> Result<Array> + Send + Sync;

/// A rate as a function of the number of steps taken. A number, or a 0-d array, converts into one that
/// never changes.
///
/// ```
/// # use polyad::{optim::Schedule, prelude::*};
/// let rate = Schedule::linear(0.0, 1.0, 4).then_at(4, Schedule::exponential_decay(1.0, 1, 0.5));
/// assert_eq!(rate.over(&array![0, 2, 4, 6])?, array![0.0, 0.5, 1.0, 0.25]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Schedule(Arc<Function>);

impl Schedule {
    /// The rate that `function` gives for an array of counts. It may be traced.
    pub fn new(function: impl Fn(&Array) -> Result<Array> + Send + Sync + 'static) -> Self {
        Self(Arc::new(function))
    }

    /// From `start` to `end` in a straight line over `steps`, and then `end`. As in optax, with no steps it
    /// stays at `start`.
    pub fn linear(start: f64, end: f64, steps: u64) -> Self {
        let end = if steps == 0 { start } else { end };
        Self::new(move |count| between(start, end, &progress(count, steps)?))
    }

    /// From `start` to `end` along half a cosine over `steps`, and then `end`.
    pub fn cosine_decay(start: f64, end: f64, steps: u64) -> Self {
        Self::new(move |count| {
            between(start, end, &progress(count, steps)?.multiply(0.5 * PI)?.sin()?.square()?)
        })
    }

    /// `start`, which shrinks smoothly by `factor` in every `steps`.
    pub fn exponential_decay(start: f64, steps: u64, factor: f64) -> Self {
        Self::new(move |count| {
            if steps == 0 {
                bail!(Value, "exponential_decay", "the number of steps is 0"; "use 1 or more");
            }
            Array::scalar(factor).pow(count.divide(steps as f64)?)?.multiply(start)
        })
    }

    /// A straight line from `start` to `peak` over `warmup` steps, and then a cosine that reaches `end`
    /// after `steps` in all.
    pub fn warmup_cosine_decay(start: f64, peak: f64, end: f64, warmup: u64, steps: u64) -> Self {
        let decay = Self::cosine_decay(peak, end, steps.saturating_sub(warmup));
        Self::linear(start, peak, warmup).then_at(warmup, decay)
    }

    /// This until `boundary` steps are taken, and from there `next`, whose count starts at zero.
    pub fn then_at(self, boundary: u64, next: impl Into<Self>) -> Self {
        let next = next.into();
        Self::new(move |count| {
            let since = count.astype(DType::I64)?.subtract(boundary)?;
            since.less(0)?.select(self.over(count)?, next.over(&since.maximum(0)?)?)
        })
    }

    /// The rates after each of `counts` steps, as `F64`.
    pub fn over(&self, counts: &Array) -> Result<Array> {
        self.0(counts)?.astype(DType::F64)
    }

    /// The one rate after `count` steps.
    pub(super) fn at(&self, count: &Array) -> Result<Array> {
        let rate = self.over(count)?;
        if rate.ndim() > 0 {
            bail!(Shape, "update", "the rate has shape {}", Tuple(rate.shape()); "give one number");
        }
        Ok(rate)
    }
}

/// The share of `steps` that is done, up to one.
fn progress(count: &Array, steps: u64) -> Result<Array> {
    let count = count.astype(DType::F64)?;
    if steps == 0 { count.ones_like() } else { count.divide(steps as f64)?.clip(0, 1) }
}

/// It is exact at both ends.
fn between(start: f64, end: f64, share: &Array) -> Result<Array> {
    share.negative()?.add(1)?.multiply(start)?.add(share.multiply(end)?)
}

impl From<f64> for Schedule {
    fn from(rate: f64) -> Self {
        Array::scalar(rate).into()
    }
}

impl From<Array> for Schedule {
    fn from(rate: Array) -> Self {
        Self::new(move |count| rate.add(count.zeros_like()?.astype(DType::F64)?))
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule")
    }
}
