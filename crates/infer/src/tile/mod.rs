//! The innermost loops: a few rows of input times a few vectors of filters, with the sums in registers.

#[cfg(target_arch = "x86_64")]
mod x86;

use polyad_simd::{Portable, Scalar, Simd, Vector, dispatch, prefetch, vectorized};

/// The filters in a strip. A step of their sums reads one cache line.
pub(crate) const STRIP: usize = 16;
/// The filters in a panel: as many as the widest tile takes.
pub(crate) const PANEL: usize = 4 * STRIP;
pub(crate) const TILE_ROWS: usize = 6;
const MOST_VECTORS: usize = 4;

/// What a 32-bit word holds, and so how two are multiplied.
#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    /// One `f32`.
    Floats,
    /// Two `i16`. Bytes are widened to these, since x86's older products of bytes saturate.
    Pairs,
    /// Four `u8` of input, or four `i8` of weights.
    #[cfg(target_arch = "x86_64")]
    Quads(x86::Quads),
}

/// Consecutive words of a patch.
pub(crate) struct Run {
    /// In bytes, from the row's start.
    pub offset: usize,
    pub words: usize,
}

/// Some rows, times a stretch of one panel's depth.
pub(crate) struct Block<'a> {
    pub input: *const u8,
    /// Where each row starts, in elements of `itemsize` bytes.
    pub starts: &'a [usize],
    pub itemsize: usize,
    pub runs: &'a [Run],
    /// The words in all the runs.
    pub depth: usize,
    /// The block's first step, in the first of its `strips`. Those are `strip_len` words apart.
    pub weights: *const u32,
    pub strips: usize,
    pub strip_len: usize,
    /// The weights of the block that follows, which are fetched meanwhile.
    pub next: *const u32,
    /// [`PANEL`] words for each row.
    pub sums: *mut u32,
    pub accumulate: bool,
}

/// Multiplies words in vectors.
trait Unit: Copy {
    type Words: Copy + bytemuck::Zeroable;
    const LANES: usize = size_of::<Self::Words>() / 4;

    fn splat(self, word: u32) -> Self::Words;
    fn multiply_add(
        self,
        sums: Self::Words,
        input: Self::Words,
        weights: Self::Words,
    ) -> Self::Words;
}

#[derive(Clone, Copy)]
struct Floats<S>(S);

impl<S: Simd> Unit for Floats<S> {
    type Words = S::Raw<f32>;

    #[inline(always)]
    fn splat(self, word: u32) -> Self::Words {
        self.0.splat(f32::from_bits(word))
    }

    #[inline(always)]
    fn multiply_add(
        self,
        sums: Self::Words,
        input: Self::Words,
        weights: Self::Words,
    ) -> Self::Words {
        let vector = |raw| Vector::<S, f32>::new(self.0, raw);
        vector(sums).add_product(vector(input), vector(weights)).raw
    }
}

#[derive(Clone, Copy)]
struct PortablePairs;

impl Unit for PortablePairs {
    type Words = [i32; 4];

    #[inline(always)]
    fn splat(self, word: u32) -> [i32; 4] {
        [word as i32; 4]
    }

    #[inline(always)]
    fn multiply_add(self, sums: [i32; 4], input: [i32; 4], weights: [i32; 4]) -> [i32; 4] {
        std::array::from_fn(|lane| {
            let (x, w) = (input[lane], weights[lane]);
            sums[lane]
                .wrapping_add(i32::from(x as i16) * i32::from(w as i16) + (x >> 16) * (w >> 16))
        })
    }
}

impl Arithmetic {
    /// The quickest exact way to multiply bytes at the vector level in use. `pairs_fit` tells whether any
    /// two weights, each times a byte, add up within 16 bits.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 asks"))]
    pub(crate) fn of_bytes(pairs_fit: impl FnOnce() -> bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(quads) = x86::Quads::detect(pairs_fit) {
            return Self::Quads(quads);
        }
        Self::Pairs
    }

    /// The bytes in an element of the input.
    pub(crate) fn itemsize(self) -> usize {
        match self {
            Self::Floats => 4,
            Self::Pairs => 2,
            #[cfg(target_arch = "x86_64")]
            Self::Quads(_) => 1,
        }
    }

    pub(crate) fn terms_per_word(self) -> usize {
        4 / self.itemsize()
    }

    /// Sets the block's sums, or adds to them.
    ///
    /// # Safety
    /// The runs of each row, the `depth` steps of each strip and the sums must be valid memory.
    pub(crate) unsafe fn multiply(self, block: &Block) {
        // SAFETY: the caller's promises.
        unsafe {
            match self {
                Self::Floats => dispatch!(
                    |simd| vectorized!(simd, || tiles(Floats(simd), block)),
                    scalar: Portable::<_, 16>(Scalar)
                ),
                #[cfg(target_arch = "x86_64")]
                Self::Pairs => x86::pairs(block),
                #[cfg(not(target_arch = "x86_64"))]
                Self::Pairs => tiles(PortablePairs, block),
                #[cfg(target_arch = "x86_64")]
                Self::Quads(quads) => quads.multiply(block),
            }
        }
    }
}

/// # Safety
/// As for [`Arithmetic::multiply`].
#[inline(always)]
unsafe fn tiles<U: Unit>(unit: U, block: &Block) {
    // Only with 32 registers of 16 lanes does a tile take several strips.
    let together = if U::LANES == STRIP { block.strips } else { 1 };
    let (rows, count) = (block.starts.len(), block.starts.len().div_ceil(TILE_ROWS));
    // Each tile fetches an equal share of one of the next block's strips.
    let pace = 4 * STRIP / (count / together).max(1);
    for strip in (0..block.strips).step_by(together) {
        for number in 0..count {
            let (first, end) = (number * rows / count, (number + 1) * rows / count);
            let ahead = block.next.wrapping_add((strip + number % together) * block.strip_len);
            let ahead = ahead.wrapping_byte_add(number / together * pace * block.depth);
            macro_rules! shapes {
                ($($rows:literal)*) => {
                    match (end - first, together) {
                        $(
                            ($rows, 2) if U::LANES == STRIP => tile::<U, $rows, 2>(unit, block, (first, strip), (ahead, pace)),
                            ($rows, 3) if U::LANES == STRIP => tile::<U, $rows, 3>(unit, block, (first, strip), (ahead, pace)),
                            ($rows, 4) if U::LANES == STRIP => tile::<U, $rows, 4>(unit, block, (first, strip), (ahead, pace)),
                            ($rows, _) => tile::<U, $rows, 1>(unit, block, (first, strip), (ahead, pace)),
                        )*
                        _ => unreachable!("no tile is taller"),
                    }
                };
            }
            // SAFETY: the tile lies within the block.
            unsafe { shapes!(1 2 3 4 5 6) }
        }
    }
}

/// The tile at a `row` and a `strip`. At each step it fetches `ahead`, which moves by `pace` bytes.
///
/// # Safety
/// As for [`Arithmetic::multiply`], and the tile must lie within the block.
#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "the loops must unroll, to keep the sums in registers"
)]
unsafe fn tile<U: Unit, const ROWS: usize, const STRIPS: usize>(
    unit: U,
    block: &Block,
    (row, strip): (usize, usize),
    (mut ahead, pace): (*const u32, usize),
) {
    let (vectors, zero) = (STRIPS * STRIP / U::LANES, <U::Words as bytemuck::Zeroable>::zeroed());
    let mut sums = [[zero; MOST_VECTORS]; ROWS];
    // SAFETY: the caller's promises cover each address that is read or written.
    unsafe {
        let home = block.sums.add(row * PANEL + strip * STRIP);
        let place = |r: usize, v: usize| home.add(r * PANEL + v * U::LANES).cast::<U::Words>();
        if block.accumulate {
            for r in 0..ROWS {
                for v in 0..vectors {
                    sums[r][v] = place(r, v).read_unaligned();
                }
            }
        }
        let mut rows = [block.input; ROWS];
        for r in 0..ROWS {
            rows[r] = block.input.add(block.starts[row + r] * block.itemsize);
        }
        let mut weights = block.weights.add(strip * block.strip_len);
        for run in block.runs {
            for offset in (0..run.words).map(|word| run.offset + 4 * word) {
                prefetch(ahead);
                ahead = ahead.wrapping_byte_add(pace);
                let mut own = [zero; MOST_VECTORS];
                for v in 0..vectors {
                    let at = v * U::LANES / STRIP * block.strip_len + v * U::LANES % STRIP;
                    own[v] = weights.add(at).cast::<U::Words>().read_unaligned();
                }
                for r in 0..ROWS {
                    let input = unit.splat(rows[r].add(offset).cast::<u32>().read_unaligned());
                    for v in 0..vectors {
                        sums[r][v] = unit.multiply_add(sums[r][v], input, own[v]);
                    }
                }
                weights = weights.add(STRIP);
            }
        }
        for r in 0..ROWS {
            for v in 0..vectors {
                place(r, v).write_unaligned(sums[r][v]);
            }
        }
    }
}
