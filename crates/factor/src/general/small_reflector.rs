//! Reflectors of two to four entries, which QR iteration makes by the million.

use polyad_simd::{Simd, Vector, spans, vectorized, with_simd};

use super::double::Double;
use crate::base::{Real, RowsMut};

const MAX_LEN: usize = 4;

/// `P = I - tau v vᴴ` on the indices `start..start + len`, where `v` starts with one.
#[derive(Clone, Copy)]
pub struct SmallReflector<T> {
    pub start: usize,
    len: usize,
    v: [T; MAX_LEN],
    tau: T,
}

impl<T: Double> SmallReflector<T> {
    /// The reflector for which `P column` is zero after its first entry, and that entry.
    #[inline]
    pub fn zeroing(start: usize, column: &[T]) -> (Self, T) {
        let (len, mut v) = (column.len(), [T::ZERO; MAX_LEN]);
        v.iter_mut().zip(column).for_each(|(to, &x)| *to = x);
        if v[1..].iter().all(|&x| x == T::ZERO) {
            return (Self { start, len, v, tau: T::ZERO }, column[0]);
        }
        let sum_squares = |v: &[T]| v.iter().map(|x| x.modulus_squared()).sum::<f64>();
        let (mut squares, mut unscale) = (sum_squares(&v), 1.0);
        if !(f64::TINY..f64::MAX).contains(&squares) {
            let scale = v.iter().fold(0.0, |size, x| x.abs1().max(size)).unit_scale();
            v = v.map(|x| x.scaled(scale));
            (squares, unscale) = (sum_squares(&v), 1.0 / scale);
        }
        let beta = -squares.sqrt().copysign(v[0].re());
        let head = v[0] - T::from_real(beta);
        let factor = T::ONE.div_by(head);
        v = v.map(|x| x * factor);
        v[0] = T::ONE;
        (Self { start, len, v, tau: -head.conj().divided(beta) }, T::from_real(beta * unscale))
    }

    /// `x = P x` for each of `reflectors` in turn, where the first row of `x` has index `first`.
    pub fn reflect_rows(reflectors: &[Self], mut x: RowsMut<T>, first: usize) {
        if x.width() == 0 {
            return;
        }
        with_simd!(|simd| {
            for reflector in reflectors.iter().filter(|reflector| reflector.tau != T::ZERO) {
                let at = reflector.start - first;
                match reflector.len {
                    2 => reflector.reflect_these(simd, x.rows([at, at + 1])),
                    3 => reflector.reflect_these(simd, x.rows([at, at + 1, at + 2])),
                    _ => reflector.reflect_these(simd, x.rows([at, at + 1, at + 2, at + 3])),
                }
            }
        });
    }

    #[inline(always)]
    fn reflect_these<S: Simd, const N: usize>(&self, simd: S, rows: [&mut [T]; N]) {
        let (mut gather, mut scatter) = ([Vector::zero(simd); N], [Vector::zero(simd); N]);
        for i in 0..N {
            gather[i] = Vector::splat(simd, self.v[i].conj());
            scatter[i] = Vector::splat(simd, -self.tau * self.v[i]);
        }
        spans!(cover(simd, rows[0].len()), |span| {
            let mut old = [span.load(rows[0]); N];
            let mut sum = old[0];
            for i in 1..N {
                old[i] = span.load(rows[i]);
                sum = sum.add_product(gather[i], old[i]);
            }
            for i in 0..N {
                span.store(rows[i], old[i].add_product(scatter[i], sum));
            }
        });
    }

    /// `x = x Pᴴ`.
    pub fn reflect_columns(&self, x: RowsMut<T>) {
        if self.tau != T::ZERO {
            vectorized!(|| match self.len {
                2 => self.reflect_each::<2>(x),
                3 => self.reflect_each::<3>(x),
                _ => self.reflect_each::<4>(x),
            });
        }
    }

    #[inline(always)]
    fn reflect_each<const N: usize>(&self, x: RowsMut<T>) {
        let (v, scatter) = (self.v, self.v.map(|entry| (self.tau * entry).conj()));
        let mut x = x.into_block(.., self.start..self.start + N);
        for row in 0..x.height() {
            let row = x.row(row);
            let sum = (1..N).fold(row[0], |sum, i| sum + row[i] * v[i]);
            for i in 0..N {
                row[i] -= sum * scatter[i];
            }
        }
    }
}
