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

/// Defines each row as a method of each class.
macro_rules! distributions {
    ($($class:ident),+ => $rows:tt) => { $(distributions!(@class $class $rows);)+ };
    (@class $class:ident {$(
        $(#[$doc:meta])*
        $name:ident($($parameter:ident $(= $default:literal)?),*) $text:literal;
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
                return_if_single!(self.0, py, size, $name($($parameter),*));
                let (call, parameters) = ((py, stringify!($name)), [$(&$parameter),*]);
                self.0.draw(call, parameters, size, |own, [$($parameter),*], shape| {
                    own.$name($($parameter,)* shape)
                })
            }
        )*}
    };
}

distributions! { PyGenerator, PyRandomState => {
    /// Numbers that are evenly spread from `low` up to `high`.
    uniform(low = 0.0, high = 1.0) "($self, low=0.0, high=1.0, size=None)";
    /// Normal draws of mean `loc` and standard deviation `scale`.
    normal(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Draws whose logarithms are normal, with this `mean` and the standard deviation `sigma`.
    lognormal(mean = 0.0, sigma = 1.0) "($self, mean=0.0, sigma=1.0, size=None)";
    /// Exponential draws of mean `scale`.
    exponential(scale = 1.0) "($self, scale=1.0, size=None)";
    /// Gamma draws of mean `shape * scale`.
    gamma(shape, scale = 1.0) "($self, shape, scale=1.0, size=None)";
    /// Beta draws of mean `a / (a + b)`.
    beta(a, b) "($self, a, b, size=None)";
    /// Chi-square draws with `df` degrees of freedom.
    chisquare(df) "($self, df, size=None)";
    /// Chi-square draws with `df` degrees of freedom and the noncentrality `nonc`.
    noncentral_chisquare(df, nonc) "($self, df, nonc, size=None)";
    /// Draws of Fisher's F, with these degrees of freedom in the numerator and the denominator.
    f(dfnum, dfden) "($self, dfnum, dfden, size=None)";
    /// F draws whose numerator has the noncentrality `nonc`.
    noncentral_f(dfnum, dfden, nonc) "($self, dfnum, dfden, nonc, size=None)";
    /// Draws of Student's t with `df` degrees of freedom.
    standard_t(df) "($self, df, size=None)";
    /// Cauchy draws of mode 0 and scale 1.
    standard_cauchy() "($self, size=None)";
    /// Angles from -pi to pi about `mu`, of concentration `kappa`.
    vonmises(mu, kappa) "($self, mu, kappa, size=None)";
    /// Pareto draws of the second kind (Lomax), which start at 0.
    pareto(a) "($self, a, size=None)";
    /// Weibull draws of shape parameter `a` and scale 1.
    weibull(a) "($self, a, size=None)";
    /// Draws from 0 to 1 whose distribution function is `x ** a`.
    power(a) "($self, a, size=None)";
    /// Laplace draws, which decay exponentially on each side of `loc`.
    laplace(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Gumbel draws of mode `loc`.
    gumbel(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Logistic draws of mean `loc`.
    logistic(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Rayleigh draws of mode `scale`.
    rayleigh(scale = 1.0) "($self, scale=1.0, size=None)";
    /// Wald draws, which are also called inverse Gaussian.
    wald(mean, scale) "($self, mean, scale, size=None)";
    /// Draws whose density rises from `left` to `mode`, and falls to `right`.
    triangular(left, mode, right) "($self, left, mode, right, size=None)";
    /// Poisson counts of mean `lam`.
    poisson(lam = 1.0) "($self, lam=1.0, size=None)";
    /// The failures before `n` successes of probability `p`.
    negative_binomial(n, p) "($self, n, p, size=None)";
    /// The trials up to and including the first success of probability `p`.
    geometric(p) "($self, p, size=None)";
    /// Counts `k` from 1 up, with probabilities in proportion to `k ** -a`.
    zipf(a) "($self, a, size=None)";
    /// Counts `k` from 1 up, with probabilities in proportion to `p ** k / k`.
    logseries(p) "($self, p, size=None)";
    /// The successes in `n` trials that each succeed with probability `p`.
    binomial(n, p) "($self, n, p, size=None)";
    /// The good items in a sample of `nsample`, taken without replacement from `ngood` good items
    /// and `nbad` bad ones.
    hypergeometric(ngood, nbad, nsample) "($self, ngood, nbad, nsample, size=None)";
}}

distributions! { PyGenerator => {
    /// Normal draws of mean `loc` and standard deviation `scale`, given that they are from `low` to
    /// `high`. The bounds may be infinite. Unlike SciPy's, they are not in units of `scale`.
    truncated_normal(loc, scale, low, high) "($self, loc, scale, low, high, size=None)";
}}

#[pymethods]
impl PyGenerator {
    /// Booleans that are true with probability `p`.
    #[pyo3(signature = (p=number(0.5), size=None), text_signature = "($self, p=0.5, size=None)")]
    fn bernoulli<'py>(
        &self,
        py: Python<'py>,
        p: Value,
        size: Option<Integers>,
    ) -> Result<Object<'py>> {
        self.0.draw((py, "bernoulli"), [&p], size, |own, [p], shape| own.bernoulli(p, shape))
    }
}

distributions! { PyRandomState => {
    /// Integers that are evenly spread from 0 to the greatest `int64`.
    tomaxint() "($self, size=None)";
}}
