//! Uniformly distributed integers.

use bytemuck::cast_slice_mut;
use polyad_core::{DType, Result, Scalar, bail};
use polyad_random::{Bound, Integers};

use super::Generator;
use super::draw::{Draw, Parameter};
use crate::apply::Input;
use crate::operand::Term;
use crate::{Array, Operand};

impl Generator {
    /// Uniform integers or booleans from `low` up to but not including `high`. Each bound is a
    /// number, or an array of integers that broadcasts to `shape`.
    ///
    /// # Errors
    /// If a range is empty, or has values that the dtype cannot hold.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut rng = polyad::random::default_rng(42);
    /// assert_eq!(rng.integers(0, 10, &[3], DType::I64)?, array![0, 7, 6]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "randint")]
    pub fn integers<'a>(
        &mut self,
        low: impl Into<Operand<'a>>,
        high: impl Into<Operand<'a>>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        self.between([low.into(), high.into()], false, shape, dtype)
    }

    /// As [`integers`](Self::integers), with `high` included.
    #[doc(alias = "endpoint")]
    pub fn integers_inclusive<'a>(
        &mut self,
        low: impl Into<Operand<'a>>,
        high: impl Into<Operand<'a>>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        self.between([low.into(), high.into()], true, shape, dtype)
    }

    /// Uniform integers from 0 to the greatest `I64`.
    pub fn tomaxint(&mut self, shape: &[usize]) -> Result<Array> {
        Draw { operation: "tomaxint", shape }.fill(DType::I64, |out| self.stream.tomaxint(out))
    }

    /// A vector of `len` random bytes, as `U8`.
    pub fn bytes(&mut self, len: usize) -> Result<Array> {
        Draw { operation: "bytes", shape: &[len] }.fill(DType::U8, |out| self.stream.bytes(out))
    }

    /// The bit generator's own outputs, as `U64`. The twister's have 32 bits.
    pub fn random_raw(&mut self, shape: &[usize]) -> Result<Array> {
        Draw { operation: "random_raw", shape }.fill(DType::U64, |out| self.stream.random_raw(out))
    }

    fn between(
        &mut self,
        [low, high]: [Operand; 2],
        is_inclusive: bool,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        if dtype.is_inexact() {
            bail!(DType, "integers", "cannot draw {dtype}"; "use an integer dtype, or `uniform`");
        }
        let draw = Draw { operation: "integers", shape };
        let (low, high) = (End::new(draw, "low", &low)?, End::new(draw, "high", &high)?);
        draw.fill(dtype, |bytes: &mut [u8]| {
            let out = match dtype {
                DType::I8 => Integers::I8(cast_slice_mut(bytes)),
                DType::I16 => Integers::I16(cast_slice_mut(bytes)),
                DType::I32 => Integers::I32(cast_slice_mut(bytes)),
                DType::I64 => Integers::I64(cast_slice_mut(bytes)),
                DType::U8 => Integers::U8(bytes),
                DType::U16 => Integers::U16(cast_slice_mut(bytes)),
                DType::U32 => Integers::U32(cast_slice_mut(bytes)),
                DType::U64 => Integers::U64(cast_slice_mut(bytes)),
                _ => Integers::Bool(bytes),
            };
            self.stream.integers(low.bound(), high.bound(), is_inclusive, out)
        })
    }
}

impl Draw<'_> {
    /// Refuses an array of floats. A plain float is truncated instead, as in NumPy, so that `1e6`
    /// can be a count.
    pub(super) fn check_whole(self, name: &str, value: &Operand) -> Result<()> {
        match value.array() {
            Some(array) if array.dtype().is_inexact() && array.ndim() > 0 => bail!(
                DType, self.operation, "`{name}` holds {}", array.dtype();
                "convert it to an integer dtype"
            ),
            _ => Ok(()),
        }
    }
}

/// One end of the ranges, in a type that holds it exactly.
enum End {
    Number(i128),
    Signed(Parameter),
    Unsigned(Parameter),
}

impl End {
    fn new(draw: Draw, name: &str, value: &Operand) -> Result<Self> {
        draw.check_whole(name, value)?;
        let number = match (value.term(), value.array()) {
            (Term::Weak(number), _) => number,
            (Term::Typed(Input::Constant(constant)), _) => constant.to_scalar(),
            (_, Some(array)) if array.ndim() == 0 => array.to_scalar()?,
            (Term::Typed(input), _) if input.dtype() == DType::U64 => {
                return draw.parameter(name, value, DType::U64).map(Self::Unsigned);
            }
            _ => return draw.parameter(name, value, DType::I64).map(Self::Signed),
        };
        match number {
            Scalar::Int(whole) => Ok(Self::Number(whole)),
            Scalar::Complex(z) => bail!(DType, "integers", "`{name}` is {z}"; "use an integer"),
            _ if number.to_f64().is_nan() => {
                bail!(Value, "integers", "`{name}` is NaN"; "use an integer")
            }
            _ => Ok(Self::Number(number.to_f64() as i128)),
        }
    }

    fn bound(&self) -> Bound<'_> {
        match self {
            Self::Number(value) => Bound::Scalar(*value),
            Self::Signed(parameter) => Bound::Signed(parameter.values()),
            Self::Unsigned(parameter) => Bound::Unsigned(parameter.values()),
        }
    }
}
