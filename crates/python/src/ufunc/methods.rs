//! A ufunc's methods.

use polyad::{Array, DType, Reduction, over};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::PyUfunc;
use super::call::with_options;
use crate::Object;
use crate::arguments::{Integers, Mask, reduced_axes};
use crate::class::{PyArray, index_array, selectors, write};
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Input, Value};
use crate::output::{Out, deliver};

/// The argument `axis` of `reduce`, whose default is not `None`.
struct ReducedAxes(Option<Integers>);

impl FromPyObject<'_, '_> for ReducedAxes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(Self)
    }
}

impl ReducedAxes {
    fn first() -> Self {
        Self(Some(Integers { values: [0][..].into(), is_single: true }))
    }
}

/// The argument `out`, which NumPy's dispatch passes as a tuple of one.
fn only_target<'py>(out: Option<Object<'py>>) -> Result<Option<Out<'py>>> {
    let out = match out {
        Some(out) if out.is_instance_of::<PyTuple>() => out.extract::<(Option<Object>,)>()?.0,
        out => out,
    };
    out.map(|out| out.extract()).transpose()
}

/// The dtype to compute in: that asked for, or else one that is as wide as `out`.
fn fold_dtype(asked: Option<PyDType>, x: &Array, out: &Option<Out>) -> Option<DType> {
    given(asked).or(out.as_ref().map(|out| out.array.dtype().promote(x.dtype())))
}

#[pymethods]
impl PyUfunc {
    /// Combines the values along `axis`, starting from `initial`, and only those `where` is true.
    #[pyo3(signature = (array, axis=ReducedAxes::first(), dtype=None, out=None, keepdims=false, initial=None, r#where=Mask(None)))]
    #[pyo3(
        text_signature = "($self, array, axis=0, dtype=None, out=None, keepdims=False, initial=None, where=True)"
    )]
    #[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
    fn reduce<'py>(
        &self,
        array: Input<'_, 'py>,
        axis: ReducedAxes,
        dtype: Option<PyDType>,
        out: Option<Object<'py>>,
        keepdims: bool,
        initial: Option<Value>,
        r#where: Mask,
    ) -> Result<Object<'py>> {
        let (ufunc, out) = (self.ufunc, only_target(out)?);
        let axes = reduced_axes(axis.0, || array.ndim() == 0);
        let how = over(axes).keepdims(keepdims).dtype(fold_dtype(dtype, &array, &out));
        let how = r#where.0.iter().fold(how, Reduction::mask);
        let how = initial.iter().fold(how, |how, initial| how.initial(initial.operand()));
        let result = array.compute(|x| ufunc.reduce(x, how))?;
        deliver(array.py(), ufunc.name(), result, out)
    }

    /// The result of `reduce` for each leading part of `axis`.
    #[pyo3(signature = (array, axis=0, dtype=None, out=None))]
    fn accumulate<'py>(
        &self,
        array: Input<'_, 'py>,
        axis: isize,
        dtype: Option<PyDType>,
        out: Option<Object<'py>>,
    ) -> Result<Object<'py>> {
        let (ufunc, out) = (self.ufunc, only_target(out)?);
        let dtype = fold_dtype(dtype, &array, &out);
        deliver(array.py(), ufunc.name(), array.compute(|x| ufunc.accumulate(x, axis, dtype))?, out)
    }

    /// The result of `reduce` from each of `indices` up to the next, or to the end of `axis`.
    #[pyo3(signature = (array, indices, axis=0, dtype=None, out=None))]
    fn reduceat<'py>(
        &self,
        array: Input<'_, 'py>,
        indices: &Object,
        axis: isize,
        dtype: Option<PyDType>,
        out: Option<Object<'py>>,
    ) -> Result<Object<'py>> {
        let (ufunc, out, starts) = (self.ufunc, only_target(out)?, index_array(indices)?);
        let dtype = fold_dtype(dtype, &array, &out);
        let result = array.compute(|x| ufunc.reduceat(x, &starts, axis, dtype))?;
        deliver(array.py(), ufunc.name(), result, out)
    }

    /// The function of each element of `a` with each of `b`. It takes the options of a call.
    #[pyo3(signature = (a, b, /, **options))]
    fn outer<'py>(
        &self,
        a: Input<'_, 'py>,
        b: Input,
        options: Option<&Bound<'py, PyDict>>,
    ) -> Result<Object<'py>> {
        if self.ufunc.operand_count() != 2 {
            bail!(Value, self.ufunc.name(), "it has one operand, so it has no outer form");
        }
        let shape: Vec<_> = a.shape().iter().copied().chain(vec![1; b.ndim()]).collect();
        let object = |x: Array| PyArray::new(x).into_object(a.py());
        with_options(
            self.ufunc,
            vec![object(a.reshape(&shape)?)?, object(b.clone())?],
            options,
            a.py(),
        )
    }

    /// Updates `a[indices]` in place. An element that is picked twice is updated twice.
    #[pyo3(signature = (a, indices, b=None, /))]
    fn at(&self, a: Out, indices: &Object, b: Option<Value>) -> Result<()> {
        let (ufunc, key, values) =
            (self.ufunc, selectors(indices)?, b.as_ref().map(Value::operand));
        write(&a.object, ufunc.name(), (&a.array, &[]), |target| ufunc.at(target, &key, values))
    }
}
