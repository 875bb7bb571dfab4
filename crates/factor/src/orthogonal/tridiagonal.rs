//! The reduction of a Hermitian matrix to a real tridiagonal one.

use polyad_runtime::Scratch;
use polyad_simd::with_simd;

use super::Reflectors;
use super::reflector::Reflector;
use super::sweep::{self, Sums, Update, padded, padded_matrix};
use crate::base::stack::Triangle;
use crate::base::{Real, Rows, RowsMut, Scalar, kernels, line, transfer};
use crate::error::Outcome;

/// `scale · A = H T Hᴴ`, where `H` is the product of the reflectors.
pub struct Tridiagonal<T: Scalar> {
    pub diagonal: Scratch<f64>,
    pub off_diagonal: Scratch<f64>,
    pub reflectors: Reflectors<T>,
    pub scale: T::Real,
}

impl<T: Scalar> Tridiagonal<T> {
    /// Reads one triangle of `a`, which must not be empty.
    pub fn new(a: Rows<T>, triangle: Triangle) -> Outcome<Self> {
        let n = a.height();
        let mut x = padded_matrix(n, n)?;
        let mut square = x.view_mut().into_block(..n, ..n);
        transfer::upper_of_hermitian(square.reborrow(), a, triangle);
        complete_lower(square.reborrow());
        let scale = transfer::normalise(square)?;

        let mut reflectors = Reflectors::new(x, n - 1, n, 1)?;
        let (mut diagonal, mut off_diagonal) = (Scratch::new(n)?, Scratch::new(n - 1)?);
        let (mut update, mut u) = (Update::none(n, n)?, Scratch::new(padded::<T>(n))?);
        let mut sums = Sums::new(u.len(), n * n / 2)?;
        for step in 0..n {
            let (mut x, next) = (reflectors.vectors.view_mut(), step + 1);
            let row = x.row(step);
            update.apply_to_row(step, row, step - step % line::<T>());
            diagonal[step] = row[step].re().widen();
            if next == n {
                break;
            }
            let Reflector { tau, beta } = Reflector::new(&mut row[next..n]);
            off_diagonal[step] = beta.widen();
            row[..next].fill(T::ZERO);
            u.copy_from_slice(row);
            let product = sweep::hermitian(x, next, &update, &u, &mut sums);
            product[..next].fill(T::ZERO);
            prepare(&mut update, &u, tau, product, step - step % line::<T>());
            reflectors.set_tau(step, tau);
        }
        Ok(Self { diagonal, off_diagonal, reflectors, scale })
    }
}

/// Mirrors the squares on the diagonal, as the sweep needs, and zeroes the rest of what lies below.
fn complete_lower<T: Scalar>(mut x: RowsMut<T>) {
    for row in 0..x.height() {
        let square = row - row % line::<T>();
        x.row(row)[..square].fill(T::ZERO);
        (square..row).for_each(|col| x[(row, col)] = x[(col, row)].conj());
        x[(row, row)] = T::from_real(x[(row, row)].re());
    }
}

/// Sets the update `Hᴴ x H = x - uᴴ r - rᴴ u` from `start` on, given the `product` `u x`.
fn prepare<T: Scalar>(update: &mut Update<T>, u: &[T], tau: T, product: &mut [T], start: usize) {
    let Update { columns: [conj_u, conj_r], rows: [new_r, new_u] } = update;
    let (u, r) = (&u[start..], &mut product[start..]);
    with_simd!(|simd| {
        kernels::scale(simd, r, tau.conj());
        let overlap = (tau * kernels::dot(simd, true, u, r)).re();
        kernels::axpy(simd, r, T::from_real(overlap * Real::narrow(-0.5)), u);
        for (vector, row, column) in [(u, new_u, conj_u), (r, new_r, conj_r)] {
            let targets = row[start..].iter_mut().zip(&mut column[start..]);
            for ((plain, conjugate), &item) in targets.zip(vector) {
                (*plain, *conjugate) = (item, item.conj());
            }
        }
    });
}
