//! Bad parameters are errors that leave the generator alone; odd ones give NumPy's odd answers.

use polyad_random::Bound::{Scalar, Signed, Unsigned};
use polyad_random::Integers::{Bool, I8, I64, U8, U64};
use polyad_random::{Error, Generator, Probabilities, State};

use crate::seeded;

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

#[test]
fn bad_parameters_are_refused() {
    type Call = fn(&mut Generator, &mut [f64], &mut [i64]) -> Result<(), Error>;
    #[rustfmt::skip]
    let table: &[(Call, &str)] = &[
        (|g, x, _| g.uniform(&[2.0], &[3.0, 1.0], x), "`high - low` must be zero or more"),
        (|g, x, _| g.uniform(&[-1e308], &[1e308], x), "from -1e308 to 1e308 is not finite"),
        (|g, x, _| g.uniform(&[NAN], &[1.0], x), "from NaN to 1.0 is not finite"),
        (|g, x, _| g.normal(&[0.0], &[-0.0], x), "`scale` must be zero or more, not -0.0"),
        (|g, x, _| g.normal(&[0.0; 3], &[1.0], x), "`loc` has 3 values, but 2 are needed"),
        (|g, x, _| g.lognormal(&[0.0], &[1.0, -1.0], x), "`sigma` must be zero or more"),
        (|g, x, _| g.exponential(&[], x), "`scale` has 0 values"),
        (|g, _, _| g.exponential(&[-1.0], &mut []), "`scale` must be zero or more"),
        (|g, x, _| g.gamma(&[-1.0], &[1.0], x), "`shape` must be zero or more"),
        (|g, x, _| g.gamma(&[1.0], &[-INF], x), "`scale` must be zero or more"),
        (|g, x, _| g.beta(&[1.0], &[0.0], x), "`b` must be greater than zero"),
        (|g, _, k| g.poisson(&[NAN], k), "`lam` must be from 0 to 9.2e18, not NaN"),
        (|g, _, k| g.poisson(&[9.223372036e18], k), "`lam` must be from 0"),
        (|g, _, k| g.binomial(&[-1], &[0.5], k), "`n` must be zero or more"),
        (|g, _, k| g.binomial(&[1], &[0.5, NAN], k), "`p` must be from 0 to 1, not NaN"),
        (|g, x, _| g.truncated_normal(&[NAN], &[1.0], &[0.0], &[1.0], x), "`loc` must be finite"),
        (|g, x, _| g.truncated_normal(&[0.0], &[0.0], &[0.0], &[1.0], x), "`scale` must be finite"),
        (|g, x, _| g.truncated_normal(&[0.0], &[1.0], &[NAN], &[1.0], x), "no finite number"),
        (|g, x, _| g.truncated_normal(&[0.0], &[1.0], &[INF], &[INF], x), "no finite number"),
        (|g, x, _| g.truncated_normal(&[0.0], &[1.0], &[2.0], &[1.0], x), "no finite number"),
        (|g, _, k| g.integers(Scalar(3), Scalar(3), false, I64(k)), "from 3 to 3 is empty"),
        (|g, _, k| g.integers(Signed(&[0, 5]), Scalar(4), true, I64(k)), "from 5 to 4 is empty"),
        (|g, _, k| g.integers(Scalar(0), Scalar(i128::MIN), false, I64(k)), "is empty"),
        (|g, _, k| g.integers(Scalar(0), Unsigned(&[1 << 63]), true, I64(k)), "`high` is 9223"),
        (|g, _, k| g.integers(Signed(&[]), Scalar(4), true, I64(k)), "`low` has 0 values"),
        (|g, _, _| g.integers(Scalar(-1), Scalar(4), true, U64(&mut [0])), "`low` is -1"),
        (|g, _, _| g.integers(Scalar(-129), Scalar(0), false, I8(&mut [0])), "`low` is -129"),
        (|g, _, _| g.integers(Scalar(0), Scalar(257), false, U8(&mut [0])), "`high` is 257"),
        (|g, _, _| g.integers(Scalar(0), Scalar(2), true, Bool(&mut [0])), "`high` is 2"),
        (|g, _, _| g.shuffle(&mut [0; 7], 2), "`x` has 7 values"),
        (|g, _, _| g.shuffle(&mut [0; 7], 0), "`x` has 7 values"),
        (|g, _, k| g.choice(0, k), "a sample of 2 when only 0"),
        (|g, _, k| g.choice(u64::MAX, k), "out of bounds"),
        (|g, _, k| g.choice_distinct(1, true, k), "a sample of 2 when only 1"),
        (|g, _, k| g.choice_distinct(u64::MAX, true, k), "out of bounds"),
        (|g, _, k| g.choice_weighted_distinct(Probabilities::new(&[0.0, 1.0], 0.0)?, k), "only 1"),
    ];
    for (row, (call, expected)) in table.iter().enumerate() {
        let mut generator = seeded(1);
        let message = call(&mut generator, &mut [0.0; 2], &mut [0; 2]).unwrap_err().to_string();
        assert!(message.contains(expected), "row {row}: {message}");
        assert_eq!(generator.state(), seeded(1).state(), "row {row}");
    }
}

#[test]
fn probabilities_must_add_up_to_one_within_their_precision() {
    let nearly = [0.5, 0.5001];
    assert!(Probabilities::new(&nearly, f32::EPSILON.into()).is_ok());
    for p in [&nearly[..], &[], &[0.0], &[1.5, -0.5], &[1.0, NAN], &[INF], &[INF, 0.0, 1.0]] {
        assert!(Probabilities::new(p, f64::EPSILON).is_err(), "{p:?}");
    }
}

#[test]
fn a_state_that_would_never_change_is_refused() {
    let stuck = State::Pcg64 { state: 0, increment: 0, has_spare: false, spare: 0 };
    assert_eq!(Generator::from_state(stuck).unwrap_err(), Error::EvenIncrement);
    let stuck = State::Mt19937 { key: Box::new([0; 624]), position: 0 };
    assert_eq!(Generator::from_state(stuck).unwrap_err(), Error::BadKey);
}

#[test]
fn nan_shapes_and_scales_give_nan() -> Result<(), Error> {
    let (mut generator, mut rows) = (seeded(1), [[0.0; 50]; 4]);
    generator.normal(&[0.0], &[NAN], &mut rows[0])?;
    generator.gamma(&[NAN], &[1.0], &mut rows[1])?;
    generator.beta(&[NAN], &[0.5], &mut rows[2])?;
    generator.beta(&[INF], &[INF], &mut rows[3])?;
    assert!(rows.as_flattened().iter().all(|value| value.is_nan()));
    Ok(())
}

#[test]
fn no_integers_need_no_valid_range() {
    assert_eq!(seeded(1).integers(Scalar(5), Scalar(0), false, I64(&mut [])), Ok(()));
    assert_eq!(seeded(1).choice(0, &mut []), Ok(()));
}
