//! Packing truth values into the bits of bytes.

use polyad_core::{DType, Integer, Order, Result, bail};
use polyad_cpu::direct;

use crate::apply::apply_direct;
use crate::{Array, over};

/// Which bit of a byte comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BitOrder {
    /// The most significant.
    #[default]
    Big,
    /// The least significant.
    Little,
}

impl BitOrder {
    /// The value of each bit, along `axis` of an array like `bits`.
    fn masks(self, bits: &Array, axis: usize) -> Result<Array> {
        let rising = crate::array![1_u8, 2, 4, 8, 16, 32, 64, 128];
        let masks = if self == Self::Big { rising.flip(0)?.copy()? } else { rising };
        masks.near(bits)?.with_rank(bits.ndim())?.swapaxes(axis, -1)
    }
}

impl Array {
    /// A byte for each eight values along `axis`, with a bit set for each that is not zero. The last
    /// byte is filled up with zeros.
    ///
    /// # Errors
    /// If the values are not integers or booleans.
    ///
    /// ```
    /// # use polyad::{BitOrder, prelude::*};
    /// let bytes = array![true, false, true].packbits(0, BitOrder::Big)?;
    /// assert_eq!(bytes, array![0b1010_0000_u8]);
    /// assert_eq!(bytes.unpackbits(0, Some(3), BitOrder::Big)?, array![1_u8, 0, 1]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn packbits(&self, axis: impl Integer, order: BitOrder) -> Result<Array> {
        const NAME: &str = "packbits";
        if self.dtype().is_inexact() {
            bail!(DType, NAME, "not defined for {}", self.dtype(); "compare the values first");
        }
        let bits = self.with_rank(1)?.astype(DType::Bool)?;
        let axis = bits.resolve_axis(NAME, axis.to_isize())?;
        let byte_count = bits.shape()[axis].div_ceil(8);
        let shape = replacing(bits.shape(), axis, &[byte_count, 8]);
        let bits = bits.with_bit_count(NAME, axis, 8 * byte_count)?;
        if axis + 1 == bits.ndim() {
            let (bits, is_big) = (&bits.contiguous(Order::C)?, order == BitOrder::Big);
            if let Some(bytes) =
                apply_direct(NAME, &[bits.into()], |[x]| direct::pack_bits(x, is_big))
            {
                return bytes;
            }
        }
        let bits = bits.reshape(&shape)?;
        bits.multiply(order.masks(&bits, axis + 1)?)?.sum(over(axis + 1).dtype(DType::U8))
    }

    /// The bits of each byte along `axis`, as `U8` zeros and ones. A `count` cuts the axis to that
    /// length or fills it up with zeros; a negative one drops that many bits from the end.
    ///
    /// # Errors
    /// If the values are not `U8`, or there are fewer bits than are to be dropped.
    pub fn unpackbits(
        &self,
        axis: impl Integer,
        count: Option<isize>,
        order: BitOrder,
    ) -> Result<Array> {
        const NAME: &str = "unpackbits";
        if self.dtype() != DType::U8 {
            bail!(DType, NAME, "not defined for {}", self.dtype(); "convert to uint8 first");
        }
        let bytes = self.with_rank(1)?;
        let axis = bytes.resolve_axis(NAME, axis.to_isize())?;
        let all = bytes.shape()[axis].saturating_mul(8);
        let len = match count {
            None => all,
            Some(count @ 0..) => count as usize,
            Some(count) if count.unsigned_abs() <= all => all - count.unsigned_abs(),
            Some(count) => bail!(
                Value, NAME, "cannot drop {} bits of {all}", count.unsigned_abs();
                "give a count of -{all} or more"
            ),
        };
        let bytes = bytes.slice_axis(axis, ..len.div_ceil(8))?;
        if axis + 1 == bytes.ndim() {
            let (bytes, is_big) = (&bytes.contiguous(Order::C)?, order == BitOrder::Big);
            if let Some(bits) =
                apply_direct(NAME, &[bytes.into()], |[x]| direct::unpack_bits(x, is_big))
            {
                return bits?.with_bit_count(NAME, axis, len);
            }
        }
        let shape = replacing(bytes.shape(), axis, &[bytes.shape()[axis].saturating_mul(8)]);
        let bytes = bytes.expand_dims(axis + 1)?;
        let bits = bytes.bitwise_and(order.masks(&bytes, axis + 1)?)?.minimum(1)?;
        bits.reshape(&shape)?.with_bit_count(NAME, axis, len)
    }

    /// `axis` cut to `len`, or filled up to it with zeros.
    fn with_bit_count(&self, operation: &'static str, axis: usize, len: usize) -> Result<Array> {
        let missing = len.saturating_sub(self.shape()[axis]);
        if missing == 0 {
            return self.slice_axis(axis, ..len);
        }
        let (shape, spec) =
            (replacing(self.shape(), axis, &[missing]), self.spec_beside(self.dtype()));
        self.append(&Array::blank(operation, &shape, &spec, true)?, axis)
    }
}

/// `shape` with `lengths` in the place of `axis`.
fn replacing(shape: &[usize], axis: usize, lengths: &[usize]) -> Vec<usize> {
    [&shape[..axis], lengths, &shape[axis + 1..]].concat()
}
