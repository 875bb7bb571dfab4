//! Standard normal and exponential draws by the ziggurat (Marsaglia and Tsang, 2000).
//!
//! The area under the curve is covered by 256 layers of equal area. One unit of the stream picks a
//! layer and a point along it. Nearly always the point is in the layer's core, the part that is
//! under the curve at every height of the layer, and is accepted at once. The layer and the point
//! take separate bits, as Doornik (2005) advises.

mod exponential;
mod layers;
mod normal;

use std::marker::PhantomData;

use self::layers::Layers;
use crate::real::Real;
use crate::schedule::Distribution;
use crate::source::{Source, Unit};

impl<T: Real> Layers<T> {
    /// A random height within a layer above the base.
    fn height_in(&self, layer: usize, source: &mut impl Source) -> T {
        let (top, bottom) = (self.heights[layer - 1], self.heights[layer]);
        (top - bottom) * T::uniform(source) + bottom
    }
}

/// A precision's tables, and how many low bits of a unit the exponential ziggurat skips.
pub(crate) trait Layered: Real {
    const NORMAL: &Layers<Self>;
    const EXPONENTIAL: &Layers<Self>;
    const UNUSED_BITS: u32;
}

impl Layered for f32 {
    const NORMAL: &Layers<Self> = &normal::F32;
    const EXPONENTIAL: &Layers<Self> = &exponential::F32;
    const UNUSED_BITS: u32 = 1;
}

impl Layered for f64 {
    const NORMAL: &Layers<Self> = &normal::F64;
    const EXPONENTIAL: &Layers<Self> = &exponential::F64;
    const UNUSED_BITS: u32 = 3;
}

pub(crate) struct Normal<T>(pub PhantomData<T>);

impl<T: Layered> Distribution for Normal<T> {
    type Value = T;

    fn unit(&self) -> Unit {
        T::UNIT
    }

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> T {
        normal(source)
    }
}

pub(crate) struct Exponential<T>(pub PhantomData<T>);

impl<T: Layered> Distribution for Exponential<T> {
    type Value = T;

    fn unit(&self) -> Unit {
        T::UNIT
    }

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> T {
        exponential(source)
    }
}

/// A standard normal draw, by the ziggurat unless the source is a legacy one.
#[inline(always)]
pub(crate) fn normal<T: Layered>(source: &mut impl Source) -> T {
    if let Some(x) = source.legacy_normal() {
        return T::rounded(x);
    }
    loop {
        let bits = T::next_bits(source);
        let (layer, steps) = (bits as u8 as usize, bits >> 9 & ((1 << 52) - 1));
        let x = (T::from_integer(steps) * T::NORMAL.steps[layer]).negated_if(bits >> 8 & 1 == 1);
        if steps < T::NORMAL.cores[layer] {
            return x;
        }
        if let Some(x) = source.on_copy(|copy| normal_beyond_core(copy, bits, x)) {
            return x;
        }
    }
}

#[cold]
#[inline(never)]
fn normal_beyond_core<T: Layered>(source: &mut impl Source, bits: u64, x: T) -> Option<T> {
    let layer = bits as u8 as usize;
    if layer != 0 {
        let x64: f64 = x.as_();
        return (T::NORMAL.height_in(layer, source).as_() < (-0.5 * x64 * x64).exp()).then_some(x);
    }
    // The tail, by Marsaglia (1964). NumPy takes its sign from a bit of the point.
    let start = T::NORMAL.tail_start;
    loop {
        let beyond = start.recip() * exponential_by_inversion(source);
        let limit: T = exponential_by_inversion(source);
        if limit + limit > beyond * beyond {
            return Some((start + beyond).negated_if(bits >> 17 & 1 == 1));
        }
    }
}

/// A standard exponential draw, by the ziggurat unless the source is a legacy one.
#[inline(always)]
pub(crate) fn exponential<T: Layered>(source: &mut impl Source) -> T {
    if source.is_legacy() {
        return T::rounded(-(1.0 - source.fraction()).ln());
    }
    loop {
        let bits = T::next_bits(source) >> T::UNUSED_BITS;
        let (layer, steps) = (bits as u8 as usize, bits >> 8);
        let x = T::from_integer(steps) * T::EXPONENTIAL.steps[layer];
        if steps < T::EXPONENTIAL.cores[layer] {
            return x;
        }
        if let Some(x) = source.on_copy(|copy| exponential_beyond_core(copy, layer, x)) {
            return x;
        }
    }
}

#[cold]
#[inline(never)]
fn exponential_beyond_core<T: Layered>(source: &mut impl Source, layer: usize, x: T) -> Option<T> {
    match layer {
        0 => Some(T::EXPONENTIAL.tail_start + exponential_by_inversion(source)),
        _ => (T::EXPONENTIAL.height_in(layer, source) < (-x).exp()).then_some(x),
    }
}

pub(crate) fn exponential_by_inversion<T: Real>(source: &mut impl Source) -> T {
    -(-T::uniform(source)).ln_1p()
}
