//! The blocks of side two on the diagonal of a Hessenberg matrix.

use num_complex::Complex64;

use super::double::{Double, convert};
use crate::base::{Real, Rows, Scalar};

/// What a 2 × 2 block decomposes into.
#[derive(Clone, Copy)]
pub struct Block2x2 {
    /// If they are a conjugate pair, the one with a positive imaginary part comes first.
    pub values: [Complex64; 2],
    /// The first value's eigenvector, of any length.
    pub vector: [Complex64; 2],
}

impl Block2x2 {
    /// The block of `h` whose first row and column are `at`.
    pub fn of<T: Double>(h: Rows<T>, at: usize) -> Self {
        let ([a, b], [c, d]) =
            ([0, 1].map(|j| h[(at, at + j)]), [0, 1].map(|j| h[(at + 1, at + j)]));
        let half_gap = (a - d).scaled(0.5);
        let size = half_gap.abs1().max(b.abs1().sqrt() * c.abs1().sqrt());
        let scale = size.max(f64::MIN_POSITIVE).unit_scale();
        let (large, small) = if b.abs1() > c.abs1() { (b, c) } else { (c, b) };
        let (half_gap, product) = (half_gap.scaled(scale), large * small.scaled(scale));
        let square = half_gap * half_gap + product.scaled(scale);

        let [half_gap, product, square, a, c, d] =
            [half_gap, product, square, a, c, d].map(convert::<T, Complex64>);
        // Of the two roots, the one that adds to the gap without cancellation.
        let root = square_root(square);
        let is_opposed = half_gap.re * root.re + half_gap.im * root.im < 0.0;
        let lead = if is_opposed { half_gap - root } else { half_gap + root };
        let values = if !T::IS_COMPLEX && square.re < 0.0 {
            let first = d + lead / scale;
            [first, first.conj()]
        } else {
            // Each is a correction to its own diagonal entry, so a small one keeps its digits.
            let correction = if lead == Complex64::ZERO { lead } else { product.div_by(lead) };
            [a + correction, d - correction]
        };
        Self { values, vector: [lead / scale, c] }
    }

    /// Whether a matrix of `T`s can make this block triangular.
    pub fn splits<T: Double>(&self) -> bool {
        T::IS_COMPLEX || self.values[0].im == 0.0
    }
}

/// The principal root, with no cancellation; that of a negative number points up.
fn square_root(x: Complex64) -> Complex64 {
    let modulus = if x.im == 0.0 { x.re.abs() } else { x.norm() };
    let large = x.re.abs().midpoint(modulus).sqrt();
    let small = if x.im == 0.0 { 0.0 } else { x.im / (2.0 * large) };
    match (x.re >= 0.0, x.im < 0.0) {
        (true, _) => Complex64::new(large, small),
        (false, false) => Complex64::new(small, large),
        (false, true) => Complex64::new(-small, -large),
    }
}

/// The side of the block that starts at `at` on the diagonal of a matrix in Schur form.
pub fn side_from<T: Double>(t: Rows<T>, at: usize) -> usize {
    if at + 1 < t.height() && t[(at + 1, at)] != T::ZERO { 2 } else { 1 }
}

/// The side of the block that ends just before `end`.
pub fn side_until<T: Double>(t: Rows<T>, end: usize) -> usize {
    if end >= 2 { side_from(t, end - 2) } else { 1 }
}

/// The eigenvalues of a matrix in Schur form, in the order of its diagonal.
pub fn eigenvalues<T: Double>(t: Rows<T>) -> Vec<Complex64> {
    let mut values = Vec::with_capacity(t.height());
    while values.len() < t.height() {
        match (values.len(), side_from(t, values.len())) {
            (at, 1) => values.push(convert(t[(at, at)])),
            (at, _) => values.extend(Block2x2::of(t, at).values),
        }
    }
    values
}
