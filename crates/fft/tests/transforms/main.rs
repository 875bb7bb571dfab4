//! Every kind of transform against its definition, at each vector level and thread count.

mod case;
mod exact;

use case::{Case, Kind, Sample};
use num_complex::Complex64;
use polyad_fft::{Direction, Error, Shape, complex, complex_to_real, real_to_complex};

/// One of each way through: rows, interleaved rows, columns, single lines, columns as single lines.
const LAYOUTS: [[usize; 2]; 5] = [[45, 1], [15, 3], [2, 19], [1, 1], [1, 2]];

fn check(shapes: impl IntoIterator<Item = [usize; 3]>) {
    fn in_precision<T: Sample>(case: Case) {
        match case.kind {
            Kind::Forward | Kind::FromReal => case.check_there_and_back::<T>(),
            Kind::Inverse | Kind::ToReal => _ = case.check(&case.noise::<T>()),
        }
    }
    // An emulator's arithmetic is a hundred times slower. A prime step still reaches each kind and layout.
    let step = if std::env::var_os("POLYAD_EMULATED").is_some() { 7 } else { 1 };
    for case in shapes.into_iter().flat_map(Case::of_every_kind).step_by(step) {
        in_precision::<f32>(case);
        in_precision::<f64>(case);
    }
}

fn in_every_layout(lens: impl IntoIterator<Item = usize>) -> impl Iterator<Item = [usize; 3]> {
    lens.into_iter().flat_map(|len| LAYOUTS.map(|[outer, inner]| [outer, len, inner]))
}

#[test]
fn short_lines_of_every_length() {
    check(in_every_layout(1..=70));
}

#[test]
fn lines_with_many_passes_or_large_prime_factors() {
    check(in_every_layout([121, 128, 134, 201, 343, 360, 509, 512, 1000, 2042, 2048]));
}

#[test]
fn every_count_of_lines_in_a_last_group() {
    check((1..=34).flat_map(|lines| [[lines, 20, 1], [1, 20, lines], [lines, 9, lines]]));
}

#[test]
fn long_lines() {
    let lens = [8192, 19_683, 10_007, 2 * 10_007, 127 * 131, 44_100, 1 << 16, 303 * 305, 600_000];
    check(lens.map(|len| [1, len, 1]));
}

#[test]
fn batches_that_use_threads() {
    check([[700, 96, 1], [3, 50, 333], [200, 64, 3], [9, 3000, 1], [5, 8192, 1], [1, 4096, 20]]);
    check([[2, 20_000, 3], [1, 17_000, 11], [5, 1 << 17, 1], [9001, 2, 1], [3001, 4, 1]]);
}

#[test]
fn a_nan_stays_in_its_line() {
    for case in in_every_layout([12, 15, 67]).flat_map(Case::of_every_kind) {
        let ([from, to], spoilt) = (case.extents(), case.lines() / 2);
        let mut input = case.noise::<f32>();
        let clean = case.results(&input);
        input[case.offset(from, spoilt, 0)] = f32::NAN;
        for (clean, result) in clean.iter().zip(case.results(&input)) {
            for (line, point) in (0..case.lines() * to.0).map(|at| (at / to.0, at % to.0)) {
                let at = case.offset(to, line, point);
                let holds =
                    if line == spoilt { result[at].is_nan() } else { result[at] == clean[at] };
                assert!(holds, "{case:?} at {line}, {point}");
            }
        }
    }
}

#[test]
fn imaginary_parts_that_a_real_line_lacks_are_not_written_or_read() {
    for shape in in_every_layout([1, 2, 12, 15, 67, 134]).chain([[1, 18_000, 1], [1, 19_683, 1]]) {
        let [.., from_real, to_real] = Case::of_every_kind(shape);
        let ([spectrum, _], len) = (to_real.extents(), shape[1]);
        let ends = [0, if len % 2 == 0 { len / 2 } else { 0 }];
        let lines = 0..to_real.lines();
        let parts = lines.flat_map(|line| ends.map(|end| to_real.offset(spectrum, line, end) + 1));

        for result in from_real.results(&from_real.noise::<f64>()) {
            assert!(parts.clone().all(|part| result[part] == 0.0), "{from_real:?}");
        }
        let mut input = to_real.noise::<f64>();
        let expected = to_real.results(&input);
        parts.for_each(|part| input[part] = f64::NAN);
        assert!(to_real.results(&input) == expected, "{to_real:?}");
    }
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    let (points, mut out) = ([Complex64::ONE; 4], [Complex64::ZERO; 4]);
    for [outer, len, inner] in [[1, 0, 1], [1, 3, 1], [0, 4, 1], [usize::MAX, 4, usize::MAX]] {
        let shape = Shape { outer, len, inner };
        let refusal = Err(Error::Shape(shape));
        assert_eq!(complex(&points, &mut out, shape, Direction::Forward, 1.0), refusal);
        assert_eq!(real_to_complex(&[0.0; 4], &mut out, shape, 1.0), refusal);
        assert_eq!(complex_to_real(&points, &mut [0.0; 4], shape, 1.0), refusal);
    }
    let no_lines = Shape { outer: usize::MAX, len: usize::MAX, inner: 0 };
    assert_eq!(complex::<f32>(&[], &mut [], no_lines, Direction::Inverse, 1.0), Ok(()));
}
