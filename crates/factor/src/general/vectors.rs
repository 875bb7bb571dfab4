//! Eigenvectors from a Schur form, by back substitution.

use num_complex::Complex64;
use polyad_runtime::{Scratch, try_for_each_item};
use polyad_simd::with_simd;

use super::balance::Balance;
use super::corner::{self, Block2x2};
use super::double::{Double, converted};
use super::schur::Schur;
use crate::base::{Matrix, Real, Rows, RowsMut, Scalar, kernels, product};
use crate::error::Outcome;

/// The vectors that share each pass over the triangle.
const BAND: usize = 48;

/// A vector is scaled down rather than let an entry grow past this.
const GROWTH: f64 = 1e100;

/// The unit eigenvectors of the original matrix, as rows, where the balanced one is
/// `basisᴴ t basis`.
pub fn from_schur<T: Double>(
    t: Rows<T>,
    basis: Rows<T>,
    balance: &Balance,
) -> Outcome<Matrix<Complex64>> {
    let n = t.height();
    let (mut triangle, mut axes) = (converted(t)?, converted::<T, Complex64>(basis)?);
    let mut schur = Schur::new(triangle.view_mut(), axes.view_mut());
    for at in (0..n).filter(|&at| corner::side_from(t, at) == 2) {
        schur.rotate_to(at, Block2x2::of(t, at));
    }
    (0..n).for_each(|row| schur.basis.row(row).iter_mut().for_each(|x| *x = x.conj()));

    // The second vector of a conjugate pair is the conjugate of the first, so it is not solved for.
    let wanted: Vec<_> =
        (0..n).filter(|&at| at == 0 || corner::side_from(t, at - 1) == 1).collect();
    let mut balanced = Matrix::new(wanted.len(), n)?;
    try_for_each_item(balanced.view_mut().bands(BAND), &|(start, band)| {
        let indices = &wanted[start..start + band.height()];
        let len = indices[indices.len() - 1] + 1;
        let mut x = Matrix::zeroed(indices.len(), len)?;
        substitute(triangle.view(), indices, x.view_mut());
        product::multiply(band, x.view(), axes.view().block(..len, ..))
    })?;

    let mut vectors = triangle;
    let (mut rows, mut parts) = (vectors.view_mut(), Scratch::new(n)?);
    for (index, &at) in wanted.iter().enumerate() {
        balance.undo(balanced.view().row(index), rows.row(at));
        let is_pair = corner::side_from(t, at) == 2;
        if T::IS_COMPLEX || is_pair {
            make_largest_real(rows.row(at));
        } else {
            keep_larger_part(rows.row(at), &mut parts);
        }
        if is_pair {
            let [first, second] = rows.rows([at, at + 1]);
            second.iter_mut().zip(first).for_each(|(to, from)| *to = from.conj());
        }
    }
    Ok(vectors)
}

/// Finds the eigenvector of the triangular `t` for each of the ascending `indices`, in zeroed rows.
fn substitute(t: Rows<Complex64>, indices: &[usize], mut vectors: RowsMut<Complex64>) {
    indices.iter().enumerate().for_each(|(row, &index)| vectors[(row, index)] = Complex64::ONE);
    with_simd!(|simd| {
        for step in (0..vectors.width()).rev() {
            for (row, &index) in indices.iter().enumerate().filter(|&(_, &index)| index > step) {
                let (x, value) = (&mut vectors.row(row)[step..=index], t[(index, index)]);
                let mut sum = kernels::dot(simd, false, &x[1..], &t.row(step)[step + 1..]);
                // Equal eigenvalues are moved apart by one rounding error, which keeps the residual
                // small.
                let least = (f64::EPSILON * value.abs1()).max(f64::TINY);
                let gap = value - t[(step, step)];
                let gap = if gap.abs1() < least { least.into() } else { gap };
                if sum.abs1() > GROWTH * gap.abs1() {
                    let factor = gap.abs1() / sum.abs1();
                    x.iter_mut().for_each(|entry| *entry *= factor);
                    sum = sum / sum.abs1() * gap.abs1();
                }
                x[0] = sum.div_by(gap);
            }
        }
    });
}

fn normalise(x: &mut [Complex64]) {
    let length = kernels::norm(x);
    x.iter_mut().for_each(|entry| *entry /= length);
}

/// LAPACK's choice of phase.
fn make_largest_real(x: &mut [Complex64]) {
    normalise(x);
    let size = |index: &usize| x[*index].norm_sqr();
    let largest = (0..x.len()).rev().max_by(|i, j| size(i).total_cmp(&size(j))).unwrap_or(0);
    let turn = x[largest].conj() / size(&largest).sqrt();
    x.iter_mut().for_each(|entry| *entry *= turn);
    x[largest].im = 0.0;
}

/// For a real eigenvalue of a real matrix, both parts of an eigenvector are eigenvectors.
fn keep_larger_part(x: &mut [Complex64], parts: &mut [f64]) {
    let [re, im] = [Complex64::re, Complex64::im].map(|part| {
        parts.iter_mut().zip(&*x).for_each(|(to, &entry)| *to = part(entry));
        kernels::norm(parts)
    });
    x.iter_mut()
        .for_each(|entry| *entry = if re >= im { entry.re / re } else { entry.im / im }.into());
}
