//! Assembling an array from nested blocks.

use polyad_core::layout::MAX_RANK;
use polyad_core::{Result, bail};

use crate::Array;

/// An array, or a list of blocks that are all nested equally deep. See [`Array::block`].
#[derive(Clone, Debug)]
pub enum Block {
    /// One array.
    Array(Array),
    /// Blocks to be joined along one axis.
    List(Vec<Block>),
}

impl From<Array> for Block {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Block {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl<B: Into<Block>> From<Vec<B>> for Block {
    fn from(blocks: Vec<B>) -> Self {
        Self::List(blocks.into_iter().map(Into::into).collect())
    }
}

impl<B: Into<Block>, const N: usize> From<[B; N]> for Block {
    fn from(blocks: [B; N]) -> Self {
        Vec::from(blocks).into()
    }
}

impl Block {
    /// The blocks joined, for lists that must be nested `depth` deep.
    fn assemble(&self, depth: usize) -> Result<Array> {
        match self {
            Self::Array(array) if depth == 0 => Ok(array.clone()),
            Self::List(blocks) if depth > 0 => {
                let parts: Vec<_> =
                    blocks.iter().map(|block| block.assemble(depth - 1)).collect::<Result<_>>()?;
                let rank = parts.iter().map(Array::ndim).fold(depth, usize::max);
                let parts: Vec<_> =
                    parts.iter().map(|part| part.with_rank(rank)).collect::<Result<_>>()?;
                Array::concat(&parts, rank - depth)
            }
            _ => bail!(
                Value, "block", "the arrays are not all nested equally deep";
                "put each inside the same number of lists"
            ),
        }
    }
}

impl Array {
    /// Nested blocks as one array. The innermost lists are joined along the last axis, the lists of
    /// those along the axis before, and so on. An array with too few axes gets leading ones.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (a, b) = (array![[1, 2]], array![[0]]);
    /// assert_eq!(Array::block([[&a, &b], [&b, &a]])?, array![[1, 2, 0], [0, 1, 2]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn block(blocks: impl Into<Block>) -> Result<Array> {
        let blocks = blocks.into();
        let (mut first, mut depth) = (Some(&blocks), 0);
        while let Some(Block::List(inner)) = first {
            (first, depth) = (inner.first(), depth + 1);
        }
        if depth > MAX_RANK {
            bail!(
                Shape,
                "block",
                "{depth} levels of lists are more than the limit of {MAX_RANK} axes"
            );
        }
        blocks.assemble(depth).map_err(|error| error.during("block"))
    }
}
