//! The methods that draw vectors and matrices.

use polyad::random::{Counting, Factorisation, Generator, MultivariateNormal};
use polyad::{Array, DType};
use polyad_array::raw;
use polyad_core::bail;
use polyad_core::layout::broadcast_shapes;
use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

use super::generator::PyGenerator;
use super::random_state::PyRandomState;
use super::stream::{Size, Stream, is_staged};
use crate::Object;
use crate::arguments::{Integers, length, saturated};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Input, Value};

impl Stream {
    fn multivariate_normal(
        &self,
        (mean, cov, how): (Input, Input, Factorisation),
        size: Option<Integers>,
        (check_valid, tol): (&str, f64),
    ) -> Result<PyArray> {
        const NAME: &str = "multivariate_normal";
        let (py, mean, size) = (mean.py(), &*mean, Size::new(NAME, size, &[])?);
        if !matches!(check_valid, "warn" | "raise" | "ignore") {
            bail!(Value, NAME, "`check_valid` is {check_valid:?}"; "use warn, raise or ignore");
        }
        let (shape, elements) = (size.shape.clone(), size.elements().saturating_mul(cov.size()));
        if is_staged() && (mean.is_traced() || cov.is_traced()) {
            let draws = self.draw_with(
                (py, NAME),
                elements,
                [mean.clone(), cov.clone()],
                move |own, [mean, cov]| {
                    own.multivariate_normal(&MultivariateNormal::new(mean, cov, how)?, &shape)
                },
            );
            return draws.map(PyArray::new);
        }
        let (distribution, is_valid) = cov.run(|cov| {
            let distribution = MultivariateNormal::new(mean, cov, how)?;
            let is_valid = check_valid == "ignore" || distribution.is_valid(tol)?;
            Ok((distribution, is_valid))
        })?;
        if !is_valid && check_valid == "raise" {
            bail!(
                Value, NAME, "the covariance is not symmetric positive-semidefinite";
                "mend it, or raise `tol`"
            );
        } else if !is_valid {
            let message =
                c"multivariate_normal: the covariance is not symmetric positive-semidefinite";
            PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), message, 1)?;
        }
        let draw =
            move |own: &mut Generator, (): &()| own.multivariate_normal(&distribution, &shape);
        self.draw_with((py, NAME), elements, (), draw).map(PyArray::new)
    }

    fn multinomial(&self, n: Value, pvals: Input, size: Option<Integers>) -> Result<PyArray> {
        const NAME: &str = "multinomial";
        let (py, mut size) = (pvals.py(), Size::new(NAME, size, &[&n])?);
        let (outcomes, stack) = pvals.shape().split_last().unwrap_or((&1, &[]));
        if !size.is_given {
            size.shape = broadcast_shapes(NAME, [&size.shape[..], stack].into_iter())?;
        }
        let elements = size.elements().saturating_mul(*outcomes);
        let parameters = [raw::operand_as(NAME, &n.operand(), DType::I64)?, pvals.clone()];
        let draws = self.draw_with((py, NAME), elements, parameters, move |own, [n, pvals]| {
            own.multinomial(n, pvals, &size.shape)
        });
        draws.map(PyArray::new)
    }

    fn dirichlet(&self, alpha: Input, size: Option<Integers>) -> Result<PyArray> {
        let (py, size) = (alpha.py(), Size::new("dirichlet", size, &[])?);
        let elements = size.elements().saturating_mul(alpha.size());
        let draw = move |own: &mut Generator, alpha: &Array| own.dirichlet(alpha, &size.shape);
        self.draw_with((py, "dirichlet"), elements, alpha.clone(), draw).map(PyArray::new)
    }
}

macro_rules! common_methods {
    ($($class:ident)*) => {$(
        #[pymethods]
        impl $class {
            /// How often each outcome occurs in `n` trials. The last axis of `pvals` holds the
            /// outcomes' probabilities, and the last outcome takes whatever the others leave.
            #[pyo3(signature = (n, pvals, size=None))]
            fn multinomial(&self, n: Value, pvals: Input, size: Option<Integers>) -> Result<PyArray> {
                self.0.multinomial(n, pvals, size)
            }

            /// Vectors of fractions that add up to 1, with the concentrations `alpha`.
            #[pyo3(signature = (alpha, size=None))]
            fn dirichlet(&self, alpha: Input, size: Option<Integers>) -> Result<PyArray> {
                self.0.dirichlet(alpha, size)
            }
        }
    )*};
}

common_methods!(PyGenerator PyRandomState);

#[pymethods]
impl PyRandomState {
    /// Normal vectors of this mean and covariance. If that is not positive semidefinite within
    /// `tol`, `check_valid` says whether to `"warn"`, `"raise"` or `"ignore"` it.
    #[pyo3(signature = (mean, cov, size=None, check_valid="warn", tol=1e-8))]
    fn multivariate_normal(
        &self,
        mean: Input,
        cov: Input,
        size: Option<Integers>,
        check_valid: &str,
        tol: f64,
    ) -> Result<PyArray> {
        self.0.multivariate_normal((mean, cov, Factorisation::Svd), size, (check_valid, tol))
    }
}

#[pymethods]
impl PyGenerator {
    /// Normal vectors of this mean and covariance. If that is not positive semidefinite within
    /// `tol`, `check_valid` says whether to `"warn"`, `"raise"` or `"ignore"` it. The `method` of
    /// factorising it is `"svd"`, `"eigh"` or `"cholesky"`.
    #[pyo3(signature = (mean, cov, size=None, check_valid="warn", tol=1e-8, *, method="svd"))]
    fn multivariate_normal(
        &self,
        mean: Input,
        cov: Input,
        size: Option<Integers>,
        check_valid: &str,
        tol: f64,
        method: &str,
    ) -> Result<PyArray> {
        let how = match method {
            "svd" => Factorisation::Svd,
            "eigh" => Factorisation::Eigh,
            "cholesky" => Factorisation::Cholesky,
            _ => bail!(
                Value, "multivariate_normal", "there is no method {method:?}";
                "use svd, eigh or cholesky"
            ),
        };
        self.0.multivariate_normal((mean, cov, how), size, (check_valid, tol))
    }

    /// How many items of each colour are in a sample of `nsample`, taken without replacement from
    /// a collection whose counts are `colors`. The method `"marginals"` draws colour by colour, and
    /// `"count"` from a list of all the items.
    #[pyo3(signature = (colors, nsample, size=None, method="marginals"))]
    fn multivariate_hypergeometric(
        &self,
        colors: Input,
        nsample: &Object,
        size: Option<Integers>,
        method: &str,
    ) -> Result<PyArray> {
        const NAME: &str = "multivariate_hypergeometric";
        let (py, colors, size) = (colors.py(), &*colors, Size::new(NAME, size, &[])?);
        let Ok(nsample) = saturated(nsample) else {
            bail!(Value, NAME, "`nsample` is {nsample}"; "use an integer");
        };
        let (how, elements) = match method {
            "marginals" => (Counting::Marginals, size.elements().saturating_mul(colors.size())),
            // The list of items may be long, however small the result is.
            "count" => (Counting::Items, usize::MAX),
            _ => bail!(Value, NAME, "there is no method {method:?}"; "use marginals or count"),
        };
        let draws = self.0.draw_with((py, NAME), elements, colors.clone(), move |own, colors| {
            own.multivariate_hypergeometric(colors, nsample as i64, &size.shape, how)
        });
        draws.map(PyArray::new)
    }

    /// A stack of shape `size` of `n` by `m` matrices, square by default, whose columns are
    /// orthonormal, or whose rows are if they are fewer. All such matrices are equally likely.
    #[pyo3(signature = (n, size=None, dtype=None, *, m=None))]
    fn orthogonal(
        &self,
        py: Python,
        n: isize,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        m: Option<isize>,
    ) -> Result<PyArray> {
        let (mut size, dtype) = (Size::new("orthogonal", size, &[])?, given(dtype));
        size.shape.extend([length("orthogonal", n)?, length("orthogonal", m.unwrap_or(n))?]);
        let (elements, dtype) = (size.elements(), dtype.unwrap_or(DType::F64));
        let draw = move |own: &mut Generator, (): &()| own.orthogonal(&size.shape, dtype);
        self.0.draw_with((py, "orthogonal"), elements, (), draw).map(PyArray::new)
    }
}
