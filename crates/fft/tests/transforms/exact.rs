//! The transform by its definition, in pairs of doubles (Dekker, 1971): about 100 bits.

use std::f64::consts::TAU;
use std::ops::{Add, Mul};

use num_complex::Complex64;

#[derive(Clone, Copy, Default)]
struct Wide(f64, f64);

impl Wide {
    const TAU: Self = Self(TAU, 2.4492935982947064e-16);

    fn sum_of(a: f64, b: f64) -> Self {
        let sum = a + b;
        let from_b = sum - a;
        Self(sum, (a - (sum - from_b)) + (b - from_b))
    }

    fn over(self, divisor: f64) -> Self {
        let quotient = self.0 / divisor;
        Self::sum_of(quotient, ((-quotient).mul_add(divisor, self.0) + self.1) / divisor)
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self(sum, error) = Self::sum_of(self.0, other.0);
        Self::sum_of(sum, error + self.1 + other.1)
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        let error = self.0.mul_add(other.0, -product);
        Self::sum_of(product, error + self.0 * other.1 + self.1 * other.0)
    }
}

type WideComplex = [Wide; 2];

fn add([a, b]: WideComplex, [c, d]: WideComplex) -> WideComplex {
    [a + c, b + d]
}

fn multiply([a, b]: WideComplex, [c, d]: WideComplex) -> WideComplex {
    [a * c + b * Wide(-d.0, -d.1), a * d + b * c]
}

fn widen(value: Complex64) -> WideComplex {
    [Wide(value.re, 0.0), Wide(value.im, 0.0)]
}

pub struct Definition {
    roots: Vec<WideComplex>,
}

impl Definition {
    /// With the exponent `sign · 2πi jk / len`.
    pub fn new(len: usize, sign: f64) -> Self {
        let (one, angle) = (widen(Complex64::ONE), Wide::TAU.over(sign * len as f64));
        let root = (1..70).rfold(one, |series, term| {
            add(one, multiply(series, [Wide::default(), angle.over(term.into())]))
        });
        let powers = std::iter::successors(Some(one), |&power| Some(multiply(power, root)));
        Self { roots: powers.take(len).collect() }
    }

    pub fn at(&self, frequency: usize, line: &[Complex64]) -> Complex64 {
        let terms = line.iter().enumerate().map(|(index, &point)| {
            multiply(widen(point), self.roots[index * frequency % line.len()])
        });
        let [re, im] = terms.fold(WideComplex::default(), add);
        Complex64::new(re.0, im.0)
    }
}
