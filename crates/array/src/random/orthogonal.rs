//! Random rotations and reflections.

use polyad_core::{DType, PerAxis, Result, Tuple, bail};

use super::Generator;
use crate::Array;
use crate::linalg::{Basis, Qr, qr};

impl Generator {
    /// Random matrices in the last two axes of `shape`, with orthonormal columns, or with
    /// orthonormal rows if there are fewer rows than columns. All such matrices are equally likely.
    /// The dtype is `F64` or `F32`.
    ///
    /// Unlike other draws, they pass through a factorisation, so their last bits may depend on the
    /// machine and the thread count.
    ///
    /// ```
    /// # use polyad::{Tolerance, prelude::*, random::default_rng};
    /// let q = default_rng(0).orthogonal(&[5, 3], DType::F64)?;
    /// assert!(q.t().matmul(&q)?.allclose(Array::identity(3, DType::F64)?, Tolerance::default())?);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "ortho_group")]
    pub fn orthogonal(&mut self, shape: &[usize], dtype: DType) -> Result<Array> {
        let [stack @ .., rows, columns] = shape else {
            bail!(Shape, "orthogonal", "shape {} holds no matrix", Tuple(shape); "give two axes");
        };
        let tall =
            PerAxis::from_iter(stack.iter().chain([rows.max(columns), rows.min(columns)]).copied());
        let mut draw = || {
            let Qr { q, r } = qr(&self.standard_normal(&tall, dtype)?, Basis::Thin)?;
            // Householder's choice of signs would bias `q` (Mezzadri, 2007).
            let q = r.diagonal(0)?.expand_dims(-2)?.less(0)?.select(q.negative()?, q)?;
            if rows < columns { q.matrix_transpose() } else { Ok(q) }
        };
        draw().map_err(|error| error.during("orthogonal"))
    }
}
