//! Failures, numbers that are not finite, and empty matrices.

use polyad_factor::{self as factor, Diagonal, Error, Fault, Stack, Triangle, Vectors};

use crate::naive::{C, Mat};
use crate::samples::Source;
use crate::subject::for_each_subject;

#[test]
fn the_first_matrix_that_fails_is_reported() {
    for_each_subject(|subject| {
        let (mut source, run) = (Source::new(subject), subject.run);
        for (n, count, index) in [(1, 1, 0), (2, 3, 1), (4, 900, 437), (20, 21, 18), (60, 6, 2)] {
            let mut a: Vec<_> = (0..count).map(|_| source.definite(n)).collect();
            for bad in [index, count - 1] {
                a[bad] = a[bad].map(|i, j, x| if i == n - 1 || j == n - 1 { C::ZERO } else { x });
            }
            let (b, at) = (source.stack(1, n, 1), |fault| Some(Error { fault, index }));
            assert_eq!(run.inv(&a).err(), at(Fault::Singular), "{subject}");
            for shape in [None, Some((Triangle::Upper, Diagonal::Stored))] {
                assert_eq!(run.solve(&a, &b, shape).err(), at(Fault::Singular), "{subject}");
            }
            assert_eq!(run.det(&a)?[index], (C::ZERO, C::ZERO, f64::NEG_INFINITY), "{subject}");
            let indefinite = at(Fault::NotPositiveDefinite);
            assert_eq!(run.cholesky(&a, Triangle::Lower).err(), indefinite, "{subject}");
            a[index][(n - 1, n - 1)] = (-1.0).into();
            assert_eq!(run.cholesky(&a, Triangle::Upper).err(), indefinite, "{subject}");

            a[index][(n - 1, 0)] = f64::NAN.into();
            assert_eq!(run.svd(&a, Vectors::Thin).err(), at(Fault::NotFinite), "{subject}");
            assert_eq!(
                run.eigh(&a, Triangle::Lower, true).err(),
                at(Fault::NotFinite),
                "{subject}"
            );
            assert_eq!(run.eig(&a, false).err(), at(Fault::NotFinite), "{subject}");
        }
        Ok(())
    });
}

#[test]
fn equal_rows_are_exactly_singular() {
    for_each_subject(|subject| {
        for n in [2, 5, 40] {
            // The product of 49 and its reciprocal is not one.
            let error = subject.run.inv(&[Mat::from_fn(n, n, |_, _| 49.0)]).err();
            assert_eq!(
                error.map(|error| error.fault),
                Some(Fault::Singular),
                "{subject}, side {n}"
            );
        }
        Ok(())
    });
}

#[test]
fn nan_and_infinity_never_vanish() {
    let is_spoilt = |parts: &[&Mat]| parts.iter().any(|part| !part.norm().is_finite());
    for_each_subject(|subject| {
        let (mut source, run) = (Source::new(subject), subject.run);
        for (n, count) in [(1, 1), (3, 1), (3, 20), (12, 20), (70, 1)] {
            let bases = [source.definite(n), Mat::identity(n), Mat::from_fn(n, n, |_, _| 0.0)];
            let places = [(0, 0), (n - 1, 0), (n - 1, n / 2), (n - 1, n - 1)];
            for (base, place) in bases.iter().flat_map(|base| places.map(|place| (base, place))) {
                for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                    let what = format!("{subject}, {bad} at {place:?} of side {n}");
                    let a = vec![
                        base.map(|i, j, x| if (i, j) == place { bad.into() } else { x });
                        count
                    ];
                    let refused = Some(Error { fault: Fault::NotFinite, index: 0 });
                    assert_eq!(run.svd(&a, Vectors::None).err(), refused, "{what}");
                    assert_eq!(run.eigh(&a, Triangle::Lower, false).err(), refused, "{what}");
                    assert_eq!(run.eig(&a, true).err(), refused, "{what}");

                    assert!(is_spoilt(&[&run.qr(&a, Vectors::Thin)?[0].1]), "{what}");
                    let (_, l, u) = run.lu(&a)?.remove(0);
                    assert!(is_spoilt(&[&l, &u]), "{what}");
                    assert!(!run.det(&a)?[0].0.is_finite(), "{what}");
                    let factor = run.cholesky(&a, Triangle::Lower).ok();
                    assert!(factor.is_none_or(|l| is_spoilt(&[&l[0]])), "{what}");
                    // As in NumPy, the reciprocal of an infinite pivot is an honest zero.
                    let inverse = run.inv(&a).ok().filter(|_| bad.is_nan());
                    assert!(inverse.is_none_or(|x| is_spoilt(&[&x[0]])), "{what}");
                }
            }
        }
        Ok(())
    });
}

#[test]
fn the_ends_of_the_range_are_usable() {
    for_each_subject(|subject| {
        let is_single = subject.epsilon > f64::EPSILON;
        // Subnormal, and within a few doublings of overflow.
        let scales = if is_single { [-140, 122] } else { [-1060, 1018] };
        for (count, exponent) in [1, 20].into_iter().flat_map(|count| scales.map(|e| (count, e))) {
            let scale = 2_f64.powi(exponent / 2).powi(2);
            let a =
                vec![Mat::from_rows(&[[3.0, 4.0], [4.0, -3.0]]).map(|_, _, x| x * scale); count];
            let check = |what, found: f64, want: f64| {
                subject.assert_small(what, (found / scale - want).abs(), 5.0, 2)
            };
            check("R", subject.run.qr(&a, Vectors::Thin)?[0].1[(0, 0)].re, -5.0);
            check("singular value", subject.run.svd(&a, Vectors::Thin)?[0].1[1], 5.0);
            check("eigenvalue", subject.run.eigh(&a, Triangle::Lower, true)?[0].0[0], -5.0);
            check("general eigenvalue", subject.run.eig(&a, true)?[0].0[0].norm(), 5.0);
            let x = subject.run.solve(&a, &a, None)?.remove(0);
            subject.assert_small("solution", x.distance(&Mat::identity(2)), 1.0, 2);
        }
        Ok(())
    });
}

#[test]
fn empty_matrices_have_empty_or_trivial_factors() {
    let empty = |m, n| vec![Mat::from_fn(m, n, |_, _| 0.0); 2];
    for_each_subject(|subject| {
        let (run, none) = (subject.run, empty(0, 0));
        assert_eq!(run.det(&none)?, [(C::ONE, C::ONE, 0.0); 2]);
        assert_eq!(run.inv(&none)?, none);
        assert_eq!(run.cholesky(&none, Triangle::Lower)?, none);
        assert_eq!(run.solve(&none, &empty(0, 3), None)?, empty(0, 3));
        assert_eq!(run.eigh(&none, Triangle::Lower, true)?[1], (vec![], none[0].clone()));
        assert_eq!(run.eig(&none, true)?[1], (vec![], none[0].clone()));
        assert_eq!(run.lu(&empty(3, 0))?[1].0, [0, 1, 2]);
        assert_eq!(run.lu(&empty(0, 3))?[1].2, empty(0, 3)[0]);
        assert_eq!(run.qr(&empty(3, 0), Vectors::Full)?[1].0, Mat::identity(3));
        assert_eq!(run.qr(&empty(0, 3), Vectors::Thin)?[1].1, empty(0, 3)[0]);
        assert_eq!(run.svd(&empty(3, 0), Vectors::Full)?[1].0, Mat::identity(3));
        assert_eq!(run.svd(&empty(0, 3), Vectors::Full)?[1].2, Mat::identity(3));
        for n in [3, 40] {
            for shape in [None, Some((Triangle::Lower, Diagonal::Stored))] {
                assert_eq!(run.solve(&[Mat::identity(n)], &empty(n, 0), shape)?, empty(n, 0));
                assert!(run.solve(&empty(n, n), &empty(n, 0), shape).is_err());
            }
        }
        Ok(())
    });
}

#[test]
fn empty_stacks_succeed() {
    let (a, one) = (Stack::<f64>::new(&[], 0, 2, 2), Stack::new(&[0.0; 4], 1, 2, 2));
    let results = [
        factor::lu(a, &mut [], &mut [], &mut []),
        factor::solve(a, one, &mut []),
        factor::solve(one, a, &mut []),
        factor::solve_triangular(a, Triangle::Lower, Diagonal::Unit, a, &mut []),
        factor::inv(a, &mut []),
        factor::det(a, &mut []),
        factor::slogdet(a, &mut [], &mut []),
        factor::cholesky(a, Triangle::Lower, &mut []),
        factor::qr(a, Vectors::Full, &mut [], &mut []),
        factor::svd(a, Vectors::Full, &mut [], &mut [], &mut []),
        factor::eigh(a, Triangle::Lower, &mut [], Some(&mut [])),
        factor::eig(a, &mut [], None),
    ];
    assert_eq!(results, [Ok(()); 12]);
}

#[test]
#[should_panic(expected = "cannot view 3 elements as [1, 2, 2]")]
fn an_output_of_the_wrong_length_panics() {
    let _ = factor::inv(Stack::new(&[1.0, 0.0, 0.0, 1.0], 1, 2, 2), &mut [0.0; 3]);
}
