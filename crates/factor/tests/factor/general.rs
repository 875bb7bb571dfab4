//! The general eigenproblem.

use std::f64::consts::TAU;

use polyad_factor::Error;

use crate::naive::{C, Mat};
use crate::samples::Source;
use crate::subject::{Subject, for_each_subject};

fn check_eig(subject: &Subject, name: &str, a: &[Mat]) -> Result<(), Error> {
    let n = a[0].rows;
    for (a, (w, v)) in a.iter().zip(subject.run.eig(a, true)?) {
        let residual = (a * &v).distance(&v.map(|_, j, x| x * w[j]));
        subject.assert_small(name, residual, a.norm() * v.norm(), n);
        let column = |j: usize| Mat::from_fn(n, 1, |i, _| v[(i, j)]);
        for (j, value) in w.iter().enumerate() {
            subject.assert_small(name, (column(j).norm() - 1.0).abs(), 1.0, n);
            if !subject.is_complex && value.im > 0.0 {
                assert_eq!(w[j + 1], value.conj(), "{subject}, {name}");
                assert_eq!(column(j + 1), column(j).map(|_, _, x| x.conj()), "{subject}, {name}");
            }
        }
    }
    for (a, (w, _)) in a.iter().zip(subject.run.eig(a, false)?) {
        let trace: C = (0..n).map(|k| a[(k, k)]).sum();
        subject.assert_small(name, (w.iter().sum::<C>() - trace).norm(), a.norm(), n * n);
    }
    Ok(())
}

/// Asserts that each of `want`, which are far apart, is among the eigenvalues of `a`.
#[track_caller]
fn assert_spectrum(subject: &Subject, a: Mat, want: &[C]) -> Result<(), Error> {
    let (a, largest) = ([a], want.iter().fold(0.0, |size, x| x.norm().max(size)));
    for vectors in [false, true] {
        let found = subject.run.eig(&a, vectors)?.remove(0).0;
        for value in want {
            let error = found.iter().fold(f64::INFINITY, |least, x| least.min((x - value).norm()));
            subject.assert_small(
                &format!("{value} of {}", want.len()),
                error,
                largest,
                4 * want.len(),
            );
        }
    }
    Ok(())
}

#[test]
fn eigenvectors_leave_small_residuals() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        let sides =
            [1, 2, 3, 4, 5, 10, 33, 99, 120].into_iter().chain(subject.is_thorough.then_some(230));
        for (name, a) in sides.flat_map(|n| source.general(n, n)) {
            check_eig(subject, &name, &[a])?;
        }
        check_eig(subject, "stack", &source.stack(200, 4, 4))
    });
}

#[test]
fn a_cycle_has_the_roots_of_unity() {
    for_each_subject(|subject| {
        [2, 3, 4, 17, 110].into_iter().try_for_each(|n| {
            let roots: Vec<_> = (0..n).map(|k| C::cis(TAU * k as f64 / n as f64)).collect();
            assert_spectrum(subject, Mat::from_fn(n, n, |i, j| f64::from(i == (j + 1) % n)), &roots)
        })
    });
}

#[test]
fn balancing_undoes_a_bad_scaling() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        [2, 6, 30].into_iter().try_for_each(|n| {
            let values: Vec<_> = (1..=n).map(|k| C::from(k as f64)).collect();
            let a = source.disguise(Mat::diagonal(n, n, &values), true);
            let scale = |i: usize| subject.extreme.powf(0.5 * i as f64 / n as f64);
            assert_spectrum(subject, a.map(|i, j, x| x * (scale(i) / scale(j))), &values)
        })
    });
}

#[test]
fn a_permuted_triangle_gives_its_diagonal_exactly() {
    for_each_subject(|subject| {
        let (n, shuffle) = (20, |i: usize| i * 7 % 20);
        let random = Source::new(subject).random(n, n);
        let a = [random.map(|i, j, x| if shuffle(i) >= shuffle(j) { x } else { C::ZERO })];
        let found = subject.run.eig(&a, false)?.remove(0).0;
        assert!((0..n).all(|k| found.contains(&a[0][(k, k)])), "{subject}");
        check_eig(subject, "permuted triangle", &a)
    });
}

#[test]
fn real_eigenvalues_of_a_real_matrix_have_real_vectors() {
    for_each_subject(|subject| {
        if !subject.is_complex {
            // An odd side makes at least one eigenvalue real.
            let (w, v) = subject.run.eig(&Source::new(subject).stack(1, 21, 21), true)?.remove(0);
            let real: Vec<_> = (0..21).filter(|&j| w[j].im == 0.0).collect();
            assert!(real.len() % 2 == 1, "{subject}");
            assert!(real.iter().all(|&j| (0..21).all(|i| v[(i, j)].im == 0.0)), "{subject}");
        }
        Ok(())
    });
}
