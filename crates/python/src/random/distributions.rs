//! The methods that draw from distributions.

use polyad::random::Generator;
use polyad::{Array, DType, Operand, Order, Scalar};
use polyad_core::layout::broadcast_shapes;
use polyad_core::{PerAxis, Tuple, bail};
use pyo3::prelude::*;

use super::generator::PyGenerator;
use crate::Object;
use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Value, to_python};
use crate::output::Out;
use crate::scalar::from_array;

/// The shape of a draw.
pub(super) struct Size {
    pub(super) shape: PerAxis<usize>,
    is_given: bool,
}

impl Size {
    /// `size`, or else the shape that the parameters broadcast to.
    pub(super) fn new(
        operation: &'static str,
        size: Option<Integers>,
        parameters: &[&Value],
    ) -> Result<Self> {
        let shapes = parameters.iter().map(|parameter| match parameter {
            Value::Number(_) | Value::Scalar(_) => &[],
            Value::Array(array) => array.shape(),
        });
        Ok(match size {
            Some(size) => Self { shape: size.lengths(operation)?, is_given: true },
            None => Self { shape: broadcast_shapes(operation, shapes)?, is_given: false },
        })
    }

    pub(super) fn elements(&self) -> usize {
        self.shape.iter().copied().fold(1, usize::saturating_mul)
    }

    /// The draws as an array, or as a plain number if there is one and no `size` was given.
    pub(super) fn deliver<'py>(&self, py: Python<'py>, draws: Array) -> Result<Object<'py>> {
        Ok(match draws.ndim() {
            0 if !self.is_given => to_python(py, draws.to_scalar()?)?,
            _ => Bound::new(py, PyArray::new(draws))?.into_any(),
        })
    }

    /// As `deliver`, but a single draw becomes a scalar, which keeps its dtype.
    pub(super) fn deliver_typed<'py>(&self, py: Python<'py>, draws: Array) -> Result<Object<'py>> {
        match draws.ndim() {
            0 if !self.is_given => from_array(py, draws, false),
            _ => self.deliver(py, draws),
        }
    }
}

fn number<'a, 'py>(value: f64) -> Value<'a, 'py> {
    Value::Number(Scalar::Float(value))
}

impl PyGenerator {
    pub(super) fn draw<'py, const N: usize>(
        &self,
        (py, operation): (Python<'py>, &'static str),
        parameters: [&Value; N],
        size: Option<Integers>,
        job: impl FnOnce(&mut Generator, [Operand; N], &[usize]) -> polyad::Result<Array> + Send,
    ) -> Result<Object<'py>> {
        let (size, parameters) =
            (Size::new(operation, size, &parameters)?, parameters.map(Value::operand));
        size.deliver(py, self.with(py, size.elements(), |own| job(own, parameters, &size.shape))?)
    }

    /// As in NumPy, an `out` that is contiguous is filled in the order of its memory.
    fn draw_standard<'py>(
        &self,
        (py, operation): (Python<'py>, &'static str),
        method: fn(&mut Generator, &[usize], DType) -> polyad::Result<Array>,
        (size, dtype, out): (Option<Integers>, Option<DType>, Option<Out<'py>>),
    ) -> Result<Object<'py>> {
        let Some(out) = out else {
            let dtype = dtype.unwrap_or(DType::F64);
            return self
                .draw((py, operation), [], size, |own, [], shape| method(own, shape, dtype));
        };
        let target = &out.array;
        crate::class::check_takes_writes(operation, target)?;
        if let Some(dtype) = dtype.filter(|&dtype| dtype != target.dtype()) {
            bail!(DType, operation, "`out` holds {}, not {dtype}", target.dtype(); "leave `dtype` out");
        }
        if let Some(size) = size
            && size.lengths(operation)?[..] != *target.shape()
        {
            bail!(
                Shape, operation, "`out` has shape {}, not {}", Tuple(target.shape()),
                Tuple(&size.values); "leave `size` out"
            );
        }
        let draws = self.with(py, target.size(), |own| match target.is_contiguous(Order::F) {
            true => Ok(method(own, target.t().shape(), target.dtype())?.t()),
            false => method(own, target.shape(), target.dtype()),
        })?;
        out.store(operation, &draws)
    }
}

macro_rules! standard_distributions {
    ($($(#[$doc:meta])* $name:ident $signature:tt;)*) => {
        #[pymethods]
        impl PyGenerator {$(
            $(#[$doc])*
            ///
            /// The dtype is `float64` or `float32`: by default the first, or that of `out`.
            #[pyo3(signature = $signature)]
            fn $name<'py>(
                &self,
                py: Python<'py>,
                size: Option<Integers>,
                dtype: Option<PyDType>,
                out: Option<Out<'py>>,
            ) -> Result<Object<'py>> {
                let options = (size, given(dtype), out);
                self.draw_standard((py, stringify!($name)), Generator::$name, options)
            }
        )*}
    };
}

standard_distributions! {
    /// Numbers that are evenly spread from 0 up to but not including 1.
    random(size=None, dtype=None, out=None);
    /// Normal draws of mean 0 and standard deviation 1.
    standard_normal(size=None, dtype=None, out=None);
    /// Exponential draws of mean 1.
    standard_exponential(size=None, dtype=None, *, out=None);
}

macro_rules! distributions {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident $(= $default:literal)?),+) $text:literal;)*) => {
        #[pymethods]
        impl PyGenerator {$(
            $(#[$doc])*
            #[pyo3(signature = ($($parameter $(= number($default))?,)+ size=None))]
            #[pyo3(text_signature = $text)]
            fn $name<'py>(
                &self,
                py: Python<'py>,
                $($parameter: Value,)+
                size: Option<Integers>,
            ) -> Result<Object<'py>> {
                let (call, parameters) = ((py, stringify!($name)), [$(&$parameter),+]);
                self.draw(call, parameters, size, |own, [$($parameter),+], shape| {
                    own.$name($($parameter,)+ shape)
                })
            }
        )*}
    };
}

distributions! {
    /// Numbers that are evenly spread from `low` up to `high`.
    uniform(low = 0.0, high = 1.0) "($self, low=0.0, high=1.0, size=None)";
    /// Normal draws of mean `loc` and standard deviation `scale`.
    normal(loc = 0.0, scale = 1.0) "($self, loc=0.0, scale=1.0, size=None)";
    /// Normal draws of mean `loc` and standard deviation `scale`, given that they are from `low` to
    /// `high`. The bounds may be infinite. Unlike SciPy's, they are not in units of `scale`.
    truncated_normal(loc, scale, low, high) "($self, loc, scale, low, high, size=None)";
    /// Draws whose logarithms are normal, with this `mean` and the standard deviation `sigma`.
    lognormal(mean = 0.0, sigma = 1.0) "($self, mean=0.0, sigma=1.0, size=None)";
    /// Exponential draws of mean `scale`.
    exponential(scale = 1.0) "($self, scale=1.0, size=None)";
    /// Gamma draws of mean `shape * scale`.
    gamma(shape, scale = 1.0) "($self, shape, scale=1.0, size=None)";
    /// Beta draws of mean `a / (a + b)`.
    beta(a, b) "($self, a, b, size=None)";
    /// The successes in `n` trials that each succeed with probability `p`.
    binomial(n, p) "($self, n, p, size=None)";
    /// Poisson counts of mean `lam`.
    poisson(lam = 1.0) "($self, lam=1.0, size=None)";
    /// Booleans that are true with probability `p`.
    bernoulli(p = 0.5) "($self, p=0.5, size=None)";
}

#[pymethods]
impl PyGenerator {
    /// Integers from `low` up to `high`, which is included only with `endpoint`. With one bound, from
    /// 0 up to that. The dtype is `int64` by default.
    #[pyo3(signature = (low, high=None, size=None, dtype=None, endpoint=false))]
    fn integers<'py>(
        &self,
        py: Python<'py>,
        low: Value,
        high: Option<Value>,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        endpoint: bool,
    ) -> Result<Object<'py>> {
        let (zero, dtype) = (Value::Number(Scalar::Int(0)), given(dtype).unwrap_or(DType::I64));
        let bounds = high.as_ref().map_or([&zero, &low], |high| [&low, high]);
        let (size, [low, high]) =
            (Size::new("integers", size, &bounds)?, bounds.map(Value::operand));
        let draws = self.with(py, size.elements(), |own| match endpoint {
            true => own.integers_inclusive(low, high, &size.shape, dtype),
            false => own.integers(low, high, &size.shape, dtype),
        })?;
        size.deliver_typed(py, draws)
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
        let draw = |own: &mut Generator| own.orthogonal(&size.shape, dtype.unwrap_or(DType::F64));
        self.with(py, size.elements(), draw).map(PyArray::new)
    }
}
