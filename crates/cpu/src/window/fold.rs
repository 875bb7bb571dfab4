//! Folding many windows at once, in vector registers.

use crate::arithmetic::Arithmetic;

/// A way to fold a window into one value.
pub(super) trait Fold {
    const IS_WEIGHTED: bool;

    /// The value that changes no result, which is used for the padding.
    fn identity<T: Arithmetic>() -> T;
    fn join<T: Arithmetic>(a: T, b: T) -> T;
}

pub(super) struct Total<const IS_WEIGHTED: bool>;

impl<const IS_WEIGHTED: bool> Fold for Total<IS_WEIGHTED> {
    const IS_WEIGHTED: bool = IS_WEIGHTED;

    #[inline(always)]
    fn identity<T: Arithmetic>() -> T {
        T::ZERO
    }

    #[inline(always)]
    fn join<T: Arithmetic>(a: T, b: T) -> T {
        a.plus(b)
    }
}

/// A NaN wins.
pub(super) struct Greatest;

impl Fold for Greatest {
    const IS_WEIGHTED: bool = false;

    #[inline(always)]
    fn identity<T: Arithmetic>() -> T {
        T::LEAST
    }

    #[inline(always)]
    fn join<T: Arithmetic>(a: T, b: T) -> T {
        b.extreme::<true, false>(a)
    }
}

/// The windows that are folded at once: enough vectors to hide the latency of an addition.
pub(super) const fn lanes<T>() -> usize {
    if size_of::<T>() <= 4 { 64 } else { 32 }
}

/// Folds the windows at the first [`lanes`] positions of `patch`. Each window reads at `offsets`.
///
/// Products are rounded before they are added, so that every vector level gives the same bits.
/// Loads limit the speed, so a fused multiply-add would gain little.
#[inline(always)]
pub(super) fn fold_stretch<T: Arithmetic, F: Fold>(
    results: &mut [T],
    patch: &[T],
    offsets: &[usize],
    weights: &[T],
) {
    if const { lanes::<T>() == 64 } {
        results[..64].copy_from_slice(&folded::<T, F, 64>(patch, offsets, weights));
    } else {
        results[..32].copy_from_slice(&folded::<T, F, 32>(patch, offsets, weights));
    }
}

#[inline(always)]
fn folded<T: Arithmetic, F: Fold, const LANES: usize>(
    patch: &[T],
    offsets: &[usize],
    weights: &[T],
) -> [T; LANES] {
    let mut results = [F::identity(); LANES];
    for (k, &offset) in offsets.iter().enumerate() {
        let weight = F::IS_WEIGHTED.then(|| weights[k]);
        let values = &patch[offset..offset + LANES];
        for lane in 0..LANES {
            let term = weight.map_or(values[lane], |weight| values[lane].times(weight));
            results[lane] = F::join(results[lane], term);
        }
    }
    results
}
