//! Gamma draws, and the beta draws that are made of them.

use crate::Requirement::{NotNegative, Positive};
use crate::generator::Unit;
use crate::parameter::Parameter;
use crate::real::Real;
use crate::scaled::multiply;
use crate::schedule::{Distribution, fill_from};
use crate::ziggurat::{exponential, normal};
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

enum Gamma {
    Zero,
    BelowOne { shape: f64 },
    One,
    AboveOne { centre: f64, spread: f64 },
}

impl Gamma {
    #[inline(always)]
    fn new(shape: f64) -> Self {
        if shape == 0.0 {
            Self::Zero
        } else if shape < 1.0 {
            Self::BelowOne { shape }
        } else if shape == 1.0 {
            Self::One
        } else {
            let centre = shape - 1.0 / 3.0;
            Self::AboveOne { centre, spread: (9.0 * centre).sqrt().recip() }
        }
    }
}

impl Distribution for Gamma {
    type Value = f64;
    const UNIT: Unit = Unit::Word;

    #[inline(always)]
    fn draw(&self, generator: &mut Generator) -> f64 {
        match *self {
            Self::Zero => 0.0,
            Self::BelowOne { shape } => generator.on_copy(|copy| power_of_uniform(copy, shape)),
            Self::One => exponential(generator),
            Self::AboveOne { centre, spread } => cube_of_normal(generator, centre, spread),
        }
    }
}

/// Rejection from a power of a uniform draw, with an exponential tail (Devroye, 1986, IX.3).
fn power_of_uniform(generator: &mut Generator, shape: f64) -> f64 {
    let power = shape.recip();
    loop {
        let u = f64::uniform(generator);
        let limit: f64 = exponential(generator);
        let (base, limit) = if u <= 1.0 - shape {
            (u, limit)
        } else {
            let tail = -((1.0 - u) / shape).ln();
            (1.0 - shape + shape * tail, limit + tail)
        };
        let x = base.powf(power);
        if x <= limit {
            return x;
        }
    }
}

/// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
#[inline(always)]
fn cube_of_normal(generator: &mut Generator, centre: f64, spread: f64) -> f64 {
    loop {
        let x: f64 = normal(generator);
        let root = 1.0 + spread * x;
        if root <= 0.0 {
            continue;
        }
        let (cube, u) = (root * root * root, f64::uniform(generator));
        if u < 1.0 - 0.0331 * (x * x) * (x * x)
            || u.ln() < 0.5 * x * x + centre * (1.0 - cube + cube.ln())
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
    Ratio(Gamma, Gamma),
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
