//! Operations on arrays, in the dtypes for which onnxruntime has them. An operation that would
//! change nothing adds no node.

use polyad_core::{DType, Layout, PerAxis};

use super::{Builder, Tensor, int, ints, working};
use crate::nodes::Attribute;
use crate::onnx::code_of;

impl Builder {
    pub(in crate::export) fn unary(&self, operator: &str, x: &Tensor) -> Tensor {
        let dtype = if operator == "IsNaN" { DType::Bool } else { x.dtype };
        self.op(operator, [x], []).typed(dtype, &x.shape)
    }

    pub(in crate::export) fn binary(&self, operator: &str, a: &Tensor, b: &Tensor) -> Tensor {
        let compares =
            matches!(operator, "Equal" | "Greater" | "GreaterOrEqual" | "Less" | "LessOrEqual");
        self.op(operator, [a, b], [])
            .typed(if compares { DType::Bool } else { a.dtype }, &common_shape(&[a, b]))
    }

    /// [`binary`](Self::binary), with a number as the second operand.
    pub(in crate::export) fn with(&self, operator: &str, a: &Tensor, b: f64) -> Tensor {
        self.binary(operator, a, &self.number(b, a.dtype))
    }

    /// [`binary`](Self::binary), with a number as the first operand.
    pub(in crate::export) fn with_first(&self, operator: &str, a: f64, b: &Tensor) -> Tensor {
        self.binary(operator, &self.number(a, b.dtype), b)
    }

    /// `yes` where the condition is true, and `no` elsewhere. onnxruntime turns a -0 in `yes` into
    /// +0, so a formula must put any value that may be -0 in `no`.
    pub(in crate::export) fn select(
        &self,
        condition: &Tensor,
        yes: &Tensor,
        no: &Tensor,
    ) -> Tensor {
        if yes.dtype == DType::U64 {
            let [yes, no] = [yes, no].map(|x| self.cast(x, DType::I64));
            return self.cast(&self.select(condition, &yes, &no), DType::U64);
        }
        self.op("Where", [condition, yes, no], [])
            .typed(yes.dtype, &common_shape(&[condition, yes, no]))
    }

    /// `x`, but `value` wherever the `condition` is true.
    pub(in crate::export) fn replace(&self, x: &Tensor, condition: &Tensor, value: f64) -> Tensor {
        self.select(condition, &self.number(value, x.dtype), x)
    }

    pub(in crate::export) fn cast(&self, x: &Tensor, dtype: DType) -> Tensor {
        if x.dtype == dtype {
            return x.clone();
        }
        // onnxruntime removes a cast there and back, but then loses the value if a loop reads it.
        let mut narrower = self.narrower.borrow_mut();
        if let Some(original) = narrower.get(&x.name.0).filter(|original| original.dtype == dtype) {
            return original.name.clone().typed(dtype, &x.shape);
        }
        let cast = self.op("Cast", [x], [("to", Attribute::Int(code_of(dtype)))]);
        if x.dtype.can_cast(dtype) && x.dtype.itemsize() < dtype.itemsize() {
            narrower.insert(cast.0.clone(), x.clone());
        }
        cast.typed(dtype, &x.shape)
    }

    pub(in crate::export) fn widened(&self, x: &Tensor) -> Tensor {
        self.cast(x, working(x.dtype))
    }

    pub(in crate::export) fn reshape(&self, x: &Tensor, shape: &[usize]) -> Tensor {
        if x.shape[..] == *shape {
            return x.clone();
        }
        let lengths = self.lengths(shape.iter().copied());
        self.op("Reshape", [x, &lengths], [("allowzero", int(1))]).typed(x.dtype, shape)
    }

    pub(in crate::export) fn flatten(&self, x: &Tensor) -> Tensor {
        self.reshape(x, &[x.size()])
    }

    pub(in crate::export) fn expand(&self, x: &Tensor, shape: &[usize]) -> Tensor {
        if x.size() == shape.iter().product::<usize>() && x.size() > 0 || x.shape[..] == *shape {
            return self.reshape(x, shape);
        }
        if x.dtype == DType::BF16 {
            return self.cast(&self.expand(&self.widened(x), shape), x.dtype);
        }
        self.op("Expand", [x, &self.lengths(shape.iter().copied())], []).typed(x.dtype, shape)
    }

    pub(in crate::export) fn transpose(&self, x: &Tensor, axes: &[usize]) -> Tensor {
        if axes.is_sorted() {
            return x.clone();
        }
        let shape = PerAxis::from_iter(axes.iter().map(|&axis| x.shape[axis]));
        self.op("Transpose", [x], [("perm", ints(axes.iter().copied()))]).typed(x.dtype, &shape)
    }

    /// `len` positions along `axis`, from `start` on, a `step` apart.
    pub(in crate::export) fn slice(
        &self,
        x: &Tensor,
        axis: usize,
        [start, step]: [isize; 2],
        len: usize,
    ) -> Tensor {
        if len == x.shape[axis] && start == 0 {
            return x.clone();
        }
        // A negative end would count from the end of the axis.
        let end = Some(start as i64 + step as i64 * len as i64)
            .filter(|&end| end >= 0)
            .unwrap_or(i64::MIN);
        let [start, end, axes, step] =
            [start as i64, end, axis as i64, step as i64].map(|x| self.integers([x]));
        let mut shape = x.shape.clone();
        shape[axis] = len;
        self.op("Slice", [x, &start, &end, &axes, &step], []).typed(x.dtype, &shape)
    }

    pub(in crate::export) fn concat(&self, parts: &[Tensor], axis: usize) -> Tensor {
        let (names, mut shape) =
            (Vec::from_iter(parts.iter().map(|x| &x.name)), parts[0].shape.clone());
        shape[axis] = parts.iter().map(|x| x.shape[axis]).sum();
        self.node("Concat", &names, vec![("axis", int(axis))], 1)
            .remove(0)
            .typed(parts[0].dtype, &shape)
    }

    /// NumPy's `take`.
    pub(in crate::export) fn take(&self, x: &Tensor, indices: &Tensor, axis: usize) -> Tensor {
        let shape = [&x.shape[..axis], &indices.shape, &x.shape[axis + 1..]].concat();
        self.op("Gather", [x, indices], [("axis", int(axis))]).typed(x.dtype, &shape)
    }

    /// `x`, if the 0-d `condition` is true, and otherwise an error at run time. ONNX has no
    /// assertion, so this gathers with an index that is out of range if the condition is false.
    pub(in crate::export) fn require(&self, x: &Tensor, condition: &Tensor) -> Tensor {
        let index = self.cast(&self.unary("Not", condition), DType::I64);
        self.take(&self.reshape(x, &[&[1], &x.shape[..]].concat()), &index, 0)
    }
}

pub(in crate::export) fn common_shape(operands: &[&Tensor]) -> PerAxis<usize> {
    let shapes = Vec::from_iter(operands.iter().map(|x| &x.shape[..]));
    Layout::broadcast_shapes(&shapes).expect("tracing has checked the shapes")[..].into()
}
