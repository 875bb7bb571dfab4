//! Gamma draws, and the beta draws that are made of them.

use crate::Requirement::{NotNegative, Positive};
use crate::generator::Unit;
use crate::parameter::Parameter;
use crate::real::Real;
use crate::scaled::multiply;
use crate::schedule::{Distribution, Finish, fill_from};
use crate::ziggurat::{Layered, exponential, normal};
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with gamma draws of this `shape` and scale 1.
    ///
    /// # Errors
    /// If a shape is negative.
    pub fn standard_gamma(&mut self, shape: &[f64], out: &mut [f64]) -> Result<(), Error> {
        fill_gamma(self, shape, out, &|_, _| ())
    }

    /// As [`Self::standard_gamma`], in single precision throughout.
    ///
    /// # Errors
    /// If a shape is negative.
    pub fn standard_gamma_f32(&mut self, shape: &[f32], out: &mut [f32]) -> Result<(), Error> {
        fill_gamma(self, shape, out, &|_, _| ())
    }

    /// Fills `out` with gamma draws of this `shape` and `scale`.
    ///
    /// # Errors
    /// If a shape or a scale is negative.
    pub fn gamma(&mut self, shape: &[f64], scale: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let scale = Parameter::checked("scale", scale, out.len(), NotNegative)?;
        fill_gamma(self, shape, out, &|start, piece| multiply(piece, start, scale))
    }

    /// Fills `out` with beta draws of shapes `a` and `b`.
    ///
    /// # Errors
    /// If a shape is zero or negative.
    pub fn beta(&mut self, a: &[f64], b: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let a = Parameter::checked("a", a, out.len(), Positive)?;
        let b = Parameter::checked("b", b, out.len(), Positive)?;
        let at = |index| Beta::new(a.at(index), b.at(index));
        fill_from(self, (a.is_shared() && b.is_shared(), at), out, &|_, _| ())
    }
}

fn fill_gamma<T: Layered>(
    generator: &mut Generator,
    shape: &[T],
    out: &mut [T],
    finish: Finish<'_, T>,
) -> Result<(), Error> {
    let shape = Parameter::checked("shape", shape, out.len(), NotNegative)?;
    fill_from(generator, (shape.is_shared(), |index| Gamma::new(shape.at(index))), out, finish)
}

enum Gamma<T> {
    Zero,
    BelowOne { shape: T },
    One,
    AboveOne { centre: T, spread: T },
}

impl<T: Layered> Gamma<T> {
    #[inline(always)]
    fn new(shape: T) -> Self {
        if shape.is_zero() {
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
    const UNIT: Unit = T::UNIT;

    #[inline(always)]
    fn draw(&self, generator: &mut Generator) -> T {
        match *self {
            Self::Zero => T::zero(),
            Self::BelowOne { shape } => generator.on_copy(|copy| power_of_uniform(copy, shape)),
            Self::One => exponential(generator),
            Self::AboveOne { centre, spread } => cube_of_normal(generator, centre, spread),
        }
    }
}

/// Rejection from a power of a uniform draw, with an exponential tail (Devroye, 1986, IX.3).
fn power_of_uniform<T: Layered>(generator: &mut Generator, shape: T) -> T {
    let (one, power) = (T::one(), shape.recip());
    loop {
        let u = T::uniform(generator);
        let limit: T = exponential(generator);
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
fn cube_of_normal<T: Layered>(generator: &mut Generator, centre: T, spread: T) -> T {
    let one = T::one();
    loop {
        let x: T = normal(generator);
        let root = one + spread * x;
        if root <= T::zero() {
            continue;
        }
        let (cube, u) = (root * root * root, T::uniform(generator));
        if u < one - T::rounded(0.0331) * (x * x) * (x * x)
            || u.ln() < T::rounded(0.5) * x * x + centre * (one - cube + cube.ln())
        {
            return centre * cube;
        }
    }
}

enum Beta {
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
    fn new(a: f64, b: f64) -> Self {
        const TINY: f64 = 3e-103;
        if a < TINY && b < TINY {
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
    const UNIT: Unit = Unit::Word;

    #[inline(always)]
    fn draw(&self, generator: &mut Generator) -> f64 {
        match self {
            Self::Ends { a, b } => f64::from((a + b) * f64::uniform(generator) < *a),
            Self::UpToOne { a, b } => generator.on_copy(|copy| ratio_of_powers(copy, *a, *b)),
            Self::Ratio(first, second) => {
                let x = first.draw(generator);
                x / (x + second.draw(generator))
            }
        }
    }
}

/// Jöhnk's method (1964).
fn ratio_of_powers(generator: &mut Generator, a: f64, b: f64) -> f64 {
    loop {
        let (u, v) = (f64::uniform(generator), f64::uniform(generator));
        let (x, y) = (u.powf(a.recip()), v.powf(b.recip()));
        if x + y > 1.0 || u + v == 0.0 {
            continue;
        }
        if x > 0.0 && y > 0.0 {
            return x / (x + y);
        }
        // A power underflowed, but the logarithm of the odds has not.
        let log_odds = u.ln() / a - v.ln() / b;
        return (log_odds.min(0.0) - (-log_odds.abs()).exp().ln_1p()).exp();
    }
}
