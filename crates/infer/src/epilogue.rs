//! What is done to a layer's sums while they are still in the cache.

use std::iter::zip;
use std::ops::Range;

use polyad_math as math;
use polyad_runtime::{cost_of_cycles, for_each_chunk, grain};
use polyad_simd::vectorized;

/// A function of each element. All keep NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Activation {
    /// `x`.
    #[default]
    Identity,
    /// `x`, or the bound that it passes. ReLU is from zero to infinity.
    Clip(f32, f32),
    /// `x` above zero, and this multiple of it elsewhere.
    Leaky(f32),
    /// `x` times the chance that a normal draw is less.
    Gelu,
    /// The same where a model writes it with `1 + erf`, and so does not keep the lower tail's digits.
    GeluByErf,
    /// `x * clip(x / 6 + 1 / 2, 0, 1)`.
    HardSwish,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `x * sigmoid(x)`.
    Swish,
    /// The hyperbolic tangent.
    Tanh,
}

#[inline(always)]
fn clipped(x: f32, low: f32, high: f32) -> f32 {
    let x = if x < low { low } else { x };
    if x > high { high } else { x }
}

impl Activation {
    /// Sets `out` to the function of `x`, which is as long.
    pub fn map(self, x: &[f32], out: &mut [f32]) {
        const BLOCK: usize = 1024;
        for_each_chunk(out, grain(cost_of_cycles(1) / 2), &|start, out| {
            vectorized!(|| {
                for (out, x) in zip(out.chunks_mut(BLOCK), x[start..].chunks(BLOCK)) {
                    out.copy_from_slice(&x[..out.len()]);
                    self.apply(out);
                }
            })
        });
    }

    #[inline(always)]
    fn apply(self, values: &mut [f32]) {
        macro_rules! each {
            (|$x:ident| $body:expr) => {
                for value in values {
                    let $x = *value;
                    *value = $body;
                }
            };
        }
        match self {
            Self::Identity => {}
            Self::Clip(low, high) => each!(|x| clipped(x, low, high)),
            Self::Leaky(slope) => each!(|x| if x > 0.0 { x } else { x * slope }),
            Self::Gelu => each!(|x| math::gelu(x)),
            Self::GeluByErf => each!(|x| math::quick_gelu(x)),
            Self::HardSwish => each!(|x| x * clipped(x * (1.0 / 6.0) + 0.5, 0.0, 1.0)),
            Self::Sigmoid => each!(|x| math::sigmoid(x)),
            Self::Swish => each!(|x| x * math::sigmoid(x)),
            Self::Tanh => each!(|x| math::tanh(x)),
        }
    }
}

/// Turns sums into `activation(sums * scale + bias + residual)`.
#[derive(Clone, Copy)]
pub struct Epilogue<'a> {
    /// One for each filter.
    pub scale: &'a [f32],
    /// One for each filter.
    pub bias: &'a [f32],
    /// One for each result.
    pub residual: Option<&'a [f32]>,
    /// The last step.
    pub activation: Activation,
}

impl Epilogue<'_> {
    /// Finishes the `sums` of some `filters`. Their results start at `position` among all.
    #[inline(always)]
    pub(crate) fn finish(
        &self,
        sums: &[f32],
        filters: Range<usize>,
        position: usize,
        out: &mut [f32],
    ) {
        let terms = zip(sums, zip(&self.scale[filters.clone()], &self.bias[filters]));
        match self.residual {
            Some(residual) => {
                for ((out, residual), (sum, (scale, bias))) in
                    zip(zip(&mut *out, &residual[position..]), terms)
                {
                    *out = sum * scale + bias + residual;
                }
            }
            None => {
                for (out, (sum, (scale, bias))) in zip(&mut *out, terms) {
                    *out = sum * scale + bias;
                }
            }
        }
        self.activation.apply(out);
    }
}
