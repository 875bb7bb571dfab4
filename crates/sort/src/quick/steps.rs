//! The steps of a quicksort that have vector versions, and their portable form.

use crate::word::Word;

/// The two steps of a quicksort that depend on the vector level.
pub(super) trait Steps<W>: Sync {
    /// The most words that `sort_leaf` takes: at least 64.
    fn leaf_len(&self) -> usize;

    fn sort_leaf(&self, words: &mut [W]);

    /// Moves the words under `pivot` to the front, and returns how many there are.
    fn partition(&self, words: &mut [W], pivot: W) -> usize;
}

pub(super) struct Portable;

impl<W: Word> Steps<W> for Portable {
    fn leaf_len(&self) -> usize {
        256
    }

    fn sort_leaf(&self, words: &mut [W]) {
        words.sort_unstable();
    }

    /// Lomuto's scheme, with a swap at every step in place of a branch.
    fn partition(&self, words: &mut [W], pivot: W) -> usize {
        let mut under = 0;
        for next in 0..words.len() {
            let is_under = words[next] < pivot;
            words.swap(under, next);
            under += usize::from(is_under);
        }
        under
    }
}
