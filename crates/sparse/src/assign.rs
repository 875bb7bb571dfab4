//! Writing elements, which rebuilds the array.

use polyad_array::{Array, Selector, raw, s};
use polyad_core::{DType, Result};

use crate::array::on_device_of;
use crate::entries::{Entries, beside, iota_on, keys, take_each};
use crate::index::IndexLists;
use crate::partner::PartnerRef;
use crate::slice::Region;
use crate::{Format, Partner, SparseArray, during};

impl SparseArray {
    /// Sets the elements that [`index`](Self::index) would pick from `value`: a number, a dense array
    /// or a sparse one, which is broadcast to their shape and converted to this dtype. The zeros of a
    /// number or a dense array are not stored. Where an index repeats, the last value stays.
    ///
    /// Each call takes time for all the entries, so make many changes in one, or build from parts.
    ///
    /// # Errors
    /// As for `index` and [`Array::assign`]. Then nothing is written.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::SparseArray};
    /// let mut a = SparseArray::eye(2, 3, 0, DType::I32)?;
    /// a.assign_at(s![0], array![0, 0, 7])?;
    /// assert_eq!(a.to_dense()?, array![[0, 0, 7], [0, 1, 0]]);
    /// assert_eq!(a.nnz(), 2);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "setitem")]
    pub fn assign_at(&mut self, key: &[Selector], value: impl Partner) -> Result<()> {
        *self = during("assign", || value.visit(|value| self.assigned(key, value)))?;
        Ok(())
    }

    fn assigned(&self, key: &[Selector], value: PartnerRef) -> Result<Self> {
        let value = match value {
            PartnerRef::Sparse(sparse) => sparse.astype(self.dtype())?,
            PartnerRef::Dense(dense) => {
                let dense = raw::converted("assign", &dense, self.dtype())?;
                let dense =
                    if raw::is_number(&dense) { on_device_of(&dense, &self.data)? } else { dense };
                Self::from_dense(&dense, Format::Coo)?
            }
        };
        let (basic, picks) = raw::split_key("assign", &self.shape, key)?;
        let old = self.to_format(Format::Coo)?;
        // Indexing the entries' own positions tells which of them are overwritten.
        let view = old.with_data(&iota_on(old.device(), old.len())?)?.slice(&basic)?;
        let steps = picks.map_or(Ok(Vec::new()), |picks| IndexLists::of(picks, &view))?;
        let overwritten = view.pick_in_turn(&steps)?;
        let mut stays = Array::ones(&[old.len()], beside(&old.data, DType::Bool))?;
        stays.assign_at(s![&overwritten.data], false)?;

        let spare = value.shape[..value.ndim().saturating_sub(overwritten.ndim())].iter();
        let value =
            value.slice(&Vec::from_iter(spare.take_while(|&&len| len == 1).map(|_| 0.into())))?;
        let mut new = value.to_format(Format::Coo)?.broadcast_to(&overwritten.shape)?.entries()?;
        for lists in steps.iter().rev() {
            new = new.before_picking(lists)?;
        }
        let new = new.before_slicing(&Region::new(&self.shape, &basic)?)?;
        Entries::concat(&self.shape, &[old.entries()?.filter(&stays)?, new])?.sort_into(self.format)
    }
}

/// Mapping coordinates in the result of indexing back to coordinates in the array that was indexed.
/// The `shape` is not updated.
impl Entries {
    fn before_picking(mut self, lists: &IndexLists) -> Result<Self> {
        let listed: Vec<_> =
            self.coords.drain(lists.place..lists.place + lists.shape.len()).collect();
        let list_positions = keys(&listed, &lists.shape, self.len())?;
        for (&axis, coord) in lists.axes.iter().zip(take_each(&lists.positions, &list_positions)?) {
            self.coords.insert(axis, coord);
        }
        let count = lists.positions[0].size();
        let firsts_from_end =
            keys(&lists.positions, &lists.lens, count)?.flip(0)?.unique_all()?.indices;
        let mut is_last = Array::zeros(&[count], beside(&self.data, DType::Bool))?;
        is_last.assign_at(s![firsts_from_end], true)?;
        self.filter(&is_last.flip(0)?.take(&list_positions, 0)?)
    }

    fn before_slicing(mut self, region: &Region) -> Result<Self> {
        for &axis in region.new_axes.iter().rev() {
            self.coords.remove(axis);
        }
        for (axis, cut) in region.cuts.iter().enumerate() {
            if cut.drops_axis {
                self.coords
                    .insert(axis, Array::zeros(&[self.len()], beside(&self.data, DType::I64))?);
            }
            self.coords[axis] =
                self.coords[axis].astype(DType::I64)?.multiply(cut.step)?.add(cut.start)?;
        }
        Ok(self)
    }
}
