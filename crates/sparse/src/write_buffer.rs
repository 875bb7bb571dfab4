//! Buffering writes of single elements, so that one rebuild of the array serves many of them.

use std::collections::HashMap;

use polyad_array::{Array, Operand, Selector, raw};
use polyad_core::layout::{Index, resolve_index};
use polyad_core::memory::check_growth;
use polyad_core::{Constant, DType, Dense, Device, Layout, Order, PerAxis, Result, error};

use crate::SparseArray;

/// Roughly the memory that one pending write takes.
const BYTES_PER_WRITE: usize = 128;

/// This many writes may be pending, however small the array is.
const FEWEST_PENDING: usize = 1 << 14;

/// A sparse array, with writes of single elements that have not been applied to it yet.
pub struct WriteBuffer {
    /// The array without the pending writes. Its format, shape, dtype and device are always right.
    pub base: SparseArray,
    writes: HashMap<PerAxis<usize>, Constant>,
}

impl WriteBuffer {
    /// A buffer over `base`, with no writes pending.
    pub fn new(base: SparseArray) -> Self {
        Self { base, writes: HashMap::new() }
    }

    /// Whether no writes are pending.
    pub fn is_flushed(&self) -> bool {
        self.writes.is_empty()
    }

    /// Whether it is time to apply the writes: they take as much memory as the base, so there are
    /// enough of them to pay for rebuilding it.
    pub fn is_full(&self) -> bool {
        self.writes.len() >= FEWEST_PENDING.max(self.base.nbytes() / BYTES_PER_WRITE)
    }

    /// The position that `key` names, if it is that of one element.
    pub fn position(
        &self,
        operation: &'static str,
        key: &[Index],
    ) -> Result<Option<PerAxis<usize>>> {
        if key.is_empty() || key.len() != self.base.ndim() {
            return Ok(None);
        }
        let resolve = |(axis, (index, &len)): (usize, (&Index, &usize))| match *index {
            Index::At(at) => resolve_index(operation, at as i128, axis, len).map(Some),
            _ => Ok(None),
        };
        key.iter().zip(self.base.shape()).enumerate().map(resolve).collect()
    }

    /// The value of the pending write at `position`, if there is one.
    pub fn read(&self, position: &[usize]) -> Result<Option<Array>> {
        let array = |value| raw::from_dense(Dense::scalar(value)).to_device(self.base.device());
        self.writes.get(position).map(array).transpose()
    }

    /// `value` as an element of this array. `None` unless it is a single number in main memory, and
    /// neither it nor the array is traced.
    pub fn element(&self, value: &Operand) -> Result<Option<Constant>> {
        let is_at_hand = |x: &Array| x.ndim() == 0 && !x.is_traced() && x.device() == Device::Cpu;
        if self.base.parts().any(Array::is_traced)
            || !raw::operand_array(value).is_none_or(is_at_hand)
        {
            return Ok(None);
        }
        let value =
            raw::converted("assign", value, self.base.dtype())?.astype(self.base.dtype())?;
        Ok(value.as_bytes().map(|bytes| Constant::from_bytes(value.dtype(), bytes)))
    }

    /// Buffers a write of an [`element`](Self::element) at a [`position`](Self::position).
    pub fn write(&mut self, position: PerAxis<usize>, value: Constant) -> Result<()> {
        check_growth("assign", self.writes.len())?;
        let no_room = |_| error!(Memory, "assign", "the system has no room for another element");
        self.writes.try_reserve(1).map_err(no_room)?;
        self.writes.insert(position, value);
        Ok(())
    }

    /// The base with every pending write applied.
    pub fn flushed(&self) -> Result<SparseArray> {
        let list = |axis: usize| {
            self.column(DType::I64, |position, _| Constant::of(position[axis] as i64))
                .map(Selector::from)
        };
        let key = (0..self.base.ndim()).map(list).collect::<Result<Vec<_>>>()?;
        let mut array = self.base.clone();
        array.assign_at(&key, self.column(array.dtype(), |_, value| value)?)?;
        Ok(array)
    }

    /// A vector with an item for each write, always in the same order.
    fn column(&self, dtype: DType, item: impl Fn(&[usize], Constant) -> Constant) -> Result<Array> {
        let fill = |bytes: &mut [u8]| {
            for (slot, (position, &value)) in bytes.chunks_mut(dtype.itemsize()).zip(&self.writes) {
                slot.copy_from_slice(item(position, value).bytes());
            }
            Ok(())
        };
        let layout = Layout::contiguous(&[self.writes.len()], Order::C)?;
        raw::with_bytes("assign", dtype, layout, fill)?.to_device(self.base.device())
    }
}
