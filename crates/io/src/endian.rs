//! The order of the bytes within a number.

use polyad_core::DType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Endian {
    Little,
    Big,
}

impl Endian {
    pub const NATIVE: Self = if cfg!(target_endian = "little") { Self::Little } else { Self::Big };

    /// Whether elements of `dtype` in this byte order can be used on this machine as they are.
    pub fn is_native_for(self, dtype: DType) -> bool {
        self == Self::NATIVE || dtype.itemsize() == 1
    }

    /// Turns elements from this order to the machine's, or back.
    pub fn convert(self, bytes: &mut [u8], dtype: DType) {
        fn reverse<const N: usize>(bytes: &mut [u8]) {
            bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|number| number.reverse());
        }
        match dtype.to_real().itemsize() {
            _ if self.is_native_for(dtype) => {}
            2 => reverse::<2>(bytes),
            4 => reverse::<4>(bytes),
            _ => reverse::<8>(bytes),
        }
    }
}
