//! Filling one output from one stream on several threads. Only PCG64 can skip ahead cheaply, so
//! the twister draws on one thread.
//!
//! If each value takes the same number of bits, a thread can jump straight to its part of the
//! stream.
//!
//! With rejection sampling, nobody knows where a value starts until all before it have been drawn.
//! So threads speculate: a thread jumps to a stretch of the stream, guesses that a value starts
//! there, and draws into scratch memory. When the true reader reaches that stretch, both read on
//! until they are at the same position, which they usually are at once. From there on, the guessed
//! values are the true ones.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use bytemuck::Pod;
use polyad_runtime::{
    OutOfMemory, Scratch, available_threads, chunk_len, grain, threads_for, try_for_each_item,
    try_for_each_task,
};

use crate::pcg::Pcg64;
use crate::source::{Source, Unit, with_source};
use crate::{Error, Generator};

/// How many units are drawn at a time, so that they can be worked on while in the first-level
/// cache.
pub(crate) const BLOCK: usize = 2048;

/// The cost of a value for the thread budget: when it comes from a block of bits, and when it is
/// drawn singly.
pub(crate) const COST_IN_BLOCKS: usize = 3;
const COST_SINGLY: usize = 24;

/// Bounds on the values that a thread guesses at a time.
const MIN_GUESSES: usize = 1 << 10;
const MAX_GUESSES: usize = 1 << 14;

/// Works on a piece of the output while it is in cache, given the index of its first element.
pub(crate) type Finish<'a, T> = &'a (dyn Fn(usize, &mut [T]) + Sync);

/// Fills a piece of the output, given the index of its first element.
type FillBlock<'a, T> =
    &'a (dyn Fn(&mut Generator, usize, &mut [T]) -> Result<(), OutOfMemory> + Sync);

/// Fills `out` block by block, for a distribution in which each unit of the stream gives exactly
/// `per_unit` values.
pub(crate) fn fill_evenly<T: Send>(
    generator: &mut Generator,
    (unit, per_unit): (Unit, usize),
    out: &mut [T],
    fill_block: FillBlock<'_, T>,
) -> Result<(), Error> {
    let block_len = BLOCK * per_unit;
    let fill_part = |generator: &mut Generator, start: usize, part: &mut [T]| {
        let mut blocks = part.chunks_mut(block_len).enumerate();
        blocks
            .try_for_each(|(index, block)| fill_block(generator, start + index * block_len, block))
    };
    let part_len = chunk_len(out.len(), grain(COST_IN_BLOCKS));
    let Some(skip) = generator.skipper(unit).filter(|_| part_len < out.len()) else {
        return Ok(fill_part(generator, 0, out)?);
    };
    let part_len = part_len.next_multiple_of(block_len);
    let after = |values: usize| skip(values.div_ceil(per_unit) as u64);
    try_for_each_item(out.chunks_mut(part_len).enumerate(), &|(index, part)| {
        fill_part(&mut after(index * part_len), index * part_len, part)
    })?;
    *generator = after(out.len());
    Ok(())
}

/// A distribution whose parameters are fixed.
pub(crate) trait Distribution: Sync {
    type Value: Pod + Send + Sync;

    /// What its draws read from PCG64.
    fn unit(&self) -> Unit {
        Unit::Word
    }

    fn draw(&self, source: &mut impl Source) -> Self::Value;
}

/// Fills `out`, drawing element `i` from the distribution `at(i)`. If `is_shared`, all elements
/// have the same distribution.
pub(crate) fn fill_from<D: Distribution>(
    generator: &mut Generator,
    (is_shared, at): (bool, impl Fn(usize) -> D),
    out: &mut [D::Value],
    finish: Finish<'_, D::Value>,
) -> Result<(), Error> {
    if is_shared {
        return fill_shared(generator, &at(0), out, finish);
    }
    with_source!(generator, |source| for (index, value) in out.iter_mut().enumerate() {
        *value = at(index).draw(source);
    });
    finish(0, out);
    Ok(())
}

/// Fills `out` from one distribution.
pub(crate) fn fill_shared<D: Distribution>(
    generator: &mut Generator,
    distribution: &D,
    out: &mut [D::Value],
    finish: Finish<'_, D::Value>,
) -> Result<(), Error> {
    let Some(pcg) = generator.plain_pcg().filter(|_| out.len() > 1) else {
        for (index, block) in out.chunks_mut(BLOCK).enumerate() {
            block.fill_with(|| distribution.draw(generator));
            finish(index * BLOCK, block);
        }
        return Ok(());
    };
    let read = |generator: &mut Pcg64, end: u64, out: &mut [D::Value]| {
        generator.on_copy(
            #[inline(always)]
            |generator| {
                let mut count = 0;
                while count < out.len() && generator.position < end {
                    out[count] = distribution.draw(generator);
                    count += 1;
                }
                Ok(count)
            },
        )
    };
    let reader = Reader { unit: distribution.unit(), per_unit: 1, cost: COST_SINGLY, read: &read };
    reader.fill(pcg, out, finish)
}

/// Draws values until the generator reaches the given position or the slice is full, and returns
/// how many it drew. Unless the slice is full, it stops between values, so that a new call gives
/// the values that follow.
type Read<'a, T> = &'a (dyn Fn(&mut Pcg64, u64, &mut [T]) -> Result<usize, OutOfMemory> + Sync);

/// Turns the stream into values that take varying numbers of units.
pub(crate) struct Reader<'a, T> {
    pub unit: Unit,
    /// The most values that one unit gives.
    pub per_unit: usize,
    /// The cost of one value, for the thread budget.
    pub cost: usize,
    pub read: Read<'a, T>,
}

/// The true reader, and the part of the output that it has yet to fill.
struct Front<'a, T> {
    generator: &'a mut Pcg64,
    filled: usize,
    rest: &'a mut [T],
}

/// The values that a stretch of the stream gives, on the guess that a value starts exactly at its
/// beginning.
struct Guess<'a, T> {
    from: Pcg64,
    to: Pcg64,
    scratch: &'a mut [T],
    count: usize,
}

impl<T: Pod + Send + Sync> Reader<'_, T> {
    pub fn fill(
        &self,
        generator: &mut Pcg64,
        out: &mut [T],
        finish: Finish<'_, T>,
    ) -> Result<(), Error> {
        if threads_for(out.len().saturating_mul(self.cost)) > 1 {
            return self.fill_on_threads(generator, out, finish);
        }
        let mut filled = 0;
        while filled < out.len() {
            let end = generator.position + BLOCK as u64;
            let count = (self.read)(generator, end, &mut out[filled..])?;
            finish(filled, &mut out[filled..][..count]);
            filled += count;
        }
        Ok(())
    }

    fn fill_on_threads(
        &self,
        generator: &mut Pcg64,
        out: &mut [T],
        finish: Finish<'_, T>,
    ) -> Result<(), Error> {
        let threads = available_threads();
        // A power of two keeps the guesses in step with methods that read units in pairs.
        let capacity = (out.len() / (16 * threads)).next_power_of_two();
        let capacity = capacity.clamp(MIN_GUESSES, MAX_GUESSES);
        let stretch_len = (capacity / self.per_unit) as u64;
        let origin = generator.clone();
        let front = Mutex::new(Front { generator, filled: 0, rest: out });
        let (claimed, joined) = (AtomicU64::new(0), AtomicU64::new(0));

        let take_stretch = |scratch: &mut [T]| -> Result<bool, OutOfMemory> {
            let stretch = claimed.fetch_add(1, Relaxed);
            let began = Instant::now();
            let from = origin.skipped(self.unit, stretch * stretch_len);
            let mut to = from.clone();
            let count = (self.read)(&mut to, from.position + stretch_len, scratch)?;
            // Waiting for the earlier stretches only saves work. It is not needed for correctness,
            // since `join` itself draws whatever a late thread has left undone.
            let patience = 2 * began.elapsed();
            while joined.load(Relaxed) < stretch && began.elapsed() < patience {
                std::hint::spin_loop();
            }

            let mut front = front.lock().unwrap_or_else(PoisonError::into_inner);
            let (start, rest) = (front.filled, std::mem::take(&mut front.rest));
            let guess = Guess { from, to, scratch, count };
            let (drawn, confirmed) = self.join(front.generator, rest, guess)?;
            let (piece, rest) = rest.split_at_mut(drawn + confirmed.len());
            let is_done = rest.is_empty();
            (front.filled, front.rest) = (start + piece.len(), rest);
            drop(front);
            joined.fetch_max(stretch + 1, Relaxed);

            piece[drawn..].copy_from_slice(confirmed);
            finish(start, piece);
            Ok(is_done)
        };
        try_for_each_task(threads, &|_| {
            let mut scratch = Scratch::new(capacity)?;
            while !take_stretch(&mut scratch)? {}
            Ok(())
        })
    }

    /// Advances `truth` to the end of a guessed stretch, or until `out` is full. Returns how many
    /// values it had to draw into `out`, and the guessed values that follow them.
    fn join<'g>(
        &self,
        truth: &mut Pcg64,
        out: &mut [T],
        Guess { from: mut guess, to, scratch, count }: Guess<'g, T>,
    ) -> Result<(usize, &'g [T]), OutOfMemory> {
        let (mut drawn, mut wrong) = (0, 0);
        while truth.position < to.position && drawn < out.len() {
            if guess.position < truth.position {
                wrong += (self.read)(&mut guess, truth.position, &mut scratch[wrong..])?;
            } else if truth.position < guess.position {
                drawn += (self.read)(truth, guess.position, &mut out[drawn..])?;
            } else if count - wrong < out.len() - drawn {
                *truth = to;
                return Ok((drawn, &scratch[wrong..count]));
            } else {
                // The output ends within this stretch, and only drawing again finds where in the
                // stream its last value ends.
                drawn += (self.read)(truth, u64::MAX, &mut out[drawn..])?;
            }
        }
        Ok((drawn, &[]))
    }
}
