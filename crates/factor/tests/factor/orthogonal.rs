//! QR, the singular value decomposition and the Hermitian eigenproblem.

use std::slice::from_ref;

use polyad_factor::{Error, Triangle, Vectors};

use crate::naive::Mat;
use crate::samples::{Source, spoil};
use crate::subject::{Subject, for_each_subject};

/// On both sides of each size at which the method changes.
const SIDES: [usize; 15] = [1, 2, 3, 4, 5, 9, 17, 25, 26, 32, 33, 51, 64, 101, 137];
const OBLONG: [(usize, usize); 7] =
    [(7, 1), (3, 2), (40, 24), (40, 25), (70, 33), (150, 45), (420, 13)];

fn shapes(subject: &Subject) -> impl Iterator<Item = (usize, usize)> {
    let large = subject.is_thorough.then_some((310, 290));
    let oblong = OBLONG.into_iter().chain(large).flat_map(|(m, n)| [(m, n), (n, m)]);
    SIDES.into_iter().map(|n| (n, n)).chain(oblong)
}

/// The square matrix has no separate full form, and a long one's is slow to check.
fn forms(m: usize, n: usize) -> &'static [Vectors] {
    if m == n || m.max(n) > 200 { &[Vectors::Thin] } else { &[Vectors::Thin, Vectors::Full] }
}

#[track_caller]
fn assert_values(subject: &Subject, what: &str, found: &[f64], want: &[f64]) {
    let largest = want.iter().fold(0.0, |size, x| x.abs().max(size));
    for (found, want_here) in found.iter().zip(want) {
        subject.assert_small(
            &format!("{what}, values"),
            (found - want_here).abs(),
            largest,
            want.len(),
        );
    }
}

fn check_qr(subject: &Subject, name: &str, a: &[Mat]) -> Result<(), Error> {
    let (m, n) = (a[0].rows, a[0].cols);
    let alone = subject.run.qr(a, Vectors::None)?;
    for &vectors in forms(m, n) {
        for ((a, (q, r)), (_, alone)) in a.iter().zip(subject.run.qr(a, vectors)?).zip(&alone) {
            subject.assert_small(name, (&q * &r).distance(a), a.norm(), m);
            subject.assert_orthonormal(name, &q);
            assert!(r.is_within(usize::le), "{subject}, {name}");
            assert!((0..m.min(n)).all(|k| r[(k, k)].im == 0.0), "{subject}, {name}");
            assert_eq!(r.data[..alone.data.len()], alone.data, "{subject}, {name}");
        }
    }
    Ok(())
}

fn check_svd(subject: &Subject, name: &str, a: &[Mat]) -> Result<(), Error> {
    let (m, n) = (a[0].rows, a[0].cols);
    let alone = subject.run.svd(a, Vectors::None)?;
    for &vectors in forms(m, n) {
        for ((a, (u, s, vh)), alone) in a.iter().zip(subject.run.svd(a, vectors)?).zip(&alone) {
            let product = &u * &(&Mat::diagonal(u.cols, vh.rows, &s) * &vh);
            subject.assert_small(name, product.distance(a), a.norm(), m.max(n));
            subject.assert_orthonormal(name, &u);
            subject.assert_orthonormal(name, &vh.adjoint());
            for s in [&s, &alone.1] {
                assert!(
                    s.iter().rev().is_sorted() && s.iter().all(|s| s.is_sign_positive()),
                    "{subject}, {name}"
                );
            }
            assert_values(subject, name, &alone.1, &s);
        }
    }
    Ok(())
}

fn check_eigh(subject: &Subject, name: &str, a: &[Mat]) -> Result<(), Error> {
    let n = a[0].rows;
    let triangle = if n.is_multiple_of(2) { Triangle::Upper } else { Triangle::Lower };
    let given: Vec<_> = a.iter().map(|a| spoil(a, triangle)).collect();
    let alone = subject.run.eigh(&given, triangle, false)?;
    for ((a, (w, v)), alone) in a.iter().zip(subject.run.eigh(&given, triangle, true)?).zip(alone) {
        subject.assert_small(name, (a * &v).distance(&v.map(|_, j, x| x * w[j])), a.norm(), n);
        subject.assert_orthonormal(name, &v);
        assert!(w.is_sorted(), "{subject}, {name}");
        assert_values(subject, name, &alone.0, &w);
    }
    Ok(())
}

#[test]
fn qr_multiplies_back_with_orthonormal_columns() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        let wide_blocks = (subject.is_thorough && !subject.is_complex).then_some((610, 610));
        let mut samples =
            shapes(subject).chain(wide_blocks).flat_map(|(m, n)| source.general(m, n));
        samples.try_for_each(|(name, a)| check_qr(subject, &name, from_ref(&a)))
    });
}

#[test]
fn svd_multiplies_back_with_orthonormal_vectors() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        let mut samples = shapes(subject).flat_map(|(m, n)| source.general(m, n));
        samples.try_for_each(|(name, a)| check_svd(subject, &name, from_ref(&a)))
    });
}

#[test]
fn eigh_leaves_small_residuals_with_orthonormal_vectors() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        let sides = SIDES.into_iter().chain(subject.is_thorough.then_some(410));
        let mut samples = sides.flat_map(|n| source.hermitian(n));
        samples.try_for_each(|(name, a)| check_eigh(subject, &name, from_ref(&a)))
    });
}

#[test]
fn easy_and_hard_matrices_can_share_a_stack() {
    let unnamed = |samples: Vec<(String, Mat)>| samples.into_iter().map(|(_, a)| a);
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for (m, n) in [(1, 1), (2, 2), (3, 3), (4, 4), (2, 5), (6, 3), (8, 8), (13, 12), (20, 20)] {
            let name = format!("stack of ({m}, {n})");
            let a: Vec<_> = (0..3).flat_map(|_| unnamed(source.general(m, n))).collect();
            check_qr(subject, &name, &a)?;
            check_svd(subject, &name, &a)?;
            let a: Vec<_> = (0..3).flat_map(|_| unnamed(source.hermitian(n))).collect();
            check_eigh(subject, &name, &a)?;
        }
        Ok(())
    });
}

#[test]
fn known_spectra_are_recovered() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for (n, (name, mut values)) in [6, 70]
            .into_iter()
            .flat_map(|n| Source::new(subject).spectra(n).into_iter().map(move |s| (n, s)))
        {
            let a = [source.disguise(Mat::diagonal(n, n, &values), true)];
            values.sort_by(f64::total_cmp);
            assert_values(
                subject,
                name,
                &subject.run.eigh(&a, Triangle::Lower, false)?[0].0,
                &values,
            );
            values.reverse();
            assert_values(subject, name, &subject.run.svd(&a, Vectors::None)?[0].1, &values);
        }
        Ok(())
    });
}

#[test]
fn small_singular_values_of_a_bidiagonal_matrix_keep_their_digits() {
    for_each_subject(|subject| {
        for n in [10, 60] {
            // Their product is the determinant, which no absolute error bound would preserve.
            let entry = |i: usize| 1e-30_f64.powf(i as f64 / n as f64);
            let a = Mat::from_fn(n, n, |i, j| if j == i || j == i + 1 { entry(i) } else { 0.0 });
            let a = [subject.run.round(&a)];
            let values = subject.run.svd(&a, Vectors::None)?.remove(0).1;
            let ratio: f64 = (0..n).map(|i| values[i] / a[0][(i, i)].re).product();
            subject.assert_small("product", (ratio - 1.0).abs(), 1.0, n * n);
        }
        Ok(())
    });
}

/// The expected numbers are NumPy's.
#[test]
fn signs_are_those_of_lapack() {
    for_each_subject(|subject| {
        let a = Mat::from_rows(&[[12.0, -51.0, 4.0], [6.0, 167.0, -68.0], [-4.0, 24.0, -41.0]]);
        let r = Mat::from_rows(&[[-14.0, -21.0, 14.0], [0.0, -175.0, 70.0], [0.0, 0.0, -35.0]]);
        for count in [1, 20] {
            let found = subject.run.qr(&vec![a.clone(); count], Vectors::None)?.remove(0).1;
            subject.assert_small("R", found.distance(&r), r.norm(), 3);
        }
        let identity = [Mat::identity(3)];
        assert_eq!(subject.run.qr(&identity, Vectors::Thin)?[0].0, identity[0], "{subject}");

        let a = Mat::from_rows(&[[2.0, 1.0], [1.0, 2.0]]);
        let v = Mat::from_rows(&[[-1.0, 1.0], [1.0, 1.0]]).map(|_, _, x| x * 0.5_f64.sqrt());
        let found = subject.run.eigh(&[a], Triangle::Lower, true)?.remove(0).1;
        subject.assert_small("eigenvectors", found.distance(&v), 1.0, 2);
        Ok(())
    });
}
