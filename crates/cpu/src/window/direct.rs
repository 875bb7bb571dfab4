//! Folding windows where they lie in a patch: poolings, and correlations with few filters.

use std::ops::Range;

use polyad_runtime::{Result, Scratch, grain, try_for_each_range};
use polyad_simd::vectorized;

use super::cuts::Region;
use super::fold::{Fold, fold_stretch, lanes};
use super::input::{CHANNELS, Destination, Filters, WindowedInput};
use super::patch::{Patches, Stretch};
use crate::arithmetic::Arithmetic;
use crate::block::Out;

/// A larger patch has relatively less halo to copy, which outweighs not fitting in L1.
const PATCH_BYTES: usize = 96 << 10;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says. It and the input hold `T`.
pub(super) unsafe fn run<T: Arithmetic, F: Fold>(
    input: &WindowedInput,
    filters: Filters<T>,
    out: Out,
) -> Result {
    let patches = Patches::new(input, PATCH_BYTES / size_of::<T>());
    let stretches = patches.stretches(lanes::<T>(), F::IS_WEIGHTED);
    let folder = PatchFolder { offsets: patches.kernel_distances(), stretches, patches, filters };
    let PatchFolder { patches, .. } = &folder;
    // The last stretch may run past the end of a patch, and of a filter's results.
    let [patch_len, filter_pitch] = [patches.len(), patches.plane].map(|len| len + lanes::<T>());
    let results_len = filters.per_group * filter_pitch;
    let cost = (patch_len * size_of::<T>()).saturating_mul(2 + folder.offsets.len() / 4);
    try_for_each_range(patches.outputs.count(), grain(cost), &|regions| {
        let mut scratch = Scratch::<T>::new(2 * (patch_len + results_len))?;
        let (patch, rest) = scratch.split_at_mut(patch_len);
        let (spare, rest) = rest.split_at_mut(patch_len);
        let (results, later) = rest.split_at_mut(results_len);
        for outputs in regions.map(|number| patches.outputs.region(number)) {
            for (kernel, positions) in patches.kernel.runs() {
                // SAFETY: the input holds `T`, and the regions are the patches' own.
                unsafe { patches.stage([patch, spare], &outputs, &kernel, F::identity()) };
                let is_first = positions.start == 0;
                let target = if is_first { &mut *results } else { &mut *later };
                for (filter, results) in target.chunks_mut(filter_pitch).enumerate() {
                    folder.fold::<F>(results, patch, &outputs, filter, positions.clone());
                }
                if !is_first {
                    results.iter_mut().zip(&*later).for_each(|(a, &b)| *a = F::join(*a, b));
                }
            }
            let (filters_per_group, filters) = (filters.per_group, 0..filters.per_group);
            let destination = Destination { out, outputs: &outputs, filters, filters_per_group };
            // SAFETY: no other task has these outputs, and they lie within a plane.
            unsafe { destination.fill(results, filter_pitch, &patches.pitches) };
        }
        Ok(())
    })
}

struct PatchFolder<'a, T> {
    patches: Patches<'a>,
    offsets: Vec<usize>,
    stretches: Vec<Stretch>,
    filters: Filters<'a, T>,
}

impl<T: Arithmetic> PatchFolder<'_, T> {
    /// Folds a run of kernel offsets at each output position, with one filter of each group.
    fn fold<F: Fold>(
        &self,
        results: &mut [T],
        patch: &[T],
        outputs: &Region,
        filter: usize,
        kernel: Range<usize>,
    ) {
        let (offsets, groups) = (&self.offsets[..kernel.len()], &outputs[CHANNELS]);
        vectorized!(move || {
            for &Stretch { start, group } in &self.stretches {
                let weights = match F::IS_WEIGHTED {
                    false => &[],
                    true if group >= groups.len() => continue,
                    true => self.filters.starting_at(groups.start + group, filter, kernel.start),
                };
                fold_stretch::<T, F>(&mut results[start..], &patch[start..], offsets, weights);
            }
        });
    }
}
