//! A few eigenvalues or singular values of a large matrix.

mod inverse;
mod lanczos;

use polyad_array::{Array, linalg, s};
use polyad_core::{DType, Integer, Result, Tuple, bail};

use self::inverse::shifted_inverse;
use self::lanczos::Problem;
use crate::operator::{Form, LinearOperator, check_untraced, conjugate, working_dtype};
use crate::vectors::{Vectors, check_finite, noise, norm, vector};

const NAME: &str = "eigsh";

/// Which values are wanted. With a [shift](Spectrum::shift), it speaks of `1 / (value - shift)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Which {
    /// Those of the greatest magnitude: SciPy's `"LM"`.
    #[default]
    LargestMagnitude,
    /// Those of the least: `"SM"`. A shift of zero finds them much sooner.
    SmallestMagnitude,
    /// The highest: `"LA"`.
    Largest,
    /// The lowest: `"SA"`.
    Smallest,
    /// Half from each end, and an odd one from the top: `"BE"`.
    BothEnds,
}

/// The options of [`eigsh`] and [`svds`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Spectrum {
    count: usize,
    which: Which,
    shift: Option<f64>,
    mass: Option<LinearOperator>,
    inverse: Option<LinearOperator>,
    start: Option<Array>,
    basis_size: Option<usize>,
    tolerance: f64,
    most_restarts: Option<usize>,
}

impl Spectrum {
    /// So many values, by default those of the greatest magnitude, as accurately as the dtype allows.
    #[doc(alias = "k")]
    pub fn new(count: impl Integer) -> Self {
        Self {
            count: count.to_isize().max(0) as usize,
            which: Which::default(),
            shift: None,
            mass: None,
            inverse: None,
            start: None,
            basis_size: None,
            tolerance: 0.0,
            most_restarts: None,
        }
    }

    /// Which values to find.
    pub fn which(self, which: Which) -> Self {
        Self { which, ..self }
    }

    /// Iterates on the inverse of the matrix less this shift, and so by default finds the eigenvalues nearest to it.
    #[doc(alias = "sigma")]
    pub fn shift(self, shift: f64) -> Self {
        Self { shift: Some(shift), ..self }
    }

    /// The positive definite `m` of the problem `a @ x = value * m @ x`.
    #[doc(alias = "M")]
    pub fn mass(self, mass: impl Into<LinearOperator>) -> Self {
        Self { mass: Some(mass.into()), ..self }
    }

    /// The inverse of `a - shift * m`, or without a shift that of `m`. By default it comes from a
    /// factorisation, or else from an iterative solver.
    #[doc(alias = "OPinv", alias = "Minv")]
    pub fn inverse(self, inverse: impl Into<LinearOperator>) -> Self {
        Self { inverse: Some(inverse.into()), ..self }
    }

    /// The vector to start from. By default it is random, and the same each time.
    #[doc(alias = "v0")]
    pub fn start(self, start: &Array) -> Self {
        Self { start: Some(start.clone()), ..self }
    }

    /// The vectors to keep in memory; by default twice the count, and at least 20.
    #[doc(alias = "ncv")]
    pub fn basis_size(self, vectors: usize) -> Self {
        Self { basis_size: Some(vectors), ..self }
    }

    /// The norm of a residual that is small enough, as a share of its value.
    #[doc(alias = "tol")]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most restarts; by default ten for each row.
    #[doc(alias = "maxiter")]
    pub fn max_restarts(self, restarts: usize) -> Self {
        Self { most_restarts: Some(restarts), ..self }
    }
}

/// Some eigenvalues of a Hermitian matrix in rising order, and their eigenvectors as columns. A repeated value
/// is found as often as it occurs.
///
/// # Errors
/// If the matrix is not Hermitian or has fewer values, or if the restarts run out.
///
/// ```
/// # use polyad::{prelude::*, sparse::{SparseArray, linalg::{Spectrum, Which, eigsh}}};
/// let a = SparseArray::diags(&[array![5.0, 1.0, 3.0, 1.0, 4.0]], &[0], &[5, 5])?;
/// let (values, _vectors) = eigsh(&a, &Spectrum::new(3).which(Which::Smallest))?;
/// assert_eq!(values.round()?, array![1.0, 1.0, 3.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn eigsh(a: impl Into<LinearOperator>, how: &Spectrum) -> Result<(Array, Array)> {
    let (values, vectors) = converged_pairs(&a.into(), how)?;
    if values.size() < how.count {
        bail!(
            LinAlg, NAME, "only {} of {} values have converged", values.size(), how.count;
            "allow more restarts or a larger basis, or give a shift near them"
        );
    }
    Ok((values, vectors))
}

/// As [`eigsh`], but if the restarts run out it gives the pairs that have converged.
pub fn converged_pairs(a: &LinearOperator, how: &Spectrum) -> Result<(Array, Array)> {
    let (len, count) = (a.side(NAME)?, how.count);
    if !(1..=len).contains(&count) {
        bail!(Value, NAME, "{count} values are asked of a matrix of {len} rows"; "ask for 1 to {len}");
    }
    let others = || how.mass.iter().chain(&how.inverse);
    if let Some(other) = others().find(|other| other.shape() != a.shape()) {
        bail!(Shape, NAME, "a second matrix has shape {}", Tuple(other.shape()); "give it the first's {}", Tuple(a.shape()));
    }
    check_untraced(NAME, &Vec::from_iter(others().chain([a]).map(|own| own.0.clone())))?;
    let dtype = working_dtype([a].into_iter().chain(&how.mass).map(LinearOperator::dtype));
    let (a, mass) =
        (a.prepared(dtype)?, how.mass.as_ref().map(|mass| mass.prepared(dtype)).transpose()?);
    check_hermitian(&a)?;
    let start = how
        .start
        .as_ref()
        .map(|start| vector(NAME, "the start", start, len)?.astype(dtype))
        .transpose()?;
    start.iter().try_for_each(|start| check_finite(NAME, "the start", start))?;
    let device = start.as_ref().map_or(a.device(), Array::device);
    let inverse = |matrix: &LinearOperator, mass, shift| match &how.inverse {
        Some(given) => Ok((given.prepared(dtype)?, shift)),
        None => shifted_inverse(matrix, mass, shift),
    };
    let after = |first: LinearOperator, then: LinearOperator| {
        LinearOperator::new([len; 2], dtype, move |x| then.matvec(&first.matvec(x)?))
    };
    let (operator, shift) = match (how.shift, &mass) {
        (None, None) => (a, None),
        (None, Some(mass)) => (after(a, inverse(mass, None, 0.0)?.0), None),
        (Some(shift), mass) => {
            let (inverse, shift) = inverse(&a, mass.as_ref(), shift)?;
            (mass.iter().fold(inverse, |inverse, mass| after(mass.clone(), inverse)), Some(shift))
        }
    };
    let find = |score: fn(f64) -> f64, count: usize| {
        // The last search needs room beside the locked vectors.
        let basis_size = how.basis_size.unwrap_or((2 * count + 1).max(20)).max(count + 6).min(len);
        let problem = Problem {
            operator: operator.clone(),
            mass: mass.clone(),
            device,
            score,
            is_inverse: shift.is_some(),
            count,
            basis_size,
            tolerance: how.tolerance,
            most_restarts: how.most_restarts.unwrap_or(10 * len.max(100)),
            start: start.as_ref(),
        };
        problem.solve().map_err(|error| error.during(NAME))
    };
    let (mut values, rows) = match how.which {
        Which::LargestMagnitude => find(f64::abs, count)?,
        Which::SmallestMagnitude => find(|value| -value.abs(), count)?,
        Which::Smallest => find(|value| -value, count)?,
        Which::BothEnds if count > 1 => {
            let ((low, below), (high, above)) =
                (find(|value| -value, count / 2)?, find(|value| value, count - count / 2)?);
            let edge = low.iter().copied().fold(f64::MIN, f64::max);
            let slack = low.iter().chain(&high).fold(0.0, |most, value| value.abs().max(most))
                * Vectors::new(dtype).epsilon().sqrt();
            let clear = Vec::from_iter((0..high.len()).filter(|&at| high[at] > edge + slack));
            // Where one repeated value reaches both ends, one search must give all of its vectors.
            let (low, below) = if clear.len() < high.len() {
                find(|value| -value, count - clear.len())?
            } else {
                (low, below)
            };
            let above =
                above.take(&Array::from(Vec::from_iter(clear.iter().map(|&at| at as i64))), 0)?;
            (
                low.into_iter().chain(clear.iter().map(|&at| high[at])).collect(),
                Array::concat(&[below, above], 0)?,
            )
        }
        Which::Largest | Which::BothEnds => find(|value| value, count)?,
    };
    if let Some(shift) = shift {
        values.iter_mut().for_each(|value| *value = shift + value.recip());
    }
    let (values, order) = Array::from(values).sort_with_indices(0)?;
    Ok((values.astype(dtype.to_real())?.to_device(device)?, rows.take(&order, 0)?.t()))
}

/// Fails for a matrix that is far from Hermitian, whose values would be meaningless. A function is trusted.
fn check_hermitian(a: &LinearOperator) -> Result<()> {
    if matches!(a.0, Form::Functions { .. }) {
        return Ok(());
    }
    let x = noise(0, a.shape()[0], a.dtype())?.to_device(a.device())?;
    let product = a.matvec(&x)?;
    if norm(&product.subtract(a.rmatvec(&x)?)?)? > 1e-3 * norm(&product)? {
        bail!(Value, NAME, "the matrix is not symmetric or Hermitian"; "average it with its conjugate transpose, or use `svds`");
    }
    Ok(())
}

/// The greatest or the least singular values, as `(u, s, vh)`. As in SciPy, `s` is in rising order.
///
/// They come from [`eigsh`] of the matrix times its adjoint, so a value below 1e-8 of the greatest has few
/// correct digits.
///
/// # Errors
/// As for [`eigsh`], and if the operator has no adjoint.
pub fn svds(a: impl Into<LinearOperator>, how: &Spectrum) -> Result<(Array, Array, Array)> {
    const NAME: &str = "svds";
    let a = a.into();
    check_untraced(NAME, &a.0)?;
    let ([rows, columns], dtype) = (a.size(NAME)?, working_dtype([a.dtype()]));
    let which = match how.which {
        Which::LargestMagnitude | Which::Largest => Which::Largest,
        Which::SmallestMagnitude | Which::Smallest => Which::Smallest,
        Which::BothEnds => Which::BothEnds,
    };
    if how.shift.is_some() || how.mass.is_some() {
        bail!(Value, NAME, "it takes no shift and no mass matrix"; "use `eigsh`");
    }
    let (a, len, device) = (a.prepared(dtype)?, rows.min(columns), a.device());
    let tall = if rows < columns { a.adjoint() } else { a };
    let own = tall.clone();
    let gram = LinearOperator::new([len; 2], dtype, move |x| own.rmatvec(&own.matvec(x)?));
    // Nothing else tells a function's device. A start of zeros stands for a random one.
    let start = how
        .start
        .clone()
        .map_or_else(|| Array::zeros(&[len], DType::F32)?.to_device(device), Ok)?;
    let how =
        Spectrum { which, tolerance: how.tolerance.powi(2), start: Some(start), ..how.clone() };
    let (_, right) = eigsh(gram, &how).map_err(|error| error.during(NAME))?;
    let products = right.unstack(1)?.iter().map(|x| tall.matvec(x)).collect::<Result<Vec<_>>>()?;
    let small = linalg::svd(&Array::stack(&products, 1)?, linalg::Basis::Thin)?;
    let (u, vh) =
        (small.u.slice(s![.., ..;-1])?, small.vh.flip(0)?.matmul(&conjugate(&right)?.t())?);
    let (u, vh) = if rows < columns { (conjugate(&vh)?.t(), conjugate(&u)?.t()) } else { (u, vh) };
    Ok((u.copy()?, small.s.flip(0)?.copy()?, vh))
}
