//! The normal draws of NumPy's `RandomState`, by the polar method of Marsaglia and Bray (1964): a
//! point in the unit disc gives two draws.

use polyad_simd::vectorized;

use crate::Generator;
use crate::schedule::{BLOCK, Finish};
use crate::source::Source;

/// How many pairs are made at a time.
const PAIRS: usize = BLOCK / 8;

impl Generator {
    pub(crate) fn polar_normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let point @ [x, y] = [centred(self.fraction()), centred(self.fraction())];
            let square = squared_radius(point);
            if is_in_disc(square) {
                let stretch = stretch(square, square.ln());
                self.spare_normal = Some(stretch * x);
                return stretch * y;
            }
        }
    }

    /// Fills `out` with the numbers that [`Self::polar_normal`] would give.
    pub(crate) fn fill_polar(&mut self, out: &mut [f64], finish: Finish<'_, f64>) {
        for (index, block) in out.chunks_mut(2 * PAIRS).enumerate() {
            let (first, rest) = block.split_at_mut(self.spare_normal.is_some().into());
            first.fill_with(|| self.polar_normal());
            let (pairs, last) = rest.as_chunks_mut();
            if !pairs.is_empty() {
                self.fill_pairs(pairs);
            }
            last.fill_with(|| self.polar_normal());
            finish(index * 2 * PAIRS, block);
        }
    }

    /// Works in three passes, so that rejection takes no branch and the roots are vectorised.
    fn fill_pairs(&mut self, pairs: &mut [[f64; 2]]) {
        let mut kept = 0;
        while kept < pairs.len() {
            // Only as many points as are missing are drawn, so none has to be given back.
            let fresh = kept..pairs.len();
            self.fill_block(pairs[fresh.clone()].as_flattened_mut(), centred);
            for index in fresh {
                let point = pairs[index];
                pairs[kept] = point;
                kept += usize::from(is_in_disc(squared_radius(point)));
            }
        }
        let mut logarithms = [0.0; PAIRS];
        for (logarithm, &point) in logarithms.iter_mut().zip(&*pairs) {
            *logarithm = squared_radius(point).ln();
        }
        vectorized!(|| {
            for (point, &logarithm) in pairs.iter_mut().zip(&logarithms) {
                let stretch = stretch(squared_radius(*point), logarithm);
                *point = [stretch * point[1], stretch * point[0]];
            }
        });
    }
}

#[inline(always)]
fn centred(fraction: f64) -> f64 {
    2.0 * fraction - 1.0
}

#[inline(always)]
fn squared_radius([x, y]: [f64; 2]) -> f64 {
    x * x + y * y
}

#[inline(always)]
fn is_in_disc(square: f64) -> bool {
    (square < 1.0) & (square != 0.0)
}

#[inline(always)]
fn stretch(square: f64, ln_square: f64) -> f64 {
    (-2.0 * ln_square / square).sqrt()
}
