//! A transform of any kind and length, on a group of lines in its buffer.

use bytemuck::Zeroable;
use num_complex::Complex;
use polyad_simd::{Simd, vectorized};

use super::bluestein::Bluestein;
use super::points::{Point, Points};
use super::radix::MixedRadix;
use crate::cache::{CachedPlan, PlanKey};
use crate::float::Float;
use crate::kind::Kind;
use crate::roots::Direction;
use crate::shape::Error;

pub(crate) struct LanePlan<T> {
    pub(super) kind: Kind,
    pub(super) len: usize,
    /// The slot of each scalar of a line: in the input, and in the output.
    pub(super) slots: [Vec<u32>; 2],
    core: Core<T>,
    /// Where the core wants each of its points.
    positions: Vec<u32>,
    pair_twiddles: Vec<Complex<T>>,
}

enum Core<T> {
    MixedRadix(MixedRadix<T>),
    Bluestein(Bluestein<T>),
}

impl<T: Float> CachedPlan for LanePlan<T> {
    fn new(PlanKey { kind, len, .. }: PlanKey) -> Result<Self, Error> {
        let core_len = kind.core_len(len);
        let (positions, core) = match MixedRadix::new(core_len) {
            Some(core) => (core.positions.clone(), Core::MixedRadix(core)),
            None => ((0..core_len as u32).collect(), Core::Bluestein(Bluestein::new(core_len))),
        };
        // A paired spectrum has one point more than the core, and it goes at the end.
        let input_position =
            |point: usize| positions.get(point).map_or(point, |&position| position as usize);
        let output_position = |point: usize| match kind.direction() {
            Direction::Forward => point,
            Direction::Inverse => (core_len - point) % core_len,
        };
        let slots = |side: usize, position: &dyn Fn(usize) -> usize| {
            let extent = kind.extents(len)[side];
            let parts = if kind.is_paired(len) { 2 } else { extent.parts };
            let slot = |scalar| (2 * position(scalar / parts) + scalar % parts) as u32;
            (0..extent.scalars()).map(slot).collect()
        };
        let slots = [slots(0, &input_position), slots(1, &output_position)];
        Ok(Self { kind, len, slots, core, positions, pair_twiddles: kind.pair_twiddles(len) })
    }

    fn bytes(&self) -> usize {
        (self.buffer_len() + self.work_len()) * (size_of::<Complex<T>>() + 6 * size_of::<u32>())
    }
}

impl<T: Float> LanePlan<T> {
    pub(super) fn buffer_len(&self) -> usize {
        self.positions.len() + 1
    }

    pub(super) fn work_len(&self) -> usize {
        match &self.core {
            Core::MixedRadix(_) => 0,
            Core::Bluestein(core) => core.work_len(),
        }
    }

    pub(super) fn run<S: Simd>(
        &self,
        simd: S,
        buffer: &mut [Point<S, T>],
        work: &mut [Point<S, T>],
    ) {
        let (core_len, is_paired) = (self.positions.len(), self.kind.is_paired(self.len));
        vectorized!(simd, || match (self.kind, is_paired) {
            (Kind::FromReal, false) => {
                buffer.iter_mut().for_each(|[_, im]| *im = Zeroable::zeroed());
            }
            (Kind::ToReal, false) => self.mirror(simd, buffer),
            (Kind::ToReal, true) => {
                let ([first, _], [last, _]) = (buffer[0], buffer[core_len]);
                buffer[0] = [simd.add::<T>(first, last), simd.sub::<T>(first, last)];
                self.join_opposites(simd, buffer, |point| self.positions[point] as usize);
            }
            _ => {}
        });
        match &self.core {
            Core::MixedRadix(core) => core.run(simd, &mut buffer[..core_len]),
            Core::Bluestein(core) => core.run(simd, &mut buffer[..core_len], work),
        }
        if self.kind == Kind::FromReal {
            vectorized!(simd, || {
                if is_paired {
                    let [evens, odds] = buffer[0];
                    buffer[0][0] = simd.add::<T>(evens, odds);
                    buffer[core_len] = [simd.sub::<T>(evens, odds), Zeroable::zeroed()];
                    self.join_opposites(simd, buffer, |point| point);
                }
                buffer[0][1] = Zeroable::zeroed();
            });
        }
    }

    /// Completes the spectrum of a real line of odd length.
    #[inline(always)]
    fn mirror<S: Simd>(&self, simd: S, buffer: &mut [Point<S, T>]) {
        buffer[0][1] = Zeroable::zeroed();
        let (positive, negative) = self.positions[1..].split_at(self.len / 2);
        for (&from, &to) in positive.iter().zip(negative.iter().rev()) {
            buffer[to as usize] = Points::<S, T>::new(simd, buffer[from as usize]).conj().parts();
        }
    }

    /// The butterflies between a real line's spectrum and that of its paired samples.
    #[inline(always)]
    fn join_opposites<S: Simd>(
        &self,
        simd: S,
        buffer: &mut [Point<S, T>],
        position: impl Fn(usize) -> usize,
    ) {
        let weight = self.kind.pair_weight();
        for (frequency, &twiddle) in (1..).zip(&self.pair_twiddles) {
            let (low, high) = (position(frequency), position(self.positions.len() - frequency));
            let opposite = Points::new(simd, buffer[high]).conj();
            let [sum, difference] = Points::new(simd, buffer[low]).butterfly(opposite);
            let rotated = difference * Points::splat(simd, twiddle);
            let [at_low, at_high] = sum.scaled(weight).butterfly(rotated);
            (buffer[low], buffer[high]) = (at_low.parts(), at_high.conj().parts());
        }
    }
}
