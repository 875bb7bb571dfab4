//! The methods for standard distributions, which `Generator` can draw in `float32` and into `out`.

use polyad::random::Generator;
use polyad::{Array, DType, Operand, Order};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::generator::PyGenerator;
use super::random_state::PyRandomState;
use super::stream::{Size, Stream, return_if_single};
use crate::Object;
use crate::arguments::Integers;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::Value;
use crate::output::Out;

/// The arguments that say where standard draws go.
type Options<'py> = (Option<Integers>, Option<DType>, Option<Out<'py>>);

macro_rules! standard_distributions {
    ($($name:ident($($parameter:ident),*);)*) => {
        impl Stream {$(
            #[inline]
            pub(super) fn $name<'py>(
                &self,
                py: Python<'py>,
                $($parameter: Value,)*
                (size, dtype, out): Options<'py>,
            ) -> Result<Object<'py>> {
                if out.is_none() && dtype.is_none_or(|dtype| dtype == DType::F64) {
                    return_if_single!(self, py, size, $name($($parameter),*));
                }
                let (call, parameters) = ((py, stringify!($name)), [$(&$parameter),*]);
                self.draw_standard(call, parameters, (size, dtype, out), |own, [$($parameter),*], shape, dtype| {
                    own.$name($($parameter,)* shape, dtype)
                })
            }
        )*}
    };
}

standard_distributions! {
    random();
    standard_normal();
    standard_exponential();
    exponential_by_inversion();
    standard_gamma(k);
}

impl Stream {
    /// As in NumPy, an `out` that is contiguous is filled in the order of its memory, unless the
    /// parameters are arrays.
    fn draw_standard<'py, const N: usize>(
        &self,
        (py, operation): (Python<'py>, &'static str),
        parameters: [&Value; N],
        (size, dtype, out): Options<'py>,
        job: impl Fn(&mut Generator, [Operand; N], &[usize], DType) -> polyad::Result<Array>
        + Send
        + Sync
        + 'static,
    ) -> Result<Object<'py>> {
        let Some(out) = out else {
            let dtype = dtype.unwrap_or(DType::F64);
            return self.draw((py, operation), parameters, size, move |own, parameters, shape| {
                job(own, parameters, shape, dtype)
            });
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
        let are_numbers = Size::new(operation, None, &parameters)?.shape.is_empty();
        let (is_transposed, dtype) =
            (are_numbers && target.is_contiguous(Order::F), target.dtype());
        let shape = if is_transposed { target.t().shape().into() } else { target.shape().into() };
        let size = Size { shape, is_given: true };
        let draws =
            self.draw_in((py, operation), parameters, &size, move |own, parameters, shape| {
                job(own, parameters, shape, dtype)
            })?;
        let draws = if is_transposed { draws.t() } else { draws };
        out.store(operation, &draws)
    }
}

#[pymethods]
impl PyGenerator {
    /// Numbers that are evenly spread from 0 up to but not including 1, as `float64` or `float32`.
    #[pyo3(signature = (size=None, dtype=None, out=None))]
    fn random<'py>(
        &self,
        py: Python<'py>,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        out: Option<Out<'py>>,
    ) -> Result<Object<'py>> {
        self.0.random(py, (size, given(dtype), out))
    }

    /// Normal draws of mean 0 and standard deviation 1, as `float64` or `float32`.
    #[pyo3(signature = (size=None, dtype=None, out=None))]
    fn standard_normal<'py>(
        &self,
        py: Python<'py>,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        out: Option<Out<'py>>,
    ) -> Result<Object<'py>> {
        self.0.standard_normal(py, (size, given(dtype), out))
    }

    /// Exponential draws of mean 1, as `float64` or `float32`. The method is `"zig"` for the
    /// ziggurat, or `"inv"` for inversion.
    #[pyo3(signature = (size=None, dtype=None, method="zig", out=None))]
    fn standard_exponential<'py>(
        &self,
        py: Python<'py>,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        method: &str,
        out: Option<Out<'py>>,
    ) -> Result<Object<'py>> {
        match method {
            "zig" => self.0.standard_exponential(py, (size, given(dtype), out)),
            "inv" => self.0.exponential_by_inversion(py, (size, given(dtype), out)),
            _ => bail!(
                Value, "standard_exponential", "there is no method {method:?}"; "use zig or inv"
            ),
        }
    }

    /// Gamma draws of mean `shape`, as `float64` or `float32`.
    #[pyo3(signature = (shape, size=None, dtype=None, out=None))]
    fn standard_gamma<'py>(
        &self,
        py: Python<'py>,
        shape: Value,
        size: Option<Integers>,
        dtype: Option<PyDType>,
        out: Option<Out<'py>>,
    ) -> Result<Object<'py>> {
        self.0.standard_gamma(py, shape, (size, given(dtype), out))
    }
}

#[pymethods]
impl PyRandomState {
    /// Numbers that are evenly spread from 0 up to but not including 1.
    #[pyo3(signature = (size=None))]
    fn random_sample<'py>(&self, py: Python<'py>, size: Option<Integers>) -> Result<Object<'py>> {
        self.0.random(py, (size, None, None))
    }

    /// The same as `random_sample`.
    #[pyo3(signature = (size=None))]
    fn random<'py>(&self, py: Python<'py>, size: Option<Integers>) -> Result<Object<'py>> {
        self.0.random(py, (size, None, None))
    }

    /// `random_sample`, with the lengths of the axes as separate arguments.
    #[pyo3(signature = (*shape))]
    fn rand<'py>(&self, shape: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
        self.0.random(shape.py(), (spread_size(shape)?, None, None))
    }

    /// Normal draws of mean 0 and standard deviation 1.
    #[pyo3(signature = (size=None))]
    fn standard_normal<'py>(&self, py: Python<'py>, size: Option<Integers>) -> Result<Object<'py>> {
        self.0.standard_normal(py, (size, None, None))
    }

    /// `standard_normal`, with the lengths of the axes as separate arguments.
    #[pyo3(signature = (*shape))]
    fn randn<'py>(&self, shape: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
        self.0.standard_normal(shape.py(), (spread_size(shape)?, None, None))
    }

    /// Exponential draws of mean 1.
    #[pyo3(signature = (size=None))]
    fn standard_exponential<'py>(
        &self,
        py: Python<'py>,
        size: Option<Integers>,
    ) -> Result<Object<'py>> {
        self.0.standard_exponential(py, (size, None, None))
    }

    /// Gamma draws of mean `shape`.
    #[pyo3(signature = (shape, size=None))]
    fn standard_gamma<'py>(
        &self,
        py: Python<'py>,
        shape: Value,
        size: Option<Integers>,
    ) -> Result<Object<'py>> {
        self.0.standard_gamma(py, shape, (size, None, None))
    }
}

fn spread_size(lengths: &Bound<PyTuple>) -> PyResult<Option<Integers>> {
    (!lengths.is_empty()).then(|| Integers::from_varargs(lengths)).transpose()
}
