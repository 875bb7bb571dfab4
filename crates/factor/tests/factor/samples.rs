//! Seeded matrices, easy and hard, already rounded to a subject's precision.

use polyad_factor::Triangle;

use crate::naive::{C, Mat};
use crate::subject::Subject;

/// A matrix, and its name for messages.
pub type Sample = (String, Mat);

pub struct Source<'a> {
    subject: &'a Subject,
    state: u64,
}

impl<'a> Source<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self { subject, state: 1 }
    }

    /// Uniform in `[-1, 1)`, from Knuth's MMIX generator.
    pub fn real(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    }

    pub fn random(&mut self, m: usize, n: usize) -> Mat {
        self.subject.run.round(&Mat::from_fn(m, n, |_, _| C::new(self.real(), self.real())))
    }

    pub fn stack(&mut self, count: usize, m: usize, n: usize) -> Vec<Mat> {
        (0..count).map(|_| self.random(m, n)).collect()
    }

    /// `a` after a few random reflections on each side, which are the same if `is_similar`.
    pub fn disguise(&mut self, mut a: Mat, is_similar: bool) -> Mat {
        let reflect = |a: Mat, v: &Mat| {
            let (along, factor) = (&v.adjoint() * &a, 2.0 / v.norm().powi(2));
            a.map(|i, j, x| x - v[(i, 0)] * along[(0, j)] * factor).adjoint()
        };
        for _ in 0..3 {
            let left = self.random(a.rows, 1);
            let right = if is_similar { left.clone() } else { self.random(a.cols, 1) };
            a = reflect(reflect(a, &left), &right);
        }
        a
    }

    /// Lists of `k` values that trouble the iterative methods.
    pub fn spectra(&mut self, k: usize) -> Vec<(&'static str, Vec<f64>)> {
        let epsilon = self.subject.epsilon;
        let list = |value: &dyn Fn(f64) -> f64| (0..k).map(|i| value(i as f64)).collect();
        vec![
            ("ill-conditioned", list(&|i| epsilon.powf(i / k as f64))),
            ("rank-deficient", list(&|i| if 3.0 * i < k as f64 { 1.0 + i } else { 0.0 })),
            ("repeated", list(&|i| 1.0 + i % 3.0)),
            ("clustered", list(&|i| 1.0 + i * i * epsilon)),
        ]
    }

    /// One easy matrix if it is large, and otherwise every hard one as well.
    pub fn general(&mut self, m: usize, n: usize) -> Vec<Sample> {
        let (random, extreme) = (self.random(m, n), self.subject.extreme);
        let mut all = vec![("random", random.clone())];
        if self.is_affordable(m, n) {
            let grade =
                |i: usize, len: usize| self.subject.epsilon.powf(3.0 * i as f64 / len as f64);
            all.extend([
                ("huge", random.map(|_, _, x| x * extreme)),
                ("tiny", random.map(|_, _, x| x / extreme)),
                ("graded", random.map(|i, j, x| x * grade(i, m) * grade(j, n))),
                (
                    "graded upwards",
                    random.map(|i, j, x| x * grade(m - 1 - i, m) * grade(n - 1 - j, n)),
                ),
                (
                    "sparse",
                    random.map(|_, _, x| if x.re > 1.0 - 3.0 / n as f64 { x } else { C::ZERO }),
                ),
                ("banded", random.map(|i, j, x| if i.abs_diff(j) <= 1 { x } else { C::ZERO })),
                ("zero", Mat::from_fn(m, n, |_, _| 0.0)),
                ("ones", Mat::from_fn(m, n, |_, _| 1.0)),
                ("identity", Mat::from_fn(m, n, |i, j| f64::from(i == j))),
                ("cycle", Mat::from_fn(m, n, |i, j| f64::from(i == (j + 1) % n))),
                ("Jordan", Mat::from_fn(m, n, |i, j| f64::from(j == i || j == i + 1))),
                ("Hilbert", Mat::from_fn(m, n, |i, j| 1.0 / (i + j + 1) as f64)),
                ("glued Wilkinson", Mat::from_fn(m, n, glued_wilkinson)),
            ]);
            for (name, values) in self.spectra(m.min(n)) {
                all.push((name, self.disguise(Mat::diagonal(m, n, &values), m == n)));
            }
        }
        let finish = |(name, a)| (format!("{name} ({m}, {n})"), self.subject.run.round(&a));
        all.into_iter().map(finish).collect()
    }

    pub fn hermitian(&mut self, n: usize) -> Vec<Sample> {
        let mirror = |a: &Mat| {
            a.map(|i, j, x| {
                if i == j {
                    x.re.into()
                } else if i > j {
                    x
                } else {
                    a[(j, i)].conj()
                }
            })
        };
        self.general(n, n).into_iter().map(|(name, a)| (name, mirror(&a))).collect()
    }

    pub fn definite(&mut self, n: usize) -> Mat {
        let a = self.random(n, n);
        let heavy = a.map(|i, j, x| x + a[(j, i)].conj() + f64::from(i == j) * 3.0 * n as f64);
        self.subject.run.round(&heavy)
    }

    fn is_affordable(&self, m: usize, n: usize) -> bool {
        m.max(n) <= if self.subject.is_thorough { 150 } else { 40 }
    }
}

/// Copies of W₂₁⁺, whose eigenvalues come in close pairs, weakly joined.
fn glued_wilkinson(i: usize, j: usize) -> f64 {
    match i.abs_diff(j) {
        0 => (i % 21).abs_diff(10) as f64,
        1 if i.max(j).is_multiple_of(21) => 1e-7,
        1 => 1.0,
        _ => 0.0,
    }
}

/// A Hermitian matrix with NaN in every part that must not count.
pub fn spoil(a: &Mat, kept: Triangle) -> Mat {
    a.map(|i, j, x| match (i == j, (i > j) == (kept == Triangle::Lower)) {
        (true, _) => C::new(x.re, f64::NAN),
        (false, true) => x,
        (false, false) => f64::NAN.into(),
    })
}
