//! The normal distribution of vectors, which needs a factorisation.

use polyad_core::{DType, Result, Tuple, bail};

use super::Generator;
use super::draw::Parameter;
use super::multivariate::with_last;
use crate::linalg::{self, Eigen, Svd};
use crate::{Array, Operand, Tolerance};

/// How a covariance matrix is factorised. Each gives different numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Factorisation {
    /// The singular value decomposition, which is the slowest.
    #[default]
    Svd,
    /// The symmetric eigendecomposition.
    Eigh,
    /// Cholesky's, which is the quickest, but needs a positive definite matrix.
    Cholesky,
}

/// A normal distribution of vectors, with its covariance factorised once for any number of draws.
///
/// ```
/// use polyad::prelude::*;
/// use polyad::random::{Factorisation, MultivariateNormal, default_rng};
///
/// let (mean, covariance) = (array![5.0, 9.0], array![[2.0, 1.0], [1.0, 2.0]]);
/// let law = MultivariateNormal::new(&mean, &covariance, Factorisation::Cholesky)?;
/// assert_eq!(default_rng(0).multivariate_normal(&law, &[10_000])?.mean(0)?.round()?, mean);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultivariateNormal {
    mean: Array,
    covariance: Array,
    factors: Factors,
}

#[derive(Clone, Debug)]
enum Factors {
    Svd(Svd),
    Eigh(Eigen),
    Cholesky(Array),
}

const NORMAL: &str = "multivariate_normal";

impl MultivariateNormal {
    /// The distribution of this mean and covariance.
    ///
    /// # Errors
    /// If `mean` is not a real vector, `covariance` is not a real square matrix of its length, or
    /// the factorisation fails.
    pub fn new(mean: &Array, covariance: &Array, how: Factorisation) -> Result<Self> {
        if mean.ndim() != 1 || covariance.shape() != [mean.size(); 2] {
            bail!(
                Shape, NORMAL, "the mean has shape {}, and the covariance {}", Tuple(mean.shape()),
                Tuple(covariance.shape()); "give a vector, and a square matrix of its length"
            );
        }
        let [mean, covariance] = [mean, covariance].map(|x| {
            let x = Operand::from(x).to_array(NORMAL, DType::F64)?;
            Parameter::on_host(&x, DType::F64).map_err(|error| error.during(NORMAL))
        });
        let (mean, covariance) = (mean?, covariance?);
        let factors = match how {
            Factorisation::Svd => linalg::svd(&covariance, linalg::Basis::Thin).map(Factors::Svd),
            Factorisation::Eigh => linalg::eigh(&covariance).map(Factors::Eigh),
            Factorisation::Cholesky => linalg::cholesky(&covariance).map(Factors::Cholesky),
        };
        Ok(Self { mean, covariance, factors: factors.map_err(|error| error.during(NORMAL))? })
    }

    /// Whether the covariance is positive semidefinite within `tolerance`, as far as its
    /// factorisation shows. If it is not, the draws have another covariance.
    #[doc(alias = "check_valid")]
    pub fn is_valid(&self, tolerance: f64) -> Result<bool> {
        match &self.factors {
            Factors::Svd(Svd { s, vh, .. }) => {
                let tolerance = Tolerance::new().relative(tolerance).absolute(tolerance);
                vh.t().multiply(s)?.matmul(vh)?.allclose(&self.covariance, tolerance)
            }
            Factors::Eigh(eigen) => {
                Ok(!eigen.eigenvalues.less(-tolerance)?.any(..)?.item::<bool>()?)
            }
            Factors::Cholesky(_) => Ok(true),
        }
    }

    /// The matrix that turns rows of standard normal draws into rows of this covariance.
    fn mixer(&self, is_legacy: bool) -> Result<Array> {
        let columns = match &self.factors {
            Factors::Svd(Svd { s, vh, .. }) if is_legacy => vh.t().multiply(s.sqrt()?)?,
            Factors::Svd(Svd { u, s, .. }) => u.multiply(s.sqrt()?)?,
            Factors::Eigh(eigen) => {
                eigen.eigenvectors.multiply(eigen.eigenvalues.abs()?.sqrt()?)?
            }
            Factors::Cholesky(lower) => lower.clone(),
        };
        Ok(columns.t())
    }
}

impl Generator {
    /// Normal vectors. They pass through a factorisation and a product, so their last bits may
    /// depend on the machine.
    pub fn multivariate_normal(
        &mut self,
        distribution: &MultivariateNormal,
        shape: &[usize],
    ) -> Result<Array> {
        let MultivariateNormal { mean, .. } = distribution;
        let mut draw = || {
            let mixer = distribution.mixer(self.is_legacy())?;
            let standard = self.standard_normal(&with_last(shape, mean.size()), DType::F64)?;
            standard.matmul(&mixer)?.add(mean)
        };
        draw().map_err(|error| error.during(NORMAL))
    }
}
