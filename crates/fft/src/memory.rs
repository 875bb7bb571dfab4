//! Where a transform reads, writes and works.

use bytemuck::Pod;
use polyad_runtime::with_scratch;

use crate::Error;

/// The most working memory that stays with a thread between calls.
const MOST_SCRATCH_BYTES: usize = 4 << 20;

/// The scalars of an input and an output.
pub enum Buffers<'a, T> {
    Apart(&'a [T], &'a mut [T]),
    InPlace(&'a mut [T]),
}

impl<'a, T> Buffers<'a, T> {
    pub(crate) fn input(&self) -> &[T] {
        match self {
            Self::Apart(input, _) => input,
            Self::InPlace(data) => data,
        }
    }

    pub(crate) fn output(&mut self) -> &mut [T] {
        let (Self::Apart(_, output) | Self::InPlace(output)) = self;
        output
    }

    /// Cuts the buffers into parts that have these lengths in the input and in the output.
    pub(crate) fn chunks(self, [from, to]: [usize; 2]) -> impl Iterator<Item = Self> {
        let (input, output) = match self {
            Self::Apart(input, output) => (input, output),
            Self::InPlace(data) => (&[][..], data),
        };
        let mut inputs = input.chunks(from);
        output.chunks_mut(to).map(move |output| match inputs.next() {
            Some(input) => Self::Apart(input, output),
            None => Self::InPlace(output),
        })
    }
}

/// Lends `work` memory for `len` elements of arbitrary value.
pub(crate) fn with_memory<T: Pod, R>(
    len: usize,
    work: impl FnOnce(&mut [T]) -> R,
) -> Result<R, Error> {
    let bytes = len.saturating_mul(size_of::<T>());
    if bytes <= MOST_SCRATCH_BYTES {
        return Ok(with_scratch(len, work));
    }
    // Off a cache line's boundary, every vector would straddle two lines.
    const LINE: usize = 64;
    let padded = len.saturating_add(LINE / size_of::<T>());
    let mut memory =
        bytemuck::try_zeroed_slice_box::<T>(padded).map_err(|()| Error::OutOfMemory { bytes })?;
    let skipped = memory.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
    Ok(work(&mut memory[skipped..][..len]))
}

/// Checks that `bytes` can be had, before code that aborts if they cannot.
pub(crate) fn probe(bytes: usize) -> Result<(), Error> {
    let mut memory = Vec::<u8>::new();
    memory.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory { bytes })?;
    // An allocation that is never used may be optimised away, and then never fails.
    std::hint::black_box(&memory);
    Ok(())
}
