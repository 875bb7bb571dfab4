//! The reduction of a square matrix to an upper Hessenberg one.

use polyad_runtime::Scratch;
use polyad_simd::with_simd;

use super::Reflectors;
use super::reflector::Reflector;
use super::sweep::{self, Products, Step, Update, Weights, padded, padded_matrix};
use crate::base::{Matrix, RowsMut, Scalar, kernels, transfer};
use crate::error::Outcome;

/// Replaces `a`, which must not be empty, by `Hᴴ a H`. `H` is the product of the reflectors.
pub fn reduce<T: Scalar>(a: RowsMut<T>) -> Outcome<Reflectors<T>> {
    let n = a.height();
    let mut matrix = padded_matrix(n, n)?;
    let mut x = matrix.view_mut();
    transfer::adjoint(x.block(..n, ..n), a.view());
    let mut reflectors = Reflectors::new(Matrix::new(n - 1, n)?, n - 1, n, 1)?;
    let (mut update, mut u) = (Update::none(n, n)?, Scratch::zeroed(padded::<T>(n))?);
    let mut sums = Products::sums(n, n)?;
    for step in 0..n {
        let (row, next) = (x.row(step), step + 1);
        update.apply_to_row(step, row, 0);
        if next == n {
            break;
        }
        u[..n].fill(T::ZERO);
        u[next..n].swap_with_slice(&mut row[next..n]);
        let Reflector { tau, beta } = Reflector::new(&mut u[next..n]);
        row[next] = T::from_real(beta);
        reflectors.vectors.view_mut().row(step).copy_from_slice(&u[..n]);
        reflectors.set_tau(step, tau);

        let pass = Step { corner: (next, 0), u: &u, tau, weights: Weights::Reflector };
        let products = sweep::general(x.reborrow(), &update, &pass, &mut sums);
        // With `y` for `along`, `Hᴴ x H = x - y u - conj(τ) uᴴ z`, where `z = u x - (u y) u`.
        let Update { columns: [y, scaled_u], rows: [old_u, z] } = &mut update;
        y.copy_from_slice(products.along);
        old_u.copy_from_slice(&u);
        z.copy_from_slice(products.combined);
        scaled_u.iter_mut().zip(u.iter()).for_each(|(scaled, &item)| *scaled = (tau * item).conj());
        let u = &*u;
        with_simd!(|simd| kernels::axpy(simd, z, -kernels::dot(simd, false, u, y), u));
    }
    transfer::adjoint(a, x.view().block(..n, ..n));
    Ok(reflectors)
}
