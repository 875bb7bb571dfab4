//! LU, solutions, inverses, determinants and Cholesky.

use polyad_factor::{Diagonal, Triangle};

use crate::naive::{C, Mat};
use crate::samples::{Source, spoil};
use crate::subject::{Subject, for_each_subject};

/// On both sides of each size at which the method changes.
const SIDES: [usize; 17] = [1, 2, 3, 4, 8, 9, 16, 17, 24, 25, 32, 33, 48, 49, 65, 143, 240];

/// Alone, in a part-filled group of lanes, and in several groups.
fn counts(n: usize) -> &'static [usize] {
    if n <= 25 { &[1, 3, 37] } else { &[1] }
}

#[track_caller]
fn assert_solves(subject: &Subject, what: &str, a: &Mat, x: &Mat, b: &Mat) {
    let what = format!("{what} ({}, {})", x.rows, x.cols);
    subject.assert_small(&what, (a * x).distance(b), a.norm() * x.norm(), 1);
}

#[test]
fn lu_multiplies_back_with_bounded_multipliers() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        let oblong = [(1, 40), (40, 1), (5, 37), (37, 5), (20, 50), (150, 230), (230, 150)];
        for (m, n) in SIDES.map(|n| (n, n)).into_iter().chain(oblong) {
            for (name, a) in source.general(m, n) {
                let (order, l, u) = subject.run.lu(std::slice::from_ref(&a))?.remove(0);
                let permuted = a.map(|i, j, _| a[(order[i] as usize, j)]);
                subject.assert_small(&name, (&l * &u).distance(&permuted), a.norm(), m.min(n));
                assert!((0..m as i64).all(|row| order.contains(&row)), "{subject}, {name}");
                assert!(l.is_within(usize::ge) && u.is_within(usize::le), "{subject}, {name}");
                assert!((0..l.cols).all(|k| l[(k, k)] == C::ONE), "{subject}, {name}");
                let bound = if subject.is_complex { 1.415 } else { 1.0 };
                assert!(l.data.iter().all(|x| x.norm() <= bound), "{subject}, {name}");
            }
        }
        Ok(())
    });
}

#[test]
fn solutions_and_inverses_leave_small_residuals() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for (n, &count) in SIDES.into_iter().flat_map(|n| counts(n).iter().map(move |c| (n, c))) {
            let a = source.stack(count, n, n);
            for (a, x) in a.iter().zip(subject.run.inv(&a)?) {
                assert_solves(subject, "inverse", a, &x, &Mat::identity(n));
            }
            for cols in [1, 3, 70] {
                let b = source.stack(count, n, cols);
                for (a, b) in [(&a[..], &b[..]), (&a[..1], &b), (&a, &b[..1])] {
                    for (k, x) in subject.run.solve(a, b, None)?.iter().enumerate() {
                        assert_solves(subject, "solution", &a[k % a.len()], x, &b[k % b.len()]);
                    }
                }
            }
        }
        Ok(())
    });
}

#[test]
fn hard_systems_are_solved_as_stably() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for n in [2, 7, 40] {
            let values: Vec<_> =
                (0..n).map(|i| subject.epsilon.powf(0.8 * i as f64 / n as f64)).collect();
            let hard = source.disguise(Mat::diagonal(n, n, &values), false);
            for scale in [1.0, subject.extreme, 1.0 / subject.extreme] {
                let (a, b) =
                    ([subject.run.round(&hard.map(|_, _, x| x * scale))], source.stack(1, n, 2));
                assert_solves(
                    subject,
                    "solution",
                    &a[0],
                    &subject.run.solve(&a, &b, None)?[0],
                    &b[0],
                );
                assert_solves(
                    subject,
                    "inverse",
                    &a[0],
                    &subject.run.inv(&a)?[0],
                    &Mat::identity(n),
                );
            }
        }
        Ok(())
    });
}

#[test]
fn triangular_systems_use_only_their_triangle() {
    let shapes = [Triangle::Lower, Triangle::Upper]
        .map(|half| [(half, Diagonal::Stored), (half, Diagonal::Unit)]);
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for (n, &(triangle, diagonal)) in
            SIDES.into_iter().flat_map(|n| shapes.as_flattened().iter().map(move |s| (n, s)))
        {
            let (count, is_unit) = (counts(n)[counts(n).len() - 1], diagonal == Diagonal::Unit);
            let is_inside = |i: usize, j: usize| i != j && (i > j) == (triangle == Triangle::Lower);
            let build = |a: &Mat, unit: f64, outside: f64| {
                subject.run.round(&a.map(|i, j, x| match (i == j, is_unit) {
                    (true, true) => unit.into(),
                    (true, false) => x + 2.0,
                    _ if is_inside(i, j) => x / 4.0,
                    _ => outside.into(),
                }))
            };
            let a = source.stack(count, n, n);
            let given: Vec<_> = a.iter().map(|a| build(a, 0.0, f64::NAN)).collect();
            for cols in [1, 5, 70] {
                let b = source.stack(count, n, cols);
                for (k, x) in
                    subject.run.solve(&given, &b, Some((triangle, diagonal)))?.iter().enumerate()
                {
                    assert_solves(subject, "triangle", &build(&a[k], 1.0, 0.0), x, &b[k]);
                }
            }
        }
        Ok(())
    });
}

#[test]
fn determinants_agree_with_plain_elimination() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for (n, &count) in SIDES.into_iter().flat_map(|n| counts(n).iter().map(move |c| (n, c))) {
            // Well conditioned and of a determinant near one, but in need of pivoting.
            let mut sample = |_| {
                let values: Vec<_> =
                    (0..n).map(|_| (0.3 * source.real()).exp().copysign(source.real())).collect();
                subject.run.round(&source.disguise(Mat::diagonal(n, n, &values), false))
            };
            let a: Vec<_> = (0..count).map(&mut sample).collect();
            for (a, (det, sign, log)) in a.iter().zip(subject.run.det(&a)?) {
                let (want_sign, want_log) = a.slogdet();
                subject.assert_small("sign", (sign - want_sign).norm(), 1.0, n);
                subject.assert_small("logarithm", (log - want_log).abs(), 1.0, n);
                subject.assert_small(
                    "value",
                    (det - want_sign * want_log.exp()).norm(),
                    det.norm(),
                    n,
                );
            }
        }
        Ok(())
    });
}

#[test]
fn determinants_survive_partial_products_that_are_out_of_range() {
    for_each_subject(|subject| {
        for (n, scale) in
            [4, 40].into_iter().flat_map(|n| [(n, subject.extreme), (n, 1.0 / subject.extreme)])
        {
            let values: Vec<_> =
                (0..n).map(|i| if 2 * i < n { scale } else { 1.0 / scale }).collect();
            let found = subject
                .run
                .det(&[Mat::diagonal(n, n, &values), Mat::diagonal(n, n, &vec![scale; n])])?;
            subject.assert_small("balanced", (found[0].0 - 1.0).norm(), 1.0, n * n);
            let (det, sign, log) = found[1];
            assert_eq!(
                (det.re, sign),
                (if scale > 1.0 { f64::INFINITY } else { 0.0 }, C::ONE),
                "{subject}"
            );
            subject.assert_small("logarithm", (log - n as f64 * scale.ln()).abs(), log.abs(), 1);
        }
        Ok(())
    });
}

#[test]
fn cholesky_factors_multiply_back_and_use_only_their_triangle() {
    for_each_subject(|subject| {
        let mut source = Source::new(subject);
        for (n, &count) in SIDES.into_iter().flat_map(|n| counts(n).iter().map(move |c| (n, c))) {
            let scales = [1.0, subject.extreme, 1.0 / subject.extreme];
            let scaled = |k: usize| {
                subject.run.round(&source.definite(n).map(|_, _, x| x * scales[(k + n) % 3]))
            };
            let a: Vec<_> = (0..count).map(scaled).collect();
            for triangle in [Triangle::Lower, Triangle::Upper] {
                let given: Vec<_> = a.iter().map(|a| spoil(a, triangle)).collect();
                for (a, factor) in a.iter().zip(subject.run.cholesky(&given, triangle)?) {
                    let l = if triangle == Triangle::Lower { factor } else { factor.adjoint() };
                    subject.assert_small(
                        &format!("side {n}"),
                        (&l * &l.adjoint()).distance(a),
                        a.norm(),
                        1,
                    );
                    assert!(l.is_within(usize::ge), "{subject}, side {n}");
                    assert!((0..n).all(|k| l[(k, k)].re > 0.0 && l[(k, k)].im == 0.0), "{subject}");
                }
            }
        }
        Ok(())
    });
}
