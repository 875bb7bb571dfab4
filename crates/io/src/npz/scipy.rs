//! A sparse array as SciPy's `save_npz` stores it: its parts, and a word that names their format.

use polyad_array::Index::NewAxis;
use polyad_array::raw::iota;
use polyad_array::{Array, s};
use polyad_core::{DType, Order, Result, Tuple, bail};
use polyad_sparse::{Format, SparseArray};

use super::Member;
use crate::NamedArrays;
use crate::source::{corrupt, length, rank, vector};

/// The member that holds the name of the sparse format.
const FORMAT: &str = "format";
const FORMATS: [&str; 5] = ["csr", "csc", "coo", "bsr", "dia"];
const PARTS: [&str; 9] =
    ["shape", "data", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array"];

/// The name of the sparse format, if the archive holds one sparse array and nothing else.
pub(super) fn format_of(arrays: &NamedArrays) -> Option<String> {
    let word = arrays.unread.get(FORMAT)?.labels.as_ref()?.word()?;
    let has_only_parts =
        arrays.unread.len() == 1 && arrays.iter().all(|(name, _)| PARTS.contains(&name));
    (has_only_parts && FORMATS.contains(&word.as_str())).then_some(word)
}

/// CSR and CSC matrices keep their format, and all else becomes COO.
pub(super) fn assemble(format: &str, parts: &NamedArrays) -> Result<SparseArray> {
    let part = |name| {
        let absent = |_| corrupt(format_args!("its {format:?} array has no {name:?}"));
        parts.dense(name).map_err(absent)
    };
    let (shape, data) = (lengths(part("shape")?)?, part("data")?);
    match format {
        // SciPy stores a vector as one row.
        "csr" if shape.len() == 1 => {
            let row = SparseArray::csr(data, part("indices")?, part("indptr")?, &[1, shape[0]])?;
            SparseArray::coo(row.data(), &row.coords()?[1..], &shape)
        }
        "csr" => SparseArray::csr(data, part("indices")?, part("indptr")?, &shape),
        "csc" => SparseArray::csc(data, part("indices")?, part("indptr")?, &shape),
        "coo" => match part("coords") {
            Ok(coords) if coords.shape().first() != Some(&shape.len()) => {
                Err(corrupt("it does not have coordinates for each axis"))
            }
            Ok(coords) => SparseArray::coo(data, &coords.unstack(0)?, &shape),
            Err(_) => SparseArray::coo(data, &[part("row")?, part("col")?], &shape),
        },
        "bsr" => from_blocks(data, part("indices")?, part("indptr")?, &shape),
        _ => from_diagonals(data, part("offsets")?, &shape),
    }
}

fn lengths(shape: &Array) -> Result<Vec<usize>> {
    rank(shape.size() as i64)?;
    let lengths = integers(shape, "shape")?.to_vec::<i64>()?;
    lengths.into_iter().map(|len| length(len, "the length of an axis")).collect()
}

fn integers(list: &Array, name: &str) -> Result<Array> {
    if list.ndim() != 1 || !list.dtype().is_integer() && list.size() > 0 {
        return Err(corrupt(format_args!("{name:?} is not a list of integers")));
    }
    list.astype(DType::I64)
}

/// Compressed rows of dense blocks.
fn from_blocks(
    data: &Array,
    indices: &Array,
    indptr: &Array,
    shape: &[usize],
) -> Result<SparseArray> {
    let (&[count, height @ (1..), width @ (1..)], &[rows, columns]) = (data.shape(), shape) else {
        return Err(misfit("blocks", data, shape));
    };
    if !rows.is_multiple_of(height) || !columns.is_multiple_of(width) {
        return Err(misfit("blocks", data, shape));
    }
    // This checks the pointers, and keeps the blocks' order, which sorting them as CSR would not.
    let numbers = iota(count)?;
    let in_order = SparseArray::csr(&numbers, &numbers, indptr, &[rows / height, count])?;
    let grid = [rows / height, columns / width];
    let corners = [in_order.coords()?.swap_remove(0), integers(indices, "indices")?];
    // This checks the indices, before they are scaled and could wrap around.
    SparseArray::coo(&numbers, &corners, &grid)?;
    // With no blocks, nothing bounds the block size that the file claims, so it must not be
    // allocated.
    if count == 0 {
        return SparseArray::coo(&data.ravel(Order::C)?, &corners, shape);
    }
    let [tops, lefts] = [(&corners[0], height), (&corners[1], width)].map(|(corner, len)| {
        corner.astype(DType::I64)?.multiply(len)?.slice(s![.., NewAxis])?.add(iota(len)?)
    });
    let coords = [tops?.slice(s![.., .., NewAxis])?, lefts?.slice(s![.., NewAxis, ..])?];
    let [rows, columns] = coords.map(|within| within.broadcast_to(data.shape())?.ravel(Order::C));
    SparseArray::coo(&data.ravel(Order::C)?, &[rows?, columns?], shape)
}

/// `data[k, j]` lies in column `j` of the diagonal `offsets[k]`, if the matrix reaches that far.
fn from_diagonals(data: &Array, offsets: &Array, shape: &[usize]) -> Result<SparseArray> {
    let offsets = integers(offsets, "offsets")?;
    let (&[count, len], &[height, width]) = (data.shape(), shape) else {
        return Err(misfit("diagonals", data, shape));
    };
    if offsets.size() != count {
        return Err(misfit("diagonals", data, shape));
    }
    let len = len.min(width).min(data.size());
    let (data, columns) = (data.slice(s![.., ..len])?, iota(len)?);
    let rows = columns.subtract(offsets.slice(s![.., NewAxis])?)?;
    let is_inside = rows.greater_equal(0)?.logical_and(rows.less(height)?)?;
    let is_kept = is_inside.logical_and(data.not_equal(0)?)?;
    let columns = columns.broadcast_to(data.shape())?;
    let [data, rows, columns] = [data, rows, columns].map(|part| part.index(s![&is_kept]));
    SparseArray::coo(&data?, &[rows?, columns?], shape)
}

fn misfit(what: &str, data: &Array, shape: &[usize]) -> polyad_core::Error {
    corrupt(format_args!("{what} of shape {} do not fit {}", Tuple(data.shape()), Tuple(shape)))
}

/// The members of the archive. SciPy has no row-sparse format, so that becomes COO.
pub(super) fn parts(array: &SparseArray) -> Result<Vec<(String, Member)>> {
    if array.ndim() == 0 {
        bail!(Shape, "save", "SciPy's sparse arrays have at least one axis"; "make it dense");
    }
    if array.dtype() == DType::F16 {
        bail!(DType, "save", "SciPy's sparse arrays have no float16"; "convert it with `astype`");
    }
    let array = match array.format() {
        Format::Csr | Format::Csc => array.clone(),
        _ => array.to_format(Format::Coo)?,
    };
    let mut parts = match array.indices().zip(array.indptr()) {
        Some((indices, indptr)) => vec![("indices", indices.clone()), ("indptr", indptr.clone())],
        None if array.ndim() == 2 => ["row", "col"].into_iter().zip(array.coords()?).collect(),
        None => vec![("coords", Array::stack(&array.coords()?, 0)?)],
    };
    parts.extend([
        ("shape", vector(array.shape().iter().map(|&len| len as i64).collect())?),
        ("data", array.data().clone()),
        ("_is_array", Array::from_slice(&[true], &[])?),
    ]);
    let arrays = parts.into_iter().map(|(name, part)| (name.into(), Member::Array(part)));
    Ok(arrays.chain([(FORMAT.into(), Member::Word(array.format().name()))]).collect())
}
