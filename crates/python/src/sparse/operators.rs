//! Python's operators, and the element-wise functions, where an operand is sparse.

#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own code trips it when it comes through a macro")]

use polyad::sparse::SparseArray;
use polyad::{Array, Operand};
use polyad_array::raw;
use polyad_core::bail;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_sparse::raw as sparse;
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;

use super::build::sparse_of;
use super::{PySparse, densified, own_memory, wrap, wrap_dense};
use crate::Object;
use crate::class::{Other, comparison_op, refuse_modulus, write};
use crate::error::{Raised, Result};
use crate::input::{Input, Value, work};
use crate::output::Out;

/// An argument that may be sparse.
pub(crate) enum Either<'a, 'py> {
    /// Boxed, to keep the usual case small.
    Sparse(Box<SparseArray>),
    Dense(Value<'a, 'py>),
}

impl<'a, 'py> FromPyObject<'a, 'py> for Either<'a, 'py> {
    type Error = Raised;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> Result<Self> {
        match PySparse::of(&object)? {
            Some(sparse) => Ok(Self::Sparse(Box::new(sparse))),
            // Looking for SciPy's arrays first would slow every other kind.
            None => Value::extract(object).map(Self::Dense).or_else(|refusal| {
                sparse_of(&object)?.map(|sparse| Self::Sparse(Box::new(sparse))).ok_or(refusal)
            }),
        }
    }
}

impl Either<'_, '_> {
    fn dense(&self, py: Python) -> Result<Operand<'_>> {
        Ok(match self {
            Self::Sparse(sparse) => densified(py, sparse)?.into(),
            Self::Dense(dense) => dense.operand(),
        })
    }

    /// What an operation on it reads, roughly.
    fn size(&self) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.nbytes(),
            Self::Dense(dense) => dense.size(),
        }
    }
}

impl<'a, 'py> Other<'a, 'py> {
    /// This is not part of `extract`, where any error would become `NotImplemented`.
    fn read(self) -> Result<Either<'a, 'py>> {
        let sparse = sparse_of(&self.0)?.map(Box::new);
        sparse.map_or_else(|| Either::extract(self.0), |sparse| Ok(Either::Sparse(sparse)))
    }
}

pub(crate) fn unary<'py>(py: Python<'py>, op: UnaryOp, x: &SparseArray) -> Result<Object<'py>> {
    match work(py, x.nnz(), || sparse::unary(op, x)?.map(own_memory).transpose())? {
        Some(result) => wrap(py, result),
        None => {
            let dense = densified(py, x)?;
            wrap_dense(py, py.detach(|| raw::unary(op, dense.into()))?)
        }
    }
}

fn compute(py: Python, op: BinaryOp, a: &Either, b: &Either) -> Result<sparse::Either> {
    let size = a.size() + b.size();
    let kept_sparse = match (a, b) {
        (Either::Sparse(a), Either::Sparse(b)) => {
            work(py, size, || sparse::binary(op, a, b))?.map(sparse::Either::Sparse)
        }
        (Either::Sparse(x), Either::Dense(other)) | (Either::Dense(other), Either::Sparse(x)) => {
            let (other, reflected) = (other.operand(), matches!(a, Either::Dense(_)));
            work(py, size, || sparse::mixed(op, x, other, reflected))?
        }
        (Either::Dense(_), Either::Dense(_)) => None,
    };
    Ok(match kept_sparse {
        Some(sparse::Either::Sparse(result)) => sparse::Either::Sparse(own_memory(result)?),
        Some(dense) => dense,
        None => {
            let (a, b) = (a.dense(py)?, b.dense(py)?);
            sparse::Either::Dense(py.detach(|| raw::binary(op, a, b))?)
        }
    })
}

pub(crate) fn binary<'py>(
    py: Python<'py>,
    op: BinaryOp,
    a: &Either,
    b: &Either,
) -> Result<Object<'py>> {
    match compute(py, op, a, b)? {
        sparse::Either::Sparse(result) => wrap(py, result),
        sparse::Either::Dense(result) => wrap_dense(py, result),
    }
}

/// `op(a, b)` into a dense array, which is how NumPy's arrays ask for `+=`.
pub(crate) fn binary_into<'py>(
    py: Python<'py>,
    op: BinaryOp,
    [a, b]: [&Either; 2],
    out: Out<'py>,
) -> Result<Object<'py>> {
    if let (Either::Dense(Value::Array(a)), Either::Sparse(b)) = (a, b)
        && a.dtype() == out.array.dtype()
        && let (Some(a), Some(target)) = (raw::as_dense(a), raw::as_dense(&out.array))
        && a.operand().coincides_with(&target.operand())
    {
        update(&out.object, op, &out.array, b)?;
        return Ok(out.object);
    }
    let result = match compute(py, op, a, b)? {
        sparse::Either::Sparse(result) => result.to_dense()?,
        sparse::Either::Dense(result) => result,
    };
    out.store(op.name(), &result)
}

/// `target = op(target, x)` in place. A sum or a difference touches only where `x` has entries.
pub(crate) fn update(object: &Object, op: BinaryOp, target: &Array, x: &SparseArray) -> Result<()> {
    let target = (target, &[][..]);
    match op {
        BinaryOp::Add => write(object, op.name(), target, |out| x.add_to(out)),
        BinaryOp::Subtract => write(object, op.name(), target, |out| x.subtract_from(out)),
        _ => {
            let dense = densified(object.py(), x)?;
            write(object, op.name(), target, |out| raw::binary_into(op, None, dense.into(), out))
        }
    }
}

pub(crate) fn matmul<'py>(py: Python<'py>, a: &Either, b: &Either) -> Result<Object<'py>> {
    let size = a.size() + b.size();
    let array =
        |x: &Either| Ok::<_, Raised>(raw::operand_as("matmul", &x.dense(py)?, polyad::DType::F64)?);
    let is_stack = |x: &Either| matches!(x, Either::Sparse(x) if x.ndim() > 2);
    let product = match (a, b) {
        _ if is_stack(a) || is_stack(b) => None,
        (Either::Sparse(a), Either::Sparse(b)) => {
            let product = work(py, size, || own_memory(a.matmul(&**b)?))?;
            if product.ndim() > 0 {
                return wrap(py, product);
            }
            Some(product.to_dense()?)
        }
        (Either::Sparse(a), dense) => Some(array(dense).map(|b| work(py, size, || a.matmul(b)))??),
        (dense, Either::Sparse(b)) => {
            Some(array(dense).map(|a| work(py, size, || b.rmatmul(&a)))??)
        }
        (Either::Dense(_), Either::Dense(_)) => None,
    };
    let dense_product = || {
        let (a, b) = (array(a)?, array(b)?);
        Ok::<_, Raised>(py.detach(|| a.matmul(&b))?)
    };
    wrap_dense(py, product.map_or_else(dense_product, Ok)?)
}

impl PySparse {
    fn operand(&self) -> Result<Either<'static, 'static>> {
        Ok(Either::Sparse(Box::new(self.array()?)))
    }

    /// The array becomes `op(self, other)`, and keeps its format, shape and dtype.
    fn in_place(&self, py: Python, op: BinaryOp, other: Other) -> Result<()> {
        let other = other.read()?;
        self.become_result(op.name(), |own| binary(py, op, own, &other))
    }

    fn become_result<'py>(
        &self,
        operation: &'static str,
        compute: impl Fn(&Either) -> Result<Object<'py>>,
    ) -> Result<()> {
        self.change(|old| {
            let result = compute(&Either::Sparse(Box::new(old.clone())))?;
            let new = match Self::of(&result)? {
                Some(result) => result,
                None => SparseArray::from_dense(&*Input::of(&result)?, old.format())?,
            };
            raw::check_same_kind(operation, new.dtype(), old.dtype())?;
            if new.shape() != old.shape() {
                let [new, old] = [new.shape(), old.shape()].map(polyad_core::Tuple);
                bail!(Shape, operation, "the result has shape {new} but the target has {old}"; "compute a new array");
            }
            Ok(new.astype(old.dtype())?.to_format(old.format())?)
        })
    }
}

macro_rules! operators {
    ($($op:ident: $forward:ident $reflected:ident $in_place:ident;)*) => {
        #[pymethods]
        impl PySparse {$(
            fn $forward<'py>(&self, py: Python<'py>, other: Other) -> Result<Object<'py>> {
                binary(py, BinaryOp::$op, &self.operand()?, &other.read()?)
            }

            fn $reflected<'py>(&self, py: Python<'py>, other: Other) -> Result<Object<'py>> {
                binary(py, BinaryOp::$op, &other.read()?, &self.operand()?)
            }

            fn $in_place(&self, py: Python, other: Other) -> Result<()> {
                self.in_place(py, BinaryOp::$op, other)
            }
        )*}
    };
}

operators! {
    Add: __add__ __radd__ __iadd__;
    Subtract: __sub__ __rsub__ __isub__;
    Multiply: __mul__ __rmul__ __imul__;
    Divide: __truediv__ __rtruediv__ __itruediv__;
    FloorDivide: __floordiv__ __rfloordiv__ __ifloordiv__;
    Remainder: __mod__ __rmod__ __imod__;
    BitwiseAnd: __and__ __rand__ __iand__;
    BitwiseOr: __or__ __ror__ __ior__;
    BitwiseXor: __xor__ __rxor__ __ixor__;
}

#[pymethods]
impl PySparse {
    fn __pow__<'py>(
        &self,
        py: Python<'py>,
        other: Other,
        modulus: Option<&Object>,
    ) -> Result<Object<'py>> {
        refuse_modulus(modulus)?;
        binary(py, BinaryOp::Pow, &self.operand()?, &other.read()?)
    }

    fn __rpow__<'py>(
        &self,
        py: Python<'py>,
        other: Other,
        modulus: Option<&Object>,
    ) -> Result<Object<'py>> {
        refuse_modulus(modulus)?;
        binary(py, BinaryOp::Pow, &other.read()?, &self.operand()?)
    }

    fn __ipow__(&self, py: Python, other: Other, modulus: Option<&Object>) -> Result<()> {
        refuse_modulus(modulus)?;
        self.in_place(py, BinaryOp::Pow, other)
    }

    fn __imatmul__(&self, py: Python, other: Other) -> Result<()> {
        let other = other.read()?;
        self.become_result("matmul", |own| matmul(py, own, &other))
    }

    fn __matmul__<'py>(&self, py: Python<'py>, other: Other) -> Result<Object<'py>> {
        matmul(py, &self.operand()?, &other.read()?)
    }

    fn __rmatmul__<'py>(&self, py: Python<'py>, other: Other) -> Result<Object<'py>> {
        matmul(py, &other.read()?, &self.operand()?)
    }

    fn __richcmp__<'py>(
        &self,
        py: Python<'py>,
        other: Other,
        comparison: CompareOp,
    ) -> Result<Object<'py>> {
        binary(py, comparison_op(comparison), &self.operand()?, &other.read()?)
    }

    /// `self * other`, by SciPy's name.
    #[pyo3(signature = (other, /))]
    fn multiply<'py>(&self, py: Python<'py>, other: Other) -> Result<Object<'py>> {
        binary(py, BinaryOp::Multiply, &self.operand()?, &other.read()?)
    }

    fn __neg__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        unary(py, UnaryOp::Negative, &self.array()?)
    }

    fn __pos__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        unary(py, UnaryOp::Positive, &self.array()?)
    }

    fn __abs__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        unary(py, UnaryOp::Abs, &self.array()?)
    }

    fn __invert__<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        unary(py, UnaryOp::BitwiseInvert, &self.array()?)
    }
}
