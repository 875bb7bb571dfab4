//! Continuous distributions that are made of normal and gamma draws.

use crate::gamma::Gamma;
use crate::poisson::Poisson;
use crate::schedule::Distribution;
use crate::source::Source;
use crate::table::{distribution, methods};
use crate::ziggurat::normal;

methods! { is_legacy;
    /// Fills `out` with chi-square draws.
    chisquare(df: Positive) -> f64 = ChiSquare::new(df);
    /// Fills `out` with noncentral chi-square draws.
    noncentral_chisquare(df: Positive, nonc: NotNegative) -> f64 = Noncentral::new(df, nonc);
    /// Fills `out` with draws of Fisher's F.
    f(dfnum: Positive, dfden: Positive) -> f64 = Ratio::new(dfnum, dfden, 0.0);
    /// Fills `out` with noncentral F draws.
    noncentral_f(dfnum: Positive, dfden: Positive, nonc: NotNegative) -> f64
        = Ratio::new(dfnum, dfden, nonc);
    /// Fills `out` with draws of Student's t.
    standard_t(df: Positive) -> f64
        = Student { gamma: Gamma::new(df / 2.0), scale: (df / 2.0).sqrt() };
    /// Fills `out` with Cauchy draws.
    standard_cauchy() -> f64 = Cauchy {};
    /// Fills `out` with Wald draws, which are also called inverse Gaussian.
    wald(mean: Positive, scale: Positive) -> f64 = Wald { mean, scale };
}

distribution!(ChiSquare { half: Gamma<f64> } -> f64, |source| 2.0 * half.draw(source));

impl ChiSquare {
    #[inline]
    fn new(df: f64) -> Self {
        Self { half: Gamma::new(df / 2.0) }
    }
}

distribution!(
    /// With more than one degree of freedom, a shifted normal draw stands for one and `central` for
    /// the others. Otherwise it is a Poisson mixture of chi-square distributions.
    Noncentral { df: f64, nonc: f64, central: ChiSquare } -> f64,
    |source| {
        if nonc == 0.0 {
            central.draw(source)
        } else if nonc.is_nan() && !source.is_legacy() {
            nonc
        } else if df > 1.0 {
            let (others, shifted) = (central.draw(source), normal::<f64>(source) + nonc.sqrt());
            others + shifted * shifted
        } else {
            source.on_copy(|copy| poisson_mixture(copy, df, nonc))
        }
    }
);

impl Noncentral {
    #[inline]
    fn new(df: f64, nonc: f64) -> Self {
        Self { df, nonc, central: ChiSquare::new(if nonc == 0.0 { df } else { df - 1.0 }) }
    }
}

fn poisson_mixture(source: &mut impl Source, df: f64, nonc: f64) -> f64 {
    let pairs = Poisson::new(nonc / 2.0).draw(source);
    let draw = ChiSquare::new(df + 2.0 * pairs as f64).draw(source);
    if nonc.is_nan() { nonc } else { draw }
}

distribution!(Ratio { above: Noncentral, below: ChiSquare, dfden: f64 } -> f64, |source| {
    above.draw(source) * dfden / (below.draw(source) * above.df)
});

impl Ratio {
    #[inline]
    fn new(dfnum: f64, dfden: f64, nonc: f64) -> Self {
        Self { above: Noncentral::new(dfnum, nonc), below: ChiSquare::new(dfden), dfden }
    }
}

distribution!(Student { gamma: Gamma<f64>, scale: f64 } -> f64, |source| {
    scale * normal::<f64>(source) / gamma.draw(source).sqrt()
});

distribution!(Cauchy {} -> f64, |source| normal::<f64>(source) / normal::<f64>(source));

distribution!(
    /// By Michael, Schucany and Haas (1976): one of the two roots of a quadratic.
    Wald { mean: f64, scale: f64 } -> f64,
    |source| {
        let z: f64 = normal(source);
        let y = mean * z * z;
        let root = match source.is_legacy() {
            true => mean + mean / (2.0 * scale) * (y - (4.0 * scale * y + y * y).sqrt()),
            false => mean * (1.0 - 2.0 / (1.0 + (1.0 + 4.0 * scale / y).sqrt())),
        };
        [mean * mean / root, root][usize::from(source.fraction() <= mean / (mean + root))]
    }
);
