//! Calling a ufunc, with NumPy's options.

use polyad::{Array, DType, Operand, Order, Scalar, Ufunc};
use polyad_array::raw::{self, Form};
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{PerAxis, bail};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyEllipsis, PyTuple};

use super::errstate;
use crate::Object;
use crate::arguments::{Casting, Mask, PyOrder};
use crate::class::{PyArray, binary, unary};
use crate::dtype::given;
use crate::error::Result;
use crate::input::{Input, Value, unshared, work};
use crate::output::{Out, deliver};
use crate::scalar::computed;
use crate::sparse::{self, Either};

#[inline]
pub(super) fn unary_kernel<'py>(
    op: UnaryOp,
    x: &Object<'py>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let py = x.py();
    let value = match x.extract()? {
        Either::Sparse(x) if out.is_none() => return sparse::unary(py, op, &x),
        Either::Sparse(_) => x.extract()?,
        Either::Dense(value) => value,
    };
    let x = match value {
        // Alone, an integer takes the dtype that holds it, which need not be `int64`.
        Value::Number(Scalar::Int(whole)) if whole > i64::MAX.into() => Value::Array(Input::of(x)?),
        value => value,
    };
    let operand = x.operand();
    match out {
        Some(out) => out.write(op.name(), |out| raw::unary_into(op, operand, out)),
        None => unary(py, op, &x),
    }
}

#[inline]
pub(super) fn binary_kernel<'py>(
    py: Python<'py>,
    op: BinaryOp,
    [x1, x2]: [Either; 2],
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (Either::Dense(x1), Either::Dense(x2)) = (&x1, &x2) else {
        return match out {
            Some(out) => sparse::binary_into(py, op, [&x1, &x2], out),
            None => sparse::binary(py, op, &x1, &x2),
        };
    };
    let (a, b) = (x1.operand(), x2.operand());
    match out {
        Some(out) => out.write(op.name(), |out| raw::binary_into(op, Some(a), b, out)),
        None => binary(py, op, x1, x2),
    }
}

/// The options of a call. `None` is NumPy's default.
#[derive(Default)]
struct Options<'py> {
    /// Empty, or an entry for each result.
    targets: Vec<Option<Out<'py>>>,
    /// `out=...` asks for arrays even where the results have no axes.
    wants_arrays: bool,
    mask: Option<Array>,
    dtype: Option<DType>,
    casting: Option<Casting>,
    order: Option<PyOrder>,
}

impl<'py> Options<'py> {
    fn read(
        ufunc: Ufunc,
        mut targets: Vec<Object<'py>>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> Result<Self> {
        let (name, count, mut options) = (ufunc.name(), ufunc.result_count(), Self::default());
        if !targets.is_empty() {
            let py = targets[0].py();
            targets.resize(count, py.None().into_bound(py));
        }
        for (key, value) in keywords.into_iter().flatten() {
            match key.extract()? {
                "out" if !targets.is_empty() => {
                    bail!(DType, name, "`out` is given twice"; "give it once")
                }
                "out" if value.is(PyEllipsis::get(value.py())) => options.wants_arrays = true,
                "out" | "signature" if value.is_none() => {}
                "out" => {
                    targets = value
                        .cast::<PyTuple>()
                        .map_or(vec![value.clone()], |all| all.iter().collect())
                }
                "where" => options.mask = value.extract::<Mask>()?.0,
                "dtype" => options.dtype = given(value.extract()?),
                "casting" => {
                    options.casting =
                        Some(value.extract()?).filter(|&rule| rule != Casting::SameKind)
                }
                "order" => {
                    options.order =
                        value.extract::<Option<_>>()?.filter(|&order| order != PyOrder::Keep)
                }
                // There are no subclasses to keep or to drop.
                "subok" => {}
                key => {
                    bail!(DType, name, "there is no option `{key}`"; "use out, where, dtype, casting or order")
                }
            }
        }
        if !targets.is_empty() && targets.len() != count {
            bail!(Value, name, "`out` has {} entries", targets.len(); "give a tuple of {count}");
        }
        let target =
            |target: &Object<'py>| (!target.is_none()).then(|| target.extract()).transpose();
        options.targets = targets.iter().map(target).collect::<Result<_>>()?;
        Ok(options)
    }

    /// Whether a kernel can write its result straight to the target, if there is one.
    fn suit_a_kernel(&self) -> bool {
        matches!(
            self,
            Self { wants_arrays: false, mask: None, dtype: None, casting: None, order: None, .. }
        ) && (self.targets.is_empty() || !errstate::is_checking())
    }
}

pub(super) fn with_options<'py>(
    ufunc: Ufunc,
    mut arguments: Vec<Object<'py>>,
    keywords: Option<&Bound<'py, PyDict>>,
    py: Python<'py>,
) -> Result<Object<'py>> {
    let (name, nin, nout) = (ufunc.name(), ufunc.operand_count(), ufunc.result_count());
    if !(nin..=nin + nout).contains(&arguments.len()) {
        let count = arguments.len();
        bail!(DType, name, "{count} arguments were given"; "give {nin}, and optionally `out`");
    }
    let mut options = Options::read(ufunc, arguments.split_off(nin), keywords)?;
    match (raw::ufunc_form(ufunc), &arguments[..]) {
        (Form::Unary(op), [x]) if options.suit_a_kernel() => {
            return unary_kernel(op, x, options.targets.pop().flatten());
        }
        (Form::Binary(op), [a, b]) if options.suit_a_kernel() => {
            return binary_kernel(
                py,
                op,
                [a.extract()?, b.extract()?],
                options.targets.pop().flatten(),
            );
        }
        (_, [x])
            if nout == 1
                && options.suit_a_kernel()
                && options.targets.is_empty()
                && sparse::issparse(x) =>
        {
            let each = |values: &Array| Ok(ufunc.call(&[values.into()])?.swap_remove(0));
            if let Some(result) = x.extract::<sparse::Mixed>()?.map_stored(each)? {
                return Ok(result);
            }
        }
        _ => {}
    }
    let values = arguments.iter().map(|x| x.extract()).collect::<Result<Vec<Value>>>()?;
    if nout == 1
        && options.suit_a_kernel()
        && options.targets.is_empty()
        && !errstate::is_checking()
    {
        let operands: PerAxis<_> = values.iter().map(Value::operand).collect();
        let size = values[0].size_with(&values[nin - 1]);
        return computed(py, work(py, size, || unshared(ufunc.call(&operands)?.swap_remove(0)))?);
    }
    let operands = prepared(ufunc, &values, &options)?;
    let size = values[0].size_with(&values[nin - 1]);
    let results = work(py, size, || ufunc.call(&operands))?;
    errstate::check(py, ufunc, &operands, &results[0])?;

    let order = order_of(options.order, &values);
    options.targets.resize_with(nout, || None);
    let mut finished = Vec::new();
    for (result, target) in results.into_iter().zip(&options.targets) {
        finished.push(finish(name, result, target.as_ref(), order, &options)?);
    }
    let mut objects = Vec::new();
    for (result, target) in finished.into_iter().zip(options.targets) {
        objects.push(match target {
            None if options.wants_arrays => PyArray::new(result).into_object(py)?,
            target => deliver(py, name, PyArray::new(result), target)?,
        });
    }
    Ok(if nout == 1 { objects.swap_remove(0) } else { PyTuple::new(py, objects)?.into_any() })
}

/// The operands, converted as `dtype` asks and `casting` allows.
fn prepared<'a>(ufunc: Ufunc, values: &'a [Value], options: &Options) -> Result<Vec<Operand<'a>>> {
    let name = ufunc.name();
    let mut operands: Vec<_> = values.iter().map(Value::operand).collect();
    let promoted = ufunc.compute_dtype_for(&operands);
    let usual = promoted.as_ref().ok().copied();
    let dtype = match options.dtype {
        None => promoted?,
        Some(asked) => dtype_that_gives(ufunc, asked, usual)?,
    };
    let converted = if ufunc == Ufunc::Ldexp { 1 } else { operands.len() };
    // The logical functions take any dtype for its truth.
    let takes_truths = ufunc.compute_dtype(DType::F64).ok() == Some(DType::Bool);
    let may_fail = ufunc == Ufunc::Pow || errstate::is_checking();
    for (operand, value) in operands.iter_mut().zip(values).take(converted) {
        let own = raw::operand_as(name, operand, dtype);
        if let Ok(own) = &own
            && !takes_truths
        {
            options.casting.unwrap_or(Casting::SameKind).check(name, own.dtype(), dtype)?;
        }
        if usual != Some(dtype) {
            *operand = own?.astype(dtype)?.into();
        }
        // An element that is left out must cause no error, nor a NaN in a gradient.
        if let Some(mask) = &options.mask
            && (may_fail || raw::Scope::current() != raw::Scope::Eager)
            && (may_fail || !value.is_weak())
        {
            let own = raw::operand_as(name, operand, dtype)?;
            *operand = mask.select(&own, true)?.into();
        }
    }
    Ok(operands)
}

/// The dtype to compute in, so that the result is of the dtype `asked`. The operands alone would
/// lead to `usual`.
fn dtype_that_gives(ufunc: Ufunc, asked: DType, usual: Option<DType>) -> Result<DType> {
    let complex = usual.filter(|usual| usual.is_complex()).map(|_| asked.promote(DType::Complex64));
    let gives_it = |&dtype: &DType| {
        ufunc.compute_dtype(dtype).ok() == Some(dtype) && ufunc.result_dtype(dtype) == asked
    };
    match [usual, complex, Some(asked)].into_iter().flatten().find(gives_it) {
        Some(dtype) => Ok(dtype),
        None => {
            bail!(DType, ufunc.name(), "it cannot give {asked}"; "convert its result with `astype`")
        }
    }
}

fn order_of(order: Option<PyOrder>, values: &[Value]) -> Option<Order> {
    let is_columnwise = |value: &Value| match value {
        Value::Array(array) => array.is_contiguous(Order::F),
        _ => true,
    };
    order.map(|order| match order {
        PyOrder::Fixed(order) => order,
        _ if values.iter().all(is_columnwise) => Order::F,
        _ => Order::C,
    })
}

/// `result` as it is to be returned or stored. Elements that the mask leaves out keep the target's
/// values, or else are zero.
fn finish(
    operation: &'static str,
    mut result: Array,
    target: Option<&Out>,
    order: Option<Order>,
    options: &Options,
) -> Result<Array> {
    if let Some(target) = target {
        let dtype = target.array.dtype();
        options.casting.unwrap_or(Casting::SameKind).check(operation, result.dtype(), dtype)?;
        let real =
            if dtype.is_complex() || dtype == DType::Bool { result } else { result.real()? };
        let spread = real.astype(dtype)?.broadcast_to(target.array.shape());
        result = spread.map_err(|error| error.during(operation))?;
    }
    if let Some(mask) = &options.mask {
        let others = target.map_or(false.into(), |target| Operand::from(&target.array));
        result = mask.select(&result, others).map_err(|error| error.during(operation))?;
    }
    Ok(match (target, order) {
        (Some(_), _) => result,
        (None, Some(order)) => unshared(result.contiguous(order)?)?,
        (None, None) => unshared(result)?,
    })
}
