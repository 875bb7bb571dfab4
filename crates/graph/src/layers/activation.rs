//! Activation functions. All except `thresholded` keep NaN, and each has a finite derivative
//! wherever its value is finite.

use polyad_array::{Array, keep};
use polyad_core::Result;

use super::numeric::precisely;

/// Its derivative at zero is zero, as in TensorFlow and PyTorch.
pub(crate) fn relu(x: &Array) -> Result<Array> {
    x.less_equal(0)?.select(0, x)
}

pub(crate) fn leaky_relu(x: &Array, slope: f64) -> Result<Array> {
    precisely(x, |x| x.greater(0)?.select(x, x.multiply(slope)?))
}

/// `alpha * (exp(x / width) - 1)` where `x` is negative.
pub(crate) fn elu(x: &Array, alpha: f64, width: f64) -> Result<Array> {
    precisely(x, |x| {
        let is_positive = x.greater(0)?;
        is_positive.select(x, is_positive.select(0, x)?.divide(width)?.expm1()?.multiply(alpha)?)
    })
}

/// The constants, `[alpha, gamma]`, that make [`selu`] normalise (Klambauer and others, 2017).
pub(crate) const SELU: [f64; 2] = [1.673_263_242_354_377_2, 1.050_700_987_355_480_5];

pub(crate) fn selu(x: &Array, [alpha, gamma]: [f64; 2]) -> Result<Array> {
    precisely(x, |x| elu(x, alpha, 1.0)?.multiply(gamma))
}

pub(crate) fn softplus(x: &Array) -> Result<Array> {
    x.logaddexp(0)
}

pub(crate) fn softsign(x: &Array) -> Result<Array> {
    precisely(x, |x| x.divide(x.abs()?.add(1)?))
}

pub(crate) fn hard_sigmoid(x: &Array, slope: f64, offset: f64) -> Result<Array> {
    precisely(x, |x| x.multiply(slope)?.add(offset)?.clip(0, 1))
}

pub(crate) fn thresholded(x: &Array, threshold: f64) -> Result<Array> {
    x.greater(threshold)?.select(x, 0)
}

pub(crate) fn swish(x: &Array, steepness: f64) -> Result<Array> {
    precisely(x, |x| x.multiply(x.multiply(steepness)?.sigmoid()?))
}

/// [`Array::log_softmax`], but accurate also for a probability that is nearly 1, as a loss needs.
pub(crate) fn log_softmax(x: &Array, axis: usize) -> Result<Array> {
    if x.size() == 0 {
        return x.log_softmax(axis);
    }
    precisely(x, |x| {
        let gaps = x.subtract(x.stop_gradient()?.max(keep(axis))?)?;
        let peaks = gaps.equal(0)?.astype(x.dtype())?;
        let others = gaps.exp()?.subtract(&peaks)?.sum(keep(axis))?;
        gaps.subtract(peaks.sum(keep(axis))?.subtract(1)?.add(others)?.log1p()?)
    })
}

/// The approximation of GELU by `tanh` (Hendrycks and Gimpel, 2016).
pub(crate) fn tanh_gelu(x: &Array) -> Result<Array> {
    precisely(x, |x| {
        let inner = x.square()?.multiply(0.044715)?.add(1)?.multiply(x)?;
        // `(1 + tanh(t)) / 2` is `sigmoid(2 t)`, which does not cancel.
        x.multiply(inner.multiply(2.0 * std::f64::consts::FRAC_2_PI.sqrt())?.sigmoid()?)
    })
}
