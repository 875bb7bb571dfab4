//! The complex transform of one contiguous line.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use polyad_runtime::memory::check_available;
use polyad_simd::{SimdLevel, vectorized};
use rustfft::{Fft, FftDirection, FftPlanner, FftPlannerScalar};

use super::four_step::FourStep;
use crate::cache::PlanKey;
use crate::float::Float;
use crate::memory::Buffers;
use crate::roots::Direction;
use crate::shape::Error;

/// From this length on, the four-step method beats rustfft because it uses threads.
const SHARED_FROM: usize = 1 << 13;
/// From this length on, it wins even on one thread, because its work stays in the cache.
const BLOCKED_FROM: usize = 1 << 17;

/// The size of rustfft's tables as a multiple of the line's size, in the worst case of a prime
/// length.
const TABLES_PER_POINT: usize = 8;

pub(super) enum ComplexPlan<T> {
    Library(Arc<dyn Fft<T>>),
    FourStep(Box<FourStep<T>>),
}

impl<T: Float> ComplexPlan<T> {
    pub fn new(key: PlanKey) -> Result<Self, Error> {
        if key.len >= if key.shares_lines { SHARED_FROM } else { BLOCKED_FROM }
            && let Some(plan) = FourStep::new(key)?
        {
            return Ok(Self::FourStep(Box::new(plan)));
        }
        check_available(library_bytes::<T>(key.len))?;
        let direction = match key.kind.direction() {
            Direction::Forward => FftDirection::Forward,
            Direction::Inverse => FftDirection::Inverse,
        };
        Ok(Self::Library(match key.level {
            SimdLevel::Scalar => FftPlannerScalar::new().plan_fft(key.len, direction),
            _ => FftPlanner::new().plan_fft(key.len, direction),
        }))
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Library(fft) => library_bytes::<T>(fft.len()),
            Self::FourStep(plan) => plan.bytes(),
        }
    }

    /// The scalars of workspace that [`Self::run`] needs for a line of `len` points.
    pub fn work_len(&self, len: usize, in_place: bool) -> usize {
        2 * match (self, in_place) {
            (Self::Library(fft), true) => fft.get_inplace_scratch_len(),
            (Self::Library(fft), false) => fft.get_immutable_scratch_len(),
            (Self::FourStep(_), true) => len,
            (Self::FourStep(_), false) => 0,
        }
    }

    /// With rustfft the buffers may hold any number of lines; with the four-step method, only one.
    pub fn run(&self, mut buffers: Buffers<'_, T>, work: &mut [T], scale: T) -> Result<(), Error> {
        let fft = match self {
            Self::Library(fft) => fft,
            Self::FourStep(plan) => return plan.run(buffers, work, scale),
        };
        let work = cast_slice_mut(work);
        match &mut buffers {
            Buffers::OutOfPlace(input, output) => {
                fft.process_immutable_with_scratch(cast_slice(input), cast_slice_mut(output), work);
            }
            Buffers::InPlace(data) => fft.process_with_scratch(cast_slice_mut(data), work),
        }
        if !scale.is_one() {
            let output = buffers.output();
            vectorized!(move || output.iter_mut().for_each(|value| *value *= scale));
        }
        Ok(())
    }
}

fn library_bytes<T>(len: usize) -> usize {
    len.saturating_mul(TABLES_PER_POINT * size_of::<Complex<T>>())
}
