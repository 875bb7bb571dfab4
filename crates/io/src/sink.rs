//! Writing the elements of any array in C order, without a packed copy of the whole.

use std::fs::File;
use std::io::{self, Write};

use polyad_array::{Array, Spec, s};
use polyad_core::{DType, Device, Number, Order, Result, bail};

use crate::endian::Endian;
#[cfg(target_os = "linux")]
use crate::mapping::append;
use crate::progress::Progress;

/// The most that is copied at a time.
const PIECE_BYTES: usize = 4 << 20;

/// Where a format's writer puts its bytes.
pub(crate) struct ByteSink<'a> {
    out: &'a mut dyn Write,
    /// The file that `out` leads straight to, if there is one.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    file: Option<&'a File>,
    pub progress: Progress<'a>,
}

impl<'a> ByteSink<'a> {
    pub fn new(out: &'a mut dyn Write, progress: Progress<'a>) -> Self {
        Self { out, file: None, progress }
    }

    pub fn over(self, file: Option<&'a File>) -> Self {
        Self { file, ..self }
    }

    pub fn array(&mut self, array: &Array, endian: Endian) -> Result<()> {
        // A stored boolean may be any byte, but other libraries expect 0 or 1.
        let dtype = if array.dtype() == DType::Bool { DType::U8 } else { array.dtype() };
        self.array_as(array, dtype, endian)
    }

    pub fn array_as(&mut self, array: &Array, dtype: DType, endian: Endian) -> Result<()> {
        #[cfg(target_os = "linux")]
        if let (Some(file), Some(bytes)) = (self.file, array.as_bytes())
            && bytes.len() >= append::LEAST_BYTES
            && array.dtype() == dtype
            && endian.is_native_for(dtype)
        {
            self.out.flush()?;
            if append::append(file, bytes, self.progress)? {
                return Ok(());
            }
        }
        let mut swapped = Vec::new();
        self.pieces(array, dtype, &mut |out, bytes| {
            if endian.is_native_for(dtype) {
                return out.write_all(bytes);
            }
            swapped.clear();
            Growing(&mut swapped).write_all(bytes)?;
            endian.convert(&mut swapped, dtype);
            out.write_all(&swapped)
        })
    }

    /// Calls `write` with each element, converted to `T`.
    pub fn values<T: Number>(
        &mut self,
        array: &Array,
        mut write: impl FnMut(&mut Vec<u8>, T) -> io::Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 4 << 10;
        let mut spelled = Vec::new();
        self.pieces(array, T::DTYPE, &mut |out, bytes| {
            bytemuck::cast_slice(bytes).chunks(BATCH).try_for_each(|values| {
                spelled.clear();
                values.iter().try_for_each(|&value| write(&mut spelled, value))?;
                out.write_all(&spelled)
            })
        })
    }

    /// Calls `write` with the elements as `dtype`, one piece at a time. Each piece is aligned, and
    /// holds whole elements.
    fn pieces(&mut self, array: &Array, dtype: DType, write: &mut WritePiece) -> Result<()> {
        let nbytes = array.size().saturating_mul(dtype.itemsize());
        let packed = match () {
            () if nbytes == 0 => return Ok(()),
            () if array.dtype() == dtype && array.is_contiguous(Order::C) => array.clone(),
            () if nbytes <= PIECE_BYTES => {
                array.copy_as(Spec::new().dtype(dtype).order(Order::C))?
            }
            () => return self.rows(array, dtype, nbytes, write),
        };
        if packed.is_traced() {
            bail!(Trace, "save", "the array is traced, so it has no values yet"; "save the result");
        }
        let packed = packed.to_device(Device::Cpu)?;
        let bytes = packed.as_bytes().expect("it is packed in main memory");
        bytes.chunks(PIECE_BYTES).try_for_each(|piece| {
            write(self.out, piece)?;
            (self.progress)(piece.len() / dtype.itemsize() * array.dtype().itemsize());
            Ok(())
        })
    }

    fn rows(
        &mut self,
        array: &Array,
        dtype: DType,
        nbytes: usize,
        write: &mut WritePiece,
    ) -> Result<()> {
        let rows = array.shape()[0];
        let step = PIECE_BYTES / (nbytes / rows);
        (0..rows).step_by(step.max(1)).try_for_each(|row| {
            let part =
                if step == 0 { array.slice(s![row]) } else { array.slice(s![row..row + step]) };
            self.pieces(&part?, dtype, write)
        })
    }
}

type WritePiece<'a> = dyn FnMut(&mut dyn Write, &[u8]) -> io::Result<()> + 'a;

impl Write for ByteSink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Writes to a `Vec`, and fails if memory runs out, where the `Vec` itself would abort.
pub(crate) struct Growing<'a>(pub &'a mut Vec<u8>);

impl Write for Growing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The order in which to store an array, for formats that have both: F if the array is contiguous
/// in F order only, and otherwise C.
pub(crate) fn stored_order(array: &Array) -> Order {
    if array.is_contiguous(Order::F) && !array.is_contiguous(Order::C) {
        Order::F
    } else {
        Order::C
    }
}

/// A view whose elements in C order are the array's elements in `order`.
pub(crate) fn in_order(array: &Array, order: Order) -> Array {
    if order == Order::F { array.t() } else { array.clone() }
}
