//! Continuous distributions that are a function of one uniform or exponential draw.

use crate::Error;
use crate::real::Real;
use crate::schedule::Distribution;
use crate::source::{Source, Unit};
use crate::table::{distribution, methods};
use crate::ziggurat::{exponential, exponential_by_inversion};

methods! { is_legacy;
    /// Fills `out` with Laplace draws.
    laplace(loc: Any, scale: NotNegative) -> f64 = Laplace { loc, scale };
    /// Fills `out` with Gumbel draws.
    gumbel(loc: Any, scale: NotNegative) -> f64 = Gumbel { loc, scale };
    /// Fills `out` with logistic draws.
    logistic(loc: Any, scale: NotNegative) -> f64 = Logistic { loc, scale };
    /// Fills `out` with Rayleigh draws.
    rayleigh(scale: NotNegative) -> f64 = Rayleigh { scale };
    /// Fills `out` with Pareto draws of the second kind, which start at 0.
    pareto(a: Positive) -> f64 = Pareto { a };
    /// Fills `out` with Weibull draws.
    weibull(a: NotNegative) -> f64 = Weibull { power: a.recip(), is_zero: a == 0.0 };
    /// Fills `out` with draws from 0 to 1 whose distribution function is `x` to the power `a`.
    power(a: Positive) -> f64 = Power { power: a.recip() };
    /// Fills `out` with triangular draws.
    triangular(left: Any, mode: Any, right: Any) -> f64
        = Triangular::new(left, mode, right), where check_triangle(left, mode, right);
    /// Fills `out` with exponential draws of mean 1, each from one uniform draw.
    exponential_by_inversion() -> f64 = Exponential {};
    /// As [`Self::exponential_by_inversion`], from half as many bits.
    exponential_by_inversion_f32() -> f32 = SingleExponential;
}

/// A uniform draw in `(0, 1)`.
#[inline(always)]
fn positive_fraction(source: &mut impl Source) -> f64 {
    loop {
        let u = source.fraction();
        if u > 0.0 {
            return u;
        }
    }
}

distribution!(Laplace { loc: f64, scale: f64 } -> f64, |source| {
    let u = positive_fraction(source);
    // Written without a branch, which would be mispredicted half of the time.
    let distance = (u + u).min(2.0 - u - u).ln();
    loc + scale * distance.copysign(u - 0.5)
});

distribution!(Gumbel { loc: f64, scale: f64 } -> f64, |source| {
    loc - scale * (-(1.0 - positive_fraction(source)).ln()).ln()
});

distribution!(Logistic { loc: f64, scale: f64 } -> f64, |source| {
    let u = positive_fraction(source);
    loc + scale * (u / (1.0 - u)).ln()
});

distribution!(Rayleigh { scale: f64 } -> f64, |source| {
    let x: f64 = match source.is_legacy() {
        true => exponential_by_inversion(source),
        false => exponential(source),
    };
    scale * (2.0 * x).sqrt()
});

/// `exp(x) - 1`, with the digits that the legacy algorithms lose near 0.
#[inline(always)]
pub(crate) fn exp_minus_one(source: &impl Source, x: f64) -> f64 {
    if source.is_legacy() { x.exp() - 1.0 } else { x.exp_m1() }
}

distribution!(Pareto { a: f64 } -> f64, |source| {
    let x: f64 = exponential(source);
    exp_minus_one(source, x / a)
});

distribution!(Weibull { power: f64, is_zero: bool } -> f64, |source| {
    if is_zero { 0.0 } else { exponential::<f64>(source).powf(power) }
});

distribution!(Power { power: f64 } -> f64, |source| {
    let x: f64 = exponential(source);
    exp_minus_one(source, -x).abs().powf(power)
});

distribution!(
    /// `split` is the probability of a draw left of the mode.
    Triangular { left: f64, right: f64, split: f64, left_area: f64, right_area: f64 } -> f64,
    |source| {
        let u = source.fraction();
        let sides = [(right, -1.0, (1.0 - u) * right_area), (left, 1.0, u * left_area)];
        let (end, inwards, square) = sides[usize::from(u <= split)];
        end + inwards * square.sqrt()
    }
);

impl Triangular {
    fn new(left: f64, mode: f64, right: f64) -> Self {
        let (base, rise) = (right - left, mode - left);
        let (left_area, right_area) = (rise * base, (right - mode) * base);
        Self { left, right, split: rise / base, left_area, right_area }
    }
}

fn check_triangle(left: f64, mode: f64, right: f64) -> Result<(), Error> {
    match left > mode || mode > right || left == right {
        true => Err(Error::NoTriangle { left, mode, right }),
        false => Ok(()),
    }
}

distribution!(Exponential {} -> f64, |source| exponential_by_inversion(source));

struct SingleExponential;

impl Distribution for SingleExponential {
    type Value = f32;

    fn unit(&self) -> Unit {
        Unit::Half
    }

    #[inline]
    fn draw(&self, source: &mut impl Source) -> f32 {
        -(-f64::from(f32::uniform(source))).ln_1p() as f32
    }
}
