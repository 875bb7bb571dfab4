//! Shuffles, by Durstenfeld's form (1964) of the Fisher–Yates method: from the last item down, each
//! is swapped with a partner at or before it. The partner's index is masked random bits, drawn
//! again if it is too great.

use polyad_runtime::Scratch;

use crate::bounded::masked_up_to;
use crate::schedule::BLOCK;
use crate::source::Source;
use crate::{Error, Generator};

/// Below this position, partners are drawn singly.
const FEW: usize = 8;

impl Generator {
    /// Fills `out` with `0..out.len()` in random order. Taking items in this order is the same as
    /// shuffling them.
    pub fn permutation(&mut self, out: &mut [i64]) -> Result<(), Error> {
        out.iter_mut().zip(0..).for_each(|(value, index)| *value = index);
        self.shuffle_items(bytemuck::cast_slice_mut::<_, [u8; 8]>(out))
    }

    /// Shuffles packed items of `item_size` bytes. As in NumPy, nothing is drawn if there are no
    /// bytes.
    ///
    /// # Errors
    /// If `bytes` is not a whole number of items.
    pub fn shuffle(&mut self, bytes: &mut [u8], item_size: usize) -> Result<(), Error> {
        let len = bytes.len().checked_div(item_size).unwrap_or(0);
        if len * item_size != bytes.len() {
            return Err(Error::Length { name: "x", len: bytes.len(), expected: len * item_size });
        }
        match item_size {
            1 => self.shuffle_items(bytes),
            2 => self.shuffle_items(bytes.as_chunks_mut::<2>().0),
            4 => self.shuffle_items(bytes.as_chunks_mut::<4>().0),
            8 => self.shuffle_items(bytes.as_chunks_mut::<8>().0),
            16 => self.shuffle_items(bytes.as_chunks_mut::<16>().0),
            _ => self.for_each_swap(len, |position, partner| {
                let (before, from) = bytes.split_at_mut(position * item_size);
                if partner < position {
                    from[..item_size]
                        .swap_with_slice(&mut before[partner * item_size..][..item_size]);
                }
            }),
        }
    }

    fn shuffle_items<T>(&mut self, items: &mut [T]) -> Result<(), Error> {
        self.for_each_swap(items.len(), |position, partner| items.swap(position, partner))
    }

    /// Calls `swap` with each position and its partner. Partners are found a block at a time
    /// without a branch, so that no misprediction keeps the swaps' cache misses from overlapping.
    #[inline(always)]
    fn for_each_swap(
        &mut self,
        len: usize,
        mut swap: impl FnMut(usize, usize),
    ) -> Result<(), Error> {
        let mut position = len.saturating_sub(1);
        while u32::try_from(position).is_err() {
            swap(position, masked_up_to(self, position as u64) as usize);
            position -= 1;
        }
        if position >= FEW {
            let block = &mut *Scratch::new(BLOCK)?;
            while position >= FEW {
                let partners = self.partners_from(position as u32, block);
                for (index, &partner) in partners.iter().enumerate() {
                    swap(position - index, partner as usize);
                }
                position -= partners.len();
            }
        }
        for position in (1..position + 1).rev() {
            swap(position, masked_up_to(self, position as u64) as usize);
        }
        Ok(())
    }

    /// The partners of as many positions as one block gives, from `first` down.
    fn partners_from<'a>(&mut self, first: u32, block: &'a mut [u32]) -> &'a [u32] {
        // Each position takes at least one half, so none of these halves is drawn in vain.
        let len = block.len().min(first as usize);
        let block = &mut block[..len];
        self.fill_halves(block);
        let (mut position, mut read) = (first, 0);
        while read < len {
            let mask = u32::MAX >> position.leading_zeros();
            while read < len && position > mask / 2 {
                let partner = block[read] & mask;
                block[(first - position) as usize] = partner;
                position -= u32::from(partner <= position);
                read += 1;
            }
        }
        &block[..(first - position) as usize]
    }
}
