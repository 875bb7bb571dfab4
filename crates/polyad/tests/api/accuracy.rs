//! The vectorised maths is within 4 ULP over the whole range, at every vector level.
//!
//! The oracle is pxfm, whose double-precision functions are correctly rounded. It loses a few signs
//! of zero, which the tables restore. Its `pow` is wrong at the edges, so the system's is used
//! instead.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use polyad::{Array, DType, Result};

use crate::inputs::Random;
use crate::machine::at_every_level;

const MOST_ULPS: f64 = 4.0;
const SAMPLES: usize = 6000;

#[derive(Clone, Copy)]
struct Precision {
    dtype: DType,
    bits: i32,
    max_exponent: i32,
    round: fn(f64) -> f64,
    /// How far the oracle's own rounding may take it from the true value.
    oracle_ulps: f64,
}

const PRECISIONS: [Precision; 2] = [
    Precision {
        dtype: DType::F32,
        bits: 24,
        max_exponent: 127,
        round: |x| (x as f32).into(),
        oracle_ulps: 0.0,
    },
    Precision { dtype: DType::F64, bits: 53, max_exponent: 1023, round: |x| x, oracle_ulps: 0.5 },
];

impl Precision {
    /// The unit in the last place of numbers as large as `x`.
    fn ulp(self, x: f64) -> f64 {
        let exponent = (x.abs().to_bits() >> 52) as i32 - 1023;
        let exponent = exponent.clamp(1 - self.max_exponent, self.max_exponent);
        2_f64.powi(exponent) * 2_f64.powi(1 - self.bits)
    }

    /// The most that `got` can be from the true value, in units of the last place of `scale`.
    /// NaN, infinities and the signs of zeros must be exact.
    fn error(self, got: f64, want: f64, scale: f64) -> f64 {
        let rounded = (self.round)(want);
        if got.to_bits() == rounded.to_bits() || got.is_nan() && want.is_nan() {
            0.0
        } else if got.is_finite() && rounded.is_finite() && got != rounded {
            (got - want).abs() / self.ulp(scale) + self.oracle_ulps
        } else {
            f64::INFINITY
        }
    }

    /// Zeros, infinities, NaN, the ends of the ranges, and whole and half numbers.
    fn special_values(self) -> Vec<f64> {
        let (top, least) = (2_f64.powi(self.max_exponent), self.ulp(0.0));
        let (largest, normal) = (top - self.ulp(top) + top, 2.0 / top);
        let odd = 2_f64.powi(self.bits) - 1.0;
        let ends = [0.0, least, normal - least, normal, largest.sqrt(), largest, f64::INFINITY];
        let plain = [f64::NAN, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0, 10.0, 27.0, odd, odd + 1.0];
        ends.into_iter().chain(plain).flat_map(|x| [x, -x]).map(self.round).collect()
    }

    /// A number of either sign with any exponent.
    fn anywhere(self, random: &mut Random) -> f64 {
        let top = f64::from(self.max_exponent + 1);
        random.between(-top - f64::from(self.bits), top).exp2() * [1.0, -1.0][random.below(2)]
    }

    /// Arguments from the whole range, from where most lie, and from where the functions change
    /// their method, overflow, or have a zero or a pole.
    fn arguments(self, random: &mut Random) -> Vec<f64> {
        let [top, bottom] =
            [self.max_exponent + 1, self.max_exponent + self.bits - 1].map(f64::from);
        let limits = [top, top - 1.0, top - 2.0, top + 1.0, bottom];
        let mut landmarks =
            vec![0.5, FRAC_1_SQRT_2, 1.0, 2.0 * FRAC_1_SQRT_2, LN_2 / 2.0, 20.0, 40.0];
        landmarks.extend(limits.into_iter().flat_map(|limit| [limit, limit * LN_2]));
        let mut values = self.special_values();
        for _ in 0..SAMPLES {
            let landmark = landmarks[random.below(landmarks.len())] * [1.0, -1.0][random.below(2)];
            let nearness = random.between(-f64::from(self.bits) - 1.0, 0.0).exp2();
            values.extend([
                self.anywhere(random),
                random.between(-1.0, 1.0),
                random.between(-10.0, 10.0),
                random.between(-1.0, 1.0) * random.between(-30.0, 32.0).exp2(),
                random.between(-bottom, bottom),
                landmark * (1.0 + random.between(-1.0, 1.0) * nearness),
                random.between(0.0, 32.0).exp2().round() * FRAC_PI_2,
            ]);
        }
        values.into_iter().map(self.round).collect()
    }

    /// Every pair of special values, random pairs, and powers that stay within range.
    fn argument_pairs(self, random: &mut Random) -> (Vec<f64>, Vec<f64>) {
        let special = self.special_values();
        let mut pairs =
            Vec::from_iter(special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y))));
        let (singles, top) = (self.arguments(random), f64::from(self.max_exponent + self.bits));
        for &x in singles.iter().step_by(3) {
            let power = random.between(-top, top) / x.abs().log2();
            let other = singles[random.below(singles.len())];
            pairs.extend([
                (x, other),
                (x, x * random.between(-2.0, 2.0)),
                (x.abs(), power),
                (x, power.round()),
            ]);
            pairs.push((x * random.between(-99.0, 99.0).round(), x));
        }
        pairs.into_iter().map(|(x, y)| ((self.round)(x), (self.round)(y))).unzip()
    }

    fn array(self, values: &[f64]) -> Array {
        Array::from(values.to_vec()).astype(self.dtype).unwrap()
    }

    /// A line for the worst case at each level where it is out of bounds. `want` gives the true
    /// value and the size that its error is measured against.
    fn faults(
        self,
        name: &str,
        arguments: &[&[f64]],
        want: &[(f64, f64)],
        run: impl Fn() -> Result<Array>,
    ) -> Vec<String> {
        let mut faults = Vec::new();
        for (context, result) in at_every_level(&format!("{name} of {}", self.dtype), run) {
            assert_eq!((result.dtype(), result.size()), (self.dtype, want.len()), "{context}");
            let got = result.astype(DType::F64).and_then(|result| result.to_vec::<f64>()).unwrap();
            let errors =
                got.iter().zip(want).map(|(&got, &(want, scale))| self.error(got, want, scale));
            let (at, worst) = errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            if worst > MOST_ULPS {
                let (x, got, want) =
                    (Vec::from_iter(arguments.iter().map(|x| x[at])), got[at], want[at].0);
                faults
                    .push(format!("{context}: {x:?} gives {got:e}, {worst:.2} ULP from {want:e}"));
            }
        }
        faults
    }
}

macro_rules! table {
    ($($name:ident: $oracle:expr),* $(,)?) => {
        &[$((stringify!($name), |x| x.$name(), $oracle)),*]
    };
}

type Unary = (&'static str, fn(&Array) -> Result<Array>, fn(f64) -> f64);
type Binary = (&'static str, fn(&Array, &Array) -> Result<Array>, fn(f64, f64) -> f64);

const UNARY: &[Unary] = table! {
    acos: pxfm::f_acos, acosh: pxfm::f_acosh, asin: pxfm::f_asin, asinh: pxfm::f_asinh,
    atan: pxfm::f_atan, atanh: pxfm::f_atanh, cbrt: pxfm::f_cbrt, cos: pxfm::f_cos,
    cosh: pxfm::f_cosh, erf: pxfm::f_erf, erfc: pxfm::f_erfc,
    exp: pxfm::f_exp, exp2: pxfm::f_exp2, expm1: pxfm::f_expm1,
    log: pxfm::f_log, log10: pxfm::f_log10, log1p: pxfm::f_log1p, log2: pxfm::f_log2,
    sin: pxfm::f_sin, sinh: |x| pxfm::f_sinh(x).copysign(x), tan: pxfm::f_tan, tanh: pxfm::f_tanh,
    sigmoid: |x| pxfm::f_exp(x.min(0.0)) / (1.0 + pxfm::f_exp(-x.abs())),
};

const BINARY: &[Binary] = &[
    ("atan2", |x, y| x.atan2(y), |y, x| pxfm::f_atan2(y, x).copysign(y)),
    ("floor_divide", |x, y| x.floor_divide(y), floor_divide),
    ("hypot", |x, y| x.hypot(y), pxfm::f_hypot),
    ("logaddexp", |x, y| x.logaddexp(y), logaddexp),
    ("pow", |x, y| x.pow(y), f64::powf),
    ("remainder", |x, y| x.remainder(y), remainder),
];

fn remainder(x: f64, y: f64) -> f64 {
    let rest = x % y;
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest.copysign(y) }
}

fn floor_divide(x: f64, y: f64) -> f64 {
    let (quotient, rest) = (x / y, x % y);
    if !quotient.is_finite() || y.is_infinite() || quotient.abs() > 2_f64.powi(51) {
        return quotient;
    }
    let is_below_zero = rest != 0.0 && (rest < 0.0) != (y < 0.0);
    (((x - rest) / y).round() - f64::from(is_below_zero)).copysign(quotient)
}

fn logaddexp(x: f64, y: f64) -> f64 {
    let gap = if x == y { 0.0 } else { (x - y).abs() };
    x.max(y) + pxfm::f_log1p(pxfm::f_exp(-gap))
}

#[test]
fn functions_of_one_number_are_within_4_ulp() {
    let mut faults = Vec::new();
    for precision in PRECISIONS {
        let x = precision.arguments(&mut Random(1));
        let array = precision.array(&x);
        for (name, function, oracle) in UNARY {
            let want = Vec::from_iter(x.iter().map(|&x| oracle(x)).map(|want| (want, want)));
            faults.extend(precision.faults(name, &[&x], &want, || function(&array)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The textbook formula in double precision is accurate enough to check single precision only.
#[test]
fn gelu_is_within_4_ulp() {
    let precision = PRECISIONS[0];
    let x = precision.arguments(&mut Random(4));
    let gelu = |&x: &f64| x.clamp(-50.0, f64::INFINITY) * pxfm::f_erfc(-x * FRAC_1_SQRT_2) / 2.0;
    let (array, want) = (precision.array(&x), Vec::from_iter(x.iter().map(gelu).map(|y| (y, y))));
    let faults = precision.faults("gelu", &[&x], &want, || array.gelu());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn functions_of_two_numbers_are_within_4_ulp() {
    let mut faults = Vec::new();
    for precision in PRECISIONS {
        let (x, y) = precision.argument_pairs(&mut Random(2));
        let (a, b) = (precision.array(&x), precision.array(&y));
        for &(name, function, oracle) in BINARY {
            let with_scale = |(&x, &y): (&f64, &f64)| match (name, oracle(x, y)) {
                // Its two terms can cancel, and the rounding of `x - y` is magnified, as in NumPy.
                ("logaddexp", want) => (want, want.abs().max(LN_2)),
                (_, want) => (want, want),
            };
            let want = Vec::from_iter(x.iter().zip(&y).map(with_scale));
            faults.extend(precision.faults(name, &[&x, &y], &want, || function(&a, &b)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_shortcuts_for_common_powers_are_within_4_ulp() {
    let mut faults = Vec::new();
    for precision in PRECISIONS {
        let x = precision.arguments(&mut Random(3));
        let array = precision.array(&x);
        for power in [-1.0, 0.5, 1.0, 2.0, 3.0] {
            let want = Vec::from_iter(x.iter().map(|&x| x.powf(power)).map(|x| (x, x)));
            faults
                .extend(precision.faults(&format!("x^{power}"), &[&x], &want, || array.pow(power)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
