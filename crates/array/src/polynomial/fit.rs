//! Fitting a polynomial to points.

use polyad_core::{DType, Result, Tuple, bail};

use crate::linalg::{Cutoff, LeastSquares, inv, lstsq, vector_norm};
use crate::{Accumulation, Array};

/// The result of [`polyfit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The polynomial, or a column for each column of `y`.
    pub coefficients: Array,
    /// The sum of the squares of the weighted misses, for each polynomial.
    pub residuals: Array,
    /// The rank of the system. If it is less than the number of coefficients, the fit is doubtful.
    pub rank: Array,
    /// The singular values of the system, after its columns are scaled to length one.
    pub singular_values: Array,
    /// The fraction of the greatest singular value up to which one counted as zero.
    pub cutoff: f64,
    system: Array,
    column_norms: Array,
}

/// The polynomial of this `degree` that comes nearest to the points `(x, y)` in the least-squares
/// sense, in double precision. `y` may have a column for each of several fits.
///
/// Each miss is multiplied by its element of `weights` before it is squared. The relative `cutoff` for
/// singular values is by default the number of points times the `eps` of `x`.
///
/// # Errors
/// If there are no points, the shapes do not fit, or `x` holds NaN or infinity.
pub fn polyfit(
    x: &Array,
    y: &Array,
    degree: usize,
    weights: Option<&Array>,
    cutoff: Option<f64>,
) -> Result<Fit> {
    let points = match (x.shape(), y.shape()) {
        (&[points @ (1..)], &[rows] | &[rows, _]) if points == rows => points,
        _ => bail!(
            Shape, "polyfit", "shapes {} and {} are not those of points", Tuple(x.shape()),
            Tuple(y.shape()); "pass a vector with elements, and a value or a row for each"
        ),
    };
    if let Some(weights) = weights.filter(|weights| weights.shape() != x.shape()) {
        bail!(
            Shape, "polyfit", "weights of shape {} do not fit {points} points",
            Tuple(weights.shape()); "give one for each"
        );
    }
    let eps = x.dtype().float_info().map_or(f64::EPSILON, |info| info.eps);
    let cutoff = cutoff.unwrap_or(points as f64 * eps);
    // Multiplies or divides row `i` of a matrix, or element `i` of a vector.
    let by_rows = |factors: &Array, rank| factors.reshape(&[factors.size(), 1][..rank]);
    let weighted = |a: Array| match weights {
        Some(weights) => a.multiply(by_rows(weights, a.ndim())?),
        None => Ok(a),
    };
    let fit = || {
        let x = x.astype(x.dtype().promote(DType::F64))?;
        let repeated = x.expand_dims(1)?.broadcast_to(&[points, degree])?;
        let powers = repeated.cumulative_prod(Accumulation::along(1).include_initial(true))?;
        let system = weighted(powers.flip(1)?)?;
        // Columns of one length make the system far better conditioned.
        let column_norms = vector_norm(&system, 2.0, 0)?;
        let system = system.divide(&column_norms)?;
        let LeastSquares { solution, residuals, rank, singular_values } =
            lstsq(&system, &weighted(y.clone())?, Cutoff::relative(cutoff))?;
        let coefficients = solution.divide(by_rows(&column_norms, y.ndim())?)?;
        Ok(Fit { coefficients, residuals, rank, singular_values, cutoff, system, column_norms })
    };
    fit().map_err(|error: polyad_core::Error| error.during("polyfit"))
}

impl Fit {
    /// The covariance of the coefficients, with the noise estimated from the residuals. Several fits
    /// lie along a third axis.
    ///
    /// # Errors
    /// If there are no more points than coefficients, or the system is singular.
    pub fn covariance(&self) -> Result<Array> {
        let (points, count) = (self.system.shape()[0], self.system.shape()[1]);
        if points <= count {
            bail!(
                Value, "polyfit", "{points} points leave no estimate of the noise beside {count} \
                coefficients"; "add points, or ask for the unscaled covariance"
            );
        }
        self.unscaled_covariance()?.multiply(self.residuals.divide(points - count)?)
    }

    /// The covariance of the coefficients, if each weight is one over its point's standard deviation.
    ///
    /// # Errors
    /// If the system is singular.
    pub fn unscaled_covariance(&self) -> Result<Array> {
        let inverse =
            inv(&self.system.t().matmul(&self.system)?).map_err(|e| e.during("polyfit"))?;
        let covariance = inverse.divide(self.column_norms.outer(&self.column_norms)?)?;
        if self.coefficients.ndim() == 1 { Ok(covariance) } else { covariance.expand_dims(2) }
    }
}
