//! Folding windows where they lie in a patch: poolings, and correlations with few filters.

use std::ops::Range;

use polyad_runtime::{OutOfMemory, Scratch, grain, try_for_each_range};
use polyad_simd::vectorized;

use super::cuts::Region;
use super::fold::{Fold, fold_stretch, lanes};
use super::patch::{Patches, Stretch};
use super::source::{CHANNELS, Destination, Filters, Source};
use crate::arithmetic::Arithmetic;
use crate::block::Out;

/// Larger patches have less halo to copy, which repays leaving the first-level cache.
const PATCH_BYTES: usize = 96 << 10;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says. It and the input hold `T`.
pub(super) unsafe fn run<T: Arithmetic, F: Fold>(
    source: &Source,
    filters: Filters<T>,
    out: Out,
) -> Result<(), OutOfMemory> {
    let patches = Patches::new(source, PATCH_BYTES / size_of::<T>());
    let stretches = patches.stretches(lanes::<T>(), F::IS_WEIGHTED);
    let plan = Plan { offsets: patches.tap_offsets(), stretches, patches, filters };
    let Plan { patches, .. } = &plan;
    // The last stretch may run past the end of a patch, and of a filter's results.
    let [patch_len, filter_pitch] = [patches.len(), patches.plane].map(|len| len + lanes::<T>());
    let results_len = filters.per_group * filter_pitch;
    let cost = (patch_len * size_of::<T>()).saturating_mul(2 + plan.offsets.len() / 4);
    try_for_each_range(patches.places.count(), grain(cost), &|regions| {
        let mut scratch = Scratch::<T>::new(2 * (patch_len + results_len))?;
        let (patch, rest) = scratch.split_at_mut(patch_len);
        let (spare, rest) = rest.split_at_mut(patch_len);
        let (results, later) = rest.split_at_mut(results_len);
        for places in regions.map(|number| patches.places.region(number)) {
            for (taps, positions) in patches.taps.runs() {
                // SAFETY: the input holds `T`, and the regions are the patches' own.
                unsafe { patches.stage([patch, spare], &places, &taps, F::identity()) };
                let is_first = positions.start == 0;
                let target = if is_first { &mut *results } else { &mut *later };
                for (filter, results) in target.chunks_mut(filter_pitch).enumerate() {
                    plan.fold::<F>(results, patch, &places, filter, positions.clone());
                }
                if !is_first {
                    results.iter_mut().zip(&*later).for_each(|(a, &b)| *a = F::join(*a, b));
                }
            }
            let (filters_per_group, filters) = (filters.per_group, 0..filters.per_group);
            let destination = Destination { out, places: &places, filters, filters_per_group };
            // SAFETY: no other task has these places, and they lie within a plane.
            unsafe { destination.fill(results, filter_pitch, &patches.pitches) };
        }
        Ok(())
    })
}

struct Plan<'a, T> {
    patches: Patches<'a>,
    offsets: Vec<usize>,
    stretches: Vec<Stretch>,
    filters: Filters<'a, T>,
}

impl<T: Arithmetic> Plan<'_, T> {
    /// Folds a run of `taps` at each of the places, with one filter of each group.
    fn fold<F: Fold>(
        &self,
        results: &mut [T],
        patch: &[T],
        places: &Region,
        filter: usize,
        taps: Range<usize>,
    ) {
        let (offsets, groups) = (&self.offsets[..taps.len()], &places[CHANNELS]);
        vectorized(
            #[inline(always)]
            move || {
                for &Stretch { start, group } in &self.stretches {
                    let weights = match F::IS_WEIGHTED {
                        false => &[],
                        true if group >= groups.len() => continue,
                        true => self.filters.starting_at(groups.start + group, filter, taps.start),
                    };
                    fold_stretch::<T, F>(&mut results[start..], &patch[start..], offsets, weights);
                }
            },
        );
    }
}
