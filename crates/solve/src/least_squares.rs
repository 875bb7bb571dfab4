//! Least squares by Golub and Kahan's bidiagonalisation: LSQR (Paige and Saunders, 1982).

use polyad_array::Array;
use polyad_core::{Integer, Result, bail};
use polyad_trace::raw::Interrupts;

use crate::operator::{LinearOperator, check_untraced, conjugate, working_dtype};
use crate::vectors::{Vectors, check_finite, norm, vector};

const NAME: &str = "lsqr";

/// The options of [`lsqr`], with SciPy's defaults.
#[derive(Clone, Debug)]
#[must_use]
pub struct Lsqr {
    guess: Option<Array>,
    damping: f64,
    tolerances: [f64; 2],
    most_condition: f64,
    limit: Option<usize>,
    variances: bool,
    keep_unconverged: bool,
}

impl Default for Lsqr {
    fn default() -> Self {
        Self {
            guess: None,
            damping: 0.0,
            tolerances: [1e-6; 2],
            most_condition: 1e8,
            limit: None,
            variances: false,
            keep_unconverged: false,
        }
    }
}

impl Lsqr {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The vector to start from, and that damping pulls towards.
    #[doc(alias = "x0")]
    pub fn guess(self, guess: &Array) -> Self {
        Self { guess: Some(guess.clone()), ..self }
    }

    /// The square of this times the square of the solution's norm is added to what is minimised.
    #[doc(alias = "damp")]
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// The relative errors of the matrix and of the right side, within which it may stop; by default 1e-6.
    #[doc(alias = "atol", alias = "btol")]
    pub fn tolerances(self, of_matrix: f64, of_right_side: f64) -> Self {
        Self { tolerances: [of_matrix, of_right_side], ..self }
    }

    /// The estimate of the condition number at which it stops; by default 1e8. Zero stands for no limit.
    #[doc(alias = "conlim")]
    pub fn max_condition(self, most_condition: f64) -> Self {
        Self { most_condition, ..self }
    }

    /// The most iterations; by default two for each unknown.
    #[doc(alias = "iter_lim")]
    pub fn max_iterations(self, limit: impl Integer) -> Self {
        Self { limit: Some(limit.to_isize().max(0) as usize), ..self }
    }

    /// Whether to estimate [`LeastSquares::variances`].
    #[doc(alias = "calc_var")]
    pub fn variances(self, variances: bool) -> Self {
        Self { variances, ..self }
    }

    /// Whether running out of iterations gives the last iterate, and not an error.
    pub fn keep_unconverged(self, keep_unconverged: bool) -> Self {
        Self { keep_unconverged, ..self }
    }
}

/// Why [`lsqr`] stopped. The numbers are those of SciPy's `istop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The start was a solution already.
    Start = 0,
    /// The system is solved within the tolerances.
    Solved,
    /// The least squares are found within the tolerances.
    Least,
    /// The condition number passed its limit.
    Condition,
    /// The system is solved as well as the dtype allows.
    SolvedFully,
    /// The least squares are found as well as the dtype allows.
    LeastFully,
    /// The condition number is too great for the dtype.
    Singular,
    /// The iterations ran out.
    Exhausted,
}

/// What [`lsqr`] found. The norms and the condition number are estimates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// The solution.
    pub x: Array,
    /// Why it stopped.
    pub stop: Stop,
    /// How many iterations it took.
    pub iterations: usize,
    /// The norm of `b - a @ x`.
    pub residual_norm: f64,
    /// The same, with the damping's term.
    pub damped_residual_norm: f64,
    /// The Frobenius norm of the matrix, with the damping.
    pub matrix_norm: f64,
    /// Its condition number.
    pub condition: f64,
    /// The norm of the gradient of half of what is minimised.
    pub gradient_norm: f64,
    /// The norm of the solution less the guess.
    pub solution_norm: f64,
    /// If they were asked for, the diagonal of the inverse of the normal equations' matrix; otherwise zeros.
    pub variances: Array,
}

/// The `x` for which `a @ x - b` has the least norm, for a matrix of any shape and rank.
///
/// # Errors
/// If the shapes do not fit, the operator has no adjoint, or the iterations run out.
///
/// ```
/// # use polyad::{prelude::*, sparse::linalg::{Lsqr, lsqr}};
/// let fit = lsqr(array![[1.0], [1.0]], &array![2.0, 4.0], &Lsqr::new())?;
/// assert_eq!(fit.x.round()?, array![3.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn lsqr(a: impl Into<LinearOperator>, b: &Array, how: &Lsqr) -> Result<LeastSquares> {
    let a = a.into();
    check_untraced(NAME, &(a.0.clone(), b.clone(), how.guess.clone()))?;
    let found = iterate(&a, b, how).map_err(|error| error.during(NAME))?;
    if found.stop == Stop::Exhausted && !how.keep_unconverged {
        bail!(LinAlg, NAME, "it has not converged after {} iterations", found.iterations; "allow more, or scale the columns");
    }
    Ok(found)
}

/// One over a norm, or zero for a vector that is zero.
fn inverse(norm: f64) -> f64 {
    if norm > 0.0 { norm.recip() } else { 0.0 }
}

fn iterate(a: &LinearOperator, b: &Array, how: &Lsqr) -> Result<LeastSquares> {
    let ([rows, columns], damping, [atol, btol]) =
        (a.size(NAME)?, how.damping.abs(), how.tolerances);
    let dtype =
        working_dtype([a.dtype(), b.dtype()].into_iter().chain(how.guess.iter().map(Array::dtype)));
    let (a, b, vectors) =
        (a.prepared(dtype)?, vector(NAME, "`b`", b, rows)?.astype(dtype)?, Vectors::new(dtype));
    check_finite(NAME, "`b`", &b)?;
    let guess = how
        .guess
        .as_ref()
        .map(|guess| vector(NAME, "the guess", guess, columns)?.astype(dtype))
        .transpose()?;
    // `u` and `v` keep their norms, `beta` and `alpha`, which spares a pass to divide each.
    let mut u = guess.iter().try_fold(b.clone(), |b, guess| b.subtract(a.matvec(guess)?))?;
    let (b_norm, mut beta) = (norm(&b)?, norm(&u)?);
    let (mut v, mut alpha) = vectors.measured(&[(inverse(beta), &a.rmatvec(&u)?)])?;
    let (mut w, mut w_norm) = vectors.measured(&[(inverse(alpha), &v)])?;
    let mut found = LeastSquares {
        x: guess.map_or_else(|| v.zeros_like(), Ok)?,
        stop: Stop::Start,
        iterations: 0,
        residual_norm: beta,
        damped_residual_norm: beta,
        matrix_norm: 0.0,
        condition: 0.0,
        gradient_norm: alpha * beta,
        solution_norm: 0.0,
        variances: v.real()?.zeros_like()?,
    };
    if found.gradient_norm == 0.0 {
        return Ok(found);
    }
    // What the rotations from the left leave on the diagonal and of the right side.
    let (mut diagonal, mut right) = (alpha, beta);
    // Rotations from the right give the solution's norm.
    let ([mut cos_right, mut sin_right], mut known, mut known_norm) =
        ([-1.0, 0.0], 0.0_f64, 0.0_f64);
    let (mut damped, mut inverse_norm, mut interrupts) = (0.0_f64, 0.0_f64, Interrupts::default());
    while found.iterations < how.limit.unwrap_or(2 * columns) {
        interrupts.check()?;
        found.iterations += 1;
        (u, beta) =
            vectors.measured(&[(inverse(alpha), &a.matvec(&v)?), (-alpha * inverse(beta), &u)])?;
        found.matrix_norm = found.matrix_norm.hypot(alpha).hypot(beta).hypot(damping);
        if !found.matrix_norm.is_finite() {
            bail!(Value, NAME, "a product with the matrix holds NaN or an infinity"; "give finite numbers");
        }
        if beta > 0.0 {
            (v, alpha) = vectors
                .measured(&[(beta.recip(), &a.rmatvec(&u)?), (-beta * inverse(alpha), &v)])?;
        }

        if damping > 0.0 {
            let length = diagonal.hypot(damping);
            (damped, right, diagonal) =
                (damped.hypot(damping / length * right), diagonal / length * right, length);
        }
        let rho = diagonal.hypot(beta);
        let (cos, sin) = (diagonal / rho, beta / rho);
        let (theta, phi) = (sin * alpha, cos * right);
        (diagonal, right) = (-cos * alpha, sin * right);

        found.x = vectors.sum(&[(1.0, &found.x), (phi / rho, &w)])?;
        inverse_norm = inverse_norm.hypot(w_norm / rho);
        if how.variances {
            found.variances =
                found.variances.add(w.multiply(conjugate(&w)?)?.real()?.divide(rho * rho)?)?;
        }
        (w, w_norm) = vectors.measured(&[(inverse(alpha), &v), (-theta / rho, &w)])?;

        let (pivot, rest) = (-cos_right * rho, phi - sin_right * rho * known);
        let gamma = pivot.hypot(theta);
        found.solution_norm = known_norm.hypot(rest / pivot);
        (cos_right, sin_right, known) = (pivot / gamma, theta / gamma, rest / gamma);
        known_norm = known_norm.hypot(known);

        let residual = right.hypot(damped);
        found.damped_residual_norm = residual;
        found.residual_norm =
            residual * (1.0 - (damping * known_norm * inverse(residual)).powi(2)).max(0.0).sqrt();
        found.condition = found.matrix_norm * inverse_norm;
        found.gradient_norm = alpha * (sin * phi).abs();

        let (product, half) = (found.matrix_norm * found.solution_norm, vectors.epsilon() / 2.0);
        let slope = found.gradient_norm / found.matrix_norm * inverse(residual);
        let reasons = [
            (residual <= btol * b_norm + atol * product, Stop::Solved),
            (slope <= atol, Stop::Least),
            (how.most_condition > 0.0 && found.condition >= how.most_condition, Stop::Condition),
            (residual <= half * (b_norm + product), Stop::SolvedFully),
            (slope <= half, Stop::LeastFully),
            (found.condition * half >= 1.0, Stop::Singular),
        ];
        if let Some((_, stop)) = reasons.into_iter().find(|(holds, _)| *holds) {
            return Ok(LeastSquares { stop, ..found });
        }
    }
    Ok(LeastSquares { stop: Stop::Exhausted, ..found })
}
