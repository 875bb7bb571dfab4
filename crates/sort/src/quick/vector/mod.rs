//! The steps of a quicksort in vector registers, written once for every width.

mod network;
mod partition;

use polyad_simd::{Simd, Vector, vectorized};

use super::steps::Steps;
use crate::word::Word;

pub(super) struct Vectorized<S>(pub(super) S);

impl<W: Word, S: Simd> Steps<W> for Vectorized<S> {
    fn leaf_len(&self) -> usize {
        network::MAX_ROWS * Vector::<S, W>::LANES
    }

    fn sort_leaf(&self, words: &mut [W]) {
        network::sort(self.0, words);
    }

    fn partition(&self, words: &mut [W], pivot: W) -> usize {
        vectorized!(self.0, || match size_of::<Vector<S, W>>() {
            // Two batches must fit in the registers, of which AVX2 has half as many.
            32 => partition::partition::<W, S, 4>(self.0, words, pivot),
            _ => partition::partition::<W, S, 8>(self.0, words, pivot),
        })
    }
}
