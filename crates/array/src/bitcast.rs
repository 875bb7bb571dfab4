//! Reading the same bytes as another dtype.

use polyad_core::{DType, Layout, Result, Tuple, bail};

use crate::Array;

impl Array {
    /// A view of the same bytes as `dtype`. If its size differs, the last axis must be contiguous,
    /// and changes its length to fit.
    ///
    /// # Errors
    /// If the bytes do not divide into aligned elements of `dtype`, or the array is traced.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1.0_f32].view_as(DType::U32)?, array![0x3f80_0000_u32]);
    /// assert_eq!(array![-1_i16].view_as(DType::U8)?, array![255, 255]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "bitcast", alias = "reinterpret")]
    pub fn view_as(&self, dtype: DType) -> Result<Array> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        let layout = match dtype.itemsize() == self.itemsize() {
            true => self.layout().clone(),
            false => self.layout_as(dtype)?,
        };
        self.memory("view")?.reinterpret(dtype, layout).map(Array::over)
    }

    /// The layout of the same bytes in elements of `dtype`, whose size is not this array's.
    fn layout_as(&self, dtype: DType) -> Result<Layout> {
        let (old, new) = (self.itemsize() as isize, dtype.itemsize() as isize);
        let (mut shape, mut strides) = (self.shape().to_vec(), self.strides().to_vec());
        let Some(last) = shape
            .last_mut()
            .filter(|len| len.wrapping_mul(old as usize).is_multiple_of(new as usize))
        else {
            bail!(
                Shape, "view", "shape {} of {} has no last axis that divides into {dtype} values",
                Tuple(self.shape()), self.dtype(); "reshape it first"
            );
        };
        *last = last.saturating_mul(old as usize) / new as usize;
        if self.size() == 0 {
            return Layout::contiguous(&shape, polyad_core::Order::C);
        }
        let (inner, offset) = (self.ndim() - 1, self.layout().offset() as isize * old);
        let mut fits = offset % new == 0 && (strides[inner] == 1 || self.shape()[inner] == 1);
        for (stride, &len) in strides[..inner].iter_mut().zip(&shape) {
            let bytes = stride.wrapping_mul(old);
            fits &= len == 1 || bytes % new == 0;
            *stride = bytes / new;
        }
        if !fits {
            bail!(
                Value, "view", "{} values with strides {} do not lie as packed, aligned {dtype} values",
                self.dtype(), Tuple(self.strides()); "view a `copy` in C order"
            );
        }
        strides[inner] = 1;
        Layout::new(&shape, &strides, (offset / new) as usize)
    }
}
