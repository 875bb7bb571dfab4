//! Complex matrices with textbook arithmetic, which share no code with the library.

use std::ops::{Index, IndexMut, Mul};

pub use num_complex::Complex64 as C;

#[derive(Clone, Debug, PartialEq)]
pub struct Mat {
    pub rows: usize,
    pub cols: usize,
    pub data: Vec<C>,
}

impl Mat {
    pub fn from_fn<X: Into<C>>(
        rows: usize,
        cols: usize,
        mut entry: impl FnMut(usize, usize) -> X,
    ) -> Self {
        Self {
            rows,
            cols,
            data: (0..rows * cols).map(|at| entry(at / cols, at % cols).into()).collect(),
        }
    }

    pub fn from_rows<const N: usize>(rows: &[[f64; N]]) -> Self {
        Self::from_fn(rows.len(), N, |i, j| rows[i][j])
    }

    pub fn diagonal<X: Into<C> + Copy>(rows: usize, cols: usize, values: &[X]) -> Self {
        Self::from_fn(rows, cols, |i, j| if i == j { values[i].into() } else { C::ZERO })
    }

    pub fn identity(n: usize) -> Self {
        Self::diagonal(n, n, &vec![1.0; n])
    }

    pub fn map<X: Into<C>>(&self, entry: impl Fn(usize, usize, C) -> X) -> Self {
        Self::from_fn(self.rows, self.cols, |i, j| entry(i, j, self[(i, j)]))
    }

    pub fn adjoint(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |i, j| self[(j, i)].conj())
    }

    /// Whether it is zero wherever `is_kept` is false.
    pub fn is_within(&self, is_kept: fn(&usize, &usize) -> bool) -> bool {
        *self == self.map(|i, j, x| if is_kept(&i, &j) { x } else { C::ZERO })
    }

    /// The Frobenius norm. It is NaN if any entry is.
    pub fn norm(&self) -> f64 {
        let largest = self.data.iter().fold(f64::MIN_POSITIVE, |size, x| size.max(x.l1_norm()));
        self.data.iter().map(|x| (x / largest).norm_sqr()).sum::<f64>().sqrt() * largest
    }

    pub fn distance(&self, other: &Self) -> f64 {
        assert_eq!((self.rows, self.cols), (other.rows, other.cols));
        self.map(|i, j, x| x - other[(i, j)]).norm()
    }

    /// How far the columns are from orthonormal.
    pub fn skew(&self) -> f64 {
        (&self.adjoint() * self).distance(&Self::identity(self.cols))
    }

    /// The sign and the logarithm of a determinant that is in range, by plain elimination.
    pub fn slogdet(&self) -> (C, f64) {
        let (n, mut a, mut sign, mut product) = (self.rows, self.clone(), C::ONE, 1.0);
        for k in 0..n {
            let pivot =
                (k..n).max_by(|&x, &y| a[(x, k)].norm().total_cmp(&a[(y, k)].norm())).unwrap();
            (0..n).for_each(|j| a.data.swap(k * n + j, pivot * n + j));
            let (phase, size) = (a[(k, k)] / a[(k, k)].norm(), a[(k, k)].norm());
            sign *= if pivot == k { phase } else { -phase };
            product *= size;
            for i in k + 1..n {
                let multiplier = a[(i, k)] / size * phase.conj();
                (k..n).for_each(|j| a[(i, j)] = a[(i, j)] - multiplier * a[(k, j)]);
            }
        }
        (sign, f64::ln(product))
    }
}

impl Mul for &Mat {
    type Output = Mat;

    fn mul(self, other: &Mat) -> Mat {
        assert_eq!(self.cols, other.rows);
        let mut product = Mat::from_fn(self.rows, other.cols, |_, _| 0.0);
        for (i, row) in product.data.chunks_mut(other.cols.max(1)).enumerate() {
            for k in (0..self.cols).filter(|&k| self[(i, k)] != C::ZERO) {
                let (factor, terms) = (self[(i, k)], &other.data[k * other.cols..]);
                row.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
            }
        }
        product
    }
}

impl Index<(usize, usize)> for Mat {
    type Output = C;

    fn index(&self, (i, j): (usize, usize)) -> &C {
        &self.data[i * self.cols + j]
    }
}

impl IndexMut<(usize, usize)> for Mat {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut C {
        &mut self.data[i * self.cols + j]
    }
}
