//! Solving by factorisation.

mod factors;

use std::fmt;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use polyad_array::Array;
use polyad_core::{Complex, DType, Device, Error, Result, Tuple, bail, error};
use polyad_sparse::{Format, SparseArray};
use polyad_trace::raw::{Interrupts, arrays_within, has_same_bits};

use self::factors::{Columns, Solve, Value};
use crate::implicit::{Method, Request, System, solved};
use crate::operator::{Form, LinearOperator, conjugate, working_dtype};
use crate::vectors::{check_finite, noise, norm};

const NAME: &str = "splu";

/// With fewer entries, a factorisation ends too soon to need interrupting.
const MANY_ENTRIES: usize = 20_000;

/// A square matrix that is ready to solve with. It converts into the operator that is its inverse.
///
/// Its solutions have derivatives by the right side and by the matrix's stored values. It is computed on the CPU
/// in double precision, whatever the matrix's device and dtype.
#[derive(Clone)]
#[doc(alias = "SuperLU", alias = "factorized")]
pub struct Factorization {
    name: &'static str,
    matrix: SparseArray,
    factors: Arc<Latest>,
}

/// Matrices `l` and `u` whose product is the matrix with its rows and columns in another order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SparseLu {
    /// Lower triangular, with ones on its diagonal.
    pub l: SparseArray,
    /// Upper triangular.
    pub u: SparseArray,
    /// Where each of the matrix's rows is in the product: SciPy's `perm_r`.
    pub row_places: Array,
    /// The same for each column: `perm_c`.
    pub column_places: Array,
}

/// The factors of the last matrix that was solved with. A traced matrix is known only when its program runs,
/// and a derivative then meets it again.
struct Latest {
    must_be_definite: bool,
    last: Mutex<Option<Known>>,
}

/// A matrix's parts, and its factors.
type Known = (Vec<Array>, Arc<dyn Solve>);

/// Factorises a square matrix, after an ordering that keeps the factors sparse.
///
/// If it is Hermitian and positive definite that is Cholesky's factorisation, and otherwise LU with partial pivoting.
///
/// # Errors
/// If it is not square or not finite, or is singular to working precision.
///
/// ```
/// # use polyad::{prelude::*, sparse::{Format, SparseArray, linalg::splu}};
/// let a = splu(&SparseArray::from_dense(&array![[0.0, 2.0], [4.0, 0.0]], Format::Csr)?)?;
/// assert_eq!(a.solve(&array![2.0, 8.0])?, array![2.0, 1.0]);
/// assert_eq!(a.solve_adjoint(&array![2.0, 8.0])?, array![4.0, 0.5]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn splu(a: &SparseArray) -> Result<Factorization> {
    Factorization::new(NAME, a, false)
}

/// As [`splu`], for a matrix that must be Hermitian and positive definite.
pub fn cholesky(a: &SparseArray) -> Result<Factorization> {
    Factorization::new("cholesky", a, true)
}

/// The dense `x` with `a @ x = b`, for a vector or a matrix `b`, by [`splu`].
///
/// ```
/// # use polyad::{grad, prelude::*, sparse::{SparseArray, linalg::spsolve}};
/// let a = SparseArray::diags(&[array![2.0, 4.0]], &[0], &[2, 2])?;
/// let slope = grad(|a: &SparseArray| spsolve(a, &array![1.0, 1.0])?.sum(..))(&a)?;
/// assert_eq!(slope.data().multiply(16)?.round()?, array![-4.0, -1.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn spsolve(a: &SparseArray, b: &Array) -> Result<Array> {
    Factorization::deferred("spsolve", a, false)?.solve(b)
}

impl Factorization {
    fn new(name: &'static str, a: &SparseArray, must_be_definite: bool) -> Result<Self> {
        let mut own = Self::deferred(name, a, must_be_definite)?;
        if !arrays_within(a).iter().any(Array::is_traced) {
            // Later writes to the matrix must not reach its derivatives.
            own.matrix = own.matrix.copy()?;
            own.factors.of(&own.matrix).map_err(|error| error.during(name))?;
        }
        Ok(own)
    }

    fn deferred(name: &'static str, a: &SparseArray, must_be_definite: bool) -> Result<Self> {
        LinearOperator::from(a).side(name)?;
        let matrix = a.astype(working_dtype([a.dtype()]))?;
        Ok(Self {
            name,
            matrix,
            factors: Arc::new(Latest { must_be_definite, last: Mutex::default() }),
        })
    }

    /// The rows and the columns.
    pub fn shape(&self) -> &[usize] {
        self.matrix.shape()
    }

    /// The `x` with `a @ x = b`, for a vector or a matrix `b`.
    pub fn solve(&self, b: &Array) -> Result<Array> {
        self.solve_as(b, false)
    }

    /// As [`solve`](Self::solve), with the conjugate transpose of the matrix.
    pub fn solve_adjoint(&self, b: &Array) -> Result<Array> {
        self.solve_as(b, true)
    }

    /// As [`solve`](Self::solve), with the transpose of the matrix.
    pub fn solve_transposed(&self, b: &Array) -> Result<Array> {
        conjugate(&self.solve_adjoint(&conjugate(b)?)?)
    }

    /// The triangular factors. Solving does not keep them in this form, so they are computed anew.
    pub fn lu(&self) -> Result<SparseLu> {
        let (matrix, dtype) = (on_host(&self.matrix)?, self.matrix.dtype());
        interruptible(matrix.nnz(), move || match dtype.is_complex() {
            true => Columns::<Complex<f64>>::of(&matrix)?.explicit_lu(dtype),
            false => Columns::<f64>::of(&matrix)?.explicit_lu(dtype),
        })
    }

    fn solve_as(&self, b: &Array, is_adjoint: bool) -> Result<Array> {
        let (name, len, factors) = (self.name, self.shape()[0], self.factors.clone());
        if b.shape().first() != Some(&len) || b.ndim() > 2 {
            bail!(
                Shape, name, "cannot solve {} for {}", Tuple(self.shape()), Tuple(b.shape());
                "give a vector of length {len}, or a matrix with that many rows"
            );
        }
        let dtype = working_dtype([self.matrix.dtype(), b.dtype()]);
        if dtype.is_complex() && !self.matrix.dtype().is_complex() {
            let (real, imaginary) =
                (self.solve_as(&b.real()?, is_adjoint)?, self.solve_as(&b.imag()?, is_adjoint)?);
            return imaginary.multiply(Complex::new(0.0, 1.0))?.add(real)?.astype(dtype);
        }
        let method: Method = Arc::new(move |System { a, b, .. }, request| {
            let Form::Sparse(a) = a else { unreachable!("it is the matrix") };
            let sides = b.t().reshape(&[b.size() / len.max(1), len])?;
            let solve = || factors.of(a)?.solve(&sides, request.is_adjoint)?.t().reshape(b.shape());
            let x = solve().map_err(|error| error.during(name))?;
            Ok([
                x.astype(b.dtype())?.to_device(b.device())?,
                Array::scalar(0_i64),
                Array::scalar(0_i64),
            ])
        });
        let system = System {
            a: Form::Sparse(self.matrix.astype(dtype)?),
            b: b.astype(dtype)?,
            guess: None,
            preconditioner: None,
        };
        let [x, ..] = solved(&method, &system, Request { is_adjoint, is_derivative: false })?;
        Ok(x)
    }
}

impl Latest {
    fn of(&self, matrix: &SparseArray) -> Result<Arc<dyn Solve>> {
        let (last, parts) =
            (|| self.last.lock().unwrap_or_else(PoisonError::into_inner), arrays_within(matrix));
        let known = last().clone();
        let is_same = |(a, b): (&Array, &Array)| {
            let are_one = a.as_bytes().zip(b.as_bytes()).is_some_and(|(a, b)| std::ptr::eq(a, b));
            are_one || a.astype(b.dtype()).and_then(|a| has_same_bits(&a, b)).unwrap_or(false)
        };
        if let Some((_, factors)) = known.filter(|(known, _)| known.iter().zip(&parts).all(is_same))
        {
            return Ok(factors);
        }
        // The old factors go first, to make room.
        *last() = None;
        let factors = factorized(&on_host(matrix)?, self.must_be_definite)?;
        *last() = Some((
            parts.into_iter().map(polyad_trace::raw::snapshot).collect::<Result<_>>()?,
            factors.clone(),
        ));
        Ok(factors)
    }
}

/// The matrix in compressed columns, in main memory and in double precision.
fn on_host(matrix: &SparseArray) -> Result<SparseArray> {
    matrix
        .to_device(Device::Cpu)?
        .to_format(Format::Csc)?
        .astype(matrix.dtype().promote(DType::F64))
}

fn singular() -> Error {
    error!(LinAlg, NAME, "the matrix is singular to working precision"; "remove its null space, or use `lsqr`")
}

fn factorized(matrix: &SparseArray, must_be_definite: bool) -> Result<Arc<dyn Solve>> {
    check_finite(NAME, "the matrix", matrix.data())?;
    // Cholesky's method reads half of the matrix, so the other half may differ only by rounding.
    let (sizes, diagonal) = (matrix.map(Array::abs)?, matrix.diagonal(0)?.real()?);
    let may_be_definite = diagonal.greater(0)?.all(..)?.item::<bool>()? && {
        let gaps = matrix.subtract(&matrix.t()?.map(conjugate)?)?;
        let (coords, roots) = (gaps.coords()?, diagonal.sqrt()?);
        let bounds = roots.take(&coords[0], 0)?.multiply(roots.take(&coords[1], 0)?)?;
        let slack = if must_be_definite { 1e-6 } else { 4.0 * f64::EPSILON };
        gaps.data().abs()?.less_equal(bounds.multiply(slack)?)?.all(..)?.item::<bool>()?
    };
    fn factors<T: Value>(
        matrix: &SparseArray,
        may_be_definite: bool,
        must_be_definite: bool,
    ) -> Result<Arc<dyn Solve>> {
        let columns = Columns::<T>::of(matrix)?;
        interruptible(matrix.nnz(), move || -> Result<Arc<dyn Solve>> {
            match if may_be_definite { columns.cholesky()? } else { None } {
                Some(factors) => Ok(Arc::new(factors)),
                None if must_be_definite => {
                    bail!(LinAlg, NAME, "the matrix is not Hermitian and positive definite"; "use `splu`")
                }
                None => Ok(Arc::new(columns.lu()?)),
            }
        })
    }
    let factorize =
        if matrix.dtype().is_complex() { factors::<Complex<f64>> } else { factors::<f64> };
    let factors = factorize(matrix, may_be_definite, must_be_definite)?;
    if sizes.shape()[0] > 0 && is_singular(&sizes, &*factors)? {
        Err(singular())
    } else {
        Ok(factors)
    }
}

/// Whether the condition number is past the precision, however the unknowns are scaled. A singular matrix
/// seldom leaves a pivot of exactly zero.
fn is_singular(sizes: &SparseArray, factors: &dyn Solve) -> Result<bool> {
    let roots = sizes.diagonal(0)?.sqrt()?;
    // These undo a scaling of the rows, of the columns, and of both alike.
    Ok(is_singular_at(sizes, &roots.ones_like()?, factors)?
        && is_singular_at(sizes, &sizes.max(0)?, factors)?
        && is_singular_at(sizes, &roots.equal(0)?.select(1, &roots)?, factors)?)
}

/// The same for one scaling, which starts from the columns' `units`. One step of inverse iteration finds a
/// null space.
fn is_singular_at(sizes: &SparseArray, units: &Array, factors: &dyn Solve) -> Result<bool> {
    let rows = sizes.divide(units)?.max(1)?;
    let scaled = sizes.divide(rows.expand_dims(1)?)?;
    let columns = scaled.max(0)?;
    let widest = scaled.matmul(columns.reciprocal()?)?.max(..)?.item::<f64>()?;
    let start = noise(0, rows.size(), DType::F64)?.expand_dims(0)?;
    let first = factors.solve(&start.multiply(&rows)?, false)?.multiply(&columns)?;
    let second =
        factors.solve(&first.divide(norm(&first)?)?.multiply(&columns)?, true)?.multiply(&rows)?;
    let condition = widest * norm(&second)?;
    Ok(condition.is_nan() || condition > 0.5 / f64::EPSILON)
}

/// What `work` on so many `entries` gives. faer cannot be stopped, so long work gets a thread of its own, which
/// an interrupt leaves to finish.
fn interruptible<T: Send + 'static>(
    entries: usize,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if entries < MANY_ENTRIES {
        return work();
    }
    let ((sender, receiver), mut interrupts) = (channel(), Interrupts::default());
    let worker = std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || drop(sender.send(work())))
        .map_err(Error::other)?;
    loop {
        match receiver.recv_timeout(Duration::from_millis(10)) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => interrupts.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("it sent nothing"))
            }
        }
    }
}

impl From<Factorization> for LinearOperator {
    fn from(factors: Factorization) -> Self {
        let (len, dtype, again) = (factors.shape()[0], factors.matrix.dtype(), factors.clone());
        Self::new([len; 2], dtype, move |b| factors.solve(b))
            .with_adjoint(move |b| again.solve_adjoint(b))
    }
}

impl fmt::Debug for Factorization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Factorization({}, {})", Tuple(self.shape()), self.matrix.dtype())
    }
}
