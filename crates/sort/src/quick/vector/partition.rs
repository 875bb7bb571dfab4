//! In-place partitioning, a vector at a time.
//!
//! After Bramas, "A novel hybrid quicksort algorithm vectorized using AVX-512 on Intel Skylake"
//! (2017): a batch from each end is set aside to make room, and each further batch is read from the
//! end with less room, so that the stores never reach a word that is still unread.

use std::mem::replace;

use polyad_simd::{CACHE_LINE, Simd, Vector, prefetch};

use crate::word::Word;

/// The hardware's prefetcher loses track of reads that switch between two ends at random.
const PREFETCH_BYTES: usize = 2048;

/// Moves the words under `pivot` to the front, and returns how many there are.
///
/// `BATCH` vectors are read between two choices of end, which the CPU cannot predict.
///
/// # Panics
/// If there are fewer words than two batches hold.
#[inline(always)]
pub(super) fn partition<W: Word, S: Simd, const BATCH: usize>(
    simd: S,
    words: &mut [W],
    pivot: W,
) -> usize {
    let lanes = Vector::<S, W>::LANES;
    let (len, batch_len) = (words.len(), BATCH * lanes);
    assert!(len >= 2 * batch_len);
    let base = words.as_mut_ptr();
    let mut ends =
        Ends::<W, S, BATCH> { simd, pivot: Vector::splat(simd, pivot), base, left: 0, right: len };
    let (mut unread_start, mut unread_end) = (batch_len, len - batch_len);

    // Invariant P1: `left <= unread_start <= unread_end <= right`, and between batches the room at
    // the two ends, `unread_start - left` and `right - unread_end`, adds up to two batches.
    // It rests on counts alone, never on the values.
    //
    // SAFETY: `len` holds two batches, so both are in range. The odd words' vector ends at most at
    // `len - batch_len` and starts after 0, and each end has a batch of room for it by P1.
    let (first, mut waiting) = unsafe {
        let set_aside = (ends.load_batch(0), ends.load_batch(unread_end));
        let odd = len % lanes;
        unread_start += odd;
        ends.store_last(ends.load(unread_start - lanes), odd);
        set_aside
    };
    while unread_end - unread_start >= batch_len {
        let from_left = unread_start - ends.left <= batch_len;
        let (start, ahead) = if from_left {
            unread_start += batch_len;
            (unread_start - batch_len, unread_start + PREFETCH_BYTES / size_of::<W>())
        } else {
            unread_end -= batch_len;
            (unread_end, unread_end.wrapping_sub(PREFETCH_BYTES / size_of::<W>()))
        };
        ends.prefetch_batch(ahead);
        // Storing the batch before this one keeps the load off the path to the next choice of end.
        // SAFETY: the batch was unread, so it is in range. By P1 the other end had a batch of room
        // already, and this end has just gained one.
        unsafe { ends.store_batch(replace(&mut waiting, ends.load_batch(start)), BATCH) };
    }
    // SAFETY: by P1 `unread_start` is at most `len - batch_len`, as `unread_end` only falls. Once
    // that batch is loaded nothing is unread, so all of `left..right` is room, and it is exactly
    // the whole vectors that remain to be stored.
    unsafe {
        ends.store_batch(ends.load_batch(unread_start), (unread_end - unread_start) / lanes);
        ends.store_batch(first, BATCH);
        ends.store_batch(waiting, BATCH);
    }
    ends.left
}

/// A slice in which the words before `left` are under the pivot, and those from `right` on are not.
struct Ends<W: Word, S: Simd, const BATCH: usize> {
    simd: S,
    pivot: Vector<S, W>,
    base: *mut W,
    left: usize,
    right: usize,
}

impl<W: Word, S: Simd, const BATCH: usize> Ends<W, S, BATCH> {
    /// # Safety
    /// A vector from `start` on must lie within the slice.
    #[inline(always)]
    unsafe fn load(&self, start: usize) -> Vector<S, W> {
        // SAFETY: the caller vouches for the range.
        unsafe { Vector::load(self.simd, self.base.add(start)) }
    }

    /// # Safety
    /// A batch from `start` on must lie within the slice.
    #[inline(always)]
    unsafe fn load_batch(&self, start: usize) -> [Vector<S, W>; BATCH] {
        let mut batch = [self.pivot; BATCH];
        for (index, vector) in batch.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the range.
            *vector = unsafe { self.load(start + index * Vector::<S, W>::LANES) };
        }
        batch
    }

    #[inline(always)]
    fn prefetch_batch(&self, start: usize) {
        let batch = self.base.wrapping_add(start);
        for line in 0..BATCH * size_of::<Vector<S, W>>() / CACHE_LINE {
            prefetch(batch.wrapping_byte_add(line * CACHE_LINE));
        }
    }

    /// Sends each of the last `count` lanes to its end.
    ///
    /// # Safety
    /// Each end must have a vector's room, and the two must be the same or disjoint.
    #[inline(always)]
    unsafe fn store_last(&mut self, vector: Vector<S, W>, count: usize) {
        // The skipped lanes are stored just before the greater words, where there is free room.
        let mask = vector.less_bits(self.pivot) & (u32::MAX << (Vector::<S, W>::LANES - count));
        // SAFETY: the caller vouches for the room.
        unsafe {
            self.simd.store_split(
                vector.raw,
                mask,
                self.base.add(self.left),
                self.base.add(self.right),
            );
        }
        let under = mask.count_ones() as usize;
        self.left += under;
        self.right -= count - under;
    }

    /// Sends each word of the first `count` vectors to its end.
    ///
    /// # Safety
    /// Each end must have room of its own for `count` vectors, or else all of `left..right` must be
    /// room for a whole number of vectors, at least `count`.
    #[inline(always)]
    unsafe fn store_batch(&mut self, batch: [Vector<S, W>; BATCH], count: usize) {
        for (index, &vector) in batch.iter().enumerate() {
            if index < count {
                // SAFETY: each vector takes at most one vector's room from an end, and exactly one
                // from the two together, so the caller's condition holds for the rest.
                unsafe { self.store_last(vector, Vector::<S, W>::LANES) };
            }
        }
    }
}
