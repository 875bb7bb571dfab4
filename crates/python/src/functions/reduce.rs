//! Reductions, running totals and differences.

use polyad::{Accumulation, Array, Reduction, over};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{Integers, along, axes, saturated};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::Input;
use crate::output::{Out, deliver, total_dtype};
use crate::sparse::{Mixed, reduced};

exports! {
    sum prod mean nansum nanprod nanmean var standard_deviation nanvar nanstd min max argmin argmax
    all any count_nonzero nanmin nanmax nanargmin nanargmax cumulative_sum
    cumulative_prod cumsum cumprod nancumsum nancumprod trace
}

fn reduce<'py>(
    operation: &'static str,
    method: fn(&Array, Reduction) -> polyad::Result<Array>,
    x: Mixed<'_, 'py>,
    how: Reduction,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    match x {
        Mixed::Dense(x) => deliver(x.py(), operation, x.compute(|x| method(x, how))?, out),
        Mixed::Sparse(x) => deliver(x.py(), operation, reduced(operation, method, &x, how)?, out),
    }
}

macro_rules! totals {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=None, dtype=None, out=None, keepdims=false))]
        fn $name<'py>(
            x: Mixed<'_, 'py>,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            keepdims: bool,
        ) -> Result<Object<'py>> {
            let how = over(axes(axis)).keepdims(keepdims).dtype(total_dtype(dtype, || x.dtype(), &out)?);
            reduce(stringify!($name), Array::$name, x, how, out)
        }
    )*};
}

totals! {
    sum "The total, added pairwise. Booleans and narrow integers are widened to 64 bits.";
    prod "The product. Booleans and narrow integers are widened to 64 bits.";
    mean "The average; of integers, as `float64`.";
    nansum "The total of the values that are not NaN.";
    nanprod "The product of the values that are not NaN.";
    nanmean "The average of the values that are not NaN.";
}

macro_rules! spreads {
    ($($function:ident $name:literal $method:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// `correction`, or by NumPy's name `ddof`, is subtracted from the count.
        #[pyfunction(name = $name)]
        #[pyo3(signature = (x, /, axis=None, dtype=None, out=None, ddof=0.0, keepdims=false, *, correction=0.0))]
        fn $function<'py>(
            x: Mixed<'_, 'py>,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            ddof: f64,
            keepdims: bool,
            correction: f64,
        ) -> Result<Object<'py>> {
            if ddof != 0.0 && correction != 0.0 {
                bail!(Value, $name, "`ddof` and `correction` are one option"; "give only one");
            }
            let how = over(axes(axis)).keepdims(keepdims).dtype(total_dtype(dtype, || x.dtype(), &out)?);
            reduce($name, Array::$method, x, how.correction(ddof + correction), out)
        }
    )*};
}

spreads! {
    var "var" var "The mean squared deviation from the mean.";
    standard_deviation "std" std "The square root of the variance.";
    nanvar "nanvar" nanvar "The variance of the values that are not NaN.";
    nanstd "nanstd" nanstd "The standard deviation of the values that are not NaN.";
}

macro_rules! choices {
    ($signature:tt $($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = $signature)]
        fn $name<'py>(
            x: Mixed<'_, 'py>,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            keepdims: bool,
        ) -> Result<Object<'py>> {
            reduce(stringify!($name), Array::$name, x, over(axes(axis)).keepdims(keepdims), out)
        }
    )*};
}

// An option is positional only where NumPy has the same one in that place.
choices! {
    (x, /, axis=None, out=None, keepdims=false)
    min "The least value, or NaN if there is one.";
    max "The greatest value, or NaN if there is one.";
    all "Whether every value is true or not zero.";
    any "Whether any value is true or not zero.";
    nanmin "The least value that is not NaN.";
    nanmax "The greatest value that is not NaN.";
}
choices! {
    (x, /, axis=None, out=None, *, keepdims=false)
    argmin "The first position of the least value or of a NaN, counted through the axes in C order.";
    argmax "The first position of the greatest value or of a NaN, counted through the axes in C order.";
    nanargmin "The first position of the least value that is not NaN.";
    nanargmax "The first position of the greatest value that is not NaN.";
}
choices! {
    (x, /, axis=None, *, out=None, keepdims=false)
    count_nonzero "How many values are not zero.";
}

/// `log(sum(exp(x)))`, without overflow on the way.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None, *, keepdims=false, out=None))]
pub(super) fn logsumexp<'py>(
    x: Input<'_, 'py>,
    axis: Option<Integers>,
    keepdims: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let totals = x.compute(|x| x.logsumexp(over(axes(axis)).keepdims(keepdims)))?;
    deliver(x.py(), "logsumexp", totals, out)
}

macro_rules! running {
    ($($name:ident $method:ident $flattens:literal $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=None, dtype=None, out=None, *, include_initial=false))]
        fn $name<'py>(
            x: Input<'_, 'py>,
            axis: Option<isize>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            include_initial: bool,
        ) -> Result<Object<'py>> {
            const NAME: &str = stringify!($name);
            if axis.is_none() && x.ndim() > 1 && !$flattens {
                bail!(Value, NAME, "shape {} has several axes", Tuple(x.shape()); "pass `axis`");
            }
            let dtype = total_dtype(dtype, || Ok(x.dtype()), &out)?;
            let result = x.compute(|x| {
                let (x, axis) = along(x, axis)?;
                let how = Accumulation::along(axis).dtype(dtype);
                x.$method(how.include_initial(include_initial))
            });
            deliver(x.py(), NAME, result?, out)
        }
    )*};
}

running! {
    cumulative_sum cumulative_sum false "Running totals along `axis`, which only a vector may omit.";
    cumulative_prod cumulative_prod false "Running products along `axis`, which only a vector may omit.";
    cumsum cumulative_sum true "Running totals along `axis`, or through the flattened array.";
    cumprod cumulative_prod true "Running products along `axis`, or through the flattened array.";
    nancumsum nancumsum true "As `cumsum`, with NaN counting as zero.";
    nancumprod nancumprod true "As `cumprod`, with NaN counting as one.";
}

/// The sum of a diagonal, which runs through `axis1` and `axis2`.
#[pyfunction]
#[pyo3(signature = (x, /, offset=0, axis1=0, axis2=1, dtype=None, out=None))]
fn trace<'py>(
    x: Mixed<'_, 'py>,
    #[pyo3(from_py_with = saturated)] offset: isize,
    axis1: isize,
    axis2: isize,
    dtype: Option<PyDType>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (py, dtype) = (x.py(), total_dtype(dtype, || x.dtype(), &out)?);
    let diagonal = Bound::new(py, super::views::diagonal_of("trace", x, offset, [axis1, axis2])?)?;
    deliver(py, "trace", Input::of(&diagonal)?.compute(|x| x.sum(over(-1).dtype(dtype)))?, out)
}
