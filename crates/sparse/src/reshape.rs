//! Transposing, reshaping and broadcasting.

use polyad_array::{Array, Axes, Index};
use polyad_core::layout::{checked_size, infer_shape};
use polyad_core::{AxisSet, Integer, Order, Result, Tuple, bail, resolve_axis};

use crate::entries::Entries;
use crate::{Format, SparseArray, during};

impl SparseArray {
    /// The axes reversed. CSR becomes CSC, and CSC becomes CSR, in constant time.
    #[doc(alias = "transpose")]
    pub fn t(&self) -> Result<Self> {
        self.permute_dims(&Vec::from_iter((0..self.ndim()).rev()))
    }

    /// The array whose axis `i` is axis `axes[i]` of this one. A row-sparse array becomes COO unless
    /// its first axis stays first.
    ///
    /// # Errors
    /// If `axes` does not name each axis exactly once.
    pub fn permute_dims(&self, axes: &[impl Integer]) -> Result<Self> {
        const NAME: &str = "permute_dims";
        if AxisSet::resolve(NAME, axes, self.ndim())? != AxisSet::all(self.ndim()) {
            bail!(Value, NAME, "{} axes are too few for shape {}", axes.len(), Tuple(&self.shape); "name each once");
        }
        let axes = axes.iter().map(|axis| resolve_axis(NAME, axis.to_isize(), self.ndim()));
        let axes = axes.collect::<Result<Vec<_>>>()?;
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        during(NAME, || match self.format {
            _ if axes.is_sorted() => Ok(self.clone()),
            Format::Csr => Ok(Self { format: Format::Csc, shape, ..self.clone() }),
            Format::Csc => Ok(Self { format: Format::Csr, shape, ..self.clone() }),
            Format::RowSparse if axes[0] == 0 => Self::from_parts(
                self.format,
                &shape,
                self.data.permute_dims(&axes)?,
                &self.indices,
                None,
            ),
            _ if axes.len() == 2 && self.can_point_to(1) => {
                self.to_format(Format::Csc)?.t()?.to_format(Format::Coo)
            }
            _ => {
                let Entries { coords, data, .. } = self.elements()?;
                let coords = axes.iter().map(|&axis| coords[axis].clone()).collect();
                Entries { shape, coords, data }.sort_into(Format::Coo)
            }
        })
    }

    /// The same elements in C order in another shape, of which one length may be -1.
    ///
    /// The result is COO, unless the shape is the same or the array is row-sparse and keeps its rows.
    ///
    /// # Errors
    /// If the number of elements differs, or is 2⁶³ or more.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![0, 7, 0, 0], Format::Coo)?;
    /// assert_eq!(a.reshape(&[2, 2])?.t()?.to_dense()?, array![[0, 0], [7, 0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn reshape(&self, shape: &[impl Integer]) -> Result<Self> {
        checked_size("reshape", &self.shape)?;
        let shape =
            infer_shape(&self.shape, &Vec::from_iter(shape.iter().map(|len| len.to_isize())))?;
        during("reshape", || {
            if shape[..] == self.shape {
                return Ok(self.clone());
            }
            if self.format == Format::RowSparse && shape.first() == self.shape.first() {
                let data = self.data.reshape(&[&[self.len()], &shape[1..]].concat())?;
                return Self::from_parts(self.format, &shape, data, &self.indices, None);
            }
            let entries = self.elements()?;
            let coords = entries.keys()?.unravel_index(&shape, Order::C)?;
            Entries { shape: shape.to_vec(), coords, ..entries }.store(Format::Coo)
        })
    }

    /// With new axes of length one, at the given positions of the result.
    pub fn expand_dims(&self, axes: impl Into<Axes>) -> Result<Self> {
        during("expand_dims", || self.reshape(self.stand_in()?.expand_dims(axes)?.shape()))
    }

    /// Without `axes`, which must have length one. `..` drops all that have.
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<Self> {
        during("squeeze", || self.reshape(self.stand_in()?.squeeze(axes)?.shape()))
    }

    /// A dense array of this shape, which takes no memory.
    fn stand_in(&self) -> Result<Array> {
        Array::scalar(false).broadcast_to(&self.shape)
    }

    /// The array repeated along new leading axes and those of length one, which copies its entries.
    ///
    /// # Errors
    /// If any other length differs from that in `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        const NAME: &str = "broadcast_to";
        if self.shape == shape {
            return Ok(self.clone());
        }
        Format::Coo.check(NAME, shape)?;
        if common_shape(&self.shape, shape).ok().is_none_or(|common| common != shape) {
            bail!(
                Shape, NAME, "cannot broadcast {} to {}", Tuple(&self.shape), Tuple(shape);
                "lengths must equal the target's or be 1, counting from the last axis"
            );
        }
        during(NAME, || {
            let own = self.slice(&vec![Index::NewAxis; shape.len() - self.ndim()])?;
            let mut entries = own.elements()?;
            for axis in (0..shape.len()).filter(|&axis| own.shape[axis] != shape[axis]) {
                entries.repeat(axis, shape[axis], [1, 1])?;
            }
            entries.sort_into(if own.format.is_compressed() { own.format } else { Format::Coo })
        })
    }
}

/// The shape that two broadcast to, however many elements it has.
pub(crate) fn common_shape(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut common = long.to_vec();
    for (common, &len) in common.iter_mut().rev().zip(short.iter().rev()) {
        if *common == 1 {
            *common = len;
        } else if len != 1 && len != *common {
            bail!(
                Shape, "broadcast", "cannot broadcast {} with {}", Tuple(a), Tuple(b);
                "lengths must be equal or 1, counting from the last axis"
            );
        }
    }
    Ok(common)
}
