//! Operations on lengths and positions that are known only when a program runs.

use super::{ArrayType, BinaryOp, Path, Primitive};
use crate::layout::checked_size;
use crate::{AxisSet, DType, Error, PerAxis, Result, bail, error};

/// In the shape of an [`ArrayType`], a length that is known only at run time.
pub const UNKNOWN: usize = usize::MAX;

/// An operation whose arrays may have [`UNKNOWN`] lengths. It checks them when it runs.
///
/// After its arrays come its integers, as 0-d `I64` operands. A shape among its parameters takes one
/// of those for each unknown length.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum DynamicOp {
    /// As [`ArrayOp::Kernel`](super::ArrayOp::Kernel), for a primitive that
    /// [holds no length](Primitive::holds_no_length). A reduction's axes may be empty.
    Kernel(Primitive<'static>),
    /// A view.
    Slice(Path),
    /// The first operand, with a view of it set to the second, or with `add` increased by it. The
    /// second has the same dtype, and broadcasts to the view.
    Assign { path: Path, add: bool },
    /// The length of an axis.
    Length(usize),
    /// A view that stretches the operand to this shape.
    Broadcast(PerAxis<usize>),
    /// The reverse: the operand, summed along the axes on which this shape of the same rank has length
    /// one, and stretched along those on which the operand has.
    SumTo(PerAxis<usize>),
    /// The same elements, read in C order, in this shape. One of its integers may be -1.
    Reshape(PerAxis<usize>),
    /// The elements of the first operand at which the second, a mask of its shape, is true.
    Compress,
    /// The first operand, with the elements at which the third is true set from the second, a vector.
    Expand,
    /// The indices of the true elements of a mask, as a row for each axis.
    Nonzero,
    /// The sum, difference or product of two integers. It fails if that does not fit.
    Exact(BinaryOp),
    /// Nothing, as a 0-d boolean. It is never removed, so its operand is computed and may fail.
    Keep,
}

impl Primitive<'_> {
    /// Whether its parameters suit operands of any lengths.
    pub fn holds_no_length(&self) -> bool {
        use Primitive::*;
        self.is_elementwise()
            || matches!(
                self,
                Reduce { .. }
                    | Cumulate { .. }
                    | Concat { .. }
                    | Matmul { .. }
                    | Gather(_)
                    | Scatter { .. }
                    | Sort { .. }
                    | SearchSorted { .. }
            )
    }
}

impl ArrayType {
    /// Whether some length is [`UNKNOWN`].
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.shape.contains(&UNKNOWN)
    }

    /// The error for an `operation` that needs the lengths of such an array while it is traced.
    pub fn refusal(&self, operation: &'static str) -> Error {
        error!(
            Trace, operation, "the shape of this {self} is not known until the program runs";
            "call the function through `eagerly`, or keep the shape fixed with `where`"
        )
    }

    /// Whether every array of the `other` type is also of this one.
    pub fn includes(&self, other: &Self) -> bool {
        self.joined(other).as_ref() == Some(self)
    }

    /// The narrowest type that includes both, if they have one dtype and rank.
    pub fn joined(&self, other: &Self) -> Option<Self> {
        let shape =
            self.shape.iter().zip(&other.shape).map(|(&a, &b)| if a == b { a } else { UNKNOWN });
        (self.dtype == other.dtype && self.shape.len() == other.shape.len())
            .then(|| Self { dtype: self.dtype, shape: shape.collect() })
    }
}

fn misfit<T>(operation: &'static str, operands: &[&ArrayType]) -> Result<T> {
    let types = Vec::from_iter(operands.iter().map(ToString::to_string)).join(" and ");
    bail!(Shape, operation, "the shapes of {types} do not fit together"; "slice or pad them so that they agree")
}

/// The length that two must both have.
fn agreed(a: usize, b: usize) -> Option<usize> {
    (a == b || a.max(b) == UNKNOWN).then_some(a.min(b))
}

fn broadcast<'a>(shapes: impl IntoIterator<Item = &'a [usize]>) -> Option<PerAxis<usize>> {
    let mut whole = PerAxis::new();
    for shape in shapes {
        whole.insert_many(0, std::iter::repeat_n(1, shape.len().saturating_sub(whole.len())));
        for (own, &len) in
            whole.iter_mut().rev().zip(shape.iter().rev()).filter(|(_, len)| **len != 1)
        {
            *own = if *own == 1 { len } else { agreed(*own, len)? };
        }
    }
    Some(whole)
}

fn can_stretch(from: &[usize], to: &[usize]) -> bool {
    let fits = |(&own, &len): (&usize, &usize)| own == 1 || agreed(own, len).is_some();
    from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(fits)
}

fn reduced(shape: &[usize], axes: AxisSet, keep: bool) -> PerAxis<usize> {
    let len = |(axis, &len): (usize, &usize)| {
        if axes.contains(axis) { keep.then_some(1) } else { Some(len) }
    };
    shape.iter().enumerate().filter_map(len).collect()
}

/// The type of a primitive's result, unless the operands cannot fit.
fn of_primitive(primitive: Primitive, operands: &[&ArrayType]) -> Option<ArrayType> {
    use Primitive::*;
    let shapes = |first: usize| operands[first..].iter().map(|x| &x.shape[..]);
    let first = operands[0];
    let (dtype, shape) = match primitive {
        Unary { op, dtype } => (op.output().dtype(dtype), first.shape.clone()),
        Binary { op, dtype } => (op.output().dtype(dtype), broadcast(shapes(0))?),
        Select { dtype } | Copy { dtype, .. } | Cumulate { dtype, .. } => {
            (dtype, broadcast(shapes(0))?)
        }
        Reduce { op, dtype, axes, keep, .. } => {
            (op.result_dtype(dtype), reduced(&first.shape, axes, keep))
        }
        Scatter { .. } | Sort { .. } => return Some(first.clone()),
        SearchSorted { .. } => (DType::I64, operands[1].shape.clone()),
        Concat { dtype, axis } => {
            let mut whole = first.shape.clone();
            for shape in shapes(1) {
                (shape.len() == whole.len()).then_some(())?;
                for (at, (own, &len)) in whole.iter_mut().zip(shape).enumerate() {
                    *own = if at == axis { own.saturating_add(len) } else { agreed(*own, len)? };
                }
            }
            (dtype, whole)
        }
        Matmul { dtype } => {
            let (a, [rows, inner]) = first.shape.split_last_chunk()?;
            let (b, [own_inner, columns]) = operands[1].shape.split_last_chunk()?;
            agreed(*inner, *own_inner)?;
            (dtype, broadcast([a, b])?.into_iter().chain([*rows, *columns]).collect())
        }
        Gather(indexing) => {
            let listed = ArrayType { dtype: DType::I64, shape: broadcast(shapes(1))? };
            let mut shape = reduced(&first.shape, indexing.axes, false);
            shape.insert(indexing.list_axis, listed.size());
            (first.dtype, shape)
        }
        _ => panic!("{primitive:?} holds a length"),
    };
    Some(ArrayType { dtype, shape })
}

impl DynamicOp {
    /// What [`Exact`](Self::Exact) fails with.
    pub const OVERFLOW: &str =
        "a traced integer has outgrown 64 bits; use a float, or a static argument";

    /// The result's type. If `operands` cannot fit, the error names `operation`.
    pub fn result(&self, operation: &'static str, operands: &[&ArrayType]) -> Result<ArrayType> {
        let (first, like) =
            (operands[0], |shape: &[usize]| ArrayType::new(operands[0].dtype, shape));
        let result = match self {
            Self::Kernel(primitive) => of_primitive(*primitive, operands)
                .map_or_else(|| misfit(operation, operands), Ok)?,
            Self::Slice(path) => like(&path.shape(&first.shape)?),
            Self::Assign { path, .. } => {
                let view = like(&path.shape(&first.shape)?);
                if !can_stretch(&operands[1].shape, &view.shape) {
                    return misfit(operation, &[operands[1], &view]);
                }
                first.clone()
            }
            Self::Broadcast(shape) if !can_stretch(&first.shape, shape) => {
                return misfit(operation, &[first, &like(shape)]);
            }
            Self::Broadcast(shape) | Self::SumTo(shape) | Self::Reshape(shape) => like(shape),
            Self::Length(_) | Self::Exact(_) => ArrayType::new(DType::I64, &[]),
            Self::Compress => like(&[UNKNOWN]),
            Self::Expand => first.clone(),
            Self::Nonzero => ArrayType::new(DType::I64, &[first.shape.len(), UNKNOWN]),
            Self::Keep => ArrayType::new(DType::Bool, &[]),
        };
        checked_size(operation, &result.shape_with(1))?;
        Ok(result)
    }
}
