//! Distributions whose draws are vectors. In the result, the vectors' axis follows `shape`.

use polyad_core::{DType, PerAxis, Result, Tuple, bail};

use super::Generator;
use super::draw::{Draw, Parameter};
use crate::linalg::{self, Eigen, Svd};
use crate::{Array, Operand, Tolerance};

/// How [`Generator::multivariate_hypergeometric`] draws. The two give different numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counting {
    /// Colour by colour. The collection must have fewer than 10⁹ items.
    #[default]
    Marginals,
    /// From a list of all the items, which takes 8 bytes for each.
    #[doc(alias = "count")]
    Items,
}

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

    /// How often each outcome occurs in `n` trials, as `I64`. The last axis of `pvals` holds the
    /// outcomes' probabilities, and the last outcome takes whatever the others leave. `n` and the
    /// other axes of `pvals` broadcast to `shape`.
    ///
    /// ```
    /// # use polyad::{prelude::*, random::default_rng};
    /// let counts = default_rng(0).multinomial(20, &array![0.5, 0.25, 0.25], &[2])?;
    /// assert_eq!(counts.sum(1)?, array![20, 20]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn multinomial<'a>(
        &mut self,
        n: impl Into<Operand<'a>>,
        pvals: &Array,
        shape: &[usize],
    ) -> Result<Array> {
        let operation = "multinomial";
        let n = Draw { operation, shape }.count("n", &n.into())?;
        let outcomes = match pvals.shape() {
            [0] if self.is_legacy() => 0,
            [.., outcomes @ 1..=usize::MAX] => *outcomes,
            other => bail!(
                Shape, operation, "`pvals` of shape {} has no outcomes", Tuple(other);
                "put their probabilities along its last axis"
            ),
        };
        let draw = Draw { operation, shape: &with_last(shape, outcomes) };
        let pvals = match pvals.ndim() {
            1 => draw.vector("pvals", pvals, DType::F64)?,
            _ => draw.parameter("pvals", &pvals.into(), DType::F64)?,
        };
        draw.fill(DType::I64, |out| {
            self.stream.multinomial(n.values(), pvals.values(), outcomes, out)
        })
    }

    /// Vectors of fractions that add up to 1, with the concentrations in the vector `alpha`.
    pub fn dirichlet(&mut self, alpha: &Array, shape: &[usize]) -> Result<Array> {
        let draw = Draw { operation: "dirichlet", shape: &with_last(shape, alpha.size()) };
        let alpha = draw.vector("alpha", alpha, DType::F64)?;
        draw.fill(DType::F64, |out| self.stream.dirichlet(alpha.values(), out))
    }

    /// How many items of each colour are in a sample of `nsample`, as `I64`. It is taken without
    /// replacement from a collection whose counts are the vector `colors`.
    pub fn multivariate_hypergeometric(
        &mut self,
        colors: &Array,
        nsample: i64,
        shape: &[usize],
        how: Counting,
    ) -> Result<Array> {
        let operation = "multivariate_hypergeometric";
        if colors.dtype().is_inexact() && colors.size() > 0 {
            bail!(Value, operation, "`colors` holds {}", colors.dtype(); "use integers");
        }
        let draw = Draw { operation, shape: &with_last(shape, colors.size()) };
        let (colors, by_items) =
            (draw.vector("colors", colors, DType::I64)?, how == Counting::Items);
        draw.fill(DType::I64, |out| {
            self.stream.multivariate_hypergeometric(colors.values(), nsample, by_items, out)
        })
    }
}

fn with_last(shape: &[usize], len: usize) -> PerAxis<usize> {
    shape.iter().copied().chain([len]).collect()
}
