//! An operation on sliding windows.

use crate::layout::checked_size;
use crate::{DType, Layout, Operand, Order, PerAxis, Result, Tuple, bail};

/// Something done to each window that slides over an array of `(batch, channels, space...)`.
///
/// The derivative of each of these operations is again one of them, because padding may differ
/// between the sides. The cotangent is dilated by the stride, and goes through the same operation
/// with the kernel flipped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Windowed<'a> {
    /// What becomes of each window.
    pub op: WindowOp,
    /// How the window moves along each axis of space.
    pub axes: &'a [Window],
}

/// A way to turn a window into values. The operands all have the result's dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowOp {
    /// Its products with a second operand of `(filters, channels / groups, kernel...)`, summed over
    /// the kernel and a group's channels. The padding is zero.
    Correlate {
        /// The number of independent groups into which the channels and the filters are split.
        groups: usize,
    },
    /// Its total, in each channel. The padding is zero.
    Sum,
    /// Its greatest value, in each channel. The padding is the dtype's least.
    Max,
}

/// How a window moves along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// How many elements it reads.
    pub kernel_len: usize,
    /// How far apart those are.
    pub dilation: usize,
    /// How far it moves at a time.
    pub stride: usize,
    /// The padding before and after the axis.
    pub padding: [usize; 2],
}

impl Window {
    /// The distance from the first element that it reads to the last, saturated.
    pub fn reach(&self) -> usize {
        self.kernel_len.saturating_sub(1).saturating_mul(self.dilation)
    }

    /// The length of an axis of `len` after padding, saturated.
    pub fn padded(&self, len: usize) -> usize {
        len.saturating_add(self.padding[0]).saturating_add(self.padding[1])
    }

    /// The number of output positions on an axis of `len`. Fails if there are none.
    ///
    /// Invariant W1, once this has succeeded: the kernel's length, the dilation and the stride are
    /// positive, and the padded axis, which holds every window, is shorter than `isize::MAX`.
    pub fn output_len(&self, operation: &'static str, len: usize) -> Result<usize> {
        let Self { kernel_len, dilation, stride, padding } = *self;
        for (name, value) in
            [("window length", kernel_len), ("dilation", dilation), ("stride", stride)]
        {
            if value == 0 {
                bail!(Value, operation, "a {name} is 0"; "use 1 or more");
            }
        }
        let (padded, padding) = (self.padded(len), Tuple(&padding));
        if padded >= isize::MAX as usize {
            bail!(Value, operation, "padding {padding} is too long to count"; "use less");
        }
        if self.reach() >= padded {
            bail!(
                Shape, operation, "a window of {kernel_len} with dilation {dilation} does not fit an \
                axis of length {len} with padding {padding}"; "pad more, or use a smaller window"
            );
        }
        Ok((padded - self.reach() - 1) / stride + 1)
    }
}

impl Windowed<'_> {
    pub(super) fn result(
        self,
        operation: &'static str,
        operands: &[Operand],
    ) -> Result<(DType, Layout)> {
        let x = operands[0];
        assert!(!self.axes.is_empty() && x.shape().len() == self.axes.len() + 2);
        let mut shape = PerAxis::from_slice(x.shape());
        for (len, window) in shape[2..].iter_mut().zip(self.axes) {
            *len = window.output_len(operation, *len)?;
        }
        if let WindowOp::Correlate { groups } = self.op {
            let weights = operands[1];
            let [filters, channels, kernel @ ..] = weights.shape() else {
                panic!("weights have the rank of the input");
            };
            assert!(weights.dtype() == x.dtype() && groups > 0);
            assert!(kernel.iter().eq(self.axes.iter().map(|window| &window.kernel_len)));
            if channels.checked_mul(groups) != Some(shape[1]) || !filters.is_multiple_of(groups) {
                bail!(
                    Shape, operation, "weights of shape {} do not fit an input of shape {} with \
                    groups = {groups}", Tuple(weights.shape()), Tuple(x.shape());
                    "give an input of (batch, channels, space...), and weights of \
                    (a multiple of groups, channels / groups, window...)"
                );
            }
            shape[1] = *filters;
        }
        checked_size(
            operation,
            &PerAxis::from_iter(self.axes.iter().map(|window| window.kernel_len)),
        )?;
        checked_size(operation, &shape)?;
        Ok((x.dtype(), Layout::contiguous(&shape, Order::C)?))
    }
}
