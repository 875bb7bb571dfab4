//! Changing the shape without moving an element.

use super::{Builder, Layout, Order, checked_size};
use crate::{PerAxis, Result, Tuple, bail, error, per_axis};

/// The shape that `wanted` means for the elements of `current`; one length may be -1.
#[inline]
pub fn infer_shape(current: &[usize], wanted: &[isize]) -> Result<PerAxis<usize>> {
    let size: usize = current.iter().product();
    let refuse = |fix: &str| {
        let (current, wanted) = (Tuple(current), Tuple(wanted));
        error!(Shape, "reshape", "cannot fit the {size} elements of {current} into {wanted}"; "{fix}")
    };
    let unknown = wanted.iter().position(|&len| len == -1);
    if wanted.iter().enumerate().any(|(axis, &len)| len < 0 && Some(axis) != unknown) {
        return Err(refuse("one length may be -1, and no other may be negative"));
    }
    let mut shape = per_axis(wanted.len(), |axis| wanted[axis].unsigned_abs());
    let known = checked_size("reshape", &shape)?;
    match unknown {
        None if known == size => {}
        None => return Err(refuse("the lengths must multiply to the same size")),
        Some(_) if known == 0 => return Err(refuse("-1 is ambiguous beside a length of 0")),
        Some(axis) if known == 1 => shape[axis] = size,
        Some(axis) if size.is_multiple_of(known) => shape[axis] = size / known,
        Some(_) => return Err(refuse("the other lengths must divide the size")),
    }
    Ok(shape)
}

impl Layout {
    /// The layout of `shape` that lists the same elements when both are read in `order`, or `None`
    /// if no strides can do that and the elements would have to be copied.
    ///
    /// # Errors
    /// If `shape` has another number of elements.
    #[doc(alias = "newShapeNoCopy")]
    #[inline]
    pub fn reshape(&self, shape: &[usize], order: Order) -> Result<Option<Self>> {
        if checked_size("reshape", shape)? != self.size() {
            let (size, from, to) = (self.size(), Tuple(self.shape()), Tuple(shape));
            bail!(Shape, "reshape", "cannot fit the {size} elements of {from} into {to}");
        }
        if self.is_contiguous(order) {
            return Ok(Some(Self::pack(shape, order, self.offset())));
        }
        Ok(match order {
            Order::F => self.regroup(self.axes(), shape.iter()),
            Order::C => self.regroup(self.axes().rev(), shape.iter().rev()).map(|l| l.t()),
        })
    }

    /// Cuts new axes out of runs of evenly spaced elements. Both lists start at the fastest axis.
    fn regroup<'a>(
        &self,
        old: impl Iterator<Item = (usize, isize)>,
        new: impl ExactSizeIterator<Item = &'a usize>,
    ) -> Option<Self> {
        let mut old = old.filter(|&(len, _)| len != 1);
        let mut layout = Builder::new(new.len());
        // What is left of the current run, and the distance between its elements.
        let (mut left, mut step) = (1_usize, 1_isize);
        for &len in new {
            while !left.is_multiple_of(len) {
                let (more, stride) = old.next()?;
                if left == 1 {
                    step = stride;
                } else if Some(stride) != step.checked_mul(left as isize) {
                    return None;
                }
                left *= more;
            }
            layout.push(len, step);
            // This wraps only at the end of a run, when no index will multiply it.
            (left, step) = (left / len, step.wrapping_mul(len as isize));
        }
        Some(layout.finish(self.offset()))
    }
}
