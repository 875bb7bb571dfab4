//! Bands of diagonals, which are stored as rows from the highest to the lowest.

use polyad_array::{Array, Index, Selector};
use polyad_core::{Result, Tuple, bail};

use crate::layers::indexing::iota;
use crate::nodes::{Call, Operator, one};

pub(super) const OPERATORS: &[Operator] = &[
    one("MatrixDiagPartV3", 3, "align", from_matrices),
    one("MatrixDiagV3", 5, "align", to_matrices),
];

/// The lowest and the highest diagonal.
fn band(c: &Call) -> Result<[i64; 2]> {
    match c.numbers(1)?[..] {
        [k] if i32::try_from(k).is_ok() => Ok([k, k]),
        [low, high] if low <= high && [low, high].iter().all(|&k| i32::try_from(k).is_ok()) => {
            Ok([low, high])
        }
        ref k => bail!(Value, "run", "`k` is {}, and not a diagonal or a rising pair", Tuple(k)),
    }
}

/// How far each of some `diagonals` is from the start of its row of `longest`, in a matrix of this size.
fn indents(c: &Call, diagonals: &Array, [rows, columns]: [i64; 2], longest: i64) -> Result<Array> {
    let align = c.choice("align", &["RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"])?;
    let lengths = diagonals
        .minimum(0)?
        .add(rows)?
        .minimum(diagonals.maximum(0)?.negative()?.add(columns)?)?;
    let is_right =
        diagonals.greater(0)?.select(align.starts_with("RIGHT"), align.ends_with("RIGHT"))?;
    is_right.select(lengths.negative()?.add(longest)?, 0)
}

/// The elements at `[rows, columns]` of each matrix where those are `is_inside`, and elsewhere `filler`.
fn picked(
    x: &Array,
    [rows, columns]: [Array; 2],
    is_inside: &Array,
    filler: &Array,
) -> Result<Array> {
    if x.size() == 0 {
        return filler.broadcast_to(&[&x.shape()[..x.ndim() - 2], is_inside.shape()].concat());
    }
    let (rows, columns) = (is_inside.select(rows, 0)?, is_inside.select(columns, 0)?);
    is_inside.select(
        x.index(&[Selector::from(Index::Ellipsis), (&rows).into(), (&columns).into()])?,
        filler,
    )
}

fn is_below(x: &Array, len: i64) -> Result<Array> {
    x.greater_equal(0)?.logical_and(x.less(len)?)
}

fn from_matrices(c: &Call) -> Result<Array> {
    let (x, [low, high]) = (c.array(0)?, band(c)?);
    let size = x.shape().last_chunk().map(|size: &[usize; 2]| size.map(|len| len as i64));
    let fits =
        |[rows, columns]: &[i64; 2]| (-rows < low || low == 0) && (high < *columns || high == 0);
    let Some([rows, columns]) = size.filter(fits) else {
        bail!(Shape, "run", "shape {} has no diagonals from {low} to {high}", Tuple(x.shape()));
    };
    let longest = (rows + high.min(0)).min(columns - low.max(0));
    let diagonals = iota((high - low + 1) as usize)?.negative()?.add(high)?.expand_dims(1)?;
    let steps =
        iota(longest as usize)?.subtract(indents(c, &diagonals, [rows, columns], longest)?)?;
    let (row, column) = (steps.subtract(diagonals.minimum(0)?)?, steps.add(diagonals.maximum(0)?)?);
    let is_inside = is_below(&row, rows)?.logical_and(is_below(&column, columns)?)?;
    let band = picked(x, [row, column], &is_inside, &c.scalar(2)?)?;
    if low == high { band.squeeze(-2) } else { Ok(band) }
}

fn to_matrices(c: &Call) -> Result<Array> {
    let [low, high] = band(c)?;
    let x = &if low == high { c.array(0)?.expand_dims(-2)? } else { c.array(0)?.clone() };
    let Some(&[_, longest]) =
        x.shape().last_chunk().filter(|[count, _]| *count as i64 == high - low + 1)
    else {
        bail!(
            Shape,
            "run",
            "shape {} does not hold the diagonals from {low} to {high}",
            Tuple(x.shape())
        );
    };
    let least = [longest as i64 - high.min(0), longest as i64 + low.max(0)];
    let [rows, columns] = match [c.number(2)?, c.number(3)?] {
        [-1, -1] => [least[0].max(least[1]); 2],
        given => [0, 1].map(|axis| if given[axis] == -1 { least[axis] } else { given[axis] }),
    };
    if (rows.saturating_sub(least[0])).min(columns.saturating_sub(least[1])) != 0 {
        bail!(Shape, "run", "diagonals of {longest} do not fit a matrix of {rows} by {columns}");
    }
    let (row, column) = (iota(rows as usize)?.expand_dims(1)?, iota(columns as usize)?);
    let diagonals = column.subtract(&row)?;
    let steps =
        column.minimum(&row)?.add(indents(c, &diagonals, [rows, columns], longest as i64)?)?;
    let number = diagonals.negative()?.add(high)?;
    picked(x, [number.clone(), steps], &is_below(&number, high - low + 1)?, &c.scalar(4)?)
}
