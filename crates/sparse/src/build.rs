//! Building an array from its parts, and refusing parts that do not fit.

use polyad_array::{Array, s};
use polyad_core::{DType, Result, Tuple, bail};

use crate::array::on_device_of;
use crate::entries::{Entries, beside, positions_of};
use crate::{Format, SparseArray, during};

/// Building from parts. The indices may have any integer dtype and come in any order, and values
/// with the same coordinates are summed. Parts that already have the form in which the array stores
/// them are shared, not copied.
///
/// Each function fails, naming the position, for an index outside its axis, for pointers that
/// decrease or do not run from 0 to the number of values, and for lengths that disagree.
impl SparseArray {
    /// From a vector of values, and for each axis a vector of their indices.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::SparseArray};
    /// let a = SparseArray::coo(&array![1, 2, 4], &[array![0, 1, 0], array![2, 0, 2]], &[2, 3])?;
    /// assert_eq!((a.nnz(), a.to_dense()?), (2, array![[0, 0, 5], [2, 0, 0]]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "coo_array", alias = "createSparseCOO")]
    pub fn coo(
        data: &Array,
        coords: &[impl std::borrow::Borrow<Array>],
        shape: &[usize],
    ) -> Result<Self> {
        const NAME: &str = "coo_array";
        Format::Coo.check(NAME, shape)?;
        if coords.len() != shape.len() {
            bail!(
                Shape, NAME, "there are {} lists of coordinates for shape {}", coords.len(), Tuple(shape);
                "give one for each axis"
            );
        }
        check_data(NAME, data, &[])?;
        let checked = |axis: usize| {
            let name = format!("coords[{axis}]");
            checked_indices(NAME, &name, coords[axis].borrow(), data, shape, axis)
        };
        let coords = (0..shape.len()).map(checked).collect::<Result<_>>()?;
        during(NAME, || {
            Entries { shape: shape.to_vec(), coords, data: data.clone() }.sort_into(Format::Coo)
        })
    }

    /// A matrix whose row `i` has the values `data[indptr[i]..indptr[i + 1]]`, in the columns that
    /// the same range of `indices` gives.
    #[doc(alias = "csr_array", alias = "createSparseCSR")]
    pub fn csr(data: &Array, indices: &Array, indptr: &Array, shape: &[usize]) -> Result<Self> {
        Self::compressed("csr_array", Format::Csr, [indptr, indices, data], shape)
    }

    /// As [`csr`](Self::csr), with rows and columns exchanged.
    #[doc(alias = "csc_array")]
    pub fn csc(data: &Array, indices: &Array, indptr: &Array, shape: &[usize]) -> Result<Self> {
        Self::compressed("csc_array", Format::Csc, [indptr, indices, data], shape)
    }

    /// An array whose sub-array `indices[i]` along the first axis is `data[i]`.
    #[doc(alias = "row_sparse_array")]
    pub fn row_sparse(data: &Array, indices: &Array, shape: &[usize]) -> Result<Self> {
        const NAME: &str = "row_sparse_array";
        Format::RowSparse.check(NAME, shape)?;
        check_data(NAME, data, &shape[1..])?;
        let coords = vec![checked_indices(NAME, "indices", indices, data, shape, 0)?];
        let entries = Entries { shape: shape.to_vec(), coords, data: data.clone() };
        during(NAME, || entries.sorted()?.store(Format::RowSparse))
    }

    fn compressed(
        operation: &'static str,
        format: Format,
        [pointers, indices, data]: [&Array; 3],
        shape: &[usize],
    ) -> Result<Self> {
        format.check(operation, shape)?;
        check_data(operation, data, &[])?;
        let major = usize::from(format == Format::Csc);
        let indices = checked_indices(operation, "indices", indices, data, shape, 1 - major)?;
        check_pointers(operation, pointers, shape[major], data.size())?;
        during(operation, || {
            let given =
                Self::from_matrix(format, shape, [pointers.clone(), indices, data.clone()])?;
            let by_rows = if major == 0 { given } else { given.t()? };
            let sorted = match by_rows.has_rising_rows()? {
                true => by_rows,
                false => by_rows.entries()?.sort_into(Format::Csr)?,
            };
            if major == 0 { Ok(sorted) } else { sorted.t() }
        })
    }

    /// Whether the indices rise, except where a row starts.
    fn has_rising_rows(&self) -> Result<bool> {
        let indices = &self.indices[0];
        let mut is_in_order = Array::ones(&[self.len() + 1], beside(indices, DType::Bool))?;
        let rises = indices.slice(s![1..])?.greater(indices.slice(s![..-1])?)?;
        is_in_order.slice_mut(s![1..-1])?.assign(rises)?;
        is_in_order.assign_at(s![self.pointers()], true)?;
        is_in_order.all(..)?.item()
    }
}

fn check_data(operation: &'static str, data: &Array, each: &[usize]) -> Result<()> {
    if data.shape().get(1..) != Some(each) {
        let wanted = each.iter().fold("(n,".to_owned(), |text, len| format!("{text} {len},"));
        let wanted = if each.is_empty() { &wanted } else { wanted.trim_end_matches(',') };
        bail!(
            Shape, operation, "the values have shape {}", Tuple(data.shape());
            "give them shape {wanted}), for n entries"
        );
    }
    Ok(())
}

fn check_integers(
    operation: &'static str,
    name: &str,
    list: &Array,
    len: usize,
    why: &str,
) -> Result<()> {
    if list.shape() != [len] {
        bail!(Shape, operation, "{name} has shape {}, not ({len},)", Tuple(list.shape()); "give {why}");
    }
    // An empty list may have any dtype, since it had no values to infer one from.
    if !list.dtype().is_integer() && len > 0 {
        bail!(DType, operation, "{name} cannot be {}", list.dtype(); "use an integer dtype");
    }
    Ok(())
}

/// The first position at which `mask` is true.
fn first_true(mask: &Array) -> Result<Option<usize>> {
    let first = positions_of(mask)?.slice(s![..1])?.to_vec::<i64>()?;
    Ok(first.first().map(|&position| position as usize))
}

/// `indices` in a signed dtype. Fails unless there is one for each entry of `data`, and all lie
/// within `axis`.
fn checked_indices(
    operation: &'static str,
    name: &str,
    indices: &Array,
    data: &Array,
    shape: &[usize],
    axis: usize,
) -> Result<Array> {
    check_integers(operation, name, indices, data.shape()[0], "one index for each entry")?;
    let len = shape[axis];
    if let Some(at) = first_true(&indices.less(0)?.logical_or(indices.greater_equal(len)?)?)? {
        bail!(
            Value, operation, "{name}[{at}] is {}, outside axis {axis} of shape {}",
            indices.slice(s![at])?, Tuple(shape); "use indices in 0..{len}, or a larger shape"
        );
    }
    on_device_of(indices, data)?.astype(Format::Coo.index_dtype(&[len], 0))
}

fn check_pointers(
    operation: &'static str,
    pointers: &Array,
    rows: usize,
    entries: usize,
) -> Result<()> {
    check_integers(operation, "indptr", pointers, rows + 1, "each start, and then the last end")?;
    let pointer = |at: usize| pointers.slice(s![at]);
    if let Some(at) = first_true(&pointers.slice(s![1..])?.less(pointers.slice(s![..-1])?)?)? {
        bail!(
            Value, operation, "indptr[{}] is {}, less than the {} before it", at + 1, pointer(at + 1)?,
            pointer(at)?; "give running totals of the lengths, which never fall"
        );
    }
    for (at, wanted) in [(0, 0), (rows, entries)] {
        if pointer(at)?.not_equal(wanted)?.item()? {
            bail!(
                Value, operation, "indptr[{at}] is {}, not {wanted}", pointer(at)?;
                "start it at 0, and end it at the number of values"
            );
        }
    }
    Ok(())
}
