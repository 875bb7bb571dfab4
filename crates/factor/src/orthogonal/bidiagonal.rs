//! The reduction of a matrix with no more rows than columns to a real lower bidiagonal one.

use polyad_runtime::Scratch;
use polyad_simd::with_simd;

use super::Reflectors;
use super::reflector::Reflector;
use super::sweep::{self, Products, Step, Update, Weights, padded, padded_matrix};
use crate::base::{Matrix, Real, RowsMut, Scalar, kernels, line};
use crate::error::Outcome;

/// `X = G B Hᴴ`, where `G` and `H` are the products of the left and the right reflectors.
pub struct Bidiagonal<T> {
    pub diagonal: Scratch<f64>,
    pub off_diagonal: Scratch<f64>,
    pub left: Reflectors<T>,
    pub right: Reflectors<T>,
}

impl<T: Scalar> Bidiagonal<T> {
    /// Reduces the normalised `(m, n)` matrix that `fill` writes, where `0 < m <= n`.
    pub fn new(m: usize, n: usize, fill: &mut dyn FnMut(RowsMut<T>) -> Outcome) -> Outcome<Self> {
        let mut x = padded_matrix(m, n)?;
        fill(x.view_mut().into_block(..m, ..n))?;
        let mut right = Reflectors::new(x, m, n, 0)?;
        let mut left = Reflectors::new(Matrix::new(m - 1, m)?, m - 1, m, 1)?;
        let (mut diagonal, mut off_diagonal) = (Scratch::new(m)?, Scratch::new(m - 1)?);
        let (mut update, mut u) = (Update::none(m, n)?, Scratch::new(padded::<T>(n))?);
        let mut sums = Products::sums(m, n)?;
        for step in 0..m {
            let (next, start) = (step + 1, step - step % line::<T>());
            let row = right.vectors.view_mut().into_row(step);
            update.apply_to_row(step, row, start);
            let Reflector { tau, beta } = Reflector::new(&mut row[step..n]);
            diagonal[step] = beta.widen();
            row[..step].fill(T::ZERO);
            u.copy_from_slice(row);
            right.set_tau(step, tau);
            if next == m {
                break;
            }

            let pass = Step { corner: (next, step), u: &u, tau, weights: Weights::FirstColumn };
            let products = sweep::general(right.vectors.view_mut(), &update, &pass, &mut sums);
            let (zeros, v) = left.vectors.view_mut().into_row(step).split_at_mut(next);
            zeros.fill(T::ZERO);
            v.copy_from_slice(&products.weights[next..m]);
            let (reflector, factor) = left_reflector(v);
            off_diagonal[step] = reflector.beta.widen();

            // With `y` for `along`, `Gᴴ x H = x - y u - conj(σ) vᴴ z`, where `z = v x - (v y) u`.
            let Update { columns: [y, scaled_v], rows: [old_u, z] } = &mut update;
            y[next..m].copy_from_slice(&products.along[next..m]);
            old_u[start..].copy_from_slice(&u[start..]);
            z[start..].copy_from_slice(&right.vectors.view().row(next)[start..]);
            let (z, y, u, v) = (&mut z[start..], &y[next..m], &u[start..], &*v);
            with_simd!(|simd| {
                kernels::axpy(simd, z, factor, &products.combined[start..]);
                kernels::axpy(simd, z, -kernels::dot(simd, false, v, y), u);
                z[..next - start].fill(T::ZERO);
                for (scaled, &item) in scaled_v[next..].iter_mut().zip(v) {
                    *scaled = (reflector.tau * item).conj();
                }
            });
            left.set_tau(step, reflector.tau);
        }
        Ok(Self { diagonal, off_diagonal, left, right })
    }
}

/// Replaces `v` by its reflector, and returns with it the factor by which its tail was multiplied.
fn left_reflector<T: Scalar>(v: &mut [T]) -> (Reflector<T>, T) {
    let head = v[0];
    let reflector = Reflector::new(v);
    // With weights this small, the weighted sum of the rows has underflowed. They can be dropped,
    // since they are far below the rounding errors of a normalised matrix.
    if reflector.beta.abs1() < T::Real::TINY / T::Real::EPSILON || reflector.tau == T::ZERO {
        v[1..].fill(T::ZERO);
        return (Reflector { tau: T::ZERO, beta: head.re() }, T::ZERO);
    }
    (reflector, T::ONE.div_by(head - T::from_real(reflector.beta)))
}
