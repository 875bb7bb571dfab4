//! Einstein summation, and the order of its products.

use polyad::linalg::{EinsumPath, EinsumSearch};
use polyad::{Array, DType, Order};
use polyad_core::bail;
use pyo3::exceptions::{PyKeyError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};
use pyo3::{Borrowed, IntoPyObjectExt};

use super::subscripts::{keeps_every_label, separate};
use crate::Object;
use crate::arguments::Casting;
use crate::arguments::{PyOrder, is_list_or_tuple};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::{Raised, Result};
use crate::input::{Input, unshared, work};
use crate::output::{Out, deliver};

exports!(einsum einsum_path);

/// The first item of a list that is a path.
const PATH_MARK: &str = "einsum_path";

/// An `optimize` argument.
enum Optimize {
    /// A search, and the most elements of a partial result.
    Search(EinsumSearch, Option<usize>),
    Steps(Vec<Vec<usize>>),
}

impl FromPyObject<'_, '_> for Optimize {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let search = |name: &Object| match name.extract()? {
            "greedy" => Ok(EinsumSearch::Greedy),
            "optimal" => Ok(EinsumSearch::Optimal),
            other => Err(PyKeyError::new_err(format!(
                "einsum: there is no search '{other}'; use 'greedy' or 'optimal'"
            ))),
        };
        if object.is_instance_of::<PyString>() {
            return Ok(Self::Search(search(&object)?, None));
        }
        if !is_list_or_tuple(&object) {
            let search =
                if object.is_truthy()? { EinsumSearch::Greedy } else { EinsumSearch::Skip };
            return Ok(Self::Search(search, None));
        }
        Ok(match &object.extract::<Vec<Object>>()?[..] {
            [mark, steps @ ..] if mark.eq(PATH_MARK)? => {
                Self::Steps(steps.iter().map(|step| step.extract()).collect::<PyResult<_>>()?)
            }
            [name, limit] => Self::Search(search(name)?, Some(limit.extract::<f64>()? as usize)),
            _ => bail!(
                DType, "einsum", "`optimize` is {}", *object;
                "pass a search's name, that with a limit on sizes, or a path from `einsum_path`"
            ),
        })
    }
}

impl Optimize {
    fn path(self, subscripts: &str, operands: &[&Array]) -> Result<EinsumPath> {
        Ok(match self {
            Self::Search(search, limit) => EinsumPath::find(subscripts, operands, search, limit)?,
            Self::Steps(steps) => EinsumPath::new(steps, operands.len())
                .map_err(|error| PyRuntimeError::new_err(error.to_string()))?,
        })
    }
}

/// The sum of products that the subscripts describe: `einsum("ij,jk->ik", a, b)`, or with numbers for
/// letters, `einsum(a, [0, 1], b, [1, 2], [0, 2])`. With one operand and no sum, the result is a view.
///
/// A cheap order of the products is always chosen, unless `optimize` gives a path or a limit as for
/// `einsum_path`. Without `casting`, operands are cast only safely, and `out` takes any result of its
/// own kind.
#[pyfunction]
#[pyo3(signature = (*operands, out=None, dtype=None, order=None, casting=None, optimize=None))]
#[pyo3(
    text_signature = "(*operands, out=None, dtype=None, order='K', casting=None, optimize=True)"
)]
fn einsum<'py>(
    operands: &Bound<'py, PyTuple>,
    out: Option<Out<'py>>,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    casting: Option<Casting>,
    optimize: Option<Optimize>,
) -> Result<Object<'py>> {
    let (py, (subscripts, operands)) = (operands.py(), separate(operands)?);
    let inputs: Vec<_> = operands.iter().map(Input::of).collect::<Result<_>>()?;
    let arrays: Vec<&Array> = inputs.iter().map(|input| &**input).collect();
    let terms = arrays.iter().map(|x| x.size()).fold(1, usize::saturating_mul);
    let target = out.as_ref().map(|out| out.array.dtype());
    let dtype = working_dtype(&arrays, given(dtype), target, casting)?;
    let path = match optimize {
        None | Some(Optimize::Search(_, None)) => None,
        Some(optimize) => Some(optimize.path(&subscripts, &arrays)?),
    };
    let order = match order {
        None | Some(PyOrder::Keep) => None,
        Some(PyOrder::Fixed(order)) => Some(order),
        Some(PyOrder::Any) if arrays.iter().all(|x| x.is_contiguous(Order::F)) => Some(Order::F),
        Some(PyOrder::Any) => Some(Order::C),
    };
    let stored = target.filter(|_| casting.is_some()).unwrap_or(dtype);
    let compute = || {
        let converted =
            arrays.iter().map(|x| x.astype(dtype)).collect::<polyad::Result<Vec<_>>>()?;
        let result = match path {
            Some(path) => path.run(&subscripts, &converted)?,
            None => Array::einsum(&subscripts, &converted)?,
        };
        let result = result.astype(stored)?;
        if let Some(order) = order { result.contiguous(order) } else { Ok(result) }
    };
    let result = work(py, terms, compute).map_err(|error| error.during("einsum"))?;
    let result = match &inputs[..] {
        // With nothing summed away, only the order of the axes has changed, or a diagonal was taken.
        [only] if keeps_every_label(&subscripts) => only.view(result),
        _ => PyArray::new(unshared(result)?),
    };
    deliver(py, "einsum", result, out)
}

/// The dtype that the operands first take. As in NumPy, that of `out` joins in the promotion.
fn working_dtype(
    operands: &[&Array],
    asked: Option<DType>,
    out: Option<DType>,
    casting: Option<Casting>,
) -> Result<DType> {
    let dtypes = operands.iter().map(|x| x.dtype());
    let working = asked.or(DType::promote_all(dtypes.clone().chain(out))).unwrap_or(DType::F64);
    let storing = out.filter(|_| casting.is_some()).map(|out| (working, out));
    for (from, to) in dtypes.map(|dtype| (dtype, working)).chain(storing) {
        // Plain promotion needs no check.
        let rule = casting.or(asked.map(|_| Casting::Safe));
        rule.map_or(Ok(()), |rule| rule.check("einsum", from, to))?;
    }
    Ok(working)
}

/// The order of products that NumPy would choose for an `einsum`, and a table that describes it. The
/// first can be passed to `einsum` as `optimize`.
///
/// `optimize` is "greedy", "optimal", either in a pair with the most elements that a partial result
/// may have, `False` for a single step, or a path.
#[pyfunction]
#[pyo3(signature = (*operands, optimize=Optimize::Search(EinsumSearch::Greedy, None)))]
#[pyo3(text_signature = "(*operands, optimize='greedy')")]
fn einsum_path<'py>(
    operands: &Bound<'py, PyTuple>,
    optimize: Optimize,
) -> Result<(Bound<'py, PyList>, String)> {
    let (py, (subscripts, operands)) = (operands.py(), separate(operands)?);
    let inputs: Vec<_> = operands.iter().map(Input::of).collect::<Result<_>>()?;
    let arrays: Vec<&Array> = inputs.iter().map(|input| &**input).collect();
    let path = optimize.path(&subscripts, &arrays)?;
    let list = PyList::new(py, [PATH_MARK.into_bound_py_any(py)?])?;
    path.steps().iter().try_for_each(|step| list.append(PyTuple::new(py, step)?))?;
    Ok((list, path.describe(&subscripts, &arrays)?))
}
