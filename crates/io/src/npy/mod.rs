//! NumPy's `.npy` format: a signature, a version, a header and the elements.

mod descr;
mod header;

use std::io::{self, Read, Write};

use polyad_array::{Array, raw};
use polyad_core::{DType, Dense, Error, Layout, Order, Result, Tuple, bail, error};

use crate::pieces::for_each_piece;
use header::Header;

pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// How far a stream, whose length is unknown, is believed before it has delivered anything.
const TRUSTED_BYTES: usize = 1 << 20;

/// Reads one array from the start of a file of `len` bytes, or of a stream.
pub(crate) fn read(reader: &mut dyn Read, len: Option<u64>) -> Result<Array> {
    let mut reader = reader.take(len.unwrap_or(u64::MAX));
    let Header { dtype, is_swapped, order, shape } = Header::read(&mut reader)?;
    let layout = Layout::contiguous(&shape, order)?;
    let needed = layout.size() as u128 * dtype.itemsize() as u128;
    let before_data = reader.limit();
    let cut_short = |present: u64| {
        error!(
            Format, "load", "the file is cut short: shape {} of {dtype} needs {needed} bytes, but \
            {present} follow the header", Tuple(&shape); "copy or save it again"
        )
    };
    if len.is_some() && needed > before_data.into() {
        return Err(cut_short(before_data));
    }
    let fill = |bytes: &mut [u8]| {
        read_exactly(&mut reader, bytes, |reader| cut_short(before_data - reader.limit()))?;
        if is_swapped {
            swap_bytes(bytes, dtype.to_real().itemsize());
        }
        Ok(())
    };
    if len.is_some() || needed <= TRUSTED_BYTES as u128 {
        raw::with_bytes("load", dtype, layout, fill)
    } else {
        grow(dtype, layout, fill)
    }
}

/// As `with_bytes`, but asks for more memory only as `fill` succeeds.
fn grow(
    dtype: DType,
    layout: Layout,
    mut fill: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<Array> {
    let nbytes = layout.size().saturating_mul(dtype.itemsize());
    // Words are aligned for every dtype.
    let mut words = Vec::<u64>::new();
    for start in (0..nbytes).step_by(TRUSTED_BYTES) {
        let end = nbytes.min(start + TRUSTED_BYTES);
        if end.div_ceil(8) > words.capacity() {
            let room = nbytes.min(end.saturating_mul(2));
            words
                .try_reserve_exact(room.div_ceil(8) - words.len())
                .map_err(|_| error!(Memory, "load", "the system refused {room} bytes"))?;
        }
        words.resize(end.div_ceil(8), 0);
        fill(&mut bytemuck::cast_slice_mut(&mut words)[start..end])?;
    }
    Ok(raw::from_dense(Dense::from_vec(words, Layout::scalar())?.reinterpret(dtype, layout)?))
}

/// `read_exact`, with an error of the caller's for an early end.
fn read_exactly<R: Read + ?Sized>(
    reader: &mut R,
    bytes: &mut [u8],
    cut_short: impl FnOnce(&R) -> Error,
) -> Result<()> {
    reader.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(reader),
        _ => error.into(),
    })
}

fn swap_bytes(bytes: &mut [u8], itemsize: usize) {
    fn swap<T: bytemuck::Pod>(bytes: &mut [u8], swapped: impl Fn(T) -> T) {
        bytemuck::cast_slice_mut(bytes).iter_mut().for_each(|item| *item = swapped(*item));
    }
    match itemsize {
        2 => swap(bytes, u16::swap_bytes),
        4 => swap(bytes, u32::swap_bytes),
        8 => swap(bytes, u64::swap_bytes),
        _ => {}
    }
}

/// Writes the array in F order if it is packed only that way, as NumPy does, and else in C order.
pub(crate) fn write(writer: &mut dyn Write, array: &Array) -> Result<()> {
    if array.dtype() == DType::BF16 {
        bail!(
            DType, "save", "the .npy format has no bfloat16";
            "convert it to float32 with `astype`, which loses nothing"
        );
    }
    let is_fortran = array.is_contiguous(Order::F) && !array.is_contiguous(Order::C);
    let (order, stored) =
        if is_fortran { (Order::F, array.t()) } else { (Order::C, array.clone()) };
    let header =
        Header { dtype: array.dtype(), is_swapped: false, order, shape: array.shape().to_vec() };
    writer.write_all(&header.to_bytes())?;
    for_each_piece(&stored, &mut |bytes| Ok(writer.write_all(bytes)?))?;
    Ok(writer.flush()?)
}
