//! Handing the compressed formats to their primitives.

use polyad_array::raw::apply_sparse;
use polyad_array::{Accumulation, Array, s};
use polyad_core::primitive::SparseOp;
use polyad_core::{DType, Kind, Result};

use crate::entries::iota_on;
use crate::{Format, SparseArray};

impl SparseArray {
    /// The axis that has pointers, if any has.
    pub(crate) fn major_axis(&self) -> Option<usize> {
        self.format.is_compressed().then_some(usize::from(self.format == Format::Csc))
    }

    /// # Panics
    /// If the format is not compressed. The same holds for the methods below.
    pub(crate) fn pointers(&self) -> &Array {
        self.pointers.as_ref().expect("the format is compressed")
    }

    pub(crate) fn major_coords(&self, operation: &'static str) -> Result<Array> {
        let [coords] =
            apply_sparse(operation, SparseOp::Expand { len: self.len() }, &[self.pointers()])?;
        Ok(coords)
    }

    /// The pointers, indices and values, as a primitive takes them.
    pub(crate) fn matrix(&self, index_dtype: DType, dtype: DType) -> Result<[Array; 3]> {
        let [pointers, indices] =
            [self.pointers(), &self.indices[0]].map(|x| x.astype(index_dtype));
        Ok([pointers?, indices?, self.data.astype(dtype)?])
    }

    pub(crate) fn index_dtype(&self) -> DType {
        self.format.index_dtype(&self.shape, self.len())
    }

    /// From a primitive's pointers, indices and values.
    pub(crate) fn from_matrix(
        format: Format,
        shape: &[usize],
        [pointers, indices, data]: [Array; 3],
    ) -> Result<Self> {
        Self::from_parts(format, shape, data, &[indices], Some(pointers))
    }
}

/// The dtype in which primitives sum products of `dtype`. Integers can be summed in 64 bits, since
/// narrowing afterwards wraps to the same result. So can booleans, since a count of true products
/// is non-zero exactly if any is true.
pub(crate) fn working(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Bool | Kind::Signed => DType::I64,
        Kind::Unsigned => DType::U64,
        _ => dtype.promote(DType::F32),
    }
}

/// Runs of positions, end to end.
pub(crate) struct Runs {
    /// Where each run starts in `positions`, and where the last ends.
    pub pointers: Array,
    /// The run that each position belongs to.
    pub owners: Array,
    pub positions: Array,
}

impl Runs {
    /// Each `starts[i]..ends[i]`.
    pub fn new(starts: &Array, ends: &Array) -> Result<Self> {
        let pointers = pointers_from(&ends.subtract(starts)?)?;
        let len = pointers.get::<i64>(&[-1])?.max(0) as usize;
        let [owners] = apply_sparse("index", SparseOp::Expand { len }, &[&pointers])?;
        let shifts = starts.subtract(pointers.slice(s![..-1])?)?;
        let positions = iota_on(owners.device(), len)?.add(shifts.take(&owners, 0)?)?;
        Ok(Self { pointers, owners, positions })
    }
}

/// For each of the `counts`, the total of those before it, followed by the total of all; as `I64`.
pub(crate) fn pointers_from(counts: &Array) -> Result<Array> {
    counts.cumulative_sum(Accumulation::along(0).include_initial(true))
}
