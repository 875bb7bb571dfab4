//! Basic indexing: positions, slices and new axes.

use std::ops::Range;

use polyad_array::{Array, Index, Side, s};
use polyad_core::layout::resolve_index;
use polyad_core::{DType, Result, Tuple, bail};

use crate::entries::beside;
use crate::entries::{Entries, shifted};
use crate::{Format, SparseArray, during};

/// The positions `start + i * step`, for each `i` below `len`, on one axis.
#[derive(Clone, Copy)]
pub(crate) struct AxisSlice {
    pub start: usize,
    pub step: isize,
    pub len: usize,
    /// Whether the key gave a single position, so that the axis is dropped.
    pub drops_axis: bool,
}

/// What a basic key means for some shape.
pub(crate) struct Region {
    /// One for each axis of the array.
    pub cuts: Vec<AxisSlice>,
    /// The positions of the result's new axes, in rising order.
    pub new_axes: Vec<usize>,
}

impl Region {
    pub fn new(shape: &[usize], key: &[Index]) -> Result<Self> {
        let used =
            key.iter().filter(|index| !matches!(index, Index::NewAxis | Index::Ellipsis)).count();
        let Some(mut spare) = shape.len().checked_sub(used) else {
            bail!(Index, "index", "{used} indices are too many for shape {}", Tuple(shape));
        };
        if key.iter().filter(|&&index| index == Index::Ellipsis).count() > 1 {
            bail!(Index, "index", "the key has several ellipses"; "use at most one");
        }
        let (mut cuts, mut new_axes) = (Vec::<AxisSlice>::new(), Vec::new());
        for &index in key.iter().chain(&[Index::Ellipsis]) {
            let axis = cuts.len();
            match index {
                Index::NewAxis => new_axes
                    .push(new_axes.len() + cuts.iter().filter(|cut| !cut.drops_axis).count()),
                Index::At(at) => {
                    let start = resolve_index("index", at as i128, axis, shape[axis])?;
                    cuts.push(AxisSlice { start, step: 1, len: 1, drops_axis: true });
                }
                Index::Slice(slice) => {
                    let (start, len) = slice.resolve(shape[axis])?;
                    let (start, step) = (
                        if len == 0 { 0 } else { start as usize },
                        if len > 1 { slice.step } else { 1 },
                    );
                    cuts.push(AxisSlice { start, step, len, drops_axis: false });
                }
                _ => cuts.extend(
                    shape[axis..][..std::mem::take(&mut spare)]
                        .iter()
                        .map(|&len| AxisSlice::whole(len)),
                ),
            }
        }
        Ok(Self { cuts, new_axes })
    }
}

impl AxisSlice {
    fn whole(len: usize) -> Self {
        Self { start: 0, step: 1, len, drops_axis: false }
    }

    /// The least range that holds every position.
    fn span(&self) -> Range<usize> {
        let reach = self.len.saturating_sub(1) * self.step.unsigned_abs();
        let low = if self.step < 0 { self.start - reach } else { self.start };
        low..low + reach + self.len.min(1)
    }

    fn keeps_all_of(&self, len: usize) -> bool {
        self.len == len && self.step == 1
    }

    fn to_index(self) -> Index {
        let stop =
            if self.step < 0 { self.span().start.checked_sub(1) } else { Some(self.span().end) };
        let [start, stop] = [Some(self.start), stop].map(|end| end.map(|end| end as isize));
        match self.drops_axis {
            true => Index::At(self.start as isize),
            false => polyad_array::Slice { start, stop, step: self.step }.into(),
        }
    }

    /// Whether each index in `coord` is one of the positions, and if so which of them.
    fn locate(&self, coord: &Array) -> Result<(Array, Array)> {
        let span = self.span();
        let is_within = coord.greater_equal(span.start)?.logical_and(coord.less(span.end)?)?;
        let distance = coord.subtract(self.start)?;
        if self.step == 1 {
            return Ok((is_within, distance));
        }
        let is_on_step = distance.remainder(self.step)?.equal(0)?;
        Ok((is_within.logical_and(is_on_step)?, distance.floor_divide(self.step)?))
    }
}

impl SparseArray {
    /// The elements that `key` picks. Write the key with [`s!`](polyad_array::s).
    ///
    /// A run of rows of CSR, or of columns of CSC, shares this array's values and indices, so it
    /// takes no time for them. The format is kept if it can hold the result, and otherwise becomes
    /// COO.
    ///
    /// # Errors
    /// If a position is out of range, a step is zero, or the key needs more axes than there are.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[1, 0, 2], [0, 0, 3]], Format::Csr)?;
    /// assert_eq!(a.slice(s![.., ..;-2])?.to_dense()?, array![[2, 1], [3, 0]]);
    /// assert_eq!(a.slice(s![1, 2])?.to_dense()?.item::<i32>()?, 3);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn slice(&self, key: &[Index]) -> Result<Self> {
        let Region { cuts, new_axes } = Region::new(&self.shape, key)?;
        during("index", || self.cut(cuts)?.with_new_axes(&new_axes))
    }

    fn cut(&self, mut cuts: Vec<AxisSlice>) -> Result<Self> {
        if self.format == Format::Csc {
            cuts.reverse();
            return self.t()?.cut(cuts)?.t();
        }
        let Some(first) = cuts.first_mut() else { return Ok(self.clone()) };
        let rows = self.rows(first.span())?;
        first.start -= first.span().start;
        if cuts.iter().zip(&rows.shape).all(|(cut, &len)| cut.keeps_all_of(len) && !cut.drops_axis)
        {
            return Ok(rows);
        }
        let entries = rows.entries()?.cut(&cuts)?;
        match self.format {
            Format::RowSparse if cuts[0].drops_axis => entries.scattered()?.store(Format::Coo),
            Format::RowSparse => entries.sorted()?.store(Format::RowSparse),
            format => entries.sort_into(format),
        }
    }

    /// A run of sub-arrays along the first axis. The entries must be in order along that axis.
    fn rows(&self, rows: Range<usize>) -> Result<Self> {
        if rows.len() == self.shape[0] {
            return Ok(self.clone());
        }
        let entries_before = |row: usize| -> Result<i64> {
            let position = match &self.pointers {
                Some(pointers) => pointers.slice(s![row])?.astype(DType::I64)?,
                None => self.indices[0].searchsorted(row, Side::Left)?,
            };
            position.item()
        };
        let entries = entries_before(rows.start)?..entries_before(rows.end)?;
        let mut indices = self
            .indices
            .iter()
            .map(|list| list.slice(s![entries.clone()]))
            .collect::<Result<Vec<_>>>()?;
        let pointers = self
            .pointers
            .as_ref()
            .map(|all| shifted(&all.slice(s![rows.start..rows.end + 1])?, -entries.start));
        if pointers.is_none() {
            indices[0] = indices[0].subtract(rows.start)?;
        }
        let shape = [&[rows.len()], &self.shape[1..]].concat();
        Self::from_parts(
            self.format,
            &shape,
            self.data.slice(s![entries])?,
            &indices,
            pointers.transpose()?,
        )
    }

    fn with_new_axes(self, axes: &[usize]) -> Result<Self> {
        let Some(&first) = axes.first() else { return Ok(self) };
        let mut shape = self.shape.clone();
        axes.iter().for_each(|&axis| shape.insert(axis, 1));
        Format::Coo.check("index", &shape)?;
        if self.format == Format::RowSparse && first > 0 {
            return Self::from_parts(
                self.format,
                &shape,
                self.data.expand_dims(axes)?,
                &self.indices,
                None,
            );
        }
        let mut entries = Entries { shape, ..self.elements()? };
        let zeros = Array::zeros(&[entries.len()], beside(&entries.data, DType::I32))?;
        axes.iter().for_each(|&axis| entries.coords.insert(axis, zeros.clone()));
        entries.store(Format::Coo)
    }
}

impl Entries {
    fn cut(&self, cuts: &[AxisSlice]) -> Result<Self> {
        let (leading, within) = cuts.split_at(self.coords.len());
        let key: Vec<_> =
            [(..).into()].into_iter().chain(within.iter().map(|cut| cut.to_index())).collect();
        let shape = cuts.iter().filter(|cut| !cut.drops_axis).map(|cut| cut.len).collect();
        let mut moved = Self { shape, coords: Vec::new(), data: self.data.slice(&key)? };
        let mut is_kept: Option<Array> = None;
        for ((cut, coord), &len) in leading.iter().zip(&self.coords).zip(&self.shape) {
            let mut coord = coord.clone();
            if !cut.keeps_all_of(len) {
                let (is_picked, place) = cut.locate(&coord)?;
                is_kept = Some(
                    is_kept
                        .map_or(Ok(is_picked.clone()), |so_far| so_far.logical_and(is_picked))?,
                );
                coord = place;
            }
            moved.coords.extend((!cut.drops_axis).then_some(coord));
        }
        is_kept.map_or(Ok(moved.clone()), |mask| moved.filter(&mask))
    }
}
