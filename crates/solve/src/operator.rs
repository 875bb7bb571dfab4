//! Whatever can multiply a vector.

use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_core::{DType, Device, Result, Tuple, bail};
use polyad_sparse::{Format, SparseArray};
use polyad_trace::raw::arrays_within;
use polyad_trace::{Tree, Visitor};

type Function = Arc<dyn Fn(&Array) -> Result<Array> + Send + Sync>;

/// A matrix, or a function that multiplies by one. Dense and sparse arrays convert into it.
///
/// ```
/// # use polyad::{prelude::*, sparse::linalg::{Iteration, LinearOperator, cg}};
/// let doubling = LinearOperator::new([2, 2], DType::F64, |x| x.multiply(2));
/// assert_eq!(cg(doubling, &array![2.0, 6.0], &Iteration::new())?.x.round()?, array![1.0, 3.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
pub struct LinearOperator(pub(crate) Form);

#[derive(Clone)]
pub(crate) enum Form {
    Dense(Array),
    Sparse(SparseArray),
    Functions { shape: [usize; 2], dtype: DType, matvec: Function, rmatvec: Option<Function> },
}

/// The conjugate, without a copy of a real array.
pub(crate) fn conjugate(x: &Array) -> Result<Array> {
    if x.dtype().is_complex() { x.conj() } else { Ok(x.clone()) }
}

impl LinearOperator {
    /// The matrix of this shape and dtype whose product with a vector `matvec` gives.
    pub fn new(
        shape: [usize; 2],
        dtype: DType,
        matvec: impl Fn(&Array) -> Result<Array> + Send + Sync + 'static,
    ) -> Self {
        Self(Form::Functions { shape, dtype, matvec: Arc::new(matvec), rmatvec: None })
    }

    /// The same, with the product of its conjugate transpose. A matrix has that already.
    #[must_use]
    pub fn with_adjoint(
        mut self,
        function: impl Fn(&Array) -> Result<Array> + Send + Sync + 'static,
    ) -> Self {
        if let Form::Functions { rmatvec, .. } = &mut self.0 {
            *rmatvec = Some(Arc::new(function));
        }
        self
    }

    /// The rows and the columns.
    pub fn shape(&self) -> &[usize] {
        match &self.0 {
            Form::Dense(matrix) => matrix.shape(),
            Form::Sparse(matrix) => matrix.shape(),
            Form::Functions { shape, .. } => shape,
        }
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        match &self.0 {
            Form::Dense(matrix) => matrix.dtype(),
            Form::Sparse(matrix) => matrix.dtype(),
            Form::Functions { dtype, .. } => *dtype,
        }
    }

    /// Its product with a vector.
    pub fn matvec(&self, x: &Array) -> Result<Array> {
        match &self.0 {
            Form::Dense(matrix) => matrix.matmul(x),
            Form::Sparse(matrix) => matrix.matmul(x),
            Form::Functions { shape, matvec, .. } => {
                self.checked("matvec", x, matvec(x)?, shape[0])
            }
        }
    }

    /// The product of its conjugate transpose with a vector.
    ///
    /// # Errors
    /// If it is a function that was given no adjoint.
    pub fn rmatvec(&self, x: &Array) -> Result<Array> {
        match &self.0 {
            Form::Dense(matrix) => conjugate(&conjugate(x)?.matmul(matrix)?),
            Form::Sparse(matrix) => conjugate(&matrix.rmatmul(&conjugate(x)?)?),
            Form::Functions { shape, rmatvec: Some(rmatvec), .. } => {
                self.checked("rmatvec", x, rmatvec(x)?, shape[1])
            }
            Form::Functions { .. } => {
                bail!(Value, "rmatvec", "the operator has no adjoint"; "give it one")
            }
        }
    }

    /// What a function gave for `x`, as a vector of length `len` in the dtype of their product.
    fn checked(&self, operation: &'static str, x: &Array, y: Array, len: usize) -> Result<Array> {
        let dtype = self.dtype().promote(x.dtype());
        if y.is_traced() {
            bail!(Trace, operation, "the function uses an array that is being differentiated or compiled"; "give the solver a matrix");
        }
        if y.size() != len {
            bail!(Shape, operation, "the function gave shape {}", Tuple(y.shape()); "give a vector of length {len}");
        }
        if y.dtype().is_complex() && !dtype.is_complex() {
            bail!(DType, operation, "the function gave {} for {}", y.dtype(), x.dtype(); "give the operator a complex dtype");
        }
        y.reshape(&[len])?.astype(dtype)
    }

    pub(crate) fn has_adjoint(&self) -> bool {
        !matches!(self.0, Form::Functions { rmatvec: None, .. })
    }

    /// The operator whose products are the conjugate transpose's.
    pub(crate) fn adjoint(&self) -> Self {
        let (own, again, shape) = (self.clone(), self.clone(), self.shape());
        Self::new([shape[1], shape[0]], self.dtype(), move |x| own.rmatvec(x))
            .with_adjoint(move |x| again.matvec(x))
    }

    pub(crate) fn device(&self) -> Device {
        match &self.0 {
            Form::Dense(matrix) => matrix.device(),
            Form::Sparse(matrix) => matrix.device(),
            Form::Functions { .. } => Device::Cpu,
        }
    }

    pub(crate) fn size(&self, operation: &'static str) -> Result<[usize; 2]> {
        let Ok(size) = self.shape().try_into() else {
            bail!(Shape, operation, "shape {} is not a matrix", Tuple(self.shape()); "reshape it to one");
        };
        Ok(size)
    }

    /// The number of its rows, which must be that of its columns.
    pub(crate) fn side(&self, operation: &'static str) -> Result<usize> {
        match self.size(operation)? {
            [rows, columns] if rows == columns => Ok(rows),
            size => {
                bail!(Shape, operation, "shape {} is not square", Tuple(&size); "use `lsqr` or `svds`")
            }
        }
    }

    /// The same in `dtype`. A matrix is converted once, and not in each product.
    pub(crate) fn astype(&self, dtype: DType) -> Result<Self> {
        Ok(Self(match self.0.clone() {
            Form::Dense(matrix) => Form::Dense(matrix.astype(dtype)?),
            Form::Sparse(matrix) => Form::Sparse(matrix.astype(dtype)?),
            Form::Functions { shape, matvec, rmatvec, .. } => {
                Form::Functions { shape, dtype, matvec, rmatvec }
            }
        }))
    }

    /// As `astype`, in the format that multiplies fastest.
    pub(crate) fn prepared(&self, dtype: DType) -> Result<Self> {
        match &self.0 {
            Form::Sparse(matrix) => Ok(matrix.to_format(Format::Csr)?.astype(dtype)?.into()),
            _ => self.astype(dtype),
        }
    }
}

/// Fails if any of `operands` is traced, for a method that has no derivative.
pub(crate) fn check_untraced(operation: &'static str, operands: &impl Tree) -> Result<()> {
    if arrays_within(operands).iter().any(Array::is_traced) {
        bail!(Trace, operation, "it has no derivative, and cannot be compiled"; "call it outside the transformed function");
    }
    Ok(())
}

/// The dtype to compute in, for operands of these `dtypes`.
pub(crate) fn working_dtype(dtypes: impl IntoIterator<Item = DType>) -> DType {
    let common = dtypes.into_iter().reduce(DType::promote).filter(|dtype| dtype.is_inexact());
    common.unwrap_or(DType::F64).promote(DType::F32)
}

/// A matrix's values have derivatives, and what a function captures has none. It is not the public type
/// that is a tree, since `jit` could not tell two functions apart.
impl Tree for Form {
    fn visit(&mut self, visitor: &mut Visitor) {
        match self {
            Form::Dense(matrix) => matrix.visit(visitor),
            Form::Sparse(matrix) => matrix.visit(visitor),
            Form::Functions { .. } => visitor.note("operator"),
        }
    }
}

impl From<Array> for LinearOperator {
    fn from(matrix: Array) -> Self {
        Self(Form::Dense(matrix))
    }
}

impl From<SparseArray> for LinearOperator {
    fn from(matrix: SparseArray) -> Self {
        Self(Form::Sparse(matrix))
    }
}

impl<T: Clone + Into<Self>> From<&T> for LinearOperator {
    fn from(matrix: &T) -> Self {
        matrix.clone().into()
    }
}

impl fmt::Debug for LinearOperator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LinearOperator({}, {})", Tuple(self.shape()), self.dtype())
    }
}
