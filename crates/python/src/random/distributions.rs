//! The methods for distributions that have parameters, and give one dtype.

use polyad::Scalar;
use pyo3::prelude::*;

use super::generator::PyGenerator;
use super::random_state::PyRandomState;
use super::stream::return_if_single;
use crate::Object;
use crate::arguments::Integers;
use crate::error::Result;
use crate::input::Value;

fn number<'a, 'py>(value: f64) -> Value<'a, 'py> {
    Value::Number(Scalar::Float(value))
}

/// Defines each row as a method of each class. A row that starts with `single` has a path for one
/// draw.
macro_rules! distributions {
    ($($class:ident),+ => $rows:tt) => { $(distributions!(@class $class $rows);)+ };
    (@class $class:ident {$(
        $(#[$doc:meta])*
        $path:ident $name:ident($($parameter:ident $(= $default:literal)?),*) $text:literal;
    )*}) => {
        #[pymethods]
        impl $class {$(
            $(#[$doc])*
            #[pyo3(signature = ($($parameter $(= number($default))?,)* size=None))]
            #[pyo3(text_signature = $text)]
            fn $name<'py>(
                &self,
                py: Python<'py>,
                $($parameter: Value,)*
                size: Option<Integers>,
            ) -> Result<Object<'py>> {
                distributions!(@$path self.0, py, size, $name($($parameter),*));
                let (call, parameters) = ((py, stringify!($name)), [$(&$parameter),*]);
                self.0.draw(call, parameters, size, |own, [$($parameter),*], shape| {
                    own.$name($($parameter,)* shape)
                })
            }
        )*}
    };
    (@single $($call:tt)*) => { return_if_single!($($call)*) };
    (@array $($call:tt)*) => {};
}

distributions! { PyGenerator, PyRandomState => {
    /// Numbers that are evenly spread from `low` up to `high`.
    single uniform(low = 0.0, high = 1.0) "($self, low=0.0, high=1.0, size=None)";
    /// Normal draws of mean `loc` and standard deviation `scale`.
    single normal(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Draws whose logarithms are normal, with this `mean` and the standard deviation `sigma`.
    single lognormal(mean = 0.0, sigma = 1.0) "($self, mean=0.0, sigma=1.0, size=None)";
    /// Exponential draws of mean `scale`.
    single exponential(scale = 1.0) "($self, scale=1.0, size=None)";
    /// Gamma draws of mean `shape * scale`.
    single gamma(shape, scale = 1.0) "($self, shape, scale=1.0, size=None)";
    /// Beta draws of mean `a / (a + b)`.
    single beta(a, b) "($self, a, b, size=None)";
    /// Chi-square draws with `df` degrees of freedom.
    single chisquare(df) "($self, df, size=None)";
    /// Chi-square draws with `df` degrees of freedom and the noncentrality `nonc`.
    single noncentral_chisquare(df, nonc) "($self, df, nonc, size=None)";
    /// Draws of Fisher's F, with these degrees of freedom in the numerator and the denominator.
    single f(dfnum, dfden) "($self, dfnum, dfden, size=None)";
    /// F draws whose numerator has the noncentrality `nonc`.
    single noncentral_f(dfnum, dfden, nonc) "($self, dfnum, dfden, nonc, size=None)";
    /// Draws of Student's t with `df` degrees of freedom.
    single standard_t(df) "($self, df, size=None)";
    /// Cauchy draws of mode 0 and scale 1.
    single standard_cauchy() "($self, size=None)";
    /// Angles from -pi to pi about `mu`, of concentration `kappa`.
    single vonmises(mu, kappa) "($self, mu, kappa, size=None)";
    /// Pareto draws of the second kind (Lomax), which start at 0.
    single pareto(a) "($self, a, size=None)";
    /// Weibull draws of shape parameter `a` and scale 1.
    single weibull(a) "($self, a, size=None)";
    /// Draws from 0 to 1 whose distribution function is `x ** a`.
    single power(a) "($self, a, size=None)";
    /// Laplace draws, which decay exponentially on each side of `loc`.
    single laplace(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Gumbel draws of mode `loc`.
    single gumbel(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Logistic draws of mean `loc`.
    single logistic(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Rayleigh draws of mode `scale`.
    single rayleigh(scale = 1.0) "($self, scale=1.0, size=None)";
    /// Wald draws, which are also called inverse Gaussian.
    single wald(mean, scale) "($self, mean, scale, size=None)";
    /// Draws whose density rises from `left` to `mode`, and falls to `right`.
    single triangular(left, mode, right) "($self, left, mode, right, size=None)";
    /// Poisson counts of mean `lam`.
    single poisson(lam = 1.0) "($self, lam=1.0, size=None)";
    /// The failures before `n` successes of probability `p`.
    single negative_binomial(n, p) "($self, n, p, size=None)";
    /// The trials up to and including the first success of probability `p`.
    single geometric(p) "($self, p, size=None)";
    /// Counts `k` from 1 up, with probabilities in proportion to `k ** -a`.
    single zipf(a) "($self, a, size=None)";
    /// Counts `k` from 1 up, with probabilities in proportion to `p ** k / k`.
    single logseries(p) "($self, p, size=None)";
    /// The successes in `n` trials that each succeed with probability `p`.
    array binomial(n, p) "($self, n, p, size=None)";
    /// The good items in a sample of `nsample`, taken without replacement from `ngood` good items
    /// and `nbad` bad ones.
    array hypergeometric(ngood, nbad, nsample) "($self, ngood, nbad, nsample, size=None)";
}}

distributions! { PyGenerator => {
    /// Normal draws of mean `loc` and standard deviation `scale`, given that they are from `low` to
    /// `high`. The bounds may be infinite. Unlike SciPy's, they are not in units of `scale`.
    single truncated_normal(loc, scale, low, high) "($self, loc, scale, low, high, size=None)";
    /// Booleans that are true with probability `p`.
    array bernoulli(p = 0.5) "($self, p=0.5, size=None)";
}}

distributions! { PyRandomState => {
    /// Integers that are evenly spread from 0 to the greatest `int64`.
    single tomaxint() "($self, size=None)";
}}
