//! Indexing with arrays of positions and masks.

use polyad_array::raw::{self, AdvancedIndex};
use polyad_array::{Array, Selector, Side, s};
use polyad_core::{DType, Order, Result};

use crate::array::on_device_of;
use crate::compressed::Runs;
use crate::convert::is_in_proportion;
use crate::entries::{Entries, beside, joint_keys, positions_of, resolved, take_each};
use crate::{Format, SparseArray, during};

/// With at least this many entries for each element that is wanted, searching is faster than
/// reading them all.
const FEW_LOOKUPS: usize = 16;

/// Index arrays as flat lists of positions, which are in range.
pub(crate) struct IndexLists {
    /// The axes that they point into.
    pub axes: Vec<usize>,
    /// The lengths of those axes.
    pub lens: Vec<usize>,
    pub positions: Vec<Array>,
    /// The shape that the index arrays broadcast to, and the axis of the result at which it starts.
    pub shape: Vec<usize>,
    pub place: usize,
}

impl IndexLists {
    /// The steps of indexing to apply in turn. Index arrays that span a grid, as NumPy's `ix_`
    /// gives, are applied one at a time, so that the grid is never written out.
    pub fn of(mut picks: AdvancedIndex, indexed: &SparseArray) -> Result<Vec<Self>> {
        for list in &mut picks.indices {
            *list = on_device_of(list, &indexed.data)?;
        }
        let (picks, shape) = (&picks, &indexed.shape);
        let (axes, count) = (picks.how.axes.iter(), picks.indices.len());
        let runs_along = |(at, list): (usize, &Array)| {
            list.size() == picks.shape[at]
                && (list.size() == 1
                    || list.ndim() >= count - at
                        && list.shape()[list.ndim() + at - count] == list.size())
        };
        let is_grid = picks.shape.len() == count
            && axes.clone().eq(picks.how.list_axis..picks.how.list_axis + count)
            && !picks.shape.contains(&0)
            && picks.indices.iter().enumerate().all(runs_along);
        if !is_grid {
            return Ok(vec![Self::new(picks, shape)?]);
        }
        let alone = |(axis, list): (usize, &Array)| {
            let positions = vec![resolved(list, axis, shape[axis])?.ravel(Order::C)?];
            Ok(Self {
                axes: vec![axis],
                lens: vec![shape[axis]],
                positions,
                shape: vec![list.size()],
                place: axis,
            })
        };
        axes.zip(&picks.indices).map(alone).collect()
    }

    fn new(picks: &AdvancedIndex, shape: &[usize]) -> Result<Self> {
        let axes: Vec<_> = picks.how.axes.iter().collect();
        let flat = |(list, &axis): (&Array, &usize)| {
            resolved(list, axis, shape[axis])?.broadcast_to(&picks.shape)?.ravel(Order::C)
        };
        Ok(Self {
            positions: picks.indices.iter().zip(&axes).map(flat).collect::<Result<_>>()?,
            lens: axes.iter().map(|&axis| shape[axis]).collect(),
            axes,
            shape: picks.shape.to_vec(),
            place: picks.how.list_axis,
        })
    }

    /// Given an item for each axis of the array, the items for the axes that are not indexed.
    fn others<T: Clone>(&self, all: &[T]) -> Vec<T> {
        (0..all.len())
            .filter(|axis| !self.axes.contains(axis))
            .map(|axis| all[axis].clone())
            .collect()
    }
}

impl SparseArray {
    /// The elements that [`Array::index`] would pick from the dense form. Without index arrays or
    /// masks, this is [`slice`](Self::slice).
    ///
    /// Picking rows of CSR, or columns of CSC, takes time only for the entries in them.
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
        during("index", || view.pick_in_turn(&IndexLists::of(picks, &view)?))
    }

    pub(crate) fn pick_in_turn(&self, steps: &[IndexLists]) -> Result<Self> {
        steps.iter().try_fold(self.clone(), |picked, lists| picked.pick(lists))
    }

    pub(crate) fn pick(&self, lists: &IndexLists) -> Result<Self> {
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
        if let Some(major) = self.major_axis()
            && lists.axes.len() == 2
            && lists.positions[0].size() < self.len() / FEW_LOOKUPS
        {
            return self.look_up(major, lists)?.sort_into(self.format);
        }
        let format = if self.format.is_compressed() { self.format } else { Format::Coo };
        let all = if self.format == Format::RowSparse { self.elements() } else { self.entries() };
        all?.pick(lists, shape)?.sort_into(format)
    }

    /// Single elements of a compressed matrix, each found by bisecting its row.
    fn look_up(&self, major: usize, lists: &IndexLists) -> Result<Entries> {
        let (rows, columns) = (&lists.positions[major], &lists.positions[1 - major]);
        let column_at =
            |entries: &Array| self.indices[0].take(&entries.minimum(self.len() - 1)?, 0);
        let mut low = self.pointers().take(rows, 0)?.astype(DType::I64)?;
        let end = self.pointers().take(&rows.add(1)?, 0)?;
        let longest = end
            .subtract(&low)?
            .append(&Array::ones(&[1], DType::I64)?, 0)?
            .max(..)?
            .item::<i64>()?;
        for step in (0..=longest.ilog2()).rev().map(|bit| 1_i64 << bit) {
            let probe = low.add(step - 1)?;
            let is_before = probe.less(&end)?.logical_and(column_at(&probe)?.less(columns)?)?;
            low = is_before.select(low.add(step)?, &low)?;
        }
        let found = positions_of(&low.less(&end)?.logical_and(column_at(&low)?.equal(columns)?)?)?;
        let (coords, data) = (
            found.unravel_index(&lists.shape, Order::C)?,
            self.data.take(&low.take(&found, 0)?, 0)?,
        );
        Ok(Entries { shape: lists.shape.clone(), coords, data })
    }
}

/// Joins two lists of coordinates. For each of the `wanted` coordinates in turn, it lists the
/// numbers of the `own` coordinates that equal them. The [`Runs`] say which of those belong to
/// which.
pub(crate) fn matches(own: &[Array], wanted: &[Array], lens: &[usize]) -> Result<(Array, Runs)> {
    let [own, wanted] = joint_keys(own, wanted, lens)?;
    let (own, order) = own.astype(DType::I64)?.sort_with_indices(0)?;
    let [starts, ends] = [Side::Left, Side::Right].map(|side| own.searchsorted(&wanted, side));
    let runs = Runs::new(&starts?, &ends?)?;
    Ok((order.take(&runs.positions, 0)?, runs))
}

impl Entries {
    /// Joins the entries with the lists: each position in the lists gets the entries that it points
    /// at.
    fn pick(&self, lists: &IndexLists, shape: Vec<usize>) -> Result<Self> {
        let candidates = self.on_listed(lists.axes[0], &lists.positions[0])?;
        let own: Vec<_> = lists.axes.iter().map(|&axis| candidates.coords[axis].clone()).collect();
        let (picked, runs) = matches(&own, &lists.positions, &lists.lens)?;
        let mut coords = take_each(&lists.others(&candidates.coords), &picked)?;
        coords.splice(lists.place..lists.place, runs.owners.unravel_index(&lists.shape, Order::C)?);
        Ok(Self { shape, coords, data: candidates.data.take(&picked, 0)? })
    }

    /// The entries that lie at one of `positions` on `axis`. If filtering would be costly, all the
    /// entries.
    fn on_listed(&self, axis: usize, positions: &Array) -> Result<Self> {
        if !is_in_proportion(self.shape[axis], self.len()) {
            return Ok(self.clone());
        }
        let mut is_listed = Array::zeros(&[self.shape[axis]], beside(&self.data, DType::Bool))?;
        is_listed.assign_at(s![positions], true)?;
        self.filter(&is_listed.take(&self.coords[axis], 0)?)
    }
}
