//! Single numbers and NumPy's rules for them, in the plainest terms.

use std::cmp::Ordering;

use polyad::{Complex, DType, Kind, Scalar, bf16, f16};

/// A number of any dtype. Booleans are 0 and 1.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Int(i128),
    Float(f64),
    Complex(Complex<f64>),
}

/// Every dtype, each listed before all the dtypes that can hold its values.
pub const DTYPES: [DType; 15] = {
    use DType::*;
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, Complex64, Complex128]
};

/// The first dtype that holds both.
pub fn promote(a: DType, b: DType) -> DType {
    DTYPES.into_iter().find(|&wide| holds(wide, a) && holds(wide, b)).unwrap()
}

fn holds(wide: DType, narrow: DType) -> bool {
    let part = |dtype: DType| dtype.itemsize() / if dtype.kind() == Kind::Complex { 2 } else { 1 };
    match (narrow.kind(), wide.kind()) {
        (Kind::Bool, _) => true,
        (from, to) if from > to => false,
        (Kind::Unsigned | Kind::Signed, Kind::Float | Kind::Complex) if part(wide) == 8 => true,
        (Kind::Float, Kind::Complex) => part(wide) >= part(narrow),
        _ => wide == narrow || part(wide) > part(narrow),
    }
}

impl Value {
    pub fn real(self) -> f64 {
        self.complex().re
    }

    pub fn complex(self) -> Complex<f64> {
        match self {
            Self::Int(x) => (x as f64).into(),
            Self::Float(x) => x.into(),
            Self::Complex(z) => z,
        }
    }

    pub fn int(self) -> i128 {
        if let Self::Int(x) = self { x } else { self.real() as i128 }
    }

    pub fn is_true(self) -> bool {
        self.complex() != 0.0.into()
    }

    pub fn is_nan(self) -> bool {
        self.complex().is_nan()
    }

    /// Complex numbers go by the real part and then the imaginary one. NaN is unordered.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other, self.complex(), other.complex()) {
            (Self::Int(a), Self::Int(b), ..) => Some(a.cmp(&b)),
            (.., a, b) if a.is_nan() || b.is_nan() => None,
            (.., a, b) => (a.re, a.im).partial_cmp(&(b.re, b.im)),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, i128::wrapping_add, |a, b| a + b, |a, b| a + b)
    }

    pub fn minus(self, other: Self) -> Self {
        self.combine(other, i128::wrapping_sub, |a, b| a - b, |a, b| a - b)
    }

    pub fn times(self, other: Self) -> Self {
        self.combine(other, i128::wrapping_mul, |a, b| a * b, |a, b| a * b)
    }

    fn combine(
        self,
        other: Self,
        int: fn(i128, i128) -> i128,
        float: fn(f64, f64) -> f64,
        complex: fn(Complex<f64>, Complex<f64>) -> Complex<f64>,
    ) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(int(a, b)),
            (Self::Complex(_), _) | (_, Self::Complex(_)) => {
                Self::Complex(complex(self.complex(), other.complex()))
            }
            _ => Self::Float(float(self.real(), other.real())),
        }
    }

    /// As `astype`: integers wrap around, and floats are cut off or rounded.
    pub fn to(self, dtype: DType) -> Self {
        let spare_bits = 128 - 8 * dtype.itemsize();
        let single = |x: f64| f64::from(x as f32);
        match (dtype, self) {
            (DType::Bool, _) => self.is_true().into(),
            (DType::F64, _) => Self::Float(self.real()),
            (DType::F32, Self::Int(x)) => Self::Float((x as f32).into()),
            (DType::F32, _) => Self::Float(single(self.real())),
            (DType::F16, _) => Self::Float(round(self.real(), 11, 15)),
            // ml_dtypes, which defines bfloat16 for NumPy, rounds twice.
            (DType::BF16, _) => Self::Float(round(self.to(DType::F32).real(), 8, 127)),
            (DType::Complex128, _) => Self::Complex(self.complex()),
            (DType::Complex64, _) => {
                Self::Complex(Complex::new(self.to(DType::F32).real(), single(self.complex().im)))
            }
            _ if dtype.kind() == Kind::Signed => Self::Int(self.int() << spare_bits >> spare_bits),
            _ => Self::Int(self.int() & (u128::MAX >> spare_bits) as i128),
        }
    }

    /// Appends the bytes that store it as `dtype`, which must hold it exactly.
    pub fn store(self, dtype: DType, bytes: &mut Vec<u8>) {
        match dtype {
            DType::F16 => bytes.extend(f16::from_f64(self.real()).to_ne_bytes()),
            DType::BF16 => bytes.extend(bf16::from_f64(self.real()).to_ne_bytes()),
            DType::F32 => bytes.extend((self.real() as f32).to_ne_bytes()),
            DType::F64 => bytes.extend(self.real().to_ne_bytes()),
            DType::Complex64 | DType::Complex128 => {
                let part = if dtype == DType::Complex64 { DType::F32 } else { DType::F64 };
                Self::Float(self.complex().re).store(part, bytes);
                Self::Float(self.complex().im).store(part, bytes);
            }
            _ if cfg!(target_endian = "little") => {
                bytes.extend(&self.int().to_le_bytes()[..dtype.itemsize()]);
            }
            _ => bytes.extend(&self.int().to_be_bytes()[16 - dtype.itemsize()..]),
        }
    }
}

/// The nearest binary float with this many significant bits and this largest exponent.
fn round(x: f64, bits: i32, max_exponent: i32) -> f64 {
    let exponent = ((x.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - max_exponent, max_exponent);
    let unit = 2_f64.powi(exponent + 1 - bits);
    let rounded = (x / unit).round_ties_even() * unit;
    if rounded.abs() >= 2_f64.powi(max_exponent + 1) { x * f64::INFINITY } else { rounded }
}

/// The same number; any NaN equals any other.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.compare(*other).map_or(self.is_nan() && other.is_nan(), Ordering::is_eq)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Int(truth.into())
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool(x) => x.into(),
            Scalar::Int(x) => Self::Int(x),
            Scalar::Float(x) => Self::Float(x),
            Scalar::Complex(z) => Self::Complex(z),
            other => panic!("no array holds {other:?}"),
        }
    }
}
