//! Floats in fewer bits. `float16` stores each as a 16-bit float. `int8` stores the least and the
//! greatest as `f64`, and then a one-byte level for each value.

use std::io::Write;

use polyad_array::Array;
use polyad_core::{DType, Kind, Order, Result, bail};

use super::{Codec, Envelope};
use crate::endian::Endian;
use crate::sink::ByteSink;
use crate::source::{ByteSource, corrupt};

pub(super) fn write_halves(sink: &mut ByteSink, array: &Array) -> Result<()> {
    check_floats(array.dtype(), Codec::Float16)?;
    let halves = array.astype(DType::F16)?;
    let overflows = halves.isinf()?.logical_and(array.isfinite()?)?;
    if overflows.any(..)?.item()? {
        let at = overflows.argmax(..)?;
        bail!(
            Overflow, "encode", "{} does not fit in float16, which ends at 65504",
            array.ravel(Order::C)?.take(&at, 0)?; "scale the values, or use another codec"
        );
    }
    sink.array(&halves, Endian::Little)
}

pub(super) fn read_halves(envelope: &Envelope, mut payload: &[u8]) -> Result<Array> {
    check_floats(envelope.dtype, Codec::Float16)?;
    envelope.elements(&mut ByteSource::of_slice(&mut payload), DType::F16)?.astype(envelope.dtype)
}

pub(super) fn write_levels(sink: &mut ByteSink, array: &Array) -> Result<()> {
    check_floats(array.dtype(), Codec::Int8)?;
    let [min, max] = match array.size() {
        0 => [0.0; 2],
        _ => [array.min(..)?.to_scalar()?.to_f64(), array.max(..)?.to_scalar()?.to_f64()],
    };
    let Some(levels) = Levels::new(min, max) else {
        bail!(
            Value, "encode", "the int8 codec cannot hold NaN or infinity";
            "replace them with `nan_to_num`, or use another codec"
        );
    };
    sink.write_all([min, max].map(f64::to_le_bytes).as_flattened())?;
    sink.values(array, |out, value| out.write_all(&[levels.nearest(value)]))
}

pub(super) fn read_levels(envelope: &Envelope, mut payload: &[u8]) -> Result<Array> {
    check_floats(envelope.dtype, Codec::Int8)?;
    let source = &mut ByteSource::of_slice(&mut payload);
    let mut bound = || source.fixed("the range").map(f64::from_le_bytes);
    let levels = Levels::new(bound()?, bound()?)
        .ok_or_else(|| corrupt("its least and greatest values are not a valid range"))?;
    let values = Array::from_iter((0..=u8::MAX).map(|level| levels.value(level)));
    values.astype(envelope.dtype)?.take(&envelope.elements(source, DType::U8)?, 0)
}

/// 256 evenly spaced values from `min` to `max`.
struct Levels {
    min: f64,
    max: f64,
    /// 0.5 if `max - min` would overflow, and otherwise 1.
    scale: f64,
}

impl Levels {
    const STEPS: f64 = u8::MAX as f64;

    fn new(min: f64, max: f64) -> Option<Self> {
        let scale = if (max - min).is_finite() { 1.0 } else { 0.5 };
        (min.is_finite() && max.is_finite() && min <= max).then_some(Self { min, max, scale })
    }

    fn scaled_distance(&self, value: f64) -> f64 {
        value * self.scale - self.min * self.scale
    }

    /// The level nearest to `value`. If all values are equal, the ratio is 0/0, which the cast
    /// turns into level zero.
    fn nearest(&self, value: f64) -> u8 {
        (self.scaled_distance(value) / self.scaled_distance(self.max) * Self::STEPS + 0.5) as u8
    }

    fn value(&self, level: u8) -> f64 {
        let distance = self.scaled_distance(self.max) * (f64::from(level) / Self::STEPS);
        match level {
            0 => self.min,
            u8::MAX => self.max,
            _ => (self.min * self.scale + distance) / self.scale,
        }
    }
}

fn check_floats(dtype: DType, codec: Codec) -> Result<()> {
    if dtype.kind() != Kind::Float {
        bail!(DType, "encode", "the {codec} codec takes real floats, not {dtype}"; "use gzip or zstd");
    }
    Ok(())
}
