//! Special functions of real numbers, with SciPy's values at their poles.

use std::f64::consts::PI;

pub(crate) fn gammaln(x: f64) -> f64 {
    if x.is_finite() { libm::lgamma(x) } else { x }
}

/// `B(2k) / 2k` for the Bernoulli numbers, from k = 7 down to 1.
const BERNOULLI: [f64; 7] = [
    1.0 / 12.0,
    -691.0 / 32760.0,
    1.0 / 132.0,
    -1.0 / 240.0,
    1.0 / 252.0,
    -1.0 / 120.0,
    1.0 / 12.0,
];
/// From here on the asymptotic series of `digamma` has converged.
const FAR: u8 = 10;
/// The positive root of `digamma`, as the sum of two floats.
const ROOT: [f64; 2] = [1.4616321449683622, 9.549995429965697e-17];

pub(crate) fn digamma(x: f64) -> f64 {
    if x == 0.0 {
        return -1.0 / x;
    }
    if x < 0.0 {
        let fraction = x - x.round();
        let cotangent = if fraction.abs() == 0.5 { 0.0 } else { PI / (PI * fraction).tan() };
        return if fraction == 0.0 { f64::NAN } else { digamma(1.0 - x) - cotangent };
    }
    if x < f64::from(FAR) {
        return digamma_beside_root(x);
    }
    let u = (x * x).recip();
    x.ln() - 0.5 / x - u * horner(&BERNOULLI, u)
}

/// `digamma(x) - digamma(ROOT)`, with `x - ROOT` taken out of each term, so that nothing cancels.
fn digamma_beside_root(x: f64) -> f64 {
    // The recurrence up to the asymptotic range, summed as one fraction.
    let (mut top, mut bottom) = (0.0, 1.0);
    for step in (1..FAR).map(f64::from) {
        let product = (x + step) * (ROOT[0] + step);
        (top, bottom) = (top * product + bottom, bottom * product);
    }
    let (a, b) = (x + f64::from(FAR), ROOT[0] + f64::from(FAR));
    let (u, v) = ((a * a).recip(), (b * b).recip());
    // Horner's rule for the series at `v`, and for its divided difference between `u` and `v`.
    let (mut at_v, mut slope) = (0.0, 0.0);
    for coefficient in BERNOULLI {
        at_v = at_v * v + coefficient;
        slope = slope * u + at_v;
    }
    let gap = (x - ROOT[0]) - ROOT[1];
    let terms = top / bottom + 0.5 / (a * b) + (a + b) * u * v * slope;
    (gap / b).ln_1p() + gap * terms + gap / ROOT[0] / x
}

pub(crate) fn erfinv(y: f64) -> f64 {
    let ([centre, shoulder, tail], w) = (polyad_math::ERFINV, -((1.0 - y) * (1.0 + y)).ln());
    y * match w {
        ..6.25 => horner(centre, w - 3.125),
        6.25..16.0 => horner(shoulder, w.sqrt() - 3.25),
        f64::INFINITY => w,
        _ => horner(tail, w.sqrt() - 5.0),
    }
}

#[inline(always)]
fn horner(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().fold(0.0, |sum, coefficient| sum * x + coefficient)
}
