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
use crate::generator::{Generator, Unit};
use crate::real::Real;
use crate::schedule::Distribution;

impl<T: Real> Layers<T> {
    /// A random height within a layer above the base.
    fn height_in(&self, layer: usize, generator: &mut Generator) -> T {
        let (top, bottom) = (self.heights[layer - 1], self.heights[layer]);
        (top - bottom) * T::uniform(generator) + bottom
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
    const UNIT: Unit = T::UNIT;

    #[inline(always)]
    fn draw(&self, generator: &mut Generator) -> T {
        normal(generator)
    }
}

pub(crate) struct Exponential<T>(pub PhantomData<T>);

impl<T: Layered> Distribution for Exponential<T> {
    type Value = T;
    const UNIT: Unit = T::UNIT;

    #[inline(always)]
    fn draw(&self, generator: &mut Generator) -> T {
        exponential(generator)
    }
}

#[inline(always)]
pub(crate) fn normal<T: Layered>(generator: &mut Generator) -> T {
    loop {
        let bits = T::next_bits(generator);
        let (layer, steps) = (bits as u8 as usize, bits >> 9 & ((1 << 52) - 1));
        let x = (T::from_integer(steps) * T::NORMAL.steps[layer]).negated_if(bits >> 8 & 1 == 1);
        if steps < T::NORMAL.cores[layer] {
            return x;
        }
        if let Some(x) = generator.on_copy(|copy| normal_beyond_core(copy, bits, x)) {
            return x;
        }
    }
}

#[cold]
#[inline(never)]
fn normal_beyond_core<T: Layered>(generator: &mut Generator, bits: u64, x: T) -> Option<T> {
    let layer = bits as u8 as usize;
    if layer != 0 {
        let x64: f64 = x.as_();
        return (T::NORMAL.height_in(layer, generator).as_() < (-0.5 * x64 * x64).exp())
            .then_some(x);
    }
    // The tail, by Marsaglia (1964). NumPy takes its sign from a bit of the point.
    let start = T::NORMAL.tail_start;
    loop {
        let beyond = start.recip() * exponential_by_inversion(generator);
        let limit: T = exponential_by_inversion(generator);
        if limit + limit > beyond * beyond {
            return Some((start + beyond).negated_if(bits >> 17 & 1 == 1));
        }
    }
}

#[inline(always)]
pub(crate) fn exponential<T: Layered>(generator: &mut Generator) -> T {
    loop {
        let bits = T::next_bits(generator) >> T::UNUSED_BITS;
        let (layer, steps) = (bits as u8 as usize, bits >> 8);
        let x = T::from_integer(steps) * T::EXPONENTIAL.steps[layer];
        if steps < T::EXPONENTIAL.cores[layer] {
            return x;
        }
        if let Some(x) = generator.on_copy(|copy| exponential_beyond_core(copy, layer, x)) {
            return x;
        }
    }
}

#[cold]
#[inline(never)]
fn exponential_beyond_core<T: Layered>(generator: &mut Generator, layer: usize, x: T) -> Option<T> {
    match layer {
        0 => Some(T::EXPONENTIAL.tail_start + exponential_by_inversion(generator)),
        _ => (T::EXPONENTIAL.height_in(layer, generator) < (-x).exp()).then_some(x),
    }
}

fn exponential_by_inversion<T: Real>(generator: &mut Generator) -> T {
    -(-T::uniform(generator)).ln_1p()
}
