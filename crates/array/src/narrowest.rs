//! The narrowest dtype for a value.

use polyad_core::{DType, Result, Scalar};

use crate::Array;

impl Array {
    /// For a 0-d array, the narrowest dtype of its kind whose range holds the value; an integer that
    /// is not negative counts as unsigned. For any other array, its dtype.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(Array::scalar(-300).min_scalar_type()?, DType::I16);
    /// assert_eq!(Array::scalar(1e6).min_scalar_type()?, DType::F32);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn min_scalar_type(&self) -> Result<DType> {
        use DType::*;
        // NumPy's bounds, which lie a little inside the ranges of `F16` and `F32`.
        const HALF: f64 = 65_000.0;
        const SINGLE: f64 = 3.4e38;
        if self.ndim() > 0 {
            return Ok(self.dtype());
        }
        let value = self.stop_gradient()?.to_scalar();
        Ok(match value.map_err(|error| error.during("min_scalar_type"))? {
            Scalar::Int(whole) => [U8, U16, U32, U64, I8, I16, I32]
                .into_iter()
                .find(|dtype| dtype.integer_range().is_some_and(|range| range.contains(&whole)))
                .unwrap_or(I64),
            Scalar::Float(_) if self.itemsize() == 2 => self.dtype(),
            Scalar::Float(x) if x.abs() < HALF || !x.is_finite() => F16,
            Scalar::Float(x) if x.abs() < SINGLE => F32,
            Scalar::Complex(z) if z.re.abs() < SINGLE && z.im.abs() < SINGLE => Complex64,
            _ => self.dtype(),
        })
    }
}
