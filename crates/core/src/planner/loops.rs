//! Ordering and merging loops.

use std::cmp::Reverse;

use crate::{PerAxis, sort_axes_by_key};

/// A loop's length, and each array's stride along it. `S` is an array or a vector of strides.
pub type Loop<S> = (usize, S);

/// Nested loops, outermost first.
pub type Loops<S> = PerAxis<Loop<S>>;

/// The fewest loops that read the `lead` array in the order of its memory. Without a lead, the
/// loops keep their order.
#[inline]
pub fn plan<S: AsRef<[isize]>>(
    loops: impl Iterator<Item = Loop<S>>,
    lead: Option<usize>,
) -> Loops<S> {
    let mut loops: Loops<S> = loops.filter(|&(len, _)| len != 1).collect();
    if let Some(lead) = lead {
        sort_axes_by_key(&mut loops, |(_, strides)| Reverse(distance(strides.as_ref()[lead])));
    }
    merge(loops)
}

/// Reverses each loop along which the first array runs backwards, for work whose order does not
/// matter. Returns how far each array's first element moves.
#[inline]
pub fn run_forwards<const N: usize>(loops: &mut [Loop<[isize; N]>]) -> [isize; N] {
    let mut starts = [0; N];
    for (len, strides) in loops.iter_mut().filter(|(len, strides)| *len > 1 && strides[0] < 0) {
        for (start, stride) in starts.iter_mut().zip(strides) {
            *start += (*len - 1) as isize * *stride;
            *stride = -*stride;
        }
    }
    starts
}

/// Drops the loops of length one, and joins neighbours that every array crosses in even steps.
#[inline]
pub fn merge<S: AsRef<[isize]>>(loops: impl IntoIterator<Item = Loop<S>>) -> Loops<S> {
    let mut merged = Loops::<S>::new();
    for (len, strides) in loops.into_iter().filter(|&(len, _)| len != 1) {
        let continues = |(&outer, inner): (&isize, &isize)| outer == inner.wrapping_mul(len as _);
        match merged.last_mut() {
            Some(outer) if outer.1.as_ref().iter().zip(strides.as_ref()).all(continues) => {
                *outer = (outer.0 * len, strides);
            }
            _ => merged.push((len, strides)),
        }
    }
    merged
}

/// Ranks a stride by how far it moves through memory. A stride of zero gains nothing from being in
/// an inner loop, so it ranks as the farthest.
#[inline]
pub fn distance(stride: isize) -> usize {
    stride.unsigned_abs().wrapping_sub(1)
}

/// The position of the longest loop.
#[inline]
pub fn longest<S>(loops: &[Loop<S>]) -> Option<usize> {
    (0..loops.len()).max_by_key(|&at| loops[at].0)
}
