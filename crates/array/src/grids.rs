//! Grids of coordinates, and the indices of parts of arrays.

use std::borrow::Borrow;

use polyad_core::layout::checked_size;
use polyad_core::{DType, Device, Result, Tuple, bail};

use crate::{Array, Spec};

/// Which axis of a grid each of the first two coordinates runs along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GridIndexing {
    /// As on a plot: the first along the columns, the second along the rows. NumPy's `"xy"`.
    #[default]
    Cartesian,
    /// Coordinate `i` along axis `i`. NumPy's `"ij"`.
    Matrix,
}

impl Array {
    /// For each vector of coordinates, its value at every point of the grid that they span.
    ///
    /// The results are broadcast views, so they take no memory until they are written to.
    #[doc(alias = "mgrid")]
    pub fn meshgrid(vectors: &[impl Borrow<Array>], indexing: GridIndexing) -> Result<Vec<Array>> {
        Self::broadcast_arrays(&Self::sparse_meshgrid(vectors, indexing)?)
            .map_err(|error| error.during("meshgrid"))
    }

    /// As [`meshgrid`](Self::meshgrid), but each result has length one on the axes of the others.
    #[doc(alias = "ogrid")]
    pub fn sparse_meshgrid(
        vectors: &[impl Borrow<Array>],
        indexing: GridIndexing,
    ) -> Result<Vec<Array>> {
        let rank = vectors.len();
        let is_swapped = indexing == GridIndexing::Cartesian && rank > 1;
        let upright = |(position, vector): (usize, &Array)| {
            let mut shape = vec![1; rank];
            shape[if is_swapped && position < 2 { 1 - position } else { position }] = vector.size();
            vector.reshape(&shape)
        };
        let grids: Result<_> =
            vectors.iter().map(Borrow::borrow).enumerate().map(upright).collect();
        grids.map_err(|error| error.during("meshgrid"))
    }

    /// Index arrays that pick every combination of the positions in `vectors`, one for each axis. A
    /// mask stands for the positions at which it is true.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1, 2, 3], [4, 5, 6]];
    /// let mesh = Array::open_mesh(&[array![1, 0], array![true, false, true]])?;
    /// assert_eq!(x.index(s![&mesh[0], &mesh[1]])?, array![[4, 6], [1, 3]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "ix_")]
    pub fn open_mesh(vectors: &[impl Borrow<Array>]) -> Result<Vec<Array>> {
        let positions = |vector: &Array| match (vector.ndim(), vector.dtype()) {
            (1, DType::Bool) => vector.flatnonzero(),
            (1, _) => Ok(vector.clone()),
            _ => {
                bail!(Shape, "ix_", "an argument has shape {}", Tuple(vector.shape()); "pass vectors")
            }
        };
        let vectors: Vec<_> =
            vectors.iter().map(Borrow::borrow).map(positions).collect::<Result<_>>()?;
        Self::sparse_meshgrid(&vectors, GridIndexing::Matrix).map_err(|error| error.during("ix_"))
    }

    /// The index of every element of `shape`. Sub-array `i` of the result holds the positions along
    /// axis `i`. The dtype is `I64` by default.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(Array::indices(&[1, 2], DType::I32)?, array![[[0, 0]], [[0, 1]]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn indices(shape: &[usize], spec: impl Into<Spec>) -> Result<Array> {
        let (spec, whole) = (spec.into(), [&[shape.len()], shape].concat());
        let dtype = spec.dtype.unwrap_or(DType::I64);
        let mut grid = Self::blank("indices", &whole, &spec.clone().dtype(dtype), false)?;
        if grid.size() > 0 {
            for (axis, positions) in Self::sparse_indices(shape, spec)?.into_iter().enumerate() {
                grid.slice_mut(&[axis.into()])?.assign(positions)?;
            }
        }
        Ok(grid)
    }

    /// As [`indices`](Self::indices), with an array for each axis that has length one on the others.
    pub fn sparse_indices(shape: &[usize], spec: impl Into<Spec>) -> Result<Vec<Array>> {
        let (spec, rank) = (spec.into(), shape.len());
        let positions = |axis: usize| {
            Self::iota_along("indices", shape[axis], axis, rank, spec.place(rank))?
                .astype(spec.dtype.unwrap_or(DType::I64))
        };
        (0..rank).map(positions).collect()
    }

    /// The index arrays of the main diagonal of an array that has `rank` axes of length `len`.
    pub fn diag_indices(len: usize, rank: usize, device: Device) -> Result<Vec<Array>> {
        checked_size("diag_indices", &vec![1; rank.min(polyad_core::layout::MAX_RANK + 1)])?;
        Ok(vec![Self::iota("diag_indices", len, device)?; rank])
    }

    /// The rows and the columns of a matrix's elements on and below a diagonal.
    pub fn tril_indices(shape: [usize; 2], offset: isize, device: Device) -> Result<Vec<Array>> {
        let lower = Self::tri(shape[0], shape[1], offset, Spec::from(DType::Bool).device(device));
        lower.map_err(|error| error.during("tril_indices"))?.nonzero()
    }

    /// The rows and the columns of a matrix's elements on and above a diagonal.
    pub fn triu_indices(shape: [usize; 2], offset: isize, device: Device) -> Result<Vec<Array>> {
        let spec = Spec::from(DType::Bool).device(device);
        let below = Self::tri(shape[0], shape[1], offset.saturating_sub(1), spec);
        below.map_err(|error| error.during("triu_indices"))?.logical_not()?.nonzero()
    }

    /// The Vandermonde matrix of a vector: `columns` powers of each element, down to the power zero
    /// or, if `increasing`, up from it. The dtype is promoted with `I64`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![2, 3].vander(3, false)?, array![[4, 2, 1], [9, 3, 1]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn vander(&self, columns: usize, increasing: bool) -> Result<Array> {
        let &[rows] = self.shape() else {
            bail!(Shape, "vander", "shape {} is not a vector", Tuple(self.shape()); "flatten it");
        };
        let powers = || {
            let factors = self.astype(self.dtype().promote(DType::I64))?.expand_dims(1)?;
            let factors = factors.broadcast_to(&[rows, columns.saturating_sub(1)])?;
            let along = crate::Accumulation::along(1).include_initial(true);
            let rising = factors.cumulative_prod(along)?.slice_axis(1, ..columns)?;
            if increasing { rising } else { rising.flip(1)? }.contiguous(polyad_core::Order::C)
        };
        powers().map_err(|error| error.during("vander"))
    }
}
