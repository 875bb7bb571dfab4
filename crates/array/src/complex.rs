//! The phase of complex numbers, and whether they are real.

use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, Result};

use crate::Array;
use crate::elementwise::binary;

impl Array {
    /// The angle of each number from the positive real axis, in radians from -π to π.
    ///
    /// ```
    /// # use polyad::{Complex, prelude::*};
    /// let z = array![Complex::new(2.0, 0.0), Complex::new(0.0, 3.0)];
    /// assert!(z.angle_degrees()?.allclose(array![0.0, 90.0], Default::default())?);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "phase", alias = "arg")]
    pub fn angle(&self) -> Result<Array> {
        match self.dtype().is_complex() {
            true => self.imag()?.atan2(self.real()?),
            false => binary(BinaryOp::Atan2, 0.into(), self.into()),
        }
    }

    /// The [`angle`](Self::angle) in degrees.
    pub fn angle_degrees(&self) -> Result<Array> {
        self.angle()?.multiply(1_f64.to_degrees())
    }

    /// Whether each imaginary part is not zero.
    pub fn iscomplex(&self) -> Result<Array> {
        match self.dtype().is_complex() {
            true => self.imag()?.not_equal(0),
            false => Array::zeros(self.shape(), self.spec_beside(DType::Bool)),
        }
    }

    /// Whether each imaginary part is zero.
    pub fn isreal(&self) -> Result<Array> {
        match self.dtype().is_complex() {
            true => self.imag()?.equal(0),
            false => Array::ones(self.shape(), self.spec_beside(DType::Bool)),
        }
    }

    /// A view of the real parts if every imaginary part is smaller than `tolerance`, and otherwise
    /// the array itself. A tolerance above 1 counts multiples of the dtype's epsilon.
    ///
    /// # Errors
    /// For a complex array under `jit` or `vmap`, because the result's dtype depends on the values.
    pub fn real_if_close(&self, tolerance: f64) -> Result<Array> {
        let Some(limits) = self.dtype().float_info().filter(|_| self.dtype().is_complex()) else {
            return Ok(self.clone());
        };
        let bound = if tolerance > 1.0 { tolerance * limits.eps } else { tolerance };
        let is_close = self.imag()?.abs()?.less(bound)?.all(..)?.item();
        match is_close.map_err(|error| error.during("real_if_close"))? {
            true => self.real(),
            false => Ok(self.clone()),
        }
    }
}
