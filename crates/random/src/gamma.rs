//! Gamma draws, and the beta draws that are made of them.

use crate::Requirement::{NotNegative, Positive};
use crate::parameter::Parameter;
use crate::scaled::multiply;
use crate::schedule::{Distribution, fill_from};
use crate::source::{Source, Unit};
use crate::ziggurat::{Layered, exponential, normal};
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with gamma draws of this `shape` and `scale`.
    ///
    /// # Errors
    /// If a shape or a scale is negative.
    pub fn gamma(&mut self, shape: &[f64], scale: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let scale = Parameter::checked("scale", scale, out.len(), NotNegative)?;
        let shape = Parameter::checked("shape", shape, out.len(), NotNegative)?;
        let at = |index| Gamma::new(shape.at(index));
        fill_from(self, (shape.is_shared(), at), out, &|start, piece| multiply(piece, start, scale))
    }

    /// As [`Self::gamma`] with a scale of 1.
    pub fn standard_gamma(&mut self, shape: &[f64], out: &mut [f64]) -> Result<(), Error> {
        self.gamma(shape, &[1.0], out)
    }

    /// As [`Self::standard_gamma`], from half as many bits.
    pub fn standard_gamma_f32(&mut self, shape: &[f64], out: &mut [f32]) -> Result<(), Error> {
        let shape = Parameter::checked("shape", shape, out.len(), NotNegative)?;
        let at = |index| Gamma::new(shape.at(index) as f32);
        fill_from(self, (shape.is_shared(), at), out, &|_, _| ())
    }

    /// Fills `out` with beta draws of shapes `a` and `b`.
    ///
    /// # Errors
    /// If a shape is zero or negative.
    pub fn beta(&mut self, a: &[f64], b: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let a = Parameter::checked("a", a, out.len(), Positive)?;
        let b = Parameter::checked("b", b, out.len(), Positive)?;
        let is_legacy = self.is_legacy;
        let at = |index| Beta::new(a.at(index), b.at(index), is_legacy);
        fill_from(self, (a.is_shared() && b.is_shared(), at), out, &|_, _| ())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Gamma<T> {
    Zero,
    BelowOne { shape: T },
    One,
    AboveOne { centre: T, spread: T },
}

impl<T: Layered> Gamma<T> {
    #[inline(always)]
    pub fn new(shape: T) -> Self {
        if shape == T::zero() {
            Self::Zero
        } else if shape < T::one() {
            Self::BelowOne { shape }
        } else if shape == T::one() {
            Self::One
        } else {
            let centre = shape - T::rounded(1.0 / 3.0);
            Self::AboveOne { centre, spread: (T::rounded(9.0) * centre).sqrt().recip() }
        }
    }
}

impl<T: Layered> Distribution for Gamma<T> {
    type Value = T;

    fn unit(&self) -> Unit {
        T::UNIT
    }

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> T {
        match *self {
            Self::Zero => T::zero(),
            Self::BelowOne { shape } => source.on_copy(|copy| power_of_uniform(copy, shape)),
            Self::One => exponential(source),
            Self::AboveOne { centre, spread } => cube_of_normal(source, centre, spread),
        }
    }
}

/// Rejection from a power of a uniform draw, with an exponential tail (Devroye, 1986, IX.3).
fn power_of_uniform<T: Layered>(source: &mut impl Source, shape: T) -> T {
    let (one, power) = (T::one(), shape.recip());
    loop {
        let u = T::uniform(source);
        let limit: T = exponential(source);
        let (base, limit) = if u <= one - shape {
            (u, limit)
        } else {
            let tail = -((one - u) / shape).ln();
            (one - shape + shape * tail, limit + tail)
        };
        let x = base.powf(power);
        if x <= limit {
            return x;
        }
    }
}

/// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
#[inline(always)]
fn cube_of_normal<T: Layered>(source: &mut impl Source, centre: T, spread: T) -> T {
    let one = T::one();
    loop {
        let x: T = normal(source);
        let root = one + spread * x;
        if root <= T::zero() {
            continue;
        }
        let (cube, u) = (root * root * root, T::uniform(source));
        if u < one - T::rounded(0.0331) * (x * x) * (x * x)
            || u.ln() < T::rounded(0.5) * x * x + centre * (one - cube + cube.ln())
        {
            return centre * cube;
        }
    }
}

pub(crate) enum Beta {
    /// Shapes so small that every draw rounds to 0 or 1.
    Ends {
        a: f64,
        b: f64,
    },
    UpToOne {
        a: f64,
        b: f64,
    },
    Ratio(Gamma<f64>, Gamma<f64>),
}

impl Beta {
    #[inline(always)]
    pub fn new(a: f64, b: f64, is_legacy: bool) -> Self {
        const TINY: f64 = 3e-103;
        if a < TINY && b < TINY && !is_legacy {
            Self::Ends { a, b }
        } else if a <= 1.0 && b <= 1.0 {
            Self::UpToOne { a, b }
        } else {
            Self::Ratio(Gamma::new(a), Gamma::new(b))
        }
    }
}

impl Distribution for Beta {
    type Value = f64;

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> f64 {
        match self {
            Self::Ends { a, b } => f64::from((a + b) * source.fraction() < *a),
            Self::UpToOne { a, b } => source.on_copy(|copy| ratio_of_powers(copy, *a, *b)),
            Self::Ratio(first, second) => {
                let x = first.draw(source);
                x / (x + second.draw(source))
            }
        }
    }
}

/// Jöhnk's method (1964).
fn ratio_of_powers(source: &mut impl Source, a: f64, b: f64) -> f64 {
    loop {
        let (u, v) = (source.fraction(), source.fraction());
        let (x, y) = (u.powf(a.recip()), v.powf(b.recip()));
        if x + y > 1.0 || u + v == 0.0 {
            continue;
        }
        if (x > 0.0 && y > 0.0) || (source.is_legacy() && x + y > 0.0) {
            return x / (x + y);
        }
        // A power underflowed, but the logarithm of the odds has not.
        let log_odds = u.ln() / a - v.ln() / b;
        let lesser = (-log_odds.abs()).exp();
        let ln_sum = if source.is_legacy() { (1.0 + lesser).ln() } else { lesser.ln_1p() };
        return (log_odds.min(0.0) - ln_sum).exp();
    }
}
