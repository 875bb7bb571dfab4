//! Distributions whose draws are vectors. In the result, the vectors' axis follows `shape`.

use polyad_core::{DType, PerAxis, Result, Tuple, bail};

use super::Generator;
use super::draw::Draw;
use crate::{Array, Operand};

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

impl Generator {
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

pub(super) fn with_last(shape: &[usize], len: usize) -> PerAxis<usize> {
    shape.iter().copied().chain([len]).collect()
}
