//! The work on whole vectors that the iterative methods share.

use polyad_array::random::default_rng;
use polyad_array::raw::Scope;
use polyad_array::{Array, Spec, s};
use polyad_core::{Complex, DType, Device, Result, Tuple, bail};
use polyad_trace::raw::Cache;

use crate::operator::conjugate;

/// A scalar on the host, whatever the vectors' dtype.
pub(crate) type Number = Complex<f64>;

/// With fewer elements, compiling a sum would take longer than it saves.
const LONG: usize = 1 << 13;
/// The columns of a basis that are rotated at a time.
const ROTATED_COLUMNS: usize = 1 << 14;

/// Coefficients, each with its vector.
type Terms = Vec<(Array, Array)>;

/// Sums of multiples of vectors, each in one pass.
pub(crate) struct Vectors {
    pub dtype: DType,
    sums: Cache<Array>,
    measured: Cache<(Array, Array)>,
}

fn sum_of(terms: &Terms) -> Result<Array> {
    let first = terms[0].1.multiply(&terms[0].0)?;
    terms[1..].iter().try_fold(first, |sum, (factor, x)| sum.add(x.multiply(factor)?))
}

fn sum_and_squares(terms: &Terms) -> Result<(Array, Array)> {
    let sum = sum_of(terms)?;
    let squares = sum.multiply(conjugate(&sum)?)?.real()?.sum(..)?;
    Ok((sum, squares))
}

impl Vectors {
    pub(crate) fn new(dtype: DType) -> Self {
        Self { dtype, sums: Cache::default(), measured: Cache::default() }
    }

    pub(crate) fn epsilon(&self) -> f64 {
        self.dtype.to_real().float_info().expect("it is inexact").eps
    }

    fn terms(&self, terms: &[(impl Into<Number> + Copy, &Array)]) -> Result<Terms> {
        let term = |&(factor, x): &(_, &Array)| {
            let factor: Number = Into::into(factor);
            let factor = if self.dtype.is_complex() {
                Array::scalar(factor)
            } else {
                Array::scalar(factor.re)
            };
            Ok((factor.astype(self.dtype)?, x.clone()))
        };
        terms.iter().map(term).collect()
    }

    pub(crate) fn sum(&self, terms: &[(impl Into<Number> + Copy, &Array)]) -> Result<Array> {
        match self.terms(terms)? {
            terms if terms[0].1.size() < LONG => sum_of(&terms),
            terms => self.sums.call(sum_of, &terms, |run| run()),
        }
    }

    /// The [`sum`](Self::sum), and its norm.
    pub(crate) fn measured(
        &self,
        terms: &[(impl Into<Number> + Copy, &Array)],
    ) -> Result<(Array, f64)> {
        let (sum, squares) = match self.terms(terms)? {
            terms if terms[0].1.size() < LONG => sum_and_squares(&terms),
            terms => self.measured.call(sum_and_squares, &terms, |run| run()),
        }?;
        let norm = root(&sum, squares.item()?)?;
        Ok((sum, norm))
    }
}

/// Normal draws that depend on nothing but the `seed`, and so may be made while a function is being traced.
pub(crate) fn noise(seed: u64, len: usize, dtype: DType) -> Result<Array> {
    let scope = Scope::Eager.install();
    let draws = default_rng(seed).standard_normal(&[len], DType::F64);
    scope.install();
    draws?.astype(dtype)
}

/// The product of the conjugate of `a` with `b`.
pub(crate) fn dot(a: &Array, b: &Array) -> Result<Number> {
    a.vdot(b)?.item()
}

pub(crate) fn norm(x: &Array) -> Result<f64> {
    root(x, dot(x, x)?.re)
}

/// The norm of `x` from the sum of its `squares`, unless those may have left the range of single precision.
fn root(x: &Array, squares: f64) -> Result<f64> {
    if (1e-25..1e35).contains(&squares) || x.size() == 0 {
        return Ok(squares.sqrt());
    }
    let sizes = x.abs()?.astype(DType::F64)?;
    match sizes.max(..)?.item::<f64>()? {
        peak if peak > 0.0 && peak.is_finite() => {
            Ok(peak * sizes.divide(peak)?.square()?.sum(..)?.item::<f64>()?.sqrt())
        }
        peak => Ok(peak),
    }
}

/// `x` as a vector, if it is one of length `len` or is such a column.
pub(crate) fn vector(operation: &'static str, name: &str, x: &Array, len: usize) -> Result<Array> {
    if x.shape() != [len] && x.shape() != [len, 1] {
        bail!(Shape, operation, "{name} has shape {}", Tuple(x.shape()); "give a vector of length {len}");
    }
    x.reshape(&[len])
}

pub(crate) fn check_finite(operation: &'static str, name: &str, x: &Array) -> Result<()> {
    if !x.isfinite()?.all(..)?.item::<bool>()? {
        bail!(Value, operation, "{name} holds NaN or an infinity"; "give finite numbers");
    }
    Ok(())
}

/// Orthonormal vectors, as the rows of one matrix.
pub(crate) struct Basis(Array);

impl Basis {
    pub(crate) fn new(rows: usize, len: usize, dtype: DType, device: Device) -> Result<Self> {
        Array::zeros(&[rows, len], Spec::from(dtype).device(device)).map(Self)
    }

    /// A view, which must be dropped before the next change.
    pub(crate) fn rows(&self, rows: std::ops::Range<usize>) -> Result<Array> {
        self.0.slice(s![rows])
    }

    pub(crate) fn set(&mut self, row: usize, x: &Array) -> Result<()> {
        self.0.slice_mut(s![row])?.assign(x)
    }

    /// The products of the first `count` vectors' conjugates with `x`.
    pub(crate) fn components(&self, count: usize, x: &Array) -> Result<Array> {
        conjugate(&self.rows(0..count)?.matmul(&conjugate(x)?)?)
    }

    /// The sum of the first vectors times these `factors`.
    pub(crate) fn combination(&self, factors: &Array) -> Result<Array> {
        factors.matmul(&self.rows(0..factors.size())?)
    }

    /// From the row `first` on, replaces the vectors by their combinations with each row of `factors`.
    pub(crate) fn rotate(&mut self, first: usize, factors: &Array) -> Result<()> {
        let (len, &[made, used]) = (self.0.shape()[1], factors.shape()) else {
            unreachable!("it is a matrix")
        };
        let factors = factors.astype(self.0.dtype())?.to_device(self.0.device())?;
        for columns in
            (0..len).step_by(ROTATED_COLUMNS).map(|start| start..len.min(start + ROTATED_COLUMNS))
        {
            let block = factors.matmul(&self.0.slice(s![first..first + used, columns.clone()])?)?;
            self.0.slice_mut(s![first..first + made, columns])?.assign(&block)?;
        }
        Ok(())
    }
}
