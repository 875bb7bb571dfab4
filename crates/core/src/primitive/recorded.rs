//! Operations as a trace keeps them: they own their parameters, and write to no operand.

use smallvec::{SmallVec, smallvec};

use super::{DynamicOp, Factor, Primitive, SparseOp, UNKNOWN, Window, WindowOp, Windowed};
use crate::layout::IndexMap;
use crate::{AxisSet, DType, Device, ErrorKind, Layout, Operand, PerAxis, Result, bail};

/// A function from arrays to arrays.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum ArrayOp {
    /// A primitive that [borrows nothing](Primitive::detached). A scatter takes its target as an
    /// extra first operand, and gives it updated.
    Kernel(Primitive<'static>),
    /// [`Primitive::Windowed`].
    Windowed(WindowOp, Vec<Window>),
    /// A factorisation.
    Factor(Factor),
    /// A sparse primitive.
    Sparse(SparseOp),
    /// A view.
    View(IndexMap),
    /// The same elements, read in C order, in this shape.
    Reshape(PerAxis<usize>),
    /// The real parts (0) or the imaginary parts (1).
    Part(usize),
    /// Complex numbers from real and imaginary parts of one shape and dtype.
    Complex,
    /// The first operand, with one view of it set to the second operand, or with `add` increased by
    /// it. The second has the view's shape and dtype, and the view repeats no element.
    Update { view: IndexMap, add: bool },
    /// The first operand if the second, a 0-d boolean, is true; otherwise this error. Any further
    /// operands are 0-d, and each takes the place of a `{}` in the message.
    Require(ErrorKind, String),
    /// The first operand, which holds the norms of the second over `axes`. The derivative is
    /// computed from the second alone, because differentiating the powers and the root would
    /// underflow or divide by zero.
    AsNorm { order: f64, axes: AxisSet },
    /// The operand, as a constant to every derivative.
    StopGradient,
    /// The operand, which the compiler does not take for itself. So work on it is not shared with the
    /// same work on the original.
    Barrier,
    /// The operand, moved `from` its device `to` another.
    Transfer { from: Device, to: Device },
    /// An operation on lengths or positions that are not known yet.
    Dynamic(DynamicOp),
}

/// What is known of an array before its elements are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    /// The type of the elements.
    pub dtype: DType,
    /// The length of each axis, or [`UNKNOWN`].
    pub shape: PerAxis<usize>,
}

impl ArrayType {
    /// An array of `dtype` and `shape`.
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: shape.into() }
    }

    /// The number of elements, or [`UNKNOWN`].
    pub fn size(&self) -> usize {
        self.shape.iter().fold(1, |size, &len| size.saturating_mul(len))
    }

    /// Its shape, with `len` for each length that is unknown.
    pub fn shape_with(&self, len: usize) -> PerAxis<usize> {
        self.shape.iter().map(|&own| if own == UNKNOWN { len } else { own }).collect()
    }
}

impl std::fmt::Display for ArrayType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shown = |&len: &usize| if len == UNKNOWN { "?".into() } else { len.to_string() };
        write!(f, "{}[{}]", self.dtype, Vec::from_iter(self.shape.iter().map(shown)).join(", "))
    }
}

impl Primitive<'_> {
    /// The same primitive, unless it borrows its parameters.
    pub fn detached(self) -> Option<Primitive<'static>> {
        use Primitive::*;
        Some(match self {
            Unary { op, dtype } => Unary { op, dtype },
            Binary { op, dtype } => Binary { op, dtype },
            Select { dtype } => Select { dtype },
            Copy { dtype, order } => Copy { dtype, order },
            Ramp { dtype, len } => Ramp { dtype, len },
            Reduce { op, dtype, axes, keep, skip_nan } => {
                Reduce { op, dtype, axes, keep, skip_nan }
            }
            Cumulate { op, dtype, axis } => Cumulate { op, dtype, axis },
            Concat { dtype, axis } => Concat { dtype, axis },
            Matmul { dtype } => Matmul { dtype },
            Gather(indexing) => Gather(indexing),
            Scatter { indexing, add } => Scatter { indexing, add },
            Compress { len } => Compress { len },
            Nonzero { len } => Nonzero { len },
            Sort { descending, stable } => Sort { descending, stable },
            ArgSort { descending, count } => ArgSort { descending, count },
            SearchSorted { right } => SearchSorted { right },
            Fourier(transform) => Fourier(transform),
            Fill { .. } | Partition { .. } | Windowed(_) => return None,
        })
    }
}

impl ArrayOp {
    /// Each result's type. If `operands` do not fit, the error names `operation`.
    pub fn results(
        &self,
        operation: &'static str,
        operands: &[&ArrayType],
    ) -> Result<SmallVec<[ArrayType; 1]>> {
        let ArrayType { dtype, shape } = operands[0];
        let of_any_shape = match self {
            Self::Kernel(Primitive::Scatter { .. })
            | Self::Update { .. }
            | Self::Require(..)
            | Self::AsNorm { .. }
            | Self::Barrier
            | Self::StopGradient => Some(operands[0].clone()),
            Self::Part(_) => Some(ArrayType::new(dtype.to_real(), shape)),
            Self::Complex => Some(ArrayType::new(dtype.promote(DType::Complex64), shape)),
            Self::Dynamic(op) => Some(op.result(operation, operands)?),
            Self::Transfer { from, to } => bail!(
                Trace, operation, "a function that is compiled for {from} cannot move an array to {to}";
                "move it before the call, or after"
            ),
            _ => None,
        };
        if let Some(result) = of_any_shape {
            return Ok(smallvec![result]);
        }
        if let Some(dynamic) = operands.iter().find(|x| x.is_dynamic()) {
            return Err(dynamic.refusal(operation));
        }
        let repeating = |x: &&ArrayType| Layout::scalar().broadcast_to(&x.shape);
        let layouts: PerAxis<_> = operands.iter().map(repeating).collect::<Result<_>>()?;
        let stand_in = |(x, layout): (&&ArrayType, _)| Operand::zeros(x.dtype, layout);
        let stand_ins: PerAxis<_> = operands.iter().zip(&layouts).map(stand_in).collect();
        let of = |(dtype, layout): (DType, Layout)| ArrayType::new(dtype, layout.shape());
        Ok(smallvec![match self {
            Self::Kernel(primitive) => of(primitive.result(operation, &stand_ins)?),
            Self::Windowed(op, axes) =>
                of(Windowed { op: *op, axes }.result(operation, &stand_ins)?),
            Self::Factor(factor) => {
                return Ok(factor.results(operation, &stand_ins)?.into_iter().map(of).collect());
            }
            Self::Sparse(op) => return sparse_results(operation, *op, operands),
            Self::View(view) => ArrayType::new(*dtype, view.shape()),
            Self::Reshape(shape) => ArrayType::new(*dtype, shape),
            _ => unreachable!("it takes any shape"),
        }])
    }
}

fn sparse_results(
    operation: &'static str,
    op: SparseOp,
    operands: &[&ArrayType],
) -> Result<SmallVec<[ArrayType; 1]>> {
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let positions = |len| ArrayType::new(first.dtype, &[len]);
    let values = |shape: &[usize]| ArrayType::new(last.dtype, shape);
    Ok(smallvec![match op {
        SparseOp::Expand { len } => positions(len),
        SparseOp::Compress { rows } => positions(rows + 1),
        SparseOp::Regroup { rows } => {
            return Ok(smallvec![positions(rows + 1), first.clone(), last.clone()]);
        }
        SparseOp::Fold { .. } => values(&[first.size() - 1]),
        SparseOp::Multiply => values(&[first.size() - 1, last.shape[1]]),
        SparseOp::MultiplyTransposed { columns } => values(&[columns, last.shape[1]]),
        SparseOp::Sample => values(&first.shape),
        SparseOp::Solve { .. } => last.clone(),
        SparseOp::Align { .. } | SparseOp::MultiplySparse { .. } => bail!(
            Trace, operation, "the number of entries depends on indices that are traced";
            "capture the sparse arrays instead of passing them as arguments"
        ),
    }])
}
