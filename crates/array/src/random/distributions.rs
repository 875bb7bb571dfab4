//! Draws from the named distributions.

use polyad_core::{DType, Result, bail};
use polyad_random::{Error as Refusal, Generator as Stream};

use super::Generator;
use super::draw::Draw;
use crate::{Array, Operand};

macro_rules! standard_distributions {
    ($($(#[$doc:meta])* $name:ident $single:ident;)*) => {
        /// Distributions without parameters. The dtype is `F64` or `F32`, which give different
        /// numbers; any other is an error.
        impl Generator {$(
            $(#[$doc])*
            pub fn $name(&mut self, shape: &[usize], dtype: DType) -> Result<Array> {
                let draw = Draw { operation: stringify!($name), shape };
                self.standard(draw, dtype, Stream::$single, Stream::$name)
            }
        )*}
    };
}

standard_distributions! {
    /// Uniform numbers from 0 up to but not including 1.
    random random_f32;
    /// Normal draws of mean 0 and standard deviation 1.
    standard_normal standard_normal_f32;
    /// Exponential draws of mean 1.
    standard_exponential standard_exponential_f32;
}

macro_rules! distributions {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident),+) -> $dtype:ident;)*) => {
        /// Distributions whose parameters are numbers, or arrays that broadcast to `shape`. They
        /// fail if a parameter does not broadcast, or is outside its range.
        impl Generator {$(
            $(#[$doc])*
            pub fn $name<'a>(
                &mut self,
                $($parameter: impl Into<Operand<'a>>,)+
                shape: &[usize],
            ) -> Result<Array> {
                let draw = Draw { operation: stringify!($name), shape };
                $(let $parameter =
                    draw.parameter(stringify!($parameter), &$parameter.into(), DType::F64)?;)+
                draw.fill(DType::$dtype, |out| self.stream.$name($($parameter.values(),)+ out))
            }
        )*}
    };
}

distributions! {
    /// Uniform numbers from `low` up to `high`. Rounding may give `high` itself.
    uniform(low, high) -> F64;
    /// Normal draws of mean `loc` and standard deviation `scale`.
    normal(loc, scale) -> F64;
    /// Normal draws of mean `loc` and standard deviation `scale`, given that they are from `low` to
    /// `high`. The bounds may be infinite. Unlike SciPy's, they are not in units of `scale`.
    #[doc(alias = "truncnorm")]
    truncated_normal(loc, scale, low, high) -> F64;
    /// Draws whose logarithms are normal, with this `mean` and the standard deviation `sigma`.
    lognormal(mean, sigma) -> F64;
    /// Exponential draws of mean `scale`. ND4J takes the rate, which is `1 / scale`.
    #[doc(alias = "randomExponential")]
    exponential(scale) -> F64;
    /// Gamma draws of shape parameter `k` and mean `k * scale`.
    gamma(k, scale) -> F64;
    /// Beta draws of mean `a / (a + b)`.
    beta(a, b) -> F64;
    /// Poisson counts of mean `lam`, as `I64`.
    poisson(lam) -> I64;
    /// Booleans that are true with probability `p`.
    #[doc(alias = "randomBernoulli")]
    bernoulli(p) -> Bool;
}

impl Generator {
    fn standard(
        &mut self,
        draw: Draw,
        dtype: DType,
        single: fn(&mut Stream, &mut [f32]) -> Result<(), Refusal>,
        double: fn(&mut Stream, &mut [f64]) -> Result<(), Refusal>,
    ) -> Result<Array> {
        match dtype {
            DType::F32 => draw.fill(dtype, |out| single(&mut self.stream, out)),
            DType::F64 => draw.fill(dtype, |out| double(&mut self.stream, out)),
            _ => bail!(
                DType, draw.operation, "cannot draw {dtype}";
                "draw float32 or float64, and convert with `astype`"
            ),
        }
    }

    /// The successes in `n` trials that each succeed with probability `p`, as `I64`.
    ///
    /// # Errors
    /// If `n` is negative or an array of floats, or `p` is not from 0 to 1.
    #[doc(alias = "randomBinomial")]
    pub fn binomial<'a>(
        &mut self,
        n: impl Into<Operand<'a>>,
        p: impl Into<Operand<'a>>,
        shape: &[usize],
    ) -> Result<Array> {
        let (draw, n) = (Draw { operation: "binomial", shape }, n.into());
        draw.check_whole("n", &n)?;
        let n = draw.parameter("n", &n, DType::I64)?;
        let p = draw.parameter("p", &p.into(), DType::F64)?;
        draw.fill(DType::I64, |out| self.stream.binomial(n.values(), p.values(), out))
    }
}
