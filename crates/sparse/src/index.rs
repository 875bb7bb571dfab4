//! Indexing with arrays of positions and masks.

use polyad_array::raw::{self, Picks};
use polyad_array::{Array, Selector, Side};
use polyad_core::layout::resolve_index;
use polyad_core::{DType, Order, Result};

use crate::compressed::Runs;
use crate::entries::{Entries, joint_keys, take_each};
use crate::{Format, SparseArray, during};

/// Index arrays as flat lists of positions, which are in range.
pub(crate) struct Lists {
    /// The axes that they point into.
    pub axes: Vec<usize>,
    /// Their lengths.
    pub lens: Vec<usize>,
    pub positions: Vec<Array>,
    /// The shape that the lists had, and the axis of the result at which it stands.
    pub shape: Vec<usize>,
    pub place: usize,
}

impl Lists {
    pub fn new(picks: &Picks, shape: &[usize]) -> Result<Self> {
        let axes: Vec<_> = picks.how.axes.iter().collect();
        let flat = |(list, &axis): (&Array, &usize)| {
            resolved(list, axis, shape[axis])?.broadcast_to(&picks.shape)?.ravel(Order::C)
        };
        Ok(Self {
            positions: picks.indices.iter().zip(&axes).map(flat).collect::<Result<_>>()?,
            lens: axes.iter().map(|&axis| shape[axis]).collect(),
            axes,
            shape: picks.shape.to_vec(),
            place: picks.how.place,
        })
    }

    /// Of something for each axis of the array, those for the axes that no list points into.
    fn others<T: Clone>(&self, all: &[T]) -> Vec<T> {
        (0..all.len())
            .filter(|axis| !self.axes.contains(axis))
            .map(|axis| all[axis].clone())
            .collect()
    }
}

/// `positions` on an axis of length `len` as `I64`, with the negative ones counted from its end.
pub(crate) fn resolved(positions: &Array, axis: usize, len: usize) -> Result<Array> {
    let positions = raw::to_indices("index", positions)?;
    if positions.size() > 0 {
        for extreme in [positions.min(..)?, positions.max(..)?] {
            resolve_index("index", extreme.item::<i64>()?.into(), axis, len)?;
        }
    }
    positions.less(0)?.select(positions.add(len)?, &positions)
}

impl SparseArray {
    /// The elements that [`Array::index`] would pick from the dense form. Without index arrays or
    /// masks, this is [`slice`](Self::slice).
    ///
    /// Rows of CSR, or columns of CSC, take time only for the entries that they have.
    ///
    /// # Errors
    /// If an index is out of range, a mask does not match its axes, or the arrays do not broadcast.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[1, 0], [0, 2], [3, 0]], Format::Csr)?;
    /// assert_eq!(a.index(s![array![2, 2, 1]])?.to_dense()?, array![[3, 0], [3, 0], [0, 2]]);
    /// assert_eq!(a.index(s![array![0, 1], array![0, 0]])?.to_dense()?, array![1, 0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn index(&self, key: &[Selector]) -> Result<Self> {
        let (basic, picks) = raw::split_key("index", &self.shape, key)?;
        let view = self.slice(&basic)?;
        let Some(picks) = picks else { return Ok(view) };
        during("index", || view.pick(&Lists::new(&picks, &view.shape)?))
    }

    pub(crate) fn pick(&self, lists: &Lists) -> Result<Self> {
        let mut shape = lists.others(&self.shape);
        shape.splice(lists.place..lists.place, lists.shape.iter().copied());
        Format::Coo.check("index", &shape)?;
        let keeps_rank =
            |axis| lists.axes == [axis] && lists.shape.len() == 1 && lists.place == axis;
        if self.major_axis().is_some_and(keeps_rank) {
            let (pointers, rows) = (self.pointers(), &lists.positions[0]);
            let runs = Runs::new(&pointers.take(rows, 0)?, &pointers.take(&rows.add(1)?, 0)?)?;
            let [indices, data] =
                [&self.indices[0], &self.data].map(|part| part.take(&runs.positions, 0));
            return Self::from_matrix(self.format, &shape, [runs.pointers, indices?, data?]);
        }
        if self.format == Format::RowSparse && keeps_rank(0) {
            return self.entries()?.pick(lists, shape)?.store(self.format);
        }
        let format = if self.format.is_compressed() { self.format } else { Format::Coo };
        let all = if self.format == Format::RowSparse { self.elements() } else { self.entries() };
        all?.pick(lists, shape)?.sort_into(format)
    }
}

impl Entries {
    /// Joins the entries with the lists: each place in the lists gets the entries that it points at.
    fn pick(&self, lists: &Lists, shape: Vec<usize>) -> Result<Self> {
        let own: Vec<_> = lists.axes.iter().map(|&axis| self.coords[axis].clone()).collect();
        let [own, wanted] = joint_keys(&own, &lists.positions, &lists.lens)?;
        let (own, order) = own.astype(DType::I64)?.sort_with_indices(0)?;
        let [starts, ends] = [Side::Left, Side::Right].map(|side| own.searchsorted(&wanted, side));
        let runs = Runs::new(&starts?, &ends?)?;
        let picked = order.take(&runs.positions, 0)?;
        let mut coords = take_each(&lists.others(&self.coords), &picked)?;
        coords.splice(lists.place..lists.place, runs.owners.unravel_index(&lists.shape, Order::C)?);
        Ok(Self { shape, coords, data: self.data.take(&picked, 0)? })
    }
}
