//! One transform of one block, and what its result must be.

use std::fmt::Debug;
use std::sync::{Mutex, PoisonError};

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex64;
use num_traits::Float;
use polyad_fft::{Direction, Real, Shape};
use polyad_runtime::set_num_threads;
use polyad_simd::{available_levels, cap_simd_level};

use crate::exact::Definition;

/// The vector level and the thread count belong to the process, so the tests take turns.
static SETTINGS: Mutex<()> = Mutex::new(());

const SCALE: f64 = 0.375;

pub trait Sample: Real + Float + Into<f64> + Debug {}
impl Sample for f32 {}
impl Sample for f64 {}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Forward,
    Inverse,
    FromReal,
    ToReal,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub kind: Kind,
    pub shape: Shape,
}

/// A line's points, and the scalars in each.
type Extent = (usize, usize);

impl Case {
    pub fn of_every_kind([outer, len, inner]: [usize; 3]) -> [Self; 4] {
        let kinds = [Kind::Forward, Kind::Inverse, Kind::FromReal, Kind::ToReal];
        kinds.map(|kind| Self { kind, shape: Shape { outer, len, inner } })
    }

    pub fn extents(self) -> [Extent; 2] {
        let len = self.shape.len;
        match self.kind {
            Kind::Forward | Kind::Inverse => [(len, 2); 2],
            Kind::FromReal => [(len, 1), (len / 2 + 1, 2)],
            Kind::ToReal => [(len / 2 + 1, 2), (len, 1)],
        }
    }

    pub fn lines(self) -> usize {
        self.shape.outer * self.shape.inner
    }

    /// Where a point of a line starts in its block.
    pub fn offset(self, (points, parts): Extent, line: usize, point: usize) -> usize {
        let inner = self.shape.inner;
        ((line / inner * points + point) * inner + line % inner) * parts
    }

    /// Numbers spread evenly over `(-1, 1)`.
    pub fn noise<T: Sample>(self) -> Vec<T> {
        let ([(points, parts), _], mut state) = (self.extents(), self.shape.len as u64);
        let next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            T::from(state as i64 as f64 / i64::MAX as f64).unwrap()
        };
        std::iter::repeat_with(next).take(self.lines() * points * parts).collect()
    }

    /// The result at each vector level, after checking that nothing else changes its bits.
    pub fn results<T: Sample>(self, input: &[T]) -> Vec<Vec<T>> {
        let _turn = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
        let at_level = |level| {
            cap_simd_level(level);
            let [alone, two, three] = [1, 2, 3].map(|threads| {
                set_num_threads(threads);
                self.run(input, threads == 3)
            });
            let same = |other: &[T]| cast_slice::<T, u8>(other) == cast_slice::<T, u8>(&alone);
            assert!(same(&two), "{self:?} differs on two threads at {level}");
            assert!(same(&three), "{self:?} differs in place or on three threads at {level}");
            alone
        };
        available_levels().map(at_level).collect()
    }

    /// The output is off a vector's boundary, and between scalars that must not be touched.
    fn run<T: Sample>(self, input: &[T], in_place: bool) -> Vec<T> {
        const MARGIN: usize = 33;
        let (Self { kind, shape }, [_, (points, parts)]) = (self, self.extents());
        let len = self.lines() * points * parts;
        let mut padded = vec![T::max_value(); len + 2 * MARGIN];
        let output = &mut padded[MARGIN..][..len];
        let direction = if kind == Kind::Forward { Direction::Forward } else { Direction::Inverse };
        match kind {
            Kind::FromReal => {
                polyad_fft::real_to_complex(input, cast_slice_mut(output), shape, SCALE)
            }
            Kind::ToReal => polyad_fft::complex_to_real(cast_slice(input), output, shape, SCALE),
            _ if in_place => {
                output.copy_from_slice(input);
                polyad_fft::complex_in_place::<T>(cast_slice_mut(output), shape, direction, SCALE)
            }
            _ => polyad_fft::complex::<T>(
                cast_slice(input),
                cast_slice_mut(output),
                shape,
                direction,
                SCALE,
            ),
        }
        .unwrap();
        let output = padded.drain(MARGIN..MARGIN + len).collect();
        assert!(padded.iter().all(|&value| value == T::max_value()), "{self:?} wrote outside");
        output
    }

    fn line<T: Sample>(self, block: &[T], extent: Extent, line: usize) -> Vec<Complex64> {
        let point = |point| {
            let parts = &block[self.offset(extent, line, point)..][..extent.1];
            Complex64::new(parts[0].into(), parts.get(1).map_or(0.0, |&im| im.into()))
        };
        (0..extent.0).map(point).collect()
    }

    /// All `len` points of a line, of which a real line's spectrum gives half.
    fn completed(self, mut line: Vec<Complex64>) -> Vec<Complex64> {
        let len = self.shape.len;
        (line.len()..len).for_each(|point| line.push(line[len - point].conj()));
        line
    }

    /// Compares some points of each line with the definition, other points in each line, and
    /// returns the results.
    pub fn check<T: Sample>(self, input: &[T]) -> Vec<Vec<T>> {
        let ([from, to], len, results) = (self.extents(), self.shape.len, self.results(input));
        let sign = if matches!(self.kind, Kind::Forward | Kind::FromReal) { -1.0 } else { 1.0 };
        let definition = Definition::new(len, sign);
        let samples = (100_000 / (len * self.lines())).max(4).min(to.0);
        for line in 0..self.lines() {
            let points = self.completed(self.line(input, from, line));
            let norm = points.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
            let bound = tolerance::<T>(len) * norm * SCALE;
            let outputs: Vec<_> = results.iter().map(|block| self.line(block, to, line)).collect();
            for point in (0..samples).map(|sample| (line + sample * 1_000_003) % to.0) {
                let exact = definition.at(point, &points) * SCALE;
                let exact = if self.kind == Kind::ToReal { exact.re.into() } else { exact };
                for (output, level) in outputs.iter().zip(available_levels()) {
                    let error = (output[point] - exact).norm() / bound;
                    assert!(error <= 1.0, "{self:?} at {level}: {error} bounds at {line}, {point}");
                }
            }
        }
        results
    }

    /// Checks the transform and then its inverse, which must restore every point.
    pub fn check_there_and_back<T: Sample>(self) {
        let kind = if self.kind == Kind::Forward { Kind::Inverse } else { Kind::ToReal };
        let (input, gain) = (self.noise::<T>(), self.shape.len as f64 * SCALE * SCALE);
        for (level, spectrum) in self.check(&input).iter().enumerate() {
            let restored = &Self { kind, ..self }.results(spectrum)[level];
            let errors = restored.iter().zip(&input).map(|(&a, &b)| a.into() / gain - b.into());
            let bound = 2.0 * tolerance::<T>(self.shape.len);
            assert!(errors.into_iter().all(|error| error.abs() <= bound), "{self:?} is not undone");
        }
    }
}

/// Relative to a typical output. NumPy's worst errors in `f64` are about half of this.
fn tolerance<T: Sample>(len: usize) -> f64 {
    // A large prime factor makes the transform a convolution, which takes several.
    let has_large_factor = (2..64).fold(len, divided_out) > 1;
    T::epsilon().into() * (4.0 + (len as f64).log2()) * if has_large_factor { 2.0 } else { 1.0 }
}

fn divided_out(len: usize, factor: usize) -> usize {
    if len.is_multiple_of(factor) { divided_out(len / factor, factor) } else { len }
}
