//! The primitives that move no data.

use crate::layout::Index;
use crate::{Dense, Layout, Order, Result};

/// Another way to index the same memory.
#[derive(Clone, Copy, Debug)]
pub enum ViewOp<'a> {
    /// Basic indexing.
    Slice(&'a [Index]),
    /// Axis `i` of the result is axis `axes[i]` of the operand.
    Permute(&'a [isize]),
    /// The same elements, read in this order, in another shape.
    Reshape(&'a [usize], Order),
    /// Stretches to this shape. The result is read-only.
    Broadcast(&'a [usize]),
    /// See [`Layout::diagonal`].
    Diagonal(isize, [isize; 2]),
    /// The real parts (0) or the imaginary parts (1) of a complex operand.
    Part(usize),
    /// Any layout inside the operand's buffer.
    Strided(&'a Layout),
}

impl ViewOp<'_> {
    /// The view of `operand`, or `None` for a reshape that needs a copy first.
    #[inline(always)] // so that the caller's choice of view folds the `match` away
    pub fn of(self, operand: &Dense) -> Result<Option<Dense>> {
        let operand = if let Self::Strided(_) = self { operand } else { operand.lasting() };
        let (layout, dtype) = (operand.layout(), operand.dtype());
        Ok(Some(match self {
            Self::Slice(key) => operand.slice(key)?,
            Self::Permute(axes) => operand.derived(layout.permute_dims(axes)?),
            Self::Reshape(shape, order) => {
                return Ok(layout.reshape(shape, order)?.map(|layout| operand.derived(layout)));
            }
            Self::Broadcast(shape) => {
                let view = operand.reinterpret(dtype, layout.broadcast_to(shape)?);
                view.map_err(|error| error.during("broadcast_to"))?.read_only()
            }
            Self::Diagonal(offset, axes) => operand.derived(layout.diagonal(offset, axes)?),
            Self::Part(part) => operand.reinterpret(dtype.to_real(), layout.part(part)?)?,
            Self::Strided(layout) => operand.reinterpret(dtype, layout.clone())?,
        }))
    }
}
