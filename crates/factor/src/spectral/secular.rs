//! The secular equation `1 + Σ z[j]² / (p[j] - x) = 0`, and the vectors that its roots give.
//!
//! For singular values, `p` and `x` are their squares. Each root is held as its distance from the
//! nearer pole, so that its distance from every pole has a small relative error. Weights for which
//! the computed roots are exact then give vectors that are orthogonal to working accuracy (Gu and
//! Eisenstat, 1994).

use bytemuck::{Pod, Zeroable};
use polyad_runtime::{Scratch, cost_of_cycles, for_each_item, threads_for, try_for_each_item};
use polyad_simd::{Simd, Vector, spans, vectorized, with_simd};

use crate::base::{Real, RowsMut, batch, kernels, line};
use crate::error::{Fault, Outcome};

/// Enough to bisect an interval of any size to its last bit.
const MAX_STEPS: usize = 200;

/// After this many steps without convergence, every second step is a bisection.
const TRUSTED_STEPS: usize = 12;

/// The value of the zero-weight poles that pad the last vector. True poles are of about unit size.
const FAR: f64 = 1e30;

/// Distinct poles in any order, each with a non-zero weight.
pub struct Equation {
    len: usize,
    poles: Scratch<f64>,
    weights: Scratch<f64>,
    /// For each pole, the index of the next larger one, or `len`.
    successors: Scratch<usize>,
    is_squared: bool,
}

/// The root that follows a pole: it lies at `offset` from the pole whose value is `origin`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Root {
    origin: f64,
    offset: f64,
}

/// The sums of the terms on one side of a point, and of their derivatives.
#[derive(Clone, Copy)]
struct Side {
    value: f64,
    slope: f64,
}

impl Equation {
    /// `ranks` gives the position of each of the `(pole, weight)` terms in ascending order.
    pub fn new(
        terms: impl Iterator<Item = (f64, f64)>,
        ranks: &[usize],
        is_squared: bool,
    ) -> Outcome<Self> {
        let (len, padded) = (ranks.len(), ranks.len().next_multiple_of(line::<f64>()));
        let (mut poles, mut weights) = (Scratch::filled(padded, FAR)?, Scratch::zeroed(padded)?);
        for (index, term) in terms.enumerate() {
            (poles[index], weights[index]) = term;
        }
        let (mut ranked, mut successors) = (Scratch::new(len + 1)?, Scratch::new(len)?);
        ranks.iter().chain([&len]).enumerate().for_each(|(index, &rank)| ranked[rank] = index);
        successors.iter_mut().zip(ranks).for_each(|(next, &rank)| *next = ranked[rank + 1]);
        Ok(Self { len, poles, weights, successors, is_squared })
    }

    pub fn solve(self) -> Outcome<Solution> {
        let threads = threads_for(cost_of_cycles(self.len * (600 + 8 * self.len)));
        let each =
            batch::part_len(self.len, if threads > 1 { 4 * threads } else { 1 }, line::<f64>());
        let mut roots = Scratch::new(self.len)?;
        try_for_each_item(roots.chunks_mut(each).enumerate(), &|(chunk, roots)| {
            for (root, index) in roots.iter_mut().zip(chunk * each..) {
                *root = self.root_after(index).ok_or(Fault::NoConvergence)?;
            }
            Outcome::Ok(())
        })?;
        let mut exact = Scratch::new(self.poles.len())?;
        for_each_item(exact.chunks_mut(each).enumerate(), |(chunk, weights)| {
            self.exact_weights(&roots, chunk * each, weights);
        });
        Ok(Solution { equation: self, roots, exact })
    }

    /// `p - o` for the pole and the origin with these values, to a small relative error.
    #[inline(always)]
    fn gap(&self, pole: f64, origin: f64) -> f64 {
        (pole - origin) * if self.is_squared { pole + origin } else { 1.0 }
    }

    /// The terms whose poles lie below and above a point.
    fn evaluate(&self, at: Root) -> [Side; 2] {
        with_simd!(|simd| self.sum_terms(simd, at))
    }

    #[inline(always)]
    fn sum_terms<S: Simd>(&self, simd: S, at: Root) -> [Side; 2] {
        let (poles, weights, zero) = (&*self.poles, &*self.weights, Vector::zero(simd));
        let (origin, offset) = (Vector::splat(simd, at.origin), Vector::splat(simd, at.offset));
        let [mut low, mut low_slope, mut high, mut high_slope] = [zero; 4];
        spans!(cover_from(simd, 0, poles.len()), |span| {
            let (pole, weight) = (span.load(poles), span.load(weights));
            let gap =
                if self.is_squared { (pole - origin) * (pole + origin) } else { pole - origin };
            let (ratio, is_high) = (weight / (gap - offset), gap.greater(offset));
            let (above, below) = (ratio.if_else(is_high, zero), zero.if_else(is_high, ratio));
            (low, low_slope) =
                (low.add_product(below, weight), low_slope.add_product(below, below));
            high = high.add_product(above, weight);
            high_slope = high_slope.add_product(above, above);
        });
        [
            Side { value: low.reduce_sum(), slope: low_slope.reduce_sum() },
            Side { value: high.reduce_sum(), slope: high_slope.reduce_sum() },
        ]
    }

    /// Li's middle way (1993): each side is modelled by a constant and its nearest pole, with the
    /// right value and slope. A bracket catches any step that goes astray.
    fn root_after(&self, index: usize) -> Option<Root> {
        let (own, next) = (self.poles[index], self.successors[index]);
        let is_last = next == self.len;
        let width = if is_last {
            // The last root lies within `|z|²` of its pole; the margin is for rounding.
            2.01 * self.weights.iter().map(|z| z * z).sum::<f64>()
        } else {
            self.gap(self.poles[next], own)
        };
        let mut root = Root { origin: own, offset: width / 2.0 };
        let [mut low, mut high] = self.evaluate(root);
        // The two poles, and the bracket, as seen from the origin.
        let (mut below, mut above) = (0.0, width);
        if !is_last && 1.0 + low.value + high.value < 0.0 {
            root = Root { origin: self.poles[next], offset: -width / 2.0 };
            (below, above) = (-width, 0.0);
        }
        let (mut floor, mut ceiling) = (below, above);
        for step in 0..MAX_STEPS {
            let (x, value) = (root.offset, 1.0 + low.value + high.value);
            *if value < 0.0 { &mut floor } else { &mut ceiling } = x;
            let noise = 2.0 * (1.0 + high.value - low.value) + x.abs() * (low.slope + high.slope);
            if value.abs() <= f64::EPSILON * noise
                || ceiling - floor <= 2.0 * f64::EPSILON * x.abs()
            {
                return Some(root);
            }
            let (to_below, to_above) = (below - x, above - x);
            // From the midpoint, the two nearest poles' own weights are the better model.
            let (low_weight, high_weight) = if step == 0 && !is_last {
                (self.weights[index].powi(2), self.weights[next].powi(2))
            } else {
                (to_below * to_below * low.slope, to_above * to_above * high.slope)
            };
            let constant = value - low_weight / to_below - high_weight / to_above;
            let guess = if is_last {
                low_weight / constant
            } else if below == 0.0 {
                model_root(constant, low_weight, high_weight, width)
            } else {
                -model_root(-constant, high_weight, low_weight, width)
            };
            let is_trusted = step < TRUSTED_STEPS || step % 2 == 1;
            let is_inside = floor < guess && guess < ceiling;
            root.offset = if is_trusted && is_inside { guess } else { bisect(floor, ceiling) };
            [low, high] = self.evaluate(root);
        }
        None
    }

    /// Löwner's formula, for the poles from `start` on.
    fn exact_weights(&self, roots: &[Root], start: usize, exact: &mut [f64]) {
        let (poles, weights) = (&self.poles[start..], &self.weights[start..]);
        vectorized!(|| {
            exact.fill(1.0);
            for (root, &other) in roots.iter().zip(self.poles.iter()) {
                for (product, &pole) in exact.iter_mut().zip(poles) {
                    let gap = if pole == other { 1.0 } else { self.gap(pole, other) };
                    *product *= (self.gap(pole, root.origin) - root.offset) / gap;
                }
            }
            for (product, &weight) in exact.iter_mut().zip(weights) {
                *product = if weight == 0.0 { 0.0 } else { product.abs().sqrt().copysign(weight) };
            }
        });
    }
}

/// The root of `constant - near / x + far / (width - x)` between zero and `width`.
fn model_root(constant: f64, near: f64, far: f64, width: f64) -> f64 {
    let linear = constant * width + near + far;
    let root = ((constant * width - near + far).powi(2) + 4.0 * near * far).sqrt();
    if linear > 0.0 {
        2.0 * near * width / (linear + root)
    } else {
        (linear - root) / (2.0 * constant)
    }
}

/// A point between two offsets of one sign, which halves the orders of magnitude between them.
fn bisect(floor: f64, ceiling: f64) -> f64 {
    let (small, large) = if floor < 0.0 { (ceiling, floor) } else { (floor, ceiling) };
    if small == 0.0 {
        large / 256.0
    } else if large / small > 4.0 {
        small * (large / small).sqrt()
    } else {
        floor.midpoint(ceiling)
    }
}

/// The root that follows each pole, and the weights for which those roots are exact.
pub struct Solution {
    equation: Equation,
    roots: Scratch<Root>,
    exact: Scratch<f64>,
}

impl Solution {
    /// The eigenvalues or singular values.
    pub fn roots(&self) -> impl Iterator<Item = f64> {
        self.roots.iter().map(|&Root { origin, offset }| {
            if self.equation.is_squared {
                origin + offset / (origin + (origin * origin + offset).sqrt())
            } else {
                origin + offset
            }
        })
    }

    /// Fills each row of `vectors` with a unit vector, for the roots from `first` on.
    pub fn vectors<R: Real>(
        &self,
        kind: VectorSide,
        first: usize,
        mut vectors: RowsMut<R>,
    ) -> Outcome {
        let equation = &self.equation;
        // The entries overflow `f32` until they are normalised.
        let mut wide = Scratch::new(self.exact.len())?;
        let (wide, poles, exact) = (&mut *wide, &*equation.poles, &*self.exact);
        with_simd!(|simd| {
            for (row, &Root { origin, offset }) in (0..vectors.height()).zip(&self.roots[first..]) {
                for ((entry, &pole), &weight) in wide.iter_mut().zip(poles).zip(exact) {
                    let ratio = weight / (equation.gap(pole, origin) - offset);
                    let left = if pole == 0.0 { -1.0 } else { pole * ratio };
                    *entry = if kind == VectorSide::Left { left } else { ratio };
                }
                let factor = kernels::sum_of_squares(simd, wide).sqrt().recip();
                for (to, &entry) in vectors.row(row).iter_mut().zip(&*wide) {
                    *to = R::narrow(entry * factor);
                }
            }
        });
        Ok(())
    }
}

/// Which singular vectors. Eigenvectors are right ones.
#[derive(Clone, Copy, PartialEq)]
pub enum VectorSide {
    Left,
    Right,
}
