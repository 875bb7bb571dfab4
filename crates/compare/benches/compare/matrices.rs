//! Square matrices beside ndarray and faer, each in its library's own order and idiom.
//!
//! faer runs both with its threads and without, and the fastest of the rivals counts.

use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Col, Mat, Par, Side};
use ndarray::{Array1, Array2, Axis};
use polyad::linalg::{self, Basis};
use polyad::prelude::*;
use polyad::{Element, Result};

use crate::timing::{Table, timer};

/// The same matrix for polyad, ndarray and faer.
fn matrices<T: Element>(
    side: usize,
    at: impl Fn(usize, usize) -> T,
) -> Result<(Array, Array2<T>, Mat<T>)> {
    let theirs = Array2::from_shape_fn((side, side), |(i, j)| at(i, j));
    let ours = Array::from_slice(theirs.as_slice().expect("it is new"), &[side, side])?;
    Ok((ours, theirs, Mat::from_fn(side, side, at)))
}

/// A value from -0.5 to 0.5 that looks random.
fn noise(seed: u64, i: usize, j: usize) -> f64 {
    let mixed = (seed << 40 | (i as u64) << 20 | j as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / 2_f64.powi(53) - 0.5
}

/// The size of a result, which does not depend on its signs or on the order of its values.
trait Norm {
    fn norm(&self) -> f64;
}

macro_rules! norms {
    ($($T:ty: |$x:ident| $norm:expr;)*) => {$(
        impl Norm for $T {
            fn norm(&self) -> f64 {
                let $x = self;
                $norm
            }
        }
    )*};
}

norms! {
    Array: |x| linalg::norm(x).and_then(|norm| norm.item()).expect("it is a float");
    f64: |x| x.abs();
    Mat<f64>: |x| x.norm_l2();
    Mat<f32>: |x| x.norm_l2().into();
    Col<f64>: |x| x.norm_l2();
    Vec<f64>: |x| x.iter().map(|x| x * x).sum::<f64>().sqrt();
    Vec<faer::c64>: |x| x.iter().map(|z| z.norm_sqr()).sum::<f64>().sqrt();
    Array1<f64>: |x| x.dot(x).sqrt();
    Array2<f64>: |x| x.pow2().sum().sqrt();
    Array2<f32>: |x| x.mapv(f64::from).norm();
}

fn with<T>(threads: Par, work: impl Fn() -> T) -> impl Fn() -> T {
    move || {
        faer::set_global_parallelism(threads);
        work()
    }
}

pub fn compare(table: &Table, side: usize) -> Result<()> {
    let (a, x, p) = matrices(side, |i, j| noise(1, i, j))?;
    let (b, y, q) = matrices(side, |i, j| noise(2, i, j))?;
    let (single, x32, p32) = matrices(side, |i, j| noise(3, i, j) as f32)?;
    let diagonal = |i, j| if i == j { side as f64 } else { 0.0 };
    let (definite, _, s) = matrices(side, |i, j| noise(4, i.min(j), i.max(j)) + diagonal(i, j))?;
    let (v, z, r) = (b.slice(s![0])?, y.row(0), q.row(0).transpose().to_owned());
    let (ones, threads) = (Col::<f64>::ones(side), Par::rayon(polyad::num_threads()));

    // Where a factorisation has several parts, the row gives one of them, to be compared.
    macro_rules! rows {
        ($($name:literal: $ours:expr, faer: $faer:expr $(, ndarray: $ndarray:expr)?;)*) => {$(
            if table.wants($name) {
                let ours = || -> Result<Array> { Ok($ours) };
                let norm = ours()?.norm();
                for theirs in [Norm::norm(&$faer) $(, Norm::norm(&$ndarray))?] {
                    assert!((norm - theirs).abs() <= 1e-4 * norm, "{}: {norm} and {theirs}", $name);
                }
                let rivals = vec![
                    ("faer", timer(with(Par::Seq, || $faer))),
                    ("faer with threads", timer(with(threads, || $faer))),
                    $(("ndarray", timer(|| $ndarray)),)?
                ];
                table.race($name, timer(ours), rivals);
            }
        )*};
    }
    table.heading(&format!("{side} x {side} float64 matrices"));
    rows! {
        "a + b": &a + &b, faer: &p + &q, ndarray: &x + &y;
        "a * 2 - b": &a * 2.0 - &b, faer: faer::zip!(&p, &q).map(|faer::unzip!(p, q)| p * 2.0 - q),
            ndarray: &x * 2.0 - &y;
        "exp": a.exp()?, faer: faer::zip!(&p).map(|faer::unzip!(p)| p.exp()), ndarray: x.exp();
        "sum": a.sum(..)?, faer: p.sum(), ndarray: x.sum();
        "sum of rows": a.sum(1)?, faer: &p * &ones, ndarray: x.sum_axis(Axis(1));
        "norm": linalg::norm(&a)?, faer: p.squared_norm_l2().sqrt();
        "matrix times vector": a.matmul(&v)?, faer: &p * &r, ndarray: x.dot(&z);
        "matmul": a.matmul(&b)?, faer: &p * &q, ndarray: x.dot(&y);
        "matmul, transposed": a.t().matmul(&b)?, faer: p.transpose() * &q, ndarray: x.t().dot(&y);
        "matmul, float32": single.matmul(&single)?, faer: &p32 * &p32, ndarray: x32.dot(&x32);
        "lu": linalg::lu(&a)?.u, faer: p.partial_piv_lu().U().to_owned();
        "solve": linalg::solve(&a, &v)?, faer: p.partial_piv_lu().solve(&r);
        "inverse": linalg::inv(&a)?, faer: p.partial_piv_lu().inverse();
        "cholesky": linalg::cholesky(&definite)?,
            faer: s.llt(Side::Lower).expect("it is definite").L().to_owned();
        "qr, R alone": linalg::qr_r(&a)?, faer: p.qr().thin_R().to_owned();
        "qr": linalg::qr(&a, Basis::Thin)?.q, faer: p.qr().compute_thin_Q();
        "singular values": linalg::svdvals(&a)?, faer: p.singular_values().expect("it converges");
        "svd": linalg::svd(&a, Basis::Thin)?.s,
            faer: p.thin_svd().expect("it converges").S().column_vector().to_owned();
        "symmetric eigenvalues": linalg::eigvalsh(&definite)?,
            faer: s.self_adjoint_eigenvalues(Side::Lower).expect("it converges");
        "eigh": linalg::eigh(&definite)?.eigenvalues,
            faer: s.self_adjoint_eigen(Side::Lower).expect("it converges").S().column_vector().to_owned();
        "eigenvalues": linalg::eigvals(&a)?, faer: p.eigenvalues().expect("it converges");
    }
    Ok(())
}
