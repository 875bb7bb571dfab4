//! Weights in the order in which the tiles read them.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use polyad_runtime::{Result, Scratch, for_each_item};
use polyad_simd::vectorized;

use crate::epilogue::Epilogue;
use crate::product::{Finished, Product};
use crate::tile::{Arithmetic, STRIP};

/// The shape of weights that are given as `[filters][taps][channels]`. A product has one tap.
#[derive(Clone, Copy)]
pub struct FilterShape {
    /// The filters are cut into so many equal groups, and each reads channels of its own.
    pub groups: usize,
    /// The filters in all groups.
    pub filters: usize,
    /// The positions that a filter reads.
    pub taps: usize,
    /// The channels that it reads at each, which lie side by side.
    pub channels: usize,
}

/// Where each row of results reads its input, in elements.
#[derive(Clone, Copy)]
pub struct Patches<'a> {
    /// The length and the stride of each axis of the rows.
    pub axes: &'a [(usize, usize)],
    /// How far each tap is from its row's start.
    pub taps: &'a [usize],
}

impl Patches<'_> {
    pub(crate) fn rows(&self) -> usize {
        self.axes.iter().map(|(len, _)| len).product()
    }

    /// Replaces `starts` with the start of each of these `rows`.
    pub(crate) fn find_starts(&self, rows: Range<usize>, starts: &mut Vec<usize>) {
        let (&(len, stride), outer) = self.axes.split_last().unwrap_or((&(1, 0), &[]));
        starts.clear();
        while let row = rows.start + starts.len()
            && row < rows.end
        {
            let step = |(start, rest): (usize, usize), (len, stride): &(usize, usize)| {
                (start + rest % len * stride, rest / len)
            };
            let (line, _) = outer.iter().rev().fold((0, row / len), step);
            starts.extend((row % len..len).take(rows.end - row).map(|at| line + at * stride));
        }
    }
}

/// Packed weights of any type, as 32-bit words that each hold one term or a few consecutive ones.
///
/// Each group's filters are cut into *strips* of [`STRIP`], and the last is filled with zeros. A strip has
/// a row of words for each step of the sum, and so is read from start to end.
pub(crate) struct Packed {
    pub shape: FilterShape,
    pub arithmetic: Arithmetic,
    pub words: Scratch<u32>,
}

impl Packed {
    /// `word` packs up to a word's worth of weights.
    pub(crate) fn new<T: Sync>(
        weights: &[T],
        shape: FilterShape,
        arithmetic: Arithmetic,
        word: impl Fn(&[T]) -> u32 + Sync,
    ) -> Result<Self> {
        let FilterShape { groups, filters, taps, channels } = shape;
        assert!(filters % groups == 0 && weights.len() == filters * taps * channels);
        assert!(!weights.is_empty());
        let (each, per_word) = (filters / groups, arithmetic.terms_per_word());
        let (strips, depth) = (each.div_ceil(STRIP), taps * channels.div_ceil(per_word));
        let mut words = Scratch::zeroed(groups * strips * depth * STRIP)?;
        for_each_item(words.chunks_mut(depth * STRIP).enumerate(), |(number, strip)| {
            let first = number % strips * STRIP;
            for lane in 0..STRIP.min(each - first) {
                let filter = number / strips * each + first + lane;
                let own = weights[filter * taps * channels..][..taps * channels].chunks(channels);
                let terms = own.flat_map(|tap| tap.chunks(per_word));
                terms
                    .enumerate()
                    .for_each(|(step, terms)| strip[step * STRIP + lane] = word(terms));
            }
        });
        Ok(Self { shape, arithmetic, words })
    }

    /// The words that a filter has for each tap.
    pub(crate) fn tap_words(&self) -> usize {
        self.shape.channels.div_ceil(self.arithmetic.terms_per_word())
    }
}

/// The packed weights of a product or a convolution in single precision.
pub struct Filters(Packed);

impl Filters {
    /// # Panics
    /// If the weights are empty, or not of that shape.
    pub fn new(weights: &[f32], shape: FilterShape) -> Result<Self> {
        Packed::new(weights, shape, Arithmetic::Floats, |terms| terms[0].to_bits()).map(Self)
    }

    /// Fills `out`, which is `[rows][filters]`.
    ///
    /// # Panics
    /// If a patch lies outside `x`, or `out` or the epilogue has another size.
    pub fn apply(
        &self,
        x: &[f32],
        patches: Patches,
        epilogue: Epilogue,
        out: &mut [f32],
    ) -> Result {
        let finish = |mut block: Finished| {
            vectorized!(|| {
                for row in 0..block.starts.len() {
                    let filters = block.filters.clone();
                    let (sums, position, out) = block.row(row);
                    epilogue.finish(cast_slice(sums), filters, position, cast_slice_mut(out));
                }
            })
        };
        Product { weights: &self.0, input: cast_slice(x), patches }
            .run(cast_slice_mut(out), &finish)
    }
}
