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
    #[inline(always)]
    pub fn new(operation: &'static str, value: Scalar, dtype: DType) -> Result<Self> {
        dtype.check_enabled(operation)?;
        let usual = match (value, dtype) {
            (Scalar::Float(x), DType::F64) => Some(Self::of(x)),
            (Scalar::Float(x), DType::F32) => Some(Self::of(x as f32)),
            (Scalar::Int(x), _) => i64::try_from(x).ok().and_then(|x| Self::of_integer(x, dtype)),
            _ => None,
        };
        usual.map_or_else(|| Self::converted(operation, value, dtype), Ok)
    }

    fn converted(operation: &'static str, value: Scalar, dtype: DType) -> Result<Self> {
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

    /// As [`new`](Self::new) for an integer, but quicker, and with `None` for a refusal.
    #[inline(always)]
    pub fn of_integer(value: i64, dtype: DType) -> Option<Self> {
        with_number!(dtype, T => {
            let own = T::from_i64(value);
            let is_kept = own.cast::<i64>() == value && (value >= 0 || dtype.kind() == Kind::Signed);
            (is_kept || !dtype.is_integer()).then_some(Self::of(own))
        })
    }

    /// A constant of the value's own dtype.
    #[inline(always)]
    pub fn of<T: Number>(value: T) -> Self {
        let mut bits = [0; 2];
        bytemuck::cast_slice_mut(&mut bits)[0] = value;
        // Taken out as whole words, they stay in registers.
        let [low, high] = bits;
        Self { dtype: T::DTYPE, bits: [low, high] }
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

    /// What [`from_words`](Self::from_words) takes.
    #[inline(always)]
    pub fn words(self) -> [u64; 2] {
        self.bits
    }

    /// The value, which `T` must store.
    #[inline(always)]
    pub fn get<T: Number>(self) -> T {
        let [low, high] = self.bits;
        bytemuck::cast_slice(&[low, high])[0]
    }

    /// The value, without its dtype.
    #[inline(always)]
    pub fn to_scalar(self) -> Scalar {
        with_number!(self.dtype, T => self.get::<T>().into())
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
