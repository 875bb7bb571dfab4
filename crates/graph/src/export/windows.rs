//! Convolution and pooling.

use polyad_core::primitive::{Window, WindowOp};
use polyad_core::{DType, Result};

use super::builder::{Builder, Name, Tensor, int, ints, wrapping};
use crate::Port;
use crate::nodes::Attribute;

/// The most spatial axes that onnxruntime pools over.
const MOST_POOLED_AXES: usize = 3;

/// Windows, and the shape of the result.
struct Sliding<'a> {
    b: &'a Builder,
    axes: &'a [Window],
    shape: &'a [usize],
}

/// The result, of this `shape`. `None` if ONNX cannot express it.
pub(super) fn slide(
    b: &Builder,
    op: WindowOp,
    axes: &[Window],
    operands: &[Tensor],
    shape: &[usize],
) -> Option<Tensor> {
    let (sliding, x) = (Sliding { b, axes, shape }, &operands[0]);
    match op {
        WindowOp::Correlate { groups } => Some(sliding.correlate(x, &operands[1], groups)),
        WindowOp::Sum => x.dtype.is_inexact().then(|| sliding.sum(&b.widened(x))),
        WindowOp::Max => Some(sliding.max(x)),
    }
}

impl Sliding<'_> {
    fn attributes(&self) -> Vec<(&'static str, Attribute)> {
        let each = |part: fn(&Window) -> usize| ints(self.axes.iter().map(part));
        let (kernel_shape, strides) = (each(|w| w.kernel_len), each(|w| w.stride));
        vec![
            ("kernel_shape", kernel_shape),
            ("strides", strides),
            ("dilations", each(|w| w.dilation)),
        ]
    }

    fn margins(&self, side: usize) -> impl Iterator<Item = usize> {
        self.axes.iter().map(move |window| window.padding[side])
    }

    fn kernel_size(&self) -> usize {
        self.axes.iter().map(|window| window.kernel_len).product()
    }

    /// `x` with its padding added. onnxruntime's pooling refuses padding as long as the window, so
    /// padding is always a node of its own.
    fn padded(&self, x: &Tensor, filler: f64) -> Tensor {
        if self.margins(0).chain(self.margins(1)).all(|margin| margin == 0) {
            return x.clone();
        }
        let all = [0, 1].into_iter().flat_map(|side| [0, 0].into_iter().chain(self.margins(side)));
        let space = self.axes.iter().zip(&x.shape[2..]).map(|(window, &len)| window.padded(len));
        let shape = Vec::from_iter(x.shape[..2].iter().copied().chain(space));
        let (b, all) = (self.b, self.b.lengths(all));
        b.op("Pad", [x, &all, &b.number(filler, x.dtype)], []).typed(x.dtype, &shape)
    }

    /// A loop over the kernel offsets that combines a term for each by the operator `join`. It is
    /// for cases that onnxruntime has no kernel for. `term` takes the offset's number, and the
    /// elements of the padded `x` at that offset.
    fn fold_offsets(
        &self,
        x: &Tensor,
        (join, neutral): (&str, f64),
        term: impl FnOnce(&Tensor, Tensor) -> Tensor,
    ) -> Result<Tensor> {
        let (b, axes, output_shape) = (self.b, self.axes, &self.shape[2..]);
        let each = |part: fn(&Window) -> usize| b.lengths(axes.iter().map(part));
        let step = |offset: &Tensor, state: &[Name]| {
            let later =
                |axis: usize| axes[axis + 1..].iter().map(|window| window.kernel_len).product();
            let indices = b.binary("Div", offset, &b.lengths((0..axes.len()).map(later)));
            let indices = b.binary("Mod", &indices, &each(|w| w.kernel_len));
            let starts = b.binary("Mul", &indices, &each(|w| w.dilation));
            let spans =
                axes.iter().zip(output_shape).map(|(window, len)| (len - 1) * window.stride + 1);
            let ends = b.binary("Add", &starts, &b.lengths(spans));
            let (space, strides) = (b.lengths(2..x.shape.len()), each(|w| w.stride));
            let read = b.op("Slice", [x, &starts, &ends, &space, &strides], []);
            let term = term(offset, read.typed(x.dtype, &[&x.shape[..2], output_shape].concat()));
            Ok(vec![b.op(join, [&state[0], &term], [])])
        };
        let start = b.expand(&b.number(neutral, x.dtype), self.shape).name;
        let (count, port) =
            (b.integer(self.kernel_size() as i64), Port::typed("", x.dtype, self.shape));
        let mut results = b.repeat([Some(&count), None], &[start], vec![port], step)?;
        Ok(results.remove(0).typed(x.dtype, self.shape))
    }

    fn correlate(&self, x: &Tensor, weights: &Tensor, groups: usize) -> Tensor {
        let (b, dtype) = (self.b, wrapping(x.dtype));
        let (x, weights) = (b.cast(x, dtype), b.cast(weights, dtype));
        if x.size() == 0 {
            return b.expand(&b.number(0.0, dtype), self.shape);
        }
        let mut attributes = self.attributes();
        let pads = ints(self.margins(0).chain(self.margins(1)));
        attributes.extend([("pads", pads), ("group", int(groups))]);
        if dtype == DType::F32 {
            return b
                .node("Conv", &[&x, &weights], attributes, 1)
                .remove(0)
                .typed(dtype, self.shape);
        }
        let (filters, channels) = (weights.shape[0] / groups, weights.shape[1]);
        let (batch, output_size) = (x.shape[0], self.shape[2..].iter().product());
        let write = |[own, matrices]: [Name; 2]| {
            let matrices = matrices.typed(dtype, &weights.shape);
            let matrices = b.reshape(&matrices, &[groups, filters, channels, self.kernel_size()]);
            let term = |offset: &Tensor, read: Tensor| {
                let read = b.reshape(&read, &[batch, groups, channels, output_size]);
                let products = b.op("MatMul", [&b.take(&matrices, offset, 3), &read], []);
                b.reshape(
                    &products.typed(dtype, &[batch, groups, filters, output_size]),
                    self.shape,
                )
            };
            let padded = self.padded(&own.typed(dtype, &x.shape), 0.0);
            Ok(self.fold_offsets(&padded, ("Add", 0.0), term)?.name)
        };
        b.spelled_out("Conv", [&x, &weights], attributes, write).typed(dtype, self.shape)
    }

    fn pool(&self, operator: &str, x: &Tensor) -> Tensor {
        self.b.node(operator, &[x], self.attributes(), 1).remove(0).typed(x.dtype, self.shape)
    }

    /// As [`pool`](Self::pool), but other runtimes compute the nodes that `write` adds.
    fn pool_as(
        &self,
        operator: &str,
        x: &Tensor,
        write: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Tensor {
        let write = |[own]: [Name; 1]| Ok(write(&own.typed(x.dtype, &x.shape))?.name);
        self.b.spelled_out(operator, [x], self.attributes(), write).typed(x.dtype, self.shape)
    }

    fn sum(&self, x: &Tensor) -> Tensor {
        let (b, x, kernel_size) = (self.b, self.padded(x, 0.0), self.kernel_size() as f64);
        let means = if x.dtype == DType::F32 && self.axes.len() <= MOST_POOLED_AXES {
            self.pool("AveragePool", &x)
        } else {
            self.pool_as("AveragePool", &x, |x| {
                Ok(b.with("Div", &self.fold_offsets(x, ("Add", 0.0), |_, read| read)?, kernel_size))
            })
        };
        b.with("Mul", &means, kernel_size)
    }

    fn max(&self, x: &Tensor) -> Tensor {
        let least = match x.dtype.integer_range() {
            Some(range) => *range.start() as f64,
            None if x.dtype == DType::Bool => 0.0,
            None => f64::NEG_INFINITY,
        };
        let (b, is_float) = (self.b, x.dtype.is_inexact());
        let padded = self.padded(&b.widened(x), least);
        if self.axes.len() > MOST_POOLED_AXES || !is_float && x.dtype.itemsize() > 4 {
            return self.pool_as("MaxPool", &padded, |x| {
                self.fold_offsets(x, ("Max", least), |_, read| read)
            });
        }
        if !is_float {
            // The operator takes only floats, and a double holds each of these integers exactly.
            return self.pool("MaxPool", &b.cast(&padded, DType::F64));
        }
        self.pool_as("MaxPool", &padded, |x| {
            // onnxruntime's `MaxPool` skips NaN, and never gives less than the least finite number.
            // A second pool finds the windows that should give NaN or minus infinity.
            let is_number = b.cast(&b.with("Greater", x, least), x.dtype);
            let kinds = self.pool("MaxPool", &b.replace(&is_number, &b.unary("IsNaN", x), 2.0));
            let peaks = b.replace(&self.pool("MaxPool", x), &b.with("Equal", &kinds, 0.0), least);
            Ok(b.replace(&peaks, &b.with("Equal", &kinds, 2.0), f64::NAN))
        })
    }
}
