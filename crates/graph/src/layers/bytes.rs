//! Arrays from the numbers and bytes in a file.

use polyad_array::{Array, raw};
use polyad_core::layout::checked_size;
use polyad_core::{DType, Error, Layout, Order, Result, Tuple, bail, error};

/// The shape, and the bytes that an array of it takes.
pub(crate) fn measure(
    lengths: impl Iterator<Item = i64>,
    dtype: DType,
) -> Result<(Vec<usize>, u128)> {
    let length =
        |len| usize::try_from(len).map_err(|_| error!(Format, "load", "a length is {len}"));
    let shape = lengths.map(length).collect::<Result<Vec<_>>>()?;
    let nbytes = checked_size("load", &shape)? as u128 * dtype.itemsize() as u128;
    Ok((shape, nbytes))
}

/// Refuses data whose length is not the `needed` one, before any memory is set aside for it.
pub(crate) fn check_len(found: u128, needed: u128, dtype: DType, shape: &[usize]) -> Result<()> {
    if found != needed {
        bail!(
            Format,
            "load",
            "{dtype} of shape {} takes {needed} bytes, not {found}",
            Tuple(shape)
        );
    }
    Ok(())
}

/// Files are little-endian, so on a big-endian machine this reverses the bytes of each number.
fn match_byte_order(bytes: &mut [u8], dtype: DType) {
    if cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(dtype.to_real().itemsize()).for_each(<[u8]>::reverse);
    }
}

/// An array whose little-endian bytes `fill` writes.
pub(crate) fn filled(
    dtype: DType,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Array> {
    raw::with_bytes("load", dtype, Layout::contiguous(shape, Order::C)?, |bytes| {
        fill(bytes)?;
        match_byte_order(bytes, dtype);
        Ok(())
    })
}

pub(crate) fn from_little_endian(data: &[u8], dtype: DType, shape: &[usize]) -> Result<Array> {
    let needed = checked_size("load", shape)? as u128 * dtype.itemsize() as u128;
    check_len(data.len() as u128, needed, dtype, shape)?;
    filled(dtype, shape, |bytes| {
        bytes.copy_from_slice(data);
        Ok(())
    })
}

/// The elements of `dtype`, as bytes, from a list of `numbers`. Files store narrow dtypes in wider
/// numbers, so only the low bytes of each are kept.
pub(crate) fn narrowed<T: Copy, const N: usize>(
    numbers: &[T],
    little_endian: fn(T) -> [u8; N],
    dtype: DType,
) -> Result<Vec<u8>> {
    let width = dtype.to_real().itemsize();
    let mut bytes = with_room(numbers.len() * width)?;
    bytes.extend(numbers.iter().flat_map(|&number| little_endian(number).into_iter().take(width)));
    Ok(bytes)
}

/// An empty vector that can take `len` bytes; or an error, where `with_capacity` would abort.
pub(crate) fn with_room(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(|_| no_room(len))?;
    Ok(bytes)
}

pub(crate) fn no_room(len: usize) -> Error {
    error!(
        Memory, "load", "the system has no room for {len} bytes of a model's file";
        "free some memory, or raise the process's limit"
    )
}
