//! Transforms of every kind, on contiguous lines taken one at a time.

mod complex;
mod four_step;
mod opposites;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use polyad_runtime::memory::check_available;
use polyad_runtime::{Scratch, available_threads, chunk_len, grain, try_for_each_item};

use self::complex::ComplexPlan;
use self::opposites::join_opposites;
use crate::cache::{CachedPlan, PlanKey};
use crate::float::Float;
use crate::kind::Kind;
use crate::memory::Buffers;
use crate::shape::Error;

/// The cost of transforming one point, for the thread budget.
const POINT_COST: usize = 24;
/// Enough short lines to spread the cost of a call, and few enough to be scaled while in cache.
const POINTS_AT_ONCE: usize = 1 << 10;

pub(crate) struct LinePlan<T> {
    kind: Kind,
    len: usize,
    core: ComplexPlan<T>,
    pair_twiddles: Vec<Complex<T>>,
}

impl<T: Float> CachedPlan for LinePlan<T> {
    fn new(key @ PlanKey { kind, len, .. }: PlanKey) -> Result<Self, Error> {
        check_available(len * size_of::<T>())?;
        let core =
            PlanKey { kind: Kind::Complex(kind.direction()), len: kind.core_len(len), ..key };
        Ok(Self {
            kind,
            len,
            core: ComplexPlan::new(core)?,
            pair_twiddles: kind.pair_twiddles(len),
        })
    }

    fn bytes(&self) -> usize {
        self.core.bytes() + size_of_val(&self.pair_twiddles[..])
    }
}

impl<T: Float> LinePlan<T> {
    /// Transforms each of the lines that the buffers hold one after another.
    pub fn run_all(&self, buffers: Buffers<'_, T>, scale: T) -> Result<(), Error> {
        let scalars = self.kind.extents(self.len).map(|extent| extent.scalars());
        let count = buffers.input().len() / scalars[0];
        let core_len = self.kind.core_len(self.len);
        let staged_len = match self.kind {
            Kind::Complex(_) => 0,
            Kind::FromReal if self.kind.is_paired(self.len) => 0,
            Kind::FromReal | Kind::ToReal => 2 * core_len,
        };
        let in_place = matches!(buffers, Buffers::InPlace(_)) || self.is_widened();
        let work_len = self.core.work_len(core_len, in_place);
        let is_threaded = matches!(self.core, ComplexPlan::FourStep(_));
        let at_once = match self.kind {
            Kind::Complex(_) if !is_threaded => POINTS_AT_ONCE.div_ceil(self.len),
            _ => 1,
        };
        let run_part = |part: Buffers<'_, T>| {
            let mut memory = Scratch::new(work_len + staged_len)?;
            let (work, staged) = memory.split_at_mut(work_len);
            part.chunks(scalars.map(|scalars| scalars * at_once))
                .try_for_each(|lines| self.run(lines, staged, work, scale))
        };

        // rustfft's rounding may depend on a line's position within a call, so tasks never split a
        // call.
        let per_task = chunk_len(count, grain(POINT_COST * self.len)).next_multiple_of(at_once);
        if count <= per_task || (is_threaded && count < 2 * available_threads()) {
            return run_part(buffers);
        }
        try_for_each_item(buffers.chunks(scalars.map(|scalars| scalars * per_task)), &run_part)
    }

    /// Whether a real line is transformed as a complex one of the same length.
    fn is_widened(&self) -> bool {
        !matches!(self.kind, Kind::Complex(_)) && !self.kind.is_paired(self.len)
    }

    fn run(
        &self,
        buffers: Buffers<'_, T>,
        staged: &mut [T],
        work: &mut [T],
        scale: T,
    ) -> Result<(), Error> {
        match (self.kind, buffers) {
            (Kind::FromReal, Buffers::OutOfPlace(input, output)) => {
                self.run_from_real(input, cast_slice_mut(output), staged, work, scale)
            }
            (Kind::ToReal, Buffers::OutOfPlace(input, output)) => {
                self.run_to_real(cast_slice(input), output, staged, work, scale)
            }
            (_, buffers) => self.core.run(buffers, work, scale),
        }
    }

    fn run_from_real(
        &self,
        input: &[T],
        output: &mut [Complex<T>],
        staged: &mut [T],
        work: &mut [T],
        scale: T,
    ) -> Result<(), Error> {
        if self.is_widened() {
            let points: &mut [Complex<T>] = cast_slice_mut(staged);
            points.iter_mut().zip(input).for_each(|(point, &sample)| *point = sample.into());
            self.core.run(Buffers::InPlace(cast_slice_mut(points)), work, scale)?;
            output.copy_from_slice(&points[..output.len()]);
            output[0].im = T::zero();
            return Ok(());
        }
        let half = self.len / 2;
        self.core.run(
            Buffers::OutOfPlace(input, cast_slice_mut(&mut output[..half])),
            work,
            scale,
        )?;
        let Complex { re: evens, im: odds } = output[0];
        (output[0], output[half]) = ((evens + odds).into(), (evens - odds).into());
        join_opposites(&mut output[1..half], &self.pair_twiddles, self.kind.pair_weight());
        Ok(())
    }

    fn run_to_real(
        &self,
        input: &[Complex<T>],
        output: &mut [T],
        staged: &mut [T],
        work: &mut [T],
        scale: T,
    ) -> Result<(), Error> {
        let (points, half): (&mut [Complex<T>], _) = (cast_slice_mut(staged), self.len / 2);
        if self.is_widened() {
            points[..=half].copy_from_slice(input);
            points[0].im = T::zero();
            let negative = points[half + 1..].iter_mut().rev();
            negative.zip(&input[1..]).for_each(|(point, opposite)| *point = opposite.conj());
            self.core.run(Buffers::InPlace(cast_slice_mut(points)), work, scale)?;
            output.iter_mut().zip(points).for_each(|(sample, point)| *sample = point.re);
            return Ok(());
        }
        points.copy_from_slice(&input[..half]);
        points[0] = Complex::new(input[0].re + input[half].re, input[0].re - input[half].re);
        join_opposites(&mut points[1..], &self.pair_twiddles, self.kind.pair_weight());
        self.core.run(Buffers::OutOfPlace(staged, output), work, scale)
    }
}
