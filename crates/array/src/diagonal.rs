//! Diagonals and triangles of matrices.

use polyad_core::primitive::ViewOp;
use polyad_core::{DType, Device, Layout, Order, Result, Tuple, bail};
use polyad_cpu::direct;

use crate::apply::{apply_direct, apply_view};
use crate::flat::cycled;
use crate::view::lending;
use crate::{Array, ArrayMut, Index, IndexMode, Operand, Spec};

/// The axes of the matrices in a stack.
const MATRIX_AXES: [isize; 2] = [-2, -1];

/// Diagonals and triangles. A positive `offset` is above the main diagonal, and a negative one below.
impl Array {
    /// The `n` by `n` identity matrix.
    pub fn identity(n: usize, spec: impl Into<Spec>) -> Result<Array> {
        Self::eye(n, n, 0, spec)
    }

    /// A matrix with ones on a diagonal and zeros elsewhere.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(Array::eye(2, 3, 1, DType::I32)?, array![[0, 1, 0], [0, 0, 1]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn eye(rows: usize, columns: usize, offset: isize, spec: impl Into<Spec>) -> Result<Array> {
        let mut matrix = Self::blank("eye", &[rows, columns], &spec.into(), true)?;
        matrix.diagonal_mut(offset)?.assign(true)?;
        Ok(matrix)
    }

    /// A matrix with ones on and below a diagonal, and zeros above it.
    pub fn tri(rows: usize, columns: usize, offset: isize, spec: impl Into<Spec>) -> Result<Array> {
        let spec = spec.into();
        let lower = lower_triangle("tri", rows, columns, offset, spec.place(2))?;
        let dtype = spec.dtype.unwrap_or(DType::F64);
        lower.copy_as(spec.dtype(dtype))
    }

    /// A view of a diagonal of each matrix in the last two axes.
    ///
    /// For a diagonal of other axes, first move them to the end with [`moveaxis`](Self::moveaxis).
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1, 2], [3, 4]];
    /// assert_eq!((x.diagonal(0)?, x.diagonal(-1)?), (array![1, 4], array![3]));
    /// assert_eq!(x.triu(0)?, array![[1, 2], [0, 4]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn diagonal(&self, offset: isize) -> Result<Array> {
        self.check_matrices("diagonal")?;
        apply_view(ViewOp::Diagonal(offset, MATRIX_AXES), self)
    }

    /// A mutable view of a diagonal of each matrix in the last two axes.
    #[doc(alias = "doAlongDiagonal")]
    pub fn diagonal_mut(&mut self, offset: isize) -> Result<ArrayMut<'_>> {
        self.check_matrices("diagonal")?;
        self.as_mut()?.narrowed(|layout| layout.diagonal(offset, MATRIX_AXES))
    }

    /// Sets the elements whose indices are all equal. See [`ArrayMut::fill_diagonal`].
    pub fn fill_diagonal<'a>(&mut self, value: impl Into<Operand<'a>>) -> Result<()> {
        self.as_mut()?.fill_diagonal(value)
    }

    /// The sum of a diagonal of each matrix in the last two axes.
    pub fn trace(&self, offset: isize) -> Result<Array> {
        lending([self], |[x]| {
            x.diagonal(offset)
                .and_then(|diagonal| diagonal.sum(-1))
                .map_err(|error| error.during("trace"))
        })
    }

    /// Given a vector, the square matrix that has it on a diagonal. Given a matrix, that diagonal.
    pub fn diag(&self, offset: isize) -> Result<Array> {
        match *self.shape() {
            [_, _] => self.diagonal(offset),
            [len] => {
                let side = len.saturating_add(offset.unsigned_abs());
                let mut matrix =
                    Self::blank("diag", &[side, side], &self.spec_beside(self.dtype()), true)?;
                matrix.diagonal_mut(offset)?.assign(self)?;
                Ok(matrix)
            }
            _ => {
                bail!(Shape, "diag", "shape {} is neither a vector nor a matrix", Tuple(self.shape()); "use `diagonal` on stacks")
            }
        }
    }

    /// The square matrix that has all the elements, in C order, on a diagonal.
    pub fn diagflat(&self, offset: isize) -> Result<Array> {
        self.flatten()?.diag(offset).map_err(|error| error.during("diagflat"))
    }

    /// Each matrix in the last two axes, with zeros above a diagonal.
    pub fn tril(&self, offset: isize) -> Result<Array> {
        self.triangle("tril", offset, true)
    }

    /// Each matrix in the last two axes, with zeros below a diagonal.
    pub fn triu(&self, offset: isize) -> Result<Array> {
        self.triangle("triu", offset.saturating_sub(1), false)
    }

    /// Keeps what is on and below the diagonal if `is_lower`, and otherwise what is above it.
    fn triangle(&self, operation: &'static str, offset: isize, is_lower: bool) -> Result<Array> {
        /// Shorter rows are not worth a copy each.
        const LONG_ROW: usize = 8;
        if matches!(self.shape(), [.., _, columns] if *columns >= LONG_ROW)
            && self.size() > 0
            && !self.is_traced()
            && self.is_contiguous(Order::C)
            && let Some(result) =
                apply_direct(operation, &[self.into()], |[x]| direct::triangle(x, offset, is_lower))
        {
            return result;
        }
        let [rows, columns] = match *self.shape() {
            // As in NumPy, a vector stands for a square matrix with that vector in each row.
            [len] => [len, len],
            _ => self.check_matrices(operation)?,
        };
        let lower = lower_triangle(operation, rows, columns, offset, self.device())?;
        if is_lower { lower.select(self, false) } else { lower.select(false, self) }
    }

    /// The numbers of rows and columns of each matrix. Fails if there are fewer than two axes.
    pub(crate) fn check_matrices(&self, operation: &'static str) -> Result<[usize; 2]> {
        match *self.shape() {
            [.., rows, columns] => Ok([rows, columns]),
            _ => {
                bail!(Shape, operation, "shape {} holds no matrix", Tuple(self.shape()); "give it at least two axes")
            }
        }
    }
}

impl ArrayMut<'_> {
    /// Sets the elements whose indices are all equal to `value`: a number, or values that repeat if
    /// there are too few.
    ///
    /// # Errors
    /// If there are fewer than two axes.
    pub fn fill_diagonal<'v>(&mut self, value: impl Into<Operand<'v>>) -> Result<()> {
        let rank = self.shape().len();
        if rank < 2 {
            bail!(Shape, "fill_diagonal", "shape {} has no diagonal", Tuple(self.shape()); "give it at least two axes");
        }
        let diagonal =
            |all: &Layout| (1..rank).try_fold(all.clone(), |x, _| x.diagonal(0, MATRIX_AXES));
        let mut diagonal = self.reborrow().narrowed(diagonal)?;
        let values = cycled("fill_diagonal", &value.into(), diagonal.dtype(), diagonal.shape())?;
        values.map_or(Ok(()), |values| diagonal.assign_as("fill_diagonal", &values.into()))
    }

    /// As [`fill_diagonal`](Self::fill_diagonal), but in a tall matrix the diagonal starts again,
    /// after a gap of one row, each time that it has reached the last column.
    pub fn fill_diagonal_wrapped<'v>(&mut self, value: impl Into<Operand<'v>>) -> Result<()> {
        let &[rows, columns] = self.shape() else { return self.fill_diagonal(value) };
        let spec = Spec::from(DType::I64).device(self.device());
        self.put(&Array::arange(0, rows * columns, columns + 1, spec)?, value, IndexMode::Raise)
    }
}

/// True on and below a diagonal.
fn lower_triangle(
    operation: &'static str,
    rows: usize,
    columns: usize,
    offset: isize,
    device: Device,
) -> Result<Array> {
    if rows == 0 || columns == 0 {
        return Array::blank(
            operation,
            &[rows, columns],
            &Spec::from(DType::Bool).device(device),
            true,
        );
    }
    let (row, column) =
        (Array::iota(operation, rows, device)?, Array::iota(operation, columns, device)?);
    let last_column = row.add(offset.clamp(-(rows as isize), columns as isize))?;
    let lower = last_column.slice(&[Index::Ellipsis, Index::NewAxis])?.greater_equal(column);
    lower.map_err(|error| error.during(operation))
}
