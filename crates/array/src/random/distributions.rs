//! Draws from the named distributions.

use polyad_core::{DType, Result, bail};
use polyad_random::{Error as Refusal, Generator as Stream};

use super::draw::Draw;
use super::{Draws, Generator};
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
    /// Exponential draws of mean 1, each from one uniform draw: NumPy's `method="inv"`.
    exponential_by_inversion exponential_by_inversion_f32;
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

        impl Draws<'_> {$(
            #[doc = concat!("[`Generator::", stringify!($name), "`], converted.")]
            pub fn $name<'a>(
                &mut self,
                $($parameter: impl Into<Operand<'a>>,)+
                shape: &[usize],
            ) -> Result<Array> {
                self.convert(stringify!($name), |rng| rng.$name($($parameter,)+ shape))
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
    /// Chi-square draws with `df` degrees of freedom.
    chisquare(df) -> F64;
    /// Chi-square draws with `df` degrees of freedom and the noncentrality `nonc`.
    noncentral_chisquare(df, nonc) -> F64;
    /// Draws of Fisher's F, with these degrees of freedom in the numerator and the denominator.
    f(dfnum, dfden) -> F64;
    /// F draws whose numerator has the noncentrality `nonc`.
    noncentral_f(dfnum, dfden, nonc) -> F64;
    /// Draws of Student's t with `df` degrees of freedom.
    standard_t(df) -> F64;
    /// Angles from -π to π about `mu`, of concentration `kappa`.
    vonmises(mu, kappa) -> F64;
    /// Pareto draws of the second kind (Lomax), which start at 0.
    pareto(a) -> F64;
    /// Weibull draws of shape parameter `a` and scale 1.
    weibull(a) -> F64;
    /// Draws from 0 to 1 whose distribution function is `x` to the power `a`.
    power(a) -> F64;
    /// Laplace draws, which decay exponentially on each side of `loc`.
    laplace(loc, scale) -> F64;
    /// Gumbel draws of mode `loc`.
    gumbel(loc, scale) -> F64;
    /// Logistic draws of mean `loc`.
    logistic(loc, scale) -> F64;
    /// Rayleigh draws of mode `scale`.
    rayleigh(scale) -> F64;
    /// Wald draws, which are also called inverse Gaussian.
    wald(mean, scale) -> F64;
    /// Draws whose density rises from `left` to `mode`, and falls to `right`.
    triangular(left, mode, right) -> F64;
    /// The failures before `n` successes of probability `p`, as `I64`.
    negative_binomial(n, p) -> I64;
    /// The trials up to and including the first success of probability `p`, as `I64`.
    geometric(p) -> I64;
    /// Counts `k` from 1 up, with probabilities in proportion to `k` to the power `-a`, as `I64`.
    zipf(a) -> I64;
    /// Counts `k` from 1 up, with probabilities in proportion to `pᵏ / k`, as `I64`.
    logseries(p) -> I64;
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
        single: impl FnOnce(&mut Stream, &mut [f32]) -> Result<(), Refusal>,
        double: impl FnOnce(&mut Stream, &mut [f64]) -> Result<(), Refusal>,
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

    /// Gamma draws of shape parameter `k` and scale 1. The dtype is `F64` or `F32`.
    pub fn standard_gamma<'a>(
        &mut self,
        k: impl Into<Operand<'a>>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let draw = Draw { operation: "standard_gamma", shape };
        let k = draw.parameter("shape", &k.into(), DType::F64)?;
        self.standard(
            draw,
            dtype,
            |stream, out| stream.standard_gamma_f32(k.values(), out),
            |stream, out| stream.standard_gamma(k.values(), out),
        )
    }

    /// Cauchy draws of mode 0 and scale 1, as `F64`.
    pub fn standard_cauchy(&mut self, shape: &[usize]) -> Result<Array> {
        Draw { operation: "standard_cauchy", shape }
            .fill(DType::F64, |out| self.stream.standard_cauchy(out))
    }

    /// The good items in a sample of `nsample`, as `I64`. It is taken without replacement from
    /// `ngood` good items and `nbad` bad ones.
    ///
    /// # Errors
    /// If a count is negative or an array of floats, or the sample is larger than the population.
    /// Unless the generator is a legacy one, `ngood` and `nbad` must be below 10⁹.
    pub fn hypergeometric<'a>(
        &mut self,
        ngood: impl Into<Operand<'a>>,
        nbad: impl Into<Operand<'a>>,
        nsample: impl Into<Operand<'a>>,
        shape: &[usize],
    ) -> Result<Array> {
        let draw = Draw { operation: "hypergeometric", shape };
        let (good, bad) = (draw.count("ngood", &ngood.into())?, draw.count("nbad", &nbad.into())?);
        let sample = draw.count("nsample", &nsample.into())?;
        draw.fill(DType::I64, |out| {
            self.stream.hypergeometric(good.values(), bad.values(), sample.values(), out)
        })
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
        let draw = Draw { operation: "binomial", shape };
        let n = draw.count("n", &n.into())?;
        let p = draw.parameter("p", &p.into(), DType::F64)?;
        draw.fill(DType::I64, |out| self.stream.binomial(n.values(), p.values(), out))
    }
}
