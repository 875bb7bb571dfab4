//! Matrices that are made of other matrices, or of a part of one.

use std::borrow::Borrow;

use polyad_array::Array;
use polyad_core::{DType, Integer, Result, Tuple, bail};

use crate::entries::{Entries, shifted};
use crate::{Format, SparseArray, during};

/// Matrices from matrices. Each function fails for an array of another rank, and gives COO.
impl SparseArray {
    /// The Kronecker product: a copy of `other` times each element of this matrix.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[1, 2]], Format::Csr)?;
    /// let blocks = SparseArray::eye(2, 2, 0, DType::I32)?.kron(&a)?;
    /// assert_eq!(blocks.to_dense()?, array![[1, 2, 0, 0], [0, 0, 1, 2]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn kron(&self, other: &Self) -> Result<Self> {
        const NAME: &str = "kron";
        let (a, b) = (self.matrix_entries(NAME)?, other.matrix_entries(NAME)?);
        let shape = [0, 1].map(|axis| a.shape[axis].saturating_mul(b.shape[axis]));
        Format::Coo.check(NAME, &shape)?;
        during(NAME, || {
            let coord = |axis: usize| {
                let corners = a.coords[axis].multiply(Array::scalar(b.shape[axis] as i64))?;
                corners.expand_dims(1)?.add(&b.coords[axis])?.reshape(&[-1])
            };
            let data = a.data.expand_dims(1)?.multiply(&b.data)?.reshape(&[-1])?;
            Entries { shape: shape.into(), coords: vec![coord(0)?, coord(1)?], data }
                .sort_into(Format::Coo)
        })
    }

    /// The Kronecker sum of two square matrices: `kron(I, self) + kron(other, I)`.
    pub fn kronsum(&self, other: &Self) -> Result<Self> {
        let identity = |x: &Self| match x.shape[..] {
            [rows, columns] if rows == columns => {
                Self::eye(rows, rows, 0, x.dtype())?.to_device(x.device())
            }
            _ => {
                bail!(Shape, "kronsum", "shape {} is not a square matrix", Tuple(&x.shape); "slice it to one")
            }
        };
        during("kronsum", || {
            identity(other)?.kron(self)?.add(&other.kron(&identity(self)?)?)?.to_format(Format::Coo)
        })
    }

    /// The matrix of these rows of blocks, in which `None` stands for zeros.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::SparseArray};
    /// let one = SparseArray::eye(1, 1, 0, DType::I32)?;
    /// let swap = SparseArray::block(&[[None, Some(&one)], [Some(&one), None]])?;
    /// assert_eq!(swap.to_dense()?, array![[0, 1], [1, 0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "block_array", alias = "bmat")]
    pub fn block<B: Borrow<Self>>(rows: &[impl AsRef<[Option<B>]>]) -> Result<Self> {
        const NAME: &str = "block_array";
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        let (mut lengths, mut blocks) = ([vec![None; rows.len()], vec![None; width]], Vec::new());
        for (i, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            if row.len() != width {
                bail!(Shape, NAME, "row {i} has {} blocks, but row 0 has {width}", row.len(); "fill the gaps with `None`");
            }
            for (j, block) in
                row.iter().enumerate().filter_map(|(j, block)| Some((j, block.as_ref()?)))
            {
                let entries = block.borrow().matrix_entries(NAME)?;
                for (axis, at) in [i, j].into_iter().enumerate() {
                    let len = *lengths[axis][at].get_or_insert(entries.shape[axis]);
                    if len != entries.shape[axis] {
                        bail!(
                            Shape, NAME, "block ({i}, {j}) has shape {}", Tuple(&entries.shape);
                            "give it the {len} {} of its neighbours", ["rows", "columns"][axis]
                        );
                    }
                }
                blocks.push(([i, j], entries));
            }
        }
        assembled(
            NAME,
            lengths.map(|own| own.into_iter().map(Option::unwrap_or_default).collect()),
            blocks,
        )
    }

    /// The matrix with these blocks along its diagonal.
    pub fn block_diag(blocks: &[impl Borrow<Self>]) -> Result<Self> {
        const NAME: &str = "block_diag";
        let placed = |(at, block): (usize, &_)| {
            Ok(([at; 2], Borrow::<Self>::borrow(block).matrix_entries(NAME)?))
        };
        let blocks: Vec<_> = blocks.iter().enumerate().map(placed).collect::<Result<_>>()?;
        assembled(
            NAME,
            [0, 1].map(|axis| blocks.iter().map(|(_, own)| own.shape[axis]).collect()),
            blocks,
        )
    }

    /// The entries on and below the diagonal that is `offset` above the main one.
    pub fn tril(&self, offset: impl Integer) -> Result<Self> {
        self.where_diagonal("tril", |diagonals| diagonals.less_equal(offset.to_isize()))
    }

    /// The entries on and above the diagonal that is `offset` above the main one.
    pub fn triu(&self, offset: impl Integer) -> Result<Self> {
        self.where_diagonal("triu", |diagonals| diagonals.greater_equal(offset.to_isize()))
    }

    fn where_diagonal(
        &self,
        operation: &'static str,
        keeps: impl FnOnce(Array) -> Result<Array>,
    ) -> Result<Self> {
        let all = self.matrix_entries(operation)?;
        during(operation, || {
            all.filter(&keeps(all.coords[1].astype(DType::I64)?.subtract(&all.coords[0])?)?)?
                .store(Format::Coo)
        })
    }

    fn matrix_entries(&self, operation: &'static str) -> Result<Entries> {
        if self.ndim() != 2 {
            bail!(Shape, operation, "shape {} is not a matrix", Tuple(&self.shape); "slice or reshape it to one");
        }
        during(operation, || self.elements())
    }
}

/// The matrix with `blocks` at their places in a grid, whose rows and columns have these `lengths`.
fn assembled(
    operation: &'static str,
    lengths: [Vec<usize>; 2],
    blocks: Vec<([usize; 2], Entries)>,
) -> Result<SparseArray> {
    if blocks.is_empty() {
        bail!(Value, operation, "there are no blocks"; "pass at least one");
    }
    let starts = lengths.map(|own| {
        own.into_iter().fold(vec![0_usize], |mut starts, len| {
            starts.push(starts[starts.len() - 1].saturating_add(len));
            starts
        })
    });
    let shape = starts.each_ref().map(|starts| starts[starts.len() - 1]);
    Format::Coo.check(operation, &shape)?;
    let moved = |(place, own): ([usize; 2], Entries)| {
        let coord = |axis: usize| shifted(&own.coords[axis], starts[axis][place[axis]] as i64);
        Ok(Entries { coords: vec![coord(0)?, coord(1)?], ..own })
    };
    during(operation, || {
        Entries::concat(&shape, &blocks.into_iter().map(moved).collect::<Result<Vec<_>>>()?)?
            .sort_into(Format::Coo)
    })
}
