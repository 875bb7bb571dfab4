//! Reductions and differences.

use polyad::sparse::SparseArray;
use polyad::{Array, Reduction, over};
use polyad_core::bail;
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{Integers, Mask, axes, reduced_axes, saturated, truth};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, Value, unshared};
use crate::output::{Out, deliver, total_dtype};
use crate::scalar::computed;
use crate::sparse::{Mixed, computed_from};

exports! {
    sum prod mean nansum nanprod nanmean var standard_deviation nanvar nanstd min max argmin argmax
    all any count_nonzero nanmin nanmax nanargmin nanargmax trace amin amax ptp
}

/// One reduction, as each kind of array computes it.
#[derive(Clone, Copy)]
struct Method {
    name: &'static str,
    dense: fn(&Array, Reduction) -> polyad::Result<Array>,
    sparse: fn(&SparseArray, Reduction) -> polyad::Result<Array>,
}

macro_rules! method {
    ($name:ident) => {
        Method { name: stringify!($name), dense: Array::$name, sparse: SparseArray::$name }
    };
}

#[inline(always)]
fn reduce<'py>(
    Method { name, dense, sparse }: Method,
    x: Mixed<'_, 'py>,
    how: Reduction,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    match x {
        Mixed::Dense(x) if out.is_none() => computed(x.py(), x.run(|x| unshared(dense(x, how)?))?),
        Mixed::Dense(x) => deliver(x.py(), name, x.compute(|x| dense(x, how))?, out),
        Mixed::Sparse(x) => deliver(x.py(), name, computed_from(&x, |x| sparse(x, how))?, out),
    }
}

/// A reduction of `a` over `axis`.
#[inline(always)]
fn over_axis(a: &Mixed, axis: Option<Integers>, keepdims: bool) -> Reduction {
    over(reduced_axes(axis, || matches!(a, Mixed::Dense(a) if a.ndim() == 0))).keepdims(keepdims)
}

/// The options that only a dense array takes.
#[derive(Default)]
struct Extras<'a, 'py> {
    mask: Option<Array>,
    initial: Option<Value<'a, 'py>>,
    mean: Option<Input<'a, 'py>>,
}

impl Extras<'_, '_> {
    /// [`reduce`] with these options.
    #[inline]
    fn reduce<'py>(
        self,
        method: Method,
        a: Mixed<'_, 'py>,
        how: Reduction,
        out: Option<Out<'py>>,
    ) -> Result<Object<'py>> {
        if self.mask.is_none() && self.initial.is_none() && self.mean.is_none() {
            return reduce(method, a, how, out);
        }
        let how = self.mask.iter().fold(how, Reduction::mask);
        let how = self.initial.iter().fold(how, |how, initial| how.initial(initial.operand()));
        let how = self.mean.iter().fold(how, |how, mean| how.mean(mean));
        reduce(method, Mixed::Dense(a.into_dense()?), how, out)
    }
}

macro_rules! totals {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// It starts from `initial`, and takes only the values `where` the mask is true.
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, dtype=None, out=None, keepdims=false, initial=None, r#where=Mask(None)))]
        #[pyo3(text_signature = "(a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True)")]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            initial: Option<Value>,
            r#where: Mask,
        ) -> Result<Object<'py>> {
            let how = over_axis(&a, axis, keepdims).dtype(total_dtype(dtype, || a.dtype(), &out)?);
            Extras { mask: r#where.0, initial, mean: None }.reduce(method!($name), a, how, out)
        }
    )*};
}

totals! {
    sum "The total, added pairwise. Booleans and narrow integers are widened to 64 bits.";
    prod "The product. Booleans and narrow integers are widened to 64 bits.";
    nansum "The total of the values that are not NaN.";
    nanprod "The product of the values that are not NaN.";
}

/// As [`over_axis`] for an average. Of those, NumPy lets only the ones that skip NaN name an axis of
/// a 0-d array.
#[inline]
fn average_over(skips_nan: bool, a: &Mixed, axis: Option<Integers>, keepdims: bool) -> Reduction {
    if skips_nan { over_axis(a, axis, keepdims) } else { over(axes(axis)).keepdims(keepdims) }
}

macro_rules! means {
    ($($name:ident $skips_nan:literal $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// It takes only the values `where` the mask is true.
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, dtype=None, out=None, keepdims=false, *, r#where=Mask(None)))]
        #[pyo3(text_signature = "(a, axis=None, dtype=None, out=None, keepdims=False, *, where=True)")]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            r#where: Mask,
        ) -> Result<Object<'py>> {
            let how = average_over($skips_nan, &a, axis, keepdims).dtype(total_dtype(dtype, || a.dtype(), &out)?);
            Extras { mask: r#where.0, ..Extras::default() }.reduce(method!($name), a, how, out)
        }
    )*};
}

means! {
    mean false "The average; of integers, as `float64`.";
    nanmean true "The average of the values that are not NaN.";
}

macro_rules! spreads {
    ($($function:ident $name:literal $method:ident $skips_nan:literal $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// `correction`, or by NumPy's name `ddof`, is subtracted from the count. It takes only the
        /// values `where` the mask is true, and measures from `mean` if that is given.
        #[pyfunction(name = $name)]
        #[pyo3(signature = (
            a, axis=None, dtype=None, out=None, ddof=0.0, keepdims=false, *, r#where=Mask(None), mean=None,
            correction=0.0
        ))]
        #[pyo3(text_signature = "(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, \
            where=True, mean=None, correction=0.0)")]
        #[allow(clippy::too_many_arguments, reason = "they are NumPy's")]
        fn $function<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            dtype: Option<PyDType>,
            out: Option<Out<'py>>,
            ddof: f64,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            r#where: Mask,
            mean: Option<Input>,
            correction: f64,
        ) -> Result<Object<'py>> {
            if ddof != 0.0 && correction != 0.0 {
                bail!(Value, $name, "`ddof` and `correction` are one option"; "give only one");
            }
            let how = average_over($skips_nan, &a, axis, keepdims).dtype(total_dtype(dtype, || a.dtype(), &out)?);
            let extras = Extras { mask: r#where.0, initial: None, mean };
            extras.reduce(method!($method), a, how.correction(ddof + correction), out)
        }
    )*};
}

spreads! {
    var "var" var false "The mean squared deviation from the mean.";
    standard_deviation "std" std false "The square root of the variance.";
    nanvar "nanvar" nanvar true "The variance of the values that are not NaN.";
    nanstd "nanstd" nanstd true "The standard deviation of the values that are not NaN.";
}

macro_rules! extremes {
    ($($name:ident $method:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// `initial` counts as one more value. With it, `where` may be a mask of the values to take.
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, out=None, keepdims=false, initial=None, r#where=Mask(None)))]
        #[pyo3(text_signature = "(a, axis=None, out=None, keepdims=False, initial=None, where=True)")]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            initial: Option<Value>,
            r#where: Mask,
        ) -> Result<Object<'py>> {
            let how = over_axis(&a, axis, keepdims);
            Extras { mask: r#where.0, initial, mean: None }.reduce(method!($method), a, how, out)
        }
    )*};
}

extremes! {
    min min "The least value, or NaN if there is one.";
    max max "The greatest value, or NaN if there is one.";
    amin min "The same as `min`.";
    amax max "The same as `max`.";
    nanmin nanmin "The least value that is not NaN.";
    nanmax nanmax "The greatest value that is not NaN.";
}

macro_rules! truths {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// It takes only the values `where` the mask is true.
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, out=None, keepdims=false, *, r#where=Mask(None)))]
        #[pyo3(text_signature = "(a, axis=None, out=None, keepdims=False, *, where=True)")]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            r#where: Mask,
        ) -> Result<Object<'py>> {
            let how = over_axis(&a, axis, keepdims);
            Extras { mask: r#where.0, ..Extras::default() }.reduce(method!($name), a, how, out)
        }
    )*};
}

truths! {
    all "Whether every value is true or not zero.";
    any "Whether any value is true or not zero.";
}

macro_rules! choices {
    ($signature:tt $($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = $signature)]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] keepdims: bool,
        ) -> Result<Object<'py>> {
            let how = over_axis(&a, axis, keepdims);
            reduce(method!($name), a, how, out)
        }
    )*};
}

// An option is positional only where NumPy has the same one in that place.
choices! {
    (a, axis=None, out=None, keepdims=false)
    ptp "The greatest value minus the least.";
}
choices! {
    (a, axis=None, out=None, *, keepdims=false)
    argmin "The first position of the least value or of a NaN, counted through the axes in C order.";
    argmax "The first position of the greatest value or of a NaN, counted through the axes in C order.";
    nanargmin "The first position of the least value that is not NaN.";
    nanargmax "The first position of the greatest value that is not NaN.";
}
choices! {
    (a, axis=None, *, out=None, keepdims=false)
    count_nonzero "How many values are not zero.";
}

/// The sum of a diagonal, which runs through `axis1` and `axis2`.
#[pyfunction]
#[pyo3(signature = (a, offset=0, axis1=0, axis2=1, dtype=None, out=None))]
fn trace<'py>(
    a: Mixed<'_, 'py>,
    #[pyo3(from_py_with = saturated)] offset: isize,
    axis1: isize,
    axis2: isize,
    dtype: Option<PyDType>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (py, dtype) = (a.py(), total_dtype(dtype, || a.dtype(), &out)?);
    let diagonal =
        super::views::diagonal_of("trace", a, offset, [axis1, axis2])?.into_object(py)?;
    deliver(py, "trace", Input::of(&diagonal)?.compute(|x| x.sum(over(-1).dtype(dtype)))?, out)
}
