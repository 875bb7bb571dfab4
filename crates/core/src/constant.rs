//! A single element of a known dtype.

use crate::{DType, Kind, Number, Result, Scalar, bail, with_number};

/// One element of a known dtype, held inline so that `x * 2.0` allocates only its result.
///
/// The element's bytes come first, because a Python float must hold its value at that position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Constant {
    bits: [u64; 2],
    dtype: DType,
}

impl Constant {
    /// Converts as assignment does in NumPy: fractions are cut off, but a value that an integer
    /// dtype cannot hold, or a complex one for a real dtype, is refused.
    #[inline]
    pub fn new(operation: &'static str, value: Scalar, dtype: DType) -> Result<Self> {
        let value = match (value, dtype.kind()) {
            (Scalar::Complex(_), Kind::Unsigned | Kind::Signed | Kind::Float) => bail!(
                DType, operation, "the complex number {value} does not fit in {dtype}";
                "use a complex dtype, or take the real part"
            ),
            (_, Kind::Unsigned | Kind::Signed) => Scalar::Int(integer(operation, value, dtype)?),
            _ => value,
        };
        Ok(with_number!(dtype, T => Self::of(match value {
            Scalar::Int(x) if x as i64 as i128 == x => T::from_i64(x as i64),
            Scalar::Int(x) if x as u64 as i128 == x => T::from_u64(x as u64),
            Scalar::Complex(z) => T::from_complex(z),
            real => real.to_f64().cast::<T>(),
        })))
    }

    /// A constant of the value's own dtype.
    #[inline]
    pub fn of<T: Number>(value: T) -> Self {
        let mut bits = [0; 2];
        bytemuck::cast_slice_mut(&mut bits)[0] = value;
        Self { dtype: T::DTYPE, bits }
    }

    /// The element of `dtype` that is stored as `bytes`.
    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        let mut bits = [0; 2];
        bytemuck::cast_slice_mut(&mut bits)[..dtype.itemsize()].copy_from_slice(bytes);
        Self { dtype, bits }
    }

    /// The element of `dtype` that starts these words. The bytes after it are zero.
    #[inline]
    pub fn from_words(dtype: DType, bits: [u64; 2]) -> Self {
        Self { dtype, bits }
    }

    /// The value, without its dtype.
    #[inline]
    pub fn to_scalar(self) -> Scalar {
        with_number!(self.dtype, T => bytemuck::cast_slice::<_, T>(&self.bits)[0].into())
    }

    /// The element's dtype.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The element as stored, aligned for its dtype.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.bits)[..self.dtype.itemsize()]
    }
}

fn integer(operation: &'static str, value: Scalar, dtype: DType) -> Result<i128> {
    let range = dtype.integer_range().expect("the caller matched an integer kind");
    let whole = match value {
        Scalar::Int(whole) => whole,
        Scalar::Float(x) if x.is_nan() => {
            bail!(Value, operation, "NaN does not fit in {dtype}"; "use a floating-point dtype")
        }
        other => other.to_f64() as i128,
    };
    if !range.contains(&whole) {
        let (min, max) = range.into_inner();
        bail!(
            Overflow, operation, "{value} does not fit in {dtype}, which holds {min} to {max}";
            "use a wider dtype"
        );
    }
    Ok(whole)
}
