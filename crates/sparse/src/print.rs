//! Showing an array: a line about it, and a map of where its entries lie.

use std::fmt;

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple};

use crate::entries::beside;
use crate::entries::keys;
use crate::{Format, SparseArray};

/// The most lines and characters in a map.
const MAP: [usize; 2] = [12, 36];
/// The character for a cell with no entries, and then for cells with up to a third, two thirds and
/// all of the fullest cell's count.
const SHADES: [char; 4] = ['.', '-', '+', '#'];

impl SparseArray {
    /// How the array is stored, in a few lines for people to read.
    pub fn describe(&self) -> String {
        let part =
            |x: &Array| format!("{} of {}, {} bytes", Tuple(x.shape()), x.dtype(), x.nbytes());
        let share = 100.0 * self.nnz() as f64
            / self.shape.iter().map(|&len| len as f64).product::<f64>().max(1.0);
        let mut lines = vec![
            format!("format:  {}", self.format),
            format!("dtype:   {}", self.dtype()),
            format!("shape:   {}", Tuple(&self.shape)),
            format!("stored:  {} values, {share:.3}% of the elements", self.nnz()),
            format!("device:  {}", self.device()),
            format!("data:    {}", part(&self.data)),
        ];
        let name = if self.format == Format::Coo { "coords: " } else { "indices:" };
        lines.extend(self.indices.iter().map(|list| format!("{name} {}", part(list))));
        lines.extend(self.pointers.iter().map(|list| format!("indptr:  {}", part(list))));
        lines.join("\n")
    }

    /// The lines of the map. The first axis runs down and the last across, and each is divided
    /// evenly among the cells.
    fn map_lines(&self) -> Result<Vec<String>> {
        let entries =
            if self.format == Format::RowSparse { self.elements() } else { self.entries() }?;
        let (mut cells, mut lens) = (Vec::new(), Vec::new());
        let last = self.ndim() - 1;
        for (axis, most) in [(0, MAP[0]), (last, MAP[1])].into_iter().skip(usize::from(last == 0)) {
            let step = self.shape[axis].div_ceil(most);
            cells.push(entries.coords[axis].floor_divide(Array::scalar(step as i64))?);
            lens.push(self.shape[axis].div_ceil(step));
        }
        let mut counts = Array::zeros(&[lens.iter().product()], beside(&entries.data, DType::I64))?;
        counts.add_at(&keys(&cells, &lens, entries.len())?, 1, 0)?;
        let counts = counts.to_vec::<i64>()?;
        let fullest = counts.iter().fold(1, |most, &count| most.max(count as usize));
        let shade = |&count: &i64| SHADES[(3 * count as usize).div_ceil(fullest)];
        Ok(counts
            .chunks(lens[lens.len() - 1])
            .map(|line| line.iter().map(shade).collect())
            .collect())
    }
}

impl fmt::Display for SparseArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (format, shape, dtype) = (self.format, Tuple(&self.shape), self.dtype());
        write!(f, "{format}_array(shape={shape}, dtype={dtype}, nnz={})", self.nnz())?;
        if self.ndim() == 0 || self.shape.contains(&0) {
            return Ok(());
        }
        match self.map_lines() {
            Ok(lines) => lines.iter().try_for_each(|line| write!(f, "\n  {line}")),
            Err(error) => write!(f, "\n  ({error})"),
        }
    }
}

impl fmt::Debug for SparseArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
